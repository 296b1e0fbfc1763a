"""Exact counting and selection, equal to sorting and searching but faster on long arrays."""

import multiprocessing
import os
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._constants import FEW

Item = TypeVar("Item")
Result = TypeVar("Result")
Array = NDArray[Any]

# Values at a time. A block stays in the CPU's cache, yet takes long enough that threads seldom
# wait for the GIL between calls into numpy.
_BLOCK = 1 << 18
_SHORT = 1 << 15  # up to here, sorting everything is the fastest selection
_BUCKETS = 1 << 12
_THREADS = "PDSURPRISE_THREADS"
_MOST_THREADS = 8  # each holds a column's temporaries, and they share the memory's bandwidth
_LONG = 30_000  # on shorter arrays, threads spend their time waiting for the GIL
_WIDE = {"f": np.dtype(np.float64), "i": np.dtype(np.int64), "u": np.dtype(np.uint64)}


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


def wide(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The 64-bit type in which values of this type are compared."""
    return _WIDE.get(dtype.kind, dtype)


def _blocks(values: Array) -> Iterator[Array]:
    dtype = wide(values.dtype)
    for start in range(0, len(values), _BLOCK):
        yield np.ascontiguousarray(values[start : start + _BLOCK], dtype=dtype)


def block_slices(length: int) -> Iterator[slice]:
    """For work of many steps, whose temporary arrays then stay in the fastest cache."""
    return (slice(start, start + _SHORT) for start in range(0, length, _SHORT))


def with_scratch(length: int, dtype: type[np.generic]) -> Iterator[tuple[slice, Array, Array]]:
    """Blocks for quick steps, each with the same two arrays to work in.

    Smaller blocks would leave threads waiting for the GIL. And a Dask worker gives all freed memory
    back to the system, so there a new array for each step would take most of the time.
    """
    size = _BLOCK // 2
    first, second = np.empty((2, min(length, size)), dtype)
    for start in range(0, length, size):
        yield slice(start, start + size), first[: length - start], second[: length - start]


def _compares_faster(values: int, limits: int) -> bool:
    """In comparisons of one value, a call into numpy costs 10,000, and sorting 40 a value."""
    block = min(values, _BLOCK)
    return limits * (10_000 + block) <= 40 * block


def count_upto(values: Array, limits: Array) -> Array:
    """How many values are at most each limit. NaN is never counted."""
    if len(values) > _BLOCK:
        return np.sum([count_upto(block, limits) for block in _blocks(values)], axis=0)  # type: ignore[no-any-return]
    if not _compares_faster(len(values), len(limits)):
        return _sort(values).searchsorted(limits, "right")
    block = np.ascontiguousarray(values, dtype=wide(values.dtype))
    masks = block <= limits[:, np.newaxis] if len(block) <= _SHORT else (block <= x for x in limits)
    return np.fromiter(map(np.count_nonzero, masks), np.int64, len(limits))


def digitize(values: Array, limits: Array) -> Array:
    """How many of the ascending limits are below each value. All are below NaN."""
    if not _compares_faster(len(values), len(limits)):
        return _search(values.astype(limits.dtype, copy=False), limits)
    index = np.full(len(values), len(limits), dtype=np.uint8)
    for at, block in enumerate(_blocks(values)):
        part = index[at * _BLOCK : (at + 1) * _BLOCK]
        for limit in limits:
            part -= (block <= limit).view(np.uint8)
    return index


def _search(values: Array, limits: Array) -> Array:
    """`searchsorted`, which on many values loses most of its time to mispredicted branches."""
    if len(values) < _BUCKETS or values.dtype == object:
        return limits.searchsorted(values)
    one_row = np.broadcast_to(np.intp(0), len(values))
    index = digitize_each(values, one_row, limits[np.newaxis]).astype(np.intp)
    index[~(values <= limits[-1])] = len(limits)  # as NaN is
    return index


def digitize_each(values: Array, rows: Array, limits: Array) -> Array:
    """The same for values that each have their own row of limits, whose last none exceeds.

    It is one binary search of all the values at once, in rows as long as a power of two.
    """
    width = 1 << (limits.shape[1] - 1).bit_length()
    flat = np.pad(limits, ((0, 0), (0, width - limits.shape[1])), "edge").ravel()
    index = np.empty(len(values), dtype=np.min_scalar_type(width))
    for part in block_slices(len(values)):
        cells, step = rows[part] * width, width
        while step := step // 2:
            cells += (values[part] > flat[step - 1 :].take(cells)) * index.dtype.type(step)
        index[part] = cells & (width - 1)
    return index


def scramble(bits: Array, salt: int = 0, scratch: Array | None = None) -> Array:
    """Mix 64-bit words in place, so that their upper bits depend on all of them."""
    # Whole numbers differ only in their upper bits.
    bits ^= np.right_shift(bits, np.uint64(32), out=scratch)
    bits *= np.uint64((0x9E3779B97F4A7C15 + 2 * salt * 0xBF58476D1CE4E5B9) % 2**64)
    return bits


def float_bits(values: Array, out: Array | None = None) -> Array:
    """Words that are equal for equal numbers, whatever their dtype: new ones, or in `out`."""
    floats = None if out is None else out.view(np.float64)
    return np.add(values, 0.0, floats, dtype=np.float64).view(np.uint64)  # -0.0 + 0.0 is 0.0


def hash_buckets(values: Array, bits: int) -> Iterator[Array]:
    """Each number's bucket, block by block. A block is overwritten by the next."""
    for block, words, scratch in with_scratch(len(values), np.uint64):
        mixed = scramble(float_bits(values[block], words), scratch=scratch)
        mixed >>= np.uint64(64 - bits)
        yield mixed.view(np.int64)


def bincount(index: Array, weights: Array | None, size: int) -> Array:
    """`np.bincount`, in which whole weights give whole counts."""
    counts = np.bincount(index, weights, size)
    return counts if weights is None else counts.astype(weights.dtype, copy=False)


def count_cells(blocks: Iterable[Array], size: int) -> Array:
    """How often each cell is named. On long arrays this takes two thirds of `bincount`'s time."""
    counts = np.zeros(size, np.int64)
    for cells in blocks:
        np.add.at(counts, cells, 1)
    return counts


def side_by_side(first: Array, second: Array) -> Array:
    """Two arrays of floats in a new last axis, in a fifth of the time of `np.stack`."""
    both = np.empty((*first.shape, 2))
    both[..., 0] = first
    both[..., 1] = second
    return both


def tables_of_pairs(bins: Array, width: int, weights: Array) -> Array:
    """From each row's bin in each column, the rows by column, bin, partner and partner's bin.

    A product of matrices would leave BLAS's threads spinning while ours need the cores.
    """
    columns = bins.shape[1]
    size = columns * width
    cells = np.ascontiguousarray((bins + np.arange(columns) * width).T)
    tiled = np.tile(weights.astype(np.float64), columns)
    tables = np.zeros((columns, width, columns, width))
    for at in range(columns):
        with_later = (cells[at:] + bins[:, at].astype(np.intp) * size).ravel()
        counts = np.bincount(with_later, tiled[: len(with_later)], width * size)
        tables[at, :, at:] = counts.reshape(width, columns, width)[:, at:]
        tables[at:, :, at] = tables[at, :, at:].transpose(1, 2, 0).copy()
    return tables


def are_among(keys: Array, others: Array) -> Array:
    """As `np.isin`, which takes several times as long on a few thousand."""
    others = np.sort(others)
    return np.asarray(others.searchsorted(keys, "right") > others.searchsorted(keys, "left"))


def compact(codes: Array, size: int) -> tuple[Array, Array]:
    """The codes in use, and the entries coded by their place among those. -1 stays."""
    if size > 8 * len(codes):  # a table of every code would cost more than sorting the entries
        used, places = np.unique(np.append(codes, -1), return_inverse=True)
        return used[1:], places[:-1] - 1
    seen = np.zeros(size + 1, dtype=bool)
    seen[codes] = True
    used = seen[:-1].nonzero()[0]
    if len(used) == size:
        return used, codes
    place = seen.cumsum() - 1
    place[-1] = -1
    return used, place.take(codes)


def stable_order(codes: Array, size: int) -> Array:
    """A stable argsort of codes below `size`. Sorting them with their places attached is faster."""
    bits = len(codes).bit_length()
    packed: Array = codes.astype(np.uint32 if size << bits <= 2**32 else np.uint64)
    packed <<= bits
    packed |= np.arange(len(codes), dtype=packed.dtype)
    packed.sort()
    packed &= (1 << bits) - 1
    return packed.astype(np.intp)


def count_codes(codes: Array, size: int) -> Array:
    """How many codes are -1, and then each of 0 to size - 1."""
    if len(codes) < _BLOCK:
        return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=size + 1)
    if codes.itemsize > 1:
        return np.roll(count_cells([codes], size + 1), 1)  # it counts -1 last
    # Counting bytes two at a time halves the work: each pair is a cell of a 256 x 256 table.
    even = np.ascontiguousarray(codes[: len(codes) // 2 * 2]).view(np.uint16)
    table = sum(np.bincount(block.view(np.intp), minlength=1 << 16) for block in _blocks(even))
    pairs = np.reshape(table, (256, 256))
    counts = np.roll(pairs.sum(axis=0) + pairs.sum(axis=1), 1)[: size + 1]
    return np.asarray(counts + count_codes(codes[2 * len(even) :], size))


def rows_at_rank(totals: Array, rank: int) -> int:
    """The rows of the label that comes after the `rank` commonest, or 0."""
    return int(np.partition(totals, -rank - 1)[-rank - 1]) if len(totals) > rank else 0


def select(values: Array, ranks: Ranks) -> OrderStatistics:
    """The values of the wanted ranks among the finite ones. NaN is ignored."""
    ordered = None
    if len(values) <= _SHORT and values.dtype != object:
        values = ordered = _sort(values)
    low = high = 0
    # Once they are sorted, the ends tell whether all are finite.
    if ordered is None or not (len(values) and -np.inf < values[0] <= values[-1] < np.inf):
        values, low, high = _finite(values)
    size = len(values)
    if not size:
        return OrderStatistics(0, [], [], [], True, low, high)

    wanted = ranks.first(size)
    narrow = size > _SHORT and values.dtype != object and len(wanted) <= _BUCKETS // 16
    buckets = _bucket(values) if narrow else None
    if buckets is None:
        values = _sort(values) if ordered is None else values
        changes = values[1:] != values[:-1]
        distinct = np.count_nonzero(changes) + 1
        if distinct <= FEW:
            below = [0, *(changes.nonzero()[0] + 1).tolist()]
            upto = [*below[1:], size]
            return OrderStatistics(size, values[below].tolist(), below, upto, True, low, high)
        if distinct == size:
            places, before, after = _without_ties(ranks, size)
            picks = _plain(values.take(places))
            return OrderStatistics(size, picks, before, after, False, low, high)

    def pick(wanted: Array) -> OrderStatistics:
        ordered, skipped = (values, 0) if buckets is None else _narrow(values, *buckets, wanted)
        picks = ordered[wanted - (skipped + 1)]
        below = _plain(ordered.searchsorted(picks, "left") + skipped)
        upto = _plain(ordered.searchsorted(picks, "right") + skipped)
        return OrderStatistics(size, _plain(picks), below, upto, False, low, high)

    order = pick(wanted)
    more = ranks.more(order) if order.has_ties() else None
    return order if more is None else pick(more)


@lru_cache(maxsize=1024)
def _without_ties(ranks: Ranks, size: int) -> tuple[Array, tuple[int, ...], tuple[int, ...]]:
    wanted = ranks.first(size)
    return wanted - 1, _plain(wanted - 1), _plain(wanted)


def _plain(array: Array) -> tuple[Any, ...]:
    """Thousands of lists would set off Python's garbage collector. It passes over tuples."""
    return tuple(array.tolist())


def _sort(values: Array) -> Array:
    ordered = values.copy()
    # For the smallest integers, the stable sort is a radix sort.
    ordered.sort(kind="stable" if values.itemsize <= 2 else None)
    return ordered


def _finite(values: Array) -> tuple[Array, int, int]:
    """The finite values, and the number of infinities of each sign."""
    if values.dtype.kind not in "fO":
        return values, 0, 0
    finite = np.isfinite(values) if values.dtype.kind == "f" else abs(values) < np.inf
    if finite.all():
        return values, 0, 0
    low, high = (int(np.count_nonzero(values == end)) for end in (-np.inf, np.inf))
    return values.compress(finite), low, high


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
        for block in _blocks(values):
            place = block - start
            place *= scale
            buckets.append(place.clip(0, _BUCKETS - 1, out=place).astype(np.int16))
            sizes += np.bincount(buckets[-1], minlength=_BUCKETS)
    return buckets, sizes


def _narrow(
    values: Array, buckets: list[Array], sizes: Array, wanted: Array
) -> tuple[Array, Array]:
    """The buckets that hold the wanted ranks, sorted, and how many values each rank skips."""
    buckets_of = sizes.cumsum().searchsorted(wanted)
    keep = np.zeros(_BUCKETS, dtype=bool)
    keep[buckets_of] = True
    kept = np.concatenate(
        [
            values[at * _BLOCK : (at + 1) * _BLOCK].compress(keep.take(bucket))
            for at, bucket in enumerate(buckets)
        ]
    )
    kept.sort()
    return kept, np.where(keep, 0, sizes).cumsum()[buckets_of]


def tabulate(values: Array, counts: Array) -> OrderStatistics:
    """The order statistics of values that each stand for a number of rows."""
    if not (values[:-1] < values[1:]).all():
        values, places = np.unique(values, return_inverse=True)
        counts = np.bincount(places, counts, len(values))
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
    )


def thread_limit() -> int:
    """How many threads a call made from here may use."""
    setting = os.environ.get(_THREADS)
    if setting:
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"{_THREADS} must be a whole number from 1 up; got {setting!r}.")
        return int(setting)
    # Any other thread or process is somebody's worker, Dask's say, and its pool has the cores.
    if threading.current_thread() is not threading.main_thread():
        return 1
    if multiprocessing.parent_process() is not None:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], length: float | Sequence[float]
) -> list[Result]:
    """`work` on each item, in threads if its arrays are long: numpy and Arrow release the GIL."""
    lengths = length if isinstance(length, Sequence) else [length] * len(items)
    long = [at for at, each in enumerate(lengths) if each >= _LONG]
    if len(long) < 2 or (threads := min(thread_limit(), len(long))) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        # The longest go first, so that the threads end together.
        longest_first = sorted(long, key=lambda at: -lengths[at])
        done = {at: pool.submit(work, items[at]) for at in longest_first}
    return [done[at].result() if at in done else work(item) for at, item in enumerate(items)]
