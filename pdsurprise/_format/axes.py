"""An axis and its density as plain data, and back."""

import math
import sys
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from .._bins.axes import Axis, Categories, Digest, Edges, Presence
from .._bins.binning import Spec
from .._bins.density import Density, Grid, Pools
from .._bins.listed import Listed, Listing
from .._bins.quantiles import float32_tolerances
from .._constants import FEW
from .._values import errors, scalars
from .._values.scalars import Number
from .codec import decode, encode, read_time, read_zone, write_time
from .fields import MOST_COUNTED, field, read_counts, read_kind, require

_TIME_KINDS = (scalars.TIMESTAMP, scalars.INSTANT)


def write_axis(axis: Axis) -> dict[str, Any]:
    if isinstance(axis, Categories):
        return _write_categories(axis)
    if isinstance(axis, Edges):
        return _write_edges(axis)
    if isinstance(axis, Listed):  # the column's "bins" say the rest
        return {"type": "listed"}
    return {"type": "missing"}


def _write_categories(axis: Categories) -> dict[str, Any]:
    return {
        "type": "labels",
        "kind": axis.kind,
        "many": axis.many,
        "labels": [encode(label) for label in axis.labels],
        "own": axis.named,
    }


def _write_edges(axis: Edges) -> dict[str, Any]:
    loose = sorted(axis.tolerances)
    return {
        "type": "numbers",
        "kind": axis.kind,
        "zone": axis.zone,
        "whole": axis.whole,
        "edges": _write_points(axis.edges, axis.kind),
        "own": _write_points(sorted(axis.atoms), axis.kind),
        "sentinels": _write_points(sorted(axis.sentinels), axis.kind),
        "loose": _write_points(loose, axis.kind),
        "tolerances": [axis.tolerances[edge] for edge in loose],
        "far": _write_points(axis.far, axis.kind) if axis.far else None,
    }


def write_grid(grid: Grid, kind: str | None) -> dict[str, Any]:
    return {
        "whole": grid.whole,
        "edges": _write_points(grid.edges, kind),
        "counts": np.array(grid.counts).tolist(),
        "atoms": _write_points(grid.atoms, kind),
        "atom_counts": np.array(grid.atom_counts).tolist(),
    }


def _write_points(points: Iterable[Number], kind: str | None) -> list[Any]:
    if kind in _TIME_KINDS:
        return [write_time(int(point)) for point in points]
    return [encode(point) for point in points]


def read_axis(data: object, spec: Spec = None) -> Axis:
    form = field(data, "type", str)
    if form == "labels":
        return _read_categories(data)
    if form == "numbers":
        return _read_edges(data)
    if form == "listed" and isinstance(spec, Listing):
        return Listed(spec)
    if form == "missing":
        return Presence()
    raise ValueError(f"the type {form!r} is unknown")


def _read_categories(data: object) -> Categories:
    kind = read_kind(data)
    many = field(data, "many", bool)
    labels = [_read_label(label) for label in field(data, "labels", list)]
    require(None not in labels and len(set(labels)) == len(labels), "a label is null or repeats")
    for label in labels:
        if isinstance(label, Digest):
            require(not many, "a pooled column holds a digest")
        else:
            agrees = errors.kinds_agree(scalars.kind_of(label), kind, as_labels=True)
            require(agrees, f"the label {scalars.quote(label)} is not of the column's kind")
    labels_with_a_bin = field(data, "own", int)
    require(0 <= labels_with_a_bin <= 2 * FEW, "too many labels have a bin")
    return Categories(kind, labels, many=many, most_named=labels_with_a_bin)


def _read_label(data: object) -> Any:
    label = decode(data)
    return label if isinstance(label, Digest) else scalars.canonical(label)


def _read_edges(data: object) -> Edges:
    kind = read_kind(data)
    require(scalars.has_order(kind) and kind != scalars.BOOLEAN, f"{kind} has no edges")
    edges = _read_points(data, "edges", kind)
    singletons = set(_read_points(data, "own", kind))  # values that have a bin to themselves
    sentinels = set(_read_points(data, "sentinels", kind))
    loose = _read_points(data, "loose", kind)  # edges that have a tolerance
    _require_ascending(edges, "edges")
    far = _read_far_edges(data, kind)
    require(sentinels <= singletons <= set(edges), '"own" holds a value that is not an edge')
    require(set(loose) <= {*edges, *(far or ())}, '"loose" holds a value that is not an edge')
    tolerances = _read_tolerances(data, loose, kind)
    require(kind == scalars.NUMBER or not loose, "only numbers have tolerances")
    zone = read_zone(field(data, "zone"))
    whole = field(data, "whole", bool) and kind == scalars.NUMBER
    return Edges(kind, edges, singletons, far, zone, tolerances, sentinels, whole)


def _read_far_edges(data: object, kind: str) -> tuple[Number, Number] | None:
    if field(data, "far") is None:
        return None
    ends = _read_points(data, "far", kind)
    require(len(ends) == 2 and ends[0] <= ends[1], '"far" is not a sorted pair')
    return ends[0], ends[1]


def _read_tolerances(data: object, loose: list[Number], kind: str) -> dict[Number, float]:
    if field(data, "tolerances") is None:  # format 1
        return float32_tolerances(loose, kind)
    sizes = _read_points(data, "tolerances", scalars.NUMBER)
    require(len(sizes) == len(loose) and min(sizes, default=0) >= 0, "a tolerance is amiss")
    return dict(zip(loose, map(float, sizes), strict=True))


def read_density(
    data: Any, axis: Axis, counts: list[Any], *, fractions: bool, adds_up: bool
) -> Density:
    """What is known within the bins of `axis`. If it `adds_up`, it must do so to their `counts`."""
    if isinstance(axis, Categories):
        return _read_pools(data, axis, counts, fractions=fractions, adds_up=adds_up)
    if isinstance(axis, Presence) and adds_up:
        require(not counts[0], "a column of nulls counts values")
    if not isinstance(axis, Edges) or "grid" not in data:
        return None
    grid = _read_grid(data["grid"], axis.kind, fractions)
    rows = sum(grid.counts) + sum(grid.atom_counts)
    agree = rows > 0 and (not adds_up or rows == sum(counts[:-1]))
    require(agree, "the counts of the grid and of the bins disagree")
    return grid


def _read_pools(
    data: Any, axis: Categories, counts: list[Any], *, fractions: bool, adds_up: bool
) -> Pools | None:
    pooled_labels = len(axis.labels) - axis.named
    require(axis.many or fractions or not pooled_labels, "there are too many labels")
    if not adds_up and "rare_labels" not in data:
        return None
    pools = Pools(read_counts(data, "pooled_counts", fractions), field(data, "rare_labels", int))
    agree = (
        len(pools.counts) == pooled_labels
        and all(pools.counts)
        and 0 <= pools.rare_labels <= MOST_COUNTED
        and (not adds_up or _pools_add_up(pools, axis, counts))
    )
    require(agree, "the counts of the labels and of their bins disagree")
    return pools


def _pools_add_up(pools: Pools, axis: Categories, counts: list[Any]) -> bool:
    if not all(counts[: axis.named]):
        return False
    if not math.isclose(sum(pools.counts), sum(counts[axis.named : axis.rest])):
        return False
    rare_rows = sum(counts[axis.rest : -1])
    if not rare_rows:
        return pools.rare_labels == 0
    return axis.many and 0 < pools.rare_labels <= rare_rows


def _read_grid(data: object, kind: str, fractions: bool) -> Grid:
    grid = Grid(
        _read_points(data, "edges", kind),
        read_counts(data, "counts", fractions),
        _read_points(data, "atoms", kind, finite=False),
        read_counts(data, "atom_counts", fractions),
        field(data, "whole", bool),
    )
    _require_ascending(grid.edges, "grid's edges")
    _require_ascending(grid.atoms, "grid's atoms")
    edges_needed = len(grid.counts) + 1 if grid.counts else 0
    agree = len(grid.edges) == edges_needed and len(grid.atoms) == len(grid.atom_counts)
    require(agree and all(grid.atom_counts), "the grid's edges and counts disagree")
    return grid


def _read_points(data: object, name: str, kind: str, *, finite: bool = True) -> list[Number]:
    read_point = read_time if kind in _TIME_KINDS else decode
    points: list[Any] = [read_point(item) for item in field(data, name, list)]
    is_sound = all(_is_point(point, kind, finite) for point in points)
    require(is_sound, f'"{name}" holds something other than a finite number')
    return points


def _is_point(point: Any, kind: str, finite: bool) -> bool:
    if type(point) is int:
        return abs(point) <= sys.float_info.max
    if type(point) is float and kind == scalars.NUMBER:  # times are whole nanoseconds
        return math.isfinite(point) or not finite
    return False


def _require_ascending(points: Sequence[Number], name: str) -> None:
    require(all(low < high for low, high in pairwise(points)), f"the {name} are not sorted")
