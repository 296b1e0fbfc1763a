"""An axis and its density as plain data, and back."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from .._bins.auxiliary import Clock, Commonest, Era, Shapes
from .._bins.axes import Axis, Categories, Edges, Presence
from .._bins.binning import Spec
from .._bins.density import Density, Grid, Pools
from .._bins.distribution import Distribution, is_family
from .._bins.histogram import BySegment
from .._bins.listed import Listed, Listing
from .._bins.quantiles import float32_tolerances
from .._reference.expected import CLOCK, COMMONEST, EACH_CODE, ERA, SHAPES
from .._sources.plan import POOLED
from .._values import scalars
from .._values.scalars import Number
from .codec import (
    STAMPS,
    decode,
    encode,
    field,
    read_counts,
    read_kind,
    read_labels,
    read_time,
    read_zone,
    require,
    write_time,
)


def write_axis(axis: Axis | BySegment) -> dict[str, Any]:
    match axis:
        case Commonest():
            return {"skipped": list(axis.skipped)}
        case Shapes():
            return {"characters": list(axis.characters), "length": axis.length}
        case Clock():
            return {"zone": axis.zone}
        case Categories():
            return {
                "type": "labels",
                "kind": axis.kind,
                "many": axis.many,
                "labels": [*map(encode, axis.labels)],
                "own": axis.named,
            }
        case Edges(kind=kind):
            loose = sorted(axis.tolerances)
            return {
                "type": "numbers",
                "kind": kind,
                "zone": axis.zone,
                "whole": axis.whole,
                "edges": _write_points(axis.edges, kind),
                "own": _write_points(sorted(axis.atoms), kind),
                "sentinels": _write_points(sorted(axis.sentinels), kind),
                "loose": _write_points(loose, kind),
                "tolerances": [axis.tolerances[edge] for edge in loose],
                "far": _write_points(axis.far, kind) if axis.far else None,
            }
        case Listed():  # the column's "bins" say the rest
            return {"type": "listed"}
    return {"type": "missing"}


def write_grid(grid: Grid, kind: str | None) -> dict[str, Any]:
    return {
        "whole": grid.whole,
        "edges": _write_points(grid.edges, kind),
        "counts": np.array(grid.counts).tolist(),
        "atoms": _write_points(grid.atoms, kind),
        "atom_counts": np.array(grid.atom_counts).tolist(),
    }


def _write_points(points: Iterable[Number], kind: str | None) -> list[Any]:
    if kind in STAMPS:
        return [write_time(int(point)) for point in points]
    return [encode(point) for point in points]


def read_axis(data: Any, spec: Spec) -> Axis:
    match data["type"]:
        case "labels":
            kind, many = read_kind(data), field(data, "many", bool)
            labels = read_labels(data, kind)
            require(len(set(labels)) == len(labels), "a label repeats")
            return Categories(kind, labels, many=many, most_named=read_counts([data["own"]])[0])
        case "numbers":
            return _read_edges(data)
        case "listed" if isinstance(spec, Listing):
            return Listed(spec)
        case "missing":
            return Presence()
    raise ValueError("its type is unknown")


def _read_edges(data: Any) -> Edges:
    kind = read_kind(data)
    require(scalars.has_order(kind) and kind != scalars.BOOLEAN, "its kind has no edges")
    edges, atoms, sentinels, loose = (
        _read_points(data[name], kind) for name in ("edges", "own", "sentinels", "loose")
    )
    far = None
    if data["far"] is not None:
        low, high = data["far"]
        ends = _read_points([low] if low == high else [low, high], kind)
        far = ends[0], ends[-1]
    are_edges = {*sentinels} <= {*atoms} <= {*edges} and {*loose} <= {*edges, *(far or ())}
    require(are_edges, '"own" or "loose" holds a value that is not an edge')

    if data["tolerances"] is None:  # format 1
        tolerances = float32_tolerances(loose, kind)
    else:
        tolerances = dict(zip(loose, map(float, data["tolerances"]), strict=True))
    is_number = kind == scalars.NUMBER
    require(
        all(is_number and 0 <= x < math.inf for x in tolerances.values()), "a tolerance is amiss"
    )
    whole = field(data, "whole", bool) and is_number
    return Edges(
        kind, edges, {*atoms}, far, read_zone(data["zone"]), tolerances, {*sentinels}, whole
    )


def _read_points(saved: list[Any], kind: str, *, finite: bool = True) -> list[Any]:
    points: list[Any] = [read_time(x) if kind in STAMPS else decode(x) for x in saved]
    types = {int, float} if kind == scalars.NUMBER else {int}  # times are whole nanoseconds
    are_numbers = all(type(x) in types and (math.isfinite(x) or not finite) for x in points)
    require(are_numbers, "an edge is not a finite number")
    require(all(low < high for low, high in pairwise(points)), "the edges are not sorted")
    return points


def read_auxiliary_axis(data: Any, whole: Axis | BySegment, spec: Spec) -> Axis:
    """`whole` is the axis of the column's values over all its segments."""
    binning = data["view"]
    axis = read_axis(data, spec) if "type" in data else None
    if binning == POOLED and axis:
        return axis
    if binning == EACH_CODE and isinstance(axis, Edges) and axis.kind == scalars.NUMBER:
        return axis
    if binning == ERA and isinstance(axis, Edges) and axis.far and scalars.is_date(axis.kind):
        return Era(axis.kind, [], far=axis.far, zone=axis.zone)
    if binning == CLOCK and isinstance(whole, Edges) and scalars.is_date(whole.kind):
        return Clock(read_zone(data["zone"]))
    if binning == COMMONEST and isinstance(whole, Axis):
        skipped = read_counts(field(data, "skipped", list))
        require(all(at < whole.missing for at in skipped), '"skipped" names no bin')
        return Commonest(whole, skipped)
    if binning == SHAPES and isinstance(whole, Categories):
        length, *characters = read_counts([data["length"], *data["characters"]])
        require(all(kinds < 32 for kinds in characters), "it has no such shapes")
        return Shapes(whole, characters, length)
    raise ValueError(f"the view {binning!r} is unknown, or has no place here")


def read_density(
    data: Any, axis: Axis, counts: list[Any], *, fractions: bool, adds_up: bool
) -> Density:
    """What is known within the bins of `axis`. If it `adds_up`, it must do so to their `counts`."""
    if isinstance(axis, Categories) and (adds_up or "rare_labels" in data):
        pools = Pools(
            read_counts(data["pooled_counts"], fractions), *read_counts([data["rare_labels"]])
        )
        agree = len(pools.counts) == len(axis.labels) - axis.named and all(pools.counts)
        if adds_up:
            rare_rows = sum(counts[axis.rest : -1])
            agree &= all(counts[: axis.named])
            agree &= math.isclose(sum(pools.counts), sum(counts[axis.named : axis.rest]))
            agree &= min(rare_rows, 1) <= pools.rare_labels <= rare_rows * axis.many
        require(agree, "the counts of the labels and of their bins disagree")
        return pools

    if isinstance(axis, Edges) and "grid" in data:
        saved = data["grid"]
        grid = Grid(
            _read_points(saved["edges"], axis.kind),
            read_counts(saved["counts"], fractions),
            _read_points(saved["atoms"], axis.kind, finite=False),
            read_counts(saved["atom_counts"], fractions),
            field(saved, "whole", bool),
        )
        rows = sum(grid.counts) + sum(grid.atom_counts)
        agree = len(grid.edges) == (len(grid.counts) + 1 if grid.counts else 0)
        agree &= len(grid.atoms) == len(grid.atom_counts) and all(grid.atom_counts)
        agree &= rows > 0 and (not adds_up or rows == sum(counts[:-1]))
        require(agree, "the counts of the grid and of the bins disagree")
        return grid

    has_values = isinstance(axis, Presence) and adds_up and counts[0]
    require(not has_values, "a column of nulls counts values")
    return None


def write_distribution(distribution: Distribution) -> dict[str, Any]:
    """Only a pandera check saves one."""
    family, parameters = distribution.parameters() or (None, {})
    if family is None or not _is_known_by_name(family):
        raise TypeError(
            "Only a named scipy.stats distribution with no settings but its parameters, such as "
            "stats.gamma(2), can be written to YAML or JSON. Pickle the schema, or use a sample of "
            "the distribution as the reference."
        )
    return {"type": "distribution", "family": family.name, "parameters": parameters}


def _is_known_by_name(family: Any) -> bool:
    """Whether looking its name up in scipy.stats gives the same family again."""
    from scipy import stats

    stock: Any = getattr(stats, getattr(family, "name", None) or "", None)
    if type(stock) is not type(family) or (family.a, family.b) != (stock.a, stock.b):
        return False
    # Nor may a default of its class be overridden, such as levy_stable's parameterization.
    return all(
        value == getattr(type(family), name)
        for name, value in vars(family).items()
        if isinstance(value, str | float)
        and not name.startswith("_")
        and hasattr(type(family), name)
    )


def read_distribution(data: Any) -> Distribution:
    from scipy import stats

    family = getattr(stats, data["family"], None)
    if family is None or not is_family(family):
        raise ValueError("scipy.stats has no such family")
    return Distribution(family(**data["parameters"]))
