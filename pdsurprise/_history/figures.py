"""Plain figures of a column in each batch or segment, read off its summaries."""

import numpy as np

from .._bins.auxiliary import CHARACTERS
from .._constants import BAND_EDGES
from .._summaries.sketch import INFINITY, Sketch, sums_between
from .._values.kernels import Array

LOW, LOWER, MIDDLE, UPPER, HIGH = range(len(BAND_EDGES) - 1)
_EDGES = np.array(BAND_EDGES)
_MIDDLES = (_EDGES[:-1] + _EDGES[1:]) / 2

LARGEST = 1e100
"""What larger values and infinities count as, so that squares stay finite."""

FIGURES = np.dtype(
    [
        ("rows", float),  # that aren't null
        ("distinct", float),  # up to SKETCH_ROWS
        ("repeats", float),  # of those
        # Of numbers and times.
        ("zeros", float),
        ("infinities", float, 2),  # -inf and inf
        ("negatives", float),
        ("round", float, 2),  # whole numbers, and multiples of ten
        ("at_greatest", float),
        ("sum", float),
        ("others", float),  # than zeros and infinities, whose share would swamp the fields below
        ("ends", float, 2),  # the least and the greatest
        ("smallest", float),  # whatever its sign
        ("bands", float, HIGH + 1),  # the mean between each two of BAND_EDGES
        ("errors", float, HIGH + 1),  # the standard error of each
        ("resolution", float),  # the width of the widest bucket that holds an edge
        # Of labels.
        ("length", float, 2),  # its mean and its mean square
        ("characters", float, len(CHARACTERS)),  # the share of labels with each kind
    ]
)
"""Each is NaN where it is unknown."""


def blank(*shape: int) -> Array:
    return np.full((*shape, FIGURES.itemsize // 8), np.nan).view(FIGURES)[..., 0]


def stands_for_infinity(amount: float) -> bool:
    """A forecast of LARGEST may come out a little under it."""
    return abs(amount) > LARGEST / 2


def of_sketch(sketch: Sketch, segments: int, *, are_dates: bool) -> Array:
    """A record for each segment. A band's mean, unlike a quantile, doesn't jump between ties."""
    found, bounds = blank(segments), sketch.bounds(segments)
    is_zero = (sketch.tops == 0) & (sketch.shifts == 0) & (not are_dates)  # whose 0 is 1970
    found["rows"] = sums_between(sketch.counts, bounds)
    found["zeros"] = sums_between(sketch.counts * is_zero, bounds)
    found["negatives"] = sums_between(sketch.counts * ((sketch.tops <= 0) & ~is_zero), bounds)
    for side, top in enumerate((-INFINITY, INFINITY)):
        found["infinities"][:, side] = sums_between(sketch.counts * (sketch.tops == top), bounds)

    sketch = sketch.take(~is_zero & (abs(sketch.tops) < INFINITY))
    bounds = sketch.bounds(segments)
    found["others"] = rows = sums_between(sketch.counts, bounds)
    only = np.sign(np.diff(found["infinities"])[:, 0]) * (rows == 0)  # where it has nothing else
    found["bands"][only != 0, MIDDLE] = only[only != 0] * LARGEST
    if not len(sketch):
        return found
    highs = sketch.highs.clip(-LARGEST, LARGEST)
    widths = (highs - sketch.lows.clip(-LARGEST, LARGEST)) * (sketch.shifts > 0)
    values, held = highs - widths / 2, rows.nonzero()[0]
    found["ends"][held, 0] = np.minimum.reduceat(values, bounds[held])
    found["ends"][held, 1] = np.maximum.reduceat(values, bounds[held])
    found["smallest"][held] = np.minimum.reduceat(abs(values), bounds[held])

    # The rank of each edge among the rows of all the segments, and the bucket that holds it.
    own_rows = rows[held, np.newaxis]
    ranks = (rows.cumsum() - rows)[held, np.newaxis] + own_rows * _EDGES
    upto = sketch.counts.cumsum()
    at_edges = upto.searchsorted(ranks)
    found["bands"][held] = _means_between(ranks, at_edges, values, sketch.counts, upto)
    found["resolution"][held] = widths[at_edges[:, 1:-1]].max(axis=1)

    # A quantile's error is that of its rank, times how fast the values rise with the rank.
    rank_errors = np.sqrt(own_rows * _MIDDLES * (1 - _MIDDLES))
    found["errors"][held] = rank_errors * abs(np.diff(values[at_edges])) / np.diff(ranks)
    return found


def _means_between(ranks: Array, places: Array, values: Array, counts: Array, upto: Array) -> Array:
    """The mean of the rows from each rank to the next. `places` are the buckets of the ranks."""
    amounts = values * counts
    amounts[places] = 0  # only a part of these lies on either side of a rank
    whole_buckets = np.add.reduceat(amounts, places.ravel()).reshape(places.shape)

    at_ranks = values[places]
    rows_above = upto[places] - ranks
    above = rows_above * at_ranks
    below = (counts[places] - rows_above) * at_ranks
    sums = above[:, :-1] + whole_buckets[:, :-1] + below[:, 1:]
    return np.where(np.diff(places) == 0, at_ranks[:, 1:], sums / np.diff(ranks))
