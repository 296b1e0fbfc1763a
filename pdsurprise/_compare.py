"""The calls behind every door: measures, reports and profiles."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ._align import Layout
from ._core.measures import score
from ._expected import Expected
from ._fit import Needs
from ._frames.counting import Over
from ._frames.read import refuse_tables
from ._frames.sources import Source, as_source
from ._options import Bins, By, Cols, Slices, Threshold, Watch, is_one_name, read_base, read_over
from ._profile import Profile
from ._report.report import Report
from ._resolve import AnyReference, DaskCollection, Data, resolve
from ._verdict.judge import judge
from ._verdict.rule import Rule


def expect(
    observed: Any, reference: Any, cols: Any, over: Any, **options: Any
) -> tuple[Source, Expected, Over | None]:
    """The arguments of a call, checked, with the reference fitted."""
    refuse_tables(observed, reference)
    slices = read_over(over)
    source = as_source(observed)
    expected = resolve(reference, source, cols, over=[slices.name] if slices else [], **options)
    columns = {name: column.as_compared() for name, column in expected.columns.items()}
    return source, replace(expected, columns=columns), slices


def line_up(source: Source, expected: Expected, over: Over | None, *, views: bool) -> Layout:
    """The data counted on the reference's axes, or the error of the first column that can't be."""
    counts = source.count(expected.plan(over, views=views))
    counts.require_all()
    return Layout(expected, over, counts)


def compare(
    observed: "Data | DaskCollection | Iterable[pd.DataFrame] | Mapping[Any, float]",
    reference: AnyReference,
    cols: Cols = None,
    *,
    bins: Bins = None,
    threshold: Threshold = None,
    alpha: float | None = None,
    by: By = None,
    over: Slices = None,
    watch: Watch = None,
) -> Report:
    """Compare the data you observed with the data you expected.

    Parameters
    ----------
    observed
        A DataFrame or Series; an iterable of frames, such as `pd.read_csv(..., chunksize=...)`,
        which is read once; or a table `{value: count or probability}`.
    reference
        A DataFrame or Series of rows, a Profile, a table, a `scipy.stats` distribution, or a dict
        of these by column.
    cols
        A column or a list of them. By default the reference's columns, less the keys of `by` and
        `over`; dates are then compared only by their share of nulls.
    bins
        A number of quantile bins, a list of edges, "values" to treat numbers as labels, or a dict
        of these by column. By default deciles, with a bin for each common value.
    threshold
        The PSI above which a column fails, or a dict by column. By default a column fails when
        its PSI is above 0.25 and that is beyond chance.
    alpha
        The significance level of "beyond chance", 0.001 by default. Giving it adds that guard to
        your own threshold too.
    by
        Keys of segments. Each segment meets the same segment of the reference.
    over
        A key or a `pd.Grouper` that slices the observed data. Each slice meets the whole reference.

    Examples
    --------
    >>> report = pdsurprise.compare({"a": 40, "b": 40, "c": 20}, {"a": 50, "b": 50})
    >>> report.passed, round(float(report.table["psi"].iloc[0]), 3)
    (False, 0.764)
    """
    rule = Rule.of(threshold, alpha)
    source, expected, slices = expect(
        observed, reference, cols, over, bins=bins, by=by, watch=watch, needs=Needs(views=True)
    )
    rule.require_known(expected)
    return Report(judge(line_up(source, expected, slices, views=True), rule))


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
    layout = line_up(source, expected, slices, views=False)
    results = np.empty(0)
    if layout.keys:
        pairs = [layout.compare(column).pair for column in expected.columns]
        results = score(pairs, name)[0] / unit
    return layout.shape(results, one_column=source.is_series or is_one_name(cols), name=name)


def profile(data: Any, cols: Any, *, over: Any, **options: Any) -> Profile:
    refuse_tables(data)
    if cols is not None and as_source(data).is_series:
        raise TypeError("A Series has no cols. Options such as bins= are passed by keyword.")
    history = read_over(over)
    needs = Needs(views=True, grids=True, private=True, history=history)
    keys = [history.name] if history else []
    return Profile(resolve(data, None, cols, over=keys, needs=needs, **options))
