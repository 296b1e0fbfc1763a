"""The calls behind every door: measures, reports and profiles."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ._align import Layout
from ._bins.measures import score
from ._explain.blame import Search
from ._explain.clues import with_clues
from ._help import HISTORY, LEFT_OUT, explains
from ._options import (
    Bins,
    By,
    Cols,
    Slices,
    Watch,
    Weights,
    is_one_name,
    read_base,
    read_batch_key,
    read_cols,
    read_over,
    read_weighing,
    require_known,
)
from ._profile import Profile
from ._reference.expected import Expected
from ._reference.fit import FitOptions
from ._reference.observe import observe
from ._report.report import Report
from ._resolve import Data, OtherFrame, resolve
from ._sources.frames import Frame, Table
from ._sources.plan import Counts, Slicing
from ._sources.read import BareValues, as_series, refuse_tables
from ._sources.recognise import as_rows, as_source
from ._sources.renamed import refuse_renamed
from ._sources.source import Source
from ._sources.weights import Weighing
from ._values import errors
from ._verdict.findings import Cause, Findings
from ._verdict.judge import judge
from ._verdict.rule import Rule, Selection


def weigh(source: Source, counts: Any, weights: Any) -> tuple[Source, Weighing | None]:
    """The caller with its counts or weights, if it has their column or was given a Series."""
    counts, weights = (_on_index_of(source, amounts) for amounts in (counts, weights))
    weighing = read_weighing(counts, weights)
    given = weights if counts is None else counts
    if weighing is None or not isinstance(given, pd.Series):
        return source.weighed(weighing) if weighing else source, weighing
    if not isinstance(source, Frame) or not given.index.equals(source.data.index):
        raise ValueError(
            f"{weighing.argument} is a Series, so it must have the index of a pandas caller. "
            "Reindex it, or make it a column of a frame and give its name."
        )
    return source.weighed(weighing, given), weighing


def weigh_alone(source: Source, counts: Any, weights: Any) -> tuple[Source, Weighing | None]:
    """As `weigh`, where no other side can hold the column of counts or weights."""
    weighed, weighing = weigh(source, counts, weights)
    if weighing and not weighed.weighing:
        raise errors.missing_column(weighing.name, source.names, "data")
    return weighed, weighing


def _on_index_of(source: Source, amounts: Any) -> Any:
    """An array has no index, and stands in the order of the caller's rows."""
    if not isinstance(amounts, np.ndarray) or not isinstance(source, Frame):
        return amounts
    series = as_series(amounts)
    if len(series) != len(source.data):
        raise ValueError(
            f"An array of counts or weights needs one for each of the {len(source.data):,} rows; "
            f"got {len(series):,}."
        )
    return series.set_axis(source.data.index)


def expect(
    observed: Any,
    reference: Any,
    cols: Any,
    over: Any,
    *,
    counts: Any = None,
    weights: Any = None,
    **options: Any,
) -> tuple[Source, Expected, Slicing | None]:
    """The arguments of a call, checked, with the reference fitted."""
    refuse_tables(observed, reference)
    slices = read_over(over)
    source, weighing = weigh(as_source(observed), counts, weights)
    expected = resolve(reference, source, cols, over=slices, weighing=weighing, **options)
    if used := expected.weighing:
        source = source if source.weighing else source.weighed(used)
        if not source.weighing and expected.weighed:
            overs = slices, expected.history.over if expected.history else None
            slicers = [over.name for over in overs if over]
            refuse_renamed(
                source, used, [*expected.known, *expected.by, *slicers], expected.ignored
            )
        is_stored = isinstance(reference, Profile | Expected) and not used.counts
        if not source.weighing and source.names is not None and (is_stored or not expected.weighed):
            why = (
                "the Profile was made with it"
                if expected.weighed
                else "the reference has none either"
            )
            raise KeyError(
                f"The data has no column for {used.argument}, and {why}. "
                f"{errors.suggest(used.name, source.names)}"
            )
    columns = {name: column.as_compared() for name, column in expected.columns.items()}
    return source, replace(expected, columns=columns), slices


def line_up(
    source: Source, expected: Expected, over: Slicing | None, *, for_verdict: bool, key: Any = None
) -> Layout:
    """The data counted on the reference's axes. Its counts have the errors of any that can't be."""
    key = read_batch_key(key, expected, over)
    counts = source.count(expected.plan(over, for_verdict=for_verdict))
    expected, observed = observe(expected, counts, over, key)
    return Layout(expected, over, counts, observed, weighed=bool(source.weighing))


def require_counted(source: Source, counts: Counts) -> None:
    """Raise the error of the first column that can't be counted."""
    counts.require_all()
    if source.weighing and counts.dropped and not counts.rows.total():
        raise source.weighing.all_zero()


def _for_verdict(
    observed: Any, reference: Any, cols: Any, over: Any, **options: Any
) -> tuple[Source, Expected, Slicing | None, Source | None]:
    """As `expect`, and then any rows of the reference, in which a failure's cause is sought."""
    refuse_tables(observed, reference)
    rows = None if isinstance(reference, Mapping) else as_rows(reference, "reference")
    source, expected, slices = expect(
        observed, rows or reference, cols, over, fit_options=FitOptions(for_verdict=True), **options
    )
    if rows and expected.weighing:
        rows = rows.weighed(expected.weighing)
    return source, expected, slices, rows


def compare(
    observed: Any, reference: Any, cols: Any, rule: Rule, *, over: Any, key: Any, **options: Any
) -> Report:
    source, expected, slices, rows = _for_verdict(
        observed, reference, cols, over, ignored=rule.ignore.whole_columns, **options
    )
    rule.require_known(expected, source.names or ())
    layout = line_up(source, expected, slices, for_verdict=True, key=key)
    if not expected.history:  # to which a column that can't be counted is a finding
        require_counted(source, layout.counts)
    return Report(explained(judge(layout, rule), layout, source, rows))


def explained(
    findings: Findings, layout: Layout, source: Source, reference: Source | None = None
) -> Findings:
    """With clues to any failure or warning."""
    if findings.passed and findings.warnings is None:
        return findings
    try:
        rows = source.in_memory(), reference.already_read() if reference else None
        with np.errstate(all="ignore"):  # the factor of a wild value is infinite, and no clue
            warnings = findings.warnings and with_clues(findings.warnings, layout, *rows)
            return replace(with_clues(findings, layout, *rows), warnings=warnings)
    except (MemoryError, *errors.BAD_INPUT):  # a failure must reach the user, with clues or not
        return findings


def explain(data: Any, other: Any, cols: Any, *, keys: Any, **options: Any) -> pd.DataFrame:
    refuse_tables(data, other)
    source, expected, _, rows = _for_verdict(
        as_source(data).collected(), other, cols, None, **options
    )
    frame = source.in_memory()
    assert frame is not None
    layout = line_up(source, expected, None, for_verdict=True)
    require_counted(source, layout.counts)
    verdict = judge(layout, Rule())

    is_named = cols is not None or frame.is_series
    search = Search(frame, rows.in_memory() if rows else None, read_cols(keys))
    causes = []
    for finding in verdict.worst_first if len(frame.data) else ():
        if finding.column in expected.columns and (is_named or not finding.passed):
            if keys is None:
                causes += search.blame(finding, verdict.table)
            else:
                causes += search.parts_of_psi(finding)

    table = pd.DataFrame(causes, columns=list(Cause._fields), dtype=object)
    table = table.astype({"kind": str, "share": float, "part": float})
    return table.sort_values("part", ascending=False, kind="stable", ignore_index=True)


def measure(
    name: Literal["psi", "kl", "js"],
    observed: Any,
    reference: Any,
    cols: Any,
    *,
    over: Any,
    base: Any = None,
    **options: Any,
) -> "float | pd.Series[float] | pd.DataFrame":
    unit = read_base(base)
    source, expected, slices = expect(observed, reference, cols, over, **options)
    layout = line_up(source, expected, slices, for_verdict=False)
    require_counted(source, layout.counts)
    results = np.empty(0)
    if layout.keys:
        pairs = [layout.compare(column).pair for column in expected.columns]
        results = score(pairs, name)[0] / unit
    return layout.shape(results, one_column=source.is_series or is_one_name(cols), name=name)


@explains(data="Rows, of pandas, Dask, polars, Arrow or DuckDB.", over=HISTORY, ignore=LEFT_OUT)
def profile(
    data: "Data | BareValues | OtherFrame",
    cols: Cols = None,
    *,
    bins: Bins = None,
    by: By = None,
    over: Slices = None,
    ignore: Cols = None,
    watch: Watch = None,
    counts: Weights = None,
    weights: Weights = None,
) -> Profile:
    """Some rows as a reference without the rows, which can be saved.

    Examples
    --------
    >>> pdsurprise.profile(pd.Series([1.5, 2.5, None], name="price"))
    Profile of 3 rows, 1 column
      price  numbers, 33.3% missing
    """
    refuse_tables(data)
    if (rows := as_rows(data, "reference")) is None or isinstance(rows, Table):
        raise TypeError(
            f"A Profile is made from a DataFrame or a Series; got {type(data).__name__}."
        )
    if cols is not None and rows.is_series:
        raise errors.cols_of_series()
    source, weighing = weigh_alone(rows, counts, weights)
    if isinstance(ignore, Mapping):
        raise TypeError("A profile's ignore= is a list of columns. Give signals to the check.")
    left_out = Selection.of("ignore", ignore)
    require_known("ignore", left_out.signals, rows.names)
    expected = resolve(
        source,
        None,
        cols,
        bins=bins,
        by=by,
        watch=watch,
        weighing=weighing,
        fit_options=FitOptions(for_verdict=True, grids=True, private=True),
        history=read_over(over),
        ignored=left_out.whole_columns,
    )
    return Profile(expected)
