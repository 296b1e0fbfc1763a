"""A failure in words. The same lines serve `check`, pytest, pandera, the page and a Guard's log."""

from collections.abc import Hashable

from .._signals.of_bins import SCORE
from .._values import scalars
from .._verdict.findings import BATCH, Clues, Finding, Findings, plainest
from . import events, summary
from .statements import psi_in_full, statements_of

_MOST_LINES = 12  # so that a failure fits on a screen
_LINES_A_COLUMN = 5
_NAMED_CONSEQUENCES = 8


def message(findings: Findings) -> str:
    """The text of a DriftError. Its lines aren't wrapped, so that each is whole in a log."""
    return "\n".join([f"{summary.headline(findings)}:", *all_lines(findings)])


def all_lines(findings: Findings) -> list[str]:
    lines = _failure_lines(findings)
    if findings.warnings:
        lines += [f"Warning: {warning}" for warning in _failure_lines(findings.warnings)]
    if findings.advice:
        lines.append(findings.advice)
    return lines


def _failure_lines(findings: Findings) -> list[str]:
    account = events.account_of(findings, findings.failures)
    lines = _cut_short(account.lines, _MOST_LINES)
    if account.consequences:
        names = scalars.some(account.consequences, _NAMED_CONSEQUENCES)
        lines.append(f"Also failing, perhaps as a result: {names}")
    return lines


def _cut_short(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], f"and {len(lines) - most + 1:,} more, which the report lists"]


def by_column(findings: Findings) -> dict[Hashable, str]:
    """The failures of each column, and of the BATCH, each whole in itself."""
    return {
        found[0].column: " | ".join(
            _cut_short(events.account_of(findings, found).lines, _LINES_A_COLUMN)
        )
        for found in events.group_by(findings.failures, lambda finding: finding.column)
    }


def line(findings: Findings, finding: Finding) -> str:
    """What one row of the table has to say, after its name."""
    if not finding.passed:
        return " | ".join(events.account_of(findings, [finding]).lines)
    said = note(findings, finding)
    if finding.comparison:
        said = summary.clauses(psi_in_full(finding), said)
    return f"{summary.title(findings, finding)}: {said}"


def note(findings: Findings, finding: Finding) -> str:
    """What a row of the table doesn't tell by its numbers."""
    if finding.passed:
        return _note_on_a_pass(findings, finding)
    if finding.has_threshold and {alarm.signal for alarm in finding.failures} == {SCORE}:
        return finding.note  # the row shows both the PSI and the threshold
    return _stated(findings, finding)


def _note_on_a_pass(findings: Findings, finding: Finding) -> str:
    if finding.warning:
        return f"a warning: {_stated(findings.warnings or findings, finding.warning)}"
    if waived := [alarm for alarm in finding.alarms if not alarm.is_amber]:
        remark = f"passes by your threshold, though {plainest(waived).sentence}"
        return summary.clauses(finding.note, remark)
    if finding.alarms and not finding.has_threshold:
        amber = plainest([x for x in finding.alarms if x.remark] or finding.alarms)
        name = f"{amber.signal.name}: " if finding.column is BATCH else ""
        return summary.clauses(name + amber.sentence, finding.note)
    return finding.note


def _stated(findings: Findings, finding: Finding) -> str:
    # Without a history the clues need the rows, and the table is the same on every engine.
    clues = findings.clues if findings.has_history else Clues()
    statements = statements_of(finding, clues)
    if finding.column is BATCH:
        return "; ".join(f"{said.topic}: {said.text}" for said in statements)
    return "; ".join(said.text for said in statements)
