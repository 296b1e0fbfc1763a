"""Many short arrays end to end, so that one call into numpy serves them all."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from .._values.kernels import Array


class Ragged:
    """Rows of different lengths: `values` holds one after the other, and `sizes` their lengths."""

    def __init__(self, values: Array, sizes: Array) -> None:
        self.values = values
        self.sizes = sizes

    @cached_property
    def starts(self) -> Array:
        return np.asarray(self.sizes.cumsum() - self.sizes)

    @cached_property
    def rows(self) -> Array:
        """The row of each value."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @cached_property
    def places(self) -> Array:
        """The place of each value in its row."""
        return np.arange(len(self.values)) - self.starts.repeat(self.sizes)

    def sums(self) -> Array:
        """Of each row, as floats, which can't wrap around as integers do."""
        sums = np.zeros(len(self.sizes))
        held = self.sizes > 0
        sums[held] = np.add.reduceat(self.values, self.starts[held], dtype=float)
        return sums

    def running_sums(self) -> Array:
        """Starting afresh in each row."""
        upto = np.zeros(len(self.values) + 1, self.values.dtype)
        self.values.cumsum(out=upto[1:])
        return np.asarray(upto[1:] - upto[self.starts].repeat(self.sizes))

    def cut(self, sizes: Array) -> tuple["Ragged", "Ragged"]:
        """The first so many values of each row, and the rest."""
        rest = self.sizes - sizes
        runs = np.column_stack([sizes, rest]).ravel()
        is_first = (np.arange(len(runs)) % 2 == 0).repeat(runs)
        return Ragged(self.values[is_first], sizes), Ragged(self.values[~is_first], rest)

    def split(self) -> list[Array]:
        """Each row as an array."""
        return [self.values[row] for row in self.slices()]

    def slices(self) -> list[slice]:
        """Where each row lies in `values`."""
        return [slice(start, stop) for start, stop in pairwise([0, *self.sizes.cumsum().tolist()])]
