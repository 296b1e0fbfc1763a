"""What is kept of one batch as a whole."""

import hashlib
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Key
from .._bins.distinct import LeastHashes
from .._constants import FINGERPRINT_BITS, FINGERPRINT_ROWS, PAIR_SAMPLE
from .._values import scalars
from .._values.kernels import Array
from .columns import ColumnSummary, ColumnTally, ValueSummary
from .hashes import Fingerprint, Repeats
from .labels import LabelSummary
from .numbers import NumberSummary
from .pairs import NO_PAIRS, Pairs

Binned = Mapping[Hashable, Mapping[str, Array]]
"""Counts on bins that were fixed beforehand: by column and view, a row for each segment."""


class Times(NamedTuple):
    """When a batch's rows are, by its key."""

    first: pd.Timestamp
    last: pd.Timestamp
    hours: Array
    """The rows in each hour of the day."""


@dataclass(frozen=True, slots=True, eq=False)
class BatchSummary:
    segments: Sequence[Key]
    rows: Array
    """Of each segment. A batch without rows has no segments."""
    columns: Mapping[Hashable, ColumnSummary | None]
    """None for a column of nulls."""
    key: Any = None
    date: pd.Timestamp | None = None
    times: Times | None = None
    """None if it has no dates or, once stored, if they are all its `date`."""
    undated: int = 0
    """The rows whose key is null or no date, if the batch has that column."""
    repeats: Repeats | None = None
    fingerprint: Fingerprint | None = None
    pairs: Pairs = NO_PAIRS
    binned: Binned = field(default_factory=dict)
    is_old: bool = False
    """Whether it was saved in format 2, whose columns are known only by their `binned` counts."""
    is_accepted: bool = False
    """Whether it failed, and the user said that its change is meant to stay."""

    is_excused: bool = False
    """Whether it passed only by a precedent. It is then none itself, and moves no forecast."""
    has_warned: bool = False
    """Whether it passed only because of `warn`. It is then no precedent."""

    @classmethod
    def empty(cls, key: Any, date: pd.Timestamp | None) -> "BatchSummary":
        return cls([], np.zeros(0, np.int64), {}, key, date)

    def values(self, name: Hashable) -> ValueSummary | None:
        column = self.columns.get(name)
        return column.values if column else None

    def digest(self) -> str:
        """The same for the same rows, in any order."""
        checksums = sorted(column.checksum for column in self.columns.values() if column)
        hashes = self.fingerprint.hashes.tolist() if self.fingerprint else []
        return hashlib.sha256(repr((self.rows.tolist(), checksums, hashes)).encode()).hexdigest()

    def for_storage(self) -> "BatchSummary":
        columns = {
            name: column and replace(column, values=column.values.for_storage())
            for name, column in self.columns.items()
        }
        is_its_date = self.times is not None and self.times.first == self.times.last == self.date
        return replace(self, columns=columns, times=None if is_its_date else self.times)

    def only(self, names: Collection[Hashable]) -> "BatchSummary":
        if {*self.columns, *self.pairs.names, *self.binned}.issubset(names):
            return self
        return replace(
            self,
            columns={name: self.columns[name] for name in self.columns if name in names},
            pairs=self.pairs.only(names),
            binned={name: self.binned[name] for name in self.binned if name in names},
        )


@dataclass(frozen=True, eq=False)
class BatchTally:
    """The same, while pieces may still be added."""

    segments: Sequence[Key]
    rows: Array
    columns: Mapping[Hashable, ColumnTally | None]
    distinct: LeastHashes
    """Of the rows without their key."""
    sample: Mapping[Hashable, Array]
    """Each column's values in the first of those: numbers, or labels' digests, and NaN."""
    keys: Counter[Any] = field(default_factory=Counter)
    """The rows of each value of the history's key, unless it has a great many."""
    times: NumberSummary | None = None
    """The key, if it holds dates."""
    timed: LeastHashes | None = None
    """The rows with those dates."""
    has_key: bool = False

    def in_segments(self, segments: Sequence[Key]) -> "BatchTally":
        """With its segments in this order, among which there may be more."""
        if list(segments) == list(self.segments):
            return self
        place = dict(zip(segments, range(len(segments)), strict=True))
        places = np.array([place[segment] for segment in self.segments], dtype=np.intp)
        rows = np.zeros(len(segments), np.int64)
        rows[places] = self.rows
        columns = {
            name: column and column.in_segments(places, len(segments))
            for name, column in self.columns.items()
        }
        return replace(self, segments=segments, rows=rows, columns=columns)

    def __add__(self, other: "BatchTally") -> "BatchTally":
        segments = list(dict.fromkeys([*self.segments, *other.segments]))
        ours, theirs = self.in_segments(segments), other.in_segments(segments)
        names = dict.fromkeys([*ours.columns, *theirs.columns])
        columns = {name: _add(ours.columns.get(name), theirs.columns.get(name)) for name in names}

        distinct = self.distinct + other.distinct
        # The first rows of the sum are among the first of each part, which are those sampled.
        places = distinct.places[:PAIR_SAMPLE]
        unsampled = np.zeros(max(len(self.distinct.hashes) - PAIR_SAMPLE, 0))
        sample = {
            name: np.concatenate([values, unsampled, other.sample[name]])[places]
            for name, values in self.sample.items()
            if name in other.sample
        }
        has_one_kind = not (self.times and other.times) or self.times.kind == other.times.kind
        return BatchTally(
            segments,
            ours.rows + theirs.rows,
            columns,
            distinct,
            sample,
            self.keys + other.keys,
            _add(self.times, other.times) if has_one_kind else self.times,
            (self.timed or self.distinct) + (other.timed or other.distinct),
            self.has_key or other.has_key,
        )

    @cached_property
    def summary(self) -> BatchSummary:
        """In full detail, and as yet without a key."""
        times = None
        if (dates := self.times) and dates.hours is not None:
            exact = dates.sketch.highs[dates.sketch.shifts == 0]  # as the ends always are
            times = Times(as_stamp(exact.min(), dates), as_stamp(exact.max(), dates), dates.hours)
        # Dates that differ from row to row tell rows apart.
        distinct = (
            self.timed if self.timed and times and times.first < times.last else self.distinct
        )

        pairs = NO_PAIRS
        values = {name: x.values for name in self.sample if (x := self.columns.get(name))}
        names = [name for name in values if not scalars.is_date(values[name].kind)]
        if len(names) > 1:
            labelled = {name for name in names if isinstance(values[name], LabelSummary)}
            table = np.column_stack([self.sample[name] for name in names])
            pairs = Pairs.of(names, table, self.distinct.counts[:PAIR_SAMPLE], labelled)

        return BatchSummary(
            self.segments,
            self.rows,
            {name: column.finish() if column else None for name, column in self.columns.items()},
            times=times,
            undated=int(self.rows.sum() - (times.hours.sum() if times else 0)) * self.has_key,
            repeats=Repeats.of(distinct),
            fingerprint=Fingerprint.of(self.distinct.hashes[:FINGERPRINT_ROWS], FINGERPRINT_BITS),
            pairs=pairs,
        )


def as_stamp(nanoseconds: float, times: NumberSummary) -> pd.Timestamp:
    """A float holds a time stamp to better than a microsecond."""
    stamp: pd.Timestamp = scalars.from_number(
        round(nanoseconds / 1000) * 1000, times.kind, times.zone
    )
    return stamp


def _add(first: Any, second: Any) -> Any:
    """The sum of two parts, either of which may be None."""
    if first is None or second is None:
        return second if first is None else first
    return first + second
