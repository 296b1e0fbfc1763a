"""The stretches of the line on which all the models meet a column of numbers.

They follow from the order of its values and the gaps between them, so no unit changes a KL.
"""

import math
import sys

import numpy as np

from .._bins.distribution import Distribution
from .._bins.quantiles import grid_ranks
from .._constants import BINS, CODES, FEW, FLOAT32, REPEATED_ROWS, ROWS_A_VALUE, ULPS
from .._values.column import Column
from .._values.kernels import Array, bincount
from .._values.scalars import NUMBER
from .baselines import as_floats

_HALF = 0.500001  # a draw that lies just halfway must not be placed by its rounding error
_LEAST_MASS = 1e-9  # below which a difference of two CDFs has lost its digits


class DataCells:
    """Those of a column without nulls, which stands for so many `rows`.

    An atom is a code, or a value that holds a tenth of the rows. It has a narrow cell to itself.
    """

    def __init__(self, column: Column, rows: float) -> None:
        self._numbers = as_floats(column)
        first = column.as_numbers().array[:1].tolist()[0]
        is_long = column.kind == NUMBER and isinstance(first, int) and abs(first) > 1 / ULPS
        self._origin = first if is_long else 0
        x = self._floats(column)
        values, shares = _distinct(x, column.weights)

        is_whole, gaps = column.as_numbers().is_whole(), np.diff(values)
        self.gap = float(gaps.min()) if len(gaps) else float(is_whole)
        """The least between two values: their precision, if they are rounded."""
        self._step = 1.0
        if is_whole and len(gaps) and gaps.max() < 2**53:
            self._step = float(np.gcd.reduce(gaps.astype(np.int64)))
        self._has_ties = len(values) < np.isfinite(x).sum() or len(x) < rows

        is_atom = shares >= max(1 / BINS, REPEATED_ROWS / rows) - 1e-9
        is_atom |= len(values) <= max(min(CODES, rows / ROWS_A_VALUE), 1)
        self._cuts = _cuts(values, is_atom, _ends(shares, is_atom, rows), self.gap)
        self.index = self._cuts.searchsorted(x)
        """Each row's cell."""
        self.counts = bincount(self.index, column.weights, len(self._cuts) + 1)
        self._in_atom = np.isin(self.index, self._cuts.searchsorted(values[is_atom])) | np.isinf(x)

    def _floats(self, column: Column) -> Array:
        """Integers that floats would round are counted from nearby."""
        if not self._origin:
            return as_floats(column)
        return np.asarray(column.as_numbers().array.astype(object) - self._origin, np.float64)

    def count(self, column: Column) -> Array:
        index = self._cuts.searchsorted(self._floats(column))
        return bincount(index, column.weights, len(self.counts))

    def own_surprise(self) -> Array:
        """Of each row: at an atom's share, or else at its cell's share for each step or unit."""
        with np.errstate(over="ignore", invalid="ignore"):
            widths = np.diff(self._cuts, prepend=0, append=0)[self.index]
        steps = np.where(self._in_atom, 1, widths / self._step)
        return np.asarray(np.log(steps * (self.counts.sum() / self.counts[self.index])))

    def surprise(self, model: Distribution) -> Array:
        """On the same scale. Where values repeat, each stands for all that would round to it."""
        x = self._numbers
        at_points = model.surprise(x)
        if model.discrete:
            return at_points
        if not (self._has_ties or self._in_atom.any()):
            return at_points - math.log(self._step)
        mass = model.mass(x - self.gap / 2, x + self.gap / 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_gap = np.log(self.gap)
            is_exact = (mass > _LEAST_MASS) | np.isinf(at_points)
            rounded = np.where(is_exact, -np.log(mass), at_points - log_gap)
            return np.where(self._in_atom, rounded, rounded + log_gap - math.log(self._step))


def _distinct(x: Array, weights: Array | None) -> tuple[Array, Array]:
    """The finite values and their shares. Floats that differ only by rounding are one."""
    is_finite = np.isfinite(x)
    if weights is None:
        values, counts = np.unique(x[is_finite], return_counts=True)
    else:
        values, places = np.unique(x[is_finite], return_inverse=True)
        counts = np.bincount(places, weights[is_finite])
    if not len(values):
        return np.zeros(1), np.ones(1)
    starts = (np.diff(values, prepend=-np.inf) > abs(values) * ULPS).nonzero()[0]
    return values[starts], np.add.reduceat(counts, starts) / counts.sum()


def _ends(shares: Array, is_atom: Array, rows: float) -> Array:
    """The places of the values after which a cell ends: the quantiles of those that are no atom."""
    upto = (shares * ~is_atom).cumsum()
    if len(shares) <= min(FEW, rows / ROWS_A_VALUE) or is_atom.all():
        ends = (~is_atom).nonzero()[0]
    else:
        size = max(round(max(rows, BINS**2) * upto[-1]), 1)
        ranks = np.array(grid_ranks(size, 1)[1:-1])
        ends = upto.searchsorted((ranks / size - 1e-9) * upto[-1])
    return np.asarray(ends[upto[ends] < upto[-1]])


def _cuts(values: Array, is_atom: Array, ends: Array, gap: float) -> Array:
    """A cell ends halfway to the next value. Atoms and the data's ends reach half a gap."""
    halfway = values[:-1] * (1 - _HALF) + values[1:] * _HALF
    slack = abs(values) * FLOAT32 * is_atom
    lows = np.nextafter(values - np.maximum(gap * (1 - _HALF), slack), -np.inf)
    lows = np.maximum(lows, np.append(-np.inf, halfway))
    highs = np.minimum(values + np.maximum(gap * _HALF, slack), np.append(halfway, np.inf))
    infinities = np.array([-np.inf, sys.float_info.max])
    cuts = [halfway[ends], lows[is_atom], highs[is_atom], lows[:1], highs[-1:], infinities]
    return np.unique(np.concatenate(cuts))
