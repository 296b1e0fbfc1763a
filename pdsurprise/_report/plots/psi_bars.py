"""The overview of a plain report: a bar for each column's PSI, against its threshold."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..._verdict.findings import Finding, Findings, plainest
from .. import intervals, summary
from ..intervals import Interval, intervals_of
from ..summary import Band
from ..timeline import ceiling
from . import canvas
from .bar_label import BarLabel
from .canvas import BAND_COLOURS, LegendEntry

_MOST_BARS = 30
_ROOM_FOR_LABELS = 1.25  # the axis, as a multiple of the longest bar
_VERDICTS = {Band.RED: ", fails", Band.AMBER: ", amber", Band.GREEN: ""}


def psi_bars(findings: Findings, ax: Axes | None) -> Axes:
    shown = findings.worst_first[:_MOST_BARS]
    ax = canvas.prepare(ax, height=1.4 + 0.27 * len(shown))
    whiskers = intervals_of([finding if _has_a_bar(finding) else None for finding in shown])
    longest = _longest_bar(shown, whiskers)
    lengths = [min(finding.psi, longest) if _has_a_bar(finding) else 0 for finding in shown]
    # A row without a bar has nothing to hold against a threshold, and needs its width for words.
    thresholds = [finding.threshold if _has_a_bar(finding) else math.nan for finding in shown]

    _draw_bars(ax, shown, lengths)
    _draw_thresholds(ax, thresholds)
    for row, (finding, whisker) in enumerate(zip(shown, whiskers, strict=True)):
        end = lengths[row]
        if whisker.has_length():
            ax.plot(list(whisker), [row, row], color=canvas.ink(ax), lw=1)
            end = whisker.high
        words = _bar_words(findings, finding)
        ax.add_artist(BarLabel(ax, words, end=end, row=row, threshold=thresholds[row]))

    names = canvas.labels(summary.title(findings, finding) for finding in shown)
    ax.set_yticks(range(len(shown)), names)
    ax.set(xlim=(0, _ROOM_FOR_LABELS * longest), ylim=(len(shown) - 0.5, -0.5), xlabel="PSI")
    canvas.set_legend(ax, _legend(ax, shown, whiskers))
    title = canvas.headline(findings)
    if len(shown) < len(findings.worst_first):
        title += f" (worst {len(shown)})"
    canvas.set_title(ax, title)
    return ax


def _has_a_bar(finding: Finding) -> bool:
    """A PSI that can't fail, as that of a month, would only dwarf the others."""
    dwarfs_others = finding.threshold == math.inf and finding.psi > 1
    return finding.comparison is not None and not dwarfs_others


def _longest_bar(shown: Sequence[Finding], whiskers: Sequence[Interval]) -> float:
    """The length that an infinite PSI is given."""
    with_bars = [finding for finding in shown if _has_a_bar(finding)]
    values = [value for finding in with_bars for value in (finding.psi, finding.threshold)]
    whisker_ends = [whisker.high for whisker in whiskers if whisker.has_length()]
    return max([ceiling(values), *whisker_ends])


def _draw_bars(ax: Axes, shown: Sequence[Finding], lengths: Sequence[float]) -> None:
    colours = [BAND_COLOURS[summary.band(finding)] for finding in shown]
    bars = ax.barh(range(len(shown)), lengths, height=0.7, color=colours)
    for bar, finding in zip(bars, shown, strict=True):
        if finding.psi == math.inf:  # its length means nothing
            bar.set(hatch="//", edgecolor="white")


def _draw_thresholds(ax: Axes, thresholds: Sequence[float]) -> None:
    """A stroke in each row, since each column may have its own."""
    rows = np.flatnonzero(np.isfinite(thresholds))
    ax.vlines(np.take(thresholds, rows), rows - 0.5, rows + 0.5, canvas.ink(ax))


def _bar_words(findings: Findings, finding: Finding) -> str:
    """Such as "0.43, fails", or "0.02, fails by nulls" if the PSI isn't why."""
    if finding.comparison is None:
        label = canvas.brief_note(findings, finding)
    elif findings.has_history and not _has_a_bar(finding):
        label = "moves on"
    else:
        label = summary.decimal(finding.psi, 2)

    if canvas.passes_as_chance(finding):
        return f"{label} (chance)"
    label += _VERDICTS[summary.band(finding)]
    if finding.comparison and finding.failures and finding.psi <= finding.threshold:
        label += f" by {plainest(finding.failures).signal.name}"
    return label


def _legend(ax: Axes, shown: Sequence[Finding], whiskers: Sequence[Interval]) -> list[LegendEntry]:
    ink = canvas.ink(ax)
    entries: list[LegendEntry] = [("fails", Patch(color=BAND_COLOURS[Band.RED]))]
    if Band.AMBER in map(summary.band, shown):
        entries.append(("passes, amber", Patch(color=BAND_COLOURS[Band.AMBER])))
    entries.append(("passes", Patch(color=BAND_COLOURS[Band.GREEN])))
    entries.append(("threshold", Line2D([], [], color=ink, marker="|", ms=12, mew=1.5, ls="")))
    if any(whisker.has_length() for whisker in whiskers):
        entries.append((intervals.NAME, Line2D([], [], color=ink, lw=1)))
    return entries
