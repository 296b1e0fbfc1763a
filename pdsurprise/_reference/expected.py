"""The references of several columns, segment by segment."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field

from .._values import scalars
from .._values.groups import Key
from .model import Model
from .sample import Sample, Spec

Reference = Sample | Model


@dataclass(frozen=True, slots=True)
class Column:
    """One column's references. One under the key () serves every segment."""

    segments: Mapping[Key, Reference]
    spec: Spec = None
    nulls_only: bool = False
    """Whether these are dates that nobody named, so that only their nulls are compared."""

    def get(self, segment: Key) -> Reference | None:
        return self.segments.get(segment) or self.segments.get(())

    @property
    def kind(self) -> str | None:
        return scalars.common_kind(reference.bins.kind for reference in self.segments.values())

    def as_compared(self) -> "Column":
        if not self.nulls_only:
            return self
        samples = {
            key: ref.presence() for key, ref in self.segments.items() if isinstance(ref, Sample)
        }
        return Column(samples, self.spec, nulls_only=True)


@dataclass(frozen=True, slots=True)
class Expected:
    """Everything that observed data is compared with."""

    columns: Mapping[Hashable, Column]
    by: tuple[Hashable, ...] = ()
    sizes: Mapping[Key, int] = field(default_factory=dict)
    """The reference's rows in each segment; empty if it has no segments."""
    series: bool = False
    """Whether this is one column that can stand for a column of any name."""
    known: Collection[Hashable] = ()
    """The reference's columns, chosen or not: those that an option's dict may name."""
