"""Mutual information, its test of chance, and the information value, from one table of counts."""

import math
from typing import NamedTuple

import numpy as np

from .._bins.chance import hypergeometric_mean, is_sparse
from .._bins.measures import Pair, Scores
from .._bins.relations import expected_counts
from .._values.kernels import Array


class Dependence(NamedTuple):
    information: float
    """In nats, less what chance gives."""
    p_value: float


def cell_terms(table: Array) -> Array:
    """What each cell adds to the rows times the mutual information. None is below zero."""
    from scipy.special import kl_div

    return np.asarray(kl_div(table, expected_counts(table)))


def dependence(table: Array) -> Dependence:
    """Of a table with no empty row or column."""
    from scipy.special import gammaincc

    degrees = (table.shape[0] - 1) * (table.shape[1] - 1)
    mean = _mean_if_shuffled(table)
    if not degrees or mean <= 0:
        return Dependence(0.0, 1.0)
    found = cell_terms(table).sum()
    # A gamma distribution with the mean and the variance of chance. Where no cell is sparse both
    # are half the degrees of freedom, and this is the G-test.
    variance = mean * max(2 * mean / degrees, 1) + _variance_of_lone_rows(table)
    p_value = gammaincc(mean**2 / variance, found * mean / variance)
    return Dependence(max(found - mean, 0.0) / table.sum(), p_value)


def _variance_of_lone_rows(table: Array) -> float:
    """A row in a cell that expects none scores more the less it expects, so luck decides how much.

    The part of that which goes with a whole row or column of the table is the same in any shuffle.
    """
    expected = expected_counts(table)
    scores = np.maximum(-np.log(expected) - 1, 0)
    scores -= np.average(scores, axis=0, weights=table.sum(axis=1))
    scores -= np.average(scores, axis=1, weights=table.sum(axis=0), keepdims=True)
    return float((expected * scores**2).sum())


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
    return float(Scores([Pair.of(table[np.newaxis, :, 1], table[np.newaxis, :, 0])]).psi()[0])
