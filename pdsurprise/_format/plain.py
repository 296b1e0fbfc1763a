"""Plain data back to a reference that has no history, trusting none of it."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .. import _options
from .._bins.axes import Axis, Key
from .._bins.binning import Spec
from .._bins.relations import Coarse, Relation
from .._constants import MOST_SEGMENTS, RELATION_BINS
from .._reference.expected import (
    Expected,
    ExpectedColumn,
)
from .._sources.plan import Slicing
from .._sources.weights import Weighing
from .._values.kernels import Array
from .codec import decode
from .columns import Context, read_column
from .fields import (
    MOST_COUNTED,
    field,
    read_counts,
    read_lines,
    read_names,
    require,
    within,
    within_column,
)
from .parts import read_value


def read(data: Any, *, for_check: bool, of_history: bool = False) -> Expected:
    """The columns of format 2 or 3. Format 2 saved the bins `of_history` in the same way."""
    by = read_by(data)
    weighing, weighed = read_weighing(data)
    weighted = bool(weighed and weighing and not weighing.counts)
    require(not (weighted and of_history), "a history has no weights")
    sizes = _read_sizes(data, len(by), weighted)
    require(for_check or bool(by) == bool(sizes), "it has keys but no segments")

    context = Context(sizes, for_check, weighted, of_history)
    columns = _read_columns(data, context)
    series = field(data, "series", bool)
    _require_sound_columns(columns, context, series=series)

    watch = _options.read_watch(field(data, "watch", list), history=of_history) or ()
    with within("the relations"):
        relations = _read_relations(data, columns)
    return Expected(
        columns,
        by,
        sizes,
        series,
        known=tuple(columns),
        relations=relations,
        watch=watch,
        weighing=weighing,
        weighed=weighed,
    )


def read_by(data: object) -> tuple[Hashable, ...]:
    by = tuple(read_names(data, "by"))
    require(len(set(by)) == len(by), "a key of the segments appears twice")
    return by


def read_weighing(data: dict[str, Any]) -> tuple[Weighing | None, bool]:
    """The column of counts or weights, and whether the reference had it."""
    if (saved := data.get("weighing")) is None:
        return None, False
    weighing = Weighing(decode(field(saved, "column")), field(saved, "as") == "counts")
    return weighing, field(saved, "used", bool)


def read_over(data: Any) -> Slicing | None:
    if data is None:
        return None
    require(isinstance(data, dict) and "key" in data, '"over" has no key')
    with within('"over"'):
        settings = {name: decode(value) for name, value in data.items()}
        if "freq" in settings:
            return _options.read_over(pd.Grouper(**settings))
        return Slicing(settings["key"])


def read_spec(data: Any) -> Spec:
    """A column's "bins", checked as the user's argument was."""
    if isinstance(data, dict):
        items = map(decode, field(data, "listed", list))
        return _options.read_listing([set(x) if isinstance(x, tuple) else x for x in items])
    if isinstance(data, list):
        return _options.read_spec([decode(edge) for edge in data])
    return _options.read_spec(data)


def _read_sizes(data: object, levels: int, weighted: bool) -> dict[Key, float]:
    segments = [_read_size(item, levels, weighted) for item in field(data, "segments", list)]
    sizes = dict(segments)
    require(len(sizes) == len(segments) <= MOST_SEGMENTS, "segments repeat, or are too many")
    return sizes


def _read_size(item: object, levels: int, weighted: bool) -> tuple[Key, float]:
    match item:
        case [[*parts], int() | float() as rows] if (
            0 < len(parts) == levels and 0 < rows <= MOST_COUNTED
        ):
            with within("a segment's key"):
                require(weighted or type(rows) is int, "its rows are not whole")
                return tuple(map(read_value, parts)), rows
    raise ValueError("a segment is not a value for each key and a positive number of rows")


def _read_columns(data: object, context: Context) -> dict[Hashable, ExpectedColumn]:
    columns: dict[Hashable, ExpectedColumn] = {}
    for item in field(data, "columns", list):
        name = decode(field(item, "name"))
        with within_column(name):
            require(name not in columns, "it appears twice")
            columns[name] = read_column(item, read_spec(field(item, "bins")), context)
    return columns


def _require_sound_columns(
    columns: Mapping[Hashable, ExpectedColumn], context: Context, *, series: bool
) -> None:
    if series:
        require(len(columns) == 1, "it has the wrong number of columns")
    elif not context.of_history:  # which may have lost all the columns that it had in format 2
        require(columns, "it has the wrong number of columns")
    # A check's columns may come from different references, and effective rows needn't agree.
    if not context.for_check and not context.weighted:
        totals = {column.histogram.counts.sum() for column in columns.values()}
        require(len(totals) <= 1, "its columns' counts add up to different numbers of rows")


def _read_relations(
    data: dict[str, Any], columns: Mapping[Hashable, ExpectedColumn]
) -> list[Relation]:
    if "relations" not in data:
        return []
    relations = [_read_relation(item, columns) for item in field(data, "relations", list)]
    # A batch's column is put in groups once, for all of its relations.
    groups: dict[Hashable, Array] = {}
    for relation in relations:
        for name, axis in zip(relation.names, relation.axes, strict=True):
            are_same = np.array_equal(groups.setdefault(name, axis.bin_of), axis.bin_of)
            require(are_same, "a column's groups differ from one to the next")
    return relations


def _read_relation(data: object, columns: Mapping[Hashable, ExpectedColumn]) -> Relation:
    names = read_names(data, "columns")
    groups = field(data, "groups", list)
    known = set(names) & set(columns)
    require(len(known) == len(names) == len(groups) == 2, "one is not of two columns")
    first = _read_groups(groups[0], columns[names[0]])
    second = _read_groups(groups[1], columns[names[1]])
    slices = len(field(data, "slices", list))
    tables = read_lines(data, "slices", slices, len(first), len(second))
    require(tables.any(), "a relation has no rows")
    return Relation((names[0], names[1]), (first, second), tables.sum(axis=0))


def _read_groups(saved: object, column: ExpectedColumn) -> Coarse:
    """The coarse bin of each of the column's bins. The nulls have the last to themselves."""
    axis = column.whole.axis
    bin_of = read_counts({"groups": saved}, "groups")
    fits = len(bin_of) == len(axis) and max(bin_of[:-1]) < bin_of[-1] <= RELATION_BINS
    if not fits or not isinstance(axis, Axis):
        raise ValueError("the groups are not those of the column's bins")
    return Coarse(axis, np.array(bin_of))
