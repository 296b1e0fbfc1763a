"""Derive a reference from a history's summaries: each column's bins, and its counts on them."""

import statistics
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .._bins.auxiliary import Clock, Commonest, Era, Formats, Shapes, Tiny
from .._bins.axes import Axis, Categories, Edges
from .._bins.binning import Spec
from .._bins.histogram import WHOLE, BySegment, Keys
from .._bins.listed import Listed, Listing
from .._bins.quantiles import given_edges
from .._constants import FEW, GROSS_FACTOR
from .._history import moving
from .._history.bins import Bins, NumberBins, of_labels
from .._history.history import History
from .._history.series import median
from .._history.stack import Stack
from .._sources.plan import POOLED, VALUES
from .._summaries.columns import ValueSummary
from .._summaries.labels import CLASSES, LabelSummary
from .._values import scalars
from .._values.kernels import Array
from .._values.lazy import LazyMapping
from .._values.order import tabulate
from . import old_bins
from .expected import (
    CLOCK,
    COMMONEST,
    EACH_CODE,
    ERA,
    FORMATS,
    GIVEN,
    SHAPES,
    TINY,
    Expected,
    ExpectedColumn,
)

_SAME_FAMILY = {scalars.BOOLEAN: scalars.NUMBER, scalars.MIXED: scalars.TEXT}


def derive(history: History, settings: Expected) -> Expected:
    """`settings` with this history. A column is derived when it is first used."""
    old = settings.old_bins if any(batch.is_old for batch in history.batches) else None
    if settings.old_bins and not old:
        history = old_bins.forgotten(history)
    sizes = dict(zip(history.segments, history.rows.sum(axis=0).tolist(), strict=True))
    return replace(
        settings,
        columns=LazyMapping(history.columns, partial(derive_column, history, old=old)),
        by=history.by,
        sizes=sizes if history.by else {},
        known=list(history.columns),
        history=history,
        old_bins=old,
        relations=old.relations if old else (),
    )


def family(values: ValueSummary) -> str:
    """Values of one family can be compared with each other."""
    return _SAME_FAMILY.get(values.kind, values.kind)


def usual_family(history: History, name: Hashable) -> str | None:
    """What most batches hold, if the latest held something else. The next may hold either."""
    held = [values for values in history.values(name) if values]
    if not held or _are_codes(held):
        return None
    usual = statistics.mode(map(family, held))
    return None if usual == family(held[-1]) else usual


def _are_codes(held: Sequence[ValueSummary]) -> bool:
    """Whether it is mostly text of digits, which a reader takes for numbers if it can."""
    texts = [x for x in held if isinstance(x, LabelSummary) and family(x) == scalars.TEXT]
    codes = sum(x.kind == scalars.MIXED or x.is_mostly_digits for x in texts)
    return bool(held) and 2 * codes >= len(held)


def _stack(history: History, name: Hashable, wanted: str | None) -> tuple[Stack, bool]:
    """The batches that hold the wanted family, or the latest's; and whether they hold codes."""
    every = history.values(name)
    held = [values for values in every if values]
    are_codes = wanted in (None, scalars.TEXT) and _are_codes(held)
    if wanted is None and held:
        wanted = scalars.TEXT if are_codes else family(held[-1])
    alike = [values for values in held if family(values) == wanted]
    labels = [values for values in alike if isinstance(values, LabelSummary)]
    latest_has_labels = bool(alike) and isinstance(alike[-1], LabelSummary)
    as_labels = are_codes or latest_has_labels or 2 * len(labels) > len(alike)

    columns = []
    for batch, values in zip(history.batches, every, strict=True):
        fits = values and family(values) == wanted
        if isinstance(values, LabelSummary):
            fits = fits and as_labels
        elif values and are_codes:
            fits = fits or (values.kind == scalars.NUMBER and values.is_whole)
        columns.append(batch.columns[name] if fits else None)
    label_kind = scalars.common_kind({x.kind for x in labels}) if as_labels else None

    # In these batches, the rows without a chosen value are known to be nulls.
    is_chosen = np.array([column is not None for column in columns])
    is_all_null = [x is None and not y.is_old for x, y in zip(every, history.batches, strict=True)]
    known = is_chosen | is_all_null
    known[: is_chosen.argmax()] = False  # before its first values, the column didn't exist
    return Stack(history.groups, columns, known, label_kind), are_codes


def derive_column(
    history: History, name: Hashable, wanted: str | None = None, old: Expected | None = None
) -> ExpectedColumn:
    """From the batches in which it holds one family of values: by default the latest's."""
    stack, are_codes = _stack(history, name, wanted)
    spec = history.columns[name]

    def fit(segments: Keys) -> Bins:
        if stack.is_numbers:
            return NumberBins(stack, segments, spec if isinstance(spec, int) else None).fit()
        return of_labels(stack, segments, takes_numbers=are_codes)

    whole = fit(WHOLE)
    moves = _movement(history, stack, whole)
    if given := _on_given_bins(history, name, stack):
        whole = segments = given
    else:
        segments = fit(history.segments) if history.by else whole

    axis = whole.axes[()]
    axes: dict[str, Axis | BySegment] = {VALUES: axis}
    slices = {VALUES: history.by_batch_and_segment(segments.counts)}
    if history.by:
        own = dict.fromkeys(history.segments, axis) if given else segments.axes
        axes = {VALUES: BySegment(own), POOLED: axis}
        slices[POOLED] = history.by_batch_and_segment(whole.counts)
    fixed = list(axes) if given else []
    for binning, each in _other_binnings(stack, whole, moves, spec).items():
        axes[binning], slices[binning] = each, _in_slices(stack, each, history.segments)
    column = replace(
        ExpectedColumn.of_slices(history.segments, axes, slices),
        spec=spec,
        densities=segments.densities,
        nulls_only=scalars.is_date(stack.kind) and name not in history.named,
        moves=moves,
        stack=stack,
        fixed=fixed,
    )
    if old and name in old.columns:
        return old_bins.while_they_serve(history, name, old.columns[name], column)
    return column


def _in_slices(stack: Stack, axis: Axis | BySegment, segments: Keys) -> Array:
    """Its counts by batch, segment and bin. Some binnings take all the segments together."""
    counted = stack.histogram(axis, with_labels=False)
    if counted.keys is stack.groups.keys:
        return stack.groups.in_table(counted.counts, segments)
    return counted.counts[:, np.newaxis]


def with_older(column: ExpectedColumn, name: Hashable, longer: History) -> ExpectedColumn:
    """With the first batches of a longer history before its slices, counted on the same bins."""
    own = column.stack
    if own is None or own.kind is None:
        return column
    stack, _ = _stack(longer, name, _SAME_FAMILY.get(own.kind, own.kind))
    if stack.is_numbers != own.is_numbers:
        return column
    slices = {}
    for binning, axis in column.axes(for_verdict=True).items():
        recent = column.slices[binning]
        older = _in_slices(stack, axis, column.histogram.keys)[: -len(recent)]
        slices[binning] = np.concatenate([older, recent])
    return replace(column, slices=slices, stack=stack)


def fixed_axis(spec: Spec, zone: str | None = None, *, whole: bool = False) -> Axis | None:
    """The user's own bins, on which each batch is counted exactly as it is summarised."""
    if isinstance(spec, Listing):
        return Listed(spec)
    if isinstance(spec, tuple):
        kind = str(scalars.common_kind(map(scalars.kind_of, spec)))
        return given_edges(
            spec, scalars.NUMBER if kind == scalars.BOOLEAN else kind, zone, whole=whole
        )
    return None


def _on_given_bins(history: History, name: Hashable, stack: Stack) -> Bins | None:
    """None if the user gave none, or the column no longer fits them."""
    axis = fixed_axis(history.columns[name], stack.zone, whole=stack.has_integers)
    if axis is None or stack.kind is None:
        return None
    parts = []
    for at, batch in enumerate(history.batches):
        counts = np.zeros((len(batch.segments), len(axis)), np.int64)
        if at in stack.held:
            if GIVEN not in batch.binned.get(name, {}):
                return None
            counts[:] = batch.binned[name][GIVEN]
        parts.append(counts)
    counts = np.concatenate(parts)
    counts[:, axis.missing] = stack.nulls
    return Bins({(): axis}, {}, counts)


def _movement(history: History, stack: Stack, whole: Bins) -> moving.Movement | None:
    axis = whole.axes[()]
    counts = history.by_batch_and_segment(whole.counts).sum(axis=1)[:, : axis.missing]
    if isinstance(axis, Categories):
        new_labels = moving.of_labels(counts[counts.any(axis=1), : axis.named])
        return new_labels or moving.of_one_value(counts, stack.figures["distinct"])
    if not isinstance(axis, Edges):
        return None
    if axis.kind == scalars.NUMBER and (
        part := moving.of_calendar(history.batches, history.calendars, stack.numbers)
    ):
        return part
    trend = moving.of_numbers(axis, counts, float(stack.sketch.highs.max()))
    return trend or moving.of_one_value(counts, stack.figures["distinct"])


def _other_binnings(
    stack: Stack, whole: Bins, moves: moving.Movement | None, spec: Spec
) -> dict[str, Axis]:
    """Those that the verdict needs, beside the column's own."""
    kind, axis = stack.kind, whole.axes[()]
    if kind is None:
        return {}

    # No value of a column that moves on is watched by itself, so any may be the commonest.
    counts = whole.counts.sum(axis=0)
    commonest = Commonest(axis, []) if moves else Commonest.beside_watched(axis, counts)
    binnings: dict[str, Axis] = {COMMONEST: commonest}

    if stack.is_numbers:
        if whole.codes and spec is None and not moves:
            binnings[EACH_CODE] = whole.codes
        smallest = median(stack.figures["smallest"][:, np.newaxis]).item() / GROSS_FACTOR
        if kind == scalars.NUMBER and smallest > 0 and not moves:
            binnings[TINY] = Tiny(kind, [-smallest, 0, smallest], atoms=[0])
        if scalars.is_date(kind):
            order = tabulate(stack.as_values(stack.sketch.highs), stack.sketch.counts)
            binnings[ERA] = Era.fit(order, kind, stack.zone)
        if kind in (scalars.TIMESTAMP, scalars.INSTANT):
            binnings[CLOCK] = Clock(stack.zone)

    # Codes that count upward change their length. So does "v9", but not its format.
    elif not scalars.has_order(kind) and (moves or (isinstance(axis, Categories) and axis.many)):
        lengths, characters = np.divmod(stack.shapes.items, CLASSES)
        upto = np.bincount(lengths, stack.shapes.counts).cumsum()
        usual_length = None if moves else int(upto.searchsorted(upto[-1] / 2))
        binnings[SHAPES] = Shapes(None, np.unique(characters).tolist(), usual_length)
        if moves:
            formats = {name for each in stack.labels.values() for name in each.formats()}
            binnings[FORMATS] = Formats(scalars.TEXT, sorted(formats)[:FEW], many=False)
    return binnings
