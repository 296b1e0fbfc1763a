"""PSI, KL, Jensen-Shannon and the test of chance, for many pairs of count vectors at once."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from .kernels import Array

HALF_ROW = 0.5
"""What a bin that is empty in a sample is taken to hold, at most."""


class Counts(NamedTuple):
    """One side's rows by bin, or its probabilities if `exact`."""

    by_bin: Sequence[float]
    exact: bool = False
    unseen: tuple[int, float] | None = None
    """A bin, and the rows that Good-Turing expects there in place of half a row."""

    @property
    def rows(self) -> float:
        """The size of the sample; NaN for probabilities."""
        return np.nan if self.exact else sum(self.by_bin)


def _flat(vectors: Iterable[Sequence[float]]) -> Array:
    return np.fromiter(chain.from_iterable(vectors), dtype=np.float64)


def _terms(p: Array, q: Array) -> Array:
    """p log(p / q), which is 0 where p is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(p > 0, p * (np.log(p) - np.log(q)), 0.0)


class Scores:
    """The measures of each pair, in nats. Both sides of a pair hold rows, in the same bins.

    The pairs' bins lie end to end in flat arrays, so that the cost of calling numpy is paid once
    and not once per column and segment.
    """

    def __init__(self, observed: Sequence[Counts], reference: Sequence[Counts]) -> None:
        lengths = np.array([len(side.by_bin) for side in observed], dtype=np.intp)
        self._stops = lengths.cumsum()
        self._starts = self._stops - lengths
        self._pair = np.arange(len(lengths)).repeat(lengths)
        self._observed = _flat(side.by_bin for side in observed)
        self._reference = _flat(side.by_bin for side in reference)
        self._n, self._m = self._sum(self._observed), self._sum(self._reference)
        self._p = self._observed / self._n[self._pair]
        self._q = self._reference / self._m[self._pair]
        # Exact probabilities are a sample without end: half a row of it is nothing.
        self._n[[side.exact for side in observed]] = np.inf
        self._m[[side.exact for side in reference]] = np.inf
        self._unseen = np.zeros(len(self._pair))
        for start, side in zip(self._starts, reference, strict=True):
            if side.unseen:
                self._unseen[start + side.unseen[0]] = side.unseen[1]

    def _sum(self, terms: Array) -> Array:
        return np.bincount(self._pair, terms, len(self._starts)).astype(np.float64)

    @cached_property
    def _filled(self) -> tuple[Array, Array]:
        p, q = self._p, self._q
        spare = np.maximum(self._unseen, HALF_ROW)
        return (
            np.where(p > 0, p, np.minimum(HALF_ROW / self._n[self._pair], q)),
            np.where(q > 0, q, np.minimum(spare / self._m[self._pair], p)),
        )

    @cached_property
    def _psi_terms(self) -> Array:
        p, q = self._filled
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(p == q, 0.0, np.abs((p - q) * (np.log(p) - np.log(q))))

    @cached_property
    def _beliefs(self) -> Array:
        """The filled reference, rescaled to sum to 1."""
        filled = self._filled[1]
        return np.asarray(filled / (1 + self._sum(filled - self._q))[self._pair])

    def _span(self, pair: int) -> slice:
        return slice(self._starts[pair], self._stops[pair])

    def shares(self, pair: int) -> tuple[Array, Array, Array]:
        """The observed and reference shares that PSI used for one pair, and its terms."""
        span = self._span(pair)
        return self._filled[0][span], self._filled[1][span], self._psi_terms[span]

    def beliefs(self, pair: int) -> Array:
        """The reference probabilities that KL used for one pair."""
        return self._beliefs[self._span(pair)]

    def psi(self) -> Array:
        return self._sum(self._psi_terms)

    def kl(self) -> Array:
        return np.maximum(self._sum(_terms(self._p, self._beliefs)), 0.0)

    def js(self) -> Array:
        middle = (self._p + self._q) / 2
        return np.maximum(self._sum(_terms(self._p, middle) + _terms(self._q, middle)) / 2, 0.0)

    def p_value(self) -> Array:
        """The G-test: two-sample, or one-sample where a side is exact."""
        from scipy.special import chdtrc

        p, q, n, m = self._p, self._q, self._n, self._m
        statistic, bins = self._two_samples()
        used = self._sum((p > 0) | (q > 0))
        with np.errstate(invalid="ignore"):
            forward, backward = 2 * n * self._sum(_terms(p, q)), 2 * m * self._sum(_terms(q, p))
        statistic = np.select(
            [np.isinf(n) & np.isinf(m), np.isinf(m), np.isinf(n)],
            [np.where(self.psi() > 0, np.inf, 0.0), forward, backward],
            statistic,
        )
        bins = np.where(np.isinf(n) | np.isinf(m), used, bins)
        return np.where(bins > 1, chdtrc(np.maximum(bins - 1, 1), np.maximum(statistic, 0)), 1.0)

    def _two_samples(self) -> tuple[Array, Array]:
        """The G statistic of each 2 x B table, and its B."""
        observed, pairs = self._observed, len(self._starts)
        rows = self._sum(self._reference)[self._pair]
        reference = np.where(self._unseen > 0, self._filled[1] * rows, self._reference)
        # Bins of a single row become one more bin, dropped if it too has a single row.
        lone = observed + reference == 1
        merged = self._sum(lone) > 1
        observed = np.append(observed * ~lone, self._sum(observed * lone) * merged)
        reference = np.append(reference * ~lone, self._sum(reference * lone) * merged)
        pair = np.append(self._pair, np.arange(pairs))

        both = observed + reference
        n, m = np.bincount(pair, observed, pairs)[pair], np.bincount(pair, reference, pairs)[pair]
        pooled = both / np.maximum(n + m, 1)
        terms = _terms(observed, n * pooled) + _terms(reference, m * pooled)
        return 2 * np.bincount(pair, terms, pairs), np.bincount(pair, both > 0, pairs)
