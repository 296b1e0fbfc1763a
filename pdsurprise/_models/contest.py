"""Score models and baselines against one column in one segment, on bins fitted on the data."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.axes import Edges
from .._core.binning import Spec
from .._core.column import Column, Labels, Numbers
from .._core.constants import ALPHA
from .._core.distribution import Distribution, real_numbers
from .._core.kernels import Array, bincount
from .._core.measures import Pair, Scores
from .._expected import Reference
from .._fit import fit_column
from .._frames.read import read_table
from .._frames.sources import Table
from .baselines import baselines
from .surprise import own_surprise, surprise

_ENOUGH_DRAWS = 50
_FITTED_PARAMETERS = 2  # the most that a baseline takes from the data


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

    def __init__(self, column: Column, spec: Spec) -> None:
        self._column, self._spec = column, spec
        self._axis, self._observed = fit_column(column, spec).segments()[()]
        self._whole = False
        if isinstance(axis := self._axis, Edges) and axis.far:
            # A density gives a single value no probability, so each value stands for its cell.
            numbers = column.as_numbers()
            self._whole = numbers.is_whole()
            half = 0.5 if self._whole else _least_gap(numbers) / 2
            cells = {edge: max(axis.tolerances.get(edge, 0), half) for edge, _ in axis.cuts}
            self._axis = Edges(axis.kind, axis.edges, axis.own, axis.far, tolerances=cells)

        self._baselines: dict[str, Array] = {}
        finite = not isinstance(axis, Edges) or (abs(column.as_numbers().array) < np.inf).all()
        plain = replace(column.as_labels(), categorical=True) if spec == "values" else column
        for name, (_, model) in baselines(plain).items() if finite else ():
            entrant = Table(*read_table(model)) if isinstance(model, dict) else Distribution(model)
            self._baselines[name] = self._counts(entrant)

    def _counts(self, model: Table | Distribution) -> Array:
        axis = self._axis
        if isinstance(model, Table):
            return axis.count(model.column)
        if isinstance(axis, Edges):
            return np.append(model.shares(axis), 0.0)
        # Flags and categories of numbers: each label has its value's probability.
        labels = self._column.as_labels()
        distinct = Labels(labels.kind, labels.labels, np.arange(len(labels.labels)))
        shares = np.exp(-self._row_surprise(model, distinct.as_numbers().array, cells=True))
        counts = bincount(axis.index(distinct), shares, len(axis))
        counts[axis.missing - 1] += max(1 - math.fsum(counts), 0.0)
        return counts

    @staticmethod
    def _row_surprise(model: Distribution, present: Array, *, cells: bool) -> Array:
        if model.discrete or not cells:
            return model.surprise(present)
        x = present.astype(np.float64)
        with np.errstate(divide="ignore"):
            return np.asarray(-np.log(model.mass(x - 0.5, x + 0.5)))

    def enter(self, model: Table | Distribution | None) -> Result:
        """A model's result. None is a model that lacks this segment, and so calls it impossible."""
        margins = dict.fromkeys(self._baselines, Margin(math.inf, 0.0))
        impossible = Result(math.inf, math.inf, math.inf, 0.0, margins)
        if model is None:
            return impossible
        if isinstance(model, Distribution):
            real_numbers(self._column)
        exact = isinstance(model, Distribution) or model.exact
        pair = Pair.of(self._observed[np.newaxis], self._counts(model)[np.newaxis], (False, exact))
        # In a tiny sample half a row is a large share, and filling alone would fit it to the data.
        scores = Scores([pair._replace(m=np.maximum(pair.m, _ENOUGH_DRAWS))])
        kl, probabilities = scores.kl().item(), scores.probabilities()
        cross_entropy = self._cross_entropy(model, kl, probabilities)
        if cross_entropy == math.inf:  # a bin can hold an impossible value beside possible ones
            return impossible
        margins = {
            name: _margin(self._observed, probabilities, pair.m.item(), shares)
            for name, shares in self._baselines.items()
        }
        p_value = Scores([pair]).p_value().item()
        return Result(kl, scores.psi().item(), cross_entropy, p_value, margins)

    def _cross_entropy(self, model: Table | Distribution, kl: float, probabilities: Array) -> float:
        column, axis, exact = self._column, self._axis, None
        if isinstance(model, Distribution):
            exact = Reference.of_distribution(model, None) if model.discrete else None
        elif model.exact:
            exact = fit_column(model.column, None, exact=True, grids=True)
        if kl == math.inf or (exact and np.isinf(surprise(column, exact)).any()):
            return math.inf
        if not isinstance(axis, Edges) or not axis.far:
            return float(own_surprise(column, self._spec).mean()) + kl

        if isinstance(model, Distribution):
            rows = self._row_surprise(model, column.as_numbers().array, cells=self._whole)
        else:
            draws = _rounded(model.column) if self._whole else model.column
            rows = surprise(column, exact or fit_column(draws, None, grids=True))
        # A value with its own bin has a probability under every model, never a density.
        index = axis.index(column)
        own = np.isin(index, axis.own_bins())
        rows[own] = -np.log(probabilities[index[own]])
        return float(rows.mean())


def _least_gap(numbers: Numbers) -> float:
    distinct = np.unique(numbers.array[abs(numbers.array) < np.inf]).astype(np.float64)
    return float(np.diff(distinct).min()) * numbers.scale if len(distinct) > 1 else 0.0


def _rounded(column: Column) -> Column:
    """Draws of a continuous model, as the whole numbers that would have been recorded."""
    numbers = column.as_numbers()
    if numbers.array.dtype.kind != "f":
        return numbers
    return replace(numbers, array=np.ceil(numbers.array - 0.5))


def _margin(observed: Array, model: Array, draws: float, baseline: Array) -> Margin:
    """By the delta method. `draws` is the size of the model's sample, infinite if it is exact."""
    rows = observed.sum()
    p, q, b = (side[observed > 0] for side in (observed / rows, model, baseline))
    if not b.all():
        return Margin(-math.inf, 0.0)
    ratios = np.log(b) - np.log(q)
    mean = float(p @ ratios)
    excess = mean - _FITTED_PARAMETERS / (2 * rows)
    variance = float(p @ (ratios - mean) ** 2) / rows
    if draws < math.inf:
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
        if chance < ALPHA and excess > 2 * math.sqrt(variance):
            lost.append(name)
    return lost
