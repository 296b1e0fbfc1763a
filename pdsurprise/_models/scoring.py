"""Score models against one column in one segment, each row on one scale for all of them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._bins.axes import Categories, Edges
from .._bins.binning import Spec
from .._bins.distribution import Distribution, real_numbers
from .._bins.listed import Listed
from .._bins.measures import Pair, Scores
from .._constants import ENOUGH_DRAWS, HALF_ROW
from .._reference import predictions
from .._reference.fit import fit_column
from .._sources.frames import Table
from .._sources.weights import effective_rows
from .._values import scalars
from .._values.column import Column
from .._values.kernels import Array, bincount
from .baselines import Indescribable, as_floats, naive_models
from .cells import Cells
from .surprise import empirical_surprise, surprise_under

SHARES = "shares"
"""The baseline of a classifier: the data's shares of the classes."""
EVERY_BASELINE = "every"
"""Stands for them all in the nulls and the mix of segments, where each has the data's shares."""

_FITTED_PARAMETERS = 2  # the most that a baseline takes from the data


class Predicted(NamedTuple):
    """The probabilities of a segment's rows."""

    classes: Categories
    proba: Array


ColumnModel = Table | Distribution | Predicted
"""A model of one column in one segment."""


class Result(NamedTuple):
    """One model's in one part. The default is that of a model which is given the data's shares."""

    kl: float = 0.0
    excess: Array | None = None
    """Each row's surprise, less its empirical one. Its mean is the KL. None if it is constant."""
    psi: float = 0.0
    margins: Mapping[str, tuple[float, float]] = {}
    """Its KL less each baseline's, after what noise adds; and the variance of that."""
    variance: float = 0.0
    """What the chance of a sample's draws adds to that of its KL."""
    floor: float = 0.0
    """The KL that a flawless sample of its size would have, on average."""
    p_value: float = 0.0
    """That a sample differs from the data only by chance; 0 for any other model."""


class ColumnScorer:
    """Data without nulls. PSI is taken on its bins, and KL on its finer cells if it has any."""

    def __init__(self, column: Column, spec: Spec, *, has_baselines: bool = False) -> None:
        self._column = column
        self._rows = effective_rows(column.weights, len(column))
        axis, self._observed = fit_column(column, spec).segments()[()]
        self._cells = None
        if isinstance(axis, Edges) and axis.far:  # quantile bins, and not the user's
            self._cells = Cells(column, self._rows)
            self._index = self._cells.index
            self._empirical = self._cells.empirical_surprise()
            # A density gives a single value no probability, so each edge reaches half a gap.
            half = self._cells.gap * scalars.unit(axis.kind) / 2
            reach = {edge: max(axis.tolerances.get(edge, 0), half) for edge in axis.points}
            axis = Edges(axis.kind, axis.edges, axis.atoms, axis.far, tolerances=reach)
        else:
            self._index = axis.index(column)
            self._empirical = empirical_surprise(column, spec)
        self._axis = axis
        self.entropy = self._mean(self._empirical)
        self._baselines = self._fit_baselines(spec) if has_baselines else {EVERY_BASELINE: 0.0}

    def _fit_baselines(self, spec: Spec) -> Mapping[str, Array | float]:
        """The excess of each row under each naive model that finds no row impossible."""
        column = self._column
        if spec == "values":
            column = replace(column.as_labels(), categorical=True)
        try:
            models = naive_models(column)
        except Indescribable:
            if self._cells is None:  # only cells give an infinity a place of its own
                raise
            return {}
        baselines = {name: self._excess(model) for name, model in models.items()}
        return {name: excess for name, excess in baselines.items() if not np.isinf(excess).any()}

    def score(self, model: ColumnModel | None) -> Result:
        """None is a model that lacks this segment, and so calls it impossible."""
        column = self._column
        baselines = self._baselines
        bias = variance = floor = p_value = 0.0
        if model is None:
            excess = np.full(len(column), np.inf)
            psi = math.inf
        elif isinstance(model, Predicted):
            classes, proba = model
            excess = predictions.surprise(classes, proba, column) - self._empirical
            shares = np.zeros(len(classes))
            shares[: classes.named] = np.average(proba, 0, column.weights)
            psi = _Binned(self._in_rows(classes.count(column)), shares).psi()
            baselines = {**baselines, SHARES: 0.0}
        elif isinstance(model, Table) and not model.exact:
            # A density fitted on it would reward its repeats, so a sample is only counted.
            binned = self._on_bins(model, finest=True)
            excess = binned.excess(self._index)
            psi = (self._on_bins(model) if self._cells else binned).psi()
            bias, variance, floor, p_value = binned.chance()
        else:
            psi = self._on_bins(model).psi()
            excess = self._excess(model)
            if isinstance(model, Table):  # what it doesn't list is impossible, even in a shared bin
                listed = fit_column(model.column, None, exact=True, grids=True)
                excess[surprise_under(listed, column) == np.inf] = np.inf
            if np.isinf(excess).any():
                psi = math.inf

        margins = {name: self._margin(excess, x, bias, variance) for name, x in baselines.items()}
        return Result(self._mean(excess), excess, psi, margins, variance, floor, p_value)

    def _mean(self, by_row: Array) -> float:
        return float(np.average(by_row, weights=self._column.weights))

    def _margin(
        self, excess: Array, baseline: Array | float, bias: float, variance: float
    ) -> tuple[float, float]:
        """By how much a model trails a baseline, less what chance and fitting give the baseline."""
        if np.isinf(excess).any():
            return math.inf, 0.0
        differences = excess - baseline
        with np.errstate(over="ignore"):  # a hopeless baseline's surprise has no square
            mean = self._mean(differences)
            differences -= mean
            variance += self._mean(np.square(differences, out=differences)) / self._rows
        return mean - bias - _FITTED_PARAMETERS / (2 * self._rows), variance

    def _excess(self, model: Table | Distribution) -> Array:
        """Each row's surprise, less its empirical one."""
        if isinstance(model, Distribution) and self._cells:
            return self._cells.surprise(model) - self._empirical
        excess = self._on_bins(model, finest=True).excess(self._index)
        if isinstance(model, Distribution) and model.discrete:
            excess[model.surprise(as_floats(self._column)) == np.inf] = np.inf
        return excess

    def _in_rows(self, counts: Array) -> Array:
        """Sums of weights, as effective rows."""
        return np.asarray(counts * (self._rows / counts.sum()))

    def _on_bins(self, model: Table | Distribution, *, finest: bool = False) -> "_Binned":
        """The `finest` are the cells, where there are any."""
        if isinstance(model, Distribution):
            return _Binned(self._observed, self._shares(model))
        column = model.column
        draws = math.inf if model.exact else effective_rows(column.weights, len(column))
        if finest and self._cells:
            return _Binned(self._in_rows(self._cells.counts), self._cells.count(column), draws)
        return _Binned(self._observed, self._axis.count(column), draws)

    def _shares(self, model: Distribution) -> Array:
        """The probability of each bin."""
        real_numbers(self._column)  # refuses any others
        axis = self._axis
        if isinstance(axis, Edges) or (isinstance(axis, Listed) and isinstance(axis.fine, Edges)):
            return model.shares(axis)
        # Flags and categories of numbers: each label has its value's probability.
        distinct = self._column.as_labels().each_once()
        by_label = np.exp(-model.rounded_surprise(distinct.as_numbers().array, gap=1))
        shares = bincount(axis.index(distinct), by_label, len(axis))
        shares[axis.missing - 1] += max(1 - math.fsum(shares), 0.0)  # that of all other values
        return shares


class _Binned:
    """The data's counts and a model's in the same bins. An exact model has infinite `draws`."""

    def __init__(self, observed: Array, modelled: Array, draws: float = math.inf) -> None:
        is_exact = draws == math.inf
        if not is_exact:
            modelled = modelled * (draws / modelled.sum())
        self._pair = Pair.of(observed[np.newaxis], modelled[np.newaxis], (False, is_exact))
        # In a tiny sample half a row is a large share, and filling alone would fit it to the data.
        self._draws = max(draws, ENOUGH_DRAWS)
        self._scores = Scores([self._pair._replace(m=np.array([self._draws]))])
        self._is_drawn = modelled > 0
        self._p = observed / observed.sum()

        # By Good and Turing, the empty bins together hold about as much as those of one draw.
        shares = self._scores.filled[1].copy()
        singles = np.count_nonzero((observed > 0) & self._is_drawn & (modelled < 1.5))
        most = (singles + HALF_ROW) / self._draws
        filled = shares[~self._is_drawn].sum()
        if filled > most:
            shares[~self._is_drawn] *= most / filled
        with np.errstate(all="ignore"):  # a bin may be empty on either side
            self._ratios = self._p / (shares / shares.sum())

    def excess(self, bins: Array) -> Array:
        """The excess surprise of rows in these bins. Within a bin, the model is taken as right."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self._ratios).take(bins))

    def psi(self) -> float:
        return float(self._scores.psi().item())

    def chance(self) -> tuple[float, float, float, float]:
        """What a sample's draws add to its KL and to the variance; its floor; and its p-value.

        The first two are by the delta method, with an empty bin adding what it would in a flawless
        sample. The floor is a chi-squared's mean, over twice the draws.
        """
        is_observed = self._p > 0
        ratios = self._ratios[is_observed]
        bias = (np.where(self._is_drawn[is_observed], ratios, 1).sum() - 1) / 2
        variance = self._p[is_observed] @ ratios - 1
        floor = (len(ratios) - 1) / 2
        bias, variance, floor = np.maximum([bias, variance, floor], 0) / self._draws
        return bias, variance, floor, Scores([self._pair]).p_value().item()
