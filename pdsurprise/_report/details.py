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
from . import factors, summary


def with_details(finding: Finding, lead: Judged, shift: Shift | None, gone: str) -> str:
    """`gone` tells of any values that have no rows."""
    comparison, group, signal = finding.comparison, finding.row, lead.signal
    assert comparison

    def sentence_of(*signals: Signal) -> str:
        return next((x.sentence for x in finding.failures if x.signal in signals), "")

    more = summary.twin(comparison, group)
    if signal is UNSEEN:
        more = summary.hint(comparison, group) or gone or sentence_of(CHARACTERS_USED, LENGTH)
    elif signal in (LABEL_SHAPES, LABEL_FORMATS, CHARACTERS_USED) and not more:
        return _with_example(finding, lead)
    elif signal is UNIQUE_VALUES:
        more = sentence_of(LAG, STILL_DATES)
    elif signal is COMMONEST_VALUE and sentence_of(CAP):
        more = "none is greater"
    elif signal in (COMMONEST_VALUE, CAP) and lead.reading.observed < 1:
        more = more or gone
    elif shift and signal is FAR:
        more = _far_values(finding, shift)
    elif shift and (signal is ROUNDING or (signal is PSI and comparison.past is None)):
        more = _median(finding, shift, least_change=0.5 if signal is ROUNDING else 0.02)
    elif changes.edges_of(comparison.axis_at(group)) is None and not summary.has_history(finding):
        more = summary.hint(comparison, group)
    return "; ".join(filter(None, (lead.sentence, more)))


def _example(finding: Finding, alarm: Judged) -> tuple[Any, float]:
    """The commonest of the labels that look different, or None, and its rows."""
    assert finding.comparison
    top = words.top_labels(finding.comparison, finding.row)
    texts = [scalars.text(label) for label, _ in top]
    marks = marks_of(alarm, Labels(scalars.TEXT, texts, np.arange(len(top))))
    return top[int(marks.rows.argmax())] if marks and marks.rows.any() else (None, 0)


def _with_example(finding: Finding, alarm: Judged) -> str:
    comparison, (label, rows) = finding.comparison, _example(finding, alarm)
    assert comparison
    if label is None:
        return alarm.sentence
    if not words.may_quote_unnamed(comparison, rows):
        shape = spelling.shape(scalars.text(label))
        return alarm.sentence + f"; one is shaped like {scalars.quote(shape)}" * (len(shape) > 1)
    if alarm.signal is LABEL_SHAPES and 2 * rows >= _rows_that_moved(alarm):
        missing = comparison.axis_at(finding.row).missing
        share = rows / comparison.pair.observed[finding.row, :missing].sum()
        return f"{words.values_are(share, scalars.quote(label))}, which is like no usual label"
    return f"{alarm.sentence}; such as {scalars.quote(label)}"


def _rows_that_moved(alarm: Judged) -> float:
    observed, reference, n, m = (side[alarm.reading.row] for side in alarm.reading.comparison.pair)
    return float((observed - reference * n / m).clip(0).sum())


def whose(finding: Finding) -> str:
    return "the usual" if summary.has_history(finding) else "the reference's"


def _amount(finding: Finding, number: float) -> str:
    assert finding.comparison
    return words.in_units_of(finding.comparison, finding.row, number)


def with_factor(finding: Finding, shift: Shift, factor: float, *, is_rough: bool = False) -> str:
    """Such as "the median is 310, about 100 times the usual 3.1"."""
    relation = factors.in_words(factor, is_rough=is_rough) if math.isfinite(factor) else "against"
    ours, theirs = _amount(finding, shift.observed), _amount(finding, shift.usual)
    return f"{shift.what} is {ours}, {relation} {whose(finding)} {theirs}"


def _median(finding: Finding, shift: Shift, least_change: float) -> str:
    is_same = math.isclose(shift.observed, shift.usual, rel_tol=least_change)
    return "" if is_same else with_factor(finding, shift, math.nan)


def _far_values(finding: Finding, shift: Shift) -> str:
    if not math.isfinite(shift.far):
        return ""
    if not shift.far_factor > 1:
        return f"their median is {_amount(finding, shift.far)}"
    far = shift._replace(what="their median", observed=shift.far)
    return with_factor(finding, far, shift.far_factor, is_rough=True)


def where_it_is(causes: Sequence[Cause]) -> str:
    """Such as "nearly all in store_id 364 and 401 (11% of rows)"."""
    first, rows = causes[0], words.brief_percent(sum(cause.share for cause in causes))
    values = scalars.some([scalars.quote(cause.value) for cause in causes])
    if isinstance(span := first.value, pd.Interval) and isinstance(span.left, pd.Timestamp):
        values = f"from {scalars.show(span.left)} to {scalars.show(span.right)}"
    amount = "nearly all" if sum(cause.part for cause in causes) >= 0.8 else "mostly"
    how = "from the share of" if first.kind == "mix" else "in"
    return f"{amount} {how} {scalars.show(first.key)} {values} ({rows} of rows)"
