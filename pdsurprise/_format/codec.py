"""Labels and column names to strict JSON and back, exactly."""

import datetime as dt
import json
import math
import re
from typing import Any

import numpy as np
import pandas as pd

from .._bins.axes import Digest
from .._values import scalars

_SAFE_INTEGER = 2**53  # JavaScript and jq round integers beyond this
_INSTANT = re.compile(r"(-?\d+-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?")


def write_time(nanoseconds: int) -> str:
    """ISO 8601, for any year."""
    seconds, fraction = divmod(nanoseconds, 10**9)
    return f"{np.datetime64(seconds, 's')}{f'.{fraction:09d}'.rstrip('0') if fraction else ''}"


def read_time(text: object) -> int:
    match = _INSTANT.fullmatch(text) if isinstance(text, str) else None
    if match is None:
        raise ValueError(f"{_brief(text)} is not a time stamp")
    seconds = int(np.datetime64(match[1], "s").astype(np.int64))
    return seconds * 10**9 + int((match[2] or "").ljust(9, "0"))


def encode(value: Any) -> Any:
    """What JSON can hold stays as it is. Anything else becomes `{tag: content}`."""
    if isinstance(value, Digest):
        return {"sha256": value.hex}
    if isinstance(value, dt.date) and not isinstance(value, dt.datetime):
        return {"date": value.isoformat()}
    if isinstance(value, tuple):
        return {"tuple": [encode(part) for part in value]}
    if not isinstance(value, pd.Timestamp):  # which keeps its zone in the hour that comes twice
        value = scalars.canonical(value)
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        return value if abs(value) <= _SAFE_INTEGER else {"int": str(value)}
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, pd.Timestamp):
        zone = scalars.zone_name(value.tz)
        return {"timestamp": [write_time(int(scalars.to_number(value))), zone]}
    if isinstance(value, pd.Timedelta):
        return {"nanoseconds": str(scalars.to_number(value))}
    if isinstance(value, pd.Period):
        return {"period": [value.ordinal, value.freqstr]}
    if isinstance(value, pd.Interval):
        return {"interval": [encode(value.left), encode(value.right), value.closed]}
    if isinstance(value, dt.time):
        return {"time": value.isoformat()}
    return {"bytes": value.hex()}


def decode(data: Any, *, in_own_zone: bool = False) -> Any:
    """A canonical time stamp may be in UTC, so a batch's date is read `in_own_zone`."""
    if type(data) is str:  # as nearly all names and labels are
        return data
    match data:
        case None | str() | bool() | int():
            return scalars.canonical(data)
        case float() if math.isfinite(data):
            return data
        case dict() if len(data) == 1:
            try:
                return _decode_tagged(data, in_own_zone)
            except (ArithmeticError, LookupError, TypeError, ValueError) as error:
                raise ValueError(f"{_brief(data)} is not a value ({error})") from None
    raise ValueError(f"{_brief(data)} is not a value")


def _decode_tagged(data: dict[Any, Any], in_own_zone: bool) -> Any:
    match data:
        case {"sha256": str(digits)} if re.fullmatch("[0-9a-f]{6,64}", digits):
            return Digest(digits)
        case {"int": str(digits)}:
            return scalars.canonical(int(digits))
        case {"float": "inf" | "-inf" as word}:
            return float(word)
        case {"tuple": [*parts]}:
            return tuple(map(decode, parts))
        case {"date": str(text)}:
            return dt.date.fromisoformat(text)
        case {"timestamp": [text, None | str() as zone]}:
            kind = scalars.INSTANT if zone else scalars.TIMESTAMP
            stamp = scalars.from_number(read_time(text), kind, read_zone(zone))
            return stamp if in_own_zone else scalars.canonical(stamp)
        case {"nanoseconds": str(digits)}:
            return scalars.from_number(int(digits), scalars.DURATION)
        case {"period": [int(ordinal), str(freq)]}:
            return pd.Period(ordinal=ordinal, freq=freq)
        case {"interval": [left, right, "left" | "right" | "both" | "neither" as closed]}:
            return pd.Interval(decode(left), decode(right), closed)
        case {"time": str(text)}:
            return dt.time.fromisoformat(text)
        case {"bytes": str(digits)}:
            return bytes.fromhex(digits)
    raise ValueError("unknown tag or content")


def read_zone(zone: object) -> str | None:
    """A zone's name, checked. pandas would open any file that follows "dateutil/"."""
    if zone is None:
        return None
    try:
        if isinstance(zone, str) and zone and not zone.startswith("dateutil/"):
            pd.Timestamp(0, tz=zone)
            return zone
    except (LookupError, OSError, TypeError, ValueError):
        pass
    raise ValueError(f"{_brief(zone)} is not a time zone")


def _brief(data: object) -> str:
    return repr(data)[:60]


def dumps(data: Any, indent: str = "") -> str:
    """JSON with a line for each field and each record, so that a diff shows what moved."""
    inner = indent + " "
    if isinstance(data, dict) and ("checksum" in data or "binned" in data):  # a slice's column
        return json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    if isinstance(data, dict) and len(data) > 1:
        lines = [f"{inner}{json.dumps(key)}: {dumps(value, inner)}" for key, value in data.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(data, list) and any(
        isinstance(x, list) or (isinstance(x, dict) and len(x) > 1) for x in data
    ):
        return "[\n" + ",\n".join(inner + dumps(item, inner) for item in data) + f"\n{indent}]"
    return json.dumps(data, ensure_ascii=False, allow_nan=False)
