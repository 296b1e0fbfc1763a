"""Recognise the columns that move on by nature: counters, parts of the date, and labels of time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._bins.axes import Axis, Categories, Edges, Role
from .._constants import CONCORDANCE
from .._sources.plan import POOLED, VALUES
from .._values import scalars
from .._values.column import Numbers
from .._values.kernels import Array
from .expected import CALENDAR_PARTS, Expected

_NEARLY_ALL = 0.9
_LEVELS = 3  # one step up is a change; it takes two to make a trend


def with_moving(expected: Expected, spans: Mapping[Any, tuple[int, int]]) -> Expected:
    """The reference with those columns marked. A column that was marked once stays so."""
    history = expected.history
    assert history
    if (usable := history.usable) is None:
        return expected
    dates = [_dates(history.labels[at], spans) for at in usable.tolist()]
    columns = dict(expected.columns)
    for name, reference in columns.items():
        if reference.moves or scalars.is_date(reference.kind):
            continue
        axis = reference.whole.axis
        counts = reference.slices.get(POOLED, reference.slices[VALUES])[usable].sum(axis=1)
        assert isinstance(axis, Axis)
        if moves := _how_it_moves(axis, counts[:, : axis.missing], dates):
            columns[name] = replace(reference, moves=moves, nulls_only=name not in history.named)
    return replace(expected, columns=columns)


def _dates(label: Any, spans: Mapping[Any, tuple[int, int]]) -> list[pd.Timestamp]:
    """The days of a slice, as far as they are known."""
    if not isinstance(label, pd.Timestamp):
        return []
    if label not in spans:
        return [label]
    kind, zone = scalars.kind_of(label), scalars.zone_name(label.tz)
    first, last = (scalars.from_number(end, kind, zone) for end in spans[label])
    return [
        first,
        last,
        *(first + pd.Timedelta(days=x) for x in range(1, min((last - first).days + 1, 366))),
    ]


def _how_it_moves(axis: Axis, counts: Array, dates: Sequence[list[pd.Timestamp]]) -> str:
    if not counts.any():
        return ""
    if isinstance(axis, Categories):
        return "labels" if _come_and_go(counts[:, : axis.own]) else ""
    if isinstance(axis, Edges) and axis.kind == scalars.NUMBER and axis.own and all(dates):
        single = np.isin(axis.roles()[: axis.missing], (Role.VALUE, Role.SENTINEL))
        if not counts[:, ~single].any():
            parts = [part for part in CALENDAR_PARTS if _follows(axis, counts, dates, part)]
            if parts:  # throughout January, the month is the quarter too
                return " ".join(parts)
    return "rises" if _is_counter(counts[counts.any(axis=1)]) else ""


def _follows(axis: Edges, counts: Array, dates: Sequence[list[pd.Timestamp]], part: str) -> bool:
    """Whether each slice holds only values that are this part of one of its days."""
    values = (np.array([getattr(day, part) for day in days]) for days in dates)
    homes = (np.unique(axis.index(Numbers(scalars.NUMBER, x))) for x in values)
    return all(row[at].sum() == row.sum() for row, at in zip(counts, homes, strict=True))


def _come_and_go(counts: Array) -> bool:
    """Whether nearly every row has a label that is seen only in one short run of slices."""
    seen = counts > 0
    lives = len(seen) - seen.argmax(axis=0) - seen[::-1].argmax(axis=0)
    brief = (lives <= len(seen) / 2) & seen.any(axis=0)
    return bool(brief.sum() >= _LEVELS and counts[:, brief].sum() >= _NEARLY_ALL * counts.sum())


def _is_counter(counts: Array) -> bool:
    """Whether later rows are nearly always greater, or less. A week's number may start over."""
    medians = (2 * counts.cumsum(axis=1) >= counts.sum(axis=1, keepdims=True)).argmax(axis=1)
    if len(np.unique(medians)) < _LEVELS:
        return False
    if (counts.max(axis=1) >= _NEARLY_ALL * counts.sum(axis=1)).all():
        counts = (
            counts if (np.diff(medians) < 0).sum() != 1 else np.roll(counts, -medians[0], axis=1)
        )
    shares = counts / counts.sum(axis=1, keepdims=True)
    earlier = shares.cumsum(axis=0) - shares
    below = earlier.cumsum(axis=1) - earlier
    above = earlier.sum(axis=1, keepdims=True) - below - earlier
    up, down = (shares * below).sum(), (shares * above).sum()
    return bool(abs(up - down) >= CONCORDANCE * (up + down))
