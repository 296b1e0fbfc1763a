"""A closer look at a failure, for its message. A pass doesn't pay for it."""

import math
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from .._align import ALL, Layout
from .._bins.axes import Key
from .._history.stack import column_of
from .._signals.auxiliary import TIME_OF_DAY
from .._signals.batch import KEY_TIME_OF_DAY, ROW_COUNT
from .._signals.readings import Reading
from .._sources.columns import Columns
from .._sources.counting import split
from .._sources.plan import Plan
from .._values import errors
from .._values.column import Column
from .._verdict.findings import Cause, Clues, Finding, Findings, Judged, Shift
from . import shifts
from .hours import missing_hours
from .search import Search
from .shifts import Place
from .swaps import find_swaps

# Limits on the work, so that the failure of a large or wide frame stays quick.
_LEAST_BLAMED = 5  # columns, whatever their length
_MOST_FURTHER_BLAMED = 20  # columns
_BLAMED_ROWS = 500_000  # of those further columns together
_MOST_READ = 12  # columns whose values are read for a swap or a factor
_MOST_SHIFTS = 500  # groups

_MOST_NAMED = 4  # values of a key in a message


def with_clues(
    findings: Findings, layout: Layout, frame: Columns | None, reference: Columns | None
) -> Findings:
    """`frame` and `reference` have each side's rows, if those are in memory."""
    failures = [x for x in findings.failures if x.column in layout.expected.columns]
    whole = {} if findings.sliced else _whole_columns(failures, layout, frame)
    levels = shifts.of_levels(findings)
    swaps = _swaps(findings, layout, whole, levels)

    causes = {}
    if frame is not None and not findings.levels:  # segments and slices say where already
        swapped = {name for pair in swaps for name in pair}
        unexplained = [finding for finding in failures if finding.column not in swapped]
        search = Search(frame, layout, findings.evidence, reference)
        causes = _causes(search, unexplained, rows=len(frame.data))

    clues = Clues(
        causes=causes,
        shifts=_shifts(levels, failures, layout, frame, whole),
        swaps=swaps,
        gaps=_gaps(findings, layout),
        kept={x.key[-1:]: x.observed / x.expected for x in _too_few_rows(findings)},
        may_be_several=any(x.summary.key is None for x in layout.observed.arrivals.values()),
    )
    return replace(findings, clues=clues)


def _is_whole(key: Key) -> bool:
    return all(part is ALL for part in key)


def _whole_columns(
    failures: Sequence[Finding], layout: Layout, frame: Columns | None
) -> dict[Hashable, Column]:
    """The values of the worst columns, from the batch's summary or else from its rows."""
    names = list(dict.fromkeys(finding.column for finding in failures))[:_MOST_READ]
    if arrival := layout.observed.arrivals.get(()):
        summary = arrival.summary
        return {name: column_of(summary, name) for name in names if summary.values(name)}
    if frame is None:
        return {}
    columns = {}
    for name in names:
        with suppress(*errors.BAD_INPUT):  # it is lost, or can't be read
            columns[name] = frame.read(name, frame.values(name), per_row=False)
    return columns


def _swaps(
    findings: Findings,
    layout: Layout,
    whole: Mapping[Hashable, Column],
    levels: Mapping[Place, Shift],
) -> list[tuple[Hashable, Hashable]]:
    in_order = {name: whole[name] for name in findings.columns if name in whole}
    whole_levels = {name: shift for (key, name), shift in levels.items() if _is_whole(key)}
    return find_swaps(in_order, layout.expected.columns, whole_levels)


def _causes(
    search: Search, failures: Sequence[Finding], *, rows: int
) -> dict[Hashable, list[Cause]]:
    further = min(_BLAMED_ROWS // max(rows, 1), _MOST_FURTHER_BLAMED)
    causes = {}
    for finding in failures[: _LEAST_BLAMED + further]:
        found = search.blame(finding)
        if 0 < len(found) <= _MOST_NAMED and all(map(search.may_quote, found)):
            causes[finding.column] = found
    return causes


def _shifts(
    levels: Mapping[Place, Shift],
    failures: Sequence[Finding],
    layout: Layout,
    frame: Columns | None,
    whole: Mapping[Hashable, Column],
) -> dict[Place, Shift]:
    """The `levels` that a history told, and for the other failures what their values tell."""
    in_groups = {}
    if layout.levels and frame is not None:
        untold = [x for x in failures if x.comparison and (x.key, x.column) not in levels]
        in_groups = _group_values([x for x in untold if ALL not in x.key], layout, frame)

    found = dict(levels)
    for finding in failures:
        place = finding.key, finding.column
        column = whole.get(finding.column) if _is_whole(finding.key) else in_groups.get(place)
        if column is None:
            continue
        shift = levels.get(place)
        # Where a history sets no limit to the PSI, its bins don't tell where the values should be.
        bins_can_tell = finding.threshold < math.inf or not layout.expected.history
        if shift is None and bins_can_tell:
            shift = shifts.of_values(finding, column)
        if shift is not None:
            found[place] = shifts.with_far_values(shift, finding, column)
    return found


def _group_values(
    failures: Sequence[Finding], layout: Layout, frame: Columns
) -> dict[Place, Column]:
    """The values in the groups that a message may show: the worst that failed, and the first."""
    if not failures:
        return {}
    earliest = sorted(failures, key=lambda finding: layout.keys.places.get(finding.key, 0))
    wanted: dict[Hashable, set[Key]] = {}
    for finding in [*failures[:_MOST_SHIFTS], *earliest[:_MOST_SHIFTS]]:
        if shifts.has_amounts(finding):
            wanted.setdefault(finding.column, set()).add(finding.key)

    expected = layout.expected
    grouping, _ = split(frame, Plan({}, expected.by, list(expected.sizes), layout.over))
    found = {}
    for name, keys in wanted.items():
        column = frame.read(name, frame.values(name), per_row=True)
        for key, _, values in grouping.split(column, keys):
            found[key, name] = values
    return found


def _alarms(findings: Findings) -> list[Judged]:
    return [alarm for finding in findings.failures for alarm in finding.failures]


def _too_few_rows(findings: Findings) -> list[Reading]:
    return [x.reading for x in _alarms(findings) if x.signal is ROW_COUNT and x.change < 0]


def _gaps(findings: Findings, layout: Layout) -> dict[Key, str]:
    """The missing hours of each group that has too few rows, or whose times of day moved."""
    off_clock = [x.reading for x in _alarms(findings) if x.signal in (TIME_OF_DAY, KEY_TIME_OF_DAY)]
    keys = {reading.key for reading in [*_too_few_rows(findings), *off_clock]}
    batch_of = {key: key[-1:] if layout.over else () for key in keys}
    by_batch = {batch: _gap(batch, layout) for batch in set(batch_of.values())}
    return {key: by_batch[batch] for key, batch in batch_of.items()}


def _gap(batch: Key, layout: Layout) -> str:
    assert layout.expected.history
    arrival = layout.observed.arrivals.get(batch)
    return missing_hours(arrival.summary, layout.expected.history) if arrival else ""
