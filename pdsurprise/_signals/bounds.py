"""The signals that one wrong row can fail: a column's least and greatest values, and its total."""

from collections.abc import Iterator

import numpy as np

from .._constants import (
    INCIDENT_SHARE,
    KEPT_ROWS,
    LEVEL_CHANGE,
    TOTAL_DEVIATIONS,
    TOTAL_FALLS,
    WILD,
)
from .._history.stack import Stack
from .._history.statistics import LARGEST
from .._values.kernels import Array, side_by_side
from . import readers
from .readings import Readings
from .scales import ABOVE, BELOW, Bound
from .shares import is_id
from .signal import Signal
from .subjects import ColumnSubject
from .words import in_units, usual_amounts

_ENDS = {BELOW: "least", ABOVE: "greatest"}


def _both_ends(statistics: Array) -> Array:
    return readers.without_error(side_by_side(statistics["least"], statistics["greatest"]))


def _usual_range(slices: Array) -> tuple[float, float]:
    """That of all the values, but for the few slices that reach furthest."""
    held = slices[~np.isnan(slices["least"])]
    wild = int(len(held) * INCIDENT_SHARE)
    low, high = np.sort(held["least"])[wild], np.sort(held["greatest"])[-1 - wild]
    return (min(low, 0), max(high, 0)) if slices["zeros"].any() else (low, high)


def _read_extremes(column: ColumnSubject) -> Iterator[Readings]:
    sides = column.amounts if column.margin else None
    if sides is None or np.isnan(sides.theirs["least"]).all():
        return
    low, high = _usual_range(sides.theirs)
    reach = WILD * ((high - low) or abs(high))
    bounds = np.array([low - reach, high + reach])
    if not (sides.theirs["least"] < 0).any() and not column.may_cross_zero:
        well_below_zero = -LEVEL_CHANGE * column.lately.middle.item()
        bounds[BELOW] = max(bounds[BELOW], well_below_zero)

    each, ends = sides.read(_both_ends).by_kind()
    fields = {"bin": ends, "expected": bounds[ends], "least": low, "most": high}
    yield readers.amounts(column.comparison, each, column.unit, **fields)


EXTREME = Signal(
    "extreme",
    of=ColumnSubject,
    read=_read_extremes,
    scale=Bound(),
    says=lambda x: (
        f"the {_ENDS[x.bin]} value is {in_units(x, x.observed)}, where values are usually "
        f"{usual_amounts(x)}"
    ),
    value=lambda x, _: _ENDS[x.bin],
)


def _read_lost_sign(column: ColumnSubject) -> Iterator[Readings]:
    """Where every slice has many negative values, however their share swings, so must a batch."""
    if column.margin is None or (sides := column.measurements) is None:
        return
    held = sides.theirs[sides.theirs["rows"] > 0]
    if len(held) and (held["negatives"] >= KEPT_ROWS).all():
        # The least value must not lie above 0.
        least = sides.read(lambda statistics: readers.without_error(statistics["least"]))
        readings = readers.amounts(column.comparison, least, column.unit, bin=ABOVE, expected=0)
        due = sides.ours["rows"] * (held["negatives"] / held["rows"]).min()
        has_infinite_ones = sides.ours["negatives"] > 0  # which the least may leave out
        readings.table["excused"] = (due < KEPT_ROWS) | has_infinite_ones
        yield readings


LOST_SIGN = Signal(
    "negative",
    of=ColumnSubject,
    read=_read_lost_sign,
    scale=Bound(),
    says=lambda _: "no value is negative, where every batch had many that were",
    value=lambda *_: "least",
)


def _sums(stack: Stack) -> Array:
    sums = stack.of_each_batch(lambda numbers: sum(numbers.sums.tolist()), np.nan)
    return sums.clip(-LARGEST, LARGEST)


def _read_total(column: ColumnSubject) -> Iterator[Readings]:
    """How much the sum has grown since the batch before, if it is one that keeps growing."""
    history = column.history
    if not history or not column.measurements or (sides := column.in_batches(_sums)) is None:
        return
    is_known = ~np.isnan(sides.theirs[:, 0])
    sums = sides.theirs[np.maximum.accumulate(np.arange(len(is_known)) * is_known), 0]  # filled
    past = sides.theirs[:, 0] - np.append(np.nan, sums[:-1])
    falls, rises = (past < 0).sum() / len(past), (past > 0).sum() / len(past)
    if falls > TOTAL_FALLS or rises < 0.5 or is_id(column):
        return
    # Slices of one call that follow the same slice of the history follow one another.
    places = np.array([history.place_before(batch) for batch in column.summaries.values()])
    follows_own = np.append(False, places[1:] == places[:-1])
    before = np.where(follows_own, np.roll(sides.ours, 1), np.append(sums, np.nan)[places])
    steps = sides._replace(ours=sides.ours - before, theirs=past[:, np.newaxis])
    unit = 10 * np.median(past[past > 0], keepdims=True)  # so that its scale is straight
    yield readers.amounts(column.comparison, steps.read(readers.without_error), unit, bin=BELOW)


TOTAL = Signal(
    "total",
    of=ColumnSubject,
    read=_read_total,
    scale=Bound(deviations=TOTAL_DEVIATIONS),
    says=lambda x: (
        f"the sum has fallen by {in_units(x, -x.observed)}, where it usually grows by "
        f"{usual_amounts(x)}"
    ),
    is_vague=True,
)
