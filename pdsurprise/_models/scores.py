"""The outlier scores of a column's entries, worked out only for those that may be the strangest."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Axis, Categories, Edges
from .._bins.density import Density, Grid, Pools
from .._bins.distribution import real_numbers
from .._bins.support import Support
from .._constants import FEW, HALF_ROW
from .._values.column import Column, Numbers, floats_or_nan
from .._values.kernels import Array
from .tails import NumberTails, bin_rarity, distribution_rarity, label_rarity

FAR = 1.0
"""Nats of remoteness. A value within them is ordinary enough to say what its partner should be."""
_LEAST_SAMPLE = 1000  # entries, which cost no more to score than the calls into numpy do


class Scored(NamedTuple):
    """Some entries, and the surprise of each."""

    entries: Array
    surprise: Array

    def top(self, n: int) -> "Scored":
        """The n greatest, in order. Of equals, the earlier comes first."""
        kept = np.arange(len(self.entries))
        if n < len(kept):
            kept = np.flatnonzero(self.surprise >= np.partition(self.surprise, -n)[-n])
        kept = kept[np.argsort(-self.surprise[kept], kind="stable")[:n]]
        return Scored(self.entries[kept], self.surprise[kept])


class OutlierScores(ABC):
    """The surprise of each of some entries, on demand."""

    usual_range = (math.nan, math.nan)
    """Only numbers have one."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def surprise(self, entries: Array) -> Array: ...

    @abstractmethod
    def remoteness(self, entries: Array) -> Array:
        """The part of their surprise that is due to their distance."""

    @abstractmethod
    def far_entries(self) -> Array: ...

    @abstractmethod
    def _may_exceed(self, cutoff: float, among: slice, sample: Scored) -> Array:
        """A mask that holds every entry whose surprise is above the cutoff, and few others."""

    def strangest(self, n: int) -> Scored:
        """Exactly the top n. A sample only tells which entries needn't be scored."""
        # About n x stride entries beat the sample's nth, so this stride balances the two.
        stride = len(self) // max(math.isqrt(n * len(self)), _LEAST_SAMPLE)
        sample = self._scored(np.arange(0, len(self), max(stride, 1)))
        best = sample.top(n)
        if len(sample.entries) == len(self):
            return best

        # To displace the sample's nth, an earlier entry must equal it, and a later one exceed it.
        cutoff = best.surprise[-1]
        split = best.entries[-1] + 1
        earlier = self._may_exceed(np.nextafter(cutoff, -np.inf), slice(split), sample)
        later = self._may_exceed(cutoff, slice(split, None), sample)
        return self._scored(np.flatnonzero(np.append(earlier, later))).top(n)

    def _scored(self, entries: Array) -> Scored:
        return Scored(entries, self.surprise(entries))


class CodedScores(OutlierScores):
    """Scores in a table by label, bin or distinct value. A code of -1 takes the last."""

    def __init__(self, codes: Array, surprise: Array, remoteness: Array | None = None) -> None:
        self._codes = codes
        self._surprise = surprise
        self._remoteness = np.zeros(len(surprise)) if remoteness is None else remoteness

    def __len__(self) -> int:
        return len(self._codes)

    def surprise(self, entries: Array) -> Array:
        return self._surprise.take(self._codes[entries])

    def remoteness(self, entries: Array) -> Array:
        return self._remoteness.take(self._codes[entries])

    def far_entries(self) -> Array:
        return np.flatnonzero((self._remoteness >= FAR).take(self._codes))

    def _may_exceed(self, cutoff: float, among: slice, sample: Scored) -> Array:
        return (self._surprise > cutoff).take(self._codes[among])


class _OrderedScores(OutlierScores):
    """Numbers whose surprise rises outward, so that two comparisons rule out most of them."""

    def __init__(self, numbers: Numbers, tails: NumberTails, null_surprise: float) -> None:
        self._numbers = numbers
        self._tails = tails
        self._null_surprise = null_surprise

    def __len__(self) -> int:
        return len(self._numbers)

    def surprise(self, entries: Array) -> Array:
        x = floats_or_nan(self._numbers.take(entries))
        with np.errstate(all="ignore"):
            surprise = self._tails.rarity(x) + self._tails.remoteness(x)
        return np.where(np.isnan(x), self._null_surprise, surprise)

    def remoteness(self, entries: Array) -> Array:
        with np.errstate(all="ignore"):
            return self._tails.remoteness(floats_or_nan(self._numbers.take(entries)))

    def far_entries(self) -> Array:
        x = floats_or_nan(self._numbers)
        unusual = np.flatnonzero((x < self._tails.low) | (x > self._tails.high))
        return np.asarray(unusual[self.remoteness(unusual) >= FAR])

    def _may_exceed(self, cutoff: float, among: slice, sample: Scored) -> Array:
        numbers = self._numbers.take(among)
        within = self._numbers.take(sample.entries[sample.surprise <= cutoff])
        bounds = within.array[within.is_present()]
        if len(bounds):
            is_outside = (numbers.array < bounds.min()) | (numbers.array > bounds.max())
        else:
            is_outside = np.ones(len(numbers), dtype=bool)
        if self._null_surprise > cutoff:
            return np.asarray(is_outside | ~numbers.is_present())
        return np.asarray(is_outside & numbers.is_present())


def score_column(column: Column, axis: Axis, counts: Array, density: Density) -> OutlierScores:
    """Under a reference's `counts`: rows or, of a distribution or a table, probabilities."""
    total = counts.sum()
    is_exact = total <= 1.5 and isinstance(axis, Support | Categories)
    unseen_rows = 0.0 if is_exact else HALF_ROW
    with np.errstate(all="ignore"):  # shares may be 0
        null_surprise = np.log(total / (counts[axis.missing] or unseen_rows))
        if isinstance(axis, Edges) and isinstance(density, Grid):
            return score_numbers(axis.numbers(column), density, null_surprise)

        if isinstance(axis, Support):
            codes, distinct = pd.factorize(floats_or_nan(real_numbers(column)))
            surprise = distribution_rarity(distinct, axis.distribution)
        elif not counts[: axis.missing].any():  # after only nulls, every value is new
            codes = np.where(column.is_present(), 0, -1)
            surprise = np.log([total / unseen_rows])
        elif isinstance(axis, Categories) and isinstance(density, Pools):
            labels = axis.as_labels(column)
            codes = labels.codes
            surprise = label_rarity(axis, counts, density, unseen_rows)[axis.places(labels.labels)]
        else:
            codes = axis.index(column)
            surprise = bin_rarity(axis, counts, unseen_rows)
    return CodedScores(codes, np.append(surprise, null_surprise))


def score_numbers(
    numbers: Numbers, grid: Grid, null_surprise: float, least_scale: float = 0
) -> OutlierScores:
    if not (grid.edges or grid.finite_atoms()):  # infinities alone have no tails
        return CodedScores(np.where(numbers.is_present(), 0, -1), np.array([0, null_surprise]))

    scores: OutlierScores
    with np.errstate(all="ignore"):  # distances may lie beyond the largest float
        tails = NumberTails(grid, least_scale)
        if tails.rises_outward:
            scores = _OrderedScores(numbers, tails, null_surprise)
        else:
            codes, distinct = pd.factorize(floats_or_nan(numbers), size_hint=FEW)
            remoteness = tails.remoteness(distinct)
            surprise = np.append(tails.rarity(distinct) + remoteness, null_surprise)
            codes = codes.astype(np.min_scalar_type(-len(surprise)))
            scores = CodedScores(codes, surprise, np.append(remoteness, 0))
    scores.usual_range = tails.low, tails.high
    return scores
