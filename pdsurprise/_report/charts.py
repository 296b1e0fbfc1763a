"""A page's chart through time, and its grid of columns by slices or segments."""

import math
from html import escape

from .._values import scalars
from .._verdict.findings import Finding
from . import markup, summary
from .timeline import ScoreLines

COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
"""From Okabe and Ito's palette for colour-blind readers."""
_DASHES = ("none", "7 3", "2 3", "9 3 2 3", "12 5", "4 4")
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 820, 12, 232
_TICKS = 8
_DOTTED = 60
_ROOMY = 12  # steps, up to which a grid has room for numbers
_MOST_CELLS = 12_000
_MOST_LINES = 100
_FULL_SIZE = 40  # steps
_NAMED = 24


def through_time(timeline: ScoreLines) -> str:
    lines, steps = timeline.lines(len(COLOURS), with_scores=True), timeline.steps
    top = timeline.ceiling(lines)

    def x(at: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (at + 0.5) / len(steps), 1)

    def y(height: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * min(height / top, 1), 1)

    def level(height: float, style: str) -> str:
        return f'<path d="M{_LEFT} {y(height)}H{_RIGHT}" {style}/>'

    power = 10.0 ** math.floor(math.log10(top / 2))
    unit = next(power * times for times in (0.5, 1, 2, 5) if top / (power * times) <= 6)
    parts = [
        level(at * unit, 'stroke="#8884"')
        + f'<text x="{_LEFT - 8}" y="{y(at * unit) + 4}" text-anchor="end">{at * unit:.3g}</text>'
        for at in range(int(top / unit) + 1)
    ]
    parts += [
        f'<text x="{x(at)}" y="{_BOTTOM + 20}" text-anchor="middle">{escape(name)}</text>'
        for at, name in enumerate(summary.clipped([scalars.show(step) for step in steps], 19))
        if not at % math.ceil(len(steps) / _TICKS)
    ]
    limits = {
        timeline.limit(finding)
        for line in lines
        for finding in line.found
        if finding and finding.comparison
    }
    if len(limits) == 1 and (limit := limits.pop()) < math.inf:
        parts.append(level(limit, 'stroke="currentColor"'))
        parts.append(f'<text x="{_RIGHT + 6}" y="{y(limit) + 4}">limit</text>')
    legend = []
    for line, colour, dash in zip(lines, COLOURS, _DASHES, strict=False):
        pen = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{dash}" fill="none"'
        path, marks, gap = "", "", True
        for at, finding in enumerate(line.found):
            if finding and finding.comparison:
                place = x(at), y(timeline.height(finding))
                path += f"{'M' if gap else 'L'}{place[0]} {place[1]}"
                ring = (
                    'r="2.5"'
                    if finding.passed
                    else f'r="{5 if len(steps) <= _DOTTED else 2.5}" stroke="currentColor"'
                )
                if not finding.passed or len(steps) <= _DOTTED:
                    marks += f'<circle cx="{place[0]}" cy="{place[1]}" fill="{colour}" {ring}/>'
            gap = not (finding and finding.comparison)
        parts.append(f'<path d="{path}" {pen}/>{marks}')
        legend.append(
            f'<span class="pds-legend"><svg aria-hidden="true"><path d="M0 5H26" {pen}/></svg>'
            f"{markup.text(line.name)}</span>"
        )
    if any(finding and not finding.passed for line in lines for finding in line.found):
        legend.append('<span class="pds-legend">A ring marks a failure.</span>')
    if odd := [at for at, step in enumerate(steps) if step in timeline.odd_batches]:
        parts += [f'<path d="M{x(at) - 5} {_TOP - 10}h10l-5 9z"/>' for at in odd]
        legend.append(
            '<span class="pds-legend">&#9660; marks a slice that fails as a whole.</span>'
        )
    worst = f", for the worst {len(lines)} of {len(timeline):,}" * (len(lines) < len(timeline))
    return (
        markup.heading(f"{timeline.measure}, through time{worst}")
        + f'<svg class="pds-time" viewBox="0 0 860 260" role="img" aria-label="{timeline.measure}">'
        f"{''.join(parts)}</svg><p>{''.join(legend)}</p>"
    )


def grid(timeline: ScoreLines, steps: str) -> str:
    """`steps` says what the table's columns are."""
    lines = timeline.lines(min(_MOST_LINES, _MOST_CELLS // len(timeline.steps)))
    # Beyond some weeks the cells shrink to fit, and only some are named.
    every = math.ceil(len(timeline.steps) / _NAMED) if len(timeline.steps) > _FULL_SIZE else 1
    labels = [markup.text(scalars.show(step, short=False)) for step in timeline.steps]
    names = "".join(
        f'<th colspan="{len(labels[at : at + every])}">{labels[at]}'
        if every > 1
        else f"<th>{labels[at]}"
        for at in range(0, len(labels), every)
    )
    dense = len(timeline.steps) > _ROOMY
    rows = [
        f'<tr><td class="pds-words">{markup.text(line.name)}'
        + "".join(_cell(finding, dense=dense) for finding in line.found)
        for line in lines
    ]
    return (
        markup.heading(f"{'Verdicts' if dense else 'PSI'} by {markup.text(steps)}")
        + markup.table(
            f'<th class="pds-words">column{names}',
            rows,
            " pds-grid" + " pds-dense" * dense + " pds-tight" * (every > 1),
        )
        + markup.more(len(timeline) - len(lines), "that moved less")
    )


def _cell(finding: Finding | None, *, dense: bool) -> str:
    if finding is None or (finding.passed and not finding.comparison and not finding.has_moved):
        return "<td>-"
    band, words = summary.band(finding), escape(summary.in_a_cell(finding))
    if dense and band == summary.GREEN:
        return "<td>&#183;"
    if dense:
        return f'<td class="pds-{band}" title="{words}">{markup.SIGNS[band]}'
    return f"<td>{markup.tag(band, f'{markup.SIGNS[band]} {words}')}"
