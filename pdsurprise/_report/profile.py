"""A profile in words: its columns and, for a history, what it has learned."""

from collections.abc import Collection

import numpy as np

from .._bins.axes import Categories
from .._constants import LEAST_SLICES
from .._history.history import History
from .._history.usual import ordinary_range
from .._reference.expected import RELATIONS, REPEATS, Expected, ExpectedColumn
from .._signals.words import between, percent
from .._sources.plan import VALUES
from .._values import scalars
from .._values.kernels import Array

_LISTED = 12
_LISTED_WITH_A_HISTORY = 40
_RELATIONS = 3


def describe(expected: Expected) -> str:
    history, columns = expected.history, list(expected.columns.items())
    shown = columns[: _LISTED_WITH_A_HISTORY if history else _LISTED]
    rows = history.rows.sum() if history else columns[0][1].histogram.counts.sum()
    head = f"Profile of {scalars.counted(rows, 'row')}, {scalars.counted(len(columns), 'column')}"
    if expected.by:
        segments = scalars.counted(len(expected.sizes), "segment")
        head += f", {segments} by {scalars.show(expected.by)}"
    lines = [head, *(_learned(history, expected.watch) if history else ())]
    related = history.pairs.related if history else [x.names for x in expected.relations]
    if related and RELATIONS in expected.watch:
        pairs = [" with ".join(map(scalars.show_name, names)) for names in related]
        rest = f", and {len(pairs) - _RELATIONS:,} more" if pairs[_RELATIONS:] else ""
        lines.append(f"Relations: {', '.join(pairs[:_RELATIONS])}{rest}")
    width = max(len(scalars.show_name(name)) for name, _ in shown)
    lines += [f"  {scalars.show_name(name):{width}}  {_column(x, history)}" for name, x in shown]
    if len(columns) > len(shown):
        lines.append(f"  and {len(columns) - len(shown):,} more")
    return "\n".join(lines)


def _shares(k: Array, n: Array) -> str:
    return between(*map(percent, ordinary_range(k, n)))


def _learned(history: History, watch: Collection[str]) -> list[str]:
    keys = [scalars.show(label) for label in (history.slices[0].key, history.slices[-1].key)]
    name = "" if history.over.name is None else f" of {scalars.show(history.over.name)}"
    lines = [f"History: {scalars.counted(len(history.slices), 'slice')}{name}, {between(*keys)}"]
    if history.is_young:
        return [*lines, f"It needs {history.slices_needed} slices to tell what is usual"]
    rows = history.rows[history.usable].sum(axis=1)
    usual = f"A batch usually has {between(*(f'{x:,.0f}' for x in ordinary_range(rows)))} rows"
    counts = np.array([x.repeats for x in history.usable_batches if x.repeats and any(x.repeats)])
    if REPEATS in watch and len(counts):
        usual += f", of which {_shares(counts[:, -1], counts.sum(axis=1))} are repeats"
    return [*lines, usual]


def _column(column: ExpectedColumn, history: History | None) -> str:
    facts, axis = (
        [scalars.in_words(column.kind) if column.kind else "no values"],
        column.histogram.axis,
    )
    if isinstance(axis, Categories):
        facts.append("many labels" if axis.many else scalars.counted(axis.own, "label"))
    if (
        history
        and len(history.usable) >= LEAST_SLICES
        and column.slices[VALUES][history.usable].any()
    ):
        counts = column.slices[VALUES][history.usable]
        ends = [each.missing for each, _ in column.segments().values()]
        nulls, rows = counts[:, np.arange(len(ends)), ends].sum(axis=1), counts.sum(axis=(1, 2))
        facts.append(f"usually {_shares(nulls[rows > 0], rows[rows > 0])} missing")
    else:
        present, nulls = column.presence()[1].counts.sum(axis=0)
        facts.append(f"{nulls / (present + nulls):.1%} missing")
    return ", ".join([*facts, "moves on"] if column.moves else facts)
