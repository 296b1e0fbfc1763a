"""What the plots share: colours, Axes, titles, legends, and text that matplotlib can draw."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..._verdict.findings import Finding, Findings
from .. import messages, summary
from ..summary import Band

# From Okabe and Ito's palette for colour-blind readers.
BLUE = "#0072B2"
GREY = "#B0B0B0"
BAND_COLOURS = {Band.RED: "#D55E00", Band.AMBER: "#E69F00", Band.GREEN: BLUE}

LONGEST_LINE = 70
_LONGEST_NAME = 44
_SHORTEST_TITLE_LINE = 20
_CHARACTER_WIDTH = 0.6  # of the font's size, on average

LegendEntry = tuple[str, Artist]


def prepare(ax: Axes | None, *, height: float, width: float = 8) -> Axes:
    """The user's Axes, or else those of a new figure of so many inches."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(width, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def ink(ax: Axes) -> Any:
    """The colour of text, so that marks show in a dark style too."""
    return ax.xaxis.label.get_color()


def set_title(ax: Axes, words: str) -> None:
    # matplotlib wraps only at the figure's edge, and would write across the Axes to the right.
    place = ax.get_subplotspec()
    if place and not place.is_last_col():
        width = _title_characters(ax)
        words = "\n".join(textwrap.fill(line, width) for line in words.splitlines())
    ax.set_title(words, loc="left", wrap=True)


def _title_characters(ax: Axes) -> int:
    """About how many fit across the Axes."""
    font = font_manager.FontProperties(size=rcParams["axes.titlesize"])
    points = 72 * ax.bbox.width / ax.figure.dpi
    return max(int(points / (_CHARACTER_WIDTH * font.get_size_in_points())), _SHORTEST_TITLE_LINE)


def set_legend(ax: Axes, entries: Sequence[LegendEntry]) -> None:
    names = [name for name, _ in entries]
    handles = [handle for _, handle in entries]
    ax.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def headline(findings: Findings) -> str:
    return label(summary.headline(findings), LONGEST_LINE)


def brief_note(findings: Findings, finding: Finding, longest: int = LONGEST_LINE) -> str:
    """A long one would push the chart out of its figure."""
    note = textwrap.shorten(messages.note(findings, finding), longest, placeholder="...")
    return label(note, longest)


def passes_as_chance(finding: Finding) -> bool:
    """Whether its PSI is over the threshold, but on too few rows to fail."""
    return finding.passed and finding.psi > finding.threshold


def labels(names: Iterable[str], longest: int = _LONGEST_NAME) -> list[str]:
    """A user's text, kept short. Unescaped, what lies between two $ would be drawn as maths."""
    drawable = [_without_missing_glyphs(name) for name in names]
    return [name.replace("$", r"\$") for name in summary.clipped(drawable, longest)]


def label(words: str, longest: int = _LONGEST_NAME) -> str:
    return labels([words], longest)[0]


def _without_missing_glyphs(words: str) -> str:
    """A character that no font has becomes its escape, which says more than an empty box."""
    if words.isascii():
        return words
    fonts = []
    for family in font_manager.FontProperties().get_family():
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        fonts.append(font_manager.get_font(path))

    def has_glyph(char: str) -> bool:
        return any(font.get_char_index(ord(char)) for font in fonts)

    return "".join(char if has_glyph(char) else ascii(char)[1:-1] for char in words)
