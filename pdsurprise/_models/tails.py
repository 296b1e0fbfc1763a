"""How far out a value lies in its column: free of units, and growing with the distance.

Here a value's surprise is about -log of the share of the reference that is as strange.
"""

import math

import numpy as np

from .._bins.axes import Axis, Categories
from .._bins.density import Grid, Pools, label_rows
from .._bins.distribution import Distribution
from .._constants import CROWD, HALF_ROW, TAIL_POWER
from .._values.kernels import Array

_TAIL_SHARE = 0.01  # of the rows lie beyond each end of the usual range...
_TAIL_ROWS = 3  # ...but no fewer than these, so that an outlier can't be that end itself
_FARTHEST = 1e300  # in scales. It gives an infinite value a finite surprise.


class NumberTails:
    """The two tails of a reference of numbers, from its grid, which must have a finite value.

    A tail is taken to fall by a nat over `least_scale`, at the steepest.
    """

    def __init__(self, grid: Grid, least_scale: float = 0) -> None:
        self._are_codes = not grid.edges
        self._cdf = cdf = _CumulativeRows(grid)

        # An outer cell may end at the outlier itself, so a tail starts inside of it.
        outer_cells = grid.counts or [0]
        low_share = self._share_beyond(outer_cells[0])
        high_share = self._share_beyond(outer_cells[-1])
        self.low = cdf.quantile(low_share)
        self.high = cdf.quantile(1 - high_share)
        """The usual range: the 1% and 99% points, or inner ones in a small reference."""

        low_scale = self._scale(self.low, low_share, cdf.quantile(_further_in(low_share)))
        high_scale = self._scale(self.high, high_share, cdf.quantile(1 - _further_in(high_share)))
        self._low_scale = max(low_scale, least_scale)
        self._high_scale = max(high_scale, least_scale)

    def _share_beyond(self, outer_cell_rows: float) -> float:
        share = max(outer_cell_rows, _TAIL_ROWS) / self._cdf.total
        return min(max(_TAIL_SHARE, share), 0.5)

    def _scale(self, end: float, share: float, inner_point: float) -> float:
        """The distance over which the tail falls by a nat. Where ties make it 0, any width does."""
        points = self._cdf.points
        return float(
            abs(end - inner_point) / math.log(_further_in(share) / share)
            or self.high - self.low
            or points[-1] - points[0]
            or abs(end)
            or 1
        )

    @property
    def rises_outward(self) -> bool:
        """Whether a value between two others is never stranger than both."""
        if self._are_codes:
            return False
        # In a reference of a few rows, the low end of the usual range can lie past the median.
        return bool(self._cdf.at_least(np.array(self.low)) >= self._cdf.total / 2)

    def rarity(self, x: Array) -> Array:
        """The surprise of each value's rank: -log of its two-sided tail probability."""
        cdf = self._cdf
        rows_as_far_out = 2 * np.minimum(cdf.at_most(x), cdf.at_least(x))
        rarity = np.maximum(np.log(cdf.total / np.maximum(rows_as_far_out, 1)), 0)
        if self._are_codes:  # then a new one is strange wherever it lies
            is_known = np.isin(x.astype(np.float32), cdf.points.astype(np.float32))
            rarity = np.maximum(rarity, np.where(is_known, 0, np.log(cdf.total / HALF_ROW)))
        return np.asarray(rarity)

    def remoteness(self, x: Array) -> Array:
        """The surprise that each value's distance beyond the usual range adds."""
        nats = np.zeros(len(x))
        for is_beyond, end, scale, rows_beyond in (
            (x < self.low, self.low, self._low_scale, self._cdf.at_most),
            (x > self.high, self.high, self._high_scale, self._cdf.at_least),
        ):
            values = x[is_beyond]
            distance = np.fmin(abs(values - end) / scale, _FARTHEST)
            # Many rows that lie at least half as far out make a value less of an outlier.
            company = rows_beyond(end / 2 + values / 2) / CROWD
            nats[is_beyond] = TAIL_POWER * np.log1p(distance / TAIL_POWER) / (1 + company**2)
        return nats


def _further_in(share: float) -> float:
    """The share of a wider tail, against which the slope of this one is measured."""
    return min(10 * share, (1 + share) / 2)


class _CumulativeRows:
    """A grid's CDF, in rows: linear within each cell, with a step at each atom."""

    def __init__(self, grid: Grid) -> None:
        atoms = grid.finite_atoms()
        self._has_atoms = bool(atoms)
        self.points = np.array(sorted({*grid.edges, *atoms}), dtype=float)

        steps = np.zeros(len(self.points))
        steps[self.points.searchsorted(np.array(list(atoms), dtype=float))] = list(atoms.values())
        self._in_atoms = np.append(0, steps.cumsum())
        self._in_cells = np.zeros(len(self.points))
        if grid.edges:
            edges = np.array(grid.edges, dtype=float)
            self._in_cells = np.interp(self.points, edges, np.cumsum([0, *grid.counts]))
        self.total: float = self._in_cells[-1] + steps.sum()

    def at_most(self, x: Array) -> Array:
        rows = np.interp(x, self.points, self._in_cells)
        if self._has_atoms:
            rows += self._in_atoms[self.points.searchsorted(x, "right")]
        return np.asarray(rows)

    def at_least(self, x: Array) -> Array:
        return np.asarray(self.total - self.at_most(np.nextafter(x, -np.inf)))

    def quantile(self, share: float) -> float:
        rank = share * self.total
        if not self._has_atoms:
            return float(np.interp(rank, self._in_cells, self.points))
        place = int(self.at_most(self.points).searchsorted(rank - 1e-6))  # less rounding error
        return float(self.points[min(place, len(self.points) - 1)])


def distribution_rarity(x: Array, model: Distribution) -> Array:
    """-log of each value's two-sided tail probability."""
    infinity = np.full(len(x), np.inf)
    tail = np.minimum(model.mass(-infinity, x), model.mass(np.nextafter(x, -np.inf), infinity))
    # Far out the tail underflows, and the density's ratio to the median's goes on.
    at_median = model.surprise(model.quantiles(np.array([0.5])))
    return np.asarray(np.fmax(-np.log(np.minimum(2 * tail, 1)), model.surprise(x) - at_median))


def label_rarity(axis: Categories, counts: Array, pools: Pools, unseen_rows: float) -> Array:
    """Of each kept label, and last of any other.

    In a column of IDs every label is rare, and so none is strange.
    """
    rows = label_rows(axis, counts, pools, unseen_rows)
    rows_of_all_others = counts[axis.rest : axis.missing].sum()
    return _rarity(rows, among=rows, masses=np.append(rows[:-1], rows_of_all_others))


def bin_rarity(axis: Axis, counts: Array, unseen_rows: float) -> Array:
    """Of each bin but that of the nulls."""
    rows = counts[: axis.missing]
    return _rarity(np.maximum(rows, unseen_rows), among=rows, masses=rows)


def _rarity(rows: Array, *, among: Array, masses: Array) -> Array:
    """-log of the share of the `masses` whose values, with `among` rows, are at most as common."""
    order = among.argsort()
    mass_upto = np.append(0, masses[order].cumsum())
    rarer = mass_upto[among[order].searchsorted(rows, "right")]
    return np.asarray(np.log(masses.sum() / np.maximum(rarer, rows)))
