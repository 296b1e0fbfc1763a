"""The bins that a chart has room for, and their usual shares."""

import math

from .._align import Comparison
from .._bins.axes import Categories, Role
from .._history.series import ordinary_range
from .._signals import changes, words
from .._signals.words import BinRow
from .._values import scalars

_MOST_LABELS = 30
_MOST_IN_ORDER = 55
_SPECIAL = (Role.SENTINEL, Role.FAR, Role.UNSEEN, Role.MISSING)
"""Bins that are never merged or left out."""


def to_draw(comparison: Comparison, group: int) -> tuple[list[BinRow], int]:
    """Those bins, and how many are left out. Of an ordered axis none is: neighbours merge."""
    rows = words.shown_rows(comparison, group)
    if _is_ordered(comparison, group):
        rows = _with_empty_bins(comparison, group, rows)
        return _merged(comparison, group, rows), 0
    ranked = sorted(rows, key=lambda row: (row.role not in _SPECIAL, -row.psi))
    shown = sorted(ranked[:_MOST_LABELS], key=lambda row: row.place)
    return shown, len(rows) - len(shown)


def usual_shares(
    comparison: Comparison, group: int, rows: list[BinRow]
) -> list[tuple[float, float]]:
    """With a history, the least and the greatest share of these bins in its ordinary slices."""
    counts = comparison.past_at(group)
    if counts is None:
        return []
    counts = counts[counts.any(axis=1)]
    if not len(counts):
        return []
    totals = counts.sum(axis=1)
    return [
        ordinary_range(counts[:, row.place : row.place + row.width].sum(axis=1), totals)
        for row in rows
    ]


def _is_ordered(comparison: Comparison, group: int) -> bool:
    axis = comparison.axis_at(group)
    if not isinstance(axis, Categories):
        return True
    if axis.named < len(axis.labels):  # some labels share a bin
        return False
    if axis.kind != scalars.TEXT:
        return True
    # Text stands commonest first, unless it has an order of its own.
    counts = comparison.pair.reference[group] if comparison.whole is None else comparison.whole
    ranks = list(zip((-counts).tolist(), map(scalars.text, axis.labels), strict=False))
    return ranks != sorted(ranks)


def _with_empty_bins(comparison: Comparison, group: int, rows: list[BinRow]) -> list[BinRow]:
    """With the bins between these that are empty on both sides."""
    roles = comparison.axis_at(group).roles().tolist()
    names = comparison.names(group)
    by_place = {row.place: row for row in rows}
    inner = [row.place for row in rows if row.role in (Role.RANGE, Role.VALUE)]
    for place in range(min(inner, default=0), max(inner, default=0)):
        # Between two single values lies a bin that is meant to be empty.
        is_a_gap = roles[place] == Role.RANGE and Role.VALUE in roles[place - 1 : place + 2]
        if not is_a_gap:
            empty = BinRow(names[place], 0, 0, 0, 0, 0, 0, 0, int(roles[place]), place)
            by_place.setdefault(place, empty)
    return [by_place[place] for place in sorted(by_place)]


def _merged(comparison: Comparison, group: int, rows: list[BinRow]) -> list[BinRow]:
    size = math.ceil(len(rows) / _MOST_IN_ORDER)

    def may_join(run: list[BinRow], row: BinRow) -> bool:
        return len(run) < size and run[0].role not in _SPECIAL and row.role not in _SPECIAL

    runs: list[list[BinRow]] = []
    for row in rows:
        if runs and may_join(runs[-1], row):
            runs[-1].append(row)
        else:
            runs.append([row])
    return [words.as_one(run, _name(comparison, group, run[0], run[-1])) for run in runs]


def _name(comparison: Comparison, group: int, first: BinRow, last: BinRow) -> str:
    """Of the bins from the first to the last: an interval if both its ends are edges."""
    if first is last:
        return first.name
    edges = changes.edges_of(comparison.axis_at(group))
    if edges is None or first.place == 0 or last.place >= len(edges.cuts):
        return f"{first.name} ... {last.name}"
    names = edges.edge_names()
    low, includes_low = edges.cuts[first.place - 1]
    high, excludes_high = edges.cuts[last.place]
    opening = "[" if includes_low else "("
    closing = ")" if excludes_high else "]"
    return f"{opening}{names[low]}, {names[high]}{closing}"
