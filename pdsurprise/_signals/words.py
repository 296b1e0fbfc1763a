"""Bins, shares and scores in words, for the signals' sentences and for the report."""

import math
from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._align import Comparison
from .._bins.axes import Categories, Edges, Role
from .._bins.binning import commonest_first
from .._constants import KEPT_ROWS, PUBLIC_DIGITS
from .._history.statistics import LARGEST
from .._values import scalars
from .._values.column import Labels
from .readings import Reading

THE_REFERENCE_HAS = "the reference has"
RARE_LABEL = "a rare label"
_POOLS = {Role.POOL: "other labels", Role.RARE: "rare labels"}
_MOVERS = 3
_LONGEST_NAME = 72
_NAMED_LABELS = 3


class BinRow(NamedTuple):
    name: str
    reference_count: float
    observed_count: float
    reference_share: float
    """The share that PSI used, which is filled in if the bin is empty."""
    observed_share: float
    psi: float
    before: float
    """The share that the reference really has."""
    after: float
    role: Role
    place: int
    width: int = 1
    """The bins, from `place` on, that it stands for."""


def bin_rows(comparison: Comparison | None, row: int) -> list[BinRow]:
    """The bins that hold anything on either side, and all those that the user's edges make."""
    if comparison is None:
        return []
    observed, reference, n, m = (side[row].tolist() for side in comparison.pair)
    totals, axis = (sum(reference), sum(observed)), comparison.axis_at(row)
    p, q, terms = (shares[row].tolist() for shares in comparison.shares)
    given = isinstance(axis, Edges) and not axis.far
    return [
        BinRow(
            name,
            math.nan if m == math.inf else reference[at],
            math.nan if n == math.inf else observed[at],
            q[at],
            p[at],
            terms[at],
            reference[at] / totals[0],
            observed[at] / totals[1],
            Role(role),
            at,
        )
        for at, (name, role) in enumerate(
            zip(comparison.names(row), axis.roles().tolist(), strict=True)
        )
        if observed[at] or reference[at] or (given and role != Role.MISSING)
    ]


def shown_rows(comparison: Comparison | None, row: int) -> list[BinRow]:
    """The bins as a reader sees them: those of a hash pool, which mean nothing singly, are one."""
    shown = []
    for (role, _), run in groupby(
        bin_rows(comparison, row), lambda x: (x.role, x.role in _POOLS or x.place)
    ):
        first, *rest = rows = list(run)
        if role in _POOLS:
            sums: dict[str, Any] = {
                name: sum(getattr(x, name) for x in rows) for name in BinRow._fields[1:8]
            }
            width = (rest or rows)[-1].place - first.place + 1
            first = first._replace(name=_POOLS[role], width=width, **sums)
        shown.append(first)
    return shown


def movers(rows: list[BinRow]) -> list[BinRow]:
    """The few bins that carry the most PSI."""
    ranked = sorted(rows, key=lambda row: (-row.psi, -abs(row.after - row.before)))
    return [row for row in ranked[:_MOVERS] if row.psi > 0]


def top_labels(comparison: Comparison, row: int) -> list[tuple[Any, float]]:
    """The commonest of a group's labels whose bins don't name them, with their rows."""
    return list(commonest_first(comparison.top.get(comparison.keys[row], {})).items())


def may_quote(comparison: Comparison, rows: float) -> bool:
    """Whether a message may name a label that so many observed rows hold."""
    return not comparison.is_for_storage or rows >= KEPT_ROWS


def is_private(comparison: Comparison, group: int, place: int) -> bool:
    """Whether a bin is that of a label which a message must not name."""
    axis = comparison.axis_at(group)
    if not isinstance(axis, Categories) or place >= axis.own:
        return False
    observed, reference = (side[group, place] for side in comparison.pair[:2])
    # A history's rare labels are digests, unless the batch shows what they stand for.
    in_one_slice = 0 if comparison.past is None else reference / len(comparison.past)
    return bool(observed) and not may_quote(comparison, max(observed, in_one_slice))


def bin_label(comparison: Comparison, group: int, row: BinRow) -> str:
    """A bin's name, kept short, with the labels that fill it if it is shared."""
    name = row.name if len(row.name) <= _LONGEST_NAME else scalars.show(row.name)
    if is_private(comparison, group, row.place):
        name = RARE_LABEL
    labels = occupants(comparison, group, row)
    return f"{name} ({', '.join(map(scalars.quote, labels))})" if labels else name


def occupants(comparison: Comparison, group: int, row: BinRow) -> list[Any]:
    """The observed labels that fill a bin whose name doesn't tell them."""
    axis = comparison.axis_at(group)
    if (
        not isinstance(axis, Categories)
        or not axis.unnamed[row.place]
        or (row.after <= row.before and row.width == 1)
    ):
        return []
    top = top_labels(comparison, group)
    homes = axis.index(Labels(scalars.MIXED, [label for label, _ in top], np.arange(len(top))))
    # In a pool, a label that is one of a crowd explains nothing, and may be somebody's ID.
    counts = comparison.pair.observed[group]
    grew = comparison.shares[0][group] > (1 if row.width == 1 else 2) * comparison.shares[1][group]
    floor = 0 if math.isnan(row.observed_count) else 2
    return [
        label
        for (label, count), home in zip(top, homes, strict=True)
        if 0 <= home - row.place < row.width
        and may_quote(comparison, count)
        and (row.role == Role.UNSEEN or (grew[home] and count >= max(counts[home] / 5, floor)))
    ][:_NAMED_LABELS]


def percent(share: float) -> str:
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.0005 else ">99.9%" if share >= 0.9995 else f"{share:.1%}"


def amount(number: float) -> str:
    """In three digits, but with all those before the point."""
    if abs(number) >= LARGEST:
        return f"{math.copysign(math.inf, number)}"
    return f"{number:,.0f}" if 100 <= abs(number) < 1e15 else f"{round(number, 12) + 0:.3g}"


def bin_name(reading: Reading) -> str:
    if is_private(reading.comparison, reading.row, reading.bin):
        return RARE_LABEL
    return reading.comparison.names(reading.row)[reading.bin]


def in_units(reading: Reading, number: float) -> str:
    """An amount of a reading's column, which may be a duration."""
    kind = reading.comparison.axis_at(reading.row).kind
    if reading.comparison.is_for_storage:
        number = float(f"{number:.{PUBLIC_DIGITS}g}")
    if kind in (scalars.DURATION, scalars.TIME) and abs(number) < 2**62:
        return scalars.show(pd.Timedelta(float(f"{number:.3g}"))).removeprefix("0 days ")
    return amount(number)


def usual_amounts(reading: Reading) -> str:
    return between(in_units(reading, reading.least), in_units(reading, reading.most))


def between(least: str, most: str) -> str:
    return most if least == most else f"{least} to {most}"


def psi_beside(psi: float, threshold: float) -> str:
    """The PSI in enough digits to tell it from the threshold."""
    candidates = (f"{psi:#.{digits}g}" for digits in range(3, 18))
    return next(text for text in candidates if (float(text) > threshold) == (psi > threshold))


def bins_that_moved(comparison: Comparison, group: int) -> list[str]:
    moves = []
    for row in movers(shown_rows(comparison, group)):
        name = bin_label(comparison, group, row)
        gap = ": " if name[-1:].isdigit() else " "  # or two numbers would run together
        moves.append(f"{name}{gap}{percent(row.before)} -> {percent(row.after)}")
    return moves


def usually(reading: Reading, whose: str = THE_REFERENCE_HAS, who: str = "a batch") -> str:
    """The end of a share's sentence: the reference's share or, in a history, the usual range."""
    if math.isnan(reading.most):
        return f"where {whose} {percent(reading.expected) if reading.expected else 'none'}"
    usual = between(percent(reading.least), percent(reading.most)) if reading.most else "none"
    return f"where {who} usually has {usual}"


def share_of_values(
    reading: Reading, what: str, whose: str = THE_REFERENCE_HAS, who: str = "a batch"
) -> str:
    return f"{percent(reading.observed)} of values are {what}, {usually(reading, whose, who)}"


def psi_of(what_has: str) -> Callable[[Reading], list[str]]:
    """The sentence of a PSI: its score, its limit and the two bins that moved most."""

    def says(reading: Reading) -> list[str]:
        score = f"{psi_beside(reading.observed, reading.expected)} > {reading.expected:.3g}"
        moves = bins_that_moved(reading.comparison, reading.row)[:2]
        return [f"{what_has} PSI {score}", *moves]

    return says
