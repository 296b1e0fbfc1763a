"""One of the user's models, read for one column and segment at a time."""

from collections.abc import Collection, Hashable
from functools import cached_property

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
from .contest import Entrant, Predicted


def has_nulls(column: Column) -> bool:
    return total(column.take(~column.is_present())) > 0


class Model:
    """Rows, a table, a distribution or Predictions; or a dict of these by column or by segment."""

    def __init__(
        self,
        label: Hashable,
        other: Other,
        data: Frame,
        by: tuple[Hashable, ...],
        segments: Collection[Key],
    ) -> None:
        self.label, self.other, self._data, self._by = label, other, data, by
        self._segments = {key[0] if len(key) == 1 else key for key in segments if key}
        self._read: dict[tuple[int, Hashable], dict[Key, Column]] = {}

    def _is_by_segment(self, other: Other) -> bool:
        names = set(other.names) if isinstance(other.content, dict) else set()
        return bool(names & self._segments) and not names & set(self._data.names)

    @property
    def offer(self) -> Other:
        """What tells the columns that it models."""
        content = self.other.content
        is_split = isinstance(content, dict) and self._is_by_segment(self.other)
        return (
            next(iter(content.values())) if is_split and isinstance(content, dict) else self.other
        )

    @cached_property
    def rows(self) -> tuple[Columns, Grouping] | None:
        """Its rows and their segments, if it is one frame."""
        content = self.other.content
        frame = content.in_memory() if isinstance(content, Rows) else None
        return None if frame is None else (frame, counting.segments(frame, self._by))

    def _find(self, name: Hashable, key: Key) -> tuple[Other, tuple[Hashable, ...]] | None:
        """What models this column in this segment, and the keys that are still to be split by."""
        other, by = self.other, self._by
        while isinstance(content := other.content, dict):
            if self._is_by_segment(other):
                if (part := key[0] if len(key) == 1 else key) not in content:
                    return None
                other, by = content[part], ()
            elif name in content:
                other = content[name]
            else:
                raise errors.missing_column(name, other.names, f"model {self.label!r}")
        return other, by

    def entrant(
        self, name: Hashable, column: Column, key: Key, entries: Array, share: float
    ) -> Entrant | None:
        """The model of these entries, a `share` of the column's; None if it lacks them."""
        if (found := self._find(name, key)) is None:
            return None
        content, by = found[0].content, found[1]
        if isinstance(content, Distribution):
            return content
        if isinstance(content, Predictions):
            with errors.naming(name):
                classes, proba = predictions.align(content, self._data, column)
            return Predicted(classes, proba[entries])
        if not isinstance(content, Rows):
            raise TypeError(
                "a Profile's bins are fixed, and models are ranked on bins fitted on the data. "
                "Pass its rows, a table or a distribution."
            )
        parts = self._parts(content, name, by)
        if parts[()].example() is None:
            return None
        if len(parts) == 1:
            return Table(without_nulls(parts[()]), content.exact)
        if key in parts and parts[key].example() is not None:
            return Table(without_nulls(parts[key]))
        # A segment that the model is too small to have reached meets all of its rows.
        whole = without_nulls(parts[()])
        return Table(whole) if share * total(whole) < MISSED_ROWS else None

    def with_nulls(self, name: Hashable, key: Key) -> Table | None:
        """Its values in a segment, if it tells how many are missing. A table may not list them."""
        found = self._find(name, key)
        if found is None or not isinstance(content := found[0].content, Rows):
            return None
        parts = self._parts(content, name, found[1])
        column = parts[()] if len(parts) == 1 else parts.get(key)
        if column is None or (isinstance(content, Table) and not has_nulls(column)):
            return None
        return Table(column, content.exact)

    def _parts(self, content: Rows, name: Hashable, by: tuple[Hashable, ...]) -> dict[Key, Column]:
        """A column in each of its segments; under (), in all together."""
        if (id(content), name) not in self._read:
            if isinstance(content, Table):
                parts = {(): content.column}
            elif (frame := content.in_memory()) is None:
                raise TypeError("its rows must be in memory. Compute a sample of them first.")
            else:
                series, grouping = frame.series(name), counting.segments(frame, by)
                with errors.naming(name):
                    column = frame.read(name, series, per_row=bool(by))
                parts = {(): column} | {key: part for key, _, part in grouping.split(column)}
            if not total(parts[()]):
                raise ValueError(f"it has no values for {scalars.show_name(name)}, and no rows.")
            self._read = {(id(content), name): parts}
        return self._read[id(content), name]
