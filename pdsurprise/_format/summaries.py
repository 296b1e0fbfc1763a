"""One batch's summary as plain data, and back. It needs no other batch to be read."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._bins.digests import DIGESTS, ShortDigest, short_digests
from .._constants import MOST_SEGMENTS, POOL_BINS
from .._summaries.batch import BatchSummary, Times
from .._summaries.columns import ColumnSummary
from .._summaries.hashes import Fingerprint, Repeats
from .._summaries.labels import CLASSES, LONGEST, NO_CELLS, Cells, LabelSummary
from .._summaries.numbers import NumberSummary
from .._summaries.pairs import NO_PAIRS, STRONGEST, Pairs
from .._summaries.sketch import INFINITY, Sketch, bucket_tops, to_keys
from .._values import errors, scalars
from .._values.kernels import Array
from .codec import decode, encode, read_zone
from .fields import field, read_counts, require, within
from .packing import gaps, pack, pack_cells, require_counts, unpack, unpack_cells, unpack_counts

_SHAPES = (LONGEST + 1) * CLASSES
_WIDEST_SHIFT = 62


def write_batch(batch: BatchSummary, names: Iterable[Hashable]) -> dict[str, Any]:
    """Its columns stand in the order of `names`. Those of nulls are left out."""
    data: dict[str, Any] = {"key": encode(batch.key), "date": encode(batch.date)}
    if list(batch.segments) != [()]:
        data["segments"] = [[encode(part) for part in key] for key in batch.segments]
    data["rows"] = batch.rows.tolist()
    if batch.is_old:
        data["old"] = True
    if batch.is_accepted:
        data["accepted"] = True
    if times := batch.times:
        ends = {"first": encode(times.first), "last": encode(times.last)}
        data["times"] = {**ends, "hours": pack(times.hours)}
    if batch.undated:
        data["undated"] = batch.undated
    if batch.repeats:
        data["repeats"] = list(batch.repeats)
    if fingerprint := batch.fingerprint:
        data["fingerprint"] = _write_fingerprint(fingerprint)
    if (pairs := batch.pairs).names:
        data["pairs"] = {
            "columns": [encode(name) for name in pairs.names],
            "rows": pairs.rows,
            "strengths": pack_cells(pairs.strengths, len(pairs.names)),
            "nulls": pack_cells(pairs.nulls, len(pairs.names)),
        }
    data["columns"] = [
        _write_column(batch, name) for name in names if batch.values(name) or name in batch.binned
    ]
    return data


def read_batch(data: Any, levels: int) -> BatchSummary:
    """`levels` is the number of keys that make a segment."""
    key, date = _value(field(data, "key")), field(data, "date")
    date = None if date is None else _stamp(date)
    is_accepted = "accepted" in data and field(data, "accepted", bool)
    if not field(data, "rows", list):
        return replace(BatchSummary.empty(key, date), is_accepted=is_accepted)
    segments = (
        [_segment(each, levels) for each in field(data, "segments", list)] if levels else [()]
    )
    rows = require_counts(np.array(read_counts(data, "rows"), np.int64), "rows", least=1)
    require(len(set(segments)) == len(segments) == len(rows), "its rows and segments disagree")
    require(len(rows) <= MOST_SEGMENTS, "it has too many segments")

    columns: dict[Hashable, ColumnSummary | None] = {}
    binned = {}
    for item in field(data, "columns", list):
        name = decode(field(item, "name"))
        with within(f"column {scalars.quote(name)}"):
            require(name not in columns, "it appears twice")
            columns[name] = _read_column(item, rows) if "kind" in item else None
            if "binned" in item:
                binned[name] = _read_binned(item["binned"])
    return BatchSummary(
        segments,
        rows,
        columns,
        key=key,
        date=date,
        undated=_count(data, "undated", rows.sum()) if "undated" in data else 0,
        times=_read_times(data["times"]) if "times" in data else None,
        repeats=_read_repeats(data) if "repeats" in data else None,
        fingerprint=_read_fingerprint(data["fingerprint"]) if "fingerprint" in data else None,
        pairs=_read_pairs(data["pairs"]) if "pairs" in data else NO_PAIRS,
        binned=binned,
        is_old="old" in data and field(data, "old", bool),
        is_accepted=is_accepted,
    )


def _value(data: object) -> Any:
    return scalars.canonical(decode(data))


def _segment(data: object, levels: int) -> tuple[Any, ...]:
    if not isinstance(data, list) or len(data) != levels:
        raise ValueError("a segment has not a value for each key")
    return tuple(map(_value, data))


def _stamp(data: object) -> pd.Timestamp:
    stamp = decode(data)
    if not isinstance(stamp, pd.Timestamp):
        raise ValueError("a date is not a time stamp")
    return stamp


def _count(data: object, name: str, most: float = 2**53) -> int:
    count: int = field(data, name, int)
    require(0 <= count <= most, f'"{name}" is negative, or too large')
    return count


def _read_times(data: object) -> Times:
    first, last = _stamp(field(data, "first")), _stamp(field(data, "last"))
    require(first <= last, "its last time is before its first")
    return Times(first, last, unpack_counts(data, "hours", 24))


def _read_repeats(data: object) -> Repeats:
    counts = read_counts(data, "repeats")
    require(len(counts) == len(Repeats._fields), '"repeats" has not three counts')
    return Repeats(*counts)


def _write_fingerprint(fingerprint: Fingerprint) -> dict[str, Any]:
    return {"shift": fingerprint.shift, "hashes": pack(gaps(fingerprint.hashes))}


def _read_fingerprint(data: object) -> Fingerprint:
    steps = require_counts(unpack(data, "hashes"), "hashes")
    require(len(steps), '"hashes" is empty')
    return Fingerprint(_count(data, "shift", 63), steps.cumsum())


def _read_pairs(data: object) -> Pairs:
    names = [decode(name) for name in field(data, "columns", list)]
    rows = _count(data, "rows")
    strengths = unpack_cells(data, "strengths", len(names), len(names), least=0)
    nulls = unpack_cells(data, "nulls", len(names), len(names))
    require(len(set(names)) == len(names) > 0 < rows, "its pairs have no rows, or repeat a column")
    require((strengths.counts <= STRONGEST).all(), "a relation is too strong")
    return Pairs(names, rows, strengths, nulls)


def _read_binned(data: object) -> Mapping[str, Array]:
    if not isinstance(data, dict):
        raise ValueError('"binned" has no views')
    binnings = {}
    for binning in data:
        numbers = require_counts(unpack(data, binning), binning)
        require(len(numbers) > 1 and numbers[0] > 0, f'"{binning}" has no counts')
        binnings[binning] = numbers[1:].reshape(-1, numbers[0])
    return binnings


def _write_column(batch: BatchSummary, name: Hashable) -> dict[str, Any]:
    data = {"name": encode(name)}
    if column := batch.columns.get(name):
        values = column.values
        data |= {"kind": values.kind, "checksum": column.checksum, "repeats": list(column.repeats)}
        data["hidden"] = values.commonest_hidden
        data |= (
            _write_numbers(values) if isinstance(values, NumberSummary) else _write_labels(values)
        )
    if binnings := batch.binned.get(name):
        data["binned"] = {
            binning: pack(np.array([counts.shape[1]]), counts.ravel())
            for binning, counts in sorted(binnings.items())
        }
    return data


def _read_column(data: Any, rows: Array) -> ColumnSummary:
    kind = field(data, "kind", str)
    require(scalars.is_kind(kind), f"the kind {kind!r} is unknown")
    hidden = _count(data, "hidden", rows.sum())
    values: NumberSummary | LabelSummary
    if "sums" in data:
        values = _read_numbers(data, kind, len(rows), hidden)
        present = values.rows()
    else:
        values = _read_labels(data, kind, len(rows), hidden)
        present = values.rows(len(rows))
    require(present.any() and (present <= rows).all(), "it holds no values, or more than its rows")
    return ColumnSummary(values, _count(data, "checksum"), _read_repeats(data))


def _write_numbers(numbers: NumberSummary) -> dict[str, Any]:
    data: dict[str, Any] = {
        "sums": [None if math.isnan(x) else encode(x) for x in numbers.sums.tolist()],
        "round": [numbers.fractions, numbers.tens],
        "at_greatest": numbers.at_greatest,
    }
    if numbers.hours is not None:
        data |= {"zone": numbers.zone, "hours": pack(numbers.hours)}
    sketch, segments = numbers.sketch, len(numbers.sums)
    if len(exact := sketch.take(sketch.shifts == 0)):
        values, places = np.unique(exact.highs, return_inverse=True)
        data["values"] = [encode(value) for value in values.tolist()]
        data["counts"] = pack_cells(Cells(exact.segments, places, exact.counts), len(values))
    if len(buckets := sketch.take(sketch.shifts > 0)):
        shifts = np.zeros(segments, np.int64)
        shifts[buckets.segments] = buckets.shifts
        sizes = np.bincount(buckets.segments, minlength=segments)
        numbered = (buckets.tops - 1) >> buckets.shifts
        data["buckets"] = pack(shifts, sizes, gaps(numbered), buckets.counts)
    return data


def _read_numbers(data: Any, kind: str, segments: int, hidden: int) -> NumberSummary:
    require(scalars.has_order(kind) and kind != scalars.BOOLEAN, f"{kind} has no sums")
    sums = np.array([np.nan if x is None else _number(x) for x in field(data, "sums", list)], float)
    require(len(sums) == segments, "it has not a sum for each segment")
    parts = [_read_exact(data, segments)] if "values" in data else []
    parts += [_read_buckets(data, segments)] if "buckets" in data else []
    require(parts, "it holds no values")
    sketch = Sketch.join(parts)
    fractions, tens = read_counts(data, "round")
    if kind != scalars.NUMBER:
        require((abs(sketch.tops) < INFINITY).all(), "a time is infinite")
    is_stamp = kind in (scalars.TIMESTAMP, scalars.INSTANT)
    hours = unpack_counts(data, "hours", 24) if is_stamp else None
    require(hours is None or hours.sum() == sketch.counts.sum(), "its hours and its rows disagree")
    numbers = NumberSummary(
        kind,
        sketch,
        sums,
        fractions,
        tens,
        _count(data, "at_greatest"),
        hidden,
        read_zone(field(data, "zone")) if is_stamp else None,
        hours,
        is_detailed=False,
    )
    exact = sketch.highs[sketch.shifts == 0]
    require(fractions or (np.floor(exact) == exact).all(), "a whole number has a fraction")
    return numbers


def _number(data: object) -> float:
    number = decode(data)
    require(type(number) in (int, float), "a value is not a number")
    return float(number)


def _read_exact(data: object, segments: int) -> Sketch:
    values = np.array([_number(value) for value in field(data, "values", list)])
    groups, places, counts = unpack_cells(data, "counts", segments, len(values))
    return Sketch(groups, to_keys(values)[places], np.zeros(len(places), np.int8), counts)


def _read_buckets(data: object, segments: int) -> Sketch:
    shifts, sizes, rest = np.split(unpack(data, "buckets"), [segments, 2 * segments])
    is_whole = len(sizes) == segments and 2 * require_counts(sizes, "buckets").sum() == len(rest)
    require(is_whole, '"buckets" has not a count for each bucket')
    shifts = shifts.repeat(sizes)
    require(((shifts > 0) & (shifts <= _WIDEST_SHIFT)).all(), "a bucket's shift is amiss")
    steps, counts = rest.reshape(2, -1)
    numbered = steps.cumsum()
    is_finite = (-INFINITY >> shifts <= numbered) & (numbered <= (INFINITY - 2) >> shifts)
    require(is_finite.all(), "a bucket lies beyond the floats")
    tops = bucket_tops(np.maximum(numbered << shifts, -INFINITY) + 1, shifts)
    counts = require_counts(counts, "buckets", least=1)
    return Sketch(np.arange(segments).repeat(sizes), tops, shifts.astype(np.int8), counts)


def _write_labels(labels: LabelSummary) -> dict[str, Any]:
    is_hidden = np.array([type(label) is ShortDigest for label in labels.labels], dtype=bool)
    data = {
        "labels": [encode(label) for label in labels.labels if type(label) is not ShortDigest],
        "digests": pack(gaps(labels.digests[is_hidden])),
        "counts": pack_cells(labels.listed, len(labels.labels)),
        "shapes": pack_cells(labels.shapes, _SHAPES),
        "formats": [list(item) for item in labels.formats().items()],
    }
    optional = {
        "pooled": pack_cells(labels.pooled, POOL_BINS),
        "order": list(labels.order),
        "measurements": labels.is_measurement,
        "fingerprint": labels.stored_fingerprint and _write_fingerprint(labels.stored_fingerprint),
    }
    return data | {name: value for name, value in optional.items() if value}


def _read_labels(data: Any, kind: str, segments: int, hidden: int) -> LabelSummary:
    clear = [_value(label) for label in field(data, "labels", list)]
    for label in clear:
        agrees = label is not None and errors.kinds_agree(
            scalars.kind_of(label), kind, as_labels=True
        )
        require(agrees, f"the label {scalars.quote(label)} is not of the column's kind")
    numbered = require_counts(unpack(data, "digests"), "digests").cumsum()
    labels = [*clear, *map(ShortDigest.numbered, numbered.tolist())]
    digests, order = np.unique(short_digests(labels), return_index=True)
    require(len(digests) == len(labels) and (digests < DIGESTS).all(), "a label repeats")

    listed = unpack_cells(data, "counts", segments, len(labels))
    pooled = unpack_cells(data, "pooled", segments, POOL_BINS) if "pooled" in data else NO_CELLS
    shapes = unpack_cells(data, "shapes", segments, _SHAPES)
    rows = [np.bincount(x.segments, x.counts, segments) for x in (listed, pooled, shapes)]
    require(np.array_equal(rows[0] + rows[1], rows[2]), "its labels and their shapes disagree")
    formats = dict(field(data, "formats", list))
    require({*map(type, formats)} <= {str}, "a format is not text")
    read_counts({"formats": list(formats.values())}, "formats")
    return LabelSummary(
        kind,
        [labels[at] for at in order.tolist()],
        digests,
        listed,
        pooled,
        shapes,
        hidden,
        formats,
        read_counts(data, "order") if "order" in data else (),
        "measurements" in data and field(data, "measurements", bool),
        _read_fingerprint(data["fingerprint"]) if "fingerprint" in data else None,
    )
