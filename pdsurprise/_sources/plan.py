"""What to count in some rows, and the counts that result."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._bins.axes import Axis, Key, Numbered
from .._bins.histogram import BySegment, Grouping, Histogram
from .._constants import MOST_SEGMENTS
from .._summaries.batch import BatchTally
from .._values.kernels import Array, bincount
from . import groups
from .calendar import Calendar, Spans
from .joint import JointPlan

VALUES = "values"
"""The binning of a column on which it is scored."""
POOLED, ROUNDING = "pooled", "rounding"
WEIGHED = (VALUES, POOLED, ROUNDING)
"""The binnings that weights apply to. The others look for faults, in which a row is a row."""
WEIGHTS = "weights"
_MOMENTS = Numbered(2)  # the weights, and their squares


class Slicing(NamedTuple):
    """How rows are sliced: by a key's values, or by a calendar."""

    name: Hashable
    calendar: Calendar | None = None


NO_KEY = Slicing(None)
"""For batches that only `key=` tells apart."""

Axes = Mapping[str, Axis | BySegment]
"""One column's axis for each of its binnings."""


class Wanted(NamedTuple):
    """What to summarise for a history, and how to read it as the earlier batches were."""

    key: Slicing
    """The history's, which a batch may have too."""
    columns: Collection[Hashable]
    optional: Collection[Hashable] = ()
    """Those of them that are left out if they can't be read."""
    hashed: Collection[Hashable] = ()
    """More columns by which a row repeats another."""
    as_labels: Collection[Hashable] = ()
    key_zone: str | None = None
    zones: Mapping[Hashable, str | None] = {}
    spellings: Mapping[Hashable, Collection[Any]] = {}
    """Labels such as "007", which a reader may have turned into numbers in some pieces."""
    takes_misfits: bool = False
    """Whether a column that doesn't fit its axes is no error."""


class Plan(NamedTuple):
    """What to count: each column on the axis of each of its binnings, by segment and slice."""

    axes: Mapping[Hashable, Axes]
    by: tuple[Hashable, ...] = ()
    segments: Sequence[Key] = ()
    """Those of the reference, whose kind the data's must have."""
    over: Slicing | None = None
    joint: JointPlan | None = None
    summary: Wanted | None = None

    @property
    def required(self) -> list[Hashable]:
        """The columns that the data must have."""
        summary = self.summary
        wanted = [x for x in summary.columns if x not in summary.optional] if summary else []
        return list(dict.fromkeys([*self.axes, *wanted]))

    @property
    def useful(self) -> list[Hashable]:
        """Those that are read too, if it has them."""
        names = [*self.joint.axes] if self.joint else []
        if summary := self.summary:
            names += [*summary.optional, *summary.hashed, summary.key.name]
        return names


@dataclass(slots=True)
class Counts:
    """Some rows, counted to a plan. A group's key is its segment, and then its slice."""

    rows: Counter[Key] = field(default_factory=Counter)
    columns: dict[Hashable, dict[str, Any]] = field(default_factory=dict)
    """A Histogram for each binning. That of the commonest value is Hashed, and has no segments."""
    errors: dict[Hashable, Exception] = field(default_factory=dict)
    """Why the other columns could not be counted."""
    joint: dict[Any, Any] = field(default_factory=dict)
    tallies: dict[Key, BatchTally] = field(default_factory=dict)
    """For a history, the summary of each slice, in the order in which they first came."""
    misfits: set[Hashable] = field(default_factory=set)
    """The columns that didn't fit their axes, where that is no error."""
    dropped: int = 0
    """The rows whose count or weight is 0."""
    exact: bool = False
    spans: Spans = field(default_factory=dict)
    orders: dict[Hashable, list[Any]] = field(default_factory=dict)
    """For keys that are categories, the order in which their groups are listed."""
    not_text: dict[Hashable, Exception | None] = field(default_factory=dict)
    """For columns of text: the error due if no piece holds any, and None once one does."""

    def add(self, other: "Counts", plan: Plan) -> None:
        self.rows.update(other.rows)
        limit(self.rows, plan)
        _add_each(self.tallies, other.tallies.items())
        _add_each(self.joint, other.joint.items())
        for name, binnings in other.columns.items():
            _add_each(self.columns.setdefault(name, {}), binnings.items())
        self.misfits |= other.misfits
        self.dropped += other.dropped
        for label, (first, last) in other.spans.items():
            start, stop = self.spans.get(label, (first, last))
            self.spans[label] = min(start, first), max(stop, last)
        self.errors, self.orders = other.errors | self.errors, other.orders | self.orders
        for name, error in other.not_text.items():
            self.not_text[name] = error and self.not_text.get(name, error)

    def weigh(self, weights: Array, grouping: Grouping) -> None:
        """Let `rows` be the sums of these counts, or keep those of these weights beside it."""
        codes = np.zeros(len(weights), np.intp) if grouping.codes is None else grouping.codes
        sums = bincount(codes, weights, len(grouping.keys))
        if weights.dtype.kind == "f":
            squares = bincount(codes, weights**2, len(sums))
            self.joint[WEIGHTS] = Histogram(
                grouping.keys, _MOMENTS, np.column_stack([sums, squares])
            )
        else:
            self.rows = Counter(dict(zip(grouping.keys, sums.tolist(), strict=True)))

    def require_all(self) -> None:
        for error in self.errors.values():
            raise error

    def rename_slices(self, names: Mapping[Any, Any]) -> None:
        def change(key: Key) -> Key:
            return *key[:-1], names.get(key[-1])

        rows, tallies = self.rows, self.tallies
        self.rows, self.tallies = Counter(), {}
        _add_each(self.rows, zip(map(change, rows), rows.values(), strict=True))
        _add_each(self.tallies, zip(map(change, tallies), tallies.values(), strict=True))
        for binnings in (*self.columns.values(), self.joint):
            binnings.update(
                {binning: histogram.project(change) for binning, histogram in binnings.items()}
            )


def _add_each(sums: dict[Any, Any], items: Iterable[tuple[Any, Any]]) -> None:
    for key, item in items:
        sums[key] = sums[key] + item if key in sums else item


def limit(keys: Mapping[Key, Any], plan: Plan) -> None:
    if len(keys) > MOST_SEGMENTS:
        groups.limit_groups(len(keys))
        groups.limit_segments(len({key[: len(plan.by)] for key in keys}), plan.by)
        if plan.over:
            groups.limit_segments(len({key[-1] for key in keys}), [plan.over.name], "over")
