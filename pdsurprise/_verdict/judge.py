"""From the signals' alarms to a finding for each column and group, and for the batch."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._align import ALL, Layout
from .._bins.axes import Key
from .._constants import AMBER
from .._signals.catalogue import SIGNALS
from .._signals.scales import Strength
from .._signals.subjects import Batch, Binned, Segments, Subject
from .._values import scalars
from . import decide
from .decide import PSI_RANK
from .findings import Evidence, Finding, Findings, Judged
from .rule import Rule
from .subjects import list_subjects
from .unmeasured import is_usually_empty, limit, new_columns, signal_of, unmeasured_columns

Alarms = Mapping[int, list[Judged]]
"""One subject's alarms, by group."""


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
        is_fault = not finding.passed and not rule.ignore.covers(finding.column, signal_of(finding))
        is_warned = is_fault and rule.warn.covers(finding.column, signal_of(finding))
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
    listed = list(unmeasured)
    alarms = _alarms_by_subject(evidence, subjects)
    absences = _Absences(layout, [found for x, found in alarms if isinstance(x, Segments)])
    scores = _scores(evidence)
    pooled: list[Finding] = []
    of_batch: list[Finding] = []
    for subject, found in alarms:
        if isinstance(subject, Binned):
            findings = _of_groups(subject, scores, found, absences, level)
            (listed if subject.listed else pooled).extend(findings)
        elif isinstance(subject, Batch):
            of_batch += _of_batch(found)
    listed, wider = _with_pooled(listed, pooled)
    listed = _with_accepted_changes(listed, evidence, subjects) + new_columns(layout)

    keys = dict.fromkeys(k for x in subjects if isinstance(x, Binned) for k in x.comparison.keys)
    places = {key: place for place, key in enumerate(keys)}
    listed.sort(key=lambda finding: (*_badness(finding), places.get(finding.key, 0)))
    weighing = layout.expected.weighing
    weights = scalars.show_name(weighing.name) if weighing and not weighing.counts else ""
    is_sliced = layout.over is not None
    return Findings(
        listed, wider + of_batch, evidence, layout.levels, list(keys), is_sliced, weights
    )


def _with_accepted_changes(
    listed: list[Finding], evidence: Evidence, subjects: Sequence[Subject]
) -> list[Finding]:
    """A column that passes only because the last slices changed too is amber, and says when."""
    table = evidence.table[evidence.table["accepted"]]
    notes: dict[tuple[Key, Hashable], str] = {}
    for rank, number, row, since in table[["signal", "subject", "row", "since"]].tolist():
        if isinstance(subject := subjects[number], Binned):
            place = subject.comparison.keys[row], subject.comparison.column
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
    places = evidence.table["alarm"].nonzero()[0]
    numbers = evidence.table["subject"][places].tolist()
    alarms: list[dict[int, list[Judged]]] = [{} for _ in subjects]
    for number, alarm in zip(numbers, evidence.judged(places), strict=True):
        alarms[number].setdefault(alarm.reading.row, []).append(alarm)
    return list(zip(subjects, alarms, strict=True))


def _scores(evidence: Evidence) -> Iterator[tuple[float, ...]]:
    """The measures of every group that has bins, subject after subject."""
    table = evidence.table[evidence.table["signal"] == PSI_RANK]
    yield from (table[["expected", "observed", "p_value", "most", "kl", "js", "ignored"]].tolist())


def _sample_size(size: float) -> float:
    return math.nan if size == math.inf else round(size)


def _of_groups(
    subject: Binned,
    scores: Iterator[tuple[float, ...]],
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
        threshold, psi, p_value, usual, kl, js, is_ignored = next(scores)
        if is_ignored:
            threshold = math.inf
        rows, reference_rows = _sample_size(n), _sample_size(m)
        if math.isnan(psi):
            found = []
            if subject.has_both_sides(row):
                found = alarms.get(row, [])
                passed = all(alarm.passed for alarm in found)
                note = "one side has only nulls, which are left out"
            else:
                passed, note = absences.judge(key, n)
            yield Finding(key, name, passed, note, given, rows, reference_rows, alarms=found)
            continue
        found = alarms.get(row, [])
        passed = all(alarm.passed for alarm in found)
        note = subject.note
        if psi > threshold and p_value >= level:
            note = "; ".join(filter(None, (note, _on_chance(found, p_value))))
        # Without a history `usual` is NaN, and so no excuse.
        has_moved = (
            threshold < math.inf and psi > AMBER * given and p_value < level and not psi <= usual
        )
        yield Finding(
            key,
            name,
            passed,
            note,
            threshold,
            rows,
            reference_rows,
            psi,
            p_value,
            kl,
            js,
            comparison,
            row,
            found,
            has_moved,
        )


def _on_chance(alarms: Sequence[Judged], p_value: float) -> str:
    """What to say of a PSI that is above its threshold, but not beyond chance."""
    if alarms and alarms[0].rank == PSI_RANK:
        return f"this could be chance (p = {p_value:.2g})"
    if all(alarm.passed for alarm in alarms):
        return f"above the threshold, but let through as chance (p = {p_value:.2g})"
    return ""


def _of_batch(alarms: Alarms) -> list[Finding]:
    """A finding for each signal of the batch that failed, told once for each pair of columns."""
    failed = [alarm for group in alarms.values() for alarm in group if not alarm.passed]
    failed.sort(key=lambda alarm: (alarm.rank, alarm.reading.row))
    findings: dict[Hashable, Finding] = {}
    for alarm in _with_the_guilty_first(failed):
        reading = alarm.reading
        finding = Finding(reading.key, reading.column, False, alarms=[alarm], of_batch=True)
        told = (reading.key, alarm.signal.name, reading.column, reading.comparison.partner)
        findings.setdefault(told, finding)
    return list(findings.values())


def _with_the_guilty_first(alarms: Sequence[Judged]) -> Iterator[Judged]:
    """Of two columns that no longer go together, the one that lost more partners is to blame."""
    lost = Counter(
        (alarm.reading.key, name)
        for alarm in alarms
        if isinstance(alarm.signal.scale, Strength)
        for name in (alarm.reading.column, alarm.reading.comparison.partner)
    )
    for alarm in alarms:
        key, pair = alarm.reading.key, alarm.reading.comparison
        is_relation = isinstance(alarm.signal.scale, Strength)
        if is_relation and lost[key, pair.partner] > lost[key, pair.column]:
            swapped = replace(pair, column=pair.partner, partner=pair.column)
            alarm = alarm._replace(reading=alarm.reading._replace(comparison=swapped))
        yield alarm


def _with_pooled(
    listed: list[Finding], pooled: list[Finding]
) -> tuple[list[Finding], list[Finding]]:
    """A column that fails over all its groups is told where that says more than they do.

    It joins the table if none of them failed, and leads the message if they hold few of its rows.
    """
    failed = [finding for finding in pooled if not finding.passed]
    if not failed:
        return listed, []
    covered: defaultdict[tuple[Hashable, Any], float] = defaultdict(float)

    def cover(finding: Finding) -> None:
        for part in {finding.key[-1], ALL}:
            covered[finding.column, part] += finding.rows or 1

    for finding in listed:
        if not finding.passed:
            cover(finding)
    wider: list[Finding] = []
    for finding in failed:
        told = covered[finding.column, finding.key[-1]]
        is_first = not covered[finding.column, ALL]
        if is_first or told < finding.rows / 2:
            (listed if is_first else wider).append(finding)
            cover(finding)
    return listed, wider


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
