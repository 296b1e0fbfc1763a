"""A report's tables, as DataFrames and as data for strict JSON."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._align import ALL, make_index
from .._align.indexes import needs_objects
from .._bins.axes import Key
from .._bins.interval import psi_interval
from .._bins.measures import Pair, score
from .._signals import words
from .._signals.signal import Reading
from .._values.kernels import Array
from .._verdict.findings import BATCH, Finding, Findings
from . import messages, summary
from .summary import Band

_RESULT_FIELDS = (
    "psi",
    "psi_low",
    "psi_high",
    "threshold",
    "p_value",
    "passed",
    "band",
    "kl",
    "js",
    "rows",
    "reference_rows",
    "note",
)
_SIGNAL_FIELDS = (
    "signal",
    "value",
    "observed",
    "expected",
    "least",
    "most",
    "passed",
    "band",
    "low",
    "high",
    "message",
)
_BIN_FIELDS = ("reference_count", "observed_count", "reference_share", "observed_share", "psi")


def _record(source: object, fields: Iterable[str], **others: Any) -> dict[str, Any]:
    """Each field is an attribute of the source, unless it is among the others."""
    return {name: others[name] if name in others else getattr(source, name) for name in fields}


def measures_of(findings: Sequence[Finding]) -> Array:
    """The two ends of each PSI, the KL and the JS. No verdict needs them, so they wait till now."""
    # Those with as many bins are worked out together, since each call into numpy has a cost.
    by_width: defaultdict[int, dict[int, list[Array]]] = defaultdict(dict)
    for place, finding in enumerate(findings):
        if finding.comparison:
            pair = finding.comparison.pair
            by_width[pair.observed.shape[1]][place] = [part[finding.row] for part in pair]

    found = np.full((len(findings), 4), np.nan)
    for rows in by_width.values():
        stacked = Pair(*(np.array(part, np.float64) for part in zip(*rows.values(), strict=True)))
        found[list(rows)] = np.column_stack([*psi_interval(stacked), *score([stacked], "kl", "js")])
    return found


def _results(findings: Findings) -> tuple[list[Key], list[dict[str, Any]]]:
    """The group and the column of each finding, and its row."""
    found = findings.worst_first
    rows = [
        _record(
            finding,
            _RESULT_FIELDS,
            psi_low=low,
            psi_high=high,
            kl=kl,
            js=js,
            band=summary.band(finding).value,
            note=messages.note(findings, finding),
        )
        for finding, (low, high, kl, js) in zip(found, measures_of(found).tolist(), strict=True)
    ]
    return _labelled(findings, [(*x.key, x.column) for x in found]), rows


def results(findings: Findings) -> pd.DataFrame:
    keys, rows = _results(findings)
    return pd.DataFrame(rows, make_index(keys, [*findings.levels, "column"]), _RESULT_FIELDS)


def _signal_row(reading: Reading) -> dict[str, Any]:
    band = Band.of(passed=reading.passed, has_moved=reading.is_amber)
    message = "" if band is Band.GREEN else reading.sentence
    name = reading.signal.name
    return _record(reading, _SIGNAL_FIELDS, signal=name, band=band.value, message=message)


def signals(findings: Findings) -> pd.DataFrame:
    readings = list(findings.table.worst_first(only_moved=False))
    keys = _labelled(findings, [reading.key for reading in readings])
    index = make_index(keys, findings.levels) if findings.levels else None
    table = pd.DataFrame(list(map(_signal_row, readings)), index, _SIGNAL_FIELDS)
    names = [reading.column for reading in readings]
    dtype = object if needs_objects(names) else None
    table.insert(0, "column", pd.Series(names, table.index, dtype))
    return table


def bins(findings: Findings, chosen: Sequence[Finding]) -> pd.DataFrame:
    """The bins of these findings: column by column, and each one's groups in their order."""
    columns = dict.fromkeys(finding.column for finding in chosen)
    by_place = {(finding.column, finding.key): finding for finding in chosen}
    keys = []
    rows = []
    for column in columns:
        for finding in filter(None, (by_place.get((column, key)) for key in findings.keys)):
            for row in words.bin_rows(finding.comparison, finding.row):
                keys.append((*finding.key, column, row.name))
                rows.append([getattr(row, name) for name in _BIN_FIELDS])
    index: Any = make_index(_labelled(findings, keys), [*findings.levels, "column", "bin"])
    # A lone column needs no level.
    return pd.DataFrame(rows, index if len(columns) > 1 else index.droplevel(-2), _BIN_FIELDS)


def as_dict(findings: Findings) -> dict[str, Any]:
    results = [
        {
            "column": key[-1],
            "key": key[:-1],
            **row,
            "message": messages.line(findings, finding),
            "bins": [
                {"bin": row.name, **_record(row, _BIN_FIELDS)}
                for row in words.bin_rows(finding.comparison, finding.row)
            ],
        }
        for finding, key, row in zip(findings.worst_first, *_results(findings), strict=True)
    ]
    moved = list(findings.table.worst_first(only_moved=True))
    keys = _labelled(findings, [reading.key for reading in moved])
    data = {
        "passed": findings.passed,
        "message": messages.all_lines(findings),
        "keys": list(findings.levels),
        "results": results,
        "signals": [
            {"key": key, "column": reading.column, **_signal_row(reading)}
            for key, reading in zip(keys, moved, strict=True)
        ],
        "batch": [
            messages.line(findings, finding)
            for finding in findings.failures
            if any(alarm.signal.is_of_batch for alarm in finding.failures)
        ],
    }
    plain: dict[str, Any] = _plain(data)
    return plain


def _plain(value: Any) -> Any:
    """Strict JSON has neither NaN nor infinity."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, (float, str, int)) or value is None:
        return value
    if isinstance(value, dict):
        return {name: _plain(part) for name, part in value.items()}
    return list(map(_plain, value)) if isinstance(value, tuple | list) else str(value)


def _labelled(findings: Findings, keys: Sequence[Key]) -> list[Key]:
    """Keys in which the total and the batch have labels that nothing real has."""
    group_labels = {part for key in findings.keys for part in key}
    labels = {ALL: unused(ALL, group_labels), BATCH: unused(BATCH, findings.columns)}
    return [tuple(labels.get(part, part) for part in key) for key in keys]


def unused(wanted: object, taken: Container[Any]) -> str:
    label = str(wanted)
    while label in taken:
        label = f"({label})"
    return label
