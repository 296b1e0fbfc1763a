"""A Guard's folder, as one call sees it: each shelf is listed once, and each file read once.

Nothing is locked. A file is written whole before those that it replaces are removed.
"""

import json
import posixpath
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from .._format import files
from .._format.files import StorageOptions
from .entries import BY_KEY, SHELF, UNPLACED, Entry
from .parsed import ParsedRecords
from .records import NewerFormatError, Record, Verdict, dumps, read_records, read_verdicts

Content = TypeVar("Content")
Parser = Callable[[Sequence[Any]], list[Content]]
END = Entry(BY_KEY, "~")
"""After every batch that has a place."""


class Folder:
    def __init__(
        self, location: str, storage_options: StorageOptions, parsed: ParsedRecords
    ) -> None:
        self._system, self._root = files.locate(location, storage_options)
        self._system.invalidate_cache()  # or a listing would miss what other processes wrote
        self._shelves = [name for name in self._list(self._root) if SHELF.fullmatch(name)]
        self._files: dict[str, list[str]] = {}
        self._records: dict[Entry, Record] = {}
        self._parsed = parsed

    def _list(self, path: str) -> list[str]:
        try:
            found = self._system.ls(path, detail=False)
        except FileNotFoundError:
            return []
        return sorted(each.rstrip("/").rpartition("/")[2] for each in found)

    def _on(self, shelf: str) -> list[str]:
        if shelf not in self._files:
            is_there = shelf in self._shelves
            self._files[shelf] = self._list(posixpath.join(self._root, shelf)) if is_there else []
        return self._files[shelf]

    def _path(self, entry: Entry) -> str:
        return posixpath.join(self._root, entry.path)

    def before(self, entry: Entry) -> Iterator[Entry]:
        """Those up to its place and at it, latest first."""
        for shelf in reversed(self._shelves):
            names = [] if shelf > entry.shelf else self._on(shelf)
            if shelf == entry.shelf:
                names = names[: _end_of(entry.place, names)]
            yield from _entries(shelf, reversed(names))

    def after(self, entry: Entry) -> Iterator[Entry]:
        """Those that have a later place, earliest first."""
        for shelf in self._shelves:
            names = self._on(shelf) if entry.shelf <= shelf <= BY_KEY else []
            if shelf == entry.shelf:
                names = names[_end_of(entry.place, names) :]
            yield from _entries(shelf, names)

    def unplaced(self) -> list[Entry]:
        return list(_entries(UNPLACED, self._on(UNPLACED)))

    def everything(self) -> list[Entry]:
        return [entry for shelf in self._shelves for entry in _entries(shelf, self._on(shelf))]

    def of_same_key(self, entry: Entry) -> list[Entry]:
        """Those of its key, which may have come without a date before."""
        found = []
        for shelf in dict.fromkeys([entry.shelf, BY_KEY, UNPLACED]):
            names = (name for name in self._on(shelf) if entry.key in name)
            found += [other for other in _entries(shelf, names) if other.key == entry.key]
        return found

    def records(self, entries: Sequence[Entry]) -> dict[Entry, Record]:
        contents = self._read([entry for entry in entries if entry not in self._records])
        self._records |= self._parsed.of(contents, partial(self._parse, read_records))
        return {entry: self._records[entry] for entry in entries if entry in self._records}

    def sound_records(self, entries: Iterable[Entry]) -> dict[Entry, Record]:
        """Without any that is damaged, and is about to be replaced."""
        found: dict[Entry, Record] = {}
        for entry in entries:
            with suppress(ValueError):
                found |= self.records([entry])
        return found

    def verdicts(self, entries: Sequence[Entry]) -> dict[Entry, Verdict]:
        return self._parse(read_verdicts, self._read(entries))

    def _read(self, entries: Sequence[Entry]) -> dict[Entry, bytes]:
        """All at once where the store allows it. A file that was replaced just now is left out."""
        paths = [self._path(entry) for entry in entries]
        contents = self._system.cat_ranges(paths, None, None) if paths else []
        found = {}
        for entry, content in zip(entries, contents, strict=True):
            if isinstance(content, FileNotFoundError):
                continue
            if isinstance(content, Exception):
                raise content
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
        if entry.shelf not in self._shelves:
            with suppress(FileExistsError):  # another process was quicker
                self._system.makedirs(posixpath.join(self._root, entry.shelf), exist_ok=True)
        files.write_whole(self._system, self._path(entry), dumps(record))
        self.remove(other for other in replaced if other != entry)

    def remove(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            with suppress(FileNotFoundError):
                self._system.rm_file(self._path(entry))


def _entries(shelf: str, names: Iterable[str]) -> Iterator[Entry]:
    return filter(None, (Entry.parse(shelf, name) for name in names))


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
