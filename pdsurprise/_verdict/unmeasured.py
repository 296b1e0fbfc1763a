"""The findings of columns that can't be compared: lost, retyped or new, or in an empty batch."""

import math
from collections.abc import Hashable

from .._align import ALL, Layout
from .._constants import THRESHOLD
from .._values import errors, scalars
from .decide import NO_ROWS_RANK
from .findings import Evidence, Finding
from .rule import Rule
from .selection import SCHEMA


def unmeasured(error: Exception) -> str:
    return f"Drift could not be measured. {errors.text_of(error)}"


def _misfit(name: Hashable, error: Exception, layout: Layout) -> str:
    """To a history, a lost or retyped column is a fault of the batch, and not of the call."""
    if layout.expected.history is None:
        return unmeasured(error)
    if not isinstance(error, KeyError):
        return errors.text_of(error).removeprefix(f"Column {scalars.quote(name)}: ").rstrip(".")
    new = layout.expected.new_columns
    if not new:
        return "not in the batch"
    if errors.is_part_of_a_name(name, new):
        return "not in the batch; was the file read with the wrong sep=?"
    return f"not in the batch, which newly has {scalars.some([*map(scalars.quote, new)])}"


def limit(given: float | None) -> float:
    return THRESHOLD if given is None else given


def unmeasured_columns(layout: Layout, rule: Rule) -> list[Finding]:
    """The columns that couldn't be counted fail, and all do if there are no rows."""
    columns = layout.expected.columns
    notes = {name: _misfit(name, error, layout) for name, error in layout.counts.errors.items()}
    rows = reference_rows = math.nan
    if not layout.counts.rows.total():
        notes = {name: "no rows" for name in columns if name not in notes} | notes
        rows = 0
        totals = (x.histogram.counts.sum() for x in columns.values() if not x.exact)
        reference_rows = next(totals, math.nan)
    everything = (ALL,) * len(layout.levels)
    return [
        Finding(
            everything,
            name,
            False,
            note,
            limit(rule.given(name)),
            rows,
            reference_rows,
            fault=SCHEMA if name in layout.counts.errors else "rows",
        )
        for name, note in notes.items()
    ]


def new_columns(layout: Layout) -> list[Finding]:
    everything, note = (
        (ALL,) * len(layout.levels),
        "a new column, which the history has yet to learn",
    )
    return [
        Finding(everything, name, True, note, math.inf, has_moved=True)
        for name in layout.expected.new_columns
    ]


def is_usually_empty(layout: Layout, evidence: Evidence) -> bool:
    """Whether there are no rows, as in some slices of the history, and none were due."""
    is_read = (evidence.table["signal"] == NO_ROWS_RANK).any()
    return bool(is_read and not layout.counts.rows.total() and not evidence.failed.any())
