"""Bins for numbers: which order statistics they need, and the edges that follow from those.

A rank counts the sorted rows from 1. A step is a place in `OrderStatistics.values`, so all the rows
that hold one value share a step.
"""

import math
import sys
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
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
from .._values.kernels import Array
from .._values.order import OrderStatistics, Ranks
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
    parts = bins or BINS
    grid_row = row if grid else 0.0  # 0 stands for no grid
    return Ranks(partial(_first_ranks, parts, grid_row), partial(_more_ranks, parts, grid_row))


@lru_cache(maxsize=1024)
def _first_ranks(parts: int, grid_row: float, size: int) -> Array:
    """The ranks that any column of this size needs."""
    ranks = {1, *landmark_ranks(size), *quantile_ranks(size, parts)}
    if grid_row:
        ranks.update(grid_ranks(size, grid_row))
    return np.array(sorted(ranks))


def landmark_ranks(size: int) -> tuple[int, int, int]:
    """The ranks of the 1% point, the median and the 99% point."""
    return size // 100 + 1, (size + 1) // 2, size - size // 100


def _more_ranks(parts: int, grid_row: float, order: OrderStatistics) -> Array | None:
    """All the ranks needed, if the first ones showed repeated values that call for more."""
    ranks: set[int] = set()
    if _rows_of_a_sentinel(order):  # the percentiles will tell if there is one
        ranks.update(quantile_ranks(order.size, 100))
    for step in _common_steps(order, parts):  # their neighbours limit their tolerance
        ranks |= {max(order.below[step], 1), min(order.upto[step] + 1, order.size)}
    ranks.update(*_ranks_of_others(order, parts))
    if not ranks:
        return None
    return np.union1d(_first_ranks(parts, grid_row, order.size), list(ranks))


def _rows_of_a_sentinel(order: OrderStatistics) -> float | None:
    """The fewest rows that a value must hold to be taken for a code such as -999.

    None unless the value at the 1% or the 99% point holds so many.
    """
    least = max(REPEATED_ROWS * order.row, order.size * POINT)
    low, _, high = map(order.step, landmark_ranks(order.size))
    return least if max(order.rows(low), order.rows(high)) >= least else None


def _common_steps(order: OrderStatistics, parts: int) -> set[int]:
    """The values that would fill a bin by themselves."""
    least = max(REPEATED_ROWS * order.row, order.size / max(parts, 2))
    _, median, _ = landmark_ranks(order.size)
    steps = map(order.step, [median, *quantile_ranks(order.size, parts)])
    return {step for step in steps if order.rows(step) >= least}


def _ranks_of_others(order: OrderStatistics, parts: int) -> tuple[list[int], list[int]]:
    """Where one value holds most rows: the quantiles of the others, and their landmarks."""
    _, median, _ = landmark_ranks(order.size)
    step = order.step(median)  # a value that holds most rows is the median
    held = order.rows(step)
    others = order.size - held
    if held < REPEATED_ROWS * order.row or not 0 < others < held or parts == 1:
        return [], []

    def among_all(ranks: Iterable[int]) -> list[int]:
        return [rank if rank <= order.below[step] else rank + held for rank in ranks]

    return among_all(quantile_ranks(others, parts)[:-1]), among_all(landmark_ranks(others))


def is_few(order: OrderStatistics) -> bool:
    """Whether there are so few values, each so common, that no others are to be expected."""
    return order.complete and len(order.values) <= min(FEW, order.size / order.row / ROWS_A_VALUE)


def fit_edges(
    order: OrderStatistics, bins: int | None, kind: str, zone: str | None, *, whole: bool
) -> tuple[Edges, bool]:
    """Quantile bins, one for each common value, and far bins; and whether `order` tells their
    counts exactly. `whole` says that these are plain whole numbers.
    """
    if not order.size:
        return Edges(kind, [], far=(-_LARGEST, _LARGEST)), True
    parts = bins or BINS
    if order.has_ties() and not (order.complete and len(order.values) <= FEW):
        # Keep what fitting asks for, so that the edges are the same however much more is known.
        asked = _more_ranks(parts, 0, order)
        if asked is None:
            asked = _first_ranks(parts, 0, order.size)
        steps = sorted(set(map(order.step, asked.tolist())))
        values, below, upto = (
            [each[step] for step in steps] for each in (order.values, order.below, order.upto)
        )
        order = order._replace(values=values, below=below, upto=upto, complete=False)

    if order.has_ties():
        axis, is_exact = _fit_with_ties(order, bins, kind, zone, whole=whole)
    else:
        ranks = dict.fromkeys(quantile_ranks(order.size, parts)[:-1])  # a short column repeats some
        far = _far(order, landmark_ranks(order.size))
        axis, is_exact = Edges(kind, tuple(map(order.at, ranks)), (), far, zone, whole=whole), True
    # Only counting finds the values beyond a far edge.
    assert axis.far
    return axis, is_exact and axis.far[0] <= order.values[0] and order.values[-1] <= axis.far[1]


def fit_codes(order: OrderStatistics, kind: str) -> Edges | None:
    """A bin for each of some dozens of whole numbers. They may be codes, which deciles lump."""
    if kind != NUMBER or not order.size or not is_few(order):
        return None
    values = _merge_twins(order).values
    if len(values) <= CODES or any(value % 1 for value in values):
        return None
    return _fit_with_ties(order, None, kind, None, whole=True, each_value=True)[0]


def _fit_with_ties(
    unmerged: OrderStatistics,
    bins: int | None,
    kind: str,
    zone: str | None,
    *,
    whole: bool,
    each_value: bool = False,
) -> tuple[Edges, bool]:
    """`fit_edges` where values repeat, so that some may need a bin to themselves."""
    order = _merge_twins(unmerged)
    values = order.values
    parts = bins or BINS
    all_whole = whole or (order.complete and not any(value % 1 for value in values))
    are_codes = bins is None and is_few(order) and len(values) <= CODES

    # Choose the values that get a bin to themselves.
    common = set(range(len(values))) if are_codes or each_value else _common_steps(order, parts)
    sentinels = set() if are_codes else _sentinels(order)
    alone = {values[step] for step in common | sentinels}

    # Put edges at those, at the quantiles, and far out.
    other_ranks, other_landmarks = _ranks_of_others(order, parts)
    ranks = [*quantile_ranks(order.size, parts)[:-1], *other_ranks]
    steps = {*common, *sentinels, *map(order.step, ranks)}
    edges = sorted({values[step] for step in steps})
    landmarks = other_landmarks or landmark_ranks(order.size)
    far = _far(order, () if are_codes else landmarks, sentinels)

    # Let a value that was rounded on its way still match its edge.
    repeated = {values[step] for step in (0, *steps, -1) if order.rows(step) > 1}
    tolerances = float32_tolerances(repeated & {*edges, *far}, kind)
    if kind == NUMBER:
        # Dozens of whole numbers may be prices in cents, unless some follow one another.
        are_dense = each_value and any(high - low == 1 for low, high in pairwise(values))
        whole_codes = all_whole and (are_codes or are_dense)
        _widen_tolerances(tolerances, order, common, sentinels, whole_codes=whole_codes)

    sentinel_values = {values[step] for step in sentinels}
    axis = Edges(kind, edges, alone, far, zone, tolerances, sentinel_values, whole)

    # Only counting finds the values within a tolerance.
    none_merged = len(values) == len(unmerged.values)
    none_near = whole or not tolerances or (order.complete and len(alone) == len(values))
    return axis, none_merged and none_near


def _merge_twins(order: OrderStatistics) -> OrderStatistics:
    """Floats that differ only by rounding as one value: the commonest of them."""
    values: list[Any] = []
    below: list[int] = []
    upto: list[int] = []
    before = most_rows = 0  # the last value, and the rows of the commonest among its twins
    for value, start, stop in zip(order.values, order.below, order.upto, strict=True):
        # Two whole numbers are never twins, however large they are.
        if values and value - before <= abs(value) * ULPS and (value % 1 or before % 1):
            upto[-1] = stop
            if stop - start > most_rows:
                values[-1] = value
                most_rows = stop - start
        else:
            values.append(value)
            below.append(start)
            upto.append(stop)
            most_rows = stop - start
        before = value
    return order._replace(values=values, below=below, upto=upto)


def _sentinels(order: OrderStatistics) -> set[int]:
    """The common values at either end of the percentiles that a wide gap parts from the rest."""
    least = _rows_of_a_sentinel(order)
    if least is None:
        return set()
    low, _, high = landmark_ranks(order.size)
    percentiles = [low, *quantile_ranks(order.size, 100)[1:-2], high]
    steps = sorted(set(map(order.step, percentiles)))
    values = order.values

    # The middle half of the distinct percentiles tells how wide a gap must be.
    quarter = len(steps) // 4
    spread = values[steps[-1 - quarter]] - values[steps[quarter]]
    middle_steps = max(len(steps) - 1 - 2 * quarter, 1)
    gap = spread * max(SENTINEL_GAP, SENTINEL_STEPS / middle_steps)

    # Walk in from each end while the values are common. All that lie before a gap are sentinels.
    found: set[int] = set()
    for inward in (steps[: quarter + 1], steps[::-1][: quarter + 1]):
        for at, (step, following) in enumerate(pairwise(inward)):
            if order.rows(step) < least:
                break
            if abs(values[following] - values[step]) > gap:
                found.update(inward[: at + 1])
    return found


def _far(
    order: OrderStatistics, landmarks: Sequence[int], sentinels: Collection[int] = ()
) -> tuple[Number, Number]:
    """As far beyond the least and the greatest value as the median is within them.

    `landmarks` tell the tails, for which the median otherwise stands in.
    """
    least, greatest = order.values[0], order.values[-1]
    median = low_tail = high_tail = order.at(landmark_ranks(order.size)[1])
    if landmarks:
        low_tail, _, high_tail = map(order.at, landmarks)
    if sentinels:  # which say nothing of the real range, so the other percentiles tell it
        steps = map(order.step, quantile_ranks(order.size, 100))
        rest = [order.values[step] for step in steps if step not in sentinels]
        median = rest[len(rest) // 2]
        lowest, highest = order.values[min(sentinels)], order.values[max(sentinels)]
        if lowest < median:
            least = low_tail = min(value for value in rest if value > lowest)
        if highest > median:
            greatest = high_tail = max(value for value in rest if value < highest)
    if max(-least, greatest) >= 2**47:  # whole floats this large must add up as integers do
        points = least, low_tail, median, high_tail, greatest
        least, low_tail, median, high_tail, greatest = map(scalars.canonical, points)

    low = least + (least - median)
    high = greatest + (greatest - median)
    # The tails hold the edges back, or one outlier would push them out of reach.
    if low_tail < median:
        low = max(low, median + FAR_REACH * (low_tail - median))
    if high_tail > median:
        high = min(high, median + FAR_REACH * (high_tail - median))
    return max(low, -_LARGEST), min(high, _LARGEST)


def float32_tolerances(values: Iterable[Number], kind: str) -> dict[Number, float]:
    """How near to each repeated value still matches it. A whole number never matches another."""
    if kind != NUMBER:
        return {}
    return {x: abs(x) * FLOAT32 for x in values if x % 1 or 0 < abs(x) < 2**21}


def _widen_tolerances(
    tolerances: dict[Number, float],
    order: OrderStatistics,
    common: set[int],
    sentinels: set[int],
    *,
    whole_codes: bool,
) -> None:
    """Give the values that have a bin to themselves more room than a cast to float32 needs."""
    for step in common | sentinels:
        value = order.values[step]
        if abs(value) >= 2**52:  # floats this large have no fractions
            continue
        around = order.values[max(step - 1, 0) : step + 2]
        gaps = [abs(other - value) for other in around if other != value]
        if step not in common:  # a sentinel is a code, whatever lies around it
            near = min(abs(value) * FLOAT16, 0.25)
        elif gaps:  # less than halfway to any other value
            near = min(abs(value) * NEAR, min(gaps) * 0.499)
        else:
            near = abs(value) * FLOAT16
        if whole_codes or not (gaps or value % 1):  # the next whole number would be another code
            near = min(near, 0.499)
        if near:
            tolerances[value] = max(near, tolerances.get(value, 0))


def count_from_order(axis: Edges, order: OrderStatistics, rows: float) -> Array:
    """The counts of the very values that the edges were fitted on."""
    size, values, below, upto = order[:4]
    counts: list[float] = []
    counted = -order.negative_infinities  # which adds them to the first bin
    for point, equal_goes_above in zip(axis.points, axis.above, strict=True):
        step = bisect_left(values, point)
        if step == len(values):
            rows_before = size
        elif equal_goes_above or values[step] != point:
            rows_before = below[step]
        else:
            rows_before = upto[step]
        counts.append(rows_before - counted)
        counted = rows_before
    upto_infinity = size + order.positive_infinities
    nulls = rows - upto_infinity - order.negative_infinities
    return np.array([*counts, upto_infinity - counted, nulls])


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
