"""What observed data is compared with, whichever kind of reference it came from."""

import datetime as dt
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from .._bins.axes import Axis, Edges, Key, Presence
from .._bins.binning import Spec
from .._bins.density import Density
from .._bins.distribution import Distribution
from .._bins.histogram import WHOLE, BySegment, Histogram, Keys, stack
from .._bins.relations import Relation
from .._bins.support import Support
from .._bins.views import Clock
from .._constants import LEAST_SLICES, STRAY_ROWS
from .._sources.across import CLOCK, REPEATS, Across
from .._sources.plan import POOLED, ROUNDING, VALUES, Over, Plan
from .._sources.weights import Weighing
from .._values import scalars
from .._values.column import Numbers
from .._values.kernels import Array

# Besides VALUES, POOLED, ROUNDING and CLOCK, the views in which a column is counted.
COMMONEST, SHAPES, ERA, PART = "commonest", "shapes", "era", "part"

ROWS, RELATIONS = "rows", "relations"
WATCHES = (ROWS, REPEATS, RELATIONS)

CALENDAR_PARTS = {
    "year": range(1900, 2200),
    "quarter": range(1, 5),
    "month": range(1, 13),
    "week": range(1, 54),
    "day": range(1, 32),
    "day_of_year": range(1, 367),
}
"""What a column may be of its slice's date, and the values that it can then take."""


@dataclass(slots=True)
class Reference:
    """One column: a histogram of its segments, or of one group that serves every segment."""

    histogram: Histogram
    spec: Spec = None
    exact: bool = False
    """Whether its counts are probabilities."""
    densities: Mapping[Key, Density] = field(default_factory=dict)
    nulls_only: bool = False
    """Whether it moves on and nobody named it, so that its values aren't compared."""
    views: Mapping[str, Histogram] = field(default_factory=dict)
    """What the verdict needs besides. POOLED has every segment on the bins of the whole column."""
    slices: Mapping[str, Array] = field(default_factory=dict)
    """With a history, the counts of VALUES and of each view: by slice, segment and bin."""
    moves: str = ""
    """Why a history shows that it moves on by nature: "rises", "labels", or calendar parts."""

    @classmethod
    def of_distribution(cls, distribution: Distribution, spec: Spec) -> "Reference":
        axis = Support(distribution, spec)
        return cls(Histogram(WHOLE, axis, axis.shares[np.newaxis]), spec, exact=True)

    @property
    def shared(self) -> bool:
        return isinstance(self.histogram.axis, Axis)

    @property
    def calendar_parts(self) -> list[str]:
        return [part for part in self.moves.split() if part in CALENDAR_PARTS]

    @property
    def whole(self) -> Histogram:
        """Every segment on one axis."""
        return self.views.get(POOLED, self.histogram)

    @property
    def kind(self) -> str | None:
        axis = self.histogram.axis
        if isinstance(axis, BySegment):
            return scalars.common_kind(each.kind for each in axis.axes.values())
        return axis.kind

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
        """A column that moves on loses its bins. One that is compared needs no era and no clock."""
        if not self.nulls_only:
            if ERA not in self.views:
                return self
            return replace(
                self, views={k: x for k, x in self.views.items() if k not in (ERA, CLOCK)}
            )
        histogram, pooled = self.presence()
        views = {view: x for view, x in self.views.items() if view in (ERA, CLOCK)}
        views |= {} if self.shared else {POOLED: pooled}
        slices = dict(self.slices)
        if slices:
            ends = [axis.missing for axis, _ in self.segments().values()]
            nulls = slices[VALUES][:, range(len(ends)), ends]
            slices[VALUES] = slices[POOLED] = np.stack(
                [slices[VALUES].sum(axis=2) - nulls, nulls], 2
            )
        whole = self.whole
        if self.calendar_parts and isinstance(whole.axis, Edges):
            known = set(whole.axis.own).union(*map(CALENDAR_PARTS.__getitem__, self.calendar_parts))
            axis = Edges(scalars.NUMBER, sorted(known), known)
            counts = np.zeros((1, len(axis)))
            counts[0, axis.index(Numbers(scalars.NUMBER, np.array(list(whole.axis.own))))] = 1
            views[PART] = Histogram(WHOLE, axis, counts * histogram.counts.sum())
        return replace(self, histogram=histogram, densities={}, views=views, slices=slices)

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
class History:
    """The slices of a reference, oldest first, and what each holds besides its columns."""

    over: Over
    labels: Sequence[Any]
    keep: int
    rows: Array
    """By slice and segment."""
    named: Collection[Hashable] = ()
    """The columns whose values are compared even if they move on."""
    hashed: Sequence[Hashable] = ()
    """The columns and keys by which a row repeats another."""
    clock: Clock | None = None
    """The axis of the key's time of day, if the key is a time."""
    across: Mapping[str, Array] = field(default_factory=dict)
    """By slice and bin, the counts of REPEATS and of the key's CLOCK."""

    @property
    def usable(self) -> Array | None:
        """The slices that tell what is usual, if there are enough. Rows without a key don't."""
        places = np.array([at for at, label in enumerate(self.labels) if label is not None])
        return places if len(places) >= LEAST_SLICES else None

    def as_label(self, key: Any) -> Any:
        """A key as the slices' are written: among dates, "2013-02-05" is the slice of that day."""
        if self.clock is None or not isinstance(key, str | pd.Timestamp):
            return key
        try:
            stamp = pd.Timestamp(dt.datetime.fromisoformat(key) if isinstance(key, str) else key)
        except ValueError:  # the name of a run
            return key
        if stamp.tz is None:
            stamp = stamp.tz_localize(self.clock.zone, True, "shift_forward")
        else:
            stamp = (
                stamp.tz_convert(self.clock.zone) if self.clock.zone else stamp.tz_localize(None)
            )
        calendar = self.over.calendar
        if calendar is None or calendar.grouper.freq.n > 1:  # whose slices start from the first row
            return stamp
        return calendar.slices(pd.DatetimeIndex([stamp]))[0].labels[0]

    def date_of(self, hours: Counter[int]) -> pd.Timestamp | None:
        """The slice of a batch's middle row, given their hours, unless they span several."""
        if not hours:
            return None
        times, rows = np.array(sorted(hours.items())).T
        shares = np.array([STRAY_ROWS, 0.5, 1 - STRAY_ROWS])
        first, middle, last = times[rows.cumsum().searchsorted(shares * rows.sum())]
        stamps = [x for x in self.labels if isinstance(x, pd.Timestamp)]
        length = min((b - a for a, b in pairwise(stamps) if b > a), default=pd.Timedelta.max)
        if last - first >= max(length / pd.Timedelta(hours=1), 1):
            return None
        label: pd.Timestamp = self.as_label(pd.Timestamp(np.datetime64(int(middle), "h")))
        return label


@dataclass(frozen=True, slots=True)
class Expected:
    """What every kind of reference becomes. A Profile is one of these that can be saved."""

    columns: Mapping[Hashable, Reference]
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

    def plan(self, over: Over | None, *, views: bool = False) -> Plan:
        axes = {name: reference.axes(views=views) for name, reference in self.columns.items()}
        if not views or not (self.history or self.relations):
            return Plan(axes, self.by, list(self.sizes), over)
        return Plan(
            axes,
            self.by,
            list(self.sizes),
            over,
            self.across(),
            self.history.over if self.history else None,
        )

    def across(self) -> Across:
        history = self.history
        return Across(
            history.hashed if history and REPEATS in self.watch else (),
            {
                name: axis
                for x in self.relations
                for name, axis in zip(x.names, x.axes, strict=True)
            },
            [relation.names for relation in self.relations],
            history.clock if history else None,
        )
