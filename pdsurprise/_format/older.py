"""What formats 1 and 2 held differently."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from .._bins.auxiliary import Clock
from .._bins.axes import Categories
from .._constants import CLOCK_BINS, FEW
from .._history.history import History
from .._reference.expected import CLOCK, COMMONEST, REPEATS, Expected
from .._sources.dates import as_date
from .._sources.plan import VALUES
from .._summaries.batch import BatchSummary, Times
from .._summaries.hashes import Repeats
from .._summaries.labels import Cells
from .._summaries.pairs import Pairs
from .._values.kernels import Array
from .codec import field, read_names, read_value, read_zone, require, within
from .packing import read_lines
from .plain import read_over


def from_version_1(data: Any) -> dict[str, Any]:
    """Its tolerances were all float32's. It had no sentinels, and no auxiliary binnings."""
    columns = []
    for column in data["columns"]:
        references = []
        for item in column["references"]:
            if item is not None:
                whole = item.get("grid", {}).get("whole", False)
                item = {"own": FEW, "sentinels": [], "tolerances": None, "whole": whole} | item
            references.append(item)
        columns.append(column | {"references": references, "views": []})
    return {**data, "watch": [], "columns": columns}


def read_history(data: Any, old: Expected) -> History:
    """That of format 2. `old` holds the file's columns, with the counts of all slices together."""
    saved = data["history"]
    over = read_over(saved["over"])
    keys = [*map(read_value, saved["keys"])]
    if over is None or len(set(keys)) < len(keys):
        raise ValueError("its keys are amiss")
    named = set(read_names(saved, "named"))
    hashed = read_names(saved, "hashed")
    return History(
        over,
        old.by,
        field(saved, "keep", int),
        {name: column.spec for name, column in old.columns.items()},
        list(_read_slices(data, old, keys, has_key_column=over.name in hashed)),
        takes_new_columns=not old.series and not set(old.columns) <= named,
        named=[name for name in old.columns if name in named],
        unlisted=[name for name in hashed if name not in (*old.columns, *old.by, over.name)],
    )


def _read_slices(
    data: Any, old: Expected, keys: list[Any], *, has_key_column: bool
) -> Iterator[BatchSummary]:
    """The file has each kind of count apart, with a line for each slice."""
    saved, slices = data["history"], len(keys)
    segments = list(old.sizes) or [()]
    rows = read_lines(saved["rows"], slices, len(segments))
    zone = read_zone(saved["zone"])
    repeats = clocks = None
    if REPEATS in saved or REPEATS in old.watch:
        repeats = read_lines(saved[REPEATS], slices, len(Repeats._fields))
    if CLOCK in saved and has_key_column:
        clocks = read_lines(saved[CLOCK], slices, len(Clock(zone)))
    tables = [
        read_lines(item["slices"], slices, *relation.table.shape)
        for item, relation in zip(data.get("relations", ()), old.relations, strict=True)
    ]

    # A summary lists only the segments in which it has rows. COMMONEST has none to choose from.
    binned: list[dict[Hashable, dict[str, Array]]] = [{x: {} for x in old.columns} for _ in keys]
    for item, (name, column) in zip(data["columns"], old.columns.items(), strict=True):
        for binning, histogram in {VALUES: column.histogram, **column.binnings}.items():
            with within("column", name):
                lines = read_lines(item["slices"][binning], slices, *histogram.counts.shape)
                agree = np.array_equal(lines.sum(axis=0), histogram.counts)
                require(agree, f"the slices of {binning!r} and its counts disagree")
            for at, counts in enumerate(lines):
                binned[at][name][binning] = counts if binning == COMMONEST else counts[rows[at] > 0]

    for at, key in enumerate(keys):
        held, total = rows[at].nonzero()[0], int(rows[at].sum())
        require(total, "a slice has no rows")
        date, times = as_date(key, zone), None
        if date is not None and clocks is not None:
            # Only the two-hour bins of its rows are known, and that their times differ.
            hours = np.zeros(24, np.int64)
            hours[:: 24 // CLOCK_BINS] = clocks[at, :CLOCK_BINS]
            times = Times(date, date + pd.Timedelta(seconds=1), hours)
        yield BatchSummary(
            [segments[place] for place in held],
            rows[at, held],
            {},
            key=key,
            date=date,
            undated=total if date is None else 0,
            times=times,
            repeats=None if repeats is None else Repeats(*repeats[at].tolist()),
            pairs=_pairs(old, [table[at] for table in tables], total),
            binned=binned[at],
            is_old=True,
        )


def _pairs(old: Expected, tables: list[Array], rows: int) -> Pairs:
    """The strength of each relation in one slice, from its table."""
    names = list(dict.fromkeys(name for relation in old.relations for name in relation.names))
    strengths: dict[tuple[int, ...], int] = {}
    nulls: dict[tuple[int, ...], int] = {}
    for relation, table in zip(old.relations, tables, strict=True):
        # A table is a sample with a weighted row for each cell. Its last row and column are nulls.
        cells = np.argwhere(table)
        sample = np.where(cells == np.subtract(table.shape, 1), np.nan, cells)
        sides = zip(relation.names, relation.axes, strict=True)
        labelled = {name for name, axis in sides if isinstance(axis.axis, Categories)}
        pair = Pairs.of(relation.names, sample, table[table > 0], labelled)
        # `pair` numbers its columns 0 and 1, and the result by their places among `names`.
        places = np.array([*map(names.index, relation.names)])
        for found, own in ((strengths, pair.strengths), (nulls, pair.nulls)):
            for *ends, count in zip(*own, strict=True):
                found[tuple(sorted(places[ends]))] = count
    listed = ([(*ends, count) for ends, count in found.items()] for found in (strengths, nulls))
    return Pairs(names, rows, *(Cells.of(*np.array(x, np.int64).reshape(-1, 3).T) for x in listed))
