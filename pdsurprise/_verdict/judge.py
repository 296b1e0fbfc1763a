"""A signal fails when it is large, and beyond chance."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._align import ALL, Comparison, Layout, Pool
from .._core import scalars
from .._core.axes import Key, Role
from .._core.constants import ALPHA, FAR_POINT, ODDS, POINT, REPEATED_ROWS, THRESHOLD
from .._core.histogram import Keys
from .._core.kernels import Array
from .._core.measures import Pair, score, share_p_value
from .._expected import COMMONEST, ERA, SHAPES
from .._frames.counting import VALUES
from . import signals
from .findings import Finding, Findings
from .rule import Rule
from .signals import FIELDS, Reading, Signal, Signals, block

_SCORED = (Signal.PSI, Signal.OTHERS, Signal.SHAPES)
_EITHER_WAY = (Signal.VALUE, Signal.SEGMENT)


@dataclass(slots=True)
class _Subject:
    """A comparison each of whose groups gets a finding."""

    comparison: Comparison
    first: int
    """The number of its first finding."""
    given: float | None
    """The user's threshold."""
    note: str
    listed: bool
    """Whether the table always lists it. A column over all its segments or slices is not."""


def judge(layout: Layout, rule: Rule) -> Findings:
    expected, counts, everything = layout.expected, layout.counts, (ALL,) * len(layout.levels)
    notes = {name: unmeasured(error) for name, error in counts.errors.items()}
    names = [name for name in expected.columns if name not in notes]
    rows = theirs = math.nan
    if not counts.rows.total():
        notes, names = dict.fromkeys(names, "no rows") | notes, []
        totals = (x.histogram.counts.sum() for x in expected.columns.values() if not x.exact)
        rows, theirs = 0, next(totals, math.nan)
    findings = [
        Finding(everything, name, False, note, _limit(rule.given(name)), rows, theirs)
        for name, note in notes.items()
    ]

    case = _Case(layout, rule)
    if names:
        case.gather(names)
    listed, wider = case.decide()
    keys = dict.fromkeys(key for subject in case.subjects for key in subject.comparison.keys)
    places = {key: place for place, key in enumerate(keys)}
    findings += listed
    findings.sort(key=lambda finding: (*_badness(finding), places.get(finding.key, 0)))
    found = Signals(case.table, case.sources)
    return Findings(findings, wider, found, layout.levels, list(keys), layout.over is not None)


def unmeasured(error: Exception) -> str:
    return f"Drift could not be measured. {error.args[0] if error.args else repr(error)}"


def _limit(given: float | None) -> float:
    return THRESHOLD if given is None else given


class _Case:
    """The signals of one call: gathered column by column, and decided together."""

    def __init__(self, layout: Layout, rule: Rule) -> None:
        self._layout, self._rule = layout, rule
        self.subjects: list[_Subject] = []
        self.sources: list[Comparison] = []
        self.table = np.zeros(0, dtype=FIELDS)
        self._findings = 0
        self._blocks: list[Array] = []
        self._scored: list[tuple[Array, Pair, Pair]] = []

    def gather(self, names: Sequence[Hashable]) -> None:
        layout = self._layout
        pools = layout.pools()
        overlaps = self._gather_segments(pools) if layout.expected.sizes else {}
        for name in names:
            reference, given = layout.expected.columns[name], self._rule.given(name)
            note = _limits_of(layout, name)
            subject = self._subject(layout.compare(name), given, note, listed=True)
            for pool, keys in pools.items():
                if keys is not layout.keys:
                    pooled = layout.pooled(name, VALUES, pool, keys)
                    subject = self._subject(pooled, given, note, listed=False)
                views = {
                    view: layout.pooled(name, view, pool, keys)
                    for view in (COMMONEST, SHAPES, ERA)
                    if view in reference.views
                }
                if view := views.get(COMMONEST):
                    self._add(subject, view, signals.commonest(view, overlaps.get(pool, 1.0)))
                if view := views.get(SHAPES):
                    roles = signals.roles_of(view)
                    self._score(
                        subject, Signal.SHAPES, signals.among(view, roles != Role.MISSING), roles
                    )
                if view := views.get(ERA):
                    found = signals.shares(view, signals.roles_of(view))
                    self._add(subject, view, found[found["signal"] == Signal.FAR])

    def _subject(
        self, comparison: Comparison, given: float | None, note: str, *, listed: bool
    ) -> _Subject:
        subject = _Subject(comparison, self._findings, given, note, listed)
        self.subjects.append(subject)
        self._findings += len(comparison.keys)
        roles = signals.roles_of(comparison)
        self._score(subject, Signal.PSI, comparison, roles)
        self._add(subject, comparison, signals.shares(comparison, roles))
        if rest := signals.others(comparison, roles):
            self._score(subject, Signal.OTHERS, rest, roles)
        return subject

    def _add(self, subject: _Subject, comparison: Comparison, table: Array) -> Array:
        table["source"], table["finding"] = len(self.sources), subject.first + table["row"]
        table["binding"] = subject.given is None
        self.sources.append(comparison)
        self._blocks.append(table)
        return table

    def _score(
        self, subject: _Subject, signal: Signal, comparison: Comparison, roles: Array
    ) -> None:
        limit = _limit(subject.given if signal == Signal.PSI else None)
        pair = comparison.pair
        table = block(signal, np.arange(len(pair.n)), expected=limit, n=pair.n, m=pair.m)
        self._add(subject, comparison, table)["binding"] |= signal == Signal.PSI
        self._scored.append((table, pair, signals.tested(comparison, roles)))

    def _gather_segments(self, pools: dict[Pool, Keys]) -> dict[Pool, Array]:
        """The mix of the segments, and their coming and going. Gives how far the mixes overlap."""
        layout, overlaps = self._layout, {}
        by, (ours, theirs) = layout.expected.by, layout.sizes
        total = sum(layout.expected.sizes.values())
        singles = sum(size == 1 for size in layout.expected.sizes.values()) / total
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
            self._add(subject, mix, table)["binding"] = True
            if not number:
                rows = (((ours > 0) != (theirs > 0)) & (homes >= 0)).nonzero()[0]
                beside = n[homes[rows]]
                shares = {"observed": ours[rows] / beside, "expected": theirs[rows] / total}
                table = block(Signal.SEGMENT, rows, **shares, n=beside, m=total)
                self._add(subject, replace(mix, keys=layout.keys), table)["finding"] = -1
        return overlaps

    def decide(self) -> tuple[list[Finding], list[Finding]]:
        """The findings that the table lists, and the failures that it doesn't."""
        if not self.subjects:
            return [], []
        _, pairs, tests = zip(*self._scored, strict=True)
        psi, kl, js = score(pairs, "psi", "kl", "js")
        table = np.concatenate(self._blocks)
        scored = np.isin(table["signal"], _SCORED)
        table["p_value"] = np.nan
        table["observed"][scored], table["p_value"][scored] = psi, score(tests, "p_value")[0]
        main = table["signal"] == Signal.PSI
        measures = [
            table["observed"][main],
            table["p_value"][main],
            kl[main[scored]],
            js[main[scored]],
        ]
        self.table = table = table[~np.isnan(table["observed"])]

        main = table["signal"] == Signal.PSI
        alpha = self._rule.alpha or ALPHA
        level, other_level = (alpha / max(int(x.sum()), 1) for x in (main, ~main))
        large = _large(table)
        tested = large & ~np.isin(table["signal"], _SCORED)
        table["p_value"][tested] = _p_values(table[tested])
        chance = table["p_value"] >= np.where(main, level, other_level)
        literal = [x.given is not None and self._rule.alpha is None for x in self.subjects]
        sizes = [len(x.comparison.keys) for x in self.subjects]
        table["tripped"] = large & (~chance | main & np.repeat(literal, sizes)[table["finding"]])

        alarms: dict[int, list[Reading]] = {}
        tripped = table["tripped"].nonzero()[0]
        tripped = tripped[table["signal"][tripped].argsort(kind="stable")]
        readings = Signals(table, self.sources).readings(tripped)
        for number, reading in zip(table["finding"][tripped].tolist(), readings, strict=True):
            alarms.setdefault(number, []).append(reading)
        absences = _Absences(self._layout, alarms.get(-1, ()))
        results = zip(*(values.tolist() for values in measures), strict=True)
        listed: list[Finding] = []
        pooled: list[Finding] = []
        for subject in self.subjects:
            found = _findings(subject, results, alarms, absences, level)
            (listed if subject.listed else pooled).extend(found)
        return _with_pooled(listed, pooled)


def _large(table: Array) -> Array:
    signal, observed, expected, n = (table[x] for x in ("signal", "observed", "expected", "n"))
    with np.errstate(invalid="ignore"):
        rises = observed * (1 - expected) >= ODDS * expected * (1 - observed)
        falls = expected * (1 - observed) >= ODDS * observed * (1 - expected)
        change = abs(observed - expected)
        least = np.select([signal == Signal.FAR, signal == Signal.SEGMENT], [FAR_POINT, 0], POINT)
        large = rises | falls & np.isin(signal, _EITHER_WAY)
        large &= (change >= least) & (change * n > 1 + 1e-9)  # one row never fails a share
        large &= (signal != Signal.COMMONEST) | (observed * n > REPEATED_ROWS - 0.5)
    large = np.where(signal == Signal.UNCOMPARED, (observed > 0.5) & (observed > expected), large)
    above = (observed > expected) & ((signal == Signal.PSI) | (n > 1.5))
    return np.where(np.isin(signal, _SCORED), above, large)


def _p_values(table: Array) -> Array:
    """The chance that shares move so far, in the way that they did."""
    falls = table["observed"] < table["expected"]
    k, r = (
        np.where(falls, 1 - table[share], table[share]) * np.nan_to_num(table[size], posinf=1)
        for share, size in (("observed", "n"), ("expected", "m"))
    )
    return np.asarray(np.minimum(share_p_value(k, table["n"], r, table["m"]) * table["tries"], 1))


def _limits_of(layout: Layout, name: Hashable) -> str:
    """What the comparison of a column leaves out."""
    reference, notes = layout.expected.columns[name], []
    if reference.nulls_only:
        notes.append("dates move on, so only the share of nulls and of far values is compared")
    if not reference.exact and not {COMMONEST, ERA} & set(reference.views) and reference.kind:
        notes.append("the reference was saved by 0.1, so some signals are skipped: make it again")
    return "; ".join(notes)


def _findings(
    subject: _Subject,
    results: Iterator[tuple[float, ...]],
    alarms: dict[int, list[Reading]],
    absences: "_Absences",
    level: float,
) -> Iterator[Finding]:
    comparison, threshold = subject.comparison, _limit(subject.given)
    name, (_, _, n, m) = comparison.column, comparison.pair
    sizes = ([math.nan if x == math.inf else round(x) for x in side.tolist()] for side in (n, m))
    for row, (key, rows, theirs) in enumerate(zip(comparison.keys, *sizes, strict=True)):
        psi, p_value, kl, js = next(results)
        if math.isnan(psi):
            yield Finding(key, name, *absences.judge(key, rows), threshold, rows, theirs)
            continue
        found, note = alarms.get(subject.first + row, ()), subject.note
        if psi > threshold and p_value >= level:
            failed = found and found[0].signal == Signal.PSI
            how = "this could be" if failed else "above the threshold, but let through as"
            if failed or all(reading.passed for reading in found):
                note = "; ".join(filter(None, (note, f"{how} chance (p = {p_value:.2g})")))
        verdict = all(reading.passed for reading in found), note, threshold, rows, theirs
        yield Finding(key, name, *verdict, psi, p_value, kl, js, comparison, row, found)


def _with_pooled(
    listed: list[Finding], pooled: list[Finding]
) -> tuple[list[Finding], list[Finding]]:
    """A column that fails over all its groups is told where that says more than they do.

    It joins the table if none of them failed, and leads the message if they hold few of its rows.
    """
    failed = [finding for finding in pooled if not finding.passed]
    covered: defaultdict[tuple[Hashable, Any], float] = defaultdict(float)

    def cover(finding: Finding) -> None:
        for part in {finding.key[-1], ALL}:
            covered[finding.column, part] += finding.rows or 1

    for finding in listed if failed else ():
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

    def __init__(self, layout: Layout, alarms: Sequence[Reading]) -> None:
        self._depth, self._sizes = len(layout.expected.by), layout.expected.sizes
        self._reference_rows = sum(self._sizes.values())
        self._failed = {reading.key for reading in alarms if not reading.passed}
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
