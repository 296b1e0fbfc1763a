"""Keep a reference's counts slice by slice, and count what lies across its columns."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._bins.axes import Axis
from .._bins.distinct import Distinct
from .._bins.histogram import WHOLE, BySegment, Histogram, Keys
from .._bins.relations import Coarse, Relation, choose_pairs
from .._bins.views import Clock, Commonest, Hashed
from .._constants import KEPT_SLICES
from .._sources import groups
from .._sources.across import CLOCK, REPEATS, Across
from .._sources.plan import VALUES, Counts, Over, Plan
from .._sources.source import Rows
from .._values import errors, scalars
from .._values.kernels import Array
from .expected import COMMONEST, Expected, History, Reference
from .moving import with_moving


def learn(expected: Expected, counts: Counts, over: Over, named: Collection[Hashable]) -> Expected:
    """The reference with a history, from its rows counted slice by slice."""
    ordered = groups.in_order({key[-1:] for key in counts.rows}, [counts.orders.get(over.name, [])])
    labels = sorted((label for (label,) in ordered), key=lambda label: label is not None)
    segments = Keys(expected.sizes) if expected.by else WHOLE
    groups.limit_groups(len(labels) * len(segments))
    grids = {x: Keys((*key, label) for label in labels for key in x) for x in (segments, WHOLE)}

    columns = {}
    for name, views in counts.columns.items():
        axes, slices = {}, {}
        for view, counted in views.items():
            histogram = counted.histogram() if isinstance(counted, Hashed) else counted
            table = histogram.at(grids[WHOLE if view == COMMONEST else segments])
            axes[view], slices[view] = (
                histogram.axis,
                table.reshape(len(labels), -1, table.shape[1]),
            )
        columns[name] = from_slices(expected.columns[name], segments, axes, slices)
    rows = np.array([counts.rows[key] for key in grids[segments]]).reshape(len(labels), -1)

    stamps = [label for label in labels if isinstance(label, pd.Timestamp)]
    clock = Clock(scalars.zone_name(stamps[0].tz)) if stamps else None
    # A key that differs from row to row tells rows apart. One that doesn't, a batch need not have.
    timed = over.name is not None and any(first != last for first, last in counts.spans.values())
    hashed = [*expected.columns, *expected.by, *([over.name] if timed else [])]
    history = History(
        over, labels, max(len(labels), KEPT_SLICES), rows, named, list(dict.fromkeys(hashed)), clock
    )
    columns = {name: columns[name] for name in expected.columns}
    return with_moving(replace(expected, columns=columns, history=history), counts.spans)


def from_slices(
    reference: Reference,
    segments: Keys,
    axes: Mapping[str, Axis | BySegment],
    slices: Mapping[str, Array],
) -> Reference:
    """A column whose counts are the sums of its slices'."""
    views = {
        view: Histogram(WHOLE if view == COMMONEST else segments, axis, slices[view].sum(axis=0))
        for view, axis in axes.items()
    }
    if COMMONEST in views:
        views[COMMONEST] = Commonest.as_reference(views[COMMONEST])
    return replace(reference, histogram=views.pop(VALUES), views=views, slices=slices)


def count_across(
    expected: Expected, rows: Rows, sample: Distinct | None, sampled: Across | None
) -> Expected:
    """Choose the relations on the sample. Then count them, the repeats and the key's clock."""
    history = expected.history
    if sample and sampled:
        expected = replace(expected, relations=_choose(expected, sample, list(sampled.axes)))
    across = expected.across()
    if not (across.hashed or across.pairs or across.clock):
        return expected
    over = history.over if history else None
    found = rows.count(Plan({}, (), (), over, across, over))
    if history and found.rows.total() != history.rows.sum():
        raise errors.changed()
    keys = Keys((label,) for label in history.labels) if history else WHOLE
    tables = tables_across(found, keys)
    relations = [
        x._replace(tables=tables[x.names].reshape(len(keys), *map(len, x.axes)))
        for x in expected.relations
    ]
    if history:
        history = replace(history, across={x: tables[x] for x in (REPEATS, CLOCK) if x in tables})
    return replace(expected, relations=relations, history=history)


def tables_across(counts: Counts, keys: Keys) -> dict[Any, Array]:
    return {
        view: (x.histogram() if isinstance(x, Distinct) else x).at(keys)
        for view, x in counts.across.items()
    }


def _choose(expected: Expected, sample: Distinct, names: list[Hashable]) -> list[Relation]:
    assert sample.bins is not None
    axes, bins = {}, []
    for name, column in zip(names, sample.bins.T, strict=True):
        reference = expected.columns[name]
        whole = reference.whole
        moves = reference.moves or scalars.is_date(reference.kind)
        if isinstance(whole.axis, Axis) and not moves:
            axes[name] = Coarse.fit(whole.axis, whole.counts.sum(axis=0))
            bins.append(axes[name].homes[column])
    names = list(axes)
    pairs = choose_pairs(np.column_stack(bins), sample.counts, sample.groups) if bins else []
    return [
        Relation((names[a], names[b]), (axes[names[a]], axes[names[b]]), np.zeros(0))
        for a, b in pairs
    ]
