"""A history: its settings, and a list of batch summaries. All else is derived from those."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .._bins.binning import Spec
from .._bins.histogram import WHOLE, Keys
from .._constants import FAR_YEARS, LEAST_SLICES
from .._sources import groups
from .._sources.plan import Slicing
from .._summaries.batch import BatchSummary
from .._summaries.columns import ValueSummary
from .._values.kernels import Array
from .keys import SHORT_DAY, Keyring, is_same_key, place_among
from .moving import parts_of_days
from .pairs import MeasuredPairs
from .stack import Groups
from .timeline import is_usual

_HOURS = 24
_ANY_YEARS = [-(10**12), 10**12]


def columns_held(batches: Sequence[BatchSummary]) -> set[Hashable]:
    """Those that have values in any of them, or are in the latest. Any other is gone."""
    held = {name for batch in batches for name, column in batch.columns.items() if column}
    held |= {name for batch in batches if batch.is_old for name in batch.binned}
    return held.union(*(latest.columns for latest in batches[-1:]))


@dataclass(frozen=True, eq=False)
class History:
    over: Slicing
    by: tuple[Hashable, ...]
    keep: int
    columns: Mapping[Hashable, Spec]
    """Each with its `bins`."""
    slices: Sequence[BatchSummary]
    """Oldest first. Some may have no rows."""
    takes_new_columns: bool = True
    """False if the user chose the columns."""
    new_bins: int | None = None
    """The `bins` of a new column."""
    named: Collection[Hashable] = ()
    """The columns of dates that are compared by their values."""
    unlisted: Sequence[Hashable] = ()
    """In a check on some of the columns, the others, which still tell whether a row repeats."""
    ignored: Sequence[Hashable] = ()
    """Columns that are never learned."""
    takes_odd_columns: bool = False
    """Whether it leaves out what it can't read, and watches numbers that are text as such.

    A Guard does, since an error would stop it from judging the other columns.
    """

    @cached_property
    def batches(self) -> list[BatchSummary]:
        """The slices that have rows."""
        return [batch for batch in self.slices if len(batch.rows)]

    def values(self, name: Hashable) -> list[ValueSummary | None]:
        """What each of those holds of a column."""
        return [batch.values(name) for batch in self.batches]

    @cached_property
    def keyring(self) -> Keyring:
        return Keyring(self.over, self.slices)

    @cached_property
    def usable(self) -> Array:
        """The places of the batches that tell what is usual. Rows without a key are no batch."""
        keyed = [at for at, batch in enumerate(self.batches) if batch.key is not None]
        return np.array(keyed or range(len(self.batches)))

    @cached_property
    def usable_batches(self) -> list[BatchSummary]:
        return [self.batches[at] for at in self.usable.tolist()]

    @cached_property
    def slices_needed(self) -> int:
        """To tell what is usual. An hourly feed must have seen a day, as a daily one a week."""
        dates = [batch.date for batch in self.slices if batch.date]
        if not self.keyring.is_within_days or not dates or dates[-1] - dates[0] >= SHORT_DAY:
            return LEAST_SLICES
        a_day = math.ceil(pd.Timedelta(days=1) / self.keyring.step)
        return max(min(a_day, _HOURS, self.keep), LEAST_SLICES)

    @property
    def is_young(self) -> bool:
        return len(self.usable) < self.slices_needed

    @cached_property
    def eras(self) -> list[Array]:
        """Once a change is accepted, each set of usable batches that the next may be like."""
        is_accepted = np.array([batch.is_accepted for batch in self.usable_batches])
        if not is_accepted.any():
            return []
        places = np.arange(len(is_accepted))
        last = places[is_accepted][-1]
        start = np.flatnonzero(~is_accepted[:last]).max(initial=-1) + 1
        eras = [places >= start, ~is_accepted]
        if last >= len(places) - LEAST_SLICES:
            eras.append(places < start)
        return [era for era in eras if era.any()]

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
        return self.groups.in_table(counts, self.segments)

    @cached_property
    def rows(self) -> Array:
        """By batch and segment."""
        return self.by_batch_and_segment(self.groups.rows)

    @cached_property
    def pairs(self) -> MeasuredPairs:
        return MeasuredPairs(list(self.columns), self.usable_batches)

    @cached_property
    def calendars(self) -> list[dict[str, set[int]]]:
        return [*map(parts_of_days, self.batches)]

    @cached_property
    def years(self) -> range:
        """A date outside these is a default such as 1970, and no date of this feed."""
        ends = (batch.times[:2] if batch.times else [batch.date] for batch in self.slices)
        years = [date.year for dates in ends for date in dates if date] or _ANY_YEARS
        return range(min(years) - FAR_YEARS, max(years) + FAR_YEARS + 1)

    def place_before(self, batch: BatchSummary) -> int:
        """Among the usable batches, that of the one which this comes after, or -1."""
        batches, zone = self.usable_batches, self.keyring.zone
        place = place_among(batch, batches)
        twins = (at for at in range(place) if is_same_key(batch.key, batches[at].key, zone))
        return next(twins, place) - 1

    def may_lack(self, name: Hashable) -> bool:
        """Whether batches come without this column: the last two, all but one, or often."""
        held = [x.values(name) is not None or name in x.binned for x in self.batches]
        if sum(held) < min(2, len(held)):
            return True
        # For a week after a change is accepted, a feed may go back on a column that came with it.
        first, latest = held.index(True), self.batches[-LEAST_SLICES:]
        if first and self.batches[first].is_accepted and any(x.is_accepted for x in latest):
            return True
        return is_usual(self.batches[first:], [not x for x in held[first:]], lasts_from=2)

    def with_batch(self, batch: BatchSummary, keep: int, *, replaces: bool) -> "History":
        """With this batch in its place and the oldest dropped. It may replace those of its key."""
        zone = self.keyring.zone
        twins = [other for other in self.slices if is_same_key(batch.key, other.key, zone)]
        slices = list(self.slices)
        if twins and (replaces or not any(len(twin.rows) for twin in twins)):
            # It takes the place and the key of the first, however its own is written.
            slices[slices.index(twins[0])] = replace(batch, key=twins[0].key)
            slices = [other for other in slices if other not in twins]
        elif batch.digest() not in [twin.digest() for twin in twins]:
            slices.insert(place_among(batch, slices), batch)
        if not any(len(other.rows) for other in slices[-keep:]):
            raise ValueError(
                "With this batch, no slice of the history would have rows. Give a larger keep=, or "
                "leave empty batches out."
            )

        new = {name: self.new_bins for name in batch.columns if name not in self.columns}
        history = replace(self, keep=keep, slices=slices[-keep:], columns={**self.columns, **new})
        held = columns_held(history.batches)
        names = [name for name in history.columns if name in held]
        if self.takes_new_columns and 0 < len(names) < len(history.columns):
            history = replace(history.only(names), unlisted=())
        return history.within_limits()

    def within_limits(self) -> "History":
        groups.limit_segments(len(self.segments), self.by)
        groups.limit_groups(len(self.segments) * len(self.batches))
        return self

    def only(self, names: Collection[Hashable]) -> "History":
        others = [x for x in self.columns if x not in names and not self.may_lack(x)]
        return replace(
            self,
            columns={name: self.columns[name] for name in names},
            slices=[batch.only(names) for batch in self.slices],
            named=[name for name in self.named if name in names],
            unlisted=[*self.unlisted, *others],
        )

    def serving(self, names: Sequence[Hashable]) -> "History":
        """The history of a Series, as that of each of these columns."""
        (own,) = self.columns
        slices = [
            replace(
                batch,
                columns=dict.fromkeys(names, batch.columns.get(own)),
                binned=dict.fromkeys(names, batch.binned[own]) if own in batch.binned else {},
            )
            for batch in self.slices
        ]
        columns = dict.fromkeys(names, self.columns[own])
        return replace(self, columns=columns, slices=slices, named=names)
