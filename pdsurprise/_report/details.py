"""What follows a signal's sentence: an example, a likely accident, or where the values lie."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._signals import changes, words
from .._signals.auxiliary import COMMONEST_VALUE, LABEL_FORMATS, LABEL_SHAPES
from .._signals.columns import FAR, PSI, UNSEEN
from .._signals.other_dates import LAG, STILL_DATES
from .._signals.shares import CAP, ROUNDING, UNIQUE_VALUES
from .._signals.signal import Signal
from .._signals.text import CHARACTERS_USED, LENGTH
from .._values import scalars, spelling
from .._values.column import Labels
from .._verdict.findings import Cause, Finding, Judged, Shift
from .._verdict.marks import marks_of
from . import factors, hints, summary

_LOOKS_OF_LABELS = (LABEL_SHAPES, LABEL_FORMATS, CHARACTERS_USED)
# The relative change from which a median is worth telling. Rounding alone moves it a good way.
_MEDIAN_CHANGE = 0.02
_MEDIAN_CHANGE_IF_ROUNDED = 0.5
_NEARLY_ALL = 0.8


def with_details(
    finding: Finding, lead: Judged, sentence: str, shift: Shift | None, gone: str
) -> str:
    """The `sentence` of the leading signal, and one detail. `gone` tells of values with no rows."""
    assert finding.comparison
    if lead.signal in _LOOKS_OF_LABELS and not hints.respelling(finding.comparison, finding.row):
        return _with_example(finding, lead)
    return summary.clauses(sentence, _detail(finding, lead, shift, gone))


def _detail(finding: Finding, lead: Judged, shift: Shift | None, gone: str) -> str:
    """What best explains the leading signal, or ""."""
    comparison = finding.comparison
    assert comparison
    signal = lead.signal
    if signal is UNSEEN:
        hint = hints.for_new_labels(comparison, finding.row)
        return hint or gone or _sentence_if_failed(finding, CHARACTERS_USED, LENGTH)
    if signal is UNIQUE_VALUES:
        return _sentence_if_failed(finding, LAG, STILL_DATES)
    if signal is COMMONEST_VALUE and _sentence_if_failed(finding, CAP):
        return "none is greater"
    # If one value has all the rows, it goes without saying that the others are gone.
    if signal in (COMMONEST_VALUE, CAP) and lead.reading.observed < 1:
        return hints.respelling(comparison, finding.row) or gone
    if shift and (location := _location(finding, signal, shift)) is not None:
        return location
    has_labels = changes.edges_of(comparison.axis_at(finding.row)) is None
    if has_labels and not summary.has_history(finding):
        return hints.for_new_labels(comparison, finding.row)
    return hints.respelling(comparison, finding.row)


def _sentence_if_failed(finding: Finding, *signals: Signal) -> str:
    return next((alarm.sentence for alarm in finding.failures if alarm.signal in signals), "")


def _location(finding: Finding, signal: Signal, shift: Shift) -> str | None:
    """Where the numbers lie, or None if the signal doesn't call for that."""
    assert finding.comparison
    if signal is FAR:
        return _far_values(finding, shift)
    if signal is ROUNDING:
        return _median(finding, shift, _MEDIAN_CHANGE_IF_ROUNDED)
    if signal is PSI and finding.comparison.past is None:
        return _median(finding, shift, _MEDIAN_CHANGE)
    return None


def _median(finding: Finding, shift: Shift, least_change: float) -> str:
    if math.isclose(shift.observed, shift.usual, rel_tol=least_change):
        return ""
    return _beside_usual(finding, shift, "against")


def _far_values(finding: Finding, shift: Shift) -> str:
    if not math.isfinite(shift.far):
        return ""
    if shift.far_factor > 1:
        far = shift._replace(what="their median", observed=shift.far, factor=shift.far_factor)
        return with_factor(finding, far, digits=1)
    return f"their median is {_amount(finding, shift.far)}"


def with_factor(finding: Finding, shift: Shift, digits: int = 2) -> str:
    """Such as "the median is 310, about 100 times the usual 3.1"."""
    if not math.isfinite(shift.factor):
        return _beside_usual(finding, shift, "against")
    return _beside_usual(finding, shift, factors.in_words(shift.factor, digits))


def _beside_usual(finding: Finding, shift: Shift, relation: str) -> str:
    observed = _amount(finding, shift.observed)
    usual = _amount(finding, shift.usual)
    return f"{shift.what} is {observed}, {relation} {whose(finding)} {usual}"


def whose(finding: Finding) -> str:
    return "the usual" if summary.has_history(finding) else "the reference's"


def _amount(finding: Finding, number: float) -> str:
    assert finding.comparison
    return words.in_units_of(finding.comparison, finding.row, number)


def _with_example(finding: Finding, alarm: Judged) -> str:
    """With a label that looks different or, if that is too rare to be quoted, its shape."""
    comparison = finding.comparison
    assert comparison
    label, rows = _example(finding, alarm)
    if label is None:
        return alarm.sentence
    if not words.may_quote(comparison, rows):
        shape = spelling.shape(scalars.text(label))
        if len(shape) <= 1:
            return alarm.sentence
        return f"{alarm.sentence}; one is shaped like {scalars.quote(shape)}"
    # One label that makes half of the change, such as "n/a", is the whole story.
    if alarm.signal is LABEL_SHAPES and 2 * rows >= _rows_that_moved(alarm):
        missing = comparison.axis_at(finding.row).missing
        share = rows / comparison.pair.observed[finding.row, :missing].sum()
        return f"{words.values_are(share, scalars.quote(label))}, which is like no usual label"
    return f"{alarm.sentence}; such as {scalars.quote(label)}"


def _example(finding: Finding, alarm: Judged) -> tuple[Any, float]:
    """The commonest of the labels that look different, or None, and its rows."""
    assert finding.comparison
    top = words.top_labels(finding.comparison, finding.row)
    texts = [scalars.text(label) for label, _ in top]
    marks = marks_of(alarm, Labels(scalars.TEXT, texts, np.arange(len(top))))
    if not marks or not marks.rows.any():
        return None, 0
    return top[int(marks.rows.argmax())]


def _rows_that_moved(alarm: Judged) -> float:
    """The rows that the bins hold beyond what the reference's shares would give them."""
    observed, reference, n, m = (side[alarm.reading.row] for side in alarm.reading.comparison.pair)
    excess = observed - reference * n / m
    return float(excess.clip(0).sum())


def where_it_is(causes: Sequence[Cause]) -> str:
    """Such as "nearly all in store_id 364 and 401 (11% of rows)"."""
    first = causes[0]
    amount = "nearly all" if sum(cause.part for cause in causes) >= _NEARLY_ALL else "mostly"
    how = "from the share of" if first.kind == "mix" else "in"
    if isinstance(first.value, pd.Interval) and isinstance(first.value.left, pd.Timestamp):
        values = f"from {scalars.show(first.value.left)} to {scalars.show(first.value.right)}"
    else:
        values = scalars.some([scalars.quote(cause.value) for cause in causes])
    rows = words.brief_percent(sum(cause.share for cause in causes))
    return f"{amount} {how} {scalars.show(first.key)} {values} ({rows} of rows)"
