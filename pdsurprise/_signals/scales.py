"""The scales on which signals lie. Each knows what is large, what is chance and what is usual.

Every method takes the table of one signal's readings, in all columns and segments at once.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._bins.measures import Pair, score, share_p_value
from .._constants import (
    AMOUNT_DEVIATIONS,
    EXTREME_DEVIATIONS,
    FEW_ROWS,
    GROSS_FACTOR,
    LEAST_SLICES,
    LUMPY_DEVIATIONS,
    ODDS,
    PAIR_NOISE,
    PLAIN_DEVIATIONS,
    POINT,
    POINTS,
    PSI_DEVIATIONS,
    PSI_NOISE,
    RELATION_LEFT,
    STRENGTH_FLOOR,
    Deviations,
)
from .._history.forecast import Usual
from .._history.usual import Past, amount_noise, share_noise
from .._values.kernels import Array
from .readings import Earlier, Readings

BELOW, ABOVE = range(2)


class Scale(ABC):
    deviations: Deviations = PLAIN_DEVIATIONS
    """The forecast's errors beyond which a value is unusual."""

    def measure(self, table: Array, parts: Sequence[Readings]) -> None:  # noqa: B027
        """Fill in what is cheaper to work out for all the comparisons together."""

    def past(self, table: Array, earlier: Sequence[Earlier]) -> Past:
        """A history's series side by side, on the scale on which their noise is even.

        `table["past"]` numbers them in that order.
        """
        raise NotImplementedError(f"{type(self).__name__} learns nothing from a history")

    def set_limits(self, table: Array, usual: Usual) -> None:  # noqa: B027
        """Fill in the usual range and its limits, in the signal's own units."""

    @abstractmethod
    def is_large(self, table: Array, part: float = 1) -> Array:
        """Whether it has changed much or, given a `part`, that part as much."""

    def is_gross(self, table: Array) -> Array:
        """Whether it lies so far beyond the ordinary slices that their spread is no excuse."""
        return np.zeros(len(table), dtype=bool)

    def p_values(self, table: Array) -> Array:
        """The chance of changes this large. NaN where chance is no excuse."""
        return table["p_value"]


def _side_by_side(earlier: Sequence[Earlier]) -> tuple[Array, Array, Array]:
    """The fields of them all, with `segments` for each series."""
    values = np.concatenate([each.values for each in earlier], axis=1)
    basis = np.concatenate([each.basis for each in earlier], axis=1)
    return values, basis, _segments(earlier)


def _segments(earlier: Sequence[Earlier]) -> Array:
    return np.repeat([x.segments for x in earlier], [x.values.shape[1] for x in earlier])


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
    deviations: Deviations = PLAIN_DEVIATIONS
    history_tells_chance: bool = False
    """Whether the slices show what chance gives it, so that it needs no test."""
    gross: float = math.inf
    """The rise, above all the slices, that is always a fault, even in the first week.

    Half of it is enough if it takes in every row.
    """

    def past(self, table: Array, earlier: Sequence[Earlier]) -> Past:
        shares, rows, segments = _side_by_side(earlier)
        shares = np.where(rows > 0, shares, np.nan)
        overall = np.where(rows > 0, shares * rows, 0).sum(axis=0) / rows.sum(axis=0)
        noise = share_noise(overall[table["past"]], table["n"])
        table["noise"] = np.where(table["past"] >= 0, noise, table["noise"])
        angles = np.arcsin(np.sqrt(shares.clip(0, 1)))
        return Past(shares, angles, share_noise(overall, rows), rows, segments)

    def set_limits(self, table: Array, usual: Usual) -> None:
        def share(angles: Array) -> Array:
            return np.asarray((np.sin(angles.clip(0, np.pi / 2)) ** 2).round(12))

        table["low"], table["high"] = map(share, usual.limits(table["noise"], self.deviations))
        # However lumpy a code is, that doesn't make it vanish.
        plain_low = share(usual.limits(table["noise"], PLAIN_DEVIATIONS)[0])
        table["low"] = np.where(
            table["observed"] == 0, np.fmax(plain_low, table["low"]), table["low"]
        )
        table["least"], table["most"] = share(usual.least), share(usual.most)
        # The mean leaves out incidents, but knows nothing of the batch's mix of segments.
        expected = usual.mean.clip(table["least"], table["most"])
        table["expected"] = np.where(table["remixed"], table["expected"], expected)

    def is_gross(self, table: Array) -> Array:
        rise = table["observed"] - np.fmax(table["most"], table["expected"])
        least_rise = np.where(table["observed"] == 1, self.gross / 2, self.gross)
        return np.asarray((rise >= least_rise) & (rise * table["n"] >= FEW_ROWS))

    def is_large(self, table: Array, part: float = 1) -> Array:
        observed, expected = table["observed"], table["expected"]
        in_history = table["past"] >= 0
        change = abs(observed - expected)
        odds_rise = observed * (1 - expected) >= ODDS**part * expected * (1 - observed)
        odds_fall = expected * (1 - observed) >= ODDS**part * observed * (1 - expected)
        large = odds_rise | odds_fall
        if self.by_points:
            large |= in_history & (change >= part * POINTS)
        if not self.may_fall:
            large &= (observed > expected) | (in_history & self.may_fall_in_history)
        large &= change >= part * self.least_change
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

    def is_large(self, table: Array, part: float = 1) -> Array:
        return np.asarray(table["observed"] > np.maximum(part / 2, table["expected"]))


def _by_series(counts: Array) -> Array:
    """A row for each slice of one series, and then of the next, so that columns can be joined."""
    return counts.swapaxes(0, 1).reshape(-1, counts.shape[2])


@dataclass(frozen=True, slots=True)
class Divergence(Scale):
    """A PSI, whose `expected` is its limit. Its noise is even on the scale of its root."""

    least_rows: float = 0
    deviations: Deviations = PSI_DEVIATIONS

    def measure(self, table: Array, parts: Sequence[Readings]) -> None:
        pairs = [part.comparison.pair for part in parts]
        table["observed"], table["kl"], table["js"] = score(pairs, "psi", "kl", "js")
        tested = [part.tested or part.comparison.pair for part in parts]
        table["p_value"] = score(tested, "p_value")[0]

    def past(self, table: Array, earlier: Sequence[Earlier]) -> Past:
        table["noise"] = PSI_NOISE / table["n"]
        pairs = [Pair.of(_by_series(each.values), _by_series(each.basis)) for each in earlier]
        scores = score(pairs, "psi")[0].reshape(-1, len(earlier[0].values)).T
        rows = np.concatenate([each.values.sum(axis=2) for each in earlier], axis=1)
        return Past(scores, np.sqrt(scores), PSI_NOISE / rows, rows, _segments(earlier))

    def set_limits(self, table: Array, usual: Usual) -> None:
        for_its_size = np.sqrt(np.maximum(usual.high.clip(0) ** 2 + table["shift"], 0))
        usual = usual.with_full_noise()._replace(high=for_its_size)
        limit = usual.limits(table["noise"], self.deviations)[1] ** 2
        table["low"] = 0
        table["high"] = np.where(usual.slices < LEAST_SLICES, np.inf, limit)
        table["least"], table["most"] = usual.least.clip(0) ** 2, usual.most.clip(0) ** 2
        table["expected"] = np.fmax(table["expected"], table["high"])
        table["since"] = -1  # a slice's PSI falls as more of the others share its change

    def is_large(self, table: Array, part: float = 1) -> Array:
        enough_rows = table["n"] > self.least_rows - 0.5
        return np.asarray((table["observed"] > part * table["expected"]) & enough_rows)


class InUnits(Scale):
    """A size in the column's own units. Its noise is even on the scale of asinh(amount / unit).

    That is a logarithm far from zero, and straight near it.
    """

    def past(self, table: Array, earlier: Sequence[Earlier]) -> Past:
        values, errors, segments = _side_by_side(earlier)
        unit = np.full(len(segments), np.nan)  # a series that no reading continues needs none
        in_history = table["past"] >= 0
        unit[table["past"][in_history]] = table["unit"][in_history]
        noise = amount_noise(values, errors, unit)
        return Past(values, np.arcsinh(values / unit), noise, np.ones_like(values), segments)


@dataclass(frozen=True, slots=True)
class Amount(InUnits):
    """A size that must not move by much."""

    change: float
    """The share of itself, or of its unit, by which it must move."""
    deviations: Deviations = AMOUNT_DEVIATIONS

    def set_limits(self, table: Array, usual: Usual) -> None:
        # Its own noise is a rough guess, which may widen the limits but never narrows them.
        noise = usual.sampling * usual.noise + (table["noise"] - usual.noise).clip(0)
        self._set_limits(table, usual.with_full_noise(), noise)

    def _set_limits(self, table: Array, usual: Usual, noise: Array) -> None:
        low, high = usual.limits(noise, self.deviations)
        table["low"], table["high"] = amounts(low, table), amounts(high, table)
        table["least"], table["most"] = amounts(usual.least, table), amounts(usual.most, table)
        forecast = amounts(usual.low, table), amounts(usual.high, table)
        table["expected"] = table["observed"].clip(*forecast)

    def is_large(self, table: Array, part: float = 1) -> Array:
        observed, expected = table["observed"], table["expected"]
        smaller = np.maximum(np.minimum(abs(observed), abs(expected)), table["unit"])
        return np.asarray(abs(observed - expected) >= part * self.change * smaller)

    def is_gross(self, table: Array) -> Array:
        nearest = table["observed"].clip(table["least"], table["most"])
        sizes = np.maximum(abs(np.array([table["observed"], nearest])), table["unit"])
        return np.asarray(sizes.max(axis=0) >= GROSS_FACTOR * sizes.min(axis=0))


@dataclass(frozen=True, slots=True)
class Count(Amount):
    """An amount of rows, which may be exactly the same in every batch."""

    def set_limits(self, table: Array, usual: Usual) -> None:
        # The noise is that of the rows that were due, and not of those that came.
        due = amounts(usual.low, table).clip(0)
        is_exact = usual.least == usual.most
        self._set_limits(table, usual, np.where(is_exact, 0, due / (due**2 + table["unit"] ** 2)))


def amounts(scaled: Array, table: Array) -> Array:
    """The way back from an Amount's even scale."""
    return np.asarray(np.sinh(scaled.clip(-400, 400)) * table["unit"])


@dataclass(frozen=True, slots=True)
class Bound(InUnits):
    """An amount that must not pass `expected`, which its reader sets. `bin` is BELOW or ABOVE.

    The forecast only excuses it, where the series is wild or moves on by nature.
    """

    deviations: Deviations = EXTREME_DEVIATIONS

    def set_limits(self, table: Array, usual: Usual) -> None:
        low, high = usual.limits(table["noise"], self.deviations)
        table["low"], table["high"] = amounts(low, table), amounts(high, table)
        for end, scaled in (("least", usual.least), ("most", usual.most)):  # unless it has its own
            table[end] = np.where(np.isnan(table[end]), amounts(scaled, table), table[end])
        table["since"] = -1

    def is_large(self, table: Array, part: float = 1) -> Array:
        beyond = table["observed"] - table["expected"]
        return np.asarray(np.where(table["bin"] == ABOVE, beyond > 0, beyond < 0))


class Fact(Scale):
    """Something that must be as expected, whatever chance may do. Its reader decides all."""

    def is_large(self, table: Array, part: float = 1) -> Array:
        return np.asarray(table["observed"] != table["expected"])


@dataclass(frozen=True, slots=True)
class Strength(Scale):
    """How closely two columns go together. Only a loss is a fault."""

    deviations: Deviations = LUMPY_DEVIATIONS

    def past(self, table: Array, earlier: Sequence[Earlier]) -> Past:
        """A strength varies in proportion to itself, so it is learned by its logarithm."""
        strengths, rows, segments = _side_by_side(earlier)
        lifted = strengths + STRENGTH_FLOOR
        return Past(strengths, np.log(lifted), PAIR_NOISE / rows / lifted**2, rows, segments)

    def set_limits(self, table: Array, usual: Usual) -> None:
        def strength(scaled: Array) -> Array:
            return np.asarray((np.exp(scaled) - STRENGTH_FLOOR).clip(0, 1))

        table["least"], table["most"] = strength(usual.least), strength(usual.most)
        table["expected"] = usual.mean.clip(table["least"], table["most"])
        noise = table["noise"] / (table["expected"] + STRENGTH_FLOOR) ** 2
        table["low"] = strength(usual.with_full_noise().limits(noise, self.deviations)[0])
        table["high"] = np.inf

    def is_large(self, table: Array, part: float = 1) -> Array:
        expected = table["expected"]
        return np.asarray((table["observed"] <= RELATION_LEFT**part * expected) & (expected > 0))

    def p_values(self, table: Array) -> Array:
        from scipy.special import ndtr

        return np.asarray(ndtr((table["observed"] - table["expected"]) / np.sqrt(table["noise"])))
