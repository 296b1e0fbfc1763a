"""Naive models, which give a cross-entropy its scale."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._core import scalars
from .._core.column import Column, is_numeric
from .._core.density import Grid
from .._fit import fit_column
from .fitting import sample_of


class Baseline(NamedTuple):
    surprise: float
    """The data's average surprise under it, in nats."""
    model: Any
    """A scipy distribution, or a table of probabilities."""


def baselines(column: Column) -> dict[str, Baseline]:
    """The naive models that suit these values, which hold no nulls."""
    from scipy import stats

    if column.example() is None:
        raise ValueError("it has no values, only nulls or no rows at all.")
    if not is_numeric(column):
        return {"uniform": _over_values(column)}
    numbers = column.as_numbers()
    x = sample_of(replace(numbers, kind=scalars.NUMBER)) * (
        numbers.scale / scalars.unit(numbers.kind)
    )
    low, high, mean = float(x.min()), float(x.max()), float(x.mean())
    if np.isin(x, (low, high)).all():  # a constant or a flag
        return {"uniform": _over_values(column)}

    whole = numbers.is_whole()
    grid = None if whole else fit_column(column, None, grids=True).densities[()]
    if whole:
        found = {
            "uniform": Baseline(math.log(high - low + 1), stats.uniform(low - 0.5, high - low + 1))
        }
    elif isinstance(grid, Grid) and not grid.edges:  # each value has a probability
        found = {"uniform": _over_values(column)}
    else:
        found = {"uniform": Baseline(math.log(high - low), stats.uniform(low, high - low))}
    if low >= 0 and not scalars.is_date(numbers.kind):
        found["exponential"] = Baseline(math.log(mean) + 1, stats.expon(scale=mean))
    sigma = float(x.std())
    found["gaussian"] = Baseline(
        (1 + math.log(2 * math.pi * sigma**2)) / 2, stats.norm(mean, sigma)
    )
    if whole and low >= 0:
        poisson = stats.poisson(mean)
        found["poisson"] = Baseline(-float(poisson.logpmf(x).mean()), poisson)
    return found


def _over_values(column: Column) -> Baseline:
    labels = column.as_labels().labels
    return Baseline(math.log(len(labels)), dict.fromkeys(labels, 1 / len(labels)))
