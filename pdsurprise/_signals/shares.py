"""The shares of certain values in a whole batch: negative, zero, capped, round and repeated."""

from collections.abc import Callable, Iterator

import numpy as np

from .._constants import (
    GROSS_SHARE,
    KEPT_ROWS,
    ODDS,
    REPEATED_ROWS,
    ROUNDING_CHANGE,
    UNIQUE,
)
from .._history.moving import Trend
from .._history.stack import Stack
from .._history.usual import median
from .._values import scalars
from .._values.kernels import Array, side_by_side
from . import readers, words
from .readers import share_and_rows
from .readings import Readings
from .scales import Share
from .signal import Signal
from .subjects import ColumnSubject


def _of_measurements(column: ColumnSubject, read: Callable[[Stack], Array]) -> Iterator[Readings]:
    if column.measurements and (sides := column.in_batches(read)):
        yield readers.shares(column.comparison, sides)


def _read_negative(column: ColumnSubject) -> Iterator[Readings]:
    def read(stack: Stack) -> Array:
        return share_and_rows(*(stack.statistics_by_batch[x] for x in ("negatives", "rows")))

    if column.margin and not column.may_cross_zero:
        yield from _of_measurements(column, read)


NEGATIVE = Signal(
    "negative",
    of=ColumnSubject,
    read=_read_negative,
    scale=Share(may_fall=True, gross=2 * GROSS_SHARE),
    says=lambda x: words.share_of_values(x, "negative"),
)


def _zeros(stack: Stack) -> Array:
    return share_and_rows(*(stack.statistics_by_batch[x] for x in ("zeros", "rows")))


def _read_zero(column: ColumnSubject) -> Iterator[Readings]:
    """Also among the few values of a column that moves on, since nothing else watches those."""
    if column.statistics is None or scalars.is_date(column.reference.kind):
        return
    had_none = not column.statistics.theirs["zeros"].any()
    is_watched = column.measurements or (had_none and not column.bins_apply)
    if is_watched and (sides := column.in_batches(_zeros)):
        yield readers.shares(column.comparison, sides)


ZERO = Signal(
    "zero",
    of=ColumnSubject,
    read=_read_zero,
    scale=Share(may_fall=True, gross=2 * GROSS_SHARE),
    says=lambda x: words.share_of_values(x, "0"),
)


def _infinities(stack: Stack) -> Array:
    statistics = stack.statistics_by_batch
    return share_and_rows(statistics["infinities"].sum(axis=1), statistics["rows"])


def _read_infinite(column: ColumnSubject) -> Iterator[Readings]:
    has_any = column.statistics is not None and column.statistics.ours["infinities"].any()
    if has_any and (sides := column.in_batches(_infinities)):
        yield readers.shares(column.comparison, sides)


INFINITE = Signal(
    "extreme",
    of=ColumnSubject,
    read=_read_infinite,
    scale=Share(gross=GROSS_SHARE),
    says=lambda x: words.share_of_values(x, "infinite"),
    value=lambda *_: "infinite",
)


def _at_greatest(stack: Stack) -> Array:
    """One row is always the greatest, and so is a batch's only value."""
    statistics = stack.statistics_by_batch
    more = stack.of_each_batch(lambda numbers: numbers.at_greatest - 1)
    varies = statistics["least"] < statistics["greatest"]
    return share_and_rows(more * varies, statistics["rows"] * varies)


def _read_cap(column: ColumnSubject) -> Iterator[Readings]:
    """A common price is the greatest on a day that sold nothing dearer, and that is no cap."""
    for readings in _of_measurements(column, _at_greatest):
        assert column.stacks
        history, table = column.stacks[1].sketch, readings.table
        batches = {row: numbers for row, _, numbers in column.numbers()}
        for at in (table["observed"] > 0).nonzero()[0].tolist():
            greatest = batches[table["row"][at]].greatest
            is_that_value = (history.highs == greatest) & (history.shifts == 0)
            usual = history.counts[is_that_value].sum() / history.counts.sum()
            table["excused"][at] = table["observed"][at] <= 2 * usual
        yield readings


CAP = Signal(
    "cap",
    of=ColumnSubject,
    read=_read_cap,
    scale=Share(least_rows=REPEATED_ROWS),
    says=lambda x: words.share_of_values(x, "equal to the greatest, as under a cap"),
)

_ROUND = ("whole numbers", "multiples of ten")


def _round_values(stack: Stack) -> Array:
    """Both kinds, among the values that aren't 0. A value tells no more for being repeated."""
    rows, zeros = (stack.statistics_by_batch[x][:, np.newaxis] for x in ("rows", "zeros"))
    fractions = stack.of_each_batch(lambda numbers: numbers.fractions)
    tens = stack.of_each_batch(lambda numbers: numbers.tens)
    round_rows = side_by_side(rows[:, 0] - fractions, tens)
    return share_and_rows(round_rows - zeros, rows - zeros, stack.distinct[:, np.newaxis])


def _read_rounding(column: ColumnSubject) -> Iterator[Readings]:
    if not column.measurements or column.stacks is None or column.stacks[1].kind != scalars.NUMBER:
        return
    if sides := column.in_batches(_round_values):
        each, kinds = sides.by_kind()
        yield readers.shares(column.comparison, each, bin=kinds)


ROUNDING = Signal(
    "rounding",
    of=ColumnSubject,
    read=_read_rounding,
    scale=Share(least_change=ROUNDING_CHANGE, may_fall=True),
    says=lambda x: words.share_of_values(x, _ROUND[x.bin]),
    value=lambda x, _: _ROUND[x.bin],
)


def _repeated(stack: Stack) -> Array:
    return share_and_rows(stack.repeats[:, -1], stack.repeats.sum(axis=1))


def _is_unique(column: ColumnSubject) -> bool:
    """Whether the values of its history's batches hardly ever repeat."""
    if column.reference.stack is None:
        return False
    share, rows = median(_repeated(column.reference.stack))
    return bool(share <= UNIQUE and rows >= KEPT_ROWS)


def is_id(column: ColumnSubject) -> bool:
    return isinstance(column.reference.moves, Trend) and _is_unique(column)


def _read_unique(column: ColumnSubject) -> Iterator[Readings]:
    if (sides := column.in_batches(_repeated)) and _is_unique(column):
        readings = readers.shares(column.comparison, sides)
        # Among more rows, a greater share of values meet by chance.
        assert column.history
        rows = np.array([batch.rows.sum() for batch in column.summaries.values()])
        growth = rows / np.median(column.history.rows.sum(axis=1))
        by_chance = growth * median(sides.theirs[..., 0])
        readings.table["excused"] = readings.table["observed"] < ODDS * by_chance
        yield readings


UNIQUE_VALUES = Signal(
    "unique",
    of=ColumnSubject,
    read=_read_unique,
    scale=Share(gross=GROSS_SHARE),
    says=lambda x: words.share_of_values(x, "repeats of another"),
)
