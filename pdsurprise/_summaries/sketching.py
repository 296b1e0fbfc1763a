"""Make the sketch of a column in memory: exact while that is cheap, and bounded beyond."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .._values.column import Numbers
from .._values.kernels import Array, stable_order, starts_of_runs
from .many_values import MOST_EXACT, fine_shift, has_many_values, sketch_of_many, stays_exact
from .sketch import Sketch, bucket_tops


def in_order(numbers: Numbers, segments: Array | None) -> tuple[Numbers, Array | None]:
    """The values that aren't null, sorted within each segment; and their segments.

    Equal values become one entry with their rows. One segment of too many different values to keep
    has neither those rows nor any certain order.
    """
    if segments is None and numbers.weights is None:
        values = numbers.countable()
        if has_many_values(values):
            if values.dtype.kind == "f" and np.isnan(values.min()):
                values = values.compress(values == values)
            return replace(numbers, array=values, valid=None), None
        values = np.sort(values)
        if values.dtype.kind == "f":
            values = values[: values.searchsorted(np.nan)]  # nulls sort last
        starts = starts_of_runs(values)
        if len(starts) > MOST_EXACT + 1:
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
        return sketch_of_many(values)
    exact = Sketch.exact(values, rows)
    if segments is not None:
        exact = replace(exact, segments=segments)
    return bounded(exact.merged())  # long integers may be equal as floats


def bounded(sketch: Sketch) -> Sketch:
    """Where a segment has too many values, all but the commonest and the ends go into buckets.

    Those are far finer than the stored ones, so what is stored doesn't depend on the pieces.
    """
    if len(sketch) <= MOST_EXACT:
        return sketch
    starts = [*starts_of_runs(sketch.segments).tolist(), len(sketch)]
    if np.diff(starts).max() <= MOST_EXACT:
        return sketch
    parts = [sketch.take(slice(start, stop)) for start, stop in pairwise(starts)]
    return Sketch.join([_thinned(part) if len(part) > MOST_EXACT else part for part in parts])


def _thinned(sketch: Sketch) -> Sketch:
    """One long segment, in a few passes and without sorting it again."""
    stays = stays_exact(sketch)
    glance = sketch.take(slice(None, None, len(sketch) // MOST_EXACT))
    shift = max(fine_shift(glance), int(sketch.shifts.max()))
    tops = bucket_tops(sketch.tops, shift)
    starts = starts_of_runs(tops)
    counts = np.add.reduceat(np.where(stays, 0, sketch.counts), starts)
    shifts = np.full(len(starts), shift, np.int8)
    buckets = Sketch(sketch.segments[starts], tops[starts], shifts, counts)
    return Sketch.join([sketch.take(stays), buckets.take(counts > 0)])
