"""Plain data back to a fitted reference, trusting none of it."""

import math
import sys
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from .. import _options
from .._core import errors, scalars
from .._core.axes import Axis, Categories, Digest, Edges, Key, Presence
from .._core.constants import FEW, MOST_SEGMENTS
from .._core.density import Density, Grid, Pools
from .._core.distribution import Distribution, is_family
from .._core.histogram import WHOLE, BySegment, Histogram, Keys
from .._core.kernels import Array
from .._core.quantiles import float32_tolerances
from .._core.scalars import Number
from .._core.views import Commonest, Era, Shapes
from .._expected import COMMONEST, ERA, POOLED, SHAPES, Expected, Reference, gather
from .._frames.counting import Over
from .codec import decode, read_time, read_zone
from .writer import FORMAT, VERSION

_JSON_NAMES = {bool: "true or false", int: "a whole number", str: "text", list: "a list"}


def read(data: object, *, for_check: bool = False) -> Expected:
    """The reference that `write` described, or a ValueError that says what is wrong.

    A pandera check keeps no grids, and may keep tables and distributions; a Profile is the reverse.
    """
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(f'it is not a profile: it lacks "format": "{FORMAT}"')
    version = _field(data, "version", int)
    if version > VERSION:
        raise ValueError(
            f"its format version is {version}, newer than {VERSION}, the latest that this release "
            "reads. Upgrade pdsurprise"
        )
    _require(version >= 1, f"there is no format version {version}")

    by = tuple(map(decode, _field(data, "by", list)))
    segments = [_segment(item, len(by)) for item in _field(data, "segments", list)]
    sizes = dict(segments)
    _require(len(set(by)) == len(by), "a key of the segments appears twice")
    _require(len(sizes) == len(segments) <= MOST_SEGMENTS, "segments repeat, or are too many")
    _require(for_check or bool(by) == bool(sizes), "it has keys but no segments")

    columns: dict[Hashable, Reference] = {}
    for item in _field(data, "columns", list):
        name = decode(_field(item, "name"))
        with _within(f"column {scalars.quote(name)}"):
            _require(name not in columns, "it appears twice")
            columns[name] = _column(
                item if version > 1 else _from_version_1(item), sizes, for_check
            )
    series = _field(data, "series", bool)
    _require(len(columns) == 1 if series else bool(columns), "it has the wrong number of columns")
    totals = {column.histogram.counts.sum() for column in columns.values()}
    _require(
        for_check or len(totals) == 1, "its columns' counts add up to different numbers of rows"
    )
    return Expected(columns, by, sizes, series, tuple(columns))


def read_over(data: Any) -> Over | None:
    if data is None:
        return None
    _require(isinstance(data, dict) and "key" in data, '"over" has no key')
    with _within('"over"'):
        fields = {name: decode(value) for name, value in data.items()}
        return _options.read_over(pd.Grouper(**fields)) if "freq" in fields else Over(fields["key"])


def _from_version_1(column: Any) -> Any:
    """Its tolerances were all float32's. It had no sentinels, and none of the other views."""
    references = [
        {"sentinels": [], "tolerances": None, **item} if isinstance(item, dict) else item
        for item in _field(column, "references", list)
    ]
    return {**column, "references": references, "views": []}


def _require(condition: object, cause: str) -> None:
    if not condition:
        raise ValueError(cause)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except (ArithmeticError, TypeError, ValueError) as error:
        raise ValueError(f"in {place}, {str(error).rstrip('.')}") from None


def _field(data: object, name: str, kind: type | None = None) -> Any:
    if not isinstance(data, dict) or name not in data:
        raise ValueError(f'"{name}" is missing')
    if kind is not None and type(data[name]) is not kind:
        raise ValueError(f'"{name}" is not {_JSON_NAMES[kind]}')
    return data[name]


def _label(data: object) -> Any:
    label = decode(data)
    return label if isinstance(label, Digest) else scalars.canonical(label)


def _segment(item: object, levels: int) -> tuple[Key, int]:
    match item:
        case [[*parts], int(rows)] if 0 < len(parts) == levels and 0 < rows <= 2**53:
            with _within("a segment's key"):
                return tuple(scalars.canonical(decode(part)) for part in parts), rows
    raise ValueError("a segment is not a value for each key and a positive number of rows")


def _column(data: object, sizes: dict[Key, int], for_check: bool) -> Reference:
    spec = _field(data, "bins")
    spec = _options.read_spec([decode(edge) for edge in spec] if isinstance(spec, list) else spec)
    keys: list[Key] = [()] if _field(data, "shared", bool) else list(sizes)
    items = _field(data, "references", list)
    _require(items and len(items) == len(keys), "there is not one reference for each segment")
    if for_check and keys == [()] and _field(items[0], "type") == "distribution":
        return Reference.of_distribution(_distribution(items[0]), spec)

    parts, densities, exact = {}, {}, False
    for key, item in zip(keys, items, strict=True):
        if item is None and for_check:
            continue
        exact = _field(item, "exact", bool)
        _require(for_check or not exact, "a profile holds counts, not probabilities")
        counts = _counts(item, "counts", exact)
        _require(0 < sum(counts) <= 2**53, "the counts hold no rows, or too many")
        axis = _axis(item)
        _require(len(counts) == len(axis), "there is not one count for each bin")
        densities[key] = _density(item, axis, counts, exact)
        agrees = for_check or not sizes or sizes.get(key) == sum(counts)
        _require(agrees, "the counts don't add up to the segment's")
        parts[key] = axis, np.array(counts)
    _require(parts, "it has no reference")
    column = Reference(gather(parts), spec, exact, densities, _field(data, "nulls_only", bool))
    _require(not column.nulls_only or scalars.is_date(column.kind), "only dates are nulls_only")
    return replace(column, views=_views(_field(data, "views", list), column, keys))


def _views(items: list[Any], column: Reference, keys: list[Key]) -> dict[str, Histogram]:
    views: dict[str, Histogram] = {}
    whole = column.histogram.axis
    rows = column.histogram.at(Keys(keys)).sum(axis=1)
    for item in items:
        view, axis = _field(item, "view", str), _view(item, whole)
        _require(view not in views and not column.exact, f"the view {view!r} has no place here")
        _require(view != POOLED or not (column.shared or views), "the pooled view must come first")
        counts = _table(item, "counts", len(axis))
        summed = rows.sum(keepdims=True) if view == COMMONEST else rows
        _require(np.array_equal(counts.sum(axis=1), summed), f"the counts of {view!r} disagree")
        if view == COMMONEST:
            views[view] = Commonest.as_reference(Histogram(WHOLE, axis, counts))
        else:
            held = column.histogram.keys
            views[view] = Histogram(held, axis, Histogram(Keys(keys), axis, counts).at(held))
        whole = axis if view == POOLED else whole
    if not column.shared and POOLED not in views:
        views[POOLED] = column.presence()[1]
    return views


def _view(data: object, whole: Axis | BySegment) -> Axis:
    view = _field(data, "view", str)
    if view == COMMONEST and isinstance(whole, Axis):
        skipped = _counts(data, "skipped")
        _require(all(at < whole.missing for at in skipped), '"skipped" names no bin')
        return Commonest(whole, skipped)
    if view == SHAPES and isinstance(whole, Categories):
        characters, length = _counts(data, "characters"), _field(data, "length", int)
        _require(max(characters, default=0) < 32 and 0 <= length < 2**53, "it has no such shapes")
        return Shapes(whole, characters, length)
    _require(view in (POOLED, ERA), f"the view {view!r} is unknown, or has no place here")
    axis = _axis(data)
    if view == POOLED:
        return axis
    _require(isinstance(axis, Edges) and axis.far and scalars.is_date(axis.kind), "it has no era")
    assert isinstance(axis, Edges)
    return Era(axis.kind, [], far=axis.far, zone=axis.zone)


def _table(data: object, name: str, width: int) -> Array:
    rows = [_counts({name: row}, name) for row in _field(data, name, list)]
    _require(all(len(row) == width for row in rows), "there is not one count for each bin")
    _require(sum(map(sum, rows)) <= 2**53, "the counts hold too many rows")
    return np.array(rows, dtype=np.int64).reshape(-1, width)


def _distribution(data: object) -> Distribution:
    from scipy import stats

    family = getattr(stats, _field(data, "family", str), None)
    _require(is_family(family), "scipy.stats has no such family")
    assert family is not None
    return Distribution(family(**_field(data, "parameters")))


def _axis(data: object) -> Axis:
    form = _field(data, "type", str)
    _require(form in ("missing", "labels", "numbers"), f"the type {form!r} is unknown")
    return Presence() if form == "missing" else _labels(data) if form == "labels" else _edges(data)


def _density(data: Any, axis: Axis, counts: list[Any], exact: bool) -> Density:
    if isinstance(axis, Categories):
        _require(axis.many or exact or len(axis.labels) <= FEW, "there are too many labels")
        return _pools(data, axis, counts, exact)
    _require(isinstance(axis, Edges) or not counts[0], "a column of nulls counts values")
    return (
        _grid(data["grid"], axis.kind, counts)
        if isinstance(axis, Edges) and "grid" in data
        else None
    )


def _counts(data: object, name: str, exact: bool = False) -> list[Any]:
    counts: list[Any] = _field(data, name, list)
    for count in counts:
        _require(type(count) is int or (exact and type(count) is float), "a count is not whole")
        _require(0 <= count <= 2**53, "a count is negative, or too large")
    return list(counts)


def _kind(data: object) -> str:
    kind: str = _field(data, "kind", str)
    _require(scalars.is_kind(kind), f"the kind {kind!r} is unknown")
    return kind


def _labels(data: object) -> Categories:
    kind, many = _kind(data), _field(data, "many", bool)
    labels = [_label(label) for label in _field(data, "labels", list)]
    _require(None not in labels and len(set(labels)) == len(labels), "a label is null or repeats")
    for label in labels:
        if isinstance(label, Digest):
            _require(not many, "a pooled column holds a digest")
        else:
            agrees = errors.kinds_agree(scalars.kind_of(label), kind, as_labels=True)
            _require(agrees, f"the label {scalars.quote(label)} is not of the column's kind")
    return Categories(kind, labels, many=many)


def _pools(data: object, axis: Categories, counts: list[Any], exact: bool) -> Pools:
    pools = Pools(_counts(data, "pooled_counts", exact), _field(data, "rare_labels", int))
    rest = sum(counts[axis.rest : -1])
    _require(
        len(pools.counts) == len(axis.labels) - axis.own
        and all([*counts[: axis.own], *pools.counts])
        and math.isclose(sum(pools.counts), sum(counts[axis.own : axis.rest]))
        and (0 < pools.rare_labels <= rest and axis.many if rest else pools.rare_labels == 0),
        "the counts of the labels and of their bins disagree",
    )
    return pools


def _points(data: object, name: str, kind: str, *, finite: bool = True) -> list[Number]:
    is_time = kind in (scalars.TIMESTAMP, scalars.INSTANT)
    points: list[Any] = [(read_time if is_time else decode)(x) for x in _field(data, name, list)]
    for point in points:
        is_number = type(point) is int or (type(point) is float and kind == scalars.NUMBER)
        within = is_number and (
            abs(point) <= sys.float_info.max or (not finite and abs(point) == math.inf)
        )
        _require(within, f'"{name}" holds something other than a finite number')
    return points


def _ascending(points: Sequence[Number], name: str) -> None:
    _require(all(low < high for low, high in pairwise(points)), f"the {name} are not sorted")


def _edges(data: object) -> Edges:
    kind = _kind(data)
    _require(scalars.has_order(kind) and kind != scalars.BOOLEAN, f"{kind} has no edges")
    edges, own, sentinels, loose = (
        _points(data, name, kind) for name in ("edges", "own", "sentinels", "loose")
    )
    _ascending(edges, "edges")
    far = None
    if _field(data, "far") is not None:
        ends = _points(data, "far", kind)
        _require(len(ends) == 2 and ends[0] <= ends[1], '"far" is not a sorted pair')
        far = (ends[0], ends[1])
    _require(set(sentinels) <= set(own) <= set(edges), '"own" holds a value that is not an edge')
    _require(set(loose) <= {*edges, *(far or ())}, '"loose" holds a value that is not an edge')
    tolerances = float32_tolerances(loose, kind)
    if _field(data, "tolerances") is not None:
        sizes = _points(data, "tolerances", scalars.NUMBER)
        _require(len(sizes) == len(loose) and min(sizes, default=0) >= 0, "a tolerance is amiss")
        tolerances = dict(zip(loose, map(float, sizes), strict=True))
    _require(kind == scalars.NUMBER or not loose, "only numbers have tolerances")
    zone = read_zone(_field(data, "zone"))
    return Edges(kind, edges, set(own), far, zone, tolerances, set(sentinels))


def _grid(data: object, kind: str, counts: list[Any]) -> Grid:
    grid = Grid(
        _points(data, "edges", kind),
        _counts(data, "counts"),
        _points(data, "atoms", kind, finite=False),
        _counts(data, "atom_counts"),
        _field(data, "whole", bool),
    )
    _ascending(grid.edges, "grid's edges")
    _ascending(grid.atoms, "grid's atoms")
    _require(
        len(grid.edges) == (len(grid.counts) + 1 if grid.counts else 0)
        and len(grid.atoms) == len(grid.atom_counts)
        and all(grid.atom_counts)
        and sum(grid.counts) + sum(grid.atom_counts) == sum(counts[:-1]),
        "the counts of the grid and of the bins disagree",
    )
    return grid
