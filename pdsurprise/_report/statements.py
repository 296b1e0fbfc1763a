"""What a failed row of the table says: one statement of its nulls, and one of its values."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._signals.amounts import LEVEL
from .._signals.auxiliary import COMMONEST_VALUE, TIME_OF_DAY
from .._signals.batch import KEY_TIME_OF_DAY, ROW_COUNT
from .._signals.catalogue import SIGNALS
from .._signals.columns import FAR, NULLS, PSI
from .._signals.scales import Share
from .._signals.shares import CAP, INFINITE, ZERO
from .._signals.signal import Signal
from .._values import scalars
from .._verdict.findings import BATCH, Cause, Clues, Finding, Judged, Shift, plainest
from . import details, scores

VALUES = "values"
RELATIONS = "relations"
ONE_VALUE_SIGNALS = (ZERO, INFINITE, COMMONEST_VALUE)
"""Those that fail when one value takes the place of the others."""
_USUAL_ROWS_MARGIN = 1.5  # times its usual rows, up to which a share may grow by others' loss alone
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
    def column(self) -> Hashable:
        return self.finding.column

    @property
    def signal(self) -> Signal | None:
        return self.alarm.signal if self.alarm else None

    @property
    def change(self) -> float:
        """The signal's value less the expected one."""
        return self.alarm.change if self.alarm else 0

    @property
    def is_of_batch(self) -> bool:
        return self.alarm is not None and self.alarm.is_of_batch

    @property
    def has_extra_rows(self) -> bool:
        return self.topic == ROW_COUNT.name and self.change > 0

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
        if self.column is BATCH:
            return self.topic.replace("_", " ")
        return scalars.show_name(self.column)


def statements_of(finding: Finding, clues: Clues) -> list[Statement]:
    batch_alarms = [alarm for alarm in finding.failures if alarm.is_of_batch]
    column_alarms = [alarm for alarm in finding.failures if not alarm.is_of_batch]
    is_unmeasured = finding.comparison is None and finding.fault
    if is_unmeasured or not finding.failures:
        # No signal of the column was read, so its note says what is wrong.
        found = [Statement(finding, finding.fault or VALUES, finding.note)]
    else:
        found = _of_column(finding, column_alarms, clues)
    found += _of_batch(finding, batch_alarms, clues)
    # The segment to blame is told only once.
    found[0] = found[0]._replace(causes=clues.causes.get(finding.column, ()))
    return found


def _of_batch(finding: Finding, alarms: Sequence[Judged], clues: Clues) -> Iterator[Statement]:
    """One for each signal, and one for all the pairs of a column."""
    first_by_topic: dict[str, Judged] = {}
    for alarm in alarms:
        topic = RELATIONS if alarm.signal.names_its_columns else alarm.signal.name
        first_by_topic.setdefault(topic, alarm)
    gap = clues.gaps.get(finding.key)
    for topic, alarm in first_by_topic.items():
        said = Statement(finding, topic, alarm.sentence, alarm, alarm.signal.is_vague)
        if gap and alarm.signal is ROW_COUNT:
            said = said._replace(text=f"{said.text}; none {gap}", is_of_absence=True)
        elif gap and alarm.signal is KEY_TIME_OF_DAY:
            said = said._replace(text=f"{said.text}; no rows {gap}")
        yield said


def _of_column(finding: Finding, alarms: Sequence[Judged], clues: Clues) -> list[Statement]:
    if finding.has_threshold and any(alarm.signal is PSI for alarm in alarms):
        # The user asked about the PSI, so that leads.
        return [Statement(finding, VALUES, scores.in_full(finding), alarms[-1])]
    nulls = [Statement(finding, NULLS.name, x.sentence, x) for x in alarms if x.signal is NULLS]
    value_alarms = [alarm for alarm in alarms if alarm.signal is not NULLS]
    if not value_alarms:
        return nulls
    values = _of_values(finding, value_alarms, clues)
    if nulls and values.is_vague:
        return nulls
    return [*nulls, values]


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

    gap = clues.gaps.get(finding.key)
    if gap and any(alarm.signal is TIME_OF_DAY for alarm in alarms):
        if not is_vague:
            return said
        hours = gap.removeprefix(f"with {scalars.show(finding.column)} ")
        return said._replace(text=f"{said.text}; no rows {hours}")

    gone = _what_is_gone(finding)
    if gone and is_vague:
        return said._replace(text=gone, is_vague=False, is_of_absence=True)
    return said._replace(text=details.with_details(finding, lead, said.text, shift, gone))


def _what_is_gone(finding: Finding) -> str:
    """The values that have no rows, in words, unless there is a plainer reason for that."""
    if any(alarm.signal is NULLS for alarm in finding.failures):
        return ""  # they may be what turned null
    if not math.isfinite(finding.threshold):
        return ""  # a column that moves on, such as a month, leaves values behind
    return finding.what_is_gone()


def _is_vague(alarm: Judged, kept: float) -> bool:
    """`kept` is the batch's share of its usual rows.

    A share is vague too if it has no more rows than usual, and grew only because others were lost.
    """
    reading = alarm.reading
    if not (isinstance(alarm.signal.scale, Share) and alarm.change > 0 and kept < 1):
        return alarm.signal.is_vague
    usual = np.fmax(reading.most, reading.expected)
    return alarm.signal is CAP or bool(reading.observed * kept <= _USUAL_ROWS_MARGIN * usual)


def _is_another_unit(shift: Shift, lead: Judged) -> bool:
    if math.isnan(shift.factor):
        return False
    if lead.signal in ONE_VALUE_SIGNALS and lead.reading.observed >= 0.5:
        return False  # the factor is only that of the value that has taken over
    if not 1 / _SMALL_FACTOR < shift.factor < _SMALL_FACTOR:
        return True
    # A small factor may be the day's own, or the mere trace of some wrong rows.
    return lead.signal in (LEVEL, PSI) or (lead.signal is FAR and lead.change >= 0.5)
