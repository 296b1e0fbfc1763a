"""Make the sketch of a column in memory: exact while that is cheap, and bounded beyond."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .._constants import EXACT_VALUES
from .._values.column import Numbers
from .._values.kernels import Array, stable_order
from .sketch import Sketch, bucket_tops, starts_of_runs, to_keys

_MOST_EXACT = 2 * EXACT_VALUES


def in_order(numbers: Numbers, segments: Array | None) -> tuple[Numbers, Array | None]:
    """The values that aren't null, sorted within each segment; and their segments.

    Equal values become one entry with their rows, unless it is one long run of different ones.
    """
    if segments is None and numbers.weights is None:
        values = np.sort(numbers.countable())
        if values.dtype.kind == "f":
            values = values[: values.searchsorted(np.nan)]  # nulls sort last
        # A glance nearly always settles that, and saves a pass over all the values.
        glance = values[:: max(len(values) // (2 * _MOST_EXACT), 1)]
        starts = starts_of_runs(glance)
        if len(glance) < len(values) and len(starts) <= _MOST_EXACT + 1:
            starts = starts_of_runs(values)
        if len(starts) > _MOST_EXACT + 1:
            return replace(numbers, array=values, valid=None), None
        rows = np.diff(starts, append=len(values))
        return replace(numbers, array=values[starts], valid=None, weights=rows), None

    present = numbers.is_present().nonzero()[0]
    order = present[numbers.array[present].argsort()]
    if segments is not None:
        order = order[stable_order(segments[order], int(segments.max()) + 1)]
        segments = segments[order]
    values = numbers.array[order]
    starts = starts_of_runs(values) if segments is None else starts_of_runs(segments, values)
    if numbers.weights is None or not len(starts):
        rows = np.diff(starts, append=len(values))
    else:
        rows = np.add.reduceat(numbers.weights[order], starts)
    distinct = replace(numbers, array=values[starts], valid=None, weights=rows)
    return distinct, None if segments is None else segments[starts]


def sketch_of(values: Array, rows: Array | None, segments: Array | None) -> Sketch:
    """From what `in_order` gave, as floats."""
    if rows is None:
        return _of_long_run(values)
    exact = _exact(values, rows)
    if segments is not None:
        exact = replace(exact, segments=segments)
    return bounded(exact.merged())  # long integers may be equal as floats


def _exact(values: Array, rows: Array) -> Sketch:
    size = len(values)
    return Sketch(np.zeros(size, np.intp), to_keys(values), np.zeros(size, np.int8), rows)


def _of_long_run(values: Array) -> Sketch:
    """A glance at sorted values finds nearly all their buckets, and searching gives the rows."""
    places = np.append(np.arange(0, len(values), len(values) // _MOST_EXACT), len(values) - 1)
    places = places[starts_of_runs(values[places])]
    glance = values[places]
    shift = _fine_shift(_exact(glance, np.ones(len(glance), np.int64)))
    finite = glance[np.isfinite(glance)]
    seen = _exact(finite, np.zeros(len(finite), np.int64)).coarsened(shift)
    stops = values.searchsorted(seen.highs, "right")
    starts = np.append(0, stops[:-1])  # right for each bucket that adjoins the one before
    follows_a_gap = seen.lows != np.append(np.nan, seen.highs[:-1])
    starts[follows_a_gap] = values.searchsorted(seen.lows[follows_a_gap], "right")

    # Between those buckets lie the few values whose own the glance missed.
    gap_starts = np.append(0, stops)
    gaps = np.append(starts, len(values)) - gap_starts
    missed = values[np.arange(gaps.sum()) + (gap_starts - gaps.cumsum() + gaps).repeat(gaps)]
    others = _exact(missed, np.ones(len(missed), np.int64)).coarsened(shift)

    # A common value can't escape the glance. It leaves its bucket, as the ends and 0 do.
    neighbours = values.take([places - 1, places + 1], mode="clip")
    known = np.union1d(glance[(neighbours == glance).any(axis=0)], [values[0], 0.0, values[-1]])
    rows = values.searchsorted(known, "right") - values.searchsorted(known, "left")
    exact = _exact(known, rows).take(rows > 0)
    exact = exact.take(_stays_exact(exact))
    taken_out = replace(exact, counts=-exact.counts).coarsened(shift)
    sketch = Sketch.join([replace(seen, counts=stops - starts), others, taken_out, exact])
    return sketch.take(sketch.counts > 0)


def bounded(sketch: Sketch) -> Sketch:
    """Where a segment has too many values, all but the commonest and the ends go into buckets.

    Those are far finer than the stored ones, so what is stored doesn't depend on the pieces.
    """
    if len(sketch) <= _MOST_EXACT:
        return sketch
    starts = [*starts_of_runs(sketch.segments).tolist(), len(sketch)]
    if np.diff(starts).max() <= _MOST_EXACT:
        return sketch
    parts = [sketch.take(slice(start, stop)) for start, stop in pairwise(starts)]
    return Sketch.join([_thinned(part) if len(part) > _MOST_EXACT else part for part in parts])


def _thinned(sketch: Sketch) -> Sketch:
    """One long segment, in a few passes and without sorting it again."""
    stays = _stays_exact(sketch)
    glance = sketch.take(slice(None, None, len(sketch) // _MOST_EXACT))
    shift = max(_fine_shift(glance), int(sketch.shifts.max()))
    tops = bucket_tops(sketch.tops, shift)
    starts = starts_of_runs(tops)
    counts = np.add.reduceat(np.where(stays, 0, sketch.counts), starts)
    shifts = np.full(len(starts), shift, np.int8)
    buckets = Sketch(sketch.segments[starts], tops[starts], shifts, counts)
    return Sketch.join([sketch.take(stays), buckets.take(counts > 0)])


def _fine_shift(glance: Sketch) -> int:
    """The shift that some of the values need, which is never more than all of them do."""
    one_segment = replace(glance, segments=np.zeros(len(glance), np.intp))
    return max(int(one_segment.least_shifts(np.array([EXACT_VALUES]))[0]), 1)


def _stays_exact(sketch: Sketch) -> Array:
    """The commonest values of one segment, 0, and its least and greatest."""
    is_exact = sketch.shifts == 0
    repeated = sketch.counts[is_exact & (sketch.counts > 1)]
    most = EXACT_VALUES // 2
    least_rows = np.partition(repeated, -most)[-most] if len(repeated) >= most else 1
    stays: Array = is_exact & ((sketch.counts > least_rows) | (sketch.tops == 0))
    stays[is_exact.nonzero()[0][[0, -1]]] = True
    return stays
