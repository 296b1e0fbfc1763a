"""Plain data of any released format back to a reference, trusting none of it."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from .._bins.binning import Spec
from .._constants import FEW, MOST_SEGMENTS
from .._history.history import History
from .._options import read_watch
from .._reference.derive import derive
from .._reference.expected import COMMONEST, GIVEN, Expected
from .._reference.learn import fixed_axes
from .._summaries.batch import BatchSummary
from . import plain, version2
from .batch_reader import StoredBatch, read_batches
from .codec import decode
from .fields import field, read_names, require, within, within_column
from .parts import read_together
from .writer import FORMAT, VERSION


def read(data: object, *, for_check: bool = False) -> Expected:
    """The reference that `write` described, or a ValueError that says what is wrong.

    A pandera check keeps no grids, and may keep tables and distributions; a Profile is the reverse.
    """
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ValueError(f'it is not a profile: it lacks "format": "{FORMAT}"')
    version = _read_version(data)
    if version == 1:
        data = _from_version_1(data)
    if "history" not in data:
        return plain.read(data, for_check=for_check)
    if version < 3:
        old_bins = plain.read(data, for_check=for_check, of_history=True)
        with within("the history"):
            history = version2.read_history(data, old_bins)
            return _derive_checked(history, replace(old_bins, old_bins=old_bins))
    with within("the history"):
        settings = _read_settings(data, for_check)
        return _derive_checked(_read_history(data["history"], settings), settings)


def _read_version(data: dict[str, Any]) -> int:
    version: int = field(data, "version", int)
    if version > VERSION:
        raise ValueError(
            f"its format version is {version}, newer than {VERSION}, the latest that this release "
            "reads. Upgrade pdsurprise"
        )
    require(version >= 1, f"there is no format version {version}")
    return version


def _from_version_1(data: dict[str, Any]) -> dict[str, Any]:
    """Its tolerances were all float32's. It had no sentinels, and no auxiliary binnings."""
    columns = []
    for column in field(data, "columns", list):
        references = [_segment_from_version_1(x) for x in field(column, "references", list)]
        columns.append({**column, "references": references, "views": []})
    return {**data, "watch": [], "columns": columns}


def _segment_from_version_1(item: Any) -> Any:
    if not isinstance(item, dict):  # left for the reader to refuse
        return item
    if "labels" in item:
        return {"own": FEW} | item
    whole = isinstance(item.get("grid"), dict) and item["grid"].get("whole") is True
    return {"sentinels": [], "tolerances": None, "whole": whole} | item


def _read_settings(data: dict[str, Any], for_check: bool) -> Expected:
    """All of a reference but its history, and the columns that are derived from that."""
    weighing, weighed = plain.read_weighing(data)
    require(weighing is None or weighing.counts, "a history has no weights")
    by = plain.read_by(data)
    old = None
    if "old_bins" in data:
        with within("the old bins"):
            old = plain.read(data["old_bins"], for_check=for_check, of_history=True)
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


def _read_history(data: Any, settings: Expected) -> History:
    over = plain.read_over(field(data, "over"))
    if over is None:
        raise ValueError("it has no key")
    items = field(data, "columns", list)
    columns = _read_specs(items, series=settings.series)
    new_bins = plain.read_spec(field(data, "new_bins"))
    if not isinstance(new_bins, int | None):
        raise ValueError('"new_bins" is not a number')

    batches = _read_slices(data, len(settings.by))
    keep = field(data, "keep", int)
    require(0 < len(batches) <= keep <= MOST_SEGMENTS + 1, "it has no slices, or too many")
    require(any(len(batch.rows) for batch in batches), "it has no rows")
    return History(
        over,
        settings.by,
        keep,
        columns,
        batches,
        takes_new_columns=field(data, "new_columns", bool),
        new_bins=new_bins,
        named=[name for name, x in zip(columns, items, strict=True) if field(x, "named", bool)],
        unlisted=read_names(data, "unlisted"),
        ignored=read_names(data, "ignored") if "ignored" in data else (),
    )


def _read_specs(items: list[Any], *, series: bool) -> dict[Hashable, Spec]:
    specs = {decode(field(item, "name")): plain.read_spec(field(item, "bins")) for item in items}
    require(len(specs) == len(items), "a column appears twice")
    require(len(specs) == 1 if series else specs, "it has the wrong number of columns")
    return specs


def _read_slices(data: object, levels: int) -> list[BatchSummary]:
    slices = [StoredBatch(item, levels) for item in field(data, "slices", list)]
    return read_together(read_batches, slices, (f"slice {at + 1}" for at in range(len(slices))))


def _derive_checked(history: History, settings: Expected) -> Expected:
    """Every column is derived now, so that a file that can't be used is refused now."""
    _require_sound_slices(history, settings.old_bins)
    expected = derive(history.within_limits(), settings)
    for name in history.columns:
        with within_column(name):
            require(expected.columns[name].histogram.counts.any(), "it has no rows")
    return expected


def _require_sound_slices(history: History, old_bins: Expected | None) -> None:
    are_naive = {batch.date.tz is None for batch in history.slices if batch.date is not None}
    require(len(are_naive) <= 1, "some of its dates have a zone, and some have none")
    has_old_slices = any(batch.is_old for batch in history.batches)
    require(has_old_slices == (old_bins is not None), "its old slices and bins disagree")
    if old_bins is not None:
        require(set(old_bins.columns) <= set(history.columns), "its old bins have other columns")

    axes = fixed_axes(history, old_bins)
    for name in history.columns:
        widths = {binning: len(axis) for binning, axis in axes.get(name, {}).items()}
        with within_column(name):
            for batch in history.batches:
                _require_counts_to_fit(batch, name, widths)


def _require_counts_to_fit(batch: BatchSummary, name: Hashable, widths: dict[str, int]) -> None:
    """`widths` has the number of bins of each binning whose axis is fixed."""
    binnings = batch.binned.get(name, {})
    if old_binnings := binnings.keys() - {GIVEN}:
        require(old_binnings == widths.keys() - {GIVEN}, "a slice lacks some of its views")
    for binning, counts in binnings.items():
        rows = batch.rows.sum(keepdims=True) if binning == COMMONEST else batch.rows
        fits = counts.shape[1] == widths.get(binning) and np.array_equal(counts.sum(axis=1), rows)
        require(fits, f"a slice's counts of {binning!r} don't fit its bins or its rows")
