"""What is kept of a column of numbers or times."""

from dataclasses import dataclass, replace

import numpy as np

from .._bins.auxiliary import local_hours
from .._constants import (
    BUCKETS,
    FEW,
    KEPT_ROWS,
    POINT,
    PUBLIC_BITS,
    REPEATED_ROWS,
    VALUES_A_BUCKET,
)
from .._values import scalars
from .._values.column import Numbers
from .._values.kernels import Array, are_among, bincount, with_scratch
from .sketch import INFINITY, Sketch
from .sketching import bounded, sketch_of

PUBLIC_SHIFT = 52 - PUBLIC_BITS
_SUM_BITS = 32  # sums of floats depend on their order, but not in these first bits
_TIE_BITS = 8  # beyond those, which still lie above the errors of adding
_SECOND = scalars.NANOSECONDS["s"]


@dataclass(slots=True, eq=False)
class NumberSummary:
    """The values that aren't null. Their least and greatest, and their signs, are in the sketch."""

    kind: str
    sketch: Sketch
    sums: Array
    """Of each segment's finite values; NaN if no float holds it."""
    fractions: int
    """The rows that aren't whole numbers."""
    tens: int
    """The rows that are multiples of ten."""
    at_greatest: int
    commonest_hidden: int = 0
    """The rows of the commonest value that the sketch holds only in a bucket."""
    zone: str | None = None
    hours: Array | None = None
    """For time stamps, the rows in each hour of the day."""
    is_detailed: bool = True
    """Whether it is as made from the rows, and not yet reduced for storage."""

    @classmethod
    def of(cls, numbers: Numbers, segments: Array | None = None, count: int = 1) -> "NumberSummary":
        """From what `in_order` gave, with its entries in `count` segments. It must hold a value."""
        weights = numbers.weights
        values = numbers.array.astype(np.float64, copy=False)
        if numbers.scale != 1:
            values = values * numbers.scale

        fractions, tens = _fractions_and_tens(values, weights)
        hours = None
        if numbers.kind in (scalars.TIMESTAMP, scalars.INSTANT):
            hours = bincount(local_hours(numbers, numbers.zone) % 24, weights, 24)
        sketch = sketch_of(values, weights, segments)
        exact = sketch.take(sketch.shifts == 0)
        if (abs(exact.tops) == INFINITY).any():
            values = np.where(np.isinf(values), 0, values)
        with np.errstate(over="ignore", invalid="ignore"):
            amounts = values if weights is None else values * weights
            sums = (
                amounts.sum(keepdims=True)
                if segments is None
                else np.bincount(segments, amounts, count)
            )
        return cls(
            numbers.kind,
            sketch,
            sums,
            fractions,
            tens,
            at_greatest=int(exact.counts[exact.tops == exact.tops.max()].sum()),
            zone=numbers.zone,
            hours=hours,
        )

    @property
    def is_whole(self) -> bool:
        return not self.fractions

    @property
    def greatest(self) -> float:
        """Exact in memory. Once stored, it is rounded up to its bucket's end."""
        exact = self.sketch.highs[self.sketch.shifts == 0]
        return float(exact.max() if self.is_detailed else self.sketch.highs.max())

    def in_segments(self, places: Array, count: int) -> "NumberSummary":
        with np.errstate(invalid="ignore"):
            sums = np.bincount(places, self.sums, count)
        return replace(self, sketch=self.sketch.in_segments(places), sums=sums)

    def __add__(self, other: "NumberSummary") -> "NumberSummary":
        greatest = max(self.greatest, other.greatest)
        with np.errstate(over="ignore", invalid="ignore"):
            sums = self.sums + other.sums
        return replace(
            self,
            sketch=bounded(Sketch.join([self.sketch, other.sketch])),
            sums=sums,
            fractions=self.fractions + other.fractions,
            tens=self.tens + other.tens,
            at_greatest=sum(x.at_greatest for x in (self, other) if x.greatest == greatest),
            hours=None if self.hours is None else self.hours + other.hours,
        )

    def for_storage(self) -> "NumberSummary":
        """With few buckets, and with no value in full that may be somebody's own."""
        whole = self.sketch.pooled()
        public = whole.tops[_is_public(whole)]
        is_named = (self.sketch.shifts == 0) & are_among(self.sketch.tops, public)
        rest = self.sketch.take(~is_named)
        hidden = rest.pooled()

        # No segment is coarser than the whole, so that the segments add up to that.
        shifts = _stored_shifts(hidden, 1)
        if len(self.sums) > 1:
            shifts = np.minimum(_stored_shifts(rest, len(self.sums)), shifts)
        shifts = np.where(is_named, 0, shifts[self.sketch.segments])
        sketch = self.sketch.coarsened(shifts.astype(np.int8))

        # Beyond EXACT_VALUES, a value with fewer rows than this may have been missed in a piece.
        commonest = int(hidden.counts[hidden.shifts == 0].max(initial=0))
        if commonest < whole.counts.sum() * POINT / 2:
            commonest = 0
        distinct = np.bincount(self.sketch.segments, minlength=len(self.sums))
        sums = _rounded_sums(self.sums, sketch, distinct)
        return replace(
            self, sketch=sketch, sums=sums, commonest_hidden=commonest, is_detailed=False
        )


def _fractions_and_tens(values: Array, weights: Array | None) -> tuple[int, int]:
    """The rows that aren't whole numbers, and those that are multiples of ten."""

    def rows(block: slice, is_chosen: Array) -> int:
        return int(np.count_nonzero(is_chosen) if weights is None else weights[block] @ is_chosen)

    whole = tens = 0
    for block, floors, tenths in with_scratch(len(values), np.float64):
        is_whole = np.floor(values[block], out=floors) == values[block]
        if is_whole.any():
            whole += rows(block, is_whole)
            np.divide(values[block], 10, out=tenths)
            tens += rows(block, is_whole & (np.floor(tenths, out=floors) == tenths))
    return (len(values) if weights is None else int(weights.sum())) - whole, tens


def _is_public(whole: Sketch) -> Array:
    """The values that are stored in full: common ones, short ones among few, 0 and infinities."""
    values, counts = whole.highs, whole.counts
    is_few = len(whole) <= FEW
    public = counts >= max(KEPT_ROWS, 0 if is_few else POINT * counts.sum())
    if is_few:
        public |= [scalars.to_public_digits(value) == value for value in values.tolist()]
    # A float this large may be a rounded integer, unless it is a time on the second.
    is_large = (abs(values) >= 2**53) & np.isfinite(values)
    public[is_large] &= values[is_large] % _SECOND == 0
    public |= (whole.tops == 0) | (abs(whole.tops) == INFINITY)
    return np.asarray(public & (whole.shifts == 0))


def _stored_shifts(sketch: Sketch, segments: int) -> Array:
    """At most BUCKETS a segment, and finer than PUBLIC_BITS only if each holds several values."""
    shifts = sketch.least_shifts(np.full(segments, BUCKETS))
    crowds = np.bincount(sketch.segments, minlength=segments) // VALUES_A_BUCKET
    private = np.where(crowds > 1, sketch.least_shifts(np.maximum(crowds, 1)), PUBLIC_SHIFT)
    return np.asarray(np.maximum(shifts, private.clip(1, PUBLIC_SHIFT)))


def _sum_bits(distinct: Array) -> Array:
    return np.where(distinct < REPEATED_ROWS, PUBLIC_BITS, _SUM_BITS)


def sum_error(magnitudes: Array, distinct: Array) -> Array:
    """How far a stored sum may be off, given at least that of its values' sizes."""
    return np.asarray(np.ldexp(magnitudes, 1 - _sum_bits(distinct)))


def _rounded_sums(sums: Array, sketch: Sketch, distinct: Array) -> Array:
    """Rounded so that the order of adding doesn't show, and a few values' sum hides them."""
    with np.errstate(over="ignore", invalid="ignore"):
        sizes = np.where(abs(sketch.tops) == INFINITY, 0, abs(sketch.highs)) * sketch.counts
        magnitudes = np.bincount(sketch.segments, sizes, len(sums))
        scale = _sum_bits(distinct) - np.frexp(magnitudes)[1]
        # A sum of cents may lie exactly halfway, where the least error would decide. So errors are
        # rounded off first.
        finer = np.rint(np.ldexp(sums, scale + _TIE_BITS))
        rounded = np.ldexp(np.rint(np.ldexp(finer, -_TIE_BITS)), -scale) + 0.0
    return np.where(np.isfinite(magnitudes) & np.isfinite(rounded), rounded, np.nan)
