"""When a history's slices were, and when a new batch is beside them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._constants import INCIDENT_SHARE, OFTEN, RECENT_SLICES, SIZE_GAP
from .._summaries.batch import BatchSummary
from .._values.kernels import Array
from .keys import SHORT_DAY, position, steps_between

UNKNOWN = -1


def day_of_month(date: pd.Timestamp) -> int:
    """The last is 0, however long its month is."""
    return 0 if date.is_month_end else date.day


def _hour(date: pd.Timestamp) -> int:
    return date.hour


def _weekday(date: pd.Timestamp) -> int:
    return date.day_of_week


CalendarPart = Callable[[pd.Timestamp], int]
_CYCLES: Mapping[CalendarPart, pd.Timedelta] = {
    _hour: SHORT_DAY,
    _weekday: SHORT_DAY + pd.Timedelta(days=6),
    day_of_month: SHORT_DAY + pd.Timedelta(days=27),
}
"""The least time in which each part of the calendar comes round."""


class Season(NamedTuple):
    """Kinds of batch, such as the weekdays: that of each slice, and that of each new batch."""

    past: Array
    new: Array
    is_monthly: bool = False


class Timeline(NamedTuple):
    past: Array
    """The time of each slice, in usual steps. The last is 0."""
    new: Array
    """That of each new batch, or NaN."""
    seasons: Sequence[Season]
    precedents: Array
    """For each new batch, a slice of its hour or weekday that it may be like; else UNKNOWN."""
    accepted: Array
    """Whether the user accepted each slice's change."""

    @classmethod
    def of(cls, slices: Sequence[BatchSummary], new: Sequence[BatchSummary | None]) -> "Timeline":
        """None stands for rows of which nothing is known, such as several batches together."""
        seasons = [
            Season(_kinds(slices, part), _kinds(new, part), is_monthly=part is day_of_month)
            for part in _calendar_parts(slices)
        ]
        has_dates = (any(x and x.date is not None for x in side) for side in (slices, new))
        if not all(has_dates):
            seasons.insert(0, _by_size(slices, new))
        seasons = [season for season in seasons if _comes_round(season.past)]
        accepted = np.array([batch.is_accepted for batch in slices], dtype=bool)
        return cls(*_times(slices, new), seasons, _precedents(slices, new), accepted)


def _least_step(slices: Sequence[BatchSummary]) -> pd.Timedelta | None:
    return min(steps_between(batch.date for batch in slices), default=None)


def _calendar_parts(slices: Sequence[BatchSummary]) -> list[CalendarPart]:
    """Those whose cycle may hold several batches. The weekday that starts a month says nothing."""
    step = _least_step(slices)
    return [part for part, cycle in _CYCLES.items() if step is not None and step < cycle]


def _precedents(slices: Sequence[BatchSummary], new: Sequence[BatchSummary | None]) -> Array:
    """The latest of a batch's kind, if it is the only one or the user has accepted any."""
    found = np.full(len(new), UNKNOWN)
    for at, alike in enumerate(_of_its_kind(slices, new)):
        if len(alike) == 1 or any(slices[place].is_accepted for place in alike):
            found[at] = alike[-1]
    return found


def _of_its_kind(
    slices: Sequence[BatchSummary], new: Sequence[BatchSummary | None]
) -> list[list[int]]:
    """For each new batch, the slices of its hour or, in a daily feed, of its weekday."""
    step = _least_step(slices)
    if step is None or step >= 2 * SHORT_DAY:
        return [[] for _ in new]
    part = _hour if step < SHORT_DAY else _weekday
    kinds = _kinds(slices, part)
    return [
        ((kinds == kind) & (kind != UNKNOWN)).nonzero()[0].tolist() for kind in _kinds(new, part)
    ]


def is_usual(
    slices: Sequence[BatchSummary],
    happened: Array,
    batches: Sequence[BatchSummary],
    *,
    once_a_run: bool = False,
) -> Array:
    """For each batch, whether something that `happened` in some slices is usual for it.

    It is if it often happens at that hour or on that day, or else too often to be an incident,
    or ever since a slice that was accepted: in every slice, or in every one of its kind.
    """

    def goes_on(places: Sequence[int]) -> bool:
        return any(slices[at].is_accepted for at in takewhile(happened.__getitem__, places[::-1]))

    usual = np.array([*map(goes_on, _of_its_kind(slices, batches))], dtype=bool)
    usual |= goes_on(range(len(slices)))
    unexplained = happened.copy()
    for part in _calendar_parts(slices):
        kinds = _kinds(slices, part)
        if _comes_round(kinds):
            times, all_times = (np.bincount(kinds + 1, x) for x in (happened, None))
            often = (times >= RECENT_SLICES) & (times >= OFTEN * all_times)
            often |= (times == all_times) & (times > 1)
            habits = np.setdiff1d(often.nonzero()[0] - 1, [UNKNOWN])
            usual |= np.isin(_kinds(batches, part), habits)
            unexplained &= ~np.isin(kinds, habits)
    if once_a_run:
        unexplained[1:] &= ~unexplained[:-1].copy()
    return np.asarray(usual | (unexplained.sum() > INCIDENT_SHARE * len(slices)))


def _kinds(batches: Sequence[BatchSummary | None], part: CalendarPart) -> Array:
    return np.array([part(x.date) if x and x.date is not None else UNKNOWN for x in batches], int)


def _comes_round(kinds: Array) -> bool:
    sizes = np.unique(kinds[kinds != UNKNOWN], return_counts=True)[1]
    return len(sizes) > 1 and bool(np.median(sizes) >= 2)


def _by_size(slices: Sequence[BatchSummary], new: Sequence[BatchSummary | None]) -> Season:
    """Without a date, a weekend is told by its size. Kinds part where no slice lies between."""
    sizes = np.log1p([batch.rows.sum() for batch in slices])
    ordered = np.sort(sizes)
    least = max(2, len(ordered) * INCIDENT_SHARE - 1)
    cuts = [0]
    for at in (np.diff(ordered) > np.log(SIZE_GAP)).nonzero()[0] + 1:
        if min(at - cuts[-1], len(ordered) - at) >= least:
            cuts.append(at)
    kinds = ordered[cuts[1:]].searchsorted(sizes, "right")

    def kind_of_nearest(batch: BatchSummary) -> int:
        return int(kinds[abs(sizes - np.log1p(batch.rows.sum())).argmin()])

    return Season(kinds, np.array([kind_of_nearest(x) if x else UNKNOWN for x in new], int))


def _times(
    slices: Sequence[BatchSummary], new: Sequence[BatchSummary | None]
) -> tuple[Array, Array]:
    """By their dates or numbers. A slice with only a name comes a step after the one before."""
    units = Counter(place[0] for place in map(position, slices) if place)
    unit = max(units, key=units.__getitem__, default=None)

    def numbers(batches: Sequence[BatchSummary | None]) -> Array:
        places = (batch and position(batch) for batch in batches)
        return np.array([x[1] if x and x[0] == unit else np.nan for x in places], float)

    past = numbers(slices)
    gaps = np.diff(np.unique(past[np.isfinite(past)]))
    if not len(gaps):
        return np.arange(1.0 - len(slices), 1), np.full(len(new), np.nan)
    step = np.sort(gaps)[(len(gaps) - 1) // 2]
    order = np.arange(len(past))
    placed = np.isfinite(past).nonzero()[0]
    last_placed = placed[(placed.searchsorted(order, "right") - 1).clip(0)]  # or else the first
    times = past[last_placed] / step + (order - last_placed)
    return times - times[-1], numbers(new) / step - times[-1]
