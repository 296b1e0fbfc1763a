"""pandera's polars, narwhals and pyarrow backends, which pass lazy frames and want them back."""

import inspect
from types import SimpleNamespace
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


def drops_rows() -> bool:
    """Whether the validation under way has `drop_invalid_rows=True`, of which no check is told."""
    call = inspect.currentframe()
    while call := call and call.f_back:
        is_panderas = call.f_globals.get("__name__", "").startswith("pandera.")
        if is_panderas and getattr(call.f_locals.get("schema"), "drop_invalid_rows", False):
            return True
    return False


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
