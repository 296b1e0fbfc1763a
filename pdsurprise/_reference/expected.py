"""What observed data is compared with, whichever kind of reference it came from."""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .._bins.auxiliary import Commonest
from .._bins.axes import Axis, Key, Presence
from .._bins.binning import Spec
from .._bins.density import Density
from .._bins.distribution import Distribution
from .._bins.histogram import WHOLE, BySegment, Histogram, Keys, stack
from .._bins.relations import Relation
from .._bins.support import Support
from .._history.history import History
from .._history.moving import Movement
from .._history.stack import Stack
from .._sources.joint import JointPlan
from .._sources.plan import POOLED, ROUNDING, VALUES, Plan, Slicing, Wanted
from .._sources.weights import Weighing
from .._summaries.labels import LabelSummary
from .._summaries.numbers import NumberSummary
from .._values import scalars
from .._values.kernels import Array

# Besides VALUES, POOLED and ROUNDING, the binnings in which a column is counted.
COMMONEST, SHAPES, FORMATS, ERA, CLOCK = "commonest", "shapes", "formats", "era", "clock"
EACH_CODE, TINY = "codes", "tiny"

GIVEN = "given"
"""In a history's batches, the counts on the user's own bins."""

ROWS, REPEATS, RELATIONS = "rows", "repeats", "relations"
WATCHES = (ROWS, REPEATS, RELATIONS)

_RESPELT = re.compile(r"[-+]?(0\d+|\d*\.\d+)|true|false", re.IGNORECASE)
"""Text that doesn't come back as it was from a reader that took it for a number."""


@dataclass(slots=True)
class ExpectedColumn:
    """One column: a histogram of its segments, or of one group that serves every segment."""

    histogram: Histogram
    spec: Spec = None
    exact: bool = False
    """Whether its counts are probabilities."""
    densities: Mapping[Key, Density] = field(default_factory=dict)
    nulls_only: bool = False
    """Whether it holds dates and nobody named it, so that its values aren't compared."""
    binnings: Mapping[str, Histogram] = field(default_factory=dict)
    """What the verdict needs besides. POOLED has every segment on the bins of the whole column."""
    slices: Mapping[str, Array] = field(default_factory=dict)
    """With a history, the counts of VALUES and of each view: by slice, segment and bin."""
    moves: Movement | None = None
    """How a history shows it to move on by nature."""
    fixed: Collection[str] = ()
    """In a history, the binnings that are counted on a batch's rows, and not on its summary."""
    stack: Stack | None = None
    """In a history, the summaries that it was derived from."""

    @classmethod
    def of_slices(
        cls, segments: Keys, axes: Mapping[str, Axis | BySegment], slices: Mapping[str, Array]
    ) -> "ExpectedColumn":
        """A column whose counts are the sums of its slices'. A binning may have no segments."""
        held = np.asarray(slices[VALUES].any(axis=(0, 2)))
        if not held.all() and held.any():  # it is new, or was lost, and some segments never had it
            slices = {k: x[:, held] if x.shape[1] > 1 else x for k, x in slices.items()}
            segments = Keys(key for key, is_held in zip(segments, held, strict=True) if is_held)
            if isinstance(own := axes[VALUES], BySegment):
                narrowed = BySegment({key: own.axes[key] for key in segments})
                axes = {**axes, VALUES: narrowed}
                slices[VALUES] = slices[VALUES][..., : len(narrowed)]
        binnings = {}
        for binning, axis in axes.items():
            is_whole = binning in (COMMONEST, FORMATS) or slices[binning].shape[1] < len(segments)
            binnings[binning] = Histogram(
                WHOLE if is_whole else segments, axis, slices[binning].sum(axis=0)
            )
        if COMMONEST in binnings:
            binnings[COMMONEST] = Commonest.as_reference(binnings[COMMONEST])
        return cls(binnings.pop(VALUES), binnings=binnings, slices=slices)

    @classmethod
    def of_distribution(cls, distribution: Distribution, spec: Spec) -> "ExpectedColumn":
        axis = Support(distribution, spec)
        return cls(Histogram(WHOLE, axis, axis.shares[np.newaxis]), spec, exact=True)

    @property
    def shared(self) -> bool:
        return isinstance(self.histogram.axis, Axis)

    @property
    def whole(self) -> Histogram:
        """Every segment on one axis."""
        return self.binnings.get(POOLED, self.histogram)

    @property
    def kind(self) -> str | None:
        axis = self.histogram.axis
        if isinstance(axis, BySegment):
            return scalars.common_kind(each.kind for each in axis.axes.values())
        return axis.kind

    def segments(self) -> dict[Key, tuple[Axis, Array]]:
        histogram = self.histogram
        return {key: part for key in histogram.keys if (part := histogram.of_group(key))}

    def as_compared(self) -> "ExpectedColumn":
        """Dates that move on lose their bins. Those that are compared need no era and no clock."""
        if self.nulls_only:
            return self.with_only_nulls()
        if ERA not in self.binnings or self.moves:
            return self
        return replace(
            self, binnings={k: x for k, x in self.binnings.items() if k not in (ERA, CLOCK)}
        )

    def with_only_nulls(self) -> "ExpectedColumn":
        """Its bins tell only whether a value is there. Dates keep their era and their clock."""
        segments = self.segments()
        histogram = gather(
            {
                key: (Presence(axis.kind), np.array([counts[:-1].sum(), counts[-1]]))
                for key, (axis, counts) in segments.items()
            }
        )
        binnings = {binning: x for binning, x in self.binnings.items() if binning in (ERA, CLOCK)}
        if not self.shared:
            binnings[POOLED] = replace(histogram, axis=Presence(self.kind))
        slices = dict(self.slices)
        if slices:
            ends = [axis.missing for axis, _ in segments.values()]
            nulls = slices[VALUES][:, range(len(ends)), ends]
            present = slices[VALUES].sum(axis=2) - nulls
            slices[VALUES] = slices[POOLED] = np.stack([present, nulls], axis=2)
        return replace(self, histogram=histogram, densities={}, binnings=binnings, slices=slices)

    def axes(self, *, for_verdict: bool) -> dict[str, Axis | BySegment]:
        """The axes on which observed data is counted: for the scores, or for the verdict too."""
        axis = self.histogram.axis
        axes = {VALUES: axis}
        if isinstance(axis, Support) and axis.rounding:
            axes[ROUNDING] = axis.rounding
        if for_verdict:
            axes |= {binning: x.axis for binning, x in self.binnings.items()}
        return axes


def gather(parts: Mapping[Key, tuple[Axis, Array]], keys: Keys | None = None) -> Histogram:
    """One histogram from each segment's axis and counts."""
    if () in parts:
        return Histogram(WHOLE, parts[()][0], parts[()][1][np.newaxis])
    axis, keys = BySegment({key: axis for key, (axis, _) in parts.items()}), keys or Keys(parts)
    return Histogram(keys, axis, stack((parts[key][1] for key in keys), len(axis)))


def wanted_of(history: History) -> Wanted:
    """How to summarise a batch as those of the history were."""
    zones, spellings = {}, {}
    for batch in history.batches[-1:]:
        for name in history.columns:
            values = batch.values(name)
            if isinstance(values, NumberSummary) and values.zone:
                zones[name] = values.zone
            elif isinstance(values, LabelSummary) and values.kind == scalars.TEXT:
                words = [label for label in values.labels if isinstance(label, str)]
                if any(map(_RESPELT.fullmatch, words)):
                    spellings[name] = words
    return Wanted(
        history.over,
        list(history.columns),
        as_labels={name for name, spec in history.columns.items() if spec == "values"},
        key_zone=history.keyring.zone,
        zones=zones,
        spellings=spellings,
    )


@dataclass(frozen=True, slots=True)
class Expected:
    """What every kind of reference becomes. A Profile is one of these that can be saved."""

    columns: Mapping[Hashable, ExpectedColumn]
    by: tuple[Hashable, ...] = ()
    sizes: Mapping[Key, float] = field(default_factory=dict)
    """The reference's rows in each segment; empty if it has no segments."""
    series: bool = False
    """Whether this is one column that can stand for a column of any name."""
    known: Collection[Hashable] = ()
    """The reference's columns, chosen or not: those that an option's dict may name."""
    history: History | None = None
    relations: Sequence[Relation] = ()
    watch: Collection[str] = ()
    weighing: Weighing | None = None
    """The counts or weights of the call, which later calls use too."""
    weighed: bool = False
    """Whether the reference had their column. Under weights, its counts are effective rows."""
    old_bins: "Expected | None" = None
    """While a history has slices that were saved in format 2, the columns as they were then."""
    new_columns: Sequence[Hashable] = ()
    """Those of the data that its history doesn't know yet, and that `update` would learn."""
    ignored: Collection[Hashable] = ()
    """The columns that the call leaves out with `ignore`."""

    def plan(self, over: Slicing | None, *, for_verdict: bool = False) -> Plan:
        """What to count in observed data: for the scores, or for the verdict too."""
        axes = {name: column.axes(for_verdict=for_verdict) for name, column in self.columns.items()}
        joint = wanted = None
        if for_verdict and (history := self.history):
            # All but the fixed binnings are counted later, on a summary.
            axes = {
                name: {binning: x for binning, x in axes[name].items() if binning in column.fixed}
                for name, column in self.columns.items()
                if column.fixed
            }
            hashed = [*history.columns, *history.unlisted]
            wanted = wanted_of(history)._replace(columns=list(self.columns), hashed=hashed)
        elif for_verdict and self.relations:
            paired = {
                k: axis for x in self.relations for k, axis in zip(x.names, x.axes, strict=True)
            }
            joint = JointPlan(paired, [relation.names for relation in self.relations])
        return Plan(axes, self.by, list(self.sizes), over, joint, wanted)

    def only_its_columns(self) -> "Expected":
        """Without what its history holds of other columns, which a check must not keep."""
        if self.history is None:
            return self
        old = self.old_bins
        if old:
            columns = {name: old.columns[name] for name in old.columns if name in self.columns}
            relations = [x for x in old.relations if set(x.names) <= set(columns)]
            old = replace(old, columns=columns, relations=relations, series=False)
        return replace(self, history=self.history.only(list(self.columns)), old_bins=old)
