"""What the verdict found: all that a report shows."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._align import Comparison
from .._bins.axes import Key
from .signals import Reading, Signals


class Finding(NamedTuple):
    """One column in one group, measured and judged."""

    key: Key
    column: Hashable
    passed: bool
    note: str
    threshold: float
    rows: float = math.nan
    reference_rows: float = math.nan
    psi: float = math.nan
    p_value: float = math.nan
    kl: float = math.nan
    js: float = math.nan
    comparison: Comparison | None = None
    """None if it could not be measured: a side has no rows, or the column is at fault."""
    row: int = 0
    """Its group in the comparison."""
    alarms: Sequence[Reading] = ()
    """Its signals that failed, or that would have but for the user's threshold."""
    has_moved: bool = False
    """Whether its PSI is well on the way to the threshold, and neither chance nor usual."""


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
    """Failures that the table doesn't list, since they concern more than one of its rows."""
    of_batch: list[Reading]
    """The failed signals of a batch as a whole."""
    signals: Signals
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

    @property
    def passed(self) -> bool:
        return not self.of_batch and not self.failures

    @property
    def failures(self) -> list[Finding]:
        return [*self.wider, *(finding for finding in self.worst_first if not finding.passed)]
