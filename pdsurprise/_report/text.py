"""A report in words. One line a failure serves `check`, pytest and pandera alike."""

import textwrap
from collections import Counter
from collections.abc import Hashable, Sequence

from .._verdict.findings import Finding, Findings
from .._verdict.signals import Signal
from . import messages, summary

_WIDTH = 100
_MOST_ROWS = 40
_MOST_LINES = 20
_LINES_OF_A_KIND = 5
_NAME_WIDTH = 46


def _why(findings: Findings, finding: Finding) -> str:
    return "; ".join(messages.explain(finding, findings.causes.get(finding.column, ())))


def line(findings: Findings, *alike: Finding) -> str:
    return f"{_some([summary.title(findings, x) for x in alike])}: {_why(findings, alike[0])}"


def lines(findings: Findings, chosen: Sequence[Finding], most: int = _MOST_LINES) -> list[str]:
    """A line for each, but those that weren't compared for one reason share theirs."""
    alike: dict[Hashable, list[Finding]] = {}
    for at, finding in enumerate(chosen):
        alike.setdefault(at if finding.comparison else _why(findings, finding), []).append(finding)
    groups = list(alike.values())
    shown = [line(findings, *group) for group in groups[:most]]
    rest = sum(map(len, groups[most:]))
    return [*shown, f"and {rest:,} more"] if rest else shown


def batch_lines(findings: Findings) -> list[tuple[Hashable, str]]:
    """What failed in the batch as a whole, with the column that each line is about, if any."""
    related = [reading for reading in findings.of_batch if reading.signal == Signal.RELATIONS]
    lost = Counter((x.key, name) for x in related for name in (x.column, x.comparison.partner))
    found: dict[tuple[object, ...], tuple[Hashable, str]] = {}
    for reading in findings.of_batch:
        key, signal, name, partner = (
            reading.key,
            reading.signal,
            reading.column,
            reading.comparison.partner,
        )
        if signal == Signal.RELATIONS and lost[key, partner] > lost[key, name]:  # it is to blame
            name, partner = partner, name
        group = summary.group_name(findings, key)
        place = f" [{group}]" if group else ""
        if signal in (Signal.RELATIONS, Signal.LONE_NULLS):
            line = messages.of_pair(reading, name, partner) + place
        else:
            line = f"{summary.batch_title(reading)}{place}: {messages.of_batch(reading)}"
        found.setdefault((key, signal, name, partner), (name, line))
    return list(found.values())


def failure_lines(findings: Findings) -> list[str]:
    """Rows and repeats lead. Relations come last, since a column that failed explains them."""
    of_batch = batch_lines(findings)
    first, last = (
        [line for name, line in of_batch if (name is None) == leads] for leads in (True, False)
    )
    return [*shorten(first), *lines(findings, findings.failures), *shorten(last)]


def shorten(found: list[str], most: int = _LINES_OF_A_KIND) -> list[str]:
    return found if len(found) <= most else [*found[:most], f"and {len(found) - most:,} more"]


def message(findings: Findings) -> str:
    """The text of a DriftError. Its lines aren't wrapped, so that each is whole in a log."""
    return "\n".join([f"{summary.headline(findings)}:", *failure_lines(findings)])


def weighted(findings: Findings) -> str:
    return findings.weights and f"Weighted by {findings.weights}, so rows are effective rows."


def report(findings: Findings) -> str:
    shown = findings.worst_first[:_MOST_ROWS]
    names = summary.clipped([summary.title(findings, finding) for finding in shown], _NAME_WIDTH)
    rows = [("column", "psi", "threshold", "p_value", "rows", "verdict")]
    rows += [
        (
            name,
            summary.decimal(finding.psi),
            f"{finding.threshold:.4g}",
            summary.p_value(finding.p_value),
            summary.count(finding.rows),
            summary.verdict(finding),
        )
        for name, finding in zip(names, shown, strict=True)
    ]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    table = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]
    if len(findings.worst_first) > len(shown):
        table.append(f"and {len(findings.worst_first) - len(shown):,} more in .table")

    noted: dict[str, list[str]] = {}
    for finding in shown:
        if finding.passed and (note := messages.note(finding)):
            noted.setdefault(note, []).append(summary.title(findings, finding))
    notes = [f"{_some(names)}: {note}" for note, names in noted.items()]
    remarks = [_wrap(remark) for remark in failure_lines(findings) + notes[:_MOST_LINES]]
    parts = [summary.headline(findings), "\n".join(table), "\n".join(remarks), weighted(findings)]
    return "\n\n".join(filter(None, parts))


def _some(names: list[str]) -> str:
    return (
        ", ".join(names) if len(names) <= 4 else f"{', '.join(names[:3])} and {len(names) - 3} more"
    )


def _wrap(remark: str) -> str:
    """Break between clauses, and within one only if it is longer than a line."""
    first, *clauses = remark.split("; ")
    rows = [first]
    for clause in clauses:
        if len(rows[-1]) + len(clause) + 3 <= _WIDTH:
            rows[-1] += f"; {clause}"
        else:
            rows[-1] += ";"
            rows.append(f"    {clause}")
    return "\n".join(textwrap.fill(row, _WIDTH, subsequent_indent="    ") for row in rows)
