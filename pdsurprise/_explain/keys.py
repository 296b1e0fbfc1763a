"""The columns and index levels that could be a key, as codes on both sides."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._bins.axes import Categories
from .._constants import MOST_KEYS, MOST_SEGMENTS
from .._sources.columns import Columns
from .._sources.groups import limit_segments
from .._sources.read import read
from .._values import errors, scalars
from .._values.column import Column, Labels, Numbers, is_numeric, spread, without_nulls
from .._values.kernels import Array, compact

NULL = 0
"""The place of the nulls among a key's values."""

_SAMPLE = 1000  # rows that tell what a column holds
_DISTINCT_IN_IDS = 0.98  # the share of a sample's values, from which they are taken for IDs
_TIME_KINDS = (scalars.TIMESTAMP, scalars.INSTANT)
_CODE = re.compile(
    r"(?i:(^|[^a-z])(id|code|key|no|nr|number|store|shop|branch|department|source|region)$)|I[dD]$"
)
"""The names under which whole numbers are taken for places. No value tells a code from an age."""
_MOST_RANGES = 100
_STEPS = (1, 10, 60, 300, 900, 3600, 6 * 3600, *(86_400 * days for days in (1, 7, 28, 364, 36_400)))
"""In seconds, the widths that ranges of times may have."""


@dataclass(frozen=True, eq=False)
class CandidateKey:
    name: Hashable
    values: list[Any]
    """None stands for the nulls, and comes first. Times are Intervals, in order."""
    codes: list[Array]
    """Each row's place in `values`: of the observed rows, and of any reference that has the key."""
    most_rows: Array
    """Those of each value on either side. A count is so many rows, but a heavy row is one."""
    timed: bool
    is_a_place: bool
    """Whether it is like a store or a source, and not like an age."""


def candidates(
    frame: Columns, reference: Columns | None, names: Sequence[Hashable] | None
) -> list[CandidateKey]:
    """The named keys, or else all that hold labels, whole numbers or times and don't name rows."""
    if names is not None:
        return [_read_key(frame, reference, name) for name in names]
    counts = frame.counts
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
    # A value that occurs once may stand for many rows. A short column costs no more to read whole.
    if has_counts or len(series) <= _SAMPLE:
        return True
    return len(sample.as_labels().labels) < _DISTINCT_IN_IDS * len(sample)


def _identifies_rows(key: CandidateKey, counts: Array | None) -> bool:
    """Whether most rows have a value that no other has."""
    rows = np.bincount(key.codes[0], counts)
    return bool(np.sum(rows == 1) > rows.sum() / 2)


def _read_key(frame: Columns, reference: Columns | None, name: Hashable) -> CandidateKey:
    series = frame.key(name)
    with errors.naming(name):
        column = read(series, per_row=True)
        timed = column.kind in _TIME_KINDS and bool(column.is_present().any())
        labels = _in_ranges(column) if timed else column.as_labels()
    limit_segments(len(labels.labels), [name], "keys")
    values, codes = [None, *labels.labels], [np.add(labels.codes, 1, dtype=np.intp)]

    sides = [frame]
    if reference is not None and not timed and name in [*reference.names, *reference.index.names]:
        with errors.naming(name):
            theirs = read(reference.key(name), per_row=True).as_labels()
            errors.require_kind(column, theirs.kind, as_labels=True)
        # An axis matches labels as counting does: 9.99 is still 9.99 as a float32.
        axis = Categories(scalars.MIXED, labels.labels, many=False, most_named=MOST_SEGMENTS)
        places = axis.places(theirs.labels) + 1
        gone = (places == NULL).nonzero()[0]
        places[gone] = len(values) + np.arange(len(gone))
        values += [theirs.labels[at] for at in gone.tolist()]
        codes.append(theirs.spread(places, NULL))
        sides.append(reference)

    rows = [np.bincount(x, side.counts, len(values)) for x, side in zip(codes, sides, strict=True)]
    is_a_place = timed or not is_numeric(column) or bool(_CODE.search(str(name)))
    return CandidateKey(name, values, codes, np.max(rows, axis=0), timed, is_a_place)


def _in_ranges(column: Column) -> Labels:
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
    return Labels(scalars.OTHER, values, spread(codes, column.is_present(), -1))
