"""Bins for a history's numbers, cut where the buckets of all its batches end."""

import sys
from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .._bins.axes import Axis, Edges
from .._bins.binning import Summary
from .._bins.density import Density, fit_density
from .._bins.quantiles import fit_codes, fit_edges, float32_tolerances
from .._constants import COARSE_ROWS
from .._summaries.sketch import INFINITY, Sketch, bucket_tops
from .._values import scalars
from .._values.kernels import Array, are_among, starts_of_runs
from .._values.order import OrderStatistics, tabulate
from .._values.scalars import Number
from .stack import Stack

_PARTS = 16  # in which the rows of a wide bucket are spread


def common_shift(stored: Sketch, batches: Array) -> int:
    """The resolution of a history, given each bucket's batch: that of all but its coarsest few."""
    starts = starts_of_runs(batches)
    shifts = np.maximum.reduceat(stored.shifts, starts)
    rows = np.bincount(shifts, np.add.reduceat(stored.counts, starts)).cumsum()
    return int(rows.searchsorted((1 - COARSE_ROWS) * rows[-1]))


def on_common_buckets(sketch: Sketch, shift: int) -> Sketch:
    """The same rows in buckets of which no two overlap, so that bins can be cut between any."""
    fine = sketch.take(sketch.shifts <= shift)
    tops = bucket_tops(fine.tops, shift)
    # A value stays exact unless some batch has rows in its bucket that it doesn't tell apart.
    is_mixed = fine.shifts > 0
    exact = (~is_mixed & (abs(fine.tops) != INFINITY)).nonzero()[0]
    is_mixed[exact] = are_among(tops[exact], tops[is_mixed])
    shifts = np.where(is_mixed, shift, 0).astype(np.int8)
    fine = Sketch(fine.segments, np.where(is_mixed, tops, fine.tops), shifts, fine.counts)
    if len(fine) == len(sketch):
        return fine
    return Sketch.join([fine, *_spread(sketch.take(sketch.shifts > shift), fine.pooled())])


def _spread(wide: Sketch, known: Sketch) -> list[Sketch]:
    """The rows of wide buckets, placed as the known rows within each are. Some have none within."""
    upto = np.append(0, known.counts.cumsum())
    before, after = (upto[known.tops.searchsorted(x, "right")] for x in (wide.bottoms, wide.tops))
    parts = np.where(after > before, np.minimum(wide.counts, _PARTS), 0)
    bucket = np.arange(len(wide)).repeat(parts)
    part = np.arange(len(bucket)) - (parts.cumsum() - parts)[bucket]
    ranks = before[bucket] + (part + 0.5) / parts[bucket] * (after - before)[bucket]
    places = upto.searchsorted(ranks, "right") - 1
    rows = wide.counts[bucket]
    counts = rows * (part + 1) // parts[bucket] - rows * part // parts[bucket]
    placed = Sketch(wide.segments[bucket], known.tops[places], known.shifts[places], counts)
    return [placed, wide.take(parts == 0)]


class BucketValues(NamedTuple):
    """A history's buckets as the values that bins are fitted on."""

    order: OrderStatistics
    """Of the buckets, each as its greatest value."""
    lows: Mapping[Number, Number]
    """The start of each bucket that is wider than one value, by its end."""

    @classmethod
    def of(cls, stack: Stack, buckets: Sketch) -> "BucketValues":
        buckets = buckets.pooled()
        wide = buckets.take(buckets.shifts > 0)
        ends = zip(stack.highs(wide).tolist(), stack.as_values(wide.lows).tolist(), strict=True)
        return cls(tabulate(stack.as_values(buckets.highs), buckets.counts), dict(ends))


def fit(stack: Stack, values: BucketValues, bins: int | None) -> Edges:
    """The bins that rows would get, but that a bucket is never taken for a single value."""
    order, lows = values
    axis = fit_edges(order, bins, str(stack.kind), stack.zone, whole=_are_whole(stack))[0]
    return _with_ranges(axis, lows, order.values[0], order.values[-1]) if lows else axis


def density(stack: Stack, values: BucketValues, axis: Axis, bins: int | None) -> Density:
    order = values.order._replace(complete=not values.lows)
    summary = Summary(str(stack.kind), order.size, order, stack.zone, _are_whole(stack))
    return fit_density(summary, axis, bins, grid=True)


def _are_whole(stack: Stack) -> bool:
    return stack.kind == scalars.NUMBER and stack.is_whole


def codes(stack: Stack, values: BucketValues) -> Edges | None:
    """The same for the binning with a bin for each code."""
    if not stack.is_whole:
        return None
    order, lows = values
    axis = fit_codes(order, str(stack.kind))
    return _with_ranges(axis, lows, order.values[0], order.values[-1]) if axis and lows else axis


def _with_ranges(
    axis: Edges, lows: Mapping[Number, Number], least: Number, greatest: Number
) -> Edges:
    """`lows` has the start of each bucket by its end, which the axis took for its one value."""
    edges = {*axis.edges, *(lows[edge] for edge in axis.atoms if edge in lows)}
    own = {edge for edge in axis.atoms if edge not in lows}

    # The tolerance of a value must not reach into the next bucket.
    ends = list(lows)
    tolerances = {}
    for edge, tolerance in axis.tolerances.items():
        if edge not in lows:
            following = bisect_right(ends, edge)
            room = lows[ends[following]] - edge if following < len(ends) else tolerance
            finest = float32_tolerances([edge], axis.kind).get(edge, 0.0)
            tolerances[edge] = max(min(tolerance, room), finest)

    assert axis.far
    low, high = axis.far
    if least in lows and low <= least:
        low = max(low - 2 * (least - lows[least]), -sys.float_info.max)
    if greatest in lows and high >= greatest:
        high = min(high + (greatest - lows[greatest]), sys.float_info.max)
    sentinels = own.intersection(axis.sentinels)
    return Edges(
        axis.kind, sorted(edges), own, (low, high), axis.zone, tolerances, sentinels, axis.whole
    )
