"""A sample of distinct rows or values, chosen by hash: the same in any order, pieces or dtypes."""

import zlib
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .._constants import RELATION_SAMPLE, SKETCH_ROWS
from .._values import scalars
from .._values.column import Column, Labels, Numbers
from .._values.kernels import Array, float_bits, scramble, starts_of_runs, with_scratch

_NULL = np.uint64(0x5851F42D4C957F2D)


def hash_column(name: Hashable, column: Column, *, null_is_zero: bool = True) -> Array:
    """A word for each entry. The sum of a row's words is its hash.

    If a null's is 0, a column of nulls is as good as none.
    """
    salt, null = _salt_and_null(scalars.text(name))
    offset = null if null_is_zero else np.uint64(0)
    if isinstance(column, Labels) and not scalars.has_order(column.kind):
        by_label = _mixed(np.append(column.hashes().view(np.uint64), _NULL), salt) - offset
        return by_label.take(column.codes)
    numbers = column.as_numbers()
    words = np.empty(len(numbers), np.uint64)
    for block, scratch, _ in with_scratch(len(numbers), np.uint64):
        part = words[block]
        _write_words(numbers.take(block), part)
        np.subtract(_mixed(part, salt, scratch), offset, out=part)
    return words


@lru_cache(maxsize=4096)
def _salt_and_null(name: str) -> tuple[int, np.uint64]:
    """A column's salt, and the hash of a null in it."""
    salt = zlib.crc32(name.encode(errors="surrogatepass"))
    return salt, _mixed(np.array([_NULL]), salt)[0]


def _mixed(words: Array, salt: int, scratch: Array | None = None) -> Array:
    return scramble(scramble(words, salt, scratch), 0, scratch)


def _write_words(numbers: Numbers, words: Array) -> None:
    """They are equal for equal values, whatever their dtype."""
    array = numbers.array
    if numbers.kind != scalars.NUMBER:
        words[:] = array % 2**64 if array.dtype == object else array
        words *= np.uint64(numbers.scale)
    else:
        float_bits(array.astype(np.float64) if array.dtype == object else array, words)
        if array.dtype.kind in "iu" and max(-int(array.min()), int(array.max())) > 2**53:
            # A float drops a long ID's last bits.
            long = (abs(words.view(np.float64)) > 2**53).nonzero()[0]
            words[long] ^= array[long].view(np.uint64) << np.uint64(53)
    if array.dtype.kind == "f":
        words[np.isnan(array).nonzero()] = _NULL
    elif numbers.valid is not None:
        words[(~numbers.valid).nonzero()] = _NULL


@dataclass(frozen=True, slots=True, eq=False)
class LeastHashes:
    """The least of some hashes, each once and with its rows."""

    most: int
    """How many are kept."""
    hashes: Array
    counts: Array
    places: Array
    """Where each was found, among the hashes that this was made from."""

    @classmethod
    def of(cls, hashes: Array, weights: Array | None, most: int = SKETCH_ROWS) -> "LeastHashes":
        # Twice as many as are wanted are enough, unless most of them are repeats.
        share = 2 * most / max(len(hashes), 1)
        while share < 1:
            chosen = (hashes < np.uint64(share * 2**64)).nonzero()[0]
            found = cls._of_all(most, hashes[chosen], None if weights is None else weights[chosen])
            if len(found.hashes) == most:
                return cls(most, found.hashes, found.counts, chosen[found.places])
            share *= 2 * most / max(len(found.hashes), 1)
        return cls._of_all(most, hashes, weights)

    @classmethod
    def _of_all(cls, most: int, hashes: Array, weights: Array | None) -> "LeastHashes":
        order = hashes.argsort()
        starts = starts_of_runs(hashes[order])
        rows = np.ones(len(order), np.int64) if weights is None else weights[order]
        places = order[starts[:most]]
        return cls(most, hashes[places], np.add.reduceat(rows, starts)[:most], places)

    def __add__(self, other: "LeastHashes") -> "LeastHashes":
        hashes = np.append(self.hashes, other.hashes)
        return self._of_all(self.most, hashes, np.append(self.counts, other.counts))


@dataclass(frozen=True, slots=True)
class BinnedSample:
    """The distinct rows on which a plain reference's relations are chosen."""

    rows: LeastHashes
    bins: Array
    """Each row's bin in each column."""

    @classmethod
    def of(cls, hashes: Array, weights: Array | None, bins: list[Array]) -> "BinnedSample":
        rows = LeastHashes.of(hashes, weights, RELATION_SAMPLE)
        return cls(rows, np.column_stack([each[rows.places].astype(np.uint16) for each in bins]))

    def __add__(self, other: "BinnedSample") -> "BinnedSample":
        rows = self.rows + other.rows
        return BinnedSample(rows, np.vstack([self.bins, other.bins])[rows.places])
