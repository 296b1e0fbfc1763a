"""A feed's folder and options, and which of its records a batch is judged against."""

import posixpath
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from .._constants import LEAST_SLICES, MOST_GROUPS, PRECEDENT_AGE
from .._format import files
from .._format.files import Location, StorageOptions
from .._values import scalars
from .entries import Entry
from .folder import Folder, ParsedRecords
from .records import Record
from .settings import Settings

Records = dict[Entry, Record]
"""Oldest first."""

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

    def window(self, folder: Folder, entry: Entry, left_out: Container[Entry] = ()) -> Records:
        """The last `keep` batches that were learned up to this place.

        It reaches further back if too few of them have rows.
        """
        keep = self.settings.keep
        entries = _learned(x for x in folder.before(entry) if x not in left_out)
        records: Records = {}
        while sum(bool(x.verdict.rows) for x in records.values()) < min(keep, LEAST_SLICES):
            if not (more := list(islice(entries, keep))):
                break
            records |= folder.records(more)
        return self._in_order(records)

    def older(self, folder: Folder, window: Records, segments: int) -> Records:
        """Those before a window that may be precedents, as far as the limit on groups allows."""
        if not window:
            return {}
        first = min(window)
        earlier = (entry for entry in folder.before(first) if entry.order < first.order)
        room = min(_REMEMBERED, MOST_GROUPS // 2 // segments) - len(window)
        return self.first_learned(folder, earlier, room)

    def first_learned(self, folder: Folder, entries: Iterable[Entry], count: int) -> Records:
        return self._in_order(folder.records(list(islice(_learned(entries), max(count, 0)))))

    def _in_order(self, records: Records) -> Records:
        """They must have been counted as the feed now is."""
        for record in records.values():
            options: dict[str, list[Any]] = {
                "by": [list(x.by) or None for x in (record, self.settings)],
                "counts": [x and x.name for x in (record.weighing, self.settings.weighing)],
            }
            for option, (theirs, ours) in options.items():
                if theirs != ours:
                    raise ValueError(
                        f"The Guard's folder {files.without_password(self.given)} was made with "
                        f"{option}={theirs!r}; got {option}={ours!r}. Its batches can't be counted "
                        f"anew without their rows. Use the same {option}=, or another folder, "
                        "which learn() can fill from old rows."
                    )
        return dict(sorted(records.items(), key=lambda x: (x[0].order, x[1].verdict.written)))


def _learned(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Each batch once, though two jobs at once may have given one name two places."""
    seen = set()
    for entry in entries:
        if not entry.has_failed and (entry.key, entry.digest) not in seen:
            seen.add((entry.key, entry.digest))
            yield entry
