"""A Guard's folder, as one call sees it: each shelf is listed once, and each file read once.

Nothing is locked. A file is written whole before those that it replaces are removed.
"""

import json
import posixpath
import time
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from fsspec.implementations.cached import CachingFileSystem

from .._constants import LEAST_SLICES, MOST_GROUPS, PRECEDENT_AGE
from .._format import files
from .._summaries.sketch import to_keys
from .._values import scalars
from .entries import (
    BY_KEY,
    SHELF,
    TO_SECONDS,
    UNPLACED,
    UTC,
    Entry,
    arrival_text,
    date_text,
    entries_of,
    instant_text,
    key_text,
)
from .feed import Feed
from .records import NewerFormatError, Record, Verdict, dumps, read_records, read_verdicts

Content = TypeVar("Content")
Parser = Callable[[Sequence[Any]], list[Content]]
_OFFSETS = pd.timedelta_range("-12h", "14h", freq="15min").as_unit("s").tolist()

END = Entry(BY_KEY, "~")
"""After every batch that has a place."""


Records = dict[Entry, Record]
"""Oldest first."""

_REMEMBERED = PRECEDENT_AGE + LEAST_SLICES  # a precedent is measured against the week before it


class Folder:
    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self._system, self._root = files.locate(feed.location, feed.storage_options)
        while isinstance(self._system, CachingFileSystem):  # which may serve a replaced file
            self._system = self._system.fs
        self.location = files.without_password(feed.location)
        self._shelves = [name for name in self._list_root() if SHELF.fullmatch(name)]
        self._files: dict[str, list[str]] = {}
        self._known: dict[Entry, Record] = {}
        """The records that this call has read."""

    @property
    def is_new(self) -> bool:
        return not any(self._on(shelf) for shelf in reversed(self._shelves))

    @property
    def _bucket(self) -> str | None:
        """On an object store, such as those of Amazon, Google and Azure."""
        split = getattr(self._system, "split_path", None)
        return split(self._root)[0] if split else None

    def _list(self, path: str) -> list[str]:
        self._system.invalidate_cache()  # or a listing would miss what other processes wrote
        found = self._system.ls(path, detail=False)
        return sorted(each.rstrip("/").rpartition("/")[2] for each in found)

    def _list_root(self) -> list[str]:
        """Nothing, if it is yet to be made."""
        for _ in range(2):  # some stores report any error as "not found"
            with suppress(FileNotFoundError):
                return self._list(self._root)
        try:
            if self._bucket:
                self._system.info(self._bucket)
        except FileNotFoundError:
            raise FileNotFoundError(
                f"The bucket of the Guard's folder {self.location} doesn't exist. Mend its name, "
                "or create it."
            ) from None
        except OSError:  # a Guard needs no right to ask about it
            pass
        return []

    def _on(self, shelf: str) -> list[str]:
        if shelf not in self._files:
            path = posixpath.join(self._root, shelf)
            try:
                self._files[shelf] = self._list(path) if shelf in self._shelves else []
            except FileNotFoundError:
                self._files[shelf] = self._unless_gone(path, self._list) or []
        return self._files[shelf]

    def _unless_gone(self, path: str, read: Callable[[str], Content]) -> Content | None:
        """Try again what was listed and then not found. Only a listing shows that it has gone."""
        try:
            return None if self._is_gone(path) else read(path)
        except FileNotFoundError as error:
            raise OSError(
                f"Can't reach {path}, though the Guard's folder lists it. Try again if the store "
                "is down, or delete it if it is a broken link."
            ) from error

    def _is_gone(self, path: str) -> bool:
        parent, name = posixpath.split(path)
        try:
            return name not in self._list(parent)
        except FileNotFoundError:  # an object store's folder goes with its last file
            if parent.rstrip("/") == self._root.rstrip("/"):
                raise
            return self._is_gone(parent)

    def _path(self, entry: Entry) -> str:
        return posixpath.join(self._root, entry.path)

    def before(self, entry: Entry) -> Iterator[Entry]:
        """Those up to its place and at it, latest first."""
        for shelf in reversed(self._shelves):
            names = [] if shelf > entry.shelf else self._on(shelf)
            if shelf == entry.shelf:
                names = names[: _end_of(entry.place, names)]
            yield from entries_of(shelf, reversed(names))

    def after(self, entry: Entry) -> Iterator[Entry]:
        """Those that have a later place, earliest first."""
        for shelf in self._shelves:
            names = self._on(shelf) if entry.shelf <= shelf <= BY_KEY else []
            if shelf == entry.shelf:
                names = names[_end_of(entry.place, names) :]
            yield from entries_of(shelf, names)

    def unplaced(self) -> list[Entry]:
        return list(entries_of(UNPLACED, self._on(UNPLACED)))

    def everything(self) -> list[Entry]:
        return [entry for shelf in self._shelves for entry in entries_of(shelf, self._on(shelf))]

    def entry_of(self, key: Any, date: pd.Timestamp | None, zone: str | None) -> Entry:
        """The file of a batch. Dates and numbers are in order of value, and names of arrival."""
        name, now = key_text(key, zone), time.time_ns()
        if key is None:
            return Entry(UNPLACED, arrival_text(now), name)
        if date is not None:
            place = date_text(date)
            return Entry(place[:7], place, "" if name == place else name)

        # A key keeps the place at which it first came.
        same_key = self.of_same_key(Entry(BY_KEY, name))
        if places := [x.place for x in same_key if x.shelf == BY_KEY]:
            return Entry(BY_KEY, min(places), name)
        if scalars.has_order(scalars.kind_of(key)):
            (ordered,) = to_keys(np.array([scalars.to_number(key)], float)).tolist()
            return Entry(BY_KEY, f"n{ordered + 2**63:016x}", name)

        # A new name comes after the last, though that was written by a clock that is ahead.
        last = next(self.before(END), END)
        return Entry(BY_KEY, arrival_text(max(now, last.arrival + 1)), name)

    def of_same_key(self, entry: Entry) -> list[Entry]:
        """Those of its key, which may have come without a date before, or in another zone."""
        is_a_date = entry.day is not None and entry.name == entry.instant
        found = self._of_same_date(entry) if is_a_date else []
        for shelf in dict.fromkeys([BY_KEY if is_a_date else entry.shelf, BY_KEY, UNPLACED]):
            names = (x for x in self._on(shelf) if entry.key in x or entry.place in x)
            found += [other for other in entries_of(shelf, names) if other.has_key_of(entry)]
        return found

    def _of_same_date(self, entry: Entry) -> list[Entry]:
        """Those of the same instant or, where either has no zone, of the same wall clock."""
        places = {entry.clock}
        if entry.instant:  # what the clocks of any zone show at that time
            in_utc = pd.Timestamp(entry.instant[:TO_SECONDS].removesuffix(UTC))
            places = {date_text(in_utc + offset) for offset in _OFFSETS}
        days = tuple(sorted({place[:10] for place in places}))
        instants = {
            other: other.instant or (entry.instant and self._stored_instant(other))
            for shelf in dict.fromkeys(day[:7] for day in days)
            for other in entries_of(shelf, (x for x in self._on(shelf) if x.startswith(days)))
            if other.name == other.instant and other.clock in places
        }
        at_its_place = [
            instant for other, instant in instants.items() if other.place == entry.place
        ]
        own = entry.instant or min(filter(None, at_its_place), default="")
        return [
            x
            for x, instant in instants.items()
            if (instant == own if instant else x.place == entry.place)
        ]

    def _stored_instant(self, entry: Entry) -> str:
        """For a file that is named only by its wall clock, as 0.3 named them all."""
        for record in self.sound_records([entry]).values():
            return instant_text(record.summary.key, scalars.zone_of([record.summary.date]))
        return ""

    def time_after(self, entries: Iterable[Entry]) -> int:
        """Now, or else just after these were written, if a clock that wrote one is ahead."""
        written = (x.verdict.written + 1 for x in self.sound_records(entries).values())
        return max([time.time_ns(), *written])

    def window(self, entry: Entry, left_out: Container[Entry] = ()) -> Records:
        """The last `keep` batches that were learned up to this place.

        It reaches further back if too few of them have rows.
        """
        keep = self.feed.settings.keep
        entries = _learned(x for x in self.before(entry) if x not in left_out)
        records: Records = {}
        while sum(bool(x.verdict.rows) for x in records.values()) < min(keep, LEAST_SLICES):
            if not (more := list(islice(entries, keep))):
                break
            records |= self.records(more)
        return self._in_order(records)

    def older(self, window: Records, segments: int) -> Records:
        """Those before a window that may be precedents, as far as the limit on groups allows."""
        if not window:
            return {}
        first = min(window)
        earlier = (entry for entry in self.before(first) if entry.order < first.order)
        room = min(_REMEMBERED, MOST_GROUPS // 2 // segments) - len(window)
        return self.first_learned(earlier, room)

    def first_learned(self, entries: Iterable[Entry], count: int) -> Records:
        return self._in_order(self.records(list(islice(_learned(entries), max(count, 0)))))

    def _in_order(self, records: Records) -> Records:
        """They must have been counted as the feed now is."""
        settings = self.feed.settings
        for record in records.values():
            options: dict[str, list[Any]] = {
                "by": [list(x.by) or None for x in (record, settings)],
                "counts": [x and x.name for x in (record.weighing, settings.weighing)],
            }
            for option, (theirs, ours) in options.items():
                if theirs != ours:
                    raise ValueError(
                        f"The Guard's folder {files.without_password(self.feed.given)} was made "
                        f"with {option}={theirs!r}; got {option}={ours!r}. Its batches can't be "
                        f"counted anew without their rows. Use the same {option}=, or another "
                        "folder, which learn() can fill from old rows."
                    )
        return dict(sorted(records.items(), key=lambda x: (x[0].order, x[1].verdict.written)))

    def records(self, entries: Sequence[Entry]) -> dict[Entry, Record]:
        contents = self._read([entry for entry in entries if entry not in self._known])
        earlier = self.feed.parsed.by_content
        new = self._parse(read_records, {at: x for at, x in contents.items() if x not in earlier})
        self._known |= {at: new.get(at) or earlier[content] for at, content in contents.items()}

        used = {content: self._known[at] for at, content in contents.items()}
        unused = [item for item in earlier.items() if item[0] not in used]
        most = max(self.feed.settings.keep, _REMEMBERED) + 1  # and its own, on a rerun
        self.feed.parsed.by_content = dict([*used.items(), *unused][:most])
        return {entry: self._known[entry] for entry in entries if entry in self._known}

    def sound_records(self, entries: Iterable[Entry]) -> dict[Entry, Record]:
        """Without any that is damaged, and is about to be replaced."""
        found: dict[Entry, Record] = {}
        for entry in entries:
            with suppress(ValueError):
                found |= self.records([entry])
        return found

    def verdicts(self, entries: Sequence[Entry]) -> dict[Entry, Verdict]:
        """In the order in which they were written."""
        verdicts = self._parse(read_verdicts, self._read(entries))
        return dict(sorted(verdicts.items(), key=lambda x: x[1].written))

    def _read(self, entries: Sequence[Entry]) -> dict[Entry, bytes]:
        """All at once where the store allows it. A file that was replaced just now is left out."""
        paths = [self._path(entry) for entry in entries]
        contents = self._system.cat_ranges(paths, None, None) if paths else []
        found = {}
        for entry, path, content in zip(entries, paths, contents, strict=True):
            if isinstance(content, FileNotFoundError):
                content = self._unless_gone(path, self._system.cat_file)
            if isinstance(content, Exception):
                raise content
            if content is not None:
                found[entry] = content
        return found

    def _parse(self, parse: Parser[Content], found: Mapping[Entry, bytes]) -> dict[Entry, Content]:
        try:
            parsed = parse([json.loads(content) for content in found.values()])
        except (ValueError, OverflowError, RecursionError):
            # Reading them together is faster, but doesn't tell which one is damaged.
            parsed = [_parse_one(self._path(entry), found[entry], parse) for entry in found]
        return dict(zip(found, parsed, strict=True))

    def write(self, entry: Entry, record: Record, replaced: Iterable[Entry] = ()) -> None:
        # An object store has no folders, and `makedirs` would create its bucket.
        if entry.shelf not in self._shelves and not self._bucket:
            with suppress(FileExistsError):  # another process was quicker
                self._system.makedirs(posixpath.join(self._root, entry.shelf), exist_ok=True)
        if not self._shelves and not self._bucket:
            self._list(self._root)  # one that can't be listed would seem new for ever
        files.write_whole(self._system, self._path(entry), dumps(record))
        self.remove(other for other in replaced if other != entry)

    def remove(self, entries: Iterable[Entry]) -> None:
        for path in map(self._path, entries):
            try:
                self._system.rm_file(path)
            except FileNotFoundError:
                self._unless_gone(path, self._system.rm_file)


def _learned(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Each batch once, though two jobs at once may have given one name two places."""
    seen = set()
    for entry in entries:
        if not entry.has_failed and (entry.key, entry.digest) not in seen:
            seen.add((entry.key, entry.digest))
            yield entry


def _end_of(place: str, names: Sequence[str]) -> int:
    """After its place a file's name goes on with one of "+.@", which all sort before letters."""
    return bisect_left(names, f"{place}A")


def _parse_one(path: str, content: bytes, parse: Parser[Content]) -> Content:
    way_out = "Delete it, and check that batch again with key= if you have its rows."
    try:
        return parse([json.loads(content)])[0]
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
        cause = "it is truncated, or not JSON"
    except NewerFormatError as error:
        cause, way_out = str(error), "Upgrade pdsurprise."
    except (ValueError, OverflowError) as error:
        cause = str(error)
    raise ValueError(f"Can't read the Guard's file {path}: {cause}. {way_out}")
