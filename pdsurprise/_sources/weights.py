"""Rows that stand for several, or that matter more than others."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.binning import Spec, wants_numbers
from .._values import errors, scalars
from .._values.column import Column, floats_or_nan, is_numeric
from .._values.kernels import Array
from .read import read


class Weighing(NamedTuple):
    """The column of `counts=` or of `weights=`. Counts are read as integers, weights as floats."""

    name: Hashable
    counts: bool

    @property
    def argument(self) -> str:
        return f"{'counts' if self.counts else 'weights'}={scalars.quote(self.name)}"

    def read(self, series: "pd.Series[Any]") -> Array:
        with errors.naming(self.name):
            column = read(series, per_row=True)
            errors.require_kind(column, scalars.NUMBER, as_labels=False)
            amounts = floats_or_nan(column)
            if self.counts:
                return _as_counts(amounts)
            return _as_weights(amounts)

    def all_zero(self) -> Exception:
        return errors.named(
            ValueError(f"{self.argument} is 0 in every row, which leaves nothing to compare."),
            self.name,
        )


def _as_counts(amounts: Array) -> Array:
    # Beyond 2**53 a float can't tell one whole number from the next.
    sound = (amounts >= 0) & (amounts <= 2**53) & (np.floor(amounts) == amounts)
    if not sound.all():
        raise ValueError(
            f"counts must be whole numbers from 0 up, without nulls; got {amounts[~sound][0]:.3g}. "
            "Mend or drop such rows; for shares or amounts, use weights=."
        )
    return amounts.astype(np.int64)


def _as_weights(amounts: Array) -> Array:
    sound = (amounts >= 0) & (amounts < 1e150)  # their squares must be finite too
    if not sound.all():
        raise ValueError(
            "weights must be finite numbers from 0 up, without nulls; got "
            f"{amounts[~sound][0]:.3g}. Mend or drop such rows."
        )
    return amounts


def effective_rows(weights: Array | None, entries: int) -> float:
    """How many plain rows hold as much evidence as these."""
    if weights is None or weights.dtype.kind != "f":
        return entries if weights is None else float(weights.sum())
    return float(weights.sum() ** 2 / (weights**2).sum())


def in_effective_rows(weights: Array | None) -> Array | None:
    """Weights, scaled so that they add up to their effective rows. Counts do so already."""
    if weights is None or weights.dtype.kind != "f":
        return weights
    return np.asarray(weights * weights.sum() / (weights**2).sum())


class WeightUnits(NamedTuple):
    """How weights become whole units, in which quantiles are found exactly."""

    units: float = 0.0
    """In a weight of 1: a power of two, so that whole weights stay exact. 0 without weights."""
    row: float = 1.0
    """The units of one effective row."""

    def apply(self, column: Column, spec: Spec) -> Column:
        """Labels lose their weights: one is kept for its rows, not for one heavy row."""
        if not self.units or column.weights is None:
            return column
        if column.kind is None or not wants_numbers(column.kind, spec, numeric=is_numeric(column)):
            return replace(column, weights=None)
        return replace(column, weights=np.ceil(column.weights * self.units).astype(np.int64))


UNSCALED = WeightUnits()
