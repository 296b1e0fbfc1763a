"""Count the summaries of one column on any axis: those of a history, and a new batch's alike."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .._bins.auxiliary import CHARACTERS, Clock, Commonest, Formats, Shapes
from .._bins.axes import Axis, Categories, Key
from .._bins.digests import DIGESTS, ShortDigest
from .._bins.histogram import BySegment, Grouping, Histogram, Keys, index, limit_cells
from .._constants import CODES, POOL_BINS
from .._summaries.batch import BatchSummary
from .._summaries.columns import ColumnSummary
from .._summaries.labels import CLASSES, NO_CELLS, Cells, LabelSummary
from .._summaries.numbers import NumberSummary
from .._summaries.sketch import Sketch
from .._values import scalars
from .._values.column import Column, Labels, Numbers, exact_array
from .._values.kernels import Array, bincount, crosstab
from .figures import LARGEST, blank, of_sketch

_POOLS = [ShortDigest.numbered(DIGESTS + pool) for pool in range(POOL_BINS)]
"""Stand-ins for the labels that a summary has pooled. No real label has their digests."""


class Groups:
    """Each segment of each of some batches. Its key is the segment's, and then the batch's."""

    def __init__(self, batches: Sequence[BatchSummary], keys: Sequence[Key]) -> None:
        self.batch_keys = Keys(keys)
        self.keys = Keys(
            segment + key
            for batch, key in zip(batches, keys, strict=True)
            for segment in batch.segments
        )
        sizes = [len(batch.segments) for batch in batches]
        self.starts = np.cumsum([0, *sizes])[:-1]
        self.batches = np.arange(len(batches)).repeat(sizes)
        self.rows = np.concatenate([batch.rows for batch in batches])
        self._segments = [segment for batch in batches for segment in batch.segments]
        self._places: dict[Keys, Array] = {}

    def places_among(self, segments: Keys) -> Array:
        """That of each group's segment, or -1."""
        if segments not in self._places:
            self._places[segments] = np.array([segments.places.get(x, -1) for x in self._segments])
        return self._places[segments]

    def in_table(self, by_group: Array, segments: Keys, fill: Any = 0) -> Array:
        """By batch and segment, without any other segments."""
        shape = len(self.batch_keys), len(segments) + 1, *by_group.shape[1:]
        table = np.full(shape, fill, by_group.dtype)
        table[self.batches, self.places_among(segments)] = by_group
        return table[:, :-1]


Entries = tuple[Column, Array]
"""A table of counts, and the group of each of its entries."""


class Stack:
    """One column in several batches."""

    def __init__(
        self,
        groups: Groups,
        columns: Sequence[ColumnSummary | None],
        known: Array | None = None,
        label_kind: str | None = None,
    ) -> None:
        """A batch without values is all null, unless it isn't `known` and so counts for nothing.

        Given a `label_kind`, they are all labels of that kind, whichever some were read as.
        """
        self.groups = groups
        self._rows = groups.rows if known is None else groups.rows * known[groups.batches]
        self._columns = columns
        self.held = held = {at: each.values for at, each in enumerate(columns) if each is not None}
        self.numbers = {at: x for at, x in held.items() if isinstance(x, NumberSummary)}
        self.is_numbers = bool(held) and len(self.numbers) == len(held) and not label_kind
        self._sketches: tuple[Sketch, Sketch] | None = None
        self._places = np.array(list(held), np.intp)
        self._starts = groups.starts[self._places]  # the first group of each
        self.kind = label_kind or scalars.common_kind({each.kind for each in held.values()})
        self.zone = next((each.zone for each in reversed(self.numbers.values())), None)
        self.is_whole = all(each.is_whole for each in self.numbers.values())
        self.has_integers = self.is_numbers and self.is_whole and self.kind == scalars.NUMBER

    @cached_property
    def labels(self) -> dict[int, LabelSummary]:
        return {
            at: each if isinstance(each, LabelSummary) else LabelSummary.of_numbers(each)
            for at, each in self.held.items()
        }

    def sketches(self) -> tuple[Sketch, Sketch]:
        """As stored, and with whole numbers exact. The groups are their segments."""
        if self._sketches:
            return self._sketches
        parts = [each.sketch for each in self.numbers.values()]
        stored = Sketch.end_to_end(parts)
        stored.segments = stored.segments + self._starts.repeat([*map(len, parts)])
        sketches = stored, stored.with_whole_numbers() if self.is_whole else stored
        if len(self.groups.keys) == len(self.groups.batch_keys):  # segments make them too large
            self._sketches = sketches
        return sketches

    @property
    def sketch(self) -> Sketch:
        return self.sketches()[1]

    @cached_property
    def figures(self) -> Array:
        """By batch."""
        size, held = len(self.groups.batch_keys), self._places
        if self.is_numbers:
            sketch = self.sketch.in_segments(self.groups.batches)
            found = of_sketch(sketch, size, are_dates=scalars.is_date(self.kind))
            fields = [
                (x.fractions, x.tens, x.at_greatest, x.sums.sum()) for x in self.numbers.values()
            ]
            fractions, tens, found["at_greatest"][held], sums = np.transpose(fields)
            found["round"][held] = np.column_stack([found["rows"][held] - fractions, tens])
            found["sum"][held] = sums.clip(-LARGEST, LARGEST)
        else:
            found, (groups, shapes, rows) = blank(size), self.shapes
            batches, lengths = self.groups.batches[groups], shapes // CLASSES
            found["rows"] = np.bincount(batches, rows, size)
            parts = [lengths, lengths**2, *(shapes >> bit & 1 for bit in range(len(CHARACTERS)))]
            sums = np.array([np.bincount(batches, rows * x, size) for x in parts])
            means = (sums / np.where(found["rows"], found["rows"], np.nan)).T
            found["length"], found["characters"] = means[:, :2], means[:, 2:]
        counts = np.reshape([x.repeats for x in self._columns if x], (-1, 3))
        found["distinct"][held], found["repeats"][held] = counts[:, :2].sum(axis=1), counts[:, 2]
        return found

    def figures_in(self, segments: Keys) -> Array:
        """Those of its numbers, by batch and segment."""
        found = of_sketch(self.sketch, len(self.groups.keys), are_dates=scalars.is_date(self.kind))
        return self.groups.in_table(found, segments, blank())

    @cached_property
    def has_few_values(self) -> bool:
        """Whether its numbers are flags or codes, each of which has its own share."""
        tops = self.sketch.tops
        return len(set(tops[: 2 * CODES].tolist())) <= CODES and len(np.unique(tops)) <= CODES

    def _stacked(self, cells: Sequence[Cells]) -> Cells:
        """Those of each batch that holds values, with the groups for segments."""
        segments, items, counts = map(np.concatenate, zip(NO_CELLS, *cells, strict=True))
        return Cells(segments + self._starts.repeat([len(x.items) for x in cells]), items, counts)

    @cached_property
    def listing(self) -> tuple[list[Any], Array, Cells]:
        """Each label that any batch lists, in clear if any has it so; their digests; their rows."""
        parts = self.labels.values()
        every = [label for each in parts for label in each.labels]
        digests = np.concatenate([np.zeros(0, np.int64), *(each.digests for each in parts)])
        order = np.argsort([type(label) is ShortDigest for label in every], kind="stable")
        distinct, firsts = np.unique(digests[order], return_index=True)
        # A cell's item is a place among its own batch's labels, and becomes one among `distinct`.
        cells = [
            x.listed._replace(items=distinct.searchsorted(x.digests)[x.listed.items]) for x in parts
        ]
        return [every[at] for at in order[firsts].tolist()], distinct, self._stacked(cells)

    @cached_property
    def pooled(self) -> Cells:
        return self._stacked([each.pooled for each in self.labels.values()])

    @cached_property
    def shapes(self) -> Cells:
        return self._stacked([each.shapes for each in self.labels.values()])

    @cached_property
    def nulls(self) -> Array:
        held = self.sketch if self.is_numbers else self.shapes
        return np.asarray(self._rows - bincount(held.segments, held.counts, len(self._rows)))

    @property
    def entries(self) -> Entries:
        """Those of numbers are as large as the sketch and quickly made, so they aren't kept."""
        return self.of_sketch(self.sketch) if self.is_numbers else self._of_labels

    def of_sketch(self, sketch: Sketch) -> Entries:
        """Each bucket as its greatest value, and then the nulls."""
        values, gaps = self.as_values(sketch.highs), self.nulls.nonzero()[0]
        numbers = Numbers(str(self.kind), values, None, 1, self.zone, sketch.counts)
        if not len(gaps):
            return numbers, sketch.segments
        is_float = values.dtype.kind == "f"
        numbers.array = np.append(values, np.full(len(gaps), np.nan if is_float else 0))
        numbers.weights = np.append(sketch.counts, self.nulls[gaps])
        if not is_float:
            numbers.valid = np.arange(len(numbers)) < len(sketch)
        return numbers, np.append(sketch.segments, gaps)

    def as_values(self, ends: Array) -> Array:
        """The ends of buckets as the greatest values up to there that the column can hold."""
        if self.kind == scalars.NUMBER:
            return np.floor(ends) if self.is_whole else ends
        if abs(ends).max(initial=0) < 2**63:
            return np.floor(ends).astype(np.int64)
        return exact_array([int(end) for end in ends.tolist()])

    @cached_property
    def _of_labels(self) -> Entries:
        labels, _, listed = self.listing
        pooled, gaps = self.pooled, self.nulls.nonzero()[0]
        codes = np.concatenate([listed.items, len(labels) + pooled.items, np.full(len(gaps), -1)])
        weights = np.concatenate([listed.counts, pooled.counts, self.nulls[gaps]])
        column = Labels(self.kind, labels + _POOLS * bool(len(pooled.items)), codes, weights)
        return column, np.concatenate([listed.segments, pooled.segments, gaps])

    def counts(self, axis: Axis | BySegment, entries: Entries | None = None) -> Array:
        """By group and bin."""
        column, groups = entries or self.entries
        keys = self.groups.keys
        limit_cells(len(keys), len(axis))
        bins = index(column, axis, Grouping(keys, groups))
        return crosstab(groups, bins, column.weights, (len(keys), len(axis)))

    def histogram(self, axis: Axis | BySegment, *, with_labels: bool) -> Histogram:
        """In any view. `with_labels` remembers those that its bins don't name, for a message."""
        if isinstance(axis, Commonest):
            return self._commonest(axis)
        if isinstance(axis, Shapes):
            return self._shapes(axis)
        if isinstance(axis, Formats):
            return self._formats(axis)
        if isinstance(axis, Clock):
            return self._clock(axis)
        if not with_labels:
            return Histogram(self.groups.keys, axis, self.counts(axis))
        column, groups = self.entries
        histogram = Histogram.of(column, axis, Grouping(self.groups.keys, groups))
        for labels in histogram.top.values():
            for stand_in in _POOLS:
                labels.pop(stand_in, None)
        return histogram

    def _commonest(self, axis: Commonest) -> Histogram:
        """Of each batch over all its segments."""
        keys, (column, groups) = self.groups.batch_keys, self.entries
        batches, bins = self.groups.batches[groups], axis.index(column)
        counts = crosstab(batches, bins, column.weights, (len(keys), len(axis)))

        # A bucket or a pool is no value. The commonest that those hide is known by its rows alone.
        if isinstance(column, Labels):
            values, is_value = column.codes, column.codes < len(self.listing[0])
        else:
            values, is_value = column.as_numbers().array, self.sketch.shifts == 0
        chosen = np.flatnonzero(is_value & (bins[: len(is_value)] == 0))
        _, firsts, codes = np.unique(values[chosen], return_index=True, return_inverse=True)
        assert column.weights is not None
        cells = Cells.of(batches[chosen], codes, column.weights[chosen])
        most = np.zeros(len(keys), np.int64)
        most[self._places] = [each.commonest_hidden for each in self.held.values()]
        np.maximum.at(most, cells.segments, cells.counts)
        counts[:, :2] = np.column_stack([most, counts[:, 0] - most]).clip(0, counts[:, :1])

        is_telling = (most > axis.floor * counts[:, : axis.missing].sum(axis=1)) & (most > 1)
        top = {
            keys[batch]: Counter({column.take(chosen[firsts[[code]]]).example(): int(rows)})
            for batch, code, rows in zip(
                *cells.take(cells.counts == (most * is_telling)[cells.segments]), strict=True
            )
        }
        return Histogram(keys, axis, counts, top)

    def _shapes(self, axis: Shapes) -> Histogram:
        groups, shapes, rows = self.shapes
        lengths, characters = np.divmod(shapes, CLASSES)
        bins = axis.bins_of(characters, lengths)
        counts = crosstab(groups, bins, rows, (len(self._rows), len(axis)))
        counts[:, axis.missing] = self.nulls
        return Histogram(self.groups.keys, axis, counts)

    def _formats(self, axis: Categories) -> Histogram:
        counts = np.zeros((len(self.groups.batch_keys), len(axis)), np.int64)
        for at, each in self.labels.items():
            formats = each.formats()
            rows = np.fromiter(formats.values(), np.int64)
            counts[at] = axis.count(Labels(scalars.TEXT, [*formats], np.arange(len(rows)), rows))
        return Histogram(self.groups.batch_keys, axis, counts)

    def _clock(self, axis: Clock) -> Histogram:
        counts = np.zeros((len(self.groups.batch_keys), len(axis)), np.int64)
        for at, each in self.numbers.items():
            if each.hours is not None:
                counts[at] = axis.of_hours(each.hours)
        rows = bincount(self.groups.batches, self._rows, len(counts))
        counts[:, axis.missing] = rows - counts.sum(axis=1)
        return Histogram(self.groups.batch_keys, axis, counts)


def column_of(batch: BatchSummary, name: Hashable) -> Column:
    """What one batch's summary holds of a column's values."""
    return Stack(Groups([batch], [()]), [batch.columns[name]]).entries[0]
