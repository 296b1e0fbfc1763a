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
from matplotlib.ticker import MaxNLocator

from ..._values import scalars
from ..._values.kernels import Array
from ..._verdict.findings import Finding, Findings
from .. import intervals
from ..intervals import Interval, intervals_of
from ..timeline import LINE_COLOURS, Line, ScoreLines
from . import canvas
from .canvas import LegendEntry

_MARKERS = "osD^vP"
_FEW_SLICES = 6
"""Up to so many, each slice is named, and its points stand side by side, each with a whisker."""
_SIDE_STEP = 0.06  # between those points, where slices are 1 apart
_MOST_SLICES_IN_FULL_SIZE = 60
_SMALL_MARKS = 0.35  # of the full size
_MOST_TICKS = 15
_MOST_UPRIGHT_CHARACTERS = 30  # in all the names on the axis, beyond which they slant
_BAND_OPACITY = 0.15
_LIMIT_STYLE: dict[str, Any] = {"ls": "--", "lw": 0.9}


def control_chart(findings: Findings, ax: Axes | None) -> Axes:
    ax = canvas.prepare(ax, height=4, width=9)
    timeline = ScoreLines(findings)
    lines = timeline.lines_to_chart()
    drawn = [finding for line in lines for finding in line.findings]
    chart = _Chart(ax, timeline, lines)

    legend: list[LegendEntry] = []
    names = canvas.labels(line.name for line in lines)
    share_a_limit = len(set(map(timeline.limit, drawn))) == 1
    for rank, line in enumerate(lines):
        legend.append((names[rank], chart.draw_line(rank)))
        chart.draw_limit(line, canvas.ink(ax) if share_a_limit else LINE_COLOURS[rank])
    legend += _meanings_of_marks(drawn, canvas.ink(ax))
    legend += chart.meaning_of_intervals()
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

    def __init__(self, ax: Axes, timeline: ScoreLines, lines: list[Line]) -> None:
        self.ax = ax
        self.timeline = timeline
        # The slice of rows without a key has no place in time.
        steps = [step for step, (key,) in enumerate(timeline.steps) if key is not None]
        self.slices = [timeline.steps[step][0] for step in steps]
        self.x = _time_axis(ax, self.slices)
        self.has_few_slices = len(steps) <= _FEW_SLICES
        self.size = 1 if len(steps) <= _MOST_SLICES_IN_FULL_SIZE else _SMALL_MARKS

        # By line and slice.
        self.points = [[line.points[step] for step in steps] for line in lines]
        self.intervals = [self._intervals_of(points) for points in self.points]
        self.interval_tops = [x.high for line in self.intervals for x in line if x.has_length()]
        self.top = max([timeline.ceiling(lines), *self.interval_tops])

    def _intervals_of(self, points: Sequence[Finding | None]) -> list[Interval]:
        return list(map(self.timeline.on_scale, points, intervals_of(points)))

    def draw_line(self, rank: int) -> Line2D:
        """With its intervals and its failures. The worst, of rank 0, lies on top."""
        points = self.points[rank]
        x = self.x
        if self.has_few_slices:
            middle = (len(self.points) - 1) / 2
            x = x + _SIDE_STEP * (rank - middle)
        y = np.minimum([self.timeline.height(finding) for finding in points], self.top)
        style: dict[str, Any] = {"color": LINE_COLOURS[rank], "zorder": 2.4 - rank / 100}
        (curve,) = self.ax.plot(
            x, y, marker=_MARKERS[rank], ms=3.5 * self.size, lw=1.3 * self.size**0.5, **style
        )
        self._draw_intervals(x, self.intervals[rank], LINE_COLOURS[rank])

        failed = np.array([bool(finding and not finding.passed) for finding in points], dtype=bool)
        self._mark(x[failed], y[failed], "o", style)
        # A failure without a score, as of a segment that is absent, lies on the axis.
        unscored = x[failed & np.isnan(y)]
        self._mark(unscored, np.zeros(len(unscored)), "X", style)
        return curve

    def _draw_intervals(self, x: Array, line: Sequence[Interval], colour: str) -> None:
        low, high = np.array(line).reshape(-1, 2).T
        has_whisker = ~np.isnan(low)
        if not self.has_few_slices:
            self.ax.fill_between(x, low, high, color=colour, alpha=_BAND_OPACITY, lw=0)
            # A band has no width at a point without neighbours.
            is_gap = np.pad(np.isnan(low), 1, constant_values=True)
            has_whisker &= is_gap[:-2] & is_gap[2:]
        self.ax.vlines(x[has_whisker], low[has_whisker], high[has_whisker], colour, lw=self.size)

    def meaning_of_intervals(self) -> list[LegendEntry]:
        if not self.interval_tops:
            return []
        colour = LINE_COLOURS[0]
        if self.has_few_slices:
            return [(intervals.NAME, Line2D([], [], color=colour, marker="|", ms=12, ls=""))]
        return [(intervals.NAME, Patch(color=colour, alpha=_BAND_OPACITY, lw=0))]

    def _mark(self, x: Array, y: Array, marker: str, style: dict[str, Any]) -> None:
        size = self.size**0.7
        ring: dict[str, Any] = {"ms": 7 * size, "mec": canvas.ink(self.ax), "mew": size}
        # Unclipped, so that a mark on the axis is whole. A layout would make room for such a line,
        # and it takes one without points to lie at the figure's corner.
        unclipped: dict[str, Any] = {"clip_on": False, "in_layout": False}
        self.ax.plot(x, y, marker, **unclipped, **ring, **style)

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
    return entries


def _time_axis(ax: Axes, slices: list[Any]) -> Array:
    """The slices' places on the axis, which is given suitable ticks."""
    if len(slices) <= _FEW_SLICES:
        ax.set_xlim(-0.5, max(len(slices), 1) - 0.5)
        return _named_axis(ax, slices)
    kind = scalars.common_kind(map(scalars.kind_of, slices))
    if kind in (scalars.TIMESTAMP, scalars.INSTANT):
        return _date_axis(ax, slices)
    if kind == scalars.NUMBER and max(map(abs, slices)) < 2**53:  # a float tells them apart
        places = np.array(slices, dtype=np.float64)
        if (places % 1 == 0).all():  # there is no month 2.5
            ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        return places
    return _named_axis(ax, slices)


def _date_axis(ax: Axes, slices: list[pd.Timestamp]) -> Array:
    locator = dates.AutoDateLocator(minticks=3)  # type: ignore[no-untyped-call]
    formatter = dates.ConciseDateFormatter(locator, show_offset=False)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(formatter)
    return pd.DatetimeIndex([stamp.tz_localize(None) for stamp in slices]).to_numpy()


def _named_axis(ax: Axes, slices: list[Any]) -> Array:
    """The slices stand 1 apart."""
    places = np.arange(len(slices))
    every = len(slices) // _MOST_TICKS + 1
    names = canvas.labels(map(scalars.show, slices[::every]), longest=24)
    if sum(map(len, names)) <= _MOST_UPRIGHT_CHARACTERS:
        ax.set_xticks(places[::every], names)
    else:
        ax.set_xticks(places[::every], names, rotation=30, ha="right")
    return places


def _time_label(findings: Findings, slices: list[Any]) -> str:
    """Such as "date, 2013-02-01 to 2013-02-28"."""
    ends = [slices[0], slices[-1]] if len(slices) > 1 else slices
    label = " to ".join(map(scalars.show, ends))
    if (level := findings.levels[-1]) is not None:
        label = f"{scalars.show(level)}, {label}"
    return canvas.label(label, longest=80)
