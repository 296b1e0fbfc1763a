"""A feed's record as a whole: its log, and what `learn` and `accept` do to it."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import dropwhile, pairwise, takewhile
from typing import Any

import numpy as np
import pandas as pd

from .._constants import KEPT_ROWS, KEPT_SLICES
from .._history.keys import SHORT_DAY, Keyring, as_batch_key, steps_between
from .._reference.learn import empty_slices
from .._reference.learn import learn as learn_history
from .._sources.dates import as_date
from .._sources.plan import NO_KEY, Slicing
from .._summaries.batch import BatchSummary
from .._values import scalars
from .entries import BY_KEY, UNPLACED, Entry, instant_text
from .folder import END, Folder
from .placing import replaced_by
from .records import ACCEPTED, FAILED, GROSSLY, LEARNING, Verdict


def read_log(folder: Folder) -> dict[Entry, Verdict]:
    """Each key's latest file: in order of key, and then those without a place, as they came."""
    verdicts = folder.verdicts(folder.everything())
    # 0.3 named a file only by its wall clock, and so does a key without a zone.
    instants = {x: x.instant or instant_text(y.key, None) for x, y in verdicts.items()}
    at_place = {entry.place: instant for entry, instant in sorted(instants.items()) if instant}
    latest: dict[Any, Entry] = {}
    for entry, verdict in verdicts.items():
        key = instants[entry] or at_place.get(entry.key, entry.key)
        latest[entry.digest if verdict.key is None else (key,)] = entry
    in_order = sorted(latest.values(), key=lambda entry: (entry.order, verdicts[entry].written))
    return {entry: verdicts[entry] for entry in in_order}


def learn(folder: Folder, rows: Any) -> None:
    settings = folder.feed.settings
    if settings.over == NO_KEY:
        raise ValueError(
            "learn() tells the batches apart by the Guard's over=, and it has none. Give it that "
            "column, or check each old batch with its key=."
        )
    latest = folder.window(END)
    source = settings.source(rows, settings.rule, latest)
    if not (names := settings.choose(dict.fromkeys(source.names or ()))):
        raise ValueError("There are no columns to learn, besides the keys and those ignored.")
    history = learn_history(source, settings.blank_history(names)).history
    assert history is not None
    batches = _without_keyless_rows(list(history.slices))
    if not batches:
        raise ValueError(f"No row has a value of {scalars.quote(settings.over.name)}, its key.")
    if np.median([batch.rows.sum() for batch in batches]) < KEPT_ROWS:
        _refuse_time_stamps(batches, settings.over.name)

    keyring = Keyring(settings.over, [record.summary for record in latest.values()] or batches)
    for batch in batches + _skipped(batches, settings.over):
        key = keyring.as_key(batch.key)
        batch = replace(batch, key=key, date=as_date(key, keyring.zone))
        entry = folder.entry_of(key, batch.date, keyring.zone)
        same_key = folder.of_same_key(entry)
        learned = folder.sound_records(x for x in same_key if not x.has_failed).values()
        is_known = any(record.summary.digest() == batch.digest() for record in learned)
        if is_known or (same_key and not len(batch.rows)):  # the old rows may merely lack a day
            continue
        batch = replace(batch, is_accepted=any(record.summary.is_accepted for record in learned))
        verdict = Verdict(key, int(batch.rows.sum()), LEARNING, folder.time_after(same_key))
        folder.write(entry, settings.record(verdict, batch), same_key)


def _skipped(batches: list[BatchSummary], over: Slicing) -> list[BatchSummary]:
    """The days that a daily feed's rows leave out, which were empty. A calendar has its own."""
    dates = {batch.date for batch in batches if batch.date is not None}
    if over.calendar or min(steps_between(dates), default=None) != pd.Timedelta(days=1):
        return []
    days = pd.date_range(min(dates), max(dates))
    is_daily = dates <= set(days) and 2 * len(dates) > len(days)
    return empty_slices(days.tolist(), dates) if is_daily else []


def _refuse_time_stamps(batches: list[BatchSummary], name: Hashable) -> None:
    """They would make a file of each row. A true batch's time is on a schedule."""
    dates = [batch.date for batch in batches if batch.date is not None]
    steps = {after - before for before, after in pairwise(dates)}
    if len(steps) > KEPT_SLICES and min(steps) < SHORT_DAY:
        raise ValueError(
            f"The column {scalars.quote(name)} holds {len(dates):,} different time stamps, each of "
            f'which would be a batch. For days, use over=pd.Grouper(key={name!r}, freq="D").'
        )


def _without_keyless_rows(slices: list[BatchSummary]) -> list[BatchSummary]:
    """They are no batch, but they tell what share of a batch's rows usually has no key."""
    keyless = sum(batch.rows.sum() for batch in slices if batch.key is None)
    share = keyless / sum(batch.rows.sum() for batch in slices)
    return [
        replace(batch, undated=batch.undated or round(share * batch.rows.sum()))
        for batch in slices
        if batch.key is not None
    ]


def accept(folder: Folder, key: Any) -> list[Any]:
    if key is None:
        entries = _latest_failures(read_log(folder))
    else:
        verdicts = folder.verdicts(files_of(folder, key))
        *_, latest = verdicts.values()
        if latest.verdict == ACCEPTED:
            return [latest.key]
        if not (entries := [entry for entry in verdicts if entry.has_failed][-1:]):
            raise ValueError(f"The batch {scalars.show(key)} didn't fail, so needs no accepting.")

    records = folder.records(entries)
    for failure, record in records.items():
        summary = replace(record.summary, is_accepted=True)
        entry = failure._replace(has_failed=False)
        if entry.shelf == UNPLACED:
            entry = folder.entry_of(summary.key, summary.date, scalars.zone_of([summary.date]))
            entry = entry._replace(digest=failure.digest)
        same_key = folder.of_same_key(entry)
        now = folder.time_after(same_key)
        verdict = replace(record.verdict, verdict=ACCEPTED, awaits_rerun=True, written=now)
        accepted = replace(record, verdict=verdict, summary=summary)
        folder.write(entry, accepted, replaced_by(entry, same_key))
    return [record.verdict.key for record in records.values()]


def _latest_failures(log: dict[Entry, Verdict]) -> list[Entry]:
    """The last, and those just before it that failed in the same way.

    One without a place counts only if nothing was learned since.
    """
    learned = (log[x].written for x in log if x.shelf != UNPLACED and not x.has_failed)
    last_learned = max(learned, default=0)
    entries = [
        entry
        for entry, verdict in reversed(log.items())
        if verdict.key is not None and (entry.shelf != UNPLACED or verdict.written > last_learned)
    ]
    entries = list(dropwhile(lambda x: log[x].verdict not in (FAILED, ACCEPTED), entries))

    def is_alike(entry: Entry) -> bool:
        """It failed in no other column, no more grossly, and mostly in the same ways."""
        its, latest = log[entry].faults, log[entries[0]].faults
        ours, theirs = ({(column, GROSSLY in way) for column, _, way in x} for x in (its, latest))
        return entry is entries[0] or (ours <= theirs and 2 * len(its & latest) > len(its))

    if run := [entry for entry in takewhile(is_alike, entries) if entry.has_failed]:
        return run[::-1]
    others = [log[entry].key for entry in log if entry.has_failed]
    if not others:
        raise ValueError("No batch is waiting to be accepted. See the Guard's log.")
    if others[-1] is None:
        raise ValueError("A batch without a key can't be accepted. Check it again with key=.")
    raise ValueError(
        "The latest failures are accepted already. To accept an earlier one, give its key, such as "
        f"{scalars.show(others[-1])}."
    )


def files_of(folder: Folder, key: Any) -> list[Entry]:
    """By their names if those tell, so that a damaged file can be forgotten."""
    key = None if scalars.canonical(key) is None else as_batch_key(key)
    everything = folder.everything()

    def files(key: Any, zone: str | None) -> list[Entry]:
        own = folder.entry_of(key, as_date(key, zone), zone)
        if own.day is None:  # a name's rows may have any date
            return [entry for entry in everything if entry.has_key_of(own)]
        return folder.of_same_key(own)

    if found := files(key, None):
        return found
    latest = folder.sound_records([x for x in everything if x.shelf < BY_KEY][-KEPT_SLICES:])
    keyring = Keyring(folder.feed.settings.over, [record.summary for record in latest.values()])
    if found := files(keyring.as_key(key), keyring.zone):
        return found
    # A period or a tuple, as a message shows it.
    verdicts = folder.verdicts(everything if isinstance(key, str) else [])
    if found := [x for x in verdicts if scalars.show(verdicts[x].key, short=False) == key]:
        return found
    raise KeyError(f"The Guard has no batch {scalars.show(key)}. Its log lists the keys.")
