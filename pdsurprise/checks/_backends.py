"""pandera's backends besides pandas: each wants a check's result in its own form."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn

import pandas as pd

from .._report.report import Report
from ._pandera import CHECK_OUTPUT_KEY, CheckResult

Result = Callable[[Any, list[str], Report | None], CheckResult]
"""From the frame, the failures' messages and the report."""


def result_for(backend: str | None, frame: Any) -> Result:
    """Only where it is known that pandera understands the result, and so can't pass a failure."""
    native = frame.to_native() if hasattr(type(frame), "to_native") else frame
    library = type(native).__module__.partition(".")[0]
    if library == "ibis" and backend == "ibis":
        return _for_ibis
    if (library == "polars" and backend in ("polars", None)) or (
        library in ("polars", "pandas", "pyarrow") and backend == "narwhals"
    ):
        return _as_lazy_frames
    raise TypeError(
        f"A psi check doesn't run on {library} data in pandera's {backend} backend. Call "
        "pdsurprise.compare(data, reference) on the data, or on a pandas copy of it."
    )


def _for_ibis(table: Any, messages: list[str], report: Report | None) -> CheckResult:
    """Stand-ins for the expressions that pandera executes, which ibis would send to a database."""
    mask = pd.Series(False, range(len(messages)))
    output: Any = SimpleNamespace(to_pandas=lambda: mask, report=report)
    cases: Any = SimpleNamespace(to_pandas=lambda: pd.Series(messages, dtype=object))
    passed: Any = SimpleNamespace(execute=lambda: not messages)
    return CheckResult(output, passed, table, cases)


def _as_lazy_frames(frame: Any, messages: list[str], report: Report | None) -> CheckResult:
    """No row is to blame, but pandera wants one marked for each failure."""
    is_narwhals = hasattr(frame, "to_native")
    table: Callable[[dict[str, Any]], Any]
    if is_narwhals:
        import narwhals.stable.v1 as nw

        table = partial(nw.from_dict, backend=nw.get_native_namespace(frame))
    else:
        import polars as pl

        table = pl.DataFrame

    passed = table({CHECK_OUTPUT_KEY: [not messages]}).lazy()
    if not messages:
        return CheckResult(passed, passed, frame, None)
    marked: Any = table({CHECK_OUTPUT_KEY: [False] * len(messages)})
    if is_narwhals:
        mask = marked.lazy()
        mask.report = report
    else:  # polars' backend keeps what it collects
        marked.report = report
        mask = SimpleNamespace(collect=lambda: marked)
    return CheckResult(mask, passed, frame, table({"failure_case": messages}).lazy())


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
