"""What each chart shows. The page draws it as SVG, and `plots` with matplotlib."""

import math
from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from .._align import ALL, Comparison
from .._bins.axes import Categories, Key, Role
from .._constants import CONFIDENCE
from .._signals import words
from .._signals.changes import Shares
from .._signals.words import BinRow
from .._values import scalars
from .._values.kernels import Array
from .._verdict.findings import Finding, Findings
from . import summary
from .summary import Band
from .tables import measures_of

# They show on light and dark alike, and a colour-blind reader can tell them apart.
GREY = "#888888aa"
BLUE = "#2b8cce"
COLOURS = {Band.RED: "#d3342a", Band.AMBER: "#f2b632", Band.GREEN: BLUE}
LINE_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
"""From Okabe and Ito's palette. A chart has no more lines than these."""

INTERVAL = f"{CONFIDENCE:.0%} interval"
WITHOUT_A_PSI = "fails in a way that\nno PSI shows"

_MOST_DOTS = 60  # slices, beyond which a line's marks are small
_HEADROOM = 1.15
_MOST_LABELS = 30
_MOST_IN_ORDER = 55
_SPECIAL = (Role.SENTINEL, Role.FAR, Role.UNSEEN, Role.MISSING)
"""Bins that are never merged or left out."""
_NOTHING = Finding((), None, passed=True)
"""It fills a place that has no finding, and all its numbers are NaN."""

Names = tuple[str, str]
"""What to call the reference and the observed data."""
NAMES = ("reference", "observed")


def ceiling(values: Iterable[float]) -> float:
    """Where an infinite score is drawn: a little past every finite value."""
    return _HEADROOM * (max(filter(math.isfinite, values), default=0) or 1)


def whiskers(findings: Sequence[Finding]) -> Array:
    """Each one's interval. It is NaN where there is no PSI, or no sample to be unsure of."""
    ends = measures_of(findings)[:, :2]
    ends[ends[:, 0] == ends[:, 1]] = np.nan
    return ends


class Box(NamedTuple):
    """Its `top` and `height` are shares of its row's height."""

    length: float
    colour: str
    top: float
    height: float
    start: float = 0
    hatch: str = ""


class Bar(NamedTuple):
    """A row of a bar chart."""

    boxes: list[Box]
    end: float
    """Of its boxes and its interval."""
    low: float = math.nan
    high: float = math.nan
    threshold: float = math.nan


def has_a_bar(finding: Finding) -> bool:
    """A PSI that can't fail, as that of a month, would only dwarf the others."""
    dwarfs_others = finding.threshold == math.inf and finding.psi > 1
    return finding.comparison is not None and not dwarfs_others


def psi_bars(shown: Sequence[Finding]) -> tuple[list[Bar], float]:
    """Each PSI with its interval and its threshold, and a length that has room for them all."""
    scored = [finding if has_a_bar(finding) else _NOTHING for finding in shown]
    intervals = whiskers(scored)
    longest = ceiling([*intervals.flat, *(x.psi for x in scored), *(x.threshold for x in scored)])
    bars = []
    for finding, (low, high) in zip(scored, intervals, strict=True):
        length = np.nan_to_num(finding.psi, posinf=longest)
        hatch = "//" if finding.psi == math.inf else ""  # since its length means nothing
        box = Box(length, COLOURS[summary.band(finding)], 0.15, 0.7, hatch=hatch)
        bars.append(Bar([box], np.fmax(length, high), low, high, finding.threshold))
    return bars, longest


class BinChart:
    """The share of each bin on both sides or, with a history, against its usual range."""

    def __init__(self, finding: Finding) -> None:
        comparison, group = finding.comparison, finding.row
        assert comparison
        rows = words.shown_rows(comparison, group)
        self.left_out = 0
        if _is_ordered(comparison, group):
            rows = _merged(_with_empty_bins(comparison, group, rows))
        else:
            ranked = sorted(rows, key=lambda row: (row.role not in _SPECIAL, -row.psi))
            rows = sorted(ranked[:_MOST_LABELS], key=lambda row: row.place)
            self.left_out = len(ranked) - len(rows)

        self.rows = rows
        self.names = [words.bin_label(comparison, group, row, in_full=True) for row in rows]
        self.moved = words.movers(rows)
        shares = Shares(comparison, group, with_nulls=True)
        self.usual = {row.place: shares.of(row.bins)[2:] for row in rows if shares.past.any()}
        """By a bin's place, its least and greatest share in a history's ordinary slices."""
        self._colour = COLOURS[summary.band(finding)]
        self.bars = [self._bar(row) for row in rows]
        self.longest = max(bar.end for bar in self.bars) or 1

    def _bar(self, row: BinRow) -> Bar:
        colour = self._colour if row in self.moved else BLUE
        if not self.usual:
            boxes = [Box(row.before, GREY, 0.1, 0.4), Box(row.after, colour, 0.5, 0.4)]
            return Bar(boxes, max(row.before, row.after))
        least, most = self.usual[row.place]
        # A range of one value is given some width, so that it shows too.
        usual = Box(max(most - least, most / 150), GREY, 0.1, 0.8, start=least)
        return Bar([usual, Box(row.after, colour, 0.33, 0.34)], max(most, row.after))

    def legend(self, names: Names | None) -> dict[str, str]:
        """What each colour that it has stands for."""
        reference, observed = names or NAMES
        if self.usual:
            reference = f"{reference},\nusual range" if names else "usual range"
        meanings = {GREY: reference, BLUE: observed}
        used = {box.colour for bar in self.bars for box in bar.boxes}
        meanings.setdefault(self._colour, "moved most" if BLUE in used else observed)
        return {colour: name for colour, name in meanings.items() if colour in used}


def _is_ordered(comparison: Comparison, group: int) -> bool:
    axis = comparison.axis_at(group)
    if not isinstance(axis, Categories):
        return True
    if axis.named < len(axis.labels):  # some labels share a bin
        return False
    # Text stands commonest first, unless it has an order of its own.
    counts = comparison.pair.reference[group] if comparison.whole is None else comparison.whole
    ranks = list(zip(-counts, map(scalars.text, axis.labels), strict=False))
    return axis.kind != scalars.TEXT or ranks != sorted(ranks)


def _with_empty_bins(comparison: Comparison, group: int, rows: list[BinRow]) -> list[BinRow]:
    """With the bins between these that are empty on both sides."""
    roles = comparison.axis_at(group).roles().tolist()
    names = comparison.names(group)
    by_place = {row.place: row for row in rows}
    inner = [row.place for row in rows if row.role in (Role.RANGE, Role.VALUE)]
    for place in range(min(inner, default=0), max(inner, default=0)):
        # Between two single values lies a bin that is meant to be empty.
        is_a_gap = roles[place] == Role.RANGE and Role.VALUE in roles[place - 1 : place + 2]
        if not is_a_gap:
            empty = BinRow(names[place], 0, 0, 0, 0, 0, 0, 0, roles[place], place)
            by_place.setdefault(place, empty)
    return [by_place[place] for place in sorted(by_place)]


def _merged(rows: list[BinRow]) -> list[BinRow]:
    """Neighbours join until a chart has room for them all."""
    size = math.ceil(len(rows) / _MOST_IN_ORDER)
    merged = []
    for is_special, alike in groupby(rows, lambda row: row.role in _SPECIAL):
        run = list(alike)
        step = 1 if is_special else size
        for start in range(0, len(run), step):
            first, *rest = part = run[start : start + step]
            merged.append(
                words.as_one(part, f"{first.name} ... {rest[-1].name}") if rest else first
            )
    return merged


class Line(NamedTuple):
    """A column across the steps, which are the slices or, if there are none, the segments."""

    name: str
    by_step: dict[Key, Finding]

    def across(self, steps: Iterable[Key]) -> list[Finding]:
        return [self.by_step.get(step, _NOTHING) for step in steps]


def steps_of(findings: Findings) -> list[Key]:
    """In their natural order."""
    if findings.slices is not None:
        return [(key,) for key in findings.slices]
    return [key for key in findings.keys if ALL not in key]


def lines_of(findings: Findings) -> list[Line]:
    """The most failures first. With both segments and slices, a column has one in each segment."""
    split = -1 if findings.sliced else 0
    lines: dict[Hashable, Line] = {}
    for finding in findings.worst_first:
        segment, step = finding.key[:split], finding.key[split:]
        if step and ALL not in step:
            place = segment, finding.column
            if place not in lines:
                lines[place] = Line(name_of(findings, finding._replace(key=segment)), {})
            lines[place].by_step[step] = finding
    return sorted(
        lines.values(), key=lambda line: -sum(not x.passed for x in line.by_step.values())
    )


def name_of(findings: Findings, finding: Finding) -> str:
    """Over all the segments, a comparison of their keys is one of their mix."""
    name = summary.title(findings, finding)
    by = tuple(findings.levels[: len(finding.key)])
    return f"mix of {name}" if ALL in finding.key and finding.column in (*by, by) else name


def has_scores_by_step(findings: Findings) -> bool:
    return any(x.comparison and x.key and x.key[-1] is not ALL for x in findings.worst_first)


class TimeChart:
    """The PSI of the worst lines through the slices. Its arrays are by line and slice.

    Where each column and slice has learned its own limit, a height is the PSI's share of that.
    """

    def __init__(self, findings: Findings) -> None:
        steps = steps_of(findings)
        self.slices = [key for (key,) in steps]
        self.is_crowded = len(steps) > _MOST_DOTS
        lines = [x for x in lines_of(findings) if any(y.comparison for y in x.by_step.values())]
        shown = lines[: len(LINE_COLOURS)]
        self.names = [line.name for line in shown]
        self.selection = summary.worst(shown, len(lines), "lines")
        self.points = [line.across(steps) for line in shown]
        numbers = [[(x.psi, x.threshold, x.passed) for x in line] for line in self.points]
        psi, thresholds, passed = np.transpose(numbers, (2, 0, 1))
        self.failed = passed == 0

        self.measure = "PSI"
        self.units = np.ones_like(psi)
        limits = np.fmax.reduce(thresholds, axis=1)
        self.has_learned_limits = any(
            x.comparison and x.comparison.past is not None for x in findings.worst_first
        )
        if self.has_learned_limits:
            self.measure = "PSI as a multiple of its usual limit"
            self.units, limits = thresholds, [1]
        with np.errstate(all="ignore"):
            self.heights = np.where(np.isin(psi, (0, np.inf)), psi, psi / self.units)
        self.top = ceiling([*self.heights.flat, *limits])
        self.limits = {
            limit: colour
            for limit, colour in zip(limits, LINE_COLOURS, strict=False)
            if math.isfinite(limit)
        }
        """Each with the colour of a line that has it."""

        unscored = {
            finding.key[-1:]
            for finding in findings.failures
            if not finding.comparison or any(x.signal.is_of_batch for x in finding.failures)
        }
        self.unscored = [place for place, step in enumerate(steps) if step in unscored]
        """The slices with a failure that no line can show."""
