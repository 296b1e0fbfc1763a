"""A confidence interval for the PSI of the populations that two samples were drawn from.

The PSI of samples is close to a scaled noncentral chi-squared variable. Its mean is the true PSI
plus a bias, and its variance is about 4 times the true PSI times the scale.
"""

import numpy as np

from .._constants import CONFIDENCE, HALF_ROW
from .._values.kernels import Array
from .chance import hypergeometric_mean, is_sparse
from .measures import Pair, Scores, fill_empty

_COUNTLESS = 1e17  # rows stand for exact probabilities. No table of counts has so many.


def psi_interval(pair: Pair) -> tuple[Array, Array]:
    """The two ends in each group. Exact probabilities add no doubt, nor has an infinite PSI."""
    scores = Scores([pair])
    psi = scores.psi()
    p, q = (shares.reshape(pair.observed.shape) for shares in scores.filled)
    low = psi.copy()
    high = psi.copy()

    doubtful = np.isfinite(psi) & (np.isfinite(pair.n) | np.isfinite(pair.m))
    samples = Pair(*(part[doubtful] for part in pair))
    samples = samples._replace(
        n=np.minimum(samples.n, _COUNTLESS), m=np.minimum(samples.m, _COUNTLESS)
    )
    scale = _scale(p[doubtful], q[doubtful], samples.n, samples.m)
    low[doubtful], high[doubtful] = _ends(psi[doubtful], _bias(samples), scale)
    return low, high


def _scale(p: Array, q: Array, n: Array, m: Array) -> Array:
    """By the delta method. It tends to 1/n + 1/m as the two sides grow alike."""
    used = (p > 0) & (q > 0)
    ratio = np.where(used, p, 1) / np.where(used, q, 1)
    log_ratio = np.log(ratio)
    psi = ((p - q) * log_ratio).sum(axis=1)

    def variance(slopes: Array, shares: Array) -> Array:
        mean = (shares * slopes).sum(axis=1, keepdims=True)
        return np.asarray((shares * (slopes - mean) ** 2).sum(axis=1))

    with np.errstate(over="ignore"):  # a model may give a bin next to no chance
        observed = variance(log_ratio - 1 / ratio, p) / n
        reference = variance(-log_ratio - ratio, q) / m
    of_samples = np.where(n < _COUNTLESS, observed, 0) + np.where(m < _COUNTLESS, reference, 0)
    are_alike = psi < 1e-12
    return np.where(are_alike, 1 / n + 1 / m, of_samples / (4 * np.where(are_alike, 1, psi)))


def _bias(samples: Pair) -> Array:
    """The mean PSI of samples of these sizes from one population: about (bins - 1)(1/n + 1/m)."""
    observed, reference, n, m = samples
    n = n[:, np.newaxis]
    m = m[:, np.newaxis]
    in_bin = n * _shares(observed) + m * _shares(reference)
    terms = (1 / n + 1 / m) * (1 - in_bin / (n + m))

    smaller, larger = (np.broadcast_to(x, in_bin.shape) for x in (np.fmin(n, m), np.fmax(n, m)))
    sparse = is_sparse(in_bin, smaller, n + m) & (in_bin > 0)
    terms[sparse] = _mean_term(in_bin[sparse], smaller[sparse], larger[sparse])
    return np.asarray(terms.sum(axis=1, where=in_bin > 0))


def _shares(counts: Array) -> Array:
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _mean_term(in_bin: Array, smaller: Array, larger: Array) -> Array:
    """A bin's mean term of the PSI, if its rows were dealt to the two samples at random."""

    def term(in_smaller: Array) -> Array:
        p = np.minimum(in_smaller, in_bin) / smaller
        q = np.maximum(in_bin - in_smaller, 0) / larger
        filled_p = fill_empty(p, q, HALF_ROW / smaller)
        filled_q = fill_empty(q, p, HALF_ROW / larger)
        return np.asarray((filled_p - filled_q) * np.log(filled_p / filled_q))

    return hypergeometric_mean(term, in_bin, smaller, smaller + larger)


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
