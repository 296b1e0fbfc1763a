"""A column's two sides group by group, and the keys of groups that are taken together."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property

import numpy as np

from .._bins.axes import Axis, Key
from .._bins.histogram import (
    BySegment,
    Keys,
    Top,
    axis_of,
    by_bin,
)
from .._bins.measures import Pair, Scores
from .._values.kernels import Array


class Total(Enum):
    ALL = "(all)"

    def __str__(self) -> str:
        return str(self.value)


ALL = Total.ALL
"""In a key, every segment or slice together."""


@dataclass(frozen=True, slots=True)
class Margin:
    """A change of keys that takes all segments together, and all slices unless it keeps them."""

    levels: int
    keeps_slices: bool

    def __call__(self, key: Key) -> Key:
        if self.keeps_slices:
            return (ALL,) * (self.levels - 1) + key[-1:]
        return (ALL,) * self.levels


@dataclass
class Comparison:
    """One column's two sides, group by group."""

    column: Hashable
    keys: Keys
    axis: Axis | BySegment
    pair: Pair
    top: Top = field(default_factory=dict)
    tested: Pair | None = None
    """The counts on which chance is tested, if they are not those that are scored."""
    whole: Array | None = None
    """The reference's counts as they are, where `pair` has them in the observed mix of segments."""
    past: Array | None = None
    """With a history that tells what is usual, its counts by slice, segment and bin."""
    segments: Array | None = None
    """Each group's segment there, or -1. By default there is only one."""
    is_weighted: bool = False
    """Whether the observed counts are weights, which don't tell how many rows hold a label."""

    def axis_at(self, row: int) -> Axis:
        axis = axis_of(self.axis, self.keys[row])
        assert axis is not None
        return axis

    def past_at(self, row: int) -> Array | None:
        """A group's counts in the history, by slice and bin, if it has any."""
        segment = 0 if self.segments is None else self.segments[row]
        return None if self.past is None or segment < 0 else self.past[:, segment]

    @cached_property
    def in_history(self) -> tuple[Array, Array]:
        """Each group's segment in the history, and for each of those a group that has it."""
        assert self.past is not None
        segments = np.zeros(len(self.keys), np.intp) if self.segments is None else self.segments
        groups = np.zeros(self.past.shape[1] + 1, np.intp)  # the last is for new segments
        groups[segments] = np.arange(len(segments))
        return segments, groups[:-1]

    @cached_property
    def roles(self) -> Array:
        """Each bin's, in the shape of the counts."""
        roles = np.zeros(self.pair.observed.shape, dtype=np.int8)
        if (found := by_bin(self.axis, self.keys, lambda axis: axis.roles())) is not None:
            roles[:, : found.shape[-1]] = found
        return roles

    def among(self, kept: Array) -> "Comparison":
        """Only the rows of some bins, which a mask gives by group."""
        pair = self.pair.among(kept)
        return replace(
            self,
            pair=pair,
            tested=pair if self.tested and self.pair.observed[~kept].any() else self.tested,
            whole=None if self.whole is None else self.whole * kept[0],
            past=None if self.past is None else self.past * kept[self.in_history[1]],
        )

    def names(self, row: int) -> list[str]:
        """The names of a group's bins. Groups with one axis share them."""
        axis = self.axis_at(row)
        if axis not in self._names:
            self._names[axis] = axis.names()
        return self._names[axis]

    @cached_property
    def _names(self) -> dict[Axis, list[str]]:
        return {}

    @cached_property
    def shares(self) -> list[Array]:
        """The observed and reference shares that PSI used, and its terms."""
        scores = Scores([self.pair])
        return [x.reshape(self.pair.observed.shape) for x in (*scores.filled, scores.psi_terms())]
