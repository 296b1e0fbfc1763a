"""The pairs of columns that a history's batches show to go together."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .._bins.relations import strongest_tree
from .._constants import LEAST_SLICES, LEAST_STRENGTH
from .._summaries.batch import BatchSummary
from .._summaries.labels import NO_CELLS, Cells
from .._summaries.pairs import STRONGEST
from .._values.kernels import Array, are_among


class ColumnPair(NamedTuple):
    column: Hashable
    partner: Hashable


class _PairFigures:
    """A figure for some pairs in each of some batches. Columns go by their place in a history."""

    def __init__(self, cells: Sequence[Cells], places: Sequence[Array], width: int) -> None:
        """`places` has, for each batch, the place of each of its columns, or -1 if it has none."""
        self._width = width
        self._size = len(cells)
        first, second, figures = map(np.concatenate, zip(NO_CELLS, *cells, strict=True))
        batches = np.arange(len(cells)).repeat([len(each.counts) for each in cells])
        starts = np.cumsum([0, *map(len, places)])[batches]
        in_history = np.concatenate([np.zeros(0, np.intp), *places])
        first, second = in_history[starts + first], in_history[starts + second]
        is_known = (first >= 0) & (second >= 0)
        self._batches = batches[is_known]
        self._numbers = self._number(first, second)[is_known]
        self._figures = figures[is_known]

    def _number(self, first: Array, second: Array) -> Array:
        return np.asarray(np.minimum(first, second) * self._width + np.maximum(first, second))

    def pairs(self) -> tuple[Array, Array]:
        """Those that any batch has a figure for."""
        return np.divmod(np.unique(self._numbers), self._width)

    def table(self, first: Array, second: Array, default: float) -> Array:
        """By batch, the figure of each of these pairs."""
        numbers, places = np.unique(self._number(first, second), return_inverse=True)
        is_wanted = are_among(self._numbers, numbers)
        table = np.full((self._size, len(numbers)), default)
        columns = numbers.searchsorted(self._numbers[is_wanted])
        table[self._batches[is_wanted], columns] = self._figures[is_wanted]
        return table[:, places]


class MeasuredPairs:
    """What some batches have measured of the pairs among a history's columns."""

    def __init__(self, names: Sequence[Hashable], batches: Sequence[BatchSummary]) -> None:
        self.names = names
        self._place_of = dict(zip(names, range(len(names)), strict=True))
        pairs = [batch.pairs for batch in batches]
        places = [np.array([self._place_of.get(x, -1) for x in each.names], int) for each in pairs]
        self.strengths = _PairFigures([each.strengths for each in pairs], places, len(names))
        self.nulls = _PairFigures([each.nulls for each in pairs], places, len(names))
        self.rows = np.array([each.rows for each in pairs])[:, np.newaxis]
        """Of each batch's sample."""
        self._has_column = np.zeros((len(pairs), len(names)), dtype=bool)
        for has_column, own in zip(self._has_column, places, strict=True):
            has_column[own[own >= 0]] = True

    def ends(self, pairs: Sequence[ColumnPair]) -> tuple[Array, Array]:
        """The places of each pair's two columns."""
        places = [self._place_of[name] for pair in pairs for name in pair]
        first, second = np.array(places, dtype=np.intp).reshape(-1, 2).T
        return first, second

    def strength_of(self, pairs: Sequence[ColumnPair]) -> Array:
        """By batch and pair, from 0 to 1; NaN where the batch can't tell."""
        return self.strengths.table(*self.ends(pairs), np.nan) / STRONGEST

    def missing(self, first: Array, second: Array) -> tuple[Array, Array, Array]:
        """By batch and pair, the rows that lack both, the first alone, and all that can tell."""
        tells = self._has_column[:, first] & self._has_column[:, second]
        both = self.nulls.table(first, second, 0)
        alone = (self.nulls.table(first, first, 0) - both).clip(0, self.rows)
        return both * tells, alone * tells, self.rows * tells


class UsualPairs(MeasuredPairs):
    """Those of the history's own batches, and the pairs that are worth watching."""

    def __init__(self, names: Sequence[Hashable], batches: Sequence[BatchSummary]) -> None:
        super().__init__(names, batches)
        self.related = self._choose_related() if batches else []
        """A spanning tree of the most dependable relations."""
        self.missing_together = self._choose_missing_together() if batches else []
        """Each column that is seldom missing without another, with that other."""

    def _choose_related(self) -> list[ColumnPair]:
        first, second = self.strengths.pairs()
        table = self.strengths.table(first, second, np.nan)
        known = (~np.isnan(table)).sum(axis=0)
        # A relation is as dependable as its strength on a weak day. NaN sorts last.
        weak_day = np.sort(table, axis=0)[known // 5, np.arange(len(first))]
        chosen = (known >= LEAST_SLICES) & (weak_day >= LEAST_STRENGTH * STRONGEST)
        tree = strongest_tree(first[chosen], second[chosen], weak_day[chosen])
        return [ColumnPair(self.names[column], self.names[partner]) for column, partner in tree]

    def _choose_missing_together(self) -> list[ColumnPair]:
        low, high = self.nulls.pairs()
        apart = low != high
        first = np.append(low[apart], high[apart])
        second = np.append(high[apart], low[apart])
        both, alone, rows = (each.sum(axis=0) for each in self.missing(first, second))
        # A column that is mostly missing is so beside any other, which means nothing.
        partners_nulls = both + np.roll(alone, len(alone) // 2)
        is_telling = (both > alone) & (partners_nulls < rows / 2)
        best: dict[int, int] = {}
        for at in np.lexsort((second, alone / np.maximum(both, 1), first)).tolist():
            if is_telling[at]:
                best.setdefault(first[at], second[at])
        return [ColumnPair(self.names[a], self.names[b]) for a, b in best.items()]
