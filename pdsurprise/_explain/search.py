"""Find the causes of columns' drift, for `explain` and for the message of a failure."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice

import numpy as np
import pandas as pd

from .._align import Layout
from .._bins.axes import Axis, Edges, Role
from .._constants import REPEATED_ROWS
from .._reference.expected import COMMONEST, ExpectedColumn
from .._signals.amounts import LEVEL
from .._signals.auxiliary import COMMONEST_VALUE
from .._signals.bounds import EXTREME
from .._signals.changes import largest_gone, what_is_gone
from .._signals.columns import FAR, NULLS, UNSEEN, VALUE
from .._signals.relations import LONE_NULLS
from .._signals.shares import CAP
from .._sources.columns import Columns
from .._sources.weights import in_effective_rows
from .._values import errors, scalars
from .._values.column import Column, Numbers, exact_array, total, without_nulls
from .._values.scalars import Number
from .._verdict.findings import Cause, Evidence, Finding, Judged
from .causes import ColumnDrift, Side
from .cure import Trial
from .keys import Candidate, candidates
from .marked import find_suspects
from .suspects import MIX, Suspects

_GLANCE = 10_000
_MOST_TRIED = 4  # sets of suspects, each of which costs a check of the column


def _side(frame: Columns, column: Column, axis: Axis, flood: Number | None) -> Side:
    """Rows that hold the `flood` get one more bin."""
    bins = axis.index(column)
    if flood is not None:
        numbers = column.as_numbers()
        bins = np.where(numbers.is_present() & (numbers.array == flood), np.intp(len(axis)), bins)
    return Side(bins, in_effective_rows(frame.weights))


def _flood(column: Column, reference: ExpectedColumn) -> Number | None:
    """A number far commoner than the reference's commonest, such as 0 for a missing price.

    Its bin holds other values too, among which a guilty segment would not stand out.
    """
    binning, some = (
        reference.binnings.get(COMMONEST),
        column.take(slice(None, None, len(column) // _GLANCE + 1)),
    )
    if (
        binning is None
        or not isinstance(axis := reference.whole.axis, Edges)
        or column.kind != scalars.NUMBER
    ):
        return None
    some = without_nulls(some.as_numbers())
    codes, values = pd.factorize(some.array)
    rows = np.bincount(codes, some.weights) * (
        axis.roles()[axis.index(Numbers(some.kind, values))] == Role.RANGE
    )
    theirs = binning.counts[0, 0] / max(binning.counts[0, :-1].sum(), 1)
    if not rows.any() or rows.max() < max(2 * theirs * total(some), REPEATED_ROWS):
        return None
    flood: Number = values.tolist()[rows.argmax()]
    return flood


def _drift(
    name: Hashable, frame: Columns, reference: ExpectedColumn, rows: Columns | None
) -> ColumnDrift:
    axis = reference.whole.axis
    assert isinstance(axis, Axis)
    sides = [(x, x.series(name)) for x in (frame, rows) if x]
    with errors.naming(name):
        columns = [side.read(name, series, per_row=True) for side, series in sides]
        flood = _flood(columns[0], reference)
        ours, *theirs = (
            _side(side, x, axis, flood) for (side, _), x in zip(sides, columns, strict=True)
        )
    bin_of = np.arange(len(axis))
    if flood is not None:
        bin_of = np.append(bin_of, axis.index(Numbers(scalars.NUMBER, exact_array([flood]))))
    counts = np.append(reference.whole.counts.sum(axis=0), 0)[: len(bin_of)]
    if theirs:
        counts = np.bincount(*theirs[0], len(bin_of))
    return ColumnDrift(name, ours, next(iter(theirs), None), counts, bin_of, exact=reference.exact)


def _picks_by_value(finding: Finding, lead: Judged) -> bool:
    """Whether the fault befalls certain values. The segments that have those are innocent."""
    comparison = finding.comparison
    assert comparison
    signals = {alarm.signal for alarm in finding.failures}
    if CAP in signals and signals.isdisjoint((FAR, EXTREME)):  # only the highest meet a cap
        return True
    if lead.signal not in (UNSEEN, COMMONEST_VALUE, VALUE):
        return False
    # A label was renamed, or an end of the numbers was cut to one value.
    return 2 * largest_gone(comparison, finding.row) >= abs(lead.change)


class Search:
    """Looks for causes among one frame's keys. `reference` has the reference's rows, if any."""

    def __init__(
        self,
        frame: Columns,
        layout: Layout,
        evidence: Evidence,
        reference: Columns | None,
        keys: Sequence[Hashable] | None = None,
    ) -> None:
        self._frame = frame
        self._layout = layout
        self._evidence = evidence
        self._reference = reference
        self._names = keys

    @cached_property
    def _keys(self) -> list[Candidate]:
        return list(candidates(self._frame, self._reference, self._names))

    def _drift(self, name: Hashable) -> ColumnDrift:
        return _drift(name, self._frame, self._layout.expected.columns[name], self._reference)

    def all_causes(self, name: Hashable) -> list[Cause]:
        """Every value of each key."""
        drift = self._drift(name)
        return [cause for key in self._keys for cause in drift.all_causes(key)]

    def blame(self, finding: Finding) -> list[Cause]:
        """The values of one key without whose rows the column would not have this fault."""
        alarms = [alarm for alarm in finding.failures if not alarm.is_of_batch]
        if not alarms and any(alarm.signal is LONE_NULLS for alarm in finding.failures):
            alarms = self._evidence.of(finding.column, NULLS)  # which those show before they fail
        if finding.comparison is None or (not alarms and not finding.passed):
            return []
        make_drift = partial(self._drift, finding.column)
        trial = Trial(finding, alarms, self._frame, self._layout, make_drift)
        for suspects in islice(self._suspects(finding, trial), _MOST_TRIED):
            if trial.is_cured_without(suspects):
                return suspects.causes
        return []

    def _suspects(self, finding: Finding, trial: Trial) -> Iterator[Suspects]:
        """By the rows that show the fault or, if single rows don't, by the bins that rose."""
        marks, lead = trial.marks, trial.lead
        of_nulls = lead is not None and lead.signal is NULLS
        by_bins = cache(lambda: trial.drift.suspects(self._keys))
        if self._reference is not None:  # whose rows tell if a segment has only grown or shrunk
            mixes = (x for x in by_bins() if x.causes[0].kind == MIX)
            yield from islice((x for x in mixes if not (of_nulls and 0 in x.places)), 1)
        if lead and _picks_by_value(finding, lead):
            return
        if marks is not None:
            weights = in_effective_rows(self._frame.weights)
            yield from find_suspects(finding.column, marks, weights, self._keys, of_nulls=of_nulls)[
                :2
            ]
            # The far values may be only the largest of a segment whose whole level has moved.
            if not (marks.follows_size and any(x.signal is LEVEL for x in finding.failures)):
                return
        elif finding.comparison and what_is_gone(finding.comparison, finding.row):
            return  # leaving rows out can't bring values back
        yield from (suspects for suspects in by_bins() if suspects.causes[0].kind != MIX)
