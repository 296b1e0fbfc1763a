"""A sample of a frame's distinct rows, chosen by hash: the same in any order, pieces or dtypes."""

import zlib
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .._constants import RELATION_SAMPLE
from .._values import scalars
from .._values.column import Column, Labels, Numbers
from .._values.kernels import Array, bincount, float_bits, scramble, with_scratch

_BITS = 46  # of a hash
_ALL = (1 << _BITS) - 1
_NULL = np.uint64(0x5851F42D4C957F2D)


def hash_column(name: Hashable, column: Column, *, null_is_zero: bool = False) -> Array:
    """A word for each entry. The sum of a row's words is its hash."""
    salt, null = _salt_and_null(scalars.text(name))
    offset = null if null_is_zero else np.uint64(0)
    if isinstance(column, Labels) and not scalars.has_order(column.kind):
        by_label = _mixed(np.append(column.hashes().view(np.uint64), _NULL), salt) - offset
        return np.asarray(by_label.take(column.codes))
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


@dataclass(frozen=True, slots=True)
class Distinct:
    """The RELATION_SAMPLE distinct rows of least hash."""

    hashes: Array
    counts: Array
    bins: Array
    """Each row's bin in each column."""

    @classmethod
    def of(cls, hashes: Array, weights: Array | None, bins: list[Array]) -> "Distinct":
        hashes = (hashes >> np.uint64(64 - _BITS)).view(np.int64)
        # Twice as many hashes as are wanted are enough, unless most rows are repeats.
        for share in (min(2 * RELATION_SAMPLE / max(len(hashes), 1), 1), 1):
            chosen = (hashes <= int(share * _ALL)).nonzero()[0]
            kept, first, counts = _least(
                hashes[chosen], None if weights is None else weights[chosen]
            )
            if len(kept) == RELATION_SAMPLE or share == 1:
                break
        return cls(
            kept, counts, np.column_stack([x[chosen[first]].astype(np.uint16) for x in bins])
        )

    def __add__(self, other: "Distinct") -> "Distinct":
        hashes = np.append(self.hashes, other.hashes)
        kept, first, counts = _least(hashes, np.append(self.counts, other.counts))
        return Distinct(kept, counts, np.vstack([self.bins, other.bins])[first])


def _least(hashes: Array, weights: Array | None) -> tuple[Array, Array, Array]:
    """The least distinct hashes, a place where each stands, and its rows."""
    distinct, first, places = np.unique(hashes, return_index=True, return_inverse=True)
    counts = bincount(places, weights, len(distinct))
    return distinct[:RELATION_SAMPLE], first[:RELATION_SAMPLE], counts[:RELATION_SAMPLE]
