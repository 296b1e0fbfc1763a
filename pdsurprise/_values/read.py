"""Read a pandas column of any dtype, or a table of counts, as plain values."""

import math
import numbers
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from .._arrays.kernels import Array
from . import scalars
from .scalars import BOOLEAN, DURATION, INSTANT, NANOSECONDS, NUMBER, PERIOD, TEXT, TIMESTAMP
from .values import Labels, Numbers, Values

_NAT = np.iinfo(np.int64).min
_MEASURED = ("floating", "decimal", "mixed-integer-float")  # numbers, even as categories
_SAMPLE = 1000  # cells that tell how a column of objects is best counted
_ROUNDING = 1e-6  # how far from 1 probabilities may sum: float32 shares get this close


def read(column: "pd.Series[Any]", *, per_row: bool = False) -> Values:
    """The column's values. With `per_row`, labels also remember which row holds which."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return _from_numpy(column.to_numpy(), per_row)
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_categories(column.array, per_row)
    if isinstance(dtype, pd.SparseDtype):
        return _from_numpy(np.asarray(column.array), per_row)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _from_ticks(column.to_numpy(f"M8[{dtype.unit}]"), scalars.zone_name(dtype.tz))
    if isinstance(dtype, pd.PeriodDtype):
        periods = pd.PeriodIndex(column)
        return _from_integers(f"{PERIOD}[{periods.freqstr}]", periods.asi8, periods.asi8 != _NAT)
    if isinstance(dtype, pd.ArrowDtype):
        return _from_arrow(column, dtype.pyarrow_dtype, per_row)
    if isinstance(dtype, pd.StringDtype) and dtype.storage != "python":
        return _from_arrow_text(column.array, per_row)
    return _from_extension(column, per_row)


def _from_numpy(array: Array, per_row: bool) -> Values:
    kind = array.dtype.kind
    if kind in "fiu":
        if array.itemsize > 8 or array.dtype == np.float16 or not array.dtype.isnative:
            array = array.astype(f"{kind}8")
        return Numbers(NUMBER, array)
    if kind in "mM":
        return _from_ticks(array, None)
    if kind == "b":
        return _from_booleans(array, None, per_row)
    return _from_objects(array.astype(object, copy=False), per_row)


def _from_extension(column: "pd.Series[Any]", per_row: bool) -> Values:
    kind = column.dtype.kind
    if kind == "f":  # a real NaN among these is not always isna(), so every null becomes NaN
        return Numbers(NUMBER, column.to_numpy(np.float64, na_value=np.nan))
    if kind not in "iub":
        return _from_objects(column.to_numpy(object), per_row)
    valid = ~np.asarray(column.array.isna())
    if kind == "b":
        return _from_booleans(column.to_numpy(bool, na_value=False), valid, per_row)
    return _from_integers(NUMBER, column.to_numpy(f"{kind}8", na_value=0), valid)


def _from_integers(kind: str, array: Array, valid: Array) -> Numbers:
    return Numbers(kind, array, None if valid.all() else valid)


def _from_ticks(array: Array, zone: str | None) -> Numbers:
    ticks = array.view(np.int64)
    kind = DURATION if array.dtype.kind == "m" else INSTANT if zone else TIMESTAMP
    values = _from_integers(kind, ticks, ticks != _NAT)
    values.scale, values.zone = NANOSECONDS[np.datetime_data(array.dtype)[0]], zone
    return values


def _from_booleans(array: Array, valid: Array | None, per_row: bool) -> Labels:
    present = len(array) if valid is None else int(np.count_nonzero(valid))
    true = int(np.count_nonzero(array))
    codes = None
    if per_row:
        codes = array.astype(np.intp) if valid is None else np.where(valid, array, -1)
    values = _tidy([False, True], np.array([present - true, true]), codes, len(array) - present)
    values.kind = values.kind and BOOLEAN
    return values


def _from_arrow(column: "pd.Series[Any]", arrow_type: Any, per_row: bool) -> Values:
    import pyarrow as pa

    array: Any = column.array
    chunks = array.__arrow_array__()
    if pa.types.is_dictionary(arrow_type):  # decoding also brings out nulls among its values
        inner = arrow_type.value_type
        plain = pd.Series(pd.arrays.ArrowExtensionArray(chunks.cast(inner)))
        values = read(plain, per_row=per_row).as_labels()
        values.categorical = not (pa.types.is_floating(inner) or pa.types.is_decimal(inner))
        return values
    if pa.types.is_string(arrow_type) or pa.types.is_large_string(arrow_type):
        return _from_arrow_text(array, per_row)
    if column.dtype.kind in "mM":
        zone = getattr(arrow_type, "tz", None)
        return _from_ticks(chunks.to_numpy(), zone)
    if pa.types.is_nested(arrow_type) or column.dtype.kind not in "fiub":
        return _from_objects(np.fromiter(chunks.to_pylist(), object, len(chunks)), per_row)
    return _from_extension(column, per_row)


def _from_arrow_text(array: Any, per_row: bool) -> Labels:
    if per_row:
        codes, distinct = array.factorize()
        labels = distinct.__arrow_array__().to_pylist()
        return Labels.of_codes(TEXT if labels else None, labels, codes)
    chunks = array.__arrow_array__()
    labels, counts = chunks.value_counts().flatten()
    labels, counts = labels.to_numpy(zero_copy_only=False).tolist(), counts.to_numpy()
    if chunks.null_count:
        counts = np.delete(counts, labels.index(None))
        labels.remove(None)
    return Labels(TEXT if labels else None, labels, counts, chunks.null_count)


def _from_categories(array: Any, per_row: bool) -> Labels:
    values = Labels.of_codes(None, array.categories.tolist(), array.codes)
    codes = array.codes.astype(np.intp) if per_row else None
    values = _tidy(values.labels, values.counts, codes, values.nulls)
    values.categorical = array.categories.inferred_type not in _MEASURED
    return values


def _from_objects(array: Array, per_row: bool) -> Values:
    inferred = pd.api.types.infer_dtype(array[:100])
    if inferred == "floating" and pd.api.types.infer_dtype(array) == "floating":
        return Numbers(NUMBER, np.where(pd.isna(array), np.nan, array).astype(np.float64))
    if len(array) > _SAMPLE and len(set(map(id, array[:: len(array) // _SAMPLE]))) < _SAMPLE / 2:
        # Readers reuse one object for equal cells, and its address counts faster than its text.
        codes, addresses = pd.factorize(np.frombuffer(array.tobytes(), np.intp), size_hint=_SAMPLE)
        holders = np.empty(len(addresses), np.intp)
        holders[codes] = np.arange(len(codes))
        return _merge(array[holders].tolist(), np.bincount(codes), codes if per_row else None)
    if not per_row and pd.api.types.infer_dtype(array) == "string":
        counts = pd.Series(array, dtype=object, copy=False).value_counts(sort=False, dropna=False)
        return _tidy(counts.index.tolist(), counts.to_numpy(), None)
    # Not pd.factorize, which takes "a\0b" and "a\0c" for one label.
    places: dict[Any, int] = {}
    try:
        codes = np.fromiter((places.setdefault(x, len(places)) for x in array), np.intp)
    except TypeError:
        for cell in array:
            scalars.canonical(cell)  # raises, naming the cell that can't be hashed
        raise
    return _tidy(list(places), np.bincount(codes), codes if per_row else None)


def _tidy(raw: list[Any], counts: Array, codes: Array | None, nulls: float = 0) -> Labels:
    """Labels from distinct raw values, which need no work if all are text in use."""
    if set(map(type, raw)) == {str} and counts.all():
        return Labels(TEXT, raw, counts, nulls, codes)
    return _merge(raw, counts, codes, nulls)


def _merge(raw: list[Any], counts: Array, codes: Array | None, nulls: float = 0) -> Labels:
    """Labels from raw values, some of which may be null, unused or equal to another."""
    places: dict[Any, int] = {None: -1}
    moves = np.array(
        [
            places.setdefault(scalars.canonical(value), len(places) - 1) if count else -1
            for value, count in zip(raw, counts.tolist(), strict=True)
        ]
        + [-1]
    )
    labels = list(places)[1:]
    totals = np.bincount(moves[:-1] + 1, counts, len(places)).astype(counts.dtype)
    return Labels(
        scalars.common_kind(map(scalars.kind_of, labels)),
        labels,
        totals[1:],
        nulls + totals[0].item(),
        None if codes is None else moves.take(codes),
    )


def is_table(other: object) -> bool:
    """Whether this is a `{value: number}`, as against a `{column: reference}`."""
    return isinstance(other, Mapping) and all(
        isinstance(weight, numbers.Number | Decimal | str | None) for weight in other.values()
    )


def read_table(table: Mapping[Any, Any]) -> tuple[Labels, bool]:
    """A table's values, and whether its numbers are exact probabilities and not counts."""
    for value, weight in table.items():
        if not isinstance(weight, numbers.Real | Decimal) or not 0 <= float(weight) < math.inf:
            raise ValueError(
                "A table holds a count or a probability for each value, finite and not negative; "
                f"got {scalars.quote(weight)} for {scalars.quote(value)}."
            )
    weights = np.array(list(table.values()), dtype=np.float64)
    total = math.fsum(weights)
    exact = abs(total - 1) <= _ROUNDING
    if not exact and (not 0 < total <= 2**53 or (weights % 1).any()):
        raise ValueError(
            "A table holds probabilities that sum to 1, or whole counts of at least one row; "
            f"this one sums to {total:.9g}. Divide its numbers by their sum to make probabilities."
        )
    values = _tidy(list(table), weights / total if exact else weights.astype(np.int64), None)
    values.categorical = exact  # a value between two of the table's is impossible, not near
    return values, exact
