"""A page's table of one finding's bins, which folds away."""

from html import escape

from .._signals import words
from .._signals.words import BinRow
from .._verdict.findings import Finding, Findings
from . import bars, markup, summary
from .arguments import Names
from .markup import BAR_COLOURS, OBSERVED, REFERENCE
from .statements import psi_in_full
from .summary import Band


def section(findings: Findings, finding: Finding, names: Names, *, is_open: bool) -> str:
    """`names` are HTML already."""
    assert finding.comparison
    shown, left_out = bars.to_draw(finding.comparison, finding.row)
    name = markup.text(summary.title(findings, finding))
    opening = "<details open>" if is_open else "<details>"
    return (
        f"{opening}<summary><b>{name}</b> "
        f"{markup.verdict_tag(finding)} PSI {summary.decimal(finding.psi)}</summary>\n"
        f"<p>{markup.text(psi_in_full(finding))}</p>{_table(finding, shown, names)}"
        f"{markup.more(left_out, 'bins that moved less')}</details>"
    )


def _table(finding: Finding, shown: list[BinRow], names: Names) -> str:
    assert finding.comparison
    band = summary.band(finding)
    moved = [] if band is Band.GREEN else words.movers(shown)
    usual = bars.usual_shares(finding.comparison, finding.row, shown)
    shares = [max(row.before, row.after) for row in shown] + [most for _, most in usual]
    longest = max(shares) or 1

    rows = []
    for position, row in enumerate(shown):
        start = "<tr>"
        colour = OBSERVED
        if row in moved:
            start = f'<tr class="pds-moved pds-moved-{band}">'
            colour = BAR_COLOURS[band]
        label = words.bin_label(finding.comparison, finding.row, row, in_full=True)
        cells = _cells(row, usual[position] if usual else None, longest, colour)
        rows.append(f'{start}<td class="pds-words">{markup.text(label)}{cells}')

    legend = [
        markup.swatch(REFERENCE) + ("usual range" if usual else names.reference),
        markup.swatch(OBSERVED) + names.observed,
    ]
    if moved:
        legend.append(markup.swatch(BAR_COLOURS[band]) + "moved most")
    head = (
        f'<th class="pds-words">bin<th class="pds-chart">{"<br>".join(legend)}'
        f"<th>{'usual' if usual else names.reference}<th>{names.observed}"
        f"<th>{names.reference} rows<th>{names.observed} rows<th>PSI"
    )
    return markup.table(head, rows)


def _cells(row: BinRow, usual: tuple[float, float] | None, longest: float, colour: str) -> str:
    """A bin's bars and numbers. The share `longest` fills the width."""
    if usual:
        least, most = usual
        expected = words.between(words.percent(least), words.percent(most))
        width = (most - least) / longest + 0.005  # so that a range of one value shows too
        marks = (
            f'<rect x="{least / longest:.1%}" width="{width:.1%}" '
            f'height="16" fill="{REFERENCE}" opacity=".6"/>'
        )
        marks += markup.bar(row.after / longest, colour, top=5, height=6)
    else:
        expected = words.percent(row.before)
        marks = markup.bar(row.before / longest, REFERENCE, top=1, height=6)
        marks += markup.bar(row.after / longest, colour, top=8, height=7)
    numbers = (
        escape(expected),
        escape(words.percent(row.after)),
        summary.count(row.reference_count),
        summary.count(row.observed_count),
        summary.decimal(row.psi),
    )
    return f'<td class="pds-chart"><svg aria-hidden="true">{marks}</svg><td>{"<td>".join(numbers)}'
