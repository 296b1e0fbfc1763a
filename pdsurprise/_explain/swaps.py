"""Pairs of failed columns, each of which holds what the other should."""

import math
from collections.abc import Hashable, Mapping
from functools import cache
from itertools import combinations

import numpy as np

from .._bins.axes import Axis
from .._bins.measures import Pair, score
from .._constants import SWAP_FIT
from .._reference.expected import ExpectedColumn
from .._values import errors
from .._values.column import Column
from .._verdict.findings import Shift

_FITS = 0.6  # the PSI up to which a batch's values are the other column's
# As logarithms of a level:
_NEAR = 0.3  # within a third
_LEAST_APART = 0.7  # a factor of two

Swap = tuple[Hashable, Hashable]


def find_swaps(
    columns: Mapping[Hashable, Column],
    references: Mapping[Hashable, ExpectedColumn],
    levels: Mapping[Hashable, Shift],
) -> list[Swap]:
    """By their bins or, for a column that has left those with a trend, by a history's `levels`."""

    @cache
    def psi(name: Hashable, in_place_of: Hashable) -> float:
        return _psi(columns[name], references[in_place_of])

    def fits_better(name: Hashable, other: Hashable) -> bool:
        return psi(name, other) <= _FITS and psi(name, other) <= SWAP_FIT * psi(name, name)

    misfits: dict[Swap, float] = {}
    for first, second in combinations(columns, 2):
        if first in levels and second in levels and _have_crossed(levels[first], levels[second]):
            misfits[first, second] = psi(first, second)
        elif fits_better(first, second) and fits_better(second, first):
            misfits[first, second] = psi(first, second) + psi(second, first)
    return _best_disjoint(misfits)


def _best_disjoint(misfits: Mapping[Swap, float]) -> list[Swap]:
    """A column can have swapped with only one other: the one that fits best."""
    swaps = []
    taken: set[Hashable] = set()
    for swap in sorted(misfits, key=lambda swap: misfits[swap]):
        if taken.isdisjoint(swap):
            swaps.append(swap)
            taken.update(swap)
    return swaps


def _have_crossed(first: Shift, second: Shift) -> bool:
    """Whether each lies near the other's usual level, on a scale of factors."""
    observed = np.arcsinh([first.observed, second.observed])  # a logarithm that takes any sign
    crossed = np.arcsinh([second.usual, first.usual])
    apart = abs(crossed[0] - crossed[1])
    return bool(apart > _LEAST_APART and (abs(observed - crossed) <= min(apart / 4, _NEAR)).all())


def _psi(column: Column, reference: ExpectedColumn) -> float:
    """Infinite if it is of another kind."""
    histogram = reference.whole
    assert isinstance(histogram.axis, Axis)
    try:
        observed = histogram.axis.count(column)
    except errors.BAD_INPUT:
        return math.inf
    pair = Pair.of(observed[np.newaxis], histogram.counts.sum(axis=0, keepdims=True))
    return float(score([pair], "psi")[0][0])
