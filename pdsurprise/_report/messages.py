"""Why a finding failed, in clauses that lead with the signal that did."""

import math
from collections.abc import Sequence

import pandas as pd

from .._signals import words
from .._signals.columns import PSI
from .._signals.words import percent
from .._values import scalars
from .._verdict.findings import Cause, Finding, Judged
from . import summary

_MOST_SIGNALS = 3


def explain(finding: Finding, causes: Sequence[Cause] = ()) -> list[str]:
    """The clauses that tell how a finding came about."""
    failed = [alarm for alarm in finding.alarms if not alarm.passed]
    if finding.comparison is None:
        return _sentences(failed) or [finding.note]
    if failed and failed[0].signal is not PSI:
        clauses = _sentences(failed)
        clauses[0] += _sizes(finding)
    else:
        clauses = _led_by_psi(finding, failed)
    last = summary.hint(finding.comparison, finding.row), _remarks(finding), where(causes)
    return [*clauses, *filter(None, last)]


def _led_by_psi(finding: Finding, failed: Sequence[Judged]) -> list[str]:
    """The score, the bins that moved, and any signal that those don't tell."""
    assert finding.comparison
    if finding.threshold == math.inf:
        clauses = [f"PSI {finding.psi:#.3g}{_sizes(finding)}"]
    else:
        sign = ">" if finding.psi > finding.threshold else "<="
        score = words.psi_beside(finding.psi, finding.threshold)
        clauses = [f"PSI {score} {sign} {limit(finding)}{_sizes(finding)}"]
    if failed and not math.isnan(usual := failed[0].reading.most):
        clauses.append(f"a batch usually has up to {usual:.2g}")
    moves = words.bins_that_moved(finding.comparison, finding.row)
    untold = [alarm for alarm in failed[1:] if not alarm.signal.is_told(alarm.reading, moves)]
    return [*clauses, *moves, *_sentences(untold)]


def where(causes: Sequence[Cause]) -> str:
    """Such as "nearly all in store_id 364 and 401 (11% of rows)"."""
    if not causes:
        return ""
    part, share = sum(x.part for x in causes), sum(x.share for x in causes)
    *others, last = [scalars.quote(cause.value) for cause in causes]
    values = f"{', '.join(others)} and {last}" if others else last
    if isinstance(span := causes[0].value, pd.Interval) and isinstance(span.left, pd.Timestamp):
        values = f"from {scalars.show(span.left)} to {scalars.show(span.right)}"
    rows = f"{share:.0%}" if share >= 0.095 else percent(share)
    amount = "nearly all" if part >= 0.8 else "mostly"
    return f"{amount} in {scalars.show(causes[0].key)} {values} ({rows} of rows)"


def note(finding: Finding) -> str:
    """What a row of the table doesn't tell by its numbers."""
    failed = [alarm for alarm in finding.alarms if not alarm.passed]
    lead = _sentences(failed)[0] if failed and failed[0].signal is not PSI else ""
    return "; ".join(filter(None, (lead, _remarks(finding))))


def _remarks(finding: Finding) -> str:
    if finding.warning:
        return f"a warning: {explain(finding.warning)[0]}"
    if not finding.passed or not finding.alarms:
        return finding.note
    waived = f"passes by your threshold, though {_sentences(finding.alarms)[0]}"
    return "; ".join(filter(None, (finding.note, waived)))


def limit(finding: Finding) -> str:
    """The threshold as it was given, or in a few digits if a history taught it."""
    learned = finding.comparison is not None and finding.comparison.past is not None
    return f"{finding.threshold:.3g}" if learned else f"{finding.threshold:g}"


def _sizes(finding: Finding) -> str:
    if math.isnan(finding.rows):
        return ""
    theirs = "the model" if math.isnan(finding.reference_rows) else f"{finding.reference_rows:,.0f}"
    return f" ({scalars.counted(finding.rows, 'row')} against {theirs})"


def _sentences(alarms: Sequence[Judged]) -> list[str]:
    ordered = sorted(alarms, key=_place_in_message)
    once = {alarm.rank: alarm for alarm in reversed(ordered)}
    told = [x for x in ordered if not x.signal.is_told_once or x is once[x.rank]]
    return [clause for alarm in told[:_MOST_SIGNALS] for clause in alarm.clauses]


def _place_in_message(alarm: Judged) -> tuple[int, bool]:
    """What grew says more than what made room for it."""
    has_fallen = alarm.reading.observed < alarm.reading.expected
    return alarm.rank, has_fallen and not alarm.signal.is_told_once
