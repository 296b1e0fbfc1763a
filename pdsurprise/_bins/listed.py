"""Bins that the user lists: intervals, single values and sets of labels."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._values import errors, scalars
from .._values.column import Column
from .._values.kernels import Array
from .axes import MISSING, Axis, Categories, Edges, Role, as_text
from .quantiles import float32_tolerances


@dataclass(frozen=True, slots=True)
class Listing:
    """Each item is an Interval, or a tuple of the canonical values that share a bin."""

    items: tuple[Any, ...]

    def __repr__(self) -> str:
        return f"[{', '.join(map(_name, self.items))}]"


def _name(item: Any) -> str:
    if isinstance(item, pd.Interval):
        opening = "[" if item.closed_left else "("
        closing = "]" if item.closed_right else ")"
        ends = ", ".join(scalars.show(end, short=False) for end in _ends(item))
        return f"{opening}{ends}{closing}"
    return as_text(", ".join(scalars.show(value, short=False) for value in item))


def _ends(interval: Any) -> tuple[Any, Any]:
    return scalars.canonical(interval.left), scalars.canonical(interval.right)


_Placed = list[tuple[int, Any]]
"""Intervals or single values, each after the place of its item in the listing."""


_Runs = list[tuple[int, int, int]]
"""The same places, each with the first and the last fine bin that it covers."""


def _cut_numbers(kind: str, intervals: _Placed, values: _Placed) -> tuple[Edges, _Runs]:
    """An axis with a bin for each value, each end of an interval, and each stretch between."""
    singles = [scalars.to_number(value) for _, value in values]
    ends = [scalars.to_number(end) for _, interval in intervals for end in _ends(interval)]
    points = sorted({*singles, *(end for end in ends if abs(end) < math.inf)})
    fine = Edges(kind, points, set(points), tolerances=float32_tolerances(singles, kind))

    bin_of = dict(zip(points, fine.atom_bins(), strict=True))
    bin_of |= {-math.inf: -1, math.inf: fine.missing}  # just outside the bins for numbers
    runs = [
        (item, bin_of[number], bin_of[number])
        for (item, _), number in zip(values, singles, strict=True)
    ]
    for item, interval in intervals:
        left, right = (bin_of[scalars.to_number(end)] for end in _ends(interval))
        # An open end leaves out the bin of its point.
        first = max(left + interval.open_left, 0)
        last = min(right - interval.open_right, fine.missing - 1)
        if first <= last:  # an interval may be empty
            runs.append((item, first, last))
    return fine, runs


class Listed(Axis):
    """The listed bins, and one for whatever falls in none. Overlaps are a ValueError."""

    kind: str
    fine: Edges | Categories
    """An axis none of whose bins lies in two of these."""
    bin_of: Array
    """For each bin of `fine`, the bin here that holds it."""

    def __init__(self, listing: Listing) -> None:
        self.items = items = listing.items
        intervals = [(at, x) for at, x in enumerate(items) if isinstance(x, pd.Interval)]
        values = [(at, x) for at, item in enumerate(items) if isinstance(item, tuple) for x in item]
        ends = [end for _, interval in intervals for end in _ends(interval)]
        kinds = map(scalars.kind_of, [*ends, *(value for _, value in values)])
        self.kind = str(scalars.common_kind(kinds))
        if intervals and not scalars.has_order(self.kind):
            raise errors.refusal("bins", "intervals and values of one kind", listing)

        if scalars.has_order(self.kind) and self.kind != scalars.BOOLEAN:
            self.fine, runs = _cut_numbers(self.kind, intervals, values)
        else:
            labels = list(dict.fromkeys(label for _, label in values))
            self.fine = Categories(self.kind, labels, many=False, most_named=len(labels))
            places = {label: place for place, label in enumerate(labels)}
            runs = [(item, places[label], places[label]) for item, label in values]

        other = len(items)
        self.bin_of = np.full(len(self.fine), other)
        self.bin_of[self.fine.missing] = self.missing
        for item, first, last in runs:
            covered = self.bin_of[first : last + 1]
            if (earlier := covered.min(initial=other)) != other:
                raise ValueError(
                    f"bins must be apart; got {_name(items[earlier])} and {_name(items[item])}, "
                    "which overlap. Leave one of them out, or open one of their ends."
                )
            covered[:] = item

    def __len__(self) -> int:
        return len(self.items) + 2

    def require_kind(self, kind: str | None) -> None:
        if not errors.kinds_agree(kind, self.kind, as_labels=isinstance(self.fine, Categories)):
            raise TypeError(
                f"bins lists {scalars.in_words(self.kind)}, but it holds "
                f"{scalars.in_words(str(kind))}. Give each column its own, as "
                f"bins={{column: [...]}}."
            )

    def index(self, column: Column) -> Array:
        return self.bin_of.take(self.fine.index(column))

    def names(self) -> list[str]:
        names = [_name(item) for item in self.items]
        reserved = ["other", MISSING]  # a label that is spelled like these gets quotes
        return [repr(name) if name in reserved else name for name in names] + reserved

    def roles(self) -> Array:
        """A single number among intervals is a special code."""
        roles = super().roles()
        are_intervals = [isinstance(item, pd.Interval) for item in self.items]
        single = Role.SENTINEL if any(are_intervals) else Role.VALUE
        roles[: len(self.items)] = [
            Role.RANGE if interval else single for interval in are_intervals
        ]
        return roles
