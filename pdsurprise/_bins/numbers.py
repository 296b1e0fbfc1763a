"""Bins for numbers, durations and time stamps."""

import math
import sys
from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import sub
from typing import Any

import numpy as np

from .._arrays import kernels
from .._arrays.kernels import Array, Ladder
from .._values import mistakes, scalars
from .._values.scalars import NUMBER, Number
from .._values.values import Numbers, Values
from .tally import FAR, MISSING, Bin, Tally

DEFAULT_BINS = 10
_OWN_BIN_ROWS = 5
_ROWS_A_VALUE = 20
_FLOAT32 = 2.0**-23
_LARGEST = sys.float_info.max

Cut = tuple[Number, bool]
"""A place on the line, and whether a value that equals it lies above the cut."""


class NumberBins:
    """Right-closed bins between cuts, with open ends, and last the bin of nulls."""

    __slots__ = ("cuts", "edges", "far", "kind", "loose", "own", "sharp", "zone")

    def __init__(
        self,
        kind: str,
        edges: Sequence[Number],
        own: Collection[Number] = (),
        loose: Collection[Number] = (),
        far: tuple[Number, Number] | None = None,
        zone: str | None = None,
        margin: float = 0.0,
    ) -> None:
        """Edges in `own` have a bin to themselves, and those in `loose` match as float32 does.

        Every cut moves away from its edge by `margin`, which gives a value a cell of some width.
        """
        self.kind, self.edges, self.own, self.loose = kind, edges, own, loose
        self.far, self.zone = far, zone
        cuts = [(edge, False) for edge in edges]
        if own:
            cuts = sorted([*cuts, *((value, True) for value in own)], key=lambda c: (c[0], -c[1]))
        if far:
            cuts = list(dict.fromkeys([(far[0], True), *cuts, (far[1], False)]))
        self.sharp: list[Cut] = cuts
        """The cuts at their edges, which name the bins."""
        self.cuts: list[Cut] = _widen(cuts, loose, margin) if loose or margin else cuts

    def __len__(self) -> int:
        return len(self.cuts) + 2

    def numbers(self, values: Values) -> Numbers:
        """The values as numbers, or an error if they are of another kind than the bins."""
        if values.kind != self.kind:
            mistakes.require_kind(values, self.kind, as_labels=False)
        return values.as_numbers()

    def count(self, values: Values) -> Tally:
        numbers = self.numbers(values)
        if numbers.weights is not None:
            places = locate(numbers.array, self.cuts, numbers.scale)
            counts = np.bincount(places, numbers.weights, len(self.cuts) + 1)
            return Tally([*counts.astype(numbers.weights.dtype).tolist(), numbers.nulls])
        array = numbers.countable()
        passed, limits = _limits(self.cuts, array.dtype, numbers.scale)
        upto = [0] * (passed + 1) + kernels.count_upto(array, limits).tolist()
        upto.append(len(numbers.array))
        return Tally(list(map(sub, upto[1:], upto)))

    def count_ladder(self, ladder: Ladder, rows: float) -> Sequence[float]:
        """The counts of the very values that the bins were fitted on, with no edge loose."""
        upto: list[float] = [0]
        for value, above in self.sharp:
            step = bisect_left(ladder.values, value)
            if step == len(ladder.values):
                finite = ladder.size
            elif above or ladder.values[step] != value:
                finite = ladder.below[step]
            else:
                finite = ladder.upto[step]
            upto.append(finite + ladder.negative_infinities)
        upto += [ladder.size + ladder.negative_infinities + ladder.positive_infinities, rows]
        return list(map(sub, upto[1:], upto))

    def own_bins(self) -> list[int]:
        """The bins that hold a single value, in the order of their values."""
        return [at + 1 for at, (a, b) in enumerate(pairwise(self.sharp)) if a[0] == b[0]]

    def describe(self) -> list[Bin]:
        if not self.sharp:
            return [Bin("any value"), MISSING]
        shown = self._edge_names()
        under = [f"{'<' if above else '<='} {shown[edge]}" for edge, above in self.sharp]
        over = [f"{'>=' if above else '>'} {shown[edge]}" for edge, above in self.sharp]
        inner = [
            f"= {shown[a]}" if a == b else f"{'(['[a_above]}{shown[a]}, {shown[b]}{'])'[b_above]}"
            for (a, a_above), (b, b_above) in pairwise(self.sharp)
        ]
        if not self.far:
            return [*map(Bin, [under[0], *inner, over[-1]]), MISSING]
        # No data need lie near a far edge, so "<= 48" says more than "[-67, 48]".
        if self.edges and self.far[0] < self.edges[0]:
            inner[0] = under[1]
        if self.edges and self.far[1] > self.edges[-1]:
            inner[-1] = over[-2]
        low, high = Bin(f"{under[0]} (far)", FAR), Bin(f"{over[-1]} (far)", FAR)
        return [low, *map(Bin, inner), high, MISSING]

    def _edge_names(self) -> dict[Number, str]:
        """Each edge in as few digits as tell it from the others."""
        edges = list(dict.fromkeys(edge for edge, _ in self.sharp))
        if self.kind != NUMBER:
            return {edge: _time_name(edge, self.kind, self.zone) for edge in edges}
        exact = self.own if self.far else set(edges)  # values that users know by heart
        for digits in range(4, 18):
            names = {x: _number_name(x, max(digits, 7) if x in exact else digits) for x in edges}
            if len(set(names.values())) == len(edges):
                break
        return names


def _number_name(number: Number, digits: int) -> str:
    if abs(number) < 1e21 and number == int(number):
        return str(int(number))
    if abs(number) < 1e15:
        digits = max(digits, len(str(int(abs(number)))) + 1)
    return f"{number:.{digits}g}"


def _time_name(number: Number, kind: str, zone: str | None) -> str:
    if kind == scalars.TIME and not 0 <= number < scalars.NANOSECONDS["D"]:
        return "00:00:00" if number < 0 else "24:00:00"
    try:
        return scalars.show(scalars.from_number(number, kind, zone)).removeprefix("0 days ")
    except (OverflowError, ValueError, NotImplementedError):  # a far edge that pandas can't hold
        return f"{number / 1e9:.6g} s"


def _widen(cuts: list[Cut], loose: Collection[Number], margin: float) -> list[Cut]:
    edges = list(dict.fromkeys(edge for edge, _ in cuts))
    lower = dict(zip(edges, [-math.inf, *edges], strict=False))
    upper = dict(zip(edges, [*edges[1:], math.inf], strict=True))
    widened: list[Cut] = []
    for edge, above in cuts:
        slack = max(abs(edge) * _FLOAT32 if edge in loose else 0, margin)
        place = edge
        if slack and abs(edge) < 2**52:
            room = (edge - lower[edge] if above else upper[edge] - edge) / 2
            place = edge + min(slack, room) * (-1 if above else 1)
        crosses = widened and place != edge and place <= widened[-1][0]  # two meet halfway
        widened.append(widened[-1] if crosses else (place, above))
    return widened


def _limits(cuts: Sequence[Cut], dtype: np.dtype[Any], scale: int) -> tuple[int, Array]:
    """For each cut, the greatest value of this dtype below it; and last, the greatest of all.

    Cuts below every such value have no limit, and the first result counts them.
    """
    if dtype.kind == "f":
        floats = []
        for value, above in cuts:
            near = float(value)
            beyond = near > value or (above and near == value)
            floats.append(math.nextafter(near, -math.inf) if beyond else near)
        return 0, np.array([*floats, math.inf])
    if dtype.kind == "O":  # integers too large for numpy, perhaps among floats
        return 0, np.array([*map(_object_limit, cuts), math.inf], dtype=object)
    least, most = (0, 2**64 - 1) if dtype.kind == "u" else (-(2**63), 2**63 - 1)
    whole = [(math.ceil(v) - 1 if above else math.floor(v)) // scale for v, above in cuts]
    passed = bisect_left(whole, least)
    limits = [min(limit, most) for limit in whole[passed:]]
    return passed, np.array([*limits, most], dtype=kernels.wide(dtype))


def _object_limit(cut: Cut) -> Number:
    value, above = cut
    if not above:
        return value
    return math.nextafter(value, -math.inf) if abs(value) < 2**53 else int(value) - 1


def locate(present: Array, cuts: Sequence[Cut], scale: int) -> Array:
    """For each value, none of them null, the number of cuts below it."""
    passed, limits = _limits(cuts, present.dtype, scale)
    return np.asarray(limits.searchsorted(present.astype(limits.dtype, copy=False)) + passed)


def quantile_ranks(size: int, parts: int) -> list[int]:
    """The ranks ceil(k size / parts) for k from 1 to parts: numpy's `inverted_cdf`."""
    return [-(-k * size // parts) for k in range(1, parts + 1)]


@lru_cache(maxsize=1024)
def wanted_ranks(bins: int | None, size: int) -> Array:
    """The ranks that `fit_numbers` looks up."""
    return np.array(sorted({1, (size + 1) // 2, *quantile_ranks(size, bins or DEFAULT_BINS)}))


def is_loose(value: Number, kind: str) -> bool:
    """Whether a repeated value matches within float32 precision. Whole ones never match another."""
    return kind == NUMBER and bool(value % 1 or 0 < abs(value) < 2**21)


def each_value_counts(ladder: Ladder) -> bool:
    """Whether there are so few values, each so common, that each gets a bin by default."""
    distinct = len(ladder.values)
    return ladder.complete and distinct <= kernels.FEW and ladder.size >= _ROWS_A_VALUE * distinct


def fit_numbers(ladder: Ladder, bins: int | None, kind: str, zone: str | None) -> NumberBins:
    """Quantile bins, a bin for each common value, and the two far bins."""
    size, values, below, upto = ladder[:4]
    if not size:
        return NumberBins(kind, [], far=(-_LARGEST, _LARGEST))
    if bins is None and each_value_counts(ladder):
        steps: Sequence[int] = range(len(values))
        own = set(values)
    else:
        parts = bins or DEFAULT_BINS
        steps = [bisect_left(upto, rank) for rank in quantile_ranks(size, parts)]
        enough = max(_OWN_BIN_ROWS, size / parts)
        own = {values[step] for step in steps if upto[step] - below[step] >= enough}
        if values[-1] not in own:
            steps = steps[:-1]
    edges = list(dict.fromkeys([values[step] for step in steps]))

    low, median, high = values[0], values[ladder.step((size + 1) // 2)], values[-1]
    if max(-low, high) >= 2**51:  # whole floats this large must add up as integers do
        low, median, high = map(scalars.canonical, (low, median, high))
    far = (max(low - (median - low), -_LARGEST), min(high + (high - median), _LARGEST))

    repeated = {values[step] for step in (0, *steps, -1) if upto[step] - below[step] > 1}
    loose = {value for value in own | repeated if is_loose(value, kind)}
    if loose:
        loose &= {*edges, *far}
    return NumberBins(kind, edges, own, loose, far, zone)


def given_edges(edges: Sequence[Any], kind: str, zone: str | None) -> NumberBins:
    """Bins between the user's edges, which are canonical values."""
    for edge in edges:
        if not mistakes.kinds_agree(scalars.kind_of(edge), kind, as_labels=False):
            raise TypeError(
                f"bins must be edges of the column's own kind, {scalars.in_words(kind)}; "
                f"got {scalars.quote(edge)}."
            )
    return NumberBins(kind, [scalars.to_number(edge) for edge in edges], zone=zone)
