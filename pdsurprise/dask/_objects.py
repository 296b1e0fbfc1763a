"""By default Dask turns every column of objects into text, even one of numbers or dates."""

from collections.abc import Hashable, Iterator
from typing import Any

import pandas as pd
from dask.dataframe.dask_expr import new_collection  # type: ignore[attr-defined]

from .._values import errors


def converted(data: Any, names: set[Hashable]) -> dict[Hashable, Exception]:
    """The error for each of these columns that is text only because Dask made it so."""
    texts = {name for name, x in _columns(data._meta) if isinstance(x.dtype, pd.StringDtype)}
    texts &= names
    refused = {}
    for step in data.expr.walk() if texts else ():
        for name, column in _objects_before(step, texts):
            found = pd.api.types.infer_dtype(column)
            if found not in ("string", "empty") and column.notna().any():
                error = TypeError(
                    f"it held objects ({found}), which Dask turned into text. Give it a dtype of "
                    "its own first, or make the collection under "
                    "dask.config.set({'dataframe.convert-string': False})."
                )
                refused[name] = errors.named(error, name)
    return refused


def _objects_before(step: Any, names: set[Hashable]) -> list[tuple[Hashable, Any]]:
    """Those of these columns that one step of an expression converts, as they were before it."""
    kind = type(step).__name__
    if kind == "FromPandas" and step.pyarrow_strings_enabled:
        return _objects(step.operand("frame")._data, names)
    if kind == "ArrowStringConversion" and _objects(step.frame._meta, names):
        return _objects(new_collection(step.frame).partitions[0].compute(), names)
    return []


def _objects(data: Any, names: set[Hashable]) -> list[tuple[Hashable, Any]]:
    return [(name, x) for name, x in _columns(data) if name in names and x.dtype == object]


def _columns(data: Any) -> Iterator[tuple[Hashable, Any]]:
    """With the index, which may be a key."""
    if isinstance(data, pd.DataFrame):
        yield from data.items()
    else:
        yield data.name, data
    yield data.index.name, data.index
