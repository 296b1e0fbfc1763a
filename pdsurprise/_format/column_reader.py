"""Read the summaries of stored columns.

A history holds hundreds of short ones, so they are read together: each step handles all of their
arrays end to end.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._bins.digests import DIGESTS, ShortDigest, short_digests
from .._constants import POOL_BINS
from .._summaries.columns import ColumnSummary, ValueSummary
from .._summaries.labels import SHAPE_CODES, LabelSummary
from .._summaries.numbers import NumberSummary
from .._summaries.sketch import INFINITY, Sketch, to_keys, tops_of_numbered
from .._values import errors, scalars
from .._values.kernels import Array
from .codec import decode, read_zone
from .fields import checked_counts, checked_kind, field, field_of_each, read_counts, require
from .packing import require_counts, unpack, unpack_cells, unpack_counts, unpack_hours
from .parts import (
    read_count_of_each,
    read_counts_of_each,
    read_fingerprints,
    read_optional,
    read_repeats,
    read_value,
)
from .ragged import Ragged

_WIDEST_SHIFT = 62


class StoredColumn(NamedTuple):
    data: Any
    rows: list[int]
    """Of each segment of its batch."""


def read_columns(columns: Sequence[StoredColumn]) -> list[ColumnSummary]:
    of_numbers = [column for column in columns if "sums" in column.data]
    of_labels = [column for column in columns if "sums" not in column.data]
    numbers = iter(_read_numbers(of_numbers) if of_numbers else ())
    labels = iter(_read_labels(of_labels) if of_labels else ())
    records = [column.data for column in columns]
    values: list[ValueSummary] = [
        next(numbers) if "sums" in data else next(labels) for data in records
    ]
    checksums = read_count_of_each(records, "checksum")
    return [*map(ColumnSummary, values, checksums, read_repeats(records))]


def _rows_of(columns: Sequence[StoredColumn]) -> Ragged:
    """A row for each column, with a value for each of its segments."""
    rows = [count for column in columns for count in column.rows]
    return Ragged(np.array(rows), np.array([len(column.rows) for column in columns]))


def _require_within_rows(present: Array, rows: Ragged) -> None:
    holds_values = Ragged(present, rows.sizes).sums().all()
    fits = (present <= rows.values).all()
    require(holds_values and fits, "it holds no values, or more than its rows")


def _read_kinds(records: Sequence[Any]) -> list[str]:
    kinds = field_of_each(records, "kind", str)
    for kind in set(kinds):
        checked_kind(kind)
    return kinds


def _read_hidden(records: Sequence[Any], rows: Ragged) -> list[int]:
    hidden = read_count_of_each(records, "hidden")
    require((hidden <= rows.sums()).all(), '"hidden" is negative, or too large')
    return hidden


def _read_numbers(columns: Sequence[StoredColumn]) -> list[NumberSummary]:
    records = [_with_every_field(column.data) for column in columns]
    rows = _rows_of(columns)
    kinds = _read_kinds(records)
    for kind in set(kinds):
        require(scalars.has_order(kind) and kind != scalars.BOOLEAN, f"{kind} has no sums")
    sums = _read_floats(records, "sums", may_be_null=True)
    require(np.array_equal(sums.sizes, rows.sizes), "it has not a sum for each segment")
    fractions, tens = zip(*read_counts_of_each(records, "round", 2), strict=True)

    summaries = map(
        partial(NumberSummary, is_detailed=False),
        kinds,
        _read_sketches(records, rows, are_whole=np.equal(fractions, 0)),
        sums.split(),
        fractions,
        tens,
        read_count_of_each(records, "at_greatest"),
        _read_hidden(records, rows),
    )
    return [
        summary if summary.kind == scalars.NUMBER else _as_times(summary, data)
        for summary, data in zip(summaries, records, strict=True)
    ]


def _with_every_field(data: Any) -> Any:
    """A column may have no exact values, or no buckets, and then leaves their fields out."""
    require(data.get("buckets") != "", '"buckets" is empty')
    if "values" not in data:
        data = {"values": [], "counts": ""} | data
    return data if "buckets" in data else data | {"buckets": ""}


def _as_times(summary: NumberSummary, data: Any) -> NumberSummary:
    require((abs(summary.sketch.tops) < INFINITY).all(), "a time is infinite")
    if summary.kind not in (scalars.TIMESTAMP, scalars.INSTANT):
        return summary
    zone = read_zone(field(data, "zone"))
    hours = unpack_hours(data)
    require(hours.sum() == summary.sketch.counts.sum(), "its hours and its rows disagree")
    return replace(summary, zone=zone, hours=hours)


def _read_floats(records: Sequence[Any], name: str, *, may_be_null: bool = False) -> Ragged:
    lists = field_of_each(records, name, list)
    numbers = [
        x if type(x) is int else _as_float(x, may_be_null) for x in chain.from_iterable(lists)
    ]
    return Ragged(np.array(numbers, dtype=float), np.array([*map(len, lists)]))


def _as_float(data: Any, may_be_null: bool) -> float:
    """Infinities and very long integers are stored with a tag."""
    if data is None and may_be_null:
        return math.nan
    number = decode(data)
    require(type(number) in (int, float), "a value is not a number")
    return float(number)


def _read_sketches(records: Sequence[Any], rows: Ragged, are_whole: Array) -> list[Sketch]:
    # One sketch holds them all, with each column's segments after those of the one before.
    exact = _read_exact(records, rows)
    with_fraction = rows.rows[exact.segments[np.floor(exact.highs) != exact.highs]]
    require(not are_whole[with_fraction].any(), "a whole number has a fraction")
    whole = _read_buckets(records, rows).with_exact(exact)

    buckets = Ragged(whole.counts, np.diff(whole.bounds(len(rows.values))))
    _require_within_rows(buckets.sums(), rows)
    in_own_segments = replace(whole, segments=rows.places.repeat(buckets.sizes))
    parts = Ragged(whole.counts, np.add.reduceat(buckets.sizes, rows.starts)).slices()
    return [in_own_segments.take(part) for part in parts]


def _read_exact(records: Sequence[Any], rows: Ragged) -> Sketch:
    """The values that are stored in full."""
    values = _read_floats(records, "values")
    segments, places, counts = unpack_cells(records, "counts", rows.sizes, values.sizes)
    return Sketch.of(
        rows.starts[counts.rows] + segments,
        to_keys(values.values)[values.starts[counts.rows] + places],
        np.zeros(len(places), np.int8),
        counts.values,
    )


def _read_buckets(records: Sequence[Any], rows: Ragged) -> Sketch:
    """Each segment's shift, then its number of buckets, and then the buckets' gaps and counts."""
    numbers = unpack(records, "buckets")
    has_buckets = numbers.sizes > 0
    heights = rows.sizes * has_buckets
    no_count = '"buckets" has not a count for each bucket'
    require((numbers.sizes >= 2 * heights).all(), no_count)
    header, rest = numbers.cut(2 * heights)
    shifts_by_segment, sizes = header.cut(heights)
    require((2 * require_counts(sizes, "buckets").sums() == rest.sizes).all(), no_count)
    steps, counts = rest.cut(rest.sizes // 2)

    used = shifts_by_segment.values[sizes.values > 0]
    require(((used > 0) & (used <= _WIDEST_SHIFT)).all(), "a bucket's shift is amiss")
    shifts = shifts_by_segment.values.repeat(sizes.values)
    numbered = steps.running_sums()
    is_finite = (-INFINITY >> shifts <= numbered) & (numbered <= (INFINITY - 2) >> shifts)
    require(is_finite.all(), "a bucket lies beyond the floats")
    segments = has_buckets[rows.rows].nonzero()[0].repeat(sizes.values)
    is_in_order = (numbered[1:] > numbered[:-1]) | (segments[1:] > segments[:-1])
    require(is_in_order.all(), "its buckets are out of order")
    require_counts(counts, "buckets", least=1)
    tops = tops_of_numbered(numbered, shifts)
    return Sketch(segments, tops, shifts.astype(np.int8), counts.values)


def _read_labels(columns: Sequence[StoredColumn]) -> list[LabelSummary]:
    records = [{"pooled": ""} | column.data for column in columns]
    rows = _rows_of(columns)
    kinds = _read_kinds(records)
    labels, digests = _read_listing(records, kinds)
    listed = unpack_cells(records, "counts", rows.sizes, digests.sizes)
    pooled = unpack_cells(records, "pooled", rows.sizes, POOL_BINS)
    shapes = unpack_cells(records, "shapes", rows.sizes, SHAPE_CODES)
    present = shapes.by_segment(rows.sizes)
    counted = listed.by_segment(rows.sizes) + pooled.by_segment(rows.sizes)
    require(np.array_equal(counted, present), "its labels and their shapes disagree")
    _require_within_rows(present, rows)

    tables = zip(listed.split(), pooled.split(), shapes.split(), strict=True)
    hidden = _read_hidden(records, rows)
    fingerprints = read_optional(read_fingerprints, records, "fingerprint")
    formats = _read_formats(records)
    return [
        LabelSummary(
            kinds[at],
            labels[part],
            digests.values[part],
            *cells,
            commonest_hidden=hidden[at],
            stored_formats=formats[at],
            order=read_counts(data, "order") if "order" in data else (),
            is_measurement="measurements" in data and field(data, "measurements", bool),
            stored_fingerprint=fingerprints[at],
        )
        for at, (data, part, cells) in enumerate(
            zip(records, digests.slices(), tables, strict=True)
        )
    ]


def _read_listing(records: Sequence[Any], kinds: Sequence[str]) -> tuple[list[Any], Ragged]:
    """The labels of each column in the order of their digests, and those digests."""
    clear = [*map(_read_clear_labels, field_of_each(records, "labels", list), kinds)]
    labels = [label for each in clear for label in each]
    hidden = unpack_counts(records, "digests")
    numbered = hidden.running_sums()
    digests = np.append(short_digests(labels), numbered)
    labels += map(ShortDigest.numbered, numbered.tolist())

    clear_sizes = np.array([len(each) for each in clear])
    owners = np.append(np.arange(len(records)).repeat(clear_sizes), hidden.rows)
    keys = owners * DIGESTS + digests
    order = keys.argsort()
    require((digests < DIGESTS).all() and np.diff(keys[order]).all(), "a label repeats")
    return [labels[at] for at in order.tolist()], Ragged(digests[order], clear_sizes + hidden.sizes)


def _read_clear_labels(stored: list[Any], kind: str) -> list[Any]:
    if kind == scalars.TEXT and set(map(type, stored)) <= {str}:
        return stored
    labels = [*map(read_value, stored)]
    require(None not in labels, "a label is null")
    for own_kind, label in {scalars.kind_of(label): label for label in labels}.items():
        if not errors.kinds_agree(own_kind, kind, as_labels=True):
            raise ValueError(f"the label {scalars.quote(label)} is not of the column's kind")
    return labels


def _read_formats(records: Sequence[Any]) -> list[dict[str, int]]:
    formats = [*map(dict, field_of_each(records, "formats", list))]
    require({type(name) for each in formats for name in each} <= {str}, "a format is not text")
    checked_counts(rows for each in formats for rows in each.values())
    return formats
