"""The stretches of the line on which all the models meet a column of numbers.

They follow from the order of its values and the gaps between them, so no unit changes a KL.
"""

import math
import sys
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import pandas as pd

from .._bins.axes import Edges
from .._bins.distribution import Distribution
from .._bins.quantiles import grid_ranks
from .._constants import BINS, CODES, FEW, FLOAT32, REPEATED_ROWS, ROWS_A_VALUE, ULPS
from .._values import scalars
from .._values.column import Column, Numbers
from .._values.kernels import Array, bincount, block_slices
from .._values.scalars import NUMBER

_HALF = 0.500001  # a draw that lies just halfway must not be placed by its rounding error
_LEAST_MASS = 1e-9  # below which a difference of two CDFs has lost its digits
_SLACK = 1e-9  # the rounding error of a sum of shares
_LARGEST = sys.float_info.max


def as_floats(column: Column) -> Array:
    """Numbers in the unit of their densities: the second, for times. It may be no copy."""
    numbers = column.as_numbers()
    floats = numbers.array.astype(np.float64, copy=False)
    factor = numbers.scale / scalars.unit(numbers.kind)
    return floats if factor == 1 else floats * factor


class DataCells:
    """Those of a column without nulls, which stands for so many `rows`.

    An atom is a code, or a value that holds a tenth of the rows. It has a narrow cell to itself.
    """

    def __init__(self, column: Column, rows: float) -> None:
        self._column = column = column.as_numbers()
        self._origin = _origin(column)
        numbers = self._from_origin(column)
        with np.errstate(over="ignore"):  # gaps may lie beyond the largest float
            values, shares = _distinct(numbers)
            gap, self._step = _precision(values, whole=column.is_whole())
            is_atom = _atoms(shares, rows)
            self._cuts = _cuts(values, is_atom, _ends(shares, is_atom, rows), gap)
        self.gap = gap
        """The least between two values: their precision, if they are rounded."""

        self._axis = Edges(NUMBER, self._cuts.tolist())
        self.index = self._axis.index(numbers).astype(np.intp, copy=False)
        """Each row's cell."""
        self.counts = bincount(self.index, column.weights, len(self._cuts) + 1)

        self._holds_atom = np.zeros(len(self.counts), dtype=bool)
        self._holds_atom[self._cuts.searchsorted(values[is_atom])] = True
        self._holds_atom[[0, -1]] = True  # the infinities
        self._distinct_values = len(values)
        has_ties = len(values) < len(column) or len(column) < rows
        self._is_rounded = has_ties or self.counts[self._holds_atom].any()

    def _from_origin(self, column: Column) -> Numbers:
        if self._origin:
            offsets = column.as_numbers().array.astype(object) - self._origin
            return Numbers(NUMBER, offsets.astype(np.float64), weights=column.weights)
        return Numbers(NUMBER, as_floats(column), weights=column.weights)

    def count(self, column: Column) -> Array:
        return self._axis.count(self._from_origin(column))[: self._axis.missing]

    def empirical_surprise(self) -> Array:
        """Of each row: at an atom's share, or else at its cell's share for each step or unit."""
        with np.errstate(all="ignore"):  # cells may be empty, and the outer ones have no width
            half_widths = np.diff(self._cuts / 2, prepend=0, append=0)  # which can't overflow
            log_steps = np.log(half_widths) + math.log(2 / self._step)
            log_steps[self._holds_atom] = 0
            by_cell = log_steps + np.log(self.counts.sum() / self.counts)
        return np.asarray(by_cell.take(self.index))

    @cached_property
    def _factorized(self) -> tuple[Array, Array]:
        """Each row's place among the distinct values, for which a model is asked only once."""
        return pd.factorize(as_floats(self._column), size_hint=self._distinct_values)

    def surprise(self, model: Distribution) -> Array:
        """On the same scale. Where values repeat, each stands for all that would round to it."""
        log_step = math.log(self._step)
        if not self._is_rounded:
            at_points = _in_blocks(model.surprise, as_floats(self._column))
            return at_points if model.discrete else at_points - log_step

        codes, values = self._factorized
        if model.discrete:
            return _in_blocks(model.surprise, values).take(codes)
        with np.errstate(all="ignore"):  # a gap or a mass may be 0
            rounded = _in_blocks(partial(_surprise_if_rounded, model, self.gap), values)
            # An atom keeps its probability, and any other value gets that of one step.
            to_steps = np.where(self._holds_atom, 0, np.log(self.gap) - log_step)
            return np.asarray(rounded.take(codes) + to_steps.take(self.index))


def _surprise_if_rounded(model: Distribution, gap: float, x: Array) -> Array:
    """-log of the probability within half a gap of each value."""
    mass = model.mass(x - gap / 2, x + gap / 2)
    at_points = model.surprise(x)
    has_digits = (mass > _LEAST_MASS) | np.isinf(at_points)
    return np.where(has_digits, -np.log(mass), at_points - np.log(gap))


def _in_blocks(function: Callable[[Array], Array], x: Array) -> Array:
    """scipy makes a dozen copies of its input, which in blocks stay in the CPU's cache."""
    results = np.empty(len(x))
    for block in block_slices(len(x)):
        results[block] = function(x[block])
    return results


def _origin(numbers: Numbers) -> int:
    """Integers that floats would round are counted from nearby, and all else from 0."""
    (first,) = numbers.array[:1].tolist()
    if numbers.kind == NUMBER and isinstance(first, int) and abs(first) > 1 / ULPS:
        return first
    return 0


def _distinct(numbers: Numbers) -> tuple[Array, Array]:
    """The finite values and their shares. Floats that differ only by rounding are one."""
    if numbers.weights is None:
        ordered = Numbers(NUMBER, np.sort(numbers.array))
    else:
        ordered = numbers.take(numbers.array.argsort())
    finite = ordered.take(slice(*ordered.array.searchsorted([-np.inf, _LARGEST], "right")))
    x = finite.array
    if not len(x):
        return np.zeros(1), np.ones(1)

    is_new = np.append(True, np.diff(x) > abs(x[1:]) * ULPS)
    starts = np.flatnonzero(is_new)
    if finite.weights is None:
        counts = np.diff(starts, append=len(x))
    else:
        counts = np.add.reduceat(finite.weights, starts)
    return x.take(starts), counts / counts.sum()


def _precision(values: Array, *, whole: bool) -> tuple[float, float]:
    """The least gap between the values, and the step in which a density is told."""
    gaps = np.diff(values)
    if not len(gaps):
        return float(whole), 1.0
    step = 1.0
    if whole and gaps.max() < 2**53:  # prices in cents may all be whole dollars
        step = float(np.gcd.reduce(gaps.astype(np.int64)))
    return min(float(gaps.min()), _LARGEST), step


def _atoms(shares: Array, rows: float) -> Array:
    are_codes = len(shares) <= max(min(CODES, rows / ROWS_A_VALUE), 1)
    if are_codes:
        return np.ones(len(shares), dtype=bool)
    return shares >= max(1 / BINS, REPEATED_ROWS / rows) - _SLACK


def _ends(shares: Array, is_atom: Array, rows: float) -> Array:
    """The places of the values after which a cell ends: the quantiles of those that are no atom."""
    upto = np.where(is_atom, 0, shares).cumsum()
    if len(shares) <= min(FEW, rows / ROWS_A_VALUE) or is_atom.all():
        ends = np.flatnonzero(~is_atom)  # so few have a cell each
    else:
        size = max(round(max(rows, BINS**2) * upto[-1]), 1)  # which gives BINS cells at least
        ranks = np.array(grid_ranks(size, 1)[1:-1])
        ends = upto.searchsorted((ranks / size - _SLACK) * upto[-1])
    return np.asarray(ends[upto[ends] < upto[-1]])


def _cuts(values: Array, is_atom: Array, ends: Array, gap: float) -> Array:
    """A cell ends halfway to the next value. Atoms and the data's ends reach half a gap."""
    last = len(values) - 1

    def halfway_after(places: Array) -> Array:
        """Beyond the first and the last value it is infinite."""
        before = np.where(places >= 0, values[places], -np.inf)
        after = np.where(places < last, values.take(places + 1, mode="clip"), np.inf)
        return np.asarray(before * (1 - _HALF) + after * _HALF)

    def reach(places: Array, share_of_gap: float) -> Array:
        """An atom also takes in its copy as a float32."""
        rounding = abs(values[places]) * FLOAT32 * is_atom[places]
        return np.asarray(np.maximum(gap * share_of_gap, rounding))

    atoms = np.flatnonzero(is_atom)
    firsts = np.append(atoms, 0)
    lows = np.nextafter(values[firsts] - reach(firsts, 1 - _HALF), -np.inf)
    lows = np.maximum(lows, halfway_after(firsts - 1))
    lasts = np.append(atoms, last)
    highs = np.minimum(values[lasts] + reach(lasts, _HALF), halfway_after(lasts))

    cuts = np.concatenate([halfway_after(ends), lows, highs]).clip(-_LARGEST, _LARGEST)
    return np.unique(np.append(cuts, [-np.inf, _LARGEST]))  # each infinity has a cell to itself
