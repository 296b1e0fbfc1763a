"""Plain data of any released format back to a reference, trusting none of it."""

from dataclasses import replace
from itertools import count
from typing import Any

from .._constants import MOST_SEGMENTS
from .._history.history import History
from .._reference.derive import derive
from .._reference.expected import Expected
from .._reference.learn import fixed_axes
from . import older, plain
from .batches import read_batches, require_to_fit
from .codec import decode, field, read_names, read_together, require, within
from .writer import FORMAT, VERSION


@within()
def read(data: Any, *, for_check: bool = False) -> Expected:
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
    require(version > 0, "there is no such format version")
    if version == 1:
        data = older.from_version_1(data)
    if "history" not in data:
        return plain.read(data, for_check=for_check)

    settings = plain.read_settings(data, of_history=True)
    old = None
    if saved := data if version < VERSION else data.get("old_bins"):
        old = plain.read(saved, for_check=for_check, of_history=True)
    with within("the history"):
        if old and version < VERSION:
            history = older.read_history(data, old)
        else:
            history = _read_history(data["history"], settings)
        _require_to_be_sound(history, old, series=settings.series)
        expected = derive(history.within_limits(), replace(settings, old_bins=old))
        # Every column is derived now, so that a file that can't be used is refused now.
        for name in history.columns:
            with within("column", name):
                require(expected.columns[name].histogram.counts.any(), "it has no rows")
    return expected


def _read_history(data: Any, settings: Expected) -> History:
    over, new_bins = plain.read_over(data["over"]), plain.read_spec(data["new_bins"])
    if over is None or not isinstance(new_bins, int | None):
        raise ValueError('"over" or "new_bins" is amiss')
    items = data["columns"]
    columns = {decode(item["name"]): plain.read_spec(item["bins"]) for item in items}
    require(len(columns) == len(items), "a column appears twice")
    return History(
        over,
        settings.by,
        field(data, "keep", int),
        columns,
        read_together(read_batches, data["slices"], "slice", count(1)),
        takes_new_columns=field(data, "new_columns", bool),
        new_bins=new_bins,
        named=[decode(item["name"]) for item in items if field(item, "named", bool)],
        unlisted=read_names(data, "unlisted"),
        ignored=read_names(data, "ignored") if "ignored" in data else (),
    )


def _require_to_be_sound(history: History, old: Expected | None, *, series: bool) -> None:
    require(len(history.slices) <= history.keep <= MOST_SEGMENTS + 1, "it has too many slices")
    require(history.batches, "it has no rows")
    has_columns = len(history.columns) == 1 if series else history.columns
    require(has_columns, "it has the wrong number of columns")
    are_naive = {batch.date.tz is None for batch in history.slices if batch.date is not None}
    require(len(are_naive) <= 1, "some of its dates have a zone, and some have none")

    agree = any(batch.is_old for batch in history.batches) == bool(old)
    if old:
        agree &= old.by == history.by and set(old.columns) <= set(history.columns)
    require(agree, "its old slices and bins disagree")
    axes = fixed_axes(history, old)
    for number, batch in enumerate(history.slices, 1):
        with within("slice", number):
            require_to_fit(batch, history.by, axes)
