"""From the table of signals to a finding for each column and group, and for the batch."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._align import ALL, Layout
from .._bins.axes import Key
from .._bins.histogram import Keys
from .._constants import DILUTED, LEAST_SLICES, THRESHOLD
from .._history.moving import DatePart, NewLabels, OneValue, Trend
from .._reference.expected import CLOCK, COMMONEST, ERA
from .._signals.batch import Batch, Binned
from .._signals.catalogue import SIGNALS
from .._signals.of_batch import EMPTY_COLUMN, RELATION, SCHEMA
from .._signals.of_bins import SCORE, SEGMENT
from .._signals.signal import Reading
from .._sources.plan import VALUES
from .._summaries.batch import BatchSummary
from .._summaries.labels import LabelSummary
from .._values import scalars
from .findings import BATCH, Finding, Findings
from .rule import Rule
from .table import Table, table_of

_MOVES = {
    Trend: "with a trend",
    NewLabels: "to new labels",
    DatePart: "with the calendar",
    OneValue: "with each batch",
}


def judge(layout: Layout, rule: Rule, older: Sequence[BatchSummary] | None = None) -> Findings:
    batch = Batch(layout, rule, older)
    with np.errstate(all="ignore"):  # a group with nothing to tell has NaN, which is never large
        table = table_of(batch, rule)
    findings = _findings(batch, table)
    if not table.is_warning.any():
        return findings

    # A row that passes with a warning is amber, and knows how it would have failed.
    warnings = _findings(batch, table.only_warnings())
    warned = {(x.key, x.column): x for x in warnings.failures}
    listed = [x._replace(warning=warned.pop((x.key, x.column), None)) for x in findings.worst_first]
    listed += [x._replace(passed=True, alarms=(), warning=x) for x in warned.values()]
    listed.sort(key=lambda finding: (finding.passed, finding.passed and not finding.warning))
    return replace(findings, worst_first=listed, warnings=warnings)


def _findings(batch: Batch, table: Table) -> Findings:
    layout, expected = batch.layout, batch.expected
    alarms: defaultdict[tuple[Key, Hashable], list[Reading]] = defaultdict(list)
    of_batch, absent = [], set()
    for alarm in table.readings(table.is_alarm | table.is_amber):
        if alarm.signal is SEGMENT:
            if not alarm.passed:
                absent.add(alarm.key)
        elif not alarm.signal.is_of_batch:
            alarms[alarm.key, alarm.column].append(alarm)
        elif alarm.is_amber or not alarm.passed:
            of_batch.append(alarm)

    found = [*_unmeasured(batch, table), *_with_bins(batch, table, alarms, absent)]
    listed = _with_batch(_without_needless_pooled(found), of_batch, layout)
    note = "a new column, which the history has yet to learn"
    listed += [
        Finding(layout.everything, x, True, note, math.inf, is_new=True)
        for x in expected.new_columns
    ]

    keys = Keys(dict.fromkeys(key for column in batch.binned for key in column.bins.keys))
    listed.sort(key=lambda finding: (*_badness(finding), keys.places.get(finding.key, 0)))
    weighing, arrival = expected.weighing, layout.observed.arrivals.get(())
    key = arrival.summary.key if arrival else None
    return Findings(
        listed,
        table,
        list(expected.columns),
        layout.levels,
        list(keys),
        _slices(layout) if layout.over else None,
        has_history=batch.history is not None,
        weights=scalars.show_name(weighing.name) if weighing and not weighing.counts else "",
        title="" if key is None else f"batch {scalars.show(key)}",
    )


def _badness(finding: Finding) -> tuple[bool, float]:
    """Failures first, led by those that could not even be measured; then by PSI."""
    unmeasured = math.inf if finding.passed else -math.inf
    return finding.passed, -finding.psi if finding.comparison else unmeasured


def _slices(layout: Layout) -> list[Any]:
    """In order. A history may know of some that are missing."""
    slices = list(dict.fromkeys(key[-1] for key in layout.keys))
    dates = {
        key[0]: date for key, x in layout.observed.arrivals.items() if (date := x.summary.date)
    }
    if dates.keys() <= set(slices):
        return slices
    return sorted(dates, key=dates.__getitem__) + [part for part in slices if part not in dates]


def _unmeasured(batch: Batch, table: Table) -> Iterator[Finding]:
    """The columns that couldn't be counted, and all of them if there are no rows."""
    ranks = SIGNALS.index(SCHEMA), SIGNALS.index(EMPTY_COLUMN)
    for fact in table.readings(np.isin(table.read.table["signal"], ranks)):
        given = batch.rule.given(fact.column)
        yield Finding(
            fact.key,
            fact.column,
            fact.passed,
            fact.sentence,
            threshold=THRESHOLD if given is None else given,
            rows=math.nan if fact.observed else 0,
            alarms=[fact] if fact.is_amber else [],
            fault=fact.signal.name,
        )


def _with_bins(
    batch: Batch, table: Table, alarms: dict[tuple[Key, Hashable], list[Reading]], absent: set[Key]
) -> Iterator[Finding]:
    """Each group of each column. `absent` are those that fail for being on one side only."""
    read, limits = table.read.table, np.where(table.is_ignored, np.inf, table.shown)
    is_score = read["signal"] == SIGNALS.index(SCORE)
    columns = table.is_chance, limits, read["observed"], read["p_value"]
    scores = zip(*(column[is_score].tolist() for column in columns), strict=True)

    for column in batch.binned:
        bins, notes = column.bins, _what_is_left_out(batch, column)
        sizes = np.array([*bins.pair[2:], np.minimum(*column.with_nulls.pair[2:])]).T.tolist()
        for row, (key, (n, m, least)) in enumerate(zip(bins.keys, sizes, strict=True)):
            is_chance, limit, psi, p_value = next(scores)
            own = alarms.get((key, bins.column), []) if least else []
            finding = Finding(
                key,
                bins.column,
                passed=all(alarm.passed for alarm in own),
                threshold=THRESHOLD if column.threshold is None else column.threshold,
                rows=math.nan if n == math.inf else round(n),
                reference_rows=math.nan if m == math.inf else round(m),
                alarms=own,
                has_threshold=column.threshold is not None,
                is_pooled=not column.is_listed,
            )
            if not least:
                yield finding._replace(passed=key not in absent, note=_on_absence(batch, key, n))
            elif math.isnan(psi):
                yield finding._replace(note="one side has only nulls, which are left out")
            else:
                chance = _on_chance(own, p_value) if psi > limit and is_chance else []
                yield finding._replace(
                    note="; ".join(notes + chance),
                    threshold=limit,
                    psi=psi,
                    p_value=p_value,
                    comparison=bins,
                    row=row,
                )


def _on_chance(alarms: Sequence[Reading], p_value: float) -> list[str]:
    """What to say of a PSI that is above its threshold, but not beyond chance."""
    if any(alarm.signal is SCORE and not alarm.passed for alarm in alarms):
        return [f"this could be chance (p = {p_value:.2g})"]
    if all(alarm.passed for alarm in alarms):
        return [f"above the threshold, but let through as chance (p = {p_value:.2g})"]
    return []


def _on_absence(batch: Batch, key: Key, rows: float) -> str:
    """Of a group that is on one side only."""
    sizes, total = batch.expected.sizes, batch.layout.reference_rows
    depth = len(batch.expected.by)
    in_slice = batch.layout.slice_rows[key[depth:]]
    if not in_slice or not (rows or sizes):
        return f"no rows in this {'segment' if in_slice else 'slice'}"
    if rows:
        due = rows / in_slice * total
        note = f"not in the reference, where its {scalars.counted(rows, 'row')} would mean"
    else:
        due = sizes.get(key[:depth], 0) / total * in_slice
        note = "no rows, where the reference's share would mean"
    return f"{note} about {due:,.{1 if due < 20 else 0}f}"


def _what_is_left_out(batch: Batch, column: Binned) -> list[str]:
    reference, expected, history = column.reference, batch.expected, batch.history
    if reference is None:
        return ["the mix of the segments"]
    notes = []
    if reference.nulls_only and scalars.is_date(reference.kind):
        left = (
            "their nulls, far values and time of day are"
            if CLOCK in reference.binnings
            else "the share of nulls and of far values is"
        )
        notes.append(f"dates move on, so only {left} compared")
    elif reference.moves:
        notes.append(f"moves on {_MOVES[type(reference.moves)]}, so its PSI is no fault")
    # Format 1 lacked these binnings. Labels that are dates have none once they lose their bins.
    has_binnings = reference.nulls_only or {COMMONEST, ERA} & set(reference.binnings)
    if reference.kind and not (has_binnings or reference.exact or history):
        notes.append("the reference was saved by 0.1, so some signals are skipped: make it again")
    if expected.weighing and batch.layout.weighed != expected.weighed:
        side = "data" if batch.layout.weighed else "reference"
        notes.append(f"{expected.weighing.argument} applies only to the {side}")
    if history:
        too_few = "too few to tell what is usual, so only gross faults fail: it needs"
        if history.is_young:
            slices = scalars.counted(len(history.usable), "slice")
            notes.append(f"the history has {slices}, {too_few} {history.slices_needed}")
        elif (held := reference.slices[VALUES].any(axis=(1, 2)).sum()) < LEAST_SLICES:
            notes.append(f"it is in {scalars.counted(held, 'slice')}, {too_few} {LEAST_SLICES}")
        latest = history.batches[-1].values(column.bins.column)
        if isinstance(latest, LabelSummary) and latest.is_measurement and reference.spec is None:
            notes.append("its numbers are text, in which a shift can't be seen")
    return notes


def _without_needless_pooled(findings: Sequence[Finding]) -> list[Finding]:
    """A column that fails over all its groups is listed where that says more than they do.

    It does if those that failed hold few of its rows, and are hardly worse than the rest.
    """
    within: defaultdict[tuple[Hashable, Any], list[Finding]] = defaultdict(list)
    listed = []
    for finding in findings:
        if finding.is_pooled:
            groups = within[finding.column, finding.key[-1]]
            scores = [group.psi for group in groups if not math.isnan(group.psi)] or [0.0]
            are_few = sum(group.rows or 1 for group in groups) < finding.rows / 4
            is_everywhere = are_few and finding.psi >= DILUTED * statistics.median_low(scores)
            if finding.passed or (groups and not is_everywhere):
                continue
        listed.append(finding)
        for part in () if finding.passed else {*finding.key[-1:], ALL}:
            within[finding.column, part].append(finding)
    return listed


def _with_batch(listed: list[Finding], alarms: Sequence[Reading], layout: Layout) -> list[Finding]:
    """A signal of the whole batch gets a row of its own.

    That of a pair goes to the column that fails anyway, or else to the one that lost more partners.
    """

    def part(key: Key) -> Key:
        return key[-1:] if layout.over else ()

    failing = {(part(x.key), x.column) for x in listed if not x.passed}
    pairs = [alarm for alarm in alarms if alarm.is_of_pair]
    lost = Counter((part(x.key), name) for x in pairs for name in (x.column, x.subject.partner))
    rows = {(finding.key, finding.column): finding for finding in listed}
    for alarm in alarms:
        key, subject = alarm.key, alarm.subject
        column = BATCH if alarm.column is None else alarm.column
        if alarm.is_of_pair:
            places = [(part(key), name) for name in (column, subject.partner)]
            _, column = max(places, key=lambda place: (place in failing, lost[place]))
            if column != subject.column and alarm.signal is RELATION:
                alarm = alarm._replace(
                    subject=subject._replace(column=column, partner=subject.column)
                )
        size = layout.counts.rows.total() if part(key) == (ALL,) else layout.slice_rows[part(key)]
        finding = rows.get((key, column), Finding(key, column, True, rows=size))
        passed = finding.passed and alarm.passed
        rows[key, column] = finding._replace(passed=passed, alarms=[*finding.alarms, alarm])
    return list(rows.values())
