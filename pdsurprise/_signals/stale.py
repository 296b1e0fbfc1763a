"""The signals of a batch whose rows are those of an earlier one: some of them, or all."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from .._constants import CODES, GROSS_SHARE, KEPT_SLICES, LEAST_SLICES, POINTS
from .._history.history import History
from .._history.keys import is_same_key
from .._history.moving import Calendar, NewLabels
from .._history.overlap import Overlap, greatest_overlap
from .._reference.observe import Arrival
from .._summaries.batch import BatchSummary
from .._values import scalars
from .._values.kernels import Array
from . import readers, words
from .readings import Readings, new_table
from .scales import Fact, Share
from .signal import Signal
from .subjects import Batch, Sides


def _earlier(
    batch: Batch, history: History
) -> Iterator[tuple[int, BatchSummary, list[BatchSummary]]]:
    """Each observed batch, with those that it must not repeat: the history's and the call's."""
    before = [x for x in history.usable_batches if x.fingerprint]
    for row, arrival in batch.arrivals.items():
        yield row, arrival.summary, [x for x in before if not _is_retry(history, arrival, x)]
        before = [*before[-max(len(history.batches), KEPT_SLICES) :], arrival.summary]


def _is_retry(history: History, arrival: Arrival, earlier: BatchSummary) -> bool:
    key, keyring = arrival.summary.key, history.keyring
    if not arrival.is_named:
        return False
    is_same_date = earlier.date is not None and keyring.names(key, earlier.date)
    return is_same_date or is_same_key(key, earlier.key, keyring.zone)


def _shares(overlaps: Sequence[Overlap]) -> Array:
    return readers.share_and_rows(*np.array([overlap[:2] for overlap in overlaps]).T)


def _usual_overlaps(history: History) -> Array:
    """That of each of the latest slices with any other, since a week's rows may come round."""
    latest = history.usable_batches[-KEPT_SLICES:]
    overlaps = [greatest_overlap(x, [other for other in latest if other is not x]) for x in latest]
    return _shares([Overlap()] * (len(history.usable_batches) - len(latest)) + overlaps)


def _read_overlap(batch: Batch) -> Iterator[Readings]:
    if (history := batch.history) is None or not batch.arrivals:
        return
    overlaps = [
        greatest_overlap(x, others[-KEPT_SLICES:]) for _, x, others in _earlier(batch, history)
    ]
    rows, ours = np.array(list(batch.arrivals)), _shares(overlaps)
    keys = [scalars.show(overlap.other and overlap.other.key) for overlap in overlaps]
    comparison = readers.named_bins(batch.keys, None, keys)
    if not (ours[:, 0] >= POINTS).any():  # then what is usual, which is slow to find, can't matter
        yield Readings(comparison, new_table(rows, observed=ours[:, 0], expected=POINTS))
        return
    sides = Sides(rows, ours, _usual_overlaps(history)[:, np.newaxis], 0 * rows)
    readings = readers.shares(comparison, sides)
    readings.table["bin"] = range(len(rows))
    yield readings


OVERLAP = Signal(
    "stale",
    of=Batch,
    read=_read_overlap,
    scale=Share(least_change=POINTS, gross=2 * GROSS_SHARE),
    says=lambda x: (
        f"{x.observed:.0%} of them were in batch {words.bin_name(x)} too, {words.usually(x)}"
    ),
    value=lambda *_: "rows",
)


def _contents(batch: Batch, history: History) -> list[Hashable]:
    """The columns that are no stamp: neither dates, nor labels of time, nor one value a batch."""
    names = []
    for name, reference in batch.layout.expected.columns.items():
        stack = reference.stack
        if stack is None or name in batch.layout.counts.errors:
            continue
        is_stamp = scalars.is_date(stack.kind) or isinstance(reference.moves, Calendar | NewLabels)
        has_one_value = stack.distinct.max() == 1 < history.rows.sum(axis=1).max()
        if not is_stamp and not has_one_value:
            names.append(name)
    return names


def _read_copy(batch: Batch) -> Iterator[Readings]:
    """Whether every column but the stamps has the checksum of one earlier batch."""
    history, columns = batch.history, batch.layout.expected.columns
    if history is None or not batch.arrivals or history.unlisted:
        return
    # A few columns, or a few values, may come again by chance.
    if any(name not in columns and not history.may_lack(name) for name in history.columns):
        return
    names = _contents(batch, history)

    def checksums(summary: BatchSummary) -> tuple[int, ...]:
        held = (summary.columns.get(name) for name in names)
        return summary.rows.sum(), *(column.checksum if column else -1 for column in held)

    def values(summary: BatchSummary) -> int:
        return sum(sum(x.repeats[:2]) for name in names if (x := summary.columns.get(name)))

    known = {x: checksums(x) for x in [*history.usable_batches, *batch.summaries.values()]}
    past = [known[x] for x in history.usable_batches if x.fingerprint]
    copies = len(past) - len(set(past))
    if len(past) < LEAST_SLICES or copies > len(past) // KEPT_SLICES:
        return  # unchanged files are usual, or may be

    def fault(summary: BatchSummary, others: Sequence[BatchSummary]) -> str:
        twins = [other for other in others if known[other] == known[summary]]
        if not twins or values(summary) <= CODES:
            return ""
        key = scalars.show(twins[-1].key)
        return f"they are those of batch {key} again; if this is a retry of it, pass that as key="

    faults = {row: fault(summary, others) for row, summary, others in _earlier(batch, history)}
    yield readers.facts(batch.keys, None, faults)


COPY = Signal(
    "stale", of=Batch, read=_read_copy, scale=Fact(), says=words.bin_name, value=lambda *_: "copy"
)
