"""Drift checks for pandera. Importing pdsurprise also registers `pa.Check.psi`."""

from collections.abc import Callable, Hashable
from typing import TypedDict, Unpack

from .._functions import refuse_options_of_a_guard
from .._guard.guard import Guard, feed_of
from .._help import explains
from .._options import Bins, By, Cols, Muted, Slices, Threshold, Watch
from .._resolve import AnyReference
from .._verdict.rule import Rule
from ._check import PsiCheck
from ._drift import DriftCheck
from ._fitted import StoredReference
from ._guarded import Guarded
from ._pandera import Check

__all__ = ["psi"]


class _PanderaOptions(TypedDict, total=False):
    name: str
    error: str
    title: str
    description: str
    raise_warning: bool
    n_failure_cases: int


@explains(
    key="With a history, the batch that the data should be, as in `compare`. Or a function without "
    "arguments that gives it at each validation, which can't be saved as YAML or JSON.",
    options="pandera's own: `name`, `error`, `title`, `description`, `raise_warning` and "
    "`n_failure_cases`. Nulls always count.",
)
def psi(
    reference: AnyReference,
    threshold: Threshold = None,
    *,
    cols: Cols = None,
    bins: Bins = None,
    alpha: float | None = None,
    by: By = None,
    over: Slices = None,
    key: Hashable | Callable[[], Hashable] = None,
    ignore: Muted = None,
    warn: Muted = None,
    watch: Watch = None,
    counts: Hashable = None,
    weights: Hashable = None,
    **options: Unpack[_PanderaOptions],
) -> Check:
    """A check that fails when data has drifted from `reference`, on a column, index or frame.

    The reference is binned here, once, and its rows aren't kept. A Guard is read at each
    validation, and records the frame as a batch.

    Examples
    --------
    >>> import pandera.pandas as pa
    >>> sizes = pd.Series(["S"] * 50 + ["L"] * 50)
    >>> schema = pa.DataFrameSchema({"size": pa.Column(checks=pdsurprise.checks.psi(sizes, 0.2))})
    >>> try:
    ...     schema.validate(pd.DataFrame({"size": ["S"] * 90 + ["L"] * 10}), lazy=True)
    ... except pa.errors.SchemaErrors as errors:
    ...     print(errors.failure_cases["failure_case"].item())
    size: PSI 0.879 > 0.2 (100 rows against 100); L 50.0% -> 10.0%; S 50.0% -> 90.0%
    """
    if DriftCheck.is_saved(reference):
        return PsiCheck(DriftCheck.from_dict(reference), **options)
    rule = Rule.of(threshold, alpha, ignore, warn)
    shared = {
        "cols": cols,
        "bins": bins,
        "by": by,
        "over": over,
        "watch": watch,
        "counts": counts,
        "weights": weights,
    }
    if isinstance(reference, Guard):
        refuse_options_of_a_guard(shared)
        return PsiCheck(DriftCheck(Guarded(feed_of(reference), rule), key), **options)
    fitted = StoredReference.fit(reference, rule=rule, key=key, **shared)
    return PsiCheck(DriftCheck(fitted, key), **options)


Check.REGISTERED_CUSTOM_CHECKS["psi"] = psi
