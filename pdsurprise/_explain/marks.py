"""The rows that show a failed signal: the nulls, the zeros, or those in the bins that rose."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .._align import Comparison
from .._bins.auxiliary import Formats, Shapes, characters_and_lengths
from .._bins.axes import Role
from .._constants import HALF_ROW
from .._signals import words
from .._signals.signal import Reading
from .._summaries.labels import format_of
from .._values import scalars
from .._values.column import Column, Labels, floats_or_nan
from .._values.kernels import Array


class Marks(NamedTuple):
    of: Callable[[Column], Array]
    """Whether each row is marked."""
    usual: float
    """The share of rows that would be marked without a fault."""
    follows_size: bool = False
    """Whether a fault in all the rows would mark only the large ones, and so only some segments."""
    is_a_shift: bool = False
    """Whether some rows are marked by nature, as dear goods fill the highest bin."""


def marks_for(alarm: Reading | None, bins: Comparison) -> Iterator[Marks]:
    """The signal's own, if single rows show it, and then those of the column's `bins` that rose."""
    if alarm and isinstance(alarm.comparison.axis, Shapes | Formats):
        yield from (Marks(x.of, x.usual) for x in _in_risen_bins(alarm.comparison))
        return
    if alarm and (marks := _own_marks(alarm)):
        yield marks
        if not marks.follows_size:
            return
    yield from _in_risen_bins(bins)


def _own_marks(alarm: Reading) -> Marks | None:
    name = alarm.signal.name
    if name == "extreme" and not alarm.is_share:
        return Marks(lambda x: alarm.signal.way * (floats_or_nan(x) - alarm.expected) > 0, 0, True)
    if not alarm.is_share or (shows := _SHOWN_BY.get(name)) is None:
        return None
    if alarm.change > 0:
        # The reference's commonest value may be another, so this one's own share isn't known.
        usual = 0 if name == "commonest" else alarm.expected
        return Marks(lambda x: shows(alarm, x), usual, name in ("far", "negative"))
    if name in ("nulls", "text", "rounding"):  # which are as telling when they fall
        return Marks(lambda x: ~shows(alarm, x) & x.is_present(), 1 - alarm.expected)
    return None


def _has_characters(alarm: Reading, column: Column) -> Array:
    labels = column.as_labels()
    characters, _ = characters_and_lengths([*map(scalars.text, labels.labels)])
    return labels.spread(characters >> alarm.bin & 1, 0) > 0


def _is_commonest(alarm: Reading, column: Column) -> Array:
    top = [value for value, _ in words.top_labels(alarm.comparison, alarm.row)[:1]]
    if top and scalars.has_order(column.kind):  # a million floats are slow to make labels
        return np.isclose(floats_or_nan(column), float(scalars.to_number(top[0])), 1e-12, 0)
    labels = column.as_labels()
    return labels.spread(np.array([label in top for label in labels.labels], bool), 0) > 0


def _in_bins(*roles: int) -> Callable[[Reading, Column], Array]:
    def shows(alarm: Reading, column: Column) -> Array:
        axis = alarm.comparison.axis_at(0)
        return np.isin(axis.roles(), roles)[axis.index(column)]

    return shows


_SHOWN_BY: dict[str, Callable[[Reading, Column], Array]] = {
    "nulls": lambda _, column: ~column.is_present(),
    "zero": lambda _, column: floats_or_nan(column) == 0,
    "negative": lambda _, column: floats_or_nan(column) < 0,
    "rounding": lambda x, column: floats_or_nan(column) % (1, 10)[x.bin] == 0,
    "value": lambda x, column: x.comparison.axis_at(0).index(column) == x.bin,
    "text": _has_characters,
    "commonest": _is_commonest,
    "unseen": _in_bins(Role.UNSEEN, Role.RARE),
    "far": _in_bins(Role.FAR),
}


def _in_risen_bins(comparison: Comparison) -> Iterator[Marks]:
    """The bins that rose most, as many of them as best tell the two sides apart."""
    from scipy.special import rel_entr

    axis = comparison.axis_at(0)
    observed, reference, n, m = (side[0] for side in comparison.pair)
    ours = observed / observed.sum()
    theirs = np.maximum(reference / reference.sum(), HALF_ROW / min(n, m) * (reference == 0))
    ranked = np.argsort(-ours / theirs, kind="stable")
    p, q = ours[ranked].cumsum().clip(max=1), theirs[ranked].cumsum().clip(max=1)
    apart = np.where(p > q, rel_entr(p, q) + rel_entr(1 - p, 1 - q), 0)
    if not apart.any():
        return
    best = int(apart.argmax())
    has_risen = np.isin(np.arange(len(ours)), ranked[: best + 1])

    def of(column: Column) -> Array:
        if not isinstance(axis, Formats):
            return has_risen[axis.index(column)]
        labels = column.as_labels()
        formats = [format_of(scalars.text(label)) for label in labels.labels]
        return has_risen[axis.index(Labels(scalars.TEXT, formats, labels.codes))]

    yield Marks(
        of,
        float((reference / reference.sum())[has_risen].sum()),
        follows_size=True,
        is_a_shift=True,
    )
