"""Recognise the columns that move on by nature: counters, parts of the date, and labels of time.

It is decided afresh from the batches that a history holds. Such a column is still watched, for
what doesn't move.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._bins.axes import Edges
from .._constants import CONCORDANCE, INCIDENT_SHARE, OFTEN, TREND_LEVELS
from .._summaries.batch import BatchSummary
from .._summaries.numbers import NumberSummary
from .._summaries.sketch import Sketch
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
_LONGEST_CYCLE = 366
_BEYOND_PARTS = 10_000  # more than any part of a date


@dataclass(frozen=True, slots=True)
class NewLabels:
    """Labels that come and go, such as a version or a date left as text."""


@dataclass(frozen=True, slots=True)
class DatePart:
    """A part of the batch's date. Throughout January, the month is the quarter too."""

    parts: Sequence[str]
    values: Collection[Number]
    """Those of the history, which may have been constant only by chance."""

    def allows(self, batch: BatchSummary) -> Array:
        """The values that a batch may hold, in order."""
        allowed = set(self.values)
        for part in self.parts:
            allowed |= {getattr(day, part) for day in _days(batch)} or set(CALENDAR_PARTS[part])
        return np.array(sorted(allowed), dtype=float)


@dataclass(frozen=True, slots=True)
class Trend:
    """Numbers that keep rising or falling, as a counter's do."""

    starts_over: bool = False
    """Whether it may go back to 1, as a week's number does."""


@dataclass(frozen=True, slots=True)
class OneValue:
    """One value a batch, which keeps changing, such as the weekday or the day's exchange rate."""


Movement = NewLabels | DatePart | Trend | OneValue


def _days(batch: BatchSummary) -> list[pd.Timestamp]:
    """The days of a batch's rows, as far as they are known."""
    if batch.times is None:
        return [] if batch.date is None else [batch.date]
    first, last = (end.tz_localize(None) for end in batch.times[:2])
    count = min((last - first).days + 1, _LONGEST_CYCLE)
    return [last, *(first + pd.Timedelta(days=day) for day in range(count))]


def rows_outside(numbers: NumberSummary, allowed: Array) -> int:
    """The rows in buckets that hold none of these values."""
    sketch = numbers.sketch
    holds = allowed.searchsorted(sketch.highs, "right") > allowed.searchsorted(sketch.lows, "right")
    return int(sketch.counts[~holds].sum())


class BatchDays:
    """Each part of the days of some batches. All the columns of a history ask for the same."""

    def __init__(self, batches: Sequence[BatchSummary]) -> None:
        self.is_dated = np.array([batch.date is not None for batch in batches])
        self.is_accepted = np.array([batch.is_accepted for batch in batches])
        days = [(at, day) for at, batch in enumerate(batches) for day in _days(batch)]
        self.sizes = np.bincount([at for at, _ in days], minlength=len(batches))
        self.cells = {
            part: np.unique([at * _BEYOND_PARTS + getattr(day, part) for at, day in days])
            for part in CALENDAR_PARTS
        }
        """Each batch's values of the part, on one line on which the batches follow each other."""


def of_calendar(days: BatchDays, sketch: Sketch, is_whole: Array) -> DatePart | None:
    """If nearly every dated batch holds only values that are one part of its days.

    `sketch` has the batches for segments, and `is_whole` says which hold only whole numbers.
    """
    buckets = np.diff(sketch.bounds(len(is_whole)))
    is_judged = days.is_dated & (buckets > 0)
    exceptions = int(is_judged.sum() * INCIDENT_SHARE)
    is_plausible = is_whole & (buckets <= days.sizes)  # which rules out most columns at once
    if is_judged.sum() < TREND_LEVELS or (is_judged & ~is_plausible).sum() > exceptions:
        return None

    # The parts are whole, so a bucket holds one if one lies between the floors of its ends.
    starts = sketch.segments * _BEYOND_PARTS
    lows, highs = (
        starts + np.floor(ends.clip(0, _BEYOND_PARTS - 1)) for ends in (sketch.lows, sketch.highs)
    )
    parts, seen = [], set()
    for part, cells in days.cells.items():
        is_outside = cells.searchsorted(highs, "right") == cells.searchsorted(lows, "right")
        agrees = is_judged & is_plausible
        agrees[sketch.segments[is_outside]] = False
        strays = is_judged & ~agrees
        if strays.sum() <= exceptions and not (strays & days.is_accepted).any():
            batches, values = np.divmod(cells, _BEYOND_PARTS)
            parts.append(part)
            seen.update(values[agrees[batches]].astype(float).tolist())
    return DatePart(parts, seen) if parts else None


def of_one_value(counts: Array, distinct: Array) -> OneValue | None:
    """`counts` are by batch and bin, and `distinct` has each batch's number of values."""
    if distinct.max() > 1:
        return None
    held = counts[counts.any(axis=1)]
    if len(held) < TREND_LEVELS or np.median(held.sum(axis=1)) < 2:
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
