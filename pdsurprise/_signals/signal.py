"""What it takes to declare a signal, and what one reads."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._align import Comparison
from .._bins.axes import Key
from .._bins.histogram import Keys
from .._constants import POINT
from .._values.kernels import Array

SHARE, AMOUNT, PSI, FACT = range(4)
"""The scales: a share of rows, a size in the column's units, a PSI, and what simply is or isn't."""

FALL, BOTH, RISE = -1, 0, 1


@dataclass(frozen=True, slots=True, eq=False)
class Signal:
    """How a number is read, when its change is large, and what to say then."""

    name: str
    """As `report.signals` lists it."""
    read: Callable[[Any], Iterable["Readings"]]
    """From a Batch."""
    says: Callable[["Reading"], str]
    """Its sentence: what was observed, in the column's units, and what is usual."""
    value: str | Callable[["Reading"], str] = ""
    """Which share or amount it is, in `report.signals`."""
    scale: int = SHARE
    way: int = RISE
    """That in which it can fail."""
    change: float = POINT
    """The least that is large: points of a share, whose odds must triple, or part of an amount."""
    points: float = math.inf
    """Those that are large in a history, whatever the odds."""
    least_rows: int = 0
    """The rows that must hold a share."""
    gross: float = math.inf
    """The rise of a share, or the factor of an amount, that fails even in the first week."""
    is_vague: bool = False
    """Whether it moves too when rows or values are lost, and is then no news of its own."""
    is_of_batch: bool = False
    has_precedents: bool = True
    outranks_threshold: bool = False
    """Whether it fails even where the user gave a threshold."""


class Subject(NamedTuple):
    """What some readings are of: a column, a pair, or with the column None the whole batch."""

    column: Hashable
    keys: Keys
    bins: Comparison | None = None
    threshold: float | None = None
    """The user's, which is then the whole verdict."""
    partner: Hashable = None
    notes: Mapping[int, str] = {}
    """What the sentence of each group needs, beyond its numbers."""


_DEFAULTS = {
    "signal": 0,
    "subject": 0,
    "row": 0,  # its group, among the subject's keys
    "bin": 0,  # which value, band or kind
    "observed": np.nan,
    "rows": np.inf,  # behind a share or a PSI
    "error": 0.0,  # the standard error of an amount
    "unit": 1.0,  # of an amount: the size under which a change counts as if from there
    "reference": np.nan,  # its value in a plain reference
    "reference_rows": np.inf,
    "limit": np.nan,  # beyond which it is large, if its reader knows
    "least": np.nan,  # its usual range, likewise
    "most": np.nan,
    "p_value": np.nan,  # and its chance
    "tries": 1.0,  # how many values could have been the one that is tested
    "excused": False,  # whether its reader knows it to be no fault
    "series": -1,  # that of a history which it continues
    "chances": 1.0,  # for a false alarm: one in each segment that is judged beside it
}
READINGS = np.dtype([(name, type(value)) for name, value in _DEFAULTS.items()], align=True)
_BLANK = np.array(tuple(_DEFAULTS.values()), READINGS).tobytes()  # bytes are faster to repeat


class Readings(NamedTuple):
    """What one signal reads of some subjects."""

    subjects: Sequence[Subject]
    table: Array
    past: Array | None = None
    """`observed`, `rows` and `error` in a history: each by slice and series."""

    @classmethod
    def of(
        cls, subjects: Sequence[Subject], groups: Any, past: Sequence[Any] = (), **fields: Any
    ) -> "Readings":
        """Only those series of the `past` are kept that a reading continues."""
        table = np.frombuffer(bytearray(_BLANK * len(groups)), READINGS)
        for name, values in {"row": groups, **fields}.items():
            table[name] = values
        if not past:
            return cls(subjects, table)
        has_past = table["series"] >= 0
        used, table["series"][has_past] = np.unique(table["series"][has_past], return_inverse=True)
        return cls(subjects, table, np.array([x[:, used] for x in np.broadcast_arrays(*past)]))


class Reading(NamedTuple):
    """A row of the table of signals: one signal in one group, with its verdict."""

    signal: Signal
    rank: int
    """The signal's place in the catalogue."""
    subject: Subject
    row: int
    bin: int
    observed: float
    expected: float
    least: float
    most: float
    """The range of the history's ordinary slices; NaN without one."""
    low: float
    high: float
    """The limits of the usual, which lie beyond that range."""
    passed: bool
    is_amber: bool
    remark: str
    """Why it passes, if only a precedent or an accepted change lets it."""

    @property
    def column(self) -> Hashable:
        return self.subject.column

    @property
    def key(self) -> Key:
        return self.subject.keys[self.row]

    @property
    def comparison(self) -> Comparison:
        assert self.subject.bins
        return self.subject.bins

    @property
    def change(self) -> float:
        return self.observed - self.expected

    @property
    def is_share(self) -> bool:
        return self.signal.scale == SHARE

    @property
    def is_of_pair(self) -> bool:
        return self.subject.partner is not None

    @property
    def value(self) -> str:
        value = self.signal.value
        return value if isinstance(value, str) else value(self)

    @property
    def sentence(self) -> str:
        return self.signal.says(self) + self.remark
