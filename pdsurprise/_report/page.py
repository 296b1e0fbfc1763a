"""A report as HTML, without scripts or links."""

import math
from collections import Counter
from html import escape

from .._signals import words
from .._signals.words import BinRow
from .._values import scalars
from .._verdict.findings import Finding, Findings
from . import bars, charts, intervals, markup, messages, scores, summary, table
from .intervals import Interval, intervals_of
from .markup import BARS, OBSERVED, REFERENCE
from .summary import AMBER, GREEN, RED
from .timeline import ScoreLines

_MOST_COLUMNS = 500
_MOST_COMPARISONS = 40  # with segments or slices, all of which the grid shows
_OPEN_CHARTS = 5
_SIDES = ("reference", "observed")
_HEADS = {"psi": f"PSI<th>{intervals.NAME}", "p_value": "p&#8209;value"}
_MEANINGS = {RED: "fails", AMBER: "passes, but has moved", GREEN: "passes"}


def document(findings: Findings, title: str | None, names: tuple[str, str] | None) -> str:
    return whole_page(title or summary.headline(findings), fragment(findings, title, names))


def whole_page(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        f"<title>{escape(title)}</title></head>\n"
        '<body style="margin:1.5em auto;padding:0 1em;max-width:56em">'
        f"{body}</body></html>\n"
    )


def fragment(
    findings: Findings, title: str | None = None, names: tuple[str, str] | None = None
) -> str:
    found = findings.worst_first
    shown = found[: _MOST_COMPARISONS if findings.levels else _MOST_COLUMNS]
    amber = [*map(summary.band, found)].count(AMBER)
    theirs, ours = map(markup.text, names) if names else _SIDES
    parts = [
        f'<div class="pdsurprise"><style>{markup.STYLE}</style>',
        title
        and f'<div class="pds-title" role="heading" aria-level="1">{markup.text(title)}</div>',
        f'<p class="pds-aside">{ours} against {theirs}</p>' if names else "",
        f'<p class="pds-aside">{markup.text(summary.weights_note(findings))}</p>'
        * bool(findings.weights),
        f'<div class="pds-verdict{"" if findings.passed else " pds-bad"}">'
        f"{markup.text(summary.headline(findings))}{f'; {amber:,} amber' if amber else ''}</div>",
        *(f"<p>{markup.text(line)}</p>" for line in messages.all_lines(findings)),
        *_across(findings),
        _overview(findings, shown),
        markup.more(len(found) - len(shown), "more in report.table"),
        markup.heading("Bins"),
        *(
            _detail(
                findings,
                finding,
                (theirs, ours),
                is_open=len(found) == 1 or (at < _OPEN_CHARTS and summary.band(finding) != GREEN),
            )
            for at, finding in enumerate(finding for finding in shown if finding.comparison)
        ),
        "</div>",
    ]
    return "\n".join(filter(None, parts))


def _across(findings: Findings) -> list[str]:
    """The chart and the grid of a report with slices or segments."""
    if not findings.levels or not len(timeline := ScoreLines(findings)):
        return []
    levels = findings.levels[-1:] if findings.sliced else findings.levels
    bands = Counter(map(summary.band, findings.worst_first))
    key = "".join(
        f'<span class="pds-legend">{markup.tag(band, f"{markup.SIGNS[band]} {band}")} {meaning} '
        f"({bands[band]:,})</span>"
        for band, meaning in _MEANINGS.items()
    )
    return [
        charts.through_time(timeline) if findings.sliced else "",
        charts.grid(timeline, ", ".join("slice" if x is None else scalars.show(x) for x in levels)),
        f"<p>{key}</p>",
        markup.heading("Worst first"),
    ]


def _tag(finding: Finding) -> str:
    return markup.tag(summary.band(finding), summary.verdict(finding))


def _bar(share: float, colour: str, top: int, height: int) -> str:
    return f'<rect y="{top}" width="{min(share, 1):.1%}" height="{height}" fill="{colour}"/>'


def _overview(findings: Findings, shown: list[Finding]) -> str:
    """Each PSI is a bar, unless a history has more telling signals."""
    ranges = intervals_of(shown)
    ends = [x.high for x in ranges] + [finding.threshold * 1.25 for finding in shown]
    full = max(filter(math.isfinite, ends), default=0) or 1
    after_psi = table.heads(findings).index("psi") + 1
    rows = []
    for finding, interval in zip(shown, ranges, strict=True):
        chart = ""
        if not findings.has_history:
            chart = f'<td class="pds-chart">{_psi_bar(finding, interval, full)}'
        cells = [*map(escape, table.cells(findings, finding)), _tag(finding)]
        cells.insert(after_psi, interval.in_words())
        # Without segments or slices, the message above has told every failure.
        note = messages.note(findings, finding) if finding.passed or findings.levels else ""
        start = '<tr class="pds-noted">' if note else "<tr>"
        rows.append(
            f'{start}<td class="pds-words">{markup.text(summary.title(findings, finding))}'
            f"{chart}<td>{'<td>'.join(cells)}"
        )
        if note:
            rows.append(f'<tr><td class="pds-note" colspan="8">{markup.text(note)}')
    chart = "" if findings.has_history else '<th class="pds-chart">PSI against its threshold'
    heads = "".join(f"<th>{_HEADS.get(name, name)}" for name in table.heads(findings))
    return markup.table(f'<th class="pds-words">column{chart}{heads}<th>verdict', rows)


def _psi_bar(finding: Finding, interval: Interval, full: float) -> str:
    if finding.comparison is None:
        return ""
    mark = f"{min(finding.threshold / full, 1):.1%}"
    line = f'<line x1="{mark}" x2="{mark}" y2="16" stroke="currentColor"/>'
    bar = _bar(finding.psi / full, BARS[summary.band(finding)], 3, 10)
    if interval.has_length():
        low, high = (f"{end / full:.1%}" for end in interval)
        bar += f'<line x1="{low}" x2="{high}" y1="8" y2="8" stroke="currentColor"/>'
    return f'<svg aria-hidden="true">{bar}{line * math.isfinite(finding.threshold)}</svg>'


def _detail(findings: Findings, finding: Finding, sides: tuple[str, str], *, is_open: bool) -> str:
    assert finding.comparison
    shown, left_out = bars.to_draw(finding.comparison, finding.row)
    moved = [] if summary.band(finding) == GREEN else words.movers(shown)
    usual = bars.usual_shares(finding.comparison, finding.row, shown)
    shares = [x for row in shown for x in (row.before, row.after)] + [high for _, high in usual]
    theirs, ours = sides
    head = (
        '<th class="pds-words">bin<th class="pds-chart">'
        f'<span class="pds-key" style="background:{REFERENCE}"></span>'
        f"{'usual range' if usual else theirs}<br>"
        f'<span class="pds-key" style="background:{OBSERVED}"></span>{ours}'
        f"{_moved_key(finding) if moved else ''}"
        f"<th>{'usual' if usual else theirs}<th>{ours}<th>{theirs} rows<th>{ours} rows<th>PSI"
    )
    body = [
        _bin(finding, row, max(shares) or 1, usual[at] if usual else None, moved=row in moved)
        for at, row in enumerate(shown)
    ]
    name = markup.text(summary.title(findings, finding))
    return (
        f"<details{' open' * is_open}><summary><b>{name}</b> "
        f"{_tag(finding)} PSI {summary.decimal(finding.psi)}</summary>\n"
        f"<p>{markup.text(scores.in_full(finding))}</p>{markup.table(head, body)}"
        f"{markup.more(left_out, 'bins that moved less')}</details>"
    )


def _moved_key(finding: Finding) -> str:
    colour = BARS[summary.band(finding)]
    return f'<br><span class="pds-key" style="background:{colour}"></span>moved most'


def _bin(
    finding: Finding, row: BinRow, full: float, usual: tuple[float, float] | None, *, moved: bool
) -> str:
    assert finding.comparison
    label = words.bin_label(finding.comparison, finding.row, row, in_full=True)
    colour = BARS[summary.band(finding)] if moved else OBSERVED
    marks = _bar(row.before / full, REFERENCE, 1, 6) + _bar(row.after / full, colour, 8, 7)
    before = words.percent(row.before)
    if usual:
        before = words.between(*map(words.percent, usual))
        marks = (
            f'<rect x="{usual[0] / full:.1%}" width="{(usual[1] - usual[0]) / full + 0.005:.1%}" '
            f'height="16" fill="{REFERENCE}" opacity=".6"/>{_bar(row.after / full, colour, 5, 6)}'
        )
    numbers = (
        escape(before),
        escape(words.percent(row.after)),
        summary.count(row.reference_count),
        summary.count(row.observed_count),
        summary.decimal(row.psi),
    )
    start = f'<tr class="pds-moved pds-moved-{summary.band(finding)}">' if moved else "<tr>"
    return (
        f'{start}<td class="pds-words">{markup.text(label)}'
        f'<td class="pds-chart"><svg aria-hidden="true">{marks}</svg><td>{"<td>".join(numbers)}'
    )
