"""Split a column's PSI over the values of a key, and tell which of them are to blame.

With w = log(observed share / reference share) by bin, PSI is the observed rows' mean w less the
reference's. So each value of a key has its own part: from how its rows' mean moved, `within`, and
from how many rows it has, its share of the `mix`.
"""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from .._bins.histogram import limit_cells
from .._bins.measures import Pair, Scores
from .._constants import (
    ALPHA,
    CLEAN_REST,
    FAR_APART,
    FEW_GUILTY,
    GUILTY_PART,
    GUILTY_ROWS,
    HALF_ROW,
    MOST_CELLS,
    MOST_GUILTY,
    NEARLY_ALL,
)
from .._values.kernels import Array, bincount
from .._verdict.findings import Cause
from .keys import Candidate
from .suspects import MIX, WITHIN, Suspects, causes_of, sets_of


class Side(NamedTuple):
    """Each row's bin, and its weight in rows."""

    bins: Array
    weights: Array | None


class Split(NamedTuple):
    """A column's rows by the values of one key."""

    key: Candidate
    observed: Array
    """By value and bin."""
    expected: Array
    """The same, had each value's rows been spread as in the reference."""
    within: Array
    mix: Array
    theirs: Array
    """The reference's rows by value and bin, or zeros if they are unknown."""
    listed: Array
    """The values that have a part in the mix."""


class ColumnDrift:
    """One column's two sides. The reference's rows may be unknown, and only its `counts` known."""

    def __init__(
        self,
        column: Hashable,
        ours: Side,
        theirs: Side | None,
        counts: Array,
        bin_of: Array,
        *,
        exact: bool,
    ) -> None:
        """The bins may be finer than those of the PSI, in which `bin_of` puts each of them."""
        self.column, self._ours, self._theirs = column, ours, theirs
        self._bin_of = bin_of
        self._missing = bin_of.max()
        self._observed = observed = bincount(ours.bins, ours.weights, len(counts))
        self._n, self._q = observed.sum(), counts / counts.sum()
        # What exact probabilities call impossible has to have a finite weight.
        self._m = max(self._n, 1) if exact else counts.sum()

        def log_ratios(observed: Array, shares: Array) -> Array:
            p, q = Scores([Pair.of(observed[np.newaxis], shares[np.newaxis] * self._m)]).filled
            return np.asarray(np.log(np.where(p > 0, p, 1) / np.where(q > 0, q, 1)))

        self._w = log_ratios(np.bincount(bin_of, observed), np.bincount(bin_of, self._q))[bin_of]
        self._psi = float((observed / self._n - self._q) @ self._w)
        rises = log_ratios(observed, self._q).clip(0)
        self._excess = -np.expm1(-rises)
        """The share of each bin's rows that the reference doesn't account for."""
        self._gains = self._excess * rises

    def _split(self, key: Candidate) -> Split:
        def table(codes: Array, side: Side) -> Array:
            limit_cells(*shape)
            return bincount(
                codes * shape[1] + side.bins, side.weights, shape[0] * shape[1]
            ).reshape(shape)

        shape = len(key.values), len(self._q)
        observed = table(key.codes, self._ours)
        theirs = (
            table(key.theirs, self._theirs)
            if self._theirs and key.theirs is not None
            else 0 * observed
        )
        n, m = observed.sum(axis=1), theirs.sum(axis=1)
        shares = np.where(
            m[:, np.newaxis] > 0, theirs / np.where(m > 0, m, 1)[:, np.newaxis], self._q
        )
        expected = shares * n[:, np.newaxis]
        mix = (n / self._n - m / (m.sum() or 1)) * ((shares - self._q) @ self._w) / self._psi
        within = (observed - expected) @ self._w / self._n / self._psi
        listed = (n + m).nonzero()[0] if m.any() else m[:0]
        return Split(key, observed, expected, within, mix, theirs, listed)

    def _causes(self, split: Split, places: Array, kind: str) -> list[Cause]:
        shares = split.observed.sum(axis=1) / self._n
        parts = split.within if kind == WITHIN else split.mix
        return causes_of(self.column, split.key, places, kind, shares, parts)

    def all_causes(self, key: Candidate) -> list[Cause]:
        if self._psi <= 0:
            return []
        split = self._split(key)
        held = split.observed.sum(axis=1).nonzero()[0]
        causes = [x for at in held for x in self._causes(split, np.array([at]), WITHIN)]
        return causes + self._causes(split, split.listed, MIX)

    def suspects(self, keys: Iterable[Candidate]) -> list[Suspects]:
        """The likeliest values of each key, best first."""
        within, mixes = [], []
        for key in keys if self._psi > 0 else ():
            if key.name == self.column or len(key.values) * len(self._q) > MOST_CELLS:
                continue
            split = self._less_shared_nulls(self._split(key))
            evidence, places = self._suspects(split)
            if evidence:
                if not key.timed:
                    parts = split.within[places]
                    places = places[parts >= min((1 - NEARLY_ALL) * parts.max(), parts.max())]
                within.append(Suspects(evidence, key, places, self._causes(split, places, WITHIN)))
            mixes += self._suspects_of_mix(split)
        within.sort(key=lambda suspects: -suspects.evidence)
        mixes.sort(key=lambda suspects: -suspects.evidence)
        own = sum(cause.part for cause in within[0].causes) if within else 0
        return [*(x for x in mixes if x.evidence > own), *within]

    def _suspects_of_mix(self, split: Split) -> list[Suspects]:
        order = np.argsort(-split.mix, kind="stable")[:MOST_GUILTY]
        large = order[split.mix[order] >= split.mix.max() / 4]
        rows = np.maximum(split.observed.sum(axis=1), split.theirs.sum(axis=1))
        # If some values grew, the others only made room for them.
        has_grown = split.observed.sum(axis=1) / self._n > split.theirs.sum(axis=1) / self._m
        large = large[(rows[large] >= GUILTY_ROWS) & (has_grown[large] == has_grown[order[0]])]
        # A mix that is spread over many values, as a related measurement's is, is no place.
        if min(split.mix.sum(), split.mix[large].sum()) <= GUILTY_PART:
            return []
        # Of two keys that tell as much, such as towns and stores, the coarser is the cause.
        told = min(split.mix.sum(), 1) - 0.02 * math.log(len(split.key.values))
        return [Suspects(told, split.key, large, self._causes(split, large, MIX))]

    def without(self, suspects: Suspects) -> Scores:
        """With their rows left out of the data and, if its rows are known, of the reference."""
        split, places = self._split(suspects.key), suspects.places
        ours = self._observed - split.observed[places].sum(axis=0)
        theirs = self._q * self._m - split.theirs[places].sum(axis=0)
        ours, theirs = (np.bincount(self._bin_of, x.clip(0))[np.newaxis] for x in (ours, theirs))
        return Scores([Pair.of(ours, theirs)])

    def _less_shared_nulls(self, split: Split) -> Split:
        """Columns that go missing together are one fault, and neither is the place of the other."""
        if 2 * split.observed[0, self._missing] <= split.observed[0].sum():
            return split
        expected = np.vstack([split.observed[:1], split.expected[1:]])
        return split._replace(expected=expected, mix=np.append(0, split.mix[1:]))

    def _suspects(self, split: Split) -> tuple[float, Array]:
        """The values whose rows lie where neither the reference nor the other rows would put them.

        Their evidence is half a G statistic, less the nats that it takes to name them. They must
        hold most of the drift and leave the rest clean, or else stand far apart.
        """
        from scipy.special import rel_entr

        n = split.observed.sum(axis=1)
        strange = (split.observed - split.expected) @ self._gains / (n + 2)
        order = np.argsort(-strange, kind="stable")
        order, starts, stops, named = sets_of(
            split.key, order[n[order] >= GUILTY_ROWS][:MOST_GUILTY]
        )
        sums = (np.vstack([0 * self._q, x[order].cumsum(axis=0)]) for x in split[1:3])
        ours, due = (x[stops] - x[starts] for x in sums)
        rest, all_due = self._observed - ours, split.expected.sum(axis=0)
        rows, gains = ours.sum(axis=1, keepdims=True), self._gains
        with np.errstate(divide="ignore", invalid="ignore"):
            # Were the drift even, they would have their usual share of each bin.
            even = self._observed * np.fmax(due / all_due, rows / self._n).clip(0, 1)
            g = rel_entr(ours, even) + rel_entr(rest.clip(0), (self._observed - even).clip(0))
            g = np.where(ours > even, g, 0)
            cost = named * math.log(len(n) * math.e) - math.log(ALPHA)

            holds = (ours - due) @ gains >= GUILTY_PART * (self._observed - all_due) @ gains
            clean = self._moved(rest, all_due - due) <= CLEAN_REST * self._moved(ours, due)
            elsewhere = np.maximum(due / rows, (rest + HALF_ROW) / (self._n - rows))
            apart = (ours * np.log(np.maximum(ours / rows / elsewhere, 1))) @ self._excess
        # The reference's rows tell how a value differs by nature, so half the distance will do.
        least = FAR_APART if split.key.theirs is None else FAR_APART / 2
        stands_apart = (apart >= least * rows[:, 0]) & (named <= FEW_GUILTY)
        # A value that merely differs from the others by nature isn't in the bins that rose most.
        stands_apart &= ours @ gains >= GUILTY_PART * rows[:, 0] * np.max(
            gains * (self._observed >= rows / 2), axis=1
        )
        guilty = (holds & clean | stands_apart) & (g @ self._excess > cost)
        with np.errstate(divide="ignore", invalid="ignore"):  # bins that rose more count for more
            evidence = np.where(guilty, (g @ gains) * (1 - cost / (g @ self._excess)), 0)
        if not evidence.any():
            return 0.0, order[:0]
        best = int(evidence.argmax())
        return evidence[best], order[starts[best] : stops[best]]

    def _moved(self, ours: Array, due: Array) -> Array:
        """The share of some rows that would have to change bins, less what chance gives."""
        rows = due.sum(axis=1)
        noise = 2 / math.pi * due.clip(0) * (1 + rows[:, np.newaxis] / self._m)
        return np.asarray(
            (abs(ours - due) - np.minimum(np.sqrt(noise), 2 * due)).sum(axis=1) / 2 / rows
        )
