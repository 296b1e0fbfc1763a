"""The overview of a report with segments: the PSI of each column in each segment."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from ..._align import ALL
from ..._values import scalars
from ..._verdict.findings import Finding, Findings
from .. import summary
from ..summary import Band
from . import canvas

_MOST_SEGMENTS = 30
_MOST_COLUMNS = 15
_DARK = 0.55  # of the darkest shade, beyond which a cell's text is white
_FAILURE_BOX = {"boxstyle": "round,pad=0.2", "fc": "#B84A00", "ec": "white"}


def heat_map(findings: Findings, ax: Axes | None) -> Axes:
    cells = [finding for finding in findings.worst_first if finding.key[0] is not ALL]
    rows = _positions((finding.key for finding in cells), _MOST_SEGMENTS)
    columns = _positions((finding.column for finding in cells), _MOST_COLUMNS)
    shown = [finding for finding in cells if finding.key in rows and finding.column in columns]
    ax = canvas.prepare(ax, height=2.2 + 0.3 * len(rows), width=max(7, 3.5 + 0.7 * len(columns)))

    darkest = _darkest(shown)
    grid = np.full((len(rows), len(columns)), np.nan)
    for finding in shown:
        y, x = rows[finding.key], columns[finding.column]
        grid[y, x] = min(finding.psi, darkest)
        _write_cell(ax, x, y, finding, darkest)
    colours = colormaps["Blues"].with_extremes(bad="#DDDDDD")
    image = ax.imshow(grid, colours, Normalize(0, darkest, clip=True), aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="PSI (failures are boxed; ! is amber)")

    ax.set_yticks(range(len(rows)), canvas.labels(map(scalars.show, rows)))
    column_names = canvas.labels(map(scalars.show_name, columns), longest=28)
    ax.set_xticks(range(len(columns)), column_names, rotation=30, ha="right")
    ax.set_ylabel(canvas.label(scalars.show(tuple(findings.levels))))
    ax.set_xlabel(_over_all_segments(findings, cells))
    title = canvas.headline(findings)
    if len(shown) < len(cells):
        title += f" (worst {len(shown)})"
    canvas.set_title(ax, title)
    return ax


def _positions(labels: Iterable[Hashable], most: int) -> dict[Hashable, int]:
    """Of the first distinct labels."""
    distinct = list(dict.fromkeys(labels))
    return {label: position for position, label in enumerate(distinct[:most])}


def _darkest(shown: Sequence[Finding]) -> float:
    """The PSI of the darkest shade, which an infinite one has too."""
    values = [value for finding in shown for value in (finding.psi, finding.threshold)]
    return max(filter(math.isfinite, values), default=0) or 1


def _write_cell(ax: Axes, x: int, y: int, finding: Finding, darkest: float) -> None:
    words = summary.in_a_cell(finding, 2)
    if summary.band(finding) is Band.AMBER:
        words += " !"
    style: dict[str, Any] = {"color": "black"}
    if not finding.passed:
        style = {"color": "white", "bbox": _FAILURE_BOX, "weight": "bold"}
    elif finding.psi > _DARK * darkest:
        style = {"color": "white"}
    ax.text(x, y, words, ha="center", va="center", fontsize="small", **style)


def _over_all_segments(findings: Findings, cells: Sequence[Finding]) -> str:
    """What a heat map has no cell for."""
    overall = [finding for finding in findings.worst_first if finding.key[0] is ALL]
    # The mix is the comparison of the keys themselves, which no segment has.
    columns = {finding.column for finding in cells}
    mix = next((x for x in overall if x.comparison and x.column not in columns), None)
    lines = []
    if mix:
        verdict = "passes" if mix.passed else "FAILS"
        lines.append(f"The mix of the segments {verdict}, with PSI {summary.decimal(mix.psi, 2)}")
    if failed := [scalars.show_name(x.column) for x in overall if not x.passed and x is not mix]:
        line = f"Over all segments, {scalars.some(failed, 3)} FAILS"
        lines.append(canvas.label(line, canvas.LONGEST_LINE))
    return "\n".join(lines)
