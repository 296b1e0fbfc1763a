"""What chance alone adds to a score of a table's cell, when the table's margins are fixed."""

from collections.abc import Callable

import numpy as np

from .._values.kernels import Array

SPARSE_ROWS = 16
"""From so many expected rows, the chi-squared approximation of a cell is good to 1%."""
_MOST_ROWS = 3 * SPARSE_ROWS  # eight standard deviations above that


def is_sparse(row_totals: Array, column_totals: Array, total: Array) -> Array:
    """Whether a cell expects so few rows that its mean score must be summed term by term."""
    return np.asarray(row_totals * column_totals < SPARSE_ROWS * total)


def hypergeometric_mean(
    score: Callable[[Array], Array], row_totals: Array, column_totals: Array, total: Array
) -> Array:
    """The mean of `score(rows)` in sparse cells, if the rows were shuffled between the columns.

    scipy's hypergeom takes only whole numbers, and effective rows are none.
    """
    elsewhere = total - row_totals - column_totals
    rows = np.maximum(-elsewhere, 0)  # the fewest that the margins allow
    probability = np.ones_like(rows)  # as a multiple of that of the fewest
    scores = np.zeros_like(rows)
    probabilities = np.zeros_like(rows)
    for _ in range(_MOST_ROWS):
        scores += probability * score(rows)
        probabilities += probability
        ways = np.maximum(row_totals - rows, 0) * np.maximum(column_totals - rows, 0)
        rows = rows + 1
        probability *= ways / (rows * (elsewhere + rows))
    return np.asarray(scores / probabilities)
