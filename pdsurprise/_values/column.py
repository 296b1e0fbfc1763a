"""A column without its dtype: numbers on a line, or labels, with nulls.

A column is a run of entries. Each is one row or, given `weights`, that many rows: a table of counts
is a column with one entry for each value. The arrays may be the user's, so nothing writes to them.
"""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from .._constants import FEW
from . import scalars
from .kernels import Array, bincount, compact, count_codes
from .scalars import BOOLEAN, MIXED, NUMBER, Number


@dataclass(slots=True)
class Numbers:
    """Numbers, durations or points in time."""

    kind: str
    array: Array
    """In floats, NaN is a null."""
    valid: Array | None = None
    """Which entries of integers are not null, if some are."""
    scale: int = 1
    """What 1 in `array` is worth: nanoseconds in a tick, for times."""
    zone: str | None = None
    weights: Array | None = None

    def __len__(self) -> int:
        return len(self.array)

    def is_present(self) -> Array:
        if self.array.dtype.kind == "f":
            return ~np.isnan(self.array)
        if self.valid is None:
            return np.ones(len(self.array), dtype=bool)
        return self.valid

    def countable(self) -> Array:
        """The values for a kernel: no nulls but NaN, which kernels pass over."""
        return self.array if self.valid is None else self.array.compress(self.valid)

    def example(self) -> Any:
        """A value, or None if there are only nulls."""
        first = without_nulls(self).array[:1].tolist()
        if not first:
            return None
        return scalars.from_number(first[0] * self.scale, self.kind, self.zone)

    def is_whole(self) -> bool:
        """Whether these are plain numbers and every finite one is whole."""
        if self.kind != NUMBER:
            return False
        if self.array.dtype.kind in "iu":
            return True
        floats = self.countable().astype(np.float64, copy=False)
        return not (np.floor(floats) < floats).any()

    def take(self, entries: Array | slice) -> "Numbers":
        valid = None if self.valid is None else self.valid[entries]
        weights = None if self.weights is None else self.weights[entries]
        return Numbers(self.kind, self.array[entries], valid, self.scale, self.zone, weights)

    def as_numbers(self) -> "Numbers":
        return self

    def as_labels(self) -> "Labels":
        codes, distinct = pd.factorize(self.countable(), size_hint=FEW)  # a small table is faster
        labels = distinct.tolist()
        if self.kind != NUMBER:
            labels = [scalars.from_number(x * self.scale, self.kind, self.zone) for x in labels]
        elif distinct.dtype.kind == "f":  # integers and fractions are canonical already
            for at in (np.floor(distinct) == distinct).nonzero()[0].tolist():
                labels[at] = scalars.canonical(labels[at])
        if self.valid is not None:
            codes = spread(codes, self.valid, -1)
        return Labels(self.kind if labels else None, labels, codes, self.weights)


@dataclass(slots=True)
class Labels:
    """Distinct canonical values, and which of them each entry holds."""

    kind: str | None
    labels: list[Any]
    codes: Array
    """Each entry's place in `labels`, and -1 for a null."""
    weights: Array | None = None
    categorical: bool = False
    """Whether the user's dtype declares these to be labels, even if they are numbers."""
    _hashes: Array | None = field(default=None, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.codes)

    def counts(self) -> Array:
        """The rows of the nulls, and then of each label."""
        if self.weights is None:
            return count_codes(self.codes, len(self.labels))
        return bincount(self.codes + 1, self.weights, len(self.labels) + 1)

    def as_table(self) -> "Labels":
        """An entry for the nulls and one for each label, weighing their rows."""
        return Labels(self.kind, self.labels, np.arange(-1, len(self.labels)), self.counts())

    def counter(self) -> Counter[Any]:
        return Counter(dict(zip(self.labels, self.counts()[1:].tolist(), strict=True)))

    def hashes(self) -> Array:
        if self._hashes is None:
            self._hashes = checksums(self.labels, self.kind)
        return self._hashes

    def each_once(self) -> "Labels":
        """An entry for each label."""
        once = Labels(self.kind, self.labels, np.arange(len(self.labels)))
        once._hashes = self._hashes
        return once

    def is_present(self) -> Array:
        return self.codes >= 0

    def example(self) -> Any:
        """A value, text for choice, or None if there are only nulls."""
        words = (label for label in self.labels if isinstance(label, str))
        return next(words, self.labels[0] if self.labels else None)

    def spread(self, by_label: Array, null: float) -> Array:
        """A result for each entry, from one for each label and one for nulls."""
        return np.concatenate([by_label, [null]]).take(self.codes)  # a null's -1 takes the last

    def take(self, entries: Array | slice) -> "Labels":
        """Some entries, with only the labels that they hold."""
        used, codes = compact(self.codes[entries], len(self.labels))
        kind = self.kind
        labels = self.labels
        if len(used) < len(labels):
            labels = [labels[code] for code in used.tolist()]
            if kind == MIXED or not labels:  # those that are left may be of one kind, or none
                kind = scalars.common_kind(map(scalars.kind_of, labels))
        weights = None if self.weights is None else self.weights[entries]
        some = Labels(kind, labels, codes, weights, self.categorical)
        some._hashes = None if self._hashes is None else self._hashes[used]
        return some

    def as_labels(self) -> "Labels":
        return self

    def as_numbers(self) -> Numbers:
        """The same entries as numbers. Their kind must have an order."""
        kind = NUMBER if self.kind in (None, BOOLEAN) else str(self.kind)
        zone = scalars.zone_of(self.labels) if kind == scalars.INSTANT else None
        by_label = exact_array([scalars.to_number(label) for label in self.labels])
        if by_label.dtype.kind == "f":
            null = np.nan
            valid = None
        else:  # integers have no NaN, so a mask tells their nulls
            null = 0
            valid = self.is_present()
        array = np.append(by_label, np.full(1, null, by_label.dtype)).take(self.codes)
        return Numbers(kind, array, valid, 1, zone, self.weights)


Column = Numbers | Labels


def total(column: Column) -> float:
    """The rows that a column stands for."""
    return len(column) if column.weights is None else np.add.reduce(column.weights).item()


def without_nulls(column: Any) -> Any:
    present = column.is_present()
    kept = column if present.all() else column.take(present)
    return replace(kept, valid=None) if isinstance(kept, Numbers) else kept


def floats_or_nan(column: Column) -> Array:
    """Each entry as a float in a new array, with times in nanoseconds. A null is NaN."""
    numbers = column.as_numbers()
    floats = numbers.array.astype(np.float64)
    if numbers.scale != 1:
        floats *= numbers.scale
    if numbers.valid is not None:
        floats[~numbers.valid] = np.nan
    return floats


def spread(results: Array, present: Array, null: float) -> Array:
    """A result for each entry, from one for each that is present and one for nulls."""
    if len(results) == len(present):
        return results
    full = np.full(len(present), null, dtype=results.dtype)
    full[present] = results
    return full


def checksums(labels: Sequence[Any], kind: str | None = None) -> Array:
    """The CRC-32 of each label's UTF-8 text. Telling their kind saves time."""
    is_text = kind == scalars.TEXT or set(map(type, labels)) <= {str}
    words = labels if is_text else map(scalars.text, labels)
    encoded = map(str.encode, words, repeat("utf-8"), repeat("surrogatepass"))
    return np.fromiter(map(zlib.crc32, encoded), np.int64, len(labels))


def exact_array(numbers: Sequence[Number]) -> Array:
    """The numbers in the fastest array that rounds none of them."""
    if all(isinstance(number, int) for number in numbers):
        if not numbers or (min(numbers) >= -(2**63) and max(numbers) < 2**63):
            return np.array(numbers, dtype=np.int64)
    elif all(float(number) == number for number in numbers):
        return np.array(numbers, dtype=np.float64)
    return np.array(numbers, dtype=object)


def is_numeric(column: Column) -> bool:
    """Whether a reference with these values is binned as numbers by default."""
    if isinstance(column, Numbers):
        return True
    return not column.categorical and column.kind != BOOLEAN and scalars.has_order(column.kind)
