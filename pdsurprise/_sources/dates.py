"""Read the dates that a history's key holds, however they are written."""

import datetime as dt
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from .._values import scalars
from .._values.column import Column, Numbers
from .read import read

_ISO = r"(?:\d{4}-\d\d(?:-\d\d)?|(?:19|20|21)\d{6})(?:[T ]\d\d[\d:.]*(?: ?(?:Z|[-+][\d:]{2,5}))?)?"
_OFFSET = r"([T ]\d\d[\d:.]*) ?(?:Z|[-+][\d:]{2,5})$"


def read_dates(key: Column, zone: str | None) -> Numbers | None:
    """Time stamps, periods, ISO text or numbers such as 20240105; None if it holds no dates.

    They are on the clocks of `zone` or, without one, on their own.
    """
    if key.kind in (scalars.TIMESTAMP, scalars.INSTANT):
        stamps = key.as_numbers()
        if not (zone and stamps.zone):
            return stamps
        ticks = stamps.countable()
        is_its_own_day = (ticks == ticks[:1]).all() and is_a_day_of(stamps.example(), zone)
        return stamps if is_its_own_day else replace(stamps, zone=zone)
    if isinstance(key, Numbers) and not _may_be_date(key.example()):
        return None
    labels = key.as_labels()
    if not any(map(_may_be_date, labels.labels)):
        return None
    stamps = read(pd.Series(_parse([*labels.labels, ""], zone)), per_row=True).as_numbers()
    return replace(stamps.take(labels.codes), weights=key.weights)


def as_date(key: Any, zone: str | None) -> pd.Timestamp | None:
    """The same for one canonical value."""
    if _may_be_date(key):
        key = _parse_one(key, zone)
    if not isinstance(key, pd.Timestamp):
        return None
    stamp: pd.Timestamp = key
    if stamp.tz is None:
        return stamp.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    return stamp.tz_convert(zone) if zone else stamp.tz_localize(None)


def as_instant(key: Any, zone: str | None) -> pd.Timestamp | None:
    """A date in UTC, if its own offset or else `zone` tells that."""
    if isinstance(key, str):
        has_offset = re.search(_OFFSET, key.strip()) is not None
    else:
        has_offset = isinstance(key, pd.Timestamp) and key.tz is not None
    date = as_date(key, zone or "UTC") if zone or has_offset else None
    return None if date is None else date.tz_convert("UTC")


def is_a_day_of(key: Any, zone: str | None) -> bool:
    """Whether it is midnight at an offset that the place of a bare `zone` has in another season.

    Converted from +02:00 to +01:00, it would fall on the day before.
    """
    bare: Any = pd.Timestamp(0, tz=zone).tz
    usual = bare and bare.utcoffset(None)  # None in a zone such as Europe/Berlin
    if usual is None or (instant := as_instant(key, None)) is None:
        return False
    wall = as_date(key, None)
    assert wall is not None
    own = wall - instant.tz_localize(None)
    return wall.time() == dt.time() and bool(abs(own - usual) == dt.timedelta(hours=1))


def _may_be_date(value: Any) -> bool:
    if isinstance(value, pd.Period):
        return True
    return isinstance(value, str | int) and re.fullmatch(_ISO, str(value).strip()) is not None


@lru_cache(maxsize=64)
def _parse_one(key: Hashable, zone: str | None) -> Any:
    """One check asks for its key's date several times, and parsing takes a millisecond."""
    return _parse([key], zone)[0]


def _parse(values: Sequence[Any], zone: str | None) -> pd.DatetimeIndex:
    texts = pd.Series(
        [str(x.start_time if isinstance(x, pd.Period) else x).strip() for x in values], dtype=object
    )
    texts = texts.where(texts.str.fullmatch(_ISO))
    local = texts.str.replace(_OFFSET, r"\1", regex=True) if texts.count() else texts
    if zone and not np.array_equal(local.dropna(), texts.dropna()):
        instants = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        return pd.DatetimeIndex(instants).tz_convert(zone)
    # Without the offsets, since a day on which the clocks change has two.
    return pd.DatetimeIndex(pd.to_datetime(local, format="ISO8601", errors="coerce"))
