"""Score models against one column in one segment, each row on one scale for all of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._bins.axes import Categories, Edges
from .._bins.binning import Spec
from .._bins.distribution import Distribution, real_numbers
from .._bins.listed import Listed
from .._bins.measures import Pair, Scores
from .._constants import ALPHA, ENOUGH_DRAWS, HALF_ROW
from .._reference import predictions
from .._reference.fit import fit_column
from .._sources.frames import Table
from .._sources.read import read_table
from .._values.column import Column, Labels, Numbers
from .._values.kernels import Array, bincount
from .baselines import as_floats, naive_models
from .surprise import own_surprise, surprise

_FITTED_PARAMETERS = 2  # the most that a baseline takes from the data
SHARES = "shares"


class Predicted(NamedTuple):
    """The probabilities of a segment's rows."""

    classes: Categories
    proba: Array


Entrant = Table | Distribution | Predicted


class Margin(NamedTuple):
    """A model's cross-entropy less a baseline's, after what noise adds; and its variance."""

    excess: float
    variance: float


class Result(NamedTuple):
    cross_entropy: float
    psi: float
    p_value: float
    """That a sample differs from the data only by chance; 0 for any other model."""
    margins: Mapping[str, Margin]


def effective_rows(column: Column) -> float:
    weights = column.weights
    if weights is None or weights.dtype.kind != "f":
        return len(column) if weights is None else float(weights.sum())
    return float(weights.sum() ** 2 / (weights**2).sum())


class Contest:
    """Data without nulls, its bins, and its baselines' surprise at each row."""

    def __init__(self, column: Column, spec: Spec, *, naive: bool = True) -> None:
        self._column, self._rows = column, effective_rows(column)
        self._axis, self._observed = fit_column(column, spec).segments()[()]
        self._whole = self._gridded = False
        if isinstance(axis := self._axis, Edges) and axis.far:
            # A density gives a single value no probability, so each value stands for its cell.
            numbers = column.as_numbers()
            self._whole, self._gridded = numbers.is_whole(), True
            half = 0.5 if self._whole else _least_gap(numbers) / 2
            cells = {edge: max(axis.tolerances.get(edge, 0), half) for edge, _ in axis.cuts}
            self._axis = Edges(axis.kind, axis.edges, axis.own, axis.far, tolerances=cells)
        self._index = self._axis.index(column)
        self._own = np.zeros(len(column)) if self._gridded else own_surprise(column, spec)

        self._itself = self._surprise(Table(column))[0]
        self.entropy = self._mean(self._itself)
        self._baselines: dict[str, Array] = {}
        if naive and not (self._gridded and np.isinf(as_floats(column)).any()):
            plain = replace(column.as_labels(), categorical=True) if spec == "values" else column
            for name, model in naive_models(plain).items():
                entrant = Table(*read_table(model)) if isinstance(model, dict) else model
                self._baselines[name] = self._surprise(entrant)[0]

    def _mean(self, rows: Array) -> float:
        return float(np.average(rows, weights=self._column.weights))

    def _counts(self, model: Entrant) -> Array:
        axis, weights = self._axis, self._column.weights
        if isinstance(model, Table):
            counts = axis.count(model.column)
            return counts if model.exact else counts * (effective_rows(model.column) / counts.sum())
        if isinstance(model, Predicted):
            classes = model.classes.labels
            index = axis.index(
                replace(
                    self._column.as_labels(),
                    labels=list(classes),
                    codes=np.arange(len(classes)),
                    weights=None,
                )
            )
            return bincount(index, np.average(model.proba, 0, weights), len(axis))
        if isinstance(axis, Edges):
            return np.append(model.shares(axis), 0.0)
        if isinstance(axis, Listed) and isinstance(axis.fine, Edges):
            return bincount(axis.homes[:-1], model.shares(axis.fine), len(axis))
        # Flags and categories of numbers: each label has its value's probability.
        labels = self._column.as_labels()
        distinct = Labels(labels.kind, labels.labels, np.arange(len(labels.labels)))
        shares = np.exp(-model.surprise(distinct.as_numbers().array, cells=True))
        counts = bincount(axis.index(distinct), shares, len(axis))
        counts[axis.missing - 1] += max(1 - math.fsum(counts), 0.0)
        return counts

    def _surprise(self, model: Entrant) -> tuple[Array, Pair, Scores]:
        """Each row's surprise, and the model against the data on the data's bins."""
        column, exact = self._column, not isinstance(model, Table) or model.exact
        pair = Pair.of(self._observed[np.newaxis], self._counts(model)[np.newaxis], (False, exact))
        # In a tiny sample half a row is a large share, and filling alone would fit it to the data.
        scores = Scores([pair._replace(m=np.maximum(pair.m, ENOUGH_DRAWS))])
        if isinstance(model, Predicted):
            return predictions.surprise(*model, column), pair, scores
        with np.errstate(divide="ignore"):
            binned = -np.log(scores.probabilities())[self._index]
            shares = np.log(self._observed / self._observed.sum())[self._index]

        if isinstance(model, Distribution) and (self._gridded or model.discrete):
            rows = model.surprise(as_floats(column), cells=self._whole)
        elif isinstance(model, Table) and model.exact:
            rows = surprise(column, fit_column(model.column, None, exact=True, grids=True))
        elif isinstance(model, Table) and self._gridded:
            draws = fit_column(
                _rounded(model.column) if self._whole else model.column, None, grids=True
            )
            rows = surprise(column, draws, spare=HALF_ROW * min(pair.m.item() / ENOUGH_DRAWS, 1))
        else:
            rows = np.zeros(len(column))
        if isinstance(self._axis, Edges) and self._gridded:
            # A value with its own bin has a probability under every model, never a density.
            own = np.isin(self._index, self._axis.own_bins()) & (rows < np.inf)
            return np.where(own, binned, rows), pair, scores
        # Within a bin, every model is taken to be right, unless it calls a value impossible.
        return np.where(rows < np.inf, self._own + shares + binned, np.inf), pair, scores

    def enter(self, model: Entrant | None, rivals: Sequence[str] = ()) -> Result:
        """A model's result. None is a model that lacks this segment, and so calls it impossible.

        It also meets the data's own shares, under the name of each of the `rivals`.
        """
        baselines = self._baselines | dict.fromkeys(rivals, self._itself)
        if isinstance(model, Distribution):
            real_numbers(self._column)
        rows, pair, scores = (
            self._surprise(model) if model is not None else (np.array(np.inf), None, None)
        )
        if pair is None or scores is None or np.isinf(rows).any():
            return Result(math.inf, math.inf, 0.0, dict.fromkeys(baselines, Margin(math.inf, 0.0)))

        # By the delta method, what a sample's noise adds to its cross-entropy, and its variance.
        held, draws = self._observed > 0, pair.m.item()
        p, q = self._observed[held] / self._observed.sum(), scores.probabilities()[held]
        bias = float(np.sum(p / q) - 1) / (2 * draws) + _FITTED_PARAMETERS / (2 * self._rows)
        noise = max(float(np.sum(p**2 / q)) - 1, 0.0) / draws
        margins = {}
        for name, theirs in baselines.items():
            if not np.isinf(theirs).any():
                mean = self._mean(rows - theirs)
                spread = self._mean((rows - theirs - mean) ** 2) / self._rows
                margins[name] = Margin(mean - bias, spread + noise)
        p_value = Scores([pair]).p_value().item() if draws < math.inf else 0.0
        return Result(self._mean(rows), scores.psi().item(), p_value, margins)


def _least_gap(numbers: Numbers) -> float:
    distinct = np.unique(numbers.array[abs(numbers.array) < np.inf]).astype(np.float64)
    return float(np.diff(distinct).min()) * numbers.scale if len(distinct) > 1 else 0.0


def _rounded(column: Column) -> Column:
    """Draws of a continuous model, as the whole numbers that would have been recorded."""
    numbers = column.as_numbers()
    if numbers.array.dtype.kind != "f":
        return numbers
    return replace(numbers, array=np.ceil(numbers.array - 0.5))


def worse_than(results: Sequence[tuple[float, Result]]) -> list[str]:
    """The baselines that a model trails by more than two standard errors, over weighted results.

    A sample must also differ from the data beyond chance.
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
