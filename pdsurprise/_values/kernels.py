"""Exact counting and searching, equal to the plain numpy calls but faster on long arrays."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Values at a time. A block stays in the CPU's cache, yet takes long enough that threads seldom
# wait for the GIL between calls into numpy.
BLOCK = 1 << 18
_SHORT = 1 << 15  # values that fit the fastest cache
_FEW_TO_SEARCH = 1 << 12
_WIDE = {"f": np.dtype(np.float64), "i": np.dtype(np.int64), "u": np.dtype(np.uint64)}


def wide(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The 64-bit type in which values of this type are compared."""
    return _WIDE.get(dtype.kind, dtype)


def blocks_of(values: Array) -> Iterator[Array]:
    dtype = wide(values.dtype)
    for start in range(0, len(values), BLOCK):
        yield np.ascontiguousarray(values[start : start + BLOCK], dtype=dtype)


def block_slices(length: int) -> Iterator[slice]:
    """For work of many steps, whose temporary arrays then stay in the fastest cache."""
    return (slice(start, start + _SHORT) for start in range(0, length, _SHORT))


def with_scratch(length: int, dtype: type[np.generic]) -> Iterator[tuple[slice, Array, Array]]:
    """Blocks for quick steps, each with the same two arrays to work in.

    Smaller blocks would leave threads waiting for the GIL. And a Dask worker gives all freed memory
    back to the system, so there a new array for each step would take most of the time.
    """
    size = BLOCK // 2
    first, second = np.empty((2, min(length, size)), dtype)
    for start in range(0, length, size):
        yield slice(start, start + size), first[: length - start], second[: length - start]


def sorted_copy(values: Array) -> Array:
    ordered = values.copy()
    # For the smallest integers, the stable sort is a radix sort.
    ordered.sort(kind="stable" if values.itemsize <= 2 else None)
    return ordered


def _compares_faster(values: int, limits: int) -> bool:
    """In comparisons of one value, a call into numpy costs 10,000, and sorting 40 a value."""
    block = min(values, BLOCK)
    return limits * (10_000 + block) <= 40 * block


def count_upto(values: Array, limits: Array) -> Array:
    """How many values are at most each limit. NaN is never counted."""
    if len(values) > BLOCK:
        return np.sum([count_upto(block, limits) for block in blocks_of(values)], axis=0)  # type: ignore[no-any-return]
    if not _compares_faster(len(values), len(limits)):
        return sorted_copy(values).searchsorted(limits, "right")
    block = np.ascontiguousarray(values, dtype=wide(values.dtype))
    masks = block <= limits[:, np.newaxis] if len(block) <= _SHORT else (block <= x for x in limits)
    return np.fromiter(map(np.count_nonzero, masks), np.int64, len(limits))


def digitize(values: Array, limits: Array) -> Array:
    """How many of the ascending limits are below each value. All are below NaN."""
    if _compares_faster(len(values), len(limits)):
        index = np.full(len(values), len(limits), dtype=np.uint8)
        for at, block in enumerate(blocks_of(values)):
            part = index[at * BLOCK : (at + 1) * BLOCK]
            for limit in limits:
                part -= (block <= limit).view(np.uint8)
        return index

    values = values.astype(limits.dtype, copy=False)
    if len(values) < _FEW_TO_SEARCH or values.dtype == object:
        return limits.searchsorted(values)
    # On many values, `searchsorted` loses most of its time to mispredicted branches.
    one_row = np.broadcast_to(np.intp(0), len(values))
    places = digitize_each(values, one_row, limits[np.newaxis]).astype(np.intp)
    places[~(values <= limits[-1])] = len(limits)  # as NaN is
    return places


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


def crosstab(rows: Array, columns: Array, weights: Array | None, shape: tuple[int, int]) -> Array:
    """The weight in each cell of a table, from each entry's row and column."""
    cells = np.multiply(rows, shape[1], dtype=np.intp)
    cells += columns
    return bincount(cells, weights, shape[0] * shape[1]).reshape(shape)


def count_cells(blocks: Iterable[Array], size: int, dtype: type[np.integer] = np.int64) -> Array:
    """How often each cell is named. On long arrays this takes two thirds of `bincount`'s time."""
    counts = np.zeros(size, dtype)
    for cells in blocks:
        np.add.at(counts, cells, dtype(1))
    return counts


def tables_of_pairs(bins: Array, width: int, weights: Array) -> Array:
    """From each row's bin in each column, the rows by column, bin, partner and partner's bin.

    A product of matrices would leave BLAS's threads spinning while ours need the cores.
    """
    columns = bins.shape[1]
    by_column = np.ascontiguousarray(bins.T, dtype=np.intp)
    # A cell is a partner, its bin and the column's bin. This is the part that the first two give.
    partners_part = (by_column + width * np.arange(columns)[:, np.newaxis]) * width
    tiled = np.tile(weights.astype(np.float64), columns)
    tables = np.empty((columns, width, columns, width))
    for at in range(columns):
        cells = (partners_part[at:] + by_column[at]).ravel()
        counts = np.zeros((columns, width, width))
        np.add.at(counts.ravel(), cells, tiled[: len(cells)])
        tables[at:, :, at] = counts[at:]
        tables[at, :, at:] = counts[at:].transpose(2, 0, 1)
    return tables


def are_among(keys: Array, others: Array) -> Array:
    """As `np.isin`, which takes several times as long on a few thousand."""
    if not len(others):
        return np.zeros(len(keys), dtype=bool)
    others = np.sort(others)
    return np.asarray(others.take(others.searchsorted(keys), mode="clip") == keys)


def starts_of_runs(*columns: Array) -> Array:
    """Where each run of equal rows starts, in sorted columns."""
    starts = np.zeros(len(columns[0]), dtype=bool)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts.nonzero()[0]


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
    if len(codes) < BLOCK:
        return np.bincount(np.add(codes, 1, dtype=np.intp), minlength=size + 1)
    if size >= 2**7:
        return np.roll(count_cells([codes], size + 1), 1)  # it counts -1 last
    # Counting bytes two at a time halves the work: each pair is a cell of a 256 x 256 table.
    even = np.ascontiguousarray(codes[: len(codes) // 2 * 2], np.int8).view(np.uint16)
    cells = (block.view(np.int64) for block in blocks_of(even))  # which come widened to 64 bits
    pairs = count_cells(cells, 1 << 16)
    pairs = pairs.reshape(256, 256)
    counts = np.roll(pairs.sum(axis=0) + pairs.sum(axis=1), 1)[: size + 1]
    return np.asarray(counts + count_codes(codes[2 * len(even) :], size))


def rows_at_rank(totals: Array, rank: int) -> int:
    """The rows of the label that comes after the `rank` commonest, or 0."""
    return int(np.partition(totals, -rank - 1)[-rank - 1]) if len(totals) > rank else 0
