"""Where a failed column's numbers lie, and whether all of them differ by one factor."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from .._bins.axes import Edges, Key, Role
from .._constants import LEAST_FACTOR, SAME_FACTOR
from .._history.statistics import MIDDLE
from .._signals.amounts import LEVEL, TYPICAL
from .._signals.catalogue import SIGNALS
from .._signals.changes import edges_of
from .._values import scalars
from .._values.column import Column, without_nulls
from .._values.kernels import Array
from .._verdict.findings import Finding, Findings, Shift

_KINDS = (scalars.NUMBER, scalars.DURATION)
_CLEAR = 1.5  # times the far edge
_LARGE = 5
_SAMPLE = 200_000


def of_levels(findings: Findings) -> dict[tuple[Key, Hashable], Shift]:
    """With a history, by the low, middle and high values that its forecast expected."""
    evidence = findings.evidence
    failed = {(finding.key, finding.column) for finding in findings.failures}
    table = evidence.table[evidence.table["signal"] == SIGNALS.index(LEVEL)]
    bands = defaultdict(list)
    for source, row, *band in table[["source", "row", "bin", "observed", "expected"]].tolist():
        place = evidence.sources[source].keys[row], evidence.sources[source].column
        if place in failed and math.isfinite(sum(band)):
            bands[place].append(band)
    shifts = {}
    for place, found in bands.items():
        which, ours, theirs = np.array(found).T
        telling = _is_telling(theirs)
        if which[0] == MIDDLE:
            at = int(telling.argmax())
            factor = _common_factor(ours[telling], theirs[telling])
            shifts[place] = _shift(TYPICAL[int(which[at])], ours[at], theirs[at], factor)
    return shifts


def of_values(finding: Finding, column: Column) -> Shift | None:
    """By the reference's edges, whose ranks are known, and the values at the same ranks."""
    edges = _edges(finding)
    if edges is None or finding.comparison is None or column.kind != edges.kind:
        return None
    theirs, ranks = _known_points(edges, finding.comparison.pair.reference[finding.row])
    values, weights = _sorted(column)
    if not len(ranks) or not len(values):
        return None
    ours, telling = _quantiles(values, weights, ranks), _is_telling(theirs)
    factor = _common_factor(ours[telling], theirs[telling])

    # The point to show is the one nearest the median, if that isn't too near zero.
    at = int(abs(ranks - 0.5).argmin())
    if not math.isnan(factor) and not telling[at]:
        at = int(telling.nonzero()[0][-1])
    if abs(ranks[at] - 0.5) < 0.03:  # which ties may take it past
        return _shift("the median", _quantiles(values, weights, [0.5])[0], theirs[at], factor)
    return _shift(f"the {ranks[at]:.0%} point", ours[at], theirs[at], factor)


def _known_points(edges: Edges, counts: Array) -> tuple[Array, Array]:
    """The reference's values that end a bin, short of its tails, and their ranks from 0 to 1."""
    size = len(edges.cuts)
    shares = counts[:size] / (counts[: size + 1].sum() or 1)
    ranks, roles = shares.cumsum(), edges.roles()[:size]
    is_single = np.isin(roles, (Role.VALUE, Role.SENTINEL))
    ends_a_bin = np.array([not above for _, above in edges.cuts], bool) & (shares > 0)
    chosen = ends_a_bin & (roles != Role.FAR) & (ranks > 0.05) & ((ranks < 0.95) | is_single)
    # A bin of one value has it at every rank, and the middle one is the surest.
    return np.array(edges.points, dtype=float)[chosen], (ranks - is_single * shares / 2)[chosen]


def _shift(what: str, observed: float, usual: float, factor: float) -> Shift:
    """A sentence shows all three numbers, so they must agree."""
    is_off = (
        factor > 0 and usual and not 1 / SAME_FACTOR <= observed / usual / factor <= SAME_FACTOR
    )
    if is_off:
        factor = observed / usual if observed * usual > 0 else math.nan
    return Shift(what, observed, usual, factor)


def with_far_values(shift: Shift, finding: Finding, column: Column) -> Shift:
    edges = _edges(finding)
    if edges is None or not edges.far or column.kind != edges.kind:
        return shift
    values, weights = _sorted(column)
    sides = [values < edges.far[0], values > edges.far[1]]
    is_above = weights[sides[1]].sum() >= weights[sides[0]].sum()
    far, edge = sides[int(is_above)], edges.far[int(is_above)]
    if not far.any():
        return shift
    nearest, median = _quantiles(values[far], weights[far], [0.1 if is_above else 0.9, 0.5])
    # Otherwise they may be only the largest of the wrong values, which overstate their factor.
    is_clear = abs(nearest) >= _CLEAR * abs(edge) and median * shift.usual > 0
    return shift._replace(far=median, far_factor=median / shift.usual if is_clear else math.nan)


def has_amounts(finding: Finding) -> bool:
    return _edges(finding) is not None


def _edges(finding: Finding) -> Edges | None:
    edges = finding.comparison and edges_of(finding.comparison.axis_at(finding.row))
    return edges if edges and edges.kind in _KINDS else None


def _sorted(column: Column) -> tuple[Array, Array]:
    some = column.take(slice(None, None, len(column) // _SAMPLE + 1))
    numbers = without_nulls(some.as_numbers())
    values = numbers.array.astype(np.float64) * numbers.scale
    order = values.argsort()
    return values[order], np.ones(len(order)) if numbers.weights is None else numbers.weights[order]


def _quantiles(values: Array, weights: Array, ranks: Array | Sequence[float]) -> Array:
    upto = weights.cumsum()
    places = upto.searchsorted(np.multiply(ranks, upto[-1]) * (1 - 1e-12))
    return np.asarray(values[places.clip(max=len(values) - 1)])


def _is_telling(usual: Array) -> Array:
    """Where values lie on both sides of zero, those near it have no steady factor."""
    has_both_signs = usual.min() < 0 < usual.max()
    return np.asarray(abs(usual) > has_both_signs * 0.05 * np.ptp(usual))


def _common_factor(ours: Array, theirs: Array) -> float:
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        if len(ours) and (ours * theirs < 0).all():  # the high values have become the low ones
            ranked = np.sort(abs(ours)) / np.sort(abs(theirs))
            return -_steady(ranked, may_be_one=True)
        factor = _steady(ours / theirs, may_be_one=False)
        if not math.isnan(factor) or len(ours) < 3:
            return factor
        # The least values may be refunds on one day and not the next. A large factor shows without.
        larger = abs(theirs).argsort()[len(theirs) // 3 :]
        factor = _steady(ours[larger] / theirs[larger], may_be_one=False)
        return factor if max(factor, 1 / factor) >= _LARGE else math.nan


def _steady(ratios: Array, *, may_be_one: bool) -> float:
    """Their median, if most are near it. The larger it is, the further they may stray."""
    if not len(ratios) or not (np.isfinite(ratios) & (ratios > 0)).all():
        return math.nan
    logs = np.log(ratios)
    middle = float(np.median(logs))
    reach = math.log(SAME_FACTOR) * max(math.sqrt(abs(middle)), may_be_one)
    # The lowest values are the least steady, but they too must have gone that way.
    is_steady = np.mean(abs(logs - middle) <= reach) >= 2 / 3
    is_steady &= may_be_one or bool((logs * middle >= middle**2 / 2).all())
    is_large = may_be_one or abs(middle) >= math.log(LEAST_FACTOR)
    return math.exp(middle) if is_steady and is_large else math.nan
