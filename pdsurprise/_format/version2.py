"""The slices of a history that was saved in format 2, as batch summaries."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.auxiliary import Clock
from .._bins.axes import Categories
from .._bins.relations import Relation
from .._constants import CLOCK_BINS, MOST_SEGMENTS
from .._history.history import History
from .._reference.expected import CLOCK, COMMONEST, REPEATS, Expected, ExpectedColumn
from .._sources.dates import as_date
from .._sources.plan import VALUES
from .._summaries.batch import BatchSummary, Times
from .._summaries.hashes import Repeats
from .._summaries.labels import NO_CELLS, Cells
from .._summaries.pairs import NO_PAIRS, Pairs
from .._values.kernels import Array
from .codec import read_zone
from .fields import field, read_lines, read_names, require, within_column
from .parts import read_value
from .plain import read_over


class _Counts(NamedTuple):
    """All that format 2 counted. The first axis of each array is the slice."""

    rows: Array
    """By segment."""
    repeats: Array | None
    zone: str | None
    clocks: Array | None
    """The times of day of the key, on the clocks of `zone`."""
    columns: Mapping[Hashable, Mapping[str, Array]]
    """For each column and binning, by segment and bin."""
    relations: list[Array]


def read_history(data: Any, old: Expected) -> History:
    """`old` holds the file's columns, with the counts of all the slices together."""
    saved = data["history"]
    over = read_over(field(saved, "over"))
    keys = [read_value(key) for key in field(saved, "keys", list)]
    keep = field(saved, "keep", int)
    are_sound = 0 < len(set(keys)) == len(keys) <= keep <= MOST_SEGMENTS + 1
    if over is None or not are_sound:
        raise ValueError("its keys are amiss")
    named = read_names(saved, "named")
    hashed = read_names(saved, "hashed")

    counts = _read_counts(data, old, len(keys), has_key_column=over.name in hashed)
    specs = {name: column.spec for name, column in old.columns.items()}
    return History(
        over,
        old.by,
        keep,
        specs,
        [_batch(key, at, counts, old) for at, key in enumerate(keys)],
        takes_new_columns=not old.series and not set(specs) <= set(named),
        named=[name for name in specs if name in named],
        unlisted=[name for name in hashed if name not in (*specs, *old.by, over.name)],
    )


def _read_counts(data: Any, old: Expected, slices: int, *, has_key_column: bool) -> _Counts:
    saved = data["history"]
    rows = read_lines(saved, "rows", slices, len(old.sizes) or 1)
    require(rows.sum(axis=1).all(), "a slice has no rows")

    repeats = None
    if REPEATS in saved:
        repeats = read_lines(saved, REPEATS, slices, len(Repeats._fields))
    else:
        require(REPEATS not in old.watch, "it has no repeats")

    zone = read_zone(field(saved, "zone"))
    clocks = None
    if CLOCK in saved and has_key_column:
        clocks = read_lines(saved, CLOCK, slices, len(Clock(zone)))

    columns = {}
    for item, (name, column) in zip(data["columns"], old.columns.items(), strict=True):
        with within_column(name):
            columns[name] = _read_binnings(field(item, "slices"), column, rows)
    relations = [
        read_lines(item, "slices", slices, *relation.table.shape)
        for item, relation in zip(data.get("relations", ()), old.relations, strict=True)
    ]
    return _Counts(rows, repeats, zone, clocks, columns, relations)


def _read_binnings(data: object, column: ExpectedColumn, rows: Array) -> dict[str, Array]:
    """For each binning, the counts by slice, segment and bin."""
    binnings = {}
    for binning, histogram in {VALUES: column.histogram, **column.binnings}.items():
        counts = read_lines(data, binning, len(rows), *histogram.counts.shape)
        totals = rows.sum(axis=1, keepdims=True) if binning == COMMONEST else rows
        agree = np.array_equal(counts.sum(axis=0), histogram.counts)
        agree &= np.array_equal(counts.sum(axis=2), totals)
        require(agree, f"the slices of {binning!r} and its counts disagree")
        binnings[binning] = counts
    return binnings


def _batch(key: Any, at: int, counts: _Counts, old: Expected) -> BatchSummary:
    """The slice at this place. A summary lists only the segments in which it has rows."""
    segments = list(old.sizes) or [()]
    held = counts.rows[at].nonzero()[0]
    total = int(counts.rows[at].sum())
    date = as_date(key, counts.zone)
    times = None
    if date is not None and counts.clocks is not None:
        times = _times(date, counts.clocks[at])
    return BatchSummary(
        [segments[place] for place in held.tolist()],
        counts.rows[at, held],
        {},
        key=key,
        date=date,
        undated=total if date is None else 0,
        times=times,
        repeats=None if counts.repeats is None else Repeats(*counts.repeats[at].tolist()),
        pairs=_pairs(old, [tables[at] for tables in counts.relations], total),
        binned={name: _in_slice(binnings, at, held) for name, binnings in counts.columns.items()},
        is_old=True,
    )


def _in_slice(binnings: Mapping[str, Array], at: int, segments: Array) -> dict[str, Array]:
    """COMMONEST is counted over all the segments together, so it has none to choose from."""
    return {
        binning: counts[at] if binning == COMMONEST else counts[at, segments]
        for binning, counts in binnings.items()
    }


def _times(date: pd.Timestamp, clock: Array) -> Times:
    """Only the two-hour bins of its rows are known, and that their times differ."""
    hours = np.zeros(24, np.int64)
    hours[:: 24 // CLOCK_BINS] = clock[:CLOCK_BINS]
    return Times(date, date + pd.Timedelta(seconds=1), hours)


def _pairs(old: Expected, tables: list[Array], rows: int) -> Pairs:
    """The strength of each relation in one slice, from its table."""
    names = list(dict.fromkeys(name for relation in old.relations for name in relation.names))
    if not names:
        return NO_PAIRS
    strengths = [NO_CELLS]
    nulls = {}
    for relation, table in zip(old.relations, tables, strict=True):
        require(table.any(), "a slice has no rows")
        pair = _pair(relation, table)
        # `pair` numbers its columns 0 and 1, and the result by their places among `names`.
        places = np.array([names.index(name) for name in relation.names])
        ends = np.sort(places)[:, np.newaxis].repeat(len(pair.strengths.counts), axis=1)
        strengths.append(Cells(ends[0], ends[1], pair.strengths.counts))
        for first, second, count in zip(*pair.nulls, strict=True):
            nulls[tuple(sorted(places[[first, second]]))] = count
    listed = np.array([(*ends, count) for ends, count in nulls.items()], np.int64).reshape(-1, 3)
    return Pairs(names, rows, Cells.join(strengths), Cells.of(*listed.T))


def _pair(relation: Relation, table: Array) -> Pairs:
    """A table is a sample with a weighted row for each cell. Its last row and column are nulls."""
    cells = np.column_stack(table.nonzero())
    sample = np.where(cells == np.subtract(table.shape, 1), np.nan, cells)
    sides = zip(relation.names, relation.axes, strict=True)
    labelled = {name for name, axis in sides if isinstance(axis.axis, Categories)}
    return Pairs.of(relation.names, sample, table[table > 0], labelled)
