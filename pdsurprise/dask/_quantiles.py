"""Exact order statistics of values that are spread over partitions.

As in memory, the values are counted into buckets, and only those that hold a wanted rank are
fetched. If they are still too many to fetch, they are counted into finer buckets first. These are
the buckets of a `Sketch`, since those of any two partitions add up.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._constants import FEW
from .._summaries.sketch import bucket_tops, least_shift, to_keys
from .._values import errors
from .._values.column import Numbers, without_nulls
from .._values.kernels import Array, are_among, starts_of_runs
from .._values.order import OrderStatistics, Ranks, buckets_with, distinct, tabulate

Part = TypeVar("Part")


class Buckets(NamedTuple):
    """The least value of each bucket, ascending, and its rows. Times are in nanoseconds."""

    values: Array
    rows: Array
    shift: int = 0
    """At 0, each bucket is one exact value."""

    @classmethod
    def of(cls, numbers: Numbers, among: "Buckets | None" = None) -> "Buckets":
        """Each of a partition's values, or only those that lie in some buckets."""
        present = without_nulls(numbers)
        values, rows = distinct(present.array, present.weights)
        if numbers.scale != 1:
            overflows = abs(values).max(initial=0) >= 2**63 // numbers.scale
            values = values.astype(object if overflows else np.int64) * numbers.scale
        if among:
            chosen = are_among(_tops(values, among.shift), _tops(among.values, among.shift))
            return cls(values[chosen], rows[chosen])
        return cls(values, rows)

    @classmethod
    def join(cls, parts: Sequence["Buckets"]) -> "Buckets":
        values, rows, shifts = zip(*parts, strict=True)
        # No numpy type holds both long integers and fractions.
        dtype = None if len({each.dtype for each in values}) == 1 else object
        return cls(
            *distinct(np.concatenate(values, dtype=dtype), np.concatenate(rows)), max(shifts)
        )

    def at_most(self, most: float) -> "Buckets":
        """Widened until they are no more than so many, and all as wide as each other."""
        values, rows, shift = self
        if len(values) > most:
            shift = max(shift, 1, least_shift(to_keys(values), int(most)))
        if not shift:
            return self
        starts = starts_of_runs(_tops(values, shift))
        return Buckets(values[starts], np.add.reduceat(rows, starts), shift)

    def room(self, each: int) -> float:
        """How many finer buckets these may be cut into. The finest must be fetched whole."""
        return each * len(self.values) if self.shift > 1 else math.inf


def _tops(values: Array, shift: int) -> Array:
    return bucket_tops(to_keys(values), shift)


def select(
    counted: Mapping[Part, Buckets],
    ranks: Mapping[Part, Ranks],
    look_into: Callable[[Mapping[Part, Buckets]], Mapping[Part, Buckets]],
    row: float,
) -> dict[Part, OrderStatistics]:
    """From the buckets of all the values. `look_into` is a pass over the rows of some of those."""
    # This tells the sizes and the infinities, and is all there is to know of a few values.
    found = {part: tabulate(x.values, x.rows, row) for part, x in counted.items()}

    def fetch(wanted: Mapping[Part, Array]) -> None:
        current = {part: counted[part] for part in wanted}
        skipped: dict[Part, Any] = {part: -found[part].negative_infinities for part in wanted}
        while current:
            chosen = {}
            for part, (values, rows, shift) in current.items():
                among_these = wanted[part] - skipped[part]
                if shift:
                    keep, passed = buckets_with(among_these, rows)
                    chosen[part] = Buckets(values[keep], rows[keep], shift)
                    skipped[part] += passed
                else:
                    at = rows.cumsum().searchsorted(among_these)
                    upto = rows.cumsum()[at] + skipped[part]
                    found[part] = found[part]._replace(
                        values=values[at].tolist(),
                        below=(upto - rows[at]).tolist(),
                        upto=upto.tolist(),
                        complete=False,
                    )
            current = dict(look_into(chosen)) if chosen else {}
            for part, buckets in chosen.items():
                if part not in current or current[part].rows.sum() != buckets.rows.sum():
                    raise errors.changed()

    many = [part for part in counted if counted[part].shift or len(found[part].values) > FEW]
    fetch({part: ranks[part].first(found[part].size) for part in many})
    fetch({part: more for part in many if (more := ranks[part].more(found[part])) is not None})
    return found
