"""A column without its dtype: numbers on a line, or labels, and its nulls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from .._arrays.kernels import Array, count_codes
from . import scalars
from .scalars import BOOLEAN, MIXED, NUMBER, Number


@dataclass(slots=True)
class Numbers:
    """Values on a line. The arrays may be the user's own, so nothing writes to them."""

    kind: str
    array: Array
    """One entry a row, or one for each of `weights`. In floats, NaN is a null."""
    valid: Array | None = None
    """Which rows of integers are not null, if some are."""
    scale: int = 1
    """What 1 in `array` is worth: nanoseconds in a tick, for times."""
    zone: str | None = None
    weights: Array | None = None
    nulls: float = 0
    """The weight of the nulls, which only a column with `weights` keeps outside `array`."""

    @property
    def rows(self) -> float:
        if self.weights is None:
            return len(self.array)
        total: float = self.weights.sum().item()
        return total + self.nulls

    def countable(self) -> Array:
        """The values for a kernel: no nulls but NaN, which kernels pass over."""
        return self.array if self.valid is None else self.array.compress(self.valid)

    def is_present(self) -> Array:
        if self.array.dtype.kind == "f":
            return np.asarray(~np.isnan(self.array))
        return np.ones(len(self.array), dtype=bool) if self.valid is None else self.valid

    def present(self) -> Array:
        is_present = self.is_present()
        return self.array if is_present.all() else self.array.compress(is_present)

    def example(self) -> Any:
        """A value, or None if there are only nulls."""
        first = self.present()[:1].tolist()
        return scalars.from_number(first[0] * self.scale, self.kind, self.zone) if first else None

    def is_whole(self) -> bool:
        """Whether these are plain numbers and every finite one is whole."""
        if self.kind != NUMBER or self.array.dtype.kind in "iu":
            return self.kind == NUMBER
        present = self.present().astype(np.float64, copy=False)
        return bool((np.floor(present) == present).all())

    def as_numbers(self) -> "Numbers":
        return self

    def as_labels(self) -> "Labels":
        codes, distinct = pd.factorize(self.present())
        labels = distinct.tolist()
        if self.kind != NUMBER or distinct.dtype.kind == "f":
            labels = [scalars.from_number(x * self.scale, self.kind, self.zone) for x in labels]
        codes = self.expand(codes, -1)
        return Labels.of_codes(self.kind if labels else None, labels, codes)

    def expand(self, results: Array, null: float) -> Array:
        """One result a row, from a result for each of `present()` and one for nulls."""
        if len(results) == len(self.array):
            return results
        rows = np.full(len(self.array), null, dtype=results.dtype)
        rows[self.is_present()] = results
        return rows

    def without_nulls(self) -> "Numbers":
        return replace(self, array=self.present(), valid=None, nulls=0)

    def split(self, order: Array, bounds: Sequence[int]) -> Iterator["Numbers"]:
        """The groups of rows that lie between the bounds, once the rows are in this order."""
        array = self.array.take(order)
        valid = None if self.valid is None else self.valid.take(order)
        for start, stop in pairwise(bounds):
            part = None if valid is None else valid[start:stop]
            yield Numbers(self.kind, array[start:stop], part, self.scale, self.zone)


@dataclass(slots=True)
class Labels:
    """Distinct canonical values, each held by at least one row, and their counts."""

    kind: str | None
    labels: list[Any]
    counts: Array
    nulls: float = 0
    codes: Array | None = None
    """Each row's place in `labels`, and -1 for a null. Kept only where rows matter."""
    categorical: bool = False
    """Whether the user's dtype declares these to be labels, even if they are numbers."""

    @classmethod
    def of_codes(cls, kind: str | None, labels: list[Any], codes: Array) -> "Labels":
        counts = count_codes(codes, len(labels))
        return cls(kind, labels, counts[1:], int(counts[0]), codes)

    @property
    def rows(self) -> float:
        total: float = self.counts.sum().item()
        return total + self.nulls

    def example(self) -> Any:
        """A value, text for choice, or None if there are only nulls."""
        words = (label for label in self.labels if isinstance(label, str))
        return next(words, self.labels[0] if self.labels else None)

    def as_labels(self) -> "Labels":
        return self

    def as_numbers(self) -> Numbers:
        """The labels, in their order, as weighted numbers. Their kind must have an order."""
        kind = NUMBER if self.kind in (None, BOOLEAN) else str(self.kind)
        zone = scalars.zone_name(getattr(self.example(), "tzinfo", None))
        array = exact_array([scalars.to_number(label) for label in self.labels])
        return Numbers(kind, array, zone=zone, weights=self.counts, nulls=self.nulls)

    def expand(self, results: Array, null: float) -> Array:
        """One result a row, from a result for each label and one for nulls."""
        assert self.codes is not None
        return np.append(results, null).take(self.codes)

    def split(self, order: Array, bounds: Sequence[int]) -> Iterator["Labels"]:
        """The groups of rows that lie between the bounds, once the rows are in this order."""
        assert self.codes is not None
        codes = self.codes.take(order)
        for start, stop in pairwise(bounds):
            used, part = compact(codes[start:stop], len(self.labels))
            labels = [self.labels[code] for code in used.tolist()]
            kind = self.kind
            if kind in (MIXED, NUMBER) or not labels:
                kind = scalars.common_kind(map(scalars.kind_of, labels))
            values = Labels.of_codes(kind, labels, part)
            values.categorical = self.categorical
            yield values

    def without_nulls(self) -> "Labels":
        codes = None if self.codes is None else self.codes[self.codes >= 0]
        return replace(self, nulls=0, codes=codes)


Values = Numbers | Labels


def compact(codes: Array, size: int) -> tuple[Array, Array]:
    """The codes in use, and the rows coded by their place among those."""
    if size > 8 * len(codes):  # a table of every label would cost more than sorting the rows
        used, part = np.unique(np.append(codes, -1), return_inverse=True)
        return used[1:], part[:-1] - 1
    seen = np.zeros(size + 1, dtype=bool)
    seen[codes] = True
    place = seen.cumsum() - 1
    place[-1] = -1
    return seen[:-1].nonzero()[0], place.take(codes)


def exact_array(numbers: Sequence[Number]) -> Array:
    """The numbers in the fastest array that rounds none of them."""
    if all(isinstance(number, int) for number in numbers):
        if not numbers or (min(numbers) >= -(2**63) and max(numbers) < 2**63):
            return np.array(numbers, dtype=np.int64)
    elif all(float(number) == number for number in numbers):
        return np.array(numbers, dtype=np.float64)
    return np.array(numbers, dtype=object)


def is_numeric(values: Values) -> bool:
    """Whether a reference with these values is binned as numbers by default."""
    if isinstance(values, Numbers):
        return True
    return not values.categorical and values.kind != BOOLEAN and scalars.has_order(values.kind)
