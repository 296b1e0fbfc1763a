"""A line for each event that a report's failures tell of."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from .._signals import words
from .._signals.batch import REPEATED_ROWS
from .._signals.columns import NULLS
from .._values import scalars
from .._verdict.findings import BATCH, Finding, Findings
from . import details, factors, merging, summary
from .consequences import causes_only
from .merging import Event
from .statements import RELATIONS, Statement, statements_of


class Account(NamedTuple):
    lines: list[str]
    """One for each event, plainest first."""
    consequences: list[str]
    """The names of what failed too, but may only follow from those events."""


def account_of(findings: Findings, failures: Sequence[Finding]) -> Account:
    statements = [said for finding in failures for said in statements_of(finding, findings.clues)]

    swaps = _swaps(findings, statements)
    swapped = {column for pair in swaps for column in pair}
    statements = [said for said in statements if not _follows_from_swap(said, swapped)]

    causes = []
    for of_one_slice in merging.group_by(statements, lambda said: merging.slice_of(findings, said)):
        causes += causes_only(of_one_slice, findings.clues)

    lines = [_swap_line(pair) for pair in swaps]
    lines += [_line(findings, event) for event in merging.into_events(findings, causes)]
    return Account(lines, _names_left_out(findings, statements, causes))


def _swaps(findings: Findings, statements: Sequence[Statement]) -> list[tuple[Hashable, Hashable]]:
    failing = {said.column for said in statements}
    return [pair for pair in findings.clues.swaps if not failing.isdisjoint(pair)]


def _follows_from_swap(said: Statement, swapped: set[Hashable]) -> bool:
    # Nulls are a fault whichever column has them.
    has_more_nulls = said.topic == NULLS.name and said.change > 0
    return said.column in swapped and not has_more_nulls


def _swap_line(pair: tuple[Hashable, Hashable]) -> str:
    names = " and ".join(map(scalars.show_name, pair))
    return f"{names} seem to be swapped: each has the values that the other should have"


def _names_left_out(
    findings: Findings, statements: Sequence[Statement], told: Sequence[Statement]
) -> list[str]:
    named = {said.name for said in told}
    if any(said.has_extra_rows for said in told):
        named.add(REPEATED_ROWS.name)  # which share that line
    left_out = [said for said in statements if said.name not in named and not said.finding.fault]
    positions = merging.column_positions(findings)
    left_out.sort(key=lambda said: positions.get(said.column, -1))
    names = [
        f"the signal {said.topic!r}" if said.column is BATCH else said.name for said in left_out
    ]
    return list(dict.fromkeys(names))


def _line(findings: Findings, event: Event) -> str:
    """Such as "dest and origin [since 2013-02-06, 9 slices]: 30% missing, usually none"."""
    first = event.first
    text = _of_several_columns(event.statements) if len(event.statements) > 1 else first.text
    if first.causes and _blame_one_segment(event.statements):
        text += f"; {details.where_it_is(first.causes)}"
    if event.spans_groups:
        text += f" (in {summary.group_name(findings.levels, first.finding.key)})"

    groups = ", ".join(filter(None, (event.where, event.when)))
    in_brackets = f" [{groups}]" if groups else ""
    if first.topic == RELATIONS:  # its sentence names its columns
        return text + in_brackets
    columns = scalars.some([said.name for said in event.statements])
    return f"{columns}{in_brackets}: {text}"


def _blame_one_segment(statements: Sequence[Statement]) -> bool:
    blamed = {frozenset((cause.key, cause.value) for cause in said.causes) for said in statements}
    return len(blamed) == 1


def _of_several_columns(statements: Sequence[Statement]) -> str:
    first = statements[0]
    if first.is_of_unit:
        return f"the values are {factors.in_words(first.factor)} {details.whose(first.finding)}"
    if first.topic == NULLS.name and first.alarm:
        return _nulls_of_several_columns(statements)
    return first.text


def _nulls_of_several_columns(statements: Sequence[Statement]) -> str:
    """The range of their shares, beside a usual range that holds each one's."""
    readings = [said.alarm.reading for said in statements if said.alarm]
    shares = [reading.observed for reading in readings]
    observed = words.between(words.brief_percent(min(shares)), words.brief_percent(max(shares)))
    together = readings[0]._replace(
        expected=max(reading.expected for reading in readings),
        least=min(reading.least for reading in readings),
        most=max(reading.most for reading in readings),
    )
    return f"{observed} missing, {words.usually(together)}"
