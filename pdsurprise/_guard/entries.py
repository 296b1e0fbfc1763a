"""The names of a Guard's files. They tell enough to choose which files to read."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from .._sources.dates import as_date, as_instant
from .._values import scalars

BY_KEY = "keys"
"""The shelf of the batches that have no date. It sorts after those of the months."""
UNPLACED = "unplaced"
"""That of the batches whose date is null or in doubt, and which are never learned as they are."""
EMPTY = "empty"
"""The `digest` of a batch that has none."""

SHELF = re.compile(rf"\d{{4}}-\d\d|{BY_KEY}|{UNPLACED}")
_FILE = re.compile(r"([\dnt][\w-]*)(?:@([\w-]+))?(?:\+(\w+))?(\.failed)?\.json", re.ASCII)
DIGEST_LENGTH = 12
_LONGEST_NAME = 60
UTC = "Z"
TO_SECONDS = len("2024-01-31T235959")


class Entry(NamedTuple):
    """A file, at `shelf/place@name+digest.failed.json`."""

    shelf: str
    """A month, BY_KEY or UNPLACED."""
    place: str
    """A date, a number or the time of arrival, as text that sorts as those do."""
    name: str = ""
    """Its key, unless that is the date. For a date that has a zone, its time in UTC."""
    digest: str = ""
    """Of its rows, unless `key=` named it. Other rows under its key are another file."""
    has_failed: bool = False

    def has_key_of(self, other: "Entry") -> bool:
        """Without a place, a date that has a zone may be named by its wall clock too."""
        return self.key == other.key or (self.shelf == UNPLACED and self.name == other.place)

    @property
    def instant(self) -> str:
        """Its name, if that is a time in UTC."""
        return self.name if self.name.endswith(UTC) else ""

    @property
    def key(self) -> str:
        return self.name or self.place

    @property
    def clock(self) -> str:
        """Its place, to the second."""
        return self.place.removesuffix("b")[:TO_SECONDS].removesuffix("T000000")

    @property
    def arrival(self) -> int:
        """In nanoseconds, if that is its place; else 0."""
        return int(self.place[1:]) if re.fullmatch(r"t\d+", self.place) else 0

    @property
    def order(self) -> tuple[str, str]:
        return self.shelf, self.place

    @property
    def day(self) -> pd.Timestamp | None:
        return None if self.shelf in (BY_KEY, UNPLACED) else pd.Timestamp(self.place[:10])

    @property
    def path(self) -> str:
        name = self.name and f"@{self.name}"
        digest = self.digest and f"+{self.digest}"
        return f"{self.shelf}/{self.place}{name}{digest}{'.failed' * self.has_failed}.json"


def entries_of(shelf: str, files: Iterable[str]) -> Iterator[Entry]:
    """Without any file that isn't a Guard's."""
    for match in filter(None, map(_FILE.fullmatch, files)):
        place, name, digest, failed = match.groups("")
        yield Entry(shelf, place, name, digest, bool(failed))


def arrival_text(nanoseconds: int) -> str:
    return f"t{nanoseconds:020}"


def date_text(date: pd.Timestamp) -> str:
    """By the wall clock. In the hour that comes twice, the second time ends in "b"."""
    text = (
        f"{date.year:04}-{date:%m-%d}T{date:%H%M%S}{1000 * date.microsecond + date.nanosecond:09}"
    )
    return text.removesuffix("0" * 9).removesuffix("T000000") + "b" * date.fold


def instant_text(key: Any, zone: str | None) -> str:
    """Its time in UTC, or "" if nothing tells that."""
    instant = as_instant(key, zone)
    return "" if instant is None else date_text(instant) + UTC


def key_text(key: Any, zone: str | None) -> str:
    """One date however it is written. Of any other key, only plain letters, and a digest.

    So no key is a path, and two keys differ even where a file's name has no capitals.
    """
    if instant := instant_text(key, zone):
        return instant
    if (date := as_date(key, None)) is not None:
        return date_text(date)
    text = scalars.text(key)
    letters = re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:_LONGEST_NAME]
    kind = "" if key is None else "key"  # the text "None" is a key
    digest = hashlib.sha256(f"{kind}{text}".encode(errors="backslashreplace")).hexdigest()
    return f"{letters}_{digest[:DIGEST_LENGTH]}"
