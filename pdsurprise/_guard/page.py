"""A feed's page: its verdicts through time, its failures, and the series of those that failed."""

import math
from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import pandas as pd

from .._report import markup, summary
from .._report.summary import Band
from .._signals.words import amount, percent
from .._values import scalars
from .records import ACCEPTED, FAILED, LEARNING, PASSED, Verdict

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
_LONGEST_GAP = 14  # batches of which a chart knows nothing
_OFF_THE_SCALE = 100  # a failure so many times the band's height away would flatten it


def document(name: str, log: Sequence[Verdict], title: str | None) -> str:
    title = title or name
    parts = [markup.title(title)]
    if log:
        parts += [_latest(log), *_verdicts(log), *_charts(log), *_failures(log)]
    else:
        parts.append(markup.banner("No batch has been checked yet", passed=True))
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
    state = _state(last)
    outcome = {LEARNING: "was learned", ACCEPTED: "was accepted"}.get(state, state)
    headline = markup.text(f"The latest batch, {_key(last.key)}, {outcome}")
    lines = "".join(f"<p>{markup.text(line)}</p>" for line in last.message.splitlines())
    return markup.banner(headline, passed=state != FAILED) + lines


class _Axes(NamedTuple):
    """Those of a chart, with a step for each batch. Sizes are in the picture's own units."""

    keys: Sequence[Any]
    low: float
    high: float
    width: int
    height: int
    left: int = 64

    @property
    def right(self) -> int:
        return self.width - 8

    @property
    def step_width(self) -> float:
        return (self.right - self.left) / len(self.keys)

    def x(self, step: float) -> float:
        return round(self.left + self.step_width * (step + 0.5), 2)

    def y(self, value: float) -> float:
        """A value that is off the scale lies at its edge."""
        share = (value - self.low) / ((self.high - self.low) or 1)
        share = min(max(share, 0), 1)
        top = 16
        bottom = self.height - 24
        return round(bottom - (bottom - top) * share, 1)

    def svg(self, label: str, ticks: dict[float, str], marks: str) -> str:
        axes = self._grid_lines(ticks) + self._batch_names()
        return markup.chart(self.width, self.height, label, axes + marks)

    def _grid_lines(self, ticks: dict[float, str]) -> str:
        return "".join(
            f'<path d="M{self.left} {self.y(value)}H{self.right}" stroke="#8884"/><text '
            f'x="{self.left - 6}" y="{self.y(value) + 4}" text-anchor="end">{escape(words)}</text>'
            for value, words in ticks.items()
        )

    def _batch_names(self) -> str:
        """The first and the last, and in a wide chart three between them."""
        names = summary.clipped([_key(key) for key in self.keys], 22)
        places = {0: ("start", self.left), len(names) - 1: ("end", self.right)}
        if self.width > 500 and len(names) > 8:
            for quarter in (1, 2, 3):
                step = len(names) * quarter // 4
                places[step] = ("middle", round(self.x(step)))
        y = self.height - 6
        return "".join(
            f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(names[step])}</text>'
            for step, (anchor, x) in places.items()
        )


def _verdicts(log: Sequence[Verdict]) -> list[str]:
    """A bar for each batch, as high as its rows. Any that didn't simply pass has a dot above."""
    most = max(verdict.rows for verdict in log) or 1
    axes = _Axes([verdict.key for verdict in log], low=0, high=most, width=860, height=170)
    filled = 0.85 if axes.step_width > 2 else 1  # thin bars have no room for gaps
    width = round(axes.step_width * filled, 2)
    bottom = axes.y(0)

    bars = []
    dots = []
    for step, verdict in enumerate(log):
        state = _state(verdict)
        top = min(axes.y(verdict.rows), bottom - 1)  # so that an empty batch shows too
        tip = f"{_key(verdict.key)}: {state}, {scalars.counted(verdict.rows, 'row')}"
        paint = f'fill="{_COLOURS[state]}"><title>{escape(tip)}</title>'
        bars.append(
            f'<rect x="{axes.x(step) - width / 2:.2f}" y="{top}" width="{width}" '
            f'height="{bottom - top:.1f}" {paint}</rect>'
        )
        if state in _BANDS:
            dots.append(f'<circle cx="{axes.x(step)}" cy="6" r="3.5" {paint}</circle>')

    label = "The rows and the verdict of each batch"
    chart = axes.svg(label, {0: "0", most: f"{most:,}"}, "".join(bars + dots))
    return [markup.heading(label), chart, _legend(log)]


def _legend(log: Sequence[Verdict]) -> str:
    counts = Counter(map(_state, log))
    return markup.legend(
        f"{markup.swatch(colour)}{state} ({counts[state]:,})"
        for state, colour in _COLOURS.items()
        if counts[state]
    )


def _failures(log: Sequence[Verdict]) -> list[str]:
    with_message = [verdict for verdict in reversed(log) if verdict.message]
    if not with_message:
        return []
    rows = [_failure_row(verdict) for verdict in with_message[:_MOST_FAILURES]]
    return [
        markup.heading("What happened, latest first"),
        markup.table('<th>batch<th>verdict<th class="pds-message">message', rows, ["pds-log"]),
        markup.more(len(with_message) - len(rows), "more in guard.log"),
    ]


def _failure_row(verdict: Verdict) -> str:
    state = _state(verdict)
    tag = markup.tag(_BANDS[state], "warning" if state == _WARNED else state)
    message = "<br>".join(map(markup.text, verdict.message.splitlines()))
    return f'<tr><td>{markup.text(_key(verdict.key))}<td>{tag}<td class="pds-message">{message}'


class _Point(NamedTuple):
    """A signal in one batch, with its usual range."""

    value: float
    least: float
    most: float
    state: str = ""
    """The verdict, if this signal was at fault."""


_Points = dict[int, _Point]
"""By the step of their batch."""


def _charts(log: Sequence[Verdict]) -> list[str]:
    by_signal = _points_by_signal(log)
    if not by_signal:
        return []
    keys = [verdict.key for verdict in log]
    latest_first = sorted(by_signal.items(), key=lambda item: max(item[1]), reverse=True)
    shown = latest_first[:_MOST_CHARTS]
    return [
        markup.heading("The signals that failed, latest first"),
        markup.aside("The batches before each failure, in their usual range."),
        '<div class="pds-cards">',
        *(_chart(title, unit, points, keys) for (title, unit), points in shown),
        "</div>",
        markup.more(len(by_signal) - len(shown), "signals that failed earlier"),
    ]


def _points_by_signal(log: Sequence[Verdict]) -> dict[tuple[str, str], _Points]:
    """By title and unit. Each failure knows its signals in the batches before it."""
    steps = {verdict.key: step for step, verdict in enumerate(log) if verdict.key is not None}
    by_signal: dict[tuple[str, str], _Points] = {}
    for step, verdict in enumerate(log):
        for series in verdict.series:
            points = by_signal.setdefault((series.title, series.unit), {})
            *earlier, failure = map(_Point, series.values, series.least, series.most)
            points[step] = failure._replace(state=_state(verdict))
            for key, point in zip(verdict.against, earlier, strict=True):
                if key in steps:
                    points.setdefault(steps[key], point)
    return by_signal


def _chart(title: str, unit: str, points: _Points, keys: Sequence[Any]) -> str:
    """The signal's latest failure, and the batches before it as far as they are known."""
    first = _first_step(points)
    last = max(points)
    shown = {step - first: points[step] for step in sorted(points) if step >= first}
    low, high = _scale(list(shown.values()))
    axes = _Axes(keys[first : last + 1], low, high, width=420, height=150)
    marks = _usual_band(axes, shown) + _line(axes, shown) + _failure_dots(axes, shown, unit)
    ticks = {value: _in_unit(value, unit) for value in (low, high)}

    remarks = []
    if beyond := [x.value for x in shown.values() if x.value < low or x.value > high]:
        remarks.append(f"{_in_unit(beyond[-1], unit)} is off the scale")
    if earlier := [step for step, point in points.items() if step < first and point.state]:
        remarks.append(f"it also failed {scalars.counted(len(earlier), 'time')} earlier")
    aside = f'<span class="pds-aside">{escape("; ".join(remarks))}</span>'
    return f"<div><b>{markup.text(title)}</b> {aside}{axes.svg(title, ticks, marks)}</div>"


def _first_step(points: _Points) -> int:
    """Back from the latest, until a long gap or until the chart is full."""
    first = last = max(points)
    for step in sorted(points, reverse=True):
        if first - step > _LONGEST_GAP or last - step >= _MOST_POINTS:
            break
        first = step
    return first


def _usual_band(axes: _Axes, points: _Points) -> str:
    """A box for each batch, with a margin so that a range of one value shows too."""
    boxes = "".join(
        f"M{axes.x(step - 0.5)} {axes.y(point.most) - 1}H{axes.x(step + 0.5)}"
        f"V{axes.y(point.least) + 1}H{axes.x(step - 0.5)}Z"
        for step, point in points.items()
        if math.isfinite(point.least) and math.isfinite(point.most)
    )
    return f'<path d="{boxes}" fill="{markup.REFERENCE}" opacity=".4"/>'


def _line(axes: _Axes, points: _Points) -> str:
    places = {
        step: (axes.x(step), axes.y(point.value))
        for step, point in points.items()
        if not math.isnan(point.value)
    }
    path = markup.polyline(places)
    return f'<path d="{path}" fill="none" stroke="currentColor" stroke-width="1.2"/>'


def _failure_dots(axes: _Axes, points: _Points, unit: str) -> str:
    dots = []
    for step, point in points.items():
        if point.state and not math.isnan(point.value):
            tip = f"{_key(axes.keys[step])}: {_in_unit(point.value, unit)}, {point.state}"
            dots.append(
                f'<circle cx="{axes.x(step)}" cy="{axes.y(point.value)}" r="3.5" '
                f'fill="{_COLOURS[point.state]}"><title>{escape(tip)}</title></circle>'
            )
    return "".join(dots)


def _scale(points: Sequence[_Point]) -> tuple[float, float]:
    """The ends of the y axis: all that is usual, and the failures that aren't too far from it."""
    low, high = _usual_extent(points)
    reach = _OFF_THE_SCALE * (high - low) or math.inf
    values = [point.value for point in points if math.isfinite(point.value)]
    near = [value for value in values if low - reach <= value <= high + reach]
    low = min([low, *near])
    high = max([high, *near])

    # Room above or below, where one that is off the scale is drawn.
    room = (high - low) / 2
    if min(values, default=low) < low:
        low -= room
    if max(values, default=high) > high:
        high += room
    return low, high


def _usual_extent(points: Sequence[_Point]) -> tuple[float, float]:
    usual = [end for point in points for end in (point.least, point.most)]
    usual += [point.value for point in points if not point.state]
    finite = list(filter(math.isfinite, usual))
    return min(finite, default=0), max(finite, default=0)


def _in_unit(value: float, unit: str) -> str:
    if unit == "share":
        return percent(min(max(value, 0), 1))
    if unit == "time":
        hours = value / pd.Timedelta(hours=1).value
        return f"{amount(hours)} h" if abs(hours) < 48 else f"{amount(hours / 24)} days"
    return f"{value:.3g}" if abs(value) >= 1e7 else amount(value)
