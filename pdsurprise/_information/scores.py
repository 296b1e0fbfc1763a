"""Mutual information, its test of chance, and the information value, from one table of counts."""

import math

import numpy as np

from .._bins.chance import mean_if_shuffled
from .._bins.measures import Pair, Scores
from .._bins.relations import expected_counts
from .._values.kernels import Array


def cell_terms(table: Array) -> Array:
    """What each cell adds to the rows times the mutual information. None is below zero."""
    from scipy.special import kl_div

    return kl_div(table, expected_counts(table))


def dependence(table: Array) -> tuple[float, float]:
    """The mutual information in nats, less what chance gives, and the p-value of no link.

    The table must have no empty row or column.
    """
    from scipy.special import gammaincc

    degrees = (table.shape[0] - 1) * (table.shape[1] - 1)
    mean = _mean_of_chance(table)
    if not degrees or mean <= 0:
        return 0.0, 1.0
    found = cell_terms(table).sum()

    # A row in a cell that expects none scores more the less it expects, so luck decides how much.
    # The part of that which goes with a whole row or column is the same in any shuffle.
    expected = expected_counts(table)
    lone = np.maximum(-np.log(expected) - 1, 0)
    lone -= np.average(lone, axis=0, weights=table.sum(axis=1))
    lone -= np.average(lone, axis=1, weights=table.sum(axis=0), keepdims=True)

    # A gamma distribution with the mean and the variance of chance. Where no cell is sparse both
    # are half the degrees of freedom, and this is the G-test.
    variance = mean * max(2 * mean / degrees, 1) + np.sum(expected * lone**2)
    p_value = gammaincc(mean**2 / variance, found * mean / variance)
    return max(found - mean, 0.0) / table.sum(), p_value


def _mean_of_chance(table: Array) -> float:
    """The mean sum of `cell_terms` over all tables with these margins."""
    from scipy.special import kl_div

    def term(rows: Array, in_row: Array, in_column: Array, total: Array) -> Array:
        return kl_div(rows, in_row * in_column / total)

    # Cells with the same margins have the same mean, and thousands of labels share a few totals.
    total = table.sum()
    row_totals, rows_alike = np.unique(table.sum(axis=1), return_counts=True)
    in_column, columns_alike = np.unique(table.sum(axis=0), return_counts=True)
    in_row = row_totals[:, np.newaxis]
    means = (1 - in_row / total) * (1 - in_column / total) / 2  # the variance over twice the mean
    means = mean_if_shuffled(term, (in_row, in_column, total), approximately=means)
    return float(rows_alike @ means @ columns_alike)


def effective_table(weights: Array, squares: Array) -> Array:
    """A table of weights, scaled so that chance moves it as it would a table of so many rows.

    This is Rao and Scott's first-order correction. It is Kish's effective size if the weights are
    alike in all cells, but they seldom are: a sample often keeps all of a rare class.
    """
    total = weights.sum()
    in_bins = weights.sum(axis=1)
    in_bins[in_bins == 0] = total  # which gives an empty bin no leverage
    leverage = np.outer(total / in_bins - 1, total / weights.sum(axis=0) - 1)
    if not leverage.any():
        return weights
    return np.asarray(weights * (leverage * weights).sum() / (leverage * squares).sum())


def information_value(table: Array) -> float:
    """The PSI between two classes. More have none."""
    if table.shape[1] != 2:
        return math.nan
    return float(Scores([Pair.of(table.T[1:], table.T[:1])]).psi().item())
