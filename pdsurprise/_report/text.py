"""A report as it is printed: what failed, then a table, and then the bins that moved."""

import textwrap

from .._signals.of_bins import SCORE
from .._values import scalars
from .._verdict.findings import Finding, Findings
from . import messages, summary, table
from .statements import psi_in_full

_WIDTH = 100
_MOST_ROWS = 40
_MOST_NOTES = 20
_MOST_SCORES = 10
_NAME_WIDTH = 46


def report(findings: Findings) -> str:
    shown = findings.worst_first[:_MOST_ROWS]
    parts = [
        summary.headline(findings),
        "\n".join(map(_wrap, messages.all_lines(findings))),
        _table(findings, shown),
        "\n".join(map(_wrap, _scores(findings) + _notes(findings, shown))),
        summary.weights_note(findings),
    ]
    return "\n\n".join(filter(None, parts))


def _table(findings: Findings, shown: list[Finding]) -> str:
    names = summary.clipped([summary.title(findings, finding) for finding in shown], _NAME_WIDTH)
    rows = [("column", *table.heads(findings), "verdict")]
    rows += [
        (name, *table.cells(findings, finding), summary.verdict(finding))
        for name, finding in zip(names, shown, strict=True)
    ]
    lines = _aligned(rows)
    if len(findings.worst_first) > len(shown):
        lines.append(f"and {len(findings.worst_first) - len(shown):,} more in .table")
    return "\n".join(lines)


def _aligned(rows: list[tuple[str, ...]]) -> list[str]:
    """Names to the left and the rest to the right, without columns that have only a head."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    padded = []
    for position, column in enumerate(columns):
        width = max(map(len, column))
        pad = str.ljust if position == 0 else str.rjust
        padded.append([pad(cell, width) for cell in column])
    return ["  ".join(row) for row in zip(*padded, strict=True)]


def _scores(findings: Findings) -> list[str]:
    """Of the PSIs that failed, unless a threshold has put them into the message."""
    failed = [
        finding
        for finding in findings.failures
        if not finding.has_threshold and any(alarm.signal is SCORE for alarm in finding.failures)
    ]
    return [f"{summary.title(findings, x)}: {psi_in_full(x)}" for x in failed[:_MOST_SCORES]]


def _notes(findings: Findings, shown: list[Finding]) -> list[str]:
    """Of the rows that the message doesn't tell of. Those with the same note share a line."""
    names_by_note: dict[str, list[str]] = {}
    for finding in shown:
        if not finding.passed or finding.warning:
            continue
        if note := messages.note(findings, finding):
            names_by_note.setdefault(note, []).append(summary.title(findings, finding))
    lines = [f"{scalars.some(names)}: {note}" for note, names in names_by_note.items()]
    return lines[:_MOST_NOTES]


def _wrap(remark: str) -> str:
    """Break between clauses, and within one only if it is longer than a line."""
    first, *clauses = remark.split("; ")
    rows = [first]
    for clause in clauses:
        if len(f"{rows[-1]}; {clause};") <= _WIDTH:
            rows[-1] += f"; {clause}"
        else:
            rows[-1] += ";"
            rows.append(f"    {clause}")
    return "\n".join(textwrap.fill(row, _WIDTH, subsequent_indent="    ") for row in rows)
