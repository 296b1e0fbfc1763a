"""What observed data is compared with, whichever kind of reference it came from."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ._core import scalars
from ._core.axes import Axis, Key, Presence
from ._core.binning import Spec
from ._core.density import Density
from ._core.distribution import Distribution
from ._core.histogram import WHOLE, BySegment, Histogram, Keys, stack
from ._core.kernels import Array
from ._core.support import Support
from ._frames.counting import VALUES, Over, Plan

# Besides VALUES, the views in which a column is counted.
POOLED, COMMONEST, SHAPES, ERA, ROUNDING = "pooled", "commonest", "shapes", "era", "rounding"


@dataclass(frozen=True, slots=True)
class Reference:
    """One column: a histogram of its segments, or of one group that serves every segment."""

    histogram: Histogram
    spec: Spec = None
    exact: bool = False
    """Whether its counts are probabilities."""
    densities: Mapping[Key, Density] = field(default_factory=dict)
    nulls_only: bool = False
    """Whether these are dates that nobody named, so that only their nulls are compared."""
    views: Mapping[str, Histogram] = field(default_factory=dict)
    """What the verdict needs besides. POOLED has every segment on the bins of the whole column."""

    @classmethod
    def of_distribution(cls, distribution: Distribution, spec: Spec) -> "Reference":
        axis = Support(distribution, spec)
        return cls(Histogram(WHOLE, axis, axis.shares[np.newaxis]), spec, exact=True)

    @property
    def shared(self) -> bool:
        return isinstance(self.histogram.axis, Axis)

    @property
    def kind(self) -> str | None:
        return scalars.common_kind(axis.kind for axis, _ in self.segments().values())

    def segments(self) -> dict[Key, tuple[Axis, Array]]:
        found = {key: self.histogram.of_group(key) for key in self.histogram.keys}
        return {key: part for key, part in found.items() if part}

    def presence(self) -> tuple[Histogram, Histogram]:
        """Only the nulls: with an axis for each segment, and with one for all."""
        parts = {
            key: (Presence(axis.kind), np.array([counts[:-1].sum(), counts[axis.missing]]))
            for key, (axis, counts) in self.segments().items()
        }
        histogram = gather(parts)
        return histogram, replace(histogram, axis=Presence(self.kind))

    def as_compared(self) -> "Reference":
        """Dates that nobody named have no bins, and those that somebody did need no era."""
        if not self.nulls_only:
            if ERA not in self.views:
                return self
            return replace(self, views={view: x for view, x in self.views.items() if view != ERA})
        histogram, pooled = self.presence()
        views = {ERA: self.views[ERA]} if ERA in self.views else {}
        views |= {} if self.shared else {POOLED: pooled}
        return replace(self, histogram=histogram, densities={}, views=views)

    def axes(self, *, views: bool) -> dict[str, Axis | BySegment]:
        """The axes on which observed data is counted: for the scores, or for the verdict too."""
        axis = self.histogram.axis
        axes = {VALUES: axis}
        if isinstance(axis, Support) and axis.rounding:
            axes[ROUNDING] = axis.rounding
        return axes | {view: x.axis for view, x in self.views.items()} if views else axes


def gather(parts: Mapping[Key, tuple[Axis, Array]], keys: Keys | None = None) -> Histogram:
    """One histogram from each segment's axis and counts."""
    if () in parts:
        return Histogram(WHOLE, parts[()][0], parts[()][1][np.newaxis])
    axis, keys = BySegment({key: axis for key, (axis, _) in parts.items()}), keys or Keys(parts)
    return Histogram(keys, axis, stack((parts[key][1] for key in keys), len(axis)))


@dataclass(frozen=True, slots=True)
class Expected:
    """What every kind of reference becomes. A Profile is one of these that can be saved."""

    columns: Mapping[Hashable, Reference]
    by: tuple[Hashable, ...] = ()
    sizes: Mapping[Key, int] = field(default_factory=dict)
    """The reference's rows in each segment; empty if it has no segments."""
    series: bool = False
    """Whether this is one column that can stand for a column of any name."""
    known: Collection[Hashable] = ()
    """The reference's columns, chosen or not: those that an option's dict may name."""

    def plan(self, over: Over | None, *, views: bool = False) -> Plan:
        axes = {name: reference.axes(views=views) for name, reference in self.columns.items()}
        return Plan(axes, self.by, list(self.sizes), over)
