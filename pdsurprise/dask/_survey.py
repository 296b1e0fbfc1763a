"""What a worker learns of a reference from one partition, and how those findings merge."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from .._bins.binning import Spec, wants_numbers
from .._constants import FEW
from .._sources import groups
from .._values import errors, scalars
from .._values.column import Column, is_numeric, total, without_nulls
from ._parts import DaskPart, ReadOptions, columns_of, gather, read_parts
from ._sketch import FINITE, Range, Window, look

_POINTS = 1 << 18  # in all the sketches of one column that a task returns
_LEAST_POINTS, _MOST_POINTS = 256, 4096
_LISTED = 20 * FEW  # labels up to which partitions send their counts as they are


def _points(sketches: int) -> int:
    """How many points each of so many sketches may have."""
    return min(max(_POINTS // max(sketches, 1), _LEAST_POINTS), _MOST_POINTS)


class Survey(NamedTuple):
    """The first look at a part: enough to choose its kind of bins, and often to fit them."""

    rows: int
    present: int
    kind: str | None = None
    zone: str | None = None
    numeric: bool = True
    whole: bool = True
    window: Window | None = None
    labels: Counter[Any] | None = None
    """The count of every label, unless there are many or the values were taken as numbers."""


def survey(data: Any, reading: ReadOptions) -> dict[DaskPart, Survey]:
    """The first pass over one partition."""
    columns = dict(read_parts(data, reading.specs, reading))
    points = _points(len(columns) // len(reading.specs))
    return {
        part: _survey_part(part.column, values, reading.specs[part.column], points)
        for part, values in columns.items()
    }


def _survey_part(name: Hashable, values: Column, spec: Spec, points: int) -> Survey:
    rows = int(total(values))
    if values.example() is None:
        return Survey(rows, present=0)
    present = int(total(without_nulls(values)))
    found = Survey(rows, present, values.kind, numeric=is_numeric(values))
    with errors.naming(name):
        as_numbers = wants_numbers(values.kind, spec, numeric=found.numeric)

    # Booleans are taken both ways, since another partition may hold 0.5.
    if as_numbers or values.kind == scalars.BOOLEAN:
        numbers = values.as_numbers()
        (window,) = look(numbers, [FINITE], points)
        found = found._replace(zone=numbers.zone, whole=numbers.is_whole(), window=window)
    if not as_numbers:
        labels = values.as_labels()
        if len(labels.labels) <= _LISTED:
            counts = dict(zip(labels.labels, labels.counts()[1:].tolist(), strict=True))
            found = found._replace(labels=Counter(counts))
    return found


def merge_surveys(
    results: Sequence[dict[DaskPart, Survey]], by: Sequence[Hashable]
) -> dict[DaskPart, Survey]:
    gathered = gather(results)
    segments = len({part.segment for part in gathered})
    groups.limit_segments(segments, by)
    with_numbers = {
        part.column
        for part, surveys in gathered.items()
        if any(each.kind == scalars.NUMBER for each in surveys)
    }
    return {
        part: _merge(surveys, _points(segments), beside_numbers=part.column in with_numbers)
        for part, surveys in gathered.items()
    }


def _merge(surveys: Sequence[Survey], points: int, *, beside_numbers: bool) -> Survey:
    """One part's surveys. It is `beside_numbers` if any segment of its column holds some."""
    filled = [each for each in surveys if each.present]  # nulls have no say in the kind
    kind = scalars.common_kind(each.kind for each in filled)
    numeric = any(each.numeric for each in filled)
    if kind == scalars.BOOLEAN and beside_numbers:  # where True is 1
        kind = scalars.NUMBER
        numeric = True
    window = _merged_window(filled, points) if scalars.has_order(kind) else None
    return Survey(
        rows=sum(each.rows for each in surveys),
        present=sum(each.present for each in filled),
        kind=kind,
        zone=filled[0].zone if filled else None,
        numeric=numeric and window is not None,
        whole=all(each.whole for each in filled),
        window=window,
        labels=_merged_labels(filled),
    )


def _merged_window(surveys: Sequence[Survey], points: int) -> Window | None:
    """None unless every one has a window."""
    found = [each.window for each in surveys if each.window]
    if not found or len(found) < len(surveys):
        return None
    return Window.merge(found, points)


def _merged_labels(surveys: Sequence[Survey]) -> Counter[Any] | None:
    """None unless every one lists its labels, and they are still few."""
    labels: Counter[Any] = Counter()
    for each in surveys:
        if not each.labels:
            return None
        labels += each.labels
    return labels if len(labels) <= _LISTED else None


class Closeup(NamedTuple):
    """A later look at a part."""

    rows: float
    """To tell whether the data has changed since the first."""
    windows: list[Window]
    """One on each range that is still open."""


def look_closer(
    data: Any, ranges: Mapping[DaskPart, list[Range]], reading: ReadOptions
) -> dict[DaskPart, Closeup]:
    """A later pass over one partition."""
    points = _points(sum(map(len, ranges.values())))
    return {
        part: Closeup(total(values), look(values.as_numbers(), ranges[part], points))
        for part, values in read_parts(data, columns_of(ranges), reading)
        if part in ranges
    }


def merge_closeups(results: Sequence[dict[DaskPart, Closeup]]) -> dict[DaskPart, Closeup]:
    gathered = gather(results)
    points = _points(sum(len(closeups[0].windows) for closeups in gathered.values()))
    merged = {}
    for part, closeups in gathered.items():
        by_range = zip(*(each.windows for each in closeups), strict=True)
        windows = [Window.merge(same_range, points) for same_range in by_range]
        merged[part] = Closeup(sum(each.rows for each in closeups), windows)
    return merged
