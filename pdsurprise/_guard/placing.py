"""Which batch some rows are, where its file goes, and which files it replaces."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from .._constants import KEPT_SLICES, NEAR_DAYS, STRAY_ROWS
from .._history.keys import Keyring
from .._sources.dates import as_date
from .._sources.plan import NO_KEY, Over
from .._summaries.batch import BatchSummary, BatchTally, as_stamp
from .._values import scalars
from .entries import EMPTY, UNPLACED, Entry
from .folder import END, Folder
from .records import Record


class Identity(NamedTuple):
    key: Any
    """None if nothing tells."""
    date: pd.Timestamp | None
    zone: str | None
    doubt: str = ""
    """What is wrong with it, as a sentence of a failure."""
    unnamed: Any = None
    """If `key=` stands for the rows' own key and is written otherwise, that."""
    is_told: bool = True
    """False if there is neither `key=` nor a column of keys."""

    def require_told(self, over: Over) -> None:
        if not self.is_told:
            lack = "The Guard has no over=" if over == NO_KEY else f"The batch has no {_name(over)}"
            raise ValueError(
                f"{lack}, so nothing tells which batch this is. Name the column that does, as in "
                'Guard(folder, over="date"), or give key=, as in check(batch, key="2024-03-01").'
            )

    def entry(self) -> Entry:
        if self.key is None:
            return Entry.unplaced(None, self.zone)
        return Entry.of(self.key, self.date, self.zone)


def identify(
    over: Over, given: Any, tally: BatchTally | None, latest: Sequence[Record], folder: Folder
) -> Identity:
    """`latest` are those that were learned last, whose keys show how one is written."""
    slices = [record.summary for record in latest]
    keyring = Keyring(over, slices, _first_zone(given, tally))
    zone = keyring.zone
    if given is not None:
        key = keyring.as_key(given)
        if tally is None:
            return Identity(key, as_date(key, zone), zone)
        own = as_date(keyring.key_of(tally), zone)
        unnamed = own if own is not None and keyring.stands_for(key, own) else None
        return Identity(key, keyring.date_of(key, tally), zone, unnamed=unnamed)
    if over == NO_KEY or (tally and not tally.has_key and not tally.times):
        return Identity(None, None, zone, is_told=False)
    if tally is None:
        date = Keyring(over, [*slices, *_failed_since(slices, folder, zone)]).next_date()
        return Identity(date, date, zone)

    key = keyring.key_of(tally)
    if key is not None:
        date = keyring.date_of(key, tally)
        return Identity(key, date, zone, _far_from_the_last(date, latest))
    if not (several := _several_keys(tally)):
        return Identity(None, None, zone, "it is missing, so the batch has no key")
    if not latest:
        raise ValueError(
            f"The batch's {_name(over)} holds {several}. Give old rows to learn(). If this is one "
            "batch, give key=, or a pd.Grouper of its length as over=."
        )
    return Identity(None, None, zone, f"it holds {several}; if this is one batch, give key=")


def _name(over: Over) -> str:
    return "index of dates" if over.name is None else f"column {scalars.quote(over.name)}"


def _first_zone(given: Any, tally: BatchTally | None) -> str | None:
    if tally and tally.times:
        return tally.times.zone
    return scalars.zone_name(given.tz) if isinstance(given, pd.Timestamp) else None


def _several_keys(tally: BatchTally) -> str:
    if times := tally.times:
        ends = times.sketch.quantiles([STRAY_ROWS, 1 - STRAY_ROWS]).tolist()
        early, late = (scalars.show(as_stamp(end, times)) for end in ends)
        return f"the dates of several batches, such as {early} and {late}"
    return "the keys of several batches" if tally.keys.total() else ""


def _failed_since(
    slices: Sequence[BatchSummary], folder: Folder, zone: str | None
) -> list[BatchSummary]:
    """The last batch if it failed, since an empty one is then not that but the next."""
    last = next(folder.before(END), None)
    if last is None or not last.has_failed or not slices:
        return []
    summaries = (record.summary for record in folder.records([last]).values())
    return [BatchSummary.empty(x.key, as_date(x.date, zone)) for x in summaries]


def _far_from_the_last(date: pd.Timestamp | None, latest: Sequence[Record]) -> str:
    """The last by date or by arrival, so that one wrong date that was let in locks nothing."""
    dated = [record for record in latest if record.summary.date is not None]
    dates = pd.Series([as_date(record.summary.date, None) for record in dated])
    if date is None or dates.nunique() < 2:
        return ""
    usual_step = dates.drop_duplicates().sort_values().diff().quantile(0.5, "lower")
    reach = max(KEPT_SLICES * usual_step, pd.Timedelta(days=NEAR_DAYS))
    arrived_last = max(range(len(dated)), key=lambda at: dated[at].verdict.written)
    gaps = [date.tz_localize(None) - last for last in (dates.max(), dates[arrived_last])]
    if min(map(abs, gaps)) <= reach:
        return ""
    days, last = scalars.counted(abs(gaps[0]).days, "day"), scalars.show(dates.max())
    return (
        f"rows are dated {scalars.show(date)}, {days} {'after' if gaps[0].days > 0 else 'before'} "
        f"the last batch, {last}; if that is right, say so with key="
    )


def replaced_by(entry: Entry, twins: Sequence[Entry]) -> list[Entry]:
    """Of the files of its key, those that go when this one is written.

    A failure never takes the place of a batch that was learned. Without `key=`, nor do other rows.
    """
    if entry.has_failed or entry.shelf == UNPLACED:
        was_not_learned = [x for x in twins if x.has_failed or x.shelf == UNPLACED]
        return [x for x in was_not_learned if not entry.rows or x.rows == entry.rows]
    if not entry.rows:
        return list(twins)
    return [x for x in twins if x.has_failed or x.rows in (entry.rows, EMPTY)]
