"""Some values of one key, which may hold a column's fault."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._values.kernels import Array
from .._verdict.findings import Cause
from .keys import NULL, CandidateKey

# The kinds of cause, as `explain` shows them.
WITHIN = "within"
"""The rows of a key's value have changed."""
MIX = "mix"
"""They are as they were, but there are more or fewer of them."""


class Suspects(NamedTuple):
    evidence: float
    """Only for ranking those that were found in the same way."""
    key: CandidateKey
    places: Array
    """Among the key's values."""
    causes: list[Cause]

    @property
    def is_of_mix(self) -> bool:
        return self.causes[0].kind == MIX

    def is_other_value(self) -> Array:
        """For each of the key's values, whether it isn't one of these."""
        is_other = np.ones(len(self.key.values), dtype=bool)
        is_other[self.places] = False
        return is_other


def best_first(found: Iterable[Suspects]) -> list[Suspects]:
    return sorted(found, key=lambda suspects: -suspects.evidence)


class ValueSets(NamedTuple):
    """Sets of a key's values to try. Each is a run, from its start to its stop, in one order."""

    order: Array
    starts: Array
    stops: Array
    named: Array
    """How many values it takes to name each: a span of times takes its two ends."""

    @classmethod
    def of(cls, key: CandidateKey, ranked: Array) -> "ValueSets":
        """Each span of times; or else the first of the `ranked` values, the first two and so on."""
        if not key.timed:
            sizes = np.arange(1, len(ranked) + 1)
            return cls(ranked, starts=np.zeros_like(sizes), stops=sizes, named=sizes)
        starts, stops = np.triu_indices(len(key.values) + 1, 1)
        is_span = (starts > NULL) | (stops == NULL + 1)  # the nulls join no times
        order = np.arange(len(key.values))
        return cls(order, starts[is_span], stops[is_span], np.full(is_span.sum(), 2))

    def places(self, which: int) -> Array:
        return self.order[self.starts[which] : self.stops[which]]

    def sums(self, by_value: Array) -> Array:
        """For each set, the sum of its values' numbers, or of their rows of numbers."""
        running = np.zeros((len(self.order) + 1, *by_value.shape[1:]))
        running[1:] = by_value[self.order].cumsum(axis=0)
        return np.asarray(running[self.stops] - running[self.starts])


def cost_of_naming(named: Array | int, key: CandidateKey) -> Array:
    """The nats that it takes to name so many of a key's values."""
    return np.asarray(named * math.log(len(key.values) * math.e))


def causes_of(
    column: Hashable, key: CandidateKey, places: Array, kind: str, shares: Array, parts: Array
) -> list[Cause]:
    """One for each value, or one for a span of times."""
    if key.timed and kind == WITHIN and places[0] != NULL:
        span = pd.Interval(key.values[places[0]].left, key.values[places[-1]].right, "left")
        return [Cause(column, key.name, span, kind, shares[places].sum(), parts[places].sum())]
    return [Cause(column, key.name, key.values[at], kind, shares[at], parts[at]) for at in places]
