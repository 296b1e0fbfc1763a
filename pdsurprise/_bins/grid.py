"""A fine quantile grid: the density that the surprise of a number is read from."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._arrays.kernels import Array, Ladder
from .._values.scalars import Number
from .numbers import NumberBins, quantile_ranks, wanted_ranks

_MOST_CELLS = 100
_TAIL_ROWS = 10


class Grid(NamedTuple):
    """Right-closed cells between `edges`, the first closed at both ends.

    `counts` leaves out the rows of `atoms`, the values that keep their own probability.
    """

    edges: Sequence[Number]
    counts: Sequence[int]
    atoms: Sequence[Number]
    atom_counts: Sequence[int]
    whole: bool


def _grid_ranks(size: int) -> list[int]:
    cells = min(_MOST_CELLS, max(1, round(math.sqrt(size))))
    ranks = {1, *quantile_ranks(size, cells)}
    # Density falls fastest in the tails, so the outer cells are cut again and again.
    rows = size // cells // 3
    while rows >= _TAIL_ROWS:
        ranks |= {rows, size - rows}
        rows //= 3
    return sorted(ranks)


@lru_cache(maxsize=1024)
def ranks_with_grid(bins: int | None, size: int) -> Array:
    """The ranks that `fit_numbers` and `fit_grid` look up."""
    return np.union1d(wanted_ranks(bins, size), _grid_ranks(size))


def fit_grid(ladder: Ladder, bins: NumberBins, *, whole: bool) -> Grid:
    rows = dict(zip(ladder.values, map(int.__sub__, ladder.upto, ladder.below), strict=True))
    upto = dict(zip(ladder.values, ladder.upto, strict=True))
    edges = []
    if ladder.size:
        edges = sorted({ladder.values[ladder.step(rank)] for rank in _grid_ranks(ladder.size)})
    atoms = {value: rows[value] for value in sorted(edges if len(edges) == 1 else bins.own)}
    if sum(atoms.values()) == ladder.size:
        edges = []

    totals = [0] + [
        upto[edge] - sum(count for value, count in atoms.items() if value <= edge)
        for edge in edges[1:]
    ]
    atoms = {-math.inf: ladder.negative_infinities, **atoms, math.inf: ladder.positive_infinities}
    atoms = {value: count for value, count in atoms.items() if count}
    counts = [after - before for before, after in pairwise(totals)]
    return Grid(edges, counts, list(atoms), list(atoms.values()), whole)
