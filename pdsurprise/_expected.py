"""What observed data is compared with, and the one driver that fits it on any engine's rows."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ._core import errors, scalars
from ._core.axes import Axis, Categories, Digest, Key, Presence
from ._core.binning import LabelCounts, Spec, fit_axis
from ._core.column import Column
from ._core.constants import KEPT_ROWS, PRIVATE_SINGLES
from ._core.density import Density, fit_density
from ._core.distribution import Distribution
from ._core.histogram import WHOLE, BySegment, Histogram, Keys, stack
from ._core.kernels import Array
from ._core.support import Support
from ._frames.counting import VALUES, Over, Plan
from ._frames.sources import Rows, Table

ROUNDING = "rounding"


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

    def as_compared(self) -> "Reference":
        if not self.nulls_only:
            return self
        parts = {
            key: (Presence(axis.kind), np.array([counts[:-1].sum(), counts[axis.missing]]))
            for key, (axis, counts) in self.segments().items()
        }
        return replace(self, histogram=gather(parts), densities={})

    def axes(self) -> dict[str, Axis | BySegment]:
        """The axis of each view in which observed data is counted."""
        axis = self.histogram.axis
        if isinstance(axis, Support) and axis.rounding:
            return {VALUES: axis, ROUNDING: axis.rounding}
        return {VALUES: axis}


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

    def plan(self, over: Over | None) -> Plan:
        axes = {name: reference.axes() for name, reference in self.columns.items()}
        return Plan(axes, self.by, list(self.sizes), over)


def fit(
    rows: Rows,
    specs: Mapping[Hashable, Spec],
    by: tuple[Hashable, ...],
    *,
    grids: bool = False,
    private: bool = False,
) -> Expected:
    """Summarise the rows, fit axes on the summaries, and count what those don't tell.

    `grids` adds what the surprise of a number needs. With `private`, it holds nobody's ID.
    """
    summaries = rows.summarise(specs, by, grids=grids and not rows.exact)
    sizes = {key: round(summary.rows) for key, summary in next(iter(summaries.values())).items()}
    if not sum(sizes.values()):
        raise ValueError("The reference has no rows, so there is nothing to compare with.")

    keys, columns, uncounted = Keys(sizes), {}, {}
    for name, segments in summaries.items():
        parts, densities, counted = {}, {}, True
        for key, summary in segments.items():
            try:
                axis, counts = fit_axis(summary, specs[name], exact=rows.exact)
            except (TypeError, ValueError) as error:
                raise errors.named(error, name) from None
            counted &= counts is not None
            parts[key] = axis, np.zeros(0) if counts is None else counts
            if grids or private:
                densities[key] = fit_density(summary, axis, grid=grids and not rows.exact)
        columns[name] = Reference(gather(parts, keys), specs[name], rows.exact, densities)
        if not counted:
            uncounted[name] = columns[name].axes()

    if uncounted:
        found = rows.count(Plan(uncounted, by, keys if by else ()))
        found.require_all()
        if dict(found.rows) != sizes:
            raise errors.changed()
        for name, views in found.columns.items():
            histogram = columns[name].histogram
            histogram = replace(histogram, counts=views[VALUES].at(histogram.keys))
            columns[name] = replace(columns[name], histogram=histogram)
    if private and not rows.exact:
        columns |= _without_ids(columns, rows)
    return Expected(columns, by, sizes if by else {})


def fit_column(
    column: Column, spec: Spec, *, exact: bool = False, grids: bool = False
) -> Reference:
    return fit(Table(column, exact), {None: spec}, (), grids=grids).columns[None]


def _without_ids(columns: Mapping[Hashable, Reference], rows: Rows) -> dict[Hashable, Reference]:
    """Among few labels, as in a small segment, each ID has a bin. Keep the bins, not the IDs."""

    def is_exposed(axis: Axis, counts: Array) -> bool:
        return isinstance(axis, Categories) and not axis.many and counts[axis.own - 1] < KEPT_ROWS

    exposed = [
        name
        for name, reference in columns.items()
        if any(is_exposed(*part) for part in reference.segments().values())
    ]
    hidden = {}
    wholes = rows.summarise(dict.fromkeys(exposed, "values"), (), grids=False) if exposed else {}
    for name, whole in wholes.items():
        labels = whole[()].values
        assert isinstance(labels, LabelCounts)
        if labels.is_many or labels.singles >= PRIVATE_SINGLES:
            common = {label for label, count in labels.common if count >= KEPT_ROWS}
            parts = columns[name].segments()
            for key, (axis, counts) in parts.items():
                if isinstance(axis, Categories) and is_exposed(axis, counts):
                    safe = [x if x in common else Digest.of(x) for x in axis.labels]
                    parts[key] = Categories(axis.kind, safe, many=False), counts
            histogram = gather(parts, columns[name].histogram.keys)
            hidden[name] = replace(columns[name], histogram=histogram)
    return hidden
