"""A model's KL on the data's bins, and how much of that is the chance of its draws."""

import math

import numpy as np

from .._bins.measures import Pair, Scores
from .._constants import ENOUGH_DRAWS, HALF_ROW
from .._values.kernels import Array
from .results import Estimate


class BinnedModel:
    """The data's counts and a model's in the same bins. An exact model has infinite `draws`."""

    def __init__(self, observed: Array, modelled: Array, draws: float) -> None:
        is_exact = draws == math.inf
        if not is_exact:
            modelled = modelled * (draws / modelled.sum())
        self._pair = Pair.of(observed[np.newaxis], modelled[np.newaxis], (False, is_exact))
        # In a tiny sample half a row is a large share, and filling alone would fit it to the data.
        self._draws = max(draws, ENOUGH_DRAWS)
        self._scores = Scores([self._pair._replace(m=np.array([self._draws]))])
        self._is_drawn = modelled > 0
        self._p = observed / observed.sum()
        self._q = self._filled_shares(modelled)

    def _filled_shares(self, modelled: Array) -> Array:
        """By Good and Turing, the empty bins together hold about as much as those of one draw."""
        shares = self._scores.filled[1].copy()
        singles = np.count_nonzero((self._p > 0) & self._is_drawn & (modelled < 1.5))
        most = (singles + HALF_ROW) / self._draws
        filled = shares[~self._is_drawn].sum()
        if filled > most:
            shares[~self._is_drawn] *= most / filled
        return np.asarray(shares / shares.sum())

    def excess(self, bins: Array) -> Array:
        """The excess surprise of rows in these bins. Within a bin, the model is taken as right."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(np.log(self._p / self._q).take(bins))

    def psi(self) -> float:
        return float(self._scores.psi().item())

    def noise(self) -> Estimate:
        """By the delta method. An empty bin adds to the mean what it would in a flawless sample."""
        is_observed = self._p > 0
        p = self._p[is_observed]
        ratios = p / self._q[is_observed]
        bias = (np.where(self._is_drawn[is_observed], ratios, 1).sum() - 1) / 2
        variance = np.sum(p * ratios) - 1
        return Estimate(max(float(bias), 0) / self._draws, max(float(variance), 0) / self._draws)

    def floor(self) -> float:
        """The KL of a flawless sample, on average: a chi-squared's mean, over twice the draws."""
        return (np.count_nonzero(self._p) - 1) / (2 * self._draws)

    def p_value(self) -> float:
        return float(Scores([self._pair]).p_value().item())
