"""A distribution as probabilities on an axis."""

import math
from collections import Counter
from typing import Any

import numpy as np

from . import scalars
from .axes import MISSING, Axis, Bin, Edges, Role
from .binning import Spec, given_edges
from .column import Column, Labels, Numbers
from .constants import BINS, FAR_TAIL, FEW
from .distribution import TINY, Distribution, real_numbers
from .histogram import BySegment, Histogram, Keys, stack
from .kernels import Array
from .measures import Pair
from .scalars import NUMBER

_FEW_UNSEEN_ROWS = 3
_STRAY_FRACTIONS = 0.1  # of the rows: imputed means, say, among rounded values
_WIDE = 4  # units from the first decile to the last, beyond which rounding loses little


class Support(Axis):
    """A distribution's quantile and far bins, then one of impossible values."""

    kind = NUMBER

    def __init__(self, distribution: Distribution, spec: Spec = None) -> None:
        if spec == "values" and not distribution.discrete:
            raise ValueError(
                "bins='values' needs a discrete distribution: a continuous one gives each value "
                "a probability of 0. Pass a number of bins, or edges."
            )
        self.distribution = distribution
        if isinstance(spec, tuple):
            self.edges = given_edges(spec, NUMBER, None)
        else:
            self.edges = _quantile_bins(distribution, spec if isinstance(spec, int) else BINS)
        self.impossible = self.edges.missing
        if distribution.discrete and spec in (None, "values"):
            self.unnamed = np.arange(len(self)) < self.missing
        self.shares = self._shares(rounded=False)
        self.rounding = None
        can_round = self.edges.far and not distribution.discrete
        if can_round and np.ptp(distribution.quantiles(np.array([0.1, 0.9]))) >= _WIDE:
            self.rounding, self._rounded = Rounding(), self._shares(rounded=True)

    def _shares(self, *, rounded: bool) -> Array:
        return np.append(self.distribution.shares(self.edges, rounded=rounded), [0.0, 0.0])

    def __len__(self) -> int:
        return len(self.edges) + 1

    def bins(self) -> list[Bin]:
        return [*self.edges.bins()[:-1], Bin("impossible values", Role.UNSEEN), MISSING]

    def index(self, column: Column) -> Array:
        numbers = real_numbers(column)
        if self.distribution.discrete:  # to ask for each value's probability only once
            labels = column.as_labels()
            distinct = Labels(
                labels.kind, labels.labels, np.arange(len(labels.labels))
            ).as_numbers()
            possible = self.distribution.surprise(distinct.array) < np.inf
            return labels.spread(self._index(distinct, possible), self.missing)
        # A density can be 0, or underflow, at a possible value.
        x, (low, high) = numbers.array, self.distribution.model.support()
        index = self._index(numbers, (x >= low) & (x <= high) & (abs(x) < np.inf))
        return np.where(numbers.is_present(), index, self.missing)

    def _index(self, numbers: Numbers, possible: Array) -> Array:
        return np.where(possible, self.edges.index(numbers), np.intp(self.impossible))

    def meet(
        self, observed: Histogram, rounding: Histogram | None, keys: Keys, *, exact: bool
    ) -> tuple[Axis | BySegment, Pair, Pair]:
        """The bins in which these groups meet it, the pair to score, and the pair to test."""
        counts = observed.at(keys).copy()
        shares = np.tile(self.shares, (len(keys), 1))
        if rounding:
            whole, fractional, _ = rounding.at(keys).T
            part = fractional / np.maximum(whole + fractional, TINY)
            part = np.where(part <= _STRAY_FRACTIONS, part, 1.0)[:, np.newaxis]
            shares += (1 - part) * (self._rounded - shares)
        # A lone outlier proves nothing, and without far rows the score is the textbook one.
        top = self.impossible - 1
        for far, near in ((0, 1), (top, top - 1)) if self.edges.far else ():
            lone = counts[:, far] <= (0 if exact else 1)
            for side in (counts, shares):
                side[lone, near] += side[lone, far]
                side[lone, far] = 0
        binned = Pair.of(counts, shares, (exact, True))
        if self.unnamed is None:
            return self, binned, binned

        axes: list[Axis] = [self] * len(keys)
        scored = list(zip(counts, shares, strict=True))
        tested = scored.copy()
        for row, key in enumerate(keys):
            if 0 < len(seen := observed.top.get(key, ())) <= FEW:
                axes[row], scored[row] = self._by_value(Counter(seen), counts[row, self.missing])
                # Bins that the data chose always look too full, unless they hold nearly all the
                # mass. And far values are more than just rare.
                chosen = not exact and scored[row][1][-2] * binned.n[row] > _FEW_UNSEEN_ROWS
                if not chosen and not (self.edges.far and counts[row, [0, top]].any()):
                    tested[row] = _without_rare(*scored[row], binned.n[row])
        axis = BySegment(dict(zip(keys, axes, strict=True)))
        width = max(len(axis), len(self))
        scores, tests = (
            Pair.of(
                stack((x for x, _ in rows), width),
                stack((q for _, q in rows), width),
                (exact, True),
            )
            for rows in (scored, tested)
        )
        return axis, scores, tests

    def _by_value(self, seen: Counter[Any], nulls: float) -> tuple[Axis, tuple[Array, Array]]:
        """A bin for each value that was observed, and one for the remaining mass."""
        values = sorted(seen)
        surprise = self.distribution.surprise(np.array(values, dtype=np.float64))
        shares = np.where(surprise < np.inf, np.maximum(np.exp(-surprise), TINY), 0.0)
        rest = 1 - math.fsum(shares)
        counts = np.array([*(seen[value] for value in values), 0, nulls])
        return _Values(values), (counts, np.append(shares, [rest if rest > 1e-14 else 0.0, 0.0]))


class _Values(Axis):
    def __init__(self, values: list[Any]) -> None:
        self._places = {value: place for place, value in enumerate(values)}

    def __len__(self) -> int:
        return len(self._places) + 2

    def index(self, column: Column) -> Array:
        labels = column.as_labels()
        places = [self._places.get(label, len(self._places)) for label in labels.labels]
        return labels.spread(np.array(places, dtype=np.intp), self.missing)

    def bins(self) -> list[Bin]:
        return [*(Bin(f"= {scalars.show(x)}") for x in self._places), Bin("other values"), MISSING]


class Rounding(Axis):
    """Whether a number is whole."""

    def __len__(self) -> int:
        return 3

    def index(self, column: Column) -> Array:
        numbers = real_numbers(column)
        x = numbers.array.astype(np.float64, copy=False)
        return np.where(numbers.is_present(), np.floor(x) != x, self.missing)

    def bins(self) -> list[Bin]:
        return [Bin("whole"), Bin("fractional"), MISSING]


def _quantile_bins(distribution: Distribution, parts: int) -> Edges:
    # Some discrete families find a remote quantile only by summing all the way to it.
    tail, reach = (0.1, 6) if distribution.discrete else (FAR_TAIL, 2)
    low, median, high = distribution.quantiles(np.array([tail, 0.5, 1 - tail])).tolist()
    found = np.unique(distribution.quantiles(np.arange(1, parts) / parts))
    edges = [scalars.canonical(edge) for edge in found[np.isfinite(found)].tolist()]
    low, high = (scalars.canonical(median + reach * (end - median)) for end in (low, high))
    if low is None or high is None or not math.isfinite(high - low):
        return Edges(NUMBER, edges)
    return Edges(NUMBER, edges, far=(min([low, *edges]), max([high, *edges])))


def _without_rare(counts: Array, shares: Array, rows: float) -> tuple[Array, Array]:
    """Move possible values that expect under one row to "other values", whose mass they share."""
    rare = ((shares > 0) & (shares < 1 / rows))[:-2].nonzero()[0]
    counts, shares = counts.copy(), shares.copy()
    for side in (counts, shares):
        side[-2] += side[rare].sum()
        side[rare] = 0
    return counts, shares
