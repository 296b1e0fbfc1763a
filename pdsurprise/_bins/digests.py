"""The labels of a history, which it knows by a short digest of their text."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np

from .._constants import POOL_BINS
from .._values import scalars
from .._values.column import Column, Labels, Numbers, checksums
from .._values.kernels import Array
from .axes import Categories, Digest

DIGESTS = POOL_BINS << 20
"""A digest is a label's CRC-32 modulo this, and so tells its pool. Many labels share each one."""


@dataclass(frozen=True, slots=True)
class ShortDigest(Digest):
    @staticmethod
    @lru_cache(maxsize=4096)  # a history's batches list much the same labels
    def numbered(digest: int) -> "ShortDigest":
        return ShortDigest(f"{digest:06x}")


def short_digests(labels: Sequence[Any]) -> Array:
    if ShortDigest not in map(type, labels):
        return checksums(labels) % DIGESTS
    is_hidden = np.array([type(label) is ShortDigest for label in labels])
    digests = np.empty(len(labels), np.int64)
    digests[is_hidden] = [int(label.hex, 16) for label in labels if type(label) is ShortDigest]
    digests[~is_hidden] = short_digests([x for x in labels if type(x) is not ShortDigest])
    return digests


class Digested(Categories):
    """Categories that match a label by its digest, so that 536365 is "536365"."""

    def __init__(
        self, kind: str, labels: Sequence[Any], *, many: bool, takes_numbers: bool = False
    ) -> None:
        """It `takes_numbers` if the labels are codes that a reader may leave as text or not."""
        super().__init__(kind, labels, many=many)
        self.takes_numbers = takes_numbers
        self.borrowed: Container[int] = ()
        """The places of the labels that the history knows only by their digests."""
        self._digests = short_digests(labels).tolist()
        self._by_digest = dict(zip(self._digests, range(len(labels)), strict=True))

    def _checksums(self, column: Labels) -> Array:
        return short_digests(column.labels)

    def as_labels(self, column: Column) -> Labels:
        if self.takes_numbers and isinstance(column, Numbers) and column.is_whole():
            return column.as_labels()
        return super().as_labels(column)

    def places(self, labels: Sequence[Any]) -> Array:
        digests = short_digests(labels).tolist()
        places = np.fromiter(map(self._by_digest.get, digests, repeat(-1)), np.intp, len(labels))
        if self.kind == scalars.NUMBER:  # 9.99 is still 9.99 as a float32
            places = np.where(places < 0, super().places(labels), places)
        return places

    def revealed(self, names: Mapping[int, Any]) -> "Digested":
        """The same bins, named by those labels that a batch shows for their digests."""
        if not any(self.unnamed[: self.named]):
            return self
        labels = [
            names.get(digest, label) if type(label) is ShortDigest else label
            for digest, label in zip(self._digests, self.labels, strict=True)
        ]
        axis = Digested(self.kind, labels, many=self.many, takes_numbers=self.takes_numbers)
        axis.borrowed = {at for at, label in enumerate(self.labels) if type(label) is ShortDigest}
        return axis
