"""The pairs of columns that a history's batches show to go together."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .._constants import LEAST_SLICES, LEAST_STRENGTH
from .._summaries.batch import BatchSummary
from .._summaries.labels import Cells
from .._summaries.pairs import STRONGEST, Pairs
from .._values.kernels import Array


class ColumnPair(NamedTuple):
    column: Hashable
    partner: Hashable


class UsualPairs:
    def __init__(self, names: Sequence[Hashable], batches: Sequence[BatchSummary]) -> None:
        self._names = names
        self._places = dict(zip(names, range(len(names)), strict=True))
        pairs = [batch.pairs for batch in batches]
        self.related = self._choose_related(pairs) if pairs else []
        """A spanning tree of the most dependable relations."""
        self.missing_together = self._choose_missing_together(pairs) if pairs else []
        """Each column that is seldom missing without another, with that other."""

    def _cell(self, first: Array, second: Array) -> Array:
        return np.asarray(np.minimum(first, second) * len(self._names) + np.maximum(first, second))

    def _cells(self, pairs: Pairs, cells: Cells) -> Array:
        """Numbers for a batch's pairs that are the same in every batch; -1 for unknown columns."""
        places = np.array([self._places.get(name, -1) for name in pairs.names], dtype=np.intp)
        first, second = places[cells.segments], places[cells.items]
        return np.where((first < 0) | (second < 0), -1, self._cell(first, second))

    def _look_up(self, pairs: Pairs, cells: Cells, wanted: Array, default: float) -> Array:
        found = self._cells(pairs, cells)
        order = found.argsort()
        at = found[order].searchsorted(wanted)
        is_there = np.append(found[order], -2)[at] == wanted
        return np.where(is_there, np.append(cells.counts[order], 0)[at], default)

    def _ends(self, chosen: Sequence[ColumnPair]) -> tuple[Array, Array]:
        places = [self._places[name] for pair in chosen for name in pair]
        first, second = np.array(places, dtype=np.intp).reshape(-1, 2).T
        return first, second

    def strengths(self, pairs: Pairs) -> Array:
        """Of the related pairs in one batch; NaN where it can't tell."""
        wanted = self._cell(*self._ends(self.related))
        return self._look_up(pairs, pairs.strengths, wanted, np.nan) / STRONGEST

    def lone_nulls(self, pairs: Pairs) -> tuple[Array, Array]:
        """In one batch, the rows in which each column is missing alone, and the rows that tell."""
        return self._lone_nulls(pairs, *self._ends(self.missing_together))[1:]

    def _lone_nulls(self, pairs: Pairs, first: Array, second: Array) -> tuple[Array, Array, Array]:
        has = np.isin(np.arange(len(self._names)), [self._places.get(x, -1) for x in pairs.names])
        tells = has[first] & has[second]
        own = self._look_up(pairs, pairs.nulls, self._cell(first, first), 0)
        both = self._look_up(pairs, pairs.nulls, self._cell(first, second), 0)
        return both * tells, (own - both).clip(0, pairs.rows) * tells, pairs.rows * tells

    def _known(self, pairs: Sequence[Pairs], cells: Sequence[Cells]) -> Array:
        known = np.unique(np.concatenate([*map(self._cells, pairs, cells)]))
        return np.asarray(known[known >= 0])

    def _choose_related(self, pairs: Sequence[Pairs]) -> list[ColumnPair]:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import minimum_spanning_tree

        cells = self._known(pairs, [x.strengths for x in pairs])
        table = np.array([self._look_up(x, x.strengths, cells, np.nan) for x in pairs])
        known = (~np.isnan(table)).sum(axis=0)
        # A relation is as dependable as its strength on a weak day. NaN sorts last.
        weak_day = np.sort(table, axis=0)[known // 5, np.arange(len(cells))]
        chosen = (known >= LEAST_SLICES) & (weak_day >= LEAST_STRENGTH * STRONGEST)
        first, second = np.divmod(cells[chosen], len(self._names))
        size = len(self._names)
        ends = first.astype(np.int32), second.astype(np.int32)
        tree = minimum_spanning_tree(coo_array((-weak_day[chosen], ends), (size, size))).nonzero()
        partners = np.bincount(np.concatenate(tree), minlength=size)
        related = []
        for pair in sorted(zip(*(side.tolist() for side in tree), strict=True)):
            # The column with fewer partners is the likelier to blame.
            column, partner = sorted(pair, key=lambda at: partners[at])
            related.append(ColumnPair(self._names[column], self._names[partner]))
        return related

    def _choose_missing_together(self, pairs: Sequence[Pairs]) -> list[ColumnPair]:
        low, high = np.divmod(self._known(pairs, [x.nulls for x in pairs]), len(self._names))
        apart = low != high
        first, second = np.append(low[apart], high[apart]), np.append(high[apart], low[apart])
        both, alone, rows = np.sum([self._lone_nulls(x, first, second) for x in pairs], axis=0)
        # A column that is mostly missing is so beside any other, which means nothing.
        partners_nulls = both + np.roll(alone, len(alone) // 2)
        is_telling = (both > alone) & (partners_nulls < rows / 2)
        best: dict[int, int] = {}
        for at in np.lexsort((second, alone / np.maximum(both, 1), first)).tolist():
            if is_telling[at]:
                best.setdefault(first[at], second[at])
        return [ColumnPair(self._names[a], self._names[b]) for a, b in best.items()]
