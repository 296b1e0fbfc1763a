"""polars, Arrow and DuckDB data as a source: the columns that a plan needs, as pandas frames."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple, Self

import pandas as pd
import pyarrow as pa

from .._bins.binning import Spec
from .._values import errors
from .._values.kernels import in_threads
from .arrow import to_series
from .columns import HINTS
from .counting import join
from .frames import Frame, count_piece
from .plan import Counts, Plan
from .source import Rows, Summaries
from .weights import UNSCALED, Scale

_PIECE_CELLS = 4_000_000
_LEAST_ROWS = 50_000


class Engine(NamedTuple):
    """How to get some columns of the user's object, as a table of polars or Arrow."""

    names: list[str]
    whole: Callable[[list[str]], Any]
    pieces: Callable[[list[str], int], Iterable[Any]] | None = None
    """In about so many rows at a time, unless they are all in memory anyway."""


def _engine(data: Any) -> Engine:
    if isinstance(data, pa.Table | pa.RecordBatch):
        return Engine(data.schema.names, lambda _: data)
    if hasattr(data, "iter_slices"):  # a polars DataFrame, which its own C stream would rechunk
        return Engine(data.columns, lambda _: data)
    if hasattr(data, "collect_batches"):

        def select(names: list[str]) -> Any:
            import polars as pl

            return data.select(pl.nth([known.index(name) for name in names]))  # "^a$" is a pattern

        known = data.collect_schema().names()
        return Engine(
            known,
            lambda names: select(names).collect(),
            lambda names, rows: select(names).collect_batches(chunk_size=rows),
        )
    # A query is opened only when it is read, since another on its connection would end it.
    if type(data).__name__ == "DuckDBPyRelation":

        def query(names: list[str]) -> Any:
            quoted = ('"{}"'.format(name.replace('"', '""')) for name in names)
            return pa.RecordBatchReader.from_stream(data.project(", ".join(quoted)))

        return Engine(
            data.columns,
            lambda names: query(names).read_all(),
            lambda names, rows: _gathered(query(names), names, rows),
        )
    stream = cache(lambda: pa.RecordBatchReader.from_stream(data))
    table, columns = cache(lambda: stream().read_all()), getattr(data, "columns", None)
    named = isinstance(columns, list | tuple) and all(isinstance(x, str) for x in columns)
    return Engine(
        list(columns or ()) if named else stream().schema.names,
        lambda _: table(),
        lambda names, rows: _gathered(stream(), names, rows),
    )


def _gathered(reader: Any, names: list[str], rows: int) -> Iterator[Any]:
    """A reader's batches, of which small ones are joined, since each piece has a fixed cost."""
    held, size = [], 0
    with reader:
        for batch in reader:
            held.append(batch.select(names))
            if (size := size + len(batch)) >= rows:
                yield pa.Table.from_batches(held)
                held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)


class Stream(Rows):
    """Observed data is counted piece by piece. A reference's columns are held in memory."""

    def __init__(self, data: Any, side: str) -> None:
        name = None
        self.is_series = isinstance(data, pa.Array | pa.ChunkedArray) or hasattr(data, "to_frame")
        if self.is_series:
            name = getattr(data, "name", None) or None
            self._engine = Engine(["values"], lambda _: {"values": data})
        else:
            self._engine = _engine(data)
        self.names = [name] if self.is_series else list(self._engine.names)
        self._side, self._holds = side, side != "data" or self._engine.pieces is None
        self._held = Frame(pd.DataFrame(), side)

    def at_hand(self) -> Self:
        source = copy.copy(self)
        source._holds = True
        return source

    def _needed(self, names: Iterable[Hashable]) -> list[str]:
        """At least one column, which tells the number of rows."""
        wanted = {*names, self.weighing and self.weighing.name}
        found = [name for name in self._engine.names if name in wanted] or self._engine.names[:1]
        for name in found if len(set(found)) < len(found) else ():
            Frame(pd.DataFrame(columns=found), self._side).series(name)  # says that it repeats
        return found

    def _frame(self, table: Any, names: list[str], *, all_of_them: bool = True) -> Frame:
        def convert(name: str) -> "pd.Series[Any] | None":
            unreadable = () if all_of_them else errors.BAD_INPUT
            with suppress(*unreadable), errors.naming(self.names[0] if self.is_series else name):
                return to_series(table[name])
            return None

        found = dict(zip(names, in_threads(convert, names, len(table)), strict=True))
        rows = pd.DataFrame({name: x for name, x in found.items() if x is not None}, copy=False)
        if self.is_series:
            return Frame(
                pd.Series(rows[names[0]].array, name=self.names[0], copy=False), self._side
            )
        return Frame(rows, self._side)

    def _holding(self, names: Iterable[Hashable], *, all_of_them: bool = True) -> Frame:
        """Columns are fetched together, since a query may give its rows in another order later."""
        held = self._engine.names if self._held.is_series else self._held.names
        needed = self._needed([*names, *held])
        if not set(needed) <= set(held):
            self._held = self._frame(self._engine.whole(needed), needed, all_of_them=all_of_them)
        return self._held.weighed(self.weighing) if self.weighing else self._held

    def in_memory(self) -> Frame | None:
        return self._holding(self.names, all_of_them=False) if self._holds else None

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
        scale: Scale = UNSCALED,
    ) -> Summaries:
        self._require(by)
        return self._holding([*specs, *by]).summarise(specs, by, grids=grids, scale=scale)

    def count(self, plan: Plan) -> Counts:
        self._require(keys := [*plan.by, *([plan.over.name] if plan.over else [])])
        names = [*plan.required, *keys, *plan.useful]
        counts = self._holding(names).count(plan) if self._holds else self._in_pieces(names, plan)
        if self.is_series:
            return counts
        for name in plan.required:
            if name not in self.names:  # with a hint from all the names, and also without rows
                hints = self.names if len(counts.errors) <= HINTS else None
                counts.errors[name] = errors.missing_column(name, hints, self._side)
        return counts

    def _in_pieces(self, names: list[Hashable], plan: Plan) -> Counts:
        assert self._engine.pieces
        counts, needed = Counts(), self._needed(names)
        for table in self._engine.pieces(needed, max(_PIECE_CELLS // len(needed), _LEAST_ROWS)):
            counts.add(count_piece(self._frame(table, needed), plan, self.weighing), plan)
            if counts.errors and not plan.summary:  # a history still judges the other columns
                return counts
        return join(counts, plan)
