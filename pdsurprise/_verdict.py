"""Decide which comparisons pass."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._align import Comparison, Layout
from ._core import scalars
from ._core.axes import Axis, Categories, Key
from ._core.column import Labels
from ._core.constants import ALPHA, MISSED_ROWS, REPEATED_ROWS, THRESHOLD
from ._core.errors import refusal
from ._core.histogram import Grouping, Histogram, Keys, Levels, by_bin, rekey
from ._core.kernels import Array
from ._core.measures import Pair, Scores
from ._expected import Expected, fit_column
from ._options import is_real, require_known

ALL = "(all)"
"""In a key, every segment together."""


@dataclass(frozen=True, slots=True)
class Rule:
    """The user's `threshold` and `alpha`."""

    threshold: float | Mapping[Hashable, float | None] | None
    alpha: float | None

    @classmethod
    def of(cls, threshold: Any, alpha: Any) -> "Rule":
        if alpha is not None and not (is_real(alpha) and 0 < float(alpha) < 1):
            raise refusal("alpha", "a number between 0 and 1, or None", alpha)
        level = None if alpha is None else float(alpha)
        if isinstance(threshold, Mapping):
            return cls({name: _read_threshold(limit) for name, limit in threshold.items()}, level)
        return cls(_read_threshold(threshold), level)

    def require_known(self, expected: Expected) -> None:
        if isinstance(self.threshold, Mapping):
            require_known("threshold", self.threshold, [*expected.known, *expected.by, expected.by])

    def of_column(self, name: Hashable) -> tuple[float, bool]:
        """The column's threshold, and whether a PSI above it must also be beyond chance."""
        given = self.threshold.get(name) if isinstance(self.threshold, Mapping) else self.threshold
        return (THRESHOLD, True) if given is None else (given, self.alpha is not None)


def _read_threshold(threshold: Any) -> float | None:
    if threshold is not None and not (is_real(threshold) and float(threshold) >= 0):
        raise refusal(
            "threshold", "a number from 0 up, a dict of these by column, or None", threshold
        )
    return None if threshold is None else float(threshold)


class Finding(NamedTuple):
    """One column in one group, measured and judged."""

    key: Key
    column: Hashable
    passed: bool
    note: str
    threshold: float
    rows: float = math.nan
    reference_rows: float = math.nan
    psi: float = math.nan
    p_value: float = math.nan
    kl: float = math.nan
    js: float = math.nan
    comparison: Comparison | None = None
    """None if it could not be measured: a side has no rows, or the column is at fault."""
    row: int = 0
    """Its group in the comparison."""


@dataclass(frozen=True, slots=True)
class Findings:
    """Everything a report shows."""

    worst_first: list[Finding]
    levels: Sequence[Hashable]
    """The names of the keys."""
    keys: Sequence[Key]
    """The groups, in their natural order."""
    sliced: bool = False
    """Whether the last key is that of `over`."""

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.worst_first if not finding.passed]


def judge(layout: Layout, rule: Rule) -> Findings:
    expected, counts, everything = layout.expected, layout.counts, (ALL,) * len(layout.levels)
    findings = [
        Finding(everything, name, False, unmeasured(error), rule.of_column(name)[0])
        for name, error in counts.errors.items()
    ]
    names = [name for name in expected.columns if name not in counts.errors]
    keys = list(layout.keys)
    if layout.levels and not counts.rows.total():
        theirs = sum(expected.sizes.values()) or math.nan
        findings += [
            Finding(everything, name, False, "no rows", rule.of_column(name)[0], 0, theirs)
            for name in names
        ]
    elif names:
        comparisons = [layout.compare(name) for name in names]
        if expected.sizes:
            comparisons.append(_mix(layout))
            keys += comparisons[-1].keys
        findings += _judge(comparisons, layout, rule)
    places = {key: place for place, key in enumerate(keys)}
    findings.sort(key=lambda finding: (*_badness(finding), places.get(finding.key, 0)))
    return Findings(findings, layout.levels, keys, layout.over is not None)


def unmeasured(error: Exception) -> str:
    return f"Drift could not be measured. {error.args[0] if error.args else repr(error)}"


def _judge(comparisons: Sequence[Comparison], layout: Layout, rule: Rule) -> Iterator[Finding]:
    scores = Scores([comparison.pair for comparison in comparisons])
    p_values = Scores([tested(comparison) for comparison in comparisons]).p_value()
    measures = (scores.psi(), p_values, scores.kl(), scores.js())
    results = zip(*(values.tolist() for values in measures), strict=True)
    level = (rule.alpha or ALPHA) / max(scores.measured.sum(), 1)
    absences = _Absences(layout)

    for comparison in comparisons:
        name, (_, reference, n, m) = comparison.column, comparison.pair
        threshold, guarded = rule.of_column(name)
        is_mix = comparison.keys is not layout.keys
        lead = ["the mix of the segments"] if is_mix else []
        if not is_mix and layout.expected.columns[name].nulls_only:
            lead = ["dates move on, so only the share of nulls is compared"]
        rare = _rare_share(comparison, reference) > 0.9
        sizes = ([math.nan if x == math.inf else x for x in side.tolist()] for side in (n, m))
        for row, (key, rows, theirs) in enumerate(zip(comparison.keys, *sizes, strict=True)):
            psi, p_value, kl, js = next(results)
            if math.isnan(psi):
                rows = layout.counts.rows.get(key, 0)
                yield Finding(key, name, *absences.judge(key, rows), threshold, rows, theirs)
                continue
            notes, passed = lead, psi <= threshold
            if not passed and p_value >= level:
                passed = guarded
                how = "above the threshold, but let through as" if guarded else "this could be"
                notes = [*lead, f"{how} chance (p = {p_value:.2g})"]
            elif passed and rare[row]:
                notes = [
                    *lead,
                    "mostly rare labels: only nulls and labels that become common are seen",
                ]
            verdict = passed, "; ".join(notes), threshold, rows, theirs
            yield Finding(key, name, *verdict, psi, p_value, kl, js, comparison, row)


def tested(comparison: Comparison) -> Pair:
    """The counts for the test of chance.

    A sample that saw some label only once has missed others, and overrates the rare ones that it
    did see. So those are tested as one with the unseen.
    """
    if comparison.tested:
        return comparison.tested
    observed, reference, n, m = comparison.pair
    few = by_bin(comparison.axis, comparison.keys, _few_labels)
    if few is None:
        return comparison.pair
    incomplete = (few & (reference == 1)).any(axis=1) & np.isfinite(m)
    rare = few & (reference < REPEATED_ROWS) & incomplete[:, np.newaxis]
    observed, reference = (
        np.column_stack([x * ~rare, (x * rare).sum(axis=1)]) for x in (observed, reference)
    )
    return Pair(observed, reference, n, m)


def _few_labels(axis: Axis) -> Array | None:
    few = isinstance(axis, Categories) and not axis.many
    return np.arange(len(axis)) < axis.missing if few else None


def _rare_labels(axis: Axis) -> Array | None:
    if not isinstance(axis, Categories) or not axis.many:
        return None
    return np.isin(np.arange(len(axis)), range(axis.rest, axis.missing))


def _rare_share(comparison: Comparison, counts: Array) -> Array:
    """The share of each group's rows, nulls aside, whose labels aren't kept."""
    rare = by_bin(comparison.axis, comparison.keys, _rare_labels)
    if rare is None:
        return np.zeros(len(counts))
    present = by_bin(comparison.axis, comparison.keys, lambda x: np.arange(len(x)) < x.missing)
    return np.asarray((counts * rare).sum(axis=1) / np.maximum((counts * present).sum(axis=1), 1))


class _Absences:
    """The verdicts of groups that are on one side only."""

    def __init__(self, layout: Layout) -> None:
        self._depth, self._sizes = len(layout.expected.by), layout.expected.sizes
        self._reference_rows = sum(self._sizes.values())
        self._slices: dict[Key, int] = {}
        for key, rows in layout.counts.rows.items():
            self._slices[key[self._depth :]] = self._slices.get(key[self._depth :], 0) + rows

    def judge(self, key: Key, rows: int) -> tuple[bool, str]:
        beside = self._slices.get(key[self._depth :], 0)
        if not beside:
            return (True, "no rows in this slice") if key else (False, "no rows")
        if rows:
            due = rows / beside * self._reference_rows
            note = f"not in the reference, where its {scalars.counted(rows, 'row')} would mean"
        elif self._sizes:
            due = self._sizes.get(key[: self._depth], 0) / self._reference_rows * beside
            note = "no rows, where the reference's share would mean"
        else:
            return True, "no rows in this segment"
        return due < MISSED_ROWS - 1e-9, f"{note} about {due:,.{1 if due < 20 else 0}f}"


def _mix(layout: Layout) -> Comparison:
    """The segments themselves as a column, in each slice that has rows."""
    by, rows = layout.expected.by, layout.counts.rows
    theirs = _segments(list(layout.expected.sizes), list(layout.expected.sizes.values()))
    axis, counts = fit_column(theirs, "values").segments()[()]
    present = Keys(key for key in layout.keys if rows.get(key))
    slices, codes = rekey(present, Levels(len(by), None))
    keys = Keys((ALL,) * len(by) + part for part in slices)
    ours = _segments([key[: len(by)] for key in present], [rows[key] for key in present])
    observed = Histogram.of(ours, axis, Grouping(keys, codes))
    pair = Pair.of(observed.counts, np.tile(counts, (len(keys), 1)))
    return Comparison(by[0] if len(by) == 1 else by, keys, axis, pair, observed.top)


def _segments(keys: Sequence[Key], rows: Sequence[int]) -> Labels:
    places: dict[Any, int] = {None: -1}
    codes = [places.setdefault(key[0] if len(key) == 1 else key, len(places) - 1) for key in keys]
    kind = scalars.MIXED if len(places) > 1 else None
    return Labels(kind, list(places)[1:], np.array(codes), np.array(rows))


def _badness(finding: Finding) -> tuple[bool, float]:
    """Failures first, led by those that could not even be measured; then by PSI."""
    unmeasured = math.inf if finding.passed else -math.inf
    return finding.passed, -finding.psi if finding.comparison else unmeasured
