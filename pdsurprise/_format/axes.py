"""Plain data back to an axis and its density."""

import math
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from .._bins.axes import Axis, Categories, Digest, Edges, Presence
from .._bins.binning import Spec
from .._bins.density import Density, Grid, Pools
from .._bins.listed import Listed, Listing
from .._bins.quantiles import float32_tolerances
from .._constants import FEW
from .._values import errors, scalars
from .._values.scalars import Number
from .codec import decode, read_time, read_zone
from .fields import field, read_counts, require


def _label(data: object) -> Any:
    label = decode(data)
    return label if isinstance(label, Digest) else scalars.canonical(label)


def read_axis(data: object, spec: Spec = None) -> Axis:
    form = field(data, "type", str)
    if form == "listed" and isinstance(spec, Listing):
        return Listed(spec)
    require(form in ("missing", "labels", "numbers"), f"the type {form!r} is unknown")
    return Presence() if form == "missing" else _labels(data) if form == "labels" else _edges(data)


def read_density(data: Any, axis: Axis, counts: list[Any], *, exact: bool, rolls: bool) -> Density:
    """The counts may be `exact` or weighted, and so fractions. In a history, which `rolls` forward,
    and under weights, they need not add up to the density's.
    """
    if isinstance(axis, Categories):
        require(axis.many or exact or len(axis.labels) == axis.own, "there are too many labels")
        return (
            None
            if rolls and "rare_labels" not in data
            else _pools(data, axis, None if rolls else counts, exact)
        )
    require(
        not isinstance(axis, Presence) or rolls or not counts[0], "a column of nulls counts values"
    )
    if not isinstance(axis, Edges) or "grid" not in data:
        return None
    grid = _grid(data["grid"], axis.kind, exact)
    rows = sum(grid.counts) + sum(grid.atom_counts)
    require(
        rows > 0 and (rolls or rows == sum(counts[:-1])),
        "the counts of the grid and of the bins disagree",
    )
    return grid


def _kind(data: object) -> str:
    kind: str = field(data, "kind", str)
    require(scalars.is_kind(kind), f"the kind {kind!r} is unknown")
    return kind


def _labels(data: object) -> Categories:
    kind, many = _kind(data), field(data, "many", bool)
    labels = [_label(label) for label in field(data, "labels", list)]
    require(None not in labels and len(set(labels)) == len(labels), "a label is null or repeats")
    for label in labels:
        if isinstance(label, Digest):
            require(not many, "a pooled column holds a digest")
        else:
            agrees = errors.kinds_agree(scalars.kind_of(label), kind, as_labels=True)
            require(agrees, f"the label {scalars.quote(label)} is not of the column's kind")
    own = field(data, "own", int)
    require(0 <= own <= 2 * FEW, "too many labels have a bin")
    return Categories(kind, labels, many=many, own=own)


def _pools(data: object, axis: Categories, counts: list[Any] | None, exact: bool) -> Pools:
    pools = Pools(read_counts(data, "pooled_counts", exact), field(data, "rare_labels", int))
    agree = len(pools.counts) == len(axis.labels) - axis.own and all(pools.counts)
    if counts is not None:
        rest = sum(counts[axis.rest : -1])
        agree &= all(counts[: axis.own]) and math.isclose(
            sum(pools.counts), sum(counts[axis.own : axis.rest])
        )
        agree &= 0 < pools.rare_labels <= rest and axis.many if rest else pools.rare_labels == 0
    require(
        agree and 0 <= pools.rare_labels <= 2**53,
        "the counts of the labels and of their bins disagree",
    )
    return pools


def _points(data: object, name: str, kind: str, *, finite: bool = True) -> list[Number]:
    is_time = kind in (scalars.TIMESTAMP, scalars.INSTANT)
    points: list[Any] = [(read_time if is_time else decode)(x) for x in field(data, name, list)]
    for point in points:
        is_number = type(point) is int or (type(point) is float and kind == scalars.NUMBER)
        within = is_number and (
            abs(point) <= sys.float_info.max or (not finite and abs(point) == math.inf)
        )
        require(within, f'"{name}" holds something other than a finite number')
    return points


def _ascending(points: Sequence[Number], name: str) -> None:
    require(all(low < high for low, high in pairwise(points)), f"the {name} are not sorted")


def _edges(data: object) -> Edges:
    kind = _kind(data)
    require(scalars.has_order(kind) and kind != scalars.BOOLEAN, f"{kind} has no edges")
    edges, own, sentinels, loose = (
        _points(data, name, kind) for name in ("edges", "own", "sentinels", "loose")
    )
    _ascending(edges, "edges")
    far = None
    if field(data, "far") is not None:
        ends = _points(data, "far", kind)
        require(len(ends) == 2 and ends[0] <= ends[1], '"far" is not a sorted pair')
        far = (ends[0], ends[1])
    require(set(sentinels) <= set(own) <= set(edges), '"own" holds a value that is not an edge')
    require(set(loose) <= {*edges, *(far or ())}, '"loose" holds a value that is not an edge')
    tolerances = float32_tolerances(loose, kind)
    if field(data, "tolerances") is not None:
        sizes = _points(data, "tolerances", scalars.NUMBER)
        require(len(sizes) == len(loose) and min(sizes, default=0) >= 0, "a tolerance is amiss")
        tolerances = dict(zip(loose, map(float, sizes), strict=True))
    require(kind == scalars.NUMBER or not loose, "only numbers have tolerances")
    zone = read_zone(field(data, "zone"))
    return Edges(
        kind,
        edges,
        set(own),
        far,
        zone,
        tolerances,
        set(sentinels),
        field(data, "whole", bool) and kind == scalars.NUMBER,
    )


def _grid(data: object, kind: str, fractions: bool) -> Grid:
    grid = Grid(
        _points(data, "edges", kind),
        read_counts(data, "counts", fractions),
        _points(data, "atoms", kind, finite=False),
        read_counts(data, "atom_counts", fractions),
        field(data, "whole", bool),
    )
    _ascending(grid.edges, "grid's edges")
    _ascending(grid.atoms, "grid's atoms")
    require(
        len(grid.edges) == (len(grid.counts) + 1 if grid.counts else 0)
        and len(grid.atoms) == len(grid.atom_counts)
        and all(grid.atom_counts),
        "the grid's edges and counts disagree",
    )
    return grid
