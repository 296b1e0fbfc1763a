"""A reference is fitted part by part: each column in each segment."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from .._bins.axes import Key
from .._bins.binning import Spec
from .._sources.counting import segments
from .._sources.frames import Frame
from .._sources.weights import Weighing, WeightUnits
from .._values import errors
from .._values.column import Column, total

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class DaskPart:
    """Not a NamedTuple: as the key of a dict, that comes back from a cluster as a plain tuple."""

    column: Hashable
    segment: Key


class ReadOptions(NamedTuple):
    """How a partition of a reference is read."""

    specs: Mapping[Hashable, Spec]
    by: tuple[Hashable, ...]
    weighing: Weighing | None
    scale: WeightUnits


def columns_of(parts: Iterable[DaskPart]) -> list[Hashable]:
    return list(dict.fromkeys(part.column for part in parts))


def read_parts(
    data: Any, names: Iterable[Hashable], reading: ReadOptions
) -> Iterator[tuple[DaskPart, Column]]:
    """The values of each part of these columns that has rows in one partition."""
    frame = Frame(data, "reference")
    if reading.weighing:
        frame = frame.weighed(reading.weighing)
    grouping = segments(frame, reading.by)
    for name in names:
        series = frame.series(name)
        with errors.naming(name):
            column = frame.read(name, series, per_row=bool(reading.by))
            column = reading.scale.apply(column, reading.specs[name])
        for segment, _, values in grouping.split(column):
            if total(values):
                yield DaskPart(name, segment), values


def gather(results: Iterable[Mapping[DaskPart, T]]) -> dict[DaskPart, list[T]]:
    """What several tasks found, listed by part."""
    gathered: dict[DaskPart, list[T]] = {}
    for result in results:
        for part, found in result.items():
            gathered.setdefault(part, []).append(found)
    return gathered
