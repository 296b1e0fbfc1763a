"""The surprise of each row under a sample, in nats: minus the log of its probability or density."""

import math
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from .._values import scalars
from .._values.column import Column, Numbers, spread, without_nulls
from .._values.kernels import Array
from .._values.order import OrderStatistics
from .._values.scalars import Number
from . import blur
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

    def finite_atoms(self) -> dict[Number, float]:
        """The rows of each."""
        atoms = zip(self.atoms, self.atom_counts, strict=True)
        return {value: rows for value, rows in atoms if math.isfinite(value)}


class Pools(NamedTuple):
    """The rows of each kept label that has no bin of its own, and how many labels weren't kept."""

    counts: Sequence[float]
    rare_labels: int


Density = Grid | Pools | None
"""What the surprise of a value needs to know beyond the count of its bin."""


def fit_density(summary: Summary, axis: Axis, spec: Spec, *, grid: bool) -> Density:
    values = summary.values
    if isinstance(values, LabelCounts) and isinstance(axis, Categories):
        pooled = list(values.common.values())[axis.named : len(axis.labels)]
        return Pools(pooled, values.distinct - len(axis.labels))
    if grid and isinstance(values, OrderStatistics) and isinstance(axis, Edges):
        atoms = values.values if spec is None and is_few(values) else axis.atoms
        return _fit_grid(values, atoms, whole=summary.whole, hides_ids=summary.may_hold_ids)
    return None


def _fit_grid(
    order: OrderStatistics, common: Collection[Number], *, whole: bool, hides_ids: bool
) -> Grid:
    edges = []
    if order.size:
        edges = sorted({order.at(rank) for rank in grid_ranks(order.size, order.row)})
    if len(edges) == 1:  # the one value is an atom or, if it must be hidden, the one cell
        common = edges
        edges = 2 * edges
    if hides_ids:
        common = [value for value in common if blur.is_public(value, order)]
    step_of = partial(bisect_left, order.values)
    atoms = {value: order.rows(step_of(value)) for value in sorted(common)}
    if sum(atoms.values()) == order.size:  # no rows are left for the cells
        edges = []
    totals = [
        order.upto[step_of(edge)] - sum(rows for value, rows in atoms.items() if value <= edge)
        for edge in edges[1:]
    ]

    def in_rows(units: int) -> float:
        return units if order.row == 1 else units / order.row

    counts = [in_rows(after - before) for before, after in pairwise([0, *totals])]
    if hides_ids and edges:  # cells whose ends are rounded to one place become one
        first, *ends = accumulate(blur.blurred(edges, order), max)
        cells: dict[Number, float] = defaultdict(int)
        for end, rows in zip(ends, counts, strict=True):
            cells[max(end, first + 1)] += rows
        edges = [first, *cells]
        counts = list(cells.values())

    atoms = {-math.inf: order.negative_infinities, **atoms, math.inf: order.positive_infinities}
    held = [value for value in atoms if atoms[value]]
    return Grid(edges, counts, held, [in_rows(atoms[value]) for value in held], whole)


def surprise(
    column: Column, axis: Axis, counts: Array, density: Density, unseen_rows: float
) -> Array:
    """Each entry's surprise: a function of the reference and its value, and of no other entry.

    What the reference never saw is taken to hold `unseen_rows`: none, if its counts are exact.
    """
    log_total = math.log(counts.sum())
    with np.errstate(divide="ignore", over="ignore"):
        by_bin = log_total - np.log(np.where(counts > 0, counts, unseen_rows))
        if isinstance(axis, Categories) and isinstance(density, Pools):
            labels = axis.as_labels(column)
            by_place = log_total - np.log(label_rows(axis, counts, density, unseen_rows))
            return labels.spread(by_place[axis.places(labels.labels)], by_bin[-1])
        if isinstance(axis, Edges) and isinstance(density, Grid):
            logs = _log_rows(without_nulls(axis.numbers(column)), density, unseen_rows)
            # After an update, the grid still has the rows that the history began with.
            present = counts[:-1].sum() or unseen_rows
            growth = present / (sum(density.counts) + sum(density.atom_counts))
            np.subtract(log_total - math.log(growth), logs, out=logs)
            return spread(logs, column.is_present(), by_bin[-1])
    return by_bin.take(axis.index(column))  # a value is known only by its bin


def label_rows(axis: Categories, counts: Array, pools: Pools, unseen_rows: float) -> Array:
    """The rows of each kept label, and last those of any other."""
    # Under weights, or after an update, the pool's rows are no longer those that were fitted.
    scale = (counts[axis.named : axis.rest].sum() or unseen_rows) / (sum(pools.counts) or 1)
    rare = 0  # the labels that weren't kept share their rows equally
    if pools.rare_labels:
        rare = counts[axis.rest : axis.missing].sum() / pools.rare_labels
    rows = np.array([*counts[: axis.named], *np.multiply(pools.counts, scale), rare])
    return np.where(rows > 0, rows, unseen_rows)


def _log_rows(numbers: Numbers, grid: Grid, unseen_rows: float) -> Array:
    """The log of the rows at each value that is an atom, and of the rows per unit at any other."""
    if not grid.atoms:
        return _log_density(numbers, grid, unseen_rows)
    atoms = grid.finite_atoms()
    values = list(atoms)
    axis = Edges(numbers.kind, values, values, tolerances=float32_tolerances(values, numbers.kind))
    by_bin = np.bincount(axis.atom_bins(), list(atoms.values()), len(axis))
    logs: Array = np.log(by_bin).take(axis.index(numbers))
    for value, rows in zip(grid.atoms, grid.atom_counts, strict=True):
        if math.isinf(value):
            logs[numbers.array == value] = np.log(rows)
    others = np.flatnonzero(logs == -np.inf)
    logs[others] = _log_density(numbers.take(others), grid, unseen_rows)
    return logs


def _log_density(numbers: Numbers, grid: Grid, unseen_rows: float) -> Array:
    """The log of the rows per unit at each value."""
    if not grid.edges:  # then a value is like an unseen label, and less likely further out
        low = min(grid.finite_atoms(), default=0)
        high = max(grid.finite_atoms(), default=0)
        log_width = _log_width(low, high) if high > low else 0.0
        return np.asarray(np.log(unseen_rows) + _decay(numbers, low, high, log_width))

    low, *ends = grid.edges
    cells = locate(numbers, [(low, True), *((end, False) for end in ends)])
    start = low - 1 if grid.whole else low  # the first cell holds its lower edge too
    # A tail holds the unseen rows, over the width of the cell beside it, and falls from there.
    log_widths = np.pad(list(map(_log_width, [start, *ends], ends)), 1, "edge")
    counts = [count or unseen_rows for count in (0, *grid.counts, 0)]
    by_cell = np.log(counts) - log_widths + math.log(scalars.unit(numbers.kind))

    logs: Array = by_cell.take(cells)
    in_tails = np.flatnonzero((cells == 0) | (cells > len(ends)))
    logs[in_tails] += _decay(numbers.take(in_tails), low, ends[-1], log_widths[cells[in_tails]])
    return logs


def _log_width(low: Number, high: Number) -> float:
    width = high - low
    if width < math.inf:
        return math.log(width)
    return math.log(high / 2 - low / 2) + math.log(2)  # half of it doesn't overflow


def _decay(numbers: Numbers, low: Number, high: Number, log_width: Array | float) -> Array:
    """The log of 1 / (1 + distance / width) ** 2, for the distance beyond low to high.

    A tail this heavy sums to one width, and stays finite out to the largest float.
    """
    # Floats would round integers this large, so Python's own do the subtraction.
    exact = numbers.array.dtype.kind != "f" and max(-low, high) > 2**53
    x = numbers.array.astype(object if exact else np.float64) * numbers.scale
    distance = np.maximum(low - x, x - high).astype(np.float64).clip(0, sys.float_info.max)
    return np.asarray(-2 * np.logaddexp(0, np.log(distance) - log_width))
