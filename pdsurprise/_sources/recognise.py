"""From whatever the user passed to the source that reads it."""

from collections.abc import Iterable, Mapping
from functools import singledispatch
from typing import Any, cast

import pandas as pd

from .frames import Chunks, Frame, Table, not_data
from .read import as_series, is_table, read_table
from .source import Rows, Source

_GIVE_ARROW = (
    "__arrow_c_stream__",
    "__arrow_c_array__",
    "collect_batches",  # polars' LazyFrame
    "to_pyarrow_batches",  # ibis
    "scanner",  # a pyarrow dataset
)


@singledispatch
def as_rows(data: object, side: str) -> Rows | None:
    """The data as rows, if it is a table, or a frame or Series of a registered engine."""
    if isinstance(data, pd.DataFrame | pd.Series):
        return Frame(data, side)
    if (series := as_series(data)) is not data:
        return Frame(series, side)
    if hasattr(type(data), "to_native"):  # narwhals
        return as_rows(cast(Any, data).to_native(), side)
    if hasattr(type(data), "__dask_graph__"):
        raise TypeError(f"The {side} is a Dask collection: run `import pdsurprise.dask` first.")
    if any(hasattr(type(data), method) for method in _GIVE_ARROW):
        try:
            from .streams import Stream
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                f"The {side} is Arrow data, which needs pyarrow: pip install pyarrow."
            ) from error
        return Stream(data, side)
    return Table(*read_table(data)) if isinstance(data, Mapping) and is_table(data) else None


def as_source(data: Any) -> Source:
    if isinstance(data, Source):
        return data
    if (rows := as_rows(data, "data")) is not None:
        return rows
    if isinstance(data, Iterable) and not isinstance(data, str | Mapping):
        return Chunks(data)
    raise not_data(type(data).__name__)
