"""Some values of one key, which may hold a column's fault."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._values.kernels import Array
from .._verdict.findings import Cause
from .keys import Candidate

WITHIN, MIX = "within", "mix"


class Suspects(NamedTuple):
    evidence: float
    key: Candidate
    places: Array
    causes: list[Cause]


def sets_of(key: Candidate, ranked: Array) -> tuple[Array, Array, Array, Array]:
    """The sets to try: each span of times, or the first of the `ranked` values.

    Gives an order of the values, where each set starts and stops in it, and how many it names.
    """
    if not key.timed:
        stops = np.arange(1, len(ranked) + 1)
        return ranked, 0 * stops, stops, stops
    starts, stops = np.triu_indices(len(key.values) + 1, 1)
    is_span = (starts > 0) | (stops == 1)  # the nulls come first, and join no times
    return np.arange(len(key.values)), starts[is_span], stops[is_span], np.full(is_span.sum(), 2)


def causes_of(
    column: Hashable, key: Candidate, places: Array, kind: str, shares: Array, parts: Array
) -> list[Cause]:
    """One for each value, or one for a span of times."""
    if key.timed and kind == WITHIN and places[0]:
        span = pd.Interval(key.values[places[0]].left, key.values[places[-1]].right, "left")
        return [Cause(column, key.name, span, kind, shares[places].sum(), parts[places].sum())]
    return [Cause(column, key.name, key.values[at], kind, shares[at], parts[at]) for at in places]
