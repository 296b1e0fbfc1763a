"""Whether low, middle and high values all differ by one factor, as they do in another unit."""

import math

import numpy as np

from .._constants import LEAST_FACTOR, SAME_FACTOR
from .._values.kernels import Array

_NEAR_ZERO = 0.05  # of the range of the values
_MOST_AGREE = 2 / 3  # of the ratios, with their median
_LARGE = 5  # a factor that is plain even without the smallest values


def is_clear_of_zero(usual: Array) -> Array:
    """Where values lie on both sides of zero, those near it have no steady factor."""
    has_both_signs = usual.min() < 0 < usual.max()
    least = _NEAR_ZERO * np.ptp(usual) if has_both_signs else 0
    return np.asarray(abs(usual) > least)


def common_factor(observed: Array, usual: Array) -> float:
    """Given the values at the same ranks on both sides. NaN if there is none."""
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        if len(observed) and (observed * usual < 0).all():
            # With the sign, the high values have become the low ones.
            return -_factor_of_flipped(np.sort(abs(observed)) / np.sort(abs(usual)))
        factor = _factor(observed / usual)
        if not math.isnan(factor) or len(observed) < 3:
            return factor
        # The least values may be refunds on one day and not the next. A large factor shows without.
        larger = abs(usual).argsort()[len(usual) // 3 :]
        factor = _factor(observed[larger] / usual[larger])
        return factor if max(factor, 1 / factor) >= _LARGE else math.nan


def _factor(ratios: Array) -> float:
    """Their median, if it is far enough from 1 and most are near it."""
    if not _are_positive(ratios):
        return math.nan
    logs = np.log(ratios)
    middle = float(np.median(logs))
    is_large = abs(middle) >= math.log(LEAST_FACTOR)
    # The lowest values are the least steady, but they too must have gone half of the way.
    have_all_moved = (logs * middle >= middle**2 / 2).all()
    # The larger the factor is, the further they may stray.
    if is_large and have_all_moved and _most_agree(logs, middle, math.sqrt(abs(middle))):
        return math.exp(middle)
    return math.nan


def _factor_of_flipped(ratios: Array) -> float:
    """The same where the sign has changed, which is news even with a factor of 1."""
    if not _are_positive(ratios):
        return math.nan
    logs = np.log(ratios)
    middle = float(np.median(logs))
    if _most_agree(logs, middle, max(math.sqrt(abs(middle)), 1)):
        return math.exp(middle)
    return math.nan


def _are_positive(ratios: Array) -> bool:
    return len(ratios) > 0 and bool((np.isfinite(ratios) & (ratios > 0)).all())


def _most_agree(logs: Array, middle: float, leeway: float) -> bool:
    reach = math.log(SAME_FACTOR) * leeway
    return bool(np.mean(abs(logs - middle) <= reach) >= _MOST_AGREE)
