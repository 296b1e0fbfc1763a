"""The columns and index levels that could be a key, as codes on both sides."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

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

_GLANCE = 1000
_MOST_RANGES = 100
_STEPS = (1, 10, 60, 300, 900, 3600, 6 * 3600, *(86_400 * days for days in (1, 7, 28, 364, 36_400)))


class Candidate(NamedTuple):
    name: Hashable
    values: list[Any]
    """None stands for the nulls, and comes first. Times are Intervals, in order."""
    codes: Array
    theirs: Array | None = None
    """The codes of the reference's rows, if it has the key."""
    timed: bool = False


def candidates(
    frame: Columns, reference: Columns | None, names: Sequence[Hashable] | None
) -> Iterator[Candidate]:
    """The named keys, or else all that hold labels, whole numbers or times and don't name rows."""
    if names is not None:
        yield from (_key(frame, reference, name) for name in names)
        return
    levels = [name for name in frame.data.index.names if name is not None]
    weights = frame.weighing.name if frame.weighing else object()
    counted = frame.weights is not None and frame.weights.dtype.kind != "f"
    found = 0
    for name in dict.fromkeys([*levels, *([] if frame.is_series else frame.names)]):
        with suppress(*errors.BAD_INPUT):  # what can't be read is no key
            if found < MOST_KEYS and name != weights and _could_be_a_key(frame.key(name), counted):
                key = _key(frame, reference, name)
                rows = np.bincount(key.codes, frame.weights if counted else None)
                if key.timed or np.sum(rows == 1) <= rows.sum() / 2:
                    found += 1
                    yield key


def _could_be_a_key(series: "pd.Series[Any]", counted: bool) -> bool:
    """By a glance at some rows, so that measurements and IDs cost nothing.

    In a table of counts, a value of its own doesn't make a row an ID's.
    """
    some = read(series.iloc[:: len(series) // _GLANCE + 1], per_row=True)
    if some.kind in (scalars.TIMESTAMP, scalars.INSTANT):
        return True
    if isinstance(some, Numbers) and not some.is_whole():
        return False
    return counted or len(series) <= _GLANCE or len(some.as_labels().labels) < 0.98 * len(some)


def _key(frame: Columns, reference: Columns | None, name: Hashable) -> Candidate:
    series = frame.key(name)
    with errors.naming(name):
        column = read(series, per_row=True)
        if column.kind in (scalars.TIMESTAMP, scalars.INSTANT) and column.is_present().any():
            return _ranges(name, column)
        labels = column.as_labels()
    limit_segments(len(labels.labels), [name], "keys")
    key = Candidate(name, [None, *labels.labels], np.add(labels.codes, 1, dtype=np.intp))
    if reference is None or not (name in reference or name in reference.data.index.names):
        return key
    with errors.naming(name):
        theirs = read(reference.key(name), per_row=True)
        errors.require_kind(column, theirs.kind, as_labels=True)
    return _with_reference(key, theirs.as_labels())


def _with_reference(key: Candidate, theirs: Labels) -> Candidate:
    places = (
        Categories(scalars.MIXED, key.values[1:], many=False, own=MOST_SEGMENTS).places(
            theirs.labels
        )
        + 1
    )
    gone = (places == 0).nonzero()[0]
    places[gone] = len(key.values) + np.arange(len(gone))
    values = [*key.values, *(theirs.labels[at] for at in gone.tolist())]
    return key._replace(values=values, theirs=theirs.spread(places, 0))


def _ranges(name: Hashable, column: Column) -> Candidate:
    """Times by the second, the hour, the day or so, on the clocks of their zone."""
    numbers = without_nulls(column.as_numbers())
    seconds = (numbers.array // (10**9 // numbers.scale)).astype(np.int64)
    low, high = np.quantile(seconds[:: len(seconds) // _GLANCE + 1], [0.01, 0.99], method="nearest")
    step = next((step for step in _STEPS if (high - low) / step < _MOST_RANGES), _STEPS[-1])

    def stamp(second: int) -> Any:
        return scalars.from_number(second * 10**9, numbers.kind, numbers.zone)

    offset = stamp(int(low)).utcoffset()
    shift = int(offset.total_seconds()) if offset else 0
    # A few times far from the rest join the first and last ranges.
    reach = _MOST_RANGES * step
    steps = (seconds.clip(low - reach, high + reach) + shift) // step
    used, codes = compact(steps - steps.min(), int(steps.max() - steps.min()) + 1)
    starts = ((used + steps.min()) * step - shift).tolist()
    values = [pd.Interval(stamp(start), stamp(start + step), "left") for start in starts]
    return Candidate(name, [None, *values], spread(codes + 1, column.is_present(), 0), timed=True)
