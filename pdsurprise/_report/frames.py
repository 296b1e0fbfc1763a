"""A report's tables, as records and as DataFrames."""

from collections.abc import Container, Hashable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from .._align import ALL, make_index
from .._align.indexes import needs_objects
from .._bins.axes import Key
from .._signals import words
from .._signals.signal import Reading
from .._verdict.findings import BATCH, Finding, Findings
from . import messages, summary
from .intervals import intervals_of
from .summary import Band

BIN_FIELDS = ("reference_count", "observed_count", "reference_share", "observed_share", "psi")


class TableRow(NamedTuple):
    psi: float
    psi_low: float
    psi_high: float
    threshold: float
    p_value: float
    passed: bool
    band: str
    kl: float
    js: float
    rows: float
    reference_rows: float
    note: str


class SignalRow(NamedTuple):
    column: Hashable
    signal: str
    value: str
    observed: float
    expected: float
    least: float
    most: float
    passed: bool
    band: str
    low: float
    high: float
    message: str


def table(findings: Findings) -> pd.DataFrame:
    index = make_index(table_keys(findings), [*findings.levels, "column"])
    return pd.DataFrame(table_rows(findings), index, list(TableRow._fields))


def table_keys(findings: Findings) -> list[Key]:
    """The group and then the column of each finding, worst first."""
    return labelled(findings, [(*x.key, x.column) for x in findings.worst_first])


def table_rows(findings: Findings) -> list[TableRow]:
    """Worst first."""
    intervals = intervals_of(findings.worst_first)
    return [
        TableRow(
            psi=finding.psi,
            psi_low=interval.low,
            psi_high=interval.high,
            threshold=finding.threshold,
            p_value=finding.p_value,
            passed=finding.passed,
            band=summary.band(finding).value,
            kl=finding.kl,
            js=finding.js,
            rows=finding.rows,
            reference_rows=finding.reference_rows,
            note=messages.note(findings, finding),
        )
        for finding, interval in zip(findings.worst_first, intervals, strict=True)
    ]


def signals(findings: Findings) -> pd.DataFrame:
    keys, rows = signal_rows(findings, only_moved=False)
    index = make_index(keys, findings.levels) if findings.levels else None
    table = pd.DataFrame([row[1:] for row in rows], index, list(SignalRow._fields[1:]))
    names = [row.column for row in rows]
    table.insert(
        0, "column", pd.Series(names, table.index, object if needs_objects(names) else None)
    )
    return table


def signal_rows(findings: Findings, *, only_moved: bool) -> tuple[list[Key], list[SignalRow]]:
    """The group of each signal and its row, failures first."""
    readings = list(findings.table.worst_first(only_moved=only_moved))
    return labelled(findings, [x.key for x in readings]), [*map(_row_of_reading, readings)]


def _row_of_reading(reading: Reading) -> SignalRow:
    band = Band.of(passed=reading.passed, has_moved=reading.is_amber)
    return SignalRow(
        column=reading.column,
        signal=reading.signal.name,
        value=reading.value,
        observed=reading.observed,
        expected=reading.expected,
        least=reading.least,
        most=reading.most,
        passed=reading.passed,
        band=band.value,
        low=reading.low,
        high=reading.high,
        message="" if band is Band.GREEN else reading.sentence,
    )


def bins(findings: Findings, chosen: Sequence[Finding]) -> pd.DataFrame:
    """The bins of these findings: column by column, and each one's groups in their order."""
    by_column: dict[Hashable, dict[Key, Finding]] = {}
    for finding in chosen:
        by_column.setdefault(finding.column, {})[finding.key] = finding

    keys = []
    rows = []
    for column, by_group in by_column.items():
        for finding in [by_group[key] for key in findings.keys if key in by_group]:
            for row in words.bin_rows(finding.comparison, finding.row):
                keys.append((*finding.key, column, row.name))
                rows.append([getattr(row, field) for field in BIN_FIELDS])

    levels = [*findings.levels, "column", "bin"]
    if len(by_column) <= 1:  # a lone column needs no level
        levels = [*findings.levels, "bin"]
        keys = [(*group, name) for *group, _, name in keys]
    return pd.DataFrame(rows, make_index(labelled(findings, keys), levels), list(BIN_FIELDS))


def labelled(findings: Findings, keys: Sequence[Key]) -> list[Key]:
    """Keys in which the total and the batch have labels that nothing real has."""
    group_labels = {part for key in findings.keys for part in key}
    labels = {ALL: _unused(str(ALL), group_labels), BATCH: batch_label(findings)}
    return [tuple(labels.get(part, part) for part in key) for key in keys]


def batch_label(findings: Findings) -> str:
    return _unused(str(BATCH), findings.columns)


def _unused(label: str, taken: Container[Any]) -> str:
    while label in taken:
        label = f"({label})"
    return label
