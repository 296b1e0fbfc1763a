"""Merge the statements that tell one event: across slices, across segments and across columns."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from .._align import ALL
from .._bins.axes import Key
from .._signals.columns import NULLS, UNSEEN
from .._sources.dates import as_date
from .._values import scalars
from .._verdict.findings import Findings
from . import factors, summary
from .statements import ONE_VALUE_SIGNALS, Statement

Item = TypeVar("Item")
_LEAST_RUN = 3  # slices, under which their names say more than "since"
_SAME_NULLS = 0.1  # columns go missing together if their shares are as near as this part of them
_SAME_UNIT = 0.4  # and two factors are one unit if they are as near as this
_NAMED_SLICES = 4
_NAMED_SEGMENTS = 3


class Event(NamedTuple):
    statements: Sequence[Statement]
    """One for each of its columns, from the group whose numbers it tells."""
    when: str
    where: str
    """Its slices and its segments in words, or ""."""
    spans_groups: bool = False
    """Whether its numbers are those of one group among several."""

    @property
    def first(self) -> Statement:
        return self.statements[0]

    @property
    def rank(self) -> int:
        return min(said.rank for said in self.statements)


def into_events(findings: Findings, statements: Sequence[Statement]) -> list[Event]:
    """The events that these statements tell, plainest first."""
    statements = _without_parts_of_pooled(findings, statements)
    events = _across_slices(findings, statements)
    events = _across_segments(events)
    events = _across_columns(findings, events)
    return sorted(events, key=lambda event: event.rank)


def group_by(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def slice_of(findings: Findings, said: Statement) -> Any:
    return said.finding.key[-1] if findings.sliced else ALL


def _segment_of(findings: Findings, said: Statement) -> Key:
    return said.finding.key[:-1] if findings.sliced else said.finding.key


def _clusters(
    events: Iterable[Event], are_alike: Callable[[Statement, Statement], bool]
) -> list[list[Event]]:
    """Each event joins the first cluster whose first event it is like."""
    clusters: list[list[Event]] = []
    for event in events:
        for cluster in clusters:
            if are_alike(cluster[0].first, event.first):
                cluster.append(event)
                break
        else:
            clusters.append([event])
    return clusters


def _without_parts_of_pooled(
    findings: Findings, statements: Sequence[Statement]
) -> list[Statement]:
    """Where a column fails over all its groups, those that fail by themselves say nothing more."""
    pooled = {
        (said.column, said.topic, slice_of(findings, said))
        for said in statements
        if said.finding.is_pooled
    }

    def is_part_of_another(said: Statement) -> bool:
        its_slice = slice_of(findings, said)
        fails_over_all_slices = (said.column, said.topic, ALL) in pooled
        if said.finding.is_pooled:
            return fails_over_all_slices and its_slice is not ALL
        return fails_over_all_slices or (said.column, said.topic, its_slice) in pooled

    return [said for said in statements if not is_part_of_another(said)]


class _Slices:
    """A report's slices in their order, and the words for some of them. There may be none."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._keys = list(findings.slices or ())
        self._positions = {key: position for position, key in enumerate(self._keys)}
        self.are_in_time = bool(self._keys) and _is_in_time(self._keys[0])

    def position(self, said: Statement) -> int:
        """That of its slice, or -1 if it is about them all."""
        return self._positions.get(slice_of(self._findings, said), -1)

    def span(self, run: Sequence[Statement]) -> str:
        """Such as "since 2013-02-06, 9 slices"."""
        start = self.position(run[0])
        end = self.position(run[-1])
        latest = len(self._keys) - 1
        if self._keys[latest] is None:  # a null is no time
            latest -= 1
        first = scalars.show(self._keys[start])
        if end >= latest:
            return f"since {first}, {len(run):,} slices"
        return f"from {first} to {scalars.show(self._keys[end])}, {len(run):,} slices"

    def names(self, statements: Iterable[Statement]) -> str:
        """Such as "month=2 and 7", or ""."""
        positions = sorted(map(self.position, statements))
        names = [scalars.show(self._keys[position]) for position in positions if position >= 0]
        listed = scalars.some(names, _NAMED_SLICES)
        if not listed:
            return ""
        return f"{summary.level_name(self._findings.levels[-1])}={listed}"


def _is_in_time(key: Any) -> bool:
    return scalars.has_order(scalars.kind_of(key)) or as_date(key, None) is not None


def _across_slices(findings: Findings, statements: Sequence[Statement]) -> list[Event]:
    def subject(said: Statement) -> Hashable:
        return _segment_of(findings, said), said.column, said.topic

    slices = _Slices(findings)
    events = []
    for series in group_by(statements, subject):
        where = summary.group_name(findings.levels, _segment_of(findings, series[0]))
        runs = _long_runs(series, slices)
        for run in runs:
            events.append(Event([_typical(run)], slices.span(run), where, spans_groups=True))
        in_a_run = {id(said) for run in runs for said in run}
        scattered = [said for said in series if id(said) not in in_a_run]
        events += _scattered_events(scattered, slices, where)
    return events


def _long_runs(series: Sequence[Statement], slices: _Slices) -> list[list[Statement]]:
    """The runs of slices that are long enough to be told by their ends."""
    if not slices.are_in_time:
        return []
    runs: list[list[Statement]] = []
    for said in sorted(series, key=slices.position):
        if runs and _continues(runs[-1], said, slices):
            runs[-1].append(said)
        else:
            runs.append([said])
    return [run for run in runs if len(run) >= _LEAST_RUN]


def _continues(run: Sequence[Statement], said: Statement, slices: _Slices) -> bool:
    # One slice that passes in between doesn't end a run, once that has begun.
    longest_step = 2 if len(run) > 1 else 1
    if slices.position(said) - slices.position(run[-1]) > longest_step:
        return False
    plainest = next(filter(_tells_its_cause, run), said)
    return _may_be_one_event(plainest, said)


def _typical(run: Sequence[Statement]) -> Statement:
    """The first that tells its cause. Of units it is the first with the commonest factor."""
    telling = list(filter(_tells_its_cause, run)) or run
    units = [factors.in_words(said.factor) if said.is_of_unit else "" for said in telling]
    return telling[units.index(statistics.mode(units))]


def _scattered_events(statements: Sequence[Statement], slices: _Slices, where: str) -> list[Event]:
    """Slices outside a run are listed by name, with the numbers of the worst."""
    singles = [Event([said], "", where) for said in statements]
    events = []
    for cluster in _clusters(singles, _may_be_one_event):
        when = slices.names(event.first for event in cluster)
        events.append(cluster[0]._replace(when=when, spans_groups=len(cluster) > 1))
    return events


def _tells_its_cause(said: Statement) -> bool:
    """Other signals come and go with the chance of the day."""
    return said.is_of_unit or said.signal in (*ONE_VALUE_SIGNALS, UNSEEN)


def _may_be_one_event(first: Statement, second: Statement) -> bool:
    """They may, unless their nulls move in opposite ways or their units differ."""
    if first.signal is NULLS and second.signal is NULLS:
        return (first.change > 0) == (second.change > 0)
    if not (_tells_its_cause(first) and _tells_its_cause(second)):
        return True
    if first.is_of_unit or second.is_of_unit:
        return math.isclose(first.factor, second.factor, rel_tol=_SAME_UNIT)
    return True


def _across_segments(events: Sequence[Event]) -> list[Event]:
    def story(event: Event) -> Hashable:
        said = event.first
        return said.column, said.topic, _kind_of_fault(said), event.when, bool(event.where)

    merged = []
    for group in group_by(events, story):
        for cluster in _clusters(group, _may_be_one_event):
            worst = cluster[0]
            where = _list_segments([event.where for event in cluster])
            spans_groups = worst.spans_groups or len(cluster) > 1
            merged.append(worst._replace(where=where, spans_groups=spans_groups))
    return merged


def _kind_of_fault(said: Statement) -> Hashable:
    if said.is_of_unit:
        return "another unit"
    if said.alarm:
        return said.alarm.rank
    return "a new segment" if said.finding.rows else "an absent segment"


def _list_segments(names: list[str]) -> str:
    listed = names[:_NAMED_SEGMENTS]
    if len(names) > len(listed):
        listed.append(f"and {len(names) - len(listed):,} more")
    return "; ".join(listed)


def _across_columns(findings: Findings, events: Sequence[Event]) -> list[Event]:
    def story(event: Event) -> Hashable:
        return event.first.topic, _shared_words(event.first), event.when, event.where

    positions = column_positions(findings)
    merged = []
    for group in group_by(events, story):
        for cluster in _clusters(group, _have_like_nulls):
            cluster.sort(key=lambda event: positions.get(event.first.column, -1))
            merged.append(cluster[0]._replace(statements=[event.first for event in cluster]))
    return merged


def column_positions(findings: Findings) -> dict[Hashable, int]:
    return {column: position for position, column in enumerate(findings.columns)}


def _shared_words(said: Statement) -> str:
    """What must be the same for columns to share a line."""
    if said.topic == NULLS.name:
        return ""  # their shares need only be near
    return factors.in_words(said.factor) if said.is_of_unit else said.text


def _have_like_nulls(first: Statement, second: Statement) -> bool:
    """True of any that aren't about nulls."""
    if first.topic != NULLS.name or first.alarm is None or second.alarm is None:
        return True
    return _may_be_one_event(first, second) and math.isclose(
        first.alarm.reading.observed, second.alarm.reading.observed, rel_tol=_SAME_NULLS
    )
