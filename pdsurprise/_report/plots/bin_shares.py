"""One column's picture: the share of each bin on both sides."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ..._signals.words import BinRow, bin_label, movers
from ..._values.kernels import Array
from ..._verdict.findings import Finding, Findings
from .. import bars, intervals, summary
from ..arguments import Names
from ..intervals import intervals_of
from ..summary import Band
from . import canvas
from .bar_label import BarLabel
from .canvas import BAND_COLOURS, BLUE, GREY, LegendEntry

_LONGEST_TITLE_NAME = 56
_LONGEST_LEGEND_NAME = 24
_LONGEST_NOTE = 110  # a taller title would squeeze the other plots in its row of a grid
_MOST_DIGITS = 5


def bin_shares(findings: Findings, finding: Finding, ax: Axes | None, names: Names | None) -> Axes:
    name = canvas.label(summary.title(findings, finding), _LONGEST_TITLE_NAME)
    comparison = finding.comparison
    if comparison is None:
        return _only_words(ax, f"{name}: {canvas.brief_note(findings, finding, _LONGEST_NOTE)}")

    shown, left_out = bars.to_draw(comparison, finding.row)
    ax = canvas.prepare(ax, height=1.7 + 0.32 * len(shown))
    moved = movers(shown)
    colours = [BAND_COLOURS[summary.band(finding)] if row in moved else BLUE for row in shown]
    usual = bars.usual_shares(comparison, finding.row, shown)
    if usual:
        ends = _draw_in_usual_ranges(ax, shown, usual, colours)
    else:
        ends = _draw_side_by_side(ax, shown, colours)

    bin_names = [bin_label(comparison, finding.row, row, in_full=True) for row in shown]
    ax.set_yticks(range(len(shown)), canvas.labels(bin_names))
    _mark_what_moved(ax, shown, moved, ends)
    ax.set(xlim=(0, 1.2 * ends.max()), ylim=(len(shown) - 0.4, -0.6), xlabel="share of rows")
    ax.xaxis.set_major_formatter(_share_tick)
    canvas.set_legend(ax, _legend(colours, names, has_usual_ranges=bool(usual)))
    title = f"{name}: PSI {_score(finding.psi)}, {_verdict(finding)}"
    worst = f"worst {len(shown)} of {len(shown) + left_out} bins" if left_out else ""
    if second_line := summary.clauses(_interval(finding), worst):
        title += f"\n{second_line}"
    canvas.set_title(ax, title)
    return ax


def _only_words(ax: Axes | None, words: str) -> Axes:
    """For what has no bins: the batch as a whole, or a column that couldn't be measured."""
    ax = canvas.prepare(ax, height=1)
    ax.set_axis_off()
    canvas.set_title(ax, words)
    return ax


def _draw_side_by_side(ax: Axes, shown: Sequence[BinRow], colours: Sequence[str]) -> Array:
    """It returns where each bin's bars end."""
    places = np.arange(len(shown))
    reference = np.array([row.before for row in shown])
    observed = np.array([row.after for row in shown])
    ax.barh(places - 0.2, reference, height=0.4, color=GREY)
    ax.barh(places + 0.2, observed, height=0.4, color=colours)
    ends: Array = np.maximum(reference, observed)
    return ends


def _draw_in_usual_ranges(
    ax: Axes, shown: Sequence[BinRow], usual: Sequence[tuple[float, float]], colours: Sequence[str]
) -> Array:
    """It returns where each bin's bars end."""
    places = np.arange(len(shown))
    least, most = np.array(usual).T
    observed = np.array([row.after for row in shown])
    ends: Array = np.maximum(most, observed)
    sliver = ends.max() / 300  # so that a range of one value shows too
    ax.barh(places, most - least + sliver, height=0.8, left=least, color=GREY)
    ax.barh(places, observed, height=0.3, color=colours)
    return ends


def _mark_what_moved(
    ax: Axes, shown: Sequence[BinRow], moved: Sequence[BinRow], ends: Array
) -> None:
    """With a name in bold, and the bin's term of the PSI."""
    ticks = ax.get_yticklabels()
    for place, row in enumerate(shown):
        if row in moved:
            ticks[place].set_fontweight("bold")
            ax.add_artist(BarLabel(ax, f"PSI {_score(row.psi)}", end=ends[place], row=place))


def _share_tick(share: float, _position: float) -> str:
    # The axis runs on past 100% only to make room for labels.
    return f"{100 * share:.4g}%" if share < 1.001 else ""


def _legend(
    colours: Sequence[str], names: Names | None, *, has_usual_ranges: bool
) -> list[LegendEntry]:
    reference, observed = canvas.labels(names or Names(), _LONGEST_LEGEND_NAME)
    if has_usual_ranges:
        reference = f"{reference},\nusual range" if names else "usual range"
    entries: list[LegendEntry] = [(reference, Patch(color=GREY))]
    if BLUE in colours:
        entries.append((observed, Patch(color=BLUE)))
    for colour in set(colours) - {BLUE}:
        entries.append((f"{observed},\nmoved most", Patch(color=colour)))
    return entries


def _verdict(finding: Finding) -> str:
    if not finding.passed:
        return "fails"
    if canvas.passes_as_chance(finding):
        return "passes as chance"
    return "passes, amber" if summary.band(finding) is Band.AMBER else "passes"


def _interval(finding: Finding) -> str:
    """Such as "95% interval (0.26 to 0.56)", or ""."""
    (interval,) = intervals_of([finding])
    if not interval.has_length():
        return ""
    for digits in range(2, _MOST_DIGITS + 1):  # as many as tell its ends apart
        low, high = (_score(end, digits) for end in interval)
        if low != high:
            break
    return f"{intervals.NAME} ({low} to {high})"


def _score(psi: float, digits: int = 2) -> str:
    return f"{psi:.{digits}g}" if psi < 0.1 else f"{psi:.{digits}f}"
