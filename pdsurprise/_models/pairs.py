"""The outlier scores of two related columns: a rare cell, or a number far from its partner's."""

from collections.abc import Hashable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._bins.axes import Axis, Categories
from .._bins.binning import Spec, fit_axis, summarise
from .._bins.density import Grid, fit_density
from .._bins.relations import Relation, pointwise_information
from .._constants import KEPT_ROWS
from .._values import scalars
from .._values.column import Column, Numbers, floats_or_nan, is_numeric
from .._values.kernels import Array, stable_order
from .scores import CodedScores, OutlierScores, Scored, score_numbers

_GROUPS = 200  # of one column of a pair. In each, the other has its own median and spread.
_GROUP_ROWS = 5 * KEPT_ROWS
_LEAST_SCALE = 0.75
"""Of the residuals' tails, in usual ranges. Less, and merely rare pairs lead."""
_DIGITS = 9  # of a residual, so that rounding errors don't part equal ones


def score_cells(relation: Relation, bins: Mapping[Hashable, Array]) -> OutlierScores:
    """By how much rarer each row's cell is than if the two columns were independent."""
    first, second = relation.names
    cells = bins[first] * np.uint8(relation.table.shape[1]) + bins[second]
    return CodedScores(cells, np.maximum(-pointwise_information(relation.table), 0).ravel())


class ColumnSides(NamedTuple):
    """One column in the data and in the reference. Both may be one object."""

    data: Column
    reference: Column


class Conditional(NamedTuple):
    """A column of numbers, each judged among the reference's rows with about the same partner."""

    numbers: Numbers
    groups: Array
    """Each row's, by its partner. The last is for rows that can't be judged."""
    medians: Array
    spreads: Array
    residual_grid: Grid

    def surprise(self, rows: Array) -> Array:
        residuals = _residuals(
            floats_or_nan(self.numbers.take(rows)), self.groups[rows], self.medians, self.spreads
        )
        return self._scores(residuals).surprise(np.arange(len(rows)))

    def strangest(self, n: int) -> Scored:
        residuals = _residuals(floats_or_nan(self.numbers), self.groups, self.medians, self.spreads)
        return self._scores(residuals).strangest(n)

    def _scores(self, residuals: Numbers) -> OutlierScores:
        return score_numbers(residuals, self.residual_grid, 0, _LEAST_SCALE)


class Partner:
    """A column whose values put the rows into groups, in which other columns are judged."""

    def __init__(self, column: ColumnSides, far_rows: Array) -> None:
        axis = _fit_groups(column.reference)
        self._size = len(axis) + 1
        dtype = np.min_scalar_type(self._size)
        self._reference_groups = axis.index(column.reference).astype(dtype)
        if column.data is column.reference:
            self._groups = self._reference_groups.copy()
        else:
            self._groups = axis.index(column.data).astype(dtype)
        # A value that is far out itself can't say what should go with it. Its group stays empty.
        self._groups[far_rows] = len(axis)

        self._order = stable_order(self._reference_groups, self._size)
        sizes = np.bincount(self._reference_groups, minlength=self._size)
        self._bounds = np.append(0, sizes.cumsum())

    def condition(self, column: ColumnSides) -> Conditional | None:
        """None if no group has rows enough, or the column doesn't vary."""
        known = floats_or_nan(column.reference)
        known[np.isinf(known)] = np.nan
        with np.errstate(all="ignore"):  # differences may lie beyond the largest float
            lows, medians, highs = self._quantiles(known, np.array([0.1, 0.5, 0.9]))
            spreads = highs - lows
            if np.isnan(spreads).all():
                return None
            usual_spread = np.nanmean(spreads) or np.nanstd(known, ddof=1)
            if not usual_spread > 0:
                return None
            # A group that hardly varies gets some of the usual spread, and one step of a count is
            # no leap.
            spreads += usual_spread / 4 + _least_gap(known)

        residuals = _residuals(known, self._reference_groups, medians, spreads)
        summary = summarise(residuals, None, grid=True)
        grid = fit_density(summary, fit_axis(summary, None).axis, None, grid=True)
        if not isinstance(grid, Grid):
            return None
        return Conditional(column.data.as_numbers(), self._groups, medians, spreads, grid)

    def _quantiles(self, values: Array, shares: Array) -> Array:
        """By share and group, interpolated linearly. NaN in a group with too few values."""
        grouped = values.take(self._order)
        quantiles = np.full((len(shares), self._size), np.nan)
        for group, (start, stop) in enumerate(pairwise(self._bounds.tolist())):
            ordered = np.sort(grouped[start:stop])
            size = ordered.searchsorted(np.nan)  # nulls are sorted last
            if size >= KEPT_ROWS:
                fractions, ranks = np.modf(shares * (size - 1))
                below = ordered[ranks.astype(np.intp)]
                above = ordered[ranks.astype(np.intp) + 1]
                quantiles[:, group] = below + (above - below) * fractions
        return quantiles


def _fit_groups(column: Column) -> Axis:
    """Quantile bins of numbers, or a bin for each label that isn't rare."""
    spec: Spec = "values"
    if is_numeric(column):
        spec = min(_GROUPS, max(len(column) // _GROUP_ROWS, 2))
    axis = fit_axis(summarise(column, spec), spec).axis
    if isinstance(axis, Categories):
        return Categories(axis.kind, axis.labels, many=False, most_named=len(axis.labels))
    return axis


def _least_gap(values: Array) -> float:
    gaps = np.diff(np.sort(values))
    return float(gaps.min(where=gaps > 0, initial=np.inf))


def _residuals(values: Array, groups: Array, medians: Array, spreads: Array) -> Numbers:
    """Each value's distance from its group's median, in that group's spreads."""
    groups = groups.astype(np.intp)
    with np.errstate(all="ignore"):
        residuals = values - medians.take(groups)
        residuals /= spreads.take(groups)
        return Numbers(scalars.NUMBER, residuals.round(_DIGITS, out=residuals))
