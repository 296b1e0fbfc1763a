"""A fitted reference as plain data. docs/profiles.md describes the format."""

from collections.abc import Iterable
from typing import Any

from .._bins.grid import Grid
from .._bins.labels import LabelBins
from .._bins.numbers import NumberBins
from .._values import scalars
from .._values.groups import in_order
from .._values.scalars import Number
from .codec import encode, write_time
from .expected import Column, Expected, Reference
from .model import Model
from .sample import Pools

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


def _column(column: Column, keys: list[Any], grids: bool) -> dict[str, Any]:
    spec, shared = column.spec, () in column.segments
    references = [column.segments.get(key) for key in ([()] if shared else keys)]
    return {
        "bins": [encode(edge) for edge in spec] if isinstance(spec, tuple) else spec,
        "nulls_only": column.nulls_only,
        "shared": shared,
        "references": [reference and _reference(reference, grids) for reference in references],
    }


def _reference(reference: Reference, grids: bool) -> dict[str, Any]:
    if isinstance(reference, Model):
        return _model(reference)
    bins, detail = reference.bins, reference.detail
    data: dict[str, Any] = {"type": "missing"}
    if isinstance(bins, LabelBins):
        assert isinstance(detail, Pools)
        data = {
            "type": "labels",
            "kind": bins.kind,
            "many": bins.many,
            "labels": [encode(label) for label in bins.labels],
            "pooled_counts": _weights(detail.counts),
            "rare_labels": detail.rare_labels,
        }
    elif isinstance(bins, NumberBins):
        data = {
            "type": "numbers",
            "kind": bins.kind,
            "zone": bins.zone,
            "edges": _points(bins.edges, bins.kind),
            "own": _points(sorted(bins.own), bins.kind),
            "loose": _points(sorted(bins.loose), bins.kind),
            "far": bins.far and _points(bins.far, bins.kind),
        }
    data |= {"exact": reference.exact, "counts": _weights(reference.counts)}
    if grids and isinstance(detail, Grid):
        data["grid"] = {
            "whole": detail.whole,
            "edges": _points(detail.edges, bins.kind),
            "counts": list(detail.counts),
            "atoms": _points(detail.atoms, bins.kind),
            "atom_counts": list(detail.atom_counts),
        }
    return data


def _model(model: Model) -> dict[str, Any]:
    from scipy import stats

    family, parameters = model.distribution.parameters() or (None, {})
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
