"""The records that a Guard read last, so that a loop over batches parses each file only once."""

import hashlib
from collections.abc import Callable, Mapping

from .entries import Entry
from .records import Record


class ParsedRecords:
    """They are known by their file's content, so one that anybody has replaced is parsed anew."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._by_digest: dict[bytes, Record] = {}

    def __reduce__(self) -> tuple[type["ParsedRecords"], tuple[int]]:
        """A copy starts empty."""
        return ParsedRecords, (self._most,)

    def of(
        self,
        contents: Mapping[Entry, bytes],
        parse: Callable[[Mapping[Entry, bytes]], Mapping[Entry, Record]],
    ) -> dict[Entry, Record]:
        known = self._by_digest  # which is never changed, so threads may share a Guard
        digests = {entry: hashlib.sha256(content).digest() for entry, content in contents.items()}
        new = parse({entry: contents[entry] for entry in contents if digests[entry] not in known})
        records = {entry: new.get(entry) or known[digests[entry]] for entry in contents}

        used = {digests[entry]: record for entry, record in records.items()}
        unused = [item for item in known.items() if item[0] not in used]
        self._by_digest = dict([*used.items(), *unused][: self._most])
        return records
