"""Which batch some rows are, where its file goes, and which files it replaces."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from typing import Any, NamedTuple

import pandas as pd

from .._constants import FAR_YEARS, KEPT_SLICES, NEAR_DAYS, STRAY_ROWS
from .._history.keys import Keyring, steps_between
from .._sources.dates import as_date
from .._sources.plan import NO_KEY, Slicing
from .._summaries.batch import BatchSummary, BatchTally, as_stamp
from .._values import scalars
from .entries import EMPTY, UNPLACED, Entry
from .folder import END, Folder, Records

_NO_OVER = (
    "The Guard has no over=, so nothing tells which batch this is. Name the column that does, as "
    'in Guard(folder, over="date"), or give key=, as in check(batch, key="2024-03-01").'
)
_NO_COLUMN = (
    "The batch has no {}, so nothing tells which batch this is. If that was renamed, change the "
    'Guard\'s over=. Or give key=, as in check(batch, key="2024-03-01").'
)
_KEY_AND_ACCEPT = "check it with key=, and accept that failure"


class Identity(NamedTuple):
    key: Any
    """None if nothing tells."""
    date: pd.Timestamp | None
    zone: str | None
    doubt: str = ""
    """What is wrong with it, as a sentence of a failure."""
    own_date: Any = None
    """That of its rows, if `key=` stands for it, as a day does for a time within it."""
    refusal: str = ""
    """Why it can't be recorded, if there is neither `key=` nor a column of keys."""


def identify(
    over: Slicing, given: Any, tally: BatchTally | None, latest: Records, folder: Folder
) -> Identity:
    """`latest` are those that were learned last, whose keys show how one is written."""
    slices = [record.summary for record in latest.values()]
    own_zone = tally.times.zone if tally and tally.times else scalars.zone_of([given])
    keyring = Keyring(over, slices, own_zone)
    zone = keyring.zone
    if given is not None:
        key = keyring.as_key(given)
        if tally is None:
            return Identity(key, as_date(key, zone), zone)
        own = as_date(keyring.key_of(tally), zone)
        own_date = own if own is not None and keyring.stands_for(key, own) else None
        return Identity(key, keyring.date_of(key, tally), zone, own_date=own_date)
    if over == NO_KEY or (tally and not tally.has_key and not tally.times):
        refusal = _NO_OVER if over == NO_KEY else _NO_COLUMN.format(_name(over))
        return Identity(None, None, zone, refusal=refusal)
    if tally is None:
        date = Keyring(over, [*slices, *_failed_since(slices, folder, zone)]).next_date()
        return Identity(date, date, zone)

    key = keyring.key_of(tally)
    if key is not None:
        date = keyring.date_of(key, tally)
        doubt, is_a_default = _far_from_the_last(date, latest, folder)
        return (
            Identity(None, None, zone, doubt) if is_a_default else Identity(key, date, zone, doubt)
        )
    if not (several := _several_keys(tally)):
        return Identity(None, None, zone, "it is missing, so the batch has no key")
    if not latest:
        raise ValueError(
            f"The batch's {_name(over)} holds {several}. Give old rows to learn(). If this is one "
            "batch, give key=, or a pd.Grouper of its length as over=."
        )
    return Identity(
        None, None, zone, f"it holds {several}; if this is one batch, {_KEY_AND_ACCEPT}"
    )


def _name(over: Slicing) -> str:
    return "index of dates" if over.name is None else f"column {scalars.quote(over.name)}"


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


def _far_from_the_last(
    date: pd.Timestamp | None, latest: Records, folder: Folder
) -> tuple[str, bool]:
    """The sentence if it is, and whether it is so far that it must be a default such as 1970."""
    by_arrival = sorted(latest.values(), key=lambda record: record.verdict.written)
    dates = [x.summary.date.tz_localize(None) for x in by_arrival if x.summary.date is not None]
    if date is None or not (steps := steps_between(dates)):
        return "", False
    reach = max(KEPT_SLICES * median_low(steps), pd.Timedelta(days=NEAR_DAYS))

    # The last to be learned, to arrive or to fail, and the last before any long gap: so a wrong
    # date that was let in locks nothing, and nor does a long run of failures.
    lasts = [max(dates), dates[-1], next(folder.before(END), END).day]
    lasts += [before for before, after in pairwise(sorted(dates)) if after - before > reach]
    gaps = [date.tz_localize(None) - last for last in lasts if last is not None]
    if min(map(abs, gaps)) <= reach:
        return "", False
    days, way = scalars.counted(abs(gaps[0]).days, "day"), "after" if gaps[0].days > 0 else "before"
    is_a_default = abs(gaps[0]) > max(reach, pd.Timedelta(days=365 * FAR_YEARS))
    sentence = (
        f"rows are dated {scalars.show(date)}, {days} {way} the last batch, "
        f"{scalars.show(max(dates))}; if that is right, "
    )
    return sentence + (_KEY_AND_ACCEPT if is_a_default else "say so with key="), is_a_default


def replaced_by(entry: Entry, same_key: Sequence[Entry]) -> list[Entry]:
    """Of the files of its key, those that go when this one is written."""
    if entry.has_failed or entry.shelf == UNPLACED:  # which never takes a learned batch's place
        same_key = [other for other in same_key if other.has_failed or other.shelf == UNPLACED]
    if not entry.digest:  # `key=` named it, and so it is the one batch of that key
        return list(same_key)
    # Else other rows are a further batch. An empty one was only guessed to have this key.
    return [other for other in same_key if other.digest in (entry.digest, EMPTY)]
