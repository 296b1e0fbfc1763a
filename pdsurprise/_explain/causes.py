"""Split a column's PSI over the values of a key, and tell which of them are to blame.

With w = log(observed share / reference share) by bin, PSI is the observed rows' mean w less the
reference's. So each value of a key has its own part: from how its rows' mean moved, `within`, and
from how many rows it has, its share of the `mix`.
"""

import math
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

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
)
from .._values.kernels import Array, bincount
from .._verdict.findings import Cause
from .keys import Key

WITHIN, MIX = "within", "mix"


class Side(NamedTuple):
    """Each row's bin, and its weight in rows."""

    bins: Array
    weights: Array | None


class Split(NamedTuple):
    """A column's rows by the values of one key."""

    key: Key
    observed: Array
    """By value and bin."""
    expected: Array
    """The same, had each value's rows been spread as in the reference."""
    within: Array
    mix: Array
    listed: Array
    """The values that have a part in the mix."""


class Drift:
    """One column's two sides. The reference's rows may be unknown, and only its `counts` known."""

    def __init__(
        self,
        column: Hashable,
        ours: Side,
        theirs: Side | None,
        counts: Array,
        homes: Array,
        *,
        exact: bool,
    ) -> None:
        """The bins may be finer than those of the PSI, in which `homes` puts each of them."""
        self.column, self._ours, self._theirs = column, ours, theirs
        self._missing = homes.max()
        self._observed = observed = bincount(ours.bins, ours.weights, len(counts))
        self._n, self._q = observed.sum(), counts / counts.sum()
        # What exact probabilities call impossible has to have a finite weight.
        self._m = max(self._n, 1) if exact else counts.sum()

        def log_ratios(observed: Array, shares: Array) -> Array:
            p, q = Scores([Pair.of(observed[np.newaxis], shares[np.newaxis] * self._m)]).filled
            return np.asarray(np.log(np.where(p > 0, p, 1) / np.where(q > 0, q, 1)))

        self._w = log_ratios(np.bincount(homes, observed), np.bincount(homes, self._q))[homes]
        self._psi = float((observed / self._n - self._q) @ self._w)
        rises = log_ratios(observed, self._q).clip(0)
        self._excess = -np.expm1(-rises)
        """The share of each bin's rows that the reference doesn't account for."""
        self._gains = self._excess * rises

    def _split(self, key: Key) -> Split:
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
        return Split(
            key, observed, expected, within, mix, (n + m).nonzero()[0] if m.any() else m[:0]
        )

    def _cause(self, split: Split, places: Any, kind: str) -> Cause:
        first, last = split.key.values[places[0]], split.key.values[places[-1]]
        value = first if len(places) == 1 else pd.Interval(first.left, last.right, "left")
        part = (split.within if kind == WITHIN else split.mix)[places].sum()
        return Cause(
            self.column, split.key.name, value, kind, split.observed[places].sum() / self._n, part
        )

    def all_causes(self, key: Key) -> list[Cause]:
        if self._psi <= 0:
            return []
        split = self._split(key)
        causes = [
            self._cause(split, [at], WITHIN) for at in split.observed.sum(axis=1).nonzero()[0]
        ]
        return causes + [self._cause(split, [at], MIX) for at in split.listed]

    def blame(self, keys: Iterable[Key]) -> list[Cause]:
        """The values of the key that tells best where the drift is; none if it is everywhere."""
        best: tuple[float, list[Cause]] = (0.0, [])
        mixed: tuple[float, list[Cause]] = (0.0, [])
        for key in keys if self._psi > 0 else ():
            if key.name == self.column or len(key.values) * len(self._q) > MOST_CELLS:
                continue
            split = self._less_shared_nulls(self._split(key))
            evidence, places = self._suspects(split)
            if evidence > best[0]:
                runs = [places] if key.timed and places[0] else places[:, np.newaxis]
                best = evidence, [self._cause(split, run, WITHIN) for run in runs]
            order = np.argsort(-split.mix, kind="stable")[:MOST_GUILTY]
            large = order[split.mix[order] >= split.mix.max() / 4]
            # Of two keys that tell as much, such as towns and stores, the coarser is the cause.
            told = min(split.mix.sum(), 1) - 0.02 * math.log(len(key.values))
            # A mix that is spread over many values, as a related measurement's is, is no place.
            held = min(split.mix.sum(), split.mix[large].sum())
            if held > GUILTY_PART and told > mixed[0]:
                mixed = told, [self._cause(split, [at], MIX) for at in large]
        own = sum(cause.part for cause in best[1])
        return mixed[1] if mixed[0] > own else best[1]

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
        if split.key.timed:
            starts, stops = np.triu_indices(len(n) + 1, 1)
            starts, stops = (x[(starts > 0) | (stops == 1)] for x in (starts, stops))
            order, named = np.arange(len(n)), np.full(len(starts), 2)
        else:
            strange = (split.observed - split.expected) @ self._gains / (n + 2)
            order = np.argsort(-strange, kind="stable")
            order = order[n[order] >= GUILTY_ROWS][:MOST_GUILTY]
            starts, stops = np.zeros(len(order), np.intp), (named := np.arange(1, len(order) + 1))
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
