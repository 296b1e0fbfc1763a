"""Count the summaries of observed batches on the bins of a history."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from .._bins.axes import Key
from .._bins.digests import Digested
from .._bins.histogram import BySegment, Histogram
from .._history.history import History
from .._history.stack import Groups, Stack
from .._sources.dates import as_date
from .._sources.plan import Counts, Slicing
from .._summaries.batch import BatchSummary
from .._summaries.labels import LabelSummary, refuse_measurements
from .._summaries.numbers import NumberSummary
from .._values import errors
from .derive import derive_column, family, usual_family
from .expected import GIVEN, Expected, ExpectedColumn


class Arrival(NamedTuple):
    """A batch that meets a history."""

    summary: BatchSummary
    is_named: bool
    """Whether the call said which batch it is, by `key` or by `over`. It may then be a retry."""
    own_date: pd.Timestamp | None = None
    """That of its rows, if they have one."""
    dates: NumberSummary | None = None
    """Their values of the history's key."""
    has_key: bool = False
    misplaced: str = ""
    """Why a Guard can't give it a place among the others, if it can't."""


class Observed(NamedTuple):
    arrivals: Mapping[Key, Arrival] = {}
    """By slice, with any that should have rows and have none."""
    stacks: Mapping[Hashable, Stack] = {}
    """By column, in the slices that have rows."""


def observe(
    expected: Expected, counts: Counts, over: Slicing | None, key: Any
) -> tuple[Expected, Observed]:
    """Against a history, fill in each column's counts. Gives what they were counted against."""
    history = expected.history
    if history is None:
        return expected, Observed()
    tallies, counts.tallies = counts.tallies, {}
    keyring, arrivals = history.keyring, {}
    given = None if key is None else keyring.as_key(key)
    for part, tally in tallies.items():
        own, named = keyring.key_of(tally), part[0] if part else given
        key = own if named is None else named
        summary = replace(tally.summary, key=key, date=keyring.date_of(key, tally))
        own_date = as_date(own, keyring.zone)
        arrivals[part] = Arrival(summary, named is not None, own_date, tally.times, tally.has_key)

    batches = [arrival.summary for arrival in arrivals.values()]
    columns, stacks = dict(expected.columns), {}
    if batches:
        groups = Groups(batches, list(arrivals))
        for name in (name for name in columns if name not in counts.errors):
            try:
                reference = _reference_for(history, name, columns[name], batches)
                stack = Stack(groups, [batch.columns.get(name) for batch in batches])
                columns[name], stacks[name] = _count(reference, stack, name, counts), stack
            except (TypeError, ValueError) as error:
                counts.errors[name] = errors.named(error, name)
    arrivals |= _without_rows(history, list(arrivals), over, given)
    return replace(expected, columns=columns), Observed(arrivals, stacks)


def _without_rows(
    history: History, slices: Sequence[Key], over: Slicing | None, given: Any
) -> dict[Key, Arrival]:
    """The batch, if it is empty, or the dates that are missing among its slices."""
    zone = history.keyring.zone
    if over is None:
        if slices:
            return {}
        key = history.keyring.next_date() if given is None else given
        return {(): Arrival(BatchSummary.empty(key, as_date(key, zone)), given is not None)}
    dates = {date for (key,) in slices if (date := as_date(key, zone)) is not None}
    missing = history.keyring.left_out(dates)
    return {(date,): Arrival(BatchSummary.empty(date, date), True) for date in missing}


def _reference_for(
    history: History, name: Hashable, reference: ExpectedColumn, batches: Sequence[BatchSummary]
) -> ExpectedColumn:
    """After one batch of another kind, the next may be of that kind or of the usual one."""
    held = [values for batch in batches if (values := batch.values(name))]
    latest = history.batches[-1].values(name)
    was_text = isinstance(latest, LabelSummary) and latest.is_measurement
    if was_text and reference.spec is None and not history.takes_odd_columns:
        refuse_measurements([values for values in held if isinstance(values, LabelSummary)])

    is_like_latest = not held or (latest is not None and family(held[0]) == family(latest))
    if not is_like_latest and not reference.fixed:
        usual = usual_family(history, name)
        if family(held[0]) == usual:
            return derive_column(history, name, usual).as_compared()
    return reference


def _count(
    reference: ExpectedColumn, stack: Stack, name: Hashable, counts: Counts
) -> ExpectedColumn:
    if not stack.is_numbers:
        labels, digests, _ = stack.listing
        names = dict(zip(digests.tolist(), labels, strict=True))
        reference = replace(
            reference,
            histogram=_revealed(reference.histogram, names),
            binnings={binning: _revealed(x, names) for binning, x in reference.binnings.items()},
        )
    counted = counts.columns.setdefault(name, {})
    for binning, axis in reference.axes(for_verdict=True).items():
        if binning in counted:
            continue
        if binning in reference.fixed and GIVEN in counted:  # it was counted before it met them
            counted[binning] = replace(counted[GIVEN], axis=axis)
        else:
            counted[binning] = stack.histogram(axis, with_labels=True)
    return reference


def _revealed(histogram: Histogram, names: Mapping[int, Any]) -> Histogram:
    """A history knows its rarer labels only by their digests, but the batch has them in clear."""
    axis = histogram.axis
    axes = axis.axes if isinstance(axis, BySegment) else {(): axis}
    axes = {key: x.revealed(names) if isinstance(x, Digested) else x for key, x in axes.items()}
    return replace(histogram, axis=axes.get(()) or BySegment(axes))
