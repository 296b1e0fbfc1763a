"""The signals that one wrong row can fail: a column's least and greatest values, and its total."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .._constants import (
    INCIDENT_SHARE,
    KEPT_ROWS,
    LEVEL_CHANGE,
    TOTAL_DEVIATIONS,
    TOTAL_FALLS,
    WILD,
)
from .._history.stack import Stack
from .._history.statistics import LARGEST, MIDDLE, lately, unit_of
from .._values.kernels import Array
from . import readers
from .readings import Readings
from .scales import ABOVE, BELOW, Bound
from .shares import is_id
from .signal import Signal
from .subjects import Column, Sides
from .words import in_units, usual_amounts

_ENDS = {BELOW: "least", ABOVE: "greatest"}


def _end(sides: Sides, side: int) -> Sides:
    return sides.read(lambda statistics: readers.without_error(statistics[_ENDS[side]]))


def _usual_range(slices: Array) -> tuple[float, float]:
    """That of all the values, but for the few slices that reach furthest."""
    held = slices[~np.isnan(slices["least"])]
    wild = int(len(held) * INCIDENT_SHARE)
    low, high = np.sort(held["least"])[wild], np.sort(held["greatest"])[-1 - wild]
    return (min(low, 0), max(high, 0)) if slices["zeros"].any() else (low, high)


def _read_extremes(column: Column) -> Iterator[Readings]:
    sides = column.amounts if column.pool else None
    if sides is None or np.isnan(sides.theirs["least"]).all():
        return
    low, high = _usual_range(sides.theirs)
    reach = WILD * ((high - low) or abs(high))
    bounds = {BELOW: low - reach, ABOVE: high + reach}
    if not sides.theirs["negatives"].any():
        well_below_zero = -LEVEL_CHANGE * lately(sides.theirs["bands"][..., MIDDLE]).item()
        bounds[BELOW] = max(bounds[BELOW], well_below_zero)

    unit = unit_of(sides.theirs)
    for side, bound in bounds.items():
        fields = {"bin": side, "expected": bound, "least": low, "most": high}
        yield readers.amounts(column.comparison, _end(sides, side), unit, **fields)


EXTREME = Signal(
    "extreme",
    of=Column,
    read=_read_extremes,
    scale=Bound(),
    says=lambda x: (
        f"the {_ENDS[x.bin]} value is {in_units(x, x.observed)}, where values are usually "
        f"{usual_amounts(x)}"
    ),
    value=lambda x, _: _ENDS[x.bin],
    is_told_once=True,
)


def _read_lost_sign(column: Column) -> Iterator[Readings]:
    """Where every slice has many negative values, however their share swings, so must a batch."""
    if column.pool is None or (sides := column.measurements) is None:
        return
    held = sides.theirs[sides.theirs["rows"] > 0]
    if len(held) and (held["negatives"] >= KEPT_ROWS).all():
        least, unit = _end(sides, BELOW), unit_of(sides.theirs)
        readings = readers.amounts(column.comparison, least, unit, bin=ABOVE)
        due = sides.ours["rows"] * (held["negatives"] / held["rows"]).min()
        readings.table["excused"] = due < KEPT_ROWS
        yield readings


LOST_SIGN = Signal(
    "negative",
    of=Column,
    read=_read_lost_sign,
    scale=Bound(),
    says=lambda _: "no value is negative, where every batch had many that were",
    value=lambda *_: "least",
)


def _sums(stack: Stack) -> Array:
    sums = np.full(len(stack.groups.batch_keys), np.nan)
    sums[list(stack.numbers)] = [each.sums.sum() for each in stack.numbers.values()]
    return sums.clip(-LARGEST, LARGEST)


def _read_total(column: Column) -> Iterator[Readings]:
    """How much the sum has grown since the batch before, if it is one that keeps growing."""
    if column.measurements is None or (sides := column.in_batches(_sums)) is None:
        return
    follows = column.follows_history[sides.rows]
    slices = len(sides.theirs)
    sums = np.append(sides.theirs, sides.ours[follows])
    before = pd.Series(sums).ffill().shift().to_numpy()
    past, steps = np.split(sums - before, [slices])
    keeps_growing = np.sum(past < 0) <= TOTAL_FALLS * slices and np.sum(past > 0) >= slices / 2
    if not keeps_growing or is_id(column):
        return
    changes = Sides(sides.rows[follows], steps, past[:, np.newaxis], sides.series[follows])
    unit = 10 * np.median(past[past > 0], keepdims=True)  # so that its scale is straight
    yield readers.amounts(
        column.comparison, changes.read(readers.without_error), unit, least=before[slices:]
    )


TOTAL = Signal(
    "total",
    of=Column,
    read=_read_total,
    scale=Bound(deviations=TOTAL_DEVIATIONS),
    says=lambda x: (
        f"the sum has fallen by {in_units(x, -x.observed)}, from {in_units(x, x.least)}, where it "
        "usually grows"
    ),
)
