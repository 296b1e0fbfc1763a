"""The rows that show a failed signal: the nulls, the zeros, the new labels and so on."""

from typing import Any, NamedTuple

import numpy as np

from .._bins.auxiliary import Formats, Shapes, characters_and_lengths
from .._bins.axes import Axis, Role
from .._constants import ODDS
from .._signals import words
from .._signals.auxiliary import COMMONEST_VALUE
from .._signals.bounds import EXTREME
from .._signals.columns import FAR, NULLS, UNSEEN, VALUE
from .._signals.readings import Reading
from .._signals.scales import ABOVE
from .._signals.shares import NEGATIVE, ROUNDING, ZERO
from .._signals.text import CHARACTERS_USED
from .._summaries.labels import format_of
from .._values import scalars
from .._values.column import Column, Labels, Numbers, floats_or_nan
from .._values.kernels import Array
from .findings import Judged


class Marks(NamedTuple):
    rows: Array
    usual: float
    """The share of rows that would be marked without a fault."""
    follows_size: bool = False
    """Whether a fault in all rows would mark only the large ones, and so only some segments."""


def marks_of(alarm: Judged, column: Column) -> Marks | None:
    """None if it is no matter of single rows, as a level isn't."""
    signal, reading, is_present = alarm.signal, alarm.reading, column.is_present()
    axis = reading.comparison.axis_at(reading.row)
    if signal in (NULLS, CHARACTERS_USED, ROUNDING):  # which are as telling when they fall
        rows = ~is_present if signal is NULLS else _has_form(alarm, column)
        if alarm.change > 0:
            return Marks(rows, reading.expected)
        return Marks(~rows & is_present, 1 - reading.expected)
    if signal is EXTREME:
        beyond = floats_or_nan(column) - reading.expected
        return Marks(beyond > 0 if reading.bin == ABOVE else beyond < 0, 0, follows_size=True)
    if isinstance(axis, Shapes | Formats):
        return _of_shapes(reading, axis, column)
    if alarm.change < 0 or (shown := _rows_of_share(alarm, axis, column)) is None:
        return None
    return Marks(shown & is_present, _usual(alarm), follows_size=signal in (FAR, NEGATIVE))


def _has_form(alarm: Judged, column: Column) -> Array:
    if alarm.signal is ROUNDING:
        with np.errstate(invalid="ignore"):
            return np.asarray(floats_or_nan(column) % (1, 10)[alarm.reading.bin] == 0)
    labels = column.as_labels()
    characters, _ = characters_and_lengths([*map(scalars.text, labels.labels)])
    return labels.spread(characters >> alarm.reading.bin & 1, 0) > 0


def _rows_of_share(alarm: Judged, axis: Axis, column: Column) -> Array | None:
    signal, reading = alarm.signal, alarm.reading
    if signal is ZERO:
        return np.asarray(floats_or_nan(column) == 0)
    if signal is NEGATIVE:
        return np.asarray(floats_or_nan(column) < 0)
    if signal is VALUE:
        return np.asarray(axis.index(column) == reading.bin)
    if signal in (FAR, UNSEEN):
        roles = [Role.FAR] if signal is FAR else [Role.UNSEEN, Role.RARE]
        return np.isin(axis.roles(), roles)[axis.index(column)]
    if signal is COMMONEST_VALUE and (top := words.top_labels(reading.comparison, reading.row)):
        return _holds(column, top[0][0])
    return None


def _holds(column: Column, value: Any) -> Array:
    """Which rows hold this canonical value."""
    holds = np.ones(len(column), dtype=bool)
    if isinstance(column, Numbers) and scalars.has_order(scalars.kind_of(value)):
        # Only those that are close need a second look. A million floats are slow to make labels.
        holds = np.isclose(floats_or_nan(column), float(scalars.to_number(value)), 1e-12, 0)
    labels = column.take(holds).as_labels()
    holds[holds] = labels.spread(np.array([x == value for x in labels.labels], bool), 0) > 0
    return holds


def _usual(alarm: Judged) -> float:
    """The reference's commonest value may be another, so this one's own share isn't known."""
    return 0 if alarm.signal is COMMONEST_VALUE else alarm.reading.expected


def _of_shapes(reading: Reading, axis: Shapes | Formats, column: Column) -> Marks | None:
    observed, reference = (side[reading.row] for side in reading.comparison.pair[:2])
    ours, theirs = observed / observed.sum(), reference / reference.sum()
    has_grown = ours > ODDS * theirs
    if isinstance(axis, Formats):
        labels = column.as_labels()
        formats = [format_of(scalars.text(label)) for label in labels.labels]
        bins = labels.spread(axis.index(Labels(scalars.TEXT, formats, np.arange(len(formats)))), -1)
    else:
        bins = axis.index(column)
    return Marks(has_grown[bins], theirs[has_grown].sum()) if has_grown.any() else None
