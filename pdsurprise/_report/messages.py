"""A failure in words. The same lines serve `check`, pytest, pandera, the page and a Guard's log."""

from collections.abc import Hashable

from .._signals.columns import PSI
from .._values import scalars
from .._verdict.findings import BATCH, Clues, Finding, Findings, plainest
from . import events, scores, summary
from .statements import statements_of

_MOST_LINES = 12  # so that a failure fits on a screen
_LINES_A_COLUMN = 5


def message(findings: Findings) -> str:
    """The text of a DriftError. Its lines aren't wrapped, so that each is whole in a log."""
    return "\n".join([f"{summary.headline(findings)}:", *all_lines(findings)])


def all_lines(findings: Findings) -> list[str]:
    warned = _failure_lines(findings.warnings) if findings.warnings else []
    advice = [findings.advice] if findings.advice else []
    return [*_failure_lines(findings), *(f"Warning: {each}" for each in warned), *advice]


def _failure_lines(findings: Findings) -> list[str]:
    lines, others = events.lines(findings, findings.failures)
    also = [f"Also failing, perhaps as a result: {scalars.some(others, 8)}"] if others else []
    return _cut_short(lines, _MOST_LINES) + also


def _cut_short(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], f"and {len(lines) - most + 1:,} more, which the report lists"]


def by_column(findings: Findings) -> dict[Hashable, str]:
    """The failures of each column, and of the BATCH, each whole in itself."""
    failures: dict[Hashable, list[Finding]] = {}
    for finding in findings.failures:
        failures.setdefault(finding.column, []).append(finding)
    return {
        name: " | ".join(_cut_short(events.lines(findings, found)[0], _LINES_A_COLUMN))
        for name, found in failures.items()
    }


def line(findings: Findings, finding: Finding) -> str:
    """What one row of the table has to say, after its name."""
    if not finding.passed:
        return " | ".join(events.lines(findings, [finding])[0])
    score = scores.in_full(finding) if finding.comparison else ""
    said = "; ".join(dict.fromkeys(filter(None, (score, note(findings, finding)))))
    return f"{summary.title(findings, finding)}: {said}"


def note(findings: Findings, finding: Finding) -> str:
    """What a row of the table doesn't tell by its numbers."""
    if not finding.passed:
        has_only_psi = finding.has_threshold and {x.signal for x in finding.failures} == {PSI}
        return finding.note if has_only_psi else _stated(findings, finding)
    if finding.warning:
        return f"a warning: {_stated(findings.warnings or findings, finding.warning)}"
    amber = [alarm for alarm in finding.alarms if alarm.is_amber]
    waived = [alarm for alarm in finding.alarms if not alarm.is_amber]
    remarks = [finding.note]
    if waived:
        remarks.append(f"passes by your threshold, though {plainest(waived).sentence}")
    elif amber and not finding.has_threshold:
        lead = plainest(amber)
        name = f"{lead.signal.name}: " if finding.column is BATCH else ""
        remarks.insert(0, name + lead.sentence)
    return "; ".join(filter(None, remarks))


def _stated(findings: Findings, finding: Finding) -> str:
    # Without a history the clues need the rows, and the table is the same on every engine.
    statements = statements_of(finding, findings.clues if findings.has_history else Clues())
    if finding.column is BATCH:
        return "; ".join(f"{said.topic}: {said.text}" for said in statements)
    return "; ".join(said.text for said in statements)
