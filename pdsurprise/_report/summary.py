"""The facts about a finding that text, JSON, pages and plots all show."""

import math
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from .._align import ALL, Comparison
from .._bins.axes import Categories, Digest
from .._history.usual import ordinary_range
from .._signals.words import BinRow, is_private, may_quote, may_quote_unnamed, top_labels
from .._values import errors, scalars, spelling
from .._verdict.findings import BATCH, Finding, Findings

RED, AMBER, GREEN = "red", "amber", "green"
_CROWD = 20


def usual_shares(
    comparison: Comparison, group: int, rows: list[BinRow]
) -> list[tuple[float, float]]:
    """With a history, the least and the greatest share of these bins in its ordinary slices."""
    segment = 0 if comparison.segments is None else comparison.segments[group]
    if comparison.past is None or segment < 0:
        return []
    past = comparison.past[:, segment]
    past = past[past.any(axis=1)]
    parts = (past[:, row.place : row.place + row.width].sum(axis=1) for row in rows)
    return [ordinary_range(part, past.sum(axis=1)) for part in parts] if len(past) else []


def band(finding: Finding) -> str:
    return RED if not finding.passed else AMBER if finding.has_moved else GREEN


def verdict(finding: Finding) -> str:
    return {RED: "FAIL", AMBER: "pass (amber)", GREEN: "pass"}[band(finding)]


def clipped(names: list[str], longest: int) -> list[str]:
    """Names cut in the middle, except those that would then look alike."""
    end = (longest - 3) // 2
    cut = [x if len(x) <= longest else f"{x[: longest - 3 - end]}...{x[-end:]}" for x in names]
    uses = Counter(dict(zip(names, cut, strict=True)).values())
    return [short if uses[short] == 1 else name for name, short in zip(names, cut, strict=True)]


def has_history(finding: Finding) -> bool:
    return any(not math.isnan(alarm.reading.most) for alarm in finding.alarms) or (
        finding.comparison is not None and finding.comparison.past is not None
    )


def _new_labels(comparison: Comparison, row: int, axis: Categories) -> dict[Any, float]:
    """With their rows."""
    top = top_labels(comparison, row)
    places = axis.places([label for label, _ in top])
    return {label: rows for (label, rows), at in zip(top, places, strict=True) if at < 0}


def twin(comparison: Comparison, row: int) -> str:
    """A new label that differs from a known one only in case, spaces or encoding, in words."""
    if not isinstance(axis := comparison.axis_at(row), Categories):
        return ""
    new = _new_labels(comparison, row, axis)
    kept = [label for label in axis.labels if not isinstance(label, Digest)]
    # The batch shows what a digest hides.
    kept += [label for label, _ in top_labels(comparison, row) if label not in new]
    known = {errors.folded(label): label for label in reversed(kept)}
    for label, rows in new.items():
        if (other := known.get(errors.folded(label))) is not None:
            if comparison.is_for_storage or not _may_quote_both(comparison, row, rows, other):
                return "a new label differs from a known one only in case or spaces"
            names = [scalars.quote(label), scalars.quote(other)]
            if len({unicodedata.normalize("NFC", name) for name in names}) == 1:  # they print alike
                names = [ascii(name)[1:-1] for name in names]
            return "the new label {} resembles {}".format(*names)
    return ""


def hint(comparison: Comparison, row: int) -> str:
    """The likely accident behind new labels, if there is one."""
    if not isinstance(axis := comparison.axis_at(row), Categories):
        return ""
    if found := twin(comparison, row):
        return found
    new = _new_labels(comparison, row, axis)
    if new and all(map(spelling.looks_like_date, new)):
        return "these look like dates left as text: use pd.to_datetime, or leave them out of cols="
    sides = (side[row, : axis.missing] for side in comparison.pair[:2])
    after, before = (counts[axis.rest :].sum() / (counts.sum() or 1) for counts in sides)
    if axis.many and len(new) >= _CROWD and after - before > 0.25:
        return "if these are IDs, leave them out of cols="
    return ""


def _may_quote_both(comparison: Comparison, group: int, rows: float, known: Any) -> bool:
    axis = comparison.axis_at(group)
    assert isinstance(axis, Categories)
    if not may_quote_unnamed(comparison, rows) and comparison.pair.n[group] < math.inf:
        return False
    (place,) = axis.places([known])
    is_shown = may_quote(comparison, dict(top_labels(comparison, group)).get(known, 0))
    return is_shown or not is_private(comparison, group, place)


def level_name(level: Hashable) -> str:
    return "slice" if level is None else scalars.show(level)


def group_name(levels: Sequence[Hashable], key: tuple[Any, ...]) -> str:
    """A segment or slice in words, such as "origin=JFK, date=2013-02-08"."""
    return ", ".join(
        f"{level_name(level)}={scalars.show(value)}"
        for level, value in zip(levels, key, strict=False)
        if value is not ALL
    )


def title(findings: Findings, finding: Finding) -> str:
    group, name = group_name(findings.levels, finding.key), scalars.show_name(finding.column)
    return f"{name} [{group}]" if group else name


def decimal(number: float, digits: int = 3) -> str:
    return "-" if math.isnan(number) else f"{number:.{digits}f}"


def in_a_cell(finding: Finding, digits: int = 3) -> str:
    """Its PSI or, in a word, why it has none."""
    if finding.comparison:
        return decimal(finding.psi, digits)
    if finding.alarms:
        return finding.alarms[0].signal.name
    return "new" if finding.rows else "absent"


def count(number: float) -> str:
    return "-" if math.isnan(number) else f"{number:,.0f}"


def headline(findings: Findings) -> str:
    compared = [x for x in findings.worst_first if x.column is not BATCH and not x.is_pooled]
    things = scalars.counted(len(compared), "comparison" if findings.levels else "column")
    if findings.passed:
        return f"No drift in {things}"
    if findings.title:
        return f"Drift in {findings.title}"
    failures = findings.failures
    places = ["the batch as a whole"] * any(finding.column is BATCH for finding in failures)
    if failed := sum(not finding.passed for finding in compared):
        places.append(f"{failed:,} of {things}")
    elif pooled := len({finding.column for finding in failures if finding.is_pooled}):
        places.append(f"{scalars.counted(pooled, 'column')}, over all the rows")
    return f"Drift in {' and in '.join(places)}"
