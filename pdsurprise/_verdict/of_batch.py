"""The rows of the table that the signals of a whole batch fail, or turn amber."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from .._align import ALL, Layout
from .._bins.axes import Key
from .._signals.scales import Strength
from .findings import BATCH, Finding, Judged


def with_batch(listed: list[Finding], alarms: Sequence[Judged], layout: Layout) -> list[Finding]:
    """A pair's signal goes to the column that is to blame, and the others to a row of their own."""
    rows = {(finding.key, finding.column): finding for finding in listed}
    for column, alarm in _blame(sorted(alarms, key=lambda x: x.rank), listed, layout):
        key = alarm.reading.key
        new = Finding(key, column, True, rows=_rows(layout, key))
        finding = rows.get((key, column), new)
        rows[key, column] = finding._replace(
            passed=finding.passed and alarm.passed,
            alarms=[*finding.alarms, alarm],
            has_moved=finding.has_moved or alarm.is_amber,
        )
    return list(rows.values())


def _rows(layout: Layout, key: Key) -> float:
    is_a_slice = layout.over is not None and key[-1] is not ALL
    groups = layout.counts.rows.items()
    return sum(rows for group, rows in groups if not is_a_slice or group[-1] == key[-1])


def _blame(
    alarms: Sequence[Judged], listed: Sequence[Finding], layout: Layout
) -> Iterator[tuple[Hashable, Judged]]:
    """Of two columns that no longer go together: one that fails anyway, or lost more partners."""

    def part(key: Key) -> Key:
        return key[-1:] if layout.over else ()

    failing = {(part(x.key), x.column) for x in listed if not x.passed}
    lost = Counter(
        (part(alarm.reading.key), name)
        for alarm in alarms
        if alarm.signal.names_its_columns
        for name in (alarm.reading.column, alarm.reading.comparison.partner)
    )
    for alarm in alarms:
        reading, pair = alarm.reading, alarm.reading.comparison
        if not alarm.signal.names_its_columns:
            yield BATCH if pair.column is None else pair.column, alarm
            continue
        places = [(part(reading.key), name) for name in (pair.column, pair.partner)]
        _, guilty = max(places, key=lambda place: (place in failing, lost[place]))
        if guilty != pair.column and isinstance(alarm.signal.scale, Strength):
            swapped = replace(pair, column=pair.partner, partner=pair.column)
            alarm = alarm._replace(reading=reading._replace(comparison=swapped))
        yield guilty, alarm
