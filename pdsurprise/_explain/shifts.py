"""Where a failed column's numbers lie, beside where they should."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .._bins.axes import Edges, Key, Role
from .._constants import SAME_FACTOR
from .._history.statistics import MIDDLE, stands_for_infinity
from .._signals.amounts import LEVEL, TYPICAL
from .._signals.catalogue import SIGNALS
from .._signals.changes import edges_of
from .._values import scalars
from .._values.column import Column, without_nulls
from .._values.kernels import Array
from .._verdict.findings import Finding, Findings, Shift
from .factors import common_factor, is_clear_of_zero

Place = tuple[Key, Hashable]
"""A group and a column."""

_KINDS = (scalars.NUMBER, scalars.DURATION)
_CLEAR = 1.5  # times the far edge, beyond which far values stand apart from the others
_TAIL = 0.05  # of the rows at either end, whose quantiles are unsteady
_NEAR_MEDIAN = 0.03  # in rank: ties may take an edge this far past it
_SAMPLE = 200_000  # rows


class _Values(NamedTuple):
    """A column's numbers as floats, without the nulls."""

    values: Array
    weights: Array | None

    @classmethod
    def sampled_from(cls, column: Column) -> "_Values":
        step = len(column) // _SAMPLE + 1
        numbers = without_nulls(column.take(slice(None, None, step)).as_numbers())
        return cls(numbers.array.astype(np.float64) * numbers.scale, numbers.weights)

    def where(self, is_chosen: Array) -> "_Values":
        weights = None if self.weights is None else self.weights[is_chosen]
        return _Values(self.values[is_chosen], weights)

    @property
    def rows(self) -> float:
        return len(self.values) if self.weights is None else self.weights.sum()

    def quantiles(self, ranks: Sequence[float]) -> Array:
        """For each rank from 0 to 1, the least value that has this share of the rows up to it."""
        if self.weights is None:  # sorting is much faster than finding the order
            values = np.sort(self.values)
            upto = np.arange(1.0, len(values) + 1)
        else:
            order = self.values.argsort()
            values = self.values[order]
            upto = self.weights[order].cumsum()
        rows = np.multiply(ranks, upto[-1]) * (1 - 1e-12)  # lest rounding skip a value
        return np.asarray(values[upto.searchsorted(rows).clip(max=len(values) - 1)])


def of_levels(findings: Findings) -> dict[Place, Shift]:
    """With a history, by the low, middle and high values that its forecast expected."""
    shifts = {}
    for place, readings in _level_readings(findings).items():
        bands, observed, usual = np.array(readings).T
        if bands[0] == MIDDLE:
            is_clear = is_clear_of_zero(usual)
            factor = common_factor(observed[is_clear], usual[is_clear])
            shown = int(is_clear.argmax())  # the first that is, or else the middle
            shifts[place] = _shift(
                TYPICAL[int(bands[shown])], observed[shown], usual[shown], factor
            )
    return shifts


def _level_readings(findings: Findings) -> dict[Place, list[tuple[int, float, float]]]:
    """For each failure, its bands of values, each with its observed and its usual level."""
    evidence = findings.evidence
    failed = {(finding.key, finding.column) for finding in findings.failures}
    table = evidence.table[evidence.table["signal"] == SIGNALS.index(LEVEL)]
    readings = defaultdict(list)
    fields = ["source", "row", "bin", "observed", "expected"]
    for source, row, band, observed, usual in table[fields].tolist():
        comparison = evidence.sources[source]
        place = comparison.keys[row], comparison.column
        size = abs(observed) + abs(usual)
        if place in failed and not math.isnan(size) and not stands_for_infinity(size):
            readings[place].append((band, observed, usual))
    return readings


def of_values(finding: Finding, column: Column) -> Shift | None:
    """By the reference's edges, whose ranks are known, and the values at the same ranks."""
    edges = _edges(finding)
    if edges is None or finding.comparison is None or column.kind != edges.kind:
        return None
    usual, ranks = _known_points(edges, finding.comparison.pair.reference[finding.row])
    sample = _Values.sampled_from(column)
    if not len(ranks) or not len(sample.values):
        return None
    quantiles = sample.quantiles([*ranks, 0.5])
    observed, median = quantiles[:-1], quantiles[-1]
    is_clear = is_clear_of_zero(usual)
    factor = common_factor(observed[is_clear], usual[is_clear])

    # The point to show is the one nearest the median, if that isn't too near zero.
    shown = int(abs(ranks - 0.5).argmin())
    if not math.isnan(factor) and not is_clear[shown]:
        shown = int(is_clear.nonzero()[0][-1])
    if abs(ranks[shown] - 0.5) < _NEAR_MEDIAN:
        return _shift("the median", median, usual[shown], factor)
    return _shift(f"the {ranks[shown]:.0%} point", observed[shown], usual[shown], factor)


def _known_points(edges: Edges, counts: Array) -> tuple[Array, Array]:
    """The reference's values that end a bin, short of its tails, and their ranks from 0 to 1."""
    size = len(edges.cuts)  # of the bins that have an upper end: all but the last, and the nulls
    shares = counts[:size] / (counts[: size + 1].sum() or 1)
    ranks = shares.cumsum()
    roles = edges.roles()[:size]
    is_one_value = np.isin(roles, (Role.VALUE, Role.SENTINEL))
    ends_a_bin = np.array([not above for _, above in edges.cuts], bool) & (shares > 0)
    is_inner = (ranks > _TAIL) & ((ranks < 1 - _TAIL) | is_one_value)
    chosen = ends_a_bin & is_inner & (roles != Role.FAR)
    # A bin of one value has it at every rank, and the middle one is the surest.
    ranks = np.where(is_one_value, ranks - shares / 2, ranks)
    return np.array(edges.points, dtype=float)[chosen], ranks[chosen]


def _shift(what: str, observed: float, usual: float, factor: float) -> Shift:
    """A sentence shows all three numbers, so they must agree."""
    if factor > 0 and usual:
        agrees = 1 / SAME_FACTOR <= observed / usual / factor <= SAME_FACTOR
        if not agrees:
            factor = observed / usual if observed * usual > 0 else math.nan
    return Shift(what, observed, usual, factor)


def with_far_values(shift: Shift, finding: Finding, column: Column) -> Shift:
    """With the median of the far values, on the side that has more of them."""
    edges = _edges(finding)
    if edges is None or not edges.far or column.kind != edges.kind:
        return shift
    sample = _Values.sampled_from(column)
    low, high = edges.far
    below = sample.where(sample.values < low)
    above = sample.where(sample.values > high)
    if not below.rows and not above.rows:
        return shift
    if above.rows >= below.rows:
        edge = high
        nearest, median = above.quantiles([0.1, 0.5])
    else:
        edge = low
        nearest, median = below.quantiles([0.9, 0.5])
    # Otherwise they may be only the largest of the wrong values, which overstate their factor.
    is_clear = abs(nearest) >= _CLEAR * abs(edge) and median * shift.usual > 0
    return shift._replace(far=median, far_factor=median / shift.usual if is_clear else math.nan)


def has_amounts(finding: Finding) -> bool:
    return _edges(finding) is not None


def _edges(finding: Finding) -> Edges | None:
    if finding.comparison is None:
        return None
    edges = edges_of(finding.comparison.axis_at(finding.row))
    return edges if edges is not None and edges.kind in _KINDS else None
