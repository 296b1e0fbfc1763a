"""A signal fails when it is large and beyond chance and, given a history, beyond the usual."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from .._align import ALL, Layout
from .._bins.axes import Key
from .._bins.measures import score, share_p_value
from .._constants import (
    ALPHA,
    AMBER,
    BATCH_DEVIATIONS,
    DEVIATIONS,
    FAR_POINT,
    ODDS,
    POINT,
    POINTS,
    PSI_DEVIATIONS,
    RELATION_LEFT,
    REPEATED_ROWS,
    THRESHOLD,
)
from .._values import scalars
from .._values.kernels import Array
from .findings import Finding, Findings
from .gather import Evidence, Subject
from .rule import Rule
from .signals import BATCH, FIELDS, SCORED, SEGMENTS, Reading, Signal, Signals
from .usual import Past, learn

_BY_POINTS = (Signal.NULLS, Signal.REPEATS, Signal.COMMONEST)
_EITHER_WAY = (Signal.VALUE, Signal.SEGMENT)
_EITHER_WAY_WITH_A_HISTORY = (Signal.NULLS, Signal.FAR, Signal.UNSEEN)


def judge(layout: Layout, rule: Rule) -> Findings:
    expected, counts, everything = layout.expected, layout.counts, (ALL,) * len(layout.levels)
    notes = {name: unmeasured(error) for name, error in counts.errors.items()}
    names = [name for name in expected.columns if name not in notes]
    rows = theirs = math.nan
    if not counts.rows.total():
        notes, names = dict.fromkeys(names, "no rows") | notes, []
        totals = (x.histogram.counts.sum() for x in expected.columns.values() if not x.exact)
        rows, theirs = 0, next(totals, math.nan)
    listed = [
        Finding(everything, name, False, note, _limit(rule.given(name)), rows, theirs)
        for name, note in notes.items()
    ]

    evidence = Evidence(layout, rule, names)
    table, measures = _measure(evidence)
    level = _decide(table, evidence, rule)
    signals = Signals(table[~np.isnan(table["observed"])], evidence.sources)
    alarms = _alarms(signals)

    absences = _Absences(layout, alarms.get(SEGMENTS, ()))
    pooled: list[Finding] = []
    main = table[table["signal"] == Signal.PSI]
    fields = (main["expected"], main["observed"], main["p_value"], main["most"], *measures)
    results = zip(*(values.tolist() for values in fields), strict=True)
    for subject in evidence.subjects:
        (listed if subject.listed else pooled).extend(
            _findings(subject, results, alarms, absences, level)
        )
    listed, wider = _with_pooled(listed, pooled)

    keys = dict.fromkeys(key for subject in evidence.subjects for key in subject.comparison.keys)
    places = {key: place for place, key in enumerate(keys)}
    listed.sort(key=lambda finding: (*_badness(finding), places.get(finding.key, 0)))
    of_batch = [reading for reading in alarms.get(BATCH, ()) if not reading.passed]
    weighing = expected.weighing
    weights = scalars.show_name(weighing.name) if weighing and not weighing.counts else ""
    return Findings(
        listed,
        wider,
        of_batch,
        signals,
        layout.levels,
        list(keys),
        layout.over is not None,
        weights,
    )


def unmeasured(error: Exception) -> str:
    return f"Drift could not be measured. {error.args[0] if error.args else repr(error)}"


def _limit(given: float | None) -> float:
    return THRESHOLD if given is None else given


def _is(table: Array, *signals: Signal) -> Array:
    marks = np.zeros(len(Signal), dtype=bool)
    marks[list(signals)] = True
    return np.asarray(marks[table["signal"]])


def _measure(evidence: Evidence) -> tuple[Array, tuple[Array, Array]]:
    """All the signals, with their PSIs scored and their pasts learned; and KL and JS."""
    table = np.concatenate(evidence.blocks or [np.zeros(0, FIELDS)], dtype=FIELDS, casting="no")
    scored, kl, js = _is(table, *SCORED), np.zeros(0), np.zeros(0)
    if evidence.scored:
        pairs, tests = zip(*evidence.scored, strict=True)
        table["observed"][scored], kl, js = score(pairs, "psi", "kl", "js")
        table["p_value"][scored] = score(tests, "p_value")[0]
    if evidence.pasts:
        past = Past._make(np.concatenate(x, axis=-1) for x in zip(*evidence.pasts, strict=True))
        known = table["past"] >= 0
        table[known] = _with_usual(table[known], past, evidence)
    main = table["signal"][scored] == Signal.PSI
    return table, (kl[main], js[main])


def _with_usual(table: Array, past: Past, evidence: Evidence) -> Array:
    scored, related = _is(table, *SCORED), _is(table, Signal.RELATIONS)
    deviations = np.select(
        [scored, _is(table, Signal.REPEATS)], [PSI_DEVIATIONS, BATCH_DEVIATIONS], DEVIATIONS
    )
    by_past = np.full(len(past.rivals), DEVIATIONS)
    by_past[table["past"][scored]] = PSI_DEVIATIONS
    usual = learn(past, by_past).at(table["past"])
    usual = usual._replace(sampling=np.where(scored | related, 1, usual.sampling))
    with np.errstate(invalid="ignore"):
        margin = usual.margin(table["noise"], deviations)
        limit = (np.sqrt(np.maximum(usual.high**2 + table["shift"], 0)) + margin) ** 2
    low, high = usual.low - margin, usual.high + margin
    shares = [np.sin(end.clip(0, np.pi / 2)) ** 2 for end in (low, high)]
    table["low"] = np.select([scored, related], [0, low], shares[0])
    table["high"] = np.select([scored, related], [limit, np.inf], shares[1])
    table["least"], table["most"] = usual.least, usual.most
    # Incidents are left out of what is expected, unless that follows the batch's mix of segments.
    mixed = np.array([x.is_remixed for x in evidence.sources])[table["source"]]
    table["expected"] = np.select(
        [scored, related, mixed],
        [np.fmax(table["expected"], limit), np.minimum(usual.mean, 1), table["expected"]],
        usual.mean,
    )
    return table


def _decide(table: Array, evidence: Evidence, rule: Rule) -> float:
    """Mark the signals that trip. Gives the p-value below which a column's PSI is beyond chance."""
    main, read = table["signal"] == Signal.PSI, ~np.isnan(table["observed"])
    level, other_level = (
        (rule.alpha or ALPHA) / max(int((x & read).sum()), 1) for x in (main, ~main)
    )
    large = _large(table) & ~(
        (table["low"] <= table["observed"]) & (table["observed"] <= table["high"])
    )
    shares = large & ~_is(table, *SCORED, Signal.ROWS, Signal.RELATIONS)
    learned = table["past"] >= 0
    shares &= ~(learned & _is(table, Signal.COMMONEST))  # the slices show what chance gives it
    if shares.any():
        table["p_value"][shares] = _p_values(table[shares])
    if (related := large & _is(table, Signal.RELATIONS)).any():
        from scipy.special import ndtr

        lost = table[related]
        with np.errstate(divide="ignore"):
            table["p_value"][related] = ndtr(
                (lost["observed"] - lost["expected"]) / np.sqrt(lost["noise"])
            )
    chance = table["p_value"] >= np.where(main | learned, level, other_level)
    literal = [x.given is not None and rule.alpha is None for x in evidence.subjects]
    chance[main] &= ~np.repeat(
        np.array(literal, bool), [len(x.comparison.keys) for x in evidence.subjects]
    )
    table["tripped"] = large & ~chance
    return level


def _large(table: Array) -> Array:
    signal, observed, expected, n = (table[x] for x in ("signal", "observed", "expected", "n"))
    learned = table["past"] >= 0
    with np.errstate(invalid="ignore"):
        change = abs(observed - expected)
        rises = observed * (1 - expected) >= ODDS * expected * (1 - observed)
        falls = expected * (1 - observed) >= ODDS * observed * (1 - expected)
        share = rises | falls | (learned & (change >= POINTS) & _is(table, *_BY_POINTS))
        either = _is(table, *_EITHER_WAY) | (learned & _is(table, *_EITHER_WAY_WITH_A_HISTORY))
        least = np.select([signal == Signal.FAR, signal == Signal.SEGMENT], [FAR_POINT, 0], POINT)
        share &= (either | (observed > expected)) & (change >= least)
        share &= change * n > 1 + 1e-9  # one row never fails a share
        share &= (signal != Signal.COMMONEST) | (observed * n > REPEATED_ROWS - 0.5)
    rules = {
        SCORED: (observed > expected) & ((signal == Signal.PSI) | (n > 1.5)),
        (Signal.ROWS,): True,  # its limits are never nearer than a large change
        (Signal.UNCOMPARED,): (observed > 0.5) & (observed > expected),
        (Signal.RELATIONS,): (observed <= RELATION_LEFT * expected) & (expected > 0),
    }
    return np.select([_is(table, *signals) for signals in rules], list(rules.values()), share)


def _p_values(table: Array) -> Array:
    """The chance that shares move so far, in the way that they did."""
    falls = table["observed"] < table["expected"]
    k, r = (
        np.where(falls, 1 - table[share], table[share]) * np.nan_to_num(table[size], posinf=1)
        for share, size in (("observed", "n"), ("expected", "m"))
    )
    return np.asarray(np.minimum(share_p_value(k, table["n"], r, table["m"]) * table["tries"], 1))


def _alarms(signals: Signals) -> dict[int, list[Reading]]:
    """The signals that tripped, by finding."""
    table, alarms = signals.table, defaultdict(list)
    tripped = table["tripped"].nonzero()[0]
    tripped = tripped[table["signal"][tripped].argsort(kind="stable")]
    for number, reading in zip(
        table["finding"][tripped].tolist(), signals.readings(tripped), strict=True
    ):
        alarms[number].append(reading)
    return dict(alarms)


def _findings(
    subject: Subject,
    results: Iterator[tuple[float, ...]],
    alarms: dict[int, list[Reading]],
    absences: "_Absences",
    level: float,
) -> Iterator[Finding]:
    comparison = subject.comparison
    name, (_, _, n, m) = comparison.column, comparison.pair
    sizes = ([math.nan if x == math.inf else round(x) for x in side.tolist()] for side in (n, m))
    for row, (key, rows, theirs) in enumerate(zip(comparison.keys, *sizes, strict=True)):
        threshold, psi, p_value, usual, kl, js = next(results)
        if math.isnan(psi):
            yield Finding(
                key, name, *absences.judge(key, n[row]), _limit(subject.given), rows, theirs
            )
            continue
        found, note = alarms.get(subject.first + row, ()), subject.note
        if psi > threshold and p_value >= level:
            failed = found and found[0].signal == Signal.PSI
            how = "this could be" if failed else "above the threshold, but let through as"
            if failed or all(reading.passed for reading in found):
                note = "; ".join(filter(None, (note, f"{how} chance (p = {p_value:.2g})")))
        verdict = all(reading.passed for reading in found), note, threshold, rows, theirs
        moved = psi > AMBER * _limit(subject.given) and p_value < level and not psi <= usual
        yield Finding(key, name, *verdict, psi, p_value, kl, js, comparison, row, found, moved)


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
