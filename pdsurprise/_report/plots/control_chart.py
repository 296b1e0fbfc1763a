"""The overview of a report with slices: the PSI of the worst columns through time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..._values import scalars
from ..._values.kernels import Array
from ..._verdict.findings import Finding, Findings
from .. import intervals
from ..intervals import intervals_of
from ..timeline import LINE_COLOURS, Line, Timeline
from . import canvas
from .canvas import LegendEntry

_MARKERS = "osD^vP"
_MOST_SLICES_IN_FULL_SIZE = 60
_SMALL_MARKS = 0.35  # of the full size
_MOST_TICKS = 15
_BAND_OPACITY = 0.15
_LIMIT_STYLE: dict[str, Any] = {"ls": "--", "lw": 0.9}


def control_chart(findings: Findings, ax: Axes | None) -> Axes:
    ax = canvas.prepare(ax, height=4, width=9)
    timeline = Timeline(findings)
    lines = timeline.lines_to_chart()
    drawn = [finding for line in lines for finding in line.findings]
    chart = _Chart(ax, timeline, top=timeline.ceiling(lines))

    legend: list[LegendEntry] = []
    names = canvas.labels(line.name for line in lines)
    share_a_limit = len(set(map(timeline.limit, drawn))) == 1
    for rank, line in enumerate(lines):
        legend.append((names[rank], chart.draw_line(line, rank)))
        chart.draw_limit(line, canvas.ink(ax) if share_a_limit else LINE_COLOURS[rank])
    legend += _meanings_of_marks(drawn, canvas.ink(ax))
    if timeline.has_learned_limits:
        legend.append(("usual", ax.axhspan(0, 1, color=canvas.GREY, alpha=0.25, lw=0)))
    legend += chart.mark_failed_batches()
    canvas.set_legend(ax, legend)

    ax.set_ylim(0, 1.06 * chart.top)
    if any(finding.psi == math.inf for finding in drawn):
        chart.mark_infinity()
    ax.set(ylabel=timeline.measure, xlabel=_time_label(findings, chart.slices))
    title = canvas.headline(findings)
    if len(lines) < len(timeline):
        title += f" (worst {len(lines)} of {len(timeline)} lines)"
    canvas.set_title(ax, title)
    return ax


class _Chart:
    """Axes with a place for each slice. An infinite score is drawn at the height `top`."""

    def __init__(self, ax: Axes, timeline: Timeline, top: float) -> None:
        self.ax = ax
        self.timeline = timeline
        self.top = top
        # The slice of rows without a key has no place in time.
        self.steps = [step for step, (key,) in enumerate(timeline.steps) if key is not None]
        self.slices = [timeline.steps[step][0] for step in self.steps]
        self.x = _time_axis(ax, self.slices)
        self.size = 1 if len(self.slices) <= _MOST_SLICES_IN_FULL_SIZE else _SMALL_MARKS

    def draw_line(self, line: Line, rank: int) -> Line2D:
        """With its interval and its failures. The worst, of rank 0, lies on top."""
        points = [line.points[step] for step in self.steps]
        y = np.minimum([self.timeline.height(finding) for finding in points], self.top)
        style: dict[str, Any] = {"color": LINE_COLOURS[rank], "zorder": 2.4 - rank / 100}
        (curve,) = self.ax.plot(
            self.x, y, marker=_MARKERS[rank], ms=3.5 * self.size, lw=1.3 * self.size**0.5, **style
        )
        low, high = _band_around(points, y)
        self.ax.fill_between(self.x, low, high, color=style["color"], alpha=_BAND_OPACITY, lw=0)

        failed = np.array([bool(finding and not finding.passed) for finding in points], dtype=bool)
        self._mark(failed, y, "o", style)
        # A failure without a score, as of a segment that is absent, lies on the axis.
        self._mark(failed & np.isnan(y), np.zeros(len(y)), "X", style)
        return curve

    def _mark(self, chosen: Array, y: Array, marker: str, style: dict[str, Any]) -> None:
        size = self.size**0.7
        ring: dict[str, Any] = {"ms": 7 * size, "mec": canvas.ink(self.ax), "mew": size}
        # Unclipped, so that a mark on the axis is whole. A layout would make room for such a line,
        # and it takes one without points to lie at the figure's corner.
        unclipped: dict[str, Any] = {"clip_on": False, "in_layout": False}
        self.ax.plot(self.x[chosen], y[chosen], marker, **unclipped, **ring, **style)

    def draw_limit(self, line: Line, colour: Any) -> None:
        limit = self.timeline.limit(line.findings[0])
        if math.isfinite(limit):
            self.ax.axhline(limit, color=colour, **_LIMIT_STYLE)

    def mark_failed_batches(self) -> list[LegendEntry]:
        failed = [(key,) in self.timeline.failed_batches for key in self.slices]
        if not any(failed):
            return []
        x = self.x[failed]
        (marks,) = self.ax.plot(x, np.full(len(x), self.top), "v", color=canvas.ink(self.ax))
        return [("the slice fails\nas a whole", marks)]

    def mark_infinity(self) -> None:
        ticks = [tick for tick in self.ax.get_yticks() if tick < 0.92 * self.top]
        names = [f"{tick:.4g}" for tick in ticks]
        self.ax.set_yticks([*ticks, self.top], [*names, "inf"])


def _band_around(points: Sequence[Finding | None], heights: Array) -> tuple[Array, Array]:
    """The intervals of a line's points, on the scale of its heights."""
    psi = np.array([finding.psi if finding else math.nan for finding in points])
    low, high = np.array(intervals_of(points)).reshape(-1, 2).T
    with np.errstate(invalid="ignore"):  # a PSI of 0 or infinity tells no scale
        scale = np.where(psi > 0, heights / psi, math.nan)
        return low * scale, high * scale


def _meanings_of_marks(drawn: Sequence[Finding], ink: Any) -> list[LegendEntry]:
    threshold = "threshold"
    if any(map(canvas.passes_as_chance, drawn)):
        threshold += "\n(no ring above it: chance)"
    ring: dict[str, Any] = {"ms": 7, "mfc": "none", "mec": ink, "ls": ""}
    entries: list[LegendEntry] = [
        (threshold, Line2D([], [], color=ink, **_LIMIT_STYLE)),
        ("fails", Line2D([], [], marker="o", **ring)),
    ]
    if any(not finding.passed and not finding.comparison for finding in drawn):
        entries.append(("fails: on one side only", Line2D([], [], marker="X", **ring)))
    entries.append((intervals.NAME, Patch(color=LINE_COLOURS[0], alpha=_BAND_OPACITY, lw=0)))
    return entries


def _time_axis(ax: Axes, slices: list[Any]) -> Array:
    """The slices' places on the axis, which is given suitable ticks."""
    kind = scalars.common_kind(map(scalars.kind_of, slices))
    # Between only a few dates, matplotlib would put ticks at hours that mean nothing.
    if kind in (scalars.TIMESTAMP, scalars.INSTANT) and len(slices) > 3:
        locator = dates.AutoDateLocator(minticks=3)  # type: ignore[no-untyped-call]
        formatter = dates.ConciseDateFormatter(locator, show_offset=False)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(formatter)
        return pd.DatetimeIndex([stamp.tz_localize(None) for stamp in slices]).to_numpy()
    if kind == scalars.NUMBER and max(map(abs, slices)) < 2**53:  # a float tells them apart
        return np.array(slices, dtype=np.float64)
    places = np.arange(len(slices))
    every = len(slices) // _MOST_TICKS + 1
    names = canvas.labels(map(scalars.show, slices[::every]), longest=24)
    ax.set_xticks(places[::every], names, rotation=30, ha="right")
    return places


def _time_label(findings: Findings, slices: list[Any]) -> str:
    """Such as "date, 2013-02-01 to 2013-02-28"."""
    ends = [slices[0], slices[-1]] if len(slices) > 1 else slices
    label = " to ".join(map(scalars.show, ends))
    if (level := findings.levels[-1]) is not None:
        label = f"{scalars.show(level)}, {label}"
    return canvas.label(label, longest=80)
