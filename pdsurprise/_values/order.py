"""Order statistics: the values at some ranks, found without sorting all of a long column."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._constants import FEW
from .kernels import BLOCK, Array, bincount, blocks_of, sorted_copy

_FEW_TO_SORT = 1 << 15  # up to here, sorting everything is the fastest selection
_BUCKETS = 1 << 12


class OrderStatistics(NamedTuple):
    """Some of a column's finite values, ascending, with their exact places in the sorted whole."""

    size: int
    values: Sequence[Any]
    below: Sequence[int]
    upto: Sequence[int]
    complete: bool
    """Whether `values` lists each distinct value once. If not, it may repeat some."""
    negative_infinities: int = 0
    positive_infinities: int = 0
    row: float = 1.0
    """How much of `size` one row is. Under weights it is many units."""

    def step(self, rank: int) -> int:
        """The place in `values` of the value of this rank."""
        return bisect_left(self.upto, rank)

    def at(self, rank: int) -> Any:
        return self.values[bisect_left(self.upto, rank)]

    def rows(self, step: int) -> int:
        return self.upto[step] - self.below[step]

    def has_ties(self) -> bool:
        return sum(self.upto) - sum(self.below) > len(self.upto)


class Ranks(NamedTuple):
    """Which order statistics are wanted, as ascending ranks from 1 among the finite values."""

    first: Callable[[int], Array]
    """Given their number."""
    more: Callable[[OrderStatistics], Array | None]
    """Given the first ones, if those have ties that call for a closer look. It includes them."""


def select(values: Array, ranks: Ranks) -> OrderStatistics:
    """The values of the wanted ranks among the finite ones. NaN is ignored."""
    low = high = 0
    if values.dtype.kind in "fO":
        finite = np.isfinite(values) if values.dtype.kind == "f" else abs(values) < np.inf
        if np.count_nonzero(finite) < len(values):
            low, high = (int(np.count_nonzero(values == end)) for end in (-np.inf, np.inf))
            values = values.compress(finite)
    size = len(values)
    if not size:
        return OrderStatistics(0, [], [], [], True, low, high)

    wanted = ranks.first(size)
    narrow = size > _FEW_TO_SORT and values.dtype != object and len(wanted) <= _BUCKETS // 16
    buckets = _bucket(values) if narrow else None
    if buckets is None:
        values = sorted_copy(values)
        changes = values[1:] != values[:-1]
        different = np.count_nonzero(changes) + 1
        if different <= FEW:
            below = [0, *(changes.nonzero()[0] + 1).tolist()]
            upto = [*below[1:], size]
            return OrderStatistics(size, values[below].tolist(), below, upto, True, low, high)
        if different == size:  # without ties, each rank tells its own place
            places = wanted - 1
            picks = _plain(values.take(places))
            return OrderStatistics(size, picks, _plain(places), _plain(wanted), False, low, high)

    def pick(wanted: Array) -> OrderStatistics:
        ordered, skipped = (values, 0) if buckets is None else _narrow(values, *buckets, wanted)
        picks = ordered[wanted - (skipped + 1)]
        below = _plain(ordered.searchsorted(picks, "left") + skipped)
        upto = _plain(ordered.searchsorted(picks, "right") + skipped)
        return OrderStatistics(size, _plain(picks), below, upto, False, low, high)

    order = pick(wanted)
    more = ranks.more(order) if order.has_ties() else None
    return order if more is None else pick(more)


def _plain(array: Array) -> tuple[Any, ...]:
    """Thousands of lists would set off Python's garbage collector. It passes over tuples."""
    return tuple(array.tolist())


def _bucket(values: Array) -> tuple[list[Array], Array] | None:
    """Each value's bucket, block by block, and the buckets' sizes; None where that can't pay.

    The sample only spaces the buckets: any rising map from value to bucket gives the same answer.
    """
    sample = np.sort(values[:: len(values) // 1021]).astype(np.float64)
    start, stop = sample[2].item(), sample[-3].item()
    scale = _BUCKETS / (stop - start) if stop > start else 0.0
    if not 0 < scale < np.inf or len(np.unique(sample)) <= FEW:
        return None
    buckets_of = ((sample.clip(start, stop) - start) * scale).astype(np.intp)
    if np.bincount(buckets_of).max() > len(sample) / 3:  # that bucket would be sorted anyway
        return None

    sizes = np.zeros(_BUCKETS, dtype=np.int64)
    buckets = []
    with np.errstate(over="ignore"):
        for block in blocks_of(values):
            place = block - start
            place *= scale
            buckets.append(place.clip(0, _BUCKETS - 1, out=place).astype(np.int16))
            sizes += np.bincount(buckets[-1], minlength=_BUCKETS)
    return buckets, sizes


def _narrow(
    values: Array, buckets: list[Array], sizes: Array, wanted: Array
) -> tuple[Array, Array]:
    """The buckets that hold the wanted ranks, sorted, and how many values each rank skips."""
    keep, skipped = buckets_with(wanted, sizes)
    kept = np.concatenate(
        [
            values[at * BLOCK : (at + 1) * BLOCK].compress(keep.take(bucket))
            for at, bucket in enumerate(buckets)
        ]
    )
    kept.sort()
    return kept, skipped


def buckets_with(wanted: Array, sizes: Array) -> tuple[Array, Array]:
    """Which buckets hold the wanted ranks, and the rows in the other buckets before each rank."""
    places = sizes.cumsum().searchsorted(wanted)
    keep = np.zeros(len(sizes), dtype=bool)
    keep[places] = True
    return keep, np.where(keep, 0, sizes).cumsum()[places]


def distinct(values: Array, counts: Array | None) -> tuple[Array, Array]:
    """The values in ascending order, and the rows of each."""
    if counts is None:
        return np.unique(values, return_counts=True)
    values, places = np.unique(values, return_inverse=True)
    return values, bincount(places, counts, len(values))


def tabulate(values: Array, counts: Array, row: float = 1.0) -> OrderStatistics:
    """The order statistics of values that each stand for a number of rows."""
    if not (values[:-1] < values[1:]).all():
        values, counts = distinct(values, counts)
    counts = counts.astype(np.int64)
    low, high = values == -np.inf, values == np.inf
    finite = ~(low | high) & (counts > 0)
    rows = counts[finite]
    upto = rows.cumsum()
    return OrderStatistics(
        int(rows.sum()),
        values[finite].tolist(),
        (upto - rows).tolist(),
        upto.tolist(),
        True,
        int(counts[low].sum()),
        int(counts[high].sum()),
        row,
    )
