"""Line up the observed groups with the reference's segments, and shape the results."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ._core.axes import Axis, Key
from ._core.histogram import WHOLE, BySegment, Histogram, Keys, Levels, Top, axis_of, rekey
from ._core.kernels import Array
from ._core.measures import Pair, Scores
from ._core.support import Support
from ._expected import ROUNDING, Expected
from ._frames import groups
from ._frames.counting import VALUES, Counts, Over


@dataclass(frozen=True)
class Comparison:
    """One column's two sides, group by group."""

    column: Hashable
    keys: Keys
    axis: Axis | BySegment
    pair: Pair
    top: Top = field(default_factory=dict)
    tested: Pair | None = None
    """The counts on which chance is tested, if they are not those that are scored."""

    def axis_at(self, row: int) -> Axis:
        axis = axis_of(self.axis, self.keys[row])
        assert axis is not None
        return axis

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

    def __init__(self, expected: Expected, over: Over | None, counts: Counts) -> None:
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
        reference, keys = self.expected.columns[name], self.keys
        axis, views = reference.histogram.axis, self.counts.columns.get(name)
        if views is None:  # there were no rows to count
            views = {VALUES: Histogram(WHOLE, axis, np.zeros((1, len(axis)), dtype=np.int64))}
        observed, exact = views[VALUES], self.counts.exact
        if isinstance(axis, Support):
            axis, pair, tested = axis.meet(observed, views.get(ROUNDING), keys, exact=exact)
            return Comparison(name, keys, axis, pair, tested=tested)
        sides = observed.at(keys), expand(reference.histogram, keys)
        return Comparison(name, keys, axis, Pair.of(*sides, (exact, reference.exact)), observed.top)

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


def _index(labels: Sequence[Any], name: Hashable = None) -> "pd.Index[Any]":
    # Beside floats or NaN, large integers would be rounded; and Arrow refuses lone surrogates.
    types = set(map(type, labels))
    odd = str in types and any(isinstance(x, str) and not x.isprintable() for x in labels)
    dtype = object if odd or {int, float} <= types else None
    return pd.Index(labels, name=name, dtype=dtype, tupleize_cols=False)


def column_index(names: Sequence[Hashable]) -> "pd.Index[Any]":
    """Column names as a frame holds them: tuples of one length make a MultiIndex."""
    lengths = {len(name) if isinstance(name, tuple) else 0 for name in names}
    return pd.Index(names) if len(lengths) == 1 and 0 not in lengths else _index(names)


def make_index(keys: Sequence[Sequence[Any]], names: Sequence[Hashable]) -> "pd.Index[Any]":
    """An index with a level for each name, from keys in which None is a null."""
    levels = [
        _index([np.nan if key[level] is None else key[level] for key in keys], name)
        for level, name in enumerate(names)
    ]
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
