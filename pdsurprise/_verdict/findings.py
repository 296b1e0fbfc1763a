"""What the verdict found: all that a report shows."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from .._align import Comparison
from .._bins.axes import Key
from .._history.usual import Past
from .._signals.catalogue import SIGNALS
from .._signals.readings import Reading
from .._signals.signal import Signal
from .._values.kernels import Array


class Judged(NamedTuple):
    """A reading, and its verdict."""

    rank: int
    """Its signal's place in the catalogue. A report pickles, and a signal's functions don't."""
    reading: Reading
    passed: bool

    @property
    def signal(self) -> Signal:
        return SIGNALS[self.rank]

    @property
    def clauses(self) -> list[str]:
        said = self.signal.says(self.reading)
        return [said] if isinstance(said, str) else said


@dataclass(frozen=True, slots=True)
class Evidence:
    """Every reading of a call, in one table."""

    table: Array
    sources: Sequence[Comparison]
    pasts: Sequence[Past | None]
    """For each of those, the signal in the history's slices."""
    slices: Sequence[Any]
    """The keys of the history's slices."""

    @property
    def failed(self) -> Array:
        failed: Array = self.table["alarm"] & ~self.table["waived"]
        return failed

    def names(self, chosen: Array) -> set[tuple[int, Hashable]]:
        """The signal and the column of each chosen reading."""
        readings = self.table[chosen][["signal", "source"]].tolist()
        return {(rank, self.sources[source].column) for rank, source in readings}

    def only_warnings(self) -> "Evidence":
        """With the warnings for its alarms."""
        table = self.table.copy()
        table["alarm"] = table["warned"]
        table["waived"] = False
        return replace(self, table=table)

    def failures_first(self) -> list[Judged]:
        """Every reading that has a value. Those that passed follow, column by column."""
        order = np.lexsort((self.table["subject"], ~self.failed))
        is_listed = ~np.isnan(self.table["observed"]) & ~self.table["ignored"]
        return list(self.judged(order[is_listed[order]]))

    def judged(self, places: Array) -> Iterator[Judged]:
        fields = ["signal", "source", *Reading._fields[1:]]
        rows = self.table[places][fields].tolist()
        for (rank, source, *rest), failed in zip(rows, self.failed[places].tolist(), strict=True):
            yield Judged(rank, Reading(self.sources[source], *rest), not failed)


class Finding(NamedTuple):
    """One column, or the batch as a whole, in one group."""

    key: Key
    column: Hashable
    passed: bool
    note: str = ""
    threshold: float = math.nan
    rows: float = math.nan
    reference_rows: float = math.nan
    psi: float = math.nan
    p_value: float = math.nan
    kl: float = math.nan
    js: float = math.nan
    comparison: Comparison | None = None
    """None if it has no bins to show: a side has no rows, or the column is at fault."""
    row: int = 0
    """Its group in the comparison."""
    alarms: Sequence[Judged] = ()
    """Its signals that failed, or that would have but for the user's threshold."""
    has_moved: bool = False
    """Whether it is worth a look though it passes: it is new or changed, or its PSI is high."""
    of_batch: bool = False
    """Whether it is about the rows as a whole. Its column is then the one to blame, if any."""
    misfits: bool = False
    """Whether the column is lost, or holds another kind of value."""
    warning: "Finding | None" = None
    """How it would have failed, but for `warn`."""


class Cause(NamedTuple):
    """One value of a key, with its share of the observed rows and its part of a column's PSI."""

    column: Hashable
    key: Hashable
    value: Any
    kind: str
    share: float
    part: float


@dataclass(frozen=True, slots=True)
class Findings:
    worst_first: list[Finding]
    """The rows of the table."""
    wider: list[Finding]
    """Failures that concern more than one of its rows: a column in all segments, or the batch."""
    evidence: Evidence
    levels: Sequence[Hashable]
    """The names of the keys."""
    keys: Sequence[Key]
    """The groups, in their natural order."""
    sliced: bool = False
    """Whether the last key is that of `over`."""
    weights: str = ""
    """The name of the column of weights, if there is one."""
    causes: Mapping[Hashable, Sequence[Cause]] = field(default_factory=dict)
    """For some columns that failed, the values of a key that hold their drift."""
    warnings: "Findings | None" = None
    """If there are any, the findings in which only what `warn` names fails."""
    title: str = ""
    """The feed and the batch, as far as they are known."""
    advice: str = ""
    """What to do about a failure."""

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def failures(self) -> list[Finding]:
        return [*self.wider, *(finding for finding in self.worst_first if not finding.passed)]
