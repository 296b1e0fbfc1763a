"""The surprise of each entry of one column: under a reference, or under the column itself."""

import numpy as np

from .._bins import density
from .._bins.axes import Key
from .._bins.binning import Spec, wants_numbers
from .._bins.distribution import real_numbers
from .._bins.listed import Listing
from .._bins.support import Support
from .._constants import HALF_ROW, ROUNDED_ROWS
from .._reference.expected import ExpectedColumn
from .._reference.fit import fit_column
from .._values import scalars
from .._values.column import Column, is_numeric, spread, without_nulls
from .._values.kernels import Array


def surprise_under(reference: ExpectedColumn, column: Column, key: Key = ()) -> Array:
    """Under the reference's segment for this group; NaN if it lacks that segment."""
    segment = key[: len(reference.histogram.keys[0])]
    binned = reference.histogram.of_group(segment)
    if binned is None:
        return np.full(len(column), np.nan)
    axis, counts = binned
    if isinstance(axis, Support):
        values = without_nulls(real_numbers(column)).array
        return spread(axis.distribution.surprise(values), column.is_present(), np.inf)
    unseen_rows = 0 if reference.exact else HALF_ROW
    return density.surprise(column, axis, counts, reference.densities.get(segment), unseen_rows)


def empirical_surprise(column: Column, spec: Spec) -> Array:
    """Under the column's empirical distribution. Its mean is the entropy.

    Whole numbers have their shares, and others a density. Nearly whole ones have nearly the first.
    """
    if column.example() is None:
        return np.zeros(len(column))
    discreteness = _discreteness(column, spec)
    if discreteness == 1:
        return _surprise_of_shares(column)
    fitted = surprise_under(fit_column(column, spec, grids=True), column)
    if discreteness == 0:
        return fitted
    return (1 - discreteness) * fitted + discreteness * _surprise_of_shares(column)


def _discreteness(column: Column, spec: Spec) -> float:
    """1 where each value has its share, and 0 where a density or the user's bins tell."""
    if isinstance(spec, tuple | Listing):
        return 0
    if not wants_numbers(column.kind, spec, numeric=is_numeric(column)):
        return 1
    numbers = column.as_numbers()
    if numbers.kind != scalars.NUMBER:
        return 0
    if numbers.is_whole():
        return 1
    values = numbers.countable().astype(np.float64, copy=False)
    whole_values = np.unique(values[np.floor(values) == values])
    if not len(whole_values):
        return 0
    share = len(whole_values) / np.count_nonzero(~np.isnan(np.unique(values)))
    return float(np.interp(share, [ROUNDED_ROWS, 1], [0, 1]))


def _surprise_of_shares(column: Column) -> Array:
    labels = column.as_labels()
    counts = labels.counts()  # the nulls come first, and there may be none
    surprise = np.log(counts.sum() / np.where(counts > 0, counts, 1))
    return labels.spread(surprise[1:], surprise[0])
