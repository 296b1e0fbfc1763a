"""The stretches of the line on which models meet a column of numbers.

They follow from the order of its values and the gaps between them, so no unit changes a KL.
"""

import math
import sys
from typing import NamedTuple

import numpy as np

from .._bins.distribution import Distribution
from .._bins.quantiles import grid_ranks
from .._constants import BINS, FEW, FLOAT32, REPEATED_ROWS, ROWS_A_VALUE, ULPS
from .._values.column import Column
from .._values.kernels import Array, bincount
from .._values.scalars import NUMBER
from .baselines import as_floats

_LARGEST = sys.float_info.max
_HALF = 0.500001  # a draw that lies just halfway must not be placed by its rounding error
_LEAST_MASS = 1e-9  # below which a difference of two CDFs has lost its digits


class Cells(NamedTuple):
    cuts: Array
    atoms: Array
    """The values that have a cell to themselves."""

    def places(self, x: Array) -> Array:
        return self.cuts.searchsorted(x)

    def counts(self, x: Array, weights: Array | None) -> Array:
        return bincount(self.places(x), weights, len(self.cuts) + 1)


class Line:
    """A column of numbers without nulls, which stands for so many `rows`."""

    def __init__(self, column: Column, rows: float) -> None:
        self._numbers, self._rows = as_floats(column), rows
        first = column.as_numbers().array[:1].tolist()[0]
        is_long = column.kind == NUMBER and isinstance(first, int) and abs(first) > 1 / ULPS
        self._origin = first if is_long else 0
        self.x = self.place(column)
        self._weights = column.weights
        self._values, self._shares = _distinct(self.x, column.weights)
        self.is_whole = column.as_numbers().is_whole()

        gaps = np.diff(self._values)
        self.gap = float(gaps.min()) if len(gaps) else float(self.is_whole)
        """The least between two values: their precision, if they are rounded."""
        self._has_ties = len(self._values) < np.isfinite(self.x).sum() or len(self.x) < rows
        self._step = 1.0
        if self.is_whole and len(gaps) and gaps.max() < 2**53:
            self._step = float(np.gcd.reduce(gaps.astype(np.int64)))
        self._own_cells = cells = self.cells(rows)
        self._places = cells.places(self.x)
        self.is_atom = np.isin(self._places, cells.places(cells.atoms)) | np.isinf(self.x)

    def place(self, column: Column) -> Array:
        """Its values as floats. Integers that those would round are counted from nearby."""
        if not self._origin:
            return as_floats(column)
        return np.asarray(column.as_numbers().array.astype(object) - self._origin, np.float64)

    def cells(self, draws: float) -> Cells:
        """As many as a sample of this size can fill, and the data too."""
        values, shares = self._values, self._shares
        size = max(min(draws, self._rows), BINS**2)
        is_atom = shares >= max(1 / math.sqrt(size), REPEATED_ROWS / self._rows) - 1e-9
        is_atom |= len(values) <= max(min(FEW, self._rows / ROWS_A_VALUE), 1)

        # The other values share quantile cells, each of which ends halfway to the next value.
        upto = (shares * ~is_atom).cumsum()
        ends = np.zeros(0, np.intp)
        if not is_atom.all():
            others = max(round(size * upto[-1]), 1)
            ranks = np.array(grid_ranks(others, 1)[1:-1])
            ends = upto.searchsorted((ranks / others - 1e-9) * upto[-1])
            ends = ends[upto[ends] < upto[-1]]
        halfway = values[:-1] * (1 - _HALF) + values[1:] * _HALF

        # An atom reaches half a gap, or as far as a cast to float32 may move it.
        slack = abs(values) * FLOAT32 * is_atom
        lows = np.nextafter(values - np.maximum(self.gap * (1 - _HALF), slack), -np.inf)
        highs = values + np.maximum(self.gap * _HALF, slack)
        lows = np.maximum(lows, np.append(-np.inf, halfway))
        highs = np.minimum(highs, np.append(halfway, np.inf))
        cuts = [halfway[ends], lows[is_atom], highs[is_atom], lows[:1], highs[-1:]]
        return Cells(np.unique(np.concatenate([*cuts, [-np.inf, _LARGEST]])), values[is_atom])

    def own_surprise(self) -> Array:
        """Of each row: at an atom's share, or else at its cell's share for each step or unit."""
        cells = self._own_cells
        index, counts = self._places, bincount(self._places, self._weights, len(cells.cuts) + 1)
        with np.errstate(over="ignore", invalid="ignore"):
            widths = np.diff(cells.cuts, prepend=0, append=0)[index]
        steps = np.where(self.is_atom, 1, widths / self._step)
        return np.asarray(np.log(steps * (counts.sum() / counts[index])))

    def surprise(self, model: Distribution) -> Array:
        """On the same scale. Where values repeat, each stands for all that would round to it."""
        x = self._numbers
        if model.discrete:
            return model.surprise(x)
        densities = model.surprise(x)
        if not (self._has_ties or self.is_atom.any()):
            return densities - math.log(self._step)
        mass = model.mass(x - self.gap / 2, x + self.gap / 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_gap = np.log(self.gap)
            is_exact = (mass > _LEAST_MASS) | np.isinf(densities)
            rounded = np.where(is_exact, -np.log(mass), densities - log_gap)
            return np.where(self.is_atom, rounded, rounded + log_gap - math.log(self._step))

    def from_probabilities(self, surprise: Array) -> Array:
        """The same for the surprise at a table's probabilities of single values."""
        if self.is_whole or self.is_atom.all():
            return surprise
        return np.where(self.is_atom, surprise, surprise + math.log(self.gap))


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
