"""What counting gives, and what a bin is called."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import add
from typing import Any, NamedTuple

import numpy as np

from .._values import mistakes, scalars
from .._values.values import Labels, Values

VALUE, FAR, POOL, UNSEEN, NULL = "value", "far", "pool", "unseen", "null"
MOST_STRAYS = 200


class Bin(NamedTuple):
    name: str
    role: str = VALUE


MISSING = Bin("missing", NULL)


class Tally(NamedTuple):
    """Rows by bin, nulls last. Tallies of parts of the data merge into that of the whole."""

    counts: Sequence[float]
    strays: Mapping[Any, float] | None = None
    """The commonest values that have no bin of their own, so that a message can name them."""

    def merge(self, other: "Tally") -> "Tally":
        strays = self.strays or other.strays
        if self.strays and other.strays:
            strays = dict((Counter(self.strays) + Counter(other.strays)).most_common(MOST_STRAYS))
        return Tally(list(map(add, self.counts, other.counts)), strays)


def commonest(values: Labels, among: Any) -> dict[Any, float]:
    """The most frequent of the labels at these places, with their counts."""
    if len(among) > MOST_STRAYS:
        among = among[np.argpartition(-values.counts[among], MOST_STRAYS)[:MOST_STRAYS]]
    return {values.labels[at]: values.counts[at].item() for at in among.tolist()}


@dataclass(frozen=True, slots=True)
class PresenceBins:
    """Only whether a value is there: for dates, and for a reference that is all null."""

    kind: str | None = None

    def __len__(self) -> int:
        return 2

    def count(self, values: Values) -> Tally:
        if not scalars.is_date(values.kind):  # one kind of date is as present as another
            mistakes.require_kind(values, self.kind, as_labels=False)
        if isinstance(values, Labels):
            return Tally([values.counts.sum().item(), values.nulls])
        present = int(np.count_nonzero(values.is_present()))
        return Tally([present, values.rows - present])

    def describe(self) -> list[Bin]:
        return [Bin("present"), MISSING]


@dataclass(frozen=True, slots=True)
class NamedBins:
    """Bins that have been counted into, and now only need their names."""

    bins: list[Bin]

    def describe(self) -> list[Bin]:
        return self.bins
