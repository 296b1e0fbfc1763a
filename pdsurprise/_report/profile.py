"""A profile in words: its columns and, for a history, what it has learned."""

from collections.abc import Collection

import numpy as np

from .._bins.axes import Categories
from .._constants import LEAST_SLICES
from .._history.history import History
from .._history.series import ordinary_range
from .._reference.expected import RELATIONS, REPEATS, Expected, ExpectedColumn
from .._signals.words import between, percent
from .._sources.plan import VALUES
from .._values import scalars
from .._values.kernels import Array

_LISTED = 12
_LISTED_WITH_A_HISTORY = 40
_LISTED_RELATIONS = 3


def describe(expected: Expected) -> str:
    lines = [_headline(expected)]
    if expected.history:
        lines += _history_lines(expected.history, expected.watch)
    if RELATIONS in expected.watch:
        lines += _relation_lines(expected)
    lines += _column_lines(expected)
    return "\n".join(lines)


def _headline(expected: Expected) -> str:
    if expected.history:
        rows = expected.history.rows.sum()
    else:
        any_column = next(iter(expected.columns.values()))
        rows = any_column.histogram.counts.sum()
    sizes = [scalars.counted(rows, "row"), scalars.counted(len(expected.columns), "column")]
    if expected.by:
        segments = scalars.counted(len(expected.sizes), "segment")
        sizes.append(f"{segments} by {scalars.show(expected.by)}")
    return f"Profile of {', '.join(sizes)}"


def _history_lines(history: History, watch: Collection[str]) -> list[str]:
    slices = scalars.counted(len(history.slices), "slice")
    if history.over.name is not None:
        slices += f" of {scalars.show(history.over.name)}"
    span = between(scalars.show(history.slices[0].key), scalars.show(history.slices[-1].key))
    return [f"History: {slices}, {span}", _usual_batch(history, watch)]


def _usual_batch(history: History, watch: Collection[str]) -> str:
    if history.is_young:
        return f"It needs {history.slices_needed} slices to tell what is usual"
    least, most = ordinary_range(history.rows[history.usable].sum(axis=1))
    rows = between(f"{least:,.0f}", f"{most:,.0f}")
    usual = f"A batch usually has {rows} rows"
    counts = np.array([x.repeats for x in history.usable_batches if x.repeats and any(x.repeats)])
    if REPEATS in watch and len(counts):
        usual += f", of which {_usual_share(counts[:, -1], counts.sum(axis=1))} are repeats"
    return usual


def _usual_share(parts: Array, totals: Array) -> str:
    least, most = ordinary_range(parts, totals)
    return between(percent(least), percent(most))


def _relation_lines(expected: Expected) -> list[str]:
    history = expected.history
    related = history.pairs.related if history else [x.names for x in expected.relations]
    if not related:
        return []
    listed = [" with ".join(map(scalars.show_name, pair)) for pair in related[:_LISTED_RELATIONS]]
    if len(related) > len(listed):
        listed.append(f"and {len(related) - len(listed):,} more")
    return [f"Relations: {', '.join(listed)}"]


def _column_lines(expected: Expected) -> list[str]:
    most = _LISTED_WITH_A_HISTORY if expected.history else _LISTED
    shown = list(expected.columns.items())[:most]
    width = max(len(scalars.show_name(name)) for name, _ in shown)
    lines = [
        f"  {scalars.show_name(name):{width}}  {_facts(column, expected.history)}"
        for name, column in shown
    ]
    if len(expected.columns) > most:
        lines.append(f"  and {len(expected.columns) - most:,} more")
    return lines


def _facts(column: ExpectedColumn, history: History | None) -> str:
    """Such as "text, 16 labels, usually 0% missing"."""
    facts = [scalars.in_words(column.kind) if column.kind else "no values"]
    axis = column.histogram.axis
    if isinstance(axis, Categories):
        facts.append("many labels" if axis.many else scalars.counted(axis.named, "label"))
    facts.append(_missing(column, history))
    if column.moves:
        facts.append("moves on")
    return ", ".join(facts)


def _missing(column: ExpectedColumn, history: History | None) -> str:
    if history and len(history.usable) >= LEAST_SLICES:
        counts = column.slices[VALUES][history.usable]  # by slice, segment and bin
        if counts.any():
            return f"usually {_usual_nulls(column, counts)} missing"
    present, nulls = column.presence()[1].counts.sum(axis=0)
    return f"{nulls / (present + nulls):.1%} missing"


def _usual_nulls(column: ExpectedColumn, counts: Array) -> str:
    # Each segment has its own axis, and so its own place for the bin of nulls.
    null_bins = [axis.missing for axis, _ in column.segments().values()]
    nulls = counts[:, np.arange(len(null_bins)), null_bins].sum(axis=1)
    rows = counts.sum(axis=(1, 2))
    return _usual_share(nulls[rows > 0], rows[rows > 0])
