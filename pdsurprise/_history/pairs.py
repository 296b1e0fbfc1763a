"""The pairs of columns that a history's batches show to go together."""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from .._bins.relations import strongest_tree
from .._constants import LEAST_SLICES, LEAST_STRENGTH
from .._summaries.batch import BatchSummary
from .._summaries.labels import Cells
from .._summaries.pairs import STRONGEST
from .._values.kernels import Array, are_among
from .series import at, known

Pair = tuple[Hashable, Hashable]


class MeasuredPairs:
    """What some batches have measured of the pairs among a history's columns.

    A pair is the places of its two columns in `names`. Most tables are by batch and pair.
    """

    def __init__(self, names: Sequence[Hashable], batches: Sequence[BatchSummary]) -> None:
        self.names = names
        self._place_of = {name: place for place, name in enumerate(names)}
        pairs = [batch.pairs for batch in batches]
        self.rows = np.array([each.rows for each in pairs])[:, np.newaxis]
        """Of each batch's sample."""

        # Each batch's own columns, by their places in `names` or -1.
        places = [np.array([self._place_of.get(x, -1) for x in each.names], int) for each in pairs]
        self._has_column = np.array([are_among(np.arange(len(names)), own) for own in places])

        def joined(cells: Sequence[Cells]) -> Cells:
            """With the batches for segments, and the pairs' numbers for items."""
            ends = np.hstack([own.take(x[:2]) for own, x in zip(places, cells, strict=True)])
            batches = np.arange(len(cells)).repeat([len(each.counts) for each in cells])
            figures = np.concatenate([each.counts for each in cells])
            return Cells(batches, self._numbers(ends), figures).take(ends.min(axis=0) >= 0)

        self._strengths = joined([each.strengths for each in pairs])
        self._nulls = joined([each.nulls for each in pairs])

    def _numbers(self, ends: Array) -> Array:
        """One for each pair, whichever of its columns is first."""
        return np.asarray(ends.min(axis=0) * len(self.names) + ends.max(axis=0))

    def _table(self, cells: Cells, ends: Array, default: float) -> Array:
        numbers, places = np.unique(self._numbers(ends), return_inverse=True)
        batches, items, figures = cells.take(are_among(cells.items, numbers))
        table = np.full((len(self.rows), len(numbers)), default)
        table[batches, numbers.searchsorted(items)] = figures
        return table[:, places]

    def ends(self, pairs: Sequence[Pair]) -> Array:
        """The places of the pairs' first columns, and those of their second."""
        places = [self._place_of[name] for pair in pairs for name in pair]
        return np.array(places, dtype=np.intp).reshape(-1, 2).T

    def strengths(self, ends: Array) -> Array:
        """From 0 to 1; NaN where a batch can't tell."""
        return self._table(self._strengths, ends, np.nan) / STRONGEST

    def missing(self, ends: Array) -> tuple[Array, Array, Array]:
        """The rows that lack both, the first alone, and all that can tell."""
        tells = self._has_column[:, ends].all(axis=1)
        both = self._table(self._nulls, ends, 0)
        alone = (self._table(self._nulls, ends[[0, 0]], 0) - both).clip(0, self.rows)
        return both * tells, alone * tells, self.rows * tells

    @cached_property
    def related(self) -> list[Pair]:
        """A spanning tree of the most dependable relations."""
        ends = np.array(np.divmod(np.unique(self._strengths.items), len(self.names)))
        table = self.strengths(ends)

        # A relation is as dependable as its strength on a weak day. NaN sorts last.
        weak_day = at(np.sort(table, axis=0), known(table) // 5)
        chosen = (known(table) >= LEAST_SLICES) & (weak_day >= LEAST_STRENGTH)
        tree = strongest_tree(ends[0, chosen], ends[1, chosen], weak_day[chosen])
        return [(self.names[column], self.names[partner]) for column, partner in tree]

    @cached_property
    def missing_together(self) -> list[Pair]:
        """Each column that is seldom missing without another, with that other."""
        ends = np.array(np.divmod(np.unique(self._nulls.items), len(self.names)))
        ends = ends[:, ends[0] != ends[1]]
        first, second = ends = np.hstack([ends, ends[::-1]])
        both, alone, rows = (each.sum(axis=0) for each in self.missing(ends))

        # A column that is mostly missing is so beside any other, which means nothing.
        partners_nulls = both + np.roll(alone, len(alone) // 2)
        is_telling = (both > alone) & (partners_nulls < rows / 2)
        order = np.lexsort((second, alone / np.maximum(both, 1), first))
        best: dict[Hashable, Hashable] = {}
        for column, partner in ends.T[order[is_telling[order]]].tolist():
            best.setdefault(self.names[column], self.names[partner])
        return list(best.items())
