"""The signals of a batch as a whole: its rows, its repeats and its key's time of day."""

from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from .._align import Comparison
from .._bins.axes import Axis, Numbered, Role
from .._bins.measures import Pair
from .._bins.views import Clock
from .._constants import BATCH_DEVIATIONS
from .._history.history import History
from .._history.usual import Volume, Volumes
from .._reference.expected import REPEATS, ROWS
from .._summaries.batch import BatchSummary
from .._summaries.hashes import Repeats
from .._values.kernels import Array
from . import readers, words
from .readings import Reading, Readings, new_table
from .scales import Amount, Divergence, Share
from .signal import Signal
from .subjects import Batch, roles_of
from .words import percent

_ROWS = Numbered(["rows"])
_REPEATS = Numbered(Repeats._fields)
_SEVERAL_BATCHES = 2.5


def _usable_history(batch: Batch) -> History | None:
    history = batch.layout.expected.history
    return history if history and history.usable is not None else None


def _read_rows(batch: Batch) -> Iterator[Readings]:
    history = _usable_history(batch)
    if history is None or ROWS not in batch.layout.expected.watch:
        return
    earlier = history.usable_batches
    volumes = Volumes(np.array([x.rows.sum() for x in earlier]), [x.date for x in earlier])
    found = {row: (x.rows.sum(), x.date) for row, x in batch.summaries.items()} or {0: (0, None)}
    table = new_table(np.array(list(found)), observed=[rows for rows, _ in found.values()])
    table[list(Volume._fields)] = [volumes.of(rows, date) for rows, date in found.values()]
    rows = np.bincount(table["row"], table["observed"], len(batch.keys))[:, np.newaxis]
    pair = Pair.of(rows, np.full_like(rows, history.rows.sum()))
    yield Readings(Comparison(None, batch.keys, _ROWS, pair), table)


def _say_rows(reading: Reading) -> str:
    usual = words.between(f"{reading.least:,.0f}", f"{reading.most:,.0f}")
    sentence = f"{reading.observed:,.0f}, where a batch usually has {usual}"
    if reading.observed > _SEVERAL_BATCHES * reading.most:
        sentence += "; if these are several batches, check them with over="
    return sentence


ROW_COUNT = Signal("rows", of=Batch, read=_read_rows, scale=Amount(), says=_say_rows)


def _compare(
    batch: Batch,
    name: Hashable,
    axis: Axis,
    count: Callable[[BatchSummary], Sequence[int] | Array | None],
) -> Comparison | None:
    """Some counts of each summary against the same of the history's. None counts for nothing."""
    if (history := _usable_history(batch)) is None:
        return None

    def table(summaries: dict[int, BatchSummary], size: int) -> Array:
        counts = np.zeros((size, len(axis)), np.int64)
        for row, summary in summaries.items():
            if (found := count(summary)) is not None:
                counts[row] = found
        return counts

    past = table(dict(enumerate(history.usable_batches)), len(history.usable_batches))
    observed = table(batch.summaries, len(batch.keys))
    if not observed.any() or not past.any():
        return None
    pair = Pair.of(observed, np.tile(past.sum(axis=0), (len(batch.keys), 1)))
    return Comparison(name, batch.keys, axis, pair, past=past[:, np.newaxis])


def _read_repeats(batch: Batch) -> Iterator[Readings]:
    history = _usable_history(batch)
    if history is None or REPEATS not in batch.layout.expected.watch:
        return
    # Without the times that tell them apart, different rows would seem to be repeats.
    repeats = _compare(
        batch, None, _REPEATS, lambda x: None if history.is_timed and not x.times else x.repeats
    )
    if repeats is None:
        return
    # Where some rows repeat by nature, it shows more in how many of the distinct ones do.
    for part, among in (("repeats", Repeats._fields), ("again", ("again", "once"))):
        masks = (np.tile(np.isin(Repeats._fields, x), (len(batch.keys), 1)) for x in (part, among))
        for readings in readers.share_of_bins(repeats, *masks):
            readings.table["bin"] = Repeats._fields.index(part)
            yield readings


def _say_repeats(reading: Reading) -> str:
    what = "rows repeat an earlier row" if reading.bin else "distinct rows are repeated"
    return f"{percent(reading.observed)} of {what}, {words.usually(reading)}"


REPEATED_ROWS = Signal(
    "repeats",
    of=Batch,
    read=_read_repeats,
    scale=Share(by_points=True, deviations=BATCH_DEVIATIONS),
    says=_say_repeats,
    value=lambda x, _: "rows" if x.bin else "distinct rows",
)


def _read_time_of_day(batch: Batch) -> Iterator[Readings]:
    history = _usable_history(batch)
    if history is None or history.over.name in batch.layout.expected.columns:
        return
    axis = Clock(history.keyring.zone)

    def count(summary: BatchSummary) -> Array | None:
        if summary.times:
            return axis.of_hours(summary.times.hours)
        if summary.date is None or history.is_timed or summary in batch.summaries.values():
            return None
        return axis.of_hours(summary.rows.sum() * (np.arange(24) == summary.date.hour))

    if clock := _compare(batch, history.over.name, axis, count):
        roles = roles_of(clock)
        yield readers.psi_among(clock, roles, roles != Role.MISSING)


KEY_TIME_OF_DAY = Signal(
    "time_of_day",
    of=Batch,
    read=_read_time_of_day,
    scale=Divergence(least_rows=2),
    says=words.psi_of("the time of day has"),
)
