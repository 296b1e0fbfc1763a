"""The signals of where a column's numbers lie, in their own units: their level and their spread."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from .._constants import LEVEL_CHANGE, SPREAD_CHANGE
from .._history.statistics import HIGH, LOW, LOWER, MIDDLE, UPPER, bands, known_spread, outer_spread
from .._history.usual import median
from .._values.kernels import Array, side_by_side
from . import readers
from .readings import Readings
from .scales import Amount
from .shares import is_id
from .signal import Signal
from .subjects import ColumnSubject, Sides
from .words import in_units, usual_amounts

BANDS = {MIDDLE: "middle", HIGH: "high", LOW: "low"}
TYPICAL = {MIDDLE: "a typical value", HIGH: "a high value", LOW: "a low value"}


def _read_level(column: ColumnSubject) -> Iterator[Readings]:
    if (sides := column.measurements) is None:
        return
    # Where one value holds most rows, its share is watched. Others reach the bands on some days.
    is_mostly_one_value = (column.lately.range > 0) & (column.lately.middle_error == 0)
    unit = np.where(is_mostly_one_value, np.nan, column.unit)
    means = sides.read(partial(bands, chosen=list(BANDS)))
    means.ours[_turned_to_zero(sides), 0] = 0
    each, kinds = means.by_kind()
    readings = readers.amounts(column.comparison, each, unit, bin=np.take(list(BANDS), kinds))
    if column.margin is None:
        borrowed = [_borrowed_noise(means.theirs[:, :, kind, 0]) for kind in range(len(BANDS))]
        readings.table["noise"] += np.column_stack(borrowed).ravel()[each.series]
    yield readings


def _turned_to_zero(sides: Sides) -> Array:
    """The groups that hold only zeros, in a column that never had one."""
    only_zeros = (sides.ours["zeros"] == sides.ours["rows"]) & (sides.ours["rows"] > 0)
    return np.asarray(only_zeros & (sides.theirs["zeros"].sum() == 0))


def _borrowed_noise(levels: Array) -> Array:
    """A segment whose level is mostly tied may still take a large step of any other segment's."""
    steps = abs(np.diff(np.log(abs(levels)), axis=0))
    known = steps[np.isfinite(steps)]
    if not len(known):
        return np.zeros(levels.shape[1])
    return np.where(median(steps) == 0, np.quantile(known, 0.9) ** 2, 0)


LEVEL = Signal(
    "level",
    of=ColumnSubject,
    read=_read_level,
    scale=Amount(LEVEL_CHANGE),
    says=lambda x: f"{TYPICAL[x.bin]} is {in_units(x, x.observed)}, usually {usual_amounts(x)}",
    value=lambda x, _: BANDS[x.bin],
    is_vague=True,
)


def _spread_and_error(statistics: Array) -> Array:
    errors = np.hypot(statistics["errors"][..., UPPER], statistics["errors"][..., LOWER])
    return side_by_side(known_spread(statistics), errors)


def _outer_bands_agree(column: ColumnSubject, sides: Sides, has_risen: Array) -> Array:
    """Codes have gaps, which one band may jump. A real change moves the outer bands too."""
    ratios = outer_spread(sides.ours) / column.lately.outer_spread[sides.series]
    return np.asarray(np.where(has_risen, ratios, 1 / ratios) >= 1 + SPREAD_CHANGE / 2)


def _read_spread(column: ColumnSubject) -> Iterator[Readings]:
    if (sides := column.measurements) is None or is_id(column):
        return
    spreads = sides.read(_spread_and_error)
    usual = column.lately.known_spread
    # A spread that lies within a few of the stored buckets isn't known well enough.
    is_known = usual > 4 * column.lately.resolution
    readings = readers.amounts(column.comparison, spreads, np.where(is_known, usual / 100, np.nan))
    has_risen = spreads.ours[:, 0] > usual[sides.series]
    readings.table["excused"] = ~_outer_bands_agree(column, sides, has_risen)
    yield readings


SPREAD = Signal(
    "spread",
    of=ColumnSubject,
    read=_read_spread,
    scale=Amount(SPREAD_CHANGE),
    says=lambda x: (
        f"values lie {'further apart' if x.observed > x.expected else 'closer together'}: the "
        f"middle two thirds span {in_units(x, x.observed)}, usually {usual_amounts(x)}"
    ),
    is_vague=True,
)
