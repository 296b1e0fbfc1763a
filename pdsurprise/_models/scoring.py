"""Score models against one column in one segment, each row on one scale for all of them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._bins.axes import Categories, Edges
from .._bins.binning import Spec
from .._bins.distribution import Distribution, real_numbers
from .._bins.listed import Listed
from .._reference import predictions
from .._reference.fit import fit_column
from .._sources.frames import Table
from .._sources.weights import effective_rows
from .._values import scalars
from .._values.column import Column
from .._values.kernels import Array, bincount
from .baselines import Indescribable, naive_models
from .binned import BinnedModel
from .cells import DataCells, as_floats
from .pointwise import empirical_surprise, surprise_under
from .results import SHARES, Estimate, Result

_FITTED_PARAMETERS = 2  # the most that a baseline takes from the data


class Predicted(NamedTuple):
    """The probabilities of a segment's rows."""

    classes: Categories
    proba: Array


ColumnModel = Table | Distribution | Predicted
"""A model of one column in one segment."""


class ColumnScorer:
    """Data without nulls. PSI is taken on its bins, and KL on its finer cells if it has any."""

    def __init__(self, column: Column, spec: Spec) -> None:
        self._column = column
        self._spec = spec
        self._rows = effective_rows(column.weights, len(column))
        self._axis, self._observed = fit_column(column, spec).segments()[()]
        self._cells = None
        if isinstance(self._axis, Edges) and self._axis.far:  # quantile bins, and not the user's
            self._cells = DataCells(column, self._rows)
            self._axis = _widened(self._axis, self._cells.gap)
            self._empirical = self._cells.empirical_surprise()
        else:
            self._empirical = empirical_surprise(column, spec)
        self.entropy = self._mean(self._empirical)

    def baselines(self) -> dict[str, Array]:
        """The excess of each row under each naive model that finds no row impossible."""
        column = self._column
        if self._spec == "values":
            column = replace(column.as_labels(), categorical=True)
        try:
            models = naive_models(column)
        except Indescribable:
            if self._cells is None:  # only cells give an infinity a place of its own
                raise
            return {}
        baselines = {}
        for name, model in models.items():
            if isinstance(model, Table):
                _, excess = self._on_finest_bins(model)
            else:
                excess = self._excess_of_distribution(model)
            if not np.isinf(excess).any():
                baselines[name] = excess
        return baselines

    def against(self, baselines: Mapping[str, Array], model: ColumnModel | None) -> Result:
        """None is a model that lacks this segment, and so calls it impossible."""
        result = self._score(model)
        margins = {name: self._margin(result, excess) for name, excess in baselines.items()}
        if isinstance(model, Predicted):
            margins[SHARES] = self._margin(result, 0)
        return replace(result, margins=margins)

    def against_shares(self, model: Table) -> Result:
        """For nulls and the mix of segments, where every baseline is given the data's shares."""
        result = self._score(model)
        return replace(result, common_margin=self._margin(result, 0))

    @cached_property
    def _bins(self) -> Array:
        """Each row's."""
        return self._axis.index(self._column)

    def _mean(self, by_row: Array) -> float:
        return float(np.average(by_row, weights=self._column.weights))

    def _margin(self, result: Result, baseline: Array | float) -> Estimate:
        """By how much a model trails a baseline, less what chance and fitting give the baseline."""
        if result.excess is None or np.isinf(result.excess).any():
            return Estimate(math.inf)
        differences = result.excess - baseline
        with np.errstate(over="ignore"):  # a hopeless baseline's surprise has no square
            mean = self._mean(differences)
            differences -= mean
            variance = self._mean(np.square(differences, out=differences))
        bias = result.noise.mean + _FITTED_PARAMETERS / (2 * self._rows)
        return Estimate(mean - bias, variance / self._rows + result.noise.variance)

    def _score(self, model: ColumnModel | None) -> Result:
        if model is None:
            return self._exact_result(np.full(len(self._column), np.inf), math.inf)
        if isinstance(model, Predicted):
            return self._score_predictions(model)
        if isinstance(model, Distribution):
            real_numbers(self._column)  # refuses any others
            psi = self._on_bins(model).psi()
            return self._exact_result(self._excess_of_distribution(model), psi)
        if model.exact:
            psi = self._on_bins(model).psi()
            return self._exact_result(self._excess_of_table(model), psi)
        return self._score_sample(model)

    def _exact_result(self, excess: Array, psi: float) -> Result:
        if np.isinf(excess).any():
            psi = math.inf
        return Result(self._mean(excess), excess, psi)

    def _score_predictions(self, model: Predicted) -> Result:
        column = self._column
        classes, proba = model
        shares = np.zeros(len(classes))
        shares[: classes.named] = np.average(proba, 0, column.weights)
        psi = BinnedModel(self._in_rows(classes.count(column)), shares, math.inf).psi()
        excess = predictions.surprise(classes, proba, column) - self._empirical
        return Result(self._mean(excess), excess, psi)

    def _score_sample(self, sample: Table) -> Result:
        """A density fitted on it would reward its repeats, so a sample is only counted."""
        binned, excess = self._on_finest_bins(sample)
        psi = self._on_bins(sample).psi() if self._cells else binned.psi()
        return Result(
            self._mean(excess), excess, psi, binned.noise(), binned.floor(), binned.p_value()
        )

    def _excess_of_table(self, table: Table) -> Array:
        """A value that it doesn't list is impossible, even in a bin that it has."""
        _, excess = self._on_finest_bins(table)
        fitted = fit_column(table.column, None, exact=True, grids=True)
        return np.where(surprise_under(fitted, self._column) < np.inf, excess, np.inf)

    def _excess_of_distribution(self, model: Distribution) -> Array:
        if self._cells:
            return np.asarray(self._cells.surprise(model) - self._empirical)
        excess = self._on_bins(model).excess(self._bins)
        if model.discrete:
            return np.where(model.surprise(as_floats(self._column)) < np.inf, excess, np.inf)
        return excess

    def _in_rows(self, counts: Array) -> Array:
        """Sums of weights, as effective rows."""
        return np.asarray(counts * (self._rows / counts.sum()))

    def _on_finest_bins(self, model: Table) -> tuple[BinnedModel, Array]:
        """It on the cells, or else on the bins, and each row's excess there."""
        cells = self._cells
        if cells is None:
            binned = self._on_bins(model)
            return binned, binned.excess(self._bins)
        binned = BinnedModel(self._in_rows(cells.counts), cells.count(model.column), _draws(model))
        return binned, binned.excess(cells.index)

    def _on_bins(self, model: Table | Distribution) -> BinnedModel:
        if isinstance(model, Table):
            return BinnedModel(self._observed, self._axis.count(model.column), _draws(model))
        return BinnedModel(self._observed, self._shares(model), math.inf)

    def _shares(self, model: Distribution) -> Array:
        """The probability of each bin."""
        axis = self._axis
        if isinstance(axis, Edges):
            return np.append(model.shares(axis), 0.0)
        if isinstance(axis, Listed) and isinstance(axis.fine, Edges):
            return bincount(axis.bin_of[:-1], model.shares(axis.fine), len(axis))
        # Flags and categories of numbers: each label has its value's probability.
        distinct = self._column.as_labels().each_once()
        by_label = np.exp(-model.surprise(distinct.as_numbers().array, cells=True))
        shares = bincount(axis.index(distinct), by_label, len(axis))
        shares[axis.missing - 1] += max(1 - math.fsum(shares), 0.0)  # that of all other values
        return shares


def _draws(model: Table) -> float:
    if model.exact:
        return math.inf
    return effective_rows(model.column.weights, len(model.column))


def _widened(axis: Edges, gap: float) -> Edges:
    """A density gives a single value no probability, so each edge reaches half a gap."""
    half = gap * scalars.unit(axis.kind) / 2
    reach = {edge: max(axis.tolerances.get(edge, 0), half) for edge, _ in axis.cuts}
    return Edges(axis.kind, axis.edges, axis.atoms, axis.far, tolerances=reach)
