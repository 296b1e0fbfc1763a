"""The facts about a finding that text, JSON, pages and plots all show."""

import math
import unicodedata
from collections import Counter
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from .._align import ALL, Comparison
from .._bins.axes import Categories, Digest, Edges, Role
from .._bins.binning import commonest_first
from .._values import errors, scalars, spelling
from .._values.column import Labels
from .._verdict.findings import Finding, Findings
from .._verdict.signals import Reading, Signal
from .._verdict.usual import ordinary_range

RED, AMBER, GREEN = "red", "amber", "green"
_POOLS = {Role.POOL: "other labels", Role.RARE: "rare labels"}
_MOVERS = 3
_LONGEST_NAME = 72
_NAMED_LABELS = 3
_CROWD = 20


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


def usual_shares(
    comparison: Comparison, group: int, rows: list[BinRow]
) -> list[tuple[float, float]]:
    """With a history, the least and the greatest share of these bins in its ordinary slices."""
    segment = 0 if comparison.segments is None else comparison.segments[group]
    if comparison.past is None or segment < 0:
        return []
    past = comparison.past[:, segment]
    past = past[past.any(axis=1)]
    parts = (past[:, row.place : row.place + row.width].sum(axis=1) for row in rows)
    return [ordinary_range(part, past.sum(axis=1)) for part in parts] if len(past) else []


def band(finding: Finding) -> str:
    return RED if not finding.passed else AMBER if finding.has_moved else GREEN


def verdict(finding: Finding) -> str:
    return {RED: "FAIL", AMBER: "pass (amber)", GREEN: "pass"}[band(finding)]


def clipped(names: list[str], longest: int) -> list[str]:
    """Names cut in the middle, except those that would then look alike."""
    end = (longest - 3) // 2
    cut = [x if len(x) <= longest else f"{x[: longest - 3 - end]}...{x[-end:]}" for x in names]
    uses = Counter(dict(zip(names, cut, strict=True)).values())
    return [short if uses[short] == 1 else name for name, short in zip(names, cut, strict=True)]


def movers(rows: list[BinRow]) -> list[BinRow]:
    """The few bins that carry the most PSI."""
    ranked = sorted(rows, key=lambda row: (-row.psi, -abs(row.after - row.before)))
    return [row for row in ranked[:_MOVERS] if row.psi > 0]


def most_telling(rows: list[BinRow], most: int) -> list[BinRow]:
    """As many bins as a chart has room for, in order: the special ones and those that moved."""
    special = (Role.SENTINEL, Role.FAR, Role.UNSEEN, Role.MISSING)
    ranked = sorted(rows, key=lambda row: (row.role not in special, -row.psi))
    return sorted(ranked[:most], key=lambda row: row.place)


def top_labels(comparison: Comparison, row: int) -> list[tuple[Any, float]]:
    """The commonest of a group's labels whose bins don't name them, with their rows."""
    return list(commonest_first(comparison.top.get(comparison.keys[row], {})).items())


def bin_label(comparison: Comparison, group: int, row: BinRow) -> str:
    """A bin's name, kept short, with the labels that fill it if it is shared."""
    name = row.name if len(row.name) <= _LONGEST_NAME else scalars.show(row.name)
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
        and (row.role == Role.UNSEEN or (grew[home] and count >= max(counts[home] / 5, floor)))
    ][:_NAMED_LABELS]


def hint(comparison: Comparison, row: int) -> str:
    """The likely accident behind new labels, if there is one."""
    if not isinstance(axis := comparison.axis_at(row), Categories):
        return ""
    labels = [label for label, _ in top_labels(comparison, row)]
    places = list(zip(labels, axis.places(labels), strict=True))
    new = [label for label, at in places if at < 0]
    kept = [label for label in axis.labels if not isinstance(label, Digest)]
    kept += [label for label, at in places if at >= 0]  # the batch shows what a digest hides
    known = {errors.folded(label): label for label in reversed(kept)}
    for label in new:
        if errors.folded(label) in known:
            twin = known[errors.folded(label)]
            names = [scalars.quote(label), scalars.quote(twin)]
            if len({unicodedata.normalize("NFC", name) for name in names}) == 1:  # they print alike
                names = [ascii(name)[1:-1] for name in names]
            return "the new label {} resembles {}".format(*names)
    if new and all(map(spelling.looks_like_date, new)):
        return "these look like dates left as text: use pd.to_datetime, or leave them out of cols="
    sides = (side[row, : axis.missing] for side in comparison.pair[:2])
    after, before = (counts[axis.rest :].sum() / (counts.sum() or 1) for counts in sides)
    if axis.many and len(new) >= _CROWD and after - before > 0.25:
        return (
            f"new or rare labels {percent(before)} -> {percent(after)}: if these are IDs, leave "
            "them out of cols="
        )
    return ""


def group_name(findings: Findings, key: tuple[Any, ...]) -> str:
    """A segment or slice in words, such as "origin=JFK, date=2013-02-08"."""
    return ", ".join(
        f"{'slice' if level is None else scalars.show(level)}={scalars.show(value)}"
        for level, value in zip(findings.levels, key, strict=True)
        if value is not ALL
    )


def title(findings: Findings, finding: Finding) -> str:
    group = group_name(findings, finding.key)
    name = scalars.show_name(finding.column)
    return f"{name} [{group}]" if group else name


def percent(share: float) -> str:
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.0005 else ">99.9%" if share >= 0.9995 else f"{share:.1%}"


def decimal(number: float, digits: int = 3) -> str:
    return "-" if math.isnan(number) else f"{number:.{digits}f}"


def count(number: float) -> str:
    return "-" if math.isnan(number) else f"{number:,.0f}"


def p_value(p: float) -> str:
    return "-" if math.isnan(p) else "<1e-99" if p < 1e-99 else f"{p:.2g}"


def headline(findings: Findings) -> str:
    listed = findings.worst_first
    failed = sum(not finding.passed for finding in listed)
    things = scalars.counted(len(listed), "comparison" if findings.levels else "column")
    places = [*dict.fromkeys(map(batch_title, findings.of_batch))]
    places += [f"{failed:,} of {things}"] if failed else []
    if not places:
        return f"No drift in {things}"
    return f"Drift in {', '.join(places[:-1])}{' and ' if places[1:] else ''}{places[-1]}"


def batch_title(reading: Reading) -> str:
    if reading.signal == Signal.TIME_OF_DAY:
        return "time" if reading.column is None else scalars.show(reading.column)
    return {Signal.ROWS: "rows", Signal.REPEATS: "repeats"}.get(reading.signal, "relations")
