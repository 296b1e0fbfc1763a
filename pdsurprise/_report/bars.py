"""The bins that a chart has room for."""

from .._align import Comparison
from .._bins.axes import Categories, Role
from .._signals import changes, words
from .._signals.words import BinRow
from .._values import scalars

_MOST_LABELS = 30
_MOST_IN_ORDER = 55
_SPECIAL = (Role.SENTINEL, Role.FAR, Role.UNSEEN, Role.MISSING)


def to_draw(comparison: Comparison, group: int) -> tuple[list[BinRow], int]:
    """Those bins, and how many are left out. Of an ordered axis none is: neighbours merge."""
    rows = words.shown_rows(comparison, group)
    if _is_ordered(comparison, group):
        return _merged(comparison, group, _without_gaps(comparison, group, rows)), 0
    ranked = sorted(rows, key=lambda row: (row.role not in _SPECIAL, -row.psi))
    return sorted(ranked[:_MOST_LABELS], key=lambda row: row.place), len(ranked[_MOST_LABELS:])


def _is_ordered(comparison: Comparison, group: int) -> bool:
    """Labels stand commonest first, unless they have an order of their own."""
    axis = comparison.axis_at(group)
    if not isinstance(axis, Categories):
        return True
    counts = comparison.pair.reference[group] if comparison.whole is None else comparison.whole
    ranks = list(zip((-counts).tolist(), map(scalars.text, axis.labels), strict=False))
    return axis.own == len(axis.labels) and (axis.kind != scalars.TEXT or ranks != sorted(ranks))


def _without_gaps(comparison: Comparison, group: int, rows: list[BinRow]) -> list[BinRow]:
    """With the bins between these that are empty on both sides."""
    roles, names = comparison.axis_at(group).roles().tolist(), comparison.names(group)
    by_place = {row.place: row for row in rows}
    inner = [row.place for row in rows if row.role in (Role.RANGE, Role.VALUE)]
    for place in range(min(inner, default=0), max(inner, default=0)):
        # Between two single values lies a bin that is meant to be empty.
        is_a_gap = roles[place] == Role.RANGE and Role.VALUE in roles[place - 1 : place + 2]
        if not is_a_gap:
            empty = BinRow(names[place], 0, 0, 0, 0, 0, 0, 0, Role(roles[place]), place)
            by_place.setdefault(place, empty)
    return [by_place[place] for place in sorted(by_place)]


def _merged(comparison: Comparison, group: int, rows: list[BinRow]) -> list[BinRow]:
    size = -(-len(rows) // _MOST_IN_ORDER)
    runs: list[list[BinRow]] = []
    for row in rows:
        if runs and len(runs[-1]) < size and {row.role, runs[-1][0].role}.isdisjoint(_SPECIAL):
            runs[-1].append(row)
        else:
            runs.append([row])
    return [words.as_one(run, _name(comparison, group, run)) for run in runs]


def _name(comparison: Comparison, group: int, run: list[BinRow]) -> str:
    first, last = run[0], run[-1]
    edges = changes.edges_of(comparison.axis_at(group))
    if first is last:
        return first.name
    if edges is None or first.place == 0 or last.place >= len(edges.cuts):
        return f"{first.name} ... {last.name}"
    names = edges.edge_names()
    (low, has_low), (high, lacks_high) = edges.cuts[first.place - 1], edges.cuts[last.place]
    return f"{'(['[has_low]}{names[low]}, {names[high]}{'])'[lacks_high]}"
