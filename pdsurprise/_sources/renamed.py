"""A table whose column of counts has another name, and which would be read as raw rows."""

from collections.abc import Collection, Hashable

import pandas as pd

from .._values import errors, scalars
from .columns import Columns
from .source import Source
from .weights import Weighing

_OF_COUNTS = {"n", "count", "cnt", "count_star()", "count(*)"}


def refuse_renamed(
    source: Source,
    weighing: Weighing,
    known: Collection[Hashable],
    ignored: Collection[Hashable] = (),
    side: str = "data",
) -> None:
    """The other side has the column of `weighing`, and those that are `known`."""
    if source.weighing or source.is_series or source.names is None:
        return
    others = [name for name in source.names if name not in known and name not in ignored]
    suspects = [name for name in others if errors.folded(name) == errors.folded(weighing.name)]
    if others and not suspects and weighing.counts:
        frame = source.in_memory()
        if frame is None:  # it comes in pieces, so only its names can tell
            suspects = [name for name in others if errors.folded(name) in _OF_COUNTS]
        elif _lists_each_key_once(frame, known):
            suspects = [name for name in others if _are_counts(frame, name, weighing)]
    if suspects:
        name = scalars.quote(suspects[-1])
        raise KeyError(
            f"The {side} has no column for {weighing.argument}, but {name} looks like it. Rename "
            f"it to {scalars.quote(weighing.name)} or, if each row stands for itself, drop {name}."
        )


def _lists_each_key_once(frame: Columns, keys: Collection[Hashable]) -> bool:
    """Raw rows of fractions do so too, and are no table."""
    rows = pd.DataFrame(frame.data)
    rows = rows.iloc[:, [at for at, name in enumerate(frame.names) if name in keys]]
    has_fractions = (rows.select_dtypes("float") % 1 > 0).any(axis=None)
    return len(rows) > 1 and not rows.empty and not has_fractions and not rows.duplicated().any()


def _are_counts(frame: Columns, name: Hashable, weighing: Weighing) -> bool:
    try:
        return name in frame and bool(weighing.read(frame.series(name)).max() > 1)
    except errors.BAD_INPUT:
        return False
