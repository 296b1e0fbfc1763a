"""The surprise of a frame's rows, and its means: entropy and cross-entropy."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .._align import Layout, column_index
from .._bins import density
from .._bins.axes import Axis, Key, Presence
from .._bins.binning import Spec, wants_numbers
from .._bins.distribution import real_numbers
from .._bins.histogram import WHOLE, Grouping, Histogram
from .._bins.listed import Listing
from .._bins.support import Support
from .._compare import expect, weigh_alone
from .._constants import HALF_ROW, ROUNDED_ROWS
from .._options import is_one_name, read_base, read_by, read_over, read_specs
from .._reference import predictions
from .._reference.expected import Expected, ExpectedColumn
from .._reference.fit import FitOptions, fit_column
from .._reference.observe import Observed
from .._reference.predictions import Predictions
from .._resolve import Data, Other, choose
from .._sources.columns import Columns
from .._sources.counting import split
from .._sources.frames import Frame
from .._sources.plan import Slicing
from .._sources.read import refuse_tables
from .._values import errors, scalars
from .._values.column import Column, Labels, is_numeric, spread, without_nulls
from .._values.kernels import Array
from .._values.threads import in_threads

Entries = Array | slice
"""Some of a column's entries, or of a frame's rows."""
EVERY_ENTRY = slice(None)

_Outcome = TypeVar("_Outcome")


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
        self._over = read_over(over)
        if reference is None:
            refuse_tables(data)
            frame, _ = weigh_alone(Frame(data, "data"), counts, weights)
            assert isinstance(frame, Frame)
            self._expected = _unfitted(frame, cols, bins, read_by(by), self._over)
        else:
            frame, self._expected, _ = expect(
                data,
                reference,
                cols,
                self._over,
                bins=bins,
                by=by,
                counts=counts,
                weights=weights,
                fit_options=FitOptions(grids=True),
            )
        assert isinstance(frame, Frame)
        if frame.weighing and len(frame.index) and not len(frame.data):
            raise frame.weighing.all_zero()
        self._frame = frame
        self._names = list(self._expected.columns)
        self._one_column = frame.is_series or is_one_name(cols)
        self._grouping, self._counts = split(frame, self._expected.plan(self._over))

    def rows(self) -> Data:
        data = self._frame.data
        table = np.empty((len(self._names), len(data)))
        by_name = dict(zip(self._names, table, strict=True))

        def fill(name: Hashable, column: Column) -> None:
            for _, rows, surprise, _ in self._groups(name, column):
                by_name[name][rows] = surprise / self._unit

        each_column(fill, self._frame, self._names, self._grouping)
        if self._one_column:
            name = data.name if isinstance(data, pd.Series) else self._names[0]
            return pd.Series(table[0], data.index, name=name, copy=False)
        return pd.DataFrame(table.T, data.index, column_index(self._names), copy=False)

    def mean(self, name: str) -> "float | pd.Series[float] | pd.DataFrame":
        layout = Layout(self._expected, self._over, self._counts, Observed())

        def average(name: Hashable, column: Column) -> list[float]:
            means = {
                key: np.average(surprise, weights=weights)
                for key, _, surprise, weights in self._groups(name, column)
            }
            return [means.get(key, np.nan) for key in layout.keys]

        scores = np.ravel(each_column(average, self._frame, self._names, self._grouping))
        return layout.shape(scores / self._unit, one_column=self._one_column, name=name)

    def _groups(
        self, name: Hashable, column: Column
    ) -> Iterator[tuple[Key, Entries, Array, Array | None]]:
        """For each segment or slice: its key, its rows, their surprise and their weights."""
        expected = self._expected.columns[name]
        model = self._reference
        if isinstance(model, Mapping):
            model = model.get(name)
        with errors.naming(name):
            predictions.refuse_bare(column, model)
            if isinstance(model, Predictions):
                classes, proba = predictions.align(model, self._frame, column)
                predicted = predictions.surprise(classes, proba, column)
            if not len(column):
                return
            for key, rows, part in self._grouping.split(column):
                if isinstance(model, Predictions):
                    surprise = predicted[rows]
                elif self._reference is not None:
                    surprise = surprise_under(expected, part, key)
                elif expected.nulls_only and scalars.is_date(column.kind):
                    surprise = _surprise_of_shares(presence(part))
                else:
                    surprise = empirical_surprise(part, expected.spec)
                yield key, rows, surprise, part.weights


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


def read_rows(frame: Columns, name: Hashable, *, per_row: bool = True) -> Column:
    """A column, or an error that names it."""
    values = frame.values(name)
    with errors.naming(name):
        return frame.read(name, values, per_row=per_row)


def each_column(
    work: Callable[[Hashable, Column], _Outcome],
    frame: Frame,
    names: Collection[Hashable],
    groups: Grouping,
) -> list[_Outcome]:
    """Only what `work` makes of a column is kept, so memory needn't grow with the frame's width."""
    group_rows = len(frame.data) / max(len(groups.keys), 1)
    return in_threads(lambda name: work(name, read_rows(frame, name)), list(names), group_rows)


def presence(column: Column) -> Labels:
    """Whether each entry has a value."""
    codes = column.is_present().view(np.int8)
    both = Labels(scalars.BOOLEAN, [False, True], codes, column.weights)
    return both.take(EVERY_ENTRY)  # which leaves out a label that no entry has


def segment_of(reference: ExpectedColumn, key: Key) -> tuple[Axis, Array, density.Density] | None:
    """The axis, the counts and the density that a group meets, if the reference has its segment."""
    segment = key[: len(reference.histogram.keys[0])]
    binned = reference.histogram.of_group(segment)
    return binned and (*binned, reference.densities.get(segment))


def surprise_under(reference: ExpectedColumn, column: Column, key: Key = ()) -> Array:
    """Of each entry of a group; NaN if the reference lacks its segment."""
    segment = segment_of(reference, key)
    if segment is None:
        return np.full(len(column), np.nan)
    if isinstance(axis := segment[0], Support):
        values = without_nulls(real_numbers(column)).array
        return spread(axis.distribution.surprise(values), column.is_present(), np.inf)
    return density.surprise(column, *segment, 0 if reference.exact else HALF_ROW)


def empirical_surprise(column: Column, spec: Spec) -> Array:
    """Under the column's empirical distribution. Its mean is the entropy.

    Whole numbers have their shares, and others a density. Nearly whole ones have nearly the first.
    """
    if column.example() is None:
        return np.zeros(len(column))
    discreteness = _discreteness(column, spec)
    if discreteness == 1:
        return _surprise_of_shares(column)
    surprise = surprise_under(fit_column(column, spec, grids=True), column)
    if discreteness:
        surprise += discreteness * (_surprise_of_shares(column) - surprise)
    return surprise


def _discreteness(column: Column, spec: Spec) -> float:
    """1 where each value has its share, and 0 where a density or the user's bins tell."""
    if isinstance(spec, tuple | Listing):
        return 0
    if not wants_numbers(column.kind, spec, numeric=is_numeric(column)):
        return 1
    numbers = column.as_numbers()
    if numbers.is_whole():
        return 1
    values = numbers.countable().astype(np.float64, copy=False)
    if numbers.kind != scalars.NUMBER or not (np.floor(values) == values).any():
        return 0
    distinct = np.unique(values[~np.isnan(values)])
    return float(np.interp(np.mean(np.floor(distinct) == distinct), [ROUNDED_ROWS, 1], [0, 1]))


def _surprise_of_shares(column: Column) -> Array:
    labels = column.as_labels()
    counts = labels.counts()  # the nulls come first, and there may be none
    surprise = np.log(counts.sum() / np.where(counts > 0, counts, 1))
    return labels.spread(surprise[1:], surprise[0])
