"""A report's charts, drawn with matplotlib. This module is imported only when one is asked for."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates, font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from .._align import ALL
from .._signals.words import between
from .._values import scalars
from .._values.kernels import Array
from .._verdict.findings import Finding, Findings, plainest
from . import charts, messages, summary
from .charts import COLOURS, INTERVAL, LINE_COLOURS, Bar, Names, TimeChart
from .summary import Band

_LONGEST_NAME = 44
_LONGEST_LINE = 70
_LONGEST_NOTE = 110  # a taller title would squeeze the other plots in its row of a grid
_CHARACTER_WIDTH = 0.6  # of the font's size, on average
_SHORTEST_LABEL = 12
_GAP = 3  # points between a bar and its words

_MOST_BARS = 30
_MOST_SEGMENTS = 30
_MOST_COLUMNS = 15
_DARK = 0.55  # of the darkest shade, beyond which a cell's text is white
_FAILURE_BOX = {"boxstyle": "round,pad=0.2", "fc": COLOURS[Band.RED], "ec": "white"}

_MARKERS = "osD^vP"
_FEW_SLICES = 6
"""Up to so many, each slice is named, and its points stand side by side."""
_SIDE_STEP = 0.06  # between those points, where slices are 1 apart
_FAINT = 0.3  # the opacity of an interval
_MOST_TICKS = 15
_MOST_UPRIGHT_CHARACTERS = 36  # in all the names on the axis, beyond which they slant


def overview(findings: Findings, ax: Axes | None, names: Names | None) -> Axes:
    draw = _psi_bars
    if charts.has_scores_by_step(findings):
        draw = _control_chart if findings.sliced else _heat_map
    ax, selection = draw(findings, ax)
    title = _label(summary.headline(findings), _LONGEST_LINE) + selection
    if names:
        reference, observed = _labels(names)
        title = f"{observed} against {reference}\n{title}"
    return _titled(ax, title)


def bin_shares(findings: Findings, finding: Finding, ax: Axes | None, names: Names | None) -> Axes:
    """What has no bins, as the batch or a column that couldn't be measured, is told in words."""
    name = _label(summary.title(findings, finding), 56)
    if finding.comparison is None:
        ax = _prepare(ax, height=1)
        ax.set_axis_off()
        return _titled(ax, f"{name}: {_brief_note(findings, finding, _LONGEST_NOTE)}")

    chart = charts.BinChart(finding)
    ax = _prepare(ax, height=1.7 + 0.32 * len(chart.rows))
    terms = [f"PSI {summary.decimal(row.psi)}" if row in chart.moved else "" for row in chart.rows]
    _draw_bars(ax, chart.bars, chart.names, terms)
    for tick, term in zip(ax.get_yticklabels(), terms, strict=True):
        tick.set_fontweight("bold" if term else "normal")
    ax.set(xlim=(0, 1.2 * chart.longest), xlabel="share of rows")
    # The axis runs on past 100% only to make room for labels.
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%" if share < 1.001 else "")
    _set_legend(ax, [Patch(fc=x, label=_label(y)) for x, y in chart.legend(names).items()])

    title = f"{name}: PSI {summary.decimal(finding.psi)}, {_verdict(finding)}"
    title += summary.worst(chart.rows, len(chart.rows) + chart.left_out, "bins")
    ((low, high),) = charts.whiskers([finding])
    if low < high:
        title += f"\n{INTERVAL} ({low:.3f} to {high:.3f})"
    return _titled(ax, title)


def _verdict(finding: Finding) -> str:
    """Such as "fails by nulls", if the PSI isn't why."""
    if finding.failures and finding.psi <= finding.threshold:
        return f"fails by {plainest(finding.failures).signal.name}"
    if not finding.passed:
        return "fails"
    if finding.psi > finding.threshold:
        return "passes as chance"
    return "passes, amber" if finding.has_moved else "passes"


def _psi_bars(findings: Findings, ax: Axes | None) -> tuple[Axes, str]:
    shown = findings.worst_first[:_MOST_BARS]
    ax = _prepare(ax, height=1.4 + 0.27 * len(shown))
    bars, longest = charts.psi_bars(shown)
    labels = []
    for finding in shown:
        label = summary.decimal(finding.psi, 2)
        if finding.comparison is None:
            label = _brief_note(findings, finding, _LONGEST_LINE)
        elif findings.has_history and not charts.has_a_bar(finding):
            label = "moves on"
        verdict = _verdict(finding)
        labels.append(label if verdict == "passes" else f"{label}, {verdict}")
    _draw_bars(ax, bars, [summary.title(findings, finding) for finding in shown], labels)
    ax.set(xlim=(0, 1.15 * longest), xlabel="PSI")

    bands = [band for band in Band if band in map(summary.band, shown)]
    legend: list[Artist] = [Patch(color=COLOURS[x], label=summary.MEANINGS[x]) for x in bands]
    legend.append(_key("threshold", _ink(ax), "|", ms=12))
    if any(bar.low < bar.high for bar in bars):
        legend.append(_key(INTERVAL, _ink(ax), "_", ms=20))
    _set_legend(ax, legend)
    return ax, summary.worst(shown, len(findings.worst_first), "bars")


def _draw_bars(ax: Axes, bars: Sequence[Bar], names: Iterable[str], labels: Iterable[str]) -> None:
    for row, (bar, label) in enumerate(zip(bars, labels, strict=True)):
        for box in bar.boxes:
            paint: dict[str, Any] = {"fc": box.colour, "hatch": box.hatch, "ec": "white", "lw": 0}
            ax.barh(row - 0.5 + box.top, box.length, box.height, box.start, align="edge", **paint)
        if bar.low < bar.high:
            ax.plot([bar.low, bar.high], [row, row], color=_ink(ax), lw=1)
        if math.isfinite(bar.threshold):
            ax.vlines(bar.threshold, row - 0.5, row + 0.5, _ink(ax))
        if label:
            ax.add_artist(_BarLabel(ax, label, bar, row))
    ax.set_yticks(range(len(bars)), _labels(names))
    ax.set_ylim(len(bars) - 0.5, -0.5)


class _BarLabel(Text):
    """The words after a bar, which stay inside the Axes and clear of the threshold.

    How much of the x axis they cover is known only once the figure is laid out, so they find their
    place each time they are drawn. They take no part in that layout, which would shrink the Axes to
    make room for them, and so push them out further.
    """

    def __init__(self, ax: Axes, words: str, bar: Bar, row: int) -> None:
        # Where they have to lie over a bar or a line, they hide that.
        backing = {"fc": ax.get_facecolor(), "ec": "none", "pad": 1}
        super().__init__(0, row, words, va="center", size="small", bbox=backing, in_layout=False)
        self._ax = ax
        self._words = words
        self._bar = bar

    def draw(self, renderer: RendererBase) -> None:
        ax = self._ax
        gap = _GAP * ax.figure.dpi / 72
        self.set_text(self._words)
        while (width := self.get_window_extent(renderer).width + 2 * gap) > ax.bbox.width:
            if (length := len(self.get_text())) <= _SHORTEST_LABEL:
                break
            self.set_text(summary.shortened(self._words, length - 1))
        left, line = ax.transData.transform([(self._bar.end, 0), (self._bar.threshold, 0)])[:, 0]
        if left <= line <= left + width:
            left = line
        left = min(left, ax.bbox.x1 - width) + gap
        self.set_x(ax.transData.inverted().transform((left, 0))[0])
        super().draw(renderer)


def _control_chart(findings: Findings, ax: Axes | None) -> tuple[Axes, str]:
    ax = _prepare(ax, height=4, width=9)
    chart, ink = TimeChart(findings), _ink(ax)
    x = _time_axis(ax, chart.slices)
    legend, top = _draw_lines(ax, chart, x)

    for limit, colour in chart.limits.items():
        ax.axhline(limit, color=ink if len(chart.limits) == 1 else colour, ls="--", lw=0.9)
    threshold = "threshold"
    if any(x.passed and x.psi > x.threshold for line in chart.points for x in line):
        threshold += "\n(no ring above it: chance)"
    legend.append(Line2D([], [], color=ink, ls="--", lw=0.9, label=threshold))
    legend.append(_key("fails", ink, "o", ms=7, mfc="none"))
    if chart.has_learned_limits:
        legend.append(ax.axhspan(0, 1, color=charts.GREY, alpha=0.17, lw=0, label="usual"))
    if chart.unscored:
        tops = [top] * len(chart.unscored)
        legend += ax.plot(x[chart.unscored], tops, "v", color=ink, label=charts.WITHOUT_A_PSI)
    _set_legend(ax, legend)

    span = between(scalars.show(chart.slices[0]), scalars.show(chart.slices[-1]))
    when = _label(f"{summary.level_name(findings.levels[-1])}, {span}", 80)
    ax.set(ylim=(0, 1.06 * top), ylabel=chart.measure, xlabel=when)
    if np.isinf(chart.heights).any():
        ticks = [tick for tick in ax.get_yticks() if tick < 0.92 * top]
        ax.set_yticks([*ticks, top], [*(f"{tick:.4g}" for tick in ticks), "inf"])
    return ax, chart.selection


def _draw_lines(ax: Axes, chart: TimeChart, x: Array) -> tuple[list[Artist], float]:
    """It returns their entries in the legend, and the height at which it drew an infinite PSI."""
    ends = np.array([charts.whiskers(line) for line in chart.points]).transpose(2, 0, 1)
    lows, highs = ends / np.where(chart.units, chart.units, np.nan)
    top = np.fmax.reduce(highs, axis=None, initial=chart.top)
    width, dot, ring = (0.8, 1.2, 3.4) if chart.is_crowded else (1.3, 3.5, 7)

    legend: list[Artist] = []
    for rank, name in enumerate(_labels(chart.names)):
        own_x, y = x, np.minimum(chart.heights[rank], top)
        if len(x) <= _FEW_SLICES:
            own_x = x + _SIDE_STEP * (rank - (len(chart.names) - 1) / 2)
        colour, failed = LINE_COLOURS[rank], chart.failed[rank]
        ax.vlines(own_x, lows[rank], highs[rank], colour, lw=dot, alpha=_FAINT)
        style: dict[str, Any] = {"color": colour, "zorder": 2.4 - rank / 100}  # the worst on top
        legend += ax.plot(own_x, y, marker=_MARKERS[rank], ms=dot, lw=width, label=name, **style)
        # Unclipped, so that a ring on the axis is whole. A layout would make room for such a line,
        # and it takes one without points to lie at the figure's corner.
        style.update(ms=ring, mew=ring / 7, mec=_ink(ax), clip_on=False, in_layout=False)
        ax.plot(own_x[failed], y[failed], "o", **style)
    if (lows < highs).any():
        legend.append(_key(INTERVAL, LINE_COLOURS[0], "|", ms=12, mew=3.5, alpha=_FAINT))
    return legend, top


def _time_axis(ax: Axes, slices: list[Any]) -> Array:
    """The slices' places on the axis, which is given its ticks. All but dates stand 1 apart."""
    if len(slices) > _FEW_SLICES and all(isinstance(key, pd.Timestamp) for key in slices):
        locator = dates.AutoDateLocator(minticks=3)  # type: ignore[no-untyped-call]
        formatter = dates.ConciseDateFormatter(locator, show_offset=False)  # type: ignore[no-untyped-call]
        ax.xaxis.set(major_locator=locator, major_formatter=formatter)
        return pd.DatetimeIndex([stamp.tz_localize(None) for stamp in slices]).to_numpy()
    places = np.arange(len(slices))
    every = len(slices) // _MOST_TICKS + 1
    names = _labels(map(scalars.show, slices[::every]), 24)
    slant: Any = (
        {"rotation": 30, "ha": "right"} if len("".join(names)) > _MOST_UPRIGHT_CHARACTERS else {}
    )
    ax.set_xticks(places[::every], names, **slant)
    ax.set_xlim(-0.5, len(slices) - 0.5)
    return places


def _heat_map(findings: Findings, ax: Axes | None) -> tuple[Axes, str]:
    lines = charts.lines_of(findings)[:_MOST_COLUMNS]
    cells = [finding for finding in findings.worst_first if ALL not in finding.key]
    segments = list(dict.fromkeys(finding.key for finding in cells))[:_MOST_SEGMENTS]
    ax = _prepare(ax, height=2.2 + 0.3 * len(segments), width=max(7, 3.5 + 0.7 * len(lines)))
    shown = {
        (y, x): line.by_step[segment]
        for x, line in enumerate(lines)
        for y, segment in enumerate(segments)
        if segment in line.by_step
    }

    darkest = charts.ceiling(value for x in shown.values() for value in (x.psi, x.threshold))
    grid = np.full((len(segments), len(lines)), np.nan)
    for (y, x), finding in shown.items():
        grid[y, x] = min(finding.psi, darkest)
        words = summary.in_a_cell(finding, 2)
        style: dict[str, Any] = {"color": "white" if finding.psi > _DARK * darkest else "black"}
        if not finding.passed:
            style = {"color": "white", "bbox": _FAILURE_BOX, "weight": "bold"}
        elif finding.has_moved:
            words += " !"
        ax.text(x, y, words, ha="center", va="center", fontsize="small", **style)
    colours = colormaps["Blues"].with_extremes(bad="#DDDDDD")
    image = ax.imshow(grid, colours, vmin=0, vmax=darkest, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="PSI (failures are boxed; ! is amber)")

    ax.set_yticks(range(len(segments)), _labels(map(scalars.show, segments)))
    names = _labels([line.name for line in lines], 28)
    ax.set_xticks(range(len(lines)), names, rotation=30, ha="right")
    ax.set_ylabel(_label(scalars.show(tuple(findings.levels))))
    if failed := [charts.name_of(findings, x) for x in findings.failures if ALL in x.key]:
        ax.set_xlabel(_label(f"Over all segments, {scalars.some(failed, 3)} FAILS", _LONGEST_LINE))
    return ax, summary.worst(shown, len(cells), "cells")


def _prepare(ax: Axes | None, *, height: float, width: float = 8) -> Axes:
    """The user's Axes, or else those of a new figure of so many inches."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(width, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _ink(ax: Axes) -> Any:
    """The colour of text, so that marks show in a dark style too."""
    return ax.xaxis.label.get_color()


def _titled(ax: Axes, words: str) -> Axes:
    title = ax.set_title(words, loc="left", wrap=True)
    # matplotlib wraps only at the figure's edge, and would write across the Axes to the right.
    place = ax.get_subplotspec()
    if place and not place.is_last_col():
        points = 72 * ax.bbox.width / ax.figure.dpi
        width = max(int(points / (_CHARACTER_WIDTH * float(title.get_fontsize()))), 20)
        title.set_text("\n".join(textwrap.fill(line, width) for line in words.splitlines()))
    return ax


def _key(label: str, colour: Any, marker: str, **style: Any) -> Line2D:
    """An entry for a legend."""
    return Line2D([], [], label=label, color=colour, marker=marker, ls="", **style)


def _set_legend(ax: Axes, handles: Sequence[Artist]) -> None:
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _brief_note(findings: Findings, finding: Finding, longest: int) -> str:
    """A long one would push the chart out of its figure."""
    note = textwrap.shorten(messages.note(findings, finding), longest, placeholder="...")
    return _label(note, longest)


def _labels(names: Iterable[str], longest: int = _LONGEST_NAME) -> list[str]:
    """A user's text, kept short. Unescaped, what lies between two $ would be drawn as maths."""
    drawable = ["".join(map(_drawable, name)) for name in names]
    return [name.replace("$", r"\$") for name in summary.clipped(drawable, longest)]


def _label(words: str, longest: int = _LONGEST_NAME) -> str:
    return _labels([words], longest)[0]


def _drawable(char: str) -> str:
    """A character that no font has becomes its escape, which says more than an empty box."""
    if char.isascii():
        return char
    for family in font_manager.FontProperties().get_family():
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        if font_manager.get_font(path).get_char_index(ord(char)):
            return char
    return ascii(char)[1:-1]
