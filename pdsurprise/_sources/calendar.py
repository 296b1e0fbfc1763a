"""Slices of time. pandas decides where they start and end."""

import copy
import sys
from collections.abc import Hashable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from .._constants import MOST_SEGMENTS
from .._values import errors, scalars
from .._values.column import Labels
from .groups import limit_segments
from .read import read

Spans = dict[pd.Timestamp, tuple[int, int]]
"""The first and last time stamp of each slice, in nanoseconds."""

_DAY = pd.Timedelta(days=1).as_unit("s")
_LONG_GAP = 0.1  # of the whole span
# For a time that the clocks skip or repeat, pandas 3 raises a ValueError and pandas 2 pytz's error.
_CLOCK_ERRORS = (ValueError, getattr(sys.modules.get("pytz"), "InvalidTimeError", ValueError))


class Calendar:
    """The slices of a `pd.Grouper` with a frequency."""

    def __init__(self, grouper: Any) -> None:
        self.grouper = grouper
        self.name: Hashable = grouper.level if grouper.key is None else grouper.key

    def stamps(self, series: "pd.Series[Any]") -> pd.DatetimeIndex:
        """The time stamps in a column of any dtype that can hold them."""
        if isinstance(series.dtype, pd.PeriodDtype):
            series = series.dt.to_timestamp()
        with errors.naming(self.name):
            column = read(series, per_row=True)
            if column.kind is None or not column.is_present().any():
                return pd.DatetimeIndex(np.full(len(series), np.datetime64("NaT", "s")))
            if column.kind not in (scalars.TIMESTAMP, scalars.INSTANT):
                raise TypeError(
                    f"over= with a frequency needs dates, but it holds {errors.contents(column)}. "
                    "Convert it with pd.to_datetime."
                )
            if isinstance(column, Labels):
                return _stamps_of_objects(series, column)
        if isinstance(series.dtype, pd.ArrowDtype):
            series = series.array.__arrow_array__().to_pandas(date_as_object=False)
        return pd.DatetimeIndex(series)

    def slices(self, stamps: pd.DatetimeIndex) -> tuple[Labels, Spans]:
        """Each row's slice, and the span of each slice that holds any."""
        ticks = np.sort(stamps.dropna().asi8)
        if not len(ticks):
            return Labels(None, [], np.full(len(stamps), -1)), {}
        sizes = self._sizes(_from_ticks(ticks, stamps.unit, stamps.tz))
        sizes = sizes[sizes > 0]
        labels = sizes.index.tolist()

        # Each slice is a run of the sorted ticks.
        stops = sizes.to_numpy().cumsum()
        firsts = ticks[stops - sizes.to_numpy()]
        lasts = ticks[stops - 1]
        codes = firsts.searchsorted(stamps.asi8, "right") - 1  # NaT is the least tick, so -1

        tick = scalars.NANOSECONDS[stamps.unit]
        ends = zip(labels, firsts.tolist(), lasts.tolist(), strict=True)
        spans = {label: (first * tick, last * tick) for label, first, last in ends}
        return Labels(scalars.TIMESTAMP, labels, codes), spans

    def all_slices(self, spans: Spans) -> list[pd.Timestamp]:
        """Every slice from the first to the last, those without rows too."""
        return self._sizes(_ends(spans).sort_values()).index.tolist()

    def for_pieces(self) -> "Calendar":
        """The slices into which data that comes in pieces is counted, to be joined afterwards.

        Slices of several days, weeks or months start from the first row, which a piece doesn't
        know. But they are made of single ones.
        """
        freq = self.grouper.freq
        if _is_fixed_length(freq) or type(freq) is pd.DateOffset:
            return self
        default: Any = pd.Grouper(freq=freq)  # closed on the right for "W", "ME" and the like
        if self.grouper.closed == default.closed == "right":
            return _PiecesByLastDay(_changed(self.grouper, freq=freq.base, label="right"))
        if freq.n == 1:
            return self
        return Calendar(_changed(self.grouper, freq=freq.base))

    def join(self, spans: Spans) -> Mapping[pd.Timestamp, pd.Timestamp]:
        """For each slice of the pieces, the slice of the whole data that holds all its rows."""
        joined = self.slices(_ends(spans))[0]
        firsts, lasts = joined.codes.reshape(-1, 2).T
        if (firsts != lasts).any():
            raise ValueError(
                "These slices start from the first row, which differs from piece to piece. Fix "
                "their start, as in pd.Grouper(..., origin='epoch'), and convert time stamps that "
                "have a zone to UTC. Or use single hours, days, weeks or months."
            )
        return {label: joined.labels[code] for label, code in zip(spans, firsts, strict=True)}

    def _sizes(self, stamps: pd.DatetimeIndex) -> "pd.Series[int]":
        """How many of these sorted time stamps each slice holds, from the first to the last.

        Where a date such as 1970 would make too many, the slices up to it are left out.
        """
        estimate = self._estimate_slices(stamps)
        if 2 * estimate > MOST_SEGMENTS:
            ticks = stamps.asi8.astype(float)
            cuts = (np.diff(ticks) > _LONG_GAP * (ticks[-1] - ticks[0])).nonzero()[0] + 1
            if len(cuts):
                runs = pairwise([0, *cuts.tolist(), len(stamps)])
                sizes = pd.concat([self._sizes(stamps[start:stop]) for start, stop in runs])
                limit_segments(len(sizes), [self.name], "over")
                return sizes
        limit_segments(estimate, [self.name], "over")
        try:
            sizes = _count_in_any_zone(stamps, self.grouper)
        except _CLOCK_ERRORS as error:
            message = (
                f"pandas can't cut its time stamps into slices of {self.grouper.freq.freqstr!r} "
                f"({str(error).rstrip('.')}). Change the Grouper, or put each row's slice in a "
                "column and pass its name as over=."
            )
            raise errors.named(ValueError(message), self.name) from None
        limit_segments(len(sizes), [self.name], "over")
        return sizes

    def _estimate_slices(self, stamps: pd.DatetimeIndex) -> int:
        """About half their number. pandas would list them all before they could be refused."""
        freq = self.grouper.freq
        if isinstance(freq, pd.offsets.BusinessHour):  # whose nights make a slice's length vary
            return 0
        start = pd.Timestamp("2001-01-01")
        two_slices = scalars.to_number(start + 3 * freq) - scalars.to_number(start + freq)
        span = scalars.to_number(stamps[-1]) - scalars.to_number(stamps[0])
        return int(span // max(two_slices, 1))


class _PiecesByLastDay(Calendar):
    """Single weeks, months, quarters or years, named for their last day, in a piece of the data.

    If the clocks skip that day's midnight, so that it starts at 01:00, pandas ends the slice at
    01:00 on the next day. Where pandas gives up, the slice ends at midnight. A piece can't know
    which will hold for the whole data, so it counts the hour between as a slice of its own.
    """

    def _sizes(self, stamps: pd.DatetimeIndex) -> "pd.Series[int]":
        if stamps.tz is None or self._estimate_slices(stamps) > MOST_SEGMENTS:
            return super()._sizes(stamps)
        first, last = stamps[[0, -1]].tz_localize(None).normalize()
        midnights = pd.date_range(first - _DAY, last, freq=self.grouper.freq, unit=stamps.unit)
        day_starts = _in_zone(midnights, stamps.tz).tz_localize(None)
        skipped = day_starts != midnights
        starts, stops = (_in_zone(x[skipped] + _DAY, stamps.tz) for x in (midnights, day_starts))
        parts = []
        for start, stop in zip(starts, stops, strict=True):  # the hours in doubt
            inside = (stamps >= start) & (stamps < stop)
            parts.append(pd.Series([int(inside.sum())], index=[stop]))
            stamps = stamps[~inside]
        if len(stamps):
            parts.append(super()._sizes(stamps))
        return pd.concat(parts).sort_index()


def _is_fixed_length(freq: Any) -> bool:
    """Whether these are hours or shorter units, which take no notice of the clocks."""
    return isinstance(freq, pd.offsets.Tick) and not isinstance(freq, pd.offsets.Day)


def _changed(grouper: Any, **settings: Any) -> Any:
    changed = copy.copy(grouper)
    for name, value in settings.items():
        setattr(changed, name, value)
    return changed


def _count(stamps: pd.DatetimeIndex, grouper: Any) -> "pd.Series[int]":
    # Always a copy: in pandas 2 a Grouper remembers its last frame.
    by_index = _changed(grouper, key=None, level=None)
    return pd.Series(False, index=stamps).groupby(by_index).size()


def _count_in_any_zone(stamps: pd.DatetimeIndex, grouper: Any) -> "pd.Series[int]":
    try:
        return _count(stamps, grouper)
    except _CLOCK_ERRORS:
        if stamps.tz is None:
            raise
    # pandas starts from the midnights around the first and last row, and gives up if the clocks
    # skip or repeat one of them, as they do in Santiago, Cairo and Havana. So it mustn't be
    # asked for a midnight in the zone.
    if _is_fixed_length(grouper.freq):
        origin = grouper.origin
        if origin == "start_day":
            origin = _in_zone(stamps[:1].tz_localize(None).normalize(), stamps.tz)[0]
        elif origin == "end_day":
            origin = _in_zone(stamps[-1:].tz_localize(None).ceil("D"), stamps.tz)[0]
        return _count(stamps, _changed(grouper, origin=origin))
    # As UTC, whose clocks never change. Without a zone, pandas 3 anchors days in another way.
    sizes = _count(_wall_clock(stamps).tz_localize("UTC"), grouper)
    labels = _in_zone(pd.DatetimeIndex(sizes.index).tz_localize(None), stamps.tz)
    if not labels.is_unique:
        raise ValueError(f"the clocks of {scalars.zone_name(stamps.tz)} skip a whole slice")
    return sizes.set_axis(labels)


def _wall_clock(stamps: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The local times of sorted time stamps, still sorted."""
    local = stamps.tz_localize(None)
    midnights = local.normalize()
    # A slice may be closed on either side, so a day's first moment must read as midnight, and no
    # other may: not even a midnight that comes round again.
    starts_a_day = stamps == _in_zone(midnights, stamps.tz)
    ticks = np.where(starts_a_day, midnights.asi8, np.maximum(local.asi8, midnights.asi8 + 1))
    return _from_ticks(np.maximum.accumulate(ticks), stamps.unit, None)


def _in_zone(local: pd.DatetimeIndex, zone: Any) -> pd.DatetimeIndex:
    """The first moment at which the clocks reach each local time, as pandas labels its slices."""
    return local.tz_localize(zone, ambiguous=np.ones(len(local), bool), nonexistent="shift_forward")


def _stamps_of_objects(series: "pd.Series[Any]", column: Labels) -> pd.DatetimeIndex:
    """The time stamps in a column of objects or categories, each distinct one converted once."""
    codes, first_rows = np.unique(column.codes, return_index=True)
    cells = series.iloc[first_rows[codes >= 0]].tolist()
    zones = {scalars.zone_name(getattr(cell, "tzinfo", None)) for cell in cells}
    if len(zones) > 1:
        raise TypeError(
            "its time stamps are in several zones, whose days differ. Give them one, "
            "with pd.to_datetime(..., utc=True)."
        )
    return pd.DatetimeIndex([*cells, pd.NaT]).take(column.codes)  # a null's -1 takes the NaT


def _from_ticks(ticks: Any, unit: str, zone: Any) -> pd.DatetimeIndex:
    stamps = pd.DatetimeIndex(np.asarray(ticks, np.int64).view(f"M8[{unit}]"))
    return stamps if zone is None else stamps.tz_localize("UTC").tz_convert(zone)


def _ends(spans: Spans) -> pd.DatetimeIndex:
    """The first and the last time stamp of each slice, in turn."""
    ends = [end for span in spans.values() for end in span]
    unit = "ns" if any(end % 1000 for end in ends) else "us"  # microseconds reach further dates
    ticks = [end // scalars.NANOSECONDS[unit] for end in ends]
    return _from_ticks(ticks, unit, next(iter(spans)).tz)
