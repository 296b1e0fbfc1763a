"""What a failed row of the table says: a fact about its nulls, and one about its values."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._signals import changes, words
from .._signals.amounts import LEVEL
from .._signals.batch import NO_ROWS, ROW_COUNT
from .._signals.catalogue import SIGNALS
from .._signals.columns import FAR, NULLS, PSI, UNSEEN
from .._signals.scales import Share
from .._signals.shares import CAP, UNIQUE_VALUES, ZERO
from .._signals.text import CHARACTERS_USED, LENGTH
from .._signals.views import COMMONEST_VALUE, LABEL_FORMATS, LABEL_SHAPES
from .._values import scalars, spelling
from .._values.column import Labels
from .._verdict.findings import BATCH, Cause, Clues, Finding, Judged, Shift, plainest
from .._verdict.marks import marks_of
from . import factors, scores, summary

VALUES, RELATIONS = "values", "relations"
FLOODS = (ZERO, COMMONEST_VALUE)
_LOOKS = (CHARACTERS_USED, LENGTH)
_ROOM = 1.5  # times its usual rows, up to which a share may have grown by others' loss alone


class Fact(NamedTuple):
    finding: Finding
    topic: str
    """The same in each slice of one event: VALUES, RELATIONS or the name of a signal."""
    text: str
    alarm: Judged | None = None
    is_vague: bool = False
    """Whether lost rows or values could be its whole cause."""
    unit: str = ""
    """If all the values differ by one factor, that in words."""
    causes: Sequence[Cause] = ()
    """The segment that is to blame."""

    @property
    def rank(self) -> int:
        """Plainer facts come first."""
        if self.alarm is None or self.unit:
            return SIGNALS.index(NULLS)
        return self.alarm.rank if self.is_vague else min(self.alarm.rank, SIGNALS.index(LEVEL) - 1)


def facts_of(finding: Finding, clues: Clues) -> list[Fact]:
    failures = finding.failures
    if not failures or (finding.comparison is None and finding.fault):
        own = [Fact(finding, finding.fault or VALUES, finding.note)]
    else:
        own = _of_column(finding, [x for x in failures if not x.is_of_batch], clues)
    if own and (causes := clues.causes.get(finding.column)):
        own[0] = own[0]._replace(causes=causes)
    return [*_of_batch(finding, [x for x in failures if x.is_of_batch], clues), *own]


def _of_batch(finding: Finding, alarms: Sequence[Judged], clues: Clues) -> Iterator[Fact]:
    """One for each signal, and one for all the pairs of a column."""
    topics: dict[Hashable, Judged] = {}
    for alarm in alarms:
        topics.setdefault(RELATIONS if alarm.signal.names_its_columns else alarm.signal.name, alarm)
    for topic, alarm in topics.items():
        text = alarm.sentence
        if alarm.signal is ROW_COUNT and (gap := clues.gaps.get(finding.key)):
            text += f"; {gap}"
        yield Fact(finding, str(topic), text, alarm, alarm.signal.is_vague)


def has_lost_rows(fact: Fact) -> bool:
    alarm = fact.alarm
    return alarm is not None and alarm.signal in (ROW_COUNT, NO_ROWS) and alarm.change < 0


def _of_column(finding: Finding, alarms: Sequence[Judged], clues: Clues) -> list[Fact]:
    if finding.has_threshold and any(alarm.signal is PSI for alarm in alarms):
        return [Fact(finding, VALUES, scores.in_full(finding), alarms[-1])]
    facts = [Fact(finding, NULLS.name, x.sentence, x) for x in alarms if x.signal is NULLS]
    if others := [alarm for alarm in alarms if alarm.signal is not NULLS]:
        kept = clues.kept.get(finding.key[-1:], 1)
        values = _of_values(finding, others, clues.shifts.get((finding.key, finding.column)), kept)
        if not (facts and values.is_vague):
            facts.append(values)
    return facts


def _is_vague(alarm: Judged, kept: float) -> bool:
    """A share is too if it has no more rows than usual, and grew only because others were lost."""
    reading = alarm.reading
    if isinstance(alarm.signal.scale, Share) and alarm.change > 0 and kept < 1:
        return bool(reading.observed * kept <= _ROOM * np.fmax(reading.most, reading.expected))
    return alarm.signal.is_vague


def _of_values(
    finding: Finding, alarms: Sequence[Judged], shift: Shift | None, kept: float
) -> Fact:
    """`kept` is the share of the usual number of values that it has."""
    lead = plainest(alarms)
    fact = Fact(finding, VALUES, lead.sentence, lead, _is_vague(lead, kept))
    comparison, group = finding.comparison, finding.row
    if comparison is None:
        return fact
    is_flood = lead.signal in FLOODS and lead.reading.observed >= 0.5
    if shift and not is_flood and _is_another_unit(shift.factor, lead):
        unit = factors.in_words(shift.factor)
        text = f"{_level(finding, shift)}, {unit} {_usual_level(finding, shift)}"
        return fact._replace(text=text, unit=unit, is_vague=False)

    # What has gone may be what turned null, or what a column that moves on has left behind.
    may_tell = finding.threshold < math.inf and not any(x.signal is NULLS for x in finding.failures)
    gone = changes.what_is_gone(comparison, group) if may_tell else ""
    is_labels = changes.edges_of(comparison.axis_at(group)) is None
    if gone and fact.is_vague:
        return fact._replace(text=gone, is_vague=False)
    more = ""
    if lead.signal is UNSEEN:
        looks = next((x.sentence for x in alarms if x.signal in _LOOKS), "")
        more = summary.hint(comparison, group) or gone or looks
    elif lead.signal in (LABEL_SHAPES, LABEL_FORMATS, CHARACTERS_USED) and lead.change > 0:
        label, rows = _example(finding, lead)
        if not (more := summary.twin(comparison, group)) and label is not None:
            return fact._replace(text=_with_example(finding, lead, label, rows))
    elif lead.signal is UNIQUE_VALUES:
        more = next((x.sentence for x in alarms if x.signal.name == "date"), "")
    elif lead.signal is FAR and shift:
        more = _far_values(finding, shift)
    elif lead.signal is COMMONEST_VALUE and any(alarm.signal is CAP for alarm in alarms):
        more = "none is greater"
    elif lead.signal is COMMONEST_VALUE and lead.reading.observed < 1:
        more = summary.twin(comparison, group) or gone
    elif lead.signal is PSI and shift and comparison.past is None:
        more = _median(finding, shift)
    elif is_labels:
        more = (summary.twin if summary.has_history(finding) else summary.hint)(comparison, group)
    return fact._replace(text="; ".join(filter(None, (fact.text, more))))


def _is_another_unit(factor: float, lead: Judged) -> bool:
    """A small factor may be the day's own, or the mere trace of some wrong rows."""
    if math.isnan(factor) or not 1 / 1.5 < factor < 1.5:
        return not math.isnan(factor)
    return lead.signal in (LEVEL, PSI) or (lead.signal is FAR and lead.change >= 0.5)


def _amount(finding: Finding, number: float) -> str:
    assert finding.comparison
    return words.in_units_of(finding.comparison, finding.row, number)


def _example(finding: Finding, alarm: Judged) -> tuple[Any, float]:
    """The commonest of the labels that look different, or None, and its rows."""
    assert finding.comparison
    top = words.top_labels(finding.comparison, finding.row)
    texts = [scalars.text(label) for label, _ in top]
    marks = marks_of(alarm, Labels(scalars.TEXT, texts, np.arange(len(top))))
    return top[int(marks.rows.argmax())] if marks and marks.rows.any() else (None, 0)


def _with_example(finding: Finding, alarm: Judged, label: Any, rows: float) -> str:
    assert finding.comparison
    if not words.may_quote(finding.comparison, rows):
        shape = spelling.shape(scalars.text(label))
        return alarm.sentence + f"; one is shaped like {scalars.quote(shape)}" * (len(shape) > 1)
    axis = finding.comparison.axis_at(finding.row)
    observed, reference, n, m = (side[alarm.reading.row] for side in alarm.reading.comparison.pair)
    if alarm.signal is LABEL_SHAPES and 2 * rows >= (observed - reference * n / m).clip(0).sum():
        values = finding.comparison.pair.observed[finding.row, : axis.missing].sum()
        return (
            f"{words.values_are(rows / values, scalars.quote(label))}, which is like no usual label"
        )
    return f"{alarm.sentence}; such as {scalars.quote(label)}"


def _level(finding: Finding, shift: Shift) -> str:
    return f"{shift.what} is {_amount(finding, shift.observed)}"


def _usual_level(finding: Finding, shift: Shift) -> str:
    return f"{whose(finding)} {_amount(finding, shift.usual)}"


def whose(finding: Finding) -> str:
    return "the usual" if summary.has_history(finding) else "the reference's"


def _median(finding: Finding, shift: Shift) -> str:
    if math.isclose(shift.observed, shift.usual, rel_tol=0.02):
        return ""
    return f"{_level(finding, shift)}, against {_usual_level(finding, shift)}"


def _far_values(finding: Finding, shift: Shift) -> str:
    if not math.isfinite(shift.far):
        return ""
    text = f"their median is {_amount(finding, shift.far)}"
    if shift.far_factor > 1:
        factor = factors.in_words(shift.far_factor, is_rough=True)
        text += f", {factor} {_usual_level(finding, shift)}"
    return text


def where_it_is(causes: Sequence[Cause]) -> str:
    """Such as "nearly all in store_id 364 and 401 (11% of rows)"."""
    first, share = causes[0], sum(cause.share for cause in causes)
    values = scalars.some([scalars.quote(cause.value) for cause in causes])
    if isinstance(span := first.value, pd.Interval) and isinstance(span.left, pd.Timestamp):
        values = f"from {scalars.show(span.left)} to {scalars.show(span.right)}"
    amount = "nearly all" if sum(cause.part for cause in causes) >= 0.8 else "mostly"
    how = "from the share of" if first.kind == "mix" else "in"
    return (
        f"{amount} {how} {scalars.show(first.key)} {values} ({words.brief_percent(share)} of rows)"
    )


def name_of(fact: Fact) -> str:
    """What its line starts with."""
    if fact.finding.column is BATCH:
        return fact.topic.replace("_", " ")
    return scalars.show_name(fact.finding.column)
