"""`compare` and `check`, against a fixed reference or a Guard."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeVar, cast

from . import _compare
from ._guard.checking import Check
from ._guard.guard import Guard, feed_of
from ._help import explains
from ._options import Bins, By, Cols, Muted, Slices, Threshold, Watch, Weights
from ._report.report import Report, enforce
from ._resolve import AnyReference, Observed
from ._sources.read import refuse_tables
from ._sources.recognise import as_source
from ._verdict.rule import Rule

Checked = TypeVar("Checked", bound=Observed)


@explains()
def compare(
    observed: Observed,
    reference: AnyReference,
    cols: Cols = None,
    *,
    bins: Bins = None,
    threshold: Threshold = None,
    alpha: float | None = None,
    by: By = None,
    over: Slices = None,
    key: Hashable = None,
    ignore: Muted = None,
    warn: Muted = None,
    watch: Watch = None,
    counts: Weights = None,
    weights: Weights = None,
) -> Report:
    """Compare the data you observed with the data you expected.

    Examples
    --------
    >>> report = pdsurprise.compare({"a": 40, "b": 40, "c": 20}, {"a": 50, "b": 50})
    >>> report.passed, round(float(report.table["psi"].iloc[0]), 3)
    (False, 0.764)
    """
    rule = Rule.of(threshold, alpha, ignore, warn)
    options = {
        "cols": cols,
        "bins": bins,
        "by": by,
        "over": over,
        "watch": watch,
        "counts": counts,
        "weights": weights,
    }
    if isinstance(reference, Guard):
        feed = feed_of(reference)
        if all(option is None for option in options.values()):
            return Report(Check(feed, observed, key, rule).explained())
        # Any other question is put to what the Guard has learned.
        rule = feed.settings.rule.with_options(rule)
    return _compare.compare(observed, reference, rule=rule, key=key, **options)


@explains()
def check(
    observed: Checked,
    reference: AnyReference,
    cols: Cols = None,
    *,
    bins: Bins = None,
    threshold: Threshold = None,
    alpha: float | None = None,
    by: By = None,
    over: Slices = None,
    key: Hashable = None,
    ignore: Muted = None,
    warn: Muted = None,
    watch: Watch = None,
    counts: Weights = None,
    weights: Weights = None,
) -> Checked:
    """The observed data itself if nothing drifted; else a DriftError. A Guard records the batch.

    A stream that can be read only once, such as a reader of chunks, is used up and gives None.

    Examples
    --------
    >>> sizes = np.array(["a"] * 52 + ["b"] * 48)
    >>> pdsurprise.check(sizes, {"a": 50, "b": 50}) is sizes
    True
    """
    __tracebackhide__ = True  # pytest shows the caller's line and the message
    rule = Rule.of(threshold, alpha, ignore, warn)
    options = {
        "cols": cols,
        "bins": bins,
        "by": by,
        "over": over,
        "watch": watch,
        "counts": counts,
        "weights": weights,
    }
    refuse_tables(observed, reference)
    source = as_source(observed)
    if isinstance(reference, Guard):
        refuse_options_of_a_guard(options)
        enforce(Report(Check(feed_of(reference), source, key, rule).record()))
    else:
        enforce(_compare.compare(source, reference, rule=rule, key=key, **options))
    return cast(Checked, None if source.is_read_once else observed)


def refuse_options_of_a_guard(options: Mapping[str, Any]) -> None:
    for name, option in options.items():
        if option is not None:
            raise TypeError(
                f"A check against a Guard records one whole batch, so it takes no {name}=. Give "
                "that to the Guard itself or, to record nothing, check against guard.profile."
            )
