"""pandas data as a source: a frame, chunks of frames, or a table of counts."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, ValuesView
from itertools import chain
from typing import Any, Self

import pandas as pd

from .._bins.axes import Key
from .._bins.binning import Spec, Summary, summarise
from .._bins.histogram import UNGROUPED
from .._values import errors
from .._values.column import Column, Labels, total
from .columns import Columns, each_column
from .counting import count, count_binnings, join, segments
from .plan import Counts, Plan
from .read import PandasValues
from .source import Rows, Source, Summaries
from .weights import UNSCALED, Weighing, WeightUnits


class Frame(Columns, Rows):
    """A DataFrame or Series in memory."""

    names: list[Hashable]

    def weighed(self, weighing: Weighing, amounts: "pd.Series[Any] | None" = None) -> Self:
        """Rows of no weight are left out. A Series' `amounts` come beside it, on its index."""
        if self.weighing:
            return self
        if amounts is None:
            in_index = weighing.name is not None and weighing.name in self.data.index.names
            if not in_index and (self.is_series or weighing.name not in self._places):
                return self
            amounts = self.key(weighing.name)
        weights = weighing.read(amounts)
        frame = type(self)(self.data if weights.all() else self.data[weights > 0], self.side)
        frame.weighing, frame.weights = weighing, weights[weights > 0]
        frame.index, frame.kept = self.index, weights > 0
        return frame

    def in_memory(self) -> "Frame":
        return self

    def count(self, plan: Plan) -> Counts:
        return count(self, plan)

    def summarise(
        self,
        specs: Mapping[Hashable, Spec],
        by: tuple[Hashable, ...],
        *,
        grids: bool,
        scale: WeightUnits = UNSCALED,
    ) -> Summaries:
        series = {name: self.values(name) for name in specs}
        grouping = segments(self, by)

        def summarise_column(name: Hashable, values: PandasValues) -> dict[Key, Summary]:
            column = self.read(name, values, per_row=bool(by))
            if isinstance(column, Labels):
                self._hashed[name, bool(by)] = column
            parts = grouping.split(scale.apply(column, specs[name]))
            return {
                key: summarise(part, specs[name], grid=grids, row=scale.row)
                for key, _, part in parts
            }

        found, failures = each_column(summarise_column, series, max(len(grouping.keys), 1))
        for error in failures.values():
            raise error
        return found


def count_piece(frame: Frame, plan: Plan, weighing: Weighing | None) -> Counts:
    if weighing:
        frame = frame.weighed(weighing, frame.key(weighing.name))
    return count(frame, plan, piece=True)


def count_pieces(frames: Iterable[Frame], plan: Plan, weighing: Weighing | None) -> Counts:
    counts = Counts()
    for frame in frames:
        counts.add(count_piece(frame, plan, weighing), plan)
        if counts.errors and not plan.summary:  # a history still judges the other columns
            return counts
    return join(counts, plan)


class Table(Rows):
    """One column that has been read already, such as a table of counts or probabilities."""

    def __init__(self, column: Column, exact: bool = False) -> None:
        self.names, self.is_series = [None], True
        self.column, self.exact = column, exact
        if not exact and column.weights is not None and column.weights.dtype.kind == "f":
            self.weighing = Weighing(None, counts=False)

    def count(self, plan: Plan) -> Counts:
        if plan.by or plan.over:
            raise ValueError("A table has no keys for by= or over=. Pass the rows in its place.")
        counts = Counts(Counter({(): round(total(self.column))}), exact=self.exact)
        if self.weighing and self.column.weights is not None:
            counts.weigh(self.column.weights, UNGROUPED)
        for name, axes in plan.axes.items():
            with errors.naming(name):
                counts.columns[name] = count_binnings(
                    self.column, axes, UNGROUPED, exact=self.exact
                )
        return counts

    def summarise(
        self,
        specs: Mapping[Hashable, Spec],
        by: tuple[Hashable, ...],
        *,
        grids: bool,
        scale: WeightUnits = UNSCALED,
    ) -> Summaries:
        found: Summaries = {}
        for name, spec in specs.items():
            with errors.naming(name):
                column = scale.apply(self.column, spec)
                found[name] = {
                    (): summarise(column, spec, exact=self.exact, grid=grids, row=scale.row)
                }
        return found


class Chunks(Source):
    """Frames that are read once, one at a time."""

    def __init__(self, chunks: Iterable[Any]) -> None:
        self.is_read_once = not isinstance(chunks, Sequence | ValuesView)
        frames = map(self._frame, chunks)
        first = next(frames, None)
        self.names = None if first is None else first.names
        self.is_series = first is not None and first.is_series
        self._frames = chain(iter([] if first is None else [first]), frames)

    @staticmethod
    def _frame(chunk: Any) -> Frame:
        if not isinstance(chunk, pd.DataFrame | pd.Series):
            raise not_data(f"an iterable of {type(chunk).__name__}. Wrap values in pd.Series")
        return Frame(chunk, "data")

    def count(self, plan: Plan) -> Counts:
        return count_pieces(self._frames, plan, self.weighing)


def not_data(got: str) -> TypeError:
    return TypeError(
        "observed must be a DataFrame, a Series, a table {value: number} or an iterable of "
        f"frames; got {got}."
    )
