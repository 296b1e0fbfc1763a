"""Put each row of a column in its bin, on both sides, so that its drift can be split by a key."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from .._bins.axes import Axis, Edges, Role
from .._constants import REPEATED_ROWS
from .._reference.expected import COMMONEST, ExpectedColumn
from .._sources.columns import Columns
from .._sources.weights import in_effective_rows
from .._values import errors, scalars
from .._values.column import Column, Numbers, exact_array, total, without_nulls
from .._values.scalars import Number
from .causes import ColumnDrift, WeightedBins

_SAMPLE = 10_000  # rows in which a spike is looked for


def column_drift(
    name: Hashable, frame: Columns, expected: ExpectedColumn, reference: Columns | None
) -> ColumnDrift:
    """`reference` has the reference's rows, if they are in memory."""
    axis = expected.whole.axis
    assert isinstance(axis, Axis)
    values = frame.values(name)
    with errors.naming(name):
        column = frame.read(name, values, per_row=True)
        spike = _spike(column, expected)
        observed = _bin_rows(frame, column, axis, spike)

    bin_of = np.arange(len(axis))
    counts = expected.whole.counts.sum(axis=0)
    if spike is not None:  # its bin is a part of the one that it lies in
        bin_of = np.append(bin_of, axis.index(Numbers(scalars.NUMBER, exact_array([spike]))))
        counts = np.append(counts, 0)

    in_reference = None
    if reference is not None:
        values = reference.values(name)
        with errors.naming(name):
            column = reference.read(name, values, per_row=True)
            in_reference = _bin_rows(reference, column, axis, spike)
        counts = np.bincount(in_reference.bins, in_reference.weights, len(bin_of))
    return ColumnDrift(name, observed, in_reference, counts, bin_of, exact=expected.exact)


def _bin_rows(frame: Columns, column: Column, axis: Axis, spike: Number | None) -> WeightedBins:
    """Rows that hold the `spike` get one more bin."""
    bins = axis.index(column)
    if spike is not None:
        numbers = column.as_numbers()
        bins = np.where(numbers.is_present() & (numbers.array == spike), np.intp(len(axis)), bins)
    return WeightedBins(bins, in_effective_rows(frame.weights))


def _spike(column: Column, expected: ExpectedColumn) -> Number | None:
    """A number far commoner than the reference's commonest, such as 0 for a missing price.

    Its bin holds other values too, among which a guilty segment would not stand out.
    """
    axis = expected.whole.axis
    commonest = expected.binnings.get(COMMONEST)
    if commonest is None or not isinstance(axis, Edges) or column.kind != scalars.NUMBER:
        return None
    step = len(column) // _SAMPLE + 1
    sample = without_nulls(column.take(slice(None, None, step)).as_numbers())
    codes, values = pd.factorize(sample.array)
    shares_a_bin = axis.roles()[axis.index(Numbers(sample.kind, values))] == Role.RANGE
    rows = np.where(shares_a_bin, np.bincount(codes, sample.weights), 0)

    counts = commonest.counts[0]  # the commonest value comes first, and the nulls last
    usual_share = counts[0] / max(counts[:-1].sum(), 1)
    if not rows.any() or rows.max() < max(2 * usual_share * total(sample), REPEATED_ROWS):
        return None
    spike: Number = values.tolist()[rows.argmax()]
    return spike
