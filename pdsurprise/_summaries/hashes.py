"""What a summary keeps of the least hashes of its rows or values: repeats, and a fingerprint."""

from typing import NamedTuple

import numpy as np

from .._bins.distinct import LeastHashes
from .._values.kernels import Array


class Repeats(NamedTuple):
    """Of some distinct rows or values, those that come again and once, and all their repeats."""

    again: int
    once: int
    repeats: int

    @classmethod
    def of(cls, distinct: LeastHashes) -> "Repeats":
        counts = distinct.counts
        again = int(np.count_nonzero(counts > 1))
        return cls(again, len(counts) - again, int(counts.sum()) - len(counts))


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
        return self.hashes >> (shift - self.shift)
