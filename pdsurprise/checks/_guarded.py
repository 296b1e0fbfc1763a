"""What a check of a Guard holds and does, apart from pandera."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

from .._format import files
from .._guard.checking import Check
from .._guard.feed import Feed
from .._guard.settings import Settings
from .._sources.source import Rows
from .._verdict.findings import Findings
from .._verdict.rule import Rule
from . import _calls


@dataclass(frozen=True, slots=True, eq=False)
class Guarded:
    feed: Feed
    rule: Rule
    """The check's own options."""

    def judge(self, source: Rows, column: Hashable, key: Any) -> Findings:
        if part := _part(source, column):
            raise TypeError(f"A Guard records whole batches, and this is {part}.")
        return Check(self.feed, source, key, self.rule).record()

    def identity(self) -> dict[str, Any]:
        feed = replace(self.feed, given=files.without_password(self.feed.location))
        return replace(self, feed=feed).to_dict()

    def to_dict(self) -> dict[str, Any]:
        location = self.feed.given
        if location != files.without_password(location):
            raise TypeError(
                "This Guard's URL holds a password or a query, which a saved schema would show. "
                "Give those in storage_options, or in fsspec's own configuration."
            )
        return {
            **self.rule.to_dict(),
            "guard": {"location": location, **self.feed.settings.to_dict()},
        }

    @classmethod
    def from_dict(cls, data: Any) -> "Guarded":
        guard = data["guard"]
        feed = Feed.at(str(guard["location"]), Settings.from_dict(guard), None)
        return cls(feed, Rule.from_dict(data))


def _part(source: Rows, column: Hashable) -> str:
    """What pandera has given it, if that is less than a batch, and the way out."""
    if source.is_series or column is not None:
        return "one column. Put the check on the frame, or give the column's check guard.profile"
    if _calls.subsampled():
        return "a subsample. Validate without head=, tail= and sample="
    if _calls.is_dask_partition():
        return "one partition of a Dask frame. Call guard.check(ddf), which reads them all"
    return ""
