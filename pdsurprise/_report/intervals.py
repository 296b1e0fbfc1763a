"""The interval on each PSI of a report. No verdict needs it, so it is found only to be shown."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._bins.interval import psi_interval
from .._bins.measures import Pair
from .._constants import CONFIDENCE
from .._verdict.findings import Finding

NAME = f"{CONFIDENCE:.0%} interval"


class Interval(NamedTuple):
    low: float = math.nan
    high: float = math.nan

    def has_length(self) -> bool:
        """It has none where there is no PSI, or no sample to be unsure of."""
        return self.low < self.high

    def in_words(self, digits: int = 3) -> str:
        return f"{self.low:.{digits}f} to {self.high:.{digits}f}" if self.has_length() else "-"


def intervals_of(findings: Sequence[Finding | None]) -> list[Interval]:
    # Those with as many bins are worked out together, since each call into numpy has a cost.
    by_width: defaultdict[int, dict[int, list[np.ndarray]]] = defaultdict(dict)
    for place, finding in enumerate(findings):
        if finding and finding.comparison:
            pair = finding.comparison.pair
            by_width[pair.observed.shape[1]][place] = [part[finding.row] for part in pair]

    found = [Interval()] * len(findings)
    for rows in by_width.values():
        stacked = Pair(*(np.array(part, np.float64) for part in zip(*rows.values(), strict=True)))
        lows, highs = psi_interval(stacked)
        for place, low, high in zip(rows, lows.tolist(), highs.tolist(), strict=True):
            found[place] = Interval(low, high)
    return found
