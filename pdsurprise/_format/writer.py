"""A fitted reference as plain data. docs/profiles.md describes the format."""

from typing import Any

import pandas as pd

from .._bins.binning import Spec
from .._bins.histogram import Keys
from .._bins.listed import Listing
from .._bins.relations import Relation
from .._history.history import History
from .._reference.expected import Expected
from .._sources.groups import in_order
from .._sources.plan import Slicing
from .batch_writer import write_batch
from .codec import encode
from .columns import write_column, write_movement
from .fields import write_line

FORMAT = "pdsurprise.profile"
VERSION = 3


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
        "by": [encode(name) for name in expected.by],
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
        "unlisted": [encode(name) for name in history.unlisted],
    }
    if history.ignored:
        data["ignored"] = [encode(name) for name in history.ignored]
    data["slices"] = [write_batch(batch, history.columns) for batch in history.slices]
    return data


def _plain(expected: Expected, grids: bool, *, of_history: bool = False) -> dict[str, Any]:
    """A reference without a history, or the bins of a history that was saved in format 2."""
    segments = Keys(in_order(expected.sizes))
    data = _settings(expected)
    data["segments"] = [[[encode(part) for part in key], expected.sizes[key]] for key in segments]
    data["columns"] = []
    for name, column in expected.columns.items():
        item = {"name": encode(name), "bins": write_spec(column.spec)}
        item |= write_column(column, segments, grids=grids)
        if of_history:
            item["moves"] = write_movement(column.moves)
        data["columns"].append(item)
    if expected.relations:
        data["relations"] = [_relation(relation) for relation in expected.relations]
    return data


def _relation(relation: Relation) -> dict[str, Any]:
    return {
        "columns": [encode(name) for name in relation.names],
        "groups": [axis.bin_of.tolist() for axis in relation.axes],
        "slices": [write_line(relation.table)],
    }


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
        return {"listed": [encode(item) for item in spec.items]}
    if isinstance(spec, tuple):
        return [encode(edge) for edge in spec]
    return spec
