"""The keys of a history's batches: which one a batch has, which are the same, and their order."""

import copy
import datetime as dt
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import pandas as pd

from .._constants import KEPT_SLICES, LEAST_SLICES, MOST_SEGMENTS, STRAY_ROWS
from .._sources.calendar import Calendar
from .._sources.dates import as_date, as_instant, is_a_day_of
from .._sources.plan import Slicing
from .._summaries.batch import BatchSummary, BatchTally, as_stamp
from .._values import errors, scalars

_DAY = pd.Timedelta(days=1)
SHORT_DAY = pd.Timedelta(hours=23)  # when the clocks go forward


def steps_between(dates: Iterable[pd.Timestamp | None]) -> list[pd.Timedelta]:
    """The times from each different date to the next."""
    known = sorted(set(filter(None, dates)))
    return [after - before for before, after in pairwise(known)]


class Keyring:
    """The keys that some batches have, and how a new batch's is written to match them."""

    def __init__(
        self, over: Slicing, batches: Sequence[BatchSummary], first_zone: str | None = None
    ) -> None:
        """`first_zone` is that of a new batch, which holds if none of them has a date."""
        self._over = over
        dates = [batch.date for batch in batches if batch.date is not None]
        self.zone = scalars.zone_of(dates) if dates else first_zone
        self._keys = [batch.key for batch in batches]
        self._dates = sorted({*filter(None, (as_date(date, self.zone) for date in dates))})
        self._stamps = [key for key in self._keys if isinstance(key, pd.Timestamp)]

    def as_key(self, key: Any) -> Any:
        """Among time stamps, "2013-02-05" is the slice of that day. Other keys keep their type."""
        if self._over.calendar and not self.is_within_days and is_a_day_of(key, self.zone):
            key = as_date(key, None)
        date = as_date(key, self.zone)
        if date is None or not (self._stamps or self._over.calendar):
            return key
        calendar = self._over.calendar
        start = self._slice_of(date, calendar) if calendar and date not in self._stamps else date
        instant = None if self.zone else as_instant(key, None)
        is_a_day = not self.is_within_days and (calendar or date == date.normalize())
        if instant is None or is_a_day:
            return start
        # Without a zone, only its offset tells it from the same time an hour before.
        return start.tz_localize(dt.timezone(date - instant.tz_localize(None)))

    @cached_property
    def step(self) -> pd.Timedelta:
        """The least time from one date to the next."""
        if len(self._dates) < 2 and (calendar := self._over.calendar):
            start = pd.Timestamp(0) + calendar.grouper.freq
            length: pd.Timedelta = start + calendar.grouper.freq - start
            return length
        return min(steps_between(self._dates), default=_DAY)

    @property
    def is_within_days(self) -> bool:
        """Whether there are several batches a day."""
        return self.step < SHORT_DAY

    @property
    def is_daily(self) -> bool:
        return SHORT_DAY <= self.step < 2 * SHORT_DAY

    def key_of(self, batch: BatchTally) -> Any:
        """The key that a batch's rows have, but for strays; None if it has none, or several."""
        commonest = batch.keys.most_common(1)
        share = commonest[0][1] / batch.keys.total() if commonest else 0
        if batch.times is None:
            return self.as_key(commonest[0][0]) if share >= 1 - STRAY_ROWS else None
        shares = [STRAY_ROWS, 0.5, 1 - STRAY_ROWS]
        early, middle, late = batch.times.sketch.quantiles(shares).tolist()
        if (late - early) / 1e9 >= self.step.total_seconds():
            return None
        if share >= 1 - 2 * STRAY_ROWS:
            return self.as_key(commonest[0][0])
        stamp = as_stamp(middle, batch.times)
        # A key that isn't a calendar has no slices to round to, so the hour must do.
        return self.as_key(
            stamp if self._over.calendar else stamp.replace(minute=0, second=0, microsecond=0)
        )

    def stands_for(self, key: Any, date: pd.Timestamp) -> bool:
        """Whether a key means the slice of this date, as a run's time means that of its day."""
        stamp = as_date(key, self.zone)
        if stamp is None:
            return False
        if self._over.calendar:
            return bool(self.as_key(stamp) == self.as_key(date))
        if not self.is_within_days:
            return stamp.date() == date.date()
        return date <= stamp < date + self.step

    def next_date(self) -> pd.Timestamp | None:
        """That of the slice after the last, by the wall clock."""
        if not self._dates:
            return None
        step = self._over.calendar.grouper.freq if self._over.calendar else self.step
        return as_date(self._dates[-1].tz_localize(None) + step, self.zone)

    def left_out(self, dates: Collection[pd.Timestamp]) -> list[pd.Timestamp]:
        """The slices between these that should be there too, if the history never skips one."""
        if len(dates) < 2:
            return []
        last = max(dates)
        recent = [date for date in self._dates if date <= last][-KEPT_SLICES:]
        recent = recent if len(recent) >= LEAST_SLICES else self._dates
        if len(recent) < LEAST_SLICES or (last - min(dates)) / self.step > MOST_SEGMENTS:
            return []
        # Days and longer follow the wall clock.
        zone = (self.zone and "UTC") if self.is_within_days else None
        known, given = (
            pd.DatetimeIndex([as_date(x, zone) for x in each]) for each in (recent, dates)
        )
        if (freq := pd.DatetimeIndex(known, freq="infer").freq) is None:
            return []
        due = pd.date_range(given.min(), given.max(), freq=freq)
        missing = due.difference(given).tolist() if given.isin(due).all() else []
        return [date for each in missing if (date := as_date(each, self.zone))]

    def date_of(self, key: Any, batch: BatchTally) -> pd.Timestamp | None:
        """That of its key or, under a key such as "run-28", that of its rows."""
        return as_date(key, self.zone) or as_date(self.key_of(batch), self.zone)

    def unused_name(self) -> tuple[str, int]:
        numbers = []
        for key in self._keys:
            match key:
                case ("batch", int(number)):
                    numbers.append(number)
        return "batch", max(numbers, default=0) + 1

    def _slice_of(self, date: pd.Timestamp, calendar: Calendar) -> pd.Timestamp:
        grouper = calendar.grouper
        freq = grouper.freq
        if freq.n == 1 or not self._stamps:
            return _label(calendar, date)

        # Slices such as "2W" count from the first row, so they go on from the history's own.
        single = copy.copy(grouper)
        single.freq = freq.base
        label, anchor = _label(Calendar(single), date), as_date(self._stamps[-1], self.zone) or date
        zone = scalars.zone_name(label.tz)
        if not isinstance(freq, pd.offsets.Tick) or isinstance(freq, pd.offsets.Day):
            # Days and longer follow the wall clock.
            label, anchor = label.tz_localize(None), anchor.tz_localize(None)
        steps = round((label - anchor) / ((anchor + 12 * freq - anchor) / 12))
        start = anchor + steps * freq
        while start > label:
            start -= freq
        while start + freq <= label:
            start += freq
        if grouper.label == "right" and start < label:
            start += freq
        found = as_date(start, zone)
        assert found is not None
        return found


def _label(calendar: Calendar, date: pd.Timestamp) -> pd.Timestamp:
    label: pd.Timestamp = calendar.slices(pd.DatetimeIndex([date]))[0].labels[0]
    return label


def as_batch_key(key: Any) -> Any:
    """The user's `key`, as a canonical value. A time stamp keeps its zone in every hour."""
    if not isinstance(key, Hashable) or callable(key) or scalars.canonical(key) is None:
        raise errors.refusal("key", "a date, a number or a name", key)
    return pd.Timestamp(key) if isinstance(key, dt.datetime) else scalars.canonical(key)


def is_same_key(first: Any, second: Any, zone: str | None) -> bool:
    """Whether they are equal, or one date written in two ways."""
    if first == second:
        return True
    instants = as_instant(first, zone), as_instant(second, zone)
    if None not in instants:
        return instants[0] == instants[1]
    date = as_date(first, zone)
    return date is not None and date == as_date(second, zone)


def position(batch: BatchSummary) -> tuple[str, float] | None:
    """Where a batch lies in time or, without a date, among numbers. Names have no position."""
    if batch.date is not None:
        return "date", scalars.to_number(batch.date)
    if scalars.has_order(kind := scalars.kind_of(batch.key)):
        return kind, scalars.to_number(batch.key)
    return None


def place_among(batch: BatchSummary, batches: Sequence[BatchSummary]) -> int:
    """A late date or number goes before the later ones. Anything else goes last."""
    if ours := position(batch):
        for at, theirs in enumerate(map(position, batches)):
            if theirs and theirs[0] == ours[0] and theirs[1] > ours[1]:
                return at
    return len(batches)
