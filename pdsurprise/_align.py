"""Line up the observed groups with the reference's segments, and shape the results."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ._bins.auxiliary import Hashed
from ._bins.axes import Axis, Key
from ._bins.histogram import (
    WHOLE,
    BySegment,
    Grouping,
    Histogram,
    Keys,
    Levels,
    Top,
    axis_of,
    find,
    rekey,
)
from ._bins.measures import Pair, Scores
from ._bins.support import Support
from ._reference.expected import Expected
from ._reference.fit import fit_column
from ._reference.observe import Observed
from ._sources import groups
from ._sources.plan import POOLED, ROUNDING, VALUES, WEIGHTS, Counts, Slicing
from ._values import scalars
from ._values.column import Labels
from ._values.kernels import Array, bincount


class Total(Enum):
    ALL = "(all)"

    def __str__(self) -> str:
        return str(self.value)


ALL = Total.ALL
"""In a key, every segment or slice together."""


@dataclass(frozen=True, slots=True)
class Margin:
    """A change of keys that takes all segments together, and all slices unless it keeps them."""

    levels: int
    keeps_slices: bool

    def __call__(self, key: Key) -> Key:
        return (ALL,) * (self.levels - 1) + key[-1:] if self.keeps_slices else (ALL,) * self.levels


@dataclass
class Comparison:
    """One column's two sides, group by group."""

    column: Hashable
    keys: Keys
    axis: Axis | BySegment
    pair: Pair
    top: Top = field(default_factory=dict)
    tested: Pair | None = None
    """The counts on which chance is tested, if they are not those that are scored."""
    whole: Array | None = None
    """The reference's own counts, where `pair` has them in the observed mix of segments."""
    past: Array | None = None
    """With a history that tells what is usual, its counts by slice, segment and bin."""
    segments: Array | None = None
    """Each group's segment there, or -1. By default there is only one."""
    partner: Hashable = None
    """For a relation, the other column."""
    is_remixed: bool = False
    """Whether the reference's segments are weighted as the observed ones."""
    is_weighted: bool = False
    """Whether the observed counts are weights, which don't tell how many rows hold a label."""
    is_for_storage: bool = False
    """Whether its message will be stored, and so may tell no more than a summary does."""

    def axis_at(self, row: int) -> Axis:
        axis = axis_of(self.axis, self.keys[row])
        assert axis is not None
        return axis

    def names(self, row: int) -> list[str]:
        """The names of a group's bins. Groups with one axis share them."""
        axis = self.axis_at(row)
        if axis not in self._names:
            self._names[axis] = axis.names()
        return self._names[axis]

    @cached_property
    def _names(self) -> dict[Axis, list[str]]:
        return {}

    @cached_property
    def shares(self) -> list[Array]:
        """The observed and reference shares that PSI used, and its terms."""
        scores = Scores([self.pair])
        return [x.reshape(self.pair.observed.shape) for x in (*scores.filled, scores.psi_terms())]


def expand(histogram: Histogram, keys: Keys) -> Array:
    """The reference's counts that each of these groups meets: those of its segment."""
    if histogram.keys is keys:
        return histogram.counts
    segments, codes = rekey(keys, Levels(0, len(histogram.keys[0])))
    return np.asarray(histogram.at(segments)[codes])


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
        self.observed, self.weighed = observed, weighed
        self._arrivals: dict[Keys, Array] = {}
        if moments := counts.joint.get(WEIGHTS):  # the mix of the segments is by weight too
            total, squares = moments.counts.sum(axis=0)
            sizes = moments.counts[:, 0] * total / (squares or 1)
            counts = replace(
                counts, rows=Counter(dict(zip(moments.keys, sizes.tolist(), strict=True)))
            )
        self.expected, self.over, self.counts = expected, over, counts
        self.levels: list[Hashable] = [*expected.by, *([over.name] if over else [])]
        self.keys = self._list_keys() if self.levels else WHOLE

    def _list_keys(self) -> Keys:
        depth, counts, over = len(self.expected.by), self.counts, self.over
        orders = [counts.orders.get(name, []) for name in self.levels]
        slices: set[Key] = {key[depth:] for key in counts.rows} if over else {()}
        if over and over.calendar and counts.spans:
            slices |= {(start,) for start in over.calendar.all_slices(counts.spans)}
        parts = groups.in_order(slices, orders[depth:])
        if not depth:
            return Keys(parts)
        seen = {key[:depth] for key in counts.rows}
        always = set(self.expected.sizes) or seen
        segments = groups.in_order(always | seen, orders)
        groups.limit_groups(len(segments) * len(slices))
        return Keys(
            segment + part
            for segment in segments
            for part in parts
            if segment in always or segment + part in counts.rows
        )

    def compare(self, name: Hashable) -> Comparison:
        """A column in each group that is listed."""
        return self._meet(name, self.keys)

    def _sized(self, histogram: Histogram, margin: Margin | None = None) -> Histogram:
        """The groups or a pool of them. Weights are scaled to Kish's effective sample size."""
        moments = self.counts.joint.get(WEIGHTS)
        if margin and self.levels:
            histogram, moments = histogram.project(margin), moments and moments.project(margin)
        if moments is None:
            return histogram
        sums, squares = moments.at(histogram.keys).T
        factors = sums / np.where(squares > 0, squares, 1)
        top = {
            key: Counter(
                {x: rows * factors[histogram.keys.places[key]] for x, rows in labels.items()}
            )
            for key, labels in histogram.top.items()
        }
        return Histogram(
            histogram.keys, histogram.axis, histogram.counts * factors[:, np.newaxis], top
        )

    def _meet(self, name: Hashable, keys: Keys, margin: Margin | None = None) -> Comparison:
        reference, exact = self.expected.columns[name], self.counts.exact
        axis, binnings = reference.histogram.axis, self.counts.columns.get(name, {})
        if VALUES in binnings:
            observed = self._sized(binnings[VALUES], margin)
        else:
            observed = Histogram(WHOLE, axis, np.zeros((1, len(axis)), np.int64))
        if isinstance(axis, Support):
            rounding = self._sized(binnings[ROUNDING], margin) if ROUNDING in binnings else None
            axis, pair, tested = axis.meet(observed, rounding, keys, exact=exact)
            return Comparison(name, keys, axis, pair, tested=tested)
        # Predictions differ from group to group, so they are pooled as the data is.
        theirs = reference.histogram
        theirs = theirs.project(margin) if margin and theirs.keys[0] else theirs
        pair = Pair.of(observed.at(keys), expand(theirs, keys), (exact, reference.exact))
        past = self.past(reference.slices.get(VALUES))
        segments = None
        if past is not None and not reference.shared:
            found, codes = rekey(keys, Levels(0, len(self.expected.by)))
            segments = find(found, reference.histogram.keys)[codes]
        return Comparison(
            name,
            keys,
            axis,
            pair,
            observed.top,
            past=past,
            segments=segments,
            is_weighted=WEIGHTS in self.counts.joint,
        )

    def in_segments(self, name: Hashable, binning: str) -> Comparison:
        """A binning of a column in each group that is listed, against its segment's."""
        reference, keys = self.expected.columns[name], self.keys
        theirs, ours = reference.binnings[binning], self.counts.columns[name][binning]
        pair = Pair.of(ours.at(keys), expand(theirs, keys))
        found, codes = rekey(keys, Levels(0, len(theirs.keys[0])))
        past, segments = self.past(reference.slices.get(binning)), find(found, theirs.keys)[codes]
        return Comparison(name, keys, theirs.axis, pair, past=past, segments=segments)

    def past(self, slices: Array | None) -> Array | None:
        """Of a history's counts, those that tell what is usual."""
        history = self.expected.history
        return None if slices is None or history is None else slices[history.usable]

    def arrivals_of(self, keys: Keys) -> Array:
        """The place of each group's batch among those observed; -1 if it is several, or none."""
        if keys not in self._arrivals:
            places = Keys(self.observed.arrivals).places
            slices = (key[-1:] if self.over else () for key in keys)
            self._arrivals[keys] = np.array([places.get(key, -1) for key in slices], np.intp)
        return self._arrivals[keys]

    def margins(self) -> dict[Margin, Keys]:
        """The ways to take a column over all its segments: slice by slice, and whole."""
        levels, present = len(self.levels), Keys(key for key in self.keys if self.counts.rows[key])
        margins = {}
        if self.over:
            margin = Margin(levels, keeps_slices=True)
            ordered = groups.in_order(
                rekey(present, Levels(-1))[0], [self.counts.orders.get(self.over.name, [])]
            )
            margins[margin] = Keys(map(margin, ordered)) if self.expected.by else self.keys
        whole = Margin(levels, keeps_slices=False)
        return margins | {whole: Keys([whole(())]) if levels else WHOLE}

    def pooled(self, name: Hashable, binning: str, margin: Margin, keys: Keys) -> Comparison:
        """A binning of a column over all its segments, against the same mix of the reference's."""
        reference, binnings = self.expected.columns[name], self.counts.columns[name]
        if binning == VALUES and reference.shared:
            return self._meet(name, keys, margin)
        binning = POOLED if binning == VALUES else binning
        theirs, observed = reference.binnings[binning], binnings[binning]
        if binning == POOLED:
            ours = self._sized(observed, margin)
        else:
            ours = observed.project(margin) if self.levels else observed
        ours = ours.histogram() if isinstance(ours, Hashed) else ours
        counts = theirs.counts.sum(axis=0, keepdims=True).repeat(len(keys), axis=0)
        if len(theirs.keys) > 1:
            counts = _in_same_mix(theirs, observed, margin, keys)
        pair = Pair.of(ours.at(keys), counts, (self.counts.exact, False))
        past, whole = self.past(reference.slices.get(binning)), theirs.counts.sum(axis=0)
        past = None if past is None else past.sum(axis=1, keepdims=True)
        return Comparison(
            name,
            keys,
            theirs.axis,
            pair,
            ours.top,
            whole=whole,
            past=past,
            is_weighted=binning == POOLED and WEIGHTS in self.counts.joint,
            is_remixed=len(theirs.keys) > 1,
        )

    @cached_property
    def sizes(self) -> tuple[Array, Array]:
        """The rows of each listed group, and those of its segment in the reference."""
        depth, theirs = len(self.expected.by), self.expected.sizes
        ours = np.array([self.counts.rows[key] for key in self.keys])
        return ours, np.array([theirs.get(key[:depth], 0) for key in self.keys])

    def places_in_margin(self, margin: Margin, keys: Keys) -> Array:
        """The place of each listed group among a pool's keys; -1 in a slice without rows."""
        pooled, codes = rekey(self.keys, margin)
        return np.asarray(find(pooled, keys)[codes])

    def mix(self, margin: Margin, keys: Keys) -> Comparison:
        """The segments themselves, as the values of a column."""
        by, sizes, rows = self.expected.by, self.expected.sizes, self.sizes[0]
        theirs = segment_labels(list(sizes), [*sizes.values()])
        whole_rows = segment_labels(list(sizes), [math.ceil(size) for size in sizes.values()])
        axis = fit_column(whole_rows, "values").segments()[()][0]
        counts = axis.count(theirs)
        past = self.past(self.expected.history.rows if self.expected.history else None)
        if past is not None:
            past = np.array([[bincount(axis.index(theirs), row, len(axis))] for row in past])
        held = (rows > 0).nonzero()[0]
        ours = segment_labels([self.keys[at][: len(by)] for at in held.tolist()], rows[held])
        observed = Histogram.of(
            ours, axis, Grouping(keys, self.places_in_margin(margin, keys)[held])
        )
        pair = Pair.of(observed.counts, np.tile(counts, (len(keys), 1)))
        return Comparison(by[0] if len(by) == 1 else by, keys, axis, pair, observed.top, past=past)

    def shape(
        self, scores: Array, *, one_column: bool, name: str
    ) -> "float | pd.Series[float] | pd.DataFrame":
        """Scores, column after column, as `df[cols]` would be, with a row for each key."""
        if not self.levels and one_column:
            return float(scores.item())
        columns = column_index(list(self.expected.columns))
        if not self.levels:
            return pd.Series(scores, index=columns, name=name)
        table = scores.reshape(len(columns), len(self.keys)).T
        index = make_index(self.keys, self.levels)
        if one_column:
            return pd.Series(table[:, 0], index=index, name=next(iter(self.expected.columns)))
        return pd.DataFrame(table, index=index, columns=columns)


def segment_labels(keys: Sequence[Key], rows: Any) -> Labels:
    """Segments as the values of a column."""
    places: dict[Any, int] = {None: -1}
    codes = [places.setdefault(key[0] if len(key) == 1 else key, len(places) - 1) for key in keys]
    kind = scalars.MIXED if len(places) > 1 else None
    return Labels(kind, list(places)[1:], np.array(codes), np.array(rows))


def _in_same_mix(reference: Histogram, observed: Histogram, margin: Margin, keys: Keys) -> Array:
    """The reference's segments weighted by their observed rows, at their effective sample size.

    All of the reference stands in for a segment that it lacks.
    """
    depth = len(reference.keys[0])
    if not margin.keeps_slices:
        observed = observed.project(Levels(0, depth))
    counts = expand(reference, observed.keys)
    known = counts.sum(axis=1) > 0
    counts = np.where(known[:, np.newaxis], counts, reference.counts.sum(axis=0))
    n, m = observed.counts.sum(axis=1), counts.sum(axis=1)
    pooled, codes = rekey(observed.keys, margin)
    places = find(pooled, keys)[codes]
    expected = np.zeros((len(keys), len(reference.axis)))
    np.add.at(expected, places, counts * (n / m)[:, np.newaxis])
    spread = np.bincount(places, n * n / m * known, len(keys))
    spread += np.bincount(places, n * ~known, len(keys)) ** 2 / reference.counts.sum()
    size = np.minimum(expected.sum(axis=1) ** 2 / spread, reference.counts.sum())
    return np.asarray(expected * (size / expected.sum(axis=1))[:, np.newaxis])


def _index(labels: Sequence[Any], name: Hashable = None) -> "pd.Index[Any]":
    # Beside floats or NaN, large integers would be rounded; and Arrow refuses lone surrogates.
    types = set(map(type, labels))
    odd = str in types and any(isinstance(x, str) and not x.isprintable() for x in labels)
    dtype = object if odd or {int, float} <= types else None
    return pd.Index(labels, name=name, dtype=dtype, tupleize_cols=False)


_text_index = lru_cache(maxsize=8)(_index)  # a guard meets the same columns again and again


def column_index(names: Sequence[Hashable]) -> "pd.Index[Any]":
    """Column names as a frame holds them: tuples of one length make a MultiIndex."""
    if {*map(type, names)} == {str}:
        return _text_index(tuple(names)).copy()
    lengths = {len(name) if isinstance(name, tuple) else 0 for name in names}
    return pd.Index(names) if len(lengths) == 1 and 0 not in lengths else _index(names)


def make_index(keys: Sequence[Sequence[Any]], names: Sequence[Hashable]) -> "pd.Index[Any]":
    """An index with a level for each name, from keys in which None is a null."""
    levels = [
        _index([np.nan if key[level] is None else key[level] for key in keys], name)
        for level, name in enumerate(names)
    ]
    if len(levels) == 1:
        return levels[0]
    # from_arrays would sort tuples among text, such as the keys of `by` among columns, and warn.
    coded: list[Any] = [
        pd.Categorical(
            x, x.dropna().unique() if x.dtype == object and tuple in map(type, x) else None
        )
        for x in levels
    ]
    return pd.MultiIndex([x.categories for x in coded], [x.codes for x in coded], names=[*names])
