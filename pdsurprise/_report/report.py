"""The result of a comparison, and the error that carries one."""

import math
import sys
import warnings
from collections.abc import Container, Hashable
from typing import TYPE_CHECKING, Any, NoReturn, final

import pandas as pd

from .._align import ALL, make_index
from .._bins.axes import Key
from .._format import files
from .._format.files import File, StorageOptions
from .._signals import words
from .._sources.columns import tidy_name
from .._values import errors, scalars
from .._verdict.findings import BATCH, Finding, Findings, Judged
from . import messages, page, summary, text
from .intervals import intervals_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FIELDS = (
    "psi",
    "psi_low",
    "psi_high",
    "threshold",
    "p_value",
    "passed",
    "band",
    "kl",
    "js",
    "rows",
    "reference_rows",
    "note",
)
_SIGNAL_FIELDS = (
    *("column", "signal", "value", "observed", "expected", "least", "most", "passed"),
    *("band", "low", "high", "message"),
)
_OURS = ("pdsurprise.", "pandera.")
_BIN_FIELDS = ("reference_count", "observed_count", "reference_share", "observed_share", "psi")


class _Unset:
    """The default of an argument for which None is a value, as it is for a column or a key."""

    def __repr__(self) -> str:
        return "..."


_UNSET: Any = _Unset()


@final
class Report:
    """What `compare` found. Print it, show it in a notebook, or read its parts.

    Examples
    --------
    >>> today = pd.Series(["a"] * 35 + ["b"] * 35 + [None] * 30, name="size")
    >>> print(today.surprise.compare({"a": 50, "b": 50}))
    Drift in 1 of 1 column
    <BLANKLINE>
    size: 30% missing, where the reference has none
    <BLANKLINE>
    column    psi  threshold  p_value  rows  verdict
    size    1.315       0.25  6.5e-11   100     FAIL
    <BLANKLINE>
    size: PSI 1.31 > 0.25 (100 rows against 100); missing 0% -> 30.0%; a 50.0% -> 35.0%;
        b 50.0% -> 35.0%
    """

    __slots__ = ("_findings",)

    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    @property
    def passed(self) -> bool:
        """Whether every signal passed, in every column, segment and slice.

        Examples
        --------
        >>> pdsurprise.compare({"a": 52, "b": 48}, {"a": 50, "b": 50}).passed
        True
        """
        return self._findings.passed

    @property
    def table(self) -> pd.DataFrame:
        """A row for each column, worst first. Segments and slices come first in its index.

        `psi_low` and `psi_high` are a 95% interval for the PSI of endless rows on these bins. If
        the batch as a whole fails or is amber, it has a row too, named "(batch)".

        Examples
        --------
        >>> table = pdsurprise.compare({"a": 690, "b": 310}, {"a": 500, "b": 500}).table
        >>> table[["psi", "threshold", "passed", "band"]].round(3).to_dict("records")
        [{'psi': 0.152, 'threshold': 0.25, 'passed': True, 'band': 'amber'}]
        """
        found = self._findings.worst_first
        keys = self._shown([(*f.key, f.column) for f in found])
        index = make_index(keys, [*self._findings.levels, "column"])
        return pd.DataFrame(_table_rows(self._findings), index, list(_FIELDS))

    @property
    def signals(self) -> pd.DataFrame:
        """A row for each signal that was read, failures first. Segments and slices are its index.

        `observed` and `expected` are shares or, for a PSI, the score and its limit. `value` names
        the value whose share it is. With a history, `least` and `most` are the usual range,
        and `low` and `high` the limits beyond it. One that is red or amber has a `message`.

        Examples
        --------
        >>> report = pdsurprise.compare({0: 900, 1: 100}, {0: 990, 1: 10})
        >>> report.signals.query("not passed")[["signal", "value", "observed", "expected"]]
          signal value  observed  expected
        0  value     0       0.9      0.99
        1  value     1       0.1      0.01
        """
        findings = self._findings
        found = _signal_rows(findings, only_moved=False)
        keys = self._shown([key for key, _ in found])
        index = make_index(keys, findings.levels) if findings.levels else None
        return pd.DataFrame([fields for _, fields in found], index, list(_SIGNAL_FIELDS))

    def _shown(self, keys: list[Key]) -> list[Key]:
        """Keys in which the total and the batch have labels that nothing real has."""
        label = _untaken(str(ALL), {part for key in self._findings.keys for part in key})
        shown = {ALL: label, BATCH: _untaken(str(BATCH), self._findings.columns)}
        return [tuple(shown.get(part, part) for part in key) for key in keys]

    def bins(self, column: Hashable = _UNSET) -> pd.DataFrame:
        """A column's bins, with the shares that PSI used and its terms, which sum to it.

        Parameters
        ----------
        column
            By default all of them, in one long table with `column` in its index, unless the report
            has only one. Segments and slices come first in the index.

        Examples
        --------
        >>> bins = pdsurprise.compare({"a": 40, "b": 40, "c": 20}, {"a": 50, "b": 50}).bins()
        >>> bins["reference_share"].to_dict()
        {'a': 0.5, 'b': 0.5, 'unseen labels': 0.005}
        """
        findings = self._findings
        found = self._of_columns() if column is _UNSET else self._of_column(column)
        names = dict.fromkeys(finding.column for finding in found)
        by_place = {(finding.column, finding.key): finding for finding in found}
        levels = [*findings.levels, *["column"] * (len(names) > 1), "bin"]
        rows = [
            ((*key, *[name] * (len(names) > 1), row.name), [getattr(row, x) for x in _BIN_FIELDS])
            for name in names
            for key in findings.keys
            if (finding := by_place.get((name, key)))
            for row in words.bin_rows(finding.comparison, finding.row)
        ]
        index = make_index(self._shown([key for key, _ in rows]), levels)
        return pd.DataFrame([row for _, row in rows], index, list(_BIN_FIELDS))

    def _of_columns(self) -> list[Finding]:
        return [finding for finding in self._findings.worst_first if finding.column is not BATCH]

    def _of_column(self, column: Hashable) -> list[Finding]:
        found = self._of_columns()
        names = list(dict.fromkeys(finding.column for finding in found))
        column = tidy_name(column)
        if column is _UNSET or (names == [None] and column == scalars.show_name(None)):
            if len(names) > 1:
                raise TypeError(f"Name one of the report's columns. {errors.suggest('', names)}")
            column = names[0]
        if column not in names:
            hint = errors.suggest(column, names)
            raise KeyError(f"The report has no column {scalars.quote(column)}. {hint}")
        return [finding for finding in found if finding.column == column]

    def to_dict(self) -> dict[str, Any]:
        """The report as data for strict JSON: NaN becomes None, and infinity the text "inf".

        `results` has the table's rows, `signals` those that are red or amber, and `message` the
        lines of a failure.

        Examples
        --------
        >>> data = pdsurprise.compare({"ok": 5, "bad": 5}, {"ok": 1.0}).to_dict()
        >>> data["passed"], data["results"][0]["psi"]
        (False, 'inf')
        """
        findings = self._findings
        found = findings.worst_first
        labels = self._shown([(*x.key, x.column) for x in found])
        results = [
            {
                "column": _plain(column),
                "key": _plain(tuple(key)),
                **dict(zip(_FIELDS, map(_plain, fields), strict=True)),
                "message": messages.line(findings, finding),
                "bins": [
                    {"bin": row.name, **{name: _plain(getattr(row, name)) for name in _BIN_FIELDS}}
                    for row in words.bin_rows(finding.comparison, finding.row)
                ],
            }
            for finding, fields, (*key, column) in zip(
                found, _table_rows(findings), labels, strict=True
            )
        ]
        return {
            "passed": self.passed,
            "message": messages.all_lines(findings),
            "keys": _plain(tuple(findings.levels)),
            "results": results,
            "signals": self._signals_that_moved(),
            "batch": [
                messages.line(findings, finding)
                for finding in findings.failures
                if any(alarm.is_of_batch for alarm in finding.failures)
            ],
        }

    def _signals_that_moved(self) -> list[dict[str, Any]]:
        found = _signal_rows(self._findings, only_moved=True)
        keys = self._shown([key for key, _ in found])
        return [
            {"key": _plain(key), **dict(zip(_SIGNAL_FIELDS, map(_plain, fields), strict=True))}
            for key, (_, fields) in zip(keys, found, strict=True)
        ]

    def plot(
        self,
        column: Hashable = _UNSET,
        *,
        key: object = _UNSET,
        names: tuple[str, str] | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the PSI of every column or, given one, its bins side by side. Needs matplotlib.

        With `over` the overview is a control chart, and with `by` a heat map.

        Parameters
        ----------
        column
            The column whose bins to draw. With a history, they stand against their usual range.
        key
            The segment or slice of that column to draw; by default, the worst.
        names
            What to call the reference and the observed data, such as `("Development", "Q1")`.
        ax
            The matplotlib Axes to draw on; by default, a new figure's.

        Examples
        --------
        >>> report = pd.Series(["a", "b"], name="size").surprise.compare({"a": 50, "b": 50})
        >>> report.plot("size").get_xlabel()
        'share of rows'
        """
        try:
            from . import plots
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                "Plots need matplotlib: install pdsurprise's extra 'plot', as in "
                "pip install '.[plot]' in a clone.",
                name=error.name,
            ) from error
        if column is _UNSET and key is _UNSET:
            return plots.overview(self._findings, ax, _read_names(names))
        found = self._of_column(column)
        if key is not _UNSET:
            wanted = key if isinstance(key, tuple) else (key,)
            found = [f for f in found if len(f.key) == len(wanted) and all(map(_is, f.key, wanted))]
            if not found:
                raise KeyError(f"The report has no segment or slice {key!r}. See its .table.")
        worst = next((finding for finding in found if finding.comparison), found[0])
        return plots.bins(self._findings, worst, ax, _read_names(names))

    def to_html(
        self,
        path: File,
        *,
        title: str | None = None,
        names: tuple[str, str] | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        """Write the page that a notebook shows as one file, with no scripts and no links.

        Parameters
        ----------
        path
            A path, an fsspec URL or an open file. If writing fails, an earlier file stays whole.
        title
            A heading for the page.
        names
            What to call the reference and the observed data, such as `("Development", "Q1")`.
        storage_options
            For a URL, the options of its fsspec file system, as in pandas.

        Examples
        --------
        >>> pdsurprise.compare({"a": 52, "b": 48}, {"a": 50, "b": 50}).to_html("report.html")
        """
        document = page.document(self._findings, title and str(title), _read_names(names))
        files.write(path, document, storage_options)

    def _repr_html_(self) -> str:
        return page.fragment(self._findings)

    def __repr__(self) -> str:
        return text.report(self._findings)

    def __bool__(self) -> NoReturn:
        raise TypeError("A Report is neither true nor false. Ask for report.passed.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (self._findings,)


def findings_of(report: Report) -> Findings:
    return report._findings


def _read_names(names: Any) -> tuple[str, str] | None:
    if names is None:
        return None
    if not isinstance(names, tuple | list) or len(names) != 2:
        raise TypeError(
            "names= takes the reference's name and the observed data's, such as "
            f"('Development', 'Q1'); got {names!r}."
        )
    return str(names[0]), str(names[1])


def _untaken(label: str, taken: Container[Any]) -> str:
    while label in taken:
        label = f"({label})"
    return label


def _table_rows(findings: Findings) -> list[list[Any]]:
    """The `_FIELDS` of each finding, worst first."""
    rows = []
    found = findings.worst_first
    for finding, interval in zip(found, intervals_of(found), strict=True):
        fields = finding._asdict() | {
            "psi_low": interval.low,
            "psi_high": interval.high,
            "band": summary.band(finding),
            "note": messages.note(findings, finding),
        }
        rows.append([fields[name] for name in _FIELDS])
    return rows


def _signal_rows(findings: Findings, *, only_moved: bool) -> list[tuple[Key, tuple[Any, ...]]]:
    """The key and the fields of each signal, worst first."""
    faults = [x for x in findings.worst_first if x.fault and (x.warning or not x.passed)]
    judged = findings.evidence.worst_first(only_moved=only_moved)
    found = [(x.passed, x.key, _fault_fields(x)) for x in faults]
    found += [(x.passed, x.reading.key, _signal_fields(x)) for x in judged]
    return [(key, fields) for _, key, fields in sorted(found, key=lambda row: row[0])]


def _fault_fields(finding: Finding) -> tuple[Any, ...]:
    sizes, no_range = (finding.rows, finding.reference_rows), (math.nan, math.nan)
    verdict = finding.passed, summary.band(finding)
    return finding.column, finding.fault, "", *sizes, *no_range, *verdict, *no_range, finding.note


def _signal_fields(judged: Judged) -> tuple[Any, ...]:
    signal, reading = judged.signal, judged.reading
    band = summary.RED if not judged.passed else summary.AMBER if judged.is_amber else summary.GREEN
    return (
        reading.column,
        signal.name,
        signal.value(reading, judged.passed),
        reading.observed,
        reading.expected,
        reading.least,
        reading.most,
        judged.passed,
        band,
        reading.low,
        reading.high,
        "" if band == summary.GREEN else judged.sentence,
    )


def _is(label: Any, wanted: Any) -> bool:
    """Whether a key is the one wanted, which may be written as the report shows it."""
    wanted = scalars.canonical(wanted)
    return bool(label == wanted) or (isinstance(wanted, str) and scalars.show(label) == wanted)


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    if isinstance(value, float):
        return None if math.isnan(value) else value if math.isfinite(value) else str(value)
    return value if isinstance(value, str | int | None) else str(value)


class DriftError(AssertionError):
    """Raised by `check` when data has drifted. Its `report` has the details.

    Examples
    --------
    >>> try:
    ...     pd.Series(["bad"] * 10, name="status").surprise.check({"ok": 1.0})
    ... except pdsurprise.DriftError as error:
    ...     print(error.report.table["psi"].to_dict())
    {'status': inf}
    """

    __module__ = "pdsurprise"

    def __init__(self, report: Report) -> None:
        super().__init__(messages.message(findings_of(report)))
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,), self.__dict__


class DriftWarning(UserWarning):
    """Given by a check for what `warn=` names. Its `report` has the details.

    Examples
    --------
    >>> import warnings
    >>> statuses = pd.Series(["bad"] * 10, name="status")
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     _ = statuses.surprise.check({"ok": 1.0}, warn=["status"])
    >>> caught[0].message.report.table["band"].to_dict()
    {'status': 'amber'}
    """

    __module__ = "pdsurprise"

    def __init__(self, report: Report) -> None:
        findings = findings_of(report)
        super().__init__(messages.message(findings.warnings or findings))
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,), self.__dict__


def give_warnings(report: Report) -> None:
    """At the user's own line, and each time: Python would show the same words only once."""
    if findings_of(report).warnings is None:
        return
    call = sys._getframe()
    while call.f_back and call.f_globals.get("__name__", "").startswith(_OURS):
        call = call.f_back
    place = call.f_code.co_filename, call.f_lineno, call.f_globals.get("__name__", "")
    warnings.warn_explicit(DriftWarning(report), DriftWarning, *place)


def enforce(report: Report) -> None:
    __tracebackhide__ = True  # pytest shows the caller's line and the message
    if not report.passed:
        raise DriftError(report)
    give_warnings(report)
