"""Of what one batch or slice failed, the statements that no other fault of it may explain."""

from collections.abc import Sequence

from .._signals.auxiliary import TIME_OF_DAY
from .._signals.batch import REPEATED_ROWS, ROW_COUNT
from .._signals.bounds import TOTAL
from .._signals.columns import NULLS
from .._signals.dates import WRONG_DATE
from .._signals.moving import CALENDAR
from .._signals.other_dates import LAG, STILL_DATES
from .._signals.scales import Share
from .._signals.shares import CAP, UNIQUE_VALUES
from .._signals.stale import COPY
from .._verdict.findings import Clues
from .statements import ONE_VALUE_SIGNALS, RELATIONS, VALUES, Statement

_SIDE_EFFECTS = {
    COPY.name: (LAG, STILL_DATES, CALENDAR, TOTAL, TIME_OF_DAY),
    WRONG_DATE.name: (LAG, STILL_DATES, CALENDAR),
    REPEATED_ROWS.name: (UNIQUE_VALUES, CAP),
}
"""The signals of a column that such a fault of the batch fails too."""
_SEVERAL_BATCHES = 2.5  # times the most rows that are usual
_MOST_ABSENCES = 2  # a load that stops leaves one in each column that follows the clock


def causes_only(statements: Sequence[Statement], clues: Clues) -> list[Statement]:
    found = [said for said in statements if not _follows_from_lost_values(said, statements)]
    # Each rule sees all of these, since a consequence can have consequences of its own.
    consequences = [
        *_side_effects_of_the_batch(found),
        *_relations_of_failing_columns(found),
        *_effects_of_wrong_rows(found),
    ]
    return _with_extra_rows_explained(_without(found, consequences), clues)


def _without(statements: Sequence[Statement], unwanted: Sequence[Statement]) -> list[Statement]:
    # By identity: a statement holds arrays, which can't be compared or hashed.
    ids = set(map(id, unwanted))
    return [said for said in statements if id(said) not in ids]


def _follows_from_lost_values(said: Statement, statements: Sequence[Statement]) -> bool:
    """Rows that lose a column's values to nulls or to one value come to repeat one another."""
    if said.topic not in (COPY.name, REPEATED_ROWS.name):
        return False
    if said.signal is None or not isinstance(said.signal.scale, Share):
        return False
    if said.topic == REPEATED_ROWS.name and any(other.has_extra_rows for other in statements):
        return False
    lost = [other.change for other in statements if other.signal in (NULLS, *ONE_VALUE_SIGNALS)]
    return said.change <= max(lost, default=0)


def _side_effects_of_the_batch(statements: Sequence[Statement]) -> list[Statement]:
    """Such as the late dates of a stale batch. No fault of the batch changes a unit."""
    side_effects = [
        signal
        for said in statements
        if said.is_of_batch
        for signal in _SIDE_EFFECTS.get(said.topic, ())
    ]
    return [
        said
        for said in statements
        if said.topic == VALUES and said.signal in side_effects and not said.is_of_unit
    ]


def _relations_of_failing_columns(statements: Sequence[Statement]) -> list[Statement]:
    """A column that fails by itself breaks its relations too."""
    failing = {said.column for said in statements if said.topic != RELATIONS}
    found = []
    for said in statements:
        if said.alarm and said.topic == RELATIONS:
            reading = said.alarm.reading
            if reading.column in failing or reading.comparison.partner in failing:
                found.append(said)
    return found


def _effects_of_wrong_rows(statements: Sequence[Statement]) -> list[Statement]:
    """What is to be expected of a batch that has lost rows, or has those of an earlier one."""
    if not any(map(_tells_of_wrong_rows, statements)):
        return []
    relations = [said for said in statements if said.topic == RELATIONS]
    others = [said for said in statements if said.topic != RELATIONS]
    absences = [said for said in others if said.is_of_absence and said.topic == VALUES]

    effects = [said for said in others if said.is_vague or said.finding.fault == ROW_COUNT.name]
    effects += absences[_MOST_ABSENCES:]
    # Relations outlast a random loss of rows, but not that of some values or hours.
    if any(said.is_of_absence for said in statements):
        effects += relations
    return effects


def _tells_of_wrong_rows(said: Statement) -> bool:
    has_lost_rows = said.topic == ROW_COUNT.name and said.change < 0
    return said.is_of_batch and (has_lost_rows or said.topic == COPY.name)


def _with_extra_rows_explained(statements: list[Statement], clues: Clues) -> list[Statement]:
    """By the repeats, which then join their line, or as several batches at once."""
    by_topic = {said.topic: said for said in statements if said.alarm}
    rows = by_topic.get(ROW_COUNT.name)
    if rows is None or rows.alarm is None or rows.change < 0:
        return statements
    text, reading = rows.text, rows.alarm.reading
    if repeats := by_topic.get(REPEATED_ROWS.name):
        text += f"; {repeats.text}"
    elif clues.may_be_several and reading.observed > _SEVERAL_BATCHES * reading.most:
        text += "; if these are several batches, check each by itself, or all with over="
    others = [said for said in statements if said is not rows and said is not repeats]
    return [rows._replace(text=text), *others]
