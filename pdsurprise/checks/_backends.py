"""pandera's polars, narwhals and pyarrow backends, which pass lazy frames and want them back."""

import inspect
import numbers
from collections.abc import Iterator
from types import FrameType, SimpleNamespace
from typing import Any, NoReturn

from .._report.report import Report
from ._pandera import CHECK_OUTPUT_KEY, CheckResult


def native(frame: Any) -> Any:
    return frame.to_native() if hasattr(frame, "to_native") else frame


def result(frame: Any, messages: list[str], report: Report | None) -> CheckResult:
    """No row is to blame, but pandera wants one marked for each failure."""
    if hasattr(frame, "to_native"):
        import narwhals.stable.v1 as nw

        backend = nw.get_native_namespace(frame)

        def table(name: str, values: list[Any]) -> Any:
            return nw.from_dict({name: values}, backend=backend).lazy()
    else:
        import polars as pl

        def table(name: str, values: list[Any]) -> Any:
            return pl.LazyFrame({name: values})

    passed = table(CHECK_OUTPUT_KEY, [not messages])
    if not messages:
        return CheckResult(passed, passed, frame, None)
    mask: Any = table(CHECK_OUTPUT_KEY, [False] * len(messages))
    if hasattr(frame, "to_native"):
        mask.report = report
    else:  # polars' backend keeps what it collects
        collected = mask.collect()
        collected.report, mask = report, SimpleNamespace(collect=lambda: collected)
    return CheckResult(mask, passed, frame, table("failure_case", messages))


def _calls(package: str) -> Iterator[FrameType]:
    """A package's calls that are under way. They know what pandera tells no check."""
    call = inspect.currentframe()
    while call := call and call.f_back:
        if call.f_globals.get("__name__", "").startswith(f"{package}."):
            yield call


def drops_rows() -> bool:
    """Whether the validation under way has `drop_invalid_rows=True`."""
    schemas = (call.f_locals.get("schema") for call in _calls("pandera"))
    return any(getattr(schema, "drop_invalid_rows", False) for schema in schemas)


def is_subsample() -> bool:
    """Whether it has `head=`, `tail=` or `sample=`."""
    calls = [call.f_locals for call in _calls("pandera") if call.f_code.co_name == "validate"]
    if calls and not any("head" in arguments for arguments in calls):
        raise RuntimeError("This version of pandera hides whether it validates a subsample.")
    sizes = (arguments.get(name) for arguments in calls for name in ("head", "tail", "sample"))
    return any(isinstance(size, numbers.Integral) for size in sizes)


def is_dask_partition() -> bool:
    """Whether it runs in `map_partitions`. A frame that is whole in a task of Dask's is none."""
    return any(_calls("dask.dataframe"))


class Unswallowable:
    """The argument of an error that must reach the user: it raises when pandera formats it.

    pandera turns any exception in a check into a failure. Under `drop_invalid_rows=True` these
    backends then forget the failure, and return every row or none.
    """

    def __init__(self, error: Exception) -> None:
        self._error = error

    def __str__(self) -> str:
        return str(self._error)

    def __format__(self, spec: str) -> NoReturn:
        raise self._error
