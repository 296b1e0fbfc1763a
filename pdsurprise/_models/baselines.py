"""Naive models, which give a cross-entropy its scale."""

import math
from collections.abc import Hashable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from .._align import make_index
from .._bins.density import Grid
from .._bins.distribution import Distribution
from .._bins.histogram import Grouping
from .._options import read_base, read_by
from .._reference.fit import fit_column
from .._sources import counting, groups
from .._sources.frames import Frame, Table
from .._sources.read import refuse_tables
from .._values import errors, scalars
from .._values.column import Column, is_numeric, without_nulls
from .._values.kernels import Array

_LARGEST_COUNT = 1e300  # beyond it, the log of a factorial overflows


class Indescribable(ValueError):
    """Numbers for which there is no baseline. Models can still be ranked on them."""


def as_floats(column: Column) -> Array:
    """Numbers in the unit of their densities: the second, for times. It may be no copy."""
    numbers = column.as_numbers()
    floats = numbers.array.astype(np.float64, copy=False)
    factor = numbers.scale / scalars.unit(numbers.kind)
    return floats if factor == 1 else floats * factor


def naive_models(column: Column) -> dict[str, Distribution | Table]:
    """Those that suit values without nulls. A table gives all of them the same probability."""
    from scipy import stats

    if column.example() is None:
        raise ValueError("it has no values, only nulls or no rows at all.")
    if not is_numeric(column):
        return {"uniform": _equal_shares(column)}

    x = as_floats(column)
    low = float(x.min())
    high = float(x.max())
    if math.isinf(low) or math.isinf(high):
        raise Indescribable("it holds infinite values, which no model describes. Drop them first.")
    if ((x == low) | (x == high)).all():  # a flag, or a constant
        return {"uniform": _equal_shares(column)}
    if math.isinf(high - low):
        raise Indescribable("its range is wider than the largest float. Scale it down first.")

    mean, deviation = _moments(x, column.weights, magnitude=max(-low, high))
    is_whole = column.as_numbers().is_whole()
    models: dict[str, Distribution | Table] = {}
    if is_whole:  # each stands for all that would round to it
        models["uniform"] = _freeze(stats.uniform, loc=low - 0.5, scale=high - low + 1)
    elif _are_all_atoms(column):
        models["uniform"] = _equal_shares(column)
    else:
        models["uniform"] = _freeze(stats.uniform, loc=low, scale=high - low)
    if low >= 0 and not scalars.is_date(column.kind):
        models["exponential"] = _freeze(stats.expon, scale=mean)
    models["gaussian"] = _freeze(stats.norm, loc=mean, scale=deviation)
    if is_whole and low >= 0 and high < _LARGEST_COUNT:
        models["poisson"] = _freeze(stats.poisson, mu=mean)
    return models


def _freeze(family: Any, **parameters: float) -> Distribution:
    """scipy's own freezing rebuilds the family's docstrings, which is half of a segment's time."""
    methods = {
        name: partial(getattr(family, name), **parameters)
        for name in ("support", "logpdf", "logpmf", "cdf", "sf")
        if hasattr(family, name)
    }
    return Distribution(SimpleNamespace(dist=family, args=(), kwds=parameters, **methods))


def _equal_shares(column: Column) -> Table:
    return Table(column.as_labels().each_once(), exact=True)


def _moments(x: Array, weights: Array | None, *, magnitude: float) -> tuple[float, float]:
    """The mean and the standard deviation, in a unit in which no sum or square overflows."""
    unit = 2.0 ** (math.frexp(magnitude)[1] - 1)  # a power of two, which rounds nothing
    scaled = x / unit
    mean = float(np.average(scaled, weights=weights))
    scaled -= mean
    variance = np.average(np.square(scaled, out=scaled), weights=weights)
    return mean * unit, math.sqrt(variance) * unit


def _are_all_atoms(column: Column) -> bool:
    """Whether each value has a probability, and none a density."""
    grid = fit_column(column, None, grids=True).densities[()]
    return isinstance(grid, Grid) and not grid.edges


def baselines(series: "pd.Series[Any]", by: Any, base: Any) -> "pd.Series[float] | pd.DataFrame":
    refuse_tables(series)
    unit = read_base(base)
    frame = Frame(series, "data")
    levels, grouping = _segments(frame, by)
    with errors.naming(series.name):
        column = frame.read(series.name, series, per_row=True)
        if not levels:
            return pd.Series(_cross_entropies(without_nulls(column)), name="cross_entropy") / unit
        by_segment = {}
        for key, _, part in grouping.split(column):
            values = without_nulls(part)
            by_segment[key] = _cross_entropies(values) if len(values) else {}
    order = groups.in_order(by_segment)
    return pd.DataFrame([by_segment[key] for key in order], make_index(order, levels)) / unit


def _segments(frame: Frame, by: Any) -> tuple[list[Hashable], Grouping]:
    """The names of the keys, and their groups. As in Series.groupby, a key may be a Series."""
    keys = by if isinstance(by, list) else [by]
    if not any(isinstance(key, pd.Series) for key in keys):
        levels = read_by(by)
        return list(levels), counting.segments(frame, levels)

    index = frame.data.index
    keys = [key if isinstance(key, pd.Series) else frame.key(key).set_axis(index) for key in keys]
    if not all(key.index.equals(index) for key in keys):
        raise ValueError("by= is a Series, so it must have the caller's index. Reindex it.")
    return [key.name for key in keys], groups.group([groups.read_key(x, x.name) for x in keys])


def _cross_entropies(column: Column) -> dict[str, float]:
    found = {}
    for name, model in naive_models(column).items():
        if isinstance(model, Table):
            found[name] = math.log(len(model.column))
        else:
            x = as_floats(column)
            is_whole = column.as_numbers().is_whole()
            surprise = model.rounded_surprise(x, gap=1) if is_whole else model.surprise(x)
            found[name] = float(np.average(surprise, weights=column.weights))
    return found
