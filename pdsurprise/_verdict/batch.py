"""The signals of a batch as a whole: its rows, its repeats, its time of day and its relations."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._align import Comparison, Layout, Pool
from .._bins import relations
from .._bins.axes import Numbered
from .._bins.distinct import REPEATS as REPEATED
from .._bins.distinct import Distinct
from .._bins.histogram import Keys
from .._bins.measures import Pair
from .._reference.expected import ROWS
from .._sources.across import CLOCK
from .._values.kernels import Array
from . import signals
from .signals import Block, Signal, block
from .usual import Past, Volumes

_ROWS = Numbered(["rows"])


def _observed(layout: Layout, view: object, pool: Pool, keys: Keys) -> Array | None:
    if (counted := layout.counts.across.get(view)) is None:
        return None
    counted = counted.project(pool) if layout.levels else counted
    counts: Array = (counted.histogram() if isinstance(counted, Distinct) else counted).at(keys)
    return counts


def rows(layout: Layout, pool: Pool, keys: Keys) -> tuple[Comparison, Block] | None:
    history = layout.expected.history
    if not history or ROWS not in layout.expected.watch or (usable := history.usable) is None:
        return None
    volumes = Volumes(history.rows[usable].sum(axis=1), [history.labels[at] for at in usable])
    homes, sizes = layout.homes(pool, keys), layout.sizes[0]
    found = np.bincount(homes[homes >= 0], sizes[homes >= 0], len(keys))
    held = found.nonzero()[0] if layout.over else np.arange(len(keys))
    dates = [key[-1] for key in keys] if layout.over else [history.date_of(layout.counts.hours)]
    usual = np.array([volumes.of(found[at], dates[at]) for at in held]).reshape(-1, 5).T
    table = block(
        Signal.ROWS,
        held,
        observed=found[held],
        **dict(zip(("expected", "low", "high", "least", "most"), usual, strict=True)),
    )
    pair = Pair.of(found[:, np.newaxis], np.full((len(keys), 1), history.rows.sum()))
    return Comparison(None, keys, _ROWS, pair), (table, None)


def against_history(layout: Layout, view: str, pool: Pool, keys: Keys) -> Comparison | None:
    """The batch's REPEATS, or the CLOCK of its key, if both it and the history can tell."""
    history, observed = layout.expected.history, _observed(layout, view, pool, keys)
    if not history or observed is None or (past := layout.past(history.across.get(view))) is None:
        return None
    pair = Pair.of(observed, np.tile(past.sum(axis=0), (len(keys), 1)))
    name, axis = (history.over.name, history.clock) if view == CLOCK else (None, REPEATED)
    assert axis
    return Comparison(name, keys, axis, pair, past=past[:, np.newaxis])


def related(layout: Layout, pool: Pool, keys: Keys) -> Iterator[tuple[Comparison, Block]]:
    """For each pair of columns: how much of its relation is left, and its unpaired nulls."""
    found = [(x, _observed(layout, x.names, pool, keys)) for x in layout.expected.relations]
    pairs = [(x, ours.reshape(-1, *x.tables.shape[1:])) for x, ours in found if ours is not None]
    if not pairs:
        return
    ours, slices = relations.pad([x for _, x in pairs]), relations.pad([x.tables for x, _ in pairs])
    unrelated = relations.shuffled(slices)
    joint, apart = slices.sum(axis=0), unrelated.sum(axis=0)
    n, m = ours.sum(axis=(2, 3)), joint.sum(axis=(1, 2))
    left, variance = relations.strength(ours, joint, apart)
    if (past := layout.past(slices)) is not None:
        others = np.maximum(apart - layout.past(unrelated), 0)
        before, sizes = relations.strength(past, joint - past, others), past.sum(axis=(2, 3))

    for at, (relation, _) in enumerate(pairs):
        pair = Pair.of(n[:, [at]], np.full((len(keys), 1), m[at]))
        comparison = Comparison(relation.names[0], keys, _ROWS, pair, partner=relation.names[1])
        held = n[:, at].nonzero()[0]
        rows, first = n[held, at], np.zeros(len(held), np.intp)
        noise = variance[held, at] * (1 + rows / m[at])
        table = block(
            Signal.RELATIONS, held, observed=left[held, at], expected=1, noise=noise, n=rows
        )
        if past is None:
            yield comparison, (table, None)
            continue
        table["past"], values = first, before.left[:, [at]]
        yield (
            comparison,
            (table, Past(values, values, before.variance[:, [at]], sizes[:, [at]], np.ones(1))),
        )

        # Where two columns go missing together, one that does so alone shows long before its share.
        for side, axes in enumerate([(0, 1, 2), (0, 2, 1)]):
            now, were = (
                x.transpose(axes)[:, -1, :-1].sum(axis=1) for x in (ours[held, at], past[:, at])
            )
            if joint[at, -1, -1] > were.sum():
                table = block(Signal.LONE_NULLS, held, observed=now / rows, n=rows, m=m[at])
                lone = replace(
                    comparison, column=relation.names[side], partner=relation.names[1 - side]
                )
                yield lone, signals.with_past(table, first, were[:, np.newaxis], sizes[:, [at]])
