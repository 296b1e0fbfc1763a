"""Slices of time."""

import copy
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from . import mistakes, scalars
from .frames import Frame
from .groups import limit_segments
from .read import read
from .values import Labels


class Calendar:
    """The slices of a `pd.Grouper` with a frequency. pandas decides where they start and end."""

    def __init__(self, grouper: Any) -> None:
        self._grouper = grouper
        self.name: Hashable = grouper.level if grouper.key is None else grouper.key

    def stamps(self, frame: Frame) -> pd.DatetimeIndex:
        key, level = self._grouper.key, self._grouper.level
        column = frame.level(level or 0) if key is None else frame.key(key)
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.to_timestamp()
        with mistakes.naming(self.name):
            values = read(column, per_row=True)
            if values.example() is None:
                return pd.DatetimeIndex(np.full(len(column), np.datetime64("NaT", "s")))
            if values.kind not in (scalars.TIMESTAMP, scalars.INSTANT):
                raise TypeError(
                    f"over= with a frequency needs dates, but it holds "
                    f"{scalars.in_words(str(values.kind))}, such as "
                    f"{scalars.quote(values.example())}. Convert it with pd.to_datetime."
                )
        if isinstance(values, Labels):
            assert values.codes is not None
            return pd.DatetimeIndex([*values.labels, pd.NaT]).take(values.codes)
        if isinstance(column.dtype, pd.ArrowDtype):
            column = column.array.__arrow_array__().to_pandas(date_as_object=False)
        return pd.DatetimeIndex(column)

    def between(self, first: pd.Timestamp, last: pd.Timestamp) -> list[pd.Timestamp]:
        """Every slice from that of the one time to that of the other."""
        return self._sizes(pd.DatetimeIndex([first, last])).index.tolist()

    def _sizes(self, stamps: pd.DatetimeIndex) -> "pd.Series[int]":
        """How many of these sorted time stamps each slice holds, from the first to the last."""
        freq = self._grouper.freq
        if isinstance(freq, pd.offsets.Tick):
            span = scalars.to_number(stamps[-1]) - scalars.to_number(stamps[0])
            limit_segments(int(span // freq.nanos), [self.name], "over")
        grouper = copy.copy(self._grouper)  # in pandas 2 a Grouper remembers its last frame
        grouper.key = grouper.level = None
        sizes = pd.Series(False, index=stamps).groupby(grouper).size()
        limit_segments(len(sizes), [self.name], "over")
        return sizes

    def slices(self, stamps: pd.DatetimeIndex) -> Labels:
        present = stamps.dropna()
        if not len(present):
            return Labels.of_codes(None, [], np.full(len(stamps), -1))
        ticks = np.sort(present.asi8)
        ordered = pd.DatetimeIndex(ticks.view(f"M8[{stamps.unit}]"))
        if stamps.tz is not None:
            ordered = ordered.tz_localize("UTC").tz_convert(stamps.tz)
        sizes = self._sizes(ordered)
        sizes = sizes[sizes > 0]
        firsts = ticks[(sizes.cumsum() - sizes).to_numpy()]
        codes = firsts.searchsorted(stamps.asi8, "right") - 1  # NaT is the least tick, so -1
        return Labels.of_codes(scalars.TIMESTAMP, sizes.index.tolist(), codes)

    def for_pieces(self) -> "Calendar":
        """The slices into which data that comes in pieces is counted, to be joined afterwards.

        Slices of several days, weeks or months start from the first row, which a piece doesn't
        know. They are all made of whole days.
        """
        grouper, freq = self._grouper, self._grouper.freq
        within_days = isinstance(freq, pd.offsets.Tick | pd.offsets.BusinessHour)
        whole_days = (
            grouper.closed == "left" if isinstance(freq, pd.offsets.Day) else not within_days
        )
        if freq.n > 1 and whole_days and grouper.origin == "start_day" and not grouper.offset:
            return Calendar(pd.Grouper(key=grouper.key, level=grouper.level, freq="D"))
        return self
