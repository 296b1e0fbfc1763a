"""When a history's slices and a new batch were, and what the feed has a habit of."""

import statistics
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._constants import INCIDENT_SHARE, SIZE_GAP, SPELLS
from .._summaries.batch import BatchSummary
from .._values.kernels import Array
from .keys import SHORT_DAY, position, steps_between

UNKNOWN = -1

CalendarPart = Callable[[pd.Timestamp], int]
Batches = Sequence[BatchSummary | None]
"""None stands for rows of which nothing is known, such as several batches together."""

_CYCLES: dict[CalendarPart, pd.Timedelta] = {
    lambda date: date.hour: SHORT_DAY,
    lambda date: date.day_of_week: SHORT_DAY + pd.Timedelta(days=6),
    lambda date: 0 if date.is_month_end else date.day: SHORT_DAY + pd.Timedelta(days=27),
}
"""Each part of the calendar, and the least time in which it comes round."""
HOUR, WEEKDAY, DAY_OF_MONTH = _CYCLES


class Timeline(NamedTuple):
    """Its arrays have the slices first, and then the other batches."""

    slices: Sequence[BatchSummary]
    times: Array
    """In usual steps, from the last slice. NaN where that is unknown."""
    seasons: Sequence[Array]
    """Kinds of batch that come round, such as the weekdays."""
    slots: Array
    """The hour or, in a daily feed, the weekday."""

    @classmethod
    def of(cls, slices: Sequence[BatchSummary], others: Batches) -> "Timeline":
        batches = [*slices, *others]
        steps = steps_between(x.date for x in slices)
        step, span = min(steps, default=pd.Timedelta.max), sum(steps, pd.Timedelta(0))
        # The weekday that starts a month says nothing, and nor does that of two days' hours.
        seasons = [kinds(batches, part) for part, cycle in _CYCLES.items() if step < cycle <= span]
        if not steps or not any(x and x.date is not None for x in others):
            seasons.insert(0, _by_size(batches, len(slices)))

        # A season must have come round: two kinds of slice at least, most of them twice.
        kept = []
        for season in seasons:
            past = season[: len(slices)]
            sizes = np.unique(past[past != UNKNOWN], return_counts=True)[1]
            if len(sizes) > 1 and np.median(sizes) >= 2:
                kept.append(season)

        slots = kinds(batches, HOUR if step < SHORT_DAY else WEEKDAY)
        return cls(
            slices,
            _times(batches, len(slices)),
            kept,
            np.where(step < 2 * SHORT_DAY, slots, UNKNOWN),
        )

    def last_in_slot(self, batch: int) -> Array:
        """The last two slices of its hour or weekday, or as many as there are."""
        slots = self.slots[: len(self.slices)]
        return np.flatnonzero((slots == self.slots[batch]) & (slots != UNKNOWN))[-2:]


def kinds(batches: Batches, part: CalendarPart) -> Array:
    return np.array([part(x.date) if x and x.date is not None else UNKNOWN for x in batches], int)


def _by_size(batches: Batches, slices: int) -> Array:
    """Without a date, a weekend is told by its size. Kinds part where no slice lies between."""
    sizes = np.log1p([x.rows.sum() if x else np.nan for x in batches])
    ordered = np.sort(sizes[:slices])
    least = max(2, slices * INCIDENT_SHARE - 1)
    cuts = [0]
    for cut in (np.diff(ordered) > np.log(SIZE_GAP)).nonzero()[0] + 1:
        if min(cut - cuts[-1], slices - cut) >= least:
            cuts.append(cut)
    borders = np.array([ordered[cut - 1 : cut + 1].mean() for cut in cuts[1:]])
    return np.where(np.isnan(sizes), UNKNOWN, borders.searchsorted(sizes))


def _times(batches: Batches, slices: int) -> Array:
    """By their dates or numbers. A slice with only a name comes a step after the one before."""
    places = [batch and position(batch) for batch in batches]
    unit = statistics.mode([place[0] for place in places[:slices] if place] or [""])
    times = np.array([x[1] if x and x[0] == unit else np.nan for x in places], float)
    past = times[:slices]  # a view, which changes with them
    gaps = np.diff(np.unique(past[np.isfinite(past)]))
    times /= statistics.median_low(gaps.tolist() or [np.nan])
    first = np.isfinite(past).argmax()
    for place in np.flatnonzero(~np.isfinite(past)):
        past[place] = past[place - 1] + 1 if place else np.nan_to_num(past[first]) - first
    return np.asarray(times - past[-1])


def is_usual(
    slices: Sequence[BatchSummary],
    happened: Sequence[bool],
    batch: BatchSummary | None = None,
    lasts_from: int | None = None,
) -> bool:
    """Whether something that `happened` in some slices, such as being empty, may happen next.

    It may as the habit of the batch's hour or weekday, or where it comes in spells. Given
    `lasts_from`, it may also go on once it was accepted, or has gone on for so many slices.
    """
    latest = [*happened[::-1], False].index(False)  # the length of the present spell
    start = len(slices) - latest
    if lasts_from and (latest >= lasts_from or any(x.is_accepted for x in slices[start:])):
        return True

    earlier = np.array(happened[:start], bool)
    if batch and batch.date is not None:
        timeline = Timeline.of(slices, [batch])
        alike = timeline.last_in_slot(-1).tolist()
        between = happened[slice(*[*alike, None, None][:2])]
        if alike and all(happened[place] for place in alike) and not all(between):
            return True
        slots = timeline.slots[:start] + 1
        times, all_times = np.bincount(slots, earlier), np.bincount(slots)
        earlier &= ~((times > np.maximum(all_times / 2, 1))[slots] & (slots > 0))  # other habits
    spells = [len(list(spell)) for did, spell in groupby(earlier) if did]
    return len(spells) >= SPELLS and bool(lasts_from or latest < max(spells))
