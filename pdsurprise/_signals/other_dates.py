"""The signals of a column of dates: their lag behind the batch's own, or else their values."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from .._constants import LAG_CHANGE, LEVEL_CHANGE
from .._history.statistics import HIGH, LOW, MIDDLE, bands, spread
from .._history.usual import median
from .._summaries.batch import BatchSummary
from .._values import scalars
from .._values.kernels import Array
from . import readers
from .amounts import BANDS
from .readings import Reading, Readings
from .scales import Amount
from .signal import Signal
from .subjects import ColumnSubject, Sides

_HOUR, _DAY = scalars.NANOSECONDS["D"] / 24, scalars.NANOSECONDS["D"]
_WHICH = {MIDDLE: "the dates", HIGH: "the latest dates", LOW: "the earliest dates"}
_YEAR = 365.25 * _DAY


def _dates_of(batches: Iterable[BatchSummary]) -> Array:
    return np.array(
        [np.nan if x.date is None else scalars.to_number(x.date) for x in batches], float
    )


def _dates(column: ColumnSubject) -> tuple[Sides, Sides] | None:
    """The statistics of its dates in whole batches, and those batches' own dates."""
    history = column.history
    if column.reference.kind not in (scalars.TIMESTAMP, scalars.INSTANT) or column.margin is None:
        return None
    if history is None or (sides := column.statistics) is None:
        return None
    ours, theirs = _dates_of(column.summaries.values()), _dates_of(history.usable_batches)
    return sides, sides._replace(ours=ours, theirs=theirs[:, np.newaxis])


def _follows_its_batch(sides: Sides, own: Sides) -> bool:
    def scatter(times: Array) -> float:
        return float(median(abs(times - median(times))).item())

    middles = sides.theirs["bands"][..., MIDDLE]
    return scatter(middles - own.theirs) < scatter(middles) / 2


def _since(column: ColumnSubject, sides: Sides, start: Sides) -> Iterator[Readings]:
    """The time from each batch's `start` to its low, middle and high dates, less the usual."""
    history = column.history
    assert history
    step = history.keyring.step.total_seconds() * scalars.NANOSECONDS["s"]
    least_change = np.fmax(LAG_CHANGE * step, median(sides.theirs["resolution"]))
    unit = np.fmax(median(spread(sides.theirs)) / 2, least_change / LEVEL_CHANGE)
    usual = median(sides.theirs["bands"][..., MIDDLE] - start.theirs)
    means = sides.read(partial(bands, chosen=list(BANDS)))
    means.ours[..., 0] -= (start.ours + usual)[..., np.newaxis]
    means.theirs[..., 0] -= (start.theirs + usual)[..., np.newaxis]
    each, kinds = means.by_kind()
    yield readers.amounts(column.comparison, each, unit, bin=np.take(list(BANDS), kinds))


def _read_lag(column: ColumnSubject) -> Iterator[Readings]:
    if (found := _dates(column)) and _follows_its_batch(*found):
        yield from _since(column, *found)


def _read_still_dates(column: ColumnSubject) -> Iterator[Readings]:
    """Dates that lie wider apart than they move, as birth dates do and a month's start doesn't."""
    if (found := _dates(column)) is None or _follows_its_batch(*found):
        return
    sides, own = found
    middles = sides.theirs["bands"][..., MIDDLE]
    if median(spread(sides.theirs)) > np.fmax.reduce(middles) - np.fmin.reduce(middles):
        yield from _since(column, sides, own.read(np.zeros_like))


def _later_or_earlier(than: str) -> Callable[[Reading], str]:
    def says(reading: Reading) -> str:
        change = reading.observed - reading.expected
        if abs(change) < 2 * _DAY:
            length = scalars.counted(round(abs(change) / _HOUR), "hour")
        elif abs(change) < 2 * _YEAR:
            length = scalars.counted(abs(change) / _DAY, "day")
        else:
            length = scalars.counted(abs(change) / _YEAR, "year")
        way = "later" if change > 0 else "earlier"
        return f"{_WHICH[reading.bin]} are {length} {way} than {than}"

    return says


LAG = Signal(
    "date",
    of=ColumnSubject,
    read=_read_lag,
    scale=Amount(LEVEL_CHANGE),
    says=_later_or_earlier("usual for the batch's date"),
    value=lambda x, _: BANDS[x.bin],
    is_vague=True,
)

STILL_DATES = replace(LAG, read=_read_still_dates, says=_later_or_earlier("usual"))
