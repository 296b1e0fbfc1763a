"""Edges that are nobody's phone number or account.

Edges are real values. So where those are long whole numbers, each is rounded to a power of ten that
is small beside the bins around it. A value that many rows hold stays as it is.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from .._constants import BLUR, ID_SIZE, KEPT_ROWS, POINT, PUBLIC_DIGITS
from .._values.order import OrderStatistics
from .._values.scalars import Number
from .axes import Edges
from .quantiles import is_few, landmark_ranks

_LONGEST = 2**128  # a UUID's. Any float beyond it is whole, and rounding it up might overflow.


def may_hold_ids(order: OrderStatistics) -> bool:
    """Whether its long numbers are mostly whole, by its ends, its tails and its median."""
    if not order.size or max(-order.values[0], order.values[-1]) < ID_SIZE:
        return False
    values = [order.values[0], *map(order.at, landmark_ranks(order.size)), order.values[-1]]
    fractions = [bool(value % 1) for value in values if abs(value) >= ID_SIZE]
    return 2 * sum(fractions) < len(fractions) and max(-values[0], values[-1]) < _LONGEST


def is_public(value: Number, order: OrderStatistics) -> bool:
    """Whether it is short, round, or as common as a history asks of the values that it stores."""
    if abs(value) < ID_SIZE or not value % _last_public_digit(value):
        return True
    step = min(bisect_left(order.values, value), len(order.values) - 1)
    least = max(KEPT_ROWS * order.row, 0 if is_few(order) else POINT * order.size)
    return order.values[step] == value and order.rows(step) >= least


def _last_public_digit(value: Number) -> int:
    return _power_of_ten(abs(value) // 10 ** (PUBLIC_DIGITS - 1))


def _power_of_ten(most: Number) -> int:
    """The greatest that doesn't exceed it, or 1."""
    return int(10 ** (len(str(int(most))) - 1))


def blurred(points: Sequence[Number], order: OrderStatistics) -> list[Number]:
    """Ascending points that span the values. The first is rounded down, and the others up."""
    steps = [bisect_left(order.values, point) for point in points[1:-1]]
    rows = [0, *(order.upto[step] / order.row for step in steps), order.size / order.row]
    moved: list[Number] = []
    for at, point in enumerate(points):
        if is_public(point, order):
            moved.append(point)
        else:
            unit = _unit(points, rows, at)
            moved.append(int(point) + -int(point) % unit if at else int(point) // unit * unit)
    return moved


def _unit(points: Sequence[Number], rows: Sequence[float], at: int) -> int:
    """A small part of the stretch that holds the next KEPT_ROWS rows, on the denser side.

    `rows` counts those up to each point.
    """
    if points[0] == points[-1]:
        return _last_public_digit(points[at])
    before = bisect_right(rows, rows[at] - KEPT_ROWS) - 1
    after = bisect_left(rows, rows[at] + KEPT_ROWS)
    widths = [abs(points[end] - points[at]) for end in (before, after) if 0 <= end < len(points)]
    return _power_of_ten(min(widths, default=points[-1] - points[0]) // BLUR)


def blurred_edges(axis: Edges, order: OrderStatistics) -> Edges:
    """Of an axis that was fitted on `order`. Only counting tells the rows between the new edges."""
    assert axis.far
    low, high = axis.far
    inner = [edge for edge in axis.edges if low <= edge <= high]
    low, *moved, high = blurred([low, *inner, high], order)
    kept = {edge for edge in (*axis.edges, *axis.far) if is_public(edge, order)}
    return Edges(
        axis.kind,
        sorted({*moved, *kept.intersection(axis.edges)}),
        kept.intersection(axis.atoms),
        (low, high),
        tolerances={edge: size for edge, size in axis.tolerances.items() if edge in kept},
        sentinels=kept.intersection(axis.sentinels),
        whole=axis.whole,
    )
