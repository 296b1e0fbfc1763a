"""`psi`, `kl` and `js` as plain functions, whose types a checker can see.

The overloads say what the result is: a float for one column, and a Series for a frame's. With `by`
or `over` it gains a row for each group.
"""

from typing import Any, TypeAlias, TypedDict, Unpack, overload

import numpy as np
import pandas as pd

from ._compare import measure
from ._help import explains
from ._options import Bins, By, Cols, Slices, Weights
from ._resolve import AnyReference, Observed

Measure: TypeAlias = "float | pd.Series[float] | pd.DataFrame"
OneColumn: TypeAlias = "pd.Series[Any] | np.ndarray[Any, Any] | dict[Any, Any]"


class _Ungrouped(TypedDict, total=False):
    bins: Bins
    counts: Weights
    weights: Weights


class _InAnyBase(_Ungrouped, total=False):
    base: float | None


@overload
def psi(observed: OneColumn, reference: AnyReference, **options: Unpack[_Ungrouped]) -> float: ...
@overload
def psi(
    observed: Observed, reference: AnyReference, cols: str, **options: Unpack[_Ungrouped]
) -> float: ...
@overload
def psi(
    observed: pd.DataFrame,
    reference: AnyReference,
    cols: list[Any] | None = None,
    **options: Unpack[_Ungrouped],
) -> "pd.Series[float]": ...
@overload
def psi(
    observed: Observed,
    reference: AnyReference,
    cols: Cols = None,
    *,
    by: By = None,
    over: Slices = None,
    **options: Unpack[_Ungrouped],
) -> Any: ...
@explains()
def psi(
    observed: Observed,
    reference: AnyReference,
    cols: Cols = None,
    *,
    bins: Bins = None,
    by: By = None,
    over: Slices = None,
    counts: Weights = None,
    weights: Weights = None,
) -> Measure:
    """The population stability index: the sum over bins of (p - q) log(p / q).

    Examples
    --------
    >>> round(pdsurprise.psi(np.arange(51, 1051), np.arange(1, 1001)), 4)
    0.0549
    """
    return measure(
        "psi",
        observed,
        reference,
        cols,
        bins=bins,
        by=by,
        over=over,
        counts=counts,
        weights=weights,
    )


@overload
def kl(observed: OneColumn, reference: AnyReference, **options: Unpack[_InAnyBase]) -> float: ...
@overload
def kl(
    observed: Observed, reference: AnyReference, cols: str, **options: Unpack[_InAnyBase]
) -> float: ...
@overload
def kl(
    observed: pd.DataFrame,
    reference: AnyReference,
    cols: list[Any] | None = None,
    **options: Unpack[_InAnyBase],
) -> "pd.Series[float]": ...
@overload
def kl(
    observed: Observed,
    reference: AnyReference,
    cols: Cols = None,
    *,
    by: By = None,
    over: Slices = None,
    **options: Unpack[_InAnyBase],
) -> Any: ...
@explains()
def kl(
    observed: Observed,
    reference: AnyReference,
    cols: Cols = None,
    *,
    bins: Bins = None,
    by: By = None,
    over: Slices = None,
    base: float | None = None,
    counts: Weights = None,
    weights: Weights = None,
) -> Measure:
    """KL(observed || reference), the excess surprise: the sum over bins of p log(p / q).

    Examples
    --------
    >>> coin = np.array(["heads"] * 9 + ["tails"])
    >>> round(pdsurprise.kl(coin, {"heads": 0.5, "tails": 0.5}), 4)
    0.3681
    """
    return measure(
        "kl",
        observed,
        reference,
        cols,
        bins=bins,
        by=by,
        over=over,
        base=base,
        counts=counts,
        weights=weights,
    )


@overload
def js(observed: OneColumn, reference: AnyReference, **options: Unpack[_InAnyBase]) -> float: ...
@overload
def js(
    observed: Observed, reference: AnyReference, cols: str, **options: Unpack[_InAnyBase]
) -> float: ...
@overload
def js(
    observed: pd.DataFrame,
    reference: AnyReference,
    cols: list[Any] | None = None,
    **options: Unpack[_InAnyBase],
) -> "pd.Series[float]": ...
@overload
def js(
    observed: Observed,
    reference: AnyReference,
    cols: Cols = None,
    *,
    by: By = None,
    over: Slices = None,
    **options: Unpack[_InAnyBase],
) -> Any: ...
@explains()
def js(
    observed: Observed,
    reference: AnyReference,
    cols: Cols = None,
    *,
    bins: Bins = None,
    by: By = None,
    over: Slices = None,
    base: float | None = None,
    counts: Weights = None,
    weights: Weights = None,
) -> Measure:
    """The Jensen-Shannon divergence, not its square root: from 0 to log 2.

    Examples
    --------
    >>> pdsurprise.js(np.array(["a"]), np.array(["b"]), base=2)
    1.0
    """
    return measure(
        "js",
        observed,
        reference,
        cols,
        bins=bins,
        by=by,
        over=over,
        base=base,
        counts=counts,
        weights=weights,
    )
