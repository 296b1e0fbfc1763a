"""A feed's page: its verdicts through time, its failures, and the series of those that failed."""

import math
from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from .._report import markup
from .._report.summary import Band
from .._signals.words import amount, percent
from .._values import scalars
from .records import ACCEPTED, FAILED, LEARNING, PASSED, Series, Verdict

_WARNED = "passed with a warning"
_COLOURS = {
    LEARNING: "#b8b8b8",
    PASSED: "#2e9e6b",
    _WARNED: "#f2b632",
    FAILED: "#d3342a",
    ACCEPTED: "#2b8cce",
}
_BANDS = {FAILED: Band.RED, _WARNED: Band.AMBER, ACCEPTED: Band.GREEN}
_MOST_FAILURES = 50
_MOST_CHARTS = 60
_MOST_POINTS = 120
_OFF_THE_SCALE = 100  # a failure so many times the band's height away would flatten it


def document(name: str, log: Sequence[Verdict], title: str | None) -> str:
    title = title or name
    parts = [markup.title(title)]
    if log:
        parts += [_latest(log), _verdicts(log), *_charts(log), *_failures(log)]
    else:
        parts.append(markup.banner("No batch has been checked yet", [], passed=True))
    return markup.whole_page(title, markup.styled(parts))


def _state(verdict: Verdict) -> str:
    """The verdict, with a warning told apart from a plain pass."""
    if verdict.message and verdict.verdict in (PASSED, LEARNING):
        return _WARNED
    return verdict.verdict


def _key(key: Any) -> str:
    return "no key" if key is None else scalars.show(key)


def _latest(log: Sequence[Verdict]) -> str:
    last = max(log, key=lambda verdict: verdict.written)
    if last.verdict == ACCEPTED:  # which wrote it anew, though a later batch may have come since
        checked = (verdict for verdict in log if verdict.verdict != ACCEPTED)
        last = max(last, max(checked, key=lambda x: x.written, default=last), key=log.index)
    state = _state(last)
    outcome = {LEARNING: "was learned", ACCEPTED: "was accepted"}.get(state, state)
    headline = f"The latest batch, {_key(last.key)}, {outcome}"
    return markup.banner(headline, last.message.splitlines(), passed=state != FAILED)


def _verdicts(log: Sequence[Verdict]) -> str:
    """A bar for each batch, as high as its rows. Any that didn't simply pass has a dot above."""
    most = max(verdict.rows for verdict in log) or 1
    names = [_key(verdict.key) for verdict in log]
    chart = markup.Chart(names, {0: "0", most: f"{most:,}"}, width=860, height=170)
    gap = 0.15 * chart.step_width if chart.step_width > 2 else 0  # thin bars have no room for one
    for step, verdict in enumerate(log):
        state = _state(verdict)
        tip = f"{names[step]}: {state}, {scalars.counted(verdict.rows, 'row')}"
        chart.boxes([(step, 0, verdict.rows)], _COLOURS[state], tip, gap)
        if state in _BANDS:
            chart.dot(step, math.inf, _COLOURS[state], tip)

    counts = Counter(map(_state, log))
    legend = markup.legend(
        markup.swatch(colour, f"{state} ({counts[state]:,})")
        for state, colour in _COLOURS.items()
        if counts[state]
    )
    label = "The rows and the verdict of each batch"
    return markup.heading(label) + chart.html(label) + legend


def _failures(log: Sequence[Verdict]) -> list[str]:
    with_message = [verdict for verdict in reversed(log) if verdict.message]
    if not with_message:
        return []
    rows = [_failure_row(verdict) for verdict in with_message[:_MOST_FAILURES]]
    return [
        markup.heading("What happened, latest first"),
        markup.table('<th>batch<th>verdict<th class="pds-message">message', rows, "pds-log"),
        markup.more(len(with_message) - len(rows), "more in guard.log"),
    ]


def _failure_row(verdict: Verdict) -> str:
    state = _state(verdict)
    tag = markup.tag(_BANDS[state], "warning" if state == _WARNED else state)
    message = "<br>".join(map(markup.text, verdict.message.splitlines()))
    return f'<tr><td>{markup.text(_key(verdict.key))}<td>{tag}<td class="pds-message">{message}'


def _charts(log: Sequence[Verdict]) -> list[str]:
    by_signal: dict[tuple[str, str], dict[int, Series]] = {}
    for step, verdict in enumerate(log):
        for series in verdict.series:
            by_signal.setdefault((series.title, series.unit), {})[step] = series
    if not by_signal:
        return []
    shown = sorted(by_signal.values(), key=max, reverse=True)[:_MOST_CHARTS]
    return [
        markup.heading("The signals that failed, latest first"),
        markup.aside("The batches before each failure, in their usual range."),
        '<div class="pds-cards">',
        *(_chart(log, failures) for failures in shown),
        "</div>",
        markup.more(len(by_signal) - len(shown), "signals that failed earlier"),
    ]


def _points(log: Sequence[Verdict], failures: dict[int, Series]) -> dict[int, tuple[float, ...]]:
    """By step, a signal's value and usual range. Each failure knows the batches before it."""
    steps = {verdict.key: step for step, verdict in enumerate(log) if verdict.key is not None}
    points: dict[int, tuple[float, ...]] = {}
    for step, series in failures.items():
        *earlier, points[step] = zip(series.values, series.least, series.most, strict=True)
        for key, point in zip(log[step].against, earlier, strict=True):
            if key in steps:
                points.setdefault(steps[key], point)
    return points


def _chart(log: Sequence[Verdict], failures: dict[int, Series]) -> str:
    """A signal's latest failure, and the batches before it as far as they are known."""
    title, unit, *_ = failures[max(failures)]
    points = _points(log, failures)
    last = max(points)
    first = min(step for step in points if step > last - _MOST_POINTS)
    steps = range(first, last + 1)
    values, least, most = np.transpose([points.get(step, (np.nan,) * 3) for step in steps])
    failed = np.isin(steps, list(failures))

    # The scale has all that is usual, and the failures that aren't too far from it.
    known = np.concatenate([least, most, values[~failed]])
    usual = known[np.isfinite(known)].tolist() or [0]
    reach = _OFF_THE_SCALE * (max(usual) - min(usual)) or math.inf
    is_far = (values <= min(usual) - reach) | (values >= max(usual) + reach)
    near = usual + values[~is_far & np.isfinite(values)].tolist()
    ticks = {end: _in_unit(end, unit) for end in (min(near), max(near))}

    names = [_key(log[step].key) for step in steps]
    chart = markup.Chart(names, ticks, width=420, height=150)
    chart.boxes(zip(range(len(steps)), least, most, strict=True), "#94949466")
    chart.line(values, 'stroke="currentColor" stroke-width="1.2"')
    for place in np.flatnonzero(failed & ~np.isnan(values)).tolist():
        state = _state(log[first + place])
        tip = f"{names[place]}: {_in_unit(values[place], unit)}, {state}"
        chart.dot(place, values[place], _COLOURS[state], tip)

    remarks = []
    if is_far.any():
        remarks.append(f"{_in_unit(values[is_far][-1], unit)} is off the scale")
    if earlier := len(failures) - failed.sum():
        remarks.append(f"it also failed {scalars.counted(earlier, 'time')} earlier")
    aside = f'<span class="pds-aside">{escape("; ".join(remarks))}</span>'
    return f"<div><b>{markup.text(title)}</b> {aside}{chart.html(title)}</div>"


def _in_unit(value: float, unit: str) -> str:
    if unit == "share":
        return percent(min(max(value, 0), 1))
    if unit == "time":
        hours = value / pd.Timedelta(hours=1).value
        return f"{amount(hours)} h" if abs(hours) < 48 else f"{amount(hours / 24)} days"
    return f"{value:.3g}" if abs(value) >= 1e7 else amount(value)
