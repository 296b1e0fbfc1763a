"""The signals of a batch's own date."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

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
    if batch.history is None or not keyed:
        return
    theirs = _undated(batch.history.usable_batches)
    # In the rows that a history was made from, those without a date were set apart.
    apart = sum(x.rows.sum() for x in batch.history.batches if x.key is None)
    theirs[:, 0] += (1 - theirs[:, 0]) * apart / batch.history.rows.sum()
    if median(theirs)[0] < 1:
        # A call's slices are taken together, since its undated rows are a slice of their own.
        undated, all_rows = np.sum([(x.undated, x.rows.sum()) for x in keyed.values()], axis=0)
        rows = np.array([max(keyed, key=lambda row: keyed[row].undated)])
        ours = readers.share_and_rows(undated, all_rows)[np.newaxis]
        sides = Sides(rows, ours, theirs[:, np.newaxis], 0 * rows)
        yield readers.shares(readers.named_bins(batch.keys, batch.history.over.name, []), sides)


UNDATED = Signal(
    "date",
    of=Batch,
    read=_read_undated,
    scale=Share(gross=GROSS_SHARE),
    says=lambda x: (
        f"{words.brief_percent(x.observed)} of rows have no date, or none that can be read, "
        f"{words.usually(x)}"
    ),
    value=lambda *_: "unreadable",
)


def _ends(dates: NumberSummary) -> tuple[pd.Timestamp, pd.Timestamp]:
    early, late = dates.sketch.quantiles([POINT, 1 - POINT])
    return as_stamp(early, dates), as_stamp(late, dates)


def _far_off(history: History, dates: NumberSummary) -> str:
    far = [date for date in _ends(dates) if history.is_far(date)]
    return f"rows are dated {scalars.show(far[0])}, far from the history's dates" if far else ""


def _lags_as_the_last_did(history: History, batch: BatchSummary) -> bool:
    """A job may well be keyed by the day on which it runs, and load the rows of the day before."""

    def lag(each: BatchSummary) -> pd.Timedelta:
        if each.times is None or each.date is None:
            return pd.Timedelta(0)
        first, last, date = (x.tz_localize(None) for x in (*each.times[:2], each.date))
        return date - (first + (last - first) / 2)

    alike = [
        abs(lag(each) - lag(batch)) < history.keyring.step / 2 for each in history.batches[-2:]
    ]
    return history.has_changed_to(alike)


def _not_that_of_its_key(history: History, arrival: Arrival, dates: NumberSummary) -> str:
    (early, late), named = _ends(dates), arrival.summary.date
    if named is None:
        return ""
    keyring, own_date = history.keyring, arrival.own_date
    agrees = own_date is not None and keyring.stands_for(named, own_date)
    if own_date is None or keyring.step > pd.Timedelta(days=1):
        # Its rows may span several days, as the history's do if each was added under a key.
        spans = [x.times.last - x.times.first for x in history.batches if x.times]
        is_as_short = late - early <= 2 * max(spans, default=pd.Timedelta(0))
        agrees |= is_as_short and early.date() <= named.date() <= late.date()
    agrees = agrees or _lags_as_the_last_did(history, arrival.summary)
    own, key = words.between(*map(scalars.show, (early, late))), scalars.show(arrival.summary.key)
    return "" if agrees else f"rows are dated {own}, but the key is {key}"


def _read_wrong_date(batch: Batch) -> Iterator[Readings]:
    if (history := batch.history) is None:
        return
    faults = {}
    for row, arrival in batch.arrivals.items():
        if arrival.misplaced:
            faults[row] = arrival.misplaced
        elif dates := arrival.dates:
            faults[row] = _far_off(history, dates)
            # The slices of a call may be weeks, or shops, which don't tell the rows' date.
            if arrival.is_named and not batch.layout.over and not faults[row]:
                faults[row] = _not_that_of_its_key(history, arrival, dates)
    yield readers.facts(batch.keys, history.over.name, faults)


WRONG_DATE = Signal(
    "date",
    of=Batch,
    read=_read_wrong_date,
    scale=Fact(),
    says=words.bin_name,
    value=lambda *_: "wrong",
)
