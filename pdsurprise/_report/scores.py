"""A PSI in words: its threshold, its rows and the bins that moved most."""

import math

from .._signals import words
from .._values import scalars
from .._verdict.findings import Finding
from . import summary


def in_full(finding: Finding) -> str:
    comparison = finding.comparison
    assert comparison
    if finding.threshold == math.inf:
        score = f"PSI {finding.psi:#.3g}"
    else:
        sign = ">" if finding.psi > finding.threshold else "<="
        score = f"PSI {words.psi_beside(finding.psi, finding.threshold)} {sign} {_limit(finding)}"
    moves = words.bins_that_moved(comparison, finding.row)
    last = summary.hint(comparison, finding.row), finding.note * finding.has_threshold
    return "; ".join([score + _sizes(finding), *moves, *filter(None, last)])


def _limit(finding: Finding) -> str:
    """The threshold as it was given, or in a few digits if a history taught it."""
    return f"{finding.threshold:g}" if finding.has_threshold else f"{finding.threshold:.3g}"


def _sizes(finding: Finding) -> str:
    if math.isnan(finding.rows):
        return ""
    theirs = "the model" if math.isnan(finding.reference_rows) else f"{finding.reference_rows:,.0f}"
    return f" ({scalars.counted(finding.rows, 'row')} against {theirs})"
