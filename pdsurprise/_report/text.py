"""A report in words. One line a failure serves `check`, pytest and pandera alike."""

import textwrap
from collections.abc import Hashable, Sequence
from itertools import groupby

from .._verdict.findings import Finding, Findings
from . import messages, summary

_WIDTH = 100
_MOST_ROWS = 40
_MOST_LINES = 20
_LINES_OF_A_KIND = 5
_NAME_WIDTH = 46


def _why(findings: Findings, finding: Finding) -> str:
    causes = findings.causes.get(finding.column, ())
    return "; ".join(messages.explain(finding, causes))


def line(findings: Findings, *alike: Finding) -> str:
    first = alike[0]
    if first.of_batch and first.alarms[0].signal.names_its_columns:
        group = summary.group_name(findings, first.key)
        return _why(findings, first) + (f" [{group}]" if group else "")
    return f"{_some([summary.title(findings, x) for x in alike])}: {_why(findings, alike[0])}"


def lines(findings: Findings, chosen: Sequence[Finding], most: int = _MOST_LINES) -> list[str]:
    """A line for each, but those that weren't compared for one reason share theirs."""
    alike: dict[Hashable, list[Finding]] = {}
    for at, finding in enumerate(chosen):
        was_compared = finding.comparison or finding.alarms
        alike.setdefault(at if was_compared else _why(findings, finding), []).append(finding)
    groups = list(alike.values())
    shown = [line(findings, *group) for group in groups[:most]]
    rest = sum(map(len, groups[most:]))
    return [*shown, f"and {rest:,} more"] if rest else shown


def _rank(finding: Finding) -> int:
    """Rows and repeats lead. Relations come last, since a column that failed explains them."""
    if not finding.of_batch:
        return 1
    return 0 if finding.column is None else 2


def in_order(findings: Findings) -> list[Finding]:
    return sorted(findings.failures, key=_rank)


def failure_lines(findings: Findings) -> list[str]:
    found = []
    for _, run in groupby(in_order(findings), _rank):
        failures = list(run)
        most = _LINES_OF_A_KIND if failures[0].of_batch else _MOST_LINES
        found += lines(findings, failures, most)
    return found


def all_lines(findings: Findings) -> list[str]:
    warned = failure_lines(findings.warnings) if findings.warnings else []
    advice = [findings.advice] if findings.advice else []
    return [*failure_lines(findings), *(f"Warning: {each}" for each in warned), *advice]


def message(findings: Findings) -> str:
    """The text of a DriftError. Its lines aren't wrapped, so that each is whole in a log."""
    return "\n".join([f"{summary.headline(findings)}:", *all_lines(findings)])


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
        if finding.passed and not finding.warning and (note := messages.note(finding)):
            noted.setdefault(note, []).append(summary.title(findings, finding))
    notes = [f"{_some(names)}: {note}" for note, names in noted.items()]
    remarks = [_wrap(remark) for remark in [*all_lines(findings), *notes[:_MOST_LINES]]]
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
