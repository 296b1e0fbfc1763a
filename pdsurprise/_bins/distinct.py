"""A sample of a frame's distinct rows, chosen by hash: the same in any order, pieces or dtypes."""

import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import numpy as np

from .._values import scalars
from .._values.column import Column, Labels
from .._values.kernels import Array, bincount, float_bits, scramble
from .axes import Key, Numbered
from .histogram import Grouping, Histogram, Keys, find, rekey, union

REPEATS = Numbered(["rows that come again", "rows that come once", "their repeats"])

_BITS = 46  # of a hash, which leaves a cell room for its group
_ALL = (1 << _BITS) - 1
_NULL = np.uint64(0x5851F42D4C957F2D)


def hash_column(name: Hashable, column: Column) -> Array:
    """A word for each entry. The sum of a row's words is its hash."""
    salt = zlib.crc32(scalars.text(name).encode(errors="surrogatepass"))
    if isinstance(column, Labels) and not scalars.has_order(column.kind):
        words = np.append(column.hashes().view(np.uint64), _NULL)
        return np.asarray(scramble(scramble(words, salt)).take(column.codes))
    numbers = column.as_numbers()
    array = numbers.array
    if numbers.kind != scalars.NUMBER:
        ticks = (array % 2**64).astype(np.uint64) if array.dtype == object else array
        words = ticks.astype(np.uint64) * np.uint64(numbers.scale)
    else:
        words = float_bits(array.astype(np.float64) if array.dtype == object else array)
        if array.dtype.kind in "iu" and array.itemsize == 8:  # a float drops a long ID's last bits
            long = abs(words.view(np.float64)) > 2**53
            words[long] ^= array[long].view(np.uint64) << np.uint64(53)
    if not (present := numbers.is_present()).all():
        words[~present] = _NULL
    return scramble(scramble(words, salt))


@dataclass(frozen=True, slots=True)
class Distinct:
    """The distinct rows of least hash, and their counts: `most` in each group, or in all."""

    keys: Keys
    cells: Array
    """Each row's group, above the bits of its hash."""
    counts: Array
    most: int
    bins: Array | None = None
    """For a sample of all groups together, each row's bin in each column."""

    @classmethod
    def of(
        cls,
        hashes: Array,
        weights: Array | None,
        grouping: Grouping,
        most: int,
        bins: list[Array] | None = None,
    ) -> "Distinct":
        cells = (hashes >> np.uint64(64 - _BITS)).view(np.int64)
        codes, apart = grouping.codes, grouping.codes is not None and bins is None
        sizes = grouping.sizes if apart else np.array([len(cells)])
        # Twice as many hashes as are wanted are enough, unless most rows are repeats.
        for limits in (np.minimum(2 * most / np.maximum(sizes, 1), 1), np.ones(len(sizes))):
            cuts = (limits * _ALL).astype(np.int64)
            chosen = (
                cells <= (cuts.take(codes) if apart and codes is not None else cuts[0])
            ).nonzero()[0]
            found = cells[chosen] if codes is None else cells[chosen] | codes[chosen] << _BITS
            kept, first, counts = _least(
                found, None if weights is None else weights[chosen], most, apart
            )
            held = np.bincount(kept >> _BITS, minlength=len(sizes)) if apart else len(kept)
            if ((held >= most) | (limits == 1)).all():
                break
        table = (
            None
            if bins is None
            else np.column_stack([x[chosen[first]].astype(np.uint16) for x in bins])
        )
        return cls(grouping.keys, kept, counts, most, table)

    @property
    def groups(self) -> Array:
        return self.cells >> _BITS

    def _moved(self, places: Array) -> Array:
        return np.asarray(places[self.groups] << _BITS | self.cells & _ALL)

    def _with(self, keys: Keys, cells: Array, counts: Array, bins: Array | None) -> "Distinct":
        cells, first, counts = _least(cells, counts, self.most, bins is None)
        return replace(
            self, keys=keys, cells=cells, counts=counts, bins=None if bins is None else bins[first]
        )

    def __add__(self, other: "Distinct") -> "Distinct":
        keys, both = union(self.keys, other.keys), (self, other)
        cells = np.concatenate([x._moved(find(x.keys, keys)) for x in both])
        bins = (
            None if self.bins is None or other.bins is None else np.vstack([self.bins, other.bins])
        )
        return self._with(keys, cells, np.concatenate([x.counts for x in both]), bins)

    def project(self, change: Callable[[Key], Key]) -> "Distinct":
        keys, places = rekey(self.keys, change)
        return self._with(keys, self._moved(places), self.counts, self.bins)

    def histogram(self) -> Histogram:
        rows = bincount(self.groups, self.counts, len(self.keys))
        again, once = (
            np.bincount(self.groups[x], minlength=len(self.keys))
            for x in (self.counts > 1, self.counts <= 1)
        )
        return Histogram(self.keys, REPEATS, np.column_stack([again, once, rows - again - once]))


def _least(
    cells: Array, weights: Array | None, most: int, apart: bool
) -> tuple[Array, Array, Array]:
    """The distinct cells of least hash, a place where each stands, and its rows."""
    cells, first, places = np.unique(cells, return_index=True, return_inverse=True)
    counts = bincount(places, weights, len(cells))
    if apart:
        groups = cells >> _BITS
        kept = np.arange(len(cells)) - groups.searchsorted(groups) < most
    else:
        hashes = np.unique(cells & _ALL)[:most]
        kept = cells & _ALL <= hashes.max(initial=0)
    return cells[kept], first[kept], counts[kept]
