"""What pandera tells no check, and only the calls that are under way can."""

import inspect
import numbers
from collections.abc import Iterator
from types import FrameType
from typing import Any

import pandas as pd

_BACKENDS = "pandera.backends"


def _calls(package: str) -> Iterator[FrameType]:
    """From the innermost out."""
    call = inspect.currentframe()
    while call := call and call.f_back:
        if call.f_globals.get("__name__", "").startswith(f"{package}."):
            yield call


def backend() -> str | None:
    """The one that runs the check, such as "polars". None if the check was called directly."""
    call = next(_calls(_BACKENDS), None)
    return call and call.f_globals["__name__"].split(".")[2]


def drops_rows() -> bool:
    """Whether the validation has `drop_invalid_rows=True`."""
    schemas = (call.f_locals.get("schema") for call in _calls("pandera"))
    return any(getattr(schema, "drop_invalid_rows", False) for schema in schemas)


def subsampled() -> list[Any]:
    """The data that `head=`, `tail=` or `sample=` is taken from, if there is any."""
    calls = [call.f_locals for call in _calls(_BACKENDS) if call.f_code.co_name == "validate"]
    if backend() and not any({"head", "check_obj"} <= arguments.keys() for arguments in calls):
        raise RuntimeError("This version of pandera hides whether it validates a subsample.")
    # Some backends put the subsample in the place of `sample`, so its size is sought further out.
    calls = [call.f_locals for call in _calls("pandera") if call.f_code.co_name == "validate"]
    return [
        arguments.get("check_obj")
        for arguments in calls
        if any(isinstance(arguments.get(x), numbers.Integral) for x in ("head", "tail", "sample"))
    ]


def is_subsample_skewed() -> bool:
    """pandas' backend keeps one row for each index label, and others one of each repeated row."""
    is_pandas = backend() == "pandas"
    return any(
        not (is_pandas and isinstance(data, pd.DataFrame | pd.Series) and data.index.is_unique)
        for data in subsampled()
    )


def is_dask_partition() -> bool:
    """Whether it runs in `map_partitions`. A frame that is whole in a task of Dask's is none."""
    return any(_calls("dask.dataframe"))
