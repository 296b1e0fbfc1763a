"""The hours of the day that a short batch lacks."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from .._bins.auxiliary import local_hours
from .._constants import KEPT_ROWS, LOST_HOURS
from .._history.history import History
from .._history.stack import column_of
from .._sources.dates import read_dates
from .._summaries.batch import BatchSummary
from .._summaries.labels import LabelSummary
from .._values import scalars, spelling
from .._values.column import Labels, without_nulls
from .._values.kernels import Array, bincount

_HOURS = 24


def missing_hours(batch: BatchSummary, history: History) -> str:
    """Such as "after 16:00", by the history's key or else by any column of time stamps."""
    for name, observed, usual in _clocks(batch, history):
        if observed.any() and usual.any() and (gap := _gap(observed, usual)):
            return gap if name is None else f"with {scalars.show(name)} {gap}"
    return ""


def _clocks(batch: BatchSummary, history: History) -> Iterator[tuple[Hashable, Array, Array]]:
    """The rows in each hour of the day, in the batch and in the history. The key has no name."""
    earlier = history.usable_batches
    if batch.times:
        yield None, batch.times.hours, np.sum([x.times.hours for x in earlier if x.times], axis=0)
    for name in batch.columns:
        observed = _hours([batch], name)
        if observed.any():
            yield name, observed, _hours(earlier, name)


def _hours(batches: Sequence[BatchSummary], name: Hashable) -> Array:
    hours = np.zeros(_HOURS, np.int64)
    texts: Counter[Any] = Counter()
    for batch in batches:
        values = batch.values(name)
        if isinstance(values, LabelSummary):
            if any(map(spelling.looks_like_date, values.labels)):
                column = column_of(batch, name).as_labels()
                texts.update(dict(zip(column.labels, column.counts()[1:].tolist(), strict=True)))
        elif values and values.hours is not None:
            hours += values.hours
    if texts:  # parsed together, since each call of the parser has a high fixed cost
        hours += _hours_of_text(texts)
    return hours


def _hours_of_text(texts: Counter[Any]) -> Array:
    """Of time stamps that were left as text, as far as the summaries have them in clear."""
    column = Labels(scalars.TEXT, list(texts), np.arange(len(texts)), np.array([*texts.values()]))
    stamps = read_dates(column, None)
    if stamps is None:
        return np.zeros(_HOURS, np.int64)
    stamps = without_nulls(stamps)
    return bincount(local_hours(stamps, None) % _HOURS, stamps.weights, _HOURS)


def _gap(observed: Array, usual: Array) -> str:
    """The run of empty hours that usually holds the most rows, if it holds enough to tell."""
    day = _hours_in_order(usual)
    runs = [list(run) for is_empty, run in groupby(day, lambda x: not observed[x]) if is_empty]
    run = max(runs, key=lambda run: usual[run].sum(), default=[])
    # In a small batch, hours that were due fewer than KEPT_ROWS may be empty by chance.
    least_share = max(LOST_HOURS, KEPT_ROWS / (observed.sum() + KEPT_ROWS))
    if usual[run].sum() / usual.sum() < least_share:
        return ""
    start = f"{run[0]:02}:00"
    end = f"{(run[-1] + 1) % _HOURS:02}:00"
    if run[-1] in (day[-1], _HOURS - 1):
        return f"after {start}"
    if run[0] in (day[0], 0):
        return f"before {end}"
    return f"from {start} to {end}"


def _hours_in_order(usual: Array) -> list[int]:
    """A day starts at midnight, unless its rows run past that and pause later, as in UTC."""
    at_midnight = min(usual[-1], usual[0])
    start = int(usual.argmin()) if usual.min() < at_midnight / 10 else 0
    return [(start + hour) % _HOURS for hour in range(_HOURS)]
