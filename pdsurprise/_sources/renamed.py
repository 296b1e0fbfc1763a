"""A table whose column of counts has another name, and which would be read as raw rows."""

from collections.abc import Collection, Hashable

import pandas as pd

from .._values import errors, scalars
from .source import Source
from .weights import Weighing

_OF_COUNTS = {"n", "len", "count", "cnt", "count_star()", "count(*)", "freq", "frequency"}
"""What SQL, pandas, polars and R call them."""


def refuse_renamed(
    source: Source, weighing: Weighing, known: Collection[Hashable], side: str = "data"
) -> None:
    """The other side has the column of `weighing`, and those that are `known`."""
    if source.weighing or source.is_series or source.names is None:
        return
    others = [name for name in source.names if name not in known]
    alike = {errors.folded(weighing.name), *(_OF_COUNTS if weighing.counts else ())}
    suspects = [name for name in others if errors.folded(name) in alike]
    if not suspects and len(others) == 1 and _is_table(source, others[0], weighing):
        suspects = others
    if suspects:
        name = scalars.quote(suspects[0])
        raise KeyError(
            f"The {side} has no column for {weighing.argument}, but {name} looks like it. Rename "
            f"it to {scalars.quote(weighing.name)} or, if each row stands for itself, drop {name}."
        )


def _is_table(source: Source, name: Hashable, weighing: Weighing) -> bool:
    """Whether this column could be its counts, and no two rows agree on all the others."""
    frame = source.in_memory()
    if frame is None or name not in frame or not isinstance(rows := frame.data, pd.DataFrame):
        return False
    try:
        weighing.read(frame.series(name))
        return len(rows) > 1 and not rows.drop(columns=[name]).duplicated().any()
    except errors.BAD_INPUT:
        return False
