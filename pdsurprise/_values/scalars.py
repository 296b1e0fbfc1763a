"""Single values: one form for each, whichever dtype held it, and its kind, number and text."""

import datetime as dt
import math
import numbers
import sys
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd

from .._constants import PUBLIC_DIGITS

Number = int | float

NUMBER, BOOLEAN, TEXT, MIXED, OTHER = "number", "boolean", "text", "mixed", "other"
TIMESTAMP, INSTANT, DURATION, TIME, PERIOD = "timestamp", "instant", "duration", "time", "period"

NANOSECONDS = {"D": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}

_WORDS = {
    NUMBER: "numbers",
    BOOLEAN: "booleans",
    TEXT: "text",
    MIXED: "values of mixed kinds",
    OTHER: "other objects",
    TIMESTAMP: "dates or time stamps without a zone",
    INSTANT: "time stamps with a zone",
    DURATION: "durations",
    TIME: "times of day",
}
_LONGEST = 40
_LARGEST = int(sys.float_info.max)


def canonical(value: Any) -> Any:
    """The value as a plain Python or pandas scalar, and None for a null of any kind."""
    if type(value) in (str, bool) or value is None:
        return value
    if isinstance(value, Enum):
        return canonical(value.value)
    if isinstance(value, np.datetime64 | np.timedelta64 | dt.date | dt.timedelta):
        if pd.isna(value):
            return None
        if isinstance(value, np.timedelta64 | dt.timedelta):
            return pd.Timedelta(value)
        stamp = pd.Timestamp(value)
        # In the hour that repeats when clocks go back, equal instants hash alike only in UTC.
        return stamp.tz_convert("UTC") if stamp.tz is not None and stamp.fold else stamp
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, float | numbers.Real | Decimal):
        return _canonical_number(value)
    if isinstance(value, tuple):
        return tuple(map(canonical, value))
    if isinstance(value, pd.Interval):
        return pd.Interval(canonical(value.left), canonical(value.right), value.closed)
    if isinstance(value, bytes | dt.time | pd.Period):
        return value
    if value is pd.NA:
        return None
    # Objects that stand for their text: UUIDs, paths, addresses, numpy's strings.
    has_text = any("__str__" in vars(parent) for parent in type(value).__mro__[:-1])
    if has_text and isinstance(value, Hashable) and not isinstance(value, numbers.Complex):
        return str(value)
    raise TypeError(
        f"cells of type {type(value).__name__} can't be compared. Turn them into real numbers or "
        "text, or leave the column out with cols=."
    )


def _canonical_number(value: Any) -> Number | None:
    if value.is_nan() if isinstance(value, Decimal) else value != value:
        return None
    if isinstance(value, float | np.floating):
        if abs(float(value)) >= 2**64:
            return float(value)
    elif isinstance(value, np.integer):
        return int(value)
    elif abs(value) > _LARGEST:
        return math.inf if value > 0 else -math.inf
    whole = int(value)
    return whole if whole == value else float(value)


def kind_of(label: Any) -> str:
    """The kind of a canonical value. Values of one kind can be compared with each other."""
    if isinstance(label, str):
        return TEXT
    if isinstance(label, int | float):
        return BOOLEAN if isinstance(label, bool) else NUMBER
    if isinstance(label, pd.Timestamp):
        return TIMESTAMP if label.tz is None else INSTANT
    if isinstance(label, pd.Period):
        return f"{PERIOD}[{label.freqstr}]"
    if isinstance(label, pd.Timedelta):
        return DURATION
    return TIME if isinstance(label, dt.time) and label.tzinfo is None else OTHER


def common_kind(kinds: Iterable[str | None]) -> str | None:
    """The kind of a column that holds all of these; None if it holds only nulls."""
    found = set(kinds) - {None}
    if found == {BOOLEAN, NUMBER}:
        return NUMBER
    return MIXED if len(found) > 1 else next(iter(found), None)


def has_order(kind: str | None) -> bool:
    """Whether values of this kind lie on a line, so that they can be binned as numbers."""
    return kind not in (None, TEXT, MIXED, OTHER)


def is_date(kind: str | None) -> bool:
    return kind is not None and kind.startswith((TIMESTAMP, INSTANT, PERIOD))


def is_kind(kind: object) -> bool:
    if isinstance(kind, str) and kind.startswith(f"{PERIOD}["):
        return kind_of(from_number(0, kind)) == kind
    return isinstance(kind, str) and kind in _WORDS


def in_words(kind: str) -> str:
    return _WORDS.get(kind) or f"periods of {kind.removeprefix(PERIOD)[1:-1]}"


def unit(kind: str) -> int:
    """The length on a kind's line that densities are given per: a second, for times."""
    return NANOSECONDS["s"] if kind in (TIMESTAMP, INSTANT, DURATION, TIME) else 1


def to_number(label: Any) -> Number:
    """A canonical value's place on its line. Times count nanoseconds, in unbounded integers."""
    if isinstance(label, int | float):
        return int(label) if isinstance(label, bool) else label
    if isinstance(label, pd.Period):
        return label.ordinal
    if isinstance(label, dt.time):
        seconds = (label.hour * 60 + label.minute) * 60 + label.second
        return seconds * 10**9 + label.microsecond * 1000
    return int(label.asm8.view(np.int64)) * NANOSECONDS[label.unit]


def from_number(number: Any, kind: str, zone: str | None = None) -> Any:
    """The canonical value at this place on the line of its kind."""
    if kind in (NUMBER, BOOLEAN):
        return canonical(number)
    if kind.startswith(PERIOD):
        return pd.Period(ordinal=number, freq=kind.removeprefix(PERIOD)[1:-1])
    if kind == TIME:
        return (dt.datetime.min + dt.timedelta(microseconds=number // 1000)).time()
    unit: Any = next(name for name in ("s", "ms", "us", "ns") if number % NANOSECONDS[name] == 0)
    ticks = number // NANOSECONDS[unit]
    if kind == DURATION:
        return pd.Timedelta(np.timedelta64(ticks, unit))
    stamp = pd.Timestamp(np.datetime64(ticks, unit))
    return stamp.tz_localize("UTC").tz_convert(zone or "UTC") if kind == INSTANT else stamp


def zone_name(zone: dt.tzinfo | None) -> str | None:
    """A name from which pandas makes this zone again; UTC for a zone that has none."""
    if zone is None:
        return None
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    offset = zone.utcoffset(None)
    return str(name or dt.timezone(offset or dt.timedelta()))


def zone_of(values: Iterable[Any]) -> str | None:
    """That of the first time stamp, but UTC only if all are so.

    A canonical time stamp of the hour that comes twice is in UTC, whatever its neighbours' zone.
    """
    zones = [zone_name(value.tz) for value in values if isinstance(value, pd.Timestamp)]
    return next((zone for zone in zones if zone != "UTC"), "UTC" if zones else None)


def text(label: Any) -> str:
    """The text by which a canonical value is hashed and ordered: equal values, equal text."""
    if isinstance(label, str):
        return label
    if isinstance(label, int | float):
        return str(int(label) if math.isfinite(label) and label == int(label) else label)
    if isinstance(label, pd.Timestamp) and label.tz is not None:
        return str(label.tz_convert("UTC"))
    if isinstance(label, tuple):
        return f"({', '.join(map(text, label))})"
    return str(label)


def _shorten(words: str) -> str:
    return words if len(words) <= _LONGEST else f"{words[: _LONGEST - 15]}...{words[-12:]}"


def quote(label: Any) -> str:
    """A value for a message: short, on one line, with text in quotes."""
    if isinstance(label, float):
        return show_number(label, 6)
    return _shorten(repr(label)) if isinstance(label, str) else show(label)


def show(label: Any, *, short: bool = True) -> str:
    """A value or a column name for display: in quotes only where it would be misread bare."""
    if isinstance(label, tuple):
        return ", ".join(show(part, short=short) for part in label)
    if label is None:
        return "missing"
    if isinstance(label, pd.Timestamp):
        midnight = not (label.hour or label.minute or label.second or label.microsecond)
        return str(label).partition(" ")[0] if midnight and not label.nanosecond else str(label)
    words = str(label)
    if not words or words != words.strip() or not words.isprintable():
        words = repr(words)
    return _shorten(words) if short else words


def show_number(number: Number, digits: int) -> str:
    """In this many significant digits, but with all those before the point."""
    if abs(number) < 1e21 and number == int(number):
        return str(int(number))
    if abs(number) < 1e15:
        digits = max(digits, len(str(int(abs(number)))) + 1)
    return f"{number:.{digits}g}"


def to_public_digits(number: float) -> float:
    """Rounded so far that it may be stored, though it was one row's own."""
    return float(f"{number:.{PUBLIC_DIGITS}g}")


def is_public(label: Any) -> bool:
    """Whether it identifies nobody, as a boolean, a short number or a code such as -9999."""
    if not isinstance(label, int | float):
        return False
    return to_public_digits(label) == label or set(f"{abs(label):.15g}") == {"9"}


def show_time(number: Number, kind: str, zone: str | None) -> str:
    if kind == TIME and not 0 <= number < NANOSECONDS["D"]:
        return "00:00:00" if number < 0 else "24:00:00"
    try:
        return show(from_number(number, kind, zone)).removeprefix("0 days ")
    except (OverflowError, ValueError, NotImplementedError):  # a far edge that pandas can't hold
        return f"{number / 1e9:.6g} s"


def show_name(name: Any, *, short: bool = True) -> str:
    """A column's name for display. A Series need not have one."""
    return "values" if name is None else show(name, short=short)


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c", or "a, b, c, d and 7 more"."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
