"""One of the models to be ranked, read for one column and segment at a time."""

import threading
from collections.abc import Collection, Hashable
from typing import NamedTuple

from .._bins.axes import Key
from .._bins.distribution import Distribution
from .._bins.histogram import Grouping
from .._constants import MISSED_ROWS
from .._reference import predictions
from .._reference.predictions import Predictions
from .._resolve import Other
from .._sources import counting
from .._sources.columns import Columns
from .._sources.frames import Frame, Table
from .._sources.source import Rows
from .._values import errors, scalars
from .._values.column import Column, total, without_nulls
from .._values.kernels import Array
from .scoring import ColumnModel, Predicted


def has_nulls(column: Column) -> bool:
    """A table may list the null without giving it a row."""
    return total(column.take(~column.is_present())) > 0


class Candidate:
    """Rows, a table, a distribution or Predictions; or a dict of these by column or by segment."""

    def __init__(
        self,
        label: Hashable,
        other: Other,
        data: Frame,
        by: tuple[Hashable, ...],
        segments: Collection[Key],
    ) -> None:
        self.label = label
        self.other = other
        self.data = data
        self._by = by
        self._segment_names = {_dict_key(key) for key in segments if key}
        self._frames: dict[tuple[int, tuple[Hashable, ...]], tuple[Columns, Grouping]] = {}
        self._lock = threading.Lock()

    def _is_by_segment(self, other: Other) -> bool:
        if not isinstance(other.content, dict):
            return False
        names = other.content.keys()
        return not names.isdisjoint(self._segment_names) and names.isdisjoint(self.data.names)

    @property
    def by_column(self) -> Other:
        """What tells the columns that it models: itself, or its model of any one segment."""
        content = self.other.content
        if isinstance(content, dict) and self._is_by_segment(self.other):
            return next(iter(content.values()))
        return self.other

    @property
    def rows(self) -> tuple[Columns, Grouping] | None:
        """Its rows and their segments, if it is one frame."""
        content = self.other.content
        return self.read(content, self._by) if isinstance(content, Rows) else None

    def read(self, content: Rows, by: tuple[Hashable, ...]) -> tuple[Columns, Grouping] | None:
        """One of its frames and their segments, which all the columns share, if it is in memory."""
        with self._lock:
            if (id(content), by) not in self._frames:
                frame = content.in_memory()
                if frame is None:
                    return None
                self._frames[id(content), by] = frame, counting.segments(frame, by)
            return self._frames[id(content), by]

    def find(self, name: Hashable, key: Key) -> "_Found | None":
        """What models this column in this segment. None if a dict by segment lacks that."""
        other = self.other
        by = self._by
        while isinstance(content := other.content, dict):
            if self._is_by_segment(other):
                if _dict_key(key) not in content:
                    return None
                other = content[_dict_key(key)]
                by = ()
            elif name in content:
                other = content[name]
            else:
                raise errors.missing_column(name, other.names, f"model {self.label!r}")
        return _Found(other, by)


def _dict_key(key: Key) -> Hashable:
    """A segment as the user writes it."""
    return key[0] if len(key) == 1 else key


class _Found(NamedTuple):
    other: Other
    by: tuple[Hashable, ...]
    """The keys by which its rows are still to be split."""


class _Sample(NamedTuple):
    """A model's rows, or its table, in one column."""

    whole: Column
    values: Column
    """The whole without its nulls."""
    segments: dict[Key, Column]
    """Empty if the whole stands for every segment."""


class CandidateColumn:
    """A candidate's model of one of the data's columns. Each thread has its own."""

    def __init__(self, candidate: Candidate, name: Hashable, column: Column) -> None:
        self.label = candidate.label
        self._candidate = candidate
        self._name = name
        self._column = column
        self._samples: dict[int, _Sample] = {}

    def of_values(self, key: Key, rows: Array | slice, share: float) -> ColumnModel | None:
        """The model of these rows, a `share` of the column's; None if it lacks their segment."""
        found = self._candidate.find(self._name, key)
        if found is None:
            return None
        content = found.other.content
        if isinstance(content, Distribution):
            return content
        if isinstance(content, Predictions):
            with errors.naming(self._name):
                classes, proba = predictions.align(content, self._candidate.data, self._column)
            return Predicted(classes, proba[rows])
        if not isinstance(content, Rows):
            raise TypeError(
                "a Profile's bins are fixed, and models are ranked on bins fitted on the data. "
                "Pass its rows, a table or a distribution."
            )

        sample = self._sample(content, found.by)
        if not len(sample.values):
            return None
        if not sample.segments:
            return Table(sample.values, content.exact)
        if key in sample.segments and sample.segments[key].example() is not None:
            return Table(without_nulls(sample.segments[key]))
        # A segment that the model is too small to have reached meets all of its rows.
        if share * total(sample.values) < MISSED_ROWS:
            return Table(sample.values)
        return None

    def with_nulls(self, key: Key) -> Table | None:
        """Its values in a segment, if it tells how many are missing. A table may not list them."""
        found = self._candidate.find(self._name, key)
        if found is None or not isinstance(content := found.other.content, Rows):
            return None
        sample = self._sample(content, found.by)
        column = sample.segments.get(key) if sample.segments else sample.whole
        if column is None or (isinstance(content, Table) and not has_nulls(column)):
            return None
        return Table(column, content.exact)

    def _sample(self, content: Rows, by: tuple[Hashable, ...]) -> _Sample:
        if id(content) not in self._samples:
            self._samples[id(content)] = self._read(content, by)
        return self._samples[id(content)]

    def _read(self, content: Rows, by: tuple[Hashable, ...]) -> _Sample:
        name = self._name
        segments = {}
        if isinstance(content, Table):
            column = content.column
        elif (rows := self._candidate.read(content, by)) is None:
            raise TypeError("its rows must be in memory. Compute a sample of them first.")
        else:
            frame, grouping = rows
            values = frame.values(name)
            with errors.naming(name):
                column = frame.read(name, values, per_row=bool(by))
            if by:
                segments = {key: part for key, _, part in grouping.split(column)}
        if not total(column):
            raise ValueError(f"it has no values for {scalars.show_name(name)}, and no rows.")
        return _Sample(column, without_nulls(column), segments)
