"""Mutual information, its test of chance, and the information value, from one table of counts."""

import math
from typing import NamedTuple

import numpy as np

from .._bins.chance import hypergeometric_mean, is_sparse
from .._bins.measures import Pair, Scores
from .._values.kernels import Array


class Dependence(NamedTuple):
    information: float
    """In nats, less what chance gives."""
    p_value: float


def cell_terms(table: Array) -> Array:
    """What each cell adds to the rows times the mutual information. None is below zero."""
    from scipy.special import kl_div

    return np.asarray(kl_div(table, expected_counts(table)))


def expected_counts(table: Array) -> Array:
    """If its rows and columns were independent."""
    return np.outer(table.sum(axis=1) / table.sum(), table.sum(axis=0))


def dependence(table: Array) -> Dependence:
    """Of a table with no empty row or column."""
    from scipy.special import chdtrc

    degrees = (table.shape[0] - 1) * (table.shape[1] - 1)
    if not degrees:
        return Dependence(0.0, 1.0)
    found = cell_terms(table).sum()
    by_chance = _mean_if_shuffled(table)
    # This is the G-test, scaled to have the mean of its chi-squared even where cells are sparse.
    p_value = chdtrc(degrees, degrees * found / by_chance) if by_chance > 0 else 1.0
    return Dependence(max(found - by_chance, 0.0) / table.sum(), p_value)


def _mean_if_shuffled(table: Array) -> float:
    """The mean sum of `cell_terms` over all tables with these margins."""
    from scipy.special import kl_div

    # Cells with the same margins have the same mean, and thousands of labels share a few totals.
    total = table.sum()
    row_totals, rows_alike = np.unique(table.sum(axis=1), return_counts=True)
    column_totals, columns_alike = np.unique(table.sum(axis=0), return_counts=True)
    in_row, in_column = np.meshgrid(row_totals, column_totals, indexing="ij")

    means = (1 - in_row / total) * (1 - in_column / total) / 2  # the variance over twice the mean
    sparse = is_sparse(in_row, in_column, total)
    expected = in_row[sparse] * in_column[sparse] / total
    means[sparse] = hypergeometric_mean(
        lambda rows: kl_div(rows, expected), in_row[sparse], in_column[sparse], total
    )
    return float(rows_alike @ means @ columns_alike)


def effective_table(weights: Array, squares: Array) -> Array:
    """A table of weights, scaled so that chance moves it as it would a table of so many rows.

    This is Rao and Scott's first-order correction. It is Kish's effective size if the weights are
    alike in all cells, but they seldom are: a sample often keeps all of a rare class.
    """
    total = weights.sum()
    leverage = np.outer(total / weights.sum(axis=1) - 1, total / weights.sum(axis=0) - 1)
    if not leverage.any():
        return weights
    return np.asarray(weights * (leverage * weights).sum() / (leverage * squares).sum())


def information_value(table: Array) -> float:
    """The PSI between two classes. More have none."""
    if table.shape[1] != 2:
        return math.nan
    return float(Scores([Pair.of(table[np.newaxis, :, 1], table[np.newaxis, :, 0])]).psi()[0])
