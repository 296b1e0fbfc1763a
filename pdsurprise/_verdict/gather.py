"""Gather the signals of one call: those of each column, of the segments and of the batch."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._align import Comparison, Layout, Pool
from .._bins.axes import Axis, Role
from .._bins.histogram import Keys
from .._bins.measures import Pair
from .._constants import LEAST_SLICES, ODDS, THRESHOLD
from .._reference.expected import CALENDAR_PARTS, COMMONEST, ERA, PART, SHAPES, Reference
from .._sources.across import CLOCK, REPEATS
from .._sources.plan import VALUES
from .._values import scalars
from .._values.column import Numbers
from .._values.kernels import Array
from . import batch, signals
from .rule import Rule
from .signals import BATCH, SEGMENTS, Block, Signal, block
from .usual import Past


@dataclass(slots=True)
class Subject:
    """A comparison each of whose groups gets a finding."""

    comparison: Comparison
    first: int
    """The number of its first finding."""
    given: float | None
    """The user's threshold."""
    note: str
    listed: bool
    """Whether the table always lists it. A column over all its segments or slices is not."""


class Evidence:
    """Signals in blocks, each from one comparison, so that they can all be decided at once."""

    def __init__(self, layout: Layout, rule: Rule, names: list[Hashable]) -> None:
        self._layout, self._rule = layout, rule
        self.subjects: list[Subject] = []
        self.sources: list[Comparison] = []
        self.blocks: list[Array] = []
        self.pasts: list[Past] = []
        self.scored: list[tuple[Pair, Pair]] = []
        """For the blocks that are a PSI, the pair to score and the pair to test."""
        self._findings = self._with_past = 0

        pools = layout.pools()
        overlaps = self._of_segments(pools) if names and layout.expected.sizes else {}
        for name in names:
            self._of_column(name, pools, overlaps)
        self._of_batch(*next(iter(pools.items())))

    def _add(self, subject: Subject | int, comparison: Comparison, found: Block) -> Array:
        table, past = found
        table["source"] = len(self.sources)
        if isinstance(subject, Subject):
            table["finding"], table["binding"] = subject.first + table["row"], subject.given is None
        else:
            table["finding"], table["binding"] = subject, True
        if past is not None:
            table["past"][table["past"] >= 0] += self._with_past
            self._with_past += past.values.shape[1]
            self.pasts.append(past)
        self.sources.append(comparison)
        self.blocks.append(table)
        return table

    def _score(
        self, subject: Subject | int, signal: Signal, comparison: Comparison, roles: Array
    ) -> None:
        """The PSI of a column itself, or among the rows that aren't null of another view."""
        given = subject.given if isinstance(subject, Subject) and signal == Signal.PSI else None
        if signal != Signal.PSI:
            comparison = signals.among(comparison, roles != Role.MISSING)
        if given is not None:
            comparison = replace(comparison, past=None)
        found = signals.psi(signal, comparison, THRESHOLD if given is None else given)
        self._add(subject, comparison, found)["binding"] |= signal == Signal.PSI
        self.scored.append((comparison.pair, signals.tested(comparison, roles)))

    def _subject(
        self, comparison: Comparison, given: float | None, note: str, *, listed: bool
    ) -> Subject:
        subject = Subject(comparison, self._findings, given, note, listed)
        self.subjects.append(subject)
        self._findings += len(comparison.keys)
        roles = signals.roles_of(comparison)
        self._score(subject, Signal.PSI, comparison, roles)
        self._add(subject, comparison, signals.shares(comparison, roles))
        if rest := signals.others(comparison, roles):
            self._score(subject, Signal.OTHERS, rest, roles)
        return subject

    def _of_column(
        self, name: Hashable, pools: Mapping[Pool, Keys], overlaps: Mapping[Pool, Array]
    ) -> None:
        layout, given = self._layout, self._rule.given(name)
        reference = layout.expected.columns[name]
        note = _left_out(reference, layout)
        subject = self._subject(layout.compare(name), given, note, listed=True)
        for pool, keys in pools.items():
            if keys is not layout.keys:
                subject = self._subject(
                    layout.pooled(name, VALUES, pool, keys), given, note, listed=False
                )
            for view in (x for x in (COMMONEST, SHAPES, ERA, CLOCK, PART) if x in reference.views):
                found = layout.pooled(name, view, pool, keys)
                if view == COMMONEST:
                    self._add(subject, found, signals.commonest(found, overlaps.get(pool)))
                elif view == ERA:
                    self._add(
                        subject, found, signals.shares(found, signals.roles_of(found), Signal.FAR)
                    )
                elif view == PART:
                    self._add(subject, found, self._off_calendar(found, reference.calendar_parts))
                elif view == SHAPES:
                    self._score(subject, Signal.SHAPES, found, signals.roles_of(found))
                elif found.past is not None:
                    self._score(subject, Signal.TIME_OF_DAY, found, signals.roles_of(found))

    def _off_calendar(self, comparison: Comparison, parts: list[str]) -> Block:
        """The share of values that are neither the history's nor that part of the batch's dates.

        So a column that was 1 throughout January only by chance is still watched.
        """
        observed, reference, _, m = comparison.pair
        axis = comparison.axis_at(0)
        values = np.concatenate([CALENDAR_PARTS[part] for part in parts])
        if hours := self._layout.counts.hours:
            days = np.unique(np.array(list(hours), "M8[h]").astype("M8[D]"))
            values = np.array([getattr(pd.Timestamp(day), part) for day in days for part in parts])
        allowed = reference[0] > 0
        allowed[axis.index(Numbers(scalars.NUMBER, values))] = True
        present = observed[:, : axis.missing].sum(axis=1)
        rows, off = present.nonzero()[0], (observed * ~allowed)[:, : axis.missing].sum(axis=1)
        return block(
            Signal.CALENDAR, rows, observed=off[rows] / present[rows], n=present[rows], m=m[rows]
        ), None

    def _of_segments(self, pools: Mapping[Pool, Keys]) -> dict[Pool, Array]:
        """The mix of the segments, and their coming and going. Gives how far the mixes overlap."""
        layout, overlaps = self._layout, {}
        by, (ours, theirs) = layout.expected.by, layout.sizes
        total = sum(layout.expected.sizes.values())
        singles = sum(size < 1.5 for size in layout.expected.sizes.values()) / total
        for number, (pool, keys) in enumerate(pools.items()):
            mix, homes = layout.mix(pool, keys), layout.homes(pool, keys)
            given = self._rule.given(mix.column, *by)
            subject = self._subject(mix, given, "the mix of the segments", listed=not number)
            observed, reference, n, _ = mix.pair
            overlaps[pool] = np.minimum(observed / n[:, np.newaxis], reference / total).sum(axis=1)

            new = np.bincount(homes[theirs == 0], ours[theirs == 0], len(keys)) / n
            table = block(
                Signal.UNCOMPARED, np.arange(len(n)), observed=new, expected=singles, n=n, m=total
            )
            self._add(subject, mix, (table, None))["binding"] = True
            if not number:
                rows = (((ours > 0) != (theirs > 0)) & (homes >= 0)).nonzero()[0]
                beside = n[homes[rows]]
                shares = {"observed": ours[rows] / beside, "expected": theirs[rows] / total}
                table = block(Signal.SEGMENT, rows, **shares, n=beside, m=total)
                self._usual_segments(table)
                self._add(subject, replace(mix, keys=layout.keys), (table, None))["finding"] = (
                    SEGMENTS
                )
        return overlaps

    def _usual_segments(self, table: Array) -> None:
        """A segment may be absent if it has been before, and new if others came for one slice."""
        layout, history = self._layout, self._layout.expected.history
        if history is None or (past := layout.past(history.rows)) is None:
            return
        shares, depth = past / past.sum(axis=1, keepdims=True), len(layout.expected.by)
        least = dict(zip(layout.expected.sizes, shares.min(axis=0).tolist(), strict=True))
        table["low"] = [least.get(layout.keys[row][:depth], 0) for row in table["row"]]
        table["high"] = ODDS * shares[:, (past > 0).sum(axis=0) == 1].max(initial=0)

    def _of_batch(self, pool: Pool, keys: Keys) -> None:
        if not keys:  # a calendar has no slices if there are no rows
            return
        layout = self._layout
        if found := batch.rows(layout, pool, keys):
            self._add(BATCH, *found)
        if repeats := batch.against_history(layout, REPEATS, pool, keys):
            # Where some rows repeat by nature, it shows more in how many of the distinct ones do.
            for of, among in ((2, 3), (0, 2)):
                self._add(BATCH, repeats, signals.share(Signal.REPEATS, repeats, of, among))
        clock = batch.against_history(layout, CLOCK, pool, keys)
        if clock and clock.column not in layout.expected.columns:
            self._score(BATCH, Signal.TIME_OF_DAY, clock, signals.roles_of(clock))
        by_column = self._rule.threshold if isinstance(self._rule.threshold, Mapping) else {}
        for comparison, pair in batch.related(layout, pool, keys):
            waived = comparison.column in by_column or comparison.partner in by_column
            self._add(BATCH, comparison, pair)["binding"] = not waived


def _left_out(reference: Reference, layout: Layout) -> str:
    """What the comparison of a column leaves out."""
    history, notes = layout.expected.history, []
    if reference.nulls_only and reference.moves:
        what = {"rises": "like a counter", "labels": "to new labels"}
        how = what.get(reference.moves, "with the calendar")
        notes.append(f"moves on {how}, so its share of nulls is compared, but not its values")
    elif reference.nulls_only and CLOCK in reference.views:
        notes.append("dates move on, so only their nulls, far values and time of day are compared")
    elif reference.nulls_only:
        notes.append("dates move on, so only the share of nulls and of far values is compared")
    if (
        not reference.exact
        and not reference.slices
        and reference.kind
        and not {COMMONEST, ERA} & set(reference.views)
    ):
        notes.append("the reference was saved by 0.1, so some signals are skipped: make it again")
    if (weighing := layout.expected.weighing) and layout.weighed != layout.expected.weighed:
        notes.append(
            f"{weighing.argument} applies only to the {'data' if layout.weighed else 'reference'}"
        )
    if history and history.usable is None:
        slices = scalars.counted(len(history.labels), "slice")
        notes.append(
            f"the history has {slices}, too few to tell what is usual: it needs {LEAST_SLICES}"
        )
    elif history and not reference.nulls_only and _has_outgrown(reference):
        notes.append("the history has outgrown its bins: make the Profile again from recent rows")
    return "; ".join(notes)


def _has_outgrown(reference: Reference) -> bool:
    whole = reference.whole
    assert isinstance(whole.axis, Axis)
    roles, counts = whole.axis.roles(), whole.counts.sum(axis=0)
    lost = roles == Role.FAR if reference.kind else roles != Role.MISSING
    return bool(2 * counts[lost].sum() > counts[:-1].sum())
