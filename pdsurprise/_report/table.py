"""The overview that a printed report and the page share: a row of cells for each finding."""

import math

from .._signals import words
from .._signals.of_bins import SCORE
from .._signals.signal import AMOUNT, FACT, Reading
from .._verdict.findings import Finding, Findings, plainest
from . import summary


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
