"""Split a column's PSI over the values of a key.

With w = log(observed share / reference share) by bin, PSI is the observed rows' mean w less the
reference's. So each value of a key has its part: from how its rows' mean moved, `within`, and
from how many rows it has, its share of the `mix`.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from .._bins.histogram import limit_cells
from .._bins.measures import Pair, Scores
from .._values.kernels import Array, bincount
from .._verdict.findings import Cause
from .keys import CandidateKey
from .suspects import MIX, WITHIN, Suspects, causes_of


class WeightedBins(NamedTuple):
    """Each row's bin, and its weight in rows."""

    bins: Array
    weights: Array | None


class Split(NamedTuple):
    """A column's rows by the values of one key."""

    key: CandidateKey
    observed: Array
    """By value and bin."""
    reference: Array
    """The same of the reference's rows, or zeros if they are unknown."""
    expected: Array
    """The observed rows, had each value's been spread over the bins as in the reference."""
    within: Array
    """Each value's share of the PSI that comes from how its rows moved..."""
    mix: Array
    """...and that from how many it has."""


class ColumnDrift:
    """One column's two sides. The reference's rows may be unknown, and only its `counts` known."""

    def __init__(
        self,
        column: Hashable,
        observed: WeightedBins,
        reference: WeightedBins | None,
        counts: Array,
        bin_of: Array,
        *,
        exact: bool,
    ) -> None:
        """The bins may be finer than those of the PSI, in which `bin_of` puts each of them."""
        self.column = column
        self._observed_rows = observed
        self._reference_rows = reference
        self._bin_of = bin_of
        self.missing = bin_of.max()
        """The bin of the nulls."""

        self.observed = bincount(observed.bins, observed.weights, len(counts))
        self.n = self.observed.sum()
        self._reference_shares = counts / counts.sum()
        # What exact probabilities call impossible has to have a finite weight.
        self.m = max(self.n, 1) if exact else counts.sum()

        self._w = self._log_ratios(
            np.bincount(bin_of, self.observed), np.bincount(bin_of, self._reference_shares)
        )[bin_of]
        self.psi = float((self.observed / self.n - self._reference_shares) @ self._w)

        rises = self._log_ratios(self.observed, self._reference_shares).clip(0)
        self.excess = -np.expm1(-rises)
        """The share of each bin's rows that the reference doesn't account for."""
        self.gains = self.excess * rises
        """What one row of each bin adds to the drift. It is 0 in a bin that didn't rise."""

    def _log_ratios(self, observed: Array, shares: Array) -> Array:
        """With empty bins filled as they are for PSI."""
        p, q = Scores([Pair.of(observed[np.newaxis], shares[np.newaxis] * self.m)]).filled
        return np.asarray(np.log(np.where(p > 0, p, 1) / np.where(q > 0, q, 1)))

    def split(self, key: CandidateKey) -> Split:
        observed = self._crosstab(key, key.codes, self._observed_rows)
        if self._reference_rows is None or key.reference_codes is None:
            reference = np.zeros_like(observed)
        else:
            reference = self._crosstab(key, key.reference_codes, self._reference_rows)
        n = observed.sum(axis=1)
        m = reference.sum(axis=1)

        # A value that the reference lacks is expected to be like all of the reference.
        is_known = (m > 0)[:, np.newaxis]
        shares = reference / np.where(is_known, m[:, np.newaxis], 1)
        shares = np.where(is_known, shares, self._reference_shares)
        expected = shares * n[:, np.newaxis]

        within = (observed - expected) @ self._w / self.n / self.psi
        growth = n / self.n - m / (m.sum() or 1)
        mix = growth * ((shares - self._reference_shares) @ self._w) / self.psi
        return Split(key, observed, reference, expected, within, mix)

    def _crosstab(self, key: CandidateKey, codes: Array, rows: WeightedBins) -> Array:
        values = len(key.values)
        bins = len(self.observed)
        limit_cells(values, bins)
        cells = codes * bins
        cells += rows.bins  # in place, since there may be millions
        return bincount(cells, rows.weights, values * bins).reshape(values, bins)

    def causes(self, split: Split, places: Array, kind: str) -> list[Cause]:
        shares = split.observed.sum(axis=1) / self.n
        parts = split.within if kind == WITHIN else split.mix
        return causes_of(self.column, split.key, places, kind, shares, parts)

    def all_causes(self, key: CandidateKey) -> list[Cause]:
        """The part of every value. That in the mix can be told only from the reference's rows."""
        if self.psi <= 0:
            return []
        split = self.split(key)
        is_observed = split.observed.sum(axis=1) > 0
        in_reference = split.reference.sum(axis=1) > 0
        causes = []
        for place in is_observed.nonzero()[0]:  # one by one, or times would be joined in a span
            causes += self.causes(split, np.array([place]), WITHIN)
        if in_reference.any():
            causes += self.causes(split, (is_observed | in_reference).nonzero()[0], MIX)
        return causes

    def without(self, suspects: Suspects) -> Scores:
        """With their rows left out of the data and, if its rows are known, of the reference."""
        split = self.split(suspects.key)
        observed = self.observed - split.observed[suspects.places].sum(axis=0)
        reference = self._reference_shares * self.m - split.reference[suspects.places].sum(axis=0)
        return Scores([Pair.of(self._in_bins_of_psi(observed), self._in_bins_of_psi(reference))])

    def _in_bins_of_psi(self, counts: Array) -> Array:
        return np.bincount(self._bin_of, counts.clip(0))[np.newaxis]
