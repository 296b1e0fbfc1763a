"""A factor in words, as the change of unit that it most likely is."""

import math

_POWER_TOLERANCE = 1.4
"""A day's prices differ by so much from the usual, so that 119 times is "about 100 times"."""
_CONVERSIONS = {60: 0.15, 3600: 0.15, 1.6: 0.06, 2.2: 0.06}
"""Minutes, hours, miles and pounds, each with how near a factor must be."""
_NEAR_ONE = 1.25


def in_words(factor: float, digits: int = 2) -> str:
    """Such as "about 100 times", before "the usual 3.1"."""
    size = abs(factor)
    if 0 < factor < 1 / _NEAR_ONE**2:
        return f"about 1/{_rounded(1 / size, digits):,.12g} of"
    if factor < 0 and 1 / _NEAR_ONE <= size <= _NEAR_ONE:
        return "with the opposite sign of"
    return f"about {math.copysign(_rounded(size, digits), factor):,.12g} times"


def _rounded(size: float, digits: int) -> float:
    """A known conversion or a power of ten, if one is near."""
    for conversion, tolerance in _CONVERSIONS.items():
        if math.isclose(size, conversion, rel_tol=tolerance):
            return conversion
    power: float = 10.0 ** max(round(math.log10(size)), 1)
    if 1 / _POWER_TOLERANCE <= size / power <= _POWER_TOLERANCE:
        return power
    return float(f"{size:.{digits}g}")
