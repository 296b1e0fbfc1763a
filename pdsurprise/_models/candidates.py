"""One of the models to be ranked, read for one column and segment at a time."""

import threading
from collections.abc import Callable, Collection, Hashable
from functools import cache, partial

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
from .scoring import ColumnModel, Predicted
from .surprise import Entries, read_rows

_By = tuple[Hashable, ...]
InSegment = Callable[[Key, Entries, float], tuple[ColumnModel | None, Table | None]]
"""From a segment's key, its rows that have a value, and their share of all those, to two models.

The first is of the values, and None if the candidate lacks this segment. The second has the nulls
too, and is None if the candidate doesn't tell how many there are.
"""


def has_nulls(column: Column) -> bool:
    """A table may list the null without giving it a row."""
    return total(column.take(~column.is_present())) > 0


class Candidate:
    """Rows, a table, a distribution or Predictions; or a dict of these by column or by segment."""

    def __init__(
        self, label: Hashable, other: Other, data: Frame, by: _By, segments: Collection[Key]
    ) -> None:
        self.label = label
        self.other = other
        self._data = data
        self._by = by
        self._segment_names = {_dict_key(key) for key in segments if key}
        self._in_segments = cache(_in_segments)  # which all the columns share
        self._lock = threading.Lock()

    def _is_by_segment(self, names: Collection[Hashable]) -> bool:
        """Whether these keys of a dict are segments, and not columns."""
        names_a_column = any(name in self._data for name in names)
        return not (names_a_column or self._segment_names.isdisjoint(names))

    def by_column(self) -> Other:
        """What tells the columns that it models: itself, or its model of any one segment."""
        content = self.other.content
        if isinstance(content, dict) and self._is_by_segment(content):
            return next(iter(content.values()))
        return self.other

    def rows(self) -> tuple[Columns, Grouping] | None:
        """Its rows and their segments, if it is one frame."""
        content = self.other.content
        return self._in_segments(content, self._by) if isinstance(content, Rows) else None

    def of_column(self, name: Hashable, column: Column) -> InSegment:
        """Its models of one of the data's columns."""
        read_sample = cache(partial(self._read_sample, name))

        def in_segment(
            key: Key, rows: Entries, share: float
        ) -> tuple[ColumnModel | None, Table | None]:
            content, by = self._find(name, key)
            if content is None or isinstance(content, Distribution):
                return content, None
            if isinstance(content, Predictions):
                with errors.naming(name):
                    classes, proba = predictions.align(content, self._data, column)
                return Predicted(classes, proba[rows]), None
            if not isinstance(content, Rows):
                raise TypeError(
                    "a Profile's bins are fixed, and models are ranked on bins fitted on the data. "
                    "Pass its rows, a table or a distribution."
                )

            all_values, segments = read_sample(content, by)
            values, with_nulls = segments.get(key) or segments.get(()) or (None, None)
            # A segment that the model is too small to have reached meets all of its rows.
            if values is None and all_values and share * total(all_values) < MISSED_ROWS:
                values = Table(all_values)
            return values, with_nulls

        return in_segment

    def _find(self, name: Hashable, key: Key) -> tuple[object, _By]:
        """What models this column in this segment, and the keys by which it is still to be split.

        None if a dict by segment lacks that.
        """
        other = self.other
        by = self._by
        while isinstance(content := other.content, dict):
            if self._is_by_segment(content):
                if _dict_key(key) not in content:
                    return None, ()
                other = content[_dict_key(key)]
                by = ()
            elif name in content:
                other = content[name]
            else:
                raise errors.missing_column(name, other.names, f"model {self.label!r}")
        return content, by

    def _read_sample(
        self, name: Hashable, content: Rows, by: _By
    ) -> tuple[Column, dict[Key, tuple[Table | None, Table | None]]]:
        """All its values, and the two models of each segment. The key () stands for any."""
        if isinstance(content, Table):
            column = content.column
            segments: dict[Key, Column] = {(): column}
        else:
            with self._lock:
                rows = self._in_segments(content, by)
            if rows is None:
                raise TypeError("its rows must be in memory. Compute a sample of them first.")
            frame, grouping = rows
            column = read_rows(frame, name, per_row=bool(by))
            segments = {key: part for key, _, part in grouping.split(column)}
        if not total(column):
            raise ValueError(f"it has no values for {scalars.show_name(name)}, and no rows.")

        tells_nulls = not isinstance(content, Table) or has_nulls(column)
        models = {}
        for key, part in segments.items():
            values = without_nulls(part)
            models[key] = (
                Table(values, content.exact) if values else None,
                Table(part, content.exact) if tells_nulls else None,
            )
        return without_nulls(column), models


def _in_segments(content: Rows, by: _By) -> tuple[Columns, Grouping] | None:
    frame = content.in_memory()
    return None if frame is None else (frame, counting.segments(frame, by))


def _dict_key(key: Key) -> Hashable:
    """A segment as the user writes it."""
    return key[0] if len(key) == 1 else key
