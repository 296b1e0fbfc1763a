"""The surprise of a frame's rows, and its means: entropy and cross-entropy."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from .._align import Layout, column_index
from .._bins import density
from .._bins.axes import Key, Presence
from .._bins.histogram import WHOLE, Histogram
from .._compare import expect, weigh_alone
from .._options import is_one_name, read_base, read_by, read_over, read_specs
from .._reference import predictions
from .._reference.expected import Expected, ExpectedColumn
from .._reference.fit import FitOptions
from .._reference.observe import Observed
from .._reference.predictions import Predictions
from .._resolve import Data, Other, choose
from .._sources.counting import split
from .._sources.frames import Frame
from .._sources.plan import Slicing
from .._sources.read import refuse_tables
from .._values import errors, scalars
from .._values.column import Column
from .._values.kernels import Array
from .._values.threads import in_threads
from .pointwise import empirical_surprise, surprise_under

_Outcome = TypeVar("_Outcome")


class _Group(NamedTuple):
    """One column in one segment or slice."""

    key: Key
    rows: Array | slice
    surprise: Array
    weights: Array | None


class Surprise:
    """The surprise of each row of each column, under a reference or else under the data itself."""

    def __init__(
        self,
        data: Data,
        reference: Any,
        cols: Any,
        *,
        bins: Any,
        by: Any,
        base: Any,
        over: Any = None,
        counts: Any = None,
        weights: Any = None,
    ) -> None:
        self._unit = read_base(base)
        self._reference = reference
        refuse_tables(data, reference)
        frame = Frame(data, "data")
        self._over = read_over(over)
        if reference is None:
            keys = read_by(by)
            source, _ = weigh_alone(frame, counts, weights)
            assert isinstance(source, Frame)
            frame = source
            self._expected = _unfitted(frame, cols, bins, keys, self._over)
        else:
            source, self._expected, _ = expect(
                frame,
                reference,
                cols,
                self._over,
                bins=bins,
                by=by,
                counts=counts,
                weights=weights,
                fit_options=FitOptions(grids=True),
            )
            assert isinstance(source, Frame)
            frame = source
        if frame.weighing and len(frame.index) and not len(frame.data):
            raise frame.weighing.all_zero()
        self._frame = frame
        self._one_column = frame.is_series or is_one_name(cols)
        self._grouping, self._counts = split(frame, self._expected.plan(self._over))

    def rows(self) -> Data:
        data = self._frame.data
        names = list(self._expected.columns)
        table = np.empty((len(names), len(data)))
        by_name = dict(zip(names, table, strict=True))

        def fill(name: Hashable, groups: Iterator[_Group]) -> None:
            for group in groups:
                by_name[name][group.rows] = group.surprise / self._unit

        self._for_each_column(fill)
        if self._one_column:
            name = data.name if isinstance(data, pd.Series) else names[0]
            return pd.Series(table[0], index=data.index, name=name, copy=False)
        return pd.DataFrame(table.T, index=data.index, columns=column_index(names), copy=False)

    def mean(self, name: str) -> "float | pd.Series[float] | pd.DataFrame":
        layout = Layout(self._expected, self._over, self._counts, Observed())

        def average(_: Hashable, groups: Iterator[_Group]) -> list[float]:
            means = {each.key: np.average(each.surprise, weights=each.weights) for each in groups}
            return [means.get(key, np.nan) for key in layout.keys]

        scores = np.ravel(self._for_each_column(average)) / self._unit
        return layout.shape(scores, one_column=self._one_column, name=name)

    def _for_each_column(
        self, use: Callable[[Hashable, Iterator[_Group]], _Outcome]
    ) -> list[_Outcome]:
        """Only what `use` makes of a column's groups is kept, so memory doesn't grow with width."""
        arrays = {name: self._frame.values(name) for name in self._expected.columns}

        def work(name: Hashable) -> _Outcome:
            with errors.naming(name):
                column = self._frame.read(name, arrays[name], per_row=True)
                return use(name, self._groups(name, column))

        group_rows = len(self._frame.data) / max(len(self._grouping.keys), 1)
        return in_threads(work, list(arrays), group_rows)

    def _groups(self, name: Hashable, column: Column) -> Iterator[_Group]:
        model = self._reference
        if isinstance(model, Mapping):
            model = model.get(name)
        predictions.refuse_bare(column, model)
        predicted = None
        if isinstance(model, Predictions):
            predicted = predictions.surprise(*predictions.align(model, self._frame, column), column)
        if not len(column):
            return

        expected = self._expected.columns[name]
        for key, rows, part in self._grouping.split(column):
            if predicted is not None:
                surprise = predicted[rows]
            elif self._reference is not None:
                surprise = surprise_under(expected, part, key)
            elif expected.nulls_only and scalars.is_date(column.kind):
                surprise = density.surprise(part, Presence(), Presence().count(part), None, 0)
            else:
                surprise = empirical_surprise(part, expected.spec)
            yield _Group(key, rows, surprise, part.weights)


def _unfitted(
    frame: Frame, cols: Any, bins: Any, by: tuple[Hashable, ...], over: Slicing | None
) -> Expected:
    """The columns of a call without a reference. Dates among those not named count only nulls."""
    other_keys = [key.name for key in (over, frame.weighing) if key]
    names, are_named = choose(Other.of(frame), frame, cols, [*by, *other_keys])
    no_counts = Histogram(WHOLE, Presence(), np.zeros((1, 2)))
    columns = {}
    for name, spec in read_specs(bins, names, frame.names).items():
        is_named = are_named or (isinstance(bins, Mapping) and name in bins)
        columns[name] = ExpectedColumn(no_counts, spec, nulls_only=not is_named)
    return Expected(columns, by)
