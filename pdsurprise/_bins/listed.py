"""Bins that the user lists: intervals, single values and sets of labels."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from .._values import errors, scalars
from .._values.column import Column
from .._values.kernels import Array
from .axes import MISSING, Axis, Categories, Edges, Role
from .quantiles import float32_tolerances


@dataclass(frozen=True, slots=True)
class Listing:
    """Each item is an Interval, or a tuple of the canonical values that share a bin."""

    items: tuple[Any, ...]

    def __repr__(self) -> str:
        return f"[{', '.join(map(_name, self.items))}]"


def _name(item: Any) -> str:
    if isinstance(item, pd.Interval):
        ends = ", ".join(
            scalars.show(scalars.canonical(end), short=False) for end in (item.left, item.right)
        )
        return f"{'[' if item.closed_left else '('}{ends}{']' if item.closed_right else ')'}"
    values = ", ".join(scalars.show(value, short=False) for value in item)
    return f"= {values}" if scalars.has_order(scalars.kind_of(item[0])) else values


class Listed(Axis):
    """The listed bins, and one for whatever falls in none. Overlaps are a ValueError."""

    kind: str

    def __init__(self, listing: Listing) -> None:
        self.items = items = listing.items
        intervals = [(at, x) for at, x in enumerate(items) if isinstance(x, pd.Interval)]
        values = [(at, x) for at, item in enumerate(items) if isinstance(item, tuple) for x in item]
        ends = [scalars.canonical(end) for _, x in intervals for end in (x.left, x.right)]
        self.kind = str(scalars.common_kind(map(scalars.kind_of, [*ends, *(x for _, x in values)])))
        if intervals and not scalars.has_order(self.kind):
            raise errors.refusal("bins", "intervals and values of one kind", listing)

        self.fine: Edges | Categories
        """An axis none of whose bins lies in two of these."""
        if scalars.has_order(self.kind) and self.kind != scalars.BOOLEAN:
            singles = [scalars.to_number(x) for _, x in values]
            points = sorted(
                {*singles, *(x for x in map(scalars.to_number, ends) if abs(x) < math.inf)}
            )
            tolerances = float32_tolerances(singles, self.kind)
            self.fine = Edges(self.kind, points, set(points), tolerances=tolerances)
            own = dict(zip(points, self.fine.own_bins(), strict=True))
            own |= {-math.inf: -1, math.inf: self.fine.missing}
            spans = [(at, own[x], own[x]) for (at, _), x in zip(values, singles, strict=True)]
            for at, x in intervals:
                low, high = (
                    own[scalars.to_number(scalars.canonical(end))] for end in (x.left, x.right)
                )
                spans.append(
                    (at, max(low + x.open_left, 0), min(high - x.open_right, self.fine.missing - 1))
                )
        else:
            labels = list(dict.fromkeys(x for _, x in values))
            self.fine = Categories(self.kind, labels, many=False, own=len(labels))
            places = self.fine.places([x for _, x in values]).tolist()
            spans = [(at, place, place) for (at, _), place in zip(values, places, strict=True)]

        spans = sorted((span for span in spans if span[1] <= span[2]), key=lambda span: span[1])
        for (first, _, stop), (second, start, _) in pairwise(spans):
            if start <= stop:
                raise ValueError(
                    f"bins must be apart; got {_name(items[first])} and {_name(items[second])}, "
                    "which overlap. Leave one of them out, or open one of their ends."
                )
        self.homes = np.full(len(self.fine), len(items))
        self.homes[self.fine.missing] = self.missing
        for at, start, stop in spans:
            self.homes[start : stop + 1] = at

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
        return self.homes.take(self.fine.index(column))

    def names(self) -> list[str]:
        names = [_name(item) for item in self.items]
        return [*(repr(x) if x in ("other", MISSING) else x for x in names), "other", MISSING]

    def roles(self) -> Array:
        """A single number among intervals is a special code."""
        roles = super().roles()
        single = (
            Role.SENTINEL if any(isinstance(x, pd.Interval) for x in self.items) else Role.VALUE
        )
        roles[: len(self.items)] = [
            Role.RANGE if isinstance(x, pd.Interval) else single for x in self.items
        ]
        return roles
