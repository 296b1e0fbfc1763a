"""The facts about a finding that text, JSON, pages and plots all show."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence, Sized
from enum import StrEnum
from typing import Any

from .._align import ALL
from .._values import scalars
from .._verdict.findings import BATCH, Finding, Findings


class Band(StrEnum):
    """A failure, a pass that is worth a look, or a plain pass."""

    RED = "red"
    AMBER = "amber"
    GREEN = "green"

    @classmethod
    def of(cls, *, passed: bool, has_moved: bool) -> "Band":
        if not passed:
            return cls.RED
        return cls.AMBER if has_moved else cls.GREEN


_VERDICTS = {Band.RED: "FAIL", Band.AMBER: "pass (amber)", Band.GREEN: "pass"}
MEANINGS = {Band.RED: "fails", Band.AMBER: "passes, but has moved", Band.GREEN: "passes"}


def band(finding: Finding) -> Band:
    return Band.of(passed=finding.passed, has_moved=finding.has_moved)


def verdict(finding: Finding) -> str:
    return _VERDICTS[band(finding)]


def has_history(finding: Finding) -> bool:
    """Whether a history tells what is usual for this finding."""
    if finding.comparison and finding.comparison.past is not None:
        return True
    return any(not math.isnan(alarm.most) for alarm in finding.alarms)


def clipped(names: list[str], longest: int) -> list[str]:
    """Names cut in the middle, except those that would then look alike."""
    short = {name: shortened(name, longest) for name in names}
    uses = Counter(short.values())
    return [short[name] if uses[short[name]] == 1 else name for name in names]


def shortened(name: str, longest: int) -> str:
    if len(name) <= longest:
        return name
    room = longest - len("...")
    tail = room // 2
    return f"{name[: room - tail]}...{name[-tail:]}"


def worst(shown: Sized, total: int, what: str) -> str:
    """For the title of a chart that has no room for them all."""
    return f" (worst {len(shown)} of {total:,} {what})" if len(shown) < total else ""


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
    """Such as "dep_delay [origin=JFK]"."""
    name = scalars.show_name(finding.column)
    group = group_name(findings.levels, finding.key)
    return f"{name} [{group}]" if group else name


def decimal(number: float, digits: int = 3) -> str:
    return "-" if math.isnan(number) else f"{number:.{digits}f}"


def count(number: float) -> str:
    return "-" if math.isnan(number) else f"{number:,.0f}"


def in_a_cell(finding: Finding, digits: int = 3) -> str:
    """Its PSI or, in a word, why it has none."""
    if finding.comparison:
        return decimal(finding.psi, digits)
    if finding.alarms:
        return finding.alarms[0].signal.name
    return "new" if finding.rows else "absent"


def headline(findings: Findings) -> str:
    """Such as "Drift in 2 of 3 columns"."""
    # A pooled finding takes together groups that are already counted one by one.
    compared = [x for x in findings.worst_first if x.column is not BATCH and not x.is_pooled]
    total = scalars.counted(len(compared), "comparison" if findings.levels else "column")
    if findings.passed:
        return f"No drift in {total}"
    if findings.title:
        return f"Drift in {findings.title}"

    failures = findings.failures
    places = []
    if any(finding.column is BATCH for finding in failures):
        places.append("the batch as a whole")
    if failed := sum(not finding.passed for finding in compared):
        places.append(f"{failed:,} of {total}")
    elif pooled := {finding.column for finding in failures if finding.is_pooled}:
        places.append(f"{scalars.counted(len(pooled), 'column')}, over all the rows")
    return f"Drift in {' and in '.join(places)}"


def weights_note(findings: Findings) -> str:
    if not findings.weights:
        return ""
    return f"Weighted by {findings.weights}, so rows are effective rows."
