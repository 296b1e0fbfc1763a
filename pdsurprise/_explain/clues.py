"""A closer look at a failure, for its message. A pass doesn't pay for it."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, groupby

import numpy as np

from .._align import Layout
from .._bins.axes import Axis, Key
from .._bins.measures import Pair, score
from .._constants import KEPT_ROWS, LOST_HOURS, SWAP_FIT
from .._history.history import History
from .._history.stack import column_of
from .._signals.signal import Reading
from .._sources.columns import Columns
from .._sources.counting import split
from .._sources.plan import Plan
from .._summaries.batch import BatchSummary
from .._values import errors, scalars
from .._values.column import Column
from .._values.kernels import Array
from .._verdict.findings import Clues, Finding, Findings, Shift
from .blame import Search
from .shifts import amounts_of, shift_of

Place = tuple[Key, Hashable]
"""A group and a column."""

# Limits on the work, so that the failure of a large or wide frame stays quick.
_BLAMED = (5, 25)  # the least and the most columns...
_BLAMED_ROWS = 500_000  # ...and the rows of all those beyond the least
_MOST_READ = 12  # columns whose values are read for a swap or a factor
_MOST_SHIFTS = 500  # groups

_MOST_NAMED = 4  # values of a key in a message
_FITS = 0.6  # the PSI up to which a batch's values are another column's
_CROSSED = 0.3  # or, as a logarithm, how near its level must be to that column's
_HOURS = 24


def with_clues(
    findings: Findings, layout: Layout, frame: Columns | None, reference: Columns | None
) -> Findings:
    """`frame` and `reference` have each side's rows, if those are in memory."""
    failures = [x for x in findings.failures if x.column in layout.expected.columns]
    values = _values(failures, layout, frame)
    levels: dict[Place, list[Reading]] = {}
    for level in findings.table.of("level", {finding.column for finding in failures}):
        levels.setdefault((level.key, level.column), []).append(level)
    shifts = {}
    for finding in failures:
        place = finding.key, finding.column
        if shift := shift_of(finding, levels.get(place, ()), values.get(place)):
            shifts[place] = shift
    swaps = [] if findings.sliced else _swaps(layout, values, shifts)

    causes = {}
    if frame is not None and not findings.levels:  # segments and slices say where already
        search = Search(frame, reference, for_message=True)
        most = min(_BLAMED[0] + _BLAMED_ROWS // max(len(frame.data), 1), _BLAMED[1])
        for finding in [x for x in failures if not any(x.column in pair for pair in swaps)][:most]:
            if 0 < len(found := search.blame(finding, findings.table)) <= _MOST_NAMED:
                causes[finding.column] = found

    gaps, kept = {}, {}
    for alarm in (alarm for finding in findings.failures for alarm in finding.failures):
        part = alarm.key[-1:]
        is_short = alarm.signal.name == "rows" and alarm.change < 0
        if is_short:
            kept[part] = alarm.observed / alarm.expected
        arrival = layout.observed.arrivals.get(part if layout.over else ())
        if (is_short or alarm.signal.name == "time_of_day") and arrival and layout.expected.history:
            gaps[part] = _missing_hours(arrival.summary, layout.expected.history)
    may_be_several = any(x.summary.key is None for x in layout.observed.arrivals.values())
    return replace(findings, clues=Clues(causes, shifts, swaps, gaps, kept, may_be_several))


def _values(
    failures: Sequence[Finding], layout: Layout, frame: Columns | None
) -> dict[Place, Column]:
    """Those of the worst columns as a whole, and of the groups that a message may show."""
    whole, found = layout.everything, {}
    arrival = layout.observed.arrivals.get(())
    for name in list(dict.fromkeys(finding.column for finding in failures))[:_MOST_READ]:
        if arrival and arrival.summary.values(name):
            found[whole, name] = column_of(arrival.summary, name)
        elif frame is not None and name not in layout.counts.errors:
            found[whole, name] = frame.read(name, frame.values(name), per_row=False)

    if layout.levels and frame is not None and not layout.expected.history:
        earliest = sorted(failures, key=lambda finding: layout.keys.places.get(finding.key, 0))
        wanted: dict[Hashable, set[Key]] = {}
        for finding in filter(amounts_of, [*failures[:_MOST_SHIFTS], *earliest[:_MOST_SHIFTS]]):
            wanted.setdefault(finding.column, set()).add(finding.key)
        plan = Plan({}, layout.expected.by, list(layout.expected.sizes), layout.over)
        grouping, _ = split(frame, plan)
        for name, keys in wanted.items():
            column = frame.read(name, frame.values(name), per_row=True)
            found |= {(key, name): values for key, _, values in grouping.split(column, keys)}
    return found


def _swaps(
    layout: Layout, values: Mapping[Place, Column], shifts: Mapping[Place, Shift]
) -> list[tuple[Hashable, Hashable]]:
    """Pairs of failed columns, each of which holds what the other should."""
    whole = layout.everything

    @cache
    def psi(name: Hashable, in_place_of: Hashable) -> float:
        reference = layout.expected.columns[in_place_of].whole
        assert isinstance(reference.axis, Axis)
        try:
            counts = reference.axis.count(values[whole, name])
        except errors.BAD_INPUT:  # it is of another kind
            return math.inf
        pair = Pair.of(counts[np.newaxis], reference.counts.sum(axis=0, keepdims=True))
        return float(score([pair], "psi")[0][0])

    def fits(name: Hashable, other: Hashable) -> bool:
        """By its bins or, since a trend may have left those, by a history's level."""
        if psi(name, other) <= min(_FITS, SWAP_FIT * psi(name, name)):
            return True
        ours, theirs = shifts.get((whole, name)), shifts.get((whole, other))
        if not (layout.expected.history and ours and theirs):
            return False
        observed, usual, others = np.arcsinh([ours.observed, ours.usual, theirs.usual])
        return bool(abs(observed - others) <= _CROSSED <= abs(usual - others) / 3)

    names = [name for name in layout.expected.columns if (whole, name) in values]
    pairs = [(a, b) for a, b in combinations(names, 2) if fits(a, b) and fits(b, a)]
    swaps: list[tuple[Hashable, Hashable]] = []
    for pair in sorted(pairs, key=lambda pair: psi(*pair) + psi(*pair[::-1])):
        if all(set(pair).isdisjoint(other) for other in swaps):
            swaps.append(pair)
    return swaps


def _missing_hours(batch: BatchSummary, history: History) -> str:
    """Such as "after 16:00", by the history's key or else by any column of time stamps."""

    def hours(summary: BatchSummary, name: Hashable) -> Array:
        times = summary.times if name is None else summary.values(name)
        found = getattr(times, "hours", None)
        return np.zeros(_HOURS) if found is None else found

    for name in [None, *batch.columns]:
        if not (observed := hours(batch, name)).any():
            continue
        usual = np.sum([hours(earlier, name) for earlier in history.usable_batches], axis=0)
        # A day starts at midnight, unless its rows run past that and pause later, as in UTC.
        start = int(usual.argmin()) if usual.min() < min(usual[-1], usual[0]) / 10 else 0
        day = np.roll(np.arange(_HOURS), -start).tolist()
        runs = [list(run) for held, run in groupby(day, (observed > 0).__getitem__) if not held]
        run = max(runs, key=lambda run: usual[run].sum(), default=[])
        # In a small batch, hours that were due fewer than KEPT_ROWS may be empty by chance.
        least = max(LOST_HOURS, KEPT_ROWS / (observed.sum() + KEPT_ROWS))
        if usual[run].sum() > least * usual.sum():
            first, end = f"{run[0]:02}:00", f"{run[-1] + 1:02}:00"
            gap = f"before {end}" if run[0] in (0, day[0]) else f"from {first} to {end}"
            gap = f"after {first}" if run[0] and run[-1] in (day[-1], _HOURS - 1) else gap
            return gap if name is None else f"with {scalars.show(name)} {gap}"
    return ""
