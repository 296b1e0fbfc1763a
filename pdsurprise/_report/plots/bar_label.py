"""The words at the end of a bar."""

import math

from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text

from .. import summary

_GAP = 3  # points
_SHORTEST = 12  # characters


class BarLabel(Text):
    """Text that stays inside its Axes, and clear of the threshold in its row.

    How much of the x axis it covers is known only once the figure is laid out, so it finds its
    place each time it is drawn. It takes no part in that layout, which would shrink the Axes to
    make room for it, and so push it out further.
    """

    def __init__(
        self, ax: Axes, words: str, *, end: float, row: int, threshold: float = math.nan
    ) -> None:
        super().__init__(end, row, words, verticalalignment="center", fontsize="small")
        self._ax = ax
        self._words = words
        self._end = end
        self._threshold = threshold
        # Where it has to lie over a bar or a line, it hides that.
        self.set_bbox({"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 1})
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        gap = _GAP * self._ax.figure.dpi / 72
        width = self._fit_text(renderer, room=self._ax.bbox.width - 2 * gap)
        left = self._to_pixels(self._end) + gap
        if math.isfinite(self._threshold):
            line = self._to_pixels(self._threshold)
            if left - gap <= line <= left + width + gap:
                left = line + gap
        left = min(left, self._ax.bbox.x1 - gap - width)
        self.set_x(self._ax.transData.inverted().transform((left, 0))[0])
        super().draw(renderer)

    def _fit_text(self, renderer: RendererBase, room: float) -> float:
        """Cut the words until they fit in so many pixels, and return their width."""
        self.set_text(self._words)
        for length in range(len(self._words) - 1, _SHORTEST - 1, -1):
            if self.get_window_extent(renderer).width <= room:
                break
            self.set_text(summary.clipped([self._words], length)[0])
        return self.get_window_extent(renderer).width

    def _to_pixels(self, x: float) -> float:
        return float(self._ax.transData.transform((x, 0))[0])
