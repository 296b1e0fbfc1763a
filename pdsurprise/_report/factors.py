"""A factor in words, as the change of unit that it most likely is."""

import math

_POWER_REACH = 1.4
"""A day's prices differ by so much from the usual, so that 119 times is "about 100 times"."""
_MEASURES = {60: 0.15, 3600: 0.15, 1.6: 0.06, 2.2: 0.06}
"""Minutes, hours, miles and pounds, each with how near a factor must be."""
_NEAR_ONE = 1.25


def in_words(factor: float, *, is_rough: bool = False) -> str:
    """Such as "about 100 times", before "the usual 3.1". A rough one has one digit."""
    size = abs(factor)
    if size < 1 / _NEAR_ONE**2 and factor > 0:
        return f"about 1/{_rounded(1 / size, is_rough):,.12g} of"
    if factor < 0 and 1 / _NEAR_ONE <= size <= _NEAR_ONE:
        return "with the opposite sign of"
    return f"about {math.copysign(_rounded(size, is_rough), factor):,.12g} times"


def _rounded(size: float, is_rough: bool) -> float:
    for measure, reach in _MEASURES.items():
        if math.isclose(size, measure, rel_tol=reach):
            return measure
    power: float = 10.0 ** max(round(math.log10(size)), 1)
    if 1 / _POWER_REACH <= size / power <= _POWER_REACH:
        return power
    return float(f"{size:.{1 if is_rough else 2}g}")
