"""The scales on which signals lie. Each knows what is large, what is chance and what is usual.

Every method takes the table of one signal's readings, in all columns and segments at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._bins.measures import score, share_p_value
from .._constants import (
    DEVIATIONS,
    ODDS,
    PAIR_NOISE,
    POINT,
    POINTS,
    PSI_DEVIATIONS,
    RELATION_LEFT,
    STRENGTH_FLOOR,
)
from .._history.usual import Past, learn
from .._values.kernels import Array
from .readings import Readings


class Scale(ABC):
    def measure(self, table: Array, parts: Sequence[Readings]) -> None:  # noqa: B027
        """Fill in what is cheaper to work out for all the comparisons together."""

    def learn(self, table: Array, past: Past) -> None:  # noqa: B027
        """Fill in the usual range and its limits, in the signal's own units."""

    @abstractmethod
    def is_large(self, table: Array) -> Array: ...

    def p_values(self, table: Array) -> Array:
        """The chance of changes this large. NaN where chance is no excuse."""
        return table["p_value"]


@dataclass(frozen=True, slots=True)
class Share(Scale):
    """A share of rows. Its noise is even on the scale of arcsin sqrt(share)."""

    least_change: float = POINT
    least_rows: int = 0
    """The rows that must hold it."""
    may_fall: bool = False
    may_fall_in_history: bool = False
    """Whether a fall is a fault too: always, or where a history shows what is usual."""
    by_points: bool = False
    """Whether, in a history, five points are a large change whatever the odds."""
    deviations: float = DEVIATIONS
    history_tells_chance: bool = False
    """Whether the slices show what chance gives it, so that it needs no test."""

    def learn(self, table: Array, past: Past) -> None:
        usual = learn(past).at(table["past"])
        margin = usual.margin(table["noise"], self.deviations)
        table["low"] = np.sin((usual.low - margin).clip(0, np.pi / 2)) ** 2
        table["high"] = np.sin((usual.high + margin).clip(0, np.pi / 2)) ** 2
        table["least"] = usual.least
        table["most"] = usual.most
        # The mean leaves out incidents, but knows nothing of the batch's mix of segments.
        table["expected"] = np.where(table["remixed"], table["expected"], usual.mean)

    def is_large(self, table: Array) -> Array:
        observed, expected = table["observed"], table["expected"]
        in_history = table["past"] >= 0
        change = abs(observed - expected)
        odds_rise = observed * (1 - expected) >= ODDS * expected * (1 - observed)
        odds_fall = expected * (1 - observed) >= ODDS * observed * (1 - expected)
        large = odds_rise | odds_fall
        if self.by_points:
            large |= in_history & (change >= POINTS)
        if not self.may_fall:
            large &= (observed > expected) | (in_history & self.may_fall_in_history)
        large &= change >= self.least_change
        large &= change * table["n"] > 1 + 1e-9  # one row never fails a share
        if self.least_rows:
            large &= observed * table["n"] > self.least_rows - 0.5
        return np.asarray(large)

    def p_values(self, table: Array) -> Array:
        falls = table["observed"] < table["expected"]

        def rows(share: str, size: str) -> Array:
            """A fall is a rise of the other rows. A side of infinite size gives its share."""
            rising = np.where(falls, 1 - table[share], table[share])
            return np.asarray(rising * np.nan_to_num(table[size], posinf=1))

        one = share_p_value(rows("observed", "n"), table["n"], rows("expected", "m"), table["m"])
        p_values = np.minimum(one * table["tries"], 1)
        return np.where(self.history_tells_chance & (table["past"] >= 0), np.nan, p_values)


class Majority(Share):
    """A share that matters only when it is most of the rows."""

    def is_large(self, table: Array) -> Array:
        return np.asarray((table["observed"] > 0.5) & (table["observed"] > table["expected"]))


@dataclass(frozen=True, slots=True)
class Divergence(Scale):
    """A PSI, whose `expected` is its limit. Its noise is even on the scale of its root."""

    least_rows: float = 0

    def measure(self, table: Array, parts: Sequence[Readings]) -> None:
        pairs = [part.comparison.pair for part in parts]
        table["observed"], table["kl"], table["js"] = score(pairs, "psi", "kl", "js")
        tested = [part.tested or part.comparison.pair for part in parts]
        table["p_value"] = score(tested, "p_value")[0]

    def learn(self, table: Array, past: Past) -> None:
        usual = learn(past, PSI_DEVIATIONS).at(table["past"]).with_full_noise()
        centre = np.sqrt(np.maximum(usual.high**2 + table["shift"], 0))
        limit = (centre + usual.margin(table["noise"], PSI_DEVIATIONS)) ** 2
        table["low"] = 0
        table["high"] = limit
        table["least"] = usual.least
        table["most"] = usual.most
        table["expected"] = np.fmax(table["expected"], limit)

    def is_large(self, table: Array) -> Array:
        enough_rows = table["n"] > self.least_rows - 0.5
        return np.asarray((table["observed"] > table["expected"]) & enough_rows)


class Amount(Scale):
    """A number of things. Its reader forecasts it, with limits that only a large change passes."""

    def is_large(self, table: Array) -> Array:
        return np.ones(len(table), dtype=bool)


class Strength(Scale):
    """How closely two columns go together. Only a loss is a fault."""

    @staticmethod
    def past(strengths: Array, rows: Array) -> Past:
        """A strength varies in proportion to itself, so it is learned by its logarithm."""
        lifted = strengths + STRENGTH_FLOOR
        return Past(strengths, np.log(lifted), PAIR_NOISE / rows / lifted**2, rows, np.ones(1))

    def learn(self, table: Array, past: Past) -> None:
        usual = learn(past).at(table["past"]).with_full_noise()
        noise = table["noise"] / (usual.mean + STRENGTH_FLOOR) ** 2
        table["low"] = np.exp(usual.low - usual.margin(noise, DEVIATIONS)) - STRENGTH_FLOOR
        table["high"] = np.inf
        table["least"] = usual.least
        table["most"] = usual.most
        table["expected"] = np.minimum(usual.mean, 1)

    def is_large(self, table: Array) -> Array:
        expected = table["expected"]
        return np.asarray((table["observed"] <= RELATION_LEFT * expected) & (expected > 0))

    def p_values(self, table: Array) -> Array:
        from scipy.special import ndtr

        return np.asarray(ndtr((table["observed"] - table["expected"]) / np.sqrt(table["noise"])))
