"""Data that comes as Arrow, as a source: the columns that a plan needs, as pandas frames."""

import copy
from collections.abc import Container, Hashable, Iterable, Mapping
from typing import Any, Self

import pandas as pd

from .._bins.binning import Spec
from .._values import errors
from .._values.threads import in_threads
from .arrow import to_series
from .columns import HINTS
from .engines import engine_of
from .frames import Frame, count_pieces
from .plan import Counts, Plan
from .source import Rows, Summaries
from .weights import UNSCALED, WeightUnits

_PIECE_CELLS = 4_000_000
_LEAST_ROWS = 50_000


class Stream(Rows):
    """Observed data is counted piece by piece. A reference's columns are held in memory."""

    def __init__(self, data: Any, side: str) -> None:
        self._engine = engine_of(data)
        self.is_series, self.is_read_once = self._engine.is_series, self._engine.is_read_once
        self.names = [self._engine.names[0] or None] if self.is_series else [*self._engine.names]
        self._side, self._holds = side, side != "data" or self._engine.pieces is None
        self._held = Frame(pd.DataFrame(), side)
        self._unreadable: dict[Hashable, Exception] = {}

    def collected(self) -> Self:
        source = copy.copy(self)
        source._holds = True
        return source

    def _needed(self, names: Iterable[Hashable]) -> list[str]:
        """At least one column, which tells the number of rows."""
        wanted = {*names, self.weighing and self.weighing.name}
        found = [name for name in self._engine.names if name in wanted] or self._engine.names[:1]
        if len(set(found)) < len(found):
            empty = Frame(pd.DataFrame(columns=found), self._side)
            for name in found:
                empty.series(name)  # which refuses the name that repeats
        return found

    def _frame(self, table: Any, names: list[str], optional: Container[Hashable]) -> Frame:
        """Without those of the `optional` columns that can't be read."""

        def convert(name: str) -> "pd.Series[Any] | None":
            try:
                with errors.naming(self.names[0] if self.is_series else name):
                    return to_series(table[name])
            except errors.BAD_INPUT as error:
                if self.is_series or name not in optional:
                    raise
                self._unreadable[name] = error
                return None

        found = dict(zip(names, in_threads(convert, names, len(table)), strict=True))
        rows = pd.DataFrame({name: x for name, x in found.items() if x is not None}, copy=False)
        if self.is_series:
            return Frame(
                pd.Series(rows[names[0]].array, name=self.names[0], copy=False), self._side
            )
        return Frame(rows, self._side)

    def _holding(self, names: Iterable[Hashable], optional: Container[Hashable] = ()) -> Frame:
        """Columns are fetched together, since a query may give its rows in another order later."""
        held = self._engine.names if self._held.is_series else self._held.names
        needed = self._needed([*names, *held])
        if not set(needed) <= set(held):
            self._held = self._frame(self._engine.whole(needed), needed, optional)
        return self._held.weighed(self.weighing) if self.weighing else self._held

    def in_memory(self) -> Frame | None:
        return self._holding(self.names, optional=self.names) if self._holds else None

    def already_read(self) -> Frame | None:
        return self._holding([]) if self._holds and self._engine.pieces else self.in_memory()

    def order(self, name: Hashable) -> list[Any] | None:
        return self._holding([name]).order(name)

    def _require(self, keys: Iterable[Hashable]) -> None:
        for key in keys:
            if key not in self.names:
                raise errors.missing_column(key, self.names, self._side)

    def summarise(
        self,
        specs: Mapping[Hashable, Spec],
        by: tuple[Hashable, ...],
        *,
        grids: bool,
        scale: WeightUnits = UNSCALED,
    ) -> Summaries:
        self._require(by)
        return self._holding([*specs, *by]).summarise(specs, by, grids=grids, scale=scale)

    def count(self, plan: Plan) -> Counts:
        self._require(keys := [*plan.by, *([plan.over.name] if plan.over else [])])
        names = [*plan.required, *keys, *plan.useful]
        optional = set(names) - set(keys) if plan.summary else ()  # a history judges the others
        if self._holds:
            counts = self._holding(names, optional).count(plan)
        else:
            assert self._engine.pieces
            needed = self._needed(names)
            tables = self._engine.pieces(needed, max(_PIECE_CELLS // len(needed), _LEAST_ROWS))
            frames = (self._frame(table, needed, optional) for table in tables)
            counts = count_pieces(frames, plan, self.weighing)
        if self.is_series:
            return counts
        for name in plan.required:
            if name in self._unreadable:
                counts.errors[name] = self._unreadable[name]
            elif name not in self.names:  # with a hint from all the names, and also without rows
                hints = self.names if len(counts.errors) <= HINTS else None
                counts.errors[name] = errors.missing_column(name, hints, self._side)
        return counts
