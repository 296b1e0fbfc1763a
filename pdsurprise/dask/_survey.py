"""What a worker learns of a reference from one partition, and how those findings merge.

A reference is fitted part by part: each column in each segment.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from .._bins.axes import Key
from .._bins.binning import Spec, wants_numbers
from .._constants import FEW
from .._sources import groups
from .._sources.counting import segments
from .._sources.frames import Frame
from .._sources.weights import Weighing, WeightUnits
from .._values import errors, scalars
from .._values.column import Column, is_numeric, total
from ._quantiles import Buckets

T = TypeVar("T")

_BUCKETS = 1 << 18  # that a task returns, of one column in the first pass and of all in the others
_LEAST_CUTS = 64  # more than FEW, so that few values are always listed
_MOST_CUTS = 4096
_LISTED = 20 * FEW  # labels up to which partitions send their counts as they are


def cuts_of_each(ranges: int) -> int:
    """Into how many buckets each of so many ranges of values may be cut."""
    return min(max(_BUCKETS // max(ranges, 1), _LEAST_CUTS), _MOST_CUTS)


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


class Survey(NamedTuple):
    """The first look at a part: enough to choose its kind of bins, and often to fit them."""

    rows: int
    kind: str | None = None
    """None if it holds only nulls."""
    numeric: bool = True
    zone: str | None = None
    whole: bool = True
    buckets: Buckets | None = None
    labels: Counter[Any] | None = None
    """The count of every label, unless there are many or the values were taken as numbers."""


def survey(data: Any, reading: ReadOptions) -> dict[DaskPart, Survey]:
    """The first pass over one partition."""
    columns = dict(read_parts(data, reading.specs, reading))
    most = cuts_of_each(len(columns) // len(reading.specs))
    return {
        part: _survey_part(part.column, values, reading.specs[part.column], most)
        for part, values in columns.items()
    }


def _survey_part(name: Hashable, values: Column, spec: Spec, most: int) -> Survey:
    rows = int(total(values))
    if values.example() is None:
        return Survey(rows)
    found = Survey(rows, values.kind, is_numeric(values))
    with errors.naming(name):
        as_numbers = wants_numbers(values.kind, spec, numeric=found.numeric)

    # Booleans are taken both ways, since another partition may hold 0.5.
    if as_numbers or values.kind == scalars.BOOLEAN:
        numbers = values.as_numbers()
        buckets = Buckets.of(numbers).at_most(most)
        found = found._replace(zone=numbers.zone, whole=numbers.is_whole(), buckets=buckets)
    if not as_numbers:
        labels = values.as_labels()
        if len(labels.labels) <= _LISTED:
            found = found._replace(labels=labels.counter())
    return found


def merge_surveys(
    results: Sequence[dict[DaskPart, Survey]], by: Sequence[Hashable]
) -> dict[DaskPart, Survey]:
    gathered = gather(results)
    count = len({part.segment for part in gathered})
    groups.limit_segments(count, by)
    with_numbers = {
        part.column
        for part, surveys in gathered.items()
        if any(each.kind == scalars.NUMBER for each in surveys)
    }
    return {
        part: _merge(surveys, cuts_of_each(count), beside_numbers=part.column in with_numbers)
        for part, surveys in gathered.items()
    }


def _merge(surveys: Sequence[Survey], most: int, *, beside_numbers: bool) -> Survey:
    """One part's surveys. It is `beside_numbers` if any segment of its column holds some."""
    rows = sum(each.rows for each in surveys)
    filled = [each for each in surveys if each.kind]  # nulls have no say in anything else
    if not filled:
        return Survey(rows)
    _, kinds, are_numeric, zones, are_whole, all_buckets, all_labels = zip(*filled, strict=True)
    kind = scalars.common_kind(kinds)
    numeric = any(are_numeric)
    if kind == scalars.BOOLEAN and beside_numbers:  # where True is 1
        kind = scalars.NUMBER
        numeric = True

    buckets = labels = None
    if scalars.has_order(kind) and all(all_buckets):
        buckets = Buckets.join(all_buckets).at_most(most)
    else:
        numeric = False
    if all(all_labels) and len(set().union(*all_labels)) <= _LISTED:
        labels = sum(all_labels, Counter[Any]())
    return Survey(rows, kind, numeric, zones[0], all(are_whole), buckets, labels)


def look_closer(
    data: Any, chosen: Mapping[DaskPart, Buckets], cuts: int, reading: ReadOptions
) -> dict[DaskPart, Buckets]:
    """A later pass over one partition, which cuts each chosen bucket into finer ones."""
    return {
        part: Buckets.of(values.as_numbers(), chosen[part]).at_most(chosen[part].room(cuts))
        for part, values in read_parts(data, columns_of(chosen), reading)
        if part in chosen
    }


def merge_closer(
    results: Sequence[dict[DaskPart, Buckets]], chosen: Mapping[DaskPart, Buckets], cuts: int
) -> dict[DaskPart, Buckets]:
    return {
        part: Buckets.join(found).at_most(chosen[part].room(cuts))
        for part, found in gather(results).items()
    }
