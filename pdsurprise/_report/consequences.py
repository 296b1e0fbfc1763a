"""Of what one batch or slice failed, the statements that no other fault of it may explain."""

from collections.abc import Sequence

from .._signals.batch import KEY_TIME_OF_DAY, REPEATED_ROWS, ROW_COUNT
from .._signals.bounds import TOTAL
from .._signals.columns import NULLS
from .._signals.dates import WRONG_DATE
from .._signals.moving import CALENDAR
from .._signals.other_dates import LAG
from .._signals.scales import Share
from .._signals.shares import CAP, UNIQUE_VALUES
from .._signals.stale import COPY
from .statements import FLOODS, RELATIONS, VALUES, Statement

_ROWS, _REPEATS, _STALE = ROW_COUNT.name, REPEATED_ROWS.name, COPY.name
_SETS_OFF = {
    _STALE: (LAG, CALENDAR, TOTAL, KEY_TIME_OF_DAY),
    WRONG_DATE.name: (LAG, CALENDAR),
    _REPEATS: (UNIQUE_VALUES, CAP),
}
"""The signals of a column that such a fault of the batch fails too."""
_SEVERAL_BATCHES = 2.5  # times the most rows that are usual
_MOST_ABSENCES = 2  # a load that stops leaves one in each column that follows the clock


def causes_only(statements: Sequence[Statement]) -> list[Statement]:
    found = [said for said in statements if not _is_from_lost_values(said, statements)]
    of_batch = [x for x in found if x.alarm and x.alarm.is_of_batch and x.topic != RELATIONS]
    set_off = {signal.name for said in of_batch for signal in _SETS_OFF.get(said.topic, ())}
    has_other_rows = any(_change_of_rows(said) < 0 or said.topic == _STALE for said in of_batch)
    absences = [said for said in found if said.is_of_absence and said.topic == VALUES]
    # Relations outlast a random loss of rows, but not that of some values or hours.
    is_selective = has_other_rows and any(said.is_of_absence for said in found)
    failing = {said.finding.column for said in found if said.topic != RELATIONS}

    def is_explained(said: Statement) -> bool:
        alarm = said.alarm
        if alarm and said.topic == RELATIONS:
            pair = alarm.reading.column, alarm.reading.comparison.partner
            return is_selective or not failing.isdisjoint(pair)
        if alarm and said.topic == VALUES and alarm.signal.name in set_off:
            return not said.is_of_unit
        is_one_more = any(said is other for other in absences[_MOST_ABSENCES:])
        return has_other_rows and (said.is_vague or is_one_more or said.finding.fault == _ROWS)

    return _with_extra_rows_explained([said for said in found if not is_explained(said)])


def _change_of_rows(said: Statement) -> float:
    return said.alarm.change if said.topic == _ROWS and said.alarm else 0


def _with_extra_rows_explained(statements: Sequence[Statement]) -> list[Statement]:
    """By the repeats, which then join their line, or as several batches at once."""
    by_topic = {said.topic: said for said in statements if said.alarm}
    rows, repeats = by_topic.get(_ROWS), by_topic.get(_REPEATS)
    if rows is None or rows.alarm is None or rows.alarm.change < 0:
        return list(statements)
    text = rows.text
    if repeats:
        text += f"; {repeats.text}"
    elif rows.alarm.reading.observed > _SEVERAL_BATCHES * rows.alarm.reading.most:
        text += "; if these are several batches, check each by itself, or all with over="
    others = (said for said in statements if said is not rows and said is not repeats)
    return [rows._replace(text=text), *others]


def _is_from_lost_values(said: Statement, statements: Sequence[Statement]) -> bool:
    """Rows that lose a column's values to nulls or to one value come to repeat one another."""
    alarm = said.alarm
    if said.topic not in (_STALE, _REPEATS) or not (
        alarm and isinstance(alarm.signal.scale, Share)
    ):
        return False
    if said.topic == _REPEATS and any(_change_of_rows(other) > 0 for other in statements):
        return False
    lost = (x.alarm.change for x in statements if x.alarm and x.alarm.signal in (NULLS, *FLOODS))
    return alarm.change <= max(lost, default=0)
