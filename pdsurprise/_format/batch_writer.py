"""One batch's summary as plain data. It needs no other batch to be read."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .._bins.digests import ShortDigest
from .._constants import POOL_BINS
from .._summaries.batch import BatchSummary
from .._summaries.hashes import Fingerprint
from .._summaries.labels import SHAPE_CODES, Cells, LabelSummary
from .._summaries.numbers import NumberSummary
from .codec import encode
from .packing import gaps, pack, pack_cells

FLAGS = {
    "old": "is_old",
    "accepted": "is_accepted",
    "excused": "is_excused",
    "warned": "has_warned",
}
"""The keys that are there only if true, and the fields of a summary that they hold."""


def write_batch(batch: BatchSummary, names: Iterable[Hashable]) -> dict[str, Any]:
    """Its columns stand in the order of `names`. Those of nulls are left out."""
    data: dict[str, Any] = {"key": encode(batch.key), "date": encode(batch.date)}
    if list(batch.segments) != [()]:
        data["segments"] = [[encode(part) for part in key] for key in batch.segments]
    data["rows"] = batch.rows.tolist()
    data |= {name: True for name, flag in FLAGS.items() if getattr(batch, flag)}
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
