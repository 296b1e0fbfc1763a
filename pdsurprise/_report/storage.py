"""Findings whose message can be stored: it tells no label or number that a summary may not."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

from .._constants import KEPT_ROWS
from .._verdict.findings import Cause, Finding, Findings, Judged
from .._verdict.selection import SCHEMA

_EXAMPLE = re.compile(r",? such as .*", re.DOTALL)
"""An error says what it found before it quotes any."""


def for_storage(findings: Findings, rows: int) -> Findings:
    """`rows` are the batch's."""
    return replace(
        findings,
        worst_first=[_finding(each) for each in findings.worst_first],
        clues=replace(findings.clues, causes=_common_causes(findings, rows)),
        warnings=findings.warnings and for_storage(findings.warnings, rows),
    )


def _common_causes(findings: Findings, rows: int) -> dict[Hashable, Sequence[Cause]]:
    """A segment is named only if enough rows hold its label for a summary to keep that."""
    return {
        column: causes
        for column, causes in findings.clues.causes.items()
        if all(round(cause.share * rows) >= KEPT_ROWS for cause in causes)
    }


def judged_for_storage(alarm: Judged) -> Judged:
    comparison = replace(alarm.reading.comparison, is_for_storage=True)
    return alarm._replace(reading=alarm.reading._replace(comparison=comparison))


def _finding(finding: Finding) -> Finding:
    if finding.fault == SCHEMA:
        return finding._replace(note=_EXAMPLE.sub("", finding.note))
    return finding._replace(
        comparison=finding.comparison and replace(finding.comparison, is_for_storage=True),
        alarms=[judged_for_storage(alarm) for alarm in finding.alarms],
    )
