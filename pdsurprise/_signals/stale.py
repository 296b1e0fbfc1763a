"""The signals of a batch whose rows are those of an earlier one: some of them, or all."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from .._constants import CODES, GROSS_SHARE, KEPT_SLICES, POINTS, RECENT_SLICES
from .._history.history import History
from .._history.keys import is_same_key
from .._history.moving import DatePart, NewLabels
from .._history.overlap import Overlap, greatest_overlap
from .._history.timeline import is_usual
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
        retried = _retried(history, arrival, before) if arrival.is_named else ()
        yield row, arrival.summary, [x for x in before if x not in retried]
        before = [*before[-max(len(history.batches), KEPT_SLICES) :], arrival.summary]


def _retried(
    history: History, arrival: Arrival, earlier: Sequence[BatchSummary]
) -> list[BatchSummary]:
    """Those that the call's name for a batch stands for."""
    key, date, keyring = arrival.summary.key, arrival.summary.date, history.keyring

    def has_that_date(other: BatchSummary) -> bool:
        if date is None or other.date is None or abs(date - other.date) > 2 * keyring.step:
            return False
        return keyring.stands_for(key, other.date)

    return [x for x in earlier if is_same_key(key, x.key, keyring.zone) or has_that_date(x)]


def _shares(overlaps: Sequence[Overlap]) -> Array:
    return readers.share_and_rows(*np.array([overlap[:2] for overlap in overlaps]).T)


def _usual_overlaps(history: History) -> Array:
    """That of each of the latest slices with one before it."""
    latest = history.usable_batches[-KEPT_SLICES:]
    overlaps = [greatest_overlap(each, latest[:at]) for at, each in enumerate(latest)]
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
        f"{x.observed:.0%} of rows were in batch {words.bin_name(x)} too, {words.usually(x)}"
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
        is_stamp = scalars.is_date(stack.kind) or isinstance(reference.moves, DatePart | NewLabels)
        has_one_value = stack.distinct.max() == 1 < history.rows.sum(axis=1).max()
        if not is_stamp and not has_one_value:
            names.append(name)
    return names


def _read_copy(batch: Batch) -> Iterator[Readings]:
    """Whether every column but the stamps has the checksum of one earlier batch."""
    history, expected = batch.history, batch.layout.expected
    if history is None or not batch.arrivals:
        return
    # A few columns, or a few values, may come again by chance.
    left_out = [x for x in history.columns if x not in expected.columns and not history.may_lack(x)]
    if not {*left_out, *history.unlisted} <= set(expected.ignored):
        return
    names = _contents(batch, history)

    def checksums(summary: BatchSummary) -> tuple[int, ...]:
        held = map(summary.columns.get, names)
        return summary.rows.sum(), *[column.checksum if column else -1 for column in held]

    def values(summary: BatchSummary) -> int:
        return sum(sum(x.repeats[:2]) for name in names if (x := summary.columns.get(name)))

    known = {x: checksums(x) for x in [*history.usable_batches, *batch.summaries.values()]}
    past = [x for x in history.usable_batches if x.fingerprint]
    if len(past) < RECENT_SLICES:
        return
    hint = "" if batch.layout.over else "; if this is a retry of it, say so with key="

    @cache
    def were_copies() -> Array:
        return pd.Series([known[x] for x in past]).duplicated().to_numpy()

    def fault(summary: BatchSummary, others: Sequence[BatchSummary]) -> str:
        twins = [other for other in others if known[other] == known[summary]]
        if not twins or values(summary) <= CODES:
            return ""
        if is_usual(past, were_copies(), [summary]).item():
            return ""
        return f"the rows are those of batch {scalars.show(twins[-1].key)} again{hint}"

    faults = {row: fault(summary, others) for row, summary, others in _earlier(batch, history)}
    yield readers.facts(batch.keys, None, faults)


COPY = Signal(
    "stale", of=Batch, read=_read_copy, scale=Fact(), says=words.bin_name, value=lambda *_: "copy"
)
