"""Tell each event once: across a run of slices, across segments, and across columns."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from .._align import ALL
from .._bins.axes import Key
from .._signals import words
from .._signals.columns import NULLS
from .._signals.scales import Share
from .._values import scalars
from .._verdict.findings import BATCH, Finding, Findings
from . import summary
from .facts import (
    FLOODS,
    RELATIONS,
    VALUES,
    Fact,
    facts_of,
    has_lost_rows,
    name_of,
    where_it_is,
    whose,
)

Item = TypeVar("Item")
_LEAST_RUN = 3  # slices, under which their names say more than "since"
_ALIKE = 0.1  # columns go missing together if their shares are as near as this part of them

_FOLLOWS_FROM = {
    "stale": ("date", "calendar", "total", "time_of_day"),
    "date": ("date", "calendar"),
    "repeats": ("unique", "cap"),
}
"""The signals of a column that such a fault of the batch sets off too."""


class Event(NamedTuple):
    facts: Sequence[Fact]
    """One for each of its columns, from the group whose numbers it tells."""
    when: str
    where: str
    """Its slices and its segments in words, or ""."""
    is_sample: bool = False
    """Whether its numbers are those of one group among several."""


def lines(findings: Findings, failures: Sequence[Finding]) -> tuple[list[str], list[str]]:
    """A line for each event, plainest first, and the other columns in which those show."""
    facts = [fact for finding in failures for fact in facts_of(finding, findings.clues)]
    swaps, facts = _swaps(findings, facts)
    told = _without_parts(findings, _without_consequences(findings, facts))
    events = _across_columns(findings, _across_segments(_across_slices(findings, told)))
    events.sort(key=lambda event: min(fact.rank for fact in event.facts))
    named = {fact.finding.column for fact in told}
    others = [x for x in facts if x.finding.column not in named and not x.finding.fault]
    order = {name: place for place, name in enumerate(findings.columns)}
    others.sort(key=lambda fact: order.get(fact.finding.column, -1))
    names = [name_of(fact) for fact in others if fact.topic != RELATIONS]
    return swaps + [_line(findings, event) for event in events], list(dict.fromkeys(names))


def _groups(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _slice(findings: Findings, fact: Fact) -> Any:
    return fact.finding.key[-1] if findings.sliced else ALL


def _segment(findings: Findings, fact: Fact) -> Key:
    return fact.finding.key[: -1 if findings.sliced else None]


def _swaps(findings: Findings, facts: list[Fact]) -> tuple[list[str], list[Fact]]:
    failing = {fact.finding.column for fact in facts}
    pairs = [pair for pair in findings.clues.swaps if not failing.isdisjoint(pair)]
    told = [
        f"{' and '.join(map(scalars.show_name, pair))} seem to be swapped: each has the values "
        "that the other should have"
        for pair in pairs
    ]
    swapped = {name for pair in pairs for name in pair}
    return told, [fact for fact in facts if fact.finding.column not in swapped]


def _without_consequences(findings: Findings, facts: Sequence[Fact]) -> list[Fact]:
    """Those that another fault of the same slice doesn't explain."""
    kept = []
    for group in _groups(facts, lambda fact: _slice(findings, fact)):
        group = _without_rows_made_alike(group)
        of_batch = [fact for fact in group if fact.finding.column is BATCH]
        causes = [fact for fact in group if fact.alarm and fact.alarm.is_of_batch]
        set_off = {name for fact in causes for name in _FOLLOWS_FROM.get(fact.topic, ())}
        has_other_rows = any(has_lost_rows(fact) or fact.topic == "stale" for fact in of_batch)
        failing = {fact.finding.column for fact in group if fact.topic != RELATIONS}
        for fact in _with_rows_and_repeats_as_one(group):
            alarm = fact.alarm
            if fact.topic == RELATIONS and alarm:
                pair = alarm.reading.column, alarm.reading.comparison.partner
                is_explained = has_other_rows or not failing.isdisjoint(pair)
            elif fact.topic == VALUES and alarm and alarm.signal.name in set_off:
                is_explained = not fact.unit
            else:
                is_explained = has_other_rows and (fact.is_vague or fact.finding.fault == "rows")
            if not is_explained:
                kept.append(fact)
    return kept


def _without_rows_made_alike(facts: list[Fact]) -> list[Fact]:
    """Rows that lose a column's values to nulls or to one value come to repeat one another."""

    def change(fact: Fact) -> float:
        is_share = fact.alarm is not None and isinstance(fact.alarm.signal.scale, Share)
        return fact.alarm.change if fact.alarm and is_share else math.nan

    lost = [change(x) for x in facts if x.alarm and x.alarm.signal in (NULLS, *FLOODS)]
    most = max(lost, default=0)
    return [x for x in facts if not (x.topic in ("stale", "repeats") and change(x) <= most)]


def _with_rows_and_repeats_as_one(facts: Sequence[Fact]) -> list[Fact]:
    """A batch that was loaded twice has more rows because they repeat."""
    of_batch = {fact.topic: fact for fact in facts if fact.finding.column is BATCH}
    rows, repeats = of_batch.get("rows"), of_batch.get("repeats")
    if rows is None or repeats is None or rows.alarm is None or rows.alarm.change < 0:
        return list(facts)
    both = rows._replace(text=f"{rows.text.partition(';')[0]}; {repeats.text}")
    return [both, *(fact for fact in facts if fact is not rows and fact is not repeats)]


def _without_parts(findings: Findings, facts: Sequence[Fact]) -> list[Fact]:
    """Where a column fails over all its groups, those that fail by themselves say nothing more."""
    pooled = {
        (x.finding.column, x.topic, _slice(findings, x)) for x in facts if x.finding.is_pooled
    }

    def is_told(fact: Fact) -> bool:
        column, topic, part = fact.finding.column, fact.topic, _slice(findings, fact)
        if fact.finding.is_pooled:
            return part is not ALL and (column, topic, ALL) in pooled
        return (column, topic, part) in pooled or (column, topic, ALL) in pooled

    return [fact for fact in facts if not is_told(fact)]


def _across_slices(findings: Findings, facts: Sequence[Fact]) -> list[Event]:
    slices = list(findings.slices or ())
    places = dict(zip(slices, range(len(slices)), strict=True))
    events = []

    def place(fact: Fact) -> int:
        return places.get(_slice(findings, fact), -1)

    for alike in _groups(facts, lambda x: (_segment(findings, x), x.finding.column, x.topic)):
        where = summary.group_name(findings.levels, _segment(findings, alike[0]))
        runs = _runs(sorted(alike, key=place), place)
        scattered = [fact for run in runs if len(run) < _LEAST_RUN for fact in run]
        for run in runs:
            if len(run) >= _LEAST_RUN:
                first, last = (scalars.show(slices[place(fact)]) for fact in (run[0], run[-1]))
                goes_on = place(run[-1]) >= len(slices) - 1 - (slices[-1] is None)
                span = f"since {first}" if goes_on else f"from {first} to {last}"
                # Each slice has its own factor, and the commonest is the likeliest.
                unit = statistics.mode(fact.unit for fact in run)
                told = next(fact for fact in run if fact.unit == unit)
                events.append(Event([told], f"{span}, {len(run):,} slices", where, True))
        if scattered:
            names = [scalars.show(_slice(findings, fact)) for fact in scattered]
            level = summary.level_name(findings.levels[-1]) if findings.sliced else ""
            when = f"{level}={scalars.some(names, 4)}" if place(scattered[0]) >= 0 else ""
            chosen = {id(fact) for fact in scattered}
            worst = next(fact for fact in alike if id(fact) in chosen)
            events.append(Event([worst], when, where, len(scattered) > 1))
    return events


def _runs(facts: Sequence[Fact], place: Callable[[Fact], int]) -> list[list[Fact]]:
    """One slice that passes in between doesn't end a run, once that has begun."""
    runs: list[list[Fact]] = []
    for fact in facts:
        if runs and place(fact) - place(runs[-1][-1]) <= min(len(runs[-1]), 2):
            runs[-1].append(fact)
        else:
            runs.append([fact])
    return runs


def _across_segments(events: Sequence[Event]) -> list[Event]:
    def story(event: Event) -> Hashable:
        (fact,) = event.facts
        signal = fact.unit or (fact.alarm.rank if fact.alarm else fact.text.partition(",")[0])
        return fact.finding.column, fact.topic, signal, event.when, bool(event.where)

    merged = []
    for first, *others in _groups(events, story):
        names = [event.where for event in (first, *others)]
        where = "; ".join(names[:3]) + f"; and {len(names) - 3:,} more" * (len(names) > 3)
        merged.append(first._replace(where=where, is_sample=first.is_sample or bool(others)))
    return merged


def _across_columns(findings: Findings, events: Sequence[Event]) -> list[Event]:
    merged: list[Event] = []
    order = {name: place for place, name in enumerate(findings.columns)}

    def story(event: Event) -> Hashable:
        (fact,) = event.facts
        what = fact.unit or (NULLS.name if fact.topic == NULLS.name else fact.text)
        return fact.topic, what, event.when, event.where

    for alike in _groups(events, story):
        clusters: list[list[Fact]] = []
        for (fact,) in (event.facts for event in alike):
            if cluster := next((x for x in clusters if _go_together(x[0], fact)), None):
                cluster.append(fact)
            else:
                clusters.append([fact])
        for cluster in clusters:
            cluster.sort(key=lambda fact: order.get(fact.finding.column, -1))
            merged.append(alike[0]._replace(facts=cluster))
    return merged


def _go_together(first: Fact, second: Fact) -> bool:
    if first.topic != NULLS.name or first.alarm is None or second.alarm is None:
        return True
    ours, theirs = first.alarm.reading.observed, second.alarm.reading.observed
    is_same_way = (first.alarm.change > 0) == (second.alarm.change > 0)
    return is_same_way and abs(ours - theirs) <= _ALIKE * max(ours, theirs)


def _line(findings: Findings, event: Event) -> str:
    first = event.facts[0]
    text = _of_several(event.facts) if event.facts[1:] else first.text
    places = {frozenset((x.key, x.value) for x in fact.causes) for fact in event.facts}
    if len(places) == 1 and first.causes:
        text += f"; {where_it_is(first.causes)}"
    if event.is_sample:
        text += f" (in {summary.group_name(findings.levels, first.finding.key)})"
    group = ", ".join(filter(None, (event.where, event.when)))
    group = f" [{group}]" if group else ""
    if first.topic == RELATIONS:
        return text + group
    return f"{scalars.some([*map(name_of, event.facts)])}{group}: {text}"


def _of_several(facts: Sequence[Fact]) -> str:
    first = facts[0]
    if first.unit:
        return f"the values are {first.unit} {whose(first.finding)}"
    readings = [fact.alarm.reading for fact in facts if fact.alarm]
    if first.topic != NULLS.name or not readings:
        return first.text
    shares = sorted(reading.observed for reading in readings)
    observed = words.between(words.brief_percent(shares[0]), words.brief_percent(shares[-1]))
    together = readings[0]._replace(
        expected=max(reading.expected for reading in readings),
        least=min(reading.least for reading in readings),
        most=max(reading.most for reading in readings),
    )
    return f"{observed} missing, {words.usually(together)}"
