"""Counts by group and bin, which add and project. A group is a segment, a slice, or one of each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise, repeat
from typing import Any

import numpy as np

from .._constants import MOST_CELLS, TOP_LABELS
from .._values.column import Column, Labels, Numbers
from .._values.kernels import Array, bincount, compact, digitize_each, stable_order
from .._values.scalars import MIXED, NUMBER
from .axes import Axis, Edges, Key

Top = Mapping[Key, Counter[Any]]
"""For each group, the commonest of the labels that lie in its unnamed bins."""


class Keys(tuple[Key, ...]):
    """The groups of a histogram. Columns share one object, so each alignment is found once."""

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other

    @cached_property
    def places(self) -> dict[Key, int]:
        return dict(zip(self, range(len(self)), strict=True))


WHOLE = Keys([()])
_NO_EDGES = Edges(NUMBER, ())


@lru_cache(maxsize=16)
def find(wanted: Keys, among: Keys) -> Array:
    """The place of each wanted key, or -1."""
    return np.fromiter(map(among.places.get, wanted, repeat(-1)), np.intp, len(wanted))


@lru_cache(maxsize=16)
def union(first: Keys, second: Keys) -> Keys:
    new = [key for key in second if key not in first.places]
    return Keys([*first, *new]) if new else first


@lru_cache(maxsize=16)
def rekey(keys: Keys, change: Callable[[Key], Key]) -> tuple[Keys, Array]:
    """The distinct keys after a change, and the place of each old key among them."""
    places: dict[Key, int] = {}
    codes = [places.setdefault(change(key), len(places)) for key in keys]
    return Keys(places), np.array(codes, dtype=np.intp)


@dataclass(frozen=True, slots=True)
class Levels:
    """A change of keys that keeps some of their levels."""

    start: int | None = None
    stop: int | None = None

    def __call__(self, key: Key) -> Key:
        return key[self.start : self.stop]


class Grouping:
    """Which group each entry of a frame's columns is in. Without codes, all are in one."""

    def __init__(self, keys: Keys = WHOLE, codes: Array | None = None) -> None:
        self.keys = keys
        self.codes = codes
        self._projections: dict[Levels, Grouping] = {}

    @cached_property
    def sizes(self) -> Array:
        assert self.codes is not None
        return np.bincount(self.codes, minlength=len(self.keys))

    def project(self, levels: Levels) -> "Grouping":
        """The coarser groups that some levels of the keys make."""
        if levels not in self._projections:
            keys, codes = rekey(self.keys, levels)
            if self.codes is None or list(keys) == list(self.keys):
                return self
            if list(keys) == [()]:
                return UNGROUPED
            self._projections[levels] = Grouping(keys, codes.take(self.codes))
        return self._projections[levels]

    @cached_property
    def _sorted(self) -> tuple[Array, list[int]]:
        """The entries in the order of their groups, and where each group starts among them."""
        assert self.codes is not None
        return stable_order(self.codes, len(self.keys)), [0, *self.sizes.cumsum().tolist()]

    def split(
        self, column: Column, only: Container[Key] | None = None
    ) -> Iterator[tuple[Key, Array | slice, Column]]:
        """Each group's key, entries and values."""
        if self.codes is None:
            yield self.keys[0], slice(None), column
            return
        order, bounds = self._sorted
        column = column.take(order)  # at once, which lets the CPU fetch many at a time
        for key, (start, stop) in zip(self.keys, pairwise(bounds), strict=True):
            if only is None or key in only:
                yield key, order[start:stop], column.take(slice(start, stop))


UNGROUPED = Grouping()


class BySegment:
    """An axis for each segment. Counts are as wide as the longest, and the others end in zeros."""

    def __init__(self, axes: Mapping[Key, Axis]) -> None:
        self.axes = axes
        self.levels = Levels(0, len(next(iter(axes))))
        self._width = max(map(len, axes.values()))

    def __len__(self) -> int:
        return self._width


def axis_of(axis: Axis | BySegment, key: Key) -> Axis | None:
    """The axis of one group; None if the reference lacks its segment."""
    return axis.axes.get(axis.levels(key)) if isinstance(axis, BySegment) else axis


def limit_cells(groups: int, bins: int) -> None:
    if groups * bins > MOST_CELLS:
        raise ValueError(
            f"{bins:,} bins in each of {groups:,} segments or slices are more than the limit of "
            f"{MOST_CELLS:,} in all. Ask for fewer bins, or use a coarser key."
        )


def stack(rows: Iterable[Array], width: int, fill: Any = 0) -> Array:
    """Vectors as the rows of one array, each filled up to its width."""
    rows = list(rows)
    limit_cells(len(rows), width)
    flat = np.concatenate(rows)
    lengths = np.fromiter(map(len, rows), np.intp, len(rows))
    table = np.full((len(rows), width), fill, dtype=flat.dtype)
    table[np.arange(width) < lengths[:, np.newaxis]] = flat
    return table


@dataclass(slots=True)
class Histogram:
    keys: Keys
    axis: Axis | BySegment
    counts: Array
    """A row for each group, and a column for each bin."""
    top: Top = field(default_factory=dict)

    @classmethod
    def of(cls, column: Column, axis: Axis | BySegment, grouping: Grouping) -> "Histogram":
        keys, codes = grouping.keys, grouping.codes
        width = len(axis)
        limit_cells(len(keys), width)
        if codes is None and isinstance(axis, Axis) and axis.unnamed is None:
            return cls(keys, axis, axis.count(column)[np.newaxis])

        # A cell is one bin of one group, numbered row by row through the table of counts.
        cells = index(column, axis, grouping)
        if codes is not None:
            starts = np.multiply(codes, width, dtype=np.intp)
            cells = np.add(starts, cells, out=starts, casting="unsafe")
        counts = bincount(cells, column.weights, len(keys) * width).reshape(len(keys), width)

        # Remember which labels fell in bins that don't name them, so that a message can.
        unnamed = by_bin(axis, keys, lambda each: each.unnamed)
        if unnamed is None or not np.count_nonzero(counts * unnamed):
            return cls(keys, axis, counts)
        chosen = np.broadcast_to(unnamed, counts.shape).ravel().take(cells).nonzero()[0]
        return cls(keys, axis, counts, top_labels(column.as_labels(), chosen, grouping))

    def at(self, keys: Keys) -> Array:
        """The counts of these groups, and zeros for those that it lacks."""
        if keys is self.keys:
            return self.counts
        limit_cells(len(keys), len(self.axis))
        places = find(keys, self.keys)
        counts = np.zeros((len(keys), len(self.axis)), dtype=self.counts.dtype)
        counts[places >= 0] = self.counts[places[places >= 0]]
        return counts

    def of_group(self, key: Key) -> tuple[Axis, Array] | None:
        axis = axis_of(self.axis, key)
        place = self.keys.places.get(key)
        if axis is None or place is None:
            return None
        return axis, self.counts[place, : len(axis)]

    def __add__(self, other: "Histogram") -> "Histogram":
        keys = union(self.keys, other.keys)
        top = merge_top([*self.top.items(), *other.top.items()])
        return Histogram(keys, self.axis, self.at(keys) + other.at(keys), top)

    def project(self, change: Callable[[Key], Key]) -> "Histogram":
        """The sums of the groups whose keys become the same."""
        keys, codes = rekey(self.keys, change)
        counts = np.zeros((len(keys), len(self.axis)), dtype=self.counts.dtype)
        np.add.at(counts, codes, self.counts)
        top = merge_top((change(key), labels) for key, labels in self.top.items())
        return replace(self, keys=keys, counts=counts, top=top)


def index(column: Column, axis: Axis | BySegment, grouping: Grouping) -> Array:
    """Each entry's bin on the axis of its segment. Without such an axis it is 0."""
    if isinstance(axis, Axis):
        return axis.index(column)
    segments = grouping.project(axis.levels)
    axes = {key: axis.axes[key] for key in segments.keys if key in axis.axes}
    found = np.zeros(len(column), dtype=np.min_scalar_type(len(axis)))
    # Sorting the entries by segment is the slow way, and is left for what fits no table.
    if segments.codes is not None and column.kind != MIXED:
        if isinstance(column, Labels) and len(axes) * len(column.labels) <= len(column):
            return _by_label(column, axes, segments).astype(found.dtype)
        if isinstance(column, Numbers) and column.array.dtype != object:
            edges = {
                key: each
                for key, each in axes.items()
                if type(each) is Edges and each.kind == column.kind
            }
            if edges:
                found[:] = _by_edges(column, edges, segments)
            axes = {key: each for key, each in axes.items() if key not in edges}
    if axes:
        for key, entries, part in segments.split(column, axes):
            found[entries] = axes[key].index(part)
    return found


def _by_label(column: Labels, axes: Mapping[Key, Axis], segments: Grouping) -> Array:
    """Through a table of each label's bin in each segment."""
    width = len(column.labels) + 1  # the null comes first
    each_once = replace(column, codes=np.arange(-1, width - 1), weights=None)
    table = np.zeros((len(segments.keys), width), dtype=np.uint16)
    for key, axis in axes.items():
        table[segments.keys.places[key]] = axis.index(each_once)
    assert segments.codes is not None
    return np.asarray(table.take(segments.codes * width + column.codes + 1))


def _by_edges(column: Numbers, axes: Mapping[Key, Edges], segments: Grouping) -> Array:
    """Through a table of each segment's limits."""
    assert segments.codes is not None
    by_segment = [axes.get(key, _NO_EDGES) for key in segments.keys]
    passed, limits = zip(*(axis.limits(column) for axis in by_segment), strict=True)
    table = stack(limits, max(map(len, limits)), fill=limits[0][-1])
    bins = digitize_each(column.array, segments.codes, table)
    if any(passed):  # edges below all that the dtype can hold, which every entry has passed
        bins = bins + np.take(passed, segments.codes)
    if (present := column.is_present()).all():
        return bins
    missing = [0 if axis is _NO_EDGES else axis.missing for axis in by_segment]
    return np.where(present, bins, np.take(missing, segments.codes))


def by_bin(
    axis: Axis | BySegment, keys: Keys, mark: Callable[[Axis], Array | None]
) -> Array | None:
    """Something about each bin, in a shape that broadcasts against these groups' counts."""
    if isinstance(axis, Axis):
        return mark(axis)
    segments, codes = rekey(keys, axis.levels)
    marks = [None if each is None else mark(each) for each in map(axis.axes.get, segments)]
    if all(each is None for each in marks):
        return None
    rows = (np.zeros(0, bool) if each is None else each for each in marks)
    return stack(rows, len(axis))[codes]


def top_labels(column: Labels, chosen: Array, grouping: Grouping) -> Top:
    """Each group's commonest labels among the chosen entries."""
    # Count each pair of a group and a label that occurs.
    size = len(column.labels)
    cells = column.codes[chosen].astype(np.intp)
    if grouping.codes is not None:
        cells += grouping.codes[chosen] * size
    used, cells = compact(cells, len(grouping.keys) * size)
    weights = None if column.weights is None else column.weights[chosen]
    counts = bincount(cells, weights, len(used))
    groups, labels = np.divmod(used, size)

    # Keep the commonest of each group. `groups` is sorted, so a search finds where each starts.
    order = np.lexsort((-counts, groups))
    place_in_group = np.arange(len(order)) - groups.searchsorted(groups)
    kept = order[place_in_group < TOP_LABELS]

    top: dict[Key, Counter[Any]] = defaultdict(Counter)
    for group, label, count in zip(
        groups[kept].tolist(), labels[kept].tolist(), counts[kept].tolist(), strict=True
    ):
        top[grouping.keys[group]][column.labels[label]] = count
    return dict(top)


def merge_top(items: Iterable[tuple[Key, Counter[Any]]]) -> Top:
    sums: dict[Key, Counter[Any]] = defaultdict(Counter)
    for key, labels in items:
        sums[key].update(labels)
    return {key: Counter(dict(labels.most_common(TOP_LABELS))) for key, labels in sums.items()}
