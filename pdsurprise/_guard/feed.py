"""A feed's folder and options, and which of its records a batch is judged against."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import Any

import pandas as pd

from .._constants import EARLIER_MONTHS, LEAST_SLICES
from .._format import files
from .._format.files import Location, StorageOptions
from .._history.timeline import day_of_month
from .._values import scalars
from .entries import Entry
from .folder import Folder
from .parsed import ParsedRecords
from .records import Record
from .settings import Settings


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
        parsed = ParsedRecords(settings.keep + 1)  # those before a batch, and its own on a rerun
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

    def earlier_months(self, folder: Folder, entry: Entry, day: pd.Timestamp) -> list[Record]:
        """Those of the last months, if it is a daily feed and two had this day of the month."""
        start = day - pd.DateOffset(months=EARLIER_MONTHS, days=3)
        earlier = _learned(x for x in folder.before(entry) if x.order < entry.order)
        most = (day - start).days
        entries = list(islice(takewhile(lambda x: x.day and x.day >= start, earlier), most + 1))
        alike = [x for x in entries if x.day and day_of_month(x.day) == day_of_month(day)]
        is_daily = self.settings.keep < len(entries) <= most
        return self._in_order(folder.records(entries)) if is_daily and len(alike) >= 2 else []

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
