"""Other ways to count a column than on its own bins, for faults that those can't show."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from .._constants import CLOCK_BINS, FAR_YEARS, HASH_BITS, LENGTH_CHANGE, POINT, POINTS
from .._values import kernels, scalars
from .._values.column import Column, Labels, spread, without_nulls
from .._values.kernels import Array, bincount, compact, crosstab
from .._values.order import OrderStatistics
from .axes import MISSING, Axis, Categories, Edges, Key, Presence, Role, watched
from .histogram import Grouping, Histogram, find, rekey, top_labels
from .listed import Listed

CHARACTERS = ("capitals", "lower case", "digits", "spaces", "other signs")
_LENGTHS = ("much shorter", "", "much longer")
_BUCKETS = 1 << HASH_BITS
_MINUTE = 60 * scalars.NANOSECONDS["s"]


@cache
def _character_bit(point: int) -> int:
    tests = (str.isupper, str.isalpha, str.isdigit, str.isspace, bool)
    return 1 << next(at for at, test in enumerate(tests) if test(chr(point)))


def characters_and_lengths(words: Sequence[str]) -> tuple[Array, Array]:
    """Each word's kinds of character, as bits, and its length."""
    lengths = np.fromiter(map(len, words), np.intp, len(words))
    points = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.uint32)
    table = np.zeros(int(points.max(initial=0)) + 1, dtype=np.uint8)
    table[points] = 1
    used = table.nonzero()[0]
    table[used] = [_character_bit(point) for point in used.tolist()]
    bits = np.bitwise_or.reduceat(np.append(table[points], np.uint8(0)), lengths.cumsum() - lengths)
    return np.where(lengths > 0, bits, 0), lengths


@dataclass(eq=False)
class Shapes(Axis):
    """What labels look like: their kinds of character and, given one, whether `length` is theirs.

    Any labels that `labels` keeps share the last bin with the nulls.
    """

    labels: Categories | None
    characters: Sequence[int]
    length: int | None

    @classmethod
    def fit(cls, labels: Categories, examples: Sequence[object]) -> "Shapes":
        rare = [x for x, at in zip(examples, labels.places(examples), strict=True) if at < 0]
        bits, lengths = characters_and_lengths([scalars.text(label) for label in rare or examples])
        return cls(labels, np.unique(bits).tolist(), statistics.median_low(lengths.tolist()))

    def __len__(self) -> int:
        return (len(self.characters) + 1) * len(_LENGTHS) + 1

    def index(self, column: Column) -> Array:
        column = self.labels.as_labels(column) if self.labels else column.as_labels()
        is_text = column.kind == scalars.TEXT
        words = column.labels if is_text else [*map(scalars.text, column.labels)]
        bins = self.bins_of(*characters_and_lengths(words))
        if self.labels:
            bins[self.labels.places(column.labels) >= 0] = self.missing
        return column.spread(bins, self.missing)

    def bins_of(self, characters: Array, lengths: Array) -> Array:
        places = np.full(1 << len(CHARACTERS), len(self.characters))
        places[self.characters] = range(len(self.characters))
        sizes = np.ones(len(lengths), dtype=np.intp)
        if self.length is not None:
            sizes -= lengths * LENGTH_CHANGE < self.length
            sizes += lengths > self.length * LENGTH_CHANGE
        return np.asarray(places[characters] * len(_LENGTHS) + sizes)

    def names(self) -> list[str]:
        kinds = [
            scalars.some([name for at, name in enumerate(CHARACTERS) if bits >> at & 1]) or "empty"
            for bits in self.characters
        ]
        kinds.append("other kinds of character")
        sizes = [f", {size} than {self.length}" if size else "" for size in _LENGTHS]
        return [*(kind + size for kind in kinds for size in sizes), MISSING]


class Formats(Categories):
    """The punctuation of labels, such as "yyyy-nn-nn". Only a summary can be counted on it."""


class Era(Edges):
    """Whether a date is anywhere near the reference's. Dates of another kind always are."""

    @classmethod
    def fit(cls, order: OrderStatistics, kind: str, zone: str | None) -> "Era":
        day = scalars.NANOSECONDS["D"]
        reach = FAR_YEARS * 365 * day
        if kind.startswith(scalars.PERIOD):
            freq = scalars.from_number(0, kind).freq
            first, last = (pd.Period(f"{2000 + x}-01-03", freq) for x in (0, FAR_YEARS))
            day, reach = 1, last.ordinal - first.ordinal
        low = order.at(order.size // 100 + 1) - reach
        high = order.at(order.size - order.size // 100) + reach
        return cls(kind, [], far=(low // day * day, high // day * day), zone=zone)

    def index(self, column: Column) -> Array:
        stamps = {column.kind, self.kind} == {scalars.TIMESTAMP, scalars.INSTANT}
        if column.kind == self.kind or stamps:
            numbers = column.as_numbers()
            return Edges(numbers.kind, [], far=self.far).index(numbers)
        return np.where(Presence(self.kind).index(column), self.missing, 1)

    count = Axis.count


class Tiny(Edges):
    """Whether a number other than 0 is tiny. Its edges are 0 and one on either side."""

    def roles(self) -> Array:
        roles = super().roles()
        roles[[1, 3]] = Role.FAR
        return roles


def local_hours(column: Column, zone: str | None) -> Array:
    """The hours since 1970, on the clocks of this zone, of the time stamps that aren't null."""
    numbers = without_nulls(column.as_numbers())
    minutes = numbers.array // (_MINUTE // numbers.scale)
    if numbers.kind == scalars.INSTANT:
        stamps = pd.DatetimeIndex((minutes.astype(np.int64) * 60).view("M8[s]")).tz_localize("UTC")
        minutes = stamps.tz_convert(zone or numbers.zone).tz_localize(None).asi8 // 60
    return np.asarray(minutes.astype(np.int64) // 60)


@dataclass(eq=False)
class Clock(Axis):
    """The time of day of a time stamp."""

    zone: str | None

    def __len__(self) -> int:
        return CLOCK_BINS + 1

    def index(self, column: Column) -> Array:
        if column.kind not in (scalars.TIMESTAMP, scalars.INSTANT):
            return Presence(scalars.TIMESTAMP).index(column) * np.uint8(self.missing)
        hours = local_hours(column, self.zone) % 24
        return spread(hours * CLOCK_BINS // 24, column.is_present(), self.missing)

    def of_hours(self, hours: Array) -> Array:
        """The counts, from the rows in each hour of the day."""
        return np.append(hours.reshape(CLOCK_BINS, -1).sum(axis=1), 0)

    def names(self) -> list[str]:
        starts = range(0, 25, 24 // CLOCK_BINS)
        return [*(f"{a:02}:00 to {b:02}:00" for a, b in pairwise(starts)), MISSING]


@dataclass(eq=False)
class Commonest(Axis):
    """The rows of the commonest value, and the others. It is found by counting hashes, which add.

    Values in the `skipped` bins of `values` are watched by themselves, and never the commonest.
    """

    values: Axis
    skipped: Sequence[int]
    floor: float = 1.0
    """A value whose share is above it is remembered, so that a message can name it."""

    @property
    def labels(self) -> Categories | None:
        """Their axis, if the values are hashed as labels and not as numbers."""
        finest = self.values.fine if isinstance(self.values, Listed) else self.values
        return finest if isinstance(finest, Categories) else None

    @classmethod
    def beside_watched(cls, values: Axis, counts: Array) -> "Commonest":
        """That of a reference with these counts."""
        return cls(values, watched(values.roles(), counts)[0].nonzero()[0].tolist())

    @staticmethod
    def as_reference(histogram: Histogram) -> Histogram:
        """From now on, remember a value that is halfway to failing against this one's commonest."""
        axis, counts = histogram.axis, histogram.counts.sum(axis=0)
        assert isinstance(axis, Commonest)
        share = counts[0] / max(counts[: axis.missing].sum(), 1)
        floor = max(share + min(share, POINTS / 2), POINT / 2)
        return Histogram(histogram.keys, replace(axis, floor=floor), histogram.counts)

    def __len__(self) -> int:
        return 4

    def index(self, column: Column) -> Array:
        """0 for a value that is hashed, since the commonest is known only when all are counted."""
        if not self.skipped:
            return (~column.is_present()).view(np.uint8) * np.uint8(self.missing)
        bin_of = np.zeros(len(self.values), dtype=np.uint8)
        bin_of[self.skipped], bin_of[self.values.missing] = 2, self.missing
        return bin_of.take(self.values.index(column))

    def roles(self) -> Array:
        return np.array([Role.VALUE, Role.RANGE, Role.POOL, Role.MISSING])


@dataclass(frozen=True, slots=True)
class Hashed:
    """Rows by group and hash of their value. Only the cells that hold any are kept."""

    totals: Histogram
    """With all the hashed rows in its first bin. Its `top` has the values that are remembered."""
    cells: Array
    counts: Array

    @classmethod
    def of(cls, column: Column, axis: Commonest, grouping: Grouping) -> "Hashed":
        if axis.labels:
            column = axis.labels.as_labels(column)
        index, keys, codes = axis.index(column), grouping.keys, grouping.codes
        is_plain = codes is None and column.weights is None  # which has faster ways to count
        if is_plain:
            totals = np.array([[np.count_nonzero(index == place) for place in range(len(axis))]])
        else:
            groups = 0 * index if codes is None else codes
            totals = crosstab(groups, index, column.weights, (len(keys), len(axis)))
        if index.any():
            column, codes = column.take(index == 0), None if codes is None else codes[index == 0]

        if not len(column):
            cells, counts = np.zeros(0, np.intp), totals[:0, 0]
        elif is_plain:
            counts = kernels.count_cells(_buckets(column, axis), _BUCKETS)
            cells, counts = counts.nonzero()[0], counts[counts > 0]
        else:
            cells, counts = _sum(_cells(column, axis, codes), column.weights, len(keys))
        found = cls(Histogram(keys, axis, totals), cells, counts)

        cells, most = found._fullest()
        telling = cells[most > axis.floor * totals[:, : axis.missing].sum(axis=1)]
        if len(telling):
            chosen = np.isin(_cells(column, axis, codes), telling)
            part = Grouping(keys, None if codes is None else codes[chosen])
            labels = column.take(chosen).as_labels()
            found.totals.top = top_labels(labels, np.arange(len(labels)), part)
        return found

    def _fullest(self) -> tuple[Array, Array]:
        """Each group's fullest cell, and its rows."""
        groups, size = self.cells >> HASH_BITS, len(self.totals.keys)
        most, cells = np.zeros(size, dtype=self.counts.dtype), np.full(size, -1)
        np.maximum.at(most, groups, self.counts)
        best = self.counts == most[groups]
        cells[groups[best]] = self.cells[best]
        return cells, most

    def _moved(self, places: Array) -> Array:
        return np.asarray(places[self.cells >> HASH_BITS] << HASH_BITS | self.cells % _BUCKETS)

    def __add__(self, other: "Hashed") -> "Hashed":
        totals = self.totals + other.totals
        cells = np.concatenate([x._moved(find(x.totals.keys, totals.keys)) for x in (self, other)])
        counts = np.concatenate([self.counts, other.counts])
        return Hashed(totals, *_sum(cells, counts, len(totals.keys)))

    def project(self, change: Callable[[Key], Key]) -> "Hashed":
        keys, places = rekey(self.totals.keys, change)
        summed = _sum(self._moved(places), self.counts, len(keys))
        return Hashed(self.totals.project(change), *summed)

    def histogram(self) -> Histogram:
        counts, most = self.totals.counts.copy(), self._fullest()[1]
        counts[:, 0], counts[:, 1] = most, counts[:, 0] - most
        return replace(self.totals, counts=counts)


def _buckets(column: Column, axis: Commonest) -> Iterator[Array]:
    """Each value's bucket, block by block. A block may be overwritten by the next."""
    if axis.labels and isinstance(column, Labels):
        return iter([(column.hashes() % _BUCKETS).take(column.codes)])
    numbers = column.as_numbers()
    array = numbers.array
    if array.dtype == object or numbers.kind != scalars.NUMBER:
        array = array.astype(np.float64) * numbers.scale
    return kernels.hash_buckets(array, HASH_BITS)


def _cells(column: Column, axis: Commonest, codes: Array | None) -> Array:
    buckets = np.concatenate([block.copy() for block in _buckets(column, axis)])
    return buckets if codes is None else codes << HASH_BITS | buckets


def _sum(cells: Array, weights: Array | None, groups: int) -> tuple[Array, Array]:
    used, places = compact(cells, groups * _BUCKETS)
    return used, bincount(places, weights, len(used))
