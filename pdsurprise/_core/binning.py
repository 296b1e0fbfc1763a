"""From a column to a summary, and from a summary to an axis. Every engine shares the second."""

import math
import sys
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np

from . import errors, kernels, scalars, spelling
from .axes import Axis, Categories, Edges, Presence
from .column import Column, Labels, checksums, is_numeric, total, without_nulls
from .constants import (
    BINS,
    FEW,
    FLOAT32,
    GRID_CELLS,
    KEPT_ROWS,
    MANY_SINGLES,
    MOST_KEPT,
    REPEATED_ROWS,
    ROWS_A_VALUE,
    TAIL_ROWS,
)
from .kernels import Array, OrderStatistics, Ranks
from .scalars import NUMBER, Number

Spec = int | tuple[Any, ...] | Literal["values"] | None
"""One column's `bins`: a number of them, canonical edges, "values", or the default."""

_EXAMPLES = 100
_PARTS = 10**12  # probabilities become counts of this many rows, to find their quantiles
_LARGEST = sys.float_info.max


class LabelCounts(NamedTuple):
    """What fitting needs to know of a column's labels. Those of disjoint labels merge."""

    common: list[tuple[Any, float]]
    """Every label that could be kept, with its count: commonest first, then by text."""
    distinct: int
    singles: int
    examples: list[Any]
    """A few labels, the same however the rows are ordered or partitioned."""

    @classmethod
    def of(cls, column: Labels, counts: Array, *, keep_all: bool = False) -> "LabelCounts":
        labels = column.labels
        common: Iterable[tuple[Any, float]]
        if keep_all or len(labels) <= FEW:
            common = zip(labels, counts.tolist(), strict=True)
        else:
            least = KEPT_ROWS
            if len(labels) > MOST_KEPT:
                least = max(least, np.partition(counts, -MOST_KEPT)[-MOST_KEPT])
            common = ((labels[at], counts[at].item()) for at in (counts >= least).nonzero()[0])
        ranked = commonest_first(common)[: None if keep_all else MOST_KEPT]
        examples = labels if len(labels) <= _EXAMPLES else _examples(labels, column.hashes())
        return cls(ranked, len(labels), int(np.count_nonzero(counts == 1)), examples)

    @property
    def is_many(self) -> bool:
        return self.distinct > FEW or self.singles >= MANY_SINGLES

    def merge(self, other: "LabelCounts") -> "LabelCounts":
        examples = self.examples + other.examples
        return LabelCounts(
            commonest_first(self.common + other.common)[:MOST_KEPT],
            self.distinct + other.distinct,
            self.singles + other.singles,
            examples if len(examples) <= _EXAMPLES else _examples(examples, checksums(examples)),
        )


def commonest_first(counts: Iterable[tuple[Any, float]]) -> list[tuple[Any, float]]:
    return sorted(
        counts,
        key=lambda item: (
            (-item[1], item[0], 0)
            if isinstance(item[0], str)
            else (-item[1], scalars.text(item[0]), 1)
        ),
    )


def _examples(labels: list[Any], hashes: Array) -> list[Any]:
    some = [labels[at] for at in hashes.argpartition(_EXAMPLES)[:_EXAMPLES]]
    return list(dict.fromkeys(some + spelling.obstacles(labels, some)))


class Summary(NamedTuple):
    """All that fitting may know of one column in one segment. Only nulls have no kind."""

    kind: str | None
    rows: float
    values: OrderStatistics | LabelCounts | None = None
    """None if there is nothing to fit: the column is all null, or its edges are given."""
    zone: str | None = None
    whole: bool = False
    """Whether the numbers are known to be whole."""


def wants_numbers(kind: str | None, spec: Spec, *, numeric: bool) -> bool:
    """Whether a column is binned as numbers, given whether it would be by default."""
    if spec is None or spec == "values":
        return numeric and spec is None
    if isinstance(spec, int):  # one number serves a whole frame, whose labels stay labels
        return numeric
    if not scalars.has_order(kind):
        raise TypeError(
            f"bins gives edges, but it holds {scalars.in_words(str(kind))}. Give edges to the "
            "columns of numbers alone, as bins={column: edges}."
        )
    return True


def summarise(column: Column, spec: Spec, *, exact: bool = False, grid: bool = False) -> Summary:
    """The summary of values in memory, whose weights may be `exact` probabilities."""
    rows = total(column)
    if column.kind is None or (not isinstance(spec, int | None) and column.example() is None):
        return Summary(None, rows)
    numeric = is_numeric(column) or (exact and isinstance(spec, int) and column.kind == NUMBER)
    if not wants_numbers(column.kind, spec, numeric=numeric):
        labels = column.as_labels()
        return Summary(
            labels.kind, rows, LabelCounts.of(labels, labels.counts()[1:], keep_all=exact)
        )

    numbers = column.as_numbers()
    if not isinstance(spec, int | None):
        return Summary(numbers.kind, rows, None, numbers.zone)
    if numbers.weights is None:
        order = kernels.select(numbers.countable(), ranks_for(spec, grid=grid))
    else:
        present = without_nulls(numbers)
        weights = np.ceil(present.weights * _PARTS) if exact else present.weights
        order = kernels.tabulate(present.array, weights)
    if not (order.size or order.negative_infinities or order.positive_infinities):
        return Summary(None, rows)
    if numbers.scale != 1:
        order = order._replace(values=[value * numbers.scale for value in order.values])
    whole = (grid or numbers.array.dtype.kind in "iu") and numbers.is_whole()
    return Summary(numbers.kind, rows, order, numbers.zone, whole)


def quantile_ranks(size: int, parts: int) -> list[int]:
    """The ranks ceil(k size / parts) for k from 1 to parts: numpy's `inverted_cdf`."""
    return [-(-k * size // parts) for k in range(1, parts + 1)]


def grid_ranks(size: int) -> list[int]:
    """The ranks of the edges of a density's grid."""
    cells = min(GRID_CELLS, max(1, round(math.sqrt(size))))
    ranks = {1, *quantile_ranks(size, cells)}
    # Density falls fastest in the tails, so the outer cells are cut again and again.
    rows = size // cells // 3
    while rows >= TAIL_ROWS:
        ranks |= {rows, size - rows}
        rows //= 3
    return sorted(ranks)


def ranks_for(bins: int | None, *, grid: bool) -> Ranks:
    """The order statistics that fitting will look up."""
    return partial(_ranks, bins or BINS, grid)


@lru_cache(maxsize=1024)
def _ranks(parts: int, grid: bool, size: int) -> Array:
    ranks = {1, (size + 1) // 2, *quantile_ranks(size, parts)}
    return np.array(sorted(ranks.union(grid_ranks(size)) if grid else ranks))


def fit_axis(summary: Summary, spec: Spec, *, exact: bool = False) -> tuple[Axis, Array | None]:
    """The axis and, if the summary is enough to tell them, the counts on it."""
    kind, rows, values = summary[:3]
    if kind is None:
        return Presence(), np.array([0, rows])
    if isinstance(values, LabelCounts):
        axis = _fit_categories(values, kind, spec, exact=exact)
        if exact or axis.many:
            return axis, None
        counts = [count for _, count in values.common]
        return axis, np.array([*counts, 0, rows - sum(counts)])
    if values is None:
        assert isinstance(spec, tuple)
        return given_edges(spec, kind, summary.zone), None
    assert isinstance(spec, int | None)
    edges = _fit_edges(values, spec, kind, summary.zone)
    # Only counting finds the values within an edge's tolerance, unless all are whole.
    if exact or (edges.tolerances and not summary.whole):
        return edges, None
    return edges, _count_from_order(edges, values, rows)


def _fit_categories(labels: LabelCounts, kind: str, spec: Spec, *, exact: bool) -> Categories:
    many = labels.is_many and not exact
    if many and spec != "values" and kind in (scalars.TEXT, scalars.MIXED):
        spelling.refuse_measurements(labels.examples)
    kept = [label for label, count in labels.common if count >= KEPT_ROWS or not many]
    return Categories(kind, kept, many=many)


def float32_tolerances(values: Iterable[Number], kind: str) -> dict[Number, float]:
    """How near to each repeated value still matches it. A whole number never matches another."""
    if kind != NUMBER:
        return {}
    return {x: abs(x) * FLOAT32 for x in values if x % 1 or 0 < abs(x) < 2**21}


def _fit_edges(order: OrderStatistics, bins: int | None, kind: str, zone: str | None) -> Edges:
    """Quantile bins, a bin for each common value, and the two far bins."""
    size, values, below, upto = order[:4]
    if not size:
        return Edges(kind, [], far=(-_LARGEST, _LARGEST))
    if bins is None and order.complete and len(values) <= min(FEW, size / ROWS_A_VALUE):
        steps: Sequence[int] = range(len(values))
        own = set(values)
    else:
        parts = bins or BINS
        steps = [bisect_left(upto, rank) for rank in quantile_ranks(size, parts)]
        enough = max(REPEATED_ROWS, size / parts)
        own = {values[step] for step in steps if upto[step] - below[step] >= enough}
        if values[-1] not in own:
            steps = steps[:-1]
    edges = list(dict.fromkeys([values[step] for step in steps]))

    low, median, high = values[0], order.at((size + 1) // 2), values[-1]
    if max(-low, high) >= 2**51:  # whole floats this large must add up as integers do
        low, median, high = map(scalars.canonical, (low, median, high))
    far = (max(low - (median - low), -_LARGEST), min(high + (high - median), _LARGEST))

    repeated = own | {values[step] for step in (0, *steps, -1) if upto[step] - below[step] > 1}
    tolerances = repeated and float32_tolerances(repeated & {*edges, *far}, kind)
    return Edges(kind, edges, own, far, zone, tolerances or None)


def _count_from_order(axis: Edges, order: OrderStatistics, rows: float) -> Array:
    upto: list[float] = [0]
    for value, above in axis.cuts:
        step = bisect_left(order.values, value)
        if step == len(order.values):
            finite = order.size
        elif above or order.values[step] != value:
            finite = order.below[step]
        else:
            finite = order.upto[step]
        upto.append(finite + order.negative_infinities)
    present = order.size + order.negative_infinities + order.positive_infinities
    totals = np.array([*upto, present, rows])
    return np.asarray(totals[1:] - totals[:-1])


def given_edges(edges: Sequence[Any], kind: str, zone: str | None) -> Edges:
    """Bins between the user's edges, which are canonical values."""
    for edge in edges:
        if not errors.kinds_agree(scalars.kind_of(edge), kind, as_labels=False):
            raise TypeError(
                f"bins must be edges of the column's own kind, {scalars.in_words(kind)}; "
                f"got {scalars.quote(edge)}."
            )
    return Edges(kind, [scalars.to_number(edge) for edge in edges], zone=zone)
