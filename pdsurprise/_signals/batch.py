"""The signals of a batch as a whole: its rows, its repeats and its key's time of day."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

import numpy as np

from .._align import Comparison
from .._bins.auxiliary import Clock
from .._bins.axes import Axis, Key, Numbered, Role
from .._bins.histogram import Keys
from .._bins.measures import Pair
from .._constants import FEW_ROWS, GROSS_SHARE, REPEATS_DEVIATIONS, ROWS_CHANGE, ROWS_DEVIATIONS
from .._history.timeline import is_usual
from .._history.usual import ordinary_range
from .._reference.expected import REPEATS, ROWS
from .._summaries.batch import BatchSummary
from .._summaries.hashes import Repeats
from .._values.kernels import Array
from . import changes, readers, words
from .readings import Reading, Readings, new_table
from .scales import Count, Divergence, Fact, Share
from .signal import Signal
from .subjects import Batch, Sides, roles_of

_REPEATS = Numbered(Repeats._fields)


def _rows_and_error(batches: Sequence[BatchSummary]) -> Array:
    rows = np.array([batch.rows.sum() for batch in batches], float)
    return np.column_stack([rows, np.sqrt(rows)])


def _of_slices(batch: Batch, slices: Iterable[Key]) -> Comparison:
    return readers.named_bins(Keys(map(batch.margin, slices)), None, [])


def _with_rows_or_not(batch: Batch, *, has_rows: bool) -> dict[Key, BatchSummary]:
    if ROWS not in batch.layout.expected.watch:
        return {}
    summaries = {key: arrival.summary for key, arrival in batch.layout.observed.arrivals.items()}
    return {key: each for key, each in summaries.items() if bool(len(each.rows)) == has_rows}


def _read_rows(batch: Batch) -> Iterator[Readings]:
    if (history := batch.history) and (batches := _with_rows_or_not(batch, has_rows=True)):
        ours, theirs = map(_rows_and_error, (list(batches.values()), history.usable_batches))
        rows = np.arange(len(batches))
        sides = Sides(rows, ours, theirs[:, np.newaxis], 0 * rows)
        yield readers.amounts(_of_slices(batch, batches), sides, np.array([FEW_ROWS]))


def _read_no_rows(batch: Batch) -> Iterator[Readings]:
    """An empty batch, or a slice that is missing. `expected` is 0 where that is usual."""
    if (history := batch.history) is None:
        return
    if not (batches := _with_rows_or_not(batch, has_rows=False)):
        return
    were_empty = np.array([not len(each.rows) for each in history.slices])
    may_be = is_usual(history.slices, were_empty, list(batches.values()), once_a_run=True)
    least, most = ordinary_range(history.rows[history.usable].sum(axis=1))
    table = new_table(np.arange(len(batches)), expected=least * ~may_be, least=least, most=most)
    yield Readings(_of_slices(batch, batches), table)


def _say_rows(reading: Reading) -> str:
    least = max(reading.least, 1)  # the forecast is for a batch that has rows
    usual = words.between(f"{least:,.0f}", f"{max(reading.most, least):,.0f}")
    return f"{reading.observed:,.0f}, usually {usual}"


ROW_COUNT = Signal(
    "rows", of=Batch, read=_read_rows, scale=Count(ROWS_CHANGE, ROWS_DEVIATIONS), says=_say_rows
)

NO_ROWS = Signal("rows", of=Batch, read=_read_no_rows, scale=Fact(), says=_say_rows)


def _compare(
    batch: Batch,
    name: Hashable,
    axis: Axis,
    count: Callable[[BatchSummary], Sequence[int] | Array | None],
) -> Comparison | None:
    """Some counts of each summary against the same of the history's. None counts for nothing."""
    if (history := batch.history) is None:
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
    history = batch.history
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
    return f"{words.brief_percent(reading.observed)} of {what}, {words.usually(reading)}"


REPEATED_ROWS = Signal(
    "repeats",
    of=Batch,
    read=_read_repeats,
    scale=Share(by_points=True, deviations=REPEATS_DEVIATIONS, gross=GROSS_SHARE),
    says=_say_repeats,
    value=lambda x, _: "rows" if x.bin else "distinct rows",
)


def _read_time_of_day(batch: Batch) -> Iterator[Readings]:
    history = batch.history
    if history is None or history.over.name in batch.layout.expected.columns:
        return
    if history.keyring.is_within_days:  # then each batch has its own time of day
        return
    axis = Clock(history.keyring.zone)

    def count(summary: BatchSummary) -> Array | None:
        if summary.times:
            return axis.of_hours(summary.times.hours)
        # A stored slice has no times if they were all its date.
        is_stored = summary not in batch.summaries.values()
        if is_stored and summary.date is not None and not history.is_timed:
            return axis.of_hours(summary.rows.sum() * (np.arange(24) == summary.date.hour))
        return None

    if clock := _compare(batch, history.over.name, axis, count):
        roles = roles_of(clock)
        yield readers.psi_among(clock, roles, roles != Role.MISSING)


KEY_TIME_OF_DAY = Signal(
    "time_of_day",
    of=Batch,
    read=_read_time_of_day,
    scale=Divergence(least_rows=2),
    says=changes.says,
    is_vague=True,
)
