"""What a failed row of the table says: one statement of its nulls, and one of its values."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._signals import changes
from .._signals.amounts import LEVEL
from .._signals.auxiliary import COMMONEST_VALUE, TIME_OF_DAY
from .._signals.batch import KEY_TIME_OF_DAY, ROW_COUNT
from .._signals.catalogue import SIGNALS
from .._signals.columns import FAR, NULLS, PSI
from .._signals.scales import Share
from .._signals.shares import CAP, ZERO
from .._values import scalars
from .._verdict.findings import BATCH, Cause, Clues, Finding, Judged, Shift, plainest
from . import details, scores

VALUES, RELATIONS = "values", "relations"
FLOODS = (ZERO, COMMONEST_VALUE)
_ROOM = 1.5  # times its usual rows, up to which a share may have grown by others' loss alone
_SMALL_FACTOR = 1.5


class Statement(NamedTuple):
    finding: Finding
    topic: str
    """The same in each slice of one event: VALUES, RELATIONS or the name of a signal."""
    text: str
    alarm: Judged | None = None
    is_vague: bool = False
    """Whether lost rows or values could be its whole cause."""
    is_of_absence: bool = False
    """Whether it tells of values or hours that have no rows at all."""
    factor: float = math.nan
    """By which all the values differ, if they do."""
    causes: Sequence[Cause] = ()
    """The segment that is to blame."""

    @property
    def is_of_unit(self) -> bool:
        return not math.isnan(self.factor)

    @property
    def rank(self) -> int:
        """Plainer statements come first."""
        if self.alarm is None or self.is_of_unit:
            return SIGNALS.index(NULLS)
        if self.is_of_absence:
            return min(self.alarm.rank, SIGNALS.index(NULLS))
        return self.alarm.rank

    @property
    def name(self) -> str:
        """What its line starts with."""
        if self.finding.column is BATCH:
            return self.topic.replace("_", " ")
        return scalars.show_name(self.finding.column)


def statements_of(finding: Finding, clues: Clues) -> list[Statement]:
    failures = finding.failures
    if not failures or (finding.comparison is None and finding.fault):
        own = [Statement(finding, finding.fault or VALUES, finding.note)]
    else:
        own = _of_column(finding, [x for x in failures if not x.is_of_batch], clues)
    found = [*own, *_of_batch(finding, [x for x in failures if x.is_of_batch], clues)]
    found[0] = found[0]._replace(causes=clues.causes.get(finding.column, ()))
    return found


def _of_batch(finding: Finding, alarms: Sequence[Judged], clues: Clues) -> Iterator[Statement]:
    """One for each signal, and one for all the pairs of a column."""
    topics: dict[Hashable, Judged] = {}
    for alarm in alarms:
        topics.setdefault(RELATIONS if alarm.signal.names_its_columns else alarm.signal.name, alarm)
    gap = clues.gaps.get(finding.key)
    for topic, alarm in topics.items():
        said = Statement(finding, str(topic), alarm.sentence, alarm, alarm.signal.is_vague)
        if gap and alarm.signal is ROW_COUNT:
            said = said._replace(text=f"{said.text}; none {gap}", is_of_absence=True)
        elif gap and alarm.signal is KEY_TIME_OF_DAY:
            said = said._replace(text=f"{said.text}; no rows {gap}")
        yield said


def _of_column(finding: Finding, alarms: Sequence[Judged], clues: Clues) -> list[Statement]:
    if finding.has_threshold and any(alarm.signal is PSI for alarm in alarms):
        return [Statement(finding, VALUES, scores.in_full(finding), alarms[-1])]
    found = [Statement(finding, NULLS.name, x.sentence, x) for x in alarms if x.signal is NULLS]
    if others := [alarm for alarm in alarms if alarm.signal is not NULLS]:
        values = _of_values(finding, others, clues)
        if not (found and values.is_vague):
            found.append(values)
    return found


def _of_values(finding: Finding, alarms: Sequence[Judged], clues: Clues) -> Statement:
    """Another unit, or values that are gone, or else the plainest signal with its details."""
    lead = plainest(alarms)
    is_vague = _is_vague(lead, clues.kept.get(finding.key[-1:], 1))
    said = Statement(finding, VALUES, lead.sentence, lead, is_vague)
    if finding.comparison is None:
        return said
    shift = clues.shifts.get((finding.key, finding.column))
    if shift and _is_another_unit(shift, lead):
        text = details.with_factor(finding, shift)
        return said._replace(text=text, factor=shift.factor, is_vague=False)
    if (gap := clues.gaps.get(finding.key)) and any(x.signal is TIME_OF_DAY for x in alarms):
        hours = gap.removeprefix(f"with {scalars.show(finding.column)} ")
        return said._replace(text=f"{lead.sentence}; no rows {hours}") if is_vague else said

    # What has gone may be what turned null, or what a column that moves on has left behind.
    may_tell = finding.threshold < math.inf and not any(x.signal is NULLS for x in finding.failures)
    gone = changes.what_is_gone(finding.comparison, finding.row) if may_tell else ""
    if gone and is_vague:
        return said._replace(text=gone, is_vague=False, is_of_absence=True)
    return said._replace(text=details.with_details(finding, lead, shift, gone))


def _is_vague(alarm: Judged, kept: float) -> bool:
    """`kept` is the batch's share of its usual rows.

    A share is vague too if it has no more rows than usual, and grew only because others were lost.
    """
    reading = alarm.reading
    if not (isinstance(alarm.signal.scale, Share) and alarm.change > 0 and kept < 1):
        return alarm.signal.is_vague
    usual = np.fmax(reading.most, reading.expected)
    return alarm.signal is CAP or bool(reading.observed * kept <= _ROOM * usual)


def _is_another_unit(shift: Shift, lead: Judged) -> bool:
    if math.isnan(shift.factor) or (lead.signal in FLOODS and lead.reading.observed >= 0.5):
        return False
    if not 1 / _SMALL_FACTOR < shift.factor < _SMALL_FACTOR:
        return True
    # A small factor may be the day's own, or the mere trace of some wrong rows.
    return lead.signal in (LEVEL, PSI) or (lead.signal is FAR and lead.change >= 0.5)
