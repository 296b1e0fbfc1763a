"""A page's grid of columns by slices or segments."""

import math
from collections import Counter
from html import escape

from .._values import scalars
from .._verdict.findings import Finding, Findings
from . import markup, summary
from .summary import Band
from .timeline import ScoreLines

_MOST_CELLS = 12_000
_MOST_LINES = 100
_MOST_STEPS_WITH_NUMBERS = 12  # beyond which a cell has only a mark
_MOST_STEPS_IN_FULL_SIZE = 40  # beyond which the cells shrink to fit, and only some are named
_NAMES_OF_SMALL_CELLS = 24
_SIGNS = {Band.RED: "&#10007;", Band.AMBER: "!", Band.GREEN: "&#10003;"}
_MEANINGS = {Band.RED: "fails", Band.AMBER: "passes, but has moved", Band.GREEN: "passes"}


def grid(findings: Findings, timeline: ScoreLines) -> str:
    steps = len(timeline.steps)
    lines = timeline.worst_lines(min(_MOST_LINES, _MOST_CELLS // steps))
    classes = ["pds-grid"]
    shows, cell = "PSI", _number_cell
    if steps > _MOST_STEPS_WITH_NUMBERS:
        classes.append("pds-dense")
        shows, cell = "Verdicts", _mark_cell
    if steps > _MOST_STEPS_IN_FULL_SIZE:
        classes.append("pds-tight")

    rows = []
    for line in lines:
        cells = [cell(x) if x and _has_a_cell(x) else "<td>-" for x in line.points]
        rows.append(f'<tr><td class="pds-words">{markup.text(line.name)}{"".join(cells)}')
    levels = findings.levels[-1:] if findings.sliced else findings.levels
    level_names = ", ".join(map(summary.level_name, levels))
    return (
        markup.heading(f"{shows} by {markup.text(level_names)}")
        + markup.table(f'<th class="pds-words">column{_step_heads(timeline)}', rows, classes)
        + markup.more(len(timeline) - len(lines), "that moved less")
    )


def legend(findings: Findings) -> str:
    counts = Counter(map(summary.band, findings.worst_first))
    return markup.legend(
        f"{_signed_tag(band, band)} {meaning} ({counts[band]:,})"
        for band, meaning in _MEANINGS.items()
    )


def _step_heads(timeline: ScoreLines) -> str:
    names = [markup.text(scalars.show(step, short=False)) for step in timeline.steps]
    if len(names) <= _MOST_STEPS_IN_FULL_SIZE:
        return "".join(f"<th>{name}" for name in names)
    every = math.ceil(len(names) / _NAMES_OF_SMALL_CELLS)
    spans = [names[start : start + every] for start in range(0, len(names), every)]
    return "".join(f'<th colspan="{len(span)}">{span[0]}' for span in spans)


def _has_a_cell(finding: Finding) -> bool:
    return finding.comparison is not None or summary.band(finding) is not Band.GREEN


def _number_cell(finding: Finding) -> str:
    return f"<td>{_signed_tag(summary.band(finding), escape(summary.in_a_cell(finding)))}"


def _mark_cell(finding: Finding) -> str:
    band = summary.band(finding)
    if band is Band.GREEN:
        return "<td>&#183;"
    return f'<td class="pds-{band}" title="{escape(summary.in_a_cell(finding))}">{_SIGNS[band]}'


def _signed_tag(band: Band, words: str) -> str:
    return markup.tag(band, f"{_SIGNS[band]} {words}")
