"""What leans on pandera's internals, with `_backends` and `_calls`. Tests hold it."""

from collections.abc import Hashable
from typing import Any, NoReturn

import pandas as pd

from .._report.report import DriftError, Report
from . import _backends, _calls
from ._drift import DriftCheck
from ._pandera import (
    Check,
    CheckResult,
    DataFrameSchema,
    SchemaError,
    SchemaErrorReason,
    SchemaErrors,
)

_OPTIONS = ("name", "error", "title", "description", "raise_warning", "n_failure_cases")


def psi() -> NoReturn:
    """pandera wants a function to name and hash a check by. `PsiCheck.__call__` does the work."""
    raise TypeError("Call the check, not its function.")


class PsiCheck(Check):
    """A check that reports what it measured, which a function that returns a bool cannot."""

    def __init__(self, drift: DriftCheck, **options: Any) -> None:
        options.pop("ignore_na", None)  # `Field` passes True on its own
        for name in options.keys() - _OPTIONS:
            way = " Use by= for segments." if name in ("groupby", "groups") else ""
            raise TypeError(f"A psi check takes {', '.join(_OPTIONS)}; got {name}=.{way}")
        self._drift = drift
        super().__init__(psi, **options)

    @property
    def registry_name(self) -> str:
        return "psi"

    @property
    def ignore_na(self) -> bool:
        """Always False, whatever a model or a file sets: missing values are drift too."""
        return False

    @ignore_na.setter
    def ignore_na(self, value: bool) -> None:
        pass

    @property
    def statistics(self) -> dict[str, Any]:
        """What YAML and JSON keep, made anew each time because pandera writes into it.

        It is nested, since pandera casts top-level values to the column's dtype. A statistic
        called "name" forces the list form, which can't be loaded without pdsurprise; the flat
        form would be dropped without a word.
        """
        if "statistics_args" not in vars(self):  # Check.__init__ reads only the keys
            return {"name": "psi", "reference": None}
        return {"name": "psi", "reference": self._drift.to_dict()}

    @statistics.setter
    def statistics(self, value: object) -> None:
        pass

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, PsiCheck):
            return False
        same = all(getattr(self, name) == getattr(other, name) for name in _OPTIONS)
        return same and self._drift.is_same(other._drift)

    __hash__ = Check.__hash__

    def __deepcopy__(self, memo: dict[int, Any]) -> "PsiCheck":
        # pandera copies schemas freely, and what it holds never changes.
        twin = object.__new__(PsiCheck)
        vars(twin).update(vars(self))
        return twin

    def __call__(self, check_obj: Any, column: Hashable = None) -> CheckResult:
        backend = _calls.backend()
        if backend not in ("pandas", None) or not isinstance(check_obj, pd.DataFrame | pd.Series):
            return self._on_another_backend(backend, check_obj, column)
        failures, report = self._drift.failures(check_obj, column)
        if not failures:
            return CheckResult(True, True, check_obj, None)
        columns = pd.Series(list(failures), dtype=object)
        cases = pd.DataFrame(
            {"column": columns, "failure_case": list(failures.values()), "index": None}
        ).iloc[self._listed]
        mask: Any = _NoRowsToDrop([False] * len(cases))
        mask.failure, mask.report = (self, cases), report
        return CheckResult(mask, False, check_obj, cases)

    @property
    def _listed(self) -> slice:
        return slice(None if self.n_failure_cases is None else max(self.n_failure_cases, 1))

    def _on_another_backend(self, backend: str | None, frame: Any, column: Hashable) -> CheckResult:
        try:
            result = _backends.result_for(backend, frame)
            failures, report = self._drift.failures(frame, column, may_hold=backend != "ibis")
            messages = list(failures.values())[self._listed]
            if messages and not self.raise_warning and _calls.drops_rows():
                raise ValueError(*messages) if report is None else DriftError(report)
            return result(frame, messages, report)
        except Exception as error:
            raise RuntimeError(_backends.Unswallowable(error)) from None


class _NoRowsToDrop(pd.Series):
    """The mask of a failed check, which raises the failure if it is used to drop rows.

    Under `drop_invalid_rows=True` pandera drops the rows that a mask marks and forgets the error.
    Drift is no row's fault, so that would pass in silence, or drop them all.
    """

    _metadata = ["_name", "failure", "report"]  # noqa: RUF012 - how pandas declares attributes
    failure: tuple[Check, pd.DataFrame]
    report: Report | None
    """Users reach it as a SchemaError's `check_output.report`."""

    def astype(self, *args: Any, **kwargs: Any) -> NoReturn:
        check, cases = self.failure
        schema, nothing = DataFrameSchema(), pd.DataFrame()
        error = SchemaError(  # type: ignore[no-untyped-call]
            schema,
            nothing,
            f"Drift can't be mended by dropping rows. {' | '.join(cases['failure_case'])}",
            failure_cases=cases,
            check=check,
            check_output=self,
            reason_code=SchemaErrorReason.DATAFRAME_CHECK,
        )
        raise SchemaErrors(schema, [error], nothing)
