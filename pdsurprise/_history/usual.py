"""A signal's values in a history's slices, and which of them were ordinary.

Each signal is put on a scale where its noise is even. Slices then differ by sampling and by
something more, and a batch may differ from them by that and by its own sampling.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._constants import DEVIATIONS, INCIDENT, INCIDENT_SHARE, WIDEST
from .._values.kernels import Array


class Past(NamedTuple):
    """Some series of signals by slice, with NaN where a slice has no rows to tell."""

    values: Array
    scaled: Array
    noise: Array
    """The variance that sampling gives each scaled value."""
    rows: Array
    segments: Array
    """For each series, how many segments are judged beside it."""

    @classmethod
    def side_by_side(cls, parts: Sequence["Past"]) -> "Past":
        return cls._make(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True))


def at(table: Array, rows: Array) -> Array:
    """One row of each column."""
    return np.asarray(table[np.maximum(rows, 0), np.arange(table.shape[1])])


def median(table: Array) -> Array:
    """Of each column, without its NaNs. This is many times as fast as `np.nanmedian`."""
    ordered = np.sort(table, axis=0)
    last = np.maximum((table == table).sum(axis=0) - 1, 0)
    columns = np.arange(table.shape[1])
    return np.asarray((ordered[last // 2, columns] + ordered[(last + 1) // 2, columns]) / 2)


def mean(table: Array, chosen: Array) -> Array:
    return np.asarray(np.where(chosen, table, 0).sum(axis=0) / np.maximum(chosen.sum(axis=0), 1))


class Errors(NamedTuple):
    is_ordinary: Array
    """An incident is one of the few that are far larger than all the others."""
    variance: Array
    """The mean square of the ordinary ones."""
    cost: Array
    """That of them all, each counted up to where it becomes an incident. It ranks fits."""


def weigh(errors: Array, noise: Array, deviations: Array | float) -> Errors:
    """`deviations` are those at which each series raises an alarm."""
    squares = errors**2
    known = ~np.isnan(squares)
    slices = known.sum(axis=0)
    surely_ordinary = np.maximum(slices - (slices * INCIDENT_SHARE).astype(int), 1)
    ordered = np.sort(squares, axis=0)
    variance = at(ordered.cumsum(axis=0), surely_ordinary - 1) / surely_ordinary
    variance = np.fmax(variance, noise)
    limit = np.maximum((INCIDENT * deviations) ** 2 * variance, at(ordered, surely_ordinary - 1))
    is_ordinary = squares <= limit + 1e-20
    return Errors(
        is_ordinary,
        np.minimum(mean(squares, is_ordinary), WIDEST * mean(variance, known)),
        mean(np.minimum(squares, limit), known),
    )


def share_noise(share: Array, rows: Array) -> Array:
    """The variance of arcsin sqrt(share): a quarter for each row, or less if hardly any is due."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.minimum(0.25 / rows, np.minimum(share, 1 - share)))


def amount_noise(amount: Array, error: Array, unit: Array) -> Array:
    """The variance of asinh(amount / unit), given the amount's standard error."""
    return np.asarray(error**2 / (amount**2 + unit**2))


def ordinary_range(k: Array, n: Array | None = None) -> tuple[float, float]:
    """The least and the greatest of the slices' rows, or of their shares k / n, incidents aside."""
    values = k if n is None else k / n
    x = (np.log(k) if n is None else np.arcsin(np.sqrt(values)))[:, np.newaxis]
    noise = 1 / k if n is None else share_noise(k.sum() / n.sum(), n)
    kept = values[weigh(x - median(x), noise[:, np.newaxis], DEVIATIONS).is_ordinary[:, 0]]
    return kept.min(), kept.max()
