"""The signals of a batch's own date, and of its other columns of dates."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from .._align import Comparison
from .._bins.axes import Numbered
from .._bins.measures import Pair
from .._constants import GROSS_SHARE, LEVEL_CHANGE
from .._history.statistics import MIDDLE, spread
from .._history.usual import median
from .._reference.observe import Arrival
from .._summaries.batch import BatchSummary, as_stamp
from .._values import scalars
from .._values.kernels import Array
from . import readers, words
from .amounts import BANDS, band
from .readings import Reading, Readings, new_table
from .scales import Amount, Fact, Share
from .signal import Signal
from .subjects import Batch, Column, Sides

_DAY = scalars.NANOSECONDS["D"]


def _of_key(batch: Batch, sentences: Sequence[str] = ()) -> Comparison:
    """The key's column has no bins. Their names are the sentences of its readings."""
    assert batch.history
    nothing = np.zeros((len(batch.keys), len(sentences)))
    axis = Numbered(sentences)
    return Comparison(batch.history.over.name, batch.keys, axis, Pair.of(nothing, nothing))


def _undated(batches: Sequence[BatchSummary]) -> Array:
    return readers.share_and_rows(*np.array([(x.undated, x.rows.sum()) for x in batches]).T)


def _read_undated(batch: Batch) -> Iterator[Readings]:
    keyed = {row: x.summary for row, x in batch.arrivals.items() if x.has_key}
    if batch.history is None or not keyed or batch.layout.over:
        return
    theirs = _undated(batch.history.usable_batches)
    # In the rows that a history was made from, those without a date were set apart.
    apart = sum(x.rows.sum() for x in batch.history.batches if x.key is None)
    theirs[:, 0] += (1 - theirs[:, 0]) * apart / batch.history.rows.sum()
    if median(theirs)[0] < 1:
        rows = np.array(list(keyed))
        sides = Sides(rows, _undated(list(keyed.values())), theirs[:, np.newaxis], 0 * rows)
        yield readers.shares(_of_key(batch), sides)


UNDATED = Signal(
    "date",
    of=Batch,
    read=_read_undated,
    scale=Share(gross=GROSS_SHARE),
    says=lambda x: (
        f"{words.percent(x.observed)} of rows have no date, or none that can be read, "
        f"{words.usually(x)}"
    ),
    value=lambda *_: "unreadable",
)


def _what_is_wrong(batch: Batch, arrival: Arrival) -> str:
    assert batch.history
    assert arrival.dates
    keyring, summary = batch.history.keyring, arrival.summary
    # Some rows may stray, as they may in any column of dates.
    early, late = (as_stamp(x, arrival.dates) for x in arrival.dates.sketch.quantiles([0.01, 0.99]))
    for date in (early, late):
        if batch.history.is_far(date):
            return f"rows are dated {scalars.show(date)}, far from the history's dates"
    if batch.layout.over or not arrival.is_named or summary.date is None:
        return ""
    if arrival.own_date is None:
        is_named = (
            early.normalize() <= summary.date <= late if early.tz == summary.date.tz else True
        )
        dates = words.between(scalars.show(early), scalars.show(late))
    else:
        is_named, dates = (
            keyring.names(summary.date, arrival.own_date),
            scalars.show(arrival.own_date),
        )
    return "" if is_named else f"rows are dated {dates}, but the key is {scalars.show(summary.key)}"


def _read_wrong_date(batch: Batch) -> Iterator[Readings]:
    faults = {row: _what_is_wrong(batch, x) for row, x in batch.arrivals.items() if x.dates}
    if faults:
        is_wrong = [bool(sentence) for sentence in faults.values()]
        table = new_table(np.array(list(faults)), observed=is_wrong, bin=range(len(faults)))
        yield Readings(_of_key(batch, list(faults.values())), table)


WRONG_DATE = Signal(
    "date",
    of=Batch,
    read=_read_wrong_date,
    scale=Fact(),
    says=lambda x: x.comparison.names(x.row)[x.bin],
    value=lambda *_: "wrong",
)


def _days_since_1970(batches: Sequence[BatchSummary]) -> Array:
    return np.array(
        [np.nan if x.date is None else scalars.to_number(x.date) / _DAY for x in batches]
    )


def _read_other_dates(column: Column) -> Iterator[Readings]:
    """The days from the batch's date to the low, middle and high dates, or from a fixed day.

    The bins from len(BAND_EDGES) on are for dates that stand still.
    """
    history, sides = column.layout.expected.history, column.statistics
    if history is None or sides is None or column.pool is None or column.stacks is None:
        return
    if column.stacks[1].kind not in (scalars.TIMESTAMP, scalars.INSTANT):
        return
    their_days = _days_since_1970(history.usable_batches)[:, np.newaxis]
    our_days = _days_since_1970(list(column.summaries.values()))
    middles = sides.theirs["bands"][..., MIDDLE] / _DAY
    width = (median(spread(sides.theirs)) / _DAY).item()
    span = (
        np.ptp(middles[~np.isnan(middles)])
        if np.isnan(their_days).all()
        else np.nanmax(their_days) - np.nanmin(their_days)
    )
    if width > WIDE_DATES * span:
        our_days, their_days, offset = (
            0 * np.nan_to_num(our_days),
            0 * np.nan_to_num(their_days),
            _STILL,
        )
    elif _scatter(middles - their_days) < _scatter(middles):
        offset = 0
    else:
        return

    step = history.keyring.step / pd.Timedelta(days=1)
    resolution = median(sides.theirs["resolution"]).item() / _DAY
    unit = max(width / 2, 0.75 * step / LEVEL_CHANGE, resolution / LEVEL_CHANGE)
    centre = median(middles - their_days)
    for which in BANDS:
        ours, theirs = band(sides.ours, which) / _DAY, band(sides.theirs, which) / _DAY
        ours[..., 0] -= our_days + centre
        theirs[..., 0] -= their_days + centre
        lags = sides._replace(ours=ours, theirs=theirs)
        yield readers.amounts(column.comparison, lags, np.array([unit]), bin=which + offset)


_STILL = 5
WIDE_DATES = 10


def _scatter(days: Array) -> float:
    return float(median(abs(days - median(days))).item())


def _say_other_dates(reading: Reading) -> str:
    days = reading.observed - reading.expected
    length = f"{abs(days) * 24:.0f} hours" if abs(days) < 2 else f"{abs(days):,.0f} days"
    if abs(days) > 2 * 365:
        length = f"{abs(days) / 365.25:,.0f} years"
    than = "usual" if reading.bin >= _STILL else "usual for the batch's date"
    which = BANDS[reading.bin % _STILL]
    return f"the {which} dates are {length} {'later' if days > 0 else 'earlier'} than {than}"


OTHER_DATES = Signal(
    "date",
    of=Column,
    read=_read_other_dates,
    scale=Amount(LEVEL_CHANGE),
    says=_say_other_dates,
    value=lambda x, _: BANDS[x.bin % _STILL],
    is_told_once=True,
)
