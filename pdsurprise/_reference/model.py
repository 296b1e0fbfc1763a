"""A `scipy.stats` distribution as one column's reference."""

import math

import numpy as np

from .._arrays.kernels import FEW
from .._arrays.measures import Counts
from .._bins.numbers import DEFAULT_BINS, NumberBins, given_edges
from .._bins.tally import MISSING, UNSEEN, Bin, NamedBins, Tally, commonest
from .._values import scalars
from .._values.scalars import NUMBER
from .._values.values import Labels, Numbers, Values
from .distribution import TINY, Distribution, real_numbers
from .sample import Pair, Spec

_FEW_UNSEEN_ROWS = 3
_STRAY_FRACTIONS = 0.1  # of the rows: imputed means, say, among rounded values
_WIDE = 4  # units from the first decile to the last, beyond which rounding loses little


class Model:
    """A distribution with its bins: quantiles and far bins, then impossible values, then nulls."""

    def __init__(self, distribution: Distribution, spec: Spec = None) -> None:
        if spec == "values" and not distribution.discrete:
            raise ValueError(
                "bins='values' needs a discrete distribution: a continuous one gives each value "
                "a probability of 0. Pass a number of bins, or edges."
            )
        self.distribution = distribution
        self._by_value = distribution.discrete and spec in (None, "values")
        if isinstance(spec, tuple):
            self.bins = given_edges(spec, NUMBER, None)
        else:
            self.bins = _quantile_bins(
                distribution, spec if isinstance(spec, int) else DEFAULT_BINS
            )
        self._shares = self._whole_shares = distribution.shares(self.bins).tolist()
        can_round = self.bins.far and not distribution.discrete
        if can_round and np.ptp(distribution.quantiles(np.array([0.1, 0.9]))) >= _WIDE:
            self._whole_shares = distribution.shares(self.bins, rounded=True).tolist()

    def tally(self, values: Values) -> Tally:
        """The counts by bin and, last of all, the rows that are not whole numbers."""
        if self.distribution.discrete and values.kind == NUMBER:
            values = values.as_labels()  # to ask for each value's probability only once
        numbers = real_numbers(values)
        present = numbers.present()
        if self.distribution.discrete:
            possible = self.distribution.surprise(present) < np.inf
        else:  # a density can be 0, or underflow, at a possible value
            low, high = self.distribution.model.support()
            possible = (present >= low) & (present <= high) & (abs(present) < np.inf)
        weights = np.ones(len(present), np.int64) if numbers.weights is None else numbers.weights
        kept = Numbers(NUMBER, present[possible])
        kept.weights = None if numbers.weights is None else weights[possible]
        nulls = numbers.nulls + (len(numbers.array) - len(present))
        counts = [*self.bins.count(kept).counts[:-1], weights[~possible].sum().item(), nulls]
        floats = kept.array.astype(np.float64, copy=False)
        counts.append(weights[possible][np.floor(floats) != floats].sum().item())
        if self._by_value and isinstance(values, Labels):
            return Tally(counts, commonest(values, np.arange(len(values.labels))))
        return Tally(counts)

    def pair(self, tally: Tally, *, exact: bool = False) -> Pair:
        binned = self._binned(tally, exact)
        if not tally.strays or len(tally.strays) > FEW:
            return binned

        seen = sorted(tally.strays)
        surprise = self.distribution.surprise(np.array(seen, dtype=np.float64))
        shares = np.where(surprise < np.inf, np.maximum(np.exp(-surprise), TINY), 0.0).tolist()
        rest = 1 - math.fsum(shares)
        rest = rest if rest > 1e-14 else 0.0
        nulls = binned.observed.by_bin[-1]
        observed = Counts([*(tally.strays[value] for value in seen), 0, nulls], exact)
        names = [*(Bin(f"= {scalars.show(value)}") for value in seen), Bin("other values"), MISSING]
        by_value = Pair(NamedBins(names), observed, Counts([*shares, rest, 0.0], True))
        # Bins that the data chose always look too full, unless they hold nearly all the mass.
        chosen = rest * observed.rows > _FEW_UNSEEN_ROWS
        counts = binned.observed.by_bin
        far = self.bins.far and (counts[0] or counts[-3])  # far values are more than just rare
        return by_value._replace(test=binned if chosen or far else _without_rare(by_value))

    def _binned(self, tally: Tally, exact: bool) -> Pair:
        *counts, fractions = tally.counts
        shares, part = self._shares, fractions / (sum(counts[:-1]) or 1)
        if part <= _STRAY_FRACTIONS:
            shares = [a + part * (b - a) for a, b in zip(self._whole_shares, shares, strict=True)]
        shares = [*shares, 0.0, 0.0]
        # A lone outlier proves nothing, and without far rows the score is the textbook one.
        for far, near in ((0, 1), (-3, -4)) if self.bins.far else ():
            if counts[far] <= (0 if exact else 1):
                for side in (counts, shares):
                    side[near], side[far] = side[near] + side[far], 0
        names = [*self.bins.describe()[:-1], Bin("impossible values", UNSEEN), MISSING]
        return Pair(NamedBins(names), Counts(counts, exact), Counts(shares, True))


def _quantile_bins(distribution: Distribution, parts: int) -> NumberBins:
    """Far bins start about where they would for a sample of 10,000 draws."""
    # Some discrete families find a remote quantile only by summing all the way to it.
    tail, reach = (0.1, 6) if distribution.discrete else (1e-4, 2)
    low, median, high = distribution.quantiles(np.array([tail, 0.5, 1 - tail])).tolist()
    found = np.unique(distribution.quantiles(np.arange(1, parts) / parts))
    edges = [scalars.canonical(edge) for edge in found[np.isfinite(found)].tolist()]
    low, high = (scalars.canonical(median + reach * (end - median)) for end in (low, high))
    if low is None or high is None or not math.isfinite(high - low):
        return NumberBins(NUMBER, edges)
    return NumberBins(NUMBER, edges, far=(min([low, *edges]), max([high, *edges])))


def _without_rare(pair: Pair) -> Pair:
    """Move possible values that expect under one row to "other values", whose mass they share."""
    observed, shares = np.array(pair.observed.by_bin), np.array(pair.reference.by_bin)
    rare = ((shares > 0) & (shares * pair.observed.rows < 1))[:-2].nonzero()[0]
    for side in (observed, shares):
        side[-2] += side[rare].sum()
        side[rare] = 0
    return Pair(
        pair.bins, Counts(observed.tolist(), pair.observed.exact), Counts(shares.tolist(), True)
    )
