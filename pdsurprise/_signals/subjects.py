"""What signals are read from: a column, the mix of the segments, or the batch as a whole."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from .._align import Comparison, Layout, Margin
from .._bins.axes import Axis, Role, watched
from .._bins.histogram import Keys, by_bin, find
from .._bins.measures import Pair, score
from .._history.history import History
from .._history.moving import DatePart, Trend
from .._history.pairs import MeasuredPairs
from .._history.stack import Stack
from .._history.statistics import (
    Lately,
    blank,
    usual_infinities,
    wanders_near_zero,
    with_infinities,
)
from .._reference.expected import EACH_CODE, ExpectedColumn
from .._reference.observe import Arrival
from .._summaries.batch import BatchSummary
from .._summaries.numbers import NumberSummary
from .._values import scalars
from .._values.kernels import Array


class Sides(NamedTuple):
    """Something of each group that is one batch or a segment of one, and the same of a history."""

    rows: Array
    """Those groups."""
    ours: Array
    theirs: Array
    """By slice and series. There is a series for each segment, or one for all."""
    series: Array
    """That of each group."""
    kinds: int = 1
    """How many series each segment has."""

    def read(self, how: Callable[[Array], Array]) -> "Sides":
        """The same part of both sides."""
        return Sides(self.rows, how(self.ours), how(self.theirs), self.series, self.kinds)

    def by_kind(self) -> tuple["Sides", Array]:
        """Several figures at once, such as three bands, from the last axis but one.

        Each gets a group and a series of its own. Also gives which of them each new group is.
        """
        slices, segments, kinds, _ = self.theirs.shape
        kind, group = np.divmod(np.arange(kinds * len(self.rows)), max(len(self.rows), 1))
        theirs = self.theirs.reshape(slices, segments * kinds, -1)
        series = self.series[group] * kinds + kind
        return Sides(self.rows[group], self.ours[group, kind], theirs, series, kinds), kind


@dataclass
class Subject:
    layout: Layout
    threshold: float | None
    """The user's, which is then the whole verdict."""

    @property
    def history(self) -> History | None:
        return self.layout.expected.history

    def is_waived(self, comparison: Comparison) -> bool:
        return self.threshold is not None


@dataclass
class BinnedSubject(Subject):
    """Two sides in the same bins. Each of its groups gets a finding."""

    comparison: Comparison
    note: str
    listed: bool
    """Whether the table always lists it. A column over all its segments or slices is not."""
    with_nulls: Comparison | None = field(default=None, kw_only=True)
    """The comparison as it was, if its nulls are left out."""

    def without_nulls(self) -> Self:
        comparison = self.comparison
        kept = self.roles != Role.MISSING
        past, whole, tested = comparison.past, comparison.whole, comparison.tested
        if past is not None:
            past = past * kept[comparison.in_history[1]]
        if whole is not None:
            whole = whole * kept[0]
        pair = comparison.pair.among(kept)
        if tested is not None and (comparison.pair.observed * ~kept).any():
            tested = pair
        less = replace(comparison, pair=pair, tested=tested, past=past, whole=whole)
        return replace(self, comparison=less, with_nulls=comparison)

    def against_nearest_era(self) -> Self:
        """A threshold has no forecast to follow an accepted change, so its reference does."""
        comparison, history = self.comparison, self.history
        if self.threshold is None or history is None or comparison.past is None or not history.eras:
            return self
        segments = comparison.in_history[0]
        observed, reference, n, _ = comparison.pair
        is_known = (segments >= 0)[:, np.newaxis]
        references = [reference]
        references += [
            comparison.past[era].sum(axis=0)[segments] * is_known for era in history.eras
        ]
        scores = score([Pair.of(observed, each) for each in references], "psi")[0]
        nearest = np.nan_to_num(scores.reshape(len(references), -1), nan=np.inf).argmin(axis=0)
        chosen = np.array(references)[nearest, np.arange(len(nearest))]
        pair = Pair(observed, chosen, n, chosen.sum(axis=1))
        return replace(self, comparison=replace(comparison, pair=pair))

    def has_both_sides(self, row: int) -> bool:
        _, _, n, m = (self.with_nulls or self.comparison).pair
        return bool(n[row] and m[row])

    @cached_property
    def roles(self) -> Array:
        return roles_of(self.comparison)

    @cached_property
    def watched(self) -> tuple[Array, Array]:
        """The bins whose shares are judged one by one, and that of a dominant value."""
        return watched(self.roles, self.comparison.pair.reference)

    @property
    def bins_apply(self) -> bool:
        """Whether its values are expected to fall into the reference's bins as they did."""
        return True


@dataclass
class ColumnSubject(BinnedSubject):
    reference: ExpectedColumn
    margin: Margin | None = None
    """How its groups take all the segments together. None, if they are single segments."""
    overlap: Array | None = None
    """For each group, the share of the reference's mix of segments that it has too."""

    def binning(self, binning: str) -> Comparison | None:
        """The column counted in another way than on its own bins, if the reference has that."""
        if self.margin is None or binning not in self.reference.binnings:
            return None
        return self.layout.pooled(
            self.comparison.column, binning, self.margin, self.comparison.keys
        )

    @cached_property
    def codes(self) -> Comparison | None:
        """The binning of each code. Unlike the others, it is read in single segments too."""
        if self.margin is not None or EACH_CODE not in self.reference.binnings:
            return self.binning(EACH_CODE)
        name = self.comparison.column
        was_counted = EACH_CODE in self.layout.counts.columns.get(name, ())
        return self.layout.in_segments(name, EACH_CODE) if was_counted else None

    @property
    def bins_apply(self) -> bool:
        return self.reference.nulls_only or self.reference.moves is None

    def numbers(self) -> Iterator[tuple[int, BatchSummary, NumberSummary]]:
        """Each group that is a whole batch, with its summary and that of this column's numbers."""
        for row, batch in self.summaries.items():
            if isinstance(values := batch.values(self.comparison.column), NumberSummary):
                yield row, batch, values

    @cached_property
    def summaries(self) -> dict[int, BatchSummary]:
        """Against a history, that of each group that is a whole batch."""
        return {} if self.margin is None else _summaries(self.layout, self.comparison.keys)

    @cached_property
    def stacks(self) -> tuple[Stack, Stack] | None:
        """The observed summaries and the history's, if both are of numbers or both of labels."""
        ours, theirs = self.layout.observed.stacks.get(self.comparison.column), self.reference.stack
        if ours is None or theirs is None or None in (ours.kind, theirs.kind):
            return None
        return (ours, theirs) if ours.is_numbers == theirs.is_numbers else None

    def in_batches(self, read: Callable[[Stack], Array]) -> Sides | None:
        """What `read` gives for each batch of a stack, unless the groups are segments."""
        history = self.history
        if history is None or self.stacks is None or not self.summaries:
            return None
        rows, places, series = self._batches
        ours, theirs = map(read, self.stacks)
        theirs = theirs.take(history.usable, axis=0)[:, np.newaxis]
        return Sides(rows, ours.take(places, axis=0), theirs, series)

    @cached_property
    def _batches(self) -> tuple[Array, Array, Array]:
        """The groups that are whole batches, their places in the stack, and their one series."""
        rows = np.array(list(self.summaries))
        return rows, self.layout.arrivals_of(self.comparison.keys)[rows], np.zeros_like(rows)

    @cached_property
    def statistics(self) -> Sides | None:
        """Those of its numbers or times."""
        history = self.history
        if history is None or self.stacks is None or not self.stacks[0].is_numbers:
            return None
        if self.margin is not None:
            return self.in_batches(lambda stack: stack.statistics_by_batch)
        ours, theirs = self.stacks
        keys, depth = self.comparison.keys, len(history.by)
        places = find(keys, ours.groups.keys)
        series = np.array([history.segments.places.get(key[:depth], -1) for key in keys])
        rows = ((places >= 0) & (series >= 0)).nonzero()[0]
        table = blank((len(history.batches), len(history.segments)))
        table[history.groups.batches, history.segment_of_group] = theirs.statistics_by_group
        return Sides(
            rows, ours.statistics_by_group[places[rows]], history.of_usable(table), series[rows]
        )

    @cached_property
    def amounts(self) -> Sides | None:
        """The statistics, unless its numbers are dates or parts of them."""
        moves = self.reference.moves
        is_calendar = isinstance(moves, DatePart) or (
            isinstance(moves, Trend) and moves.starts_over
        )
        if is_calendar or self.stacks is None or scalars.is_date(self.stacks[1].kind):
            return None
        sides = self.statistics
        if sides and (sides.ours["infinities"].any() or sides.theirs["infinities"].any()):
            return sides.read(partial(with_infinities, but_for=usual_infinities(sides.theirs)))
        return sides

    @cached_property
    def measurements(self) -> Sides | None:
        """The same, unless they are a few codes, the share of each of which is watched."""
        if self.stacks and self.amounts and self.stacks[1].has_few_values:
            return None
        return self.amounts

    @cached_property
    def lately(self) -> Lately:
        """For each series of its `amounts`."""
        assert self.amounts
        return Lately.of(self.amounts.theirs)

    @cached_property
    def unit(self) -> Array:
        return self.lately.unit()

    @cached_property
    def may_cross_zero(self) -> bool:
        return self.amounts is not None and wanders_near_zero(self.amounts.theirs)


@dataclass
class Mix(BinnedSubject):
    """The segments themselves, as the values of a column."""

    margin: Margin

    @cached_property
    def overlap(self) -> Array:
        observed, reference, n, _ = self.comparison.pair
        total = sum(self.layout.expected.sizes.values())
        return np.asarray(np.minimum(observed / n[:, np.newaxis], reference / total).sum(axis=1))


@dataclass
class Segments(Subject):
    """The coming and going of segments, which decides the groups that only one side has."""

    mix: Mix


@dataclass
class Batch(Subject):
    """The rows as a whole: one batch or, with `over`, one in each slice."""

    margin: Margin
    keys: Keys
    thresholds: Mapping[Hashable, float | None]
    """The user's, by column."""

    @cached_property
    def summaries(self) -> dict[int, BatchSummary]:
        """Against a history, that of each group that has rows."""
        return _summaries(self.layout, self.keys)

    @cached_property
    def arrivals(self) -> dict[int, Arrival]:
        """Those same groups' batches, with what the call and their rows say of their keys."""
        arrivals = list(self.layout.observed.arrivals.values())
        places = self.layout.arrivals_of(self.keys)
        return {row: arrivals[places[row]] for row in self.summaries}

    @cached_property
    def pairs(self) -> MeasuredPairs:
        """What those batches measured of the pairs among the history's columns."""
        assert self.history
        return MeasuredPairs(self.history.pairs.names, [*self.summaries.values()])

    def is_waived(self, comparison: Comparison) -> bool:
        """A threshold for either column of a pair is its whole verdict."""
        pair = (comparison.column, comparison.partner)
        return comparison.partner is not None and any(name in self.thresholds for name in pair)


def _summaries(layout: Layout, keys: Keys) -> dict[int, BatchSummary]:
    batches = [arrival.summary for arrival in layout.observed.arrivals.values()]
    places = enumerate(layout.arrivals_of(keys).tolist())
    return {row: batches[at] for row, at in places if at >= 0 and len(batches[at].rows)}


def roles_of(comparison: Comparison) -> Array:
    """Each bin's role, in the shape of the counts."""
    roles = np.zeros(comparison.pair.observed.shape, dtype=np.int8)
    found = by_bin(comparison.axis, comparison.keys, _roles)
    if found is not None:
        roles[:, : found.shape[-1]] = found
    return roles


def _roles(axis: Axis) -> Array:
    return axis.roles()
