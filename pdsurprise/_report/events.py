"""A line for each event: the failures less their consequences, joined where they tell the same."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from .._align import ALL
from .._signals import words
from .._sources.dates import as_date
from .._values import scalars
from .._verdict.findings import BATCH, Cause, Finding, Findings
from . import summary
from .statements import ONE_VALUE, RELATIONS, VALUES, Statement, statements_of, times_the_usual

Item = TypeVar("Item")
_SIDE_EFFECTS = {
    "stale": {"date", "calendar", "total", "time_of_day"},
    "date": {"date", "calendar"},
    "repeats": {"unique", "cap"},
}
"""The signals of a column that such a fault of the batch fails too."""
_SEVERAL_BATCHES = 2.5  # times the most rows that are usual
_MOST_ABSENCES = 2  # a load that stops leaves one in each column that follows the clock
_LEAST_RUN = 3  # slices, under which their names say more than "since"
_SAME_NULLS = 0.1  # columns go missing together if their shares are as near as this part of them
_SAME_UNIT = 5 / 3  # times, within which two factors are one unit
_NEARLY_ALL = 0.8


class Account(NamedTuple):
    lines: list[str]
    """One for each event, plainest first."""
    consequences: list[str]
    """The names of what failed too, but may only follow from those events."""


class _Event(NamedTuple):
    said: Statement
    """The one whose numbers it tells."""
    groups: str
    """Its segments and slices in words."""
    is_of_several: bool


def account_of(findings: Findings, failures: Sequence[Finding]) -> Account:
    failing = {finding.column for finding in failures}
    swaps = [pair for pair in findings.clues.swaps if not failing.isdisjoint(pair)]
    lines = [
        f"{scalars.show_name(first)} and {scalars.show_name(second)} seem to be swapped: each has "
        "the values that the other should have"
        for first, second in swaps
    ]
    swapped = {column for pair in swaps for column in pair}
    statements = [
        said
        for finding in failures
        for said in statements_of(finding, findings.clues)
        if said.column not in swapped or (said.topic == "nulls" and said.change > 0)
    ]
    by_slice = group_by(statements, lambda said: _slice(findings, said))
    told = [said for some in by_slice for said in _causes_only(some, findings)]

    events = [
        event
        for series in group_by(told, lambda said: (said.column, said.topic))
        for event in _events(findings, series)
    ]
    events.sort(key=lambda event: _rank(event.said))
    places = {column: place for place, column in enumerate(findings.columns)}
    for shared in _clusters(events, _share_a_line):
        shared.sort(key=lambda event: places.get(event.said.column, -1))
        lines.append(_line(findings, shared))

    named = {said.name for said in told}
    if any(said.topic == "rows" and said.change > 0 for said in told):
        named.add("repeats")  # which share that line
    others = [said for said in statements if said.name not in named and not said.finding.fault]
    others.sort(key=lambda said: places.get(said.column, -1))
    names = (f"the signal {x.topic!r}" if x.column is BATCH else x.name for x in others)
    return Account(lines, list(dict.fromkeys(names)))


def group_by(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _clusters(items: Iterable[Item], joins: Callable[[list[Item], Item], bool]) -> list[list[Item]]:
    """Each item goes into the first cluster that it joins."""
    clusters: list[list[Item]] = []
    for item in items:
        cluster = next((cluster for cluster in clusters if joins(cluster, item)), [])
        if not cluster:
            clusters.append(cluster)
        cluster.append(item)
    return clusters


def _slice(findings: Findings, said: Statement) -> Any:
    return said.finding.key[-1] if findings.sliced else ALL


def _rank(said: Statement) -> tuple[int, int]:
    """The batch as a whole, then what is lost or in another unit, and then the rest."""
    if said.alarm and said.alarm.signal.is_of_batch and not said.is_vague:
        return said.topic == RELATIONS, said.alarm.rank
    if not said.alarm or said.factor or said.is_of_absence or said.topic == "nulls":
        return 1, 0
    return 2, said.alarm.rank


def _causes_only(statements: Sequence[Statement], findings: Findings) -> list[Statement]:
    """Of one batch or slice, those that no other fault of it may explain."""
    of_batch = {x.topic: x for x in statements if x.alarm and x.alarm.signal.is_of_batch}
    rows = of_batch.get("rows")
    has_extra_rows = rows is not None and rows.change > 0
    # Rows that lose a column's values to nulls or to one value come to repeat one another.
    lost = max((x.change for x in statements if x.signal in ("nulls", *ONE_VALUE)), default=0)
    for topic in ("stale",) if has_extra_rows else ("stale", "repeats"):
        alarm = of_batch[topic].alarm if topic in of_batch else None
        if alarm and alarm.is_share and alarm.change <= lost:
            del of_batch[topic]

    side_effects = {signal for topic in of_batch for signal in _SIDE_EFFECTS.get(topic, ())}
    has_wrong_rows = "stale" in of_batch or (rows is not None and rows.change < 0)
    has_absences = any(said.is_of_absence for said in statements)
    absences = [x.column for x in statements if x.is_of_absence and x.topic == VALUES]
    failing = {said.column for said in statements if said.topic != RELATIONS}

    def follows(said: Statement) -> bool:
        if said.alarm and said.topic == RELATIONS:
            # Relations outlast a random loss of rows, but not that of some values or hours.
            pair = said.alarm.subject
            return bool({pair.column, pair.partner} & failing) or (has_wrong_rows and has_absences)
        if said.topic in ("stale", "repeats"):
            return said.topic not in of_batch or (said.topic == "repeats" and has_extra_rows)
        if said.topic == VALUES and said.signal in side_effects and not said.factor:
            return True
        is_one_too_many = said.is_of_absence and said.column in absences[_MOST_ABSENCES:]
        return has_wrong_rows and (said.is_vague or is_one_too_many or said.finding.fault == "rows")

    causes = [said for said in statements if not follows(said) and said is not rows]
    if rows and rows.alarm:
        reading, detail = rows.alarm, ""
        if has_extra_rows and "repeats" in of_batch:
            detail = of_batch["repeats"].text
        elif findings.clues.may_be_several and reading.observed > _SEVERAL_BATCHES * reading.most:
            detail = "if these are several batches, check each by itself, or all with over="
        causes.append(rows._replace(text=summary.clauses(rows.text, detail)))
    return causes


def _tells_its_cause(said: Statement) -> bool:
    """Other signals come and go with the chance of the day."""
    return bool(said.factor) or said.signal in ("", "nulls", "unseen", *ONE_VALUE)


def _are_one_event(first: Statement, second: Statement) -> bool:
    """They are if they have one factor, or else one signal that went one way."""
    if first.factor or second.factor:
        return bool(second.factor) and 1 / _SAME_UNIT <= first.factor / second.factor <= _SAME_UNIT

    def story(said: Statement) -> tuple[str, bool, bool]:
        return said.signal, said.change > 0, said.finding.rows == 0

    return story(first) == story(second)


def _events(findings: Findings, series: Sequence[Statement]) -> list[_Event]:
    """Of one column and topic, in any segments and slices."""
    # Where it fails over all its groups, those that fail by themselves say nothing more.
    pooled = {_slice(findings, said) for said in series if said.finding.is_pooled}
    if ALL in pooled:
        series = [x for x in series if _slice(findings, x) is ALL]
    series = [x for x in series if x.finding.is_pooled or _slice(findings, x) not in pooled]

    slices = [key for key in findings.slices or () if key is not None]
    places = {key: place for place, key in enumerate(slices)}
    are_times = bool(slices) and bool(
        scalars.has_order(scalars.kind_of(slices[0])) or as_date(slices[0], None)
    )

    def place(said: Statement) -> int:
        return places.get(_slice(findings, said), len(slices) + _LEAST_RUN)

    def telling(run: Sequence[Statement]) -> Statement:
        return next(filter(_tells_its_cause, run), run[0])

    def continues(run: list[Statement], said: Statement) -> bool:
        """One slice that passes in between doesn't end a run, once that has begun."""
        if place(said) - place(run[-1]) > min(len(run), 2):
            return False
        first = telling(run)
        is_unclear = not (_tells_its_cause(first) and _tells_its_cause(said))
        is_same_segment = first.finding.key[:-1] == said.finding.key[:-1]
        return (is_unclear and is_same_segment) or _are_one_event(first, said)

    runs = _clusters(sorted(series, key=place), continues) if are_times else []
    runs = [run for run in runs if len(set(map(place, run))) >= _LEAST_RUN]
    in_runs = {id(said) for run in runs for said in run}
    scattered = _clusters(
        (said for said in series if id(said) not in in_runs),
        lambda cluster, said: _are_one_event(cluster[0], said),
    )

    events = []
    for at, some in enumerate([*runs, *scattered]):
        keys = list(dict.fromkeys(_slice(findings, said) for said in sorted(some, key=place)))
        names = [scalars.show(key) for key in keys if key is not ALL]
        if at < len(runs):
            span = (
                f"since {names[0]}" if keys[-1] == slices[-1] else f"from {names[0]} to {names[-1]}"
            )
            when = f"{span}, {len(names):,} slices"
        else:
            listed = scalars.some(names, 4)
            when = listed and f"{summary.level_name(findings.levels[-1])}={listed}"
        by = findings.levels[:-1] if findings.sliced else findings.levels
        segments = list(dict.fromkeys(summary.group_name(by, said.finding.key) for said in some))
        if len(segments) > 3:
            segments[3:] = [f"and {len(segments) - 3:,} more"]
        groups = ", ".join(filter(None, ("; ".join(segments), when)))
        events.append(_Event(_typical(some, telling(some)), groups, len(some) > 1))
    return events


def _typical(statements: Sequence[Statement], default: Statement) -> Statement:
    """Of another unit, the first that has the middle factor, since each group's is a little off."""
    factors = sorted(said.factor for said in statements if said.factor)
    if not factors:
        return default
    middle = times_the_usual(default.finding, factors[len(factors) // 2])
    return next(
        x for x in statements if x.factor and times_the_usual(default.finding, x.factor) == middle
    )


def _share_a_line(events: list[_Event], other: _Event) -> bool:
    first, second = events[0].said, other.said
    if (first.topic, events[0].groups) != (second.topic, other.groups):
        return False
    if first.alarm and second.alarm and first.topic == "nulls":
        shares = first.alarm.observed, second.alarm.observed
        return _are_one_event(first, second) and math.isclose(*shares, rel_tol=_SAME_NULLS)
    return _of_several_columns([first]) == _of_several_columns([second])


def _of_several_columns(statements: Sequence[Statement]) -> str:
    first = statements[0]
    if first.factor:
        return f"the values are {times_the_usual(first.finding, first.factor)}"
    if first.topic != "nulls" or not first.alarm:
        return first.text
    # The range of their shares, beside a usual range that holds each one's.
    readings = [said.alarm for said in statements if said.alarm]
    shares = [reading.observed for reading in readings]
    together = readings[0]._replace(
        expected=max(reading.expected for reading in readings),
        least=min(reading.least for reading in readings),
        most=max(reading.most for reading in readings),
    )
    observed = words.between(words.brief_percent(min(shares)), words.brief_percent(max(shares)))
    return f"{observed} missing, {words.usually(together)}"


def _line(findings: Findings, events: Sequence[_Event]) -> str:
    """Such as "dest and origin [since 2013-02-06, 9 slices]: 30% missing, usually none"."""
    statements = [event.said for event in events]
    first, groups, is_of_several = events[0]
    text = _of_several_columns(statements) if len(events) > 1 else first.text
    blamed = {frozenset(cause[1:3] for cause in said.causes) for said in statements}
    if first.causes and len(blamed) == 1:
        text += f"; {_where_it_is(first.causes)}"
    if is_of_several:
        text += f" (in {summary.group_name(findings.levels, first.finding.key)})"
    in_brackets = f" [{groups}]" if groups else ""
    if first.topic == RELATIONS:  # its sentence names its columns
        return text + in_brackets
    return f"{scalars.some([said.name for said in statements])}{in_brackets}: {text}"


def _where_it_is(causes: Sequence[Cause]) -> str:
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
