"""The columns and index levels that could be a key, as codes on both sides."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._bins.axes import Categories
from .._constants import MOST_KEYS, MOST_SEGMENTS
from .._sources.columns import Columns
from .._sources.groups import limit_segments
from .._sources.read import read
from .._values import errors, scalars
from .._values.column import Column, Labels, Numbers, spread, without_nulls
from .._values.kernels import Array, compact

NULL = 0
"""The place of the nulls among a key's values."""

_SAMPLE = 1000  # rows that tell what a column holds
_DISTINCT_IN_IDS = 0.98  # the share of a sample's values, from which they are taken for IDs
_TIME_KINDS = (scalars.TIMESTAMP, scalars.INSTANT)
_MOST_RANGES = 100
_STEPS = (1, 10, 60, 300, 900, 3600, 6 * 3600, *(86_400 * days for days in (1, 7, 28, 364, 36_400)))
"""In seconds, the widths that ranges of times may have."""


@dataclass(frozen=True, eq=False)
class CandidateKey:
    name: Hashable
    values: list[Any]
    """None stands for the nulls, and comes first. Times are Intervals, in order."""
    codes: Array
    """Each observed row's place in `values`."""
    reference_codes: Array | None = None
    """The same of the reference's rows, if it has the key."""
    timed: bool = False

    @cached_property
    def sizes(self) -> Array:
        """The observed rows of each value, whatever they weigh."""
        return np.bincount(self.codes, minlength=len(self.values))


def candidates(
    frame: Columns, reference: Columns | None, names: Sequence[Hashable] | None
) -> list[CandidateKey]:
    """The named keys, or else all that hold labels, whole numbers or times and don't name rows."""
    if names is not None:
        return [_read_key(frame, reference, name) for name in names]
    counts = frame.weights if frame.weighing and frame.weighing.counts else None
    found: list[CandidateKey] = []
    for name in _possible_names(frame):
        if len(found) == MOST_KEYS:
            break
        with suppress(*errors.BAD_INPUT):  # what can't be read is no key
            if _could_be_a_key(frame.key(name), has_counts=counts is not None):
                key = _read_key(frame, reference, name)
                if key.timed or not _identifies_rows(key, counts):
                    found.append(key)
    return found


def _possible_names(frame: Columns) -> list[Hashable]:
    names = [name for name in frame.data.index.names if name is not None]
    if not frame.is_series:
        names += frame.names
    if frame.weighing:
        names = [name for name in names if name != frame.weighing.name]
    return list(dict.fromkeys(names))


def _could_be_a_key(series: "pd.Series[Any]", *, has_counts: bool) -> bool:
    """By a sample of its rows, so that measurements and IDs cost nothing."""
    sample = read(series.iloc[:: len(series) // _SAMPLE + 1], per_row=True)
    if sample.kind in _TIME_KINDS:
        return True
    if isinstance(sample, Numbers) and not sample.is_whole():
        return False
    if has_counts:  # a value that occurs once may still stand for many rows
        return True
    if len(series) <= _SAMPLE:  # reading all of it costs no more
        return True
    return len(sample.as_labels().labels) < _DISTINCT_IN_IDS * len(sample)


def _identifies_rows(key: CandidateKey, counts: Array | None) -> bool:
    """Whether most rows have a value that no other has."""
    rows = key.sizes if counts is None else np.bincount(key.codes, counts)
    return bool(np.sum(rows == 1) > rows.sum() / 2)


def _read_key(frame: Columns, reference: Columns | None, name: Hashable) -> CandidateKey:
    series = frame.key(name)
    with errors.naming(name):
        column = read(series, per_row=True)
        if column.kind in _TIME_KINDS and column.is_present().any():
            return _in_ranges(name, column)
        labels = column.as_labels()
    limit_segments(len(labels.labels), [name], "keys")
    key = CandidateKey(name, [None, *labels.labels], np.add(labels.codes, 1, dtype=np.intp))
    if reference is None or not (name in reference or name in reference.data.index.names):
        return key
    with errors.naming(name):
        in_reference = read(reference.key(name), per_row=True)
        errors.require_kind(column, in_reference.kind, as_labels=True)
    return _with_reference(key, in_reference.as_labels())


def _with_reference(key: CandidateKey, reference: Labels) -> CandidateKey:
    """The values that only the reference has come after the observed ones."""
    # An axis matches labels as counting does: 9.99 is still 9.99 as a float32.
    axis = Categories(scalars.MIXED, key.values[1:], many=False, most_named=MOST_SEGMENTS)
    places = axis.places(reference.labels)
    gone = (places < 0).nonzero()[0]
    places += 1  # past the null
    places[gone] = len(key.values) + np.arange(len(gone))
    values = [*key.values, *(reference.labels[at] for at in gone.tolist())]
    return replace(key, values=values, reference_codes=reference.spread(places, NULL))


def _in_ranges(name: Hashable, column: Column) -> CandidateKey:
    """Times by the second, the hour, the day or so, on the clocks of their zone."""
    numbers = without_nulls(column.as_numbers())
    seconds = (numbers.array // (10**9 // numbers.scale)).astype(np.int64)
    low, high = np.quantile(seconds[:: len(seconds) // _SAMPLE + 1], [0.01, 0.99], method="nearest")
    step = next((step for step in _STEPS if (high - low) / step < _MOST_RANGES), _STEPS[-1])

    def stamp(second: int) -> Any:
        return scalars.from_number(second * 10**9, numbers.kind, numbers.zone)

    utc_offset = stamp(int(low)).utcoffset()
    offset = int(utc_offset.total_seconds()) if utc_offset else 0
    # A few times far from the rest join the first and last ranges.
    reach = _MOST_RANGES * step
    ranges = (seconds.clip(low - reach, high + reach) + offset) // step
    first = ranges.min()
    used, codes = compact(ranges - first, int(ranges.max() - first) + 1)
    starts = ((used + first) * step - offset).tolist()
    values = [pd.Interval(stamp(start), stamp(start + step), "left") for start in starts]
    codes = spread(codes + 1, column.is_present(), NULL)
    return CandidateKey(name, [None, *values], codes, timed=True)
