"""The surprise of each row under a sample, in nats: minus the log of its probability or density."""

import math
import sys
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from . import scalars
from .axes import Axis, Categories, Edges, locate
from .binning import LabelCounts, Spec, Summary
from .column import Column, Labels, Numbers, spread, without_nulls
from .constants import HALF_ROW
from .kernels import Array, OrderStatistics
from .quantiles import float32_tolerances, grid_ranks, is_few
from .scalars import Number


class Grid(NamedTuple):
    """Fine quantile cells between `edges`: right-closed, and the first closed at both ends.

    `counts` leaves out the rows of `atoms`, the values that keep their own probability.
    """

    edges: Sequence[Number]
    counts: Sequence[int]
    atoms: Sequence[Number]
    atom_counts: Sequence[int]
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
        pooled = values.common[axis.own : len(axis.labels)]
        return Pools([count for _, count in pooled], values.distinct - len(axis.labels))
    if grid and isinstance(values, OrderStatistics) and isinstance(axis, Edges):
        atoms = values.values if spec is None and is_few(values) else axis.own
        return _fit_grid(values, atoms, whole=summary.whole)
    return None


def _fit_grid(order: OrderStatistics, common: Collection[Number], *, whole: bool) -> Grid:
    rows = dict(zip(order.values, map(int.__sub__, order.upto, order.below), strict=True))
    upto = dict(zip(order.values, order.upto, strict=True))
    edges = sorted({order.at(rank) for rank in grid_ranks(order.size)}) if order.size else []
    atoms = {value: rows[value] for value in sorted(edges if len(edges) == 1 else common)}
    if sum(atoms.values()) == order.size:
        edges = []

    totals = [0] + [
        upto[edge] - sum(count for value, count in atoms.items() if value <= edge)
        for edge in edges[1:]
    ]
    atoms = {-math.inf: order.negative_infinities, **atoms, math.inf: order.positive_infinities}
    atoms = {value: count for value, count in atoms.items() if count}
    counts = [after - before for before, after in pairwise(totals)]
    return Grid(edges, counts, list(atoms), list(atoms.values()), whole)


def surprise(column: Column, axis: Axis, counts: Array, density: Density, *, exact: bool) -> Array:
    """Each entry's surprise under a reference with these counts, which may be probabilities."""
    present = column.is_present()
    if isinstance(axis, Categories) and isinstance(density, Pools):
        logs, lent = _of_labels(axis.as_labels(column), axis, counts, density, exact)
        logs = logs[present]
    elif isinstance(axis, Edges) and isinstance(density, Grid):
        logs, lent = _of_numbers(without_nulls(axis.numbers(column)), density)
        # After an update, the grid still has the rows that the history began with.
        rows = max(counts[: axis.missing].sum(), HALF_ROW)
        logs += math.log(rows / (sum(density.counts) + sum(density.atom_counts)))
    else:  # edges as given: a value is known only by its bin
        index = axis.index(column)[present]
        filled = counts.astype(np.float64)
        empty = (np.bincount(index, minlength=len(axis)) > 0) & (counts == 0) & (not exact)
        filled[empty] = HALF_ROW
        logs, lent = _log(filled)[index], HALF_ROW * int(empty.sum())

    nulls = counts[axis.missing]
    if not nulls and not exact and not present.all():
        nulls = HALF_ROW
        lent += HALF_ROW
    # What was lent to unseen values is added to the total, so that it all still sums to 1.
    return math.log(counts.sum() + lent) - spread(logs, present, float(_log(nulls)))


def _log(weights: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(weights))


def _of_labels(
    column: Labels, axis: Categories, counts: Array, pools: Pools, exact: bool
) -> tuple[Array, float]:
    """The log of the rows that each entry's label holds, and the rows lent to unseen ones."""
    places = axis.places(column.labels)
    others = int(np.count_nonzero(places < 0))
    each = lent = 0.0
    if pooled := counts[axis.rest : axis.missing].sum():
        each = pooled / max(pools.rare_labels, others)
    elif others and not exact:
        each, lent = HALF_ROW / others, HALF_ROW
    logs = _log(np.array([*counts[: axis.own], *pools.counts, each]))
    return column.spread(logs[places], np.nan), lent


def _of_numbers(numbers: Numbers, grid: Grid) -> tuple[Array, float]:
    """The log of the rows at each value, or of the rows per unit there; and the rows lent."""
    atoms = dict(zip(grid.atoms, grid.atom_counts, strict=True))
    finite = [value for value in atoms if math.isfinite(value)]
    cells = Edges(numbers.kind, finite, finite, tolerances=float32_tolerances(finite, numbers.kind))
    held = np.zeros(len(cells))
    held[cells.own_bins()] = [atoms[value] for value in finite]
    weights = held[cells.index(numbers)]
    for infinity in atoms.keys() - finite:
        weights[numbers.array == infinity] = atoms[infinity]

    logs, between = _log(weights), weights == 0
    if not between.any():
        return logs, 0.0
    others = numbers.take(between)
    if grid.edges:
        logs[between], lent = _density(others, grid)
        return logs, lent
    # All of the reference is atoms: another value is an unseen label, less likely further out.
    low, high = (finite[0], finite[-1]) if finite else (0, 0)
    decay = _decay(others, low, high, _log_width(low, high) if high > low else 0.0)
    logs[between] = math.log(HALF_ROW / len(np.unique(others.array))) + decay
    return logs, HALF_ROW


def _density(numbers: Numbers, grid: Grid) -> tuple[Array, float]:
    edges = list(grid.edges)
    places = locate(numbers, [(edges[0], True), *((edge, False) for edge in edges[1:])])
    first = edges[0] - 1 if grid.whole else edges[0]  # the first cell holds its lower edge too
    widths = [_log_width(low, high) for low, high in pairwise([first, *edges[1:]])]
    # A tail holds half a row, over the width of the cell beside it, and falls from there.
    counts = np.array([0, *grid.counts, 0], dtype=np.float64)
    lent = (np.bincount(places, minlength=len(counts)) > 0) & (counts == 0)
    counts[lent] = HALF_ROW
    log_widths = np.array([widths[0], *widths, widths[-1]])[places]
    logs = _log(counts)[places] - log_widths
    outside = (places == 0) | (places == len(counts) - 1)
    logs[outside] += _decay(numbers.take(outside), edges[0], edges[-1], log_widths[outside])
    return logs + math.log(scalars.unit(numbers.kind)), HALF_ROW * int(lent.sum())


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
