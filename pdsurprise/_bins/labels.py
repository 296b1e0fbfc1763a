"""Bins for text, categories and booleans."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from .._arrays.kernels import Array
from .._values import mistakes, scalars, spelling
from .._values.values import Labels, Values
from .tally import MISSING, POOL, UNSEEN, VALUE, Bin, Tally, commonest

OWN_BINS = 50
MOST_KEPT = 1000
KEPT_ROWS = 20
POOL_BINS = 10
_MANY_SINGLES = 20
_EXAMPLES = 100


@dataclass(frozen=True, slots=True)
class Digest:
    """A label that can be recognised, and so guessed, but not read."""

    hex: str

    @classmethod
    def of(cls, label: Any) -> "Digest":
        tagged = f"{isinstance(label, str):d}{scalars.text(label)}"
        return cls(hashlib.sha256(tagged.encode(errors="surrogatepass")).hexdigest()[:16])


class Census(NamedTuple):
    """What fitting needs to know of a column's labels. Censuses of disjoint labels merge."""

    common: list[tuple[Any, float]]
    """Every label that could be kept, with its count: commonest first, then by text."""
    distinct: int
    singles: int
    rows: float
    examples: list[Any]

    @classmethod
    def of(cls, values: Labels, *, whole: bool = False) -> "Census":
        """With `whole`, every label is kept, as the labels of exact probabilities are."""
        labels, counts = values.labels, values.counts
        common: Iterable[tuple[Any, float]]
        if whole or len(labels) <= OWN_BINS:
            common = zip(labels, counts.tolist(), strict=True)
        else:
            least = KEPT_ROWS
            if len(labels) > MOST_KEPT:
                least = max(least, np.partition(counts, -MOST_KEPT)[-MOST_KEPT])
            common = ((labels[at], counts[at].item()) for at in (counts >= least).nonzero()[0])
        singles = int(np.count_nonzero(counts == 1))
        ranked = _ranked(common)[: None if whole else MOST_KEPT]
        return cls(
            ranked, len(labels), singles, counts.sum().item(), _examples(labels, values.kind)
        )

    def merge(self, other: "Census") -> "Census":
        return Census(
            _ranked(self.common + other.common)[:MOST_KEPT],
            self.distinct + other.distinct,
            self.singles + other.singles,
            self.rows + other.rows,
            _examples(self.examples + other.examples, None),
        )

    @property
    def is_many(self) -> bool:
        mostly_singles = self.rows >= KEPT_ROWS and self.singles > self.rows / 2
        return self.distinct > OWN_BINS or self.singles >= _MANY_SINGLES or mostly_singles

    def kept(self) -> list[tuple[Any, float]]:
        return [item for item in self.common if item[1] >= KEPT_ROWS or not self.is_many]


def _ranked(common: Iterable[tuple[Any, float]]) -> list[tuple[Any, float]]:
    return sorted(
        common,
        key=lambda item: (
            (-item[1], item[0], 0)
            if isinstance(item[0], str)
            else (-item[1], scalars.text(item[0]), 1)
        ),
    )


def _checksums(labels: Sequence[Any], kind: str | None) -> Array:
    """The CRC-32 of each label's UTF-8 text."""
    words = labels if kind == scalars.TEXT else map(scalars.text, labels)
    encoded = map(str.encode, words, repeat("utf-8"), repeat("surrogatepass"))
    return np.fromiter(map(zlib.crc32, encoded), np.int64, len(labels))


def _examples(labels: list[Any], kind: str | None) -> list[Any]:
    """A few labels, the same however the rows are ordered or partitioned."""
    if len(labels) <= _EXAMPLES:
        return labels
    some = [labels[at] for at in _checksums(labels, kind).argpartition(_EXAMPLES)[:_EXAMPLES]]
    return list(dict.fromkeys(some + spelling.obstacles(labels, some)))


def _as_float32(label: Any) -> float | None:
    return float(np.float32(label)) if isinstance(label, float) and abs(label) < 1e38 else None


class LabelBins:
    """A bin for each of the first labels, a pool for the other kept ones, the rest, and nulls.

    The rest is one bin of unseen labels or, if `many`, a second pool of rare and unseen ones.
    """

    def __init__(self, kind: str, labels: Sequence[Any], *, many: bool) -> None:
        self.kind, self.labels, self.many = kind, labels, many
        self.own = min(len(labels), OWN_BINS)
        self.rest = self.own + (POOL_BINS if len(labels) > self.own else 0)
        """The first bin of labels that aren't kept."""
        self._places = {label: place for place, label in enumerate(labels)}
        self._bins = np.arange(len(labels) + 1)
        if len(labels) > self.own:
            self._bins[self.own : -1] = self.own + _checksums(labels[self.own :], kind) % POOL_BINS
        self._bins[-1] = self.rest
        self._nameless = np.ones(len(self), dtype=bool)
        self._nameless[: self.own] = [type(label) is Digest for label in labels[: self.own]]

    def __len__(self) -> int:
        return self.rest + (POOL_BINS if self.many else 1) + 1

    def rare_share(self, counts: Sequence[float]) -> float:
        """The share of the rows, nulls aside, whose labels aren't kept."""
        return sum(counts[self.rest : -1]) / (sum(counts[:-1]) or 1)

    def as_labels(self, values: Values) -> Labels:
        """The values as labels, or an error if they are of another kind than the bins."""
        if values.kind != self.kind:
            readable = (label for label in self.labels if not isinstance(label, Digest))
            mistakes.require_kind(values, self.kind, as_labels=True, example=next(readable, None))
        return values.as_labels()

    def places(self, labels: Sequence[Any]) -> Array:
        """Each label's place among the kept ones, or -1."""
        places = np.fromiter(map(self._places.get, labels, repeat(-1)), np.intp, len(labels))
        if not len(places) or places.min() >= 0:
            return places
        # A hidden label is known by its digest, and 9.99 is still 9.99 as a float32.
        for alias, known in ((Digest.of, Digest), (_as_float32, float)):
            aliases = {
                label if known is Digest else alias(label): place
                for label, place in self._places.items()
                if isinstance(label, known)
            }
            aliases.pop(None, None)
            for at in (places < 0).nonzero()[0].tolist() if aliases else ():
                places[at] = aliases.get(alias(labels[at]), -1)
        return places

    def locate(self, labels: Sequence[Any], kind: str | None = None) -> Array:
        """Each label's bin. Telling their kind saves time."""
        places = self.places(labels)
        bins = self._bins.take(places)
        if self.many:
            rare = (places < 0).nonzero()[0]
            words = labels if len(rare) == len(labels) else [labels[at] for at in rare.tolist()]
            bins[rare] += _checksums(words, kind) % POOL_BINS
        return bins

    def count(self, values: Values) -> Tally:
        labels = self.as_labels(values)
        bins = self.locate(labels.labels, labels.kind)
        counts = np.bincount(bins, labels.counts, len(self) - 1).astype(labels.counts.dtype)
        strays = self._nameless.take(bins).nonzero()[0]
        return Tally([*counts.tolist(), labels.nulls], commonest(labels, strays) or None)

    def describe(self) -> list[Bin]:
        shared = [
            Bin(f"other labels {n + 1}/{POOL_BINS}", POOL) for n in range(self.rest - self.own)
        ]
        if self.many:
            shared += [Bin(f"rare labels {n + 1}/{POOL_BINS}", POOL) for n in range(POOL_BINS)]
        else:
            shared.append(Bin("unseen labels", UNSEEN))
        shared.append(MISSING)
        own = self.labels[: self.own]
        names = [
            f"rare label {label.hex[:6]}"
            if isinstance(label, Digest)
            else scalars.show(label, short=False)
            for label in own
        ]
        uses = Counter([*names, *(bin_.name for bin_ in shared)])
        clear = (
            repr(label) if uses[name] > 1 else name for label, name in zip(own, names, strict=True)
        )
        roles = (POOL if nameless else VALUE for nameless in self._nameless)
        return [*map(Bin, clear, roles), *shared]
