"""Small tools for series: arrays by slice and series, with NaN where a slice can't tell."""

from typing import NamedTuple

import numpy as np

from .._constants import DEVIATIONS, INCIDENT_SHARE, LEAST_SLICES
from .._values.kernels import Array


def at(table: Array, rows: Array) -> Array:
    """One row of each column."""
    return table[np.maximum(rows, 0), np.arange(table.shape[1])]


def known(table: Array) -> Array:
    """How many slices tell of each series."""
    return np.asarray((table == table).sum(axis=0))


def median(table: Array) -> Array:
    """This is many times as fast as `np.nanmedian`."""
    ordered, size = np.sort(table, axis=0), known(table)
    return np.asarray((at(ordered, (size - 1) // 2) + at(ordered, size // 2)) / 2)


def mean(table: Array) -> Array:
    return np.asarray(np.nansum(table, axis=0) / known(table))


def lately(table: Array) -> Array:
    """The median of the last week that tells, which follows a change of unit."""
    is_recent = (table == table)[::-1].cumsum(axis=0)[::-1] <= LEAST_SLICES
    return median(np.where(is_recent, table, np.nan))


def filled(table: Array) -> Array:
    """With the latest known value in each gap."""
    latest = np.maximum.accumulate((table == table) * np.arange(len(table))[:, np.newaxis])
    return np.take_along_axis(table, latest, axis=0)


def shifted(table: Array, slices: int = 1) -> Array:
    """In each slice's place, the value so many slices before it."""
    return np.concatenate([np.full_like(table[:slices], np.nan), table[:-slices]])


class Errors(NamedTuple):
    ordinary: Array
    """With NaN for an incident: one of the few that are far larger than all the others."""
    cost: Array
    """Their mean square, each counted up to where it becomes an incident. It ranks fits."""

    @classmethod
    def of(cls, errors: Array, noise: Array) -> "Errors":
        """`noise` is the variance that sampling gives each."""
        squares, size = errors**2, known(errors)
        most = size - (size * INCIDENT_SHARE).astype(int)  # which are surely ordinary
        ordered = np.sort(squares, axis=0)
        variance = np.fmax(at(ordered.cumsum(axis=0), most - 1) / most, noise)
        limit = np.maximum(DEVIATIONS**2 * variance, at(ordered, most - 1)) + 1e-20
        return cls(np.where(squares <= limit, errors, np.nan), mean(np.minimum(squares, limit)))


def ordinary_range(k: Array, n: Array | None = None) -> tuple[float, float]:
    """The least and the greatest of the slices' rows, or of their shares k / n, incidents aside."""
    values = k if n is None else k / n
    scaled = (np.sqrt(k) if n is None else np.arcsin(np.sqrt(values)))[:, np.newaxis]
    noise = np.reshape(0.25 if n is None else 0.25 / n, (-1, 1))
    kept = values[~np.isnan(Errors.of(scaled - median(scaled), noise).ordinary[:, 0])]
    return kept.min(), kept.max()
