"""Plain data back to a reference that has no history, trusting none of it."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import _options
from .._bins.auxiliary import Clock, Commonest, Era, Shapes
from .._bins.axes import Axis, Categories, Edges, Key
from .._bins.binning import Spec
from .._bins.distribution import Distribution, is_family
from .._bins.histogram import WHOLE, BySegment, Histogram, Keys
from .._bins.relations import Coarse, Relation
from .._constants import MOST_SEGMENTS, RELATION_BINS
from .._history.moving import CALENDAR_PARTS, DatePart, Movement, NewLabels, Trend
from .._reference.expected import (
    CLOCK,
    COMMONEST,
    EACH_CODE,
    ERA,
    SHAPES,
    Expected,
    ExpectedColumn,
    gather,
)
from .._sources.plan import POOLED, Slicing
from .._sources.weights import Weighing
from .._values import scalars
from .axes import read_axis, read_density
from .codec import decode, read_zone
from .fields import field, read_counts, read_lines, read_table, require, within, within_column


def read(data: Any, *, for_check: bool, has_rolled: bool = False) -> Expected:
    """The columns of format 2 or 3. The old bins of a history `has_rolled` away from its grids."""
    by = read_by(data)
    weighing, weighed = read_weighing(data)
    weighted = bool(weighed and weighing and not weighing.counts)
    require(not (weighted and has_rolled), "a history has no weights")
    segments = [_segment(item, len(by), weighted) for item in field(data, "segments", list)]
    sizes = dict(segments)
    require(len(sizes) == len(segments) <= MOST_SEGMENTS, "segments repeat, or are too many")
    require(for_check or bool(by) == bool(sizes), "it has keys but no segments")

    columns: dict[Hashable, ExpectedColumn] = {}
    for item in field(data, "columns", list):
        name = decode(field(item, "name"))
        with within_column(name):
            require(name not in columns, "it appears twice")
            columns[name] = _column(item, _Context(sizes, for_check, weighted, has_rolled))
    series = field(data, "series", bool)
    has_columns = len(columns) == 1 if series else bool(columns) or has_rolled
    require(has_columns, "it has the wrong number of columns")
    totals = {column.histogram.counts.sum() for column in columns.values()}
    require(
        for_check or weighted or len(totals) <= 1,
        "its columns' counts add up to different numbers of rows",
    )

    watch = _options.read_watch(field(data, "watch", list), history=has_rolled) or ()
    with within("the relations"):
        relations = _relations(data, columns)
    return Expected(
        columns,
        by,
        sizes,
        series,
        tuple(columns),
        relations=relations,
        watch=watch,
        weighing=weighing,
        weighed=weighed,
    )


def read_by(data: object) -> tuple[Hashable, ...]:
    by = tuple(map(decode, field(data, "by", list)))
    require(len(set(by)) == len(by), "a key of the segments appears twice")
    return by


def read_weighing(data: dict[str, Any]) -> tuple[Weighing | None, bool]:
    """The column of counts or weights, and whether the reference had it."""
    if (saved := data.get("weighing")) is None:
        return None, False
    weighing = Weighing(decode(field(saved, "column")), field(saved, "as") == "counts")
    return weighing, field(saved, "used", bool)


class _Context(NamedTuple):
    """What a column's fields must agree with."""

    sizes: Mapping[Key, float]
    for_check: bool
    weighted: bool
    """Whether its counts are effective rows, and so fractions."""
    has_rolled: bool


def _relations(data: dict[str, Any], columns: Mapping[Hashable, ExpectedColumn]) -> list[Relation]:
    items = field(data, "relations", list) if "relations" in data else []
    relations = [_relation(item, columns) for item in items]
    groups = {
        (name, axis.bin_of.tobytes())
        for x in relations
        for name, axis in zip(x.names, x.axes, strict=True)
    }
    require(len(groups) == len(dict(groups)), "a column's groups differ from one to the next")
    return relations


def _relation(data: object, columns: Mapping[Hashable, ExpectedColumn]) -> Relation:
    names, groups = (
        [decode(name) for name in field(data, "columns", list)],
        field(data, "groups", list),
    )
    require(
        len(set(names) & set(columns)) == len(names) == len(groups) == 2,
        "one is not of two columns",
    )
    axes = []
    for name, bin_of in zip(names, groups, strict=True):
        axis, bin_of = columns[name].whole.axis, read_counts({"groups": bin_of}, "groups")
        fits = len(bin_of) == len(axis) and max(bin_of[:-1]) < bin_of[-1] <= RELATION_BINS
        require(fits and isinstance(axis, Axis), "the groups are not those of the column's bins")
        assert isinstance(axis, Axis)
        axes.append(Coarse(axis, np.array(bin_of)))
    tables = read_lines(data, "slices", len(field(data, "slices", list)), *map(len, axes))
    require(tables.any(), "a relation has no rows")
    return Relation((names[0], names[1]), (axes[0], axes[1]), tables.sum(axis=0))


def read_over(data: Any) -> Slicing | None:
    if data is None:
        return None
    require(isinstance(data, dict) and "key" in data, '"over" has no key')
    with within('"over"'):
        fields = {name: decode(value) for name, value in data.items()}
        return (
            _options.read_over(pd.Grouper(**fields)) if "freq" in fields else Slicing(fields["key"])
        )


def _segment(item: object, levels: int, weighted: bool) -> tuple[Key, float]:
    match item:
        case [[*parts], int() | float() as rows] if 0 < len(parts) == levels and 0 < rows <= 2**53:
            with within("a segment's key"):
                require(weighted or type(rows) is int, "its rows are not whole")
                return tuple(scalars.canonical(decode(part)) for part in parts), rows
    raise ValueError("a segment is not a value for each key and a positive number of rows")


def read_spec(data: Any) -> Spec:
    if isinstance(data, dict):
        items = map(decode, field(data, "listed", list))
        return _options.read_listing([set(x) if isinstance(x, tuple) else x for x in items])
    return _options.read_spec([decode(edge) for edge in data] if isinstance(data, list) else data)


def _column(data: object, context: _Context) -> ExpectedColumn:
    sizes, for_check, weighted, has_rolled = context
    spec = read_spec(field(data, "bins"))
    keys: list[Key] = [()] if field(data, "shared", bool) else list(sizes)
    items = field(data, "references", list)
    require(items and len(items) == len(keys), "there is not one reference for each segment")
    if for_check and not has_rolled and keys == [()] and field(items[0], "type") == "distribution":
        return ExpectedColumn.of_distribution(_distribution(items[0]), spec)

    parts, densities, exact = {}, {}, False
    for key, item in zip(keys, items, strict=True):
        if item is None and for_check:
            continue
        exact = field(item, "exact", bool)
        require(for_check or not exact, "a profile holds counts, not probabilities")
        counts, axis = read_counts(item, "counts", exact or weighted), read_axis(item, spec)
        require(0 < sum(counts) <= 2**53, "the counts hold no rows, or too many")
        require(len(counts) == len(axis), "there is not one count for each bin")
        loose = weighted or has_rolled
        densities[key] = read_density(item, axis, counts, exact=exact or weighted, rolls=loose)
        agrees = (
            for_check or not sizes or (key in sizes and (weighted or sizes[key] == sum(counts)))
        )
        require(agrees, "the counts don't add up to the segment's")
        parts[key] = axis, np.array(counts)
    require(parts, "it has no reference")
    column = ExpectedColumn(gather(parts), spec, exact, densities, field(data, "nulls_only", bool))
    column = replace(column, binnings=_views(field(data, "views", list), column, keys, weighted))
    if has_rolled:
        require(not exact and len(parts) == len(keys), "a history holds counts of each segment")
        column.moves = _movement(field(data, "moves", str), column)
    moves = column.moves or scalars.is_date(column.kind)
    require(moves or not column.nulls_only, "only columns that move on are nulls_only")
    return column


def _movement(saved: str, column: ExpectedColumn) -> Movement | None:
    """How format 2 told that a column moves on: "rises", "labels", or parts of the date."""
    if saved in ("", "rises", "labels"):
        return {"": None, "rises": Trend(), "labels": NewLabels()}[saved]
    axis, parts = column.whole.axis, saved.split(" ")
    if (
        not isinstance(axis, Edges)
        or axis.kind != scalars.NUMBER
        or set(parts) - set(CALENDAR_PARTS)
    ):
        raise ValueError("it can't move on in that way")
    return DatePart(parts, axis.own)


def _views(
    items: list[Any], column: ExpectedColumn, keys: list[Key], weighted: bool
) -> dict[str, Histogram]:
    binnings: dict[str, Histogram] = {}
    whole = column.histogram.axis
    rows = column.histogram.at(Keys(keys)).sum(axis=1)
    for item in items:
        binning, axis = field(item, "view", str), _view(item, whole, column.spec)
        require(
            binning not in binnings and not column.exact,
            f"the binning {binning!r} has no place here",
        )
        require(
            binning != POOLED or not (column.shared or binnings), "the pooled view must come first"
        )
        counts = read_table(item, "counts", len(axis), fractions=weighted and binning == POOLED)
        summed = rows.sum(keepdims=True) if binning == COMMONEST else rows
        totals = counts.sum(axis=1)
        require(
            np.array_equal(totals > 0, summed > 0) if weighted else np.array_equal(totals, summed),
            f"the counts of {binning!r} disagree",
        )
        if binning == COMMONEST:
            binnings[binning] = Commonest.as_reference(Histogram(WHOLE, axis, counts))
        else:
            held = column.histogram.keys
            binnings[binning] = Histogram(held, axis, Histogram(Keys(keys), axis, counts).at(held))
        whole = axis if binning == POOLED else whole
    if not column.shared and POOLED not in binnings:
        binnings[POOLED] = column.presence()[1]
    return binnings


def _view(data: object, whole: Axis | BySegment, spec: Spec) -> Axis:
    binning = field(data, "view", str)
    if binning == COMMONEST and isinstance(whole, Axis):
        skipped = read_counts(data, "skipped")
        require(all(at < whole.missing for at in skipped), '"skipped" names no bin')
        return Commonest(whole, skipped)
    if binning == SHAPES and isinstance(whole, Categories):
        characters, length = read_counts(data, "characters"), field(data, "length", int)
        require(max(characters, default=0) < 32 and 0 <= length < 2**53, "it has no such shapes")
        return Shapes(whole, characters, length)
    if binning == CLOCK and isinstance(whole, Edges) and scalars.is_date(whole.kind):
        return Clock(read_zone(field(data, "zone")))
    require(
        binning in (POOLED, EACH_CODE, ERA),
        f"the binning {binning!r} is unknown, or has no place here",
    )
    axis = read_axis(data, spec)
    if binning == EACH_CODE:
        require(isinstance(axis, Edges) and axis.kind == scalars.NUMBER, "its codes are no numbers")
    if binning != ERA:
        return axis
    require(isinstance(axis, Edges) and axis.far and scalars.is_date(axis.kind), "it has no era")
    assert isinstance(axis, Edges)
    return Era(axis.kind, [], far=axis.far, zone=axis.zone)


def _distribution(data: object) -> Distribution:
    from scipy import stats

    family = getattr(stats, field(data, "family", str), None)
    require(is_family(family), "scipy.stats has no such family")
    assert family is not None
    return Distribution(family(**field(data, "parameters")))
