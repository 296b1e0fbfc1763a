"""Summarise a frame's rows as batches: one, or one for each slice."""

import threading
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Key
from .._bins.digests import DIGESTS
from .._bins.histogram import Grouping, Levels
from .._constants import MOST_SEGMENTS, PAIR_SAMPLE
from .._summaries.batch import BatchTally
from .._summaries.columns import ColumnTally, as_summarised
from .._summaries.hashes import hash_values, least_hashes
from .._summaries.numbers import NumberSummary
from .._summaries.sketching import in_order
from .._values import errors, scalars, spelling
from .._values.column import Column, Labels, Numbers, floats_or_nan
from .._values.kernels import Array, bincount, compact
from .._values.threads import in_threads
from .columns import Columns
from .dates import read_dates
from .plan import NO_KEY, Counts, Wanted
from .read import PandasValues, effort, read


class _Slice(NamedTuple):
    entries: Array | slice
    segments: list[Key]
    places: Array | None
    """Each entry's place among the segments, if there are keys of segments."""
    rows: Array

    @property
    def first_entry(self) -> int:
        return 0 if isinstance(self.entries, slice) else int(self.entries[0])


class Summariser:
    """Takes a frame's columns one at a time, from any thread, and then its rows as a whole."""

    def __init__(
        self, frame: Columns, wanted: Wanted, by: tuple[Hashable, ...], grouping: Grouping
    ) -> None:
        self._frame = frame
        self._wanted = wanted._replace(columns=dict.fromkeys(wanted.columns))
        self._by = by
        self._slicing = grouping.project(Levels(len(by)))
        self._slices = self._split(grouping.project(Levels(0, len(by))))
        self._hashes: dict[Key, Array] = {}
        self._lock = threading.Lock()

    def _split(self, segmenting: Grouping) -> dict[Key, _Slice]:
        slices = {}
        size = len(self._frame.data)
        codes = np.zeros(size, np.int8) if segmenting.codes is None else segmenting.codes
        numbered = Numbers(scalars.NUMBER, codes, weights=self._frame.weights)
        for key, entries, part in self._slicing.split(numbered):
            if not self._by:
                rows = len(part) if part.weights is None else part.weights.sum()
                slices[key] = _Slice(entries, [()], None, np.array([rows], np.int64))
                continue
            used, places = compact(part.as_numbers().array, len(segmenting.keys))
            segments = [segmenting.keys[at] for at in used.tolist()]
            slices[key] = _Slice(
                entries, segments, places, bincount(places, part.weights, len(used))
            )
        return slices

    def add_to(self, counts: Counts, *, piece: bool) -> None:
        """Fill in `counts.tallies`, and the errors of the columns that can't be read."""
        series = self._find_columns(counts)

        def of_column(name: Hashable) -> tuple[Column, list[ColumnTally | None]] | Exception:
            try:
                column = self._read(name, series[name], piece=piece)
                return column, self._tally(name, column)
            except (TypeError, ValueError) as error:
                return errors.named(error, name)

        columns, tallies = {}, {}
        found = in_threads(of_column, list(series), [*map(effort, series.values())])
        for name, result in zip(series, found, strict=True):
            if isinstance(result, Exception):
                if name in self._wanted.columns and name not in self._wanted.optional:
                    counts.errors.setdefault(name, result)
            elif name in self._wanted.columns:
                columns[name], tallies[name] = result

        keys = self._read_key()
        dates = None if keys is None else read_dates(keys, self._wanted.key_zone)
        slices = list(enumerate(self._slices.items()))
        for at, (key, part) in sorted(slices, key=lambda item: item[1][1].first_entry):
            if part.rows.any() and key in self._hashes:
                tally = self._of_rows(key, columns, {name: tallies[name][at] for name in tallies})
                counts.tallies[key] = self._with_key(tally, key, keys, dates)

    def _find_columns(self, counts: Counts) -> dict[Hashable, PandasValues]:
        failures: dict[Hashable, Exception] = {}
        series = self._frame.find(self._wanted.columns, failures)
        counts.errors |= {x: y for x, y in failures.items() if x not in self._wanted.optional}
        for name in (*self._wanted.hashed, *self._by):
            with suppress(KeyError, ValueError):
                series.setdefault(name, self._frame.key(name, hint=False))
        return series

    def _read(self, name: Hashable, series: PandasValues, *, piece: bool) -> Column:
        column = self._frame.read(name, series, per_row=True)
        spellings = self._wanted.spellings.get(name) if piece else None
        if spellings and column.kind in (scalars.NUMBER, scalars.BOOLEAN):
            column = spelling.respell(column, spellings)
        column = as_summarised(column, as_labels=name in self._wanted.as_labels)
        if column.kind == scalars.INSTANT and isinstance(column, Numbers):
            return replace(column, zone=self._wanted.zones.get(name, column.zone))
        return column

    def _tally(self, name: Hashable, column: Column) -> list[ColumnTally | None]:
        """The column in each slice. Its hashes join those of the rows."""
        is_wanted = name in self._wanted.columns
        order = self._frame.order(name) if is_wanted and isinstance(column, Labels) else None
        tallies = []
        for key, _, part in self._slicing.split(column):
            if column.kind == scalars.MIXED:  # some slices may hold nothing but numbers
                part = as_summarised(part, as_labels=name in self._wanted.as_labels)
            hashes = hash_values(name, part)
            self._add_to_rows(key, hashes)
            if is_wanted:
                _, segments, places, _ = self._slices[key]
                tally = ColumnTally.of(name, part, hashes, places, len(segments), order or ())
                tallies.append(tally)
        return tallies

    def _add_to_rows(self, key: Key, hashes: Array) -> None:
        with self._lock:
            if key in self._hashes:
                self._hashes[key] += hashes
            else:
                self._hashes[key] = hashes.copy()

    def _of_rows(
        self,
        key: Key,
        columns: dict[Hashable, Column],
        tallies: dict[Hashable, ColumnTally | None],
    ) -> BatchTally:
        part = self._slices[key]
        distinct = least_hashes(self._hashes[key], self._weights(part))
        chosen = distinct.places[:PAIR_SAMPLE]
        if not isinstance(part.entries, slice):
            chosen = part.entries[chosen]
        sample = {name: _sampled(columns[name].take(chosen), tallies[name]) for name in columns}
        return BatchTally(part.segments, part.rows, tallies, distinct, sample)

    def _weights(self, part: _Slice) -> Array | None:
        return None if self._frame.weights is None else self._frame.weights[part.entries]

    def _read_key(self) -> Column | None:
        """The history's key. A batch need not have it, and a Guard need have none."""
        if self._wanted.key == NO_KEY:
            return None
        try:
            key = read(self._frame.slicer(self._wanted.key), per_row=True)
        except errors.BAD_INPUT:
            return None
        return replace(key, weights=self._frame.weights)

    def _with_key(
        self, tally: BatchTally, key: Key, keys: Column | None, dates: Numbers | None
    ) -> BatchTally:
        part = self._slices[key]
        # Every frame has an index, so one without dates may be no key at all.
        tally = replace(tally, has_key=keys is not None and self._wanted.key.name is not None)
        if keys is not None and not self._wanted.key.calendar:
            tally = replace(tally, keys=_rows_by_value(keys.take(part.entries)))
        if dates is None:
            return tally
        dates = dates.take(part.entries)
        if not dates.is_present().any():
            return tally
        hashes = self._hashes[key] + hash_values(self._wanted.key.name, dates)
        timed = least_hashes(hashes, self._weights(part))
        return replace(tally, times=NumberSummary.of(*in_order(dates, None)), timed=timed)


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
    if len(labels.labels) > MOST_SEGMENTS:
        return Counter()
    return Counter(dict(zip(labels.labels, labels.counts()[1:].tolist(), strict=True)))
