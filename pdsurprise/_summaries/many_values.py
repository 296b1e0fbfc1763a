"""The sketch of a column that has too many different values to keep each of them.

All go into fine buckets, but for the least, the greatest, 0 and the common ones.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._constants import CODES, EXACT_VALUES, POINT
from .._values.kernels import Array, are_among, count_cells, starts_of_runs, with_scratch
from .sketch import Sketch, bucket_tops, to_keys, tops_of_numbered

MOST_EXACT = 2 * EXACT_VALUES
_SAMPLE = 2 * MOST_EXACT
_COMMON = 4  # times in the sample, which values that differ by nature never reach by chance
_LONG = 1 << 17  # fewer values are sorted faster than a table of buckets is read
_MOST_CELLS = 1 << 20  # of that table


def has_many_values(values: Array) -> bool:
    """Whether a sample of a long column is enough to show that. NaN is no value."""
    return len(values) >= _LONG and len(starts_of_runs(_sample(values))) > MOST_EXACT + 1


def _sample(values: Array) -> Array:
    sample = np.sort(values[:: len(values) // _SAMPLE])
    return np.asarray(sample[sample == sample])


def sketch_of_many(values: Array) -> Sketch:
    """From floats without NaN, in any order."""
    found = _by_counting(values) if len(values) >= _LONG else None
    buckets, exact = found or _by_searching(_sorted(values))
    # The shift so far came from some of the values. That of them all depends on no order of rows.
    if (shift := fine_shift(buckets)) > buckets.shifts[0]:
        buckets = buckets.coarsened(shift)
    return buckets.take(buckets.counts > 0).with_exact(exact)


def _without(exact: Sketch, buckets: Sketch) -> Sketch:
    """The buckets, less the rows of these values. Any that this empties stay."""
    counts = buckets.counts.copy()
    np.subtract.at(counts, buckets.tops.searchsorted(exact.tops), exact.counts)
    return replace(buckets, counts=counts)


def _sorted(values: Array) -> Array:
    return values if (values[:-1] <= values[1:]).all() else np.sort(values)


def _by_counting(values: Array) -> tuple[Sketch, Sketch] | None:
    """The buckets and the exact values, in half the time of sorting.

    None where the buckets don't fit a table, or where one could hide a common value.
    """
    sample = _sample(values)
    later, earlier = sample[_COMMON - 1 :], sample[: 1 - _COMMON]
    common = np.unique(later[later == earlier])
    shift = fine_shift(Sketch.exact(sample, np.ones(len(sample), np.int64)))
    ends = np.array([values.min(), values.max()])
    first, last = ((to_keys(ends) - 1) >> shift).tolist()
    if len(common) > CODES or last - first >= _MOST_CELLS or np.isinf(ends).any():
        return None

    buckets = _count_buckets(values, shift, first, last)
    known = np.union1d(common, [*ends, 0.0])
    exact = _count_exactly(values, known, ends, buckets)
    others = _without(exact, buckets)
    could_hide_one = others.counts.max() >= len(values) * POINT / 2
    return None if could_hide_one else (others, exact)


def _count_exactly(values: Array, wanted: Array, ends: Array, buckets: Sketch) -> Sketch:
    """The rows of each wanted value, by a pass over all the values unless its bucket tells."""
    tops = bucket_tops(to_keys(wanted), int(buckets.shifts[0]))
    places = buckets.tops.searchsorted(tops).clip(max=len(buckets) - 1)
    rows = np.where(buckets.tops[places] == tops, buckets.counts[places], 0)
    is_known = (rows == 0) | ((rows == 1) & are_among(wanted, ends))
    for at in (~is_known).nonzero()[0].tolist():
        rows[at] = np.count_nonzero(values == wanted[at])
    return Sketch.exact(wanted, rows).take(rows > 0)


def _count_buckets(values: Array, shift: int, first: int, last: int) -> Sketch:
    """Through a table with a cell for each bucket, from the number `first` to the number `last`."""
    least_key = (first << shift) + 1

    def cells() -> Iterator[Array]:
        for block, keys, scratch in with_scratch(len(values), np.int64):
            to_keys(values[block], keys, scratch)
            keys -= least_key
            distances = keys.view(np.uint64)  # which may be too great for a signed integer
            distances >>= np.uint64(shift)
            yield keys

    # The table is mostly empty, so its size is much of its cost.
    table = count_cells(cells(), last - first + 1, np.int32 if len(values) < 2**31 else np.int64)
    used = (table > 0).nonzero()[0]
    tops = tops_of_numbered(first + used, shift)
    shifts = np.full(len(used), shift, np.int8)
    return Sketch(np.zeros_like(used), tops, shifts, table[used].astype(np.int64))


def _by_searching(values: Array) -> tuple[Sketch, Sketch]:
    """The same from sorted values. A glance finds most buckets, and a search their rows."""
    places = np.append(np.arange(0, len(values), len(values) // MOST_EXACT), len(values) - 1)
    places = places[starts_of_runs(values[places])]
    glance = values[places]
    shift = fine_shift(Sketch.exact(glance, np.ones(len(glance), np.int64)))
    finite = glance[np.isfinite(glance)]
    seen = Sketch.exact(finite, np.zeros(len(finite), np.int64)).coarsened(shift)
    stops = values.searchsorted(seen.highs, "right")
    starts = np.append(0, stops[:-1])  # right for each bucket that adjoins the one before
    follows_a_gap = seen.lows != np.append(np.nan, seen.highs[:-1])
    starts[follows_a_gap] = values.searchsorted(seen.lows[follows_a_gap], "right")

    # Between those buckets lie the few values whose own the glance missed.
    gap_starts = np.append(0, stops)
    gaps = np.append(starts, len(values)) - gap_starts
    missed = values[np.arange(gaps.sum()) + (gap_starts - gaps.cumsum() + gaps).repeat(gaps)]
    others = Sketch.exact(missed, np.ones(len(missed), np.int64)).coarsened(shift)

    # A common value can't escape the glance.
    neighbours = values.take([places - 1, places + 1], mode="clip")
    known = np.union1d(glance[(neighbours == glance).any(axis=0)], [values[0], 0.0, values[-1]])
    rows = values.searchsorted(known, "right") - values.searchsorted(known, "left")
    exact = Sketch.exact(known, rows).take(rows > 0)
    buckets = Sketch.join([replace(seen, counts=stops - starts), others])
    exact = exact.take(stays_exact(exact))
    return _without(exact, buckets), exact


def fine_shift(some: Sketch) -> int:
    """The shift that some of one segment's values need, which is never more than all of them do."""
    return max(int(some.least_shifts(np.array([EXACT_VALUES]))[0]), 1)


def stays_exact(sketch: Sketch) -> Array:
    """The commonest values of one segment, 0, and its least and greatest."""
    is_exact = sketch.shifts == 0
    repeated = sketch.counts[is_exact & (sketch.counts > 1)]
    most = EXACT_VALUES // 2
    least_rows = np.partition(repeated, -most)[-most] if len(repeated) >= most else 1
    stays: Array = is_exact & ((sketch.counts > least_rows) | (sketch.tops == 0))
    stays[is_exact.nonzero()[0][[0, -1]]] = True
    return stays
