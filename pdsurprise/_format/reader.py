"""Plain data back to a fitted reference, trusting none of it."""

import math
import sys
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from .._core import errors, scalars
from .._core.axes import Axis, Categories, Digest, Edges, Key, Presence
from .._core.binning import float32_tolerances
from .._core.constants import FEW, MOST_SEGMENTS
from .._core.density import Density, Grid, Pools
from .._core.distribution import Distribution, is_family
from .._core.scalars import Number
from .._expected import Expected, Reference, gather
from .._options import read_spec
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
            columns[name] = _column(item, sizes, for_check)
    series = _field(data, "series", bool)
    _require(len(columns) == 1 if series else bool(columns), "it has the wrong number of columns")
    totals = {column.histogram.counts.sum() for column in columns.values()}
    _require(
        for_check or len(totals) == 1, "its columns' counts add up to different numbers of rows"
    )
    return Expected(columns, by, sizes, series, tuple(columns))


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
    spec = read_spec([decode(edge) for edge in spec] if isinstance(spec, list) else spec)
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
        axis, densities[key] = _axis(item, counts, exact, for_check)
        _require(len(counts) == len(axis), "there is not one count for each bin")
        agrees = for_check or not sizes or sizes.get(key) == sum(counts)
        _require(agrees, "the counts don't add up to the segment's")
        parts[key] = axis, np.array(counts)
    _require(parts, "it has no reference")
    column = Reference(gather(parts), spec, exact, densities, _field(data, "nulls_only", bool))
    _require(not column.nulls_only or scalars.is_date(column.kind), "only dates are nulls_only")
    return column


def _distribution(data: object) -> Distribution:
    from scipy import stats

    family = getattr(stats, _field(data, "family", str), None)
    _require(is_family(family), "scipy.stats has no such family")
    assert family is not None
    return Distribution(family(**_field(data, "parameters")))


def _axis(data: object, counts: list[Any], exact: bool, for_check: bool) -> tuple[Axis, Density]:
    form = _field(data, "type", str)
    if form == "missing":
        _require(not counts[0], "a column of nulls counts values")
        return Presence(), None
    if form == "labels":
        return _labels(data, counts, exact)
    _require(form == "numbers", f"the type {form!r} is unknown")
    return _numbers(data, counts, for_check)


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


def _labels(data: object, counts: list[Any], exact: bool) -> tuple[Axis, Density]:
    kind, many = _kind(data), _field(data, "many", bool)
    labels = [_label(label) for label in _field(data, "labels", list)]
    _require(None not in labels and len(set(labels)) == len(labels), "a label is null or repeats")
    for label in labels:
        if isinstance(label, Digest):
            _require(not many, "a pooled column holds a digest")
        else:
            agrees = errors.kinds_agree(scalars.kind_of(label), kind, as_labels=True)
            _require(agrees, f"the label {scalars.quote(label)} is not of the column's kind")
    _require(many or exact or len(labels) <= FEW, "there are too many labels")
    axis = Categories(kind, labels, many=many)
    pools = Pools(_counts(data, "pooled_counts", exact), _field(data, "rare_labels", int))
    rest = sum(counts[axis.rest : -1])
    _require(
        len(pools.counts) == len(labels) - axis.own
        and all([*counts[: axis.own], *pools.counts])
        and math.isclose(sum(pools.counts), sum(counts[axis.own : axis.rest]))
        and (0 < pools.rare_labels <= rest and many if rest else pools.rare_labels == 0),
        "the counts of the labels and of their bins disagree",
    )
    return axis, pools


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


def _numbers(data: Any, counts: list[Any], for_check: bool) -> tuple[Axis, Density]:
    kind = _kind(data)
    _require(scalars.has_order(kind) and kind != scalars.BOOLEAN, f"{kind} has no edges")
    edges, own, loose = (_points(data, name, kind) for name in ("edges", "own", "loose"))
    _ascending(edges, "edges")
    far = None
    if _field(data, "far") is not None:
        ends = _points(data, "far", kind)
        _require(len(ends) == 2, '"far" is not a pair')
        far = (ends[0], ends[1])
        _require(sorted([*ends, *edges]) == [ends[0], *edges, ends[1]], "the edges are not sorted")
    _require(set(own) <= set(edges), '"own" holds a value that is not an edge')
    _require(set(loose) <= {*edges, *(far or ())}, '"loose" holds a value that is not an edge')
    tolerances = float32_tolerances(loose, kind)
    _require(set(tolerances) == set(loose), '"loose" holds an exact value')
    axis = Edges(kind, edges, set(own), far, read_zone(_field(data, "zone")), tolerances)
    if for_check or not far:
        return axis, None

    data = _field(data, "grid")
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
    return axis, grid
