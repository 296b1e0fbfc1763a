"""The result of a comparison, and the error that carries one."""

import sys
import warnings
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NoReturn, final

import pandas as pd

from .._format import files
from .._format.files import File, StorageOptions
from .._sources.columns import tidy_name
from .._values import errors, scalars
from .._verdict.findings import BATCH, Finding, Findings
from . import markup, messages, page, summary, tables, text
from .charts import Names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LIBRARY_MODULES = ("pdsurprise.", "pandera.")


class _Unset:
    """The default of an argument for which None is a value, as it is for a column or a key."""

    def __repr__(self) -> str:
        return "..."


UNSET: Any = _Unset()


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
        return tables.results(self._findings)

    @property
    def signals(self) -> pd.DataFrame:
        """A row for each signal that was read, failures first. Segments and slices are its index.

        `observed` and `expected` are shares, or amounts in the column's units. For a PSI or an
        `extreme`, `expected` is the limit. `value` says which share or amount it is. With a
        history, `least` and `most` are the usual range, and `low` and `high` the limits beyond it.
        One that is red or amber has a `message`.

        Examples
        --------
        >>> report = pdsurprise.compare({0: 900, 1: 100}, {0: 990, 1: 10})
        >>> report.signals.query("not passed")[["signal", "value", "observed", "expected"]]
          signal value  observed  expected
        0  value     0       0.9      0.99
        1  value     1       0.1      0.01
        """
        return tables.signals(self._findings)

    def bins(self, column: Hashable = UNSET) -> pd.DataFrame:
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
        if column is UNSET:
            chosen = [x for x in self._findings.worst_first if x.column is not BATCH]
        else:
            chosen = _of_column(self._findings, column)
        return tables.bins(self._findings, chosen)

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
        return tables.as_dict(self._findings)

    def plot(
        self,
        column: Hashable = UNSET,
        *,
        key: object = UNSET,
        names: tuple[str, str] | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the PSI of every column or, given one, its bins side by side. Needs matplotlib.

        With `over` the overview is a control chart, and with `by` a heat map.

        Parameters
        ----------
        column
            The column whose bins to draw. With a history, they stand against their usual range.
            A row of the table that has no bins, such as "(batch)", is told in words.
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
        sides = _read_names(names)
        if column is UNSET and key is UNSET:
            return plots.overview(self._findings, ax, sides)
        found = _of_column(self._findings, column)
        if key is not UNSET:
            found = _of_group(found, key)
        # The worst that has bins to draw, if any has.
        worst = next((finding for finding in found if finding.comparison), found[0])
        return plots.bin_shares(self._findings, worst, ax, sides)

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
        title = title and str(title)
        body = page.fragment(self._findings, title, _read_names(names))
        document = markup.whole_page(title or summary.headline(self._findings), body)
        files.write(path, document, storage_options)

    def _repr_html_(self) -> str:
        return page.fragment(self._findings)

    def __repr__(self) -> str:
        return text.report(self._findings)

    def __bool__(self) -> NoReturn:
        raise TypeError("A Report is neither true nor false. Ask for report.passed.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Report, (self._findings,)


def _read_names(names: Any) -> Names | None:
    if names is None:
        return None
    if not isinstance(names, tuple | list) or len(names) != 2:
        raise TypeError(
            "names= takes the reference's name and the observed data's, such as "
            f"('Development', 'Q1'); got {names!r}."
        )
    return str(names[0]), str(names[1])


def _of_column(findings: Findings, column: Hashable) -> list[Finding]:
    """Its findings, worst first. A report's only column needn't be named."""
    of_batch = [finding for finding in findings.worst_first if finding.column is BATCH]
    if of_batch and column in (BATCH, tables.unused(BATCH, findings.columns)):
        return of_batch
    found = [finding for finding in findings.worst_first if finding.column is not BATCH]
    names = list(dict.fromkeys(finding.column for finding in found))
    column = tidy_name(column)
    if column is UNSET:
        if len(names) > 1:
            raise TypeError(f"Name one of the report's columns. {errors.suggest('', names)}")
        column = names[0]
    elif names == [None] and column == scalars.show_name(None):
        column = None  # a Series without a name, as the report shows it
    if column not in names:
        hint = errors.suggest(column, names)
        raise KeyError(f"The report has no column {scalars.quote(column)}. {hint}")
    return [finding for finding in found if finding.column == column]


def _of_group(found: list[Finding], key: object) -> list[Finding]:
    """Those of one segment or slice."""
    wanted = key if isinstance(key, tuple) else (key,)
    matches = [
        finding
        for finding in found
        if len(finding.key) == len(wanted) and all(map(_is_same_label, finding.key, wanted))
    ]
    if not matches:
        raise KeyError(f"The report has no segment or slice {key!r}. See its .table.")
    return matches


def _is_same_label(label: Any, wanted: Any) -> bool:
    """The one wanted may be written as the report shows it, such as a date as text."""
    wanted = scalars.canonical(wanted)
    return bool(label == wanted) or (isinstance(wanted, str) and scalars.show(label) == wanted)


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
        super().__init__(messages.message(report._findings))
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
        findings = report._findings
        super().__init__(messages.message(findings.warnings or findings))
        self.report = report

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.report,), self.__dict__


def give_warnings(report: Report) -> None:
    """At the user's own line, and each time: Python would show the same words only once."""
    if report._findings.warnings is None:
        return
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_LIBRARY_MODULES):
        frame = frame.f_back
    warnings.warn_explicit(
        DriftWarning(report),
        DriftWarning,
        filename=frame.f_code.co_filename,
        lineno=frame.f_lineno,
        module=frame.f_globals.get("__name__", ""),
    )


def enforce(report: Report) -> None:
    __tracebackhide__ = True  # pytest shows the caller's line and the message
    if not report.passed:
        raise DriftError(report)
    give_warnings(report)
