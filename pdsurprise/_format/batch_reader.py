"""Read the summaries of stored batches. They are read together, as their columns are."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._constants import MOST_SEGMENTS
from .._summaries.batch import BatchSummary, Times
from .._summaries.columns import ColumnSummary
from .._summaries.hashes import Fingerprint
from .._summaries.pairs import NO_PAIRS, STRONGEST, Pairs
from .._values.kernels import Array
from .batch_writer import FLAGS
from .codec import decode
from .column_reader import StoredColumn, read_columns
from .fields import MOST_COUNTED, field, place_of_column, read_counts, read_names, require, within
from .packing import unpack_cells, unpack_counts, unpack_hours
from .parts import (
    read_count_of_each,
    read_fingerprints,
    read_key,
    read_optional,
    read_repeats,
    read_together,
    read_value,
)

_SEGMENTS_AT_ONCE = 2048  # of all the columns, which bounds the memory that reading takes
_HOLDS_VALUES = "kind"  # a column without this field is known only by its counts on fixed bins


class StoredBatch(NamedTuple):
    data: Any
    levels: int
    """The number of keys that make a segment."""


def read_batches(batches: Sequence[StoredBatch]) -> list[BatchSummary]:
    rows = [_read_rows(batch.data) for batch in batches]
    stored = []
    for batch, own_rows in zip(batches, rows, strict=True):
        if own_rows:
            items = field(batch.data, "columns", list)
            require(all(isinstance(x, dict) and "name" in x for x in items), '"name" is missing')
            stored += [StoredColumn(item, own_rows) for item in items if _HOLDS_VALUES in item]
    columns = _read_in_blocks(stored)
    records = [batch.data for batch in batches]
    fingerprints = read_optional(read_fingerprints, records, "fingerprint")
    pairs = read_optional(_read_pairs, records, "pairs")

    return [
        _read_batch(batch, rows[at], columns, fingerprints[at], pairs[at])
        for at, batch in enumerate(batches)
    ]


def _read_rows(data: object) -> list[int]:
    rows = read_counts(data, "rows")
    is_sound = all(rows) and sum(rows) <= MOST_COUNTED
    require(is_sound, '"rows" holds a count that is too small or too large')
    require(len(rows) <= MOST_SEGMENTS, "it has too many segments")
    return rows


def _read_in_blocks(columns: Sequence[StoredColumn]) -> Iterator[ColumnSummary]:
    most_segments = max((len(column.rows) for column in columns), default=1)
    size = max(_SEGMENTS_AT_ONCE // most_segments, 1)
    for start in range(0, len(columns), size):
        block = columns[start : start + size]
        yield from read_together(read_columns, block, (_place_of(each.data) for each in block))


def _place_of(column: Any) -> str:
    return place_of_column(decode(column["name"]))


def _read_batch(
    batch: StoredBatch,
    rows: list[int],
    summaries: Iterator[ColumnSummary],
    fingerprint: Fingerprint | None,
    pairs: Pairs | None,
) -> BatchSummary:
    """It takes the summaries of its own columns from the front of `summaries`."""
    data, levels = batch
    date = None if field(data, "date") is None else _read_stamp(data["date"])
    is_its_date = field(data, "key") == data["date"]  # as it mostly is, and dates are slow to read
    key = date if is_its_date else read_key(data["key"])
    flags = {flag: field(data, name, bool) for name, flag in FLAGS.items() if name in data}
    if not rows:
        return replace(BatchSummary.empty(key, date), **flags)
    segments = _read_segments(data, levels)
    require(len(set(segments)) == len(segments) == len(rows), "its rows and segments disagree")

    columns: dict[Hashable, ColumnSummary | None] = {}
    binned = {}
    for item in data["columns"]:
        name = decode(item["name"])
        if name in columns:
            raise ValueError(f"in {_place_of(item)}, it appears twice")
        columns[name] = next(summaries) if _HOLDS_VALUES in item else None
        if "binned" in item:
            with within(_place_of(item)):
                binned[name] = _read_binned(item["binned"])
    return BatchSummary(
        segments,
        np.array(rows, np.int64),
        columns,
        key=key,
        date=date,
        undated=read_count_of_each([data], "undated", sum(rows))[0] if "undated" in data else 0,
        times=_read_times(data["times"]) if "times" in data else None,
        repeats=read_repeats([data])[0] if "repeats" in data else None,
        fingerprint=fingerprint,
        pairs=pairs or NO_PAIRS,
        binned=binned,
        **flags,
    )


def _read_segments(data: object, levels: int) -> list[tuple[Any, ...]]:
    if not levels:
        return [()]
    segments = field(data, "segments", list)
    are_keys = all(isinstance(each, list) and len(each) == levels for each in segments)
    require(are_keys, "a segment has not a value for each key")
    return [tuple(map(read_value, each)) for each in segments]


def _read_stamp(data: object) -> pd.Timestamp:
    stamp = decode(data, in_own_zone=True)
    if not isinstance(stamp, pd.Timestamp):
        raise ValueError("a date is not a time stamp")
    return stamp


def _read_times(data: object) -> Times:
    first = _read_stamp(field(data, "first"))
    last = _read_stamp(field(data, "last"))
    require(first <= last, "its last time is before its first")
    return Times(first, last, unpack_hours(data))


def _read_pairs(records: Sequence[object]) -> list[Pairs]:
    names = [read_names(record, "columns") for record in records]
    sizes = np.array([len(each) for each in names])
    strengths = unpack_cells(records, "strengths", sizes, sizes, least=0)
    nulls = unpack_cells(records, "nulls", sizes, sizes)
    require((strengths.counts.values <= STRONGEST).all(), "a relation is too strong")
    rows = read_count_of_each(records, "rows")
    are_distinct = all(len(set(each)) == len(each) > 0 for each in names)
    require(are_distinct and all(rows), "its pairs have no rows, or repeat a column")
    return list(map(Pairs, names, rows, strengths.split(), nulls.split()))


def _read_binned(data: object) -> Mapping[str, Array]:
    if not isinstance(data, dict):
        raise ValueError('"binned" has no counts')
    binnings = {}
    for binning in data:
        numbers = unpack_counts([data], binning).values
        require(len(numbers) > 1 and numbers[0] > 0, f'"{binning}" has no counts')
        binnings[binning] = numbers[1:].reshape(-1, numbers[0])
    return binnings
