"""One batch's summary as plain data, and back. It needs no other batch to be read.

A history holds hundreds of short columns, so they are read together: each step handles all of
their arrays end to end. Reading them one by one takes twice as long.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from .._bins.digests import DIGESTS, ShortDigest, short_digests
from .._constants import MOST_SEGMENTS, POOL_BINS
from .._reference.expected import COMMONEST, GIVEN
from .._summaries.batch import BatchSummary, Times
from .._summaries.columns import ColumnSummary
from .._summaries.hashes import Fingerprint, Repeats
from .._summaries.labels import SHAPE_CODES, Cells, LabelSummary
from .._summaries.numbers import NumberSummary
from .._summaries.pairs import STRONGEST, Pairs
from .._summaries.sketch import INFINITY, Sketch, sums_between, to_keys, tops_of_numbered
from .._values import scalars
from .._values.kernels import Array
from .codec import (
    MOST_COUNTED,
    STAMPS,
    decode,
    encode,
    field,
    read_counts,
    read_key,
    read_kind,
    read_labels,
    read_names,
    read_stamp,
    read_together,
    read_value,
    read_zone,
    require,
    within,
)
from .packing import Ragged, checked, gaps, pack, pack_cells, slices_from, unpack, unpack_cells

_FLAGS = {
    "old": "is_old",
    "accepted": "is_accepted",
    "excused": "is_excused",
    "warned": "has_warned",
}
"""The keys that are there only if true, and the fields of a summary that they hold."""
_EMPTY = {"values": [], "counts": "", "pooled": ""}
"""A column leaves these out if it has none."""
_NO_PAIRS = {"columns": [], "rows": 0, "strengths": "", "nulls": ""}
_SEGMENTS_AT_ONCE = 2048  # of all the columns, which bounds the memory that reading takes
_WIDEST_SHIFT = 62


def write_batch(batch: BatchSummary, names: Iterable[Hashable]) -> dict[str, Any]:
    """Its columns stand in the order of `names`. Those of nulls are left out."""
    data: dict[str, Any] = {"key": encode(batch.key), "date": encode(batch.date)}
    if list(batch.segments) != [()]:
        data["segments"] = [[*map(encode, key)] for key in batch.segments]
    data["rows"] = batch.rows.tolist()
    data |= {name: True for name, flag in _FLAGS.items() if getattr(batch, flag)}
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
            "columns": [*map(encode, pairs.names)],
            "rows": pairs.rows,
            "strengths": pack_cells(pairs.strengths, len(pairs.names)),
            "nulls": pack_cells(pairs.nulls, len(pairs.names)),
        }
    data["columns"] = [
        _write_column(batch, name) for name in names if batch.values(name) or name in batch.binned
    ]
    return data


def _write_fingerprint(fingerprint: Fingerprint) -> dict[str, Any]:
    return {"shift": fingerprint.shift, "hashes": pack(gaps(fingerprint.hashes))}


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


def _write_numbers(numbers: NumberSummary) -> dict[str, Any]:
    data: dict[str, Any] = {
        "sums": [*map(encode, numbers.sums.tolist())],
        "round": [numbers.fractions, numbers.tens],
        "at_greatest": numbers.at_greatest,
    }
    if numbers.hours is not None:
        data |= {"zone": numbers.zone, "hours": pack(numbers.hours)}
    sketch, segments = numbers.sketch, len(numbers.sums)
    if len(exact := sketch.take(sketch.shifts == 0)):
        values, places = np.unique(exact.highs, return_inverse=True)
        data["values"] = [*map(encode, values.tolist())]
        data["counts"] = pack_cells(Cells(exact.segments, places, exact.counts), len(values))
    if len(buckets := sketch.take(sketch.shifts > 0)):
        shifts = np.zeros(segments, np.int64)
        shifts[buckets.segments] = buckets.shifts
        sizes = np.bincount(buckets.segments, minlength=segments)
        numbered = (buckets.tops - 1) >> buckets.shifts
        data["buckets"] = pack(shifts, sizes, gaps(numbered), buckets.counts)
    return data


def _write_labels(labels: LabelSummary) -> dict[str, Any]:
    is_hidden = np.array([type(label) is ShortDigest for label in labels.labels], dtype=bool)
    data = {
        "labels": [encode(label) for label in labels.labels if type(label) is not ShortDigest],
        "digests": pack(gaps(labels.digests[is_hidden])),
        "counts": pack_cells(labels.listed, len(labels.labels)),
        "shapes": pack_cells(labels.shapes, SHAPE_CODES),
        "formats": [list(item) for item in labels.formats().items()],
    }
    optional = {
        "pooled": pack_cells(labels.pooled, POOL_BINS),
        "order": list(labels.order),
        "measurements": labels.is_measurement,
        "fingerprint": labels.stored_fingerprint and _write_fingerprint(labels.stored_fingerprint),
    }
    return data | {name: value for name, value in optional.items() if value}


def read_batches(batches: Sequence[Any]) -> Iterator[BatchSummary]:
    """The caller must then `require_to_fit` each, since only it knows their keys and fixed bins."""
    records = []
    for data in batches:
        rows = np.array(read_counts(data["rows"]), np.int64)
        # A column without a "kind" is known only by its counts on fixed bins.
        records += [{**_EMPTY, **item, "rows": rows} for item in data["columns"] if "kind" in item]
    summaries = []
    size = max(_SEGMENTS_AT_ONCE // max((len(x["rows"]) for x in records), default=1), 1)
    for start in range(0, len(records), size):
        block = records[start : start + size]
        names = (decode(item["name"]) for item in block)
        summaries += read_together(_read_columns, block, "column", names)
    in_order = iter(summaries)

    # Not strict, so that nothing is read if there are no batches.
    parts = zip(batches, _read_fingerprints(batches), _read_pairs(batches), strict=False)
    for data, fingerprint, pairs in parts:
        columns = {}
        binned = {}
        for item in field(data, "columns", list):
            name = decode(item["name"])
            columns[name] = next(in_order) if "kind" in item else None
            if "binned" in item or "kind" not in item:
                with within("column", name):
                    # Each is its number of bins, and then the counts by segment and bin.
                    counts = {x: checked(unpack([item["binned"]], x)[0]) for x in item["binned"]}
                    binned[name] = {x: row[1:].reshape(-1, row[0]) for x, row in counts.items()}
        require(len(columns) == len(data["columns"]), "a column appears twice")
        date = None if data["date"] is None else read_stamp(data["date"])
        is_its_date = data["key"] == data["date"]  # as it mostly is, and dates are slow to read
        yield BatchSummary(
            [tuple(map(read_value, key)) for key in data.get("segments", [()])],
            np.array(data["rows"], np.int64),
            columns,
            key=date if is_its_date else read_key(data["key"]),
            date=date,
            times=_read_times(data["times"]) if "times" in data else None,
            undated=field(data, "undated", int) if "undated" in data else 0,
            repeats=Repeats(*read_counts(data["repeats"])) if "repeats" in data else None,
            fingerprint=fingerprint,
            pairs=pairs,
            binned=binned,
            **{flag: field(data, name, bool) for name, flag in _FLAGS.items() if name in data},
        )


def require_to_fit(
    batch: BatchSummary, by: Sequence[Hashable], axes: Mapping[Hashable, Mapping[str, Sized]]
) -> None:
    """`axes` are the fixed bins of each column that has some, by binning."""
    keys = {key for key in batch.segments if len(key) == len(by)}
    agree = len(keys) == len(batch.segments) == len(batch.rows) <= MOST_SEGMENTS
    total = sum(batch.rows.tolist())
    are_in_range = batch.rows.all() and 0 <= batch.undated <= total <= MOST_COUNTED
    require(agree and are_in_range, "its rows and segments disagree")
    for name, binnings in batch.binned.items():
        with within("column", name):
            old = binnings.keys() - {GIVEN}  # all the binnings of format 2, or none
            has_all = binnings and (not old or old == axes[name].keys() - {GIVEN})
            require(has_all, "it lacks some of its views")
            for binning, counts in binnings.items():
                rows = batch.rows.sum(keepdims=True) if binning == COMMONEST else batch.rows
                fits = counts.shape[1] == len(axes[name][binning])
                fits &= np.array_equal(counts.sum(axis=1), rows)
                require(fits, f"the counts of {binning!r} don't fit its bins or its rows")


def _read_times(data: Any) -> Times:
    first, last = read_stamp(data["first"]), read_stamp(data["last"])
    require(first <= last, "its last time is before its first")
    return Times(first, last, checked(unpack([data], "hours")[0]).reshape(24))


def _read_fingerprints(owners: Sequence[Any]) -> Iterator[Fingerprint | None]:
    """Of batches or of columns, some of which may have none."""
    records = [owner.get("fingerprint", {"shift": 0, "hashes": ""}) for owner in owners]
    each = unpack(records, "hashes")
    checked(np.concatenate(each))
    for data, steps in zip(records, each, strict=True):
        require(0 <= field(data, "shift", int) < 64, "a fingerprint's shift is amiss")
        yield Fingerprint(data["shift"], steps.cumsum()) if len(steps) else None


def _read_pairs(batches: Sequence[Any]) -> Iterator[Pairs]:
    records = [data.get("pairs", _NO_PAIRS) for data in batches]
    names = [read_names(data, "columns") for data in records]
    rows = read_counts(data["rows"] for data in records)
    for each, count in zip(names, rows, strict=True):
        require(len(set(each)) == len(each) and (count or not each), "its pairs are amiss")
    sizes = np.array([*map(len, names)])
    strengths, every = unpack_cells(records, "strengths", sizes, sizes, least=0)
    checked(every.counts, most=STRONGEST)
    nulls, _ = unpack_cells(records, "nulls", sizes, sizes)
    yield from map(Pairs, names, rows, strengths, nulls)


def _read_columns(records: Sequence[Any]) -> Iterator[ColumnSummary]:
    """Each record is a column's, with the "rows" of its batch."""
    numbers = _read_numbers([data for data in records if "sums" in data])
    labels = _read_labels([data for data in records if "sums" not in data])
    for data in records:
        values = next(numbers) if "sums" in data else next(labels)
        counts = [data["checksum"], data["hidden"], *data["repeats"]]
        checksum, values.commonest_hidden, *repeats = read_counts(counts)
        require(data["hidden"] <= sum(data["rows"].tolist()), '"hidden" is more than its rows')
        yield ColumnSummary(values, checksum, Repeats(*repeats))


def _require_within(rows: Ragged, present: Array) -> None:
    """Both have a number for each segment of each column."""
    fits = np.add.reduceat(present, rows.starts).all() and (present <= rows.values).all()
    require(fits, "it holds no values, or more than its rows")


def _read_numbers(records: Sequence[Any]) -> Iterator[NumberSummary]:
    rows = Ragged([data["rows"] for data in records])
    widths = np.array([len(data["values"]) for data in records])
    _, cells = unpack_cells(records, "counts", rows.sizes, widths)
    values = _read_floats(x for data in records for x in data["values"])
    are_counted = np.bincount(cells.items, minlength=len(values)).all()
    require(are_counted and not np.isnan(values).any(), "a value is null, or has no count")
    keys = to_keys(values)[cells.items]
    exact = Sketch.of(cells.segments, keys, np.zeros(len(keys), np.int8), cells.counts)

    # One sketch holds them all, with each column's segments after those of the one before.
    whole = _read_buckets(records, rows).with_exact(exact)
    bounds = whole.bounds(len(rows.values))
    _require_within(rows, sums_between(whole.counts, bounds))
    own_segments = np.arange(len(rows.values)) - rows.starts.repeat(rows.sizes)
    whole.segments = own_segments[whole.segments]

    hours = iter(unpack([data for data in records if data["kind"] in STAMPS], "hours"))
    spans = slices_from(bounds[rows.starts])
    for data, span in zip(records, spans, strict=True):
        kind, sketch, sums = data["kind"], whole.take(span), _read_floats(data["sums"])
        require(sums.shape == data["rows"].shape, "it has not a sum for each segment")
        fractions, tens, at_greatest = read_counts([*data["round"], data["at_greatest"]])
        summary = NumberSummary(kind, sketch, sums, fractions, tens, at_greatest, is_detailed=False)
        if kind != scalars.NUMBER:
            are_times = scalars.has_order(read_kind(data)) and kind != scalars.BOOLEAN
            require(are_times and (abs(sketch.tops) < INFINITY).all(), "it holds no finite times")
        if kind in STAMPS:
            summary.zone = read_zone(data["zone"])
            summary.hours = checked(next(hours)).reshape(24)
            require(summary.hours.sum() == sketch.counts.sum(), "its hours and its rows disagree")
        yield summary


def _read_floats(saved: Iterable[Any]) -> Array:
    """Infinities and very long integers have a tag, and null is NaN."""
    return np.array([decode(x) if type(x) is dict else x for x in saved], dtype=float)


def _read_buckets(records: Sequence[Any], rows: Ragged) -> Sketch:
    """Each segment's shift, then its number of buckets, and then the buckets' gaps and counts."""
    headers = []
    bodies = []
    saved = iter(unpack([data for data in records if "buckets" in data], "buckets"))
    for data in records:
        height = len(data["rows"])
        numbers = next(saved) if "buckets" in data else np.zeros(2 * height, np.int64)
        headers.append(numbers[: 2 * height].reshape(2, height))
        bodies.append(numbers[2 * height :].reshape(2, -1))
    shifts, sizes = checked(np.concatenate(headers, axis=1))
    buckets = Ragged(bodies)
    agree = np.add.reduceat(sizes, rows.starts, dtype=float) == buckets.sizes
    require(agree.all(), '"buckets" has not a count for each bucket')

    steps, counts = buckets.values
    checked(shifts[sizes > 0], 1, _WIDEST_SHIFT)
    segments, shifts = np.arange(len(sizes)).repeat(sizes), shifts.repeat(sizes)
    numbered = buckets.running_sums(steps)
    is_finite = (-INFINITY >> shifts <= numbered) & (numbered <= (INFINITY - 2) >> shifts)
    is_in_order = (steps[1:] > 0) | (segments[1:] > segments[:-1])
    require(is_finite.all() and is_in_order.all(), "its buckets are infinite, or out of order")
    tops = tops_of_numbered(numbered, shifts)
    return Sketch(segments, tops, shifts.astype(np.int8), checked(counts, 1))


def _read_labels(records: Sequence[Any]) -> Iterator[LabelSummary]:
    rows = Ragged([data["rows"] for data in records])
    labels, digests, widths = _read_listings(records)
    listed, all_listed = unpack_cells(records, "counts", rows.sizes, widths)
    pooled, all_pooled = unpack_cells(records, "pooled", rows.sizes, POOL_BINS)
    shapes, all_shapes = unpack_cells(records, "shapes", rows.sizes, SHAPE_CODES)
    present, *parts = (
        np.bincount(cells.segments, cells.counts, len(rows.values))
        for cells in (all_shapes, all_listed, all_pooled)
    )
    require(np.array_equal(present, sum(parts)), "its labels and their shapes disagree")
    _require_within(rows, present)

    spans = slices_from(widths.cumsum() - widths)
    for data, span, fingerprint in zip(records, spans, _read_fingerprints(records), strict=True):
        formats = {str(name): count for name, count in data["formats"]}
        read_counts(formats.values())
        yield LabelSummary(
            data["kind"],
            labels[span],
            digests[span],
            next(listed),
            next(pooled),
            next(shapes),
            stored_formats=formats,
            order=read_counts(data["order"]) if "order" in data else (),
            is_measurement="measurements" in data and field(data, "measurements", bool),
            stored_fingerprint=fingerprint,
        )


def _read_listings(records: Sequence[Any]) -> tuple[list[Any], Array, Array]:
    """Each column's labels in the order of their digests, those digests, and how many each has."""
    clear = [read_labels(data, read_kind(data)) for data in records]
    labels = [label for each in clear for label in each]
    hidden = Ragged(unpack(records, "digests"))
    numbers = checked(hidden.running_sums(hidden.values), most=DIGESTS - 1)
    digests = np.append(short_digests(labels), numbers)
    labels += map(ShortDigest.numbered, numbers.tolist())

    sizes = np.array([[*map(len, clear)], hidden.sizes])
    owners = np.tile(np.arange(len(records)), 2).repeat(sizes.ravel())
    _, order = np.unique(owners * DIGESTS + digests, return_index=True)
    require(len(order) == len(labels), "a label repeats")
    return [labels[at] for at in order.tolist()], digests[order], sizes.sum(axis=0)
