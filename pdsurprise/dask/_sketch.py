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
from .._values.kernels import Array, bincount
from .._values.order import OrderStatistics, Ranks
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
        # A number just below a kept value may have all the dropped rows before that below it too.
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

    def weights(self) -> Array:
        """The rows at the low end, at each point of the sketch, and at the high end."""
        return np.array([self.at_low, *self.inside.weights, self.at_high])

    @staticmethod
    def merge(windows: Sequence["Window"], points: int) -> "Window":
        below, at_low, inside, at_high = zip(*windows, strict=True)
        return Window(sum(below), sum(at_low), RankSketch.merge(inside, points), sum(at_high))


def look(numbers: Numbers, ranges: Sequence[Range], points: int) -> list[Window]:
    """One partition's window on each range."""
    values, counts = _distinct(numbers)
    upto = np.append(0, counts.cumsum())

    # For every cut of every range, the number of distinct values below it.
    cuts = {cut for low, high in ranges for cut in _cuts(low, high)}
    in_order = sorted(cuts, key=lambda cut: (cut[0], -cut[1]))
    bins = locate(Numbers(numbers.kind, values, scale=numbers.scale), in_order)
    places = bins.searchsorted(np.arange(len(in_order)), "right")
    place_of = dict(zip(in_order, places.tolist(), strict=True))

    windows = []
    for low, high in ranges:
        start, first, last, stop = (place_of[cut] for cut in _cuts(low, high))
        inside = RankSketch(values[first:last], counts[first:last]).shrink(points)
        window = Window(
            below=int(upto[start]),
            at_low=int(upto[first] - upto[start]),
            inside=_detached(inside, numbers.scale),
            at_high=int(upto[stop] - upto[last]),
        )
        windows.append(window)
    return windows


def _distinct(numbers: Numbers) -> tuple[Array, Array]:
    """The values in ascending order, and the rows of each."""
    present = without_nulls(numbers)
    if present.weights is None:
        return np.unique(present.array, return_counts=True)
    values, where = np.unique(present.array, return_inverse=True)
    return values, bincount(where, present.weights, len(values))


def _cuts(low: Number, high: Number) -> list[Cut]:
    """Just below and just above each end. In a range of one value, only `low` gets its rows."""
    return [(low, True), (low, False), (high, low != high), (high, False)]


def _detached(sketch: RankSketch, scale: int) -> RankSketch:
    """A copy, which doesn't keep its whole partition alive, with any times in nanoseconds."""
    values = sketch.values.copy()
    if scale != 1:
        values = values.astype(object) * scale  # Python's integers can't overflow
    return RankSketch(values, sketch.weights.copy(), sketch.error)


class RankSearch:
    """The values of some ranks, found over several passes."""

    def __init__(self, ranks: Ranks, window: Window) -> None:
        """`window` is the first pass's, on the range of all finite values."""
        self._first_window = window
        self._negative_infinities = window.below
        weights = window.weights()
        self._size = int(weights.sum())
        self._found: dict[Number, tuple[int, int]] = {}
        """For each value, the rows below it and those up to it."""
        self.open: dict[Range, list[int]] = {}
        """The ranges to look at next, with the ranks that each holds."""
        self._complete = not window.inside.error and len(window.inside.values) <= FEW
        self._more_ranks = None
        if self._complete:  # there are so few values that all are listed
            self._start(weights.cumsum()[weights > 0])
        else:
            self._more_ranks = ranks.more
            self._start(ranks.first(self._size))

    def _start(self, ranks: Array) -> None:
        self.open = {FINITE: (ranks + self._negative_infinities).tolist()}
        self.advance([self._first_window])

    def advance(self, windows: Sequence[Window]) -> None:
        """Take in a window on each open range."""
        looked_at = self.open
        self.open = {}
        for (ends, ranks), window in zip(looked_at.items(), windows, strict=True):
            self._find_or_narrow(ends, ranks, window)
        if not self.open and self._more_ranks:
            # Ties among the first values may call for more ranks, once.
            more = self._more_ranks(self.result(self._size + self._negative_infinities))
            self._more_ranks = None
            if more is not None:
                self._start(more)

    def _find_or_narrow(self, ends: Range, ranks: list[int], window: Window) -> None:
        low, high = ends
        values: list[Any] = [low, *window.inside.values.tolist(), high]
        weights = window.weights()
        upto = weights.cumsum() + window.below
        if ranks and not window.below < ranks[0] <= ranks[-1] <= upto[-1]:
            raise changed()
        error = window.inside.error
        for rank in ranks:
            at = int(upto.searchsorted(rank))
            if not error or at in (0, len(values) - 1):  # the counts at the ends are exact
                self._found[values[at]] = int(upto[at] - weights[at]), int(upto[at])
            else:
                least = int(upto.searchsorted(rank - error))
                self.open.setdefault((values[least], values[at]), []).append(rank)

    def result(self, rows: int) -> OrderStatistics:
        """The result, once nothing is open, given the rows that are not null."""
        values = sorted(self._found)
        places = [self._found[value] for value in values]
        skipped = self._negative_infinities
        return OrderStatistics(
            self._size,
            values,
            below=[below - skipped for below, _ in places],
            upto=[upto - skipped for _, upto in places],
            complete=self._complete,
            negative_infinities=skipped,
            positive_infinities=rows - self._size - skipped,
        )
