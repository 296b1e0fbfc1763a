"""What chance alone adds to a score of a table's cell, when the table's margins are fixed."""

from collections.abc import Callable

import numpy as np

from .._values.kernels import Array

_SPARSE_ROWS = 16
"""From so many expected rows, the chi-squared approximation of a cell is good to 1%."""
_MOST_ROWS = 3 * _SPARSE_ROWS  # eight standard deviations above that


def mean_if_shuffled(
    score: Callable[[Array, Array, Array, Array], Array],
    margins: tuple[Array, Array, Array],
    approximately: Array,
) -> Array:
    """Each cell's mean `score(rows, *margins)`, if the rows were shuffled between the columns.

    The margins are the totals of its row, its column and its table. The approximation stands,
    except in cells that expect so few rows that their mean must be summed term by term. scipy's
    hypergeom takes only whole numbers, and effective rows are none.
    """
    in_row, in_column, in_table = margins
    is_sparse = (in_row > 0) & (in_row * in_column < _SPARSE_ROWS * in_table)
    row_totals, column_totals, total = (x[is_sparse] for x in np.broadcast_arrays(*margins))

    elsewhere = total - row_totals - column_totals
    rows = np.maximum(-elsewhere, 0)  # the fewest that the margins allow
    probability = np.ones_like(rows)  # as a multiple of that of the fewest
    scores = np.zeros_like(rows)
    probabilities = np.zeros_like(rows)
    for _ in range(_MOST_ROWS):
        scores += probability * score(rows, row_totals, column_totals, total)
        probabilities += probability
        ways = np.maximum(row_totals - rows, 0) * np.maximum(column_totals - rows, 0)
        rows = rows + 1
        probability *= ways / (rows * (elsewhere + rows))
    means = approximately.copy()
    means[is_sparse] = scores / probabilities
    return means
