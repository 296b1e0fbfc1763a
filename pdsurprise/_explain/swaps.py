"""Pairs of failed columns, each of which holds what the other should."""

import math
from collections.abc import Hashable, Mapping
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
_NEAR, _LEAST_APART = 0.3, 0.7  # as logarithms: within a third, and a factor of two


def find_swaps(
    columns: Mapping[Hashable, Column],
    references: Mapping[Hashable, ExpectedColumn],
    levels: Mapping[Hashable, Shift],
) -> list[tuple[Hashable, Hashable]]:
    """By their bins or, for a column that has left those with a trend, by a history's `levels`."""

    def misfit(name: Hashable, other: Hashable) -> float:
        return _psi(columns[name], references[other])

    own = {name: misfit(name, name) for name in columns}
    found = []
    for first, second in combinations(columns, 2):
        there = misfit(first, second)
        if first in levels and second in levels and _have_crossed(levels[first], levels[second]):
            found.append((there, (first, second)))
        elif there <= min(SWAP_FIT * own[first], _FITS):
            back = misfit(second, first)
            if back <= min(SWAP_FIT * own[second], _FITS):
                found.append((there + back, (first, second)))
    pairs: list[tuple[Hashable, Hashable]] = []
    for _, pair in sorted(found, key=lambda item: item[0]):
        if not any(name in taken for name in pair for taken in pairs):
            pairs.append(pair)
    return pairs


def _have_crossed(first: Shift, second: Shift) -> bool:
    """Whether each lies near the other's usual level, on a scale of factors."""
    ours, theirs = np.arcsinh([[first.observed, second.observed], [second.usual, first.usual]])
    apart = abs(theirs[0] - theirs[1])
    return bool(apart > _LEAST_APART and (abs(ours - theirs) <= min(apart / 4, _NEAR)).all())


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
