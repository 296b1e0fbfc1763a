"""The overview that a printed report and the page share: a row of cells for each finding."""

import math

from .._signals import words
from .._signals.columns import PSI
from .._signals.scales import Amount, Bound, Divergence, Fact, Share
from .._verdict.findings import Finding, Findings, Judged, plainest
from . import summary


def heads(findings: Findings) -> tuple[str, ...]:
    """With a history a PSI's test of chance decides nothing, so the usual range takes its place."""
    if findings.has_history:
        return "signal", "observed", "usual", "psi", "rows"
    return "psi", "threshold", "p_value", "rows"


def cells(findings: Findings, finding: Finding) -> tuple[str, ...]:
    psi, rows = summary.decimal(finding.psi), summary.count(finding.rows)
    if findings.has_history:
        return *_signal(finding), psi, rows
    threshold = f"{finding.threshold:.4g}" if math.isfinite(finding.threshold) else "-"
    return psi, threshold, _p_value(finding), rows


def _p_value(finding: Finding) -> str:
    """A small change in many rows is far beyond chance, and no reason to fail."""
    p, least = finding.p_value, 0.001 if finding.passed else 1e-99
    return "-" if math.isnan(p) else f"<{least:g}" if p < least else f"{p:.2g}"


def _signal(finding: Finding) -> tuple[str, str, str]:
    """The one that failed or moved, with its value and its usual range."""
    shown = finding.warning or finding
    if shown.fault and not shown.passed:
        return shown.fault, "", ""
    alarms = shown.failures or [alarm for alarm in shown.alarms if alarm.is_amber]
    if not alarms:
        return "", "", ""
    lead = plainest(alarms)
    reading = lead.reading
    if isinstance(lead.signal.scale, Fact) and math.isnan(reading.most):
        return lead.signal.name, "", ""
    if lead.signal is PSI and shown.has_threshold:
        usual = f"up to {shown.threshold:g}"
    elif math.isnan(reading.most):
        usual = _number(lead, reading.expected)
    else:
        usual = words.between(_number(lead, reading.least), _number(lead, reading.most))
    if lead.signal.name == "date" and isinstance(lead.signal.scale, Amount):
        return "date", "", ""  # a lag counts from the usual, so only its sentence makes sense
    return lead.signal.name, _number(lead, reading.observed), usual


def _number(alarm: Judged, number: float) -> str:
    scale = alarm.signal.scale
    if isinstance(scale, Share):
        return words.brief_percent(number)
    if alarm.signal.name == "rows":
        return summary.count(number)
    if isinstance(scale, Amount | Bound):
        return words.in_units(alarm.reading, number)
    return f"{number:.3f}" if isinstance(scale, Divergence) else f"{number:.2f}"
