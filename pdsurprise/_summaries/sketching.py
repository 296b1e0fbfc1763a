"""Make the sketch of a column in memory: exact while that is cheap, and bounded beyond.

Where it has too many different values to keep, all go into fine buckets, but for the least, the
greatest, 0 and the common ones. Those buckets are far finer than the stored ones, so what is stored
doesn't depend on the pieces in which the rows came.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from .._constants import CODES, EXACT_VALUES, POINT
from .._values.column import Numbers
from .._values.kernels import (
    Array,
    block_slices,
    count_cells,
    rows_at_rank,
    stable_order,
    starts_of_runs,
    with_scratch,
)
from .sketch import Sketch, least_shift, to_keys, tops_of_numbered

_MOST_EXACT = 2 * EXACT_VALUES
_SAMPLE = 2 * _MOST_EXACT
_COMMON = 4  # times in the sample, which values that differ by nature never reach by chance
_LONG = 1 << 17  # fewer values are sorted faster than a table of buckets is read
_MOST_CELLS = 1 << 20  # of that table


def in_order(numbers: Numbers, segments: Array | None) -> tuple[Numbers, Array | None]:
    """The values that aren't null, sorted within each segment; and their segments.

    Equal values become one entry with their rows. One segment of too many different values to keep
    has neither those rows nor any certain order.
    """
    weights = numbers.weights
    if segments is None and weights is None:
        values = numbers.countable()
        if len(values) >= _LONG and len(starts_of_runs(_sample(values))) > _MOST_EXACT + 1:
            if values.dtype.kind == "f" and np.isnan(values.min()):
                values = values.compress(values == values)
            return replace(numbers, array=values, valid=None), None
        values = np.sort(values)
        if values.dtype.kind == "f":
            values = values[: values.searchsorted(np.nan)]  # nulls sort last
        starts = starts_of_runs(values)
        if len(starts) > _MOST_EXACT + 1:
            return replace(numbers, array=values, valid=None), None
    else:
        present = numbers.is_present().nonzero()[0]
        order = present[numbers.array[present].argsort()]
        if segments is not None:
            order = order[stable_order(segments[order], int(segments.max()) + 1)]
            segments = segments[order]
        values = numbers.array[order]
        starts = starts_of_runs(values) if segments is None else starts_of_runs(segments, values)

    if weights is None:
        rows = np.diff(starts, append=len(values))
    else:
        rows = np.add.reduceat(weights[order], starts)
    distinct = replace(numbers, array=values[starts], valid=None, weights=rows)
    return distinct, None if segments is None else segments[starts]


def _sample(values: Array) -> Array:
    sample = np.sort(values[:: len(values) // _SAMPLE])
    return np.asarray(sample[sample == sample])


def sketch_of(values: Array, rows: Array | None, segments: Array | None) -> Sketch:
    """From what `in_order` gave, as floats."""
    if rows is not None:
        exact = Sketch.exact(values, rows)
        if segments is not None:
            exact = replace(exact, segments=segments)
        return bounded(exact.merged())  # long integers may be equal as floats

    found = _by_counting(values) if len(values) >= _LONG else None
    buckets, exact = found or _by_sorting(values)
    # The shift so far came from some of the values. That of them all depends on no order of rows.
    buckets = buckets.coarsened(_fine_shift(buckets.tops))
    return buckets.take(buckets.counts > 0).with_exact(exact)


def _by_counting(values: Array) -> tuple[Sketch, Sketch] | None:
    """The buckets and the exact values, in half the time of sorting.

    None where the buckets don't fit a table, or where one could hide a common value.
    """
    sample = _sample(values)
    later, earlier = sample[_COMMON - 1 :], sample[: 1 - _COMMON]
    common = np.unique(later[later == earlier])
    shift = _fine_shift(to_keys(sample))
    ends = np.array([values.min(), values.max()])
    first, last = ((to_keys(ends) - 1) >> shift).tolist()
    if len(common) > CODES or last - first >= _MOST_CELLS or np.isinf(ends).any():
        return None

    def cells() -> Iterator[Array]:
        for block, keys, scratch in with_scratch(len(values), np.int64):
            to_keys(values[block], keys, scratch)
            keys -= (first << shift) + 1
            distances = keys.view(np.uint64)  # which may be too great for a signed integer
            distances >>= np.uint64(shift)
            yield keys

    # The table has a cell for each bucket. It is mostly empty, so its size is much of its cost.
    table = count_cells(cells(), last - first + 1, np.int32 if len(values) < 2**31 else np.int64)
    used = (table > 0).nonzero()[0]
    tops = tops_of_numbered(first + used, shift)
    buckets = Sketch(np.zeros_like(used), tops, np.full(len(used), shift, np.int8), table[used])

    known = np.union1d(common, [*ends, 0.0])
    rows = np.array([np.count_nonzero(values == value) for value in known])
    exact = Sketch.exact(known, rows).take(rows > 0)
    others = _without(exact, buckets)
    could_hide_one = others.counts.max() >= len(values) * POINT / 2
    return None if could_hide_one else (others, exact)


def _by_sorting(values: Array) -> tuple[Sketch, Sketch]:
    """The same for any values."""
    if (values[:-1] > values[1:]).any():
        values = np.sort(values)
    # A glance at some tells how wide the buckets must be, and no common value escapes it.
    places = np.append(np.arange(0, len(values), len(values) // _MOST_EXACT), len(values) - 1)
    places = places[starts_of_runs(values[places])]
    glance = values[places]
    neighbours = values.take([places - 1, places + 1], mode="clip")
    known = np.union1d(glance[(neighbours == glance).any(axis=0)], [values[0], 0.0, values[-1]])
    rows = values.searchsorted(known, "right") - values.searchsorted(known, "left")
    exact = Sketch.exact(known, rows).take(rows > 0)
    exact = exact.take(_stays_exact(exact))

    shift = _fine_shift(to_keys(glance))
    runs = []
    for block in block_slices(len(values)):
        numbers = (to_keys(values[block]) - 1) >> shift
        is_infinite = np.isinf(values[block])  # which has a bucket of its own
        runs.append(block.start + starts_of_runs(numbers, is_infinite))
    starts = np.concatenate(runs)
    buckets = Sketch.exact(values[starts], np.diff(starts, append=len(values))).coarsened(shift)
    return _without(exact, buckets), exact


def _without(exact: Sketch, buckets: Sketch) -> Sketch:
    """The buckets, less the rows of these values. Any that this empties stay."""
    counts = buckets.counts.astype(np.int64)
    np.subtract.at(counts, buckets.tops.searchsorted(exact.tops), exact.counts)
    return replace(buckets, counts=counts)


def bounded(sketch: Sketch) -> Sketch:
    """With buckets in each segment that has too many values, as a sum of sketches may."""
    starts = [*starts_of_runs(sketch.segments).tolist(), len(sketch)]
    if np.diff(starts).max() <= _MOST_EXACT:
        return sketch
    parts = []
    for start, stop in pairwise(starts):
        part = sketch.take(slice(start, stop))
        if len(part) <= _MOST_EXACT:
            parts.append(part)
            continue
        stays = _stays_exact(part)
        glance = part.tops[:: len(part) // _MOST_EXACT]
        shift = max(_fine_shift(glance), int(part.shifts.max()))
        # Adding up each bucket's rows first leaves few to coarsen.
        firsts = starts_of_runs((part.tops - 1) >> shift)
        rows = np.add.reduceat(np.where(stays, 0, part.counts), firsts)
        buckets = replace(part.take(firsts), counts=rows).take(rows > 0)
        parts += [part.take(stays), buckets.coarsened(shift)]
    return Sketch.join(parts)


def _fine_shift(keys: Array) -> int:
    """The shift that some of one segment's values need, which is never more than all of them do."""
    return max(least_shift(keys, EXACT_VALUES), 1)


def _stays_exact(sketch: Sketch) -> Array:
    """The commonest values of one segment, 0, and its least and greatest."""
    is_exact = sketch.shifts == 0
    repeated = sketch.counts[is_exact & (sketch.counts > 1)]
    least_rows = max(rows_at_rank(repeated, EXACT_VALUES // 2 - 1), 1)
    stays: Array = is_exact & ((sketch.counts > least_rows) | (sketch.tops == 0))
    stays[is_exact.nonzero()[0][[0, -1]]] = True
    return stays
