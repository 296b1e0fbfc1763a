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
    if not _has_a_telling_number(lead):
        return lead.signal.name, "", ""
    return lead.signal.name, _number(lead, lead.reading.observed), _usual(finding, lead)


def _has_a_telling_number(alarm: Judged) -> bool:
    scale = alarm.signal.scale
    if isinstance(scale, Fact):
        return not math.isnan(alarm.reading.most)
    # A lag counts from the usual, so only its sentence makes sense.
    is_lag = alarm.signal.name == "date" and isinstance(scale, Amount)
    return not is_lag


def _usual(finding: Finding, alarm: Judged) -> str:
    reading = alarm.reading
    if alarm.signal is PSI and finding.has_threshold:
        return f"up to {finding.threshold:g}"
    if math.isnan(reading.most):
        return _number(alarm, reading.expected)
    return words.between(_number(alarm, reading.least), _number(alarm, reading.most))


def _number(alarm: Judged, number: float) -> str:
    scale = alarm.signal.scale
    if isinstance(scale, Share):
        return words.brief_percent(number)
    if alarm.signal.name == "rows":
        return summary.count(number)
    if isinstance(scale, Amount | Bound):
        return words.in_units(alarm.reading, number)
    if isinstance(scale, Divergence):
        return f"{number:.3f}"
    return f"{number:.2f}"
