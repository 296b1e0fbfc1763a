"""A report's pictures. This module is imported only when one is asked for."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates, font_manager
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .._align import ALL
from .._signals.words import bin_label, movers
from .._values import scalars
from .._values.kernels import Array
from .._verdict.findings import Finding, Findings, plainest
from . import bars, intervals, messages, summary
from .intervals import intervals_of
from .timeline import LINE_COLOURS, Timeline

# From Okabe and Ito's palette for colour-blind readers.
_BLUE, _VERMILION, _GREY = "#0072B2", "#D55E00", "#B0B0B0"
_AMBER = "#E69F00"
_BANDS = {summary.RED: _VERMILION, summary.AMBER: _AMBER, summary.GREEN: _BLUE}
_SAID = {summary.RED: ", fails", summary.AMBER: ", amber", summary.GREEN: ""}
_MARKERS = "osD^vP"
_NOTE_WIDTH = 70
_MOST_BARS = 30
_MOST_HEAT_COLUMNS = 15
_LONGEST = 44
_LEGEND_WIDTH = 24


def overview(findings: Findings, ax: Axes | None, sides: tuple[str, str] | None) -> Axes:
    if not findings.levels or not any(finding.comparison for finding in findings.worst_first):
        ax = _by_column(findings, ax)
    else:
        ax = _through_time(findings, ax) if findings.sliced else _by_segment(findings, ax)
    if sides:
        theirs, ours = _labels(sides)
        _title(ax, f"{ours} against {theirs}\n{ax.get_title('left')}")
    return ax


def _axes(ax: Axes | None, height: float, width: float = 8) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _labels(names: Iterable[str], longest: int = _LONGEST) -> list[str]:
    return [x.replace("$", r"\$") for x in summary.clipped([*map(_drawable, names)], longest)]


def _label(words: str, longest: int = _LONGEST) -> str:
    return _labels([words], longest)[0]


def _drawable(words: str) -> str:
    """Text with no glyph that the fonts lack."""
    if not words.isascii():
        families = font_manager.FontProperties().get_family()
        paths = (font_manager.findfont(font_manager.FontProperties(family=[x])) for x in families)
        fonts = [font_manager.get_font(path) for path in paths]
        words = "".join(
            char if any(font.get_char_index(ord(char)) for font in fonts) else ascii(char)[1:-1]
            for char in words
        )
    return words


def _brief(note: str) -> str:
    """A long one would push the chart out of its figure."""
    return textwrap.shorten(note, _NOTE_WIDTH, placeholder="...")


def _title(ax: Axes, words: str, shown: int = 0, total: int = 0, what: str = "") -> None:
    rest = f" ({what.format(shown=shown, total=total)})" if shown < total else ""
    ax.set_title(words + rest, loc="left", wrap=True)


def _legend(ax: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    ax.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _is_chance(finding: Finding) -> bool:
    return finding.passed and finding.psi > finding.threshold


def _score(psi: float) -> str:
    return f"{psi:.2g}" if psi < 0.1 else f"{psi:.2f}"


def _ceiling(found: Sequence[Finding]) -> float:
    """Where an infinite score is drawn: a little past every finite score and threshold."""
    finite = [x for finding in found for x in (finding.psi, finding.threshold) if math.isfinite(x)]
    return 1.15 * (max(finite, default=0) or 1)


def _has_a_bar(finding: Finding) -> bool:
    """A PSI that can't fail, as that of a month, would only dwarf the others."""
    return finding.comparison is not None and not (
        finding.threshold == math.inf and finding.psi > 1
    )


def _by_column(findings: Findings, ax: Axes | None) -> Axes:
    shown = findings.worst_first[:_MOST_BARS]
    ax = _axes(ax, 1.4 + 0.27 * len(shown))
    places = np.arange(len(shown))
    with_bars = [*filter(_has_a_bar, shown)]
    top = max([_ceiling(with_bars), *(x.high for x in intervals_of(with_bars) if x.has_length())])
    lengths = [min(finding.psi, top) if _has_a_bar(finding) else 0 for finding in shown]
    colours = [_BANDS[summary.band(finding)] for finding in shown]
    for bar, finding in zip(ax.barh(places, lengths, 0.7, color=colours), shown, strict=True):
        if finding.psi == math.inf:  # its length means nothing
            bar.set(hatch="//", edgecolor="white")
    limits = np.array([finding.threshold for finding in shown])
    ax.vlines(np.minimum(limits, 2 * top), places - 0.5, places + 0.5, ax.xaxis.label.get_color())
    ends, whiskers = _draw_whiskers(ax, shown, lengths, top)
    for place, length, finding in zip(places.tolist(), ends, shown, strict=True):
        words = summary.decimal(finding.psi, 2)
        if finding.comparison is None:
            words = _label(_brief(messages.note(findings, finding)), _NOTE_WIDTH)
        elif not _has_a_bar(finding):
            words = "moves on" if findings.has_history else words
        words += " (chance)" if _is_chance(finding) else _SAID[summary.band(finding)]
        if finding.comparison and finding.failures and finding.psi <= finding.threshold:
            words += f" by {plainest(finding.failures).signal.name}"
        beside = length if not 0 <= finding.threshold - length < top / 10 else finding.threshold
        ax.text(beside + top / 100, place, words, va="center", fontsize="small")
    ax.set_yticks(places, _labels(summary.title(findings, finding) for finding in shown))
    ax.set(xlim=(0, 1.15 * top), ylim=(len(shown) - 0.5, -0.5), xlabel="PSI")
    mark = Line2D([], [], color=ax.xaxis.label.get_color(), marker="|", ms=12, mew=1.5, ls="")
    keys = {_VERMILION: "fails", _AMBER: "passes, amber", _BLUE: "passes"}
    used = [colour for colour in keys if colour != _AMBER or colour in colours]
    legend = {keys[colour]: Patch(color=colour) for colour in used} | {"threshold": mark} | whiskers
    _legend(ax, list(legend.values()), list(legend))
    _title(
        ax,
        _label(summary.headline(findings), _NOTE_WIDTH),
        len(shown),
        len(findings.worst_first),
        "worst {shown}",
    )
    return ax


def _draw_whiskers(
    ax: Axes, shown: Sequence[Finding], lengths: Sequence[float], top: float
) -> tuple[list[float], dict[str, Any]]:
    """Each bar's interval. It gives where each bar now ends, and an entry for the legend."""
    ends = list(lengths)
    entry = {}
    for place, interval in enumerate(intervals_of(shown)):
        if interval.has_length() and _has_a_bar(shown[place]):
            ends[place] = min(interval.high, top)
            (entry[intervals.NAME],) = ax.plot(
                [interval.low, ends[place]], [place, place], color=ax.xaxis.label.get_color(), lw=1
            )
    return ends, entry


def _through_time(findings: Findings, ax: Axes | None) -> Axes:
    timeline = Timeline(findings)
    dated = [at for at, (part,) in enumerate(timeline.steps) if part is not None]
    slices, shown = (
        [timeline.steps[at][0] for at in dated],
        timeline.lines_to_chart(),
    )
    ax = _axes(ax, 4, 9)
    x = _time_axis(ax, slices)
    drawn = [finding for line in shown for finding in line.points if finding]
    top, one_limit = timeline.ceiling(shown), len(set(map(timeline.limit, drawn))) == 1

    handles: list[Line2D] = []
    labels, ink = _labels(line.name for line in shown), ax.xaxis.label.get_color()
    scale = 1 if len(slices) <= 60 else 0.35
    for line, colour, marker in zip(shown, LINE_COLOURS, _MARKERS, strict=False):
        found = [line.points[at] for at in dated]
        y = np.minimum([timeline.height(finding) for finding in found], top)
        style: Any = {"color": colour, "zorder": 2.4 - len(handles) / 100}  # the worst on top
        handles += ax.plot(x, y, marker=marker, ms=3.5 * scale, lw=1.3 * scale**0.5, **style)
        low, high = _band_around(found, y)
        ax.fill_between(x, low, high, color=colour, alpha=0.15, lw=0)
        failed = np.array([bool(finding and not finding.passed) for finding in found], dtype=bool)
        ring = {"ms": 7 * scale**0.7, "mec": ink, "mew": scale**0.7, "clip_on": False}
        ax.plot(x[failed], y[failed], "o", **ring, **style)
        absent = x[failed & np.isnan(y)]
        ax.plot(absent, np.zeros(len(absent)), "X", **ring, **style)
        if (limit := timeline.limit(next(filter(None, line.points)))) < math.inf:
            ax.axhline(limit, color=ink if one_limit else colour, ls="--", lw=0.9)
    key = _key(drawn, ink)
    key[intervals.NAME] = Patch(color=LINE_COLOURS[0], alpha=0.15, lw=0)
    if timeline.has_learned_limits:
        key["usual"] = ax.axhspan(0, 1, color=_GREY, alpha=0.25, lw=0)
    if odd := [at for at, part in enumerate(slices) if (part,) in timeline.failed_batches]:
        (key["the slice fails\nas a whole"],) = ax.plot(
            x[odd], np.full(len(odd), top), "v", color=ink
        )
    ax.set_ylim(0, 1.06 * top)
    if any(finding.psi == math.inf for finding in drawn):
        ticks = [tick for tick in ax.get_yticks() if tick < 0.92 * top]
        ax.set_yticks([*ticks, top], [*(f"{tick:.4g}" for tick in ticks), "inf"])
    _legend(ax, [*handles, *key.values()], [*labels, *key])
    level = findings.levels[-1]
    span = [scalars.show(part) for part in slices[:1] + slices[1:][-1:]]
    name = "" if level is None else f"{scalars.show(level)}, "
    ax.set(ylabel=timeline.measure, xlabel=_label(name + " to ".join(span), 80))
    _title(
        ax,
        _label(summary.headline(findings), _NOTE_WIDTH),
        len(shown),
        len(timeline),
        "worst {shown} of {total} lines",
    )
    return ax


def _band_around(found: Sequence[Finding | None], heights: Array) -> tuple[Array, Array]:
    """The intervals of a line's points, on the scale of its heights."""
    psi = np.array([finding.psi if finding else math.nan for finding in found])
    low, high = np.array(intervals_of(found)).reshape(-1, 2).T
    with np.errstate(invalid="ignore"):  # a PSI of 0 or infinity tells no scale
        scale = np.where(psi > 0, heights / psi, math.nan)
        return low * scale, high * scale


def _key(drawn: Sequence[Finding], ink: Any) -> dict[str, Any]:
    """What the marks on a plot through time mean."""
    mark: Any = {"ms": 7, "mfc": "none", "mec": ink, "ls": ""}
    limit = "threshold" + "\n(no ring above it: chance)" * any(map(_is_chance, drawn))
    key = {
        limit: Line2D([], [], color=ink, ls="--", lw=0.9),
        "fails": Line2D([], [], marker="o", **mark),
    }
    if any(not finding.passed and not finding.comparison for finding in drawn):
        key["fails: on one side only"] = Line2D([], [], marker="X", **mark)
    return key


def _time_axis(ax: Axes, slices: list[Any]) -> Any:
    """The slices' places on the axis, which is given suitable ticks."""
    kind = scalars.common_kind(map(scalars.kind_of, slices))
    if kind in (scalars.TIMESTAMP, scalars.INSTANT) and len(slices) > 3:
        locator = dates.AutoDateLocator(minticks=3)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        names: Any = dates.ConciseDateFormatter
        ax.xaxis.set_major_formatter(names(locator, show_offset=False))
        return pd.DatetimeIndex([stamp.tz_localize(None) for stamp in slices]).to_numpy()
    if kind == scalars.NUMBER and max(map(abs, slices)) < 2**53:
        return np.array(slices, dtype=np.float64)
    places, step = np.arange(len(slices)), len(slices) // 15 + 1
    labels = _labels(map(scalars.show, slices[::step]), 24)
    ax.set_xticks(places[::step], labels, rotation=30, ha="right")
    return places


def _by_segment(findings: Findings, ax: Axes | None) -> Axes:
    found = [f for f in findings.worst_first if f.key[0] is not ALL]
    keys = list(dict.fromkeys(finding.key for finding in found))
    names = list(dict.fromkeys(finding.column for finding in found))
    rows = {key: at for at, key in enumerate(keys[:_MOST_BARS])}
    columns = {name: at for at, name in enumerate(names[:_MOST_HEAT_COLUMNS])}
    shown = [f for f in found if f.key in rows and f.column in columns]
    ax = _axes(ax, 2.2 + 0.3 * len(rows), max(7, 3.5 + 0.7 * len(columns)))
    shade, colours = Normalize(0, _ceiling(shown) / 1.15, clip=True), colormaps["Blues"]

    grid = np.full((len(rows), len(columns)), np.nan)
    for finding in shown:
        y, x = rows[finding.key], columns[finding.column]
        grid[y, x] = min(finding.psi, shade.vmax or 1)
        words = summary.in_a_cell(finding, 2)
        words += " !" * (summary.band(finding) == summary.AMBER)
        ink = "white" if finding.comparison and shade(grid[y, x]) > 0.55 else "black"
        box = {"boxstyle": "round,pad=0.2", "fc": "#B84A00", "ec": "white"}
        style: Any = (
            {"color": ink} if finding.passed else {"color": "white", "bbox": box, "weight": "bold"}
        )
        ax.text(x, y, words, ha="center", va="center", fontsize="small", **style)
    image = ax.imshow(grid, colours.with_extremes(bad="#DDDDDD"), shade, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="PSI (failures are boxed; ! is amber)")
    ax.set_yticks(range(len(rows)), _labels(map(scalars.show, rows)))
    labels = _labels(map(scalars.show_name, columns), 28)
    ax.set_xticks(range(len(columns)), labels, rotation=30, ha="right")
    ax.set_ylabel(_label(scalars.show(tuple(findings.levels))))
    ax.set_xlabel(_over_all_segments(findings, names))
    _title(
        ax, _label(summary.headline(findings), _NOTE_WIDTH), len(shown), len(found), "worst {shown}"
    )
    return ax


def _over_all_segments(findings: Findings, columns: Sequence[Any]) -> str:
    """What a heat map has no cell for."""
    wider = [finding for finding in findings.worst_first if finding.key[0] is ALL]
    mix = next((x for x in wider if x.column not in columns and x.comparison), None)
    lines = []
    if mix:
        verdict = "passes" if mix.passed else "FAILS"
        lines.append(f"The mix of the segments {verdict}, with PSI {summary.decimal(mix.psi, 2)}")
    if failed := [scalars.show_name(x.column) for x in wider if not x.passed and x is not mix]:
        lines.append(_label(f"Over all segments, {scalars.some(failed, 3)} FAILS", _NOTE_WIDTH))
    return "\n".join(lines)


def bins(
    findings: Findings, finding: Finding, ax: Axes | None, sides: tuple[str, str] | None
) -> Axes:
    theirs, ours = _labels(sides or ("reference", "observed"), _LEGEND_WIDTH)
    name = _label(summary.title(findings, finding), 56)
    if finding.comparison is None:
        ax = _axes(ax, 1)
        ax.set_axis_off()
        _title(ax, f"{name}: {_label(_brief(messages.note(findings, finding)), _NOTE_WIDTH)}")
        return ax
    shown, left_out = bars.to_draw(finding.comparison, finding.row)
    moved = movers(shown)
    ax = _axes(ax, 1.5 + 0.32 * len(shown))
    places = np.arange(len(shown))
    usual = np.array(bars.usual_shares(finding.comparison, finding.row, shown)).reshape(-1, 2)
    ends = np.maximum(
        [x.after for x in shown], usual[:, 1] if len(usual) else [x.before for x in shown]
    )
    top = ends.max() or 1
    colours = [_BANDS[summary.band(finding)] if row in moved else _BLUE for row in shown]
    if len(usual):
        ax.barh(places, np.diff(usual)[:, 0] + top / 300, 0.8, usual[:, 0], color=_GREY)
        ax.barh(places, [row.after for row in shown], 0.3, color=colours)
    else:
        ax.barh(places - 0.2, [row.before for row in shown], 0.4, color=_GREY)
        ax.barh(places + 0.2, [row.after for row in shown], 0.4, color=colours)
    names = (bin_label(finding.comparison, finding.row, row, in_full=True) for row in shown)
    ax.set_yticks(places, _labels(names))
    for place, row, tick in zip(places.tolist(), shown, ax.get_yticklabels(), strict=True):
        if row in moved:
            tick.set_fontweight("bold")
            score = f"PSI {_score(row.psi)}"
            ax.text(ends[place] + top / 60, place, score, va="center", size="small")
    ax.set(xlim=(0, 1.2 * top), ylim=(len(shown) - 0.4, -0.6), xlabel="share of rows")
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%" * int(share < 1.001))
    keys = {
        _GREY: (f"{theirs},\nusual range" if sides else "usual range") if len(usual) else theirs,
        _BLUE: ours,
        _VERMILION: f"{ours},\nmoved most",
        _AMBER: f"{ours},\nmoved most",
    }
    used = [colour for colour in keys if colour in (_GREY, *colours)]
    _legend(ax, [Patch(color=colour) for colour in used], [keys[colour] for colour in used])
    (interval,) = intervals_of([finding])
    score = _score(finding.psi)
    if interval.has_length():
        score += f" ({_score(interval.low)} to {_score(interval.high)})"
    verdict = f"{name}: PSI {score}, {'passes' if finding.passed else 'fails'}"
    verdict += (
        " as chance"
        if _is_chance(finding)
        else ", amber" * (summary.band(finding) == summary.AMBER)
    )
    _title(ax, verdict, len(shown), len(shown) + left_out, "worst {shown} of {total} bins")
    return ax
