"""How a batch's columns go together, worked out from a sample of its rows."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .._bins.relations import quantile_groups
from .._constants import PAIR_GROUPS, PAIR_LEAST_ROWS, RELATION_BLOCK, REPEATED_ROWS
from .._values.column import spread
from .._values.kernels import Array, tables_of_pairs
from .labels import NO_CELLS, Cells

STRONGEST = 100


class Pairs(NamedTuple):
    """In each Cells, the segment and the item are the places of two columns in `names`."""

    names: Sequence[Hashable]
    rows: int
    """Those of the sample."""
    strengths: Cells
    """Cramér's V, from 0 to STRONGEST, of each pair whose columns both vary."""
    nulls: Cells
    """The rows in which both are null. A column's own nulls are paired with itself."""

    @classmethod
    def of(
        cls, names: Sequence[Hashable], table: Array, weights: Array, labelled: Collection[Hashable]
    ) -> "Pairs":
        """From a sample with a column for each name: numbers, or labels' digests, and NaN."""
        strengths, nulls = [NO_CELLS], [NO_CELLS]
        for start in range(0, len(names), RELATION_BLOCK):
            run = range(start, min(start + RELATION_BLOCK, len(names)))
            groupings = [_groupings(table[:, at], weights, names[at] in labelled) for at in run]
            firsts = np.cumsum([0, *map(len, groupings[:-1])])
            groups = np.column_stack([each for of_column in groupings for each in of_column])
            tables = tables_of_pairs(groups, PAIR_GROUPS + 1, weights)

            # A pair is as strong as its strongest groupings.
            strength = _cramers_v(tables[:, :-1, :, :-1])
            for axis in (0, 1):  # NaN stays, since rare labels alone tell too little
                strength = np.maximum.reduceat(strength, firsts, axis)
            first, second = np.triu(~np.isnan(strength), 1).nonzero()
            points = np.rint(STRONGEST * strength[first, second]).astype(np.int64)
            strengths.append(Cells(start + first, start + second, points))

            together = tables[:, -1, :, -1][np.ix_(firsts, firsts)].astype(np.int64)
            first, second = np.triu(together).nonzero()
            nulls.append(Cells(start + first, start + second, together[first, second]))
        return cls(list(names), int(weights.sum()), Cells.join(strengths), Cells.join(nulls))

    def only(self, names: Collection[Hashable]) -> "Pairs":
        chosen = np.array([name in names for name in self.names], dtype=bool)
        if chosen.all():
            return self
        places = chosen.cumsum() - 1

        def among(cells: Cells) -> Cells:
            first, second, values = cells.take(chosen[cells.segments] & chosen[cells.items])
            return Cells(places[first], places[second], values)

        kept = [name for name in self.names if name in names]
        return Pairs(kept, self.rows, among(self.strengths), among(self.nulls))


NO_PAIRS = Pairs((), 0, NO_CELLS, NO_CELLS)


def _groupings(values: Array, weights: Array, is_labels: bool) -> list[Array]:
    """Each row's group, in one or two ways. A null's group is the last."""
    present = ~np.isnan(values)
    places = np.unique(values[present], return_inverse=True)[1]
    counts = np.bincount(places, weights[present])
    if is_labels:
        # The commonest labels each have a group, and the rest share one. In a short batch even the
        # commonest are rare. Keeping them apart is then a matter of chance, but pooling them may
        # hide the relation, so both are tried.
        rest = PAIR_GROUPS - 1
        ranks = (-counts).argsort(kind="stable").argsort().clip(max=rest)
        pooled, apart = (np.where(counts >= least, ranks, rest) for least in (REPEATED_ROWS, 2))
        ways = [pooled] if np.array_equal(pooled, apart) else [pooled, apart]
    else:
        ways = [quantile_groups(counts, PAIR_GROUPS)]
    return [spread(groups[places], present, PAIR_GROUPS) for groups in ways]


def _cramers_v(tables: Array) -> Array:
    """For each pair of columns, among the rows that have both, less what chance gives."""
    margins = tables.sum(axis=3)  # by column, group and partner
    inverse = np.divide(1, margins, out=np.zeros_like(margins), where=margins > 0)
    phi_squared = np.einsum("aibj,aib,bja->ab", tables**2, inverse, inverse) - 1
    n = margins.sum(axis=1)
    freedom = (margins > 0).sum(axis=1) - 1
    least_freedom = np.minimum(freedom, freedom.T)
    with np.errstate(divide="ignore", invalid="ignore"):
        v = np.sqrt(((phi_squared - freedom * freedom.T / (n - 1)) / least_freedom).clip(0, 1))
    return np.where((least_freedom > 0) & (n >= PAIR_LEAST_ROWS), v, np.nan)
