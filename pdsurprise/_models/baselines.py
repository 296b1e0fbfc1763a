"""Naive models, which give a cross-entropy its scale."""

import math
from typing import Any

import numpy as np
import pandas as pd

from .._align import make_index
from .._bins.density import Grid
from .._bins.distribution import Distribution
from .._options import read_base, read_by
from .._reference.fit import fit_column
from .._sources import counting, groups
from .._sources.frames import Frame
from .._sources.read import refuse_tables
from .._values import errors, scalars
from .._values.column import Column, is_numeric, without_nulls
from .._values.kernels import Array


def naive_models(column: Column) -> dict[str, Any]:
    """Those that suit values without nulls: each a Distribution, or a table of probabilities."""
    from scipy import stats

    if column.example() is None:
        raise ValueError("it has no values, only nulls or no rows at all.")
    labels = column.as_labels().labels if not is_numeric(column) else []
    if not labels:
        x = as_floats(column)
        if not np.isfinite(x).all():
            raise ValueError("it holds infinite values, which no model describes. Drop them first.")
        low, high, mean = float(x.min()), float(x.max()), np.average(x, weights=column.weights)
        labels = column.as_labels().labels if np.isin(x, (low, high)).all() else []
    if labels:  # or a flag, or a constant
        return {"uniform": dict.fromkeys(labels, 1 / len(labels))}

    whole = column.as_numbers().is_whole()
    found = {"uniform": stats.uniform(low - whole / 2, high - low + whole)}
    if low >= 0 and not scalars.is_date(column.kind):
        found["exponential"] = stats.expon(scale=mean)
    found["gaussian"] = stats.norm(
        mean, math.sqrt(np.average((x - mean) ** 2, weights=column.weights))
    )
    models: dict[str, Any] = {name: Distribution(model) for name, model in found.items()}
    grid = None if whole else fit_column(column, None, grids=True).densities[()]
    if whole and low >= 0:
        models["poisson"] = Distribution(stats.poisson(mean))
    elif isinstance(grid, Grid) and not grid.edges:  # each value has a probability
        models["uniform"] = dict.fromkeys(labels := column.as_labels().labels, 1 / len(labels))
    return models


def as_floats(column: Column) -> Array:
    """Numbers in the unit of their densities: the second, for times."""
    numbers = column.as_numbers()
    return numbers.array.astype(np.float64) * (numbers.scale / scalars.unit(numbers.kind))


def _surprises(column: Column) -> dict[str, float]:
    found = {}
    for name, model in naive_models(column).items():
        if isinstance(model, dict):
            found[name] = math.log(len(model))
        else:
            rows = model.surprise(as_floats(column), cells=column.as_numbers().is_whole())
            found[name] = float(np.average(rows, weights=column.weights))
    return found


def baselines(series: "pd.Series[Any]", by: Any, base: Any) -> "pd.Series[float] | pd.DataFrame":
    refuse_tables(series)
    unit, frame = read_base(base), Frame(series, "data")
    given = by if isinstance(by, list) else [by]
    if any(isinstance(key, pd.Series) for key in given):  # as in Series.groupby
        keys = [
            key if isinstance(key, pd.Series) else frame.key(key).set_axis(series.index)
            for key in given
        ]
        if not all(key.index.equals(series.index) for key in keys):
            raise ValueError("by= is a Series, so it must have the caller's index. Reindex it.")
        levels = [key.name for key in keys]
        grouping = groups.group([groups.read_key(key, key.name) for key in keys])
    else:
        levels = list(read_by(by))
        grouping = counting.segments(frame, tuple(levels))
    with errors.naming(series.name):
        column = frame.read(series.name, series, per_row=True)
        parts = {key: without_nulls(part) for key, _, part in grouping.split(column)}
        found = {
            key: _surprises(part) if len(part) or not levels else {} for key, part in parts.items()
        }
    if not levels:
        return pd.Series(found[()], name="cross_entropy") / unit
    order = groups.in_order(found)
    return pd.DataFrame([found[key] for key in order], make_index(order, levels)) / unit
