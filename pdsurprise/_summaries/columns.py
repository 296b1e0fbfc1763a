"""What is kept of one column of a batch."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._bins.distinct import LeastHashes, hash_column
from .._values import scalars
from .._values.column import Column, Labels, is_numeric
from .._values.kernels import Array
from .hashes import Repeats
from .labels import LabelSummary
from .numbers import NumberSummary
from .sketching import in_order

ValueSummary = NumberSummary | LabelSummary
CHECKSUM_BITS = 24


@dataclass(slots=True, eq=False)
class ColumnSummary:
    """A column that isn't all null. Its nulls are the rows that `values` lacks."""

    values: ValueSummary
    checksum: int
    """Of its values, whatever their order."""
    repeats: Repeats


@dataclass(frozen=True, slots=True, eq=False)
class ColumnTally:
    """The same, while pieces may still be added."""

    values: ValueSummary
    hash_sum: int
    distinct: LeastHashes

    @classmethod
    def of(
        cls,
        name: Hashable,
        column: Column,
        hashes: Array,
        segments: Array | None,
        count: int,
        order: Sequence[Any] = (),
    ) -> "ColumnTally | None":
        """None if it is all null. `segments` places each entry in one of `count` segments.

        `hashes` are those of its entries. Where values repeat, each different one is hashed anew,
        which is less work than finding the equal hashes.
        """
        values: ValueSummary
        rows: Array | None
        if isinstance(column, Labels):
            rows = column.counts()[1:]
            if not rows.any():
                return None
            hashes = hash_column(name, column.each_once())
            values = LabelSummary.of(column, rows, segments, order)
        else:
            table, segments = in_order(column, segments)
            if not len(table):
                return None
            rows = table.weights
            if rows is not None:
                hashes = hash_column(name, table)
            elif len(table) < len(column):  # a long run of different values, and some nulls
                hashes = hashes.compress(column.is_present())
            values = NumberSummary.of(table, segments, count)
        total = hashes.sum() if rows is None else hashes @ rows.astype(np.uint64)
        return cls(values, int(total), LeastHashes.of(hashes, rows))

    def in_segments(self, places: Array, count: int) -> "ColumnTally":
        return replace(self, values=self.values.in_segments(places, count))

    def __add__(self, other: "ColumnTally") -> "ColumnTally":
        hash_sum = (self.hash_sum + other.hash_sum) % 2**64
        return ColumnTally(
            _add(self.values, other.values), hash_sum, self.distinct + other.distinct
        )

    def finish(self) -> ColumnSummary:
        checksum = self.hash_sum >> (64 - CHECKSUM_BITS)
        return ColumnSummary(self.values, checksum, Repeats.of(self.distinct))


def as_summarised(column: Column, *, as_labels: bool) -> Column:
    """As numbers if those are its default bins, and for all dates; else as labels."""
    if not as_labels and (is_numeric(column) or scalars.is_date(column.kind)):
        return column.as_numbers()
    return column.as_labels()


def _add(first: ValueSummary, second: ValueSummary) -> ValueSummary:
    """A reader infers each piece's dtype anew, so one column can arrive as numbers and as text."""
    kinds = {first.kind, second.kind}
    if isinstance(first, NumberSummary) and isinstance(second, NumberSummary) and len(kinds) == 1:
        return first + second
    sides = [
        x if isinstance(x, LabelSummary) else LabelSummary.of_numbers(x) for x in (first, second)
    ]
    if kinds in ({scalars.TEXT, scalars.NUMBER}, {scalars.TEXT, scalars.BOOLEAN}):
        sides = [x if x.kind == scalars.TEXT else x.as_text() for x in sides]
    return sides[0] + sides[1]
