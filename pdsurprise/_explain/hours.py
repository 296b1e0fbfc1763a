"""The hours of the day that a short batch lacks."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

import numpy as np

from .._bins.auxiliary import local_hours
from .._constants import KEPT_ROWS, LOST_HOURS
from .._history.history import History
from .._history.stack import column_of
from .._sources.dates import read_dates
from .._summaries.batch import BatchSummary
from .._summaries.labels import LabelSummary
from .._values import scalars, spelling
from .._values.column import without_nulls
from .._values.kernels import Array, bincount

_HOURS = 24


def missing_hours(batch: BatchSummary, history: History) -> str:
    """Such as "after 16:00", by the history's key or else by any column of time stamps."""
    for name, ours, theirs in _clocks(batch, history):
        if ours.any() and theirs.any() and (gap := _gap(ours, theirs)):
            return gap if name is None else f"with {scalars.show(name)} {gap}"
    return ""


def _clocks(batch: BatchSummary, history: History) -> Iterator[tuple[Hashable, Array, Array]]:
    """The rows in each hour of the day, in the batch and in the history."""
    earlier = history.usable_batches
    if batch.times:
        yield None, batch.times.hours, np.sum([x.times.hours for x in earlier if x.times], axis=0)
    for name in batch.columns:
        if (ours := _hours([batch], name)).any():
            yield name, ours, _hours(earlier, name)


def _hours(batches: Sequence[BatchSummary], name: Hashable) -> Array:
    hours = np.zeros(_HOURS, np.int64)
    for batch in batches:
        values = batch.values(name)
        if isinstance(values, LabelSummary):
            hours += _hours_of_text(batch, name, values)
        elif values and values.hours is not None:
            hours += values.hours
    return hours


def _hours_of_text(batch: BatchSummary, name: Hashable, labels: LabelSummary) -> Array | int:
    """Of time stamps that were left as text, as far as the summary has them in clear."""
    if not any(map(spelling.looks_like_date, labels.labels)):
        return 0
    stamps = read_dates(column_of(batch, name), None)
    if stamps is None:
        return 0
    stamps = without_nulls(stamps)
    return bincount(local_hours(stamps, None) % _HOURS, stamps.weights, _HOURS)


def _gap(ours: Array, theirs: Array) -> str:
    # A day starts at midnight, unless its rows run past that and pause later, as in UTC.
    start = int(theirs.argmin()) if theirs.min() < theirs[[0, -1]].min() / 10 else 0
    hours = np.roll(np.arange(_HOURS), -start).tolist()
    runs = [list(run) for is_empty, run in groupby(hours, lambda x: not ours[x]) if is_empty]
    run = max(runs, key=lambda run: theirs[run].sum(), default=[])
    share = theirs[run].sum() / theirs.sum()
    if share < max(LOST_HOURS, KEPT_ROWS / (ours.sum() + KEPT_ROWS)):
        return ""
    first, end = f"{run[0]:02}:00", f"{(run[-1] + 1) % _HOURS:02}:00"
    if run[-1] in (hours[-1], _HOURS - 1):
        return f"after {first}"
    return f"before {end}" if run[0] in (hours[0], 0) else f"from {first} to {end}"
