"""Recognise the columns that move on by nature: counters, parts of the date, and labels of time.

It is decided afresh from the batches that a history holds. Such a column is still watched, for
what doesn't move.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .._bins.axes import Edges
from .._constants import CONCORDANCE, INCIDENT_SHARE, OFTEN, TREND_LEVELS
from .._summaries.batch import BatchSummary
from .._summaries.numbers import NumberSummary
from .._values.kernels import Array
from .._values.scalars import Number

CALENDAR_PARTS = {
    "year": range(1900, 2200),
    "quarter": range(1, 5),
    "month": range(1, 13),
    "week": range(1, 54),
    "day": range(1, 32),
    "day_of_year": range(1, 367),
}
"""What a column may be of its batch's date, and the values that it can then take."""

_NEARLY_ALL = 0.9
_CYCLES = {"month": 12, "week": 52}  # which a fiscal year may count from another day
_LONGEST_CYCLE = 366


@dataclass(frozen=True, slots=True)
class NewLabels:
    """Labels that come and go, such as a version or a date left as text."""


@dataclass(frozen=True, slots=True)
class DatePart:
    """A part of the batch's date. Throughout January, the month is the quarter too."""

    parts: Sequence[str]
    values: Collection[Number]
    """Those of the history, which may have been constant only by chance."""

    offsets: Mapping[str, int] = field(default_factory=dict)
    """What a fiscal calendar adds to a part."""

    def allows(self, batch: BatchSummary) -> list[Number]:
        """The values that a batch may hold."""
        days, allowed = parts_of_days(batch), list(self.values)
        for part in self.parts:
            allowed += _shifted(days[part] or CALENDAR_PARTS[part], part, self.offsets.get(part, 0))
        return allowed


@dataclass(frozen=True, slots=True)
class Trend:
    """Numbers that keep rising or falling, as a counter's do."""

    starts_over: bool = False
    """Whether it may go back to 1, as a week's number does."""


@dataclass(frozen=True, slots=True)
class OneValue:
    """One value a batch, which keeps changing, such as the weekday or the day's exchange rate."""


Movement = NewLabels | DatePart | Trend | OneValue


def parts_of_days(batch: BatchSummary) -> dict[str, set[int]]:
    """Each part of the days of a batch's rows, as far as they are known."""
    days = [batch.date] if batch.date else []
    if batch.times:
        first, last = (end.tz_localize(None) for end in batch.times[:2])
        count = min((last - first).days + 1, _LONGEST_CYCLE)
        days = [last, *(first + pd.Timedelta(days=day) for day in range(count))]
    return {part: {getattr(day, part) for day in days} for part in CALENDAR_PARTS}


def _shifted(values: Collection[int], part: str, offset: int) -> set[int]:
    """A year may have a 53rd week, or start over."""
    moved = {value + offset for value in values}
    return moved | {(value - 1) % _CYCLES[part] + 1 for value in moved if offset}


def of_calendar(
    batches: Sequence[BatchSummary],
    calendars: Sequence[Mapping[str, set[int]]],
    numbers: Mapping[int, NumberSummary],
) -> DatePart | None:
    """If nearly every dated batch holds only values that are one part of its days."""
    judged = [at for at in numbers if batches[at].date is not None]
    exceptions = int(len(judged) * INCIDENT_SHARE)
    held = {
        at: set(numbers[at].sketch.highs.tolist())
        for at in judged
        if numbers[at].is_whole
        and len(numbers[at].sketch) <= len(batches[at].rows) * len(calendars[at]["day_of_year"])
    }
    if len(held) < max(TREND_LEVELS, len(judged) - exceptions):  # as for most columns
        return None

    offsets: dict[str, int] = {}
    seen: set[Number] = set()
    last = max(held)
    for part, values in CALENDAR_PARTS.items():
        is_fiscal = part in _CYCLES and min(held[last]) in values
        for offset in (0, int(min(held[last])) - min(calendars[last][part]))[: 1 + is_fiscal]:
            agree = [at for at in held if held[at] <= _shifted(calendars[at][part], part, offset)]
            strays = set(judged).difference(agree)
            if len(strays) <= exceptions and not any(batches[at].is_accepted for at in strays):
                offsets.setdefault(part, offset)
                seen.update(*(held[at] for at in agree))
    return DatePart(list(offsets), seen, offsets) if offsets else None


def of_one_value(counts: Array, distinct: Array) -> OneValue | None:
    """`counts` are by batch and bin, and `distinct` has each batch's number of values."""
    held = counts[counts.any(axis=1)]
    if (distinct > 1).any() or len(held) < TREND_LEVELS or np.median(held.sum(axis=1)) < 2:
        return None
    bins = held.argmax(axis=1)
    keeps_changing = (
        len(set(bins.tolist())) >= TREND_LEVELS and np.mean(np.diff(bins) != 0) >= OFTEN
    )
    return OneValue() if keeps_changing else None


def of_labels(counts: Array) -> NewLabels | None:
    """If nearly every row, by batch and label, has a label that lives only a short while."""
    seen = counts > 0
    lives = len(seen) - seen.argmax(axis=0) - seen[::-1].argmax(axis=0)
    is_brief = (lives <= len(seen) / 2) & seen.any(axis=0)
    moves = (
        is_brief.sum() >= TREND_LEVELS and counts[:, is_brief].sum() >= _NEARLY_ALL * counts.sum()
    )
    return NewLabels() if moves else None


def of_numbers(axis: Edges, counts: Array, greatest: float) -> Trend | None:
    """If later rows are nearly always greater, or less. `counts` are by batch and bin."""
    counts = counts[counts.any(axis=1)]
    medians = (2 * counts.cumsum(axis=1) >= counts.sum(axis=1, keepdims=True)).argmax(axis=1)
    if len(set(medians.tolist())) < TREND_LEVELS:
        return None
    has_one_value = (counts.max(axis=1) >= _NEARLY_ALL * counts.sum(axis=1)).all()
    if has_one_value and (np.diff(medians) < 0).sum() == 1:  # it started over
        counts = np.roll(counts, -medians[0], axis=1)

    # Goodman and Kruskal's gamma, over all pairs of rows from different batches.
    shares = counts / counts.sum(axis=1, keepdims=True)
    earlier = shares.cumsum(axis=0) - shares
    below = earlier.cumsum(axis=1) - earlier
    above = earlier.sum(axis=1, keepdims=True) - below - earlier
    up, down = (shares * below).sum(), (shares * above).sum()
    if abs(up - down) < CONCORDANCE * (up + down):
        return None
    return Trend(bool(has_one_value and axis.whole and up > down and greatest <= _LONGEST_CYCLE))
