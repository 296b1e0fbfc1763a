"""The signal of a column that is a part of the batch's date, such as its month."""

from collections.abc import Iterator

import numpy as np

from .._history.moving import DatePart, rows_outside
from . import words
from .readings import Readings, new_table
from .scales import Share
from .signal import Signal
from .subjects import ColumnSubject


def _read_calendar(column: ColumnSubject) -> Iterator[Readings]:
    """The values that are neither the history's nor that part of the batch's dates.

    So a column that was 1 throughout January only by chance is still watched.
    """
    calendar, history = column.reference.moves, column.history
    if isinstance(calendar, DatePart) and history:
        for row, batch, numbers in column.numbers():
            rows = numbers.sketch.counts.sum()
            share = rows_outside(numbers, calendar.allows(batch)) / rows
            sizes = {"n": rows, "m": column.comparison.pair.m[row], "slices": len(history.usable)}
            yield Readings(column.comparison, new_table(np.array([row]), observed=share, **sizes))


CALENDAR = Signal(
    "calendar",
    of=ColumnSubject,
    read=_read_calendar,
    scale=Share(),
    says=lambda x: (
        f"{words.brief_percent(x.observed)} of values are neither the history's nor that part "
        "of the batch's date"
    ),
)
