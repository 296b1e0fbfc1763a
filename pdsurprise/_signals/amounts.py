"""The signals of a column's numbers in their own units: level, spread, extremes and total."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .._constants import (
    BAND_ROWS,
    INCIDENT_SHARE,
    KEPT_ROWS,
    LEAST_SLICES,
    LEVEL_CHANGE,
    PLAIN_DEVIATIONS,
    SPREAD_CHANGE,
    TOTAL_DEVIATIONS,
    TOTAL_FALLS,
    WILD,
)
from .._history.moving import Trend
from .._history.stack import Stack
from .._history.statistics import HIGH, LARGEST, LOW, LOWER, MIDDLE, UPPER, spread
from .._history.usual import at, median
from .._values import scalars
from .._values.kernels import Array
from . import readers, words
from .readings import Reading, Readings
from .scales import Amount, Bound
from .shares import is_unique
from .signal import Signal, always
from .subjects import Column, Sides

_ENDS = ("least", "greatest")
BANDS = {MIDDLE: "middle", HIGH: "high", LOW: "low"}


def band(statistics: Array, which: int) -> Array:
    """Its mean and the standard error of that."""
    means = statistics["bands"][..., which]
    if which != MIDDLE:
        means = np.where(statistics["rows"] - statistics["zeros"] >= BAND_ROWS, means, np.nan)
    return np.stack([means, statistics["errors"][..., which]], axis=-1)


def _outer_spread(statistics: Array) -> Array:
    return np.asarray(statistics["bands"][..., HIGH] - statistics["bands"][..., LOW])


def _lately(table: Array) -> Array:
    """The median of each series' last week, so that it follows a change of unit."""
    is_known = ~np.isnan(table)
    is_recent = is_known[::-1].cumsum(axis=0)[::-1] <= LEAST_SLICES
    return median(np.where(is_recent, table, np.nan))


def _unit(theirs: Array) -> Array:
    """How far apart a series' values lie: within a slice, or from one slice to the next."""
    middle = theirs["bands"][..., MIDDLE]
    steps = abs(np.diff(middle, axis=0, prepend=np.nan))
    sizes = [_lately(spread(theirs)) / 2, 3 * _lately(steps), _lately(abs(middle)) / 1000]
    return np.asarray(np.fmax.reduce([*sizes, np.full(middle.shape[1], 1 / LARGEST)]))


def _is_id(column: Column) -> bool:
    return isinstance(column.reference.moves, Trend) and is_unique(column)


def _show(reading: Reading, number: float) -> str:
    kind = reading.comparison.axis_at(reading.row).kind
    if kind in (scalars.DURATION, scalars.TIME) and abs(number) < 2**62:
        return scalars.show(pd.Timedelta(float(f"{number:.3g}"))).removeprefix("0 days ")
    return words.amount(number)


def _usually(reading: Reading) -> str:
    return f"usually {words.between(_show(reading, reading.least), _show(reading, reading.most))}"


def _read_level(column: Column) -> Iterator[Readings]:
    if sides := column.measurements:
        unit = _unit(sides.theirs)
        # Where one value holds most rows, others reach its bands on some days only. It has a share.
        varies = _lately(sides.theirs["greatest"] - sides.theirs["least"]) > 0
        unit[varies & (_lately(spread(sides.theirs)) == 0)] = np.nan
        for which in BANDS:
            means = sides._replace(ours=band(sides.ours, which), theirs=band(sides.theirs, which))
            yield readers.amounts(column.comparison, means, unit, bin=which)


LEVEL = Signal(
    "level",
    of=Column,
    read=_read_level,
    scale=Amount(LEVEL_CHANGE),
    says=lambda x: f"the {BANDS[x.bin]} values are about {_show(x, x.observed)}, {_usually(x)}",
    value=lambda x, _: BANDS[x.bin],
    is_told_once=True,
)


def _spread_and_error(statistics: Array) -> Array:
    errors = np.hypot(statistics["errors"][..., UPPER], statistics["errors"][..., LOWER])
    has_rows = statistics["rows"] - statistics["zeros"] >= KEPT_ROWS
    return np.stack([np.where(has_rows, spread(statistics), np.nan), errors], axis=-1)


def _read_spread(column: Column) -> Iterator[Readings]:
    if (sides := column.measurements) and not _is_id(column):
        ours, theirs = _spread_and_error(sides.ours), _spread_and_error(sides.theirs)
        usual = _lately(theirs[..., 0])
        # A spread within a few of the stored buckets is not known well enough.
        unit = np.where(usual > 4 * _lately(sides.theirs["resolution"]), usual / 100, np.nan)
        # Codes have gaps, which a band may jump. A real change moves the outer bands the same way.
        outer = _outer_spread(sides.ours) / _lately(_outer_spread(sides.theirs))[sides.series]
        has_risen = ours[:, 0] > usual[sides.series]
        is_borne_out = np.where(has_risen, outer, 1 / outer) >= 1 + SPREAD_CHANGE / 2
        readings = readers.amounts(
            column.comparison, sides._replace(ours=ours, theirs=theirs), unit
        )
        readings.table["excused"] = ~is_borne_out
        yield readings


SPREAD = Signal(
    "spread",
    of=Column,
    read=_read_spread,
    scale=Amount(SPREAD_CHANGE),
    says=lambda x: f"the values spread over about {_show(x, x.observed)}, {_usually(x)}",
    is_told=always,
)


def _ends(sides: Sides, field: str) -> Sides:
    """The least or the greatest values, which have no standard error."""
    ours, theirs = (np.stack([x[field], 0 * x[field]], axis=-1) for x in (sides.ours, sides.theirs))
    return sides._replace(ours=ours, theirs=theirs)


def _read_extremes(column: Column) -> Iterator[Readings]:
    """The least and the greatest value of the whole batch."""
    if column.pool is None or (sides := column.amounts) is None:
        return
    least, greatest = sides.theirs["least"], sides.theirs["greatest"]
    slices = np.count_nonzero(~np.isnan(least), axis=0)
    wild_slices = (slices * INCIDENT_SHARE).astype(int)
    low = at(np.sort(least, axis=0), wild_slices).item()
    high = -at(np.sort(-greatest, axis=0), wild_slices).item()
    if sides.theirs["zeros"].any():
        low, high = min(low, 0), max(high, 0)
    reach = WILD * ((high - low) or abs(high))
    floor = low - reach
    if not sides.theirs["negatives"].any():
        floor = max(floor, -LEVEL_CHANGE * _lately(sides.theirs["bands"][..., MIDDLE]).item())

    unit = _unit(sides.theirs)
    for side, (field, bound) in enumerate(zip(_ENDS, (floor, high + reach), strict=True)):
        fields = {"bin": side, "expected": bound, "least": low, "most": high}
        yield readers.amounts(column.comparison, _ends(sides, field), unit, **fields)


EXTREME = Signal(
    "extreme",
    of=Column,
    read=_read_extremes,
    scale=Bound(deviations=PLAIN_DEVIATIONS),
    says=lambda x: (
        f"the {_ENDS[x.bin]} value is {_show(x, x.observed)}, where values are {_usually(x)}"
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
        readings = readers.amounts(
            column.comparison, _ends(sides, "least"), _unit(sides.theirs), bin=1
        )
        due = sides.ours["rows"] * (held["negatives"] / held["rows"]).min()
        readings.table["excused"] = due < KEPT_ROWS
        yield readings


LOST_SIGN = Signal(
    "negative",
    of=Column,
    read=_read_lost_sign,
    scale=Bound(deviations=PLAIN_DEVIATIONS),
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
    sums = pd.Series(sides.theirs[:, 0])
    steps = (sums - sums.ffill().shift()).to_numpy()
    if np.sum(steps < 0) > TOTAL_FALLS * len(steps) or np.sum(steps > 0) < len(steps) / 2:
        return
    if _is_id(column):
        return
    follows = column.follows_history[sides.rows]
    before = np.append(sums.dropna().iloc[-1], sides.ours[follows][:-1])
    ours = np.column_stack([sides.ours[follows] - before, np.zeros(len(before))[: follows.sum()]])
    theirs = np.stack([steps, 0 * steps], axis=-1)[:, np.newaxis]
    changes = Sides(sides.rows[follows], ours, theirs, sides.series[follows])
    unit = median(steps[steps > 0, np.newaxis]) * 10  # so that its scale is straight
    yield readers.amounts(column.comparison, changes, unit, least=before[: len(ours)])


TOTAL = Signal(
    "total",
    of=Column,
    read=_read_total,
    scale=Bound(deviations=TOTAL_DEVIATIONS),
    says=lambda x: (
        f"the sum has fallen by {_show(x, -x.observed)}, from {_show(x, x.least)}, where it "
        "usually grows"
    ),
)
