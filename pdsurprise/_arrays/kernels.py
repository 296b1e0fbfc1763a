"""Exact counting and selection, equal to sorting and searching but faster on long arrays."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ranks = Callable[[int], Array]
"""From a count of finite values to the ascending ranks wanted, which start at 1."""

FEW = 50
"""A ladder lists every value when there are at most this many."""

# Values at a time. A block stays in the CPU's cache, yet takes long enough that threads seldom
# wait for the GIL between calls into numpy.
_BLOCK = 1 << 18
_SHORT = 1 << 15  # up to here, sorting everything is the fastest selection
_BUCKETS = 1 << 12
_WIDE = {"f": np.dtype(np.float64), "i": np.dtype(np.int64), "u": np.dtype(np.uint64)}


class Ladder(NamedTuple):
    """Some of a column's finite values, ascending, with their exact places in the sorted whole."""

    size: int
    values: list[Any]
    below: list[int]
    upto: list[int]
    complete: bool
    """Whether `values` lists each distinct value once. If not, it may repeat some."""
    negative_infinities: int = 0
    positive_infinities: int = 0

    def step(self, rank: int) -> int:
        """The position in `values` of the value of this rank."""
        return bisect_left(self.upto, rank)


def wide(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The 64-bit type in which values of this type are compared."""
    return _WIDE.get(dtype.kind, dtype)


def _blocks(values: Array) -> Iterator[Array]:
    dtype = wide(values.dtype)
    for start in range(0, len(values), _BLOCK):
        yield np.ascontiguousarray(values[start : start + _BLOCK], dtype=dtype)


def count_upto(values: Array, limits: Array) -> Array:
    """How many values are at most each limit. NaN is never counted."""
    total = np.zeros(len(limits), dtype=np.int64)
    for block in _blocks(values):
        # Costs in comparisons of one value: a call into numpy 10,000, sorting 40 a value.
        if len(limits) * (10_000 + len(block)) > 40 * len(block):
            total += np.sort(block).searchsorted(limits, "right")
        else:
            total += np.array([np.count_nonzero(block <= limit) for limit in limits], np.int64)
    return total


def count_codes(codes: Array, size: int) -> Array:
    """How many codes are -1, and then each of 0 to size - 1."""
    if codes.itemsize > 1 or len(codes) < _BLOCK:
        return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=size + 1)
    # Counting bytes two at a time halves the work: each pair is a cell of a 256 x 256 table.
    even = np.ascontiguousarray(codes[: len(codes) // 2 * 2]).view(np.uint16)
    table = sum(np.bincount(block.view(np.intp), minlength=1 << 16) for block in _blocks(even))
    pairs = np.reshape(table, (256, 256))
    counts = np.roll(pairs.sum(axis=0) + pairs.sum(axis=1), 1)[: size + 1]
    return np.asarray(counts + count_codes(codes[2 * len(even) :], size))


def select(values: Array, ranks: Ranks) -> Ladder:
    """The values of the wanted ranks among the finite ones. NaN is ignored."""
    low = high = 0
    if values.dtype.kind == "f":
        finite = np.isfinite(values)
        if np.count_nonzero(finite) < len(values):
            low = int(np.count_nonzero(values == -np.inf))
            high = int(np.count_nonzero(values == np.inf))
            values = values.compress(finite)
    size = len(values)
    if not size:
        return Ladder(0, [], [], [], True, low, high)

    wanted = ranks(size)
    narrowed = _narrow(values, wanted) if size > _SHORT and values.dtype != object else None
    if narrowed is None:
        # For the smallest integers, the stable sort is a radix sort.
        ordered = np.sort(values, kind="stable" if values.itemsize <= 2 else None)
        changes = ordered[1:] != ordered[:-1]
        if np.count_nonzero(changes) < FEW:
            below = [0, *(changes.nonzero()[0] + 1).tolist()]
            return Ladder(size, ordered[below].tolist(), below, [*below[1:], size], True, low, high)
        skipped: Array | int = 0
    else:
        ordered, skipped = narrowed
    picks = ordered[wanted - (skipped + 1)]
    return Ladder(
        size,
        picks.tolist(),
        (ordered.searchsorted(picks, "left") + skipped).tolist(),
        (ordered.searchsorted(picks, "right") + skipped).tolist(),
        False,
        low,
        high,
    )


def _narrow(values: Array, wanted: Array) -> tuple[Array, Array] | None:
    """Sort only the buckets that hold the wanted ranks, or give None where that can't pay.

    Also gives, for each rank, how many smaller values were left out. The sample only spaces the
    buckets: any rising map from value to bucket gives the same exact answer.
    """
    sample = np.sort(values[:: len(values) // 1021]).astype(np.float64)
    start, stop = sample[2].item(), sample[-3].item()
    scale = _BUCKETS / (stop - start) if stop > start else 0.0
    if len(wanted) > _BUCKETS // 16 or not 0 < scale < np.inf or len(np.unique(sample)) <= FEW:
        return None

    sizes = np.zeros(_BUCKETS, dtype=np.int64)
    buckets = []
    with np.errstate(over="ignore"):
        for block in _blocks(values):
            place = block - start
            place *= scale
            buckets.append(place.clip(0, _BUCKETS - 1, out=place).astype(np.int16))
            sizes += np.bincount(buckets[-1], minlength=_BUCKETS)

    homes = sizes.cumsum().searchsorted(wanted)
    keep = np.zeros(_BUCKETS, dtype=bool)
    keep[homes] = True
    kept = np.concatenate(
        [
            values[at * _BLOCK : (at + 1) * _BLOCK].compress(keep.take(bucket))
            for at, bucket in enumerate(buckets)
        ]
    )
    kept.sort()
    return kept, np.where(keep, 0, sizes).cumsum()[homes]


def tabulate(values: Array, counts: Array) -> Ladder:
    """The complete ladder of values that each stand for a number of rows."""
    distinct, where = np.unique(values, return_inverse=True)
    totals = np.bincount(where, counts, len(distinct)).astype(np.int64)
    low, high = distinct == -np.inf, distinct == np.inf
    finite = ~(low | high) & (totals > 0)
    upto = totals[finite].cumsum()
    return Ladder(
        int(totals[finite].sum()),
        distinct[finite].tolist(),
        (upto - totals[finite]).tolist(),
        upto.tolist(),
        True,
        int(totals[low].sum()),
        int(totals[high].sum()),
    )
