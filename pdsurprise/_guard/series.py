"""The series of the signals that failed, each inside its usual range, for a Guard's page."""

from typing import Any

import numpy as np

from .._history.history import History
from .._history.timeline import Timeline
from .._report import summary
from .._signals.signal import AMOUNT, Reading
from .._values import scalars
from .._values.kernels import Array
from .._verdict.expect import fit, in_own_units
from .._verdict.findings import Findings
from .records import Series

_MOST_SERIES = 40
_MOST_BATCHES = 62  # two months, which bounds the size of a file


def series_of(findings: Findings, history: History) -> tuple[list[Any], list[Series]]:
    """The keys of the batches before it, and the series of its failures and warnings."""
    table, slices = findings.table, history.usable_batches
    is_alarm = table.fails_or_warns & (table.read.table["series"] >= 0)
    if not len(places := is_alarm.nonzero()[0][:_MOST_SERIES]):
        return [], []
    read = table.read.take(places)
    values, of = read.past[0, -len(slices) :], read.by_series
    with np.errstate(all="ignore"):
        forecast = fit(read, Timeline.of(slices, []))
        ends = np.array([[np.fmin.reduce(forecast.errors)], [np.fmax.reduce(forecast.errors)]])
        lines = np.array([values, *in_own_units(forecast.fitted + ends, of)])

    found = []
    for series, alarm in zip(read.table["series"], table.readings(places), strict=True):
        own = np.column_stack([lines[..., series], (alarm.observed, alarm.least, alarm.most)])
        found.append(
            Series(_title(findings, alarm), _unit(alarm), *(_short(x, alarm) for x in own))
        )
    return [each.key for each in slices[-_MOST_BATCHES:]], found


def _short(line: Array, alarm: Reading) -> list[float]:
    """Rows are whole. Any other number is cut short, since it may be one row's own."""
    numbers = line[-_MOST_BATCHES - 1 :].tolist()
    if alarm.signal.name == "rows":
        return [round(number, 0) for number in numbers]
    return [scalars.to_public_digits(number) for number in numbers]


def _title(findings: Findings, alarm: Reading) -> str:
    value = alarm._replace(passed=True).value  # which is the same in every batch
    title = f"{alarm.signal.name} ({value})" if value else alarm.signal.name
    if alarm.column is not None:
        title = f"{scalars.show(alarm.column)}: {title}"
    group = summary.group_name(findings.levels, alarm.key)
    return f"{title} [{group}]" if group else title


def _unit(alarm: Reading) -> str:
    if alarm.signal.scale != AMOUNT or alarm.column is None:
        return "share" if alarm.is_share else "number"
    kind = alarm.comparison.axis_at(alarm.row).kind
    is_time = kind in (scalars.DURATION, scalars.TIME) or alarm.signal.name == "date"
    return "time" if is_time else "number"
