"""What a worker learns of a reference from one partition, and how those findings merge."""

import json
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Key
from .._bins.binning import LabelCounts, Spec, wants_numbers
from .._constants import FEW
from .._format.codec import decode, encode
from .._sources import groups
from .._sources.counting import segments
from .._sources.frames import Frame
from .._sources.weights import Weighing, WeightUnits
from .._values import errors, scalars
from .._values.column import Column, Labels, is_numeric, total, without_nulls
from ._sketch import FINITE, Range, Window, look

Unit = tuple[Hashable, Key]
"""A column in a segment."""

_POINTS = 1 << 18  # in all the sketches of one column that a task returns
_LEAST_POINTS, _MOST_POINTS = 256, 4096
_LISTED = 20 * FEW  # labels up to which partitions send their counts as they are


def _points(sketches: int) -> int:
    return min(max(_POINTS // max(sketches, 1), _LEAST_POINTS), _MOST_POINTS)


class ReadOptions(NamedTuple):
    """How a partition of a reference is read."""

    specs: Mapping[Hashable, Spec]
    by: tuple[Hashable, ...]
    weighing: Weighing | None
    scale: WeightUnits


def _units(
    data: Any, names: Sequence[Hashable], reading: ReadOptions
) -> Iterator[tuple[Unit, Column]]:
    frame = Frame(data, "reference")
    frame = frame.weighed(reading.weighing) if reading.weighing else frame
    grouping = segments(frame, reading.by)
    for name in names:
        series = frame.series(name)
        with errors.naming(name):
            column = frame.read(name, series, per_row=bool(reading.by))
            column = reading.scale.apply(column, reading.specs[name])
        yield from (((name, key), part) for key, _, part in grouping.split(column) if total(part))


class Survey(NamedTuple):
    """The first look at a unit: enough to choose its kind of bins, and often to fit them."""

    rows: int
    present: int
    kind: str | None = None
    zone: str | None = None
    numeric: bool = True
    whole: bool = True
    window: Window | None = None
    labels: Counter[Any] | None = None
    """The count of every label, unless there are many or the values were taken as numbers."""


def survey(data: Any, reading: ReadOptions) -> dict[Unit, Survey]:
    found, specs = {}, reading.specs
    units = list(_units(data, list(specs), reading))
    points = _points(len(units) // len(specs))
    for unit, values in units:
        if values.example() is None:
            found[unit] = Survey(int(total(values)), 0)
            continue
        numeric = is_numeric(values)
        first = Survey(
            int(total(values)), int(total(without_nulls(values))), values.kind, numeric=numeric
        )
        with errors.naming(unit[0]):
            as_numbers = wants_numbers(values.kind, specs[unit[0]], numeric=numeric)
        if as_numbers or values.kind == scalars.BOOLEAN:  # another partition may hold 0.5
            numbers = values.as_numbers()
            window = look(numbers, [FINITE], points)[0]
            first = first._replace(zone=numbers.zone, whole=numbers.is_whole(), window=window)
        if not as_numbers and len((labels := values.as_labels()).labels) <= _LISTED:
            counts = dict(zip(labels.labels, labels.counts()[1:].tolist(), strict=True))
            first = first._replace(labels=Counter(counts))
        found[unit] = first
    return found


def _gather(parts: Sequence[Mapping[Unit, Any]]) -> dict[Unit, list[Any]]:
    gathered: dict[Unit, list[Any]] = {}
    for part in parts:
        for unit, finding in part.items():
            gathered.setdefault(unit, []).append(finding)
    return gathered


def merge_surveys(
    parts: Sequence[dict[Unit, Survey]], by: Sequence[Hashable]
) -> dict[Unit, Survey]:
    gathered, merged = _gather(parts), {}
    count = len({key for _, key in gathered})
    groups.limit_segments(count, by)
    numeric = {
        name for (name, _), every in gathered.items() for x in every if x.kind == scalars.NUMBER
    }
    for unit, every in gathered.items():
        some: list[Survey] = [each for each in every if each.present]
        kind = scalars.common_kind(each.kind for each in some)
        flags = kind == scalars.BOOLEAN and unit[0] in numeric  # beside numbers, True is 1
        kind = scalars.NUMBER if flags else kind
        windows = [each.window for each in some if each.window]
        lists = [each.labels for each in some if each.labels]
        labels = sum(lists, Counter()) if len(lists) == len(some) else None
        usable = windows and len(windows) == len(some) and scalars.has_order(kind)
        merged[unit] = Survey(
            sum(each.rows for each in every),
            sum(each.present for each in some),
            kind,
            next((each.zone for each in some), None),
            bool(usable) and (flags or any(each.numeric for each in some)),
            all(each.whole for each in some),
            Window.merge(windows, _points(count)) if usable else None,
            labels if labels is None or len(labels) <= _LISTED else None,
        )
    return merged


def windows(
    data: Any, ranges: Mapping[Unit, list[Range]], reading: ReadOptions
) -> dict[Unit, tuple[float, list[Window]]]:
    """One partition's rows, and its windows on the ranges that are still open."""
    points = _points(sum(map(len, ranges.values())))
    names = list(dict.fromkeys(name for name, _ in ranges))
    return {
        unit: (total(values), look(values.as_numbers(), ranges[unit], points))
        for unit, values in _units(data, names, reading)
        if unit in ranges
    }


def merge_windows(
    parts: Sequence[dict[Unit, tuple[float, list[Window]]]],
) -> dict[Unit, tuple[float, list[Window]]]:
    gathered, merged = _gather(parts), {}
    points = _points(sum(len(every[0][1]) for every in gathered.values()))
    for unit, every in gathered.items():
        rows, lists = zip(*every, strict=True)
        merged[unit] = sum(rows), [Window.merge(same, points) for same in zip(*lists, strict=True)]
    return merged


def label_counts(data: Any, units: Sequence[Unit], reading: ReadOptions) -> pd.DataFrame:
    """The counts of one partition's labels as a frame, for Dask to shuffle by label."""
    places = {unit: place for place, unit in enumerate(units)}
    frames = [label_frame(0, [], [], False)]
    for unit, values in _units(data, list(dict.fromkeys(name for name, _ in units)), reading):
        if unit in places:
            labels = values.as_labels()
            if labels.kind == scalars.TEXT:
                frames.append(label_frame(places[unit], labels.labels, labels.counts()[1:], False))
                continue
            words = [
                x if isinstance(x, str) else json.dumps(encode(_plain(x))) for x in labels.labels
            ]
            encoded = [not isinstance(label, str) for label in labels.labels]
            frames.append(label_frame(places[unit], words, labels.counts()[1:], encoded))
    return pd.concat(frames, ignore_index=True)


def _plain(label: Any) -> Any:
    return int(label) if isinstance(label, bool) else label  # True and 1 must meet


def of_counts(labels: list[Any], counts: Any) -> LabelCounts:
    return LabelCounts.of(Labels(None, labels, np.arange(len(labels))), counts)


def label_frame(place: int, words: list[str], counts: Any, encoded: Any) -> pd.DataFrame:
    columns = {
        "label": pd.array(words, dtype="string[pyarrow]"),
        "rows": np.array(counts, np.int64),
    }
    return pd.DataFrame({**columns, "unit": place, "encoded": np.array(encoded, bool)})


def count_shuffled(counts: pd.DataFrame, units: Sequence[Unit]) -> dict[Unit, LabelCounts]:
    """The summary of a shuffled partition, which holds all the counts of its labels."""
    totals = counts.groupby(["unit", "encoded", "label"], sort=False, as_index=False)["rows"].sum()
    found = {}
    for _, part in totals.groupby("unit"):
        labels = part["label"].tolist()
        for at in part["encoded"].to_numpy().nonzero()[0]:
            labels[at] = decode(json.loads(labels[at]))
        found[units[part["unit"].iloc[0]]] = of_counts(labels, part["rows"].to_numpy())
    return found


def merge_label_counts(parts: Sequence[dict[Unit, LabelCounts]]) -> dict[Unit, LabelCounts]:
    return {unit: reduce(LabelCounts.merge, every) for unit, every in _gather(parts).items()}
