"""A report's pictures. This package is imported only when one is asked for."""

from matplotlib.axes import Axes

from ..._verdict.findings import Findings
from ..arguments import Names
from . import canvas
from .bin_shares import bin_shares
from .control_chart import control_chart
from .heat_map import heat_map
from .psi_bars import psi_bars

__all__ = ["bin_shares", "overview"]


def overview(findings: Findings, ax: Axes | None, names: Names | None) -> Axes:
    has_scores = any(finding.comparison for finding in findings.worst_first)
    if not findings.levels or not has_scores:
        ax = psi_bars(findings, ax)
    elif findings.sliced:
        ax = control_chart(findings, ax)
    else:
        ax = heat_map(findings, ax)
    if names:
        reference, observed = canvas.labels(names)
        canvas.set_title(ax, f"{observed} against {reference}\n{ax.get_title('left')}")
    return ax
