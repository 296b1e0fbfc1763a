"""What the verdict found: all that a report shows."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple

from .._align import Comparison
from .._bins.axes import Key
from .._signals.changes import what_is_gone
from .._signals.of_bins import VALUE
from .._signals.signal import Reading
from .table import Table


class Whole(Enum):
    BATCH = "(batch)"

    def __str__(self) -> str:
        return str(self.value)


BATCH = Whole.BATCH
"""In place of a column's name, the rows as a whole."""


def plainest(alarms: Sequence[Reading]) -> Reading:
    """The first in the catalogue, but for shares that tell of far fewer rows than another.

    Within one signal, what has gone says most, and then what changed by the greatest factor.
    """

    widest = max((abs(alarm.change) for alarm in alarms if alarm.is_share), default=0)
    telling = [x for x in alarms if not (x.is_share and abs(x.change) < widest / 3)]

    def order(alarm: Reading) -> tuple[int, bool, float]:
        sides = abs(alarm.observed), abs(alarm.expected)
        return alarm.rank, sides[0] != 0, min(sides) / (max(sides) or 1) if alarm.is_share else 0

    return min(telling, key=order)


class Finding(NamedTuple):
    """A row of the report's table: one column, or the BATCH, in one group."""

    key: Key
    column: Hashable
    passed: bool
    note: str = ""
    threshold: float = math.nan
    rows: float = math.nan
    reference_rows: float = math.nan
    psi: float = math.nan
    p_value: float = math.nan
    comparison: Comparison | None = None
    """None if it has no bins to show: a side has no rows, or the column is at fault."""
    row: int = 0
    """Its group in the comparison."""
    alarms: Sequence[Reading] = ()
    """Its signals that failed, that would have but for the user's threshold, or that are amber."""
    is_new: bool = False
    """Whether the history has yet to learn the column."""
    fault: str = ""
    """If it couldn't be measured, the signal which says so: "schema" or "rows"."""
    has_threshold: bool = False
    """Whether the user gave one."""
    is_pooled: bool = False
    """Whether it takes together groups that have rows of their own."""
    warning: "Finding | None" = None
    """How it would have failed, but for `warn`."""

    @property
    def has_moved(self) -> bool:
        """Whether it is worth a look though it passes."""
        return self.is_new or bool(self.warning) or any(alarm.is_amber for alarm in self.alarms)

    @property
    def failures(self) -> list[Reading]:
        return [alarm for alarm in self.alarms if not alarm.passed]

    @property
    def lead(self) -> Reading | None:
        """The plainest of the column's own signals that failed."""
        own = [alarm for alarm in self.failures if not alarm.signal.is_of_batch]
        return plainest(own) if own else None

    def what_is_gone(self) -> str:
        """In words, the values that should have rows and have none; else ""."""
        assert self.comparison
        # They may be what turned null, and a column that moves on leaves values behind.
        if self.threshold == math.inf or any(x.signal.name == "nulls" for x in self.failures):
            return ""
        missed = [
            alarm.bin
            for alarm in self.failures
            if alarm.signal is VALUE
            and alarm.observed == 0
            and alarm.comparison.axis is self.comparison.axis  # and not that of each code
        ]
        return what_is_gone(self.comparison, self.row, missed)


class Cause(NamedTuple):
    """One value of a key, with its share of the observed rows and its part of a column's PSI."""

    column: Hashable
    key: Hashable
    value: Any
    kind: str
    share: float
    part: float


class Shift(NamedTuple):
    """Where a column's numbers lie, beside where they should."""

    what: str
    """Such as "the median"."""
    observed: float
    usual: float
    factor: float = 0
    """By which low, middle and high values all differ, if they do, as in another unit."""
    far: "Shift | None" = None
    """The same of its far values."""
    is_common: bool = False
    """Whether enough rows hold the observed value for a message to give it exactly."""


@dataclass(frozen=True, slots=True)
class Clues:
    """What a closer look at a failure has shown. It changes no verdict."""

    causes: Mapping[Hashable, Sequence[Cause]] = field(default_factory=dict)
    """By column, the values of a key that hold its fault."""
    shifts: Mapping[tuple[Key, Hashable], Shift] = field(default_factory=dict)
    swaps: Sequence[tuple[Hashable, Hashable]] = ()
    gaps: Mapping[Key, str] = field(default_factory=dict)
    """The hours that a batch lacks, such as "after 16:00", by the last part of its key."""
    kept: Mapping[Key, float] = field(default_factory=dict)
    """A short batch's share of its usual rows, likewise."""
    may_be_several: bool = False
    """Whether the rows could be those of several batches, since no one key stands for them."""


@dataclass(frozen=True, slots=True)
class Findings:
    worst_first: list[Finding]
    """The rows of the table."""
    table: Table
    columns: Sequence[Hashable]
    """In the reference's order."""
    levels: Sequence[Hashable]
    """The names of the keys."""
    keys: Sequence[Key]
    """The groups, in their natural order."""
    slices: Sequence[Any] | None
    """With `over`, the values of the last key, with any that are missing."""
    has_history: bool
    weights: str = ""
    """The name of the column of weights, if there is one."""
    title: str = ""
    """The feed and the batch, as far as they are known."""
    clues: Clues = field(default_factory=Clues)
    warnings: "Findings | None" = None
    """If there are any, the findings in which only what `warn` names fails."""
    advice: str = ""
    """What to do about a failure."""

    @property
    def sliced(self) -> bool:
        return self.slices is not None

    @property
    def passed(self) -> bool:
        return all(finding.passed for finding in self.worst_first)

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.worst_first if not finding.passed]
