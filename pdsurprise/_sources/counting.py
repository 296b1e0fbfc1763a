"""Count rows into given axes, whole or piece by piece."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from .._bins.auxiliary import Commonest, Hashed
from .._bins.axes import Axis, Categories
from .._bins.digests import Digested
from .._bins.histogram import UNGROUPED, BySegment, Grouping, Histogram, Levels
from .._values import errors, scalars, spelling
from .._values.column import Column, Labels
from . import groups
from .calendar import Spans
from .columns import Columns, each_column
from .joint import Collector, JointPlan
from .plan import VALUES, WEIGHED, Counts, Plan, limit
from .read import PandasValues
from .summarising import tally_batches


def split(frame: Columns, plan: Plan, *, piece: bool = False) -> tuple[Grouping, Counts]:
    """The frame's groups, and what its keys alone tell."""
    counts, keys, over = Counts(), [], plan.over
    if not plan.by and not over:
        return UNGROUPED, Counts(Counter({(): len(frame.data)}))
    for level, name in enumerate(plan.by):
        column: Column = groups.read_key(frame.key(name), name)
        known = [key[level] for key in plan.segments if key[level] is not None]
        kind = scalars.common_kind(map(scalars.kind_of, known))
        with errors.naming(name):
            if piece and kind == scalars.TEXT:
                column = _as_text(column, name, known, counts)
            errors.require_kind(column, kind, as_labels=True, example=next(iter(known), None))
        keys.append(_as_known(column.as_labels(), known))
    if over and over.calendar:
        calendar = over.calendar.for_pieces() if piece else over.calendar
        slices, counts.spans = calendar.slices(calendar.stamps(frame.slicer(over)))
        keys.append(slices)
    elif over:
        keys.append(groups.read_key(frame.key(over.name), over.name, "over"))
    for name in [*plan.by, *([over.name] if over and not over.calendar else [])]:
        if isinstance(dtype := frame.key(name).dtype, pd.CategoricalDtype):
            counts.orders[name] = [scalars.canonical(category) for category in dtype.categories]
    grouping = groups.group(keys)
    counts.rows.update(dict(zip(grouping.keys, grouping.sizes.tolist(), strict=True)))
    limit(counts.rows, plan)
    return grouping, counts


def segments(frame: Columns, by: tuple[Hashable, ...]) -> Grouping:
    return split(frame, Plan({}, by))[0]


def _as_known(keys: Labels, known: list[Any]) -> Labels:
    """Keys as the reference has them: a float32 copy of 9.99 is still that segment."""
    if keys.kind != scalars.NUMBER or not known:
        return keys
    axis = Categories(keys.kind, list(dict.fromkeys(known)), many=False)
    places = axis.places(keys.labels).tolist()
    labels = [x if at < 0 else axis.labels[at] for x, at in zip(keys.labels, places, strict=True)]
    return replace(keys, labels=labels) if len(set(labels)) == len(labels) else keys


def count(frame: Columns, plan: Plan, *, piece: bool = False) -> Counts:
    """Count a frame, which may be one `piece` of the data."""
    grouping, counts = split(frame, plan, piece=piece)
    if frame.weights is not None:
        counts.weigh(frame.weights, grouping)
        counts.dropped = len(frame.index) - len(frame.data)
    if plan.axes or plan.joint:
        _count_columns(frame, plan, grouping, counts, piece=piece)
    if plan.summary:
        if plan.summary.takes_misfits:
            counts.misfits = set(counts.errors)
            counts.errors = {}
        tally_batches(frame, plan.summary, plan.by, grouping, counts, piece=piece)
    return counts


def _count_columns(
    frame: Columns, plan: Plan, grouping: Grouping, counts: Counts, *, piece: bool
) -> None:
    series = frame.find(plan.axes, counts.errors)
    collector = Collector(plan.joint or JointPlan())
    series |= frame.find_keys(name for name in collector.names if name not in plan.axes)

    def count_column(name: Hashable, values: PandasValues) -> dict[str, Histogram | Hashed]:
        axes = plan.axes.get(name, {})
        is_collected = name in collector.names
        column = frame.read(name, values, per_row=is_collected or grouping.codes is not None)
        if piece and (known := _text_labels(axes)) is not None:
            column = _as_text(column, name, known, counts)
        binnings = count_binnings(column, axes, grouping, len(plan.by))
        if is_collected:
            collector.add(name, column)
        return binnings

    found, failures = each_column(count_column, series)
    counts.columns = {name: binnings for name, binnings in found.items() if binnings}
    counts.errors |= {name: error for name, error in failures.items() if name in plan.axes}
    if collector.names:
        slices = grouping.project(Levels(len(plan.by)))
        counts.joint |= collector.count(slices, frame.counts)


def count_binnings(
    column: Column,
    axes: Mapping[str, Axis | BySegment],
    grouping: Grouping,
    depth: int = 0,
    *,
    exact: bool = False,
) -> dict[str, Histogram | Hashed]:
    """`depth` is the number of keys that make a segment. `exact` weights are probabilities."""
    weighed = column.weights is not None and column.weights.dtype.kind == "f" and not exact
    rows = replace(column, weights=None) if weighed else column
    return {
        binning: Hashed.of(rows, axis, grouping.project(Levels(depth)))
        if isinstance(axis, Commonest)
        else Histogram.of(column if binning in WEIGHED else rows, axis, grouping)
        for binning, axis in axes.items()
    }


def _text_labels(binnings: Mapping[str, Axis | BySegment]) -> Iterable[Any] | None:
    """The labels of a reference of text; None if it holds anything else."""
    if (axis := binnings.get(VALUES)) is None:
        return None
    axes = axis.axes.values() if isinstance(axis, BySegment) else [axis]
    if scalars.common_kind(each.kind for each in axes) != scalars.TEXT:
        return None
    if any(isinstance(each, Digested) and each.takes_numbers for each in axes):
        return None
    return (label for each in axes if isinstance(each, Categories) for label in each.labels)


def _as_text(column: Column, name: Hashable, known: Iterable[Any], counts: Counts) -> Column:
    """A reader infers each piece's dtype anew, so a piece of text can arrive as numbers."""
    if column.kind == scalars.TEXT:
        counts.not_text[name] = None
    elif column.kind in (scalars.NUMBER, scalars.BOOLEAN) and column.example() is not None:
        labels = dict.fromkeys(known)
        example = next((label for label in labels if isinstance(label, str)), None)
        counts.not_text[name] = errors.named(errors.wrong_kind(column, scalars.TEXT, example), name)
        return spelling.respell(column, labels)
    return column


def join(counts: Counts, plan: Plan) -> Counts:
    """The counts of the whole data, from the sum of the counts of all its pieces."""
    never_text = {name: error for name, error in counts.not_text.items() if error}
    if plan.summary and plan.summary.takes_misfits:
        counts.misfits |= never_text.keys() - set(plan.by)
        never_text = {name: error for name, error in never_text.items() if name in plan.by}
    counts.errors = never_text | counts.errors
    over = plan.over
    if over and over.calendar and counts.spans:
        starts = over.calendar.join(counts.spans)
        counts.rename_slices(starts)
        spans: Spans = {}
        for label, (first, last) in sorted(counts.spans.items()):
            spans[starts[label]] = spans.get(starts[label], (first, last))[0], last
        counts.spans = spans
    elif over:
        slices = {key[-1] for key in counts.rows} - {None}
        if scalars.common_kind(map(scalars.kind_of, slices)) == scalars.MIXED:
            raise TypeError(
                f"Column {scalars.quote(over.name)} was read as text in some pieces and as numbers "
                "in others. Read it with dtype=str."
            )
    return counts
