"""A report as it is printed: what failed, then a table, and then the bins that moved."""

import math
import textwrap

from .._signals import words
from .._signals.of_bins import SCORE
from .._signals.signal import AMOUNT, FACT, Reading
from .._values import scalars
from .._verdict.findings import Finding, Findings, plainest
from . import messages, summary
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
    rows = [("column", *heads(findings), "verdict")]
    rows += [
        (name, *cells(findings, finding), summary.verdict(finding))
        for name, finding in zip(names, shown, strict=True)
    ]
    # Names stand to the left and the rest to the right. A column that has only a head is left out.
    padded = []
    for position, column in enumerate(zip(*rows, strict=True)):
        if any(column[1:]):
            width = max(map(len, column))
            padded.append([x.rjust(width) if position else x.ljust(width) for x in column])
    lines = ["  ".join(row) for row in zip(*padded, strict=True)]
    if left_out := len(findings.worst_first) - len(shown):
        lines.append(f"and {left_out:,} more in .table")
    return "\n".join(lines)


def heads(findings: Findings) -> tuple[str, ...]:
    """With a history a PSI's test of chance decides nothing, so the usual range takes its place."""
    if findings.has_history:
        return "signal", "observed", "usual", "psi", "rows"
    return "psi", "threshold", "p_value", "rows"


def cells(findings: Findings, finding: Finding) -> tuple[str, ...]:
    psi = summary.decimal(finding.psi)
    rows = summary.count(finding.rows)
    if findings.has_history:
        return *_signal_cells(finding.warning or finding), psi, rows
    threshold = f"{finding.threshold:.4g}" if math.isfinite(finding.threshold) else "-"
    return psi, threshold, _p_value(finding), rows


def _p_value(finding: Finding) -> str:
    if math.isnan(finding.p_value):
        return "-"
    # A small change in many rows is far beyond chance, and no reason to fail.
    least_shown = 0.001 if finding.passed else 1e-99
    if finding.p_value < least_shown:
        return f"<{least_shown:g}"
    return f"{finding.p_value:.2g}"


def _signal_cells(finding: Finding) -> tuple[str, str, str]:
    """The signal that failed or moved, with its value and its usual range."""
    if finding.fault and not finding.passed:
        return finding.fault, "", ""
    alarms = finding.failures or [alarm for alarm in finding.alarms if alarm.is_amber]
    if not alarms:
        return "", "", ""
    lead = plainest(alarms)
    # A lag counts from the usual, so only its sentence makes sense.
    is_lag = lead.signal.name == "date" and lead.signal.scale == AMOUNT
    if is_lag or (lead.signal.scale == FACT and math.isnan(lead.most)):
        return lead.signal.name, "", ""
    usual = words.between(_number(lead, lead.least), _number(lead, lead.most))
    if lead.signal is SCORE and finding.has_threshold:
        usual = f"up to {finding.threshold:g}"
    elif math.isnan(lead.most):
        usual = _number(lead, lead.expected)
    return lead.signal.name, _number(lead, lead.observed), usual


def _number(alarm: Reading, number: float) -> str:
    if alarm.is_share:
        return words.brief_percent(number)
    if alarm.signal.name == "rows":
        return summary.count(number)
    return words.in_units(alarm, number) if alarm.signal.scale == AMOUNT else f"{number:.3f}"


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
