"""A report as HTML, without scripts or links. Every piece of a user's text goes through `_text`."""

import math
from html import escape

from .._verdict.findings import Finding, Findings
from . import messages, summary, text
from .summary import BinRow

_MOST_COLUMNS = 500
_MOST_COMPARISONS = 40  # with segments or slices
_MOST_BINS = 30
_OPEN_CHARTS = 5

# Every rule is under .pdsurprise, so none reaches a notebook's own elements. Text inherits its
# colour, and the other colours show on light and dark alike, whichever theme the host has.
_STYLE = """
.pdsurprise{font:14px/1.45 system-ui,sans-serif;max-width:62em;overflow-wrap:anywhere}
.pdsurprise .pds-verdict{font-size:1.35em;font-weight:600;margin:0 0 .8em;padding:.45em .7em;
border-left:5px solid #2b8cce;background:#2b8cce22}
.pdsurprise .pds-verdict.pds-bad{border-color:#e0670f;background:#e0670f22}
.pdsurprise .pds-scroll{overflow-x:auto}
.pdsurprise table{border-collapse:collapse;width:100%;table-layout:auto;margin:0 0 1em;
color:inherit;font:inherit;font-variant-numeric:tabular-nums}
.pdsurprise table tr{background:none}
.pdsurprise table th,.pdsurprise table td{padding:.22em .6em;text-align:right;white-space:nowrap;
border:0;border-bottom:1px solid #8884;vertical-align:middle}
.pdsurprise table th{font-weight:600;white-space:normal;overflow-wrap:normal;vertical-align:bottom;
border-bottom-color:#888}
.pdsurprise table .pds-words{text-align:left;white-space:normal;width:32%;min-width:9em}
.pdsurprise table .pds-chart{width:26%;min-width:7em;text-align:left}
.pdsurprise table tr.pds-noted td{border:0}
.pdsurprise table td.pds-note{text-align:left;white-space:normal;padding:0 .6em .3em 1.6em;
opacity:.8}
.pdsurprise table tr.pds-moved{background:#e0670f1c;font-weight:600}
.pdsurprise svg{display:block;width:100%;height:16px;overflow:visible}
.pdsurprise .pds-tag{padding:.05em .5em;border-radius:.3em;background:#8883;font-size:.85em}
.pdsurprise .pds-tag.pds-bad{background:#b84a00;color:#fff;font-weight:600}
.pdsurprise .pds-key{display:inline-block;width:.75em;height:.75em;margin-right:.35em}
.pdsurprise details{border-top:1px solid #8884;padding:.45em 0}
.pdsurprise summary{cursor:pointer;display:list-item}
.pdsurprise p{margin:.5em 0}
"""
_REFERENCE, _OBSERVED, _FAILED = "#949494", "#2b8cce", "#e0670f"


def document(findings: Findings) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        f"<title>{summary.headline(findings)}</title></head>\n"
        f'<body style="margin:1.5em auto;padding:0 1em;max-width:56em">{fragment(findings)}'
        "</body></html>\n"
    )


def fragment(findings: Findings) -> str:
    found = findings.worst_first
    shown = found[: _MOST_COMPARISONS if findings.levels else _MOST_COLUMNS]
    parts = [
        f'<div class="pdsurprise"><style>{_STYLE}</style>',
        f'<div class="pds-verdict{"" if findings.passed else " pds-bad"}">'
        f"{summary.headline(findings)}</div>",
        *(
            f"<p>{_text(line)}</p>"
            for line in text.shorten(
                [
                    *(x for _, x in text.batch_lines(findings)),
                    *text.lines(findings, findings.wider),
                ],
                12,
            )
        ),
        _overview(findings, shown),
        _more(len(found) - len(shown), "more in report.table"),
        *(
            _detail(
                findings,
                finding,
                is_open=len(found) == 1 or (at < _OPEN_CHARTS and not finding.passed),
            )
            for at, finding in enumerate(finding for finding in shown if finding.comparison)
        ),
        "</div>",
    ]
    return "\n".join(filter(None, parts))


def _text(words: str) -> str:
    """Escaped, kept from reordering its neighbours, and hidden from a notebook's MathJax."""
    safe = escape(words).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
    return f"<bdi>{safe}</bdi>"


def _more(rest: int, what: str) -> str:
    return f"<p>and {rest:,} {what}</p>" if rest > 0 else ""


def _tag(finding: Finding) -> str:
    if finding.passed:
        return '<span class="pds-tag">pass</span>'
    return '<span class="pds-tag pds-bad">FAIL</span>'


def _bar(share: float, colour: str, top: int, height: int) -> str:
    return f'<rect y="{top}" width="{min(share, 1):.1%}" height="{height}" fill="{colour}"/>'


def _table(head: str, rows: list[str]) -> str:
    body = "\n".join(rows)
    return (
        f'<div class="pds-scroll"><table><thead><tr>{head}</tr></thead>\n'
        f"<tbody>{body}</tbody></table></div>"
    )


def _overview(findings: Findings, shown: list[Finding]) -> str:
    finite = [x for f in shown for x in (f.psi, f.threshold * 1.25) if math.isfinite(x)]
    full = max(finite, default=0) or 1
    rows = []
    for finding in shown:
        chart = ""
        if finding.comparison:
            mark = f"{min(finding.threshold / full, 1):.1%}"
            chart = (
                f'<svg aria-hidden="true">'
                f"{_bar(finding.psi / full, _OBSERVED if finding.passed else _FAILED, 3, 10)}"
                f'<line x1="{mark}" x2="{mark}" y2="16" stroke="currentColor"/></svg>'
            )
        numbers = (
            summary.decimal(finding.psi),
            f"{finding.threshold:.4g}",
            escape(summary.p_value(finding.p_value)),
            summary.count(finding.rows),
            _tag(finding),
        )
        note = messages.note(finding)
        start = '<tr class="pds-noted">' if note else "<tr>"
        rows.append(
            f'{start}<td class="pds-words">{_text(summary.title(findings, finding))}'
            f'<td class="pds-chart">{chart}<td>{"<td>".join(numbers)}'
        )
        if note:
            rows.append(f'<tr><td class="pds-note" colspan="7">{_text(note)}')
    head = (
        '<th class="pds-words">column<th class="pds-chart">PSI against its threshold'
        "<th>PSI<th>threshold<th>p&#8209;value<th>rows<th>verdict"
    )
    return _table(head, rows)


def _detail(findings: Findings, finding: Finding, *, is_open: bool) -> str:
    rows = summary.bin_rows(finding.comparison, finding.row)
    shown = summary.most_telling(rows, _MOST_BINS)
    moved = [] if finding.passed else summary.movers(rows)
    full = max(max(row.before, row.after) for row in shown) or 1
    head = (
        '<th class="pds-words">bin<th class="pds-chart">'
        f'<span class="pds-key" style="background:{_REFERENCE}"></span>reference<br>'
        f'<span class="pds-key" style="background:{_OBSERVED}"></span>observed'
        "<th>reference<th>observed<th>reference rows<th>observed rows<th>PSI"
    )
    return (
        f"<details{' open' * is_open}><summary><b>{_text(summary.title(findings, finding))}</b> "
        f"{_tag(finding)} PSI {summary.decimal(finding.psi)}</summary>\n"
        f"<p>{'; '.join(map(_text, messages.explain(finding)))}</p>"
        f"{_table(head, [_bin(finding, row, full, row in moved) for row in shown])}"
        f"{_more(len(rows) - len(shown), 'bins that moved less')}</details>"
    )


def _bin(finding: Finding, row: BinRow, full: float, moved: bool) -> str:
    assert finding.comparison
    label = summary.bin_label(finding.comparison, finding.row, row)
    bars = _bar(row.before / full, _REFERENCE, 1, 6) + _bar(row.after / full, _OBSERVED, 8, 7)
    numbers = (
        escape(summary.percent(row.before)),
        escape(summary.percent(row.after)),
        summary.count(row.reference_count),
        summary.count(row.observed_count),
        summary.decimal(row.psi),
    )
    start = '<tr class="pds-moved">' if moved else "<tr>"
    return (
        f'{start}<td class="pds-words">{_text(label)}'
        f'<td class="pds-chart"><svg aria-hidden="true">{bars}</svg><td>{"<td>".join(numbers)}'
    )
