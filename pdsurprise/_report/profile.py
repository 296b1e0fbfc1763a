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

_MOST_COLUMNS = 40
_MOST_RELATIONS = 3


def describe(expected: Expected) -> str:
    history, columns = expected.history, list(expected.columns.values())
    rows = history.rows if history else columns[0].histogram.counts
    sizes = [scalars.counted(rows.sum(), "row"), scalars.counted(len(columns), "column")]
    if expected.by:
        segments = scalars.counted(len(expected.sizes), "segment")
        sizes.append(f"{segments} by {scalars.show(expected.by)}")
    lines = [f"Profile of {', '.join(sizes)}"]

    if history:
        slices = scalars.counted(len(history.slices), "slice")
        if history.over.name is not None:
            slices += f" of {scalars.show(history.over.name)}"
        span = between(scalars.show(history.slices[0].key), scalars.show(history.slices[-1].key))
        lines += [f"History: {slices}, {span}", _usual_batch(history, expected.watch)]

    if RELATIONS in expected.watch:
        related = history.pairs.related if history else [x.names for x in expected.relations]
        pairs = [" with ".join(map(scalars.show_name, pair)) for pair in related]
        if len(pairs) > _MOST_RELATIONS:
            pairs[_MOST_RELATIONS:] = [f"and {len(pairs) - _MOST_RELATIONS:,} more"]
        if pairs:
            lines.append(f"Relations: {', '.join(pairs)}")

    names = list(map(scalars.show_name, expected.columns))[:_MOST_COLUMNS]
    width = max(map(len, names))
    for name, column in zip(names, columns, strict=False):
        lines.append(f"  {name:{width}}  {_facts(column, history)}")
    if len(columns) > len(names):
        lines.append(f"  and {len(columns) - len(names):,} more")
    return "\n".join(lines)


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
    return between(*map(percent, ordinary_range(parts[totals > 0], totals[totals > 0])))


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
    column = column.with_only_nulls()
    if history and len(history.usable) >= LEAST_SLICES:
        present, nulls = column.slices[VALUES][history.usable].sum(axis=1).T
        if (present + nulls).any():
            return f"usually {_usual_share(nulls, present + nulls)} missing"
    present, nulls = column.histogram.counts.sum(axis=0)
    return f"{nulls / (present + nulls):.1%} missing"
