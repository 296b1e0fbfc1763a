"""Read a batch once: its counts and its summary, which batch it is, and where its file goes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .._history.history import History
from .._reference.expected import wanted_of
from .._reference.learn import fixed_axes, summary_of
from .._sources.dates import as_date
from .._sources.plan import Counts, Plan
from .._sources.source import Source
from .._summaries.batch import BatchSummary
from .._verdict.rule import Rule
from .entries import EMPTY, Entry, short
from .feed import Feed
from .folder import END, Folder
from .placing import Identity, identify
from .records import Record
from .settings import Settings


@dataclass(frozen=True)
class Incoming:
    source: Source
    counts: Counts
    summary: BatchSummary
    """In full detail."""
    given_key: Any
    identity: Identity
    entry: Entry
    """Its file, if it passes."""
    same_key: Sequence[Entry]
    """The files that its key has already."""
    learned: Mapping[Entry, Record]
    """Those of them that didn't fail."""
    latest: Sequence[Record]
    """What was learned last before it, as far as could be told before its rows were read."""

    @cached_property
    def stored(self) -> BatchSummary:
        """Its summary as a file holds it."""
        return self.summary.for_storage()

    @property
    def has_key_column(self) -> bool:
        return any(tally.has_key for tally in self.counts.tallies.values())

    @property
    def is_further_batch(self) -> bool:
        return self.given_key is None and bool(self.learned)

    def has_rows_of(self, record: Record) -> bool:
        return self.stored.digest() == record.summary.digest()

    def is_rerun_of(self, record: Record) -> bool:
        """An accepted batch's job failed, so that may well run once more without `key=`."""
        may_rerun = self.given_key is not None or record.verdict.awaits_rerun
        return may_rerun and self.has_rows_of(record)


def read(feed: Feed, folder: Folder, source: Source, key: Any, rule: Rule) -> Incoming:
    # Which batch this is may show only in its rows, so they are read as the latest were.
    settings, latest = feed.settings, _latest(feed, folder, key)
    settings.require_known(rule, source, latest)
    source = settings.weighed(source)
    counts = _count(source, settings, settings.history(latest))
    identity = identify(settings.over, key, counts.tallies.get(()), latest, folder)
    summary = _summarise(counts, identity)

    digest = short(summary.digest()) if len(summary.rows) else EMPTY
    entry = folder.entry_of(identity.key, identity.date, identity.zone)
    same_key = _of_same_key(folder, entry, identity, digest)
    entry = entry._replace(digest=digest if key is None else "")
    learned = folder.sound_records(other for other in same_key if not other.has_failed)
    return Incoming(source, counts, summary, key, identity, entry, same_key, learned, latest)


def _latest(feed: Feed, folder: Folder, key: Any) -> list[Record]:
    """Never a file that it replaces, which may be damaged."""
    if key is None:
        return feed.window(folder, END)
    near = folder.entry_of(key, as_date(key, None), None)
    is_own = set(folder.of_same_key(near)).__contains__
    return feed.window(folder, near, is_own) or feed.window(folder, END, is_own)


def _count(source: Source, settings: Settings, history: History | None) -> Counts:
    names = settings.choose(dict.fromkeys(source.names or ()))
    if source.is_series and history and len(history.columns) == 1:
        names = list(history.columns)  # a Series answers to any name
    if source.names and not names and not history:
        raise ValueError("There are no columns to watch, besides the keys and those ignored.")
    blank = settings.blank_history(names)
    wanted = wanted_of(history or blank)._replace(
        columns=names,
        optional=[name for name in names if history and name not in history.columns],
        hashed=() if names else source.names or (),  # a batch that has lost them all still has rows
        as_labels=wanted_of(blank).as_labels,
        takes_misfits=history is not None,
    )
    segments = list(history.segments) if history and history.by else []
    counts = source.count(Plan(fixed_axes(blank, None), settings.by, segments, summary=wanted))
    if counts.rows.total() and not counts.tallies:
        counts.require_all()
    return counts


def _summarise(counts: Counts, identity: Identity) -> BatchSummary:
    if not counts.tallies:
        return BatchSummary.empty(identity.key, identity.date)
    summary = replace(summary_of(counts, ()), key=identity.key, date=identity.date)
    return summary.only([name for name in summary.columns if name not in counts.errors])


def _of_same_key(folder: Folder, entry: Entry, identity: Identity, digest: str) -> list[Entry]:
    found = folder.of_same_key(entry)
    if identity.own_date is not None:  # an earlier run of these rows may have had no key=
        own = folder.entry_of(identity.own_date, identity.own_date, identity.zone)
        found += [x for x in folder.of_same_key(own) if x.digest == digest and x not in found]
    return found
