"""What changed in a column's bins, in the words of its values and without a score."""

from collections.abc import Sequence

import numpy as np

from .._align import Comparison
from .._bins.axes import Axis, Categories, Edges, Role
from .._bins.support import Support
from .._constants import KEPT_ROWS, REPEATED_ROWS
from .._history.series import ordinary_range
from .._values import scalars
from . import words
from .signal import Reading
from .words import BinRow, Share

_GONE = 0.05  # the usual share of values whose absence is worth telling


class Shares:
    """Those of one group's values, by bin. The nulls' bin has 0, unless `with_nulls`."""

    def __init__(self, comparison: Comparison, group: int, *, with_nulls: bool = False) -> None:
        among = (comparison.roles[group] != Role.MISSING) | with_nulls
        sides = (side[group] * among for side in comparison.pair[:2])
        self.observed, self.reference = (side / (side.sum() or 1) for side in sides)
        past = comparison.past_at(group)
        self.past = np.reshape([] if past is None else past, (-1, len(among))) * among

    def of(self, bins: Sequence[int]) -> Share:
        """That of these bins together, with its range in a history's ordinary batches."""
        # A sum of all the shares may be a little under 1.
        observed = self.observed[bins].sum() if np.delete(self.observed, bins).any() else 1
        past = self.past[self.past.any(axis=1)]
        usual = ordinary_range(past[:, bins].sum(axis=1), past.sum(axis=1)) if len(past) else ()
        return Share(observed, self.reference[bins].sum(), *usual)

    def empty_ends(self) -> tuple[range, range]:
        """The bins above and those below all the observed values, of which there must be some."""
        first, last = self.observed.nonzero()[0][[0, -1]]
        return range(last + 1, len(self.observed)), range(first)


def says(reading: Reading) -> str:
    """The sentence of any PSI."""
    comparison, group = reading.comparison, reading.row
    moved = words.movers(words.shown_rows(comparison, group))
    if not moved:
        return "its values are spread as they should be"
    for row in moved:
        if row.role == Role.MISSING and (row is moved[0] or row.after == 1):
            nulls = Shares(comparison, group, with_nulls=True).of(row.bins)
            return words.beside_usual(nulls, "missing")

    shares = Shares(comparison, group)
    edges = edges_of(comparison.axis_at(group))
    if edges and edges.cuts and (bins := _end_that_moved(shares, edges, moved[0])):
        return words.share_of_values(shares.of(bins), bounds(edges, bins))

    held = [row for row in moved if row.role != Role.MISSING]
    # A distribution's other values are those that weren't observed, and say little.
    row = next((row for row in held if edges or row.after or not comparison.tested), held[0])
    if row.width > 1 and abs(row.after - row.before) < max(row.after, row.before) / 4:
        labels = scalars.some([*map(scalars.quote, words.occupants(comparison, group, row))])
        more = labels and f", with more of {labels}"
        return f"the mix of its rarer labels has changed{more}"
    what = name_of(comparison, group, row)
    # Whole numbers have names such as "3" and "3 to 5".
    is_interval = not (edges.whole and row.before) if edges else what.startswith(("(", "["))
    if row.role == Role.RANGE and is_interval:
        what = f"in {what}"
    return words.share_of_values(shares.of(row.bins), what)


def _end_that_moved(shares: Shares, edges: Edges, first: BinRow) -> range | None:
    """The bins beyond the edge that most values crossed, unless the `first` changed as much.

    Then it is told by itself, unless it is an end too.
    """
    rises = (shares.reference - shares.observed).cumsum()[: len(edges.cuts)]
    cut = abs(rises).argmax()
    if abs(first.after - first.before) < 0.9 * abs(rises[cut]):
        return range(cut + 1, edges.missing) if rises[cut] > 0 else range(cut + 1)
    if first.role not in (Role.RANGE, Role.FAR):
        return None
    # No data need lie near a far edge, so the far bin joins its neighbour.
    is_far, place = (edges.roles() == Role.FAR).tolist(), first.place
    bins = range(place - is_far[place - 1], place + 1 + is_far[place + 1])
    return bins if 0 in bins or bins.stop == edges.missing else None


def edges_of(axis: Axis) -> Edges | None:
    edges = axis.edges if isinstance(axis, Support) else axis
    return edges if isinstance(edges, Edges) else None


def bounds(edges: Edges, bins: range) -> str:
    """Such as "above 3", or "5 or less". An open end goes unsaid."""
    cuts, names = edges.cuts, edges.edge_names()
    lower = [
        f"{names[edge]} or more" if is_held else f"above {names[edge]}"
        for edge, is_held in cuts[bins.start - 1 : bins.start]
    ]
    upper = [
        f"below {names[edge]}" if is_left_out else f"{names[edge]} or less"
        for edge, is_left_out in cuts[bins.stop - 1 : bins.stop]
    ]
    return " and ".join(lower + upper)


def name_of(comparison: Comparison, group: int, row: BinRow) -> str:
    """What a bin's values are, after "12% of values are"."""
    axis = comparison.axis_at(group)
    if row.role == Role.RARE:
        row = row._replace(name="rare or new labels")
    elif row.role == Role.UNSEEN:
        row = row._replace(name="impossible" if isinstance(axis, Support) else "new labels")
    elif (
        isinstance(axis, Categories)
        and row.role == Role.VALUE
        and not words.is_private(comparison, group, row.place)
    ):
        return scalars.quote(axis.labels[row.place])
    return words.bin_label(comparison, group, row)


def what_is_gone(comparison: Comparison, group: int, missed: Sequence[int]) -> str:
    """A common label, or an end of the numbers, that has no rows at all; else "".

    `missed` are the bins that failed for being empty.
    """
    shares, rows = Shares(comparison, group), comparison.pair.n[group]

    def is_news(bins: range, least: float) -> bool:
        """It isn't if ordinary batches lack them too, unless they were due in this one."""
        return bool(shares.reference[bins].sum() >= least) and (
            shares.of(bins).least != 0 or any(place in bins for place in missed)
        )

    if edges := edges_of(comparison.axis_at(group)):
        if not shares.observed[: edges.missing].any():
            return ""
        ends = [x for x in shares.empty_ends() if is_news(x, max(2 * _GONE, KEPT_ROWS / rows))]
        end = max(ends, key=lambda bins: shares.reference[bins].sum(), default=None)
        return words.share_of_values(shares.of(end), bounds(edges, end)) if end else ""
    gone = [
        row
        for row in words.bin_rows(comparison, group)
        if row.role == Role.VALUE
        and not row.after
        and is_news(row.bins, max(_GONE, REPEATED_ROWS / rows))
    ]
    if not gone:
        return ""
    gone.sort(key=lambda row: -row.before)
    names = scalars.some(list(dict.fromkeys(name_of(comparison, group, x) for x in gone)), 3)
    usual = words.usually(shares.of([row.place for row in gone]))
    return f"{names} {'are' if gone[1:] else 'is'} gone, {usual}"


def largest_gone(comparison: Comparison, group: int) -> float:
    """The usual share of the commonest label, or of the wider end of the numbers, that is gone."""
    shares = Shares(comparison, group)
    if not shares.observed.any():
        return 0
    if edges_of(comparison.axis_at(group)):
        return float(max(shares.reference[bins].sum() for bins in shares.empty_ends()))
    return float(shares.reference[shares.observed == 0].max(initial=0))
