"""Where rows come from: a frame in memory, chunks, a table, or an engine that registers itself."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import singledispatch
from itertools import chain
from typing import Any

import pandas as pd

from .._arrays.threads import across
from .._reference.expected import Expected
from .._reference.sample import Sample, Spec, fit_sample
from .._values import groups, mistakes
from .._values.frames import Frame
from .._values.groups import Key
from .._values.read import is_table, read_table
from .counting import Over, Tallies, count, join, limit

Fitted = tuple[dict[Hashable, dict[Key, Sample]], dict[Key, int]]
"""Each column's reference by segment, and the rows of each segment."""


class Source(ABC):
    """Observed data."""

    names: list[Hashable] | None
    """Its columns; None if it is empty and has none to tell."""
    is_series: bool

    @abstractmethod
    def count(self, expected: Expected, over: Over | None) -> Tallies: ...


class Rows(Source):
    """Data that can be read more than once, and so can be a reference too."""

    names: list[Hashable]

    @abstractmethod
    def fit(
        self, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...], *, detail: bool
    ) -> Fitted: ...


class InMemory(Rows):
    def __init__(self, data: "pd.DataFrame | pd.Series[Any]", side: str) -> None:
        self.frame = Frame(data, side)
        self.names, self.is_series = self.frame.names, self.frame.is_series

    def count(self, expected: Expected, over: Over | None) -> Tallies:
        return count(self.frame, expected, over)

    def fit(
        self, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...], *, detail: bool
    ) -> Fitted:
        series = {name: self.frame.column(name) for name in specs}
        found = groups.segments(self.frame, by)

        def fit_column(name: Hashable) -> dict[Key, Sample]:
            with mistakes.naming(name):
                parts = found.split(found.read(series[name]))
                return {key: fit_sample(part, specs[name], detail=detail) for key, part in parts}

        fitted = across(fit_column, list(specs), found.typical_size)
        return dict(zip(specs, fitted, strict=True)), dict(
            zip(found.keys, found.sizes, strict=True)
        )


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
            raise TypeError(
                "observed must be a DataFrame, a Series, a table {value: number} or an iterable of "
                f"frames; got an iterable of {type(chunk).__name__}. Wrap values in pd.Series."
            )
        return Frame(chunk, "data")

    def count(self, expected: Expected, over: Over | None) -> Tallies:
        total = Tallies()
        for frame in self._frames:
            total.add(count(frame, expected, over, piece=True))
            limit(total, expected, over)
        return join(total, over)


class Table(Source):
    """Observed counts or probabilities of one column."""

    def __init__(self, table: Mapping[Any, Any]) -> None:
        self.names, self.is_series = [None], True
        self._values, self._exact = read_table(table)

    def count(self, expected: Expected, over: Over | None) -> Tallies:
        if expected.by or over:
            raise ValueError("A table has no keys for by= or over=. Pass the rows in its place.")
        tallies = Tallies(Counter({(): round(self._values.rows)}), exact=self._exact)
        for name, column in expected.columns.items():
            with mistakes.naming(name):
                tallies.columns[name] = {(): column.segments[()].tally(self._values)}
        return tallies


@singledispatch
def as_rows(data: object, side: str) -> Rows | None:
    """The data as rows, if it is a frame or a Series of pandas or of a registered engine."""
    if hasattr(data, "__dask_graph__"):
        raise TypeError(f"The {side} is a Dask collection: run `import pdsurprise.dask` first.")
    return InMemory(data, side) if isinstance(data, pd.DataFrame | pd.Series) else None


def as_source(data: Any) -> Source:
    if isinstance(data, Source):
        return data
    if (rows := as_rows(data, "data")) is not None:
        return rows
    if is_table(data):
        return Table(data)
    if isinstance(data, Iterable) and not isinstance(data, str | Mapping):
        return Chunks(data)
    raise TypeError(
        "observed must be a DataFrame, a Series, a table {value: number} or an iterable of "
        f"frames; got {type(data).__name__}."
    )
