"""The signals of a column that moves on by nature, whose old bins say nothing of a new batch."""

import math
from collections.abc import Iterator

import numpy as np

from .._bins.axes import Edges
from .._constants import FAR_POINT
from .._history.moving import Calendar, Trend, rows_outside
from .._values import scalars
from . import words
from .readings import Reading, Readings, new_table
from .scales import Share
from .signal import Signal
from .subjects import Column


def _share_of_strays(column: Column, row: int, strays: int, rows: int) -> Readings:
    """No batch of the history had any."""
    reference_rows = column.comparison.pair.m[row]
    table = new_table(np.array([row]), observed=strays / rows, n=rows, m=reference_rows)
    return Readings(column.comparison, table)


def _read_calendar(column: Column) -> Iterator[Readings]:
    """The values that are neither the history's nor that part of the batch's dates.

    So a column that was 1 throughout January only by chance is still watched.
    """
    calendar = column.reference.moves
    if isinstance(calendar, Calendar):
        for row, batch, numbers in column.numbers():
            strays = rows_outside(numbers, calendar.allows(batch))
            yield _share_of_strays(column, row, strays, numbers.sketch.counts.sum())


CALENDAR = Signal(
    "calendar",
    of=Column,
    read=_read_calendar,
    scale=Share(),
    says=lambda x: (
        f"{words.percent(x.observed)} of values are neither the history's nor that part of the "
        "batch's date"
    ),
)


def _read_off_trend(column: Column) -> Iterator[Readings]:
    """The values that are far from the history's, even once its trend is allowed for."""
    trend, history = column.reference.moves, column.layout.expected.history
    if not isinstance(trend, Trend) or history is None or scalars.is_date(column.reference.kind):
        return
    for row, batch, numbers in column.numbers():
        low, high = trend.limits(batch, history.batches)
        if not math.isfinite(high - low):  # as in format 2, which saved no limits
            continue
        values, counts = numbers.sketch.highs, numbers.sketch.counts
        strays = counts[(values < low) | (values > high)].sum()
        readings = _share_of_strays(column, row, strays, counts.sum())
        readings.table["least"], readings.table["most"] = low, high
        yield readings


def _say_off_trend(reading: Reading) -> str:
    kind = str(reading.comparison.axis_at(reading.row).kind)
    ends = (reading.least, reading.most)
    far = ends if kind == scalars.NUMBER else (math.floor(ends[0]), math.ceil(ends[1]))
    names = Edges(kind, [], far=far).edge_names()
    return (
        f"{words.percent(reading.observed)} of values are below {names[far[0]]} or above "
        f"{names[far[1]]}, far from where the history is heading"
    )


OFF_TREND = Signal(
    "far", of=Column, read=_read_off_trend, scale=Share(least_change=FAR_POINT), says=_say_off_trend
)
