"""Count observed rows into the reference's bins, whole or piece by piece."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from .._arrays.threads import across
from .._bins.labels import LabelBins
from .._bins.tally import Tally
from .._reference.expected import Column, Expected
from .._reference.options import read_key
from .._values import groups, mistakes, scalars, spelling
from .._values.calendar import Calendar
from .._values.frames import Frame
from .._values.groups import Groups, Key
from .._values.values import Labels, Values


class Over(NamedTuple):
    """How the observed rows are sliced: by a key's values, or by a calendar."""

    name: Hashable
    calendar: Calendar | None = None


def read_over(over: Any) -> Over | None:
    if isinstance(over, pd.Grouper) and getattr(over, "freq", None) is not None:
        calendar = Calendar(over)
        return Over(calendar.name, calendar)
    return None if over is None else Over(read_key("over", over))


@dataclass(slots=True)
class Tallies:
    """The counts of some observed rows. A group's key is its segment, then its slice."""

    rows: Counter[Key] = field(default_factory=Counter)
    columns: dict[Hashable, dict[Key, Tally]] = field(default_factory=dict)
    exact: bool = False
    span: list[pd.Timestamp] = field(default_factory=list)
    """The first and last time stamps under a calendar."""
    orders: dict[Hashable, list[Any]] = field(default_factory=dict)
    doubts: dict[Hashable, str | None] = field(default_factory=dict)
    """For columns of text: the error due if no piece holds any, and None once one does."""

    def add(self, other: "Tallies", rekey: Callable[[Key], Key] = lambda key: key) -> None:
        for key, rows in other.rows.items():
            self.rows[rekey(key)] += rows
        groups.limit_groups(len(self.rows))
        for name, tallies in other.columns.items():
            mine = self.columns.setdefault(name, {})
            for key, tally in tallies.items():
                key = rekey(key)
                mine[key] = mine[key].merge(tally) if key in mine else tally
        stamps = self.span + other.span
        self.span = stamps and [min(stamps), max(stamps)]
        self.orders = other.orders | self.orders
        for name, doubt in other.doubts.items():
            self.doubts[name] = doubt and self.doubts.get(name, doubt)


def split(
    frame: Frame, expected: Expected, over: Over | None, tallies: Tallies, *, piece: bool = False
) -> Groups:
    """The frame's groups. What else the keys tell goes into `tallies`."""
    keys = []
    for level, name in enumerate(expected.by):
        values: Values = groups.read_key(frame, name)
        known = [key[level] for key in expected.sizes if key[level] is not None]
        kind = scalars.common_kind(map(scalars.kind_of, known))
        with mistakes.naming(name):
            if piece and kind == scalars.TEXT:
                values = _as_text(values, name, known.copy, tallies)
            mistakes.require_kind(values, kind, as_labels=True, example=next(iter(known), None))
        keys.append(values.as_labels())
    if over and over.calendar:
        stamps = over.calendar.stamps(frame)
        keys.append((over.calendar.for_pieces() if piece else over.calendar).slices(stamps))
        tallies.span = [stamps.min(), stamps.max()] if keys[-1].labels else []
    elif over:
        keys.append(groups.read_key(frame, over.name, "over"))
    plain = [*expected.by, *([over.name] if over and not over.calendar else [])]
    tallies.orders = groups.category_orders(frame, plain)
    found = Groups(len(frame), keys)
    tallies.rows = Counter(dict(zip(found.keys, found.sizes, strict=True)))
    limit(tallies, expected, over)
    return found


def limit(tallies: Tallies, expected: Expected, over: Over | None) -> None:
    if len(tallies.rows) > groups.MOST_SEGMENTS:
        groups.limit_segments(len({key[: len(expected.by)] for key in tallies.rows}), expected.by)
        if over:
            groups.limit_segments(len({key[-1] for key in tallies.rows}), [over.name], "over")


def count(frame: Frame, expected: Expected, over: Over | None, *, piece: bool = False) -> Tallies:
    """Count a frame, which may be one `piece` of the data."""
    series = {name: frame.column(name) for name in expected.columns}
    tallies = Tallies()
    found = split(frame, expected, over, tallies, piece=piece)
    levels = len(expected.by)

    def count_column(name: Hashable) -> dict[Key, Tally]:
        column = expected.columns[name]
        with mistakes.naming(name):
            values = found.read(series[name])
            if piece and column.kind == scalars.TEXT:
                values = _as_text(values, name, partial(_labels, column), tallies)
            return {
                key: reference.tally(part)
                for key, part in found.split(values)
                if (reference := column.get(key[:levels]))
            }

    counted = across(count_column, list(series), found.typical_size)
    tallies.columns = dict(zip(series, counted, strict=True))
    return tallies


def _labels(column: Column) -> list[Any]:
    all_bins = (reference.bins for reference in column.segments.values())
    return [label for bins in all_bins if isinstance(bins, LabelBins) for label in bins.labels]


def _as_text(
    values: Values, name: Hashable, known: Callable[[], Iterable[Any]], tallies: Tallies
) -> Values:
    """A reader infers each piece's dtype anew, so a piece of text can arrive as numbers."""
    if values.kind == scalars.TEXT:
        tallies.doubts[name] = None
    elif values.kind in (scalars.NUMBER, scalars.BOOLEAN) and values.example() is not None:
        labels = dict.fromkeys(known())
        example = next((label for label in labels if isinstance(label, str)), None)
        tallies.doubts[name] = str(mistakes.wrong_kind(values, scalars.TEXT, example))
        return spelling.respell(values, labels)
    return values


def join(tallies: Tallies, over: Over | None) -> Tallies:
    """The counts of the whole data, from the sum of the counts of all its pieces."""
    for name, doubt in tallies.doubts.items():
        if doubt:
            with mistakes.naming(name):
                raise TypeError(doubt)
    if over is None:
        return tallies
    slices = list({key[-1] for key in tallies.rows} - {None})
    if over.calendar is None or not slices:
        if scalars.common_kind(map(scalars.kind_of, slices)) == scalars.MIXED:
            raise TypeError(
                f"Column {scalars.quote(over.name)} was read as text in some pieces and as numbers "
                "in others. Read it with dtype=str."
            )
        return tallies
    if over.calendar.for_pieces() is over.calendar:
        if not set(slices) <= set(over.calendar.between(*tallies.span)):
            raise ValueError(
                "These slices start from the first row, which differs from piece to piece. Fix "
                "their start, as in pd.Grouper(..., origin='epoch'), and convert time stamps that "
                "have a zone to UTC. Or use single hours, days, weeks or months."
            )
        return tallies
    homes: Labels = over.calendar.slices(pd.DatetimeIndex(slices))
    assert homes.codes is not None
    home = {day: homes.labels[code] for day, code in zip(slices, homes.codes, strict=True)}
    joined = Tallies()
    joined.add(tallies, lambda key: (*key[:-1], home.get(key[-1])))
    return joined
