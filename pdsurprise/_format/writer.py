"""A fitted reference as plain data. docs/profiles.md describes the format."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from .._bins.axes import Key
from .._bins.binning import Spec
from .._bins.density import Grid, Pools
from .._bins.histogram import WHOLE, Keys
from .._bins.listed import Listing
from .._bins.support import Support
from .._history.history import History
from .._history.moving import DatePart, Trend
from .._reference.expected import CLOCK, COMMONEST, EACH_CODE, ERA, SHAPES, Expected, ExpectedColumn
from .._sources.groups import in_order
from .._sources.plan import POOLED, Slicing
from .axes import write_axis, write_distribution, write_grid
from .batches import write_batch
from .codec import encode
from .packing import write_line

FORMAT = "pdsurprise.profile"
VERSION = 3
# POOLED comes first, since COMMONEST, SHAPES and CLOCK are read by way of its axis.
_BINNING_ORDER = (POOLED, COMMONEST, EACH_CODE, SHAPES, ERA, CLOCK)


def write(expected: Expected, *, grids: bool = True) -> dict[str, Any]:
    data: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    if expected.history is None:
        return data | _plain(expected, grids)
    data |= _settings(expected) | {"history": _history(expected.history)}
    if expected.old_bins:
        data["old_bins"] = _plain(expected.old_bins, grids, of_history=True)
    return data


def _settings(expected: Expected) -> dict[str, Any]:
    data = {
        "series": expected.series,
        "by": [*map(encode, expected.by)],
        "watch": list(expected.watch),
    }
    if weighing := expected.weighing:
        form = "counts" if weighing.counts else "weights"
        data["weighing"] = {"column": encode(weighing.name), "as": form, "used": expected.weighed}
    return data


def _history(history: History) -> dict[str, Any]:
    data: dict[str, Any] = {
        "over": write_over(history.over),
        "keep": history.keep,
        "columns": [
            {"name": encode(name), "bins": write_spec(spec), "named": name in history.named}
            for name, spec in history.columns.items()
        ],
        "new_columns": history.takes_new_columns,
        "new_bins": history.new_bins,
        "unlisted": [*map(encode, history.unlisted)],
    }
    if history.ignored:
        data["ignored"] = [*map(encode, history.ignored)]
    data["slices"] = [write_batch(batch, history.columns) for batch in history.slices]
    return data


def _plain(expected: Expected, grids: bool, *, of_history: bool = False) -> dict[str, Any]:
    """A reference without a history, or the bins of a history that was saved in format 2."""
    segments = Keys(in_order(expected.sizes))
    data = _settings(expected)
    data["segments"] = [[[*map(encode, key)], expected.sizes[key]] for key in segments]
    data["columns"] = []
    for name, column in expected.columns.items():
        keys = WHOLE if column.shared else segments
        item = {
            "name": encode(name),
            "bins": write_spec(column.spec),
            "nulls_only": column.nulls_only,
            "shared": column.shared,
            "references": [_segment(column, key, grids) for key in keys],
            "views": [],
        }
        for binning in sorted(column.binnings, key=_BINNING_ORDER.index):
            histogram = column.binnings[binning]
            counts = histogram.counts if list(histogram.keys) == [()] else histogram.at(segments)
            rows = [*map(_counts, counts.tolist())]
            item["views"].append({"view": binning, **write_axis(histogram.axis), "counts": rows})
        if of_history:  # how format 2 told that a column moves on
            match column.moves:
                case None:
                    item["moves"] = ""
                case DatePart(parts=parts):
                    item["moves"] = " ".join(parts)
                case Trend():
                    item["moves"] = "rises"
                case _:
                    item["moves"] = "labels"
        data["columns"].append(item)
    if expected.relations:
        data["relations"] = [
            {
                "columns": [*map(encode, relation.names)],
                "groups": [axis.bin_of.tolist() for axis in relation.axes],
                "slices": [write_line(relation.table)],
            }
            for relation in expected.relations
        ]
    return data


def _segment(column: ExpectedColumn, key: Key, grids: bool) -> dict[str, Any] | None:
    found = column.histogram.of_group(key)
    if found is None:
        return None
    axis, counts = found
    if isinstance(axis, Support):
        return write_distribution(axis.distribution)

    data = write_axis(axis)
    density = column.densities.get(key)
    if isinstance(density, Pools):
        data |= {"pooled_counts": _counts(density.counts), "rare_labels": density.rare_labels}
    data |= {"exact": column.exact, "counts": _counts(counts.tolist())}
    if grids and isinstance(density, Grid):
        data["grid"] = write_grid(density, axis.kind)
    return data


def _counts(counts: Iterable[float]) -> list[float]:
    """Those that are whole are written without a decimal point."""
    return [int(count) if count == int(count) else count for count in counts]


def write_over(over: Slicing | None) -> dict[str, Any] | None:
    if over is None:
        return None
    if over.calendar is None:
        return {"key": encode(over.name)}
    grouper = over.calendar.grouper
    if not _is_known_by_name(grouper.freq):
        raise TypeError(
            f"The frequency {grouper.freq!r} has settings that its name doesn't hold, so it can't "
            "be saved as YAML or JSON. Use one such as 'B' or '7D', or make the slices a column."
        )
    data = {"freq": grouper.freq.freqstr}
    for setting in ("key", "level", "closed", "label", "origin", "offset"):
        data[setting] = encode(getattr(grouper, setting))
    return data


def _is_known_by_name(frequency: Any) -> bool:
    try:
        return bool(pd.tseries.frequencies.to_offset(frequency.freqstr) == frequency)
    except ValueError:
        return False


def write_spec(spec: Spec) -> Any:
    if isinstance(spec, Listing):
        return {"listed": [*map(encode, spec.items)]}
    if isinstance(spec, tuple):
        return [*map(encode, spec)]
    return spec
