"""A history: its settings, and a list of batch summaries. All else is derived from those."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._bins.binning import Spec
from .._bins.histogram import WHOLE, Keys
from .._constants import LEAST_SLICES
from .._sources import groups
from .._sources.plan import Over
from .._summaries.batch import BatchSummary
from .._values.kernels import Array
from .keys import Keyring, is_same_key, place_among
from .pairs import UsualPairs
from .stack import Groups


@dataclass(frozen=True, eq=False)
class History:
    over: Over
    by: tuple[Hashable, ...]
    keep: int
    columns: Mapping[Hashable, Spec]
    """Each with its `bins`."""
    batches: Sequence[BatchSummary]
    """Oldest first."""
    takes_new_columns: bool = True
    """False if the user chose the columns."""
    new_bins: int | None = None
    """The `bins` of a new column."""
    named: Collection[Hashable] = ()
    """The columns of dates that are compared by their values."""
    unlisted: Sequence[Hashable] = ()
    """In a check on some of the columns, the others, which still tell whether a row repeats."""

    @cached_property
    def keyring(self) -> Keyring:
        return Keyring(self.over, self.batches)

    @cached_property
    def usable(self) -> Array | None:
        """The batches that tell what is usual, if there are enough. Rows without a key don't."""
        places = np.array([at for at, batch in enumerate(self.batches) if batch.key is not None])
        return places if len(places) >= LEAST_SLICES else None

    @property
    def usable_batches(self) -> list[BatchSummary]:
        return [] if self.usable is None else [self.batches[at] for at in self.usable.tolist()]

    @cached_property
    def is_timed(self) -> bool:
        """Whether its key is a time stamp that differs from row to row."""
        timed = sum(x.times is not None and x.times.first < x.times.last for x in self.batches)
        return 2 * timed > len(self.batches)

    @cached_property
    def segments(self) -> Keys:
        if not self.by:
            return WHOLE
        return Keys(groups.in_order({key for batch in self.batches for key in batch.segments}))

    @cached_property
    def groups(self) -> Groups:
        return Groups(self.batches, [(at,) for at in range(len(self.batches))])

    def by_batch_and_segment(self, counts: Array) -> Array:
        """From counts with a row for each of `groups`."""
        table = np.zeros((len(self.batches), len(self.segments), *counts.shape[1:]), counts.dtype)
        table[self.groups.batches, self.segment_of_group] = counts
        return table

    @cached_property
    def segment_of_group(self) -> Array:
        places = self.segments.places
        return np.array([places[key[:-1]] for key in self.groups.keys], dtype=np.intp)

    @cached_property
    def rows(self) -> Array:
        """By batch and segment."""
        return self.by_batch_and_segment(self.groups.rows)

    @cached_property
    def pairs(self) -> UsualPairs:
        return UsualPairs(list(self.columns), self.usable_batches)

    def has_lost(self, name: Hashable) -> bool:
        """Whether the latest batch had nothing in this column, so that the next may lack it."""
        latest = self.batches[-1]
        return latest.values(name) is None and not (latest.is_old and name in latest.binned)

    def with_batch(self, batch: BatchSummary, keep: int, *, replaces: bool) -> "History":
        """With this batch in its place and the oldest dropped. It may replace those of its key."""
        zone = self.keyring.zone
        same = [is_same_key(batch.key, other.key, zone) for other in self.batches]
        twins = (other for other, is_same in zip(self.batches, same, strict=True) if is_same)
        batches = list(self.batches)
        if replaces and any(same):
            # It takes the place and the key of the first, however its own is written.
            first = same.index(True)
            batches = [other for other, is_same in zip(batches, same, strict=True) if not is_same]
            batches.insert(first, replace(batch, key=self.batches[first].key))
        elif not any(_has_same_rows(batch, twin) for twin in twins):
            batches.insert(place_among(batch, batches), batch)

        new = {name: self.new_bins for name in batch.columns if name not in self.columns}
        history = replace(self, keep=keep, batches=batches[-keep:], columns={**self.columns, **new})
        return history._without_columns_that_are_gone(batch.columns).within_limits()

    def _without_columns_that_are_gone(self, latest: Collection[Hashable]) -> "History":
        held = {name for batch in self.batches for name in batch.columns if batch.values(name)}
        held |= {name for batch in self.batches if batch.is_old for name in batch.binned}
        names = [name for name in self.columns if name in held or name in latest]
        if not self.takes_new_columns or not names or len(names) == len(self.columns):
            return self
        return replace(self.only(names), unlisted=())

    def within_limits(self) -> "History":
        groups.limit_segments(len(self.segments), self.by)
        groups.limit_groups(len(self.segments) * len(self.batches))
        return self

    def only(self, names: Collection[Hashable]) -> "History":
        others = [x for x in self.columns if x not in names and not self.has_lost(x)]
        return replace(
            self,
            columns={name: self.columns[name] for name in names},
            batches=[batch.only(names) for batch in self.batches],
            named=[name for name in self.named if name in names],
            unlisted=[*self.unlisted, *others],
        )

    def serving(self, names: Sequence[Hashable]) -> "History":
        """The history of a Series, as that of each of these columns."""
        (own,) = self.columns
        batches = [
            replace(
                batch,
                columns=dict.fromkeys(names, batch.columns.get(own)),
                binned=dict.fromkeys(names, batch.binned[own]) if own in batch.binned else {},
            )
            for batch in self.batches
        ]
        columns = dict.fromkeys(names, self.columns[own])
        return replace(self, columns=columns, batches=batches, named=names)


def _has_same_rows(first: BatchSummary, second: BatchSummary) -> bool:
    def checksums(batch: BatchSummary) -> dict[Hashable, int]:
        return {name: column.checksum for name, column in batch.columns.items() if column}

    return (
        first.fingerprint is not None
        and second.fingerprint is not None
        and np.array_equal(first.rows, second.rows)
        and np.array_equal(first.fingerprint.hashes, second.fingerprint.hashes)
        and checksums(first) == checksums(second)
    )
