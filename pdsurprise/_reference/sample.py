"""One column's reference, fitted on rows or on a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from .._arrays import kernels
from .._arrays.kernels import Ladder, Ranks
from .._arrays.measures import Counts
from .._bins.grid import Grid, fit_grid, ranks_with_grid
from .._bins.labels import Census, LabelBins
from .._bins.numbers import NumberBins, fit_numbers, given_edges, wanted_ranks
from .._bins.tally import NamedBins, PresenceBins, Tally
from .._values import scalars, spelling
from .._values.values import Labels, Numbers, Values, is_numeric

Spec = int | tuple[Any, ...] | Literal["values"] | None
"""One column's `bins`: a number of them, canonical edges, "values", or the default."""

Bins = NumberBins | LabelBins | PresenceBins

_PARTS = 10**12  # probabilities become counts of this many rows, to find their quantiles


class Pair(NamedTuple):
    """Both sides of one comparison, in the same bins."""

    bins: Bins | NamedBins
    observed: Counts
    reference: Counts
    strays: Any = None
    test: "Pair | None" = None
    """The counts on which chance is tested, if these bins were chosen by looking at the data."""


class Pools(NamedTuple):
    """What the surprise of a pooled label needs."""

    counts: Sequence[float]
    """The rows of each kept label that has no bin of its own."""
    rare_labels: int


@dataclass(slots=True)
class Sample:
    """A reference as bins and counts, without its rows."""

    bins: Bins
    counts: Sequence[float]
    exact: bool = False
    detail: Grid | Pools | None = None

    def tally(self, values: Values) -> Tally:
        return self.bins.count(values)

    def side(self) -> Counts:
        bins = self.bins
        if isinstance(bins, LabelBins) and not bins.many and not self.exact:
            singles = self.counts[: bins.own].count(1)
            if singles:
                return Counts(self.counts, False, (bins.rest, singles))
        return Counts(self.counts, self.exact)

    def pair(self, tally: Tally, *, exact: bool = False) -> Pair:
        return Pair(self.bins, Counts(tally.counts, exact), self.side(), tally.strays)

    def presence(self) -> "Sample":
        """The same reference, comparing only the share of nulls."""
        counts = [sum(self.counts[:-1]), self.counts[-1]]
        return Sample(PresenceBins(self.bins.kind), counts, self.exact)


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


def ranks_for(spec: int | None, *, detail: bool) -> Ranks:
    return partial(ranks_with_grid if detail else wanted_ranks, spec)


def label_model(census: Census, kind: str, spec: Spec) -> tuple[LabelBins, Pools]:
    if census.is_many and spec != "values" and kind in (scalars.TEXT, scalars.MIXED):
        spelling.refuse_measurements(census.examples)
    return _label_model(census.kept(), census.distinct, kind, many=census.is_many)


def _label_model(
    kept: list[tuple[Any, float]], distinct: int, kind: str, *, many: bool
) -> tuple[LabelBins, Pools]:
    bins = LabelBins(kind, [label for label, _ in kept], many=many)
    return bins, Pools([count for _, count in kept[bins.own :]], distinct - len(kept))


def number_model(
    ladder: Ladder, spec: int | None, kind: str, zone: str | None, whole: bool | None
) -> tuple[NumberBins, Grid | None]:
    """The bins and, if told whether the numbers are whole, the grid."""
    bins = fit_numbers(ladder, spec, kind, zone)
    return bins, None if whole is None else fit_grid(ladder, bins, whole=whole)


def _ladder(numbers: Numbers, ranks: Ranks, *, exact: bool) -> Ladder:
    if numbers.weights is None:
        ladder = kernels.select(numbers.countable(), ranks)
    else:
        weights = np.ceil(numbers.weights * _PARTS) if exact else numbers.weights
        ladder = kernels.tabulate(numbers.array, weights)
    if numbers.scale == 1:
        return ladder
    return ladder._replace(values=[value * numbers.scale for value in ladder.values])


def fit_sample(
    values: Values, spec: Spec = None, *, exact: bool = False, detail: bool = False
) -> Sample:
    """Fit bins on the values and count them. `detail` adds the grid that rows' surprise needs."""
    if values.kind is None or (not isinstance(spec, int | None) and values.example() is None):
        return Sample(PresenceBins(), [0, values.rows], exact)
    numeric = is_numeric(values) or (exact and isinstance(spec, int) and values.kind == "number")
    if not wants_numbers(values.kind, spec, numeric=numeric):
        return _fit_labels(values.as_labels(), spec, exact=exact)

    numbers = values.as_numbers()
    if isinstance(spec, tuple):
        bins = given_edges(spec, numbers.kind, numbers.zone)
        return Sample(bins, bins.count(numbers).counts, exact)
    assert spec != "values"
    ladder = _ladder(numbers, ranks_for(spec, detail=detail), exact=exact)
    if not (ladder.size or ladder.negative_infinities or ladder.positive_infinities):
        return Sample(PresenceBins(), [0, values.rows], exact)
    whole = numbers.is_whole() if detail and not exact else None
    bins, grid = number_model(ladder, spec, numbers.kind, numbers.zone, whole)
    # A loose edge takes in the values around it, which only counting finds, unless all are whole.
    known = not exact and (not bins.loose or numbers.array.dtype.kind in "iu")
    counts = bins.count_ladder(ladder, numbers.rows) if known else bins.count(numbers).counts
    return Sample(bins, counts, exact, grid)


def _fit_labels(labels: Labels, spec: Spec, *, exact: bool) -> Sample:
    census, kind = Census.of(labels, whole=exact), str(labels.kind)
    if exact:
        bins, pools = _label_model(census.common, census.distinct, kind, many=False)
    else:
        bins, pools = label_model(census, kind, spec)
    if exact or bins.many:
        return Sample(bins, bins.count(labels).counts, exact, pools)
    return Sample(bins, [*(count for _, count in census.common), 0, labels.nulls], False, pools)
