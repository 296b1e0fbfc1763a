"""A report as data for strict JSON."""

import math
from collections.abc import Mapping
from typing import Any

from .._signals import words
from .._verdict.findings import Finding, Findings
from . import frames, messages


def report(findings: Findings) -> dict[str, Any]:
    return {
        "passed": findings.passed,
        "message": messages.all_lines(findings),
        "keys": _plain(tuple(findings.levels)),
        "results": _results(findings),
        "signals": _signals_that_moved(findings),
        "batch": [
            messages.line(findings, finding)
            for finding in findings.failures
            if any(alarm.signal.is_of_batch for alarm in finding.failures)
        ],
    }


def _results(findings: Findings) -> list[dict[str, Any]]:
    keys = frames.table_keys(findings)
    rows = frames.table_rows(findings)
    return [
        {
            "column": _plain(key[-1]),
            "key": _plain(key[:-1]),
            **_plain_values(row._asdict()),
            "message": messages.line(findings, finding),
            "bins": _bins(finding),
        }
        for finding, key, row in zip(findings.worst_first, keys, rows, strict=True)
    ]


def _bins(finding: Finding) -> list[dict[str, Any]]:
    return [
        {"bin": row.name, **{field: _plain(getattr(row, field)) for field in frames.BIN_FIELDS}}
        for row in words.bin_rows(finding.comparison, finding.row)
    ]


def _signals_that_moved(findings: Findings) -> list[dict[str, Any]]:
    keys, rows = frames.signal_rows(findings, only_moved=True)
    return [
        {"key": _plain(key), **_plain_values(row._asdict())}
        for key, row in zip(keys, rows, strict=True)
    ]


def _plain_values(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _plain(value) for name, value in fields.items()}


def _plain(value: Any) -> Any:
    """Strict JSON has neither NaN nor infinity."""
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return value if math.isfinite(value) else str(value)
    if isinstance(value, str | int | None):
        return value
    return str(value)
