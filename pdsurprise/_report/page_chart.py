"""A page's chart of the PSI through time, as SVG."""

import math
from html import escape
from typing import NamedTuple

from .._values import scalars
from . import markup, summary
from .timeline import LINE_COLOURS, Line, ScoreLines

_DASHES = ("none", "7 3", "2 3", "9 3 2 3", "12 5", "4 4")
# The edges of the plotting area, in a picture of 860 by 260.
_LEFT = 60
_RIGHT = 820
_TOP = 12
_BOTTOM = 232
_MOST_GRID_LINES = 6
_MOST_STEP_NAMES = 8
_LONGEST_STEP_NAME = 19
_MOST_DOTS = 60  # steps, beyond which only failures have a dot


class _Scale(NamedTuple):
    """From a step and a height to a place in the picture."""

    steps: int
    top: float

    def x(self, step: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (step + 0.5) / self.steps, 1)

    def y(self, height: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * min(height / self.top, 1), 1)


def through_time(timeline: ScoreLines) -> str:
    lines = timeline.lines_to_chart()
    scale = _Scale(len(timeline.steps), timeline.ceiling(lines))
    marks = [_grid_lines(scale), _step_names(timeline, scale), _limit(timeline, lines, scale)]
    legend = []

    for line, colour, dash in zip(lines, LINE_COLOURS, _DASHES, strict=False):
        pen = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{dash}" fill="none"'
        points = _points(timeline, line, scale)
        marks.append(f'<path d="{markup.polyline(points)}" {pen}/>')
        marks.append(_dots(line, points, colour))
        sample = f'<svg aria-hidden="true"><path d="M0 5H26" {pen}/></svg>'
        legend.append(sample + markup.text(line.name))
    if any(not finding.passed for line in lines for finding in line.findings):
        legend.append("A ring marks a failure.")
    if triangles := _failed_batches(timeline, scale):
        marks.append(triangles)
        legend.append("&#9660; marks a slice that fails as a whole.")

    heading = f"{timeline.measure}, through time"
    if len(lines) < len(timeline):
        heading += f", for the worst {len(lines)} of {len(timeline):,}"
    chart = markup.chart(860, 260, timeline.measure, "".join(marks))
    return markup.heading(heading) + chart + markup.legend(legend)


def _horizontal_line(y: float, colour: str) -> str:
    return f'<path d="M{_LEFT} {y}H{_RIGHT}" stroke="{colour}"/>'


def _grid_lines(scale: _Scale) -> str:
    """At the multiples of a round number."""
    power = 10.0 ** math.floor(math.log10(scale.top / 2))
    round_numbers = [power * times for times in (0.5, 1, 2, 5)]
    unit = next(unit for unit in round_numbers if scale.top / unit <= _MOST_GRID_LINES)
    parts = []
    for times in range(int(scale.top / unit) + 1):
        height = times * unit
        y = scale.y(height)
        parts.append(_horizontal_line(y, "#8884"))
        parts.append(f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{height:.3g}</text>')
    return "".join(parts)


def _step_names(timeline: ScoreLines, scale: _Scale) -> str:
    names = summary.clipped([scalars.show(step) for step in timeline.steps], _LONGEST_STEP_NAME)
    every = math.ceil(len(names) / _MOST_STEP_NAMES)
    return "".join(
        f'<text x="{scale.x(step)}" y="{_BOTTOM + 20}" text-anchor="middle">{escape(name)}</text>'
        for step, name in enumerate(names)
        if step % every == 0
    )


def _limit(timeline: ScoreLines, lines: list[Line], scale: _Scale) -> str:
    """It is drawn only if all the lines share one."""
    scored = [finding for line in lines for finding in line.findings if finding.comparison]
    limits = set(map(timeline.limit, scored))
    if len(limits) != 1 or not math.isfinite(limit := limits.pop()):
        return ""
    y = scale.y(limit)
    return _horizontal_line(y, "currentColor") + f'<text x="{_RIGHT + 6}" y="{y + 4}">limit</text>'


def _points(timeline: ScoreLines, line: Line, scale: _Scale) -> markup.Points:
    return {
        step: (scale.x(step), scale.y(timeline.height(finding)))
        for step, finding in enumerate(line.points)
        if finding and finding.comparison
    }


def _dots(line: Line, points: markup.Points, colour: str) -> str:
    is_crowded = len(line.points) > _MOST_DOTS
    ring_radius = 2.5 if is_crowded else 5
    dots = []
    for step, (x, y) in points.items():
        finding = line.points[step]
        circle = f'circle cx="{x}" cy="{y}" fill="{colour}"'
        if finding and not finding.passed:
            dots.append(f'<{circle} r="{ring_radius}" stroke="currentColor"/>')
        elif not is_crowded:
            dots.append(f'<{circle} r="2.5"/>')
    return "".join(dots)


def _failed_batches(timeline: ScoreLines, scale: _Scale) -> str:
    """A triangle above each slice that failed as a whole."""
    return "".join(
        f'<path d="M{scale.x(step) - 5} {_TOP - 10}h10l-5 9z"/>'
        for step, key in enumerate(timeline.steps)
        if key in timeline.failed_batches
    )
