"""Pair each observed group with its segment of the reference."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._bins.auxiliary import Hashed
from .._bins.axes import Key
from .._bins.histogram import (
    WHOLE,
    Grouping,
    Histogram,
    Keys,
    Levels,
    find,
    rekey,
)
from .._bins.measures import Pair
from .._bins.support import Support
from .._reference.expected import Expected
from .._reference.fit import effective_sizes, fit_column, in_effective_rows
from .._reference.observe import Observed
from .._sources import groups
from .._sources.plan import POOLED, ROUNDING, VALUES, WEIGHED, WEIGHTS, Counts, Slicing
from .._values import scalars
from .._values.column import Labels
from .._values.kernels import Array, bincount
from .comparison import ALL, Comparison, Margin
from .indexes import column_index, make_index


class Layout:
    """Every segment and slice that a result lists, in order, whether or not it has rows."""

    def __init__(
        self,
        expected: Expected,
        over: Slicing | None,
        counts: Counts,
        observed: Observed,
        *,
        weighed: bool = False,
    ) -> None:
        self.expected = expected
        self.over = over
        self.observed = observed
        self.weighed = weighed
        self._moments: Histogram | None = counts.joint.get(WEIGHTS)
        """Under `weights=`, each group's sum of the weights and of their squares."""
        if self._moments is not None:  # the mix of the segments is by weight too
            counts = replace(counts, rows=Counter(effective_sizes(self._moments)))
        self.counts = counts
        self.levels: list[Hashable] = list(expected.by)
        """The names of the keys: those of `by`, and then that of `over`."""
        if over:
            self.levels.append(over.name)
        self._slices = self._list_slices(over) if over else [()]
        self.keys = self._list_keys() if self.levels else WHOLE
        self.everything: Key = (ALL,) * len(self.levels)
        """The key of all the groups together."""
        self._arrivals: dict[Keys, Array] = {}

    def _list_keys(self) -> Keys:
        """A segment of the reference is listed in every slice, and a new one where it has rows."""
        slices, depth = self._slices, len(self.expected.by)
        if not depth:
            return Keys(slices)
        rows = self.counts.rows
        seen = {key[:depth] for key in rows}
        always_listed = set(self.expected.sizes) or seen
        orders = [self.counts.orders.get(name, []) for name in self.levels]
        segments = groups.in_order(always_listed | seen, orders)
        groups.limit_groups(len(segments) * len(slices))
        return Keys(
            segment + part
            for segment in segments
            for part in slices
            if segment in always_listed or segment + part in rows
        )

    def _list_slices(self, over: Slicing) -> list[Key]:
        """With a calendar, also those without rows that lie between the others."""
        slices = set(self.slice_rows)
        if over.calendar and self.counts.spans:
            slices |= {(start,) for start in over.calendar.all_slices(self.counts.spans)}
        return groups.in_order(slices, [self.counts.orders.get(over.name, [])])

    def compare(
        self,
        name: Hashable,
        binning: str = VALUES,
        margin: Margin | None = None,
        keys: Keys | None = None,
    ) -> Comparison:
        """A column in each listed group, or in the `keys` that a `margin` makes of those."""
        column, keys = self.expected.columns[name], keys or self.keys
        if margin and binning == VALUES and not column.shared:
            binning = POOLED  # each segment has other bins, so their counts can't be added
        reference = column.binnings.get(binning, column.histogram)
        axis, binnings = reference.axis, self.counts.columns.get(name, {})
        if binning in binnings:
            observed = self._observed(name, binning, margin)
        else:  # it couldn't be counted
            observed = Histogram(WHOLE, axis, np.zeros((1, len(axis)), np.int64))

        if isinstance(axis, Support):  # a distribution, whose bins depend on the data
            rounding = self._observed(name, ROUNDING, margin) if ROUNDING in binnings else None
            axis, pair, tested = axis.compare(observed, rounding, keys, exact=self.counts.exact)
            return Comparison(name, keys, axis, pair, tested=tested)

        past = self.past(column.slices[binning]) if column.slices else None
        is_weighted = self._moments is not None
        whole = segments = None
        if margin and binning != VALUES:  # against the same mix of the reference's segments
            whole = reference.counts.sum(axis=0)
            if len(reference.keys) > 1:
                expected = _in_same_mix(reference, binnings[binning], margin, keys)
            else:
                expected = whole[np.newaxis].repeat(len(keys), axis=0)
            past = None if past is None else past.sum(axis=1, keepdims=True)
            is_weighted &= binning == POOLED
        else:
            if margin and reference.keys[0]:  # predictions differ by group, and add up as rows do
                reference = reference.project(margin)
            expected = _segment_counts(reference, keys)
            if past is not None and not column.shared:
                segments = _places(keys, Levels(0, len(reference.keys[0])), reference.keys)
        pair = Pair.of(observed.at(keys), expected, (self.counts.exact, column.exact))
        return Comparison(
            name,
            keys,
            axis,
            pair,
            observed.top,
            whole=whole,
            past=past,
            segments=segments,
            is_weighted=is_weighted,
        )

    def _observed(self, name: Hashable, binning: str, margin: Margin | None) -> Histogram:
        """The groups, or a margin of them. Weights are scaled to Kish's effective sample size."""
        counted: Histogram | Hashed = self.counts.columns[name][binning]
        moments = self._moments if binning in WEIGHED else None
        if margin and self.levels:
            counted, moments = counted.project(margin), moments and moments.project(margin)
        if isinstance(counted, Hashed):
            return counted.histogram()
        return in_effective_rows(counted, moments) if moments else counted

    def past(self, by_batch: Array) -> Array:
        """The batches of a history that tell what is usual. Rows without a key are no batch."""
        history = self.expected.history
        assert history
        return by_batch if len(history.usable) == len(history.batches) else by_batch[history.usable]

    def arrivals_of(self, keys: Keys) -> Array:
        """The place of each group's batch among those observed; -1 if it is several, or none."""
        if keys not in self._arrivals:
            places = Keys(self.observed.arrivals).places
            slices = (key[-1:] if self.over else () for key in keys)
            self._arrivals[keys] = np.array([places.get(key, -1) for key in slices], np.intp)
        return self._arrivals[keys]

    def margins(self) -> dict[Margin, Keys]:
        """The ways to take a column over all its segments: slice by slice, and whole."""
        margins = {}
        if self.over:
            by_slice = Margin(len(self.levels), keeps_slices=True)
            with_rows = (by_slice(key) for key in self._slices if self.slice_rows[key])
            margins[by_slice] = Keys(with_rows) if self.expected.by else self.keys
        whole = Margin(len(self.levels), keeps_slices=False)
        margins[whole] = Keys([self.everything]) if self.levels else WHOLE
        return margins

    @cached_property
    def sizes(self) -> tuple[Array, Array]:
        """The rows of each listed group, and those of its segment in the reference."""
        depth = len(self.expected.by)
        observed = [self.counts.rows[key] for key in self.keys]
        reference = [self.expected.sizes.get(key[:depth], 0) for key in self.keys]
        return np.array(observed), np.array(reference)

    @cached_property
    def reference_rows(self) -> float:
        return sum(self.expected.sizes.values())

    @cached_property
    def slice_rows(self) -> Counter[Key]:
        """The rows of each slice, over all its segments. Without `over` the only key is ()."""
        rows = Counter[Key]()
        for key, count in self.counts.rows.items():
            rows[key[len(self.expected.by) :]] += count
        return rows

    def places_in_margin(self, margin: Margin, keys: Keys) -> Array:
        """The place of each listed group among a margin's `keys`; -1 in a slice without rows."""
        return _places(self.keys, margin, keys)

    def mix(self, margin: Margin, keys: Keys) -> Comparison:
        """The segments themselves, as the values of a column."""
        by = self.expected.by
        segments = list(self.expected.sizes)
        sizes = list(self.expected.sizes.values())
        reference = segment_labels(segments, sizes)
        whole_rows = [math.ceil(size) for size in sizes]  # under weights they are fractions
        axis, _ = fit_column(segment_labels(segments, whole_rows), "values").segments()[()]

        rows, _ = self.sizes
        held = (rows > 0).nonzero()[0]
        labels = segment_labels([self.keys[at][: len(by)] for at in held.tolist()], rows[held])
        grouping = Grouping(keys, self.places_in_margin(margin, keys)[held])
        observed = Histogram.of(labels, axis, grouping)
        pair = Pair.of(observed.counts, np.tile(axis.count(reference), (len(keys), 1)))

        past = None
        if history := self.expected.history:
            bins = axis.index(reference)
            slices = self.past(history.rows)
            past = np.array([[bincount(bins, in_slice, len(axis))] for in_slice in slices])
        name = by[0] if len(by) == 1 else by
        return Comparison(name, keys, axis, pair, observed.top, past=past)

    def shape(
        self, scores: Array, *, one_column: bool, name: str
    ) -> "float | pd.Series[float] | pd.DataFrame":
        """Scores, column after column, as `df[cols]` would be, with a row for each key."""
        if not self.levels and one_column:
            return float(scores.item())
        columns = column_index(list(self.expected.columns))
        if not self.levels:
            return pd.Series(scores, index=columns, name=name, copy=False)
        table = scores.reshape(len(columns), len(self.keys)).T
        index = make_index(self.keys, self.levels)
        if one_column:
            return pd.Series(table[:, 0], index=index, name=next(iter(self.expected.columns)))
        return pd.DataFrame(table, index=index, columns=columns)


def segment_labels(keys: Sequence[Key], rows: Any) -> Labels:
    """Segments as the values of a column. With one key, a segment is that key's value."""
    code_of: dict[Any, int] = {None: -1}
    codes = []
    for key in keys:
        label = key[0] if len(key) == 1 else key
        codes.append(code_of.setdefault(label, len(code_of) - 1))
    labels = list(code_of)[1:]
    return Labels(scalars.MIXED if labels else None, labels, np.array(codes), np.array(rows))


def _places(keys: Keys, change: Callable[[Key], Key], among: Keys) -> Array:
    """The place of each key, once changed, among others; -1 if it isn't there."""
    changed, codes = rekey(keys, change)
    return find(changed, among)[codes]


def _segment_counts(reference: Histogram, keys: Keys) -> Array:
    """For each group, the reference's counts in its segment."""
    if reference.keys is keys:
        return reference.counts
    segments, codes = rekey(keys, Levels(0, len(reference.keys[0])))
    return reference.at(segments)[codes]


def _in_same_mix(reference: Histogram, observed: Histogram, margin: Margin, keys: Keys) -> Array:
    """The reference's segments weighted by their observed rows, at their effective sample size.

    All of the reference stands in for a segment that it lacks.
    """
    if not margin.keeps_slices:
        observed = observed.project(Levels(0, len(reference.keys[0])))
    counts = _segment_counts(reference, observed.keys)
    is_known = counts.sum(axis=1) > 0
    counts = np.where(is_known[:, np.newaxis], counts, reference.counts.sum(axis=0))

    # Where a group has n observed rows, each of the m in its segment weighs n / m.
    n = observed.counts.sum(axis=1)
    m = counts.sum(axis=1)
    places = _places(observed.keys, margin, keys)
    expected = np.zeros((len(keys), len(reference.axis)))
    np.add.at(expected, places, counts * (n / m)[:, np.newaxis])

    # Kish's size needs the squares of those weights. The unknown segments share one sample.
    all_rows = reference.counts.sum()
    squares = np.bincount(places, np.where(is_known, n * n / m, 0), len(keys))
    squares += np.bincount(places, np.where(is_known, 0, n), len(keys)) ** 2 / all_rows
    totals = expected.sum(axis=1)
    effective_rows = np.minimum(totals**2 / squares, all_rows)
    return np.asarray(expected * (effective_rows / totals)[:, np.newaxis])
