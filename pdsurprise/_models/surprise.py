"""The surprise of a frame's rows, and its means: entropy and cross-entropy."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._align import Layout, column_index
from .._bins import density
from .._bins.axes import Key, Presence
from .._bins.binning import Spec, wants_numbers
from .._bins.distribution import real_numbers
from .._bins.histogram import WHOLE, Histogram
from .._bins.listed import Listing
from .._bins.support import Support
from .._compare import expect, weigh
from .._constants import HALF_ROW, ROUNDED_ROWS
from .._options import is_one_name, read_base, read_by, read_over, read_specs
from .._reference import predictions
from .._reference.expected import Expected, ExpectedColumn
from .._reference.fit import FitOptions, fit_column
from .._reference.observe import Observed
from .._reference.predictions import Predictions
from .._resolve import Data, Other, choose
from .._sources.counting import split
from .._sources.frames import Frame
from .._sources.plan import Slicing
from .._sources.read import refuse_tables
from .._values import errors, scalars
from .._values.column import Column, is_numeric, spread, without_nulls
from .._values.kernels import Array, in_threads


def surprise(column: Column, reference: ExpectedColumn, key: Key = ()) -> Array:
    """Each entry's surprise under a segment of the reference; NaN if it lacks that segment."""
    segment = key[: len(reference.histogram.keys[0])]
    if not (found := reference.histogram.of_group(segment)):
        return np.full(len(column), np.nan)
    if isinstance(axis := found[0], Support):
        present = without_nulls(real_numbers(column)).array
        return spread(axis.distribution.surprise(present), column.is_present(), np.inf)
    spare = 0 if reference.exact else HALF_ROW
    return density.surprise(column, *found, reference.densities.get(segment), spare)


def own_surprise(column: Column, spec: Spec) -> Array:
    """Each entry's surprise under the column's own distribution.

    Whole numbers have their shares, and others a density. Nearly whole ones have nearly the first.
    """
    if column.example() is None:
        return np.zeros(len(column))
    if isinstance(spec, tuple | Listing):
        return surprise(column, fit_column(column, spec, grids=True))
    whole = 1.0
    if wants_numbers(column.kind, spec, numeric=is_numeric(column)):
        numbers = without_nulls(column.as_numbers())
        if not numbers.is_whole():
            values = numbers.array.astype(np.float64)
            some = values[np.floor(values) == values] if numbers.kind == scalars.NUMBER else []
            share = len(some) and len(np.unique(some)) / len(np.unique(values))
            whole = np.interp(share, [ROUNDED_ROWS, 1], [0, 1])
    rows = np.zeros(len(column))
    if whole < 1:
        rows += (1 - whole) * surprise(column, fit_column(column, spec, grids=True))
    if whole > 0:
        labels = column.as_labels()
        counts = labels.counts()
        logs = np.log(counts.sum() / np.where(counts > 0, counts, 1))
        rows += whole * labels.spread(logs[1:], logs[0])
    return rows


class Surprise:
    """The surprise of each row of each column, under a reference or else the data's own."""

    def __init__(
        self, data: Data, reference: Any, cols: Any, *, base: Any, over: Any = None, **options: Any
    ) -> None:
        self._unit, self._reference = read_base(base), reference
        refuse_tables(data, reference)
        frame: Any = Frame(data, "data")
        if reference is None:
            self._over = read_over(over)
            frame, self._expected = _unfitted(frame, cols, self._over, **options)
        else:
            frame, self._expected, self._over = expect(
                frame, reference, cols, over, fit_options=FitOptions(grids=True), **options
            )
        self._frame: Frame = frame
        if frame.weighing and len(frame.index) and not len(frame.data):
            raise frame.weighing.all_zero()
        self._one_column = frame.is_series or is_one_name(cols)
        self._grouping, self._counts = split(frame, self._expected.plan(self._over))

    def _of_column(self, item: tuple[Hashable, "pd.Series[Any]"]) -> tuple[Array, dict[Key, float]]:
        """Each row's surprise, and each group's mean."""
        name, series = item
        reference, rows, means = self._expected.columns[name], np.empty(len(series)), {}
        given = (
            self._reference.get(name) if isinstance(self._reference, Mapping) else self._reference
        )
        with errors.naming(name):
            column = self._frame.read(name, series, per_row=True)
            predictions.refuse_bare(column, given)
            if isinstance(given, Predictions):
                rows = predictions.surprise(*predictions.align(given, self._frame, column), column)
            dates = reference.nulls_only and scalars.is_date(column.kind)
            for key, entries, part in self._grouping.split(column) if len(series) else ():
                if self._reference is None and dates:
                    counts = Presence().count(part)
                    rows[entries] = density.surprise(part, Presence(), counts, None, 0)
                elif self._reference is None:
                    rows[entries] = own_surprise(part, reference.spec)
                elif not isinstance(given, Predictions):
                    rows[entries] = surprise(part, reference, key)
                means[key] = float(np.average(rows[entries], weights=part.weights)) / self._unit
        return rows / self._unit, means

    def _by_column(self) -> list[tuple[Array, dict[Key, float]]]:
        items = [(name, self._frame.series(name)) for name in self._expected.columns]
        length = len(self._frame.data) / max(len(self._grouping.keys), 1)
        return in_threads(self._of_column, items, length)

    def rows(self) -> Data:
        data, names = self._frame.data, list(self._expected.columns)
        table = np.array([rows for rows, _ in self._by_column()])
        if self._one_column:
            name = data.name if isinstance(data, pd.Series) else names[0]
            return pd.Series(table[0], index=data.index, name=name)
        return pd.DataFrame(table.T, index=data.index, columns=column_index(names))

    def mean(self, name: str) -> "float | pd.Series[float] | pd.DataFrame":
        layout = Layout(self._expected, self._over, self._counts, Observed())
        scores = [means.get(key, np.nan) for _, means in self._by_column() for key in layout.keys]
        return layout.shape(np.array(scores), one_column=self._one_column, name=name)


def weighed(frame: Frame, counts: Any, weights: Any) -> Frame:
    """The caller with its counts or weights, in a call that has no other side to hold them."""
    source, weighing = weigh(frame, counts, weights)
    if weighing and not source.weighing:
        raise errors.missing_column(weighing.name, frame.names, "data")
    assert isinstance(source, Frame)
    return source


def _unfitted(
    frame: Frame,
    cols: Any,
    over: Slicing | None,
    *,
    bins: Any,
    by: Any,
    counts: Any = None,
    weights: Any = None,
) -> tuple[Frame, Expected]:
    """The columns of a call without a reference. Dates among those not named count only nulls."""
    keys, frame = read_by(by), weighed(frame, counts, weights)
    others = [x.name for x in (over, frame.weighing) if x]
    names, named = choose(Other.of(frame), frame, cols, [*keys, *others])
    chosen = names if named else bins if isinstance(bins, Mapping) else ()
    nothing = Histogram(WHOLE, Presence(), np.zeros((1, 2)))
    columns = {
        name: ExpectedColumn(nothing, spec, nulls_only=name not in chosen)
        for name, spec in read_specs(bins, names, frame.names).items()
    }
    return frame, Expected(columns, keys)
