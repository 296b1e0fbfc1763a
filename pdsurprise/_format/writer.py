"""A fitted reference as plain data. docs/profiles.md describes the format."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._bins.auxiliary import Clock, Commonest, Shapes
from .._bins.axes import Axis, Categories, Edges
from .._bins.binning import Spec
from .._bins.density import Density, Grid, Pools
from .._bins.distribution import Distribution
from .._bins.histogram import BySegment, Histogram, Keys
from .._bins.listed import Listed, Listing
from .._bins.support import Support
from .._history.history import History
from .._history.moving import DatePart, Movement, Trend
from .._reference.expected import CLOCK, COMMONEST, EACH_CODE, ERA, SHAPES, Expected, ExpectedColumn
from .._sources.groups import in_order
from .._sources.plan import POOLED, Slicing
from .._values import scalars
from .._values.kernels import Array
from .._values.scalars import Number
from .batch_writer import write_batch
from .codec import encode, write_time

FORMAT = "pdsurprise.profile"
VERSION = 3
_VIEWS = (POOLED, COMMONEST, EACH_CODE, SHAPES, ERA, CLOCK)
_ZEROS = re.compile(r"\b0( 0){2,}\b")


def write(expected: Expected, *, grids: bool = True) -> dict[str, Any]:
    data: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    if expected.history is None:
        return data | _plain(expected, grids)
    data |= _settings(expected) | {"history": _history(expected.history)}
    if expected.old_bins:
        data["old_bins"] = _plain(expected.old_bins, grids, has_rolled=True)
    return data


def _settings(expected: Expected) -> dict[str, Any]:
    data = {
        "series": expected.series,
        "by": [encode(name) for name in expected.by],
        "watch": list(expected.watch),
    }
    if weighing := expected.weighing:
        form = "counts" if weighing.counts else "weights"
        data["weighing"] = {"column": encode(weighing.name), "as": form, "used": expected.weighed}
    return data


def _history(history: History) -> dict[str, Any]:
    return {
        "over": write_over(history.over),
        "keep": history.keep,
        "columns": [
            {"name": encode(name), "bins": write_spec(spec), "named": name in history.named}
            for name, spec in history.columns.items()
        ],
        "new_columns": history.takes_new_columns,
        "new_bins": history.new_bins,
        "unlisted": [encode(name) for name in history.unlisted],
        **({"ignored": [encode(name) for name in history.ignored]} if history.ignored else {}),
        "slices": [write_batch(batch, history.columns) for batch in history.slices],
    }


def _plain(expected: Expected, grids: bool, *, has_rolled: bool = False) -> dict[str, Any]:
    keys = Keys(in_order(expected.sizes))
    data = _settings(expected)
    data["segments"] = [[[encode(part) for part in key], expected.sizes[key]] for key in keys]
    data["columns"] = []
    for name, column in expected.columns.items():
        moves = {"moves": _movement(column.moves)} if has_rolled else {}
        data["columns"].append({"name": encode(name), **_column(column, keys, grids), **moves})
    if expected.relations:
        data["relations"] = [
            {
                "columns": [encode(name) for name in relation.names],
                "groups": [axis.bin_of.tolist() for axis in relation.axes],
                "slices": [_line(relation.table)],
            }
            for relation in expected.relations
        ]
    return data


def _movement(moves: Movement | None) -> str:
    if isinstance(moves, DatePart):
        return " ".join(moves.parts)
    if moves is None:
        return ""
    return "rises" if isinstance(moves, Trend) else "labels"


def _line(counts: Array) -> str:
    """0x12 stands for twelve zeros."""
    line = " ".join(map(str, counts.ravel().tolist()))
    return _ZEROS.sub(lambda run: f"0x{run[0].count('0')}", line)


def write_over(over: Slicing | None) -> dict[str, Any] | None:
    if over is None or over.calendar is None:
        return over and {"key": encode(over.name)}
    grouper = over.calendar.grouper
    try:
        is_named = pd.tseries.frequencies.to_offset(grouper.freq.freqstr) == grouper.freq
    except ValueError:
        is_named = False
    if not is_named:
        raise TypeError(
            f"The frequency {grouper.freq!r} has settings that its name doesn't hold, so it can't "
            "be saved as YAML or JSON. Use one such as 'B' or '7D', or make the slices a column."
        )
    fields = ("key", "level", "closed", "label", "origin", "offset")
    return {"freq": grouper.freq.freqstr, **{x: encode(getattr(grouper, x)) for x in fields}}


def _column(reference: ExpectedColumn, keys: Keys, grids: bool) -> dict[str, Any]:
    spec, segments = reference.spec, reference.segments()
    data: dict[str, Any] = {
        "bins": write_spec(spec),
        "nulls_only": reference.nulls_only,
        "shared": reference.shared,
        "references": [
            _segment(*segments[key], reference.densities.get(key), reference.exact, grids)
            if key in segments
            else None
            for key in ([()] if reference.shared else keys)
        ],
        "views": [
            {"view": binning, **_view(x.axis), "counts": _rows(x, keys)}
            for binning, x in sorted(
                reference.binnings.items(), key=lambda item: _VIEWS.index(item[0])
            )
        ],
    }
    return data


def write_spec(spec: Spec) -> Any:
    if isinstance(spec, Listing):
        return {"listed": [encode(item) for item in spec.items]}
    return [encode(edge) for edge in spec] if isinstance(spec, tuple) else spec


def _rows(histogram: Histogram, keys: Keys) -> list[list[float]]:
    counts = histogram.counts if list(histogram.keys) == [()] else histogram.at(keys)
    return [_weights(row) for row in counts.tolist()]


def _view(axis: Axis | BySegment) -> dict[str, Any]:
    if isinstance(axis, Commonest):
        return {"skipped": list(axis.skipped)}
    if isinstance(axis, Shapes):
        return {"characters": list(axis.characters), "length": axis.length}
    if isinstance(axis, Clock):
        return {"zone": axis.zone}
    assert isinstance(axis, Axis)
    return _axis(axis)


def _axis(axis: Axis) -> dict[str, Any]:
    if isinstance(axis, Categories):
        labels = [encode(label) for label in axis.labels]
        return {
            "type": "labels",
            "kind": axis.kind,
            "many": axis.many,
            "labels": labels,
            "own": axis.own,
        }
    if isinstance(axis, Listed):
        return {"type": "listed"}
    if not isinstance(axis, Edges):
        return {"type": "missing"}
    loose = sorted(axis.tolerances)
    return {
        "type": "numbers",
        "kind": axis.kind,
        "zone": axis.zone,
        "whole": axis.whole,
        "edges": _points(axis.edges, axis.kind),
        "own": _points(sorted(axis.own), axis.kind),
        "sentinels": _points(sorted(axis.sentinels), axis.kind),
        "loose": _points(loose, axis.kind),
        "tolerances": [axis.tolerances[edge] for edge in loose],
        "far": axis.far and _points(axis.far, axis.kind),
    }


def _segment(axis: Axis, counts: Array, density: Density, exact: bool, grids: bool) -> Any:
    if isinstance(axis, Support):
        return _distribution(axis.distribution)
    data = _axis(axis)
    if isinstance(density, Pools):
        data |= {"pooled_counts": _weights(density.counts), "rare_labels": density.rare_labels}
    data |= {"exact": exact, "counts": _weights(counts.tolist())}
    if grids and isinstance(density, Grid):
        data["grid"] = {
            "whole": density.whole,
            "edges": _points(density.edges, axis.kind),
            "counts": np.array(density.counts).tolist(),
            "atoms": _points(density.atoms, axis.kind),
            "atom_counts": np.array(density.atom_counts).tolist(),
        }
    return data


def _distribution(distribution: Distribution) -> dict[str, Any]:
    from scipy import stats

    family, parameters = distribution.parameters() or (None, {})
    name = getattr(family, "name", "")
    if not name or type(getattr(stats, name, None)) is not type(family) or _has_settings(family):
        raise TypeError(
            "Only a named scipy.stats distribution with no settings but its parameters, such as "
            "stats.gamma(2), can be written to YAML or JSON. Pickle the schema, or use a sample of "
            "the distribution as the reference."
        )
    return {"type": "distribution", "family": name, "parameters": parameters}


def _has_settings(family: Any) -> bool:
    """Whether it differs from scipy's own: in its bounds, or as levy_stable's parameterization."""
    from scipy import stats

    plain = getattr(stats, family.name)
    changed = (
        value != getattr(type(family), name)
        for name, value in vars(family).items()
        if isinstance(value, str | float)
        and not name.startswith("_")
        and hasattr(type(family), name)
    )
    return any(changed) or (family.a, family.b) != (plain.a, plain.b)


def _weights(counts: Iterable[float]) -> list[float]:
    return [int(count) if count == int(count) else count for count in counts]


def _points(points: Iterable[Number], kind: str | None) -> list[Any]:
    if kind in (scalars.TIMESTAMP, scalars.INSTANT):
        return [write_time(int(point)) for point in points]
    return [encode(point) for point in points]
