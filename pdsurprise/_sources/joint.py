"""What is counted across a frame's columns for a plain reference: pairs of them."""

import threading
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._bins.axes import Axis
from .._bins.distinct import BinnedSample, hash_column
from .._bins.histogram import Grouping, Histogram
from .._bins.relations import count_pair
from .._values.column import Column
from .._values.kernels import Array

SAMPLE = "sample"


class JointPlan(NamedTuple):
    """What to count, slice by slice. What needs a column that the data lacks is left out."""

    axes: Mapping[Hashable, Axis] = {}
    pairs: Sequence[tuple[Hashable, Hashable]] | None = ()
    """Which of `axes` to count against each other. None asks for a sample to choose them on."""


class Collector:
    """Takes a frame's columns one at a time, from any thread, and keeps what `JointPlan` needs."""

    def __init__(self, joint: JointPlan) -> None:
        self._joint = joint
        self.names = joint.axes.keys()
        self._hashes: Array | None = None
        self._bins: dict[Hashable, Array] = {}
        self._lock = threading.Lock()

    def add(self, name: Hashable, column: Column) -> None:
        axis = self._joint.axes[name]
        self._bins[name] = axis.index(column).astype(np.min_scalar_type(len(axis)), copy=False)
        if self._joint.pairs is None:
            words = hash_column(name, column, null_is_zero=False)
            with self._lock:
                self._hashes = (
                    words if self._hashes is None else np.add(self._hashes, words, out=words)
                )

    def count(self, slices: Grouping, weights: Array | None) -> dict[Any, Histogram | BinnedSample]:
        joint, bins = self._joint, self._bins
        found: dict[Any, Histogram | BinnedSample] = {}
        if self._hashes is not None and len(bins) == len(joint.axes):
            found[SAMPLE] = BinnedSample.of(
                self._hashes, weights, [bins[name] for name in joint.axes]
            )
        for a, b in joint.pairs or ():
            if a in bins and b in bins:
                shape = len(joint.axes[a]), len(joint.axes[b])
                found[a, b] = count_pair(bins[a], bins[b], shape, weights, slices)
        return found
