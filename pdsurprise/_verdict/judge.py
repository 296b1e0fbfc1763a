"""From the signals' alarms to a finding for each column and group, and for the batch."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._align import ALL, Layout
from .._bins.axes import Key
from .._constants import DILUTED
from .._signals.catalogue import SIGNALS
from .._signals.subjects import Batch, BinnedSubject, Segments, Subject
from .._values import scalars
from . import decide
from .decide import PSI_RANK
from .findings import BATCH, Evidence, Finding, Findings, Judged
from .of_batch import with_batch
from .rule import Rule
from .subjects import list_subjects
from .unmeasured import is_usually_empty, limit, new_columns, unmeasured_columns

Alarms = Mapping[int, list[Judged]]
"""One subject's alarms and amber signals, by group."""


def judge(layout: Layout, rule: Rule) -> Findings:
    unmeasured = unmeasured_columns(layout, rule)
    left_out = {finding.column for finding in unmeasured}
    names = [name for name in layout.expected.columns if name not in left_out]
    subjects = list_subjects(layout, rule, names)
    evidence = decide.read(layout, subjects)
    level = decide.excuse_chance(evidence, subjects, rule.alpha)
    if is_usually_empty(layout, evidence):
        unmeasured = [x._replace(passed=True, note="no rows, as is usual") for x in unmeasured]
    decide.mute(evidence, rule)

    failing, warning = [], []
    for finding in unmeasured:
        is_fault = not finding.passed and not rule.ignore.covers(finding.column, finding.fault)
        is_warned = is_fault and rule.warn.covers(finding.column, finding.fault)
        failing.append(finding._replace(passed=is_warned or not is_fault))
        warning.append(finding._replace(passed=not is_warned))
    findings = _findings(layout, subjects, evidence, failing, level)
    if not evidence.table["warned"].any() and all(finding.passed for finding in warning):
        return findings
    warnings = _findings(layout, subjects, evidence.only_warnings(), warning, level)
    return _with_warnings(findings, warnings)


def _with_warnings(findings: Findings, warnings: Findings) -> Findings:
    """A row of the table that passes with a warning is amber."""
    warned = {(x.key, x.column): x for x in warnings.worst_first if not x.passed}
    listed = []
    for finding in findings.worst_first:
        warning = warned.pop((finding.key, finding.column), None)
        listed.append(finding._replace(warning=warning, has_moved=True) if warning else finding)
    listed += [
        x._replace(passed=True, alarms=(), warning=x, has_moved=True) for x in warned.values()
    ]
    listed.sort(key=lambda finding: (finding.passed, finding.passed and not finding.warning))
    return replace(findings, worst_first=listed, warnings=warnings)


def _findings(
    layout: Layout,
    subjects: Sequence[Subject],
    evidence: Evidence,
    unmeasured: Sequence[Finding],
    level: float,
) -> Findings:
    alarms = _alarms_by_subject(evidence, subjects)
    absences = _Absences(layout, [found for x, found in alarms if isinstance(x, Segments)])
    scores = _scores(evidence)
    listed = list(unmeasured)
    pooled: list[Finding] = []
    of_batch: list[Judged] = []
    for number, (subject, found) in enumerate(alarms):
        if isinstance(subject, BinnedSubject):
            findings = _of_groups(subject, scores[number], found, absences, level)
            (listed if subject.listed else pooled).extend(findings)
        elif isinstance(subject, Batch):
            of_batch += [x for group in found.values() for x in group if x.is_amber or not x.passed]
    listed = with_batch(_with_pooled(listed, pooled), of_batch, layout)
    listed = _with_accepted_changes(listed, evidence) + new_columns(layout)

    keys = dict.fromkeys(
        k for x in subjects if isinstance(x, BinnedSubject) for k in x.comparison.keys
    )
    places = {key: place for place, key in enumerate(keys)}
    listed.sort(key=lambda finding: (*_badness(finding), places.get(finding.key, 0)))
    weighing = layout.expected.weighing
    return Findings(
        listed,
        evidence,
        list(layout.expected.columns),
        layout.levels,
        list(keys),
        _slices(layout) if layout.over else None,
        has_history=layout.expected.history is not None,
        weights=scalars.show_name(weighing.name) if weighing and not weighing.counts else "",
        title=_title(layout),
    )


def _slices(layout: Layout) -> list[Any]:
    """In order. A history may know of some that are missing."""
    slices = list(dict.fromkeys(key[-1] for key in layout.keys))
    dates = {key[0]: x.summary.date for key, x in layout.observed.arrivals.items()}
    if not (missing := dates.keys() - set(slices)):
        return slices
    dated = sorted((x for x in [*slices, *missing] if dates.get(x)), key=lambda x: dates[x] or 0)
    return dated + [part for part in slices if not dates.get(part)]


def _title(layout: Layout) -> str:
    arrival = layout.observed.arrivals.get(())
    if arrival is None or arrival.summary.key is None:
        return ""
    return f"batch {scalars.show(arrival.summary.key)}"


def _with_accepted_changes(listed: list[Finding], evidence: Evidence) -> list[Finding]:
    """A column that passes only because the last slices changed too is amber, and says when."""
    table = evidence.table[evidence.table["accepted"]]
    notes: dict[tuple[Key, Hashable], str] = {}
    for rank, source, row, since in table[["signal", "source", "row", "since"]].tolist():
        comparison = evidence.sources[source]
        is_of_batch = comparison.column is None and SIGNALS[rank].of is Batch
        place = comparison.keys[row], BATCH if is_of_batch else comparison.column
        when = scalars.show(evidence.slices[since])
        notes.setdefault(place, f"{SIGNALS[rank].name} changed, and has been so since {when}")
    return [
        finding._replace(note="; ".join(filter(None, (note, finding.note))), has_moved=True)
        if finding.passed and (note := notes.get((finding.key, finding.column)))
        else finding
        for finding in listed
    ]


def _alarms_by_subject(
    evidence: Evidence, subjects: Sequence[Subject]
) -> list[tuple[Subject, Alarms]]:
    places = (evidence.table["alarm"] | evidence.is_amber).nonzero()[0]
    numbers = evidence.table["subject"][places].tolist()
    alarms: list[dict[int, list[Judged]]] = [{} for _ in subjects]
    for number, alarm in zip(numbers, evidence.judged(places), strict=True):
        alarms[number].setdefault(alarm.reading.row, []).append(alarm)
    return list(zip(subjects, alarms, strict=True))


def _scores(evidence: Evidence) -> Mapping[int, list[tuple[float, ...]]]:
    """By subject, the measures of each of its groups."""
    table = evidence.table[evidence.table["signal"] == PSI_RANK]
    limits = np.where(table["ignored"], np.inf, table["expected"]).tolist()
    measures = table[["subject", "observed", "p_value", "kl", "js"]].tolist()
    scores = defaultdict(list)
    for threshold, (subject, *rest) in zip(limits, measures, strict=True):
        scores[subject].append((threshold, *rest))
    return scores


def _sample_size(size: float) -> float:
    return math.nan if size == math.inf else round(size)


def _of_groups(
    subject: BinnedSubject,
    scores: Sequence[tuple[float, ...]],
    alarms: Alarms,
    absences: "_Absences",
    level: float,
) -> Iterator[Finding]:
    comparison = subject.comparison
    name = comparison.column
    given = limit(subject.threshold)
    sizes = zip(
        comparison.keys, comparison.pair.n.tolist(), comparison.pair.m.tolist(), strict=True
    )
    for row, (key, n, m) in enumerate(sizes):
        threshold, psi, p_value, kl, js = scores[row]
        found = alarms.get(row, []) if subject.has_both_sides(row) else []
        finding = Finding(
            key,
            name,
            passed=all(alarm.passed for alarm in found),
            threshold=given,
            rows=_sample_size(n),
            reference_rows=_sample_size(m),
            alarms=found,
            has_moved=any(alarm.is_amber for alarm in found),
            has_threshold=subject.threshold is not None,
            is_pooled=not subject.listed,
        )
        if not subject.has_both_sides(row):
            passed, note = absences.judge(key, n)
            yield finding._replace(passed=passed, note=note)
        elif math.isnan(psi):
            yield finding._replace(note="one side has only nulls, which are left out")
        else:
            chance = _on_chance(found, p_value) if psi > threshold and p_value >= level else ""
            yield finding._replace(
                note="; ".join(filter(None, (subject.note, chance))),
                threshold=threshold,
                psi=psi,
                p_value=p_value,
                kl=kl,
                js=js,
                comparison=comparison,
                row=row,
            )


def _on_chance(alarms: Sequence[Judged], p_value: float) -> str:
    """What to say of a PSI that is above its threshold, but not beyond chance."""
    if any(alarm.rank == PSI_RANK and not alarm.passed for alarm in alarms):
        return f"this could be chance (p = {p_value:.2g})"
    if all(alarm.passed for alarm in alarms):
        return f"above the threshold, but let through as chance (p = {p_value:.2g})"
    return ""


def _with_pooled(listed: list[Finding], pooled: list[Finding]) -> list[Finding]:
    """A column that fails over all its groups joins the table where that says more than they do."""
    failed = [finding for finding in pooled if not finding.passed]
    if not failed:
        return listed
    within: defaultdict[tuple[Hashable, Any], list[Finding]] = defaultdict(list)

    def enter(finding: Finding) -> None:
        for part in {finding.key[-1], ALL}:
            within[finding.column, part].append(finding)

    for finding in listed:
        if not finding.passed:
            enter(finding)
    wider = []
    for finding in failed:
        if _is_everywhere(finding, within[finding.column, finding.key[-1]]):
            wider.append(finding)
            enter(finding)
    return listed + wider


def _is_everywhere(pooled: Finding, groups: Sequence[Finding]) -> bool:
    """Whether the groups that failed hold few of its rows, and are hardly worse than the rest."""
    if not groups:
        return True
    scores = [group.psi for group in groups if not math.isnan(group.psi)] or [0.0]
    are_few = sum(group.rows or 1 for group in groups) < pooled.rows / 4
    return are_few and pooled.psi >= DILUTED * statistics.median_low(scores)


class _Absences:
    """The verdicts of groups that are on one side only."""

    def __init__(self, layout: Layout, alarms: Sequence[Alarms]) -> None:
        self._depth, self._sizes = len(layout.expected.by), layout.expected.sizes
        self._reference_rows = sum(self._sizes.values())
        self._failed = {
            alarm.reading.key
            for by_group in alarms
            for group in by_group.values()
            for alarm in group
            if not alarm.passed
        }
        self._slices: Counter[Key] = Counter()
        for key, rows in layout.counts.rows.items():
            self._slices[key[self._depth :]] += rows

    def judge(self, key: Key, rows: float) -> tuple[bool, str]:
        beside = self._slices[key[self._depth :]]
        if not beside:
            return True, "no rows in this slice"
        if rows:
            due = rows / beside * self._reference_rows
            note = f"not in the reference, where its {scalars.counted(rows, 'row')} would mean"
        elif self._sizes:
            due = self._sizes.get(key[: self._depth], 0) / self._reference_rows * beside
            note = "no rows, where the reference's share would mean"
        else:
            return True, "no rows in this segment"
        return key not in self._failed, f"{note} about {due:,.{1 if due < 20 else 0}f}"


def _badness(finding: Finding) -> tuple[bool, float]:
    """Failures first, led by those that could not even be measured; then by PSI."""
    unmeasured = math.inf if finding.passed else -math.inf
    return finding.passed, -finding.psi if finding.comparison else unmeasured
