"""Bins for numbers: which order statistics they need, and the edges that follow from those."""

import math
import sys
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from .._constants import (
    BINS,
    CODES,
    FAR_REACH,
    FEW,
    FLOAT16,
    FLOAT32,
    GRID_CELLS,
    NEAR,
    POINT,
    REPEATED_ROWS,
    ROWS_A_VALUE,
    SENTINEL_GAP,
    SENTINEL_STEPS,
    TAIL_ROWS,
    ULPS,
)
from .._values import errors, scalars
from .._values.kernels import Array, OrderStatistics, Ranks
from .._values.scalars import NUMBER, Number
from .axes import Edges

_LARGEST = sys.float_info.max


@lru_cache(maxsize=1024)
def quantile_ranks(size: int, parts: int) -> tuple[int, ...]:
    """The ranks ceil(k size / parts) for k from 1 to parts: numpy's `inverted_cdf`."""
    return tuple(-(-k * size // parts) for k in range(1, parts + 1))


def grid_ranks(size: int, row: float) -> list[int]:
    """The ranks of the edges of a density's grid."""
    cells = min(GRID_CELLS, max(1, round(math.sqrt(size / row))))
    ranks = {1, *quantile_ranks(size, cells)}
    # Density falls fastest in the tails, so the outer cells are cut again and again.
    rows = size // cells // 3
    while rows >= TAIL_ROWS * row:
        ranks |= {rows, size - rows}
        rows //= 3
    return sorted(ranks)


@lru_cache(maxsize=64)
def ranks_for(bins: int | None, *, grid: bool, row: float = 1.0) -> Ranks:
    """The order statistics that `fit_edges` will look up, and perhaps those of a grid."""
    parts, grid_row = bins or BINS, row if grid else 0.0
    return Ranks(
        partial(_first_ranks, parts, grid_row),
        lambda x: _more_ranks(parts, grid_row, x._replace(row=row)),
    )


@lru_cache(maxsize=1024)
def _first_ranks(parts: int, grid_row: float, size: int) -> Array:
    ranks = {1, *_landmarks(size), *quantile_ranks(size, parts)}
    return np.array(sorted(ranks.union(grid_ranks(size, grid_row)) if grid_row else ranks))


def _landmarks(size: int) -> tuple[int, int, int]:
    """The ranks of the 1% point, the median and the 99% point."""
    return size // 100 + 1, (size + 1) // 2, size - size // 100


def _more_ranks(parts: int, grid_row: float, order: OrderStatistics) -> Array | None:
    ranks = set(quantile_ranks(order.size, 100) if _has_common_end(order) else ())
    for step in _common_steps(order, parts):
        ranks |= {max(order.below[step], 1), min(order.upto[step] + 1, order.size)}
    ranks.update(*_ranks_of_others(order, parts))
    return np.union1d(_first_ranks(parts, grid_row, order.size), list(ranks)) if ranks else None


def _has_common_end(order: OrderStatistics) -> bool:
    low, _, high = _landmarks(order.size)
    least = max(REPEATED_ROWS * order.row, order.size * POINT)
    return max(order.rows(order.step(low)), order.rows(order.step(high))) >= least


def _common_steps(order: OrderStatistics, parts: int) -> set[int]:
    """The values that would fill a bin by themselves."""
    least = max(REPEATED_ROWS * order.row, order.size / max(parts, 2))
    steps = map(order.step, [(order.size + 1) // 2, *quantile_ranks(order.size, parts)])
    return {step for step in steps if order.rows(step) >= least}


def _ranks_of_others(order: OrderStatistics, parts: int) -> tuple[list[int], list[int]]:
    """Where one value holds most rows: the quantiles of the others, and their landmarks."""
    step = order.step((order.size + 1) // 2)
    held, others = order.rows(step), order.size - order.rows(step)
    if held < REPEATED_ROWS * order.row or not 0 < others < held or parts == 1:
        return [], []

    def skipping(ranks: Iterable[int]) -> list[int]:
        return [rank if rank <= order.below[step] else rank + held for rank in ranks]

    return skipping(quantile_ranks(others, parts)[:-1]), skipping(_landmarks(others))


def is_few(order: OrderStatistics) -> bool:
    """Whether there are so few values, each so common, that no others are to be expected."""
    return order.complete and len(order.values) <= min(FEW, order.size / order.row / ROWS_A_VALUE)


def fit_edges(
    order: OrderStatistics, bins: int | None, kind: str, zone: str | None, *, whole: bool
) -> tuple[Edges, bool]:
    """Quantile bins, one for each common value, and far bins; and whether `order` tells their
    counts exactly. `whole` says that these are plain whole numbers.
    """
    size, parts = order.size, bins or BINS
    if not size:
        return Edges(kind, [], far=(-_LARGEST, _LARGEST)), True
    ranks = quantile_ranks(size, parts)
    if (tied := order.has_ties()) and not (order.complete and len(order.values) <= FEW):
        order = _thin(order, parts)
        tied = order.has_ties()
    if not tied:
        far = _far(order, _landmarks(size), ())
        quantiles = tuple(map(order.at, dict.fromkeys(ranks[:-1])))
        inside = far[0] <= order.values[0] and order.values[-1] <= far[1]
        return Edges(kind, quantiles, (), far, zone, whole=whole), inside

    listed, order = len(order.values), _merge_twins(order)
    values, (others, landmarks) = order.values, _ranks_of_others(order, parts)
    integral = whole or (order.complete and not any(value % 1 for value in values))
    few = bins is None and is_few(order)
    codes = few and len(values) <= CODES
    sentinels = set() if codes or not _has_common_end(order) else _sentinels(order)
    # Dozens of fractions are a price list or a scale, whose values may move: they get deciles.
    own = set(range(len(values))) if codes or (few and integral) else _common_steps(order, parts)
    steps = {*own, *sentinels, *map(order.step, [*ranks[:-1], *others])}
    edges = sorted({values[step] for step in steps})
    far = _far(order, () if codes else landmarks or _landmarks(size), sentinels)

    repeated = {values[step] for step in (0, *steps, -1) if order.rows(step) > 1}
    tolerances = float32_tolerances(repeated & {*edges, *far}, kind)
    for step in own | sentinels if kind == NUMBER else ():
        if tolerance := _tolerance(order, step, unit=codes and integral, exactly=step in own):
            tolerances[values[step]] = max(tolerance, tolerances.get(values[step], 0))
    alone = {values[step] for step in own | sentinels}
    axis = Edges(
        kind, edges, alone, far, zone, tolerances, {values[step] for step in sentinels}, whole
    )
    # Only counting finds the values within a tolerance, and those beyond a far edge.
    clear = whole or not tolerances or (len(alone) == listed == len(values) and order.complete)
    inside = far[0] <= values[0] and values[-1] <= far[1]
    return axis, clear and inside and listed == len(values)


def _thin(order: OrderStatistics, parts: int) -> OrderStatistics:
    """Only what fitting asks for, so that the edges are the same however much more is known."""
    ranks = _more_ranks(parts, 0, order)
    ranks = _first_ranks(parts, 0, order.size) if ranks is None else ranks
    steps = sorted(set(map(order.step, ranks.tolist())))
    values, below, upto = ([side[step] for step in steps] for side in order[1:4])
    return order._replace(values=values, below=below, upto=upto, complete=False)


def _merge_twins(order: OrderStatistics) -> OrderStatistics:
    """Floats that differ only by rounding as one value: the commonest of them."""
    values, below, upto, most = [order.values[0]], [order.below[0]], [order.upto[0]], order.rows(0)
    for step, (before, value) in enumerate(pairwise(order.values), 1):
        if value - before > abs(value) * ULPS or not (value % 1 or before % 1):
            values.append(value)
            below.append(order.below[step])
            upto.append(order.upto[step])
            most = order.rows(step)
        else:
            upto[-1] = order.upto[step]
            if order.rows(step) > most:
                values[-1], most = value, order.rows(step)
    return order._replace(values=values, below=below, upto=upto)


def _sentinels(order: OrderStatistics) -> set[int]:
    """The common values at either end of the percentiles that a wide gap parts from the rest."""
    ranks = [
        _landmarks(order.size)[0],
        *quantile_ranks(order.size, 100)[1:-2],
        _landmarks(order.size)[2],
    ]
    steps = sorted(set(map(order.step, ranks)))
    values, least = order.values, max(REPEATED_ROWS * order.row, order.size * POINT)
    quarter = len(steps) // 4
    spread = values[steps[-1 - quarter]] - values[steps[quarter]]
    gap = spread * max(SENTINEL_GAP, SENTINEL_STEPS / max(len(steps) - 1 - 2 * quarter, 1))
    found: set[int] = set()
    for inward in (steps[: quarter + 1], steps[::-1][: quarter + 1]):
        for at, (step, following) in enumerate(pairwise(inward)):
            if order.rows(step) < least:
                break
            if abs(values[following] - values[step]) > gap:
                found.update(inward[: at + 1])
    return found


def _far(
    order: OrderStatistics, landmarks: Sequence[int], sentinels: Iterable[int]
) -> tuple[Number, Number]:
    """As far beyond the least and the greatest value as the median is within them."""
    ends, median = [order.values[0], order.values[-1]], order.at((order.size + 1) // 2)
    tails = [order.at(landmarks[0]), order.at(landmarks[2])] if landmarks else [median, median]
    if sentinels:
        skipped = set(sentinels)
        steps = map(order.step, quantile_ranks(order.size, 100))
        rest = [order.values[step] for step in steps if step not in skipped]
        median = rest[len(rest) // 2]
        if order.values[min(skipped)] < median:
            ends[0] = tails[0] = min(x for x in rest if x > order.values[min(skipped)])
        if order.values[max(skipped)] > median:
            ends[1] = tails[1] = max(x for x in rest if x < order.values[max(skipped)])
    if max(-ends[0], ends[1]) >= 2**47:  # whole floats this large must add up as integers do
        median, *points = map(scalars.canonical, (median, *ends, *tails))
        ends, tails = points[:2], points[2:]
    low, high = ends[0] + (ends[0] - median), ends[1] + (ends[1] - median)
    if tails[0] < median:
        low = max(low, median + FAR_REACH * (tails[0] - median))
    if tails[1] > median:
        high = min(high, median + FAR_REACH * (tails[1] - median))
    return max(low, -_LARGEST), min(high, _LARGEST)


def float32_tolerances(values: Iterable[Number], kind: str) -> dict[Number, float]:
    """How near to each repeated value still matches it. A whole number never matches another."""
    if kind != NUMBER:
        return {}
    return {x: abs(x) * FLOAT32 for x in values if x % 1 or 0 < abs(x) < 2**21}


def _tolerance(order: OrderStatistics, step: int, *, unit: bool, exactly: bool) -> float:
    """How near to a value with its own bin still counts as it. Codes are at most a `unit` apart."""
    value = order.values[step]
    if abs(value) >= 2**52:
        return 0.0
    if not exactly:  # a sentinel is a code, whatever lies around it
        return min(abs(value) * FLOAT16, 0.25)
    gaps = [
        abs(other - value) for other in order.values[max(step - 1, 0) : step + 2] if other != value
    ]
    near = min(abs(value) * NEAR, min(gaps) * 0.499) if gaps else abs(value) * FLOAT16
    return float(min(near, 0.499) if unit or not (gaps or value % 1) else near)


def count_from_order(axis: Edges, order: OrderStatistics, rows: float) -> Array:
    """The counts of the very values that the edges were fitted on."""
    size, values, below, upto = order[:4]
    counts: list[float] = []
    counted = -order.negative_infinities
    for value, above in zip(axis.points, axis.above, strict=True):
        step = bisect_left(values, value)
        if step == len(values):
            finite = size
        else:
            finite = below[step] if above or values[step] != value else upto[step]
        counts.append(finite - counted)
        counted = finite
    last = size + order.positive_infinities
    return np.array([*counts, last - counted, rows - last - order.negative_infinities])


def given_edges(edges: Sequence[Any], kind: str, zone: str | None, *, whole: bool = False) -> Edges:
    """Bins between the user's edges, which are canonical values."""
    for edge in edges:
        if not errors.kinds_agree(scalars.kind_of(edge), kind, as_labels=False):
            raise TypeError(
                f"bins must be edges of the column's own kind, {scalars.in_words(kind)}; "
                f"got {scalars.quote(edge)}."
            )
    numbers = [scalars.to_number(edge) for edge in edges]
    return Edges(kind, numbers, zone=zone, whole=whole and not any(x % 1 for x in numbers))
