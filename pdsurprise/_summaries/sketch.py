"""The distribution of some numbers, in buckets that need no edges and that add exactly.

The bits of a float, read as an integer, are in the order of the floats. Dropping the last `shift`
bits of those keys makes buckets of the same relative width everywhere, each of which lies inside
one bucket of any greater shift. This is the idea of UDDSketch, and of OpenTelemetry's exponential
histogram.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._values.kernels import Array, rows_at_rank, starts_of_runs

INFINITY = 0x7FF0 << 48
"""The key of inf."""
_SIGN = np.int64(-(2**63))
_POWERS = np.uint64(1) << np.arange(64, dtype=np.uint64)


def to_keys(values: Array, out: Array | None = None, scratch: Array | None = None) -> Array:
    """Integers in the order of these floats, none of which is NaN. That of 0 is 0."""
    bits = np.ascontiguousarray(values, dtype=np.float64).view(np.int64)
    keys: Array = np.bitwise_and(bits, ~_SIGN, out=out)
    # Each sign is -1 or 0, with which these steps negate the keys of the negative floats.
    signs = np.right_shift(bits, 63, out=scratch)
    keys ^= signs
    keys -= signs
    return keys


def to_values(keys: Array) -> Array:
    bits: Array = np.abs(keys) | (keys & _SIGN)
    return bits.view(np.float64)


def bucket_tops(keys: Array, shifts: Array | int) -> Array:
    """The greatest key of each one's bucket. Buckets are right-closed, as bins are."""
    last = (keys - 1) | (np.left_shift(1, shifts, dtype=np.int64) - 1)
    return np.where(abs(keys) == INFINITY, keys, np.minimum(last, INFINITY - 2) + 1)


def tops_of_numbered(numbers: Array, shifts: Array | int) -> Array:
    """The greatest key of each bucket, from its number: `(key - 1) >> shift` for any key in it."""
    last = ~(~numbers << shifts)  # shifts ones in
    return np.asarray(np.minimum(last, INFINITY - 2) + 1)


def least_shift(keys: Array, most: int) -> int:
    """The least that leaves these ascending keys in at most so many buckets."""
    # Two neighbours stay apart until their highest differing bit is dropped. So the gaps that may
    # stay are simply the greatest.
    differences = ((keys[1:] - 1) ^ (keys[:-1] - 1)).view(np.uint64)
    return rows_at_rank(differences, most - 1).bit_length()


def sums_between(counts: Array, bounds: Array) -> Array:
    """Of whole numbers, from each bound to the next. This is faster than `np.bincount`."""
    upto = np.zeros(len(counts) + 1, np.int64)
    counts.cumsum(out=upto[1:])
    at_bounds = upto.take(bounds)
    return at_bounds[1:] - at_bounds[:-1]


@dataclass(eq=False)
class Sketch:
    """Rows by segment and bucket, in that order. A bucket of shift 0 is one exact value."""

    segments: Array
    tops: Array
    """The greatest key of each bucket."""
    shifts: Array
    counts: Array

    @classmethod
    def of(cls, segments: Array, tops: Array, shifts: Array, counts: Array) -> "Sketch":
        """From buckets in any order, some of which may be the same."""
        sketch = cls(segments, tops, shifts, counts)
        # They are mostly in order, and looking costs a tenth of sorting.
        in_order = shifts[1:] >= shifts[:-1]
        for column in (tops, segments):
            in_order &= column[1:] == column[:-1]
            in_order |= column[1:] > column[:-1]
        if not in_order.all():
            sketch = sketch.take(np.lexsort((shifts, tops, segments)))
        return sketch.merged()

    @classmethod
    def end_to_end(cls, parts: Sequence["Sketch"]) -> "Sketch":
        """Their buckets as they come, which the caller must put in order."""
        return cls(
            np.concatenate([part.segments for part in parts]),
            np.concatenate([part.tops for part in parts]),
            np.concatenate([part.shifts for part in parts]),
            np.concatenate([part.counts for part in parts]),
        )

    @classmethod
    def join(cls, parts: Sequence["Sketch"]) -> "Sketch":
        every = cls.end_to_end(parts)
        return cls.of(every.segments, every.tops, every.shifts, every.counts)

    def with_exact(self, exact: "Sketch") -> "Sketch":
        """`join` for buckets and a few exact values, which are put in place without sorting."""
        # numpy orders complex numbers by their real part, and then by their imaginary one.
        ours, theirs = self.segments.astype(complex), exact.segments.astype(complex)
        ours.imag, theirs.imag = self.highs, exact.highs
        places = ours.searchsorted(theirs)
        return Sketch(
            np.insert(self.segments, places, exact.segments),
            np.insert(self.tops, places, exact.tops),
            np.insert(self.shifts, places, exact.shifts),
            np.insert(self.counts, places, exact.counts),
        )

    @classmethod
    def exact(cls, values: Array, rows: Array) -> "Sketch":
        """One segment of these values, which are in order."""
        size = len(values)
        return cls(np.zeros(size, np.intp), to_keys(values), np.zeros(size, np.int8), rows)

    def __len__(self) -> int:
        return len(self.tops)

    def take(self, chosen: Array | slice) -> "Sketch":
        if not isinstance(chosen, slice) and chosen.dtype == bool:
            chosen = chosen.nonzero()[0]  # once, and not for each field
            if len(chosen) == len(self):
                return self
        return Sketch(
            self.segments[chosen], self.tops[chosen], self.shifts[chosen], self.counts[chosen]
        )

    def merged(self) -> "Sketch":
        """Equal neighbours as one bucket."""
        starts = starts_of_runs(self.segments, self.tops, self.shifts)
        if len(starts) == len(self):
            return self
        return replace(self.take(starts), counts=np.add.reduceat(self.counts, starts))

    def in_segments(self, places: Array) -> "Sketch":
        """With each segment moved to its new place. Those that get the same place add up."""
        return Sketch.of(places[self.segments], self.tops, self.shifts, self.counts)

    def pooled(self) -> "Sketch":
        """All the segments as one."""
        if not self.segments[-1:].any():
            return self
        return Sketch.of(np.zeros_like(self.segments), self.tops, self.shifts, self.counts)

    def coarsened(self, shifts: Array | int) -> "Sketch":
        """Each bucket widened to at least its shift."""
        shifts = np.maximum(self.shifts, shifts)
        return Sketch.of(self.segments, bucket_tops(self.tops, shifts), shifts, self.counts)

    @property
    def highs(self) -> Array:
        """The greatest value of each bucket."""
        return to_values(self.tops)

    @property
    def bottoms(self) -> Array:
        """The key just under each bucket."""
        shifts = self.shifts.astype(np.int64)  # once, and not in each step
        return np.asarray(np.maximum((self.tops - 1) >> shifts << shifts, -INFINITY))

    @property
    def lows(self) -> Array:
        """The value just under each bucket."""
        return to_values(self.bottoms)

    def bounds(self, segments: int) -> Array:
        """Where each segment's buckets start, and where the last one's stop."""
        return self.segments.searchsorted(np.arange(segments + 1))

    def least_shifts(self, most: Array) -> Array:
        """For each segment, the least shift that leaves it at most so many buckets."""
        if len(most) == 1:
            return np.array([least_shift(self.tops, most[0])])
        differences = ((self.tops[1:] - 1) ^ (self.tops[:-1] - 1)).view(np.uint64)
        bits = _POWERS.searchsorted(differences, "right")
        together = self.segments[1:] == self.segments[:-1]
        cells = (self.segments[1:] * 65 + bits)[together]
        gaps = np.bincount(cells, minlength=len(most) * 65).reshape(-1, 65)
        gaps_left = gaps.sum(axis=1, keepdims=True) - gaps.cumsum(axis=1)
        return np.asarray((gaps_left < most[:, np.newaxis]).argmax(axis=1))

    def quantiles(self, shares: Sequence[float]) -> Array:
        """The tops of the buckets at these shares of all the rows, as values."""
        whole = self.pooled()
        upto = whole.counts.cumsum()
        return np.asarray(whole.highs[upto.searchsorted(np.multiply(shares, upto[-1]))])

    def with_whole_numbers(self) -> "Sketch":
        """If all the values are whole, a bucket that holds one whole number is that number."""
        highs = np.floor(self.highs)
        single = (self.shifts > 0) & (np.floor(self.lows) + 1 == highs) & (abs(highs) < 2**53)
        if not single.any():
            return self
        tops = self.tops.copy()
        tops[single] = to_keys(highs[single])
        return Sketch.of(self.segments, tops, self.shifts * ~single, self.counts)
