"""The `.surprise` accessor. It keeps no state, and a Series is a frame of one column."""

from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from typing import Any, Generic, TypeVar

import pandas as pd

from . import _compare, _functions
from ._help import HISTORY, LEFT_OUT, explains
from ._information.ranking import information
from ._measures import Measure
from ._models import baselines, fitting, ranking
from ._models.outliers import outliers
from ._models.surprise import Surprise
from ._options import Bins, By, Cols, Muted, Slices, Threshold, Watch, Weights, read_base
from ._profile import Profile
from ._report.report import Report
from ._resolve import AnyReference, Data, ScipyDistribution
from ._sources.read import BareValues, read, refuse_tables
from ._values import errors

Caller = TypeVar("Caller")


class DriftMethods(Generic[Caller]):
    """The methods that need only counts, and so serve Dask too.

    The caller is the data you observed and `other` is what you expected: a DataFrame or Series of
    rows, a Profile, a table `{value: number}`, a `scipy.stats` distribution, or a dict of these by
    column. `pdsurprise.compare` describes the options. A Series takes no `cols`.

    A measure is a float for one column and a Series for a list. With `by` or `over` it gains a
    row for each segment or slice.
    """

    def __init__(self, data: Caller) -> None:
        self._data: Any = data

    @explains()
    def psi(
        self,
        other: AnyReference,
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
        >>> round(pd.Series(range(51, 1051)).surprise.psi(pd.Series(range(1, 1001))), 4)
        0.0549
        """
        return _compare.measure(
            "psi",
            self._data,
            other,
            cols,
            bins=bins,
            by=by,
            over=over,
            counts=counts,
            weights=weights,
        )

    @explains()
    def kl(
        self,
        other: AnyReference,
        cols: Cols = None,
        *,
        bins: Bins = None,
        by: By = None,
        over: Slices = None,
        base: float | None = None,
        counts: Weights = None,
        weights: Weights = None,
    ) -> Measure:
        """KL(caller || other), the excess surprise: the sum over bins of p log(p / q).

        Examples
        --------
        >>> coin = pd.Series(["heads"] * 9 + ["tails"])
        >>> round(coin.surprise.kl({"heads": 0.5, "tails": 0.5}), 4)
        0.3681
        """
        return _compare.measure(
            "kl",
            self._data,
            other,
            cols,
            bins=bins,
            by=by,
            over=over,
            base=base,
            counts=counts,
            weights=weights,
        )

    @explains()
    def js(
        self,
        other: AnyReference,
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
        >>> pd.Series(["a"]).surprise.js(pd.Series(["b"]), base=2)
        1.0
        """
        return _compare.measure(
            "js",
            self._data,
            other,
            cols,
            bins=bins,
            by=by,
            over=over,
            base=base,
            counts=counts,
            weights=weights,
        )

    @explains()
    def compare(
        self,
        other: AnyReference,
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
        """A Report with each column's scores, verdict and bins.

        Examples
        --------
        >>> pd.Series(["a"] * 90 + ["b"] * 10).surprise.compare({"a": 50, "b": 50}).passed
        False
        """
        return _functions.compare(
            self._data,
            other,
            cols,
            bins=bins,
            threshold=threshold,
            alpha=alpha,
            by=by,
            over=over,
            key=key,
            ignore=ignore,
            warn=warn,
            watch=watch,
            counts=counts,
            weights=weights,
        )

    @explains()
    def check(
        self,
        other: AnyReference,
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
    ) -> Caller:
        """The caller itself if nothing drifted, so that a chain goes on; else a DriftError.

        Examples
        --------
        >>> sizes = pd.Series(["a"] * 52 + ["b"] * 48)
        >>> sizes.surprise.check({"a": 50, "b": 50}) is sizes
        True
        """
        __tracebackhide__ = True  # pytest shows the caller's line and the message
        caller: Caller = _functions.check(
            self._data,
            other,
            cols,
            bins=bins,
            threshold=threshold,
            alpha=alpha,
            by=by,
            over=over,
            key=key,
            ignore=ignore,
            warn=warn,
            watch=watch,
            counts=counts,
            weights=weights,
        )
        return caller

    @explains(over=HISTORY, ignore=LEFT_OUT)
    def profile(
        self,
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
        """The caller as a reference without its rows, which can be saved.

        Examples
        --------
        >>> pd.Series([1.5, 2.5, None], name="price").surprise.profile()
        Profile of 3 rows, 1 column
          price  numbers, 33.3% missing
        """
        return _compare.profile(
            self._data,
            cols,
            bins=bins,
            by=by,
            over=over,
            ignore=ignore,
            watch=watch,
            counts=counts,
            weights=weights,
        )


class Explaining(DriftMethods[Caller]):
    """The methods for data whose rows are at hand."""

    @explains(
        cols="The columns to explain. By default those that fail.",
        keys="Columns or index levels, each of whose values is then listed. By default every "
        "label, whole-number code and time stamp is tried, and only what matters is listed.",
    )
    def explain(
        self,
        other: AnyReference,
        cols: Cols = None,
        *,
        keys: Cols = None,
        bins: Bins = None,
        counts: Weights = None,
        weights: Weights = None,
    ) -> pd.DataFrame:
        """Where the drift is: a row for each value of a key that is to blame, strongest first.

        `share` is the value's share of the rows, and `part` its part of the column's PSI. `kind` is
        "within" if its rows changed, and "mix" if there are only more or fewer of them.

        Examples
        --------
        >>> before = pd.DataFrame({"store": [1, 2, 3, 4] * 100, "amount": range(400)})
        >>> after = before.assign(amount=before["amount"].mask(before["store"] == 3))
        >>> after.surprise.explain(before).round(2)
           column    key value    kind  share  part
        0  amount  store     3  within   0.25   1.0
        """
        return _compare.explain(
            self._data, other, cols, keys=keys, bins=bins, counts=counts, weights=weights
        )

    @explains(
        target="A column's name, or a Series, a mask or an array with a value for each row. Rows "
        "where it is null are left out. Numbers are binned as the columns' are.",
        cols="A column, or a list of them. By default all but the target.",
        bins="As in `psi`, but fitted on all the rows. Only a dict can name the target.",
    )
    def information(
        self,
        target: "Hashable | pd.Series[Any] | BareValues | list[Any]",
        cols: Cols = None,
        *,
        bins: Bins = None,
        base: float | None = None,
        counts: Weights = None,
        weights: Weights = None,
    ) -> pd.DataFrame:
        """What each column tells about a target: a row for each, most telling first.

        `information` is their mutual information, less what chance gives, and `share` is that as a
        share of the target's entropy. For two classes, `iv` is the information value: the PSI
        between them. `p_value` tests for no link at all, and `message` says which way it goes.

        Examples
        --------
        >>> calls = [1, 2, 3, 4, 5, 6] * 20
        >>> users = pd.DataFrame({"calls": calls, "churned": [x > 3 for x in calls]})
        >>> users.surprise.information("churned")["message"].to_dict()
        {'calls': 'median 2 where False, 5 where True'}
        """
        return information(
            self._data, target, cols, bins=bins, base=base, counts=counts, weights=weights
        )


class FrameAccessor(Explaining[Caller]):
    __doc__ = DriftMethods.__doc__

    @explains(
        other="What you expected, as in `compare`. By default the data itself.",
        n="How many rows to give.",
    )
    def outliers(
        self, other: "AnyReference | None" = None, cols: Cols = None, n: int = 20
    ) -> pd.DataFrame:
        """The strangest rows, with their `surprise`, the `column` most to blame, and the `reason`.

        A row is strange if a value lies far out in its column, or two don't go together.

        Examples
        --------
        >>> pd.DataFrame({"mm": [*range(10, 110), 589]}).surprise.outliers(n=1)["reason"].item()
        'mm = 589 is far above the usual 20 to 100'
        """
        return outliers(self._data, other, cols, n)

    @explains()
    def entropy(
        self,
        cols: Cols = None,
        *,
        bins: Bins = None,
        by: By = None,
        over: Slices = None,
        base: float | None = None,
        counts: Weights = None,
        weights: Weights = None,
    ) -> Measure:
        """The average surprise under the data's own distribution. A null counts as a value.

        Examples
        --------
        >>> pd.Series(["a", "b", "c", "d"]).surprise.entropy(base=2)
        2.0
        """
        return Surprise(
            self._data,
            None,
            cols,
            bins=bins,
            by=by,
            over=over,
            base=base,
            counts=counts,
            weights=weights,
        ).mean("entropy")

    @explains()
    def cross_entropy(
        self,
        other: AnyReference,
        cols: Cols = None,
        *,
        bins: Bins = None,
        by: By = None,
        over: Slices = None,
        base: float | None = None,
        counts: Weights = None,
        weights: Weights = None,
    ) -> Measure:
        """The average surprise under `other`: the mean of `rows(other)`.

        Examples
        --------
        >>> pd.Series(["a", "b"]).surprise.cross_entropy({"a": 0.5, "b": 0.25, "c": 0.25}, base=2)
        1.5
        """
        if other is None:
            raise TypeError("cross_entropy needs a reference. Without one, it is the entropy.")
        surprise = Surprise(
            self._data,
            other,
            cols,
            bins=bins,
            by=by,
            over=over,
            base=base,
            counts=counts,
            weights=weights,
        )
        return surprise.mean("cross_entropy")

    @explains()
    def rows(
        self,
        other: "AnyReference | None" = None,
        cols: Cols = None,
        *,
        bins: Bins = None,
        by: By = None,
        base: float | None = None,
    ) -> Data:
        """Each row's surprise, -log q(value), under `other` or else the data's own distribution.

        Examples
        --------
        >>> pd.Series(["a", "a", "b", "c"]).surprise.rows(base=2).tolist()
        [1.0, 1.0, 2.0, 2.0]
        """
        return Surprise(self._data, other, cols, bins=bins, by=by, base=base).rows()

    @explains(
        models="By name: rows, tables, distributions or Predictions, or dicts of these by column "
        "or by segment.",
        by="Keys of segments. A model then pays for its mix of them, and within each.",
        watch='["relations"] also scores how columns go together.',
        detail="A row for each model, segment and column, and for the mix. They sum to the totals.",
    )
    def rank_models(
        self,
        models: Mapping[Any, AnyReference],
        cols: Cols = None,
        *,
        bins: Bins = None,
        by: By = None,
        base: float | None = None,
        watch: Watch = None,
        counts: Weights = None,
        weights: Weights = None,
        detail: bool = False,
    ) -> pd.DataFrame:
        """Models by name, the likeliest first.

        `kl_se` is the standard error of `kl`: two models within twice the larger error may be tied.
        `impossible` counts the rows to which a model gave no chance, and `worse_than` lists the
        baselines that it loses to by more than noise.

        Examples
        --------
        >>> coin = pd.Series(["heads"] * 90 + ["tails"] * 10)
        >>> models = {"near": {"heads": 0.8, "tails": 0.2}, "off": {"heads": 0.2, "tails": 0.8}}
        >>> coin.surprise.rank_models(models)["worse_than"].to_dict()
        {'near': [], 'off': ['uniform']}
        """
        return ranking.rank_models(
            self._data,
            models,
            cols,
            bins=bins,
            by=by,
            base=base,
            watch=watch,
            detail=detail,
            counts=counts,
            weights=weights,
        )


class SeriesAccessor(FrameAccessor["pd.Series[Any]"]):
    __doc__ = DriftMethods.__doc__

    @explains(by="Index levels, or a Series with the same index, that make segments.")
    def baselines(
        self, *, by: "By | pd.Series[Any]" = None, base: float | None = None
    ) -> "pd.Series[float] | pd.DataFrame":
        """The average surprise under each naive model that suits the values. Nulls are left out.

        Examples
        --------
        >>> pd.Series(["a", "a", "a", "b"]).surprise.baselines(base=2).to_dict()
        {'uniform': 1.0}
        """
        return baselines.baselines(self._data, by, base)

    @explains(
        family="A `scipy.stats` family without its parameters, such as `stats.gamma`.",
        fixed="Parameters to hold, such as `loc=0`.",
    )
    def fit(self, family: "ScipyDistribution | type", **fixed: float) -> ScipyDistribution:
        """The frozen distribution of a `scipy.stats` family with the least cross-entropy.

        Nulls are left out, and a fit that fails is a ValueError.

        Examples
        --------
        >>> pd.Series([2, 3, 4]).surprise.fit(stats.binom, n=12).args
        (12, 0.25)
        """
        with self._naming():
            return fitting.fit(fitting.sample_of(read(self._data)), family, fixed)

    @explains(model="A `scipy.stats` distribution, such as `stats.poisson(4)`.")
    def diagnose(
        self, model: ScipyDistribution, *, base: float | None = None
    ) -> "pd.Series[float]":
        """A distribution's KL, split between its family and its parameters. Nulls are left out.

        Examples
        --------
        >>> pd.Series([1] * 9 + [0]).surprise.diagnose(stats.bernoulli(0.5)).round(3).to_dict()
        {'total': 0.368, 'family': 0.0, 'parameters': 0.368}
        """
        unit = read_base(base)
        with self._naming():
            return fitting.diagnose(read(self._data), model) / unit

    def _naming(self) -> AbstractContextManager[None]:
        refuse_tables(self._data)
        return errors.naming(self._data.name)


def register() -> None:
    pd.api.extensions.register_dataframe_accessor("surprise")(FrameAccessor)
    pd.api.extensions.register_series_accessor("surprise")(SeriesAccessor)
