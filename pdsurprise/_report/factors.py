"""A factor in words, as the change of unit that it most likely is."""

import math

_TIMES = (60, 3600)  # besides the powers of ten
_MEASURES = (1.6, 2.2, 2.5)  # kilometres to the mile, pounds to the kilo, centimetres to the inch
_NEAR = 1.25
"""A day's prices differ by so much from the usual, so that 119 times is "about 100 times"."""


def in_words(factor: float, *, is_rough: bool = False) -> str:
    """Such as "about 100 times", before "the usual 3.1". A rough one has one digit."""
    size = abs(factor)
    if size < 1 / _NEAR**2 and factor > 0:
        return f"about 1/{_rounded(1 / size, is_rough):,.12g} of"
    if factor < 0 and 1 / _NEAR <= size <= _NEAR:
        return "with the opposite sign of"
    return f"about {math.copysign(_rounded(size, is_rough), factor):,.12g} times"


def _rounded(size: float, is_rough: bool) -> float:
    units = [10.0 ** max(round(math.log10(size)), 1), *_TIMES]
    nearest = min(units, key=lambda unit: abs(math.log(size / unit)))
    if abs(math.log(size / nearest)) <= math.log(_NEAR ** (1 + is_rough)):
        return nearest
    for measure in _MEASURES:
        if math.isclose(size, measure, rel_tol=0.06):
            return measure
    return float(f"{size:.{1 if is_rough else 2}g}")
