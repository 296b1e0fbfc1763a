"""Bins, shares and scores in words, for the signals' sentences and for the report."""

import math
from collections import Counter
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._align import Comparison
from .._bins.axes import Categories, Digest, Edges, Role
from .._bins.binning import commonest_first
from .._bins.digests import Digested
from .._constants import KEPT_ROWS
from .._history.figures import stands_for_infinity
from .._values import scalars, spelling
from .._values.column import Labels
from .signal import Reading

THE_REFERENCE_HAS = "the reference has"
RARE_LABEL = "a rare label"
_POOLS = {Role.POOL: "other labels", Role.RARE: "rare labels"}
_ALL_OR_NONE = {0.0: "no", 1.0: "all"}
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
    role: int
    place: int
    width: int = 1
    """The bins, from `place` on, that it stands for."""

    @property
    def bins(self) -> range:
        return range(self.place, self.place + self.width)


class Share(NamedTuple):
    """What a sentence needs of one. A Reading has the same fields."""

    observed: float
    expected: float
    least: float = math.nan
    most: float = math.nan


def bin_rows(comparison: Comparison | None, row: int) -> list[BinRow]:
    """The bins that hold anything on either side, and all those that the user's edges make."""
    if comparison is None:
        return []
    observed, reference, n, m, p, q, terms = (
        each[row].tolist() for each in (*comparison.pair, *comparison.shares)
    )
    totals, axis = (sum(reference), sum(observed)), comparison.axis_at(row)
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
            role,
            at,
        )
        for at, (name, role) in enumerate(
            zip(comparison.names(row), axis.roles().tolist(), strict=True)
        )
        if observed[at] or reference[at] or (given and role != Role.MISSING)
    ]


def shown_rows(comparison: Comparison | None, row: int) -> list[BinRow]:
    """The bins as a reader sees them: those of a hash pool, which mean nothing singly, are one."""
    shown: list[BinRow] = []
    for pool, run in groupby(bin_rows(comparison, row), lambda x: _POOLS.get(x.role)):
        rows = list(run)
        shown += [as_one(rows, pool)] if pool else rows
    return shown


def as_one(rows: list[BinRow], name: str) -> BinRow:
    """Neighbouring bins."""
    sums: dict[str, Any] = {x: sum(getattr(row, x) for row in rows) for x in BinRow._fields[1:8]}
    return rows[0]._replace(name=name, width=rows[-1].bins.stop - rows[0].place, **sums)


def movers(rows: list[BinRow]) -> list[BinRow]:
    """The few bins that carry the most PSI."""
    ranked = sorted(rows, key=lambda row: (-row.psi, -abs(row.after - row.before)))
    return [row for row in ranked[:_MOVERS] if row.psi > 0]


def top_labels(comparison: Comparison, row: int) -> list[tuple[Any, float]]:
    """The commonest of a group's labels whose bins don't name them, with their rows."""
    return list(commonest_first(comparison.top.get(comparison.keys[row], {})).items())


def may_quote(comparison: Comparison, rows: float) -> bool:
    """Whether a message may name a label that so many observed rows hold. Messages go to logs."""
    return rows >= KEPT_ROWS and not comparison.is_weighted


def is_private(comparison: Comparison, group: int, place: int) -> bool:
    """Whether a bin is that of a label which a message must not name."""
    axis = comparison.axis_at(group)
    if (
        not isinstance(axis, Categories)
        or place >= axis.named
        or scalars.is_public(axis.labels[place])
    ):
        return False
    observed, reference, n, m = (side[group] for side in comparison.pair)
    if math.inf in (n, m) and (observed if n == math.inf else reference)[place]:
        return False  # the user's own table of probabilities names it
    if isinstance(axis.labels[place], Digest):
        return True
    if isinstance(axis, Digested):  # a history has in clear only what a message may name
        return place in axis.borrowed and observed[place] < KEPT_ROWS
    rows = reference[place] if comparison.whole is None else comparison.whole[place]
    return bool(max(observed[place], rows) < KEPT_ROWS)


def bin_label(comparison: Comparison, group: int, row: BinRow, *, in_full: bool = False) -> str:
    """A bin's name, kept short, with the labels that fill it if it is shared.

    A chart has each label's own bin `in_full`, as `Report.bins` does.
    """
    name = row.name if len(row.name) <= _LONGEST_NAME else scalars.show(row.name)
    if not in_full and is_private(comparison, group, row.place):
        name = RARE_LABEL
    labels = occupants(comparison, group, row)
    if labels:
        return f"{name} ({', '.join(map(scalars.quote, labels))})"
    is_new = row.role in (Role.UNSEEN, Role.RARE) and row.after > 2 * row.before
    return f"{name}{common_shape(comparison, group)}" if is_new else name


def common_shape(comparison: Comparison, group: int) -> str:
    """Of labels that are too rare to be quoted."""
    shapes: Counter[str] = Counter()
    for label, rows in top_labels(comparison, group):
        shapes[spelling.shape(label) if isinstance(label, str) else ""] += round(rows)
    for shape, rows in shapes.most_common(1):
        if len(shape) > 1 and 2 * rows > shapes.total():
            return f" shaped like {scalars.quote(shape)}"
    return ""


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
    bins = axis.index(Labels(scalars.MIXED, [label for label, _ in top], np.arange(len(top))))
    # In a pool, a label that is one of a crowd explains nothing, and may be somebody's ID.
    counts = comparison.pair.observed[group]
    grew = comparison.shares[0][group] > (1 if row.width == 1 else 2) * comparison.shares[1][group]
    return [
        label
        for (label, count), place in zip(top, bins.tolist(), strict=True)
        if place in row.bins
        and (math.isnan(row.observed_count) or may_quote(comparison, count))
        and (row.role == Role.UNSEEN or (grew[place] and count >= counts[place] / 5))
    ][:_NAMED_LABELS]


def percent(share: float) -> str:
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.0005 else ">99.9%" if share >= 0.9995 else f"{share:.1%}"


def brief_percent(share: float) -> str:
    """For a sentence, in which 51% says as much as 50.8%."""
    return f"{share:.0%}" if 0.0995 <= share < 0.985 else percent(share).replace(".0%", "%")


def amount(number: float) -> str:
    """In three digits, but with all those before the point."""
    if stands_for_infinity(number):
        return f"{math.copysign(math.inf, number)}"
    return f"{number:,.0f}" if 100 <= abs(number) < 1e15 else f"{round(number, 12) + 0:.3g}"


def bin_name(reading: Reading) -> str:
    if is_private(reading.comparison, reading.row, reading.bin):
        return RARE_LABEL
    return reading.comparison.names(reading.row)[reading.bin]


def in_units(reading: Reading, number: float) -> str:
    return in_units_of(reading.comparison, reading.row, number)


def in_units_of(comparison: Comparison, group: int, number: float) -> str:
    """An amount of a column, which may be a duration. It is rounded, as it may be one row's."""
    kind = comparison.axis_at(group).kind
    if not scalars.is_public(number):
        number = scalars.to_public_digits(number)
    if kind in (scalars.DURATION, scalars.TIME) and abs(number) < 2**62:
        return scalars.show(pd.Timedelta(number)).removeprefix("0 days ")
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


def usually(share: Share | Reading, whose: str = THE_REFERENCE_HAS) -> str:
    """The end of a share's sentence: the reference's share or, in a history, the usual range."""
    if math.isnan(share.most):
        return f"where {whose} {brief_percent(share.expected) if share.expected else 'none'}"
    if brief_percent(share.most) == "<0.1%":
        return "usually under 0.1%"
    # An end that would print as the observed share does gets more digits.
    ends = [
        f"{end:.2%}"
        if brief_percent(end) == brief_percent(share.observed) and end != share.observed
        else brief_percent(end)
        for end in (share.least, share.most)
    ]
    return f"usually {between(*ends) if share.most else 'none'}"


def beside_usual(share: Share | Reading, what: str) -> str:
    """Such as "51% missing, usually 1% to 3%"."""
    return f"{brief_percent(share.observed)} {what}, {usually(share)}"


def values_are(share: float, what: str) -> str:
    how_many = _ALL_OR_NONE.get(share, f"{brief_percent(share)} of")
    return f"{how_many} values are {what}"


def share_of_values(share: Share | Reading, what: str, whose: str = THE_REFERENCE_HAS) -> str:
    return f"{values_are(share.observed, what)}, {usually(share, whose)}"
