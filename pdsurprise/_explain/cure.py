"""Whether a column would be rid of its fault without some rows. Only then are they to blame."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._align import Layout
from .._constants import ALPHA, EXCESS_LEFT, GUILTY_ROWS, MOST_ROWS
from .._reference.observe import observe
from .._signals.columns import NULLS, PSI
from .._signals.scales import Amount, Bound, Divergence, Share
from .._sources.columns import Columns
from .._sources.frames import Frame
from .._values.kernels import Array
from .._verdict import decide
from .._verdict.findings import Finding, Judged, plainest
from .._verdict.marks import Marks, marks_of
from .._verdict.rule import Rule
from .._verdict.subjects import list_subjects
from .causes import ColumnDrift
from .suspects import Suspects


class Trial:
    """One column's fault. Without a failed signal, that is its PSI."""

    def __init__(
        self,
        finding: Finding,
        alarms: Sequence[Judged],
        frame: Columns,
        layout: Layout,
        drift: Callable[[], ColumnDrift],
    ) -> None:
        self._finding = finding
        self._frame = frame
        self._layout = layout
        self._make_drift = drift
        self._alarms = alarms
        self.lead = _lead(alarms)
        """The signal that its message starts with."""
        self.is_of_nulls = self.lead is not None and self.lead.signal is NULLS

    @cached_property
    def marks(self) -> Marks | None:
        """The rows that show the fault, if single rows do."""
        if self.lead is None:
            return None
        name = self._finding.column
        return marks_of(self.lead, self._frame.read(name, self._frame.values(name), per_row=True))

    @cached_property
    def drift(self) -> ColumnDrift:
        return self._make_drift()

    def is_cured_without(self, suspects: Suspects) -> bool:
        if not self._is_a_segment(suspects):
            return False
        if self.lead is None or self.lead.signal is PSI:
            return self._has_lost_its_psi(suspects)

        if self.marks is not None and not self.marks.follows_size:
            alarms = self._lead_and_wider(self.lead)
        else:  # only large values may show the fault, and the other signals tell of the small ones
            alarms = [alarm for alarm in self._alarms if alarm.signal is not PSI]
            has_psi_failed = len(alarms) < len(self._alarms)
            if has_psi_failed and not self._has_lost_its_psi(suspects):
                return False
        is_left = suspects.is_other_value()[suspects.key.codes]
        after = _read_again(self._finding.column, self._frame, is_left, self._layout)
        return all(_is_mended(x, after.get((x.rank, x.reading.bin))) for x in alarms)

    def _is_a_segment(self, suspects: Suspects) -> bool:
        """Whether they are neither most of the rows, nor too few to be a segment."""
        if not suspects.key.sizes[suspects.is_other_value()].any():
            return False
        if sum(cause.share for cause in suspects.causes) > MOST_ROWS:
            return False
        return not self._has_a_value_of_few_rows(suspects)

    def _has_a_value_of_few_rows(self, suspects: Suspects) -> bool:
        """However much they weigh."""
        weighing = self._frame.weighing
        if weighing is None or weighing.counts or suspects.key.timed:
            return False
        rows = suspects.key.sizes[suspects.places]
        return bool(((rows > 0) & (rows < GUILTY_ROWS)).any())

    def _lead_and_wider(self, lead: Judged) -> list[Judged]:
        """The lead, and any share with a far wider fault. The others move with the mix."""
        if not isinstance(lead.signal.scale, Share):
            return [lead]
        shares = [alarm for alarm in self._alarms if isinstance(alarm.signal.scale, Share)]
        return [lead, *(x for x in shares if abs(x.change) > 2 * abs(lead.change))]

    def _has_lost_its_psi(self, suspects: Suspects) -> bool:
        rest = self.drift.without(suspects)
        if self.marks is not None and rest.p_value()[0] >= ALPHA:  # as it may be in few rows
            return True
        finding = self._finding
        left = rest.psi()[0]
        usual = max((_usual_psi(x) for x in self._alarms if x.signal is PSI), default=0)
        is_lower = left - usual <= EXCESS_LEFT * (finding.psi - usual)
        return bool(is_lower and (finding.passed or left <= finding.threshold))


def _lead(alarms: Sequence[Judged]) -> Judged | None:
    if not alarms:
        return None
    nulls = [alarm for alarm in alarms if alarm.signal is NULLS]
    return plainest(nulls or alarms)


def _read_again(
    name: Hashable, frame: Columns, is_left: Array, layout: Layout
) -> dict[tuple[int, int], Judged]:
    """The column's signals in the rows that are left, by their rank and bin."""
    rest = Frame(frame.series(name)[is_left], "data")
    if frame.weights is not None:
        rest.weighing = frame.weighing
        rest.weights = frame.weights[is_left]
    again = _line_up(name, rest, layout)
    if again is None:
        return {}
    subjects = list_subjects(again, Rule(), [name])[:1]  # the column, and not the batch
    evidence = decide.read(again, subjects)
    decide.excuse_chance(evidence, subjects, None)
    return {(x.rank, x.reading.bin): x for x in evidence.worst_first(only_moved=False)}


def _line_up(name: Hashable, rest: Frame, layout: Layout) -> Layout | None:
    """Some rows of one column in the place of the whole batch; None if they can't be counted."""
    column = layout.expected.columns[name]
    expected = replace(layout.expected, columns={name: column}, relations=(), watch=())
    plan = expected.plan(None, for_verdict=True)
    if plan.summary:  # one column can't tell whether a row repeats
        plan = plan._replace(summary=plan.summary._replace(hashed=()))
    counts = rest.count(plan)

    # The rest has no column of keys, and must still be judged as of the batch's date.
    key = None
    if arrival := layout.observed.arrivals.get(()):
        key = arrival.summary.date or arrival.summary.key
    expected, observed = observe(expected, counts, None, key)
    if counts.errors:
        return None
    return Layout(expected, None, counts, observed, weighed=layout.weighed)


def _is_mended(before: Judged, after: Judged | None) -> bool:
    if after is None:  # there is nothing of the kind any more
        return True
    excess = _excess(before.reading.observed, before)
    left = _excess(after.reading.observed, before)
    if left * excess <= 0:  # it has come back all the way, or further
        return True
    return after.passed and abs(left) <= EXCESS_LEFT * abs(excess)


def _excess(value: float, alarm: Judged) -> float:
    """How far a value lies from what was usual for the alarm: for an amount, as a log factor."""
    usual = _usual(alarm)
    have_one_sign = value * usual > 0 and alarm.reading.observed * usual > 0
    if isinstance(alarm.signal.scale, Amount | Bound) and have_one_sign:
        return float(np.log(value / usual))
    return float(value - usual)


def _usual(alarm: Judged) -> float:
    """With a history, the end of the usual range that is nearest to what was observed."""
    reading = alarm.reading
    if isinstance(alarm.signal.scale, Divergence):
        return _usual_psi(alarm)
    if np.isnan(reading.most):
        return reading.expected
    return float(np.clip(reading.observed, reading.least, reading.most))


def _usual_psi(alarm: Judged) -> float:
    """The most that is usual in a history, and 0 without one."""
    return float(np.nan_to_num(alarm.reading.most))
