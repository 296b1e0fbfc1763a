"""Relations between columns: which pairs to watch, and how much of each is left in a batch."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .._constants import HALF_ROW, LEAST_INFORMATION, RELATION_BINS, RELATION_BLOCK
from .._values.column import Column, Numbers
from .._values.kernels import Array, tables_of_pairs
from .._values.scalars import NUMBER
from .axes import Axis, Categories, Numbered
from .histogram import Grouping, Histogram

_ROUNDS = 30


def quantile_groups(counts: Array, groups: int) -> Array:
    """From the rows of each value in order, its place among so many runs of about equal shares."""
    # No value counts for more than its group, so that a common one leaves the rest room.
    shares = np.minimum(counts, counts.sum() / groups)
    middles = (shares.cumsum() - shares / 2) / max(shares.sum(), 1e-300)
    return np.asarray((middles * groups).astype(np.intp).clip(max=groups - 1))


class Coarse(Axis):
    """An axis with its bins merged into a few, for a table of two columns."""

    def __init__(self, axis: Axis, bin_of: Array) -> None:
        self.axis, self.bin_of = axis, bin_of.astype(np.uint8)

    @classmethod
    def fit(cls, axis: Axis, counts: Array) -> "Coarse":
        """The commonest labels and the others, or runs of bins with equal shares."""
        present = counts[: axis.missing]
        if isinstance(axis, Categories):
            bin_of = np.minimum(np.arange(len(present)), min(axis.named, RELATION_BINS - 1))
        elif np.count_nonzero(present) <= RELATION_BINS:
            bin_of = np.maximum((present > 0).cumsum(), 1)
        else:
            bin_of = quantile_groups(present, RELATION_BINS)
        bin_of = np.unique(bin_of, return_inverse=True)[1]
        return cls(axis, np.append(bin_of, bin_of.max() + 1))

    def __len__(self) -> int:
        return int(self.bin_of[-1]) + 1

    def index(self, column: Column) -> Array:
        return self.bin_of.take(self.axis.index(column))


class Relation(NamedTuple):
    """Two columns' table in a plain reference."""

    names: tuple[Hashable, Hashable]
    axes: tuple[Coarse, Coarse]
    table: Array


def count_pair(
    first: Array, second: Array, shape: tuple[int, int], weights: Array | None, grouping: Grouping
) -> Histogram:
    """The table of two columns' bins, row after row."""
    cells = Numbers(NUMBER, first * np.uint8(shape[1]) + second, weights=weights)
    return Histogram.of(cells, Numbered(shape[0] * shape[1]), grouping)


def choose_pairs(bins: Array, weights: Array) -> list[tuple[int, int]]:
    """The Chow-Liu tree of a sample's columns: the spanning tree of greatest mutual information."""
    pairs = []
    for start in range(0, bins.shape[1], RELATION_BLOCK):
        information = _information(bins[:, start : start + RELATION_BLOCK], weights).round(4)
        first, second = np.triu(information, 1).nonzero()
        tree = strongest_tree(first, second, information[first, second])
        pairs += [(start + column, start + partner) for column, partner in tree]
    return pairs


def strongest_tree(first: Array, second: Array, strengths: Array) -> list[tuple[int, int]]:
    """Of these pairs of columns, the strongest that link them all without a cycle.

    In each, the column with fewer partners comes first, since it is the likelier to blame.
    """
    if not len(strengths):  # importing csgraph takes nearly as long as a small batch's check
        return []
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    size = max(first.max(), second.max()) + 1
    graph = coo_array((-strengths, (first.astype(np.int32), second.astype(np.int32))), (size, size))
    tree = minimum_spanning_tree(graph).nonzero()
    partners = np.bincount(np.concatenate(tree))
    pairs = sorted(zip(*(side.tolist() for side in tree), strict=True))
    return [(a, b) if partners[a] <= partners[b] else (b, a) for a, b in pairs]


def _information(bins: Array, weights: Array) -> Array:
    """Each pair's mutual information, less what chance adds; 0 where it is too weak to watch."""
    from scipy.special import rel_entr

    columns, width = bins.shape[1], RELATION_BINS + 1
    joint = tables_of_pairs(bins, width, weights).reshape(columns * width, -1)
    margins = joint.diagonal()
    shuffled = np.outer(margins / max(weights.sum(), 1), margins)
    information = rel_entr(joint, shuffled).reshape(columns, width, columns, width).sum(axis=(1, 3))
    used = (margins > 0).reshape(columns, width).sum(axis=1) - 1
    chance = np.outer(used, used) / (2 * weights.sum())
    information = information / weights.sum() - chance
    return np.where(information > np.maximum(LEAST_INFORMATION, 4 * chance), information, 0)


def expected_counts(tables: Array) -> Array:
    """Each table's counts, on average, if one of its two columns were shuffled."""
    totals = tables.sum(axis=(-2, -1), keepdims=True)
    shares = tables.sum(axis=-1, keepdims=True) / np.where(totals > 0, totals, 1)
    return np.asarray(shares * tables.sum(axis=-2, keepdims=True))


def pointwise_information(tables: Array) -> Array:
    """In each cell, the log of how much commoner it is than if the columns were independent."""
    return np.log((tables + HALF_ROW) / (expected_counts(tables) + HALF_ROW))


def strength(tables: Array, joint: Array, apart: Array) -> tuple[Array, Array]:
    """How much is left in each table of the relation that `joint` has and `apart` lacks.

    Each row scores the log of their ratio in its cell. The mean score is placed between that of a
    shuffled table and that of one with the same margins and the reference's odds, as 0
    to 1. The second result is the variance that sampling gives that.
    """
    ratios = np.broadcast_to((joint + HALF_ROW) / (apart + HALF_ROW), tables.shape)
    rows, columns = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    scores, unrelated = np.log(ratios), expected_counts(tables)
    fitted = ratios * unrelated
    for _ in range(_ROUNDS):  # iterative proportional fitting
        fitted *= rows / (fitted.sum(axis=-1, keepdims=True) + 1e-300)
        fitted *= columns / (fitted.sum(axis=-2, keepdims=True) + 1e-300)
    residuals = scores.copy()
    for _ in range(_ROUNDS // 6):  # what the margins fix doesn't vary
        residuals -= (fitted * residuals).sum(axis=-1, keepdims=True) / np.maximum(rows, 1e-300)
        residuals -= (fitted * residuals).sum(axis=-2, keepdims=True) / np.maximum(columns, 1e-300)
    found, full = (((x - unrelated) * scores).sum(axis=(-2, -1)) for x in (tables, fitted))
    full = np.where(full > LEAST_INFORMATION * tables.sum(axis=(-2, -1)), full, np.nan)
    return found / full, (fitted * residuals**2).sum(axis=(-2, -1)) / full**2


def pad(tables: Sequence[Array]) -> Array:
    """Tables of one depth and any shape, side by side in one array, with their nulls last."""
    size = RELATION_BINS + 1
    padded = np.zeros((len(tables[0]), len(tables), size, size))
    for at, table in enumerate(tables):
        padded[:, at, -table.shape[1] :, -table.shape[2] :] = table
    return padded
