"""What is counted across a frame's columns: repeated rows, pairs of columns, and its dates."""

import threading
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Axis
from .._bins.distinct import Distinct, hash_column
from .._bins.histogram import Grouping, Histogram
from .._bins.relations import count_pair
from .._bins.views import Clock, local_hours
from .._constants import RELATION_SAMPLE, SKETCH_ROWS
from .._values import scalars
from .._values.column import Column, without_nulls
from .._values.kernels import Array, bincount

REPEATS, SAMPLE, CLOCK = "repeats", "sample", "clock"


class Across(NamedTuple):
    """What to count, slice by slice. What needs a column that the data lacks is left out."""

    hashed: Sequence[Hashable] = ()
    """The columns and keys by which a row repeats another."""
    axes: Mapping[Hashable, Axis] = {}
    pairs: Sequence[tuple[Hashable, Hashable]] | None = ()
    """Which of `axes` to count against each other. None asks for a sample to choose them on."""
    clock: Clock | None = None
    """For the key of a history, if that is a time."""


class Collector:
    """Takes a frame's columns one at a time, from any thread, and keeps what `Across` needs."""

    def __init__(self, across: Across) -> None:
        self._across, self._unhashed = across, set(across.hashed)
        self._hashes: Array | None = None
        self._bins: dict[Hashable, Array] = {}
        self._lock = threading.Lock()

    def wants(self, name: Hashable) -> bool:
        return name in self._unhashed or name in self._across.axes

    def add(self, name: Hashable, column: Column) -> None:
        if name in self._across.axes:
            axis = self._across.axes[name]
            self._bins[name] = axis.index(column).astype(np.min_scalar_type(len(axis)), copy=False)
        if name in self._unhashed:
            words = hash_column(name, column)
            with self._lock:
                self._hashes = (
                    words if self._hashes is None else np.add(self._hashes, words, out=words)
                )
                self._unhashed.remove(name)

    def count(self, slices: Grouping, weights: Array | None) -> dict[Any, Histogram | Distinct]:
        across, bins = self._across, self._bins
        found: dict[Any, Histogram | Distinct] = {}
        if self._hashes is not None and not self._unhashed:
            if across.pairs is None:
                columns = [bins[name] for name in across.axes]
                found[SAMPLE] = Distinct.of(self._hashes, weights, slices, RELATION_SAMPLE, columns)
            else:
                found[REPEATS] = Distinct.of(self._hashes, weights, slices, SKETCH_ROWS)
        for a, b in across.pairs or ():
            if a in bins and b in bins:
                shape = len(across.axes[a]), len(across.axes[b])
                found[a, b] = count_pair(bins[a], bins[b], shape, weights, slices)
        return found


def count_hours(column: Column, clock: Clock) -> Counter[int]:
    """A batch's rows by the hour, which tells its date. Empty, unless it holds time stamps."""
    if column.kind not in (scalars.TIMESTAMP, scalars.INSTANT):
        return Counter()
    codes, hours = pd.factorize(local_hours(column, clock.zone))
    rows = bincount(codes, without_nulls(column).weights, len(hours))
    return Counter(dict(zip(hours.tolist(), rows.tolist(), strict=True)))
