"""Score models and baselines against one column in one segment, on bins fitted on the data."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._arrays.kernels import Array
from .._arrays.measures import Counts, Scores
from .._bins.numbers import NumberBins, locate
from .._reference.distribution import Distribution, real_numbers
from .._reference.expected import Reference
from .._reference.model import Model
from .._reference.sample import Spec, fit_sample
from .._reference.surprise import own_surprise, surprise
from .._report.verdict import DEFAULT_ALPHA
from .._values.read import read_table
from .._values.values import Numbers, Values
from .baselines import baselines

_ENOUGH_DRAWS = 50
_FITTED_PARAMETERS = 2  # the most that a baseline takes from the data


class Draws(NamedTuple):
    """A model that is a sample or a table, without its nulls."""

    values: Values
    exact: bool = False


class Margin(NamedTuple):
    """A model's KL less a baseline's, after what noise adds on average; and its variance."""

    excess: float
    variance: float


class Result(NamedTuple):
    kl: float
    psi: float
    cross_entropy: float
    p_value: float
    margins: dict[str, Margin]


class Contest:
    """Data without nulls, its bins, and its baselines' probabilities in them."""

    def __init__(self, values: Values, spec: Spec) -> None:
        self._values, self._spec = values, spec
        sample = fit_sample(values, spec)
        self._observed, self._bins = Counts(sample.counts), sample.bins
        self._whole = False
        if isinstance(bins := self._bins, NumberBins) and bins.far:
            # A density gives a single value no probability, so each value stands for its cell.
            numbers = values.as_numbers()
            self._whole = numbers.is_whole()
            margin = 0.5 if self._whole else _least_gap(numbers) / 2
            self._bins = NumberBins(
                bins.kind, bins.edges, bins.own, bins.loose, bins.far, margin=margin
            )

        self._baselines: dict[str, Array] = {}
        finite = (
            not isinstance(self._bins, NumberBins)
            or (abs(values.as_numbers().array) < np.inf).all()
        )
        plain = replace(values.as_labels(), categorical=True) if spec == "values" else values
        for name, (_, model) in baselines(plain).items() if finite else ():
            entrant = Draws(*read_table(model)) if isinstance(model, dict) else Distribution(model)
            self._baselines[name] = np.array(self._counts(entrant).by_bin)

    def _counts(self, model: Draws | Distribution) -> Counts:
        bins = self._bins
        if isinstance(model, Draws):
            return Counts(bins.count(model.values).counts, model.exact)
        if isinstance(bins, NumberBins):
            return Counts([*model.shares(bins).tolist(), 0.0], exact=True)
        # Flags and categories of numbers: each label has its value's probability.
        labels = self._values.as_labels()
        shares = np.exp(-self._row_surprise(model, labels.as_numbers().array, cells=True))
        counts = list(bins.count(replace(labels, counts=shares)).counts)
        counts[-2] += max(1 - math.fsum(counts), 0.0)
        return Counts(counts, exact=True)

    @staticmethod
    def _row_surprise(model: Distribution, present: Array, *, cells: bool) -> Array:
        if model.discrete or not cells:
            return model.surprise(present)
        x = present.astype(np.float64)
        with np.errstate(divide="ignore"):
            return np.asarray(-np.log(model.mass(x - 0.5, x + 0.5)))

    def enter(self, model: Draws | Distribution | None) -> Result:
        """A model's result. None is a model that lacks this segment, and so calls it impossible."""
        margins = dict.fromkeys(self._baselines, Margin(math.inf, 0.0))
        impossible = Result(math.inf, math.inf, math.inf, 0.0, margins)
        if model is None:
            return impossible
        if isinstance(model, Distribution):
            real_numbers(self._values)
        counts = self._counts(model)
        # In a tiny sample half a row is a large share, and filling alone would fit it to the data.
        weight = 1 if counts.exact else max(_ENOUGH_DRAWS / counts.rows, 1)
        weighed = Counts([count * weight for count in counts.by_bin], counts.exact)
        scores = Scores([self._observed] * 2, [weighed, counts])
        kl, beliefs = float(scores.kl()[0]), scores.beliefs(0)
        cross_entropy = self._cross_entropy(model, kl, beliefs)
        if cross_entropy == math.inf:  # a bin can hold an impossible value beside possible ones
            return impossible
        margins = {
            name: _margin(self._observed, beliefs, counts.rows, shares)
            for name, shares in self._baselines.items()
        }
        return Result(
            kl, float(scores.psi()[0]), cross_entropy, float(scores.p_value()[1]), margins
        )

    def _cross_entropy(self, model: Draws | Distribution, kl: float, beliefs: Array) -> float:
        values, bins = self._values, self._bins
        exact: Reference | None = None
        if isinstance(model, Distribution):
            exact = Model(model) if model.discrete else None
        elif model.exact:
            exact = fit_sample(model.values, exact=True)
        if kl == math.inf or (exact and np.isinf(surprise(values, exact)).any()):
            return math.inf
        if not isinstance(bins, NumberBins) or not bins.far:
            return float(own_surprise(values, self._spec).mean()) + kl

        numbers = values.as_numbers()
        if isinstance(model, Distribution):
            rows = self._row_surprise(model, numbers.array, cells=self._whole)
            rows = values.expand(rows, np.nan)
        else:
            draws = _rounded(model.values) if self._whole else model.values
            rows = surprise(values, exact or fit_sample(draws, detail=True))
        # A value with its own bin has a probability under every model, never a density.
        places = values.expand(locate(numbers.array, bins.cuts, numbers.scale), 0)
        own = np.isin(places, bins.own_bins())
        rows[own] = -np.log(beliefs[places[own]])
        return float(rows.mean())


def _least_gap(numbers: Numbers) -> float:
    distinct = np.unique(numbers.array[abs(numbers.array) < np.inf]).astype(np.float64)
    return float(np.diff(distinct).min()) * numbers.scale if len(distinct) > 1 else 0.0


def _rounded(values: Values) -> Values:
    """Draws of a continuous model, as the whole numbers that would have been recorded."""
    numbers = values.as_numbers()
    if numbers.array.dtype.kind != "f":
        return numbers
    return replace(numbers, array=np.ceil(numbers.array - 0.5))


def _margin(observed: Counts, beliefs: Array, draws: float, baseline: Array) -> Margin:
    """By the delta method. `draws` is the size of the model's sample, NaN if it is exact."""
    rows = observed.rows
    shares = np.array(observed.by_bin) / rows
    p, q, b = (side[shares > 0] for side in (shares, beliefs, baseline))
    if not b.all():
        return Margin(-math.inf, 0.0)
    ratios = np.log(b) - np.log(q)
    mean = float(p @ ratios)
    excess = mean - _FITTED_PARAMETERS / (2 * rows)
    variance = float(p @ (ratios - mean) ** 2) / rows
    if not math.isnan(draws):
        excess -= float(np.sum(p / q) - 1) / (2 * draws)
        variance += max(float(np.sum(p**2 / q)) - 1, 0.0) / draws
    return Margin(excess, variance)


def worse_than(results: Sequence[tuple[float, Result]]) -> list[str]:
    """The baselines that a model loses to, over weighted results.

    It must differ from the data beyond chance, and trail by more than two standard errors.
    """
    from scipy.stats import combine_pvalues

    lost = []
    for name in dict.fromkeys(name for _, result in results for name in result.margins):
        met = [item for item in results if name in item[1].margins]
        excess = sum(weight * result.margins[name].excess for weight, result in met)
        variance = sum(weight**2 * result.margins[name].variance for weight, result in met)
        chance = combine_pvalues(np.clip([result.p_value for _, result in met], 1e-300, 1)).pvalue
        if chance < DEFAULT_ALPHA and excess > 2 * math.sqrt(variance):
            lost.append(name)
    return lost
