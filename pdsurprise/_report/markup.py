"""The pieces of HTML that a page's parts share.

All of a user's text goes through `text`. An argument named `html` must have done so already.
"""

import math
from collections.abc import Iterable
from html import escape

import numpy as np

from .._values.kernels import Array
from . import summary
from .summary import Band

_LEFT = 64  # of a chart's plotting area, in the picture's own units
_MARGIN = 0.08  # of a chart's scale, at both its ends. What is off the scale lies at the edge.
_LONGEST_NAME = 19
_CHARACTER_WIDTH = 7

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
.pdsurprise table tr.pds-moved-red{background:#d3342a1c;font-weight:600}
.pdsurprise table tr.pds-moved-amber{background:#f2b63222;font-weight:600}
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


def banner(verdict: str, lines: Iterable[str], *, passed: bool) -> str:
    """With the message below it."""
    classes = "pds-verdict" if passed else "pds-verdict pds-bad"
    paragraphs = "".join(f"<p>{text(line)}</p>" for line in lines)
    return f'<div class="{classes}">{text(verdict)}</div>{paragraphs}'


def aside(html: str) -> str:
    return f'<p class="pds-aside">{html}</p>'


def more(rest: int, what: str) -> str:
    return f"<p>and {rest:,} {what}</p>" if rest > 0 else ""


def tag(band: Band, html: str) -> str:
    return f'<span class="pds-tag pds-{band}">{html}</span>'


def table(head: str, rows: list[str], classes: str = "") -> str:
    body = "\n".join(rows)
    return (
        f'<div class="pds-scroll {classes}"><table><thead><tr>{head}</tr></thead>\n'
        f"<tbody>{body}</tbody></table></div>"
    )


def legend(entries: Iterable[str]) -> str:
    spans = "".join(f'<span class="pds-legend">{entry}</span>' for entry in entries)
    return f"<p>{spans}</p>"


def swatch(colour: str, words: str) -> str:
    return f'<span class="pds-key" style="background:{colour}"></span>{text(words)}'


class Chart:
    """An SVG chart with a step for each name, on the scale that its ticks span."""

    def __init__(
        self, names: list[str], ticks: dict[float, str], *, width: int, height: int
    ) -> None:
        self.marks: list[str] = []
        self._width = width
        self._height = height
        margin = _MARGIN * (max(ticks) - min(ticks) or 1)
        self._scale = min(ticks) - margin, max(ticks) + margin
        self.step_width = (width - _LEFT - 8) / len(names)
        self.x = np.round(_LEFT + self.step_width * (np.arange(len(names)) + 0.5), 2)

        for value, words in ticks.items():
            self.rule(value, "#8884")
            self._write(words, _LEFT - 6, self._y(value) + 4, "end")
        # The last step is named, and as many before it as have room.
        names = summary.clipped(names, _LONGEST_NAME)
        room = _CHARACTER_WIDTH * max(map(len, names))
        for step in range(len(names))[:: -math.ceil((1.5 * room + 8) / self.step_width)]:
            self._write(names[step], min(self.x[step], width - room / 2), height - 4, "middle")

    def _y(self, value: float) -> float:
        return round(float(np.interp(value, self._scale, (self._height - 16, 4))), 1)

    def _write(self, words: str, x: float, y: float, anchor: str) -> None:
        self.marks.append(f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>')

    def rule(self, value: float, colour: str) -> None:
        path = f"M{_LEFT} {self._y(value)}H{self._width - 8}"
        self.marks.append(f'<path d="{path}" stroke="{colour}"/>')

    def line(self, values: Array, pen: str) -> None:
        """It breaks where a value is NaN."""
        path, command = "", "M"
        for x, value in zip(self.x, values, strict=True):
            if math.isnan(value):
                command = "M"
            else:
                path += f"{command}{x} {self._y(value)}"
                command = "L"
        self.marks.append(f'<path d="{path}" fill="none" {pen}/>')

    def boxes(
        self, ranges: Iterable[tuple[int, float, float]], colour: str, tip: str = "", gap: float = 0
    ) -> None:
        """From a low to a high value at some steps, with a margin so that a single value shows."""
        half = (self.step_width - gap) / 2
        path = "".join(
            f"M{self.x[step] - half:.2f} {self._y(low) + 1:g}V{self._y(high) - 1:g}"
            f"H{self.x[step] + half:.2f}V{self._y(low) + 1:g}Z"
            for step, low, high in ranges
            if low <= high
        )
        self.marks.append(f'<path d="{path}" fill="{colour}"><title>{escape(tip)}</title></path>')

    def dot(
        self, step: int, value: float, colour: str, tip: str = "", shape: str = 'r="3.5"'
    ) -> None:
        if not math.isnan(value):
            self.marks.append(
                f'<circle cx="{self.x[step]}" cy="{self._y(value)}" fill="{colour}" {shape}>'
                f"<title>{escape(tip)}</title></circle>"
            )

    def html(self, label: str) -> str:
        return (
            f'<svg class="pds-time" viewBox="0 0 {self._width} {self._height}" role="img" '
            f'aria-label="{escape(label)}">{"".join(self.marks)}</svg>'
        )
