"""Derive a reference from a history's summaries: each column's bins, and its counts on them."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._bins.auxiliary import Clock, Commonest, Era, Tiny
from .._bins.axes import Axis, Categories, Edges, Key, Presence
from .._bins.binning import Spec
from .._bins.density import Density
from .._bins.histogram import BySegment, Keys
from .._bins.listed import Listed, Listing
from .._bins.quantiles import given_edges
from .._constants import GROSS_FACTOR
from .._history import edges, moving
from .._history.categories import LabelFitter
from .._history.history import History
from .._history.series import median
from .._history.stack import Stack
from .._sources.plan import POOLED, VALUES
from .._summaries.columns import ColumnSummary, ValueSummary
from .._summaries.labels import LabelSummary
from .._summaries.sketch import Sketch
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
        columns=LazyMapping(history.columns, partial(_column, history, old)),
        by=history.by,
        sizes=sizes if history.by else {},
        known=list(history.columns),
        history=history,
        old_bins=old,
        relations=old.relations if old else (),
    )


def _column(history: History, old: Expected | None, name: Hashable) -> ExpectedColumn:
    reference = derive_column(history, name)
    if old and name in old.columns:
        return old_bins.while_they_serve(history, name, old.columns[name], reference)
    return reference


def family(values: ValueSummary) -> str:
    """Values of one family can be compared with each other."""
    return _SAME_FAMILY.get(values.kind, values.kind)


def families(history: History, name: Hashable) -> list[str]:
    """What the next batch may hold: what the latest did, or what most do."""
    held = [values for values in history.values(name) if values]
    if _are_codes(held):
        return [scalars.TEXT]
    found = [*map(family, held)]
    return [found[-1], Counter(found).most_common(1)[0][0]] if found else []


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

    def fits(values: ValueSummary) -> bool:
        if isinstance(values, LabelSummary):
            return as_labels and family(values) == wanted
        is_code = are_codes and values.kind == scalars.NUMBER and values.is_whole
        return is_code or family(values) == wanted

    columns = [
        batch.columns[name] if values and fits(values) else None
        for batch, values in zip(history.batches, every, strict=True)
    ]
    label_kind = scalars.common_kind({x.kind for x in labels}) if as_labels else None
    known = _tell_of_nulls(history, every, columns)
    return Stack(history.groups, columns, known, label_kind), are_codes


def _tell_of_nulls(
    history: History,
    every: Sequence[ValueSummary | None],
    chosen: Sequence[ColumnSummary | None],
) -> Array:
    """The batches in which the rows without a chosen value are known to be nulls."""
    is_chosen = np.array([column is not None for column in chosen])
    is_all_null = np.array([values is None for values in every])
    known: Array = (is_chosen | is_all_null) & ~history.is_old
    known[: is_chosen.argmax()] = False  # before its first values, the column didn't exist
    return known


class _Bins(NamedTuple):
    """Axes, and the counts on them by group."""

    axes: Mapping[Key, Axis]
    densities: Mapping[Key, Density]
    counts: Array


def derive_column(history: History, name: Hashable, wanted: str | None = None) -> ExpectedColumn:
    """From the batches in which it holds one family of values: by default the latest's."""
    stack, are_codes = _stack(history, name, wanted)
    spec = history.columns[name]
    fitter = (
        _NumberBins(history, stack, spec)
        if stack.is_numbers
        else _LabelBins(history, stack, are_codes)
    )
    whole = fitter.whole()
    moves = _movement(history, stack, whole)
    is_fixed = fixed_axis(spec) is not None and stack.kind is not None
    if is_fixed and (given := _on_given_bins(history, name, stack)):
        whole = segments = given
    else:
        is_fixed = False
        segments = fitter.by_segment() if history.by else whole

    axis = whole.axes[()]
    axes: dict[str, Axis | BySegment] = {VALUES: axis}
    slices = {VALUES: history.by_batch_and_segment(segments.counts)}
    if history.by:
        own = dict.fromkeys(history.segments, axis) if is_fixed else segments.axes
        axes = {VALUES: BySegment(own), POOLED: axis}
        slices[POOLED] = history.by_batch_and_segment(whole.counts)
    for binning, each in fitter.binnings(axis, whole.counts.sum(axis=0), moves).items():
        axes[binning], slices[binning] = each, _in_slices(stack, each, history.segments)
    return replace(
        ExpectedColumn.of_slices(history.segments, axes, slices),
        spec=spec,
        densities=segments.densities,
        nulls_only=scalars.is_date(stack.kind) and name not in history.named,
        moves=moves,
        stack=stack,
        fixed=[binning for binning in (VALUES, POOLED) if binning in axes and is_fixed],
    )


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


def _on_given_bins(history: History, name: Hashable, stack: Stack) -> _Bins | None:
    """None if the column no longer fits them."""
    whole = stack.is_numbers and stack.kind == scalars.NUMBER and stack.is_whole
    axis = fixed_axis(history.columns[name], stack.zone, whole=whole)
    assert axis
    parts = []
    for at, batch in enumerate(history.batches):
        counts = np.zeros((len(batch.segments), len(axis)), np.int64)
        if stack.holds(at):
            if GIVEN not in batch.binned.get(name, {}):
                return None
            counts[:] = batch.binned[name][GIVEN]
        parts.append(counts)
    counts = np.concatenate(parts)
    counts[:, axis.missing] = stack.nulls
    return _Bins({(): axis}, {}, counts)


def _movement(history: History, stack: Stack, whole: _Bins) -> moving.Movement | None:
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


def _commonest(axis: Axis, counts: Array, moves: moving.Movement | None) -> Commonest:
    """No value of a column that moves on is watched by itself, so any may be the commonest."""
    return Commonest(axis, []) if moves else Commonest.beside_watched(axis, counts)


def _split(history: History, groups: Array) -> Iterator[tuple[Key, Array]]:
    """Each segment, and the places of its entries, given their groups."""
    segments = history.groups.places_among(history.segments)[groups]
    order = segments.argsort(kind="stable")
    bounds = segments[order].searchsorted(np.arange(len(history.segments) + 1)).tolist()
    for key, (start, stop) in zip(history.segments, pairwise(bounds), strict=True):
        yield key, order[start:stop]


class _NumberBins:
    def __init__(self, history: History, stack: Stack, spec: Spec) -> None:
        self._history = history
        self._stack = stack
        self._spec = spec
        self._bins = spec if isinstance(spec, int) else None

    def _buckets(self, stored: Sketch, sketch: Sketch) -> Sketch:
        shift = edges.common_shift(stored, self._history.groups.batches[stored.segments])
        return edges.on_common_buckets(sketch, shift)

    @cached_property
    def _sketches(self) -> tuple[Sketch, Sketch]:
        return self._stack.sketches()

    @cached_property
    def _all_buckets(self) -> Sketch:
        return self._buckets(*self._sketches)

    @cached_property
    def _all_values(self) -> edges.BucketValues:
        return edges.BucketValues.of(self._stack, self._all_buckets)

    @cached_property
    def _places(self) -> dict[Key, tuple[Array, Array]]:
        """For each segment that has values, its places in the stored sketch and in the sketch."""
        stored, own = (dict(_split(self._history, each.segments)) for each in self._sketches)
        return {key: (stored[key], places) for key, places in own.items() if len(places)}

    def _buckets_of(self, segment: Key) -> Sketch:
        return self._buckets(*map(Sketch.take, self._sketches, self._places[segment]))

    def _densities(self, axes: Mapping[Key, Axis], held: Collection[Key]) -> Mapping[Key, Density]:
        """Only the surprise of rows needs them. Until then, none of this fit's arrays is kept."""
        fresh = _NumberBins(self._history, self._stack, self._spec)
        return LazyMapping(dict.fromkeys(held), partial(fresh._density, axes))

    def _density(self, axes: Mapping[Key, Axis], segment: Key) -> Density:
        buckets = self._buckets_of(segment) if segment else self._all_buckets
        values = edges.BucketValues.of(self._stack, buckets)
        return edges.density(self._stack, values, axes[segment], self._bins)

    def whole(self) -> _Bins:
        stack = self._stack
        axes: dict[Key, Axis] = {(): edges.fit(stack, self._all_values, self._bins)}
        counts = stack.counts(axes[()], stack.of_sketch(self._all_buckets))
        return _Bins(axes, self._densities(axes, axes), counts)

    def by_segment(self) -> _Bins:
        stack = self._stack
        axes: dict[Key, Axis] = dict.fromkeys(self._history.segments, Presence())
        buckets = {key: self._buckets_of(key) for key in self._places}
        for key, own in buckets.items():
            axes[key] = edges.fit(stack, edges.BucketValues.of(stack, own), self._bins)
        entries = stack.of_sketch(Sketch.end_to_end([*buckets.values()]))
        densities = self._densities(axes, buckets)
        del buckets
        return _Bins(axes, densities, stack.counts(BySegment(axes), entries))

    def binnings(self, axis: Axis, counts: Array, moves: moving.Movement | None) -> dict[str, Axis]:
        stack = self._stack
        binnings: dict[str, Axis] = {COMMONEST: _commonest(axis, counts, moves)}
        if self._spec is None and not moves and (codes := edges.codes(stack, self._all_values)):
            binnings[EACH_CODE] = codes
        smallest = median(stack.figures["smallest"][:, np.newaxis]).item() / GROSS_FACTOR
        if stack.kind == scalars.NUMBER and smallest > 0 and not moves:
            binnings[TINY] = Tiny(smallest)
        if scalars.is_date(stack.kind):
            order = tabulate(stack.highs(stack.sketch), stack.sketch.counts)
            binnings[ERA] = Era.fit(order, str(stack.kind), stack.zone)
        if stack.kind in (scalars.TIMESTAMP, scalars.INSTANT):
            binnings[CLOCK] = Clock(stack.zone)
        return binnings


class _LabelBins:
    """Also for a column of nulls."""

    def __init__(self, history: History, stack: Stack, are_codes: bool) -> None:
        self._history = history
        self._stack = stack
        self._fitter = LabelFitter(stack, takes_numbers=are_codes)

    def _fit(self, listed: Array | slice, pooled: Array | slice) -> tuple[Axis, Density]:
        cells = self._stack.listing[2].take(listed)
        pooled_rows = int(self._stack.pooled.counts[pooled].sum())
        if not len(cells.counts) and not pooled_rows:
            return Presence(), None
        return self._fitter.fit(cells, pooled_rows)

    def whole(self) -> _Bins:
        axis, density = self._fit(slice(None), slice(None))
        return _Bins({(): axis}, {(): density}, self._stack.counts(axis))

    def by_segment(self) -> _Bins:
        history, stack = self._history, self._stack
        axes, densities = {}, {}
        pooled = dict(_split(history, stack.pooled.segments))
        for key, listed in _split(history, stack.listing[2].segments):
            axes[key], densities[key] = self._fit(listed, pooled[key])
        return _Bins(axes, densities, stack.counts(BySegment(axes)))

    def binnings(self, axis: Axis, counts: Array, moves: moving.Movement | None) -> dict[str, Axis]:
        if self._stack.kind is None:
            return {}
        binnings: dict[str, Axis] = {COMMONEST: _commonest(axis, counts, moves)}
        if scalars.has_order(self._stack.kind):  # codes that count upward change their length
            return binnings
        if moves:  # and so does "v9", but not its format
            binnings[SHAPES] = self._fitter.shapes(by_length=False)
            binnings[FORMATS] = self._fitter.formats()
        elif isinstance(axis, Categories) and axis.many:
            binnings[SHAPES] = self._fitter.shapes(by_length=True)
        return binnings
