"""Line up observed groups with the reference's segments, and shape the results."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._arrays.kernels import Array
from .._reference.expected import Expected
from .._reference.sample import Sample, fit_sample
from .._report.verdict import ALL, Cell
from .._values import groups, scalars
from .._values.frames import column_index, make_index
from .._values.groups import Key
from .._values.values import Labels
from .counting import Over, Tallies

MISSED_ROWS = 10  # a segment that should have this many rows is absent by chance 1 time in 22,000


class Layout:
    """Every segment and slice that a result lists, in order, whether or not it has rows."""

    def __init__(self, expected: Expected, over: Over | None, tallies: Tallies) -> None:
        self.expected, self.tallies = expected, tallies
        self.levels: list[Hashable] = [*expected.by, *([over.name] if over else [])]
        self._depth = depth = len(expected.by)
        orders = [tallies.orders.get(name, []) for name in self.levels]

        self._rows, self._reference_rows = tallies.rows.total(), sum(expected.sizes.values())
        self._slice_rows: Counter[Key] = Counter()
        for key, rows in tallies.rows.items():
            self._slice_rows[key[depth:]] += rows
        slices = set(self._slice_rows) if over else {()}
        if over and over.calendar and tallies.span:
            slices = {(start,) for start in over.calendar.between(*tallies.span)} | slices
        self._slices = groups.in_order(slices, orders[depth:])

        seen = {key[:depth] for key in tallies.rows} if depth else {()}
        always = set(expected.sizes) or seen
        segments = groups.in_order(always | seen, orders)
        groups.limit_groups(len(segments) * len(slices))
        self.keys = [
            segment + part
            for segment in segments
            for part in self._slices
            if segment in always or segment + part in tallies.rows
        ]

    def cells(self) -> Iterator[Cell]:
        """The comparison of each column in each group, group by group."""
        tallies = self.tallies
        for key in self.keys:
            rows, segment = tallies.rows.get(key, 0), key[: self._depth]
            for name, column in self.expected.columns.items():
                reference = column.get(segment)
                if rows and reference:
                    pair = reference.pair(tallies.columns[name][key], exact=tallies.exact)
                    yield Cell(key, name, pair, nulls_only=column.nulls_only)
                else:
                    theirs = reference.side().rows if isinstance(reference, Sample) else np.nan
                    passed, note = self._excuse(key, rows)
                    yield Cell(key, name, None, rows, theirs if reference else 0, passed, note)

    def _excuse(self, key: Key, rows: int) -> tuple[bool, str]:
        """Whether a group that is on one side only passes, and why."""
        sizes, beside = self.expected.sizes, self._slice_rows[key[self._depth :]]
        if not self._rows:
            return False, "no rows"
        if not beside:
            return True, "no rows in this slice"
        if rows:
            due = rows / beside * self._reference_rows
            note = f"not in the reference, where its {scalars.counted(rows, 'row')} would mean"
        elif sizes:
            due = sizes.get(key[: self._depth], 0) / self._reference_rows * beside
            note = "no rows, where the reference's share would mean"
        else:
            return True, "no rows in this segment"
        return due < MISSED_ROWS - 1e-9, f"{note} about {due:,.{1 if due < 20 else 0}f}"

    def verdict_cells(self) -> list[Cell]:
        """What a report judges: the cells, and the mix of the segments in each slice."""
        if self.levels and not self._rows:
            key, theirs = (ALL,) * len(self.levels), self._reference_rows or np.nan
            return [Cell(key, x, None, 0, theirs, False, "no rows") for x in self.expected.columns]
        return [*self.cells(), *self._mixes()]

    def _mixes(self) -> Iterator[Cell]:
        by, depth = self.expected.by, self._depth
        if not self.expected.sizes:
            return
        reference = fit_sample(_as_labels(self.expected.sizes), "values")
        observed: dict[Key, dict[Key, int]] = {part: {} for part in self._slices}
        for key, rows in self.tallies.rows.items():
            observed[key[depth:]][key[:depth]] = rows
        for part, sizes in observed.items():
            if sizes:
                pair = reference.pair(reference.tally(_as_labels(sizes)))
                name = by[0] if depth == 1 else by
                yield Cell((ALL,) * depth + part, name, pair, note="the mix of the segments")

    def shape(self, scores: Array, *, one_column: bool, name: str) -> Any:
        """Scores, a row for each key and a column for each column, as `df[cols]` would be."""
        if not self.levels and one_column:
            return float(scores.item())
        columns = column_index(list(self.expected.columns))
        if not self.levels:
            return pd.Series(scores.ravel(), index=columns, name=name)
        table = scores.reshape(len(self.keys), len(columns))
        index = make_index(self.keys, self.levels)
        if one_column:
            return pd.Series(table[:, 0], index=index, name=next(iter(self.expected.columns)))
        return pd.DataFrame(table, index=index, columns=columns)


def _as_labels(sizes: Mapping[Key, int]) -> Labels:
    rows = {key[0] if len(key) == 1 else key: size for key, size in sizes.items()}
    nulls = rows.pop(None, 0)
    kind = scalars.MIXED if rows else None
    return Labels(kind, list(rows), np.array(list(rows.values()), dtype=np.int64), nulls)
