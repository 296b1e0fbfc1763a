"""The surprise of each row under a sample, in nats: minus the log of its probability or density."""

import math
import sys
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._values import scalars
from .._values.column import Column, Numbers, spread, without_nulls
from .._values.kernels import Array, OrderStatistics
from .._values.scalars import Number
from .axes import Axis, Categories, Edges, locate
from .binning import LabelCounts, Spec, Summary
from .quantiles import float32_tolerances, grid_ranks, is_few


class Grid(NamedTuple):
    """Fine quantile cells between `edges`: right-closed, and the first closed at both ends.

    `counts` leaves out the rows of `atoms`, the values that keep their own probability.
    """

    edges: Sequence[Number]
    counts: Sequence[float]
    atoms: Sequence[Number]
    atom_counts: Sequence[float]
    whole: bool


class Pools(NamedTuple):
    """The rows of each kept label that has no bin of its own, and how many labels weren't kept."""

    counts: Sequence[float]
    rare_labels: int


Density = Grid | Pools | None
"""What the surprise of a value needs to know beyond the count of its bin."""


def fit_density(summary: Summary, axis: Axis, spec: Spec, *, grid: bool) -> Density:
    values = summary.values
    if isinstance(values, LabelCounts) and isinstance(axis, Categories):
        pooled = list(values.common.values())[axis.own : len(axis.labels)]
        return Pools(pooled, values.distinct - len(axis.labels))
    if grid and isinstance(values, OrderStatistics) and isinstance(axis, Edges):
        atoms = values.values if spec is None and is_few(values) else axis.own
        return _fit_grid(values, atoms, whole=summary.whole)
    return None


def _fit_grid(order: OrderStatistics, common: Collection[Number], *, whole: bool) -> Grid:
    rows = dict(zip(order.values, map(int.__sub__, order.upto, order.below), strict=True))
    upto = dict(zip(order.values, order.upto, strict=True))
    edges = (
        sorted({order.at(rank) for rank in grid_ranks(order.size, order.row)}) if order.size else []
    )
    atoms = {value: rows[value] for value in sorted(edges if len(edges) == 1 else common)}
    if sum(atoms.values()) == order.size:
        edges = []

    totals = [0] + [
        upto[edge] - sum(count for value, count in atoms.items() if value <= edge)
        for edge in edges[1:]
    ]
    atoms = {-math.inf: order.negative_infinities, **atoms, math.inf: order.positive_infinities}
    atoms = {value: count for value, count in atoms.items() if count}
    counts: list[float] = [after - before for before, after in pairwise(totals)]
    held: list[float] = list(atoms.values())
    if order.row != 1:
        counts, held = ([count / order.row for count in side] for side in (counts, held))
    return Grid(edges, counts, list(atoms), held, whole)


def surprise(column: Column, axis: Axis, counts: Array, density: Density, spare: float) -> Array:
    """Each entry's surprise: a function of the reference and its value, and of no other entry.

    What the reference never saw is taken to hold `spare` rows: none, if its counts are exact.
    """
    present = column.is_present()
    if isinstance(axis, Categories) and isinstance(density, Pools):
        labels = axis.as_labels(column)
        rows = label_rows(axis, counts, density, spare)
        logs = labels.spread(_log(rows)[axis.places(labels.labels)], np.nan)[present]
    elif isinstance(axis, Edges) and isinstance(density, Grid):
        logs = _of_numbers(without_nulls(axis.numbers(column)), density, spare)
        # After an update, the grid still has the rows that the history began with.
        held = counts[: axis.missing].sum() or spare
        logs += math.log(held / (sum(density.counts) + sum(density.atom_counts)))
    else:  # bins as given: a value is known only by its bin
        logs = _log(np.where(counts > 0, counts, spare))[axis.index(column)[present]]
    null = float(_log(counts[axis.missing] or spare))
    return math.log(counts.sum()) - spread(logs, present, null)


def _log(rows: Any) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(rows))


def label_rows(axis: Categories, counts: Array, pools: Pools, spare: float) -> Array:
    """The rows of each kept label, and last those of any other."""
    # Under weights, or after an update, the pool's rows are no longer those that were fitted.
    scale = (counts[axis.own : axis.rest].sum() or spare) / (sum(pools.counts) or 1)
    rare = counts[axis.rest : axis.missing].sum() / pools.rare_labels if pools.rare_labels else 0
    rows = np.array([*counts[: axis.own], *np.multiply(pools.counts, scale), rare])
    return np.where(rows > 0, rows, spare)


def _of_numbers(numbers: Numbers, grid: Grid, spare: float) -> Array:
    """The log of the rows at each value, or of the rows per unit there."""
    atoms = dict(zip(grid.atoms, grid.atom_counts, strict=True))
    finite = [value for value in atoms if math.isfinite(value)]
    cells = Edges(numbers.kind, finite, finite, tolerances=float32_tolerances(finite, numbers.kind))
    held = np.zeros(len(cells))
    held[cells.own_bins()] = [atoms[value] for value in finite]
    rows = held[cells.index(numbers)]
    for infinity in atoms.keys() - finite:
        rows[numbers.array == infinity] = atoms[infinity]

    logs, between = _log(rows), rows == 0
    if between.any() and grid.edges:
        logs[between] = _density(numbers.take(between), grid, spare)
    elif between.any():  # all atoms: another value is like an unseen label, less likely further out
        low, high = (finite[0], finite[-1]) if finite else (0, 0)
        width = _log_width(low, high) if high > low else 0.0
        logs[between] = math.log(spare) + _decay(numbers.take(between), low, high, width)
    return logs


def _density(numbers: Numbers, grid: Grid, spare: float) -> Array:
    edges = list(grid.edges)
    places = locate(numbers, [(edges[0], True), *((edge, False) for edge in edges[1:])])
    first = edges[0] - 1 if grid.whole else edges[0]  # the first cell holds its lower edge too
    widths = [_log_width(low, high) for low, high in pairwise([first, *edges[1:]])]
    # A tail holds the spare rows, over the width of the cell beside it, and falls from there.
    counts = np.array([spare, *(count or spare for count in grid.counts), spare])
    log_widths = np.array([widths[0], *widths, widths[-1]])[places]
    logs = _log(counts)[places] - log_widths
    outside = (places == 0) | (places == len(counts) - 1)
    logs[outside] += _decay(numbers.take(outside), edges[0], edges[-1], log_widths[outside])
    return np.asarray(logs + math.log(scalars.unit(numbers.kind)))


def _log_width(low: Number, high: Number) -> float:
    width = high - low
    return math.log(width) if width < math.inf else math.log(high / 2 - low / 2) + math.log(2)


def _decay(numbers: Numbers, low: Number, high: Number, log_width: Array | float) -> Array:
    """The log of 1 / (1 + distance / width) ** 2, for the distance beyond low to high.

    A tail this heavy sums to one width, and stays finite out to the largest float.
    """
    exact = numbers.array.dtype.kind != "f" and max(-low, high) > 2**53
    x = numbers.array.astype(object if exact else np.float64) * numbers.scale
    with np.errstate(over="ignore"):
        distance = np.maximum(np.maximum(low - x, x - high), 0).astype(np.float64)
    distance = np.minimum(distance, sys.float_info.max)
    return np.asarray(-2 * np.logaddexp(0, _log(distance) - log_width))
