"""Exact order statistics of values that are spread over partitions.

Each pass summarises a range of values in a bounded number of points, whose ranks are off by a known
amount at most. That brackets a wanted rank in a narrower range, until one is summarised exactly.
"""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._bins.axes import Cut, locate
from .._constants import FEW
from .._values.column import Numbers, without_nulls
from .._values.errors import changed
from .._values.kernels import Array, OrderStatistics, Ranks, bincount
from .._values.scalars import Number

Range = tuple[Number, Number]
FINITE: Range = (-sys.float_info.max, sys.float_info.max)


class RankSketch(NamedTuple):
    """Ascending values, each weighing its own rows and those of the dropped values before it."""

    values: Array
    weights: Array
    error: int = 0
    """How many more rows than the weights tell can be at or below any number."""

    def shrink(self, points: int) -> "RankSketch":
        if len(self.values) <= points:
            return self
        upto = self.weights.cumsum()
        marks = np.linspace(0, upto[-1], points + 1)
        kept = np.unique(np.append(upto.searchsorted(marks[:-1]), len(upto) - 1))
        weights = np.diff(upto[kept], prepend=0)
        lumped = int((weights - self.weights[kept]).max())
        return RankSketch(self.values[kept], weights, self.error + lumped)

    @staticmethod
    def merge(sketches: Sequence["RankSketch"], points: int) -> "RankSketch":
        arrays = [sketch.values for sketch in sketches if len(sketch.values)] or [np.empty(0)]
        if len({array.dtype for array in arrays}) > 1:  # no numpy type holds both exactly
            arrays = [array.astype(object) for array in arrays]
        values, where = np.unique(np.concatenate(arrays), return_inverse=True)
        weights = np.bincount(where, np.concatenate([sketch.weights for sketch in sketches]))
        error = sum(sketch.error for sketch in sketches)
        return RankSketch(values, weights.astype(np.int64), error).shrink(points)


class Window(NamedTuple):
    """A closed range of values: exact counts up to and at its ends, and a sketch between them."""

    below: int
    at_low: int
    inside: RankSketch
    at_high: int

    @staticmethod
    def merge(windows: Sequence["Window"], points: int) -> "Window":
        below, at_low, inside, at_high = zip(*windows, strict=True)
        return Window(sum(below), sum(at_low), RankSketch.merge(inside, points), sum(at_high))


def look(numbers: Numbers, ranges: Sequence[Range], points: int) -> list[Window]:
    """One partition's window on each range."""
    present = without_nulls(numbers)
    if present.weights is None:
        values, counts = np.unique(present.array, return_counts=True)
    else:
        values, where = np.unique(present.array, return_inverse=True)
        counts = bincount(where, present.weights, len(values))
    upto = np.append(0, counts.cumsum())
    ends: list[list[Cut]] = [[(a, True), (a, False), (b, a != b), (b, False)] for a, b in ranges]
    cuts = sorted({cut for four in ends for cut in four}, key=lambda cut: (cut[0], -cut[1]))
    distinct = Numbers(numbers.kind, values, scale=numbers.scale)
    places = locate(distinct, cuts).searchsorted(np.arange(len(cuts)), "right")
    place = dict(zip(cuts, places.tolist(), strict=True))

    windows = []
    for four in ends:
        start, first, last, stop = (place[cut] for cut in four)
        inside = RankSketch(values[first:last], counts[first:last]).shrink(points)
        # A copy, so that a sketch doesn't keep its whole partition alive.
        kept = inside.values.copy()
        kept = kept if numbers.scale == 1 else kept.astype(object) * numbers.scale
        inside = RankSketch(kept, inside.weights.copy(), inside.error)
        windows.append(
            Window(
                int(upto[start]),
                int(upto[first] - upto[start]),
                inside,
                int(upto[stop] - upto[last]),
            )
        )
    return windows


class RankSearch:
    """The values of some ranks, found over several passes."""

    def __init__(self, ranks: Ranks, window: Window) -> None:
        """`window` is the first pass's, on the range of all finite values."""
        self._offset, self._window = window.below, window
        self._size = window.at_low + int(window.inside.weights.sum()) + window.at_high
        self._found: dict[Number, tuple[int, int]] = {}
        self.open: dict[Range, list[int]] = {}
        """The ranges to look at next, with the ranks that each holds."""
        self._complete = not window.inside.error and len(window.inside.values) <= FEW
        if self._complete:
            steps = np.array([window.at_low, *window.inside.weights, window.at_high])
            wanted = steps.cumsum()[steps > 0]
        else:
            wanted = ranks.first(self._size)
        self._more = None if self._complete else ranks.more
        self._start(wanted)

    def _start(self, ranks: Array) -> None:
        self.open = {FINITE: (ranks + self._offset).tolist()}
        self.advance([self._window])

    def advance(self, windows: Sequence[Window]) -> None:
        """Take in a window on each open range."""
        narrower: dict[Range, list[int]] = {}
        for ((low, high), ranks), window in zip(self.open.items(), windows, strict=True):
            error = window.inside.error
            values: list[Any] = [low, *window.inside.values.tolist(), high]
            weights = np.array([window.at_low, *window.inside.weights, window.at_high])
            upto = weights.cumsum() + window.below
            if ranks and not window.below < ranks[0] <= ranks[-1] <= upto[-1]:
                raise changed()
            for rank in ranks:
                step = int(upto.searchsorted(rank))
                if not error or step in (0, len(values) - 1):
                    self._found[values[step]] = int(upto[step] - weights[step]), int(upto[step])
                else:
                    least = int(upto.searchsorted(rank - error))
                    narrower.setdefault((values[least], values[step]), []).append(rank)
        self.open = narrower
        if not narrower and self._more:
            more, self._more = self._more(self.result(self._size + self._offset)), None
            if more is not None:
                self._start(more)

    def result(self, rows: int) -> OrderStatistics:
        """The result, once nothing is open, given the rows that are not null."""
        values = sorted(self._found)
        below, upto = ([self._found[v][end] - self._offset for v in values] for end in (0, 1))
        return OrderStatistics(
            self._size,
            values,
            below,
            upto,
            self._complete,
            self._offset,
            rows - self._size - self._offset,
        )
