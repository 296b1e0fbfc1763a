"""The slices of a history that was saved in format 2, as batch summaries."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._bins.auxiliary import Clock
from .._bins.axes import Categories
from .._bins.relations import Relation
from .._constants import CLOCK_BINS, MOST_SEGMENTS
from .._history.history import History
from .._reference.expected import CLOCK, COMMONEST, REPEATS, Expected
from .._sources.dates import as_date
from .._sources.plan import VALUES
from .._summaries.batch import BatchSummary, Times
from .._summaries.hashes import Repeats
from .._summaries.labels import NO_CELLS, Cells
from .._summaries.pairs import NO_PAIRS, Pairs
from .._values import scalars
from .._values.kernels import Array
from .codec import decode, read_zone
from .fields import field, read_lines, require, within_column
from .plain import read_over


def read_history(data: Any, old: Expected) -> History:
    """`old` holds the file's columns, with the counts of all the slices together."""
    saved = data["history"]
    over = read_over(field(saved, "over"))
    keys = [scalars.canonical(decode(key)) for key in field(saved, "keys", list)]
    keep = field(saved, "keep", int)
    is_sound = 0 < len(set(keys)) == len(keys) <= keep <= MOST_SEGMENTS + 1
    if over is None or not is_sound:
        raise ValueError("its keys are amiss")
    named, hashed = ([decode(x) for x in field(saved, name, list)] for name in ("named", "hashed"))
    segments = list(old.sizes) or [()]
    rows = read_lines(saved, "rows", len(keys), len(segments))
    require(rows.sum(axis=1).all(), "a slice has no rows")
    require(REPEATS in saved or REPEATS not in old.watch, "it has no repeats")
    repeats = (
        read_lines(saved, REPEATS, len(keys), len(Repeats._fields)) if REPEATS in saved else None
    )
    zone = read_zone(field(saved, "zone"))
    is_timed = CLOCK in saved and over.name in hashed
    clocks = read_lines(saved, CLOCK, len(keys), len(Clock(zone))) if is_timed else None
    slices = _slices(data, old, rows)
    tables = [
        read_lines(item, "slices", len(keys), *relation.table.shape)
        for item, relation in zip(data.get("relations", ()), old.relations, strict=True)
    ]

    batches = []
    for at, key in enumerate(keys):
        held = rows[at].nonzero()[0]
        date = as_date(key, zone)
        binned = {
            name: {
                binning: x[at] if binning == COMMONEST else x[at, held]
                for binning, x in binnings.items()
            }
            for name, binnings in slices.items()
        }
        batch = BatchSummary(
            [segments[place] for place in held.tolist()],
            rows[at, held],
            {},
            key=key,
            date=date,
            undated=int(rows[at].sum()) if date is None else 0,
            times=None if clocks is None or date is None else _times(date, clocks[at]),
            repeats=None if repeats is None else Repeats(*repeats[at].tolist()),
            pairs=_pairs(old, [each[at] for each in tables], int(rows[at].sum())),
            binned=binned,
            is_old=True,
        )
        batches.append(batch)
    columns = {name: column.spec for name, column in old.columns.items()}
    return History(
        over,
        old.by,
        keep,
        columns,
        batches,
        takes_new_columns=not old.series and not set(columns) <= set(named),
        named=[name for name in columns if name in named],
        unlisted=[name for name in hashed if name not in (*columns, *old.by, over.name)],
    )


def _slices(data: Any, old: Expected, rows: Array) -> dict[Hashable, Mapping[str, Array]]:
    """By column and view, the counts by slice, segment and bin."""
    found: dict[Hashable, Mapping[str, Array]] = {}
    for item, (name, column) in zip(data["columns"], old.columns.items(), strict=True):
        binnings = {}
        with within_column(name):
            for binning, histogram in {VALUES: column.histogram, **column.binnings}.items():
                counts = read_lines(
                    field(item, "slices"), binning, len(rows), *histogram.counts.shape
                )
                due = rows.sum(axis=1, keepdims=True) if binning == COMMONEST else rows
                agree = np.array_equal(counts.sum(axis=0), histogram.counts)
                agree &= np.array_equal(counts.sum(axis=2), due)
                require(agree, f"the slices of {binning!r} and its counts disagree")
                binnings[binning] = counts
        found[name] = binnings
    return found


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
    strengths, nulls = [NO_CELLS], {}
    for relation, table in zip(old.relations, tables, strict=True):
        require(table.any(), "a slice has no rows")
        pair = _pair(relation, table)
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
