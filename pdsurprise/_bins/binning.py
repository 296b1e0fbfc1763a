"""From a column to a summary, and from a summary to an axis. Every engine shares the second."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from operator import itemgetter, mod
from typing import Any, Literal, NamedTuple

import numpy as np

from .._constants import FEW, KEPT_ROWS, MANY_SINGLES, MOST_KEPT
from .._values import scalars, spelling
from .._values.column import Column, Labels, checksums, is_numeric, total, without_nulls
from .._values.kernels import Array, rows_at_rank
from .._values.order import OrderStatistics, select, tabulate
from .._values.scalars import NUMBER
from . import blur
from .axes import Axis, Categories, Edges, Presence
from .listed import Listed, Listing
from .quantiles import count_from_order, fit_codes, fit_edges, given_edges, ranks_for

Spec = int | tuple[Any, ...] | Listing | Literal["values"] | None
"""One column's `bins`: a number of them, canonical edges, the bins, "values", or the default."""

_EXAMPLES = 100
_PARTS = 10**12  # probabilities become counts of this many rows, to find their quantiles


class LabelCounts(NamedTuple):
    """What fitting needs to know of a column's labels. Those of disjoint labels merge."""

    common: dict[Any, float]
    """Every label that could be kept, with its count: commonest first, then by text."""
    distinct: int
    singles: int
    present: float
    examples: list[Any]
    """A few labels, the same however the rows are ordered or partitioned."""

    @classmethod
    def of(cls, column: Labels, counts: Array, *, keep_all: bool = False) -> "LabelCounts":
        labels = column.labels
        if keep_all or len(labels) <= FEW:
            common = dict(zip(labels, counts.tolist(), strict=True))
        else:  # those with enough rows, of which ties may leave more than can be kept
            least = max(KEPT_ROWS, rows_at_rank(counts, MOST_KEPT - 1))
            common = {labels[at]: counts[at].item() for at in (counts >= least).nonzero()[0]}
        ranked = commonest_first(common, None if keep_all else MOST_KEPT)
        examples = labels if len(labels) <= _EXAMPLES else _examples(labels, column.hashes())
        singles = int(np.count_nonzero(counts == 1))
        return cls(ranked, len(labels), singles, counts.sum().item(), examples)

    @property
    def is_many(self) -> bool:
        return self.distinct > FEW or self.singles >= MANY_SINGLES

    def merge(self, other: "LabelCounts") -> "LabelCounts":
        examples = self.examples + other.examples
        if len(examples) > _EXAMPLES:
            examples = _examples(examples, checksums(examples))
        return LabelCounts(
            commonest_first(self.common | other.common, MOST_KEPT),
            self.distinct + other.distinct,
            self.singles + other.singles,
            self.present + other.present,
            examples,
        )


def commonest_first(counts: Mapping[Any, float], most: int | None = None) -> dict[Any, float]:
    """Equal counts go by their labels' text, so that the order of the rows doesn't matter."""
    is_text = {*map(type, counts)} == {str}
    items = sorted(counts.items(), key=itemgetter(0) if is_text else _as_text)
    items.sort(key=itemgetter(1), reverse=True)  # which keeps the order of equals
    return dict(items[:most])


def _as_text(item: tuple[Any, float]) -> tuple[str, bool]:
    return scalars.text(item[0]), not isinstance(item[0], str)


def _examples(labels: list[Any], hashes: Array) -> list[Any]:
    """The labels with the least hashes, and any that keep them from being read as numbers."""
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
    """Whether these are plain whole numbers."""

    @property
    def may_hold_ids(self) -> bool:
        order = self.values
        return (
            self.kind == NUMBER and isinstance(order, OrderStatistics) and blur.may_hold_ids(order)
        )


def wants_numbers(kind: str | None, spec: Spec, *, numeric: bool) -> bool:
    """Whether a column is binned as numbers, given whether it would be by default."""
    if spec is None or isinstance(spec, int):  # one number serves a frame, whose labels stay labels
        return numeric
    if spec == "values" or isinstance(spec, Listing):
        return False
    if not scalars.has_order(kind):
        raise TypeError(
            f"bins gives edges, but it holds {scalars.in_words(str(kind))}. Give edges to the "
            "columns of numbers alone, as bins={column: edges}."
        )
    return True


def summarise(
    column: Column, spec: Spec, *, exact: bool = False, grid: bool = False, row: float = 1.0
) -> Summary:
    """The summary of values in memory, whose weights may be `exact` probabilities."""
    rows = total(column)
    by_rank = spec is None or isinstance(spec, int)
    # Finding quantiles shows whether there are only nulls. Other bins must look.
    if column.kind is None or (not by_rank and column.example() is None):
        return Summary(None, rows)
    if isinstance(spec, Listing):
        return Summary(column.kind, rows)

    # The numbers in a table of probabilities are labels, unless a number of bins is asked for.
    numeric = is_numeric(column) or (exact and isinstance(spec, int) and column.kind == NUMBER)
    if not wants_numbers(column.kind, spec, numeric=numeric):
        labels = column.as_labels()
        counts = LabelCounts.of(labels, labels.counts()[1:], keep_all=exact)
        return Summary(labels.kind, rows, counts)

    numbers = column.as_numbers()
    if not (spec is None or isinstance(spec, int)):  # the edges are given
        return Summary(numbers.kind, rows, None, numbers.zone, numbers.is_whole())
    if numbers.weights is None:
        order = select(numbers.countable(), ranks_for(spec, grid=grid))
    else:
        present = without_nulls(numbers)
        weights = np.ceil(present.weights * _PARTS) if exact else present.weights
        order = tabulate(present.array, weights, row)
    if numbers.scale != 1:
        order = order._replace(values=[value * numbers.scale for value in order.values])
    if not (order.size or order.negative_infinities or order.positive_infinities):
        return Summary(None, rows)
    # A fraction among the few order statistics saves a pass over the rows.
    whole = not any(map(mod, order.values, repeat(1))) and numbers.is_whole()
    return Summary(numbers.kind, rows, order, numbers.zone, whole)


class Fitted(NamedTuple):
    axis: Axis
    counts: Array
    """Those that the summary tells."""
    final: bool = True
    """If not, the rows must be counted."""


def fit_axis(
    summary: Summary, spec: Spec, exact: bool = False, order: Sequence[Any] | None = None
) -> Fitted:
    """`order` lists the labels as their bins are to stand, if they are few."""
    kind, rows, values = summary[:3]
    if isinstance(spec, Listing):
        listed = Listed(spec)
        listed.require_kind(kind)
        return Fitted(listed, np.zeros(len(listed)), final=False)
    if kind is None:
        return Fitted(Presence(), np.array([0, rows]))
    if isinstance(values, LabelCounts):
        return _fit_labels(kind, rows, values, spec, exact, order)
    if values is None:  # the edges are given
        assert isinstance(spec, tuple)
        edges = given_edges(spec, kind, summary.zone, whole=summary.whole)
        return Fitted(edges, np.zeros(len(edges)), final=False)
    assert spec is None or isinstance(spec, int)
    edges, final = fit_edges(values, spec, kind, summary.zone, whole=summary.whole)
    if summary.may_hold_ids:
        edges, final = blur.blurred_edges(edges, values), False
    return Fitted(edges, count_from_order(edges, values, rows), final and not exact)


def codes_of(summary: Summary, spec: Spec) -> Edges | None:
    """The axis on which the verdict watches dozens of whole numbers one by one."""
    order = summary.values
    if spec is not None or not isinstance(order, OrderStatistics):
        return None
    codes = fit_codes(order, str(summary.kind))
    return blur.blurred_edges(codes, order) if codes and summary.may_hold_ids else codes


def _fit_labels(
    kind: str,
    rows: float,
    labels: LabelCounts,
    spec: Spec,
    exact: bool,
    order: Sequence[Any] | None,
) -> Fitted:
    many = labels.is_many and not exact
    if many and spec != "values" and kind in (scalars.TEXT, scalars.MIXED):
        spelling.refuse_measurements(labels.examples)

    common = labels.common
    kept = [label for label in common if common[label] >= KEPT_ROWS] if many else list(common)
    if order and len(kept) <= FEW:
        kept.sort(key=lambda label: order.index(label) if label in order else len(order))
    axis = Categories(kind, kept, many=many)

    # Only counting tells how the labels without a bin spread. Until then, the last bin has them.
    in_own_bins = [common[label] for label in kept[: axis.named]]
    empty = [0] * (axis.missing - axis.named - 1)
    others = labels.present - sum(in_own_bins)
    nulls = rows - labels.present
    return Fitted(axis, np.array([*in_own_bins, *empty, others, nulls]), not (exact or many))
