"""A PSI in words: its threshold, its rows and the bins that moved most."""

import math

from .._signals import words
from .._values import scalars
from .._verdict.findings import Finding
from . import hints, summary


def in_full(finding: Finding) -> str:
    """Such as "PSI 2.09 > 0.25 (930 rows against 27,004); missing 1.9% -> 50.8%"."""
    comparison = finding.comparison
    assert comparison
    return summary.clauses(
        _beside_threshold(finding) + _sizes(finding),
        *words.bins_that_moved(comparison, finding.row),
        hints.for_new_labels(comparison, finding.row),
        finding.note if finding.has_threshold else "",
    )


def _beside_threshold(finding: Finding) -> str:
    if finding.threshold == math.inf:
        return f"PSI {finding.psi:#.3g}"
    psi = words.psi_beside(finding.psi, finding.threshold)
    sign = ">" if finding.psi > finding.threshold else "<="
    # The threshold as it was given, or in a few digits if a history taught it.
    threshold = f"{finding.threshold:g}" if finding.has_threshold else f"{finding.threshold:.3g}"
    return f"PSI {psi} {sign} {threshold}"


def _sizes(finding: Finding) -> str:
    if math.isnan(finding.rows):
        return ""
    rows = scalars.counted(finding.rows, "row")
    if math.isnan(finding.reference_rows):
        return f" ({rows} against the model)"
    return f" ({rows} against {finding.reference_rows:,.0f})"
