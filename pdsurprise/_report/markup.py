"""The pieces of HTML that a page's parts share.

All of a user's text goes through `text`. An argument named `html` must have done so already.
"""

from collections.abc import Iterable, Sequence
from html import escape

from .._verdict.findings import Finding
from . import summary
from .summary import Band

REFERENCE = "#949494"
OBSERVED = "#2b8cce"
BAR_COLOURS = {Band.RED: "#d3342a", Band.AMBER: "#f2b632", Band.GREEN: OBSERVED}

Points = dict[int, tuple[float, float]]
"""The x and y of a line, in order, at each step at which it has a value."""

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
.pdsurprise table tr.pds-moved{background:#d3342a1c;font-weight:600}
.pdsurprise table tr.pds-moved-amber{background:#f2b63222}
.pdsurprise svg{display:block;width:100%;height:16px;overflow:visible}
.pdsurprise .pds-tag{padding:.05em .5em;border-radius:.3em;background:#8883;font-size:.85em}
.pdsurprise .pds-key{display:inline-block;width:.75em;height:.75em;margin-right:.35em}
.pdsurprise details{border-top:1px solid #8884;padding:.45em 0}
.pdsurprise summary{cursor:pointer;display:list-item}
.pdsurprise p{margin:.5em 0}
.pdsurprise .pds-red{background:#b3261e;color:#fff;font-weight:600}
.pdsurprise .pds-amber{background:#f2b632;color:#000;font-weight:600}
.pdsurprise .pds-green{background:#2e9e6b30}
.pdsurprise .pds-title{font-size:1.8em;font-weight:700;margin:0 0 .2em}
.pdsurprise .pds-heading{font-size:1.1em;font-weight:600;margin:1.4em 0 .4em}
.pdsurprise .pds-aside{opacity:.8}
.pdsurprise svg.pds-time{height:auto;font-size:12px;fill:currentColor}
.pdsurprise .pds-legend{display:inline-block;margin-right:1.2em}
.pdsurprise .pds-legend svg{display:inline;width:26px;height:10px;margin-right:.3em}
.pdsurprise .pds-grid table td,.pdsurprise .pds-grid table th{text-align:center}
.pdsurprise .pds-grid table .pds-words{text-align:left;width:auto;overflow-wrap:normal}
.pdsurprise .pds-grid .pds-tag{display:block;font-size:.9em;padding:.1em .2em}
.pdsurprise .pds-grid table td:not(.pds-words){padding:2px}
.pdsurprise .pds-dense table th:not(.pds-words){padding:.3em 0;font-weight:400}
.pdsurprise .pds-dense th bdi{writing-mode:vertical-rl;white-space:nowrap;rotate:180deg}
.pdsurprise .pds-tight table td:not(.pds-words){padding:0;font-size:0}
.pdsurprise .pds-tight table th:not(.pds-words){text-align:left}
.pdsurprise .pds-cards{display:grid;grid-template-columns:repeat(auto-fill,minmax(22em,1fr));
gap:1em}
.pdsurprise .pds-log table td{vertical-align:top}
.pdsurprise table .pds-message{text-align:left;white-space:normal;width:100%}
"""


def text(words: str) -> str:
    """Escaped, kept from reordering its neighbours, and hidden from a notebook's MathJax."""
    safe = escape(words).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
    # Nor does a line break at the arrow from one share to another.
    safe = safe.replace("% -&gt; ", "%&nbsp;&#8594;&#8288;&nbsp;")
    return f"<bdi>{safe}</bdi>"


def whole_page(title: str, body: str) -> str:
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        f"<title>{escape(title)}</title></head>\n"
        '<body style="margin:1.5em auto;padding:0 1em;max-width:56em">'
        f"{body}</body></html>\n"
    )


def styled(parts: Iterable[str]) -> str:
    """The parts of a page, in the element that has its style."""
    return "\n".join([f'<div class="pdsurprise"><style>{_STYLE}</style>', *parts, "</div>"])


def title(words: str) -> str:
    return f'<div class="pds-title" role="heading" aria-level="1">{text(words)}</div>'


def heading(html: str) -> str:
    return f'<div class="pds-heading" role="heading" aria-level="2">{html}</div>'


def banner(html: str, *, passed: bool) -> str:
    classes = "pds-verdict" if passed else "pds-verdict pds-bad"
    return f'<div class="{classes}">{html}</div>'


def aside(html: str) -> str:
    return f'<p class="pds-aside">{html}</p>'


def more(rest: int, what: str) -> str:
    return f"<p>and {rest:,} {what}</p>" if rest > 0 else ""


def tag(band: Band, html: str) -> str:
    return f'<span class="pds-tag pds-{band}">{html}</span>'


def verdict_tag(finding: Finding) -> str:
    return tag(summary.band(finding), summary.verdict(finding))


def table(head: str, rows: list[str], classes: Sequence[str] = ()) -> str:
    all_classes = " ".join(["pds-scroll", *classes])
    body = "\n".join(rows)
    return (
        f'<div class="{all_classes}"><table><thead><tr>{head}</tr></thead>\n'
        f"<tbody>{body}</tbody></table></div>"
    )


def legend(entries: Iterable[str]) -> str:
    spans = "".join(f'<span class="pds-legend">{entry}</span>' for entry in entries)
    return f"<p>{spans}</p>"


def swatch(colour: str) -> str:
    return f'<span class="pds-key" style="background:{colour}"></span>'


def chart(width: int, height: int, label: str, marks: str) -> str:
    return (
        f'<svg class="pds-time" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="{escape(label)}">{marks}</svg>'
    )


def bar(share: float, colour: str, *, top: int, height: int) -> str:
    """One that takes this share of its cell's width."""
    return f'<rect y="{top}" width="{min(share, 1):.1%}" height="{height}" fill="{colour}"/>'


def polyline(points: Points) -> str:
    """An SVG path through the points, which breaks where a step has none."""
    commands = []
    for step, (x, y) in points.items():
        command = "L" if step - 1 in points else "M"
        commands.append(f"{command}{x} {y}")
    return "".join(commands)
