"""Slices of time. pandas decides where they start and end."""

import copy
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._values import errors, scalars
from .._values.column import Labels
from .groups import limit_segments
from .read import read

Spans = dict[pd.Timestamp, tuple[int, int]]
"""The first and last time stamp of each slice, in nanoseconds."""


class Calendar:
    """The slices of a `pd.Grouper` with a frequency."""

    def __init__(self, grouper: Any) -> None:
        self.grouper = grouper
        self.name: Hashable = grouper.level if grouper.key is None else grouper.key

    def stamps(self, series: "pd.Series[Any]") -> pd.DatetimeIndex:
        if isinstance(series.dtype, pd.PeriodDtype):
            series = series.dt.to_timestamp()
        with errors.naming(self.name):
            column = read(series, per_row=True)
            if column.kind is None or not column.is_present().any():
                return pd.DatetimeIndex(np.full(len(series), np.datetime64("NaT", "s")))
            if column.kind not in (scalars.TIMESTAMP, scalars.INSTANT):
                raise TypeError(
                    f"over= with a frequency needs dates, but it holds "
                    f"{scalars.in_words(str(column.kind))}, such as "
                    f"{scalars.quote(column.example())}. Convert it with pd.to_datetime."
                )
            if isinstance(column, Labels):
                codes, holders = np.unique(column.codes, return_index=True)
                cells = series.iloc[holders[codes >= 0]].tolist()
                if len({scalars.zone_name(getattr(cell, "tzinfo", None)) for cell in cells}) > 1:
                    raise TypeError(
                        "its time stamps are in several zones, whose days differ. Give them one, "
                        "with pd.to_datetime(..., utc=True)."
                    )
                return pd.DatetimeIndex([*cells, pd.NaT]).take(column.codes)
        if isinstance(series.dtype, pd.ArrowDtype):
            series = series.array.__arrow_array__().to_pandas(date_as_object=False)
        return pd.DatetimeIndex(series)

    def _sizes(self, stamps: pd.DatetimeIndex) -> "pd.Series[int]":
        """How many of these sorted time stamps each slice holds, from the first to the last."""
        # pandas would list every slice before it could be refused.
        freq, start = self.grouper.freq, pd.Timestamp("2001-01-01")
        two = scalars.to_number(start + 3 * freq) - scalars.to_number(start + freq)
        span = scalars.to_number(stamps[-1]) - scalars.to_number(stamps[0])
        if not isinstance(freq, pd.offsets.BusinessHour):  # whose nights make a slice's length vary
            limit_segments(int(span // max(two, 1)), [self.name], "over")
        grouper = copy.copy(self.grouper)  # in pandas 2 a Grouper remembers its last frame
        grouper.key = grouper.level = None
        sizes = pd.Series(False, index=stamps).groupby(grouper).size()
        limit_segments(len(sizes), [self.name], "over")
        return sizes

    def slices(self, stamps: pd.DatetimeIndex) -> tuple[Labels, Spans]:
        """Each row's slice, and the span of each slice that holds any."""
        ticks = np.sort(stamps.dropna().asi8)
        if not len(ticks):
            return Labels(None, [], np.full(len(stamps), -1)), {}
        sizes = self._sizes(_stamps(ticks, stamps.unit, stamps.tz))
        sizes = sizes[sizes > 0]
        stops = sizes.to_numpy().cumsum()
        firsts, lasts = ticks[stops - sizes.to_numpy()], ticks[stops - 1]
        codes = firsts.searchsorted(stamps.asi8, "right") - 1  # NaT is the least tick, so -1
        labels, tick = sizes.index.tolist(), scalars.NANOSECONDS[stamps.unit]
        ends = zip(labels, firsts.tolist(), lasts.tolist(), strict=True)
        spans = {label: (first * tick, last * tick) for label, first, last in ends}
        return Labels(scalars.TIMESTAMP, labels, codes), spans

    def all_slices(self, spans: Spans) -> list[pd.Timestamp]:
        """Every slice from the first to the last, those without rows too."""
        ends = _ends(spans)
        return self._sizes(pd.DatetimeIndex([ends.min(), ends.max()])).index.tolist()

    def for_pieces(self) -> "Calendar":
        """The slices into which data that comes in pieces is counted, to be joined afterwards.

        Slices of several days, weeks or months start from the first row, which a piece doesn't
        know. But they are made of single ones.
        """
        freq = self.grouper.freq
        hours = isinstance(freq, pd.offsets.Tick) and not isinstance(freq, pd.offsets.Day)
        if hours or freq.n == 1 or type(freq) is pd.DateOffset:
            return self
        single = copy.copy(self.grouper)
        single.freq = freq.base
        return Calendar(single)

    def join(self, spans: Spans) -> Mapping[pd.Timestamp, pd.Timestamp]:
        """For each slice of the pieces, the slice of the whole data that holds all its rows."""
        homes = self.slices(_ends(spans))[0]
        firsts, lasts = homes.codes.reshape(-1, 2).T
        if (firsts != lasts).any():
            raise ValueError(
                "These slices start from the first row, which differs from piece to piece. Fix "
                "their start, as in pd.Grouper(..., origin='epoch'), and convert time stamps that "
                "have a zone to UTC. Or use single hours, days, weeks or months."
            )
        return {label: homes.labels[code] for label, code in zip(spans, firsts, strict=True)}


def _stamps(ticks: Any, unit: str, zone: Any) -> pd.DatetimeIndex:
    stamps = pd.DatetimeIndex(np.asarray(ticks, np.int64).view(f"M8[{unit}]"))
    return stamps if zone is None else stamps.tz_localize("UTC").tz_convert(zone)


def _ends(spans: Spans) -> pd.DatetimeIndex:
    """The first and the last time stamp of each slice, in turn."""
    ends = [end for span in spans.values() for end in span]
    unit = "ns" if any(end % 1000 for end in ends) else "us"
    return _stamps([end // scalars.NANOSECONDS[unit] for end in ends], unit, next(iter(spans)).tz)
