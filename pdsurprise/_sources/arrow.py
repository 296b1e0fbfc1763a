"""Turn Arrow columns, and those of polars, into the pandas Series that hold the same values."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

_INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])
_NOT_ARROW = ("Object", "Int128", "UInt128")  # polars exports an Object as its address


def to_series(column: Any) -> "pd.Series[Any]":
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        if str(column.dtype) in _NOT_ARROW:
            raise TypeError(
                f"polars' {column.dtype} can't be read. Cast it to Int64, Float64 or String, or "
                "leave it out of cols=."
            )
        # to_arrow joins the chunks of its Series, so clone it. Older polars drops an Enum's order.
        found = to_series(column.clone().to_arrow())
        return found.cat.as_ordered() if type(column.dtype).__name__ == "Enum" else found
    plain = _plain(column)
    kind = plain.type
    is_numpy = pa.types.is_floating(kind) or pa.types.is_timestamp(kind) or pa.types.is_date(kind)
    is_numpy |= pa.types.is_duration(kind) or pa.types.is_dictionary(kind)
    is_numpy |= not plain.null_count and (pa.types.is_integer(kind) or pa.types.is_boolean(kind))
    series: pd.Series[Any] = plain.to_pandas(
        date_as_object=False, types_mapper=None if is_numpy else pd.ArrowDtype
    )
    return series


def _plain(column: Any) -> Any:
    """The same values in a type that pandas reads, and reads fast."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        values = pa.large_string() if kind.value_type == pa.string_view() else kind.value_type
        column = column.cast(pa.dictionary(pa.int32(), values, kind.ordered))
        parts = getattr(column, "chunks", [column])
        has_nulls = pa.types.is_floating(values) or any(x.dictionary.null_count for x in parts)
        return column.cast(values) if has_nulls else column  # no category may be null, or NaN
    if kind in (pa.string_view(), pa.binary_view()):
        return column.cast(pa.large_string() if kind == pa.string_view() else pa.large_binary())
    if pa.types.is_decimal(kind) and kind.scale > 0:  # a direct cast misses the nearest float
        return column.cast(pa.large_string()).cast(pa.float64())
    return _duration(column) if pa.types.is_interval(kind) else column


def _duration(column: Any) -> Any:
    """DuckDB's INTERVAL is months, days and nanoseconds."""
    array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    parts = np.frombuffer(array.buffers()[1] or b"", _INTERVAL, len(array), 16 * array.offset)
    nulls = array.is_null().to_numpy(zero_copy_only=False)
    if parts["months"][~nulls].any():
        raise TypeError("an interval of months has no fixed length. Turn it into days or seconds.")
    micros = parts["days"].astype(np.int64) * 86_400 * 10**6 + parts["nanoseconds"] // 1000
    return pa.array(micros, pa.duration("us"), mask=nulls)
