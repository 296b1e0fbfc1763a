"""The segment that is to blame for a column's fault.

Each row has a score: 1 if it shows the fault and else 0 or, for the PSI, the log ratio of its bin's
shares. The fault is the observed rows' mean score less the reference's. Each value of a key has its
part of that: `within` from how its own rows' mean moved, and `mix` from how many rows it has.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._bins.measures import Pair, Scores
from .._constants import (
    ALPHA,
    CLEAN_REST,
    EXCESS_LEFT,
    GUILTY_PART,
    GUILTY_ROWS,
    KEPT_ROWS,
    MOST_GUILTY,
    MOST_ROWS,
    NEARLY_ALL,
    PURITY,
)
from .._signals.changes import largest_gone
from .._signals.signal import Reading
from .._sources.columns import Columns
from .._sources.weights import in_effective_rows
from .._values.column import Column
from .._values.kernels import Array, bincount
from .._verdict.findings import Cause, Finding
from .._verdict.table import Table
from .keys import NULL, CandidateKey, candidates
from .marks import Marks, marks_for

WITHIN, MIX = "within", "mix"
_MOST_TRIED = 4  # keys, each of which costs a count of the column
_AS_LITTLE = 2  # times the least PSI that any suspects leave
_LARGE_IN_MIX = 1 / 4  # of the largest part that one value has in it
_COST_OF_DETAIL = 0.02  # of the fault, for each nat that it takes to name one value of a key


class _Side(NamedTuple):
    column: Column
    weights: Array | None


class _Split(NamedTuple):
    """By the values of a key."""

    key: CandidateKey
    rows: Array
    scores: Array
    """The sum of those rows' scores."""
    reference_rows: Array
    """Zeros, if they are unknown."""
    within: Array
    mix: Array
    """Their parts of the fault."""

    def causes(self, column: Hashable, places: Array, kind: str) -> list[Cause]:
        """One for each value, or one for a span of times."""
        name, values = self.key.name, self.key.values
        shares, parts = self.rows / self.rows.sum(), self.within if kind == WITHIN else self.mix
        if self.key.timed and kind == WITHIN and places[0] != NULL:
            span = pd.Interval(values[places[0]].left, values[places[-1]].right, "left")
            return [Cause(column, name, span, kind, shares[places].sum(), parts[places].sum())]
        return [Cause(column, name, values[at], kind, shares[at], parts[at]) for at in places]


class _Suspects(NamedTuple):
    split: _Split
    places: Array
    kind: str
    evidence: float
    """It ranks those of one kind."""


@dataclass
class Search:
    """Looks among one frame's keys. `reference` has the reference's rows, if they are at hand."""

    frame: Columns
    reference: Columns | None
    key_names: Sequence[Hashable] | None = None
    for_message: bool = False

    @cached_property
    def _keys(self) -> list[CandidateKey]:
        keys = candidates(self.frame, self.reference, self.key_names)
        return [key for key in keys if key.is_a_place or not self.for_message]

    def _sides(self, name: Hashable) -> list[_Side]:
        """The observed rows and, if they are known, the reference's."""
        return [
            _Side(x.read(name, x.values(name), per_row=True), in_effective_rows(x.weights))
            for x in (self.frame, self.reference)
            if x is not None
        ]

    def parts_of_psi(self, finding: Finding) -> list[Cause]:
        """Those of every value of each key."""
        bins = finding.comparison
        if bins is None or not finding.psi > 0:
            return []
        observed, reference, n, m = bins.pair
        # What exact probabilities call impossible has to have a finite score.
        p, q = Scores([Pair(observed, reference, n, np.where(np.isinf(m), n, m))]).filled
        by_bin = np.log(np.where(p > 0, p, 1) / np.where(q > 0, q, 1))
        sides = self._sides(finding.column)
        scores = [by_bin[bins.axis_at(0).index(side.column)] for side in sides]
        causes = []
        for key in self._keys:
            split = _split(key, sides, scores, usual=reference[0] @ by_bin / reference.sum())
            for place in split.rows.nonzero()[0]:  # one by one, or times would join in a span
                causes += split.causes(finding.column, np.array([place]), WITHIN)
            if split.reference_rows.any():
                held = (split.rows + split.reference_rows).nonzero()[0]
                causes += split.causes(finding.column, held, MIX)
        return causes

    def blame(self, finding: Finding, table: Table) -> list[Cause]:
        """The values of one key without whose rows the column would not have this fault."""
        bins, lead = finding.comparison, finding.lead
        if lead is None and any(alarm.signal.name == "lone_nulls" for alarm in finding.failures):
            (lead,) = table.of("nulls", [finding.column])
        if bins is None or (lead is None and not finding.passed) or _picks_by_value(finding, lead):
            return []
        sides = self._sides(finding.column)
        for marks in marks_for(lead, bins):
            tried = [
                (_psi_left(suspects, marks, finding, sides), suspects)
                for suspects in self._suspects(finding, lead, marks, sides)
            ]
            least = min((left for left, _ in tried), default=math.inf)
            for left, (split, places, kind, _) in tried:
                # Rows in the bins that rose may also gather under a key that is only related.
                if left < math.inf and (left <= _AS_LITTLE * least or not marks.is_a_shift):
                    return split.causes(finding.column, places, kind)
        return []

    def _suspects(
        self, finding: Finding, lead: Reading | None, marks: Marks, sides: Sequence[_Side]
    ) -> list[_Suspects]:
        """The likeliest values whose share has changed, and then those whose rows have."""
        marked = [marks.of(side.column) for side in sides]
        found = []
        for key in self._keys:
            if key.name != finding.column:
                split = _split(key, sides, marked, marks.usual)
                if lead and lead.signal.name == "nulls":  # with the key's, they are one fault
                    split.within[NULL] = split.mix[NULL] = 0
                found += [_whose_share_changed(split), _whose_rows_moved(split, len(self._keys))]
        ranked = sorted(filter(self._is_a_segment, filter(None, found)), key=lambda x: -x.evidence)
        tried, most = [], _MOST_TRIED if marks.is_a_shift else 1
        for kind in (MIX, WITHIN):
            best = [x for x in ranked if x.kind == kind]
            for suspects in best[:most]:
                # Without the reference's rows, a value that is marked by nature may ride along.
                split, places = suspects.split, suspects.places
                is_unsure = marks.is_a_shift and not (split.reference_rows.any() or split.key.timed)
                sizes = range(1 if is_unsure else len(places), len(places) + 1)
                tried += [suspects._replace(places=places[:size]) for size in sizes][:_MOST_TRIED]
        return tried

    def _is_a_segment(self, suspects: _Suspects) -> bool:
        """It is neither most of the rows, nor so few that they are private."""
        split, places = suspects.split, suspects.places
        if split.rows[places].sum() > MOST_ROWS * split.rows.sum():
            return False
        key, least = split.key, KEPT_ROWS if self.for_message else GUILTY_ROWS
        return key.timed or bool((key.most_rows[places] >= least).all())


def _picks_by_value(finding: Finding, lead: Reading | None) -> bool:
    """Whether the fault befalls certain values. The segments that have those are innocent."""
    assert finding.comparison
    failed = {alarm.signal.name for alarm in finding.failures}
    if "cap" in failed and failed.isdisjoint(("far", "extreme")):  # only the highest reach a cap
        return True
    if lead is None or lead.signal.name not in ("unseen", "commonest", "value"):
        return False
    # A label was renamed, or an end of the numbers was cut to one value.
    return 2 * largest_gone(finding.comparison, finding.row) >= abs(lead.change)


def _split(
    key: CandidateKey, sides: Sequence[_Side], scores: Sequence[Array], usual: float
) -> _Split:
    """`usual` is the reference's mean score, which a value that it lacks is expected to have."""
    rows, sums = np.zeros((2, 2, len(key.values)))
    for at, (codes, side, score) in enumerate(zip(key.codes, sides, scores, strict=False)):
        rows[at] = bincount(codes, side.weights, len(key.values))
        weighed = score if side.weights is None else score * side.weights
        sums[at] = np.bincount(codes, weighed, len(key.values))
    n, m = rows
    if m.any():
        usual = sums[1].sum() / m.sum()
    expected = np.divide(sums[1], m, out=np.full(len(m), usual, float), where=m > 0)
    within = sums[0] - expected * n
    mix = (n - n.sum() * m / (m.sum() or 1)) * (expected - usual)
    fault = sums[0].sum() - usual * n.sum()
    scale = 1 / fault if fault > 0 else 0
    return _Split(key, n, sums[0], m, within * scale, mix * scale)


def _whose_share_changed(split: _Split) -> _Suspects | None:
    ranked = np.argsort(-split.mix, kind="stable")[:MOST_GUILTY]
    # If some values grew, the others only made room for them.
    has_grown = split.rows * split.reference_rows.sum() > split.reference_rows * split.rows.sum()
    is_suspect = (split.mix >= _LARGE_IN_MIX * split.mix.max()) & (
        has_grown == has_grown[ranked[0]]
    )
    places = ranked[is_suspect[ranked]]
    # A mix that is spread over many values, as a related measurement's is, is no place.
    if min(split.mix.sum(), split.mix[places].sum()) <= GUILTY_PART:
        return None
    # Of two keys that tell as much, such as towns and stores, the coarser is the cause.
    evidence = min(split.mix.sum(), 1) - _COST_OF_DETAIL * math.log(len(split.key.values))
    return _Suspects(split, places, MIX, evidence)


def _whose_rows_moved(split: _Split, keys_tried: int) -> _Suspects | None:
    """The span of times, or the values with the highest rates, that holds most of the fault."""
    size = len(split.key.values)
    if split.key.timed:
        order = np.arange(size)
        starts, stops = np.triu_indices(size, 1) + np.ones((2, 1), int)  # without the nulls
        named = np.full(len(starts), 2)
    else:
        rates = split.within / (split.rows + 2)  # shrunk, so that a value of few rows doesn't lead
        order = np.argsort(-rates, kind="stable")
        order = order[((split.within > 0) & (split.rows >= GUILTY_ROWS))[order]][:MOST_GUILTY]
        named = stops = np.arange(1, len(order) + 1)
        starts = np.zeros_like(stops)

    def in_each_set(by_value: Array) -> Array:
        upto = np.append(0, by_value[order].cumsum())
        return np.asarray(upto[stops] - upto[starts])

    # In nats, beyond what the best of so many sets and keys would have by chance.
    rows, marked, parts = map(in_each_set, (split.rows, split.scores, split.within))
    evidence = _half_g(rows, marked, split.rows.sum(), split.scores.sum())
    evidence -= named * math.log(size * math.e) + math.log(keys_tried / ALPHA)
    if not (evidence > 0).any() or parts[best := int(evidence.argmax())] < GUILTY_PART:
        return None
    places = order[starts[best] : stops[best]]
    if not split.key.timed:  # a small value whose rows are marked by nature would else ride along
        places = places[np.argsort(-split.within[places], kind="stable")]
        places = places[split.within[places] >= (1 - NEARLY_ALL) * split.within[places[0]]]
    within = split.within / max(split.within[places].sum(), 1)
    return _Suspects(split._replace(within=within), places, WITHIN, evidence[best])


def _half_g(rows: Array, marked: Array, all_rows: float, all_marked: float) -> Array:
    """Half the G statistic of the 2 x 2 table, if these rows have the higher rate; else 0."""
    from scipy.special import entr

    def nats(marked: Array | float, rows: Array | float) -> Array:
        """That it takes to say which rows are marked. A difference of weights may be under 0."""
        parts = np.array([marked, rows - marked, rows]).clip(0)
        return np.asarray(entr(parts[0]) + entr(parts[1]) - entr(parts[2]))

    saved = nats(all_marked, all_rows) - nats(marked, rows)
    saved -= nats(all_marked - marked, all_rows - rows)
    return np.where(marked * all_rows > all_marked * rows, saved, 0)


def _psi_left(suspects: _Suspects, marks: Marks, finding: Finding, sides: Sequence[_Side]) -> float:
    """That of the other rows; infinite if they have much of the fault, or have moved too."""
    split, bins = suspects.split, finding.comparison
    assert bins
    rows, marked, part = (
        x[suspects.places].sum() for x in (split.rows, split.scores, split.within)
    )
    if suspects.kind == WITHIN and 1 - part > EXCESS_LEFT * (1 - rows / split.rows.sum()):
        return math.inf

    axis, key = bins.axis_at(0), split.key
    is_left = ~np.isin(np.arange(len(key.values)), suspects.places)
    counts = [bins.pair.observed[0], bins.pair.reference[0]]
    for at, (codes, side) in enumerate(zip(key.codes, sides, strict=False)):
        weights = is_left[codes] * (1 if side.weights is None else side.weights)
        counts[at] = np.bincount(axis.index(side.column), weights, len(axis))
    rest = Scores([bins.pair, Pair.of(counts[0][np.newaxis], counts[1][np.newaxis])])
    before, after = rest.psi()
    if finding.passed:  # its small PSI may all be ordinary change
        is_one_place = suspects.kind == WITHIN and len(suspects.places) == 1
        has_moved_whole = is_one_place and marked >= NEARLY_ALL * rows
        is_cured = after <= (EXCESS_LEFT if has_moved_whole else CLEAN_REST) * before
    else:
        # The PSI may be the day's own. But far values gather by nature where values are large.
        is_pure = marked >= PURITY * rows or not marks.follows_size
        passes = after <= finding.threshold and not marks.is_a_shift
        is_cured = after <= EXCESS_LEFT * before or (
            is_pure and (passes or rest.p_value()[1] >= ALPHA)
        )
    return float(after) if is_cured else math.inf
