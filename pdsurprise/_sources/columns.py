"""Find and read a pandas frame's columns and keys by name."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from .._values import errors, scalars
from .._values.column import Column, Labels
from .._values.kernels import Array
from .._values.threads import in_threads
from .plan import Slicing
from .read import PandasValues, effort, read
from .weights import Weighing

Result = TypeVar("Result")

HINTS = 5  # each hint for a missing column reads every name

# pandas' own read-only getter. Making a Series of each column is a fifth of a short frame's time.
_column_array: Callable[[Any, int], PandasValues] = getattr(
    pd.DataFrame, "_get_column_array", lambda frame, place: frame.iloc[:, place]
)


def tidy_name(name: Any) -> Hashable:
    """A column label in a form that equals itself: NaN becomes None."""
    return None if isinstance(name, float) and name != name else name


def each_column(
    work: Callable[[Hashable, PandasValues], Result],
    columns: Mapping[Hashable, PandasValues],
    parts: int = 1,
) -> tuple[dict[Hashable, Result], dict[Hashable, Exception]]:
    """The results, and the errors of the other columns. The work takes each in so many `parts`."""

    def attempt(name: Hashable) -> Result | Exception:
        try:
            return work(name, columns[name])
        except (TypeError, ValueError) as error:
            return errors.named(error, name)

    efforts = [effort(values) / parts for values in columns.values()]
    results, failures = {}, {}
    for name, found in zip(columns, in_threads(attempt, list(columns), efforts), strict=True):
        if isinstance(found, Exception):
            failures[name] = found
        else:
            results[name] = found
    return results, failures


class Columns:
    """Read-only access to the user's DataFrame for one call. A Series is a frame of one column."""

    weighing: Weighing | None = None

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

    @property
    def counts(self) -> Array | None:
        """The rows that each stands for. Under `weights=` a heavy row is still one."""
        return self.weights if self.weighing and self.weighing.counts else None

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

    def values(self, name: Hashable, *, hint: bool = True) -> PandasValues:
        """The same, only to be read."""
        return self.data if self.is_series else _column_array(self.data, self._place(name, hint))  # type: ignore[return-value]

    def find(
        self, names: Iterable[Hashable], failures: dict[Hashable, Exception]
    ) -> dict[Hashable, PandasValues]:
        """The values of those columns that it has. The others' errors join `failures`."""
        found = {}
        for name in names:
            try:
                found[name] = self.values(name, hint=len(failures) < HINTS)
            except (KeyError, ValueError) as error:
                failures.setdefault(name, error)
        return found

    def find_keys(self, names: Iterable[Hashable]) -> dict[Hashable, PandasValues]:
        """Those that it has of these columns or index levels."""
        found: dict[Hashable, PandasValues] = {}
        for name in names:
            with suppress(KeyError, ValueError):
                found[name] = self.key(name, hint=False)
        return found

    def read(self, name: Hashable, series: PandasValues, *, per_row: bool) -> Column:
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

    def slicer(self, over: Slicing) -> "pd.Series[Any]":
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
