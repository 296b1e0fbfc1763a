"""A confidence interval for the PSI of the populations that two samples were drawn from.

The PSI of samples is close to a scaled noncentral chi-squared variable. Its mean is the true PSI
plus a bias, and its variance is about 4 times the true PSI times the scale.
"""

import numpy as np

from .._constants import CONFIDENCE, HALF_ROW
from .._values.kernels import Array
from .chance import mean_if_shuffled
from .measures import Pair, Scores, fill_empty

_COUNTLESS = 1e17  # rows stand for exact probabilities. No table of counts has so many.


def psi_interval(pair: Pair) -> tuple[Array, Array]:
    """The two ends in each group. Exact probabilities add no doubt, nor has an infinite PSI."""
    scores = Scores([pair])
    psi = scores.psi()
    p, q = (shares.reshape(pair.observed.shape) for shares in scores.filled)
    n, m = np.minimum([pair.n, pair.m], _COUNTLESS)
    has_doubt = np.isfinite(psi) & (np.minimum(n, m) < _COUNTLESS)
    with np.errstate(all="ignore"):  # in the other groups, and where a bin has next to no chance
        ends = _ends(psi, _bias(pair, n, m), _scale(psi, p, q, n, m))
    low, high = np.where(has_doubt, ends, psi)
    return low, high


def _scale(psi: Array, p: Array, q: Array, n: Array, m: Array) -> Array:
    """By the delta method. It tends to 1/n + 1/m as the two sides grow alike."""

    def variance(own: Array, other: Array, rows: Array) -> Array:
        """What one side's sample gives the PSI."""
        ratio = np.where(own > 0, other / own, 1)
        slopes = np.log(ratio) + ratio
        slopes -= (own * slopes).sum(axis=1, keepdims=True)
        return np.where(rows < _COUNTLESS, (own * slopes**2).sum(axis=1) / rows, 0)

    of_samples = variance(p, q, n) + variance(q, p, m)
    return np.where(psi < 1e-12, 1 / n + 1 / m, of_samples / (4 * psi))


def _bias(pair: Pair, n: Array, m: Array) -> Array:
    """The mean PSI of samples of these sizes from one population: about (bins - 1)(1/n + 1/m)."""
    # Each array has a row for each bin, and a column for each group.
    observed, reference = (counts.T / counts.sum(axis=1) for counts in pair[:2])
    in_bin = n * observed + m * reference
    terms = (1 / n + 1 / m) * (1 - in_bin / (n + m))
    terms = mean_if_shuffled(_term, (in_bin, np.minimum(n, m), n + m), approximately=terms)
    return np.asarray(terms.sum(axis=0, where=in_bin > 0))


def _term(in_smaller: Array, in_bin: Array, smaller: Array, both: Array) -> Array:
    """A bin's term of the PSI, if so many of its rows are in the smaller of the two samples."""
    larger = both - smaller
    p = np.minimum(in_smaller, in_bin) / smaller
    q = np.maximum(in_bin - in_smaller, 0) / larger
    filled_p = fill_empty(p, q, HALF_ROW / smaller)
    filled_q = fill_empty(q, p, HALF_ROW / larger)
    return np.asarray((filled_p - filled_q) * np.log(filled_p / filled_q))


def _ends(psi: Array, bias: Array, scale: Array) -> tuple[Array, Array]:
    """By Sankaran's approximation, sqrt(psi - shift) is normal around sqrt(true PSI + shift)."""
    from scipy.special import ndtr, ndtri

    shift = np.maximum(bias - scale, 0) / 2
    deviation = np.sqrt(scale)
    root = np.sqrt(np.maximum(psi - shift, 0))

    def true_psi(deviations: Array | float) -> Array:
        true_root = np.maximum(root + deviations * deviation, 0)
        return np.asarray(np.maximum(true_root**2 - shift, 0))

    tail = (1 - CONFIDENCE) / 2
    two_sided = -ndtri(tail)
    one_sided = ndtri(CONFIDENCE)
    high = np.maximum(true_psi(two_sided), psi)

    # The upper end is never below the measured PSI, so a small true PSI is hardly ever above it.
    # The lower end takes up the risk that is left unused there, or the interval would be too wide.
    small_psi = true_psi(-one_sided)
    centre = np.sqrt(small_psi + shift) / deviation
    below_truth = ndtr(np.sqrt(np.maximum(small_psi - shift, 0)) / deviation - centre)
    wrong_sign = ndtr(-one_sided - 2 * centre)  # a root far below zero squares to a large PSI too
    risk_used = np.minimum(np.where(centre > two_sided, below_truth, 0) + wrong_sign, tail)
    return true_psi(-ndtri(CONFIDENCE + risk_used)), high
