"""Roll a history forward: one batch in, and the oldest out, without any of the old rows."""

import numbers
from collections import Counter
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Axis, Categories, Digest
from .._bins.binning import commonest_first
from .._bins.histogram import WHOLE, BySegment, Keys, axis_of, find
from .._bins.relations import Coarse
from .._bins.views import Commonest, Hashed, Shapes
from .._constants import FEW, KEPT_ROWS, MOST_SEGMENTS, REPEATED_ROWS
from .._sources import groups
from .._sources.across import CLOCK
from .._sources.plan import POOLED, VALUES
from .._sources.source import Source
from .._values import errors, scalars
from .._values.column import Labels
from .._values.kernels import Array
from .expected import COMMONEST, SHAPES, Expected, History, Reference
from .learn import from_slices, tables_across
from .moving import with_moving

_UNNAMED = "batch"


class _Roll(NamedTuple):
    """Where the new history's slices and segments come from."""

    order: Array
    """Places among the old slices, with the batch after them."""
    segments: Keys

    def of(self, old: Array, batch: Array) -> Array:
        return np.asarray(np.concatenate([old, batch[np.newaxis]])[self.order])

    def by_segment(self, old: Array, keys: Keys, batch: Array) -> Array:
        """For counts by slice, segment and bin, whose segments were `keys`."""
        places = find(self.segments, keys)
        return self.of(np.where((places >= 0)[:, np.newaxis], old[:, places], 0), batch)


def update(expected: Expected, batch: Source, key: Any, keep: Any) -> Expected:
    history = expected.history
    if history is None:
        raise ValueError(
            "This Profile has no history to update. Make one with over=, as in "
            'df.surprise.profile(over="batch_id") or over=pd.Grouper(key="date", freq="D").'
        )
    if keep is not None and (
        isinstance(keep, bool)
        or not isinstance(keep, numbers.Integral)
        or not 1 <= int(keep) <= MOST_SEGMENTS
    ):
        raise errors.refusal("keep", f"a number of slices from 1 to {MOST_SEGMENTS:,}", keep)
    if batch.is_series and len(expected.columns) > 1:
        raise TypeError("This Profile has several columns, so a batch must be a frame of them.")
    batch = batch.weighed(expected.weighing) if expected.weighing else batch
    counts = batch.count(expected.plan(None, views=True))
    counts.require_all()
    if not counts.rows.total():
        raise ValueError("The batch has no rows, and a history keeps only slices that have some.")
    tables = tables_across(counts, WHOLE)
    for view in history.across.keys() - tables.keys() - {CLOCK}:
        lacking = [name for name in history.hashed if name not in expected.columns]
        raise KeyError(
            f"The batch needs its column {scalars.quote(lacking[-1])}, by which the history tells "
            f"{view} from other rows. Keep it, or make the Profile without them, using watch=."
        )

    label = _label(history, key, counts.hours)
    labels, keep = [*history.labels, label], history.keep if keep is None else int(keep)
    order = _order(labels)[-keep:]
    old = Keys(expected.sizes) if expected.by else WHOLE
    held = np.append(history.rows[order[order < len(history.labels)]].sum(axis=0), 0)
    every = Keys(dict.fromkeys([*old, *counts.rows])) if expected.by else WHOLE
    is_kept = len(history.labels) in order
    live = (held[find(every, old)] > 0) | [is_kept and counts.rows[x] > 0 for x in every]
    segments = (
        Keys(x for x, lives in zip(every, live, strict=True) if lives) if expected.by else WHOLE
    )
    groups.limit_segments(len(segments), expected.by)
    groups.limit_groups(len(segments) * len(order))
    roll = _Roll(order, segments)

    columns, moved = {}, {}
    for name, reference in expected.columns.items():
        columns[name], moved[name] = _roll_column(reference, counts.columns[name], roll)
    sizes = np.array([counts.rows[segment] for segment in segments])[:, np.newaxis]
    rows = roll.by_segment(history.rows[..., np.newaxis], old, sizes)[..., 0]
    across = {
        view: roll.of(table, tables.get(view, np.zeros_like(table))[0])
        for view, table in history.across.items()
    }
    relations = []
    for relation in expected.relations:
        first, second = (
            Coarse(moved[x][0], axis.homes[moved[x][1]])
            for x, axis in zip(relation.names, relation.axes, strict=True)
        )
        table = tables[relation.names].reshape(relation.tables.shape[1:])
        relations.append(
            relation._replace(axes=(first, second), tables=roll.of(relation.tables, table))
        )
    history = replace(
        history, labels=[labels[at] for at in order], keep=keep, rows=rows, across=across
    )
    totals = dict(zip(segments, rows.sum(axis=0).tolist(), strict=True)) if expected.by else {}
    return with_moving(
        replace(expected, columns=columns, sizes=totals, history=history, relations=relations), {}
    )


def _label(history: History, key: Any, hours: Counter[int]) -> Any:
    """The batch's key as the history's are written. Without one, a label that no slice has."""
    stamp = history.date_of(hours)
    if key is not None:
        label = scalars.canonical(key)
        if label is None:
            raise errors.refusal("key", "a date, a number or a name", key)
        return history.as_label(label)
    if hours and stamp is None:
        raise ValueError(
            f"The batch's {scalars.quote(history.over.name)} spans several slices. Update with "
            "one at a time, or give key= to keep it as one."
        )
    names = (
        (_UNNAMED, number)
        for number in count(max((x[1] for x in history.labels if _is_unnamed(x)), default=0) + 1)
    )
    return stamp if stamp is not None and stamp not in history.labels else next(names)


def _is_unnamed(label: Any) -> bool:
    return (
        isinstance(label, tuple)
        and len(label) == 2
        and label[0] == _UNNAMED
        and type(label[1]) is int
    )


def _order(labels: list[Any]) -> Array:
    """The last label takes the place of its equal or, as a late date does, its place in time."""
    *old, new = labels
    places = list(range(len(old)))
    if new in old:
        places[old.index(new)] = len(old)
        return np.array(places)
    dated = isinstance(new, pd.Timestamp)
    later = (
        at
        for at, x in enumerate(old)
        if dated and scalars.kind_of(x) == scalars.kind_of(new) and x > new
    )
    places.insert(next(later, len(old)), len(old))
    return np.array(places)


def _roll_column(
    reference: Reference, batch: dict[str, Any], roll: _Roll
) -> tuple[Reference, tuple[Axis, Array]]:
    """The column after the update, and its whole axis with the old bin that each bin comes from."""
    old, segments = reference.histogram.keys, roll.segments
    slices = {
        view: roll.of(reference.slices[view], counted.histogram().counts)
        if isinstance(counted, Hashed)
        else roll.by_segment(reference.slices[view], old, counted.at(segments))
        for view, counted in batch.items()
    }
    axes = reference.axes(views=True)
    view = VALUES if reference.shared else POOLED
    before, at = axes[view], roll.order == len(reference.slices[VALUES])
    assert isinstance(before, Axis)
    # Where labels may be somebody's ID, only a common one is stored.
    private = isinstance(before, Categories) and (
        before.many or any(type(x) is Digest for x in before.labels)
    )
    least = np.inf if reference.moves or not at.any() else KEPT_ROWS if private else REPEATED_ROWS
    tops = [batch[view].top.get(segment, Counter()) for segment in segments]
    whole, slices[view], origins = _regrow(before, slices[view], tops, at, least)
    axes[view], densities = whole, dict(reference.densities)

    if not reference.shared:
        parts = []
        for place, segment in enumerate(segments):
            if axis := axis_of(reference.histogram.axis, segment):
                top = batch[VALUES].top.get(segment, Counter())
                parts.append(
                    _regrow(axis, slices[VALUES][:, [place], : len(axis)], [top], at, least)[:2]
                )
            else:  # a new segment has the bins of the whole column
                parts.append((whole, slices[POOLED][:, [place]]))
        axes[VALUES] = BySegment(
            {key: axis for key, (axis, _) in zip(segments, parts, strict=True)}
        )
        width = len(axes[VALUES])
        slices[VALUES] = np.hstack(
            [np.pad(x, [(0, 0), (0, 0), (0, width - x.shape[2])]) for _, x in parts]
        )
        densities = {key: densities[key] for key in segments if key in densities}
    if isinstance(commonest := axes.get(COMMONEST), Commonest):
        axes[COMMONEST] = Commonest(
            whole, np.isin(origins, commonest.skipped).nonzero()[0].tolist()
        )
    if isinstance(shapes := axes.get(SHAPES), Shapes) and isinstance(whole, Categories):
        axes[SHAPES] = Shapes(whole, shapes.characters, shapes.length)
    return from_slices(replace(reference, densities=densities), segments, axes, slices), (
        whole,
        origins,
    )


def _regrow(
    axis: Axis, counts: Array, tops: list[Counter[Any]], at: Array, least: float
) -> tuple[Axis, Array, Array]:
    """Give a bin to each label that is common in the batch, and take it from each that has gone.

    `counts` are by slice, segment and bin, and `tops` are the batch's unnamed labels by segment.
    Also gives the old bin that each bin comes from.
    """
    if not isinstance(axis, Categories):
        return axis, counts, np.arange(len(axis))
    staying = np.flatnonzero(counts[..., : axis.own].sum(axis=(0, 1))).tolist()
    totals: Counter[Any] = Counter()
    for top in tops:
        totals.update(top)
    common = [label for label, rows in commonest_first(totals).items() if rows >= least]
    new = [x for x, place in zip(common, axis.places(common), strict=True) if place < 0]
    new = new[: max(2 * FEW - len(staying), 0)]
    homes = axis.index(Labels(scalars.MIXED, new, np.arange(len(new)))).tolist()
    origins = np.array([*staying, *homes, *range(axis.own, len(axis))], dtype=np.intp)

    counts, own = counts[..., origins], len(staying) + len(new)
    for place, (label, home) in enumerate(zip(new, homes, strict=True), len(staying)):
        counts[..., place] = 0
        counts[at, :, place] = [top[label] for top in tops]
        counts[..., home - axis.own + own] -= counts[..., place]
    labels = [*(axis.labels[place] for place in staying), *new, *axis.labels[axis.own :]]
    return Categories(axis.kind, labels, many=axis.many, own=own), counts, origins
