"""Read the summaries of stored columns.

A history holds hundreds of short ones, so they are read together: each step handles all of their
arrays end to end.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._bins.digests import DIGESTS, ShortDigest, short_digests
from .._constants import POOL_BINS
from .._summaries.columns import ColumnSummary, ValueSummary
from .._summaries.labels import SHAPE_CODES, LabelSummary
from .._summaries.numbers import NumberSummary
from .._summaries.sketch import INFINITY, Sketch, bucket_tops, to_keys
from .._values import errors, scalars
from .._values.kernels import Array
from .codec import decode, read_zone
from .fields import field, read_counts, read_kind, require
from .packing import require_counts, unpack, unpack_cells, unpack_counts, unpack_hours
from .parts import read_count, read_fingerprints, read_optional, read_repeats, read_value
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
    summaries = []
    for data, _ in columns:
        values: ValueSummary = next(numbers) if "sums" in data else next(labels)
        summaries.append(ColumnSummary(values, read_count(data, "checksum"), read_repeats(data)))
    return summaries


def _rows_of(columns: Sequence[StoredColumn]) -> Ragged:
    """A row for each column, with a value for each of its segments."""
    rows = [count for column in columns for count in column.rows]
    return Ragged(np.array(rows), np.array([len(column.rows) for column in columns]))


def _require_within_rows(present: Array, rows: Ragged) -> None:
    holds_values = Ragged(present, rows.sizes).sums().all()
    fits = (present <= rows.values).all()
    require(holds_values and fits, "it holds no values, or more than its rows")


def _read_numbers(columns: Sequence[StoredColumn]) -> list[NumberSummary]:
    # One sketch holds them all, with each column's segments after those of the one before.
    records = [_with_every_field(column.data) for column in columns]
    rows = _rows_of(columns)
    whole = Sketch.join([_read_exact(records, rows), _read_buckets(records, rows)])
    _require_within_rows(whole.rows(len(rows.values)), rows)

    owners = rows.rows[whole.segments]
    values = whole.highs
    is_fraction = (np.floor(values) != values) & (whole.shifts == 0)
    has_fractions = np.bincount(owners[is_fraction], minlength=len(columns)).tolist()
    in_own_segments = Sketch(rows.places[whole.segments], whole.tops, whole.shifts, whole.counts)
    parts = Ragged(owners, np.bincount(owners, minlength=len(columns))).slices()

    summaries = []
    for column, part, has_a_fraction in zip(columns, parts, has_fractions, strict=True):
        summary = _number_summary(column, in_own_segments.take(part))
        require(summary.fractions or not has_a_fraction, "a whole number has a fraction")
        summaries.append(summary)
    return summaries


def _with_every_field(data: Any) -> Any:
    """A column may have no exact values, or no buckets, and then leaves their fields out."""
    require(data.get("buckets") != "", '"buckets" is empty')
    defaults: dict[str, Any] = {"buckets": ""}
    if "values" not in data:
        defaults |= {"values": [], "counts": ""}
    return defaults | data


def _number_summary(column: StoredColumn, sketch: Sketch) -> NumberSummary:
    data, rows = column
    kind = read_kind(data)
    require(scalars.has_order(kind) and kind != scalars.BOOLEAN, f"{kind} has no sums")
    sums = [math.nan if x is None else _number(x) for x in field(data, "sums", list)]
    require(len(sums) == len(rows), "it has not a sum for each segment")
    fractions, tens = read_counts(data, "round")
    if kind != scalars.NUMBER:
        require((abs(sketch.tops) < INFINITY).all(), "a time is infinite")
    zone = hours = None
    if kind in (scalars.TIMESTAMP, scalars.INSTANT):
        zone = read_zone(field(data, "zone"))
        hours = unpack_hours(data)
        require(hours.sum() == sketch.counts.sum(), "its hours and its rows disagree")
    return NumberSummary(
        kind,
        sketch,
        np.array(sums),
        fractions,
        tens,
        at_greatest=read_count(data, "at_greatest"),
        commonest_hidden=read_count(data, "hidden", sum(rows)),
        zone=zone,
        hours=hours,
        is_detailed=False,
    )


def _number(data: Any) -> float:
    """Infinities and very long integers are stored with a tag."""
    is_plain = type(data) in (int, float) and math.isfinite(data)
    number = data if is_plain else decode(data)
    if type(number) not in (int, float):
        raise ValueError("a value is not a number")
    return float(number)


def _read_exact(records: Sequence[Any], rows: Ragged) -> Sketch:
    """The values that are stored in full."""
    lists = [field(record, "values", list) for record in records]
    values = Ragged(
        np.array([_number(value) for each in lists for value in each]),
        np.array([len(each) for each in lists]),
    )
    segments, places, counts = unpack_cells(records, "counts", rows.sizes, values.sizes)
    return Sketch(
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

    shifts = shifts_by_segment.values.repeat(sizes.values)
    require(((shifts > 0) & (shifts <= _WIDEST_SHIFT)).all(), "a bucket's shift is amiss")
    numbered = steps.running_sums()
    is_finite = (-INFINITY >> shifts <= numbered) & (numbered <= (INFINITY - 2) >> shifts)
    require(is_finite.all(), "a bucket lies beyond the floats")
    return Sketch(
        has_buckets[rows.rows].nonzero()[0].repeat(sizes.values),
        bucket_tops(np.maximum(numbered << shifts, -INFINITY) + 1, shifts),
        shifts.astype(np.int8),
        require_counts(counts, "buckets", least=1).values,
    )


def _read_labels(columns: Sequence[StoredColumn]) -> list[LabelSummary]:
    records = [{"pooled": ""} | column.data for column in columns]
    rows = _rows_of(columns)
    labels, digests = _read_listing(records)
    listed = unpack_cells(records, "counts", rows.sizes, digests.sizes)
    pooled = unpack_cells(records, "pooled", rows.sizes, POOL_BINS)
    shapes = unpack_cells(records, "shapes", rows.sizes, SHAPE_CODES)
    present = shapes.by_segment(rows.sizes)
    counted = listed.by_segment(rows.sizes) + pooled.by_segment(rows.sizes)
    require(np.array_equal(counted, present), "its labels and their shapes disagree")
    _require_within_rows(present, rows)

    parts = digests.slices()
    tables = zip(listed.split(), pooled.split(), shapes.split(), strict=True)
    fingerprints = read_optional(read_fingerprints, records, "fingerprint")
    return [
        LabelSummary(
            data["kind"],
            labels[part],
            digests.values[part],
            *cells,
            commonest_hidden=read_count(data, "hidden", sum(own_rows)),
            stored_formats=_read_formats(data),
            order=read_counts(data, "order") if "order" in data else (),
            is_measurement="measurements" in data and field(data, "measurements", bool),
            stored_fingerprint=fingerprint,
        )
        for (data, own_rows), part, cells, fingerprint in zip(
            columns, parts, tables, fingerprints, strict=True
        )
    ]


def _read_listing(records: Sequence[Any]) -> tuple[list[Any], Ragged]:
    """The labels of each column in the order of their digests, and those digests."""
    clear = [_read_clear_labels(record) for record in records]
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


def _read_clear_labels(data: object) -> list[Any]:
    kind = read_kind(data)
    labels = [read_value(label) for label in field(data, "labels", list)]
    require(None not in labels, "a label is null")
    for own_kind, label in {scalars.kind_of(label): label for label in labels}.items():
        if not errors.kinds_agree(own_kind, kind, as_labels=True):
            raise ValueError(f"the label {scalars.quote(label)} is not of the column's kind")
    return labels


def _read_formats(data: object) -> dict[str, int]:
    formats = dict(field(data, "formats", list))
    require({*map(type, formats)} <= {str}, "a format is not text")
    read_counts({"formats": list(formats.values())}, "formats")
    return formats
