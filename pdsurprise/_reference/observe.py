"""Count the summaries of observed batches on the bins of a history."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from .._bins.axes import Axis, Key
from .._bins.digests import Digested
from .._bins.histogram import BySegment, Histogram
from .._history.history import History
from .._history.stack import Groups, Stack
from .._sources.plan import Counts
from .._summaries.batch import BatchSummary, BatchTally
from .._summaries.labels import LabelSummary, refuse_measurements
from .._values import errors
from .derive import derive_column, families, family
from .expected import Expected, Reference


def observe(expected: Expected, counts: Counts) -> Expected:
    """Against a history, fill in each column's counts. Gives what they were counted against."""
    history = expected.history
    if history is None:
        return expected
    counts.batches = {key: _summary(history, key, tally) for key, tally in counts.tallies.items()}
    counts.tallies = {}
    if not counts.batches:
        return expected
    batches = list(counts.batches.values())
    groups = Groups(batches, list(counts.batches))
    columns = dict(expected.columns)
    for name in columns:
        if name not in counts.errors:
            try:
                reference = _reference_for(history, name, columns[name], batches)
                columns[name] = _count(reference, Stack.of(groups, batches, name), name, counts)
            except (TypeError, ValueError) as error:
                counts.errors[name] = errors.named(error, name)
    return replace(expected, columns=columns)


def _summary(history: History, key: Key, tally: BatchTally) -> BatchSummary:
    keyring = history.keyring
    label = key[0] if key else keyring.key_of(tally)
    return replace(tally.finish(), key=label, date=keyring.date_of(label, tally))


def _reference_for(
    history: History, name: Hashable, reference: Reference, batches: Sequence[BatchSummary]
) -> Reference:
    """After one batch of another kind, the next may be of that kind or of the usual one."""
    held = [values for batch in batches if (values := batch.values(name))]
    latest = history.batches[-1].values(name)
    if isinstance(latest, LabelSummary) and latest.is_measurement and reference.spec is None:
        refuse_measurements([values for values in held if isinstance(values, LabelSummary)])

    allowed = families(history, name)
    if held and not reference.fixed and len(set(allowed)) > 1 and family(held[0]) == allowed[1]:
        other = derive_column(history, name, allowed[1])
        return other.as_compared()
    return reference


def _count(reference: Reference, stack: Stack, name: Hashable, counts: Counts) -> Reference:
    if not stack.is_numbers:
        reference = _with_labels_revealed(reference, stack)
    counted = counts.columns.setdefault(name, {})
    for view, axis in reference.axes(views=True).items():
        if view not in reference.fixed:
            counted[view] = stack.histogram(axis, with_labels=True)
    return reference


def _with_labels_revealed(reference: Reference, stack: Stack) -> Reference:
    """A history knows its rarer labels only by their digests, but the batch has them in clear."""
    labels, digests, _ = stack.listing
    names = dict(zip(digests.tolist(), labels, strict=True))

    def reveal(axis: Axis) -> Axis:
        return axis.revealed(names) if isinstance(axis, Digested) else axis

    def revealed(histogram: Histogram) -> Histogram:
        axis = histogram.axis
        if isinstance(axis, BySegment):
            return replace(histogram, axis=BySegment({k: reveal(x) for k, x in axis.axes.items()}))
        return replace(histogram, axis=reveal(axis))

    views = {view: revealed(histogram) for view, histogram in reference.views.items()}
    return replace(reference, histogram=revealed(reference.histogram), views=views)
