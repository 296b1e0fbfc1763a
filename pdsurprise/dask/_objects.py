"""By default Dask turns every column of objects into text, even one of numbers or dates."""

from collections.abc import Hashable, Iterator
from typing import Any

import pandas as pd
from dask.dataframe.dask_expr import new_collection  # type: ignore[attr-defined]

from .._values import errors


def refuse_converted(data: Any, names: set[Hashable]) -> None:
    """Refuse those of these columns that are text only because Dask made them so."""
    texts = {name for name, _ in _columns(data._meta, pd.StringDtype)} & names
    for step in data.expr.walk() if texts else ():
        kind = type(step).__name__
        if kind == "FromPandas" and step.pyarrow_strings_enabled:
            before = step.operand("frame")._data
        elif kind == "ArrowStringConversion" and texts & dict(_columns(step.frame._meta)).keys():
            before = new_collection(step.frame).partitions[0].compute()
        else:
            continue
        for name, column in _columns(before):
            found = pd.api.types.infer_dtype(column) if name in texts else "string"
            if found not in ("string", "empty") and column.notna().any():
                with errors.naming(name):
                    raise TypeError(
                        f"it held objects ({found}), which Dask turned into text. Give it a dtype "
                        "of its own first, or make the collection under "
                        "dask.config.set({'dataframe.convert-string': False})."
                    )


def _columns(data: Any, kind: type | None = None) -> Iterator[tuple[Hashable, Any]]:
    """The columns and the index whose dtype is of this kind, by default those of objects."""
    columns = data.items() if isinstance(data, pd.DataFrame) else [(data.name, data)]
    for name, column in [*columns, (data.index.name, data.index)]:
        if isinstance(column.dtype, kind) if kind else column.dtype == object:
            yield name, column
