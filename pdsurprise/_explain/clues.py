"""A closer look at a failure, for its message. A pass doesn't pay for it."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from .._align import ALL, Layout
from .._bins.axes import Key
from .._history.stack import column_of
from .._signals.auxiliary import TIME_OF_DAY
from .._signals.batch import KEY_TIME_OF_DAY, ROW_COUNT
from .._sources.columns import Columns
from .._sources.counting import split
from .._sources.plan import Plan
from .._values import errors
from .._values.column import Column
from .._verdict.findings import Clues, Finding, Findings, Shift
from . import shifts
from .hours import missing_hours
from .search import Search
from .swaps import find_swaps

_LEAST_BLAMED = 5  # columns
_BLAMED_ROWS = 500_000  # of further columns together, so that a large frame's failure stays quick
_MOST_NAMED = 4  # values of a key
_MOST_SWAPPED = 12
_MOST_SHIFTS = 500


def with_clues(
    findings: Findings, layout: Layout, frame: Columns | None, reference: Columns | None
) -> Findings:
    """`frame` and `reference` have each side's rows, if those are at hand."""
    failures = [x for x in findings.failures if x.column in layout.expected.columns]
    is_one_batch = not findings.sliced
    names = list(dict.fromkeys(finding.column for finding in failures))
    whole = dict(_whole_columns(names[:_MOST_SWAPPED], layout, frame)) if is_one_batch else {}
    in_order = {name: whole[name] for name in findings.columns if name in whole}
    alarms = [alarm for finding in findings.failures for alarm in finding.failures]
    off_clock = [x.reading for x in alarms if x.signal in (TIME_OF_DAY, KEY_TIME_OF_DAY)]
    short = [x.reading for x in alarms if x.signal is ROW_COUNT and x.change < 0]
    levels = shifts.of_levels(findings)
    whole_levels = {name: x for (key, name), x in levels.items() if all(y is ALL for y in key)}
    clues = Clues(
        shifts=_shifts(levels, failures, layout, frame, whole),
        swaps=find_swaps(in_order, layout.expected.columns, whole_levels),
        gaps={key: _gap(key, layout) for key in {x.key for x in [*short, *off_clock]}},
        kept={x.key[-1:]: x.observed / x.expected for x in short},
    )
    if frame is not None and not findings.levels:  # segments and slices say where already
        search = Search(frame, layout, findings.evidence, reference)
        swapped = {name for pair in clues.swaps for name in pair}
        blamed = [finding for finding in failures if finding.column not in swapped]
        most = _LEAST_BLAMED + _BLAMED_ROWS // max(len(frame.data), _BLAMED_ROWS // 20)
        causes = {x.column: search.blame(x) for x in blamed[:most]}
        few = {name: found for name, found in causes.items() if 0 < len(found) <= _MOST_NAMED}
        clues = replace(clues, causes=few)
    return replace(findings, clues=clues)


def _whole_columns(
    names: Sequence[Hashable], layout: Layout, frame: Columns | None
) -> Iterator[tuple[Hashable, Column]]:
    """The observed values, from the batch's summary or else from its rows."""
    arrival = layout.observed.arrivals.get(())
    for name in names:
        if arrival and arrival.summary.values(name):
            yield name, column_of(arrival.summary, name)
        elif frame is not None and not arrival:
            with suppress(*errors.BAD_INPUT):  # it is lost, or can't be read
                yield name, frame.read(name, frame.values(name), per_row=False)


def _shifts(
    levels: Mapping[tuple[Key, Hashable], Shift],
    failures: Sequence[Finding],
    layout: Layout,
    frame: Columns | None,
    whole: dict[Hashable, Column],
) -> dict[tuple[Key, Hashable], Shift]:
    found = dict(levels)
    rest = [x for x in failures if x.comparison and (x.key, x.column) not in found]
    parts = _parts([x for x in rest if ALL not in x.key], layout, frame) if layout.levels else {}
    for finding in failures:
        place = finding.key, finding.column
        is_whole = all(part is ALL for part in finding.key)
        column = whole.get(finding.column) if is_whole else parts.get(place)
        if column is None:
            continue
        shift = found.get(place)
        if shift is None and (finding.threshold < math.inf or not layout.expected.history):
            shift = shifts.of_values(finding, column)
        if shift:
            found[place] = shifts.with_far_values(shift, finding, column)
    return found


def _parts(
    failures: Sequence[Finding], layout: Layout, frame: Columns | None
) -> dict[tuple[Key, Hashable], Column]:
    """The values of the first groups of each column that failed, and of the worst."""
    if frame is None or not failures:
        return {}
    expected = layout.expected
    grouping = split(frame, Plan({}, expected.by, list(expected.sizes), layout.over))[0]
    places = layout.keys.places
    earliest = sorted(failures, key=lambda finding: places.get(finding.key, 0))
    wanted: dict[Hashable, set[Key]] = {}
    for finding in [*failures[:_MOST_SHIFTS], *earliest[:_MOST_SHIFTS]]:
        if shifts.has_amounts(finding):
            wanted.setdefault(finding.column, set()).add(finding.key)
    return {
        (key, name): part
        for name, keys in wanted.items()
        for key, _, part in grouping.split(frame.read(name, frame.values(name), per_row=True), keys)
    }


def _gap(key: Key, layout: Layout) -> str:
    assert layout.expected.history
    arrival = layout.observed.arrivals.get(key[-1:] if layout.over else ())
    return missing_hours(arrival.summary, layout.expected.history) if arrival else ""
