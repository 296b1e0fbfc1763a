"""A feed's page: its verdicts through time, its failures, and the series of those that failed."""

import math
from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import pandas as pd

from .._report import markup, summary
from .._report.page import whole_page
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
_BANDS = {FAILED: summary.RED, _WARNED: summary.AMBER, ACCEPTED: summary.GREEN}
_MOST_FAILURES = 50
_MOST_CHARTS = 60
_MOST_POINTS = 120
_LONGEST_GAP = 14  # batches of which a chart knows nothing
_WILD = 100  # a failure so many times the band's height away would flatten it


def document(name: str, log: Sequence[Verdict], title: str | None) -> str:
    parts = [
        f'<div class="pdsurprise"><style>{markup.STYLE}</style>',
        f'<div class="pds-title" role="heading" aria-level="1">{markup.text(title or name)}</div>',
        _latest(log),
        *(_verdicts(log) if log else ()),
        *_charts(log),
        *_failures(log),
        "</div>",
    ]
    return whole_page(title or name, "\n".join(parts))


def _state(verdict: Verdict) -> str:
    return _WARNED if verdict.message and verdict.verdict in (PASSED, LEARNING) else verdict.verdict


def _key(key: Any) -> str:
    return "no key" if key is None else scalars.show(key)


def _latest(log: Sequence[Verdict]) -> str:
    if not log:
        return '<div class="pds-verdict">No batch has been checked yet</div>'
    last = max(log, key=lambda verdict: verdict.written)
    states = {LEARNING: "was learned", ACCEPTED: "was accepted"}
    words = f"The latest batch, {_key(last.key)}, {states.get(_state(last), _state(last))}"
    kind = "pds-verdict pds-bad" if last.verdict == FAILED else "pds-verdict"
    lines = "".join(f"<p>{markup.text(line)}</p>" for line in last.message.splitlines())
    return f'<div class="{kind}">{markup.text(words)}</div>{lines}'


class _Frame(NamedTuple):
    """The axes of a chart, with a step for each batch."""

    keys: Sequence[Any]
    low: float
    high: float
    width: int
    height: int
    left: int = 64

    @property
    def step(self) -> float:
        return (self.width - self.left - 8) / len(self.keys)

    def x(self, at: float) -> float:
        return round(self.left + self.step * (at + 0.5), 2)

    def y(self, value: float) -> float:
        share = (value - self.low) / ((self.high - self.low) or 1)
        return round(self.height - 24 - (self.height - 40) * min(max(share, 0), 1), 1)

    def svg(self, label: str, ticks: dict[float, str], marks: str) -> str:
        levels = "".join(
            f'<path d="M{self.left} {self.y(value)}H{self.width - 8}" stroke="#8884"/><text '
            f'x="{self.left - 6}" y="{self.y(value) + 4}" text-anchor="end">{escape(words)}</text>'
            for value, words in ticks.items()
        )
        names = summary.clipped([*map(_key, self.keys)], 22)
        places = {0: ("start", self.left), len(names) - 1: ("end", self.width - 8)}
        if self.width > 500 and len(names) > 8:
            inner = (len(names) * quarter // 4 for quarter in (1, 2, 3))
            places |= {at: ("middle", round(self.x(at))) for at in inner}
        steps = "".join(
            f'<text x="{x}" y="{self.height - 6}" text-anchor="{anchor}">{escape(names[at])}</text>'
            for at, (anchor, x) in places.items()
        )
        return (
            f'<svg class="pds-time" viewBox="0 0 {self.width} {self.height}" role="img" '
            f'aria-label="{escape(label)}">{levels}{steps}{marks}</svg>'
        )


def _verdicts(log: Sequence[Verdict]) -> list[str]:
    """A bar for each batch, as high as its rows. Any that didn't simply pass has a dot above."""
    most = max(verdict.rows for verdict in log) or 1
    frame = _Frame([verdict.key for verdict in log], 0, most, 860, 170)
    width = round(frame.step * (0.85 if frame.step > 2 else 1), 2)
    bars, dots = [], []
    for at, verdict in enumerate(log):
        state, top = _state(verdict), min(frame.y(verdict.rows), frame.y(0) - 1)
        tip = f"{_key(verdict.key)}: {state}, {scalars.counted(verdict.rows, 'row')}"
        paint = f'fill="{_COLOURS[state]}"><title>{escape(tip)}</title>'
        bars.append(
            f'<rect x="{frame.x(at) - width / 2:.2f}" y="{top}" width="{width}" '
            f'height="{frame.y(0) - top:.1f}" {paint}</rect>'
        )
        if state in _BANDS:
            dots.append(f'<circle cx="{frame.x(at)}" cy="6" r="3.5" {paint}</circle>')
    counts = Counter(map(_state, log))
    legend = "".join(
        f'<span class="pds-legend"><span class="pds-key" style="background:{colour}"></span>'
        f"{state} ({counts[state]:,})</span>"
        for state, colour in _COLOURS.items()
        if counts[state]
    )
    label = "The rows and the verdict of each batch"
    chart = frame.svg(label, {0: "0", most: f"{most:,}"}, "".join(bars + dots))
    return [markup.heading(label), chart, f"<p>{legend}</p>"]


def _failures(log: Sequence[Verdict]) -> list[str]:
    told = [verdict for verdict in reversed(log) if verdict.message]
    rows = [
        f"<tr><td>{markup.text(_key(verdict.key))}"
        f"<td>{markup.tag(_BANDS[_state(verdict)], _state(verdict).replace(_WARNED, 'warning'))}"
        f'<td class="pds-message">{"<br>".join(map(markup.text, verdict.message.splitlines()))}'
        for verdict in told[:_MOST_FAILURES]
    ]
    if not rows:
        return []
    return [
        markup.heading("What happened, latest first"),
        markup.table('<th>batch<th>verdict<th class="pds-message">message', rows, " pds-log"),
        markup.more(len(told) - len(rows), "more in guard.log"),
    ]


class _Point(NamedTuple):
    value: float
    least: float
    most: float
    state: str = ""
    """The verdict, if this signal was at fault."""


def _charts(log: Sequence[Verdict]) -> list[str]:
    """Each failure knows its signals in the batches before it. A signal's chart joins those."""
    places = {verdict.key: at for at, verdict in enumerate(log) if verdict.key is not None}
    by_signal: dict[tuple[str, str], dict[int, _Point]] = {}
    for at, verdict in enumerate(log):
        for series in verdict.series:
            points = by_signal.setdefault((series.title, series.unit), {})
            *earlier, own = map(_Point, series.values, series.least, series.most)
            points[at] = own._replace(state=_state(verdict))
            for key, point in zip(verdict.against, earlier, strict=True):
                if key in places:
                    points.setdefault(places[key], point)
    if not by_signal:
        return []
    keys = [verdict.key for verdict in log]
    shown = sorted(by_signal.items(), key=lambda item: -max(item[1]))[:_MOST_CHARTS]
    return [
        markup.heading("The signals that failed, latest first"),
        '<p class="pds-aside">The batches before each failure, in their usual range.</p>',
        '<div class="pds-cards">',
        *(_chart(title, unit, points, keys) for (title, unit), points in shown),
        "</div>",
        markup.more(len(by_signal) - len(shown), "signals that failed earlier"),
    ]


def _chart(title: str, unit: str, points: dict[int, _Point], keys: Sequence[Any]) -> str:
    """The signal's latest failure, and the batches before it as far as they are known."""
    first = last = max(points)
    for at in sorted(points, reverse=True):
        if at >= first - _LONGEST_GAP and at > last - _MOST_POINTS:
            first = at
    earlier = sum(bool(point.state) for at, point in points.items() if at < first)
    points = {at - first: points[at] for at in sorted(points) if at >= first}
    low, high = _scale(list(points.values()))
    frame = _Frame(keys[first : first + max(points) + 1], low, high, 420, 150)

    bands, path, dots = [], "", []
    for at, (value, least, most, state) in points.items():
        if math.isfinite(least + most):
            bands.append(
                f"M{frame.x(at - 0.5)} {frame.y(most) - 1}H{frame.x(at + 0.5)}"
                f"V{frame.y(least) + 1}H{frame.x(at - 0.5)}Z"
            )
        if math.isnan(value):
            continue
        x, y = frame.x(at), frame.y(value)
        is_joined = at - 1 in points and not math.isnan(points[at - 1].value)
        path += f"{'L' if is_joined else 'M'}{x} {y}"
        if state:
            tip = escape(f"{_key(frame.keys[at])}: {_in_unit(value, unit)}, {state}")
            dots.append(
                f'<circle cx="{x}" cy="{y}" r="3.5" fill="{_COLOURS[state]}">'
                f"<title>{tip}</title></circle>"
            )
    beyond = [x.value for x in points.values() if x.value < low or x.value > high]
    remarks = [f"{_in_unit(value, unit)} is off the scale" for value in beyond[-1:]]
    remarks += [f"it also failed {scalars.counted(earlier, 'time')} earlier"] if earlier else []
    marks = (
        f'<path d="{"".join(bands)}" fill="{markup.REFERENCE}" opacity=".4"/>'
        f'<path d="{path}" fill="none" stroke="currentColor" stroke-width="1.2"/>{"".join(dots)}'
    )
    ticks = {value: _in_unit(value, unit) for value in (low, high)}
    aside = f'<span class="pds-aside">{escape("; ".join(remarks))}</span>'
    caption = f"<b>{markup.text(title)}</b> {aside}"
    return f"<div>{caption}{frame.svg(title, ticks, marks)}</div>"


def _scale(points: Sequence[_Point]) -> tuple[float, float]:
    ends = [end for point in points for end in (point.least, point.most)]
    usual = [*filter(math.isfinite, ends + [x.value for x in points if not x.state])]
    low, high = min(usual, default=0), max(usual, default=0)
    reach = _WILD * (high - low) or math.inf
    values = [x.value for x in points if math.isfinite(x.value)]
    if near := [x for x in values if low - reach <= x <= high + reach]:
        low, high = min(low, *near), max(high, *near)
    # Room above or below, where one that is off the scale is drawn.
    room = (high - low) / 2
    return low - room * any(x < low for x in values), high + room * any(x > high for x in values)


def _in_unit(value: float, unit: str) -> str:
    if unit == "share":
        return percent(min(max(value, 0), 1))
    if unit == "time":
        hours = value / pd.Timedelta(hours=1).value
        return f"{amount(hours)} h" if abs(hours) < 48 else f"{amount(hours / 24)} days"
    return f"{value:.3g}" if abs(value) >= 1e7 else amount(value)
