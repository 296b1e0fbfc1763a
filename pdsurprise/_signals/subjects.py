"""What signals are read from: a column, the mix of the segments, or the batch as a whole."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._align import Comparison, Layout, Pool
from .._bins.axes import Axis
from .._bins.histogram import Keys, by_bin
from .._reference.expected import Reference
from .._summaries.batch import BatchSummary
from .._summaries.numbers import NumberSummary
from .._values.kernels import Array


@dataclass
class Subject:
    layout: Layout
    threshold: float | None
    """The user's, which is then the whole verdict."""

    def is_waived(self, comparison: Comparison) -> bool:
        return self.threshold is not None


@dataclass
class Binned(Subject):
    """Two sides in the same bins. Each of its groups gets a finding."""

    comparison: Comparison
    note: str
    listed: bool
    """Whether the table always lists it. A column over all its segments or slices is not."""

    @cached_property
    def roles(self) -> Array:
        return roles_of(self.comparison)

    @property
    def bins_apply(self) -> bool:
        """Whether its values are expected to fall into the reference's bins as they did."""
        return True


@dataclass
class Column(Binned):
    reference: Reference
    pool: Pool | None = None
    """How its groups take all the segments together. None, if they are single segments."""
    overlap: Array | None = None
    """For each group, the share of the reference's mix of segments that it has too."""

    def view(self, view: str) -> Comparison | None:
        """The column counted in another way than on its own bins, if the reference has that."""
        if self.pool is None or view not in self.reference.views:
            return None
        return self.layout.pooled(self.comparison.column, view, self.pool, self.comparison.keys)

    @property
    def bins_apply(self) -> bool:
        return self.reference.nulls_only or self.reference.moves is None

    def numbers(self) -> Iterator[tuple[int, BatchSummary, NumberSummary]]:
        """Each group that is a whole batch, with its summary and that of this column's numbers."""
        for row, batch in _summaries(self.layout, self.pool, self.comparison.keys).items():
            if isinstance(values := batch.values(self.comparison.column), NumberSummary):
                yield row, batch, values


@dataclass
class Mix(Binned):
    """The segments themselves, as the values of a column."""

    pool: Pool

    @cached_property
    def overlap(self) -> Array:
        observed, reference, n, _ = self.comparison.pair
        total = sum(self.layout.expected.sizes.values())
        return np.asarray(np.minimum(observed / n[:, np.newaxis], reference / total).sum(axis=1))


@dataclass
class Segments(Subject):
    """The coming and going of segments, which decides the groups that only one side has."""

    mix: Mix


@dataclass
class Batch(Subject):
    """The rows as a whole: one batch or, with `over`, one in each slice."""

    pool: Pool
    keys: Keys
    thresholds: Mapping[Hashable, float | None]
    """The user's, by column."""

    @cached_property
    def summaries(self) -> dict[int, BatchSummary]:
        """Against a history, that of each group that has rows."""
        return _summaries(self.layout, self.pool, self.keys)

    def is_waived(self, comparison: Comparison) -> bool:
        """A threshold for either column of a pair is its whole verdict."""
        pair = (comparison.column, comparison.partner)
        return comparison.partner is not None and any(name in self.thresholds for name in pair)


def _summaries(layout: Layout, pool: Pool | None, keys: Keys) -> dict[int, BatchSummary]:
    batches = layout.counts.batches
    if pool is None or (layout.over and not pool.keeps_slices):
        return {}
    slices = (key[-1:] if layout.over else () for key in keys)
    return {row: batches[key] for row, key in enumerate(slices) if key in batches}


def roles_of(comparison: Comparison) -> Array:
    """Each bin's role, in the shape of the counts."""
    roles = np.zeros(comparison.pair.observed.shape, dtype=np.int8)
    found = by_bin(comparison.axis, comparison.keys, _roles)
    if found is not None:
        roles[:, : found.shape[-1]] = found
    return roles


def _roles(axis: Axis) -> Array:
    return axis.roles()
