"""Where rows come from. A source can count, and most can summarise: engines differ only there."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import singledispatch
from itertools import chain
from typing import Any

import pandas as pd

from .._core import errors, scalars
from .._core.axes import Key
from .._core.binning import Spec, Summary, summarise
from .._core.column import Column, Labels, total
from .._core.histogram import UNGROUPED, Grouping
from .._core.kernels import in_threads
from .counting import Counts, Over, Plan, count, count_views, join, split
from .read import is_table, read, read_table

Summaries = dict[Hashable, dict[Key, Summary]]
"""By column and segment."""


class Source(ABC):
    """Observed data."""

    names: list[Hashable] | None
    """Its columns; None if it is empty and has none to tell."""
    is_series: bool
    exact = False
    """Whether it holds probabilities in place of rows."""

    @abstractmethod
    def count(self, plan: Plan) -> Counts: ...


class Rows(Source):
    """Data that can be read more than once, and so can be a reference too."""

    names: list[Hashable]

    @abstractmethod
    def summarise(
        self, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...], *, grids: bool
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
        labels = [data.name] if isinstance(data, pd.Series) else data.columns.tolist()
        self.names = [tidy_name(label) for label in labels]
        self._places = {name: place for place, name in enumerate(self.names)}
        self._repeated = set()
        if len(self._places) < len(self.names):
            self._repeated = {name for name, count in Counter(self.names).items() if count > 1}
        self._hashed: dict[tuple[Hashable, bool], Labels] = {}

    def __contains__(self, name: Hashable) -> bool:
        return name in self._places

    def series(self, name: Hashable, *, hint: bool = True) -> "pd.Series[Any]":
        """The column of this name. A Series answers to any name."""
        if isinstance(self.data, pd.Series):
            return self.data
        if name not in self._places:
            raise errors.missing_column(name, self.names if hint else None, self.side)
        if name in self._repeated:
            raise ValueError(
                f"The {self.side} has several columns named {scalars.quote(name)}. Rename or "
                "drop all but one."
            )
        return self.data[name] if isinstance(name, str) else self.data.iloc[:, self._places[name]]

    def read(self, name: Hashable, series: "pd.Series[Any]", *, per_row: bool) -> Column:
        """A column's values. Labels that `summarise` has read aren't hashed again."""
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

    def segments(self, by: tuple[Hashable, ...]) -> Grouping:
        return split(self, Plan({}, by))[0]

    def count(self, plan: Plan) -> Counts:
        return count(self, plan)

    def summarise(
        self, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...], *, grids: bool
    ) -> Summaries:
        series = {name: self.series(name) for name in specs}
        grouping = self.segments(by)

        def summarise_column(name: Hashable) -> dict[Key, Summary]:
            try:
                column = self.read(name, series[name], per_row=bool(by))
                if isinstance(column, Labels):
                    self._hashed[name, bool(by)] = column
                parts = grouping.split(column)
                return {key: summarise(part, specs[name], grid=grids) for key, _, part in parts}
            except (TypeError, ValueError) as error:
                raise errors.named(error, name) from None

        found = in_threads(
            summarise_column, list(specs), len(self.data) / max(len(grouping.keys), 1)
        )
        return dict(zip(specs, found, strict=True))


class Table(Rows):
    """One column that has been read already, such as a table of counts or probabilities."""

    def __init__(self, column: Column, exact: bool = False) -> None:
        self.names, self.is_series = [None], True
        self.column, self.exact = column, exact

    def count(self, plan: Plan) -> Counts:
        if plan.by or plan.over:
            raise ValueError("A table has no keys for by= or over=. Pass the rows in its place.")
        counts = Counts(Counter({(): round(total(self.column))}), exact=self.exact)
        for name, axes in plan.axes.items():
            with errors.naming(name):
                counts.columns[name] = count_views(self.column, axes, UNGROUPED)
        return counts

    def summarise(
        self, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...], *, grids: bool
    ) -> Summaries:
        found: Summaries = {}
        for name, spec in specs.items():
            with errors.naming(name):
                found[name] = {(): summarise(self.column, spec, exact=self.exact, grid=grids)}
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
            counts.add(count(frame, plan, piece=True), plan)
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
