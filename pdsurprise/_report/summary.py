"""The facts about a finding that text, JSON, pages and plots all show."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from .._align import ALL, Comparison
from .._history.usual import ordinary_range
from .._signals.words import BinRow
from .._values import scalars
from .._verdict.findings import BATCH, Finding, Findings

RED, AMBER, GREEN = "red", "amber", "green"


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


def has_history(finding: Finding) -> bool:
    return any(not math.isnan(alarm.reading.most) for alarm in finding.alarms) or (
        finding.comparison is not None and finding.comparison.past is not None
    )


def clauses(*parts: str) -> str:
    """Those that aren't empty, joined by semicolons."""
    return "; ".join(part for part in parts if part)


def level_name(level: Hashable) -> str:
    return "slice" if level is None else scalars.show(level)


def group_name(levels: Sequence[Hashable], key: tuple[Any, ...]) -> str:
    """A segment or slice in words, such as "origin=JFK, date=2013-02-08"."""
    return ", ".join(
        f"{level_name(level)}={scalars.show(value)}"
        for level, value in zip(levels, key, strict=False)
        if value is not ALL
    )


def title(findings: Findings, finding: Finding) -> str:
    group, name = group_name(findings.levels, finding.key), scalars.show_name(finding.column)
    return f"{name} [{group}]" if group else name


def decimal(number: float, digits: int = 3) -> str:
    return "-" if math.isnan(number) else f"{number:.{digits}f}"


def in_a_cell(finding: Finding, digits: int = 3) -> str:
    """Its PSI or, in a word, why it has none."""
    if finding.comparison:
        return decimal(finding.psi, digits)
    if finding.alarms:
        return finding.alarms[0].signal.name
    return "new" if finding.rows else "absent"


def count(number: float) -> str:
    return "-" if math.isnan(number) else f"{number:,.0f}"


def headline(findings: Findings) -> str:
    compared = [x for x in findings.worst_first if x.column is not BATCH and not x.is_pooled]
    things = scalars.counted(len(compared), "comparison" if findings.levels else "column")
    if findings.passed:
        return f"No drift in {things}"
    if findings.title:
        return f"Drift in {findings.title}"
    failures = findings.failures
    places = ["the batch as a whole"] * any(finding.column is BATCH for finding in failures)
    if failed := sum(not finding.passed for finding in compared):
        places.append(f"{failed:,} of {things}")
    elif pooled := len({finding.column for finding in failures if finding.is_pooled}):
        places.append(f"{scalars.counted(pooled, 'column')}, over all the rows")
    return f"Drift in {' and in '.join(places)}"
