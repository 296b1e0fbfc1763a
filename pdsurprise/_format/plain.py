"""Plain data back to a reference that has no history, and to the options of any reference.

In a file, a column's "references" have its bins and counts in each segment, and its "views" have
its auxiliary binnings.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import _options
from .._bins.auxiliary import Commonest
from .._bins.axes import Axis, Edges, Key
from .._bins.binning import Spec
from .._bins.histogram import WHOLE, Histogram, Keys
from .._bins.relations import Coarse, Relation
from .._constants import MOST_SEGMENTS, RELATION_BINS
from .._history.moving import CALENDAR_PARTS, DatePart, Movement, NewLabels, Trend
from .._reference.expected import COMMONEST, Expected, ExpectedColumn, gather
from .._sources.plan import POOLED, Slicing
from .._sources.weights import Weighing
from .._values import scalars
from .axes import read_auxiliary_axis, read_axis, read_density, read_distribution
from .codec import MOST_COUNTED, decode, field, read_counts, read_names, read_value, require, within
from .packing import read_lines


def read_settings(data: Any, *, of_history: bool) -> Expected:
    """A reference as yet without columns."""
    weighing, weighed = None, False
    if saved := data.get("weighing"):
        are_counts = {"counts": True, "weights": False}[saved["as"]]
        require(are_counts or not of_history, "a history has no weights")
        weighing, weighed = (
            Weighing(decode(saved["column"]), are_counts),
            field(saved, "used", bool),
        )
    return Expected(
        {},
        read_by(data),
        series=field(data, "series", bool),
        watch=_options.read_watch(field(data, "watch", list), history=of_history) or (),
        weighing=weighing,
        weighed=weighed,
    )


def read_by(data: Any) -> tuple[Hashable, ...]:
    by = tuple(read_names(data, "by"))
    require(len(set(by)) == len(by), "a key of the segments appears twice")
    return by


def read_over(data: Any) -> Slicing | None:
    if data is None:
        return None
    settings = {name: decode(value) for name, value in data.items()}
    key = settings.pop("key")
    return _options.read_over(pd.Grouper(key=key, **settings)) if settings else Slicing(key)


def read_spec(data: Any) -> Spec:
    """A column's "bins", checked as the user's argument was."""
    if data is None:  # as it is for most of the hundreds in a Guard's files
        return None
    if isinstance(data, dict):
        items = read_names(data, "listed")
        return _options.read_listing([set(x) if isinstance(x, tuple) else x for x in items])
    return _options.read_spec([*map(decode, data)] if isinstance(data, list) else data)


class _Context(NamedTuple):
    """What a column's fields must agree with."""

    sizes: Mapping[Key, float]
    """The rows of each segment."""
    for_check: bool
    """Whether a pandera check saved it, so that it may be a table or a distribution."""
    weighted: bool
    """Whether its counts are effective rows, and so fractions."""
    of_history: bool
    """Whether it holds the bins of a history that was saved in format 2."""


def read(data: Any, *, for_check: bool, of_history: bool = False) -> Expected:
    """The columns of format 2 or 3. Format 2 saved the bins `of_history` in the same way."""
    settings = read_settings(data, of_history=of_history)
    weighted = bool(settings.weighed and settings.weighing and not settings.weighing.counts)
    sizes = {tuple(map(read_value, key)): rows for key, rows in data["segments"]}
    are_sound = len(sizes) == len(data["segments"]) <= MOST_SEGMENTS
    are_sound &= all(0 < len(key) == len(settings.by) for key in sizes)
    are_sound &= all(read_counts(sizes.values(), weighted))
    require(are_sound and (sizes or for_check or not settings.by), "its segments are amiss")

    context = _Context(sizes, for_check, weighted, of_history)
    columns = {}
    for item in data["columns"]:
        name = decode(item["name"])
        with within("column", name):
            require(name not in columns, "it appears twice")
            columns[name] = _read_column(item, context)
    # A history may have lost all the columns that it had in format 2.
    has_columns = len(columns) == 1 if settings.series else columns or of_history
    require(has_columns, "it has the wrong number of columns")
    # A check's columns may come from different references, and effective rows needn't agree.
    totals = {column.histogram.counts.sum() for column in columns.values()}
    require(for_check or weighted or len(totals) <= 1, "its columns have different numbers of rows")

    with within("the relations"):
        relations = _read_relations(data.get("relations", ()), columns)
    return replace(
        settings, columns=columns, sizes=sizes, known=tuple(columns), relations=relations
    )


def _read_column(data: Any, context: _Context) -> ExpectedColumn:
    spec = read_spec(data["bins"])
    keys: list[Key] = [()] if field(data, "shared", bool) else list(context.sizes)
    require(len(data["references"]) == len(keys), "there is not one reference for each segment")
    parts = {}
    densities = {}
    exact = False
    for key, item in zip(keys, data["references"], strict=True):
        if context.for_check and item is None:  # a check's column may lack a segment
            continue
        if context.for_check and item["type"] == "distribution" and not key:
            return ExpectedColumn.of_distribution(read_distribution(item), spec)
        exact = field(item, "exact", bool)
        may_be_exact = context.for_check and not context.of_history
        require(may_be_exact or not exact, "a profile holds counts, not probabilities")
        fractions = exact or context.weighted
        counts = read_counts(item["counts"], fractions)
        axis = read_axis(item, spec)
        require(0 < sum(counts) <= MOST_COUNTED, "the counts hold no rows, or too many")
        require(len(counts) == len(axis), "there is not one count for each bin")
        if context.sizes and not context.for_check:
            agrees = key and (context.weighted or context.sizes[key] == sum(counts))
            require(agrees, "the counts don't add up to the segment's")
        # A history's counts have rolled on since its density was fitted, and weights are rounded.
        adds_up = not (context.of_history or context.weighted)
        densities[key] = read_density(item, axis, counts, fractions=fractions, adds_up=adds_up)
        parts[key] = axis, np.array(counts)

    require(parts, "it has no reference")
    nulls_only = field(data, "nulls_only", bool)
    column = ExpectedColumn(gather(parts), spec, exact, densities, nulls_only)
    column.binnings = _read_binnings(data["views"], column, Keys(keys), context.weighted)
    if context.of_history:
        column.moves = _read_movement(data["moves"], column)
    moves_on = column.moves or scalars.is_date(column.kind)
    require(moves_on or not nulls_only, "only columns that move on are nulls_only")
    return column


def _read_binnings(
    items: list[Any], column: ExpectedColumn, keys: Keys, weighted: bool
) -> dict[str, Histogram]:
    binnings: dict[str, Histogram] = {}
    held = column.histogram.keys  # the file lists every segment, and the column may lack some
    rows = column.histogram.at(keys).sum(axis=1)
    for item in items:
        binning = item["view"]
        is_pooled = binning == POOLED
        has_place = not (column.exact or (is_pooled and (column.shared or binnings)))
        require(has_place and binning not in binnings, f"the view {binning!r} has no place here")
        axis = read_auxiliary_axis(item, binnings.get(POOLED, column.histogram).axis, column.spec)
        counts = np.array([read_counts(row, weighted and is_pooled) for row in item["counts"]])

        # COMMONEST is counted over all the segments together.
        wanted = rows.sum(keepdims=True) if binning == COMMONEST else rows
        totals = counts.sum(axis=1)
        if weighted:  # `rows` are then effective rows, so only the empty segments can be matched
            totals, wanted = totals > 0, wanted > 0
        agree = counts.shape[1] == len(axis) and np.array_equal(totals, wanted)
        require(agree, f"the counts of {binning!r} disagree")
        if binning == COMMONEST:
            binnings[binning] = Commonest.as_reference(Histogram(WHOLE, axis, counts))
        else:
            binnings[binning] = Histogram(held, axis, Histogram(keys, axis, counts).at(held))
    if not column.shared and POOLED not in binnings:  # format 1 had none
        binnings[POOLED] = column.with_only_nulls().whole
    return binnings


def _read_movement(saved: str, column: ExpectedColumn) -> Movement | None:
    by_name: dict[str, Movement | None] = {"": None, "rises": Trend(), "labels": NewLabels()}
    if saved in by_name:
        return by_name[saved]
    parts = saved.split(" ")
    axis = column.whole.axis
    if isinstance(axis, Edges) and axis.kind == scalars.NUMBER and {*parts} <= {*CALENDAR_PARTS}:
        return DatePart(parts, axis.atoms)
    raise ValueError("it can't move on in that way")


def _read_relations(items: list[Any], columns: Mapping[Hashable, ExpectedColumn]) -> list[Relation]:
    relations = []
    groups: dict[Hashable, list[int]] = {}
    for data in items:
        first, second = read_names(data, "columns")
        axes = []
        for name, saved in zip((first, second), data["groups"], strict=True):
            # The coarse bin of each of the column's bins. The nulls have the last to themselves,
            # and a batch's column is put in groups once, for all of its relations.
            axis, bin_of = columns[name].whole.axis, read_counts(saved)
            fits = len(bin_of) == len(axis) and max(bin_of[:-1]) < bin_of[-1] <= RELATION_BINS
            if not (fits and isinstance(axis, Axis) and groups.setdefault(name, bin_of) == bin_of):
                raise ValueError("the groups are not those of the column's bins")
            axes.append(Coarse(axis, np.array(bin_of)))
        table = read_lines(data["slices"], len(data["slices"]), *map(len, axes)).sum(axis=0)
        require(first != second and table.any(), "one has no rows, or only one column")
        relations.append(Relation((first, second), (axes[0], axes[1]), table))
    return relations
