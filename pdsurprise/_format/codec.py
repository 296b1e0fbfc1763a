"""Single values to strict JSON and back, exactly.

Readers take fields as if the file were sound. Whatever that raises, `within` turns into a
ValueError that names the place. So they `require` only what could otherwise go unnoticed.
"""

import datetime as dt
import json
import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .._bins.axes import Digest
from .._values import errors, scalars

Part = TypeVar("Part")

MOST_COUNTED = 2**53
"""Beyond this, a float can't tell one count from the next, and JavaScript and jq round integers."""
STAMPS = (scalars.TIMESTAMP, scalars.INSTANT)
"""The kinds that are written as ISO 8601, and have a time of day."""
_INSTANT = re.compile(r"(-?\d+-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?")
_DAMAGE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)
_dumps_line = partial(json.dumps, ensure_ascii=False, allow_nan=False)
dumps_tightly = partial(_dumps_line, separators=(",", ":"))


@contextmanager
def within(place: str = "", name: Hashable = ...) -> Iterator[None]:
    """Make any error a ValueError with this place at its head. Places nest, the outermost first.

    A place may have a `name`. The only one whose name is None is a Series.
    """
    try:
        yield
    except _DAMAGE as error:
        cause = str(error).rstrip(".")
        if isinstance(error, KeyError):
            cause += " is missing"
        elif not isinstance(error, ValueError):
            cause = f"a field has the wrong form ({cause})"
        if name is not ...:
            place = "the Series" if name is None else f"{place} {scalars.quote(name)}"
        raise ValueError(f"in {place}, {cause}" if place else cause) from None


def read_together(
    read: Callable[[list[Any]], Iterable[Part]],
    items: list[Any],
    place: str,
    names: Iterable[Hashable],
) -> list[Part]:
    """All at once, for speed. If that fails, one by one, so that the error can name the place."""
    try:
        return list(read(items))
    except _DAMAGE:
        for item, name in zip(items, names, strict=False):
            with within(place, name):
                list(read([item]))
        raise


def require(condition: object, cause: str) -> None:
    if not condition:
        raise ValueError(cause)


def field(data: Any, name: str, kind: type[Part]) -> Part:
    """For a field that is kept as it is, so that reading it wouldn't show a wrong type."""
    value = data[name]
    if type(value) is not kind:
        raise ValueError(f'"{name}" is not of type {kind.__name__}')
    return value


def read_counts(saved: Iterable[Any], fractions: bool = False) -> list[Any]:
    counts = list(saved)
    types = (int, float) if fractions else (int,)
    for count in counts:
        if type(count) not in types or not 0 <= count <= MOST_COUNTED:
            raise ValueError("a count is negative, too large or not whole")
    return counts


def read_kind(data: Any) -> Any:
    require(scalars.is_kind(data["kind"]), "its kind is unknown")
    return data["kind"]


def write_time(nanoseconds: int) -> str:
    """ISO 8601, for any year."""
    seconds, fraction = divmod(nanoseconds, 10**9)
    return f"{np.datetime64(seconds, 's')}{f'.{fraction:09d}'.rstrip('0') if fraction else ''}"


def read_time(text: str) -> int:
    match = _INSTANT.fullmatch(text)
    if match is None:
        raise ValueError(f"{text!r:.60} is not a time stamp")
    seconds = int(np.datetime64(match[1], "s").astype(np.int64))
    return seconds * 10**9 + int((match[2] or "").ljust(9, "0"))


def encode(value: Any) -> Any:
    """What JSON can hold stays as it is. Anything else becomes `{tag: content}`."""
    match value:
        case Digest():
            return {"sha256": value.hex}
        case dt.date() if not isinstance(value, dt.datetime):
            return {"date": value.isoformat()}
        case tuple():
            return {"tuple": [*map(encode, value)]}
    # A time stamp keeps its zone in the hour that comes twice.
    value = value if isinstance(value, pd.Timestamp) else scalars.canonical(value)
    match value:
        case int() if abs(value) > MOST_COUNTED:
            return {"int": str(value)}
        case float() if math.isinf(value):
            return {"float": str(value)}
        case str() | int() | float() | None:
            return value
        case pd.Timestamp():
            zone = scalars.zone_name(value.tz)
            return {"timestamp": [write_time(int(scalars.to_number(value))), zone]}
        case pd.Timedelta():
            return {"nanoseconds": str(scalars.to_number(value))}
        case pd.Period():
            return {"period": [value.ordinal, value.freqstr]}
        case pd.Interval():
            return {"interval": [encode(value.left), encode(value.right), value.closed]}
        case dt.time():
            return {"time": value.isoformat()}
    return {"bytes": value.hex()}


def decode(data: Any) -> Any:
    match data:
        case str() | None:
            return data
        case int():
            return scalars.canonical(data)
        case float() if math.isfinite(data):
            return data
        case {"timestamp": _}:
            return scalars.canonical(read_stamp(data))
        case {"sha256": digits} if re.fullmatch("[0-9a-f]{6,64}", digits):
            return Digest(digits)
        case {"int": str(digits)}:
            return scalars.canonical(int(digits))
        case {"float": "inf" | "-inf" as word}:
            return float(word)
        case {"tuple": [*parts]}:
            return tuple(map(decode, parts))
        case {"date": text}:
            return dt.date.fromisoformat(text)
        case {"nanoseconds": str(digits)}:
            return scalars.from_number(int(digits), scalars.DURATION)
        case {"period": [int(ordinal), str(freq)]}:
            return pd.Period(ordinal=ordinal, freq=freq)
        case {"interval": [left, right, closed]}:
            return pd.Interval(decode(left), decode(right), closed)
        case {"time": text}:
            return dt.time.fromisoformat(text)
        case {"bytes": digits}:
            return bytes.fromhex(digits)
    raise ValueError(f"{data!r:.60} is not a value")


def read_value(data: object) -> Any:
    return scalars.canonical(decode(data))


def read_stamp(data: Any) -> Any:
    """In its own zone, where a canonical time stamp may be in UTC."""
    text, zone = data["timestamp"]
    if zone is None:
        return scalars.from_number(read_time(text), scalars.TIMESTAMP)
    return scalars.from_number(read_time(text), scalars.INSTANT, read_zone(zone))


def read_key(data: object) -> Any:
    """That of a batch."""
    return read_stamp(data) if isinstance(data, dict) and "timestamp" in data else read_value(data)


def read_names(data: Any, name: str) -> list[Hashable]:
    return [*map(decode, field(data, name, list))]


def read_labels(data: Any, kind: str) -> list[Any]:
    saved = field(data, "labels", list)
    if kind == scalars.TEXT and set(map(type, saved)) <= {str}:  # as nearly all labels are
        return list(saved)
    labels = [x if isinstance(x, Digest) else scalars.canonical(x) for x in map(decode, saved)]
    for own_kind in {scalars.kind_of(x) for x in labels if not isinstance(x, Digest)}:
        agrees = errors.kinds_agree(own_kind, kind, as_labels=True)
        require(agrees and None not in labels, "a label is null, or not of the column's kind")
    return labels


def read_zone(zone: Any) -> Any:
    """A zone's name or None, checked. pandas would open any file that follows "dateutil/"."""
    if zone is None:
        return None
    with suppress(OSError, *_DAMAGE):
        if zone and not zone.startswith("dateutil/"):
            pd.Timestamp(0, tz=zone)
            return zone
    raise ValueError(f"{zone!r:.60} is not a time zone")


def dumps(data: Any, indent: str = "") -> str:
    """JSON with a line for each field and each record, so that a diff shows what moved."""
    inner = indent + " "
    if isinstance(data, dict) and len(data) > 1:
        if "checksum" in data or "binned" in data:  # a slice's column
            return dumps_tightly(data)
        lines = [f"{inner}{json.dumps(key)}: {dumps(value, inner)}" for key, value in data.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(data, list) and any(
        isinstance(x, list) or (isinstance(x, dict) and len(x) > 1) for x in data
    ):
        return "[\n" + ",\n".join(inner + dumps(item, inner) for item in data) + f"\n{indent}]"
    return _dumps_line(data)
