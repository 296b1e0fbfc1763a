"""Find the causes of columns' drift, for `explain` and for the message of a failure."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice

from .._align import Layout
from .._constants import KEPT_ROWS
from .._signals.amounts import LEVEL
from .._signals.auxiliary import COMMONEST_VALUE
from .._signals.bounds import EXTREME
from .._signals.changes import largest_gone
from .._signals.columns import FAR, NULLS, UNSEEN, VALUE
from .._signals.relations import LONE_NULLS
from .._signals.shares import CAP
from .._sources.columns import Columns
from .._sources.weights import in_effective_rows
from .._verdict.findings import Cause, Evidence, Finding, Judged
from .._verdict.marks import Marks
from .binning import column_drift
from .by_bins import suspects_by_bins
from .by_rows import suspects_by_rows
from .causes import ColumnDrift
from .cure import Trial
from .keys import NULL, CandidateKey, candidates
from .suspects import Suspects

_MOST_TRIED = 4  # sets of suspects, each of which costs a check of the column
_MOST_BY_ROWS = 2  # of those, so that suspects by bins have their turn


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
        self._key_names = keys

    @cached_property
    def _keys(self) -> list[CandidateKey]:
        return candidates(self._frame, self._reference, self._key_names)

    def _drift(self, name: Hashable) -> ColumnDrift:
        expected = self._layout.expected.columns[name]
        return column_drift(name, self._frame, expected, self._reference)

    def all_causes(self, name: Hashable) -> list[Cause]:
        """Every value of each key."""
        drift = self._drift(name)
        return [cause for key in self._keys for cause in drift.all_causes(key)]

    def blame(self, finding: Finding) -> list[Cause]:
        """The values of one key without whose rows the column would not have this fault."""
        alarms = [alarm for alarm in finding.failures if not alarm.is_of_batch]
        if not alarms and any(alarm.signal is LONE_NULLS for alarm in finding.failures):
            alarms = self._evidence.of(finding.column, NULLS)  # which those show before they fail
        if finding.comparison is None:  # it couldn't be measured
            return []
        if not alarms and not finding.passed:  # the fault is the batch's
            return []
        make_drift = partial(self._drift, finding.column)
        trial = Trial(finding, alarms, self._frame, self._layout, make_drift)
        for suspects in islice(self._suspects(finding, trial), _MOST_TRIED):
            if trial.is_cured_without(suspects):
                return suspects.causes
        return []

    def may_quote(self, cause: Cause) -> bool:
        """Whether enough rows of either side hold its value, however much they weigh."""
        key = next(key for key in self._keys if key.name == cause.key)
        if key.timed or cause.value is None:
            return True
        place = key.values.index(cause.value)
        sides = (self._frame, key.codes), (self._reference, key.reference_codes)
        return any(
            frame.rows(codes == place) >= KEPT_ROWS
            for frame, codes in sides
            if frame is not None and codes is not None
        )

    def _suspects(self, finding: Finding, trial: Trial) -> Iterator[Suspects]:
        """By the rows that show the fault or, if single rows don't, by the bins that rose."""
        by_bins = cache(lambda: suspects_by_bins(trial.drift, self._keys))
        if self._reference is not None:  # whose rows tell if a segment has only grown or shrunk
            yield from _best_mix(by_bins(), of_nulls=trial.is_of_nulls)
        if trial.lead and _picks_by_value(finding, trial.lead):
            return
        if trial.marks is not None:
            weights = in_effective_rows(self._frame.weights)
            by_rows = suspects_by_rows(
                finding.column, trial.marks, weights, self._keys, of_nulls=trial.is_of_nulls
            )
            yield from by_rows[:_MOST_BY_ROWS]
        if _bins_may_tell(finding, trial.marks):
            yield from (suspects for suspects in by_bins() if not suspects.is_of_mix)


def _best_mix(found: Sequence[Suspects], *, of_nulls: bool) -> list[Suspects]:
    mixes = [suspects for suspects in found if suspects.is_of_mix]
    if of_nulls:  # columns that go missing together are one fault, and neither is its place
        mixes = [suspects for suspects in mixes if NULL not in suspects.places]
    return mixes[:1]


def _bins_may_tell(finding: Finding, marks: Marks | None) -> bool:
    """Whether the bins that rose could show a segment that the marked rows didn't."""
    if marks is not None:
        # The far values may be only the largest of a segment whose whole level has moved.
        return marks.follows_size and any(alarm.signal is LEVEL for alarm in finding.failures)
    # Leaving rows out can't bring values back.
    return not finding.what_is_gone()


def _picks_by_value(finding: Finding, lead: Judged) -> bool:
    """Whether the fault befalls certain values. The segments that have those are innocent."""
    comparison = finding.comparison
    assert comparison
    signals = {alarm.signal for alarm in finding.failures}
    if CAP in signals and signals.isdisjoint((FAR, EXTREME)):  # only the highest reach a cap
        return True
    if lead.signal not in (UNSEEN, COMMONEST_VALUE, VALUE):
        return False
    # A label was renamed, or an end of the numbers was cut to one value.
    return 2 * largest_gone(comparison, finding.row) >= abs(lead.change)
