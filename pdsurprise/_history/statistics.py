"""Plain statistics of a column's numbers in each batch or segment, read off their sketches."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._constants import BAND_EDGES, BAND_ROWS, DEVIATIONS, INCIDENT_SHARE, KEPT_ROWS, LEAST_SLICES
from .._summaries.sketch import INFINITY, Sketch, sums_between
from .._values.kernels import Array, side_by_side
from .usual import median

LOW, LOWER, MIDDLE, UPPER, HIGH = range(len(BAND_EDGES) - 1)
_EDGES = np.array(BAND_EDGES)
_MIDDLES = (_EDGES[:-1] + _EDGES[1:]) / 2
LARGEST = 1e100
"""What larger values and infinities count as, so that squares stay finite."""

FIELDS = np.dtype(
    [
        ("rows", float),  # that aren't null
        ("zeros", float),
        ("infinities", float, 2),  # -inf and inf
        ("negatives", float),
        ("others", float),  # than zeros and infinities, whose share would swamp the fields below
        # These are of the others alone, and NaN without any.
        ("least", float),
        ("greatest", float),
        ("bands", float, HIGH + 1),  # the mean between each two of BAND_EDGES
        ("errors", float, HIGH + 1),  # the standard error of each
        ("resolution", float),  # the width of the widest bucket that holds an edge
    ]
)
_BLANK = np.full(1, np.nan, FIELDS)
_BLANK[["rows", "zeros", "infinities", "negatives", "others"]] = 0


def stands_for_infinity(amount: float) -> bool:
    """A forecast of LARGEST may come out a little under it."""
    return abs(amount) > LARGEST / 2


def spread(statistics: Array) -> Array:
    """About the width of the middle two thirds of the values."""
    return np.asarray(statistics["bands"][..., UPPER] - statistics["bands"][..., LOWER])


def bands(statistics: Array, chosen: Sequence[int]) -> Array:
    """By band, in a new axis, its mean and the standard error of that."""
    has_rows = statistics["others"] >= BAND_ROWS
    is_known = has_rows[..., np.newaxis] | np.equal(chosen, MIDDLE)
    means = np.where(is_known, statistics["bands"].take(chosen, axis=-1), np.nan)
    return side_by_side(means, statistics["errors"].take(chosen, axis=-1))


def known_spread(statistics: Array) -> Array:
    """The spread, or NaN where too few rows tell it."""
    return np.where(statistics["others"] >= KEPT_ROWS, spread(statistics), np.nan)


def outer_spread(statistics: Array) -> Array:
    return np.asarray(statistics["bands"][..., HIGH] - statistics["bands"][..., LOW])


class Lately(NamedTuple):
    """Medians over each series' last week of slices, so that they follow a change of unit."""

    middle: Array
    size: Array
    """That of the middle, whatever its sign."""
    step: Array
    """How far the middle moves from one slice to the next."""
    middle_error: Array
    spread: Array
    known_spread: Array
    outer_spread: Array
    range: Array
    resolution: Array

    @classmethod
    def of(cls, statistics: Array) -> "Lately":
        middle = statistics["bands"][..., MIDDLE]
        steps = np.full(middle.shape, np.nan)
        steps[1:] = abs(middle[1:] - middle[:-1])
        by_slice = cls(
            middle=middle,
            size=abs(middle),
            step=steps,
            middle_error=statistics["errors"][..., MIDDLE],
            spread=spread(statistics),
            known_spread=known_spread(statistics),
            outer_spread=outer_spread(statistics),
            range=statistics["greatest"] - statistics["least"],
            resolution=statistics["resolution"],
        )
        table = np.concatenate(by_slice, axis=1)
        is_recent = (table == table)[::-1].cumsum(axis=0)[::-1] <= LEAST_SLICES
        return cls._make(median(np.where(is_recent, table, np.nan)).reshape(len(by_slice), -1))

    def unit(self) -> Array:
        """How far apart each series' values lie: within a slice, or from one slice to the next."""
        least = np.fmax(self.size / 1000, 1 / LARGEST)  # for a constant
        return np.asarray(np.fmax(np.fmax(self.spread / 2, 3 * self.step), least))


def wanders_near_zero(statistics: Array) -> bool:
    """Whether it may cross zero of its own accord, as a temperature does."""
    ends = statistics["bands"][:, 0, [LOW, HIGH]]
    centres = median(ends)
    nearer = abs(centres).argmin()
    reach = 2 * DEVIATIONS * median(abs(ends - centres))[nearer]  # a median deviation is smaller
    return bool(reach > max(abs(centres[nearer]), median(spread(statistics)).item()))


def usual_infinities(slices: Array) -> Array:
    """Whether more than a few slices hold -inf, and inf, as a logarithm or a ratio may."""
    with_one = slices["infinities"].any(axis=1).sum(axis=0)
    with_rows = slices["rows"].any(axis=1).sum()
    return np.asarray(with_one > INCIDENT_SHARE * with_rows)


def with_infinities(statistics: Array, but_for: Array) -> Array:
    """A copy in which each end or band that an infinity reaches is infinite.

    `but_for` says whether -inf, and inf, stay left out where there are other values.
    """
    is_left_out = but_for & (statistics["others"] > 0)[..., np.newaxis]
    rows = statistics["rows"] - statistics["zeros"]
    below, above = np.moveaxis(statistics["infinities"] * ~is_left_out, -1, 0)
    statistics = statistics.copy()
    statistics["least"][below > 0] = -LARGEST
    statistics["greatest"][above > 0] = LARGEST
    is_low = below[..., np.newaxis] > rows[..., np.newaxis] * _EDGES[:-1]
    is_high = above[..., np.newaxis] > rows[..., np.newaxis] * (1 - _EDGES[1:])
    statistics["bands"][is_low] = -LARGEST
    statistics["bands"][is_high] = LARGEST
    statistics["errors"][is_low | is_high] = 0
    return statistics


def blank(shape: tuple[int, ...]) -> Array:
    """Records of no rows."""
    return _BLANK.repeat(math.prod(shape)).reshape(shape)


def statistics_of(sketch: Sketch, segments: int, *, are_dates: bool) -> Array:
    """A record for each segment. A band's mean, unlike a quantile, doesn't jump between ties."""
    found = blank((segments,))
    is_zero = (sketch.tops == 0) & (sketch.shifts == 0) & (not are_dates)  # whose 0 is 1970
    found["zeros"][sketch.segments[is_zero]] = sketch.counts[is_zero]
    is_infinite = abs(sketch.tops) == INFINITY
    if np.count_nonzero(is_infinite):
        infinite = sketch.take(is_infinite)
        found["infinities"][infinite.segments, (infinite.tops > 0).astype(int)] = infinite.counts
    sketch = sketch.take(~(is_zero | is_infinite))
    bounds = sketch.bounds(segments)
    found["others"] = rows = sums_between(sketch.counts, bounds)
    found["rows"] = rows + found["zeros"] + found["infinities"].sum(axis=1)
    finite_negatives = sums_between(sketch.counts * (sketch.tops <= 0), bounds)
    found["negatives"] = finite_negatives + found["infinities"][:, 0]
    if not len(sketch):
        return found

    highs = sketch.highs.clip(-LARGEST, LARGEST)
    widths = (highs - sketch.lows.clip(-LARGEST, LARGEST)) * (sketch.shifts > 0)
    values = highs - widths / 2
    held = rows.nonzero()[0]
    found["least"][held] = np.minimum.reduceat(values, bounds[held])
    found["greatest"][held] = np.maximum.reduceat(values, bounds[held])

    # The rank of each edge among the rows of all the segments, and the bucket that holds it.
    own_rows = rows[held, np.newaxis]
    ranks = (rows.cumsum() - rows)[held, np.newaxis] + own_rows * _EDGES
    upto = sketch.counts.cumsum()
    at_edges = upto.searchsorted(ranks)
    found["bands"][held] = _means_between(ranks, at_edges, values, sketch.counts, upto)
    found["resolution"][held] = widths[at_edges[:, 1:-1]].max(axis=1)

    # A quantile's error is that of its rank, times how fast the values rise with the rank.
    rank_errors = np.sqrt(own_rows * _MIDDLES * (1 - _MIDDLES))
    rises = values[at_edges[:, 1:]] - values[at_edges[:, :-1]]
    found["errors"][held] = rank_errors * abs(rises) / (ranks[:, 1:] - ranks[:, :-1])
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
    means = sums / (ranks[:, 1:] - ranks[:, :-1])
    return np.where(places[:, :-1] == places[:, 1:], at_ranks[:, 1:], means)
