"""Summarise a frame's rows as batches: one, or one for each slice."""

import threading
from collections import Counter
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Key
from .._bins.digests import DIGESTS
from .._bins.distinct import LeastHashes, hash_column
from .._bins.histogram import Grouping, Levels
from .._constants import MOST_SEGMENTS, PAIR_SAMPLE
from .._summaries.batch import BatchTally
from .._summaries.columns import ColumnTally, as_summarised
from .._summaries.numbers import NumberSummary
from .._summaries.sketching import in_order
from .._values import errors, scalars, spelling
from .._values.column import Column, Labels, Numbers, floats_or_nan, total
from .._values.kernels import Array, bincount, compact
from .columns import Columns, each_column
from .dates import read_dates
from .plan import NO_KEY, Counts, Wanted
from .read import PandasValues, read

_Tallied = tuple[Column, dict[Key, ColumnTally | None]]
"""A column, and its tally in each slice."""


class _Slice(NamedTuple):
    entries: Array | slice
    weights: Array | None
    segments: list[Key]
    places: Array | None
    """Each entry's place among the segments, if there are keys of segments."""
    rows: Array
    hashes: Array
    """Of its rows. Each column adds its own, as it is read."""


def tally_batches(
    frame: Columns,
    wanted: Wanted,
    by: tuple[Hashable, ...],
    grouping: Grouping,
    counts: Counts,
    *,
    piece: bool,
) -> None:
    """Fill in `counts.tallies`, and the errors of the columns that can't be read."""
    slicing = grouping.project(Levels(len(by)))
    slices = _slices(frame, slicing, grouping.project(Levels(0, len(by))))
    names = dict.fromkeys(wanted.columns)
    lock = threading.Lock()

    def tally_column(name: Hashable, values: PandasValues) -> _Tallied:
        column = _as_earlier(name, frame.read(name, values, per_row=True), wanted, piece=piece)
        order = frame.order(name) if name in names and isinstance(column, Labels) else None
        tallies = {}
        for key, _, part in slicing.split(column):
            if column.kind == scalars.MIXED:  # some slices may hold nothing but numbers
                part = as_summarised(part, as_labels=name in wanted.as_labels)
            _, _, segments, places, _, of_rows = slices[key]
            hashes = hash_column(name, part)
            with lock:
                of_rows += hashes
            if name in names:
                tallies[key] = ColumnTally.of(
                    name, part, hashes, places, len(segments), order or ()
                )
        return column, tallies

    missing: dict[Hashable, Exception] = {}
    series = frame.find(names, missing)
    series |= frame.find_keys(x for x in (*wanted.hashed, *by) if x not in series)
    found, failures = each_column(tally_column, series)
    for name, error in (missing | failures).items():
        if name in names and name not in wanted.optional:
            counts.errors.setdefault(name, error)

    if found:
        columns = {name: found[name] for name in found if name in names}
        counts.tallies = _batches(frame, wanted, slices, columns)


def _slices(frame: Columns, slicing: Grouping, segmenting: Grouping) -> dict[Key, _Slice]:
    """In the order of their first rows."""
    codes = np.zeros(len(frame.data), np.int8) if segmenting.codes is None else segmenting.codes
    parts = list(slicing.split(Numbers(scalars.NUMBER, codes, weights=frame.weights)))
    if slicing.codes is not None:
        parts.sort(key=lambda each: np.asarray(each[1])[0])  # by its first entry
    slices = {}
    for key, entries, part in parts:
        segments, places, rows = list(segmenting.keys), None, np.array([total(part)], np.int64)
        if segmenting.codes is not None:
            used, places = compact(part.as_numbers().array, len(segmenting.keys))
            segments = [segmenting.keys[at] for at in used.tolist()]
            rows = bincount(places, part.weights, len(used))
        hashes = np.zeros(len(part), np.uint64)
        slices[key] = _Slice(entries, part.weights, segments, places, rows, hashes)
    return slices


def _as_earlier(name: Hashable, column: Column, wanted: Wanted, *, piece: bool) -> Column:
    """With the spellings, the kind of summary and the zone that the history has for it."""
    spellings = wanted.spellings.get(name) if piece else None
    if spellings and column.kind in (scalars.NUMBER, scalars.BOOLEAN):
        column = spelling.respell(column, spellings)
    column = as_summarised(column, as_labels=name in wanted.as_labels)
    if column.kind == scalars.INSTANT and isinstance(column, Numbers):
        return replace(column, zone=wanted.zones.get(name, column.zone))
    return column


def _batches(
    frame: Columns,
    wanted: Wanted,
    slices: Mapping[Key, _Slice],
    columns: Mapping[Hashable, _Tallied],
) -> dict[Key, BatchTally]:
    """Each slice's columns, with what its whole rows and its key tell."""
    keys = dates = None
    if wanted.key != NO_KEY:
        with suppress(*errors.BAD_INPUT):  # a batch need not have the history's key
            keys = replace(read(frame.slicer(wanted.key), per_row=True), weights=frame.weights)
    if keys is not None:
        dates = read_dates(keys, wanted.key_zone)
    # Every frame has an index, so one without dates may be no key at all.
    has_key = keys is not None and wanted.key.name is not None

    batches = {}
    for key, (entries, weights, segments, _, rows, hashes) in slices.items():
        if not rows.any():
            continue
        distinct = LeastHashes.of(hashes, weights)
        chosen = distinct.places[:PAIR_SAMPLE]
        if not isinstance(entries, slice):
            chosen = entries[chosen]
        tallies, sample = {}, {}
        for name, (column, by_slice) in columns.items():
            tallies[name] = by_slice[key]
            sample[name] = _sampled(column.take(chosen), by_slice[key])

        by_value: Counter[Any] = Counter()
        if keys is not None and not wanted.key.calendar:
            by_value = _rows_by_value(keys.take(entries))
        times = timed = None
        if dates is not None and (own := dates.take(entries)).is_present().any():
            times = NumberSummary.of(*in_order(own, None))
            timed = LeastHashes.of(hashes + hash_column(wanted.key.name, own), weights)
        batches[key] = BatchTally(
            segments, rows, tallies, distinct, sample, by_value, times, timed, has_key
        )
    return batches


def _sampled(some: Column, tally: ColumnTally | None) -> Array:
    if tally is None or not some.is_present().any():
        return np.full(len(some), np.nan)
    if isinstance(tally.values, NumberSummary):
        return floats_or_nan(some)
    labels = some.as_labels()
    return labels.spread(labels.hashes() % DIGESTS, np.nan)


def _rows_by_value(column: Column) -> Counter[Any]:
    if (
        isinstance(column, Numbers)
        and len(pd.unique(column.array[: 3 * MOST_SEGMENTS])) > MOST_SEGMENTS
    ):
        return Counter()
    labels = column.as_labels()
    return labels.counter() if len(labels.labels) <= MOST_SEGMENTS else Counter()
