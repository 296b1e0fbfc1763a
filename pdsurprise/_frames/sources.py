"""Where rows come from. A source can count, and most can summarise: engines differ only there."""

import copy
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import singledispatch
from itertools import chain
from typing import Any, Self

import pandas as pd

from .._core import errors, scalars
from .._core.axes import Key
from .._core.binning import Spec, Summary, summarise
from .._core.column import Column, Labels, total
from .._core.histogram import UNGROUPED, Grouping
from .._core.kernels import Array, in_threads
from .counting import Counts, Over, Plan, count, count_views, join, split
from .read import Values, effort, is_table, read, read_table
from .weights import UNSCALED, Scale, Weighing

Summaries = dict[Hashable, dict[Key, Summary]]
"""By column and segment."""

# pandas' own read-only getter. Making a Series of each column is a fifth of a short frame's time.
_column_array: Callable[[Any, int], Values] = getattr(
    pd.DataFrame, "_get_column_array", lambda frame, place: frame.iloc[:, place]
)


class Source(ABC):
    """Observed data."""

    names: list[Hashable] | None
    """Its columns; None if it is empty and has none to tell."""
    is_series: bool
    exact = False
    """Whether it holds probabilities in place of rows."""
    weighing: Weighing | None = None
    """The counts or weights that its rows have."""

    @abstractmethod
    def count(self, plan: Plan) -> Counts: ...

    def in_memory(self) -> "Frame | None":
        """All its rows, if they are at hand."""
        return None

    def at_hand(self) -> Self:
        """The same source, allowed to hold its rows in memory."""
        return self

    def weighed(self, weighing: Weighing) -> Self:
        """The same source with these counts or weights, if it has their column."""
        if weighing.name not in (self.names or ()) or self.is_series:
            return self
        source = copy.copy(self)
        source.weighing = weighing
        return source


class Rows(Source):
    """Data that can be read more than once, and so can be a reference too."""

    names: list[Hashable]

    def order(self, name: Hashable) -> list[Any] | None:
        """The categories of a column whose dtype orders them."""
        return None

    @abstractmethod
    def summarise(
        self,
        specs: Mapping[Hashable, Spec],
        by: tuple[Hashable, ...],
        *,
        grids: bool,
        scale: Scale = UNSCALED,
    ) -> Summaries: ...


def tidy_name(name: Any) -> Hashable:
    """A column label in a form that equals itself: NaN becomes None."""
    return None if isinstance(name, float) and name != name else name


class Frame(Rows):
    """Read-only access to the user's DataFrame for one call. A Series is a frame of one column."""

    def __init__(self, data: "pd.DataFrame | pd.Series[Any]", side: str) -> None:
        self.data = data
        self.side = side
        """What errors call it: the data or the reference."""
        self.is_series = isinstance(data, pd.Series)
        labels = (
            [data.name] if isinstance(data, pd.Series) else data.columns.to_numpy(object).tolist()
        )
        self.names = [tidy_name(label) for label in labels]
        self._places = {name: place for place, name in enumerate(self.names)}
        self._repeated = set()
        if len(self._places) < len(self.names):
            self._repeated = {name for name, count in Counter(self.names).items() if count > 1}
        self._hashed: dict[tuple[Hashable, bool], Labels] = {}
        self.weights: Array | None = None
        self.index = data.index
        self.kept: Array | None = None
        """Which rows of `index` are in `data`: those of no weight are not."""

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

    def __contains__(self, name: Hashable) -> bool:
        return name in self._places

    def _place(self, name: Hashable, hint: bool) -> int:
        if name not in self._places:
            raise errors.missing_column(name, self.names if hint else None, self.side)
        if name in self._repeated:
            raise ValueError(
                f"The {self.side} has several columns named {scalars.quote(name)}. Rename or "
                "drop all but one."
            )
        return self._places[name]

    def series(self, name: Hashable, *, hint: bool = True) -> "pd.Series[Any]":
        """The column of this name. A Series answers to any name."""
        if isinstance(self.data, pd.Series):
            return self.data
        return self.data.iloc[:, self._place(name, hint)]

    def values(self, name: Hashable, *, hint: bool = True) -> Values:
        """The same, only to be read."""
        return self.data if self.is_series else _column_array(self.data, self._place(name, hint))  # type: ignore[return-value]

    def read(self, name: Hashable, series: Values, *, per_row: bool) -> Column:
        """A column's values. Labels that `summarise` has read aren't hashed again."""
        if self.weights is not None:
            return replace(read(series, per_row=True), weights=self.weights)
        known = self._hashed.get((name, per_row))
        return read(series, per_row=per_row) if known is None else known

    def key(self, name: Hashable, *, hint: bool = True) -> "pd.Series[Any]":
        """The column or, as in `groupby`, the index level of this name."""
        index = self.data.index
        if name in index.names and (self.is_series or name not in self._places):
            return self._level(name)
        if self.is_series and name not in self._places:
            raise KeyError(
                f"The {self.side} is a Series with no index level {scalars.quote(name)}. Pass the "
                "frame that holds the key, and name the column in cols=."
            )
        return self.series(name, hint=hint)

    def slicer(self, over: Over) -> "pd.Series[Any]":
        """The key of `over`. A Grouper without one slices the index."""
        if over.calendar and over.calendar.grouper.key is None:
            return self._level(over.name or 0)
        return self.key(over.name)

    def _level(self, level: Any) -> "pd.Series[Any]":
        return pd.Series(self.data.index.get_level_values(level), copy=False)

    def order(self, name: Hashable) -> list[Any] | None:
        dtype = self.values(name).dtype
        ordered = isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
        return [*map(scalars.canonical, dtype.categories)] if ordered else None  # type: ignore[union-attr]

    def segments(self, by: tuple[Hashable, ...]) -> Grouping:
        return split(self, Plan({}, by))[0]

    def count(self, plan: Plan) -> Counts:
        return count(self, plan)

    def summarise(
        self,
        specs: Mapping[Hashable, Spec],
        by: tuple[Hashable, ...],
        *,
        grids: bool,
        scale: Scale = UNSCALED,
    ) -> Summaries:
        series = {name: self.values(name) for name in specs}
        grouping = self.segments(by)

        def summarise_column(name: Hashable) -> dict[Key, Summary]:
            try:
                column = self.read(name, series[name], per_row=bool(by))
                if isinstance(column, Labels):
                    self._hashed[name, bool(by)] = column
                parts = grouping.split(scale.apply(column, specs[name]))
                return {
                    key: summarise(part, specs[name], grid=grids, row=scale.row)
                    for key, _, part in parts
                }
            except (TypeError, ValueError) as error:
                raise errors.named(error, name) from None

        efforts = [effort(values) / max(len(grouping.keys), 1) for values in series.values()]
        found = in_threads(summarise_column, list(specs), efforts)
        return dict(zip(specs, found, strict=True))


def count_piece(frame: Frame, plan: Plan, weighing: Weighing | None) -> Counts:
    if weighing:
        frame = frame.weighed(weighing, frame.key(weighing.name))
    return count(frame, plan, piece=True)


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
                counts.columns[name] = count_views(self.column, axes, UNGROUPED, exact=self.exact)
        return counts

    def summarise(
        self,
        specs: Mapping[Hashable, Spec],
        by: tuple[Hashable, ...],
        *,
        grids: bool,
        scale: Scale = UNSCALED,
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
        frames = map(self._frame, chunks)
        first = next(frames, None)
        self.names = None if first is None else first.names
        self.is_series = first is not None and first.is_series
        self._frames = chain(iter([] if first is None else [first]), frames)

    @staticmethod
    def _frame(chunk: Any) -> Frame:
        if not isinstance(chunk, pd.DataFrame | pd.Series):
            raise _not_data(f"an iterable of {type(chunk).__name__}. Wrap values in pd.Series")
        return Frame(chunk, "data")

    def count(self, plan: Plan) -> Counts:
        counts = Counts()
        for frame in self._frames:
            counts.add(count_piece(frame, plan, self.weighing), plan)
            if counts.errors:
                return counts
        return join(counts, plan)


@singledispatch
def as_rows(data: object, side: str) -> Rows | None:
    """The data as rows, if it is a table, or a frame or Series of a registered engine."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return Frame(data, side)
    if hasattr(data, "__dask_graph__"):
        raise TypeError(f"The {side} is a Dask collection: run `import pdsurprise.dask` first.")
    if hasattr(type(data), "collect_batches") or any(
        hasattr(type(data), f"__arrow_c_{form}__") for form in ("stream", "array")
    ):
        try:
            from .streams import Stream
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                f"The {side} is Arrow data, which needs pyarrow: pip install pyarrow."
            ) from error
        return Stream(data, side)
    return Table(*read_table(data)) if isinstance(data, Mapping) and is_table(data) else None


def as_source(data: Any) -> Source:
    if isinstance(data, Source):
        return data
    if (rows := as_rows(data, "data")) is not None:
        return rows
    if isinstance(data, Iterable) and not isinstance(data, str | Mapping):
        return Chunks(data)
    raise _not_data(type(data).__name__)


def _not_data(got: str) -> TypeError:
    return TypeError(
        "observed must be a DataFrame, a Series, a table {value: number} or an iterable of "
        f"frames; got {got}."
    )
