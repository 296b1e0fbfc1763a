"""What changed in a column's bins, in the words of its values and without a score."""

from collections.abc import Sequence

import numpy as np

from .._align import Comparison
from .._bins.axes import Axis, Categories, Edges, Role
from .._bins.support import Support
from .._constants import KEPT_ROWS, REPEATED_ROWS
from .._history.series import ordinary_range
from .._values import scalars
from .._values.kernels import Array
from . import words
from .signal import Reading
from .words import BinRow

_SIGNS = {"> ": "above ", "< ": "below ", ">= ": "at least ", "<= ": "at most "}
_SIGNS |= {"(": "in (", "[": "in ["}
_GONE = 0.05  # the usual share of values whose absence is worth telling


def says(reading: Reading) -> str:
    """The sentence of any PSI."""
    comparison, group = reading.comparison, reading.row
    rows = words.shown_rows(comparison, group)
    moved = words.movers(rows)
    if not moved:
        return "its values are spread as they should be"
    for row in moved:
        if row.role == Role.MISSING and (row is moved[0] or row.after == 1):
            usual = _usual(comparison, group, _mask(comparison, row), with_nulls=True)
            return f"{words.brief_percent(row.after)} missing, {usual}"
    if (edges := edges_of(comparison.axis_at(group))) and edges.cuts:
        return _of_numbers(comparison, group, edges, moved[0])

    held = [row for row in moved if row.role != Role.MISSING] or moved
    # A distribution's other values are those that weren't observed, and say little.
    told = next((row for row in held if row.after or not comparison.tested), held[0])
    return _of_bin(comparison, group, told)


def edges_of(axis: Axis) -> Edges | None:
    edges = axis.edges if isinstance(axis, Support) else axis
    return edges if isinstance(edges, Edges) else None


def what_is_gone(comparison: Comparison, group: int, missed: Sequence[int]) -> str:
    """A common label, or an end of the numbers, that has no rows at all; else "".

    `missed` are the bins that failed for being empty.
    """

    def is_news(bins: Array) -> bool:
        """It isn't if ordinary batches lack them too, unless they were due in this one."""
        usual = _usual_range(comparison, group, bins, _is_value(comparison, group))
        return usual is None or usual[0] > 0 or bool(bins[list(missed)].any())

    observed, reference = _shares(comparison, group)
    axis, rows = comparison.axis_at(group), comparison.pair.n[group]
    if edges := edges_of(axis):
        held = observed.nonzero()[0]
        if not len(held):
            return ""
        cuts = [(held[-1], True), (held[0] - 1, False)]
        tails = [
            (_tail(len(observed), *cut), *cut) for cut in cuts if 0 <= cut[0] < len(edges.cuts)
        ]
        tails = [x for x in tails if reference[x[0]].sum() >= max(2 * _GONE, KEPT_ROWS / rows)]
        tails = [x for x in tails if is_news(x[0])]
        if not tails:
            return ""
        _, cut, is_upper = max(tails, key=lambda tail: reference[tail[0]].sum())
        return _of_tail(comparison, group, edges, cut, is_upper=is_upper)
    gone = [
        row
        for row in words.shown_rows(comparison, group)
        if row.role == Role.VALUE
        and not row.after
        and row.before >= max(_GONE, REPEATED_ROWS / rows)
        and is_news(_mask(comparison, row))
    ]
    if not gone:
        return ""
    gone.sort(key=lambda row: -row.before)
    mask = np.any([_mask(comparison, row) for row in gone], axis=0)
    names = scalars.some(list(dict.fromkeys(name_of(comparison, group, x) for x in gone)), 3)
    return f"{names} {'are' if gone[1:] else 'is'} gone, {_usual(comparison, group, mask)}"


def largest_gone(comparison: Comparison, group: int) -> float:
    """The usual share of the commonest label, or of the wider end of the numbers, that is gone."""
    observed, reference = _shares(comparison, group)
    if not observed.any():
        return 0
    if edges_of(comparison.axis_at(group)) is None:
        return float(reference[observed == 0].max(initial=0))
    first, last = observed.nonzero()[0][[0, -1]]
    return float(max(reference[:first].sum(), reference[last + 1 :].sum()))


def name_of(comparison: Comparison, group: int, row: BinRow) -> str:
    """What a bin's values are, after "12% of values are"."""
    axis = comparison.axis_at(group)
    if not isinstance(axis, Categories):
        name = words.bin_label(comparison, group, row).removesuffix(" (far)")
        sign = next((sign for sign in _SIGNS if name.startswith(sign)), "")
        return _SIGNS.get(sign, "") + name.removeprefix(sign)
    if row.role in (Role.UNSEEN, Role.RARE):
        return new_labels(comparison, group, row)
    if row.place >= axis.named or words.is_private(comparison, group, row.place):
        return words.bin_label(comparison, group, row)
    return scalars.quote(axis.labels[row.place])


def new_labels(comparison: Comparison, group: int, row: BinRow) -> str:
    """With the commonest of them or, if all are too rare to be quoted, with their shape."""
    what = "rare or new labels" if row.role == Role.RARE else "new labels"
    return words.bin_label(comparison, group, row._replace(name=what))


def _shares(comparison: Comparison, group: int) -> tuple[Array, Array]:
    """Of each side's values, by bin. The nulls' bin has 0."""
    is_value = _is_value(comparison, group)
    observed, reference = (side[group] * is_value for side in comparison.pair[:2])
    return observed / (observed.sum() or 1), reference / (reference.sum() or 1)


def _is_value(comparison: Comparison, group: int) -> Array:
    roles = comparison.axis_at(group).roles()
    return np.pad(roles != Role.MISSING, (0, comparison.pair.observed.shape[1] - len(roles)))


def _mask(comparison: Comparison, row: BinRow) -> Array:
    places = np.arange(comparison.pair.observed.shape[1])
    return (row.place <= places) & (places < row.place + row.width)


def _tail(width: int, cut: int, is_upper: bool) -> Array:
    return np.asarray((np.arange(width) > cut) == is_upper)


def _usual_range(
    comparison: Comparison, group: int, bins: Array, among: Array
) -> tuple[float, float] | None:
    """Of these bins' share in a history's ordinary batches; None without any."""
    past = comparison.past_at(group)
    if past is None:
        return None
    past = past * among
    past = past[past.any(axis=1)]
    return ordinary_range(past @ bins, past.sum(axis=1)) if len(past) else None


def _usual(comparison: Comparison, group: int, bins: Array, *, with_nulls: bool = False) -> str:
    among = _is_value(comparison, group) | with_nulls
    if usual := _usual_range(comparison, group, bins, among):
        observed = comparison.pair.observed[group] * among
        return words.usual_share(*usual, observed[bins].sum() / (observed.sum() or 1))
    reference = comparison.pair.reference[group] * among
    return words.their_share(reference[bins].sum() / (reference.sum() or 1))


def _of_bin(comparison: Comparison, group: int, row: BinRow) -> str:
    if row.width > 1 and abs(row.after - row.before) < max(row.after, row.before) / 4:
        labels = words.occupants(comparison, group, row)
        more = f", with more of {scalars.some([*map(scalars.quote, labels)])}" if labels else ""
        return f"the mix of its rarer labels has changed{more}"
    return _of_bins(comparison, group, _mask(comparison, row), name_of(comparison, group, row))


def _of_bins(comparison: Comparison, group: int, bins: Array, what: str) -> str:
    observed = _shares(comparison, group)[0]
    share = observed[bins].sum() if observed[~bins].any() else 1
    return f"{words.values_are(share, what)}, {_usual(comparison, group, bins)}"


def _of_numbers(comparison: Comparison, group: int, edges: Edges, first: BinRow) -> str:
    """By the edge that most values crossed, unless one bin gained or lost more."""
    observed, reference = _shares(comparison, group)
    rises = (reference - observed).cumsum()[: len(edges.cuts)]
    cut = int(abs(rises).argmax())
    if abs(first.after - first.before) >= 0.9 * abs(rises[cut]):
        return _of_bin(comparison, group, first)
    return _of_tail(comparison, group, edges, cut, is_upper=bool(rises[cut] > 0))


def _of_tail(comparison: Comparison, group: int, edges: Edges, cut: int, *, is_upper: bool) -> str:
    edge, equal_is_above = edges.cuts[cut]
    name = edges.edge_names()[edge]
    if is_upper:
        what = f"{name} or more" if equal_is_above else f"above {name}"
    else:
        what = f"below {name}" if equal_is_above else f"{name} or less"
    return _of_bins(
        comparison, group, _tail(comparison.pair.observed.shape[1], cut, is_upper), what
    )
