"""The series of the signals that failed, each inside its usual range, for a Guard's page."""

from typing import Any

import numpy as np

from .._history.forecast import forecast
from .._history.history import History
from .._history.timeline import Timeline
from .._history.usual import Past
from .._report import summary
from .._signals.scales import Amount, Bound, Share
from .._summaries.batch import BatchSummary
from .._values import scalars
from .._values.kernels import Array
from .._verdict.findings import Findings, Judged
from .records import Series

_MOST_SERIES = 40
_MOST_BATCHES = 62  # two months, which bounds the size of a file


def series_of(
    findings: Findings, history: History, batch: BatchSummary
) -> tuple[list[Any], list[Series]]:
    """The keys of the batches before it, and the series of its failures and warnings."""
    evidence = findings.evidence
    is_alarm = evidence.failed | evidence.table["warned"]
    places = (is_alarm & (evidence.table["past"] >= 0)).nonzero()[0][:_MOST_SERIES]
    if not len(places):
        return [], []
    slices = history.usable_batches
    timeline = Timeline.of(slices, [*slices, batch])
    found = []
    for place, alarm in zip(places.tolist(), evidence.judged(places), strict=True):
        reading = evidence.table[place : place + 1]
        assert evidence.past
        own = Past._make(field[..., reading["past"]] for field in evidence.past)
        lines = (np.append(own.values, reading["observed"]), *_usual(alarm, reading, own, timeline))
        title = _title(findings, alarm)
        found.append(Series(title, _unit(alarm), *(_short(x, alarm) for x in lines)))
    return [each.key for each in slices[-_MOST_BATCHES:]], found


def _usual(alarm: Judged, reading: Array, past: Past, timeline: Timeline) -> tuple[Array, Array]:
    """The least and the most that is usual for each slice, and then for the batch."""
    scale, batches = alarm.signal.scale, np.arange(len(timeline.new))
    table = reading.repeat(len(batches))
    table[["least", "most"]] = np.nan
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        deviations = np.array([scale.deviations.sampling])
        scale.set_limits(table, forecast(past, timeline, deviations, 0 * batches, batches))
    return table["least"], table["most"]


def _short(line: Array, alarm: Judged) -> list[float]:
    """Rows are whole. Any other number is cut short, since it may be one row's own."""
    numbers = line[-_MOST_BATCHES - 1 :].tolist()
    if alarm.signal.name == "rows":
        return [round(number, 0) for number in numbers]
    return [scalars.to_public_digits(number) for number in numbers]


def _title(findings: Findings, alarm: Judged) -> str:
    reading, signal = alarm.reading, alarm.signal
    value = signal.value(reading, True)
    title = f"{signal.name} ({value})" if value else signal.name
    if reading.column is not None:
        title = f"{scalars.show(reading.column)}: {title}"
    group = summary.group_name(findings.levels, reading.key)
    return f"{title} [{group}]" if group else title


def _unit(alarm: Judged) -> str:
    scale, reading = alarm.signal.scale, alarm.reading
    if isinstance(scale, Share):
        return "share"
    if not isinstance(scale, Amount | Bound) or reading.column is None:
        return "number"
    kind = reading.comparison.axis_at(reading.row).kind
    is_time = kind in (scalars.DURATION, scalars.TIME) or alarm.signal.name == "date"
    return "time" if is_time else "number"
