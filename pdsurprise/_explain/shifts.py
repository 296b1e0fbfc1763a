"""Where a failed column's numbers lie, and whether all differ by one factor, as in another unit."""

import math
from collections.abc import Sequence

import numpy as np

from .._bins.axes import Edges, Role
from .._constants import KEPT_ROWS, LEAST_FACTOR, SAME_FACTOR
from .._history.figures import LARGEST, MIDDLE
from .._signals.changes import edges_of
from .._signals.of_summaries import TYPICAL
from .._signals.signal import Reading
from .._values import scalars
from .._values.column import Column, floats_or_nan
from .._values.kernels import Array
from .._verdict.findings import Finding, Shift

_NEAR_ZERO = 0.05  # of the range of the values
_MOST_AGREE = 2 / 3  # of the ratios, with their median
_CLEAR = 1.5  # times the far edge, beyond which far values stand apart from the others
_TAIL = 0.05  # of the rows at either end, whose quantiles are unsteady
_NEAR_MEDIAN = 0.03  # in rank: ties may take an edge this far past it
_SAMPLE = 200_000  # rows


def shift_of(finding: Finding, levels: Sequence[Reading], column: Column | None) -> Shift | None:
    """By the `levels` that a history expected, or else by the values at the ranks of the edges."""
    edges = amounts_of(finding)
    values, weights = np.zeros(0), np.zeros(0)
    if edges and column is not None and column.kind == edges.kind:
        sample = column.take(slice(None, None, len(column) // _SAMPLE + 1))
        values = floats_or_nan(sample)
        weights = ~np.isnan(values) * (1 if sample.weights is None else sample.weights)

    # Neither may be NaN, nor stand for infinity.
    known = [x for x in levels if abs(x.observed) + abs(x.expected) <= LARGEST / 2]
    if known and known[0].bin == MIDDLE:
        observed, usual = np.array([(x.observed, x.expected) for x in known]).T
        shift = _shift([TYPICAL[x.bin] for x in known], observed, usual)
    # Where a history sets no limit to the PSI, its bins don't tell where the values should be.
    elif edges and finding.comparison and weights.any() and finding.threshold < math.inf:
        usual, ranks = _known_points(edges, finding.comparison.pair.reference[finding.row])
        if not len(ranks):
            return None
        ranks[abs(ranks - 0.5) < _NEAR_MEDIAN] = 0.5
        names = ["the median" if x == 0.5 else _name_of_rank(x) for x in ranks]
        shift = _shift(names, _quantiles(values, weights, ranks), usual)
    else:
        return None
    if not (edges and edges.far and weights.any()):
        return shift

    # The far values, on the side that has more of them.
    sides = [weights * (values < edges.far[0]), weights * (values > edges.far[1])]
    side = int(sides[1].sum() >= sides[0].sum())
    if not sides[side].any():
        return shift
    nearest, median = _quantiles(values, sides[side], [(0.9, 0.1)[side], 0.5])
    # Otherwise they may be only the largest of the wrong values, which overstate their factor.
    is_clear = abs(nearest) >= _CLEAR * abs(edges.far[side]) and median * shift.usual > 0
    factor = median / shift.usual if is_clear and abs(median) > abs(shift.usual) else 0
    rows = (values == median) * (weights if weights.dtype.kind != "f" else 1)
    far = Shift("their median", median, shift.usual, factor, is_common=rows.sum() >= KEPT_ROWS)
    return shift._replace(far=far) if math.isfinite(median) else shift


def amounts_of(finding: Finding) -> Edges | None:
    """Its bins, if they are those of numbers or durations."""
    edges = finding.comparison and edges_of(finding.comparison.axis_at(finding.row))
    return edges if edges and edges.kind in (scalars.NUMBER, scalars.DURATION) else None


def _name_of_rank(rank: float) -> str:
    return "a low value" if rank < 0.25 else "a typical value" if rank <= 0.75 else "a high value"


def _quantiles(values: Array, weights: Array, ranks: Sequence[float] | Array) -> Array:
    """For each rank, the least value that has this share of the rows up to it."""
    order = weights.nonzero()[0][values[weights > 0].argsort()]
    upto = weights[order].cumsum()
    rows = np.multiply(ranks, upto[-1]) * (1 - 1e-12)  # lest rounding skip a value
    return np.asarray(values[order][upto.searchsorted(rows)])


def _known_points(edges: Edges, counts: Array) -> tuple[Array, Array]:
    """The reference's values that end a bin, with their ranks, from the middle outward."""
    size = len(edges.cuts)  # of the bins that have an upper end: all but the last, and the nulls
    shares = counts[:size] / (counts[: size + 1].sum() or 1)
    roles = edges.roles()[:size]
    # A bin of one value has it at every rank, and the middle one is the surest.
    ranks = shares.cumsum() - np.isin(roles, (Role.VALUE, Role.SENTINEL)) * shares / 2
    is_known = ~np.array(edges.above, bool) & (shares > 0) & (roles != Role.FAR)
    chosen = (is_known & (abs(ranks - 0.5) < 0.5 - _TAIL)).nonzero()[0]
    chosen = chosen[abs(ranks[chosen] - 0.5).argsort()]
    return np.array(edges.points, dtype=float)[chosen], ranks[chosen]


def _shift(names: Sequence[str], observed: Array, usual: Array) -> Shift:
    """From the values at the same ranks on both sides. It shows the first that is clear of zero."""
    # Where values lie on both sides of zero, those near it have no steady factor.
    is_clear = abs(usual) > _NEAR_ZERO * np.ptp(usual) * (usual.min() < 0 < usual.max())
    shown = int(is_clear.argmax())
    shift = Shift(names[shown], observed[shown], usual[shown])
    observed, usual = observed[is_clear], usual[is_clear]
    is_flipped = bool((observed * usual < 0).all())
    if is_flipped:  # and so the high values have become the low ones
        observed, usual = np.sort(abs(observed)), np.sort(abs(usual))
    logs = np.log(observed / usual)
    if not len(logs):
        return shift

    # The larger the factor is, the further they may stray.
    middle = float(np.median(np.nan_to_num(logs, posinf=0, neginf=0)))
    reach = math.log(SAME_FACTOR) * max(math.sqrt(abs(middle)), is_flipped)
    most_agree = np.mean(abs(logs - middle) <= reach) >= _MOST_AGREE
    have_all_moved = abs(middle) >= math.log(LEAST_FACTOR) and not (logs / middle < 0.5).any()
    if not most_agree or not (is_flipped or have_all_moved):
        return shift
    # A sentence shows all three numbers, so they must agree.
    factor, own = math.exp(middle) * (-1 if is_flipped else 1), shift.observed / shift.usual
    agrees = is_flipped or 1 / SAME_FACTOR <= own / factor <= SAME_FACTOR
    return shift._replace(factor=factor if agrees else own if 0 < own < math.inf else 0)
