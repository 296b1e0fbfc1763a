"""The records that a Guard read last, so that a loop over batches parses each file only once."""

from collections.abc import Callable, Mapping

from .entries import Entry
from .records import Record


class ParsedRecords:
    """They are known by their file's content, so one that anybody has replaced is parsed anew."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._by_content: dict[bytes, Record] = {}

    def __reduce__(self) -> tuple[type["ParsedRecords"], tuple[int]]:
        """A copy starts empty."""
        return ParsedRecords, (self._most,)

    def of(
        self,
        contents: Mapping[Entry, bytes],
        parse: Callable[[Mapping[Entry, bytes]], Mapping[Entry, Record]],
    ) -> dict[Entry, Record]:
        known = self._by_content  # which is never changed, so threads may share a Guard
        new = parse({entry: content for entry, content in contents.items() if content not in known})
        records = {entry: new.get(entry) or known[content] for entry, content in contents.items()}

        used = {contents[entry]: record for entry, record in records.items()}
        unused = [item for item in known.items() if item[0] not in used]
        self._by_content = dict([*used.items(), *unused][: self._most])
        return records
