"""A report's findings by slice or by segment, in their natural order, for charts and grids."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from .._align import ALL
from .._bins.axes import Key
from .._verdict.findings import Finding, Findings
from . import summary
from .intervals import Interval

LINE_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
"""From Okabe and Ito's palette for colour-blind readers. A chart has no more lines than these."""
_HEADROOM = 1.15


def ceiling(values: Iterable[float]) -> float:
    """Where an infinite score is drawn: a little past every finite value."""
    return _HEADROOM * (max(filter(math.isfinite, values), default=0) or 1)


class Line(NamedTuple):
    name: str
    points: list[Finding | None]
    """One for each step."""

    @property
    def findings(self) -> list[Finding]:
        return [finding for finding in self.points if finding]


class ScoreLines:
    """A line for each column across the steps, with the most failures first.

    The steps are the slices or, if there are none, the segments. With both, a column has a line in
    each segment.
    """

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        # A finding's key is that of its line's segment, if any, and then that of its step.
        self._segment_levels = len(findings.levels) - 1 if findings.sliced else 0
        self._lines = self._group_into_lines()
        self.steps = _steps(findings)
        self.has_learned_limits = any(
            finding.comparison and finding.comparison.past is not None
            for finding in findings.worst_first
        )
        self.failed_batches = {
            self._step(finding)
            for finding in findings.failures
            if any(alarm.signal.is_of_batch for alarm in finding.failures)
        }
        """The steps that failed as a whole."""

    def __len__(self) -> int:
        return len(self._lines)

    def _segment(self, finding: Finding) -> Key:
        return finding.key[: self._segment_levels]

    def _step(self, finding: Finding) -> Key:
        return finding.key[self._segment_levels :]

    def _group_into_lines(self) -> list[dict[Key, Finding]]:
        lines: dict[Hashable, dict[Key, Finding]] = {}
        for finding in self._findings.worst_first:
            step = self._step(finding)
            if ALL not in step:
                line = lines.setdefault((self._segment(finding), finding.column), {})
                line[step] = finding
        return sorted(lines.values(), key=_count_failures, reverse=True)

    def worst_lines(self, most: int) -> list[Line]:
        return [self._as_line(by_step) for by_step in self._lines[:most]]

    def lines_to_chart(self) -> list[Line]:
        """The worst few, without those that only signals of the whole batch made."""
        scored = [line for line in self._lines if any(map(_is_of_a_column, line.values()))]
        return [self._as_line(by_step) for by_step in scored[: len(LINE_COLOURS)]]

    def _as_line(self, by_step: dict[Key, Finding]) -> Line:
        any_finding = next(iter(by_step.values()))
        return Line(self._name(any_finding), [by_step.get(step) for step in self.steps])

    def _name(self, finding: Finding) -> str:
        segment = self._segment(finding)
        name = summary.title(self._findings, finding._replace(key=segment))
        levels = self._findings.levels
        is_of_keys = finding.column in (*levels, tuple(levels[: self._segment_levels]))
        return f"mix of {name}" if is_of_keys and ALL in segment else name

    def height(self, finding: Finding | None) -> float:
        """The PSI or, where each column and slice has learned its own limit, its share of that."""
        if finding is None:
            return math.nan
        if not self.has_learned_limits or not 0 < finding.psi < math.inf:
            return finding.psi
        return finding.psi / finding.threshold if finding.threshold else math.inf

    def on_scale(self, finding: Finding | None, interval: Interval) -> Interval:
        """A finding's interval in the units of its height."""
        if finding is None or not interval.has_length():
            return Interval()
        if not self.has_learned_limits:
            return interval
        if not finding.threshold:  # its height is infinite
            return Interval()
        return Interval(interval.low / finding.threshold, interval.high / finding.threshold)

    def limit(self, finding: Finding) -> float:
        return 1 if self.has_learned_limits else finding.threshold

    def ceiling(self, lines: list[Line]) -> float:
        drawn = [finding for line in lines for finding in line.findings]
        return ceiling([*map(self.height, drawn), *map(self.limit, drawn)])

    @property
    def measure(self) -> str:
        return "PSI as a multiple of its usual limit" if self.has_learned_limits else "PSI"


def _steps(findings: Findings) -> list[Key]:
    if findings.slices is not None:
        return [(key,) for key in findings.slices]
    return [key for key in findings.keys if ALL not in key]


def _count_failures(line: dict[Key, Finding]) -> int:
    return sum(not finding.passed for finding in line.values())


def _is_of_a_column(finding: Finding) -> bool:
    return finding.comparison is not None or not any(x.signal.is_of_batch for x in finding.alarms)
