"""The bins of a history's column, in each segment, fitted on the summaries of its batches."""

import sys
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._bins.axes import Axis, Edges, Key, Presence
from .._bins.binning import Summary
from .._bins.density import Density, Pools, fit_density
from .._bins.digests import Digested
from .._bins.histogram import WHOLE, BySegment, Keys
from .._bins.quantiles import fit_codes, fit_edges, float32_tolerances
from .._constants import COARSE_ROWS, FEW, HIDDEN_ROWS, KEPT_ROWS, MANY_SINGLES, MOST_KEPT
from .._summaries.sketch import INFINITY, Sketch, bucket_tops
from .._values.kernels import Array, are_among, bincount, starts_of_runs
from .._values.lazy import LazyMapping
from .._values.order import OrderStatistics, tabulate
from .._values.scalars import Number
from .stack import Stack

_PARTS = 16  # in which the rows of a wide bucket are spread


class Bins(NamedTuple):
    """Each segment's axis and density, and the counts on those axes by group."""

    axes: Mapping[Key, Axis]
    densities: Mapping[Key, Density]
    counts: Array
    codes: Edges | None = None
    """For whole numbers over all the segments, an axis with a bin for each, if they are few."""


def _by_segment(stack: Stack, segments: Keys, groups: Array) -> dict[Key, Array | slice]:
    """The places of each segment's entries, given their groups."""
    if segments is WHOLE:
        return {(): slice(None)}
    places = stack.groups.places_among(segments)[groups]
    order = places.argsort(kind="stable")
    bounds = pairwise(places[order].searchsorted(np.arange(len(segments) + 1)).tolist())
    return {key: order[start:stop] for key, (start, stop) in zip(segments, bounds, strict=True)}


def of_labels(stack: Stack, segments: Keys, *, takes_numbers: bool) -> Bins:
    """As for rows: a bin for each of few labels, and among many only for the common ones."""
    names, digests, listed = stack.listing
    orders = (each.order for each in reversed(stack.labels.values()) if each.order)
    order: Sequence[int] = next(orders, ())
    ranks = {digest: rank for rank, digest in enumerate(order)}

    # A label is fully counted if the pools of the batches that don't list it can hide few rows.
    hidden = np.zeros(len(stack.groups.batch_keys), np.int64)
    hidden[list(stack.labels)] = [each.commonest_hidden for each in stack.labels.values()]
    batches, held, _ = listed.in_segments(stack.groups.batches)
    unlisted = hidden.sum() - np.bincount(held, hidden[batches], len(names))
    is_counted = unlisted <= HIDDEN_ROWS * listed.totals(len(names))

    axes: dict[Key, Axis] = dict.fromkeys(segments, Presence())
    densities: dict[Key, Density] = dict.fromkeys(segments)
    pooled = _by_segment(stack, segments, stack.pooled.segments)
    for key, own in _by_segment(stack, segments, listed.segments).items():
        labels, places = np.unique(listed.items[own], return_inverse=True)
        rows = bincount(places, listed.counts[own], len(labels))
        pooled_rows = int(stack.pooled.counts[pooled[key]].sum())
        if not len(labels) and not pooled_rows:
            continue

        many = bool(
            pooled_rows
            or not is_counted[labels].all()
            or len(labels) > FEW
            or np.count_nonzero(rows == 1) >= MANY_SINGLES
        )
        kept = (is_counted[labels] & (rows >= KEPT_ROWS * many)).nonzero()[0]
        kept = kept[(-rows[kept]).argsort(kind="stable")][:MOST_KEPT]
        if ranks and len(kept) <= FEW:
            in_order = [ranks.get(x, len(ranks)) for x in digests[labels[kept]].tolist()]
            kept = kept[np.argsort(in_order, kind="stable")]

        shown = [names[at] for at in labels[kept].tolist()]
        axis = Digested(str(stack.kind), shown, many=many, takes_numbers=takes_numbers)
        # How many labels the pools hold isn't known. Most of them are seen once.
        rare_labels = len(labels) - len(kept) + pooled_rows
        axes[key], densities[key] = axis, Pools(rows[kept][axis.named :].tolist(), rare_labels)
    return Bins(axes, densities, stack.counts(axes.get(()) or BySegment(axes)))


@dataclass
class NumberBins:
    """They are cut where the buckets of all the batches end."""

    stack: Stack
    segments: Keys
    bins: int | None

    @cached_property
    def _buckets(self) -> dict[Key, Sketch]:
        """Those of each segment that has values, at one resolution."""
        stack = self.stack
        stored, sketch = stack.sketches()
        in_stored = _by_segment(stack, self.segments, stored.segments)
        found = {}
        for key, places in _by_segment(stack, self.segments, sketch.segments).items():
            if len(own := stored.take(in_stored[key])):
                # The resolution is that of all the batches but the coarsest few.
                starts = starts_of_runs(stack.groups.batches[own.segments])
                shifts = np.maximum.reduceat(own.shifts, starts)
                rows = np.bincount(shifts, np.add.reduceat(own.counts, starts)).cumsum()
                shift = int(rows.searchsorted((1 - COARSE_ROWS) * rows[-1]))
                found[key] = _on_common_buckets(sketch.take(places), shift)
        return found

    def _values(self, segment: Key) -> tuple[OrderStatistics, dict[Number, Number]]:
        """Each bucket as its greatest value; and the start of each wide one, by its end."""
        buckets, as_values = self._buckets[segment].pooled(), self.stack.as_values
        wide = buckets.take(buckets.shifts > 0)
        ends = zip(as_values(wide.highs).tolist(), as_values(wide.lows).tolist(), strict=True)
        return tabulate(as_values(buckets.highs), buckets.counts), dict(ends)

    def fit(self) -> Bins:
        """The bins that rows would get, but that a bucket is never taken for a single value."""
        stack, kind, codes = self.stack, str(self.stack.kind), None
        axes: dict[Key, Axis] = dict.fromkeys(self.segments, Presence())
        for key in self._buckets:
            order, lows = self._values(key)
            axis, *_ = fit_edges(order, self.bins, kind, stack.zone, whole=stack.has_integers)
            axes[key] = _with_ranges(axis, order, lows)
            if key == () and stack.is_whole and (codes := fit_codes(order, kind)):
                codes = _with_ranges(codes, order, lows)

        entries = stack.of_sketch(Sketch.end_to_end([*self._buckets.values()]))
        counts = stack.counts(axes.get(()) or BySegment(axes), entries)

        # Only the surprise of rows needs densities. Until then, none of these arrays is kept.
        density = partial(replace(self)._density, axes)
        return Bins(axes, LazyMapping(dict.fromkeys(self._buckets), density), counts, codes)

    def _density(self, axes: Mapping[Key, Axis], segment: Key) -> Density:
        stack, (order, lows) = self.stack, self._values(segment)
        order = order._replace(complete=not lows)
        summary = Summary(str(stack.kind), order.size, order, stack.zone, stack.has_integers)
        return fit_density(summary, axes[segment], self.bins, grid=True)


def _on_common_buckets(sketch: Sketch, shift: int) -> Sketch:
    """The same rows in buckets of which no two overlap, so that bins can be cut between any."""
    fine = sketch.take(sketch.shifts <= shift)
    tops = bucket_tops(fine.tops, shift)
    # A value stays exact unless some batch has rows in its bucket that it doesn't tell apart.
    is_mixed = fine.shifts > 0
    exact = (~is_mixed & (abs(fine.tops) != INFINITY)).nonzero()[0]
    is_mixed[exact] = are_among(tops[exact], tops[is_mixed])
    shifts = is_mixed * np.int8(shift)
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


def _with_ranges(axis: Edges, order: OrderStatistics, lows: Mapping[Number, Number]) -> Edges:
    """`lows` has the start of each bucket by its end, which the axis took for its one value."""
    if not lows:
        return axis
    edges = {*axis.edges, *(lows[edge] for edge in axis.atoms if edge in lows)}
    own = set(axis.atoms).difference(lows)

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
    least, greatest = order.values[0], order.values[-1]
    if least in lows and low <= least:
        low = max(low - 2 * (least - lows[least]), -sys.float_info.max)
    if greatest in lows and high >= greatest:
        high = min(high + (greatest - lows[greatest]), sys.float_info.max)
    sentinels = own.intersection(axis.sentinels)
    return Edges(
        axis.kind, sorted(edges), own, (low, high), axis.zone, tolerances, sentinels, axis.whole
    )
