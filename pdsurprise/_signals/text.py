"""The signals of a column's text in a whole batch: what it looks like, and its rare labels."""

from collections.abc import Iterator

import numpy as np

from .._bins.auxiliary import CHARACTERS
from .._bins.axes import Categories
from .._constants import CODES, LEVEL_CHANGE, TEXT_CHANGE
from .._history.overlap import KnownLabels
from .._history.stack import Stack
from .._summaries.labels import CLASSES
from .._values import scalars
from .._values.kernels import Array
from . import readers, words
from .readings import Readings
from .scales import Amount, Share
from .signal import Signal
from .subjects import ColumnSubject


def _is_text(column: ColumnSubject) -> bool:
    stacks = column.stacks
    return stacks is not None and stacks[1].kind in (scalars.TEXT, scalars.MIXED)


def _sum_by_batch(stack: Stack, of_each_shape: Array | float) -> Array:
    groups, _, rows = stack.shapes
    batches = stack.groups.batches[groups]
    return np.bincount(batches, rows * of_each_shape, len(stack.groups.batch_keys))


def _with_each_character(stack: Stack) -> Array:
    """By batch and kind of character. A label tells no more for being repeated."""
    shapes, rows = stack.shapes.items, _sum_by_batch(stack, 1)
    parts = np.array([_sum_by_batch(stack, shapes >> bit & 1) for bit in range(len(CHARACTERS))])
    return readers.share_and_rows(parts, rows, stack.distinct).swapaxes(0, 1)


def _read_characters(column: ColumnSubject) -> Iterator[Readings]:
    if _is_text(column) and (sides := column.in_batches(_with_each_character)):
        each, kinds = sides.by_kind()
        yield readers.shares(column.comparison, each, bin=kinds)


CHARACTERS_USED = Signal(
    "text",
    of=ColumnSubject,
    read=_read_characters,
    scale=Share(least_change=TEXT_CHANGE, may_fall=True),
    says=lambda x: (
        f"{words.brief_percent(x.observed)} of values have {CHARACTERS[x.bin]}, {words.usually(x)}"
    ),
    value=lambda x, _: CHARACTERS[x.bin],
)


def _length(stack: Stack) -> Array:
    """By batch, the mean length and its standard error."""
    lengths, rows = stack.shapes.items // CLASSES, _sum_by_batch(stack, 1)
    mean = _sum_by_batch(stack, lengths) / rows
    variance = (_sum_by_batch(stack, lengths**2) / rows - mean**2).clip(0)
    errors = np.sqrt(variance / stack.distinct)
    mean[stack.distinct <= CODES] = np.nan  # a few notes say little of how long the next may be
    return np.column_stack([mean, errors])


def _read_length(column: ColumnSubject) -> Iterator[Readings]:
    if _is_text(column) and (sides := column.in_batches(_length)):
        yield readers.amounts(column.comparison, sides, unit=np.ones(1))


LENGTH = Signal(
    "text",
    of=ColumnSubject,
    read=_read_length,
    scale=Amount(LEVEL_CHANGE),
    says=lambda x: (
        f"values are {x.observed:.1f} characters long on average, usually "
        f"{words.between(f'{x.least:.1f}', f'{x.most:.1f}')}"
    ),
    value=lambda *_: "length",
)


def _read_new_labels(column: ColumnSubject) -> Iterator[Readings]:
    """Among labels that are too rare to be kept, the share of a sample that no other slice has."""
    axis = column.reference.whole.axis
    if column.stacks is None or not isinstance(axis, Categories) or not axis.many:
        return
    history = column.stacks[1]
    if column.margin is None or not column.bins_apply or not len(history.pooled.counts):
        return
    known = KnownLabels(history.labels)

    def read(stack: Stack) -> Array:
        size = len(stack.groups.batch_keys)
        counts = known.new_in_slices(size) if stack is history else known.new_in(stack.labels, size)
        return readers.share_and_rows(*counts.T)

    if sides := column.in_batches(read):
        yield readers.shares(column.comparison, sides)


NEW_LABELS = Signal(
    "unseen",
    of=ColumnSubject,
    read=_read_new_labels,
    scale=Share(),
    says=lambda x: f"about {x.observed:.0%} of its different labels are new, {words.usually(x)}",
    value=lambda *_: "different labels",
)
