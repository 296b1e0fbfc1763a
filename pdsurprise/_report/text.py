"""A report in words. One line a failure serves `check`, pytest and pandera alike."""

import math
import textwrap
from collections.abc import Sequence

from .._core import scalars
from .._verdict import Finding, Findings
from . import summary

_WIDTH = 100
_MOST_ROWS = 40
_MOST_LINES = 20
_NAME_WIDTH = 46


def explain(finding: Finding) -> list[str]:
    """The clauses that tell how a finding came about."""
    if finding.comparison is None:
        return [finding.note]
    sign = ">" if finding.psi > finding.threshold else "<="
    clauses = [f"PSI {_psi(finding)} {sign} {finding.threshold:g}{_sizes(finding)}"]
    for row in summary.movers(summary.bin_rows(finding)):
        name = summary.bin_label(finding, row)
        name += ":" * name[-1:].isdigit()  # or two numbers would run together
        clauses.append(f"{name} {summary.percent(row.before)} -> {summary.percent(row.after)}")
    return [*clauses, *filter(None, (summary.hint(finding), finding.note))]


def _psi(finding: Finding) -> str:
    """The PSI in enough digits to tell it from the threshold."""
    candidates = (f"{finding.psi:#.{digits}g}" for digits in range(3, 18))
    above = finding.psi > finding.threshold
    return next(text for text in candidates if (float(text) > finding.threshold) == above)


def _sizes(finding: Finding) -> str:
    if math.isnan(finding.rows):
        return ""
    theirs = "the model" if math.isnan(finding.reference_rows) else f"{finding.reference_rows:,.0f}"
    return f" ({scalars.counted(finding.rows, 'row')} against {theirs})"


def line(findings: Findings, finding: Finding) -> str:
    return f"{summary.title(findings, finding)}: {'; '.join(explain(finding))}"


def lines(findings: Findings, chosen: Sequence[Finding], most: int = _MOST_LINES) -> list[str]:
    rest = len(chosen) - most
    shown = [line(findings, finding) for finding in chosen[:most]]
    return [*shown, f"and {rest:,} more"] if rest > 0 else shown


def message(findings: Findings) -> str:
    """The text of a DriftError. Its lines aren't wrapped, so that each is whole in a log."""
    return "\n".join([f"{summary.headline(findings)}:", *lines(findings, findings.failures)])


def report(findings: Findings) -> str:
    shown = findings.worst_first[:_MOST_ROWS]
    rows = [("column", "psi", "threshold", "p_value", "rows", "verdict")]
    rows += [
        (
            _clip(summary.title(findings, finding)),
            summary.decimal(finding.psi),
            f"{finding.threshold:.4g}",
            summary.p_value(finding.p_value),
            summary.count(finding.rows),
            "pass" if finding.passed else "FAIL",
        )
        for finding in shown
    ]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    table = [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]
    if len(findings.worst_first) > len(shown):
        table.append(f"and {len(findings.worst_first) - len(shown):,} more in .table")

    notes = [f"{summary.title(findings, f)}: {f.note}" for f in shown if f.passed and f.note]
    remarks = [_wrap(remark) for remark in lines(findings, findings.failures) + notes[:_MOST_LINES]]
    parts = [summary.headline(findings), "\n".join(table), "\n".join(remarks)]
    return "\n\n".join(filter(None, parts))


def _clip(name: str) -> str:
    return name if len(name) <= _NAME_WIDTH else f"{name[: _NAME_WIDTH - 19]}...{name[-16:]}"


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
