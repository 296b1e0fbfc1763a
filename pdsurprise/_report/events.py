"""Tell each event once: across a run of slices, across segments, and across columns."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from .._align import ALL
from .._bins.axes import Key
from .._signals import words
from .._signals.columns import NULLS, UNSEEN
from .._sources.dates import as_date
from .._values import scalars
from .._verdict.findings import BATCH, Finding, Findings
from . import details, factors, summary
from .consequences import causes_only
from .statements import ONE_VALUE_SIGNALS, RELATIONS, Statement, statements_of

Item = TypeVar("Item")
_LEAST_RUN = 3  # slices, under which their names say more than "since"
_SAME_NULLS = 0.1  # columns go missing together if their shares are as near as this part of them
_SAME_UNIT = 0.4  # and two factors are one unit if they are as near as this


class Event(NamedTuple):
    statements: Sequence[Statement]
    """One for each of its columns, from the group whose numbers it tells."""
    when: str
    where: str
    """Its slices and its segments in words, or ""."""
    is_sample: bool = False
    """Whether its numbers are those of one group among several."""

    @property
    def first(self) -> Statement:
        return self.statements[0]


def lines(findings: Findings, failures: Sequence[Finding]) -> tuple[list[str], list[str]]:
    """A line for each event, plainest first, and the names of what may only follow from those."""
    every = [said for finding in failures for said in statements_of(finding, findings.clues)]
    swaps, every = _swaps(findings, every)
    by_slice = _groups(every, lambda said: _slice(findings, said))
    causes = [said for group in by_slice for said in causes_only(group)]
    events = _across_slices(findings, _without_parts(findings, causes))
    events = _across_columns(findings, _across_segments(events))
    events.sort(key=lambda event: min(said.rank for said in event.statements))
    return swaps + [_line(findings, event) for event in events], _untold(findings, every, causes)


def _untold(findings: Findings, every: Sequence[Statement], told: Sequence[Statement]) -> list[str]:
    named = {said.name for said in told}
    if any(x.topic == "rows" and x.alarm and x.alarm.change > 0 for x in told):
        named.add("repeats")  # which share that line
    order = {name: place for place, name in enumerate(findings.columns)}
    others = [said for said in every if said.name not in named and not said.finding.fault]
    others.sort(key=lambda said: order.get(said.finding.column, -1))
    names = (f"the signal {x.topic!r}" if x.finding.column is BATCH else x.name for x in others)
    return list(dict.fromkeys(names))


def _groups(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _clusters(
    events: Iterable[Event], story: Callable[[Event], Hashable], are_alike: Callable[..., bool]
) -> list[list[Event]]:
    """Those of one story whose statements are alike."""
    found = []
    for group in _groups(events, story):
        clusters: list[list[Event]] = []
        for event in group:
            if cluster := next((x for x in clusters if are_alike(x[0].first, event.first)), None):
                cluster.append(event)
            else:
                clusters.append([event])
        found += clusters
    return found


def _slice(findings: Findings, said: Statement) -> Any:
    return said.finding.key[-1] if findings.sliced else ALL


def _segment(findings: Findings, said: Statement) -> Key:
    return said.finding.key[: -1 if findings.sliced else None]


def _swaps(findings: Findings, every: list[Statement]) -> tuple[list[str], list[Statement]]:
    """Their lines, and the other statements. Nulls are a fault whichever column has them."""
    failing = {said.finding.column for said in every}
    pairs = [pair for pair in findings.clues.swaps if not failing.isdisjoint(pair)]
    told = [
        f"{' and '.join(map(scalars.show_name, pair))} seem to be swapped: each has the values "
        "that the other should have"
        for pair in pairs
    ]
    swapped = {name for pair in pairs for name in pair}

    def is_told(said: Statement) -> bool:
        has_more_nulls = said.topic == NULLS.name and said.alarm and said.alarm.change > 0
        return said.finding.column in swapped and not has_more_nulls

    return told, [said for said in every if not is_told(said)]


def _without_parts(findings: Findings, every: Sequence[Statement]) -> list[Statement]:
    """Where a column fails over all its groups, those that fail by themselves say nothing more."""
    pooled = {
        (x.finding.column, x.topic, _slice(findings, x)) for x in every if x.finding.is_pooled
    }

    def is_told(said: Statement) -> bool:
        column, topic, part = said.finding.column, said.topic, _slice(findings, said)
        if said.finding.is_pooled:
            return part is not ALL and (column, topic, ALL) in pooled
        return (column, topic, part) in pooled or (column, topic, ALL) in pooled

    return [said for said in every if not is_told(said)]


def _across_slices(findings: Findings, every: Sequence[Statement]) -> list[Event]:
    slices = list(findings.slices or ())
    places = dict(zip(slices, range(len(slices)), strict=True))
    least_run = _LEAST_RUN if slices and _is_in_time(slices[0]) else math.inf

    def place(said: Statement) -> int:
        return places.get(_slice(findings, said), -1)

    def span(run: Sequence[Statement]) -> str:
        first, last = (scalars.show(slices[place(said)]) for said in (run[0], run[-1]))
        goes_on = place(run[-1]) >= len(slices) - 1 - (slices[-1] is None)  # a null is no time
        return f"{f'since {first}' if goes_on else f'from {first} to {last}'}, {len(run):,} slices"

    events = []
    for alike in _groups(every, lambda x: (_segment(findings, x), x.finding.column, x.topic)):
        where = summary.group_name(findings.levels, _segment(findings, alike[0]))
        runs = _runs(sorted(alike, key=place), place)
        events += [Event([_typical(x)], span(x), where, True) for x in runs if len(x) >= least_run]
        scattered = {id(said) for run in runs if len(run) < least_run for said in run}
        singles = [Event([said], "", where) for said in alike if id(said) in scattered]
        for worst, *others in _clusters(singles, lambda _: None, _may_be_one_event):
            parts = sorted(place(event.first) for event in (worst, *others))
            names = scalars.some([scalars.show(slices[at]) for at in parts if at >= 0], 4)
            when = names and f"{summary.level_name(findings.levels[-1])}={names}"
            events.append(worst._replace(when=when, is_sample=bool(others)))
    return events


def _is_in_time(key: Any) -> bool:
    return scalars.has_order(scalars.kind_of(key)) or as_date(key, None) is not None


def _runs(every: Sequence[Statement], place: Callable[[Statement], int]) -> list[list[Statement]]:
    """One slice that passes in between doesn't end a run, once that has begun."""
    runs: list[list[Statement]] = []
    for said in every:
        run = runs[-1] if runs else []
        plainest = next(filter(_tells_its_cause, run), said)
        is_next = run and place(said) - place(run[-1]) <= min(len(run), 2)
        if is_next and _may_be_one_event(plainest, said):
            run.append(said)
        else:
            runs.append([said])
    return runs


def _tells_its_cause(said: Statement) -> bool:
    """Other signals come and go with the chance of the day."""
    return said.is_of_unit or (
        said.alarm is not None and said.alarm.signal in (*ONE_VALUE_SIGNALS, UNSEEN)
    )


def _may_be_one_event(first: Statement, second: Statement) -> bool:
    if first.alarm and second.alarm and first.alarm.signal is second.alarm.signal is NULLS:
        return (first.alarm.change > 0) == (second.alarm.change > 0)
    if not (_tells_its_cause(first) and _tells_its_cause(second)):
        return True
    if first.is_of_unit or second.is_of_unit:
        return math.isclose(first.factor, second.factor, rel_tol=_SAME_UNIT)
    return True


def _typical(run: Sequence[Statement]) -> Statement:
    """The first that tells its cause. Of units it is the first with the commonest factor."""
    telling = list(filter(_tells_its_cause, run)) or run
    units = [factors.in_words(said.factor) if said.is_of_unit else "" for said in telling]
    return telling[units.index(statistics.mode(units))]


def _across_segments(events: Sequence[Event]) -> list[Event]:
    def story(event: Event) -> Hashable:
        said = event.first
        # Without an alarm it is a segment that is new, or else absent.
        signal = said.alarm.rank if said.alarm else bool(said.finding.rows)
        what = "a unit" if said.is_of_unit else signal
        return said.finding.column, said.topic, what, event.when, bool(event.where)

    merged = []
    for first, *others in _clusters(events, story, _may_be_one_event):
        names = [event.where for event in (first, *others)]
        where = "; ".join(names[:3]) + f"; and {len(names) - 3:,} more" * (len(names) > 3)
        merged.append(first._replace(where=where, is_sample=first.is_sample or bool(others)))
    return merged


def _across_columns(findings: Findings, events: Sequence[Event]) -> list[Event]:
    order = {name: place for place, name in enumerate(findings.columns)}

    def story(event: Event) -> Hashable:
        said = event.first
        what = factors.in_words(said.factor) if said.is_of_unit else said.text
        return said.topic, said.topic == NULLS.name or what, event.when, event.where

    merged = []
    for cluster in _clusters(events, story, _go_missing_together):
        cluster.sort(key=lambda event: order.get(event.first.finding.column, -1))
        merged.append(cluster[0]._replace(statements=[event.first for event in cluster]))
    return merged


def _go_missing_together(first: Statement, second: Statement) -> bool:
    """True of any that aren't about nulls."""
    if first.topic != NULLS.name or first.alarm is None or second.alarm is None:
        return True
    shares = first.alarm.reading.observed, second.alarm.reading.observed
    return _may_be_one_event(first, second) and math.isclose(*shares, rel_tol=_SAME_NULLS)


def _line(findings: Findings, event: Event) -> str:
    first = event.first
    text = _of_several(event.statements) if event.statements[1:] else first.text
    places = {frozenset((x.key, x.value) for x in said.causes) for said in event.statements}
    if len(places) == 1 and first.causes:
        text += f"; {details.where_it_is(first.causes)}"
    if event.is_sample:
        text += f" (in {summary.group_name(findings.levels, first.finding.key)})"
    group = ", ".join(filter(None, (event.where, event.when)))
    group = f" [{group}]" if group else ""
    if first.topic == RELATIONS:
        return text + group
    return f"{scalars.some([said.name for said in event.statements])}{group}: {text}"


def _of_several(statements: Sequence[Statement]) -> str:
    first = statements[0]
    if first.is_of_unit:
        return f"the values are {factors.in_words(first.factor)} {details.whose(first.finding)}"
    readings = [said.alarm.reading for said in statements if said.alarm]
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
