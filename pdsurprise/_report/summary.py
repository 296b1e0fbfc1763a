"""The facts about a finding that text, JSON, pages and plots all show."""

import math
import unicodedata
from collections import Counter
from typing import Any

from .._align import ALL, Comparison
from .._bins.axes import Categories, Digest, Role
from .._history.usual import ordinary_range
from .._signals.words import BinRow, percent, top_labels
from .._values import errors, scalars, spelling
from .._verdict.findings import Finding, Findings

RED, AMBER, GREEN = "red", "amber", "green"
_CROWD = 20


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


def most_telling(rows: list[BinRow], most: int) -> list[BinRow]:
    """As many bins as a chart has room for, in order: the special ones and those that moved."""
    special = (Role.SENTINEL, Role.FAR, Role.UNSEEN, Role.MISSING)
    ranked = sorted(rows, key=lambda row: (row.role not in special, -row.psi))
    return sorted(ranked[:most], key=lambda row: row.place)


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
            if comparison.is_for_storage:
                return "a new label differs from a known one only in case or spaces"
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
    name = batch_title(finding) if finding.of_batch else scalars.show_name(finding.column)
    return f"{name} [{group}]" if group else name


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
    places = [*dict.fromkeys(batch_title(x) for x in findings.wider if x.of_batch)]
    places += [f"{failed:,} of {things}"] if failed else []
    if not places:
        return f"No drift in {things}"
    if findings.title:
        return f"Drift in {findings.title}"
    return f"Drift in {', '.join(places[:-1])}{' and ' if places[1:] else ''}{places[-1]}"


def batch_title(finding: Finding) -> str:
    """What a failure of the batch is about: "rows", "relations", or the key's column."""
    signal = finding.alarms[0].signal
    if signal.names_its_columns:
        return "relations"
    if finding.column is not None:
        return scalars.show(finding.column)
    return "stale rows" if signal.name == "stale" else signal.name.replace("_", " ")
