"""The signals of segments that only one side has."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._align import Layout
from .._constants import ODDS
from .._values.kernels import Array
from .readings import Readings, new_table
from .scales import Majority, Share
from .signal import Signal
from .subjects import Mix, Segments
from .words import brief_percent, usually


def _read_uncompared(mix: Mix) -> Iterator[Readings]:
    """The share of rows in segments that the reference lacks, and in which nothing is compared."""
    layout, comparison = mix.layout, mix.comparison
    ours, theirs = layout.sizes
    is_new = theirs == 0
    places = layout.places_in_margin(mix.margin, comparison.keys)
    new_rows = np.bincount(places[is_new], ours[is_new], len(comparison.keys))

    sizes = layout.expected.sizes.values()
    total = sum(sizes)
    single_rows = sum(size < 1.5 for size in sizes)  # as many of the reference's rows were new
    n = comparison.pair.n
    table = new_table(
        np.arange(len(n)), observed=new_rows / n, expected=single_rows / total, n=n, m=total
    )
    yield Readings(comparison, table)


UNCOMPARED = Signal(
    "uncompared",
    of=Mix,
    read=_read_uncompared,
    scale=Majority(),
    says=lambda x: f"{brief_percent(x.observed)} of rows are in segments that the reference lacks",
    outranks_threshold=True,
)


def _read_segments(segments: Segments) -> Iterator[Readings]:
    """The share of each segment that only one side has."""
    layout, mix = segments.layout, segments.mix
    ours, theirs = layout.sizes
    places = layout.places_in_margin(mix.margin, mix.comparison.keys)
    rows = (((ours > 0) != (theirs > 0)) & (places >= 0)).nonzero()[0]
    n = mix.comparison.pair.n[places[rows]]
    total = sum(layout.expected.sizes.values())
    table = new_table(rows, observed=ours[rows] / n, expected=theirs[rows] / total, n=n, m=total)
    _set_usual_limits(table, layout)
    yield Readings(replace(mix.comparison, keys=layout.keys), table)


def _set_usual_limits(table: Array, layout: Layout) -> None:
    """A segment may be absent if it has been before, and new if others came for one slice."""
    history = layout.expected.history
    if history is None or (past := layout.past(history.rows)) is None:
        return
    shares = past / past.sum(axis=1, keepdims=True)
    least = dict(zip(layout.expected.sizes, shares.min(axis=0).tolist(), strict=True))
    depth = len(layout.expected.by)
    table["low"] = [least.get(layout.keys[row][:depth], 0) for row in table["row"]]
    came_once = (past > 0).sum(axis=0) == 1
    table["high"] = ODDS * shares[:, came_once].max(initial=0)
    table["slices"] = len(past)


SEGMENT = Signal(
    "segment",
    of=Segments,
    read=_read_segments,
    scale=Share(least_change=0, may_fall=True),
    says=lambda x: f"{brief_percent(x.observed)} of rows are in this segment, {usually(x)}",
)
