"""Readings: the values of a signal, as one table for the verdict and one by one for a message."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._align import Comparison
from .._bins.axes import Key
from .._bins.measures import Pair
from .._values.kernels import Array

FIELDS = np.dtype(
    [
        # What a signal reads.
        ("row", np.intp),  # its group in the comparison
        ("bin", np.intp),  # for the share of one value
        ("observed", float),
        ("expected", float),
        ("n", float),  # the observed rows behind it
        ("m", float),  # the reference's
        ("tries", float),  # how many values could have been the one that is tested
        ("past", np.intp),  # which series of the history it continues, or -1
        ("noise", float),  # its sampling variance, on the scale of that series
        ("shift", float),  # what its batch's size adds to a PSI, against the slices'
        ("unit", float),  # for an amount, the size under which a change counts as if from there
        ("excused", bool),  # whether its reader knows it to be no fault
        ("remixed", bool),  # whether `expected` follows the observed mix of segments
        # What its forecast and its scale add.
        ("slices", float),  # how many of a history's tell of it; inf against any other reference
        ("since", np.intp),  # the slice at which an accepted change began, or -1
        ("before", float),  # its mean before that
        ("monthly", bool),  # whether the batch's day of the month stands out in it
        ("p_value", float),
        ("low", float),  # the limits of the usual
        ("high", float),
        ("least", float),  # the range of the ordinary slices
        ("most", float),
        ("kl", float),  # beside a PSI
        ("js", float),
        # What the verdict adds.
        ("signal", np.intp),
        ("subject", np.intp),
        ("source", np.intp),  # its comparison
        ("alarm", bool),  # whether it is large, beyond chance and beyond the usual
        ("amber", bool),  # whether it passes, but has moved a good part of the way to that
        ("accepted", bool),  # whether only an accepted change makes it usual
        ("waived", bool),  # whether the user's threshold overrules it
        ("ignored", bool),  # whether `ignore` names it
        ("warned", bool),  # whether it is an alarm that `warn` names, and so no longer one
    ],
    align=True,
)

_BLANK = np.zeros(1, dtype=FIELDS)
_BLANK[["tries", "past", "p_value", "low", "high", "least", "most"]] = (1, -1, *[np.nan] * 5)
_BLANK[["slices", "since"]] = (np.inf, -1)
_BLANK_BYTES = _BLANK.tobytes()  # bytes are much faster to repeat than records


def new_table(rows: Array, **fields: Any) -> Array:
    """A reading for each of these groups of a comparison."""
    table = np.frombuffer(bytearray(_BLANK_BYTES * len(rows)), FIELDS)
    table["row"] = rows
    for name, values in fields.items():
        table[name] = values
    return table


def join_tables(tables: Sequence[Array]) -> Array:
    """As bytes, since `np.concatenate` would compare each table's fields one by one."""
    return np.frombuffer(bytearray().join(table.tobytes() for table in tables), FIELDS)


class Earlier(NamedTuple):
    """A signal in a history, by slice and series. Its scale makes a `Past` of that."""

    values: Array
    """Shares, amounts or strengths. For a PSI, the counts, with the bins in a last axis."""
    basis: Array
    """The rows behind a share or a strength, or the standard error of an amount. For a PSI, the
    counts that each slice is compared with.
    """
    segments: int = 1
    """How many segments are judged side by side."""


class Readings(NamedTuple):
    """What one signal reads off one comparison."""

    comparison: Comparison
    table: Array
    earlier: Earlier | None = None
    """The same signal in each slice of a history."""
    tested: Pair | None = None
    """For a PSI, the counts on which chance is tested."""


class Reading(NamedTuple):
    """One signal in one group, after the verdict."""

    comparison: Comparison
    row: int
    bin: int
    observed: float
    expected: float
    least: float
    most: float
    """The range of the history's ordinary slices; NaN without one."""
    low: float
    high: float
    """The limits of the usual, which lie beyond that range."""

    @property
    def column(self) -> Hashable:
        return self.comparison.column

    @property
    def key(self) -> Key:
        return self.comparison.keys[self.row]
