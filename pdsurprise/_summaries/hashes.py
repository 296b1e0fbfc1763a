"""The least of some hashes: a sample of distinct rows or values, in any order or pieces."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._bins.distinct import hash_column
from .._constants import FINGERPRINT_BITS, FINGERPRINT_ROWS, SKETCH_ROWS
from .._values.column import Column
from .._values.kernels import Array, starts_of_runs


def hash_values(name: Hashable, column: Column) -> Array:
    """A word for each entry. A null's is 0, so that a column of nulls is as good as none."""
    return hash_column(name, column, null_is_zero=True)


class Repeats(NamedTuple):
    """Of some distinct rows or values, those that come again and once, and all their repeats."""

    again: int
    once: int
    repeats: int


class Fingerprint(NamedTuple):
    """The first bits of the least hashes of some rows or labels, which tell if two sets overlap.

    They are too few to tell which row or label one stands for.
    """

    shift: int
    hashes: Array

    @classmethod
    def of(cls, least: Array, bits: int) -> "Fingerprint":
        shift = max(int(least.max(initial=0)).bit_length() - bits, 0)
        return cls(shift, (least.astype(np.uint64) >> np.uint64(shift)).astype(np.int64))

    def at(self, shift: int) -> Array:
        """Its hashes with more of their last bits dropped."""
        return np.asarray(self.hashes >> (shift - self.shift))


@dataclass(frozen=True, slots=True, eq=False)
class LeastHashes:
    hashes: Array
    counts: Array
    places: Array
    """Where each was found, among the hashes that this was made from."""

    @classmethod
    def of(cls, hashes: Array, weights: Array | None) -> "LeastHashes":
        # Twice as many as are wanted are enough, unless most of them are repeats.
        share = 2 * SKETCH_ROWS / max(len(hashes), 1)
        while share < 1:
            chosen = (hashes < np.uint64(share * 2**64)).nonzero()[0]
            found = cls._of_all(hashes[chosen], None if weights is None else weights[chosen])
            if len(found.hashes) == SKETCH_ROWS:
                return cls(found.hashes, found.counts, chosen[found.places])
            share *= 2 * SKETCH_ROWS / max(len(found.hashes), 1)
        return cls._of_all(hashes, weights)

    @classmethod
    def _of_all(cls, hashes: Array, weights: Array | None) -> "LeastHashes":
        order = hashes.argsort()
        starts = starts_of_runs(hashes[order])
        rows = np.ones(len(order), np.int64) if weights is None else weights[order]
        places = order[starts[:SKETCH_ROWS]]
        return cls(hashes[places], np.add.reduceat(rows, starts)[:SKETCH_ROWS], places)

    def __add__(self, other: "LeastHashes") -> "LeastHashes":
        hashes = np.append(self.hashes, other.hashes)
        return self._of_all(hashes, np.append(self.counts, other.counts))

    def repeats(self) -> Repeats:
        again = int(np.count_nonzero(self.counts > 1))
        return Repeats(again, len(self.counts) - again, int(self.counts.sum()) - len(self.counts))

    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.hashes[:FINGERPRINT_ROWS], FINGERPRINT_BITS)
