"""The signals of a batch's own date."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._constants import GROSS_SHARE, POINT
from .._history.history import History
from .._history.usual import median
from .._reference.observe import Arrival
from .._summaries.batch import BatchSummary, as_stamp
from .._summaries.numbers import NumberSummary
from .._values import scalars
from .._values.kernels import Array
from . import readers, words
from .readings import Readings
from .scales import Fact, Share
from .signal import Signal
from .subjects import Batch, Sides


def _undated(batches: Sequence[BatchSummary]) -> Array:
    return readers.share_and_rows(*np.array([(x.undated, x.rows.sum()) for x in batches]).T)


def _read_undated(batch: Batch) -> Iterator[Readings]:
    keyed = {row: x.summary for row, x in batch.arrivals.items() if x.has_key}
    if batch.history is None or not keyed or batch.layout.over:
        return
    theirs = _undated(batch.history.usable_batches)
    # In the rows that a history was made from, those without a date were set apart.
    apart = sum(x.rows.sum() for x in batch.history.batches if x.key is None)
    theirs[:, 0] += (1 - theirs[:, 0]) * apart / batch.history.rows.sum()
    if median(theirs)[0] < 1:
        rows = np.array(list(keyed))
        sides = Sides(rows, _undated(list(keyed.values())), theirs[:, np.newaxis], 0 * rows)
        yield readers.shares(readers.named_bins(batch.keys, batch.history.over.name, []), sides)


UNDATED = Signal(
    "date",
    of=Batch,
    read=_read_undated,
    scale=Share(gross=GROSS_SHARE),
    says=lambda x: (
        f"{words.percent(x.observed)} of rows have no date, or none that can be read, "
        f"{words.usually(x)}"
    ),
    value=lambda *_: "unreadable",
)


def _what_is_wrong(history: History, arrival: Arrival, dates: NumberSummary) -> str:
    early, late = (as_stamp(x, dates) for x in dates.sketch.quantiles([POINT, 1 - POINT]))
    for date in (early, late):
        if history.is_far(date):
            return f"rows are dated {scalars.show(date)}, far from the history's dates"

    key, named = arrival.summary.key, arrival.summary.date
    if not arrival.is_named or named is None:
        return ""
    if arrival.own_date is not None:
        agrees = history.keyring.names(named, arrival.own_date)
        return "" if agrees else _not_that_of(key, scalars.show(arrival.own_date))
    # Rows that span several slices may be kept as one, under any of their days.
    agrees = early.date() <= named.date() <= late.date()
    return "" if agrees else _not_that_of(key, words.between(*map(scalars.show, (early, late))))


def _not_that_of(key: object, dates: str) -> str:
    return f"rows are dated {dates}, but the key is {scalars.show(key)}"


def _read_wrong_date(batch: Batch) -> Iterator[Readings]:
    if (history := batch.history) is None:
        return
    # The slices of a call may be weeks, or shops, and so don't say which date their rows have.
    is_sliced = batch.layout.over is not None
    faults = {
        row: _what_is_wrong(history, x._replace(is_named=x.is_named and not is_sliced), x.dates)
        for row, x in batch.arrivals.items()
        if x.dates
    }
    yield readers.facts(batch.keys, history.over.name, faults)


WRONG_DATE = Signal(
    "date",
    of=Batch,
    read=_read_wrong_date,
    scale=Fact(),
    says=words.bin_name,
    value=lambda *_: "wrong",
)
