"""PSI, KL, Jensen-Shannon and the test of chance, for many pairs of histograms at once."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._constants import HALF_ROW, ULPS
from .._values.kernels import Array

_BATCH = 1 << 16  # the bins scored at once


class Pair(NamedTuple):
    """Two sides in the same bins, with a row for each group, and the size of each sample.

    Exact probabilities are a sample of infinite size. A group that is empty on a side scores NaN.
    """

    observed: Array
    reference: Array
    n: Array
    m: Array

    @classmethod
    def of(
        cls, observed: Array, reference: Array, exact: tuple[bool, bool] = (False, False)
    ) -> "Pair":
        n = np.add.reduce(observed, 1)
        m = np.add.reduce(reference, 1)
        if exact[0]:
            n = np.where(n > 0, np.inf, 0)
        if exact[1]:
            m = np.where(m > 0, np.inf, 0)
        return cls(observed, reference, n, m)

    def among(self, kept: Array) -> "Pair":
        """Only the rows of some bins."""

        def size(counts: Array, rows: Array) -> Array:
            total = np.maximum(counts.sum(axis=1), np.finfo(float).tiny)
            share = (counts * kept).sum(axis=1) / total
            return np.asarray(np.where(share > 0, rows, 0) * share)

        observed, reference, n, m = self
        return Pair(observed * kept, reference * kept, size(observed, n), size(reference, m))


def _terms(p: Array, q: Array) -> Array:
    """p log(p / q), which is 0 where p is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(p == 0, 0.0, p * (np.log(p) - np.log(q)))


def fill_empty(shares: Array, others: Array, half_row: Array) -> Array:
    """An empty bin gets half a row, but never a greater share than it has on the other side."""
    return np.where(shares > 0, shares, np.minimum(half_row, others))


class Scores:
    """The measures, in nats, of each group of each pair.

    All their bins lie end to end in flat arrays, so that the cost of calling numpy is paid once and
    not once for each column. `p` is the observed shares, of `n` rows, and `q` the reference's, of
    `m` rows.
    """

    def __init__(self, pairs: Sequence[Pair]) -> None:
        observed, reference, n, m = zip(*pairs, strict=True)
        groups, widths = zip(*(side.shape for side in observed), strict=True)
        self._size = sum(groups)
        self._group = np.arange(self._size).repeat(np.repeat(widths, groups))
        self._n = np.concatenate(n)
        self._m = np.concatenate(m)
        self._observed = np.concatenate(observed, axis=None, dtype=np.float64)
        self._reference = np.concatenate(reference, axis=None, dtype=np.float64)
        self.measured: Array = (self._n > 0) & (self._m > 0)
        self._p, self._q = (
            counts / np.where(self.measured, self._sum(counts), np.nan)[self._group]
            for counts in (self._observed, self._reference)
        )

    def _sum(self, terms: Array) -> Array:
        """The sum over the bins of each group."""
        return np.bincount(self._group, terms, self._size)

    @cached_property
    def filled(self) -> tuple[Array, Array]:
        """The observed and the reference shares that PSI uses."""
        p, q = self._p, self._q
        with np.errstate(divide="ignore"):
            least_p = HALF_ROW / self._n
            least_q = HALF_ROW / self._m
        return fill_empty(p, q, least_p[self._group]), fill_empty(q, p, least_q[self._group])

    def psi_terms(self) -> Array:
        p, q = self.filled
        is_same = abs(p - q) <= ULPS * q  # fifteen times 1/15 doesn't quite sum to 1
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(is_same, 0.0, np.abs((p - q) * (np.log(p) - np.log(q))))

    def probabilities(self) -> Array:
        """The filled reference, rescaled to sum to 1, as KL uses it."""
        filled = self.filled[1]
        return np.asarray(filled / (1 + self._sum(filled - self._q))[self._group])

    def psi(self) -> Array:
        return self._sum(self.psi_terms())

    def kl(self) -> Array:
        return np.maximum(self._sum(_terms(self._p, self.probabilities())), 0.0)

    def js(self) -> Array:
        both = self._p + self._q  # halving it could underflow
        return np.maximum(self._sum(_terms(2 * self._p, both) + _terms(2 * self._q, both)) / 4, 0.0)

    def p_value(self) -> Array:
        """The G-test: two-sample, or one-sample where a side is exact. NaN where both are."""
        from scipy.special import chdtrc

        observed_exact = np.isinf(self._n)
        reference_exact = np.isinf(self._m)
        statistic, bins = self._two_samples()
        if (exact := observed_exact | reference_exact).any():
            p, q = self._p, self._q
            with np.errstate(invalid="ignore"):
                forward = self._n * self._sum(_terms(p, q))
                backward = self._m * self._sum(_terms(q, p))
            statistic = np.select(
                [reference_exact, observed_exact], [2 * forward, 2 * backward], statistic
            )
            bins = np.where(exact, self._sum((p > 0) | (q > 0)), bins)
        degrees = np.maximum(bins - 1, 1)
        tail = np.where(bins > 1, chdtrc(degrees, np.maximum(statistic, 0)), 1.0)
        return np.where(self.measured & ~(observed_exact & reference_exact), tail, np.nan)

    def _two_samples(self) -> tuple[Array, Array]:
        """The G statistic of each 2 x B table, and its B."""
        observed, reference = self._observed, self._reference
        size = self._size
        # Bins of a single row become one more bin, dropped if it too has a single row.
        lone = (observed + reference > 0) & (observed + reference < 1.5)
        merged = self._sum(lone) > 1
        observed = np.append(observed * ~lone, self._sum(observed * lone) * merged)
        reference = np.append(reference * ~lone, self._sum(reference * lone) * merged)
        group = np.append(self._group, np.arange(size))

        both = observed + reference
        n, m = (np.bincount(group, side, size)[group] for side in (observed, reference))
        pooled = both / np.maximum(n + m, 1)
        terms = _terms(observed, n * pooled) + _terms(reference, m * pooled)
        return 2 * np.bincount(group, terms, size), np.bincount(group, both > 0, size)


def score(pairs: Sequence[Pair], *measures: str) -> list[Array]:
    """These methods of `Scores` for all the pairs, a few at a time so that memory stays bounded."""
    parts = []
    for pair in pairs:
        if pair.observed.size <= _BATCH:
            parts.append(pair)
            continue
        groups = max(_BATCH // pair.observed.shape[1], 1)
        for at in range(0, len(pair.n), groups):
            parts.append(Pair._make(each[at : at + groups] for each in pair))

    found = []
    start = cells = 0
    for stop, pair in enumerate(parts, 1):
        cells += pair.observed.size
        if cells >= _BATCH or stop == len(parts):
            scores = Scores(parts[start:stop])
            found.append([getattr(scores, name)() for name in measures])
            start = stop
            cells = 0
    return [np.concatenate(each) for each in zip(*found, strict=True)]


def share_p_value(k: Array, n: Array, r: Array, m: Array) -> Array:
    """The chance of k or more rows of n, if their share is that of a sample with r of m.

    Fisher's exact test draws without replacement from any margin of the 2 x 2 table. Drawing with
    replacement errs towards chance, and least so from the smallest margin. A side of infinite size
    gives its share in place of its count.
    """
    from scipy.special import betainc

    with np.errstate(divide="ignore", invalid="ignore"):
        observed_share = n / (n + m)
        pooled_share = (k + r) / (n + m)
        # Each margin, and the binomial tail of drawing that many rows.
        margins = [k + r, n + m - k - r, n, m]
        tails = [
            betainc(k, r + 1, observed_share),
            betainc(m - r, n - k + 1, 1 - observed_share),
            betainc(k, n - k + 1, pooled_share),
            betainc(m - r, r + 1, 1 - pooled_share),
        ]
        two_samples = np.choose(np.argmin(margins, axis=0), tails)
        one_sample = np.where(np.isinf(m), betainc(k, n - k + 1, r), betainc(m - r, r + 1, 1 - k))
    p_value = np.where(np.isinf(n) | np.isinf(m), one_sample, two_samples)
    return np.where(np.isinf(n) & np.isinf(m), 0.0, np.nan_to_num(p_value, nan=1.0))
