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
from .._values.column import Column, Numbers
from .._values.kernels import Array, bincount, block_slices
from .._values.scalars import NUMBER
from .baselines import as_floats

_HALF = 0.500001  # a draw that lies just halfway must not be placed by its rounding error
_SLACK = 1e-9  # the rounding error of a sum of shares
_LARGEST = sys.float_info.max


class Cells:
    """Those of a column without nulls, which stands for so many `rows`.

    An atom is a code, or a value that holds a tenth of the rows. It has a narrow cell to itself.
    """

    def __init__(self, column: Column, rows: float) -> None:
        self._column = column = column.as_numbers()
        # Integers that floats would round are counted from nearby.
        (first,) = column.array[:1].tolist()
        is_long = column.kind == NUMBER and isinstance(first, int) and abs(first) > 1 / ULPS
        self._origin = first if is_long else 0
        numbers = self._from_origin(column)
        with np.errstate(over="ignore"):  # gaps may lie beyond the largest float
            values, shares = _distinct(numbers)
            self.gap, self._step = _precision(values, whole=column.is_whole())
            """The least between two values, and the step in which a density is told."""
            is_atom = _atoms(shares, rows)
            self._cuts = _cuts(values, is_atom, _ends(shares, is_atom, rows), self.gap)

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
        log_step = 0.0 if model.discrete else math.log(self._step)
        if not self._is_rounded:
            return _in_blocks(model.surprise, as_floats(self._column)) - log_step

        codes, values = self._factorized
        surprise = _in_blocks(partial(model.rounded_surprise, gap=self.gap), values).take(codes)
        if not model.discrete:
            # An atom keeps its probability, and any other value gets that of one step.
            with np.errstate(all="ignore"):  # the gap may be 0
                surprise += np.where(self._holds_atom, 0, np.log(self.gap) - log_step)[self.index]
        return surprise


def _in_blocks(function: Callable[[Array], Array], x: Array) -> Array:
    """scipy makes a dozen copies of its input, which in blocks stay in the CPU's cache."""
    return np.concatenate([function(x[block]) for block in block_slices(len(x))])


def _distinct(numbers: Numbers) -> tuple[Array, Array]:
    """The finite values and their shares. Floats that differ only by rounding are one."""
    finite = numbers.take(np.isfinite(numbers.array))
    x = np.sort(finite.array)
    if not len(x):
        return np.zeros(1), np.ones(1)

    is_new = np.append(True, np.diff(x) > abs(x[1:]) * ULPS)
    starts = np.flatnonzero(is_new)
    if finite.weights is None:
        counts = np.diff(starts, append=len(x))
    else:
        counts = np.add.reduceat(finite.weights[finite.array.argsort()], starts)
    return x.take(starts), counts / counts.sum()


def _precision(values: Array, *, whole: bool) -> tuple[float, float]:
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
    around = np.concatenate([[-np.inf], values, [np.inf]])

    def halfway_before(places: Array) -> Array:
        return np.asarray(around[places] * (1 - _HALF) + around[places + 1] * _HALF)

    def reach(places: Array, share_of_gap: float) -> Array:
        """An atom also takes in its copy as a float32."""
        rounding = abs(values[places]) * FLOAT32 * is_atom[places]
        return np.asarray(np.maximum(gap * share_of_gap, rounding))

    atoms = np.flatnonzero(is_atom)
    firsts = np.append(atoms, 0)
    lows = np.nextafter(values[firsts] - reach(firsts, 1 - _HALF), -np.inf)
    lows = np.maximum(lows, halfway_before(firsts))
    lasts = np.append(atoms, len(values) - 1)
    highs = np.minimum(values[lasts] + reach(lasts, _HALF), halfway_before(lasts + 1))

    cuts = np.concatenate([halfway_before(ends + 1), lows, highs]).clip(-_LARGEST, _LARGEST)
    return np.unique(np.append(cuts, [-np.inf, _LARGEST]))  # each infinity has a cell to itself
