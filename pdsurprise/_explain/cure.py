"""Whether a column would be rid of its fault without some rows. Only then are they to blame."""

from collections.abc import Callable, Sequence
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
from .._verdict.marks import marks_of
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
        nulls = [alarm for alarm in self._alarms if alarm.signal is NULLS]
        self.lead = plainest(nulls or self._alarms) if self._alarms else None
        """The signal that its message starts with."""
        self.marks = None
        if self.lead:
            name = finding.column
            self.marks = marks_of(self.lead, frame.read(name, frame.values(name), per_row=True))

    @cached_property
    def drift(self) -> ColumnDrift:
        return self._make_drift()

    def is_cured_without(self, suspects: Suspects) -> bool:
        is_left = ~np.isin(suspects.key.codes, suspects.places)
        if not is_left.any() or sum(cause.share for cause in suspects.causes) > MOST_ROWS:
            return False
        if self._has_a_value_of_few_rows(suspects):
            return False
        if self.lead is None or self.lead.signal is PSI:
            return self._has_lost_its_psi(suspects)
        if self.marks is not None and not self.marks.follows_size:
            alarms = self._wider(self.lead)
        else:  # only large values may show the fault, and the other signals tell of the small ones
            alarms = [alarm for alarm in self._alarms if alarm.signal is not PSI]
            if len(alarms) < len(self._alarms) and not self._has_lost_its_psi(suspects):
                return False
        after = _read_again(self._finding, self._frame, is_left, self._layout)
        return all(_is_mended(x, after.get((x.rank, x.reading.bin))) for x in alarms)

    def _has_a_value_of_few_rows(self, suspects: Suspects) -> bool:
        """However much they weigh."""
        weighing = self._frame.weighing
        if weighing is None or weighing.counts or suspects.key.timed:
            return False
        rows = np.bincount(suspects.key.codes, minlength=len(suspects.key.values))[suspects.places]
        return bool(((rows > 0) & (rows < GUILTY_ROWS)).any())

    def _wider(self, lead: Judged) -> list[Judged]:
        """The lead, and any share with a far wider fault. The others move with the mix."""
        shares = [alarm for alarm in self._alarms if isinstance(alarm.signal.scale, Share)]
        if not isinstance(lead.signal.scale, Share):
            return [lead]
        return [lead, *(x for x in shares if abs(x.change) > 2 * abs(lead.change))]

    def _has_lost_its_psi(self, suspects: Suspects) -> bool:
        finding, rest = self._finding, self.drift.without(suspects)
        left = rest.psi()[0]
        if self.marks is not None and rest.p_value()[0] >= ALPHA:  # as it may be in few rows
            return True
        usual = max(
            (np.nan_to_num(x.reading.most) for x in self._alarms if x.signal is PSI), default=0
        )
        is_lower = left - usual <= EXCESS_LEFT * (finding.psi - usual)
        return bool(is_lower and (finding.passed or left <= finding.threshold))


def _read_again(
    finding: Finding, frame: Columns, is_left: Array, layout: Layout
) -> dict[tuple[int, int], Judged]:
    """The column's signals in the rows that are left, by their rank and bin."""
    name, expected = finding.column, layout.expected
    expected = replace(expected, columns={name: expected.columns[name]}, relations=(), watch=())
    rest = Frame(frame.series(name)[is_left], "data")
    if frame.weights is not None:
        rest.weighing, rest.weights = frame.weighing, frame.weights[is_left]
    plan = expected.plan(None, for_verdict=True)
    if plan.summary:
        plan = plan._replace(summary=plan.summary._replace(hashed=()))
    counts = rest.count(plan)
    arrival = layout.observed.arrivals.get(())
    key = arrival and (arrival.summary.date or arrival.summary.key)
    expected, observed = observe(expected, counts, None, key)
    if counts.errors:
        return {}
    again = Layout(expected, None, counts, observed, weighed=layout.weighed)
    subjects = list_subjects(again, Rule(), [name])[:1]
    evidence = decide.read(again, subjects)
    decide.excuse_chance(evidence, subjects, None)
    return {(x.rank, x.reading.bin): x for x in evidence.worst_first(only_moved=False)}


def _is_mended(before: Judged, after: Judged | None) -> bool:
    if after is None:  # there is nothing of the kind any more
        return True
    excess, left = _excess(before, before), _excess(after, before)
    if left * excess <= 0:
        return True
    return after.passed and abs(left) <= EXCESS_LEFT * abs(excess)


def _excess(judged: Judged, first: Judged) -> float:
    """How far it lies from what the `first` reading expected: for an amount, as a factor."""
    observed, reading = judged.reading.observed, first.reading
    usual = reading.expected
    if isinstance(first.signal.scale, Divergence):
        usual = np.nan_to_num(reading.most)
    elif not np.isnan(reading.most):
        usual = np.clip(reading.observed, reading.least, reading.most)
    if (
        isinstance(first.signal.scale, Amount | Bound)
        and observed * usual > 0 < reading.observed * usual
    ):
        return float(np.log(observed / usual))
    return float(observed - usual)
