"""Plain data of any released format back to a reference, trusting none of it."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from .._constants import FEW, MOST_SEGMENTS
from .._history.history import History
from .._options import read_watch
from .._reference.derive import derive
from .._reference.expected import COMMONEST, GIVEN, Expected
from .._reference.learn import fixed_axes
from .._summaries.batch import BatchSummary
from . import plain, version2
from .codec import decode
from .fields import field, require, within, within_column
from .summaries import read_batch
from .writer import FORMAT, VERSION


def read(data: object, *, for_check: bool = False) -> Expected:
    """The reference that `write` described, or a ValueError that says what is wrong.

    A pandera check keeps no grids, and may keep tables and distributions; a Profile is the reverse.
    """
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(f'it is not a profile: it lacks "format": "{FORMAT}"')
    version = field(data, "version", int)
    if version > VERSION:
        raise ValueError(
            f"its format version is {version}, newer than {VERSION}, the latest that this release "
            "reads. Upgrade pdsurprise"
        )
    require(version >= 1, f"there is no format version {version}")

    if version == 1:
        data = _from_version_1(data)
    if "history" not in data:
        return plain.read(data, for_check=for_check)
    if version < 3:
        settings = plain.read(data, for_check=for_check, has_rolled=True)
        with within("the history"):
            return _derived(
                version2.read_history(data, settings), replace(settings, old_bins=settings)
            )
    with within("the history"):
        settings = _settings(data, for_check)
        return _derived(_history(data["history"], settings), settings)


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    """Its tolerances were all float32's. It had no sentinels, and none of the other binnings."""

    def segment(item: Any) -> Any:
        if not isinstance(item, dict):
            return item
        if "labels" in item:
            return {"own": FEW} | item
        whole = isinstance(item.get("grid"), dict) and item["grid"].get("whole") is True
        return {"sentinels": [], "tolerances": None, "whole": whole} | item

    columns = []
    for column in field(data, "columns", list):
        references = [*map(segment, field(column, "references", list))]
        columns.append({**column, "references": references, "views": []})
    return {**data, "watch": [], "columns": columns}


def _settings(data: dict[str, Any], for_check: bool) -> Expected:
    weighing, weighed = plain.read_weighing(data)
    require(weighing is None or weighing.counts, "a history has no weights")
    by = plain.read_by(data)
    old = None
    if "old_bins" in data:
        with within("the old bins"):
            old = plain.read(data["old_bins"], for_check=for_check, has_rolled=True)
            require(old.by == by, "they have other segments")
    return Expected(
        {},
        by,
        series=field(data, "series", bool),
        watch=read_watch(field(data, "watch", list), history=True) or (),
        weighing=weighing,
        weighed=weighed,
        old_bins=old,
    )


def _history(data: Any, settings: Expected) -> History:
    over = plain.read_over(field(data, "over"))
    if over is None:
        raise ValueError("it has no key")
    items = field(data, "columns", list)
    columns = {decode(field(x, "name")): plain.read_spec(field(x, "bins")) for x in items}
    require(len(columns) == len(items), "a column appears twice")
    require(len(columns) == 1 if settings.series else columns, "it has the wrong number of columns")
    new_bins = plain.read_spec(field(data, "new_bins"))
    if not (new_bins is None or isinstance(new_bins, int)):
        raise ValueError('"new_bins" is not a number')

    batches = []
    for number, item in enumerate(field(data, "slices", list), 1):
        with within(f"slice {number}"):
            batches.append(read_batch(item, len(settings.by)))
    keep = field(data, "keep", int)
    require(0 < len(batches) <= keep <= MOST_SEGMENTS + 1, "it has no slices, or too many")
    require(any(len(batch.rows) for batch in batches), "it has no rows")
    return History(
        over,
        settings.by,
        keep,
        columns,
        batches,
        field(data, "new_columns", bool),
        new_bins,
        [name for name, item in zip(columns, items, strict=True) if field(item, "named", bool)],
        [decode(name) for name in field(data, "unlisted", list)],
        [decode(name) for name in field(data, "ignored", list)] if "ignored" in data else (),
    )


def _derived(history: History, settings: Expected) -> Expected:
    """Every column is derived now, so that a file that can't be used is refused now."""
    zones = {batch.date.tz is None for batch in history.slices if batch.date is not None}
    require(len(zones) <= 1, "some of its dates have a zone, and some have none")
    old = settings.old_bins
    require(bool(old) == any(x.is_old for x in history.batches), "its old slices and bins disagree")
    require(not old or set(old.columns) <= set(history.columns), "its old bins have other columns")
    axes = fixed_axes(history, old)
    for name in history.columns:
        with within_column(name):
            widths = {binning: len(axis) for binning, axis in axes.get(name, {}).items()}
            for batch in history.batches:
                _require_bins(batch, name, widths)
    expected = derive(history.within_limits(), settings)
    for name in history.columns:
        with within_column(name):
            require(expected.columns[name].histogram.counts.any(), "it has no rows")
    return expected


def _require_bins(batch: BatchSummary, name: Hashable, widths: dict[str, int]) -> None:
    binnings = batch.binned.get(name, {})
    old_views = binnings.keys() - {GIVEN}
    require(
        not old_views or old_views == widths.keys() - {GIVEN}, "a slice lacks some of its views"
    )
    for binning, counts in binnings.items():
        rows = batch.rows.sum(keepdims=True) if binning == COMMONEST else batch.rows
        fits = counts.shape[1] == widths.get(binning) and np.array_equal(counts.sum(axis=1), rows)
        require(fits, f"a slice's counts of {binning!r} don't fit its bins or its rows")
