"""A feed's folder and options, and which of its records a batch is judged against."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from .._constants import LEAST_SLICES, MOST_GROUPS, PRECEDENT_AGE
from .._format import files
from .._format.files import Location, StorageOptions
from .._values import scalars
from .entries import Entry
from .folder import Folder
from .parsed import ParsedRecords
from .records import Record
from .settings import Settings

_REMEMBERED = PRECEDENT_AGE + LEAST_SLICES  # a precedent is measured against the week before it


@dataclass(frozen=True, slots=True)
class Feed:
    given: str
    """The location as the user wrote it."""
    location: str
    """The same, whatever the working directory is later."""
    settings: Settings
    storage_options: StorageOptions = field(repr=False)
    parsed: ParsedRecords = field(repr=False, compare=False)

    @classmethod
    def at(cls, location: Location, settings: Settings, storage_options: StorageOptions) -> "Feed":
        if not (given := files.name_of(location)):
            raise ValueError("A Guard needs a folder of its own, such as 'state/orders'.")
        found = given if files.is_url(given) else files.locate(given, storage_options)[1]
        parsed = ParsedRecords(max(settings.keep, _REMEMBERED) + 1)  # and its own, on a rerun
        return cls(given, found, settings, storage_options and dict(storage_options), parsed)

    @property
    def name(self) -> str:
        """That of its folder."""
        path = files.without_password(self.location).replace("\\", "/").rstrip("/")
        return scalars.show(posixpath.basename(path))

    def open(self) -> Folder:
        return Folder(self.location, self.storage_options, self.parsed)

    def window(
        self, folder: Folder, entry: Entry, is_left_out: Callable[[Entry], Any] = lambda _: False
    ) -> list[Record]:
        """The last `keep` batches that were learned up to this place, oldest first.

        It reaches further back if too few of them have rows.
        """
        keep = self.settings.keep
        entries = _learned(x for x in folder.before(entry) if not is_left_out(x))
        records: dict[Entry, Record] = {}
        while sum(bool(x.verdict.rows) for x in records.values()) < min(keep, LEAST_SLICES):
            if not (more := list(islice(entries, keep))):
                break
            records |= folder.records(more)
        return self._in_order(records)

    def following(self, folder: Folder, entry: Entry, count: int) -> list[Record]:
        """The first batches that were learned after this place."""
        entries = list(islice(_learned(folder.after(entry)), max(count, 0)))
        return self._in_order(folder.records(entries))

    def older(self, folder: Folder, window: Sequence[Record], segments: int) -> list[Record]:
        """Those before a window that may be precedents, as far as the limit on groups allows."""
        room = min(_REMEMBERED, MOST_GROUPS // 2 // segments) - len(window)
        own = [entry for entry, record in folder.known.items() if any(record is x for x in window)]
        if room <= 0 or not own:
            return []
        first = min(own)
        earlier = _learned(x for x in folder.before(first) if x.order < first.order)
        return self._in_order(folder.records(list(islice(earlier, room))))

    def _in_order(self, records: dict[Entry, Record]) -> list[Record]:
        for record in records.values():
            self.settings.require_like(record, files.without_password(self.given))
        entries = sorted(records, key=lambda x: (x.order, records[x].verdict.written))
        return [records[entry] for entry in entries]


def _learned(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Each batch once, though two jobs at once may have given one name two places."""
    seen = set()
    for entry in entries:
        if not entry.has_failed and (entry.key, entry.digest) not in seen:
            seen.add((entry.key, entry.digest))
            yield entry
