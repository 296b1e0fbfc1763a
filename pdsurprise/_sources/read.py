"""Read a pandas column of any dtype, or a table of counts, as plain values."""

import math
import numbers
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .._constants import FEW
from .._values import scalars
from .._values.column import Column, Labels, Numbers
from .._values.kernels import Array
from .._values.scalars import (
    BOOLEAN,
    DURATION,
    INSTANT,
    NANOSECONDS,
    NUMBER,
    PERIOD,
    TEXT,
    TIMESTAMP,
)

PandasValues: TypeAlias = "pd.Series[Any] | pd.api.extensions.ExtensionArray | Array"

BareValues: TypeAlias = "Array | pd.Index[Any] | pd.api.extensions.ExtensionArray"
"""Rows without an index or a frame around them."""

_ARRAYS = (np.ndarray, pd.Index, pd.api.extensions.ExtensionArray)
_PLAIN = (np.dtype, pd.SparseDtype)
_NAT = np.iinfo(np.int64).min
_MEASURED = ("floating", "decimal", "mixed-integer-float")  # numbers, even as categories
_SAMPLE = 1000  # cells that tell how a column of objects is best counted
_ROUNDING = 1e-6  # how far from 1 probabilities may sum: float32 shares get this close


def read(column: PandasValues, *, per_row: bool = False) -> Column:
    """The column's values. Labels come as a table of counts, which is faster, unless `per_row`."""
    dtype = column.dtype
    array: Any = column.array if isinstance(column, pd.Series) else column
    if isinstance(dtype, _PLAIN):
        return _from_numpy(np.asarray(array), per_row)
    if isinstance(dtype, pd.StringDtype) and dtype.storage != "python":
        return _from_arrow_text(array, per_row)
    if isinstance(dtype, pd.CategoricalDtype):
        labels = _labels(array.categories.tolist(), array.codes, per_row)
        labels.categorical = array.categories.inferred_type not in _MEASURED
        return labels
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _from_ticks(array.to_numpy(f"M8[{dtype.unit}]"), scalars.zone_name(dtype.tz))
    if isinstance(dtype, pd.PeriodDtype):
        periods = pd.PeriodIndex(array)
        return _from_integers(f"{PERIOD}[{periods.freqstr}]", periods.asi8, periods.asi8 != _NAT)
    if isinstance(dtype, pd.ArrowDtype):
        return _from_arrow(array, dtype.pyarrow_dtype, per_row)
    return _from_extension(array, per_row)


def effort(column: PandasValues) -> int:
    """The work of counting it, as so many numbers. Arrow hashes text a few times more slowly."""
    return len(column) * (4 if isinstance(column.dtype, pd.StringDtype) else 1)


def _from_numpy(array: Array, per_row: bool) -> Column:
    kind = array.dtype.kind
    if kind in "fiu":
        # The kernels take only the usual widths, in the machine's byte order.
        if array.itemsize > 8 or array.dtype == np.float16 or not array.dtype.isnative:
            array = array.astype(f"{kind}8")
        return Numbers(NUMBER, array)
    if kind in "mM":
        return _from_ticks(array, None)
    if kind == "b":
        return _from_booleans(array, None, per_row)
    return _from_objects(array.astype(object, copy=False), per_row)


def _from_extension(column: Any, per_row: bool) -> Column:
    kind = column.dtype.kind
    if kind == "f":  # a real NaN among these is not always isna(), so every null becomes NaN
        return Numbers(NUMBER, column.to_numpy(np.float64, na_value=np.nan))
    if kind not in "iub":
        return _from_objects(column.to_numpy(object), per_row)
    valid = ~np.asarray(column.isna())
    if kind == "b":
        return _from_booleans(column.to_numpy(bool, na_value=False), valid, per_row)
    return _from_integers(NUMBER, column.to_numpy(f"{kind}8", na_value=0), valid)


def _from_integers(kind: str, array: Array, valid: Array) -> Numbers:
    return Numbers(kind, array, None if valid.all() else valid)


def _from_ticks(array: Array, zone: str | None) -> Numbers:
    ticks = array.view(np.int64)
    if array.dtype.kind == "m":
        kind = DURATION
    elif zone:
        kind = INSTANT
    else:
        kind = TIMESTAMP
    values = _from_integers(kind, ticks, ticks != _NAT)
    values.scale = NANOSECONDS[np.datetime_data(array.dtype)[0]]
    values.zone = zone
    return values


def _from_booleans(array: Array, valid: Array | None, per_row: bool) -> Labels:
    """`array` is false where it isn't valid."""
    if per_row:
        codes = array.astype(np.int8) if valid is None else np.where(valid, array, np.int8(-1))
        return _labels([False, True], codes, per_row)
    present = len(array) if valid is None else np.count_nonzero(valid)
    true = np.count_nonzero(array)
    rows = np.array([len(array) - present, present - true, true])
    return _labels([False, True], np.arange(-1, 2), per_row, rows)


def _from_arrow(column: Any, arrow_type: Any, per_row: bool) -> Column:
    import pyarrow as pa

    chunks = column.__arrow_array__()
    if pa.types.is_dictionary(arrow_type):  # decoding also brings out nulls among its values
        inner = arrow_type.value_type
        plain = pd.arrays.ArrowExtensionArray(chunks.cast(inner))
        values = read(plain, per_row=per_row).as_labels()
        values.categorical = not (pa.types.is_floating(inner) or pa.types.is_decimal(inner))
        return values
    if getattr(arrow_type, "type_name", None) == "numeric":  # ADBC leaves Postgres's as text
        return _from_numpy(chunks.cast(pa.string()).cast(pa.float64()).to_numpy(), per_row)
    if pa.types.is_string(arrow_type) or pa.types.is_large_string(arrow_type):
        return _from_arrow_text(column, per_row)
    if column.dtype.kind in "mM":
        zone = getattr(arrow_type, "tz", None)
        return _from_ticks(chunks.to_numpy(), zone)
    if pa.types.is_nested(arrow_type) or column.dtype.kind not in "fiub":
        return _from_objects(np.fromiter(chunks.to_pylist(), object, len(chunks)), per_row)
    return _from_extension(column, per_row)


def _from_arrow_text(array: Any, per_row: bool) -> Labels:
    chunks = array.__arrow_array__()
    if per_row:
        encoded = chunks.dictionary_encode().combine_chunks()
        labels = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
        return Labels(TEXT if labels else None, labels, encoded.indices.fill_null(-1).to_numpy())
    distinct, rows = chunks.value_counts().flatten()
    labels = distinct.to_numpy(zero_copy_only=False).tolist()
    codes = np.arange(len(rows))
    if chunks.null_count:  # Arrow lists the null among the values
        codes = np.insert(codes[:-1], labels.index(None), -1)
        labels.remove(None)
    return Labels(TEXT if labels else None, labels, codes, rows.to_numpy())


def _from_objects(array: Array, per_row: bool) -> Column:
    """Python objects, by the fastest way that is right for them."""
    inferred = pd.api.types.infer_dtype(array[:100])
    if inferred == "floating" and pd.api.types.infer_dtype(array) == "floating":
        return Numbers(NUMBER, np.where(pd.isna(array), np.nan, array).astype(np.float64))
    # Equal cells tend to be one object when a reader made them. An object's address then counts
    # faster than its text, and equal objects are merged afterwards.
    if len(array) > _SAMPLE and len(set(map(id, array[:: len(array) // _SAMPLE]))) < _SAMPLE / 2:
        codes, addresses = pd.factorize(np.frombuffer(array.tobytes(), np.intp), size_hint=_SAMPLE)
        a_row_of_each = np.empty(len(addresses), np.intp)
        a_row_of_each[codes] = np.arange(len(codes))
        return _labels(array[a_row_of_each].tolist(), codes, per_row)

    if not per_row and pd.api.types.infer_dtype(array) == "string":
        table = pd.Series(array, dtype=object, copy=False).value_counts(sort=False, dropna=False)
        return _labels(table.index.tolist(), np.arange(len(table)), False, table.to_numpy())

    # Not pd.factorize, which takes "a\0b" and "a\0c" for one label. True and 1 stay apart for now.
    places: dict[Any, int] = {}
    looks_like_text = inferred == "string"
    cells = array if looks_like_text else zip(array, map(type, array), strict=True)
    try:
        codes = np.fromiter((places.setdefault(x, len(places)) for x in cells), np.intp)
    except TypeError:
        for cell in array:  # to name the one that can't be hashed
            scalars.canonical(cell)
        raise
    raw = list(places) if looks_like_text else [cell for cell, _ in places]
    return _labels(raw, codes, per_row)


def _labels(raw: list[Any], codes: Array, per_row: bool, weights: Array | None = None) -> Labels:
    """Labels from raw values that may be null, unused or equal. A code of -1 is a null too."""
    column = Labels(TEXT, raw, codes, weights)
    if not per_row:
        column = column.as_table()
    is_used = column.counts()[1:] > 0
    if set(map(type, raw)) == {str} and is_used.all() and len(set(raw)) == len(raw):
        return column  # which needs no work

    values = [
        scalars.canonical(value) if used else None
        for value, used in zip(raw, is_used.tolist(), strict=True)
    ]
    kinds = {scalars.kind_of(value) for value in values if value is not None}
    if {BOOLEAN, NUMBER} <= kinds:  # whichever comes first, True beside numbers is 1
        values = [int(value) if isinstance(value, bool) else value for value in values]

    # The new code of each raw value, and last that of a null, which an old code of -1 takes.
    places: dict[Any, int] = {None: -1}
    new_codes = np.array([*(places.setdefault(value, len(places) - 1) for value in values), -1])
    codes = new_codes.take(column.codes)
    column = Labels(scalars.common_kind(kinds), list(places)[1:], codes, column.weights)
    return column if per_row else column.as_table()


def is_table(other: object) -> bool:
    """Whether this is a `{value: number}`, as against a `{column: reference}`."""
    return isinstance(other, Mapping) and all(
        isinstance(weight, numbers.Number | Decimal | str | None) for weight in other.values()
    )


def read_table(table: Mapping[Any, Any]) -> tuple[Labels, bool]:
    """A table's values, and whether its numbers are exact probabilities and not counts."""
    for at, weight in enumerate(table.values(), 1):
        number = scalars.canonical(weight) if isinstance(weight, numbers.Real | Decimal) else None
        if number is None or not 0 <= number < math.inf:
            raise ValueError(
                "A table holds a count or a probability for each value, finite and not negative; "
                f"got {weight if number is not None else type(weight).__name__} as its number {at}."
            )
    weights = np.array(list(table.values()), dtype=np.float64)
    total = math.fsum(weights)
    exact = abs(total - 1) <= _ROUNDING
    if not exact and (not 0 < total <= 2**53 or (weights % 1).any()):
        raise ValueError(
            "A table holds probabilities that sum to 1, or whole counts of at least one row; "
            f"this one sums to {total:.9g}. Divide its numbers by their sum to make probabilities."
        )
    counts = weights / total if exact else weights.astype(np.int64)
    column = _labels(list(table), np.arange(len(table)), False, counts)
    column.categorical = exact  # a value between two of the table's is impossible, not near
    return column, exact


def as_series(data: Any) -> Any:
    """An array of rows as a Series that shares its memory, and anything else as it is."""
    if not isinstance(data, _ARRAYS):
        return data
    if isinstance(data, pd.MultiIndex):
        data = data.to_flat_index()
    if data.ndim != 1 or getattr(data.dtype, "names", None):
        raise ValueError(
            f"An array must hold one value for each row; got one of shape {data.shape} and dtype "
            f"{data.dtype}. Wrap a table in pd.DataFrame, or flatten a column with .ravel()."
        )
    return pd.Series(data, copy=False)


def refuse_tables(*sides: object) -> None:
    """Refuse Series that are tables of counts or probabilities, which would be read as rows."""
    series = [side for side in map(as_series, sides) if isinstance(side, pd.Series)]
    are_two_distributions = (
        len(series) == 2
        and all(_sums_to_one(_amounts(side)) for side in series)
        and series[0].index.equals(series[1].index)
    )
    if are_two_distributions or any(map(_is_table, series)):
        raise ValueError(
            "A Series or an array is read as rows, but this one looks like a table of counts or "
            "probabilities. Pass a table as .to_dict(), as in pdsurprise.compare(a.to_dict(), "
            "b.to_dict()), or as a frame with counts= or weights=, as in "
            "table.reset_index(name='n').surprise.entropy('index', weights='n'). If these really "
            "are rows, pass them with .to_frame()."
        )


def _amounts(series: "pd.Series[Any]") -> Array | None:
    """Its numbers, if they could be counts or probabilities."""
    if series.dtype.kind not in "iuf" or not 1 <= len(series) <= 100_000:
        return None
    amounts = series.to_numpy(np.float64, na_value=np.nan)
    return amounts if ((amounts >= 0) & (amounts < 2**53)).all() else None


def _sums_to_one(amounts: Array | None) -> bool:
    return amounts is not None and abs(amounts.sum() - 1) < _ROUNDING and amounts.max() < 1


def _is_table(series: "pd.Series[Any]") -> bool:
    """Whether its index holds values, and it holds their counts or probabilities."""
    index = series.index
    # These are the names that value_counts gives. Rows can have them too, and be sorted.
    named_as_counts = isinstance(series.name, str) and series.name in ("count", "proportion")
    labelled = index.dtype.kind != "M"  # rows are timed or numbered
    if index.dtype.kind in "iufm":  # value_counts names its index for the column that it counted
        labelled = named_as_counts and index.name is not None
    may_hold_values = labelled or (named_as_counts and not isinstance(index, pd.RangeIndex))
    if not may_hold_values:
        return False

    amounts = _amounts(series)
    if amounts is None or not index.is_unique:
        return False
    if _sums_to_one(amounts):
        return True
    if (amounts % 1).any():
        return False

    # Whole numbers may well be rows, so it takes two signs of a table.
    largest_first = named_as_counts and bool((np.diff(amounts) <= 0).all())
    short = len(index) <= FEW
    return sum([labelled, largest_first, short]) >= 2
