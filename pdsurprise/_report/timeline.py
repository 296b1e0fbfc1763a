"""A report's findings by slice or by segment, in their natural order, for charts and grids."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

from .._align import ALL
from .._bins.axes import Key
from .._verdict.findings import Finding, Findings
from . import summary


class Line(NamedTuple):
    name: str
    found: list[Finding | None]


def _is_scored(finding: Finding) -> bool:
    return finding.comparison is not None or not any(x.is_of_batch for x in finding.alarms)


def _failures(line: dict[Key, Finding]) -> int:
    return sum(not finding.passed for finding in line.values())


class ScoreLines:
    """A line for each column across the slices, or else the segments. Most failures come first."""

    def __init__(self, findings: Findings) -> None:
        depth = len(findings.levels) - 1 if findings.sliced else 0
        self.steps: list[Key] = [key for key in findings.keys if ALL not in key]
        if findings.slices is not None:
            self.steps = [(part,) for part in findings.slices]
        by_line: dict[Hashable, dict[Key, Finding]] = {}
        for finding in findings.worst_first:
            if ALL not in finding.key[depth:]:
                line = by_line.setdefault((finding.key[:depth], finding.column), {})
                line[finding.key[depth:]] = finding
        self._lines = sorted(by_line.values(), key=_failures, reverse=True)
        self._findings = findings
        self._depth = depth
        self._keys = {*findings.levels, tuple(findings.levels[:depth])}
        self.is_learned = any(
            x.comparison and x.comparison.past is not None for x in findings.worst_first
        )
        self.odd_batches = {
            x.key[depth:] for x in findings.failures if any(y.is_of_batch for y in x.failures)
        }
        """The steps that failed as a whole."""

    def __len__(self) -> int:
        return len(self._lines)

    def lines(self, most: int, *, with_scores: bool = False) -> list[Line]:
        """`with_scores` leaves out those that only signals of the whole batch made."""
        lines = [x for x in self._lines if not with_scores or any(map(_is_scored, x.values()))]
        return [
            Line(self._name(next(iter(line.values()))), [line.get(step) for step in self.steps])
            for line in lines[:most]
        ]

    def _name(self, finding: Finding) -> str:
        segment: Any = finding.key[: self._depth]
        whole = (*segment, *[ALL] * (len(finding.key) - self._depth))
        name = summary.title(self._findings, finding._replace(key=whole))
        return f"mix of {name}" if ALL in segment and finding.column in self._keys else name

    def height(self, finding: Finding | None) -> float:
        """The PSI or, where each column and slice has learned its own limit, its share of that."""
        if finding is None:
            return math.nan
        if not self.is_learned or not 0 < finding.psi < math.inf:
            return finding.psi
        return finding.psi / finding.threshold if finding.threshold else math.inf

    def limit(self, finding: Finding) -> float:
        return 1 if self.is_learned else finding.threshold

    def ceiling(self, lines: list[Line]) -> float:
        """Where an infinite score is drawn: a little past every finite score and limit."""
        drawn = [finding for line in lines for finding in line.found if finding]
        heights = [*map(self.height, drawn), *map(self.limit, drawn)]
        return 1.15 * (max(filter(math.isfinite, heights), default=0) or 1)

    @property
    def measure(self) -> str:
        return "PSI as a multiple of its usual limit" if self.is_learned else "PSI"
