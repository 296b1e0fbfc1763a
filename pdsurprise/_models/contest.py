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
from .._constants import ENOUGH_DRAWS, HALF_ROW
from .._reference import predictions
from .._reference.fit import fit_column
from .._sources.frames import Table
from .._sources.read import read_table
from .._sources.weights import effective_rows
from .._values import scalars
from .._values.column import Column, Labels
from .._values.kernels import Array, bincount
from .baselines import as_floats, naive_models
from .cells import DataCells
from .surprise import own_surprise, surprise

_FITTED_PARAMETERS = 2  # the most that a baseline takes from the data
SHARES = "shares"


class Predicted(NamedTuple):
    """The probabilities of a segment's rows."""

    classes: Categories
    proba: Array


Entrant = Table | Distribution | Predicted


class Estimate(NamedTuple):
    mean: float = 0.0
    variance: float = 0.0


class Result(NamedTuple):
    excess: Array
    """Each row's surprise, less that under the data's own distribution. Its mean is the KL."""
    psi: float = 0.0
    noise: Estimate = Estimate()
    """What the chance of a sample's draws adds to its KL."""
    floor: float = 0.0
    """The KL that a flawless sample of its size would have, on average."""
    p_value: float = 1.0
    """That a sample differs from the data only by chance; 0 for any other model."""
    margins: Mapping[str, Estimate] = {}
    """Its KL less each baseline's, after what noise adds."""


def _draws(sample: Table) -> float:
    return math.inf if sample.exact else effective_rows(sample.column.weights, len(sample.column))


class _Binned:
    """The data and a model in the same bins. The model has so many `draws`, or is exact."""

    def __init__(self, index: Array, ours: Array, theirs: Array, draws: float) -> None:
        is_exact = draws == math.inf
        theirs = theirs if is_exact else theirs * (draws / theirs.sum())
        self._pair = Pair.of(ours[np.newaxis], theirs[np.newaxis], (False, is_exact))
        # In a tiny sample half a row is a large share, and filling alone would fit it to the data.
        self._index, self._draws = index, max(draws, ENOUGH_DRAWS)
        self._scores = Scores([self._pair._replace(m=np.array([self._draws]))])
        self._p, self._is_drawn = ours / ours.sum(), theirs > 0

        # By Good and Turing, the empty bins together hold about as much as those of one draw.
        q = self._scores.filled[1].copy()
        singles = np.count_nonzero((ours > 0) & self._is_drawn & (theirs < 1.5))
        filled, most = q[~self._is_drawn].sum(), (singles + HALF_ROW) / self._draws
        if filled > most:
            q[~self._is_drawn] *= most / filled
        self._q = q / q.sum()

    def excess(self) -> Array:
        """Within a bin, the model is taken to be right."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(np.log(self._p / self._q)[self._index])

    def psi(self) -> float:
        return float(self._scores.psi().item())

    def noise(self) -> Estimate:
        """By the delta method. An empty bin adds to the mean what it would in a flawless sample."""
        held = self._p > 0
        p, ratios = self._p[held], self._p[held] / self._q[held]
        bias = (np.where(self._is_drawn[held], ratios, 1).sum() - 1) / 2
        variance = np.sum(p * ratios) - 1
        return Estimate(max(float(bias), 0) / self._draws, max(float(variance), 0) / self._draws)

    def floor(self) -> float:
        return (np.count_nonzero(self._p) - 1) / (2 * self._draws)

    def p_value(self) -> float:
        return float(Scores([self._pair]).p_value().item())


class Contest:
    """Data without nulls, its bins, and its baselines' excess at each row."""

    def __init__(self, column: Column, spec: Spec, *, naive: bool = True) -> None:
        self._column, self._rows = column, effective_rows(column.weights, len(column))
        self._axis, self._observed = fit_column(column, spec).segments()[()]
        self._cells = None
        if isinstance(axis := self._axis, Edges) and axis.far:
            # A density gives a single value no probability, so each edge reaches half a gap.
            self._cells = DataCells(column, self._rows)
            half = self._cells.gap * scalars.unit(axis.kind) / 2
            reach = {edge: max(axis.tolerances.get(edge, 0), half) for edge, _ in axis.cuts}
            self._axis = Edges(axis.kind, axis.edges, axis.own, axis.far, tolerances=reach)
        self._index = self._axis.index(column)
        self._own = self._cells.own_surprise() if self._cells else own_surprise(column, spec)
        self.entropy = self._mean(self._own)

        self._baselines: dict[str, Array] = {}
        if naive and not (self._cells and np.isinf(as_floats(column)).any()):
            plain = replace(column.as_labels(), categorical=True) if spec == "values" else column
            for name, model in naive_models(plain).items():
                entrant = Table(*read_table(model)) if isinstance(model, dict) else model
                self._baselines[name] = self._of_exact_model(entrant)

    def _mean(self, rows: Array) -> float:
        return float(np.average(rows, weights=self._column.weights))

    def enter(self, model: Entrant | None, rivals: Sequence[str] = ()) -> Result:
        """A model's result. None is a model that lacks this segment, and so calls it impossible.

        It also meets the data's own shares, under the name of each of the `rivals`.
        """
        if model is None:
            result = Result(np.full(len(self._column), np.inf), math.inf, p_value=0)
        elif isinstance(model, Predicted):
            result = self._of_predictions(model)
        elif isinstance(model, Table) and not model.exact:
            result = self._of_sample(model)
        else:
            if isinstance(model, Distribution):
                real_numbers(self._column)
            psi, excess = self._on_bins(model).psi(), self._of_exact_model(model)
            result = Result(excess, math.inf if np.isinf(excess).any() else psi, p_value=0)

        baselines = self._baselines | dict.fromkeys(rivals, np.zeros(len(self._column)))
        margins = {
            name: self._margin(result, theirs)
            for name, theirs in baselines.items()
            if not np.isinf(theirs).any()
        }
        return result._replace(margins=margins)

    def _margin(self, result: Result, baseline: Array) -> Estimate:
        if np.isinf(result.excess).any():
            return Estimate(math.inf)
        differences = result.excess - baseline
        mean = self._mean(differences)
        bias = result.noise.mean + _FITTED_PARAMETERS / (2 * self._rows)
        variance = self._mean((differences - mean) ** 2) / self._rows + result.noise.variance
        return Estimate(mean - bias, variance)

    def _of_predictions(self, model: Predicted) -> Result:
        column, (classes, proba) = self._column, model
        shares = np.zeros(len(classes))
        shares[: classes.own] = np.average(proba, 0, column.weights)
        counts = classes.count(column)
        ours = counts * (self._rows / counts.sum())
        psi = _Binned(classes.index(column), ours, shares, math.inf).psi()
        return Result(predictions.surprise(*model, column) - self._own, psi, p_value=0)

    def _of_sample(self, sample: Table) -> Result:
        """A density of its own would reward a sample's repeats, so it is only counted."""
        on_bins = self._on_bins(sample)
        found = self._on_cells(sample) or on_bins
        return Result(found.excess(), on_bins.psi(), found.noise(), found.floor(), found.p_value())

    def _of_exact_model(self, model: Table | Distribution) -> Array:
        column = self._column
        if isinstance(model, Table):
            binned = self._on_cells(model) or self._on_bins(model)
            rows = surprise(column, fit_column(model.column, None, exact=True, grids=True))
        elif self._cells:
            return self._cells.surprise(model) - self._own
        else:
            binned = self._on_bins(model)
            rows = model.surprise(as_floats(column)) if model.discrete else np.zeros(len(column))
        return np.where(rows < np.inf, binned.excess(), np.inf)

    def _on_cells(self, model: Table) -> _Binned | None:
        if (cells := self._cells) is None:
            return None
        ours = cells.counts * (self._rows / cells.counts.sum())
        return _Binned(cells.index, ours, cells.count(model.column), _draws(model))

    def _on_bins(self, model: Table | Distribution) -> _Binned:
        if isinstance(model, Table):
            counts, draws = self._axis.count(model.column), _draws(model)
        else:
            counts, draws = self._shares(model), math.inf
        return _Binned(self._index, self._observed, counts, draws)

    def _shares(self, model: Distribution) -> Array:
        axis = self._axis
        if isinstance(axis, Edges):
            return np.append(model.shares(axis), 0.0)
        if isinstance(axis, Listed) and isinstance(axis.fine, Edges):
            return bincount(axis.bin_of[:-1], model.shares(axis.fine), len(axis))
        # Flags and categories of numbers: each label has its value's probability.
        labels = self._column.as_labels()
        distinct = Labels(labels.kind, labels.labels, np.arange(len(labels.labels)))
        shares = np.exp(-model.surprise(distinct.as_numbers().array, cells=True))
        counts = bincount(axis.index(distinct), shares, len(axis))
        counts[axis.missing - 1] += max(1 - math.fsum(counts), 0.0)
        return counts
