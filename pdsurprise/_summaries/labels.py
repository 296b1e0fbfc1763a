"""What is kept of a column of labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._bins.auxiliary import characters_and_lengths
from .._bins.digests import DIGESTS, ShortDigest, short_digests
from .._constants import (
    EXACT_LABELS,
    FEW,
    FINGERPRINT_LABELS,
    KEPT_ROWS,
    LABEL_BITS,
    LISTED_LABELS,
    MANY_SINGLES,
    MOST_KEPT,
    POOL_BINS,
    PRIVATE_SINGLES,
)
from .._values import scalars, spelling
from .._values.column import Labels
from .._values.kernels import Array, bincount, compact, rows_at_rank
from .hashes import Fingerprint
from .numbers import NumberSummary

CLASSES = 32
"""The sets of five kinds of character. A shape is a length times this, plus such a set."""
LONGEST = 1024
SHAPE_CODES = (LONGEST + 1) * CLASSES
_DIGITS = 1 << 2  # among the kinds of character
_FORMATS = 5
_FORMAT_LENGTH = 40
_DATE_PARTS = re.compile(r"\d+|[^\W\d_]{3,}")
_OFFSET = re.compile(r"(?<=:\d\d)(Z|[-+]\d\d:?\d\d)$")


class Cells(NamedTuple):
    """The rows of each segment and item that has any, in that order."""

    segments: Array
    items: Array
    counts: Array

    @classmethod
    def of(cls, segments: Array, items: Array, counts: Array | None) -> "Cells":
        """From entries in any order, some of which may be the same."""
        width = int(items.max(initial=0)) + 1
        size = (int(segments.max(initial=0)) + 1) * width
        used, places = compact(segments * width + items, size)
        return cls(*np.divmod(used, width), bincount(places, counts, len(used)))

    @classmethod
    def join(cls, parts: Sequence["Cells"]) -> "Cells":
        return cls.of(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: Array | slice) -> "Cells":
        return Cells._make(each[chosen] for each in self)

    def in_segments(self, places: Array) -> "Cells":
        return Cells.of(places[self.segments], self.items, self.counts)

    def totals(self, items: int) -> Array:
        return bincount(self.items, self.counts, items)


NO_CELLS = Cells(*np.zeros((3, 0), np.int64))


@dataclass(eq=False)
class LabelSummary:
    """The labels that aren't null."""

    kind: str
    labels: Sequence[Any]
    """Those that are listed. Once stored, the rarer of them are a ShortDigest."""
    digests: Array
    listed: Cells
    """By place in `labels`."""
    pooled: Cells
    """The other labels, by their pool."""
    shapes: Cells
    """All the labels, by their length and kinds of character."""
    commonest_hidden: int = 0
    """The rows of the commonest label that isn't listed."""
    stored_formats: dict[str, int] | None = None
    order: Sequence[int] = field(default=())
    """The digests of the categories, if they have an order."""
    is_measurement: bool = False
    """Whether these are numbers that were left as text."""
    stored_fingerprint: Fingerprint | None = None
    """Once stored, if some labels are pooled."""

    @classmethod
    def of(
        cls, column: Labels, counts: Array, segments: Array | None, order: Sequence[Any]
    ) -> "LabelSummary":
        """`counts` are the rows of each label."""
        if segments is None:
            listed = Cells(np.zeros(len(counts), np.intp), np.arange(len(counts)), counts)
        else:
            present = column.is_present()
            weights = None if column.weights is None else column.weights[present]
            listed = Cells.of(segments[present], column.codes[present], weights)
        shapes = _shapes(column.labels, column.kind)[listed.items]
        summary = cls(
            str(column.kind),
            column.labels,
            column.hashes() % DIGESTS,
            listed,
            NO_CELLS,
            Cells.of(listed.segments, shapes, listed.counts),
            order=short_digests(order).tolist() if len(order) <= FEW else (),
        )
        return summary._bounded()

    @classmethod
    def of_numbers(cls, numbers: NumberSummary) -> "LabelSummary":
        """Numbers that are codes. Those that are known only by their bucket join the pools."""
        sketch = numbers.sketch.with_whole_numbers() if numbers.is_whole else numbers.sketch
        highs = np.floor(sketch.highs) if numbers.is_whole else sketch.highs
        values, places = np.unique(highs, return_inverse=True)
        ends = values.tolist() if numbers.kind == scalars.NUMBER else map(int, values.tolist())
        labels = [scalars.from_number(end, numbers.kind, numbers.zone) for end in ends]
        cells = Cells(sketch.segments, places, sketch.counts)
        unknown = cells.take(sketch.shifts > 0)
        summary = cls(
            numbers.kind,
            labels,
            short_digests(labels),
            Cells.of(*cells.take(sketch.shifts == 0)),
            Cells.of(unknown.segments, np.arange(len(unknown.items)) % POOL_BINS, unknown.counts),
            Cells.of(cells.segments, _shapes(labels, None)[places], cells.counts),
            max(numbers.commonest_hidden, int(len(unknown.items) > 0)),
        )
        return summary._listing(summary.totals() > 0)

    @cached_property
    def is_mostly_digits(self) -> bool:
        _, shapes, rows = self.shapes
        return bool(2 * rows[shapes % CLASSES == _DIGITS].sum() > rows.sum())

    def totals(self) -> Array:
        """The rows of each listed label."""
        return self.listed.totals(len(self.labels))

    def in_segments(self, places: Array, count: int) -> "LabelSummary":
        return replace(
            self,
            listed=self.listed.in_segments(places),
            pooled=self.pooled.in_segments(places),
            shapes=self.shapes.in_segments(places),
        )

    def as_text(self) -> "LabelSummary":
        """As a reader would have left them, had it seen the pieces that hold text too."""
        if self.kind == scalars.BOOLEAN:  # whose digests are those of 0 and 1
            words = [*map(str, self.labels)]
            shapes = self.listed._replace(items=_shapes(words, scalars.TEXT)[self.listed.items])
            digests = short_digests(words)
            return replace(self, kind=scalars.TEXT, labels=words, digests=digests, shapes=shapes)
        return replace(self, kind=scalars.TEXT, labels=[*map(scalars.text, self.labels)])

    def __add__(self, other: "LabelSummary") -> "LabelSummary":
        places = dict(zip(self.labels, range(len(self.labels)), strict=True))
        moved = np.array([places.setdefault(x, len(places)) for x in other.labels], dtype=np.intp)
        theirs = other.listed._replace(items=moved[other.listed.items])
        summary = replace(
            self,
            kind=str(scalars.common_kind([self.kind, other.kind])),
            labels=list(places),
            digests=np.append(self.digests, other.digests[moved >= len(self.labels)]),
            listed=Cells.join([self.listed, theirs]),
            pooled=Cells.join([self.pooled, other.pooled]),
            shapes=Cells.join([self.shapes, other.shapes]),
            commonest_hidden=max(self.commonest_hidden, other.commonest_hidden),
        )
        return summary._bounded()

    def _listing(self, chosen: Array) -> "LabelSummary":
        """With only these labels listed, and the others pooled."""
        if chosen.all():
            return self
        stays = chosen[self.listed.items]
        listed, rest = self.listed.take(stays), self.listed.take(~stays)
        rest = rest._replace(items=self.digests[rest.items] % POOL_BINS)
        return replace(
            self,
            labels=[self.labels[at] for at in chosen.nonzero()[0].tolist()],
            digests=self.digests[chosen],
            listed=listed._replace(items=(chosen.cumsum() - 1)[listed.items]),
            pooled=Cells.join([self.pooled, rest]),
            commonest_hidden=max(self.commonest_hidden, int(self.totals()[~chosen].max())),
        )

    def _bounded(self) -> "LabelSummary":
        """The commonest labels and, among equals, those of least digest."""
        if len(self.labels) <= EXACT_LABELS:
            return self
        ranks = self.digests / DIGESTS - self.totals()
        return self._listing(ranks <= np.partition(ranks, EXACT_LABELS)[EXACT_LABELS])

    def examples(self) -> list[Any]:
        """Some labels, the same in any order of rows, and any mark for a missing number."""
        some = [self.labels[at] for at in self.digests.argsort()[:LISTED_LABELS].tolist()]
        return list(dict.fromkeys(some + spelling.obstacles(self.labels, some)))

    def formats(self) -> dict[str, int]:
        """The rows of the commonest labels, by their format."""
        if self.stored_formats is not None:
            return self.stored_formats
        totals = self.totals()
        formats: Counter[str] = Counter()
        for at in (totals > rows_at_rank(totals, LISTED_LABELS)).nonzero()[0].tolist():
            formats[format_of(scalars.text(self.labels[at]))] += int(totals[at])
        return dict(sorted(formats.items(), key=lambda item: (-item[1], item[0]))[:_FORMATS])

    def for_storage(self) -> "LabelSummary":
        """Common labels in clear, a bounded number more by their digest, and the rest pooled."""
        totals = self.totals()
        beyond_list = rows_at_rank(totals, LISTED_LABELS)
        unlisted = max(min(beyond_list, KEPT_ROWS - 1), rows_at_rank(totals, MOST_KEPT))
        singles = np.count_nonzero(totals == 1)
        if singles >= max(PRIVATE_SINGLES, 0.9 * totals.sum()):  # these are IDs
            unlisted = max(unlisted, 1)
        summary = self._listing(totals > unlisted)

        is_clear = summary.totals() > max(beyond_list, KEPT_ROWS - 1)
        is_clear |= self.kind == scalars.BOOLEAN
        # Labels of one digest are one label to a history, under the first of their names.
        digests, places = np.unique(summary.digests, return_inverse=True)
        labels: list[Any] = [ShortDigest.numbered(digest) for digest in digests.tolist()]
        for at in sorted(is_clear.nonzero()[0].tolist(), key=lambda at: repr(summary.labels[at])):
            labels[places[at]] = summary.labels[at]
        listed = summary.listed

        fingerprint = self.stored_fingerprint
        if fingerprint is None and len(summary.pooled.counts):
            fingerprint = Fingerprint.of(np.unique(self.digests)[:FINGERPRINT_LABELS], LABEL_BITS)
        try:
            refuse_measurements([self])
            is_measurement = False
        except TypeError:
            is_measurement = True
        return replace(
            summary,
            labels=labels,
            digests=digests,
            listed=Cells.of(listed.segments, places[listed.items], listed.counts),
            stored_formats=self.formats(),
            is_measurement=is_measurement,
            stored_fingerprint=fingerprint,
        )


def refuse_measurements(batches: Sequence[LabelSummary]) -> None:
    """Many numbers that were left as text would be pooled like IDs, and pass wherever they went."""
    texts = [each for each in batches if each.kind in (scalars.TEXT, scalars.MIXED)]
    if not texts:
        return
    digests = np.concatenate([each.digests for each in texts])
    rows = np.bincount(
        np.unique(digests, return_inverse=True)[1], np.concatenate([x.totals() for x in texts])
    )
    if len(rows) > FEW or np.count_nonzero(rows == 1) >= MANY_SINGLES:
        examples = [label for each in texts[-FEW:] for label in each.examples()]
        spelling.refuse_measurements(list(dict.fromkeys(examples)))


def _shapes(labels: Sequence[Any], kind: str | None) -> Array:
    words = labels if kind == scalars.TEXT else [*map(scalars.text, labels)]
    characters, lengths = characters_and_lengths(words)
    # Long texts keep the first four bits of their length.
    lengths = np.minimum(lengths, LONGEST)
    dropped = np.maximum(np.frexp(lengths)[1] - 4, 0) * (lengths > 32)
    return np.asarray((lengths >> dropped << dropped) * CLASSES + characters)


def format_of(label: str) -> str:
    """Its punctuation, as in "x-x" for "AB-12", or "nn/nn/yyyy" for a date."""

    def part_of_date(match: re.Match[str]) -> str:
        if not match[0].isdigit():
            return "x"
        return "yyyy" if len(match[0]) == 4 else "nn"

    if spelling.looks_like_date(label):
        # When the clocks change, "Z" may become "+01:00", which is no new format.
        return _DATE_PARTS.sub(part_of_date, _OFFSET.sub("+hh", label))[:_FORMAT_LENGTH]
    return spelling.WORD.sub("x", label)[:_FORMAT_LENGTH]
