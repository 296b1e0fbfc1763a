"""Plain data back to a fitted reference, trusting none of it."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import _options
from .._bins.axes import Axis, Categories, Edges, Key
from .._bins.binning import Spec
from .._bins.distinct import REPEATS as REPEATED
from .._bins.distribution import Distribution, is_family
from .._bins.histogram import WHOLE, BySegment, Histogram, Keys
from .._bins.relations import Coarse, Relation
from .._bins.views import Clock, Commonest, Era, Shapes
from .._constants import FEW, MOST_SEGMENTS, RELATION_BINS
from .._reference.expected import COMMONEST, ERA, SHAPES, Expected, History, Reference, gather
from .._sources.across import CLOCK, REPEATS
from .._sources.plan import POOLED, VALUES, Over
from .._sources.weights import Weighing
from .._values import scalars
from .._values.kernels import Array
from .axes import read_axis, read_density
from .codec import decode, read_zone
from .fields import field, read_counts, read_table, require, unpack, within
from .writer import FORMAT, VERSION


def read(data: object, *, for_check: bool = False) -> Expected:
    """The reference that `write` described, or a ValueError that says what is wrong.

    A pandera check keeps no grids, and may keep tables and distributions; a Profile is the reverse.
    """
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(f'it is not a profile: it lacks "format": "{FORMAT}"')
    version = field(data, "version", int)
    if version > VERSION:
        raise ValueError(
            f"its format version is {version}, newer than {VERSION}, the latest that this release "
            "reads. Upgrade pdsurprise"
        )
    require(version >= 1, f"there is no format version {version}")

    data = _from_version_1(data) if version == 1 else data

    by, weighing = tuple(map(decode, field(data, "by", list))), data.get("weighing")
    weighed = weighing is not None and field(weighing, "used", bool)
    weighing = weighing and Weighing(
        decode(field(weighing, "column")), field(weighing, "as") == "counts"
    )
    weighted = bool(weighed and weighing and not weighing.counts)
    segments = [_segment(item, len(by), weighted) for item in field(data, "segments", list)]
    sizes = dict(segments)
    require(len(set(by)) == len(by), "a key of the segments appears twice")
    require(len(sizes) == len(segments) <= MOST_SEGMENTS, "segments repeat, or are too many")
    require(for_check or bool(by) == bool(sizes), "it has keys but no segments")
    with within("the history"):
        history = _history(data["history"], sizes) if "history" in data else None

    columns: dict[Hashable, Reference] = {}
    for item in field(data, "columns", list):
        name = decode(field(item, "name"))
        with within(f"column {scalars.quote(name)}"):
            require(name not in columns, "it appears twice")
            columns[name] = _column(item, _Context(sizes, for_check, weighted, history))
    series = field(data, "series", bool)
    require(len(columns) == 1 if series else bool(columns), "it has the wrong number of columns")
    totals = {column.histogram.counts.sum() for column in columns.values()}
    require(
        for_check or weighted or len(totals) == 1,
        "its columns' counts add up to different numbers of rows",
    )

    watch = _options.read_watch(field(data, "watch", list), history=bool(history)) or ()
    require(not history or REPEATS in history.across or REPEATS not in watch, "it has no repeats")
    with within("the relations"):
        relations = _relations(data, columns, len(history.labels) if history else 1)
    return Expected(
        columns,
        by,
        sizes,
        series,
        tuple(columns),
        history,
        relations,
        watch,
        weighing or None,
        weighed,
    )


class _Context(NamedTuple):
    """What a column's fields must agree with."""

    sizes: Mapping[Key, float]
    for_check: bool
    weighted: bool
    """Whether its counts are effective rows, and so fractions."""
    history: History | None


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    """Its tolerances were all float32's. It had no sentinels, and none of the other views."""

    def segment(item: Any) -> Any:
        if not isinstance(item, dict):
            return item
        if "labels" in item:
            return {"own": FEW} | item
        whole = isinstance(item.get("grid"), dict) and item["grid"].get("whole") is True
        return {"sentinels": [], "tolerances": None, "whole": whole} | item

    columns = [
        {**column, "references": [*map(segment, references)], "views": []}
        for column in field(data, "columns", list)
        for references in [field(column, "references", list)]
    ]
    return {**data, "watch": [], "columns": columns}


def _relations(
    data: dict[str, Any], columns: Mapping[Hashable, Reference], slices: int
) -> list[Relation]:
    items = field(data, "relations", list) if "relations" in data else []
    relations = [_relation(item, columns, slices) for item in items]
    groups = {
        (name, axis.homes.tobytes())
        for x in relations
        for name, axis in zip(x.names, x.axes, strict=True)
    }
    require(len(groups) == len(dict(groups)), "a column's groups differ from one to the next")
    return relations


def _history(data: Any, sizes: Mapping[Key, float]) -> History:
    over = read_over(field(data, "over"))
    labels = [scalars.canonical(decode(label)) for label in field(data, "keys", list)]
    keep, zone = field(data, "keep", int), read_zone(field(data, "zone"))
    require(
        over and 0 < len(set(labels)) == len(labels) <= keep <= MOST_SEGMENTS + 1,
        "its keys are amiss",
    )
    assert over
    stamps = {scalars.kind_of(x) for x in labels if isinstance(x, pd.Timestamp)}
    rows = unpack(data, "rows", len(labels), len(sizes) or 1)
    require(rows.sum(axis=1).all(), "a slice has no rows")
    named, hashed = ([decode(name) for name in field(data, x, list)] for x in ("named", "hashed"))
    widths = {REPEATS: len(REPEATED), CLOCK: len(Clock(zone))}
    across = {x: unpack(data, x, len(labels), width) for x, width in widths.items() if x in data}
    require(REPEATS not in across or hashed, "no column tells its repeats")
    kind = scalars.INSTANT if zone else scalars.TIMESTAMP
    require(CLOCK not in across or stamps <= {kind}, "its keys and its zone disagree")
    return History(
        over, labels, keep, rows, named, hashed, Clock(zone) if CLOCK in across else None, across
    )


def _relation(data: object, columns: Mapping[Hashable, Reference], slices: int) -> Relation:
    names, groups = (
        [decode(name) for name in field(data, "columns", list)],
        field(data, "groups", list),
    )
    require(
        len(set(names) & set(columns)) == len(names) == len(groups) == 2,
        "one is not of two columns",
    )
    axes = []
    for name, homes in zip(names, groups, strict=True):
        axis, homes = columns[name].whole.axis, read_counts({"groups": homes}, "groups")
        fits = len(homes) == len(axis) and max(homes[:-1]) < homes[-1] <= RELATION_BINS
        require(fits and isinstance(axis, Axis), "the groups are not those of the column's bins")
        assert isinstance(axis, Axis)
        axes.append(Coarse(axis, np.array(homes)))
    tables = unpack(data, "slices", slices, *map(len, axes))
    require(tables.any(axis=(1, 2)).all(), "a slice has no rows")
    return Relation((names[0], names[1]), (axes[0], axes[1]), tables)


def read_over(data: Any) -> Over | None:
    if data is None:
        return None
    require(isinstance(data, dict) and "key" in data, '"over" has no key')
    with within('"over"'):
        fields = {name: decode(value) for name, value in data.items()}
        return _options.read_over(pd.Grouper(**fields)) if "freq" in fields else Over(fields["key"])


def _segment(item: object, levels: int, weighted: bool) -> tuple[Key, float]:
    match item:
        case [[*parts], int() | float() as rows] if 0 < len(parts) == levels and 0 < rows <= 2**53:
            with within("a segment's key"):
                require(weighted or type(rows) is int, "its rows are not whole")
                return tuple(scalars.canonical(decode(part)) for part in parts), rows
    raise ValueError("a segment is not a value for each key and a positive number of rows")


def _spec(data: Any) -> Spec:
    if isinstance(data, dict):
        items = map(decode, field(data, "listed", list))
        return _options.read_listing([set(x) if isinstance(x, tuple) else x for x in items])
    return _options.read_spec([decode(edge) for edge in data] if isinstance(data, list) else data)


def _column(data: object, context: _Context) -> Reference:
    sizes, for_check, weighted, history = context
    spec = _spec(field(data, "bins"))
    keys: list[Key] = [()] if field(data, "shared", bool) else list(sizes)
    items = field(data, "references", list)
    require(items and len(items) == len(keys), "there is not one reference for each segment")
    if for_check and keys == [()] and field(items[0], "type") == "distribution":
        return Reference.of_distribution(_distribution(items[0]), spec)

    parts, densities, exact = {}, {}, False
    for key, item in zip(keys, items, strict=True):
        if item is None and for_check:
            continue
        exact = field(item, "exact", bool)
        require(for_check or not exact, "a profile holds counts, not probabilities")
        counts, axis = read_counts(item, "counts", exact or weighted), read_axis(item, spec)
        require(0 < sum(counts) <= 2**53, "the counts hold no rows, or too many")
        require(len(counts) == len(axis), "there is not one count for each bin")
        loose = weighted or history is not None
        densities[key] = read_density(item, axis, counts, exact=exact or weighted, rolls=loose)
        agrees = (
            for_check or not sizes or (key in sizes and (weighted or sizes[key] == sum(counts)))
        )
        require(agrees, "the counts don't add up to the segment's")
        parts[key] = axis, np.array(counts)
    require(parts, "it has no reference")
    column = Reference(gather(parts), spec, exact, densities, field(data, "nulls_only", bool))
    column = replace(column, views=_views(field(data, "views", list), column, keys, weighted))
    if history:
        column = _with_slices(data, column, history.rows)
    moves = column.moves or scalars.is_date(column.kind)
    require(moves or not column.nulls_only, "only columns that move on are nulls_only")
    return column


def _with_slices(data: object, column: Reference, rows: Array) -> Reference:
    slices = {}
    for view, histogram in {VALUES: column.histogram, **column.views}.items():
        slices[view] = counts = unpack(
            field(data, "slices"), view, len(rows), *histogram.counts.shape
        )
        expected = rows.sum(axis=1, keepdims=True) if view == COMMONEST else rows
        agree = np.array_equal(counts.sum(axis=0), histogram.counts) and np.array_equal(
            counts.sum(axis=2), expected
        )
        require(agree, f"the slices of {view!r} and its counts disagree")
    column = replace(column, slices=slices, moves=field(data, "moves", str))
    dated = column.moves == " ".join(column.calendar_parts) and column.kind == scalars.NUMBER
    require(dated or column.moves in ("", "rises", "labels"), "it can't move on in that way")
    return column


def _views(
    items: list[Any], column: Reference, keys: list[Key], weighted: bool
) -> dict[str, Histogram]:
    views: dict[str, Histogram] = {}
    whole = column.histogram.axis
    rows = column.histogram.at(Keys(keys)).sum(axis=1)
    for item in items:
        view, axis = field(item, "view", str), _view(item, whole, column.spec)
        require(view not in views and not column.exact, f"the view {view!r} has no place here")
        require(view != POOLED or not (column.shared or views), "the pooled view must come first")
        counts = read_table(item, "counts", len(axis), fractions=weighted and view == POOLED)
        summed = rows.sum(keepdims=True) if view == COMMONEST else rows
        totals = counts.sum(axis=1)
        require(
            np.array_equal(totals > 0, summed > 0) if weighted else np.array_equal(totals, summed),
            f"the counts of {view!r} disagree",
        )
        if view == COMMONEST:
            views[view] = Commonest.as_reference(Histogram(WHOLE, axis, counts))
        else:
            held = column.histogram.keys
            views[view] = Histogram(held, axis, Histogram(Keys(keys), axis, counts).at(held))
        whole = axis if view == POOLED else whole
    if not column.shared and POOLED not in views:
        views[POOLED] = column.presence()[1]
    return views


def _view(data: object, whole: Axis | BySegment, spec: Spec) -> Axis:
    view = field(data, "view", str)
    if view == COMMONEST and isinstance(whole, Axis):
        skipped = read_counts(data, "skipped")
        require(all(at < whole.missing for at in skipped), '"skipped" names no bin')
        return Commonest(whole, skipped)
    if view == SHAPES and isinstance(whole, Categories):
        characters, length = read_counts(data, "characters"), field(data, "length", int)
        require(max(characters, default=0) < 32 and 0 <= length < 2**53, "it has no such shapes")
        return Shapes(whole, characters, length)
    if view == CLOCK and isinstance(whole, Edges) and scalars.is_date(whole.kind):
        return Clock(read_zone(field(data, "zone")))
    require(view in (POOLED, ERA), f"the view {view!r} is unknown, or has no place here")
    axis = read_axis(data, spec)
    if view == POOLED:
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
