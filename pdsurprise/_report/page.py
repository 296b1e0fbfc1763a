"""A report as HTML, without scripts or links."""

import math
from html import escape

from .._verdict.findings import Finding, Findings
from . import intervals, markup, messages, page_bins, page_chart, page_grid, summary, table
from .arguments import Names
from .intervals import Interval, intervals_of
from .summary import Band
from .timeline import ScoreLines

_MOST_COLUMNS = 500
_MOST_COMPARISONS = 40  # with segments or slices, all of which the grid shows
_MOST_OPEN_SECTIONS = 5
_HEADS = {"psi": f"PSI<th>{intervals.NAME}", "p_value": "p&#8209;value"}


def document(findings: Findings, title: str | None, names: Names | None) -> str:
    return markup.whole_page(title or summary.headline(findings), fragment(findings, title, names))


def fragment(findings: Findings, title: str | None = None, names: Names | None = None) -> str:
    """The page's body, which a notebook shows as it is."""
    most = _MOST_COMPARISONS if findings.levels else _MOST_COLUMNS
    shown = findings.worst_first[:most]
    if names:
        names = Names(markup.text(names.reference), markup.text(names.observed))
    parts = [
        *_header(findings, title, names),
        *_by_group(findings),
        _overview(findings, shown),
        markup.more(len(findings.worst_first) - len(shown), "more in report.table"),
        markup.heading("Bins"),
        *_bin_sections(findings, shown, names or Names()),
    ]
    return markup.styled([part for part in parts if part])


def _header(findings: Findings, title: str | None, names: Names | None) -> list[str]:
    """What was compared, the verdict and the message."""
    parts = []
    if title:
        parts.append(markup.title(title))
    if names:
        parts.append(markup.aside(f"{names.observed} against {names.reference}"))
    if findings.weights:
        parts.append(markup.aside(markup.text(summary.weights_note(findings))))

    verdict = markup.text(summary.headline(findings))
    if amber := sum(summary.band(finding) is Band.AMBER for finding in findings.worst_first):
        verdict += f"; {amber:,} amber"
    parts.append(markup.banner(verdict, passed=findings.passed))
    parts += [f"<p>{markup.text(line)}</p>" for line in messages.all_lines(findings)]
    return parts


def _by_group(findings: Findings) -> list[str]:
    """The chart and the grid of a report with slices or segments."""
    if not findings.levels:
        return []
    timeline = ScoreLines(findings)
    if len(timeline) == 0:
        return []
    return [
        page_chart.through_time(timeline) if findings.sliced else "",
        page_grid.grid(findings, timeline),
        page_grid.legend(findings),
        markup.heading("Worst first"),
    ]


def _overview(findings: Findings, shown: list[Finding]) -> str:
    """Each PSI is a bar, unless a history has more telling signals."""
    has_bars = not findings.has_history
    psi_intervals = intervals_of(shown)
    ends = [interval.high for interval in psi_intervals]
    ends += [1.25 * finding.threshold for finding in shown]
    longest = max(filter(math.isfinite, ends), default=0) or 1

    rows = []
    for finding, interval in zip(shown, psi_intervals, strict=True):
        cells = f'<td class="pds-words">{markup.text(summary.title(findings, finding))}'
        if has_bars:
            cells += f'<td class="pds-chart">{_psi_bar(finding, interval, longest)}'
        cells += _number_cells(findings, finding, interval)
        if note := _note(findings, finding):
            rows.append(f'<tr class="pds-noted">{cells}')
            rows.append(f'<tr><td class="pds-note" colspan="8">{markup.text(note)}')
        else:
            rows.append(f"<tr>{cells}")

    head = '<th class="pds-words">column'
    if has_bars:
        head += '<th class="pds-chart">PSI against its threshold'
    head += "".join(f"<th>{_HEADS.get(name, name)}" for name in table.heads(findings))
    return markup.table(f"{head}<th>verdict", rows)


def _number_cells(findings: Findings, finding: Finding, interval: Interval) -> str:
    """Those of the printed table, with the interval after the PSI."""
    cells = [escape(cell) for cell in table.cells(findings, finding)]
    cells.insert(table.heads(findings).index("psi") + 1, interval.in_words())
    cells.append(markup.verdict_tag(finding))
    return "".join(f"<td>{cell}" for cell in cells)


def _note(findings: Findings, finding: Finding) -> str:
    if not finding.passed and not findings.levels:
        return ""  # without segments or slices, the message above has told every failure
    return messages.note(findings, finding)


def _psi_bar(finding: Finding, interval: Interval, longest: float) -> str:
    """With its interval and its threshold. A PSI of `longest` fills the width."""
    if finding.comparison is None:
        return ""
    colour = markup.BAR_COLOURS[summary.band(finding)]
    marks = markup.bar(finding.psi / longest, colour, top=3, height=10)
    if interval.has_length():
        low, high = (f"{end / longest:.1%}" for end in interval)
        marks += f'<line x1="{low}" x2="{high}" y1="8" y2="8" stroke="currentColor"/>'
    if math.isfinite(finding.threshold):
        x = f"{finding.threshold / longest:.1%}"
        marks += f'<line x1="{x}" x2="{x}" y2="16" stroke="currentColor"/>'
    return f'<svg aria-hidden="true">{marks}</svg>'


def _bin_sections(findings: Findings, shown: list[Finding], names: Names) -> list[str]:
    """The worst few are open if they have moved, and so is a report's only one."""
    is_alone = len(findings.worst_first) == 1
    with_bins = [finding for finding in shown if finding.comparison]
    sections = []
    for rank, finding in enumerate(with_bins):
        stands_out = rank < _MOST_OPEN_SECTIONS and summary.band(finding) is not Band.GREEN
        sections.append(page_bins.section(findings, finding, names, is_open=is_alone or stands_out))
    return sections
