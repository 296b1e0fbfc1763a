"""The signals of a batch whose rows are those of an earlier one: some of them, or all."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from .._align import Comparison
from .._bins.axes import Numbered
from .._bins.measures import Pair
from .._constants import CODES, FINGERPRINT_ROWS, GROSS_SHARE, KEPT_SLICES, LEAST_SLICES, POINTS
from .._history.history import History
from .._history.keys import is_same_key
from .._history.moving import Calendar, NewLabels
from .._reference.observe import Arrival
from .._summaries.batch import BatchSummary
from .._summaries.hashes import Fingerprint
from .._values import scalars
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


def _named_for(batch: Batch, sources: Sequence[BatchSummary | None]) -> Comparison:
    """It has no bins. Their names are the keys of the earlier batches that its readings match."""
    names = [scalars.show(source.key) if source else "" for source in sources]
    nothing = np.zeros((len(batch.keys), 1))
    return Comparison(None, batch.keys, Numbered(names), Pair.of(nothing, nothing))


def _shared(ours: Fingerprint, theirs: Fingerprint) -> tuple[int, int]:
    """Of our hashes as far as both sides go, those that they have too, and all."""
    shift = max(ours.shift, theirs.shift)
    first, second = (x.hashes >> shift - x.shift for x in (ours, theirs))
    if len(second) == FINGERPRINT_ROWS:
        first = first[first <= second[-1]]
    distinct = set(first.tolist())
    return len(distinct.intersection(second.tolist())), len(distinct)


def _most_shared(
    summary: BatchSummary, others: Sequence[BatchSummary]
) -> tuple[tuple[int, int], BatchSummary | None]:
    own = summary.fingerprint
    found = [(_shared(own, x.fingerprint), x) for x in others[::-1] if own and x.fingerprint]
    return max(found, key=lambda item: item[0][0], default=((0, 0), None))


def _read_overlap(batch: Batch) -> Iterator[Readings]:
    if (history := batch.history) is None:
        return
    found = {
        row: _most_shared(summary, others[-KEPT_SLICES:])
        for row, summary, others in _earlier(batch, history)
    }
    if not found:
        return
    rows = np.array(list(found))
    ours = readers.share_and_rows(*np.array([counts for counts, _ in found.values()]).T)
    comparison = _named_for(batch, [source for _, source in found.values()])
    if not (ours[:, 0] >= POINTS).any():  # then what is usual, which is slow to find, can't matter
        yield Readings(comparison, new_table(rows, observed=ours[:, 0], expected=POINTS))
        return
    counts = np.zeros((len(history.usable_batches), 2))
    latest = history.usable_batches[-KEPT_SLICES:]
    counts[-len(latest) :] = [_most_shared(x, [y for y in latest if y is not x])[0] for x in latest]
    theirs = readers.share_and_rows(*counts.T)[:, np.newaxis]
    readings = readers.shares(comparison, Sides(rows, ours, theirs, 0 * rows))
    readings.table["bin"] = range(len(rows))
    yield readings


OVERLAP = Signal(
    "stale",
    of=Batch,
    read=_read_overlap,
    scale=Share(least_change=POINTS, gross=2 * GROSS_SHARE),
    says=lambda x: (
        f"{x.observed:.0%} of them were in batch {x.comparison.names(x.row)[x.bin]} too, "
        f"{words.usually(x)}"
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
    sources = {
        row: next((x for x in others[::-1] if known[x] == known[summary]), None)
        for row, summary, others in _earlier(batch, history)
        if values(summary) > CODES
    }
    is_copy = [source is not None for source in sources.values()]
    table = new_table(np.array(list(sources), np.intp), observed=is_copy, bin=range(len(sources)))
    yield Readings(_named_for(batch, list(sources.values())), table)


COPY = Signal(
    "stale",
    of=Batch,
    read=_read_copy,
    scale=Fact(),
    says=lambda x: (
        f"they are those of batch {x.comparison.names(x.row)[x.bin]} again; if this is a retry of "
        "that batch, pass its key="
    ),
    value=lambda *_: "copy",
)
