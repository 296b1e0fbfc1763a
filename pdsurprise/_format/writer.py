"""A fitted reference as plain data. docs/profiles.md describes the format."""

from collections.abc import Iterable
from typing import Any

from .._core import scalars
from .._core.axes import Axis, Categories, Edges
from .._core.density import Density, Grid, Pools
from .._core.distribution import Distribution
from .._core.kernels import Array
from .._core.scalars import Number
from .._core.support import Support
from .._expected import Expected, Reference
from .._frames.groups import in_order
from .codec import encode, write_time

FORMAT = "pdsurprise.profile"
VERSION = 1


def write(expected: Expected, *, grids: bool = True) -> dict[str, Any]:
    keys = in_order(expected.sizes)
    return {
        "format": FORMAT,
        "version": VERSION,
        "series": expected.series,
        "by": [encode(name) for name in expected.by],
        "segments": [[[encode(part) for part in key], expected.sizes[key]] for key in keys],
        "columns": [
            {"name": encode(name), **_column(column, keys, grids)}
            for name, column in expected.columns.items()
        ],
    }


def _column(reference: Reference, keys: list[Any], grids: bool) -> dict[str, Any]:
    spec, segments = reference.spec, reference.segments()
    return {
        "bins": [encode(edge) for edge in spec] if isinstance(spec, tuple) else spec,
        "nulls_only": reference.nulls_only,
        "shared": reference.shared,
        "references": [
            _segment(*segments[key], reference.densities.get(key), reference.exact, grids)
            if key in segments
            else None
            for key in ([()] if reference.shared else keys)
        ],
    }


def _segment(axis: Axis, counts: Array, density: Density, exact: bool, grids: bool) -> Any:
    if isinstance(axis, Support):
        return _distribution(axis.distribution)
    data: dict[str, Any] = {"type": "missing"}
    if isinstance(axis, Categories):
        assert isinstance(density, Pools)
        data = {
            "type": "labels",
            "kind": axis.kind,
            "many": axis.many,
            "labels": [encode(label) for label in axis.labels],
            "pooled_counts": _weights(density.counts),
            "rare_labels": density.rare_labels,
        }
    elif isinstance(axis, Edges):
        data = {
            "type": "numbers",
            "kind": axis.kind,
            "zone": axis.zone,
            "edges": _points(axis.edges, axis.kind),
            "own": _points(sorted(axis.own), axis.kind),
            "loose": _points(sorted(axis.tolerances), axis.kind),
            "far": axis.far and _points(axis.far, axis.kind),
        }
    data |= {"exact": exact, "counts": _weights(counts.tolist())}
    if grids and isinstance(density, Grid):
        data["grid"] = {
            "whole": density.whole,
            "edges": _points(density.edges, axis.kind),
            "counts": list(density.counts),
            "atoms": _points(density.atoms, axis.kind),
            "atom_counts": list(density.atom_counts),
        }
    return data


def _distribution(distribution: Distribution) -> dict[str, Any]:
    from scipy import stats

    family, parameters = distribution.parameters() or (None, {})
    name = getattr(family, "name", "")
    if not name or type(getattr(stats, name, None)) is not type(family):
        raise TypeError(
            "Only a named scipy.stats distribution, such as stats.gamma(2), can be written to "
            "YAML or JSON. Pickle the schema, or use a sample of the distribution as the reference."
        )
    return {"type": "distribution", "family": name, "parameters": parameters}


def _weights(counts: Iterable[float]) -> list[float]:
    return [int(count) if count == int(count) else count for count in counts]


def _points(points: Iterable[Number], kind: str | None) -> list[Any]:
    if kind in (scalars.TIMESTAMP, scalars.INSTANT):
        return [write_time(int(point)) for point in points]
    return [encode(point) for point in points]
