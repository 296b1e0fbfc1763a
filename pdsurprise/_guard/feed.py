"""What a Guard holds between calls: where its folder is, and its options."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field

from .._format import files
from .._format.files import Location, StorageOptions
from .._values import scalars
from .records import Record
from .settings import Settings


class ParsedRecords:
    """Those that a Guard read last, so that a loop over batches parses each file only once."""

    by_content: Mapping[bytes, Record] = {}
    """So a file that anybody has replaced is parsed anew. Threads share it, and none changes it."""

    def __reduce__(self) -> tuple[type["ParsedRecords"], tuple[()]]:
        """A copy starts empty."""
        return ParsedRecords, ()


@dataclass(frozen=True, slots=True)
class Feed:
    given: str
    """The location as the user wrote it."""
    location: str
    """The same, whatever the working directory is later."""
    settings: Settings
    storage_options: StorageOptions = field(repr=False)
    parsed: ParsedRecords = field(default_factory=ParsedRecords, repr=False, compare=False)

    @classmethod
    def at(cls, location: Location, settings: Settings, storage_options: StorageOptions) -> "Feed":
        if not (given := files.name_of(location)):
            raise ValueError("A Guard needs a folder of its own, such as 'state/orders'.")
        found = given if files.is_url(given) else files.locate(given, storage_options)[1]
        return cls(given, found, settings, storage_options and dict(storage_options))

    @property
    def name(self) -> str:
        """That of its folder."""
        path = files.without_password(self.location).replace("\\", "/").rstrip("/")
        return scalars.show(posixpath.basename(path))
