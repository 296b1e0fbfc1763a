"""A report as HTML, without scripts or links."""

import math
from collections import Counter
from html import escape

import numpy as np

from .._signals import words
from .._values import scalars
from .._verdict.findings import Finding, Findings
from . import charts, markup, messages, summary, text
from .charts import Bar, Line, Names
from .statements import psi_in_full
from .summary import Band

_MOST_COLUMNS = 500
_MOST_COMPARISONS = 40  # with segments or slices, all of which the grid shows
_MOST_OPEN_SECTIONS = 5
_HEADS = {"psi": f"PSI<th>{charts.INTERVAL}", "p_value": "p&#8209;value"}

_DASHES = ("none", "7 3", "2 3", "9 3 2 3", "12 5", "4 4")
_MOST_GRID_LINES = 6

_MOST_CELLS = 12_000
_MOST_LINES = 100
_MOST_STEPS_WITH_NUMBERS = 12  # beyond which a cell has only a mark
_MOST_STEPS_IN_FULL_SIZE = 40  # beyond which the cells shrink to fit, and only some are named
_NAMES_OF_SMALL_CELLS = 24
_SIGNS = {Band.RED: "&#10007;", Band.AMBER: "!", Band.GREEN: "&#10003;"}


def fragment(findings: Findings, title: str | None = None, names: Names | None = None) -> str:
    """The page's body, which a notebook shows as it is."""
    parts = []
    if title:
        parts.append(markup.title(title))
    if names:
        reference, observed = map(markup.text, names)
        parts.append(markup.aside(f"{observed} against {reference}"))
    if weights := summary.weights_note(findings):
        parts.append(markup.aside(markup.text(weights)))
    counts = Counter(map(summary.band, findings.worst_first))
    verdict = summary.headline(findings)
    if counts[Band.AMBER]:
        verdict += f"; {counts[Band.AMBER]:,} amber"
    parts.append(markup.banner(verdict, messages.all_lines(findings), passed=findings.passed))

    if findings.sliced and charts.has_scores_by_step(findings):
        parts.append(_through_time(charts.TimeChart(findings)))
    if lines := charts.lines_of(findings):
        legend = markup.legend(
            markup.tag(band, f"{_SIGNS[band]} {band}") + f" {meaning} ({counts[band]:,})"
            for band, meaning in summary.MEANINGS.items()
        )
        parts += [_grid(findings, lines), legend, markup.heading("Worst first")]

    shown = findings.worst_first[: _MOST_COMPARISONS if findings.levels else _MOST_COLUMNS]
    parts += [
        _overview(findings, shown),
        markup.more(len(findings.worst_first) - len(shown), "more in report.table"),
        markup.heading("Bins"),
    ]
    # The worst few are open if they have moved, and so is a report's only one.
    for rank, finding in enumerate(x for x in shown if x.comparison):
        stands_out = rank < _MOST_OPEN_SECTIONS and summary.band(finding) is not Band.GREEN
        parts += [
            "<details open>" if stands_out or len(shown) == 1 else "<details>",
            f"<summary><b>{markup.text(summary.title(findings, finding))}</b> "
            f"{_verdict_tag(finding)} PSI {summary.decimal(finding.psi)}</summary>"
            f"<p>{markup.text(psi_in_full(finding))}</p>{_bins(finding, names)}</details>",
        ]
    return markup.styled(parts)


def _verdict_tag(finding: Finding) -> str:
    return markup.tag(summary.band(finding), summary.verdict(finding))


def _through_time(chart: charts.TimeChart) -> str:
    power = 10 ** math.floor(math.log10(chart.top))
    round_numbers = power * np.array([0.2, 0.5, 1, 2])
    unit = round_numbers[chart.top / round_numbers <= _MOST_GRID_LINES][0]
    ticks = {height: f"{height:.3g}" for height in np.arange(0, chart.top + unit, unit)}
    svg = markup.Chart(list(map(scalars.show, chart.slices)), ticks, width=860, height=270)

    for limit, colour in chart.limits.items():
        svg.rule(limit, "currentColor" if len(chart.limits) == 1 else colour)
    ring = f'r="{2.5 if chart.is_crowded else 5}" stroke="currentColor"'
    legend = []
    for rank, name in enumerate(chart.names):
        colour, heights = charts.LINE_COLOURS[rank], chart.heights[rank]
        pen = f'stroke="{colour}" stroke-width="2" stroke-dasharray="{_DASHES[rank]}"'
        svg.line(heights, pen)
        for step, failed in enumerate(chart.failed[rank]):
            if failed or not chart.is_crowded:
                svg.dot(step, heights[step], colour, shape=ring if failed else 'r="2.5"')
        legend.append(f'<svg aria-hidden="true"><path d="M0 5H26" {pen}/></svg>{markup.text(name)}')

    legend.append("A level line marks the threshold, and a ring a failure.")
    for step in chart.unscored:
        svg.marks.append(f'<path d="M{svg.x[step] - 5:.1f} 0h10l-5 9z"/>')
    if chart.unscored:
        legend.append(f"&#9660; marks a slice that {charts.WITHOUT_A_PSI}.")
    heading = markup.heading(f"{chart.measure}, through time{chart.selection}")
    return heading + svg.html(chart.measure) + markup.legend(legend)


def _grid(findings: Findings, lines: list[Line]) -> str:
    """Of columns by slices or segments."""
    steps = charts.steps_of(findings)
    shown = lines[: min(_MOST_LINES, _MOST_CELLS // len(steps))]
    has_numbers = len(steps) <= _MOST_STEPS_WITH_NUMBERS
    classes = "pds-grid" if has_numbers else "pds-grid pds-dense"
    names = [markup.text(scalars.show(step, short=False)) for step in steps]
    heads = [f"<th>{name}" for name in names]
    if len(steps) > _MOST_STEPS_IN_FULL_SIZE:
        classes += " pds-tight"
        every = math.ceil(len(steps) / _NAMES_OF_SMALL_CELLS)
        spans = [names[start : start + every] for start in range(0, len(steps), every)]
        heads = [f'<th colspan="{len(span)}">{span[0]}' for span in spans]

    rows = []
    for line in shown:
        cells = "".join(_cell(finding, has_number=has_numbers) for finding in line.across(steps))
        rows.append(f'<tr><td class="pds-words">{markup.text(line.name)}{cells}')
    levels = ", ".join(map(summary.level_name, findings.levels[-len(steps[0]) :]))
    return (
        markup.heading(f"{'PSI' if has_numbers else 'Verdicts'} by {markup.text(levels)}")
        + markup.table(f'<th class="pds-words">column{"".join(heads)}', rows, classes)
        + markup.more(len(lines) - len(shown), "that moved less")
    )


def _cell(finding: Finding, *, has_number: bool) -> str:
    band = summary.band(finding)
    if band is Band.GREEN and finding.comparison is None:
        return "<td>-"
    number = escape(summary.in_a_cell(finding))
    if has_number:
        return "<td>" + markup.tag(band, f"{_SIGNS[band]} {number}")
    if band is Band.GREEN:
        return "<td>&#183;"
    return f'<td class="pds-{band}" title="{number}">{_SIGNS[band]}'


def _overview(findings: Findings, shown: list[Finding]) -> str:
    """The printed table with each PSI's interval, and its bar unless a history tells more."""
    heads = text.heads(findings)
    bars, longest = charts.psi_bars(shown)
    rows = []
    for finding, bar in zip(shown, bars, strict=True):
        row = f'<td class="pds-words">{markup.text(summary.title(findings, finding))}'
        if not findings.has_history:
            row += _bar_cell(bar, longest)
        cells = [*map(escape, text.cells(findings, finding)), _verdict_tag(finding)]
        interval = f"{bar.low:.3f} to {bar.high:.3f}" if bar.low < bar.high else "-"
        cells.insert(heads.index("psi") + 1, interval)
        row += f"<td>{'<td>'.join(cells)}"
        # Without segments or slices, the message above has told every failure.
        if (finding.passed or findings.levels) and (note := messages.note(findings, finding)):
            rows.append(f'<tr class="pds-noted">{row}')
            rows.append(f'<tr><td class="pds-note" colspan="8">{markup.text(note)}')
        else:
            rows.append(f"<tr>{row}")

    head = '<th class="pds-words">column'
    if not findings.has_history:
        head += '<th class="pds-chart">PSI against its threshold'
    head += "".join(f"<th>{_HEADS.get(name, name)}" for name in heads)
    return markup.table(f"{head}<th>verdict", rows)


def _bins(finding: Finding, names: Names | None) -> str:
    chart = charts.BinChart(finding)
    band = summary.band(finding)
    rows = []
    for row, name, bar in zip(chart.rows, chart.names, chart.bars, strict=True):
        least, most = map(words.percent, chart.usual.get(row.place, (row.before, row.before)))
        numbers = (
            escape(words.between(least, most)),
            escape(words.percent(row.after)),
            summary.count(row.reference_count),
            summary.count(row.observed_count),
            summary.decimal(row.psi),
        )
        start = f'<tr class="pds-moved-{band}">' if row in chart.moved else "<tr>"
        rows.append(
            f'{start}<td class="pds-words">{markup.text(name)}{_bar_cell(bar, chart.longest)}'
            f"<td>{'<td>'.join(numbers)}"
        )

    legend = "<br>".join(markup.swatch(*entry) for entry in chart.legend(names).items())
    reference, observed = map(markup.text, names or charts.NAMES)
    head = (
        f'<th class="pds-words">bin<th class="pds-chart">{legend}'
        f"<th>{'usual' if chart.usual else reference}<th>{observed}"
        f"<th>{reference} rows<th>{observed} rows<th>PSI"
    )
    return markup.table(head, rows) + markup.more(chart.left_out, "bins that moved less")


def _bar_cell(bar: Bar, longest: float) -> str:
    """The length `longest` fills its width."""
    marks = "".join(
        f'<rect x="{box.start / longest:.1%}" width="{box.length / longest:.1%}" '
        f'y="{box.top:.0%}" height="{box.height:.0%}" fill="{box.colour}"/>'
        for box in bar.boxes
    )
    if bar.low < bar.high:
        ends = f'x1="{bar.low / longest:.1%}" x2="{bar.high / longest:.1%}"'
        marks += f'<line {ends} y1="8" y2="8" stroke="currentColor"/>'
    if math.isfinite(bar.threshold):
        x = f"{bar.threshold / longest:.1%}"
        marks += f'<line x1="{x}" x2="{x}" y2="16" stroke="currentColor"/>'
    return f'<td class="pds-chart"><svg aria-hidden="true">{marks}</svg>'
