"""The surprise of each row under a sample, in nats: minus the log of its probability or density."""

import math
import sys
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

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
        if summary.may_hold_ids:
            return _grid_without_ids(values, atoms, whole=summary.whole)
        return _fit_grid(values, atoms, whole=summary.whole)
    return None


def _fit_grid(order: OrderStatistics, common: Collection[Number], *, whole: bool) -> Grid:
    rows = dict(zip(order.values, map(int.__sub__, order.upto, order.below), strict=True))
    edges = []
    if order.size:
        edges = sorted({order.at(rank) for rank in grid_ranks(order.size, order.row)})
    if len(edges) == 1:  # one edge makes no cell
        common = edges
    atoms = {value: rows[value] for value in sorted(common)}
    if sum(atoms.values()) == order.size:  # no rows are left for the cells
        edges = []
    counts = _cell_counts(order, edges, atoms)

    atoms = {-math.inf: order.negative_infinities, **atoms, math.inf: order.positive_infinities}
    atoms = {value: count for value, count in atoms.items() if count}
    atom_counts: list[float] = list(atoms.values())
    if order.row != 1:  # from units of weight back to rows
        counts = [count / order.row for count in counts]
        atom_counts = [count / order.row for count in atom_counts]
    return Grid(edges, counts, list(atoms), atom_counts, whole)


def _grid_without_ids(order: OrderStatistics, common: Collection[Number], *, whole: bool) -> Grid:
    grid = _fit_grid(order, [x for x in common if blur.is_public(x, order)], whole=whole)
    if hidden := [x for x in grid.atoms if math.isfinite(x) and not blur.is_public(x, order)]:
        # It is the one finite value, and becomes the one cell.
        rows = dict(zip(grid.atoms, grid.atom_counts, strict=True))
        grid = Grid(2 * hidden, [rows.pop(hidden[0])], list(rows), list(rows.values()), whole)
    if not grid.edges:
        return grid
    first, *ends = accumulate(blur.blurred(grid.edges, order), max)
    cells: dict[Number, float] = {}
    for end, rows_in_cell in zip(ends, grid.counts, strict=True):
        cells[max(end, first + 1)] = cells.get(max(end, first + 1), 0) + rows_in_cell
    return grid._replace(edges=[first, *cells], counts=list(cells.values()))


def _cell_counts(
    order: OrderStatistics, edges: Sequence[Number], atoms: Mapping[Number, int]
) -> list[float]:
    """The rows between each edge and the next, without those of the atoms."""
    upto = dict(zip(order.values, order.upto, strict=True))
    totals = [0]
    for edge in edges[1:]:
        in_atoms = sum(count for value, count in atoms.items() if value <= edge)
        totals.append(upto[edge] - in_atoms)
    return [after - before for before, after in pairwise(totals)]


def surprise(
    column: Column, axis: Axis, counts: Array, density: Density, unseen_rows: float
) -> Array:
    """Each entry's surprise: a function of the reference and its value, and of no other entry.

    What the reference never saw is taken to hold `unseen_rows`: none, if its counts are exact.
    """
    log_total = math.log(counts.sum())
    by_bin = log_total - _log(np.where(counts > 0, counts, unseen_rows))
    if isinstance(axis, Categories) and isinstance(density, Pools):
        labels = axis.as_labels(column)
        by_place = log_total - _log(label_rows(axis, counts, density, unseen_rows))
        return labels.spread(by_place[axis.places(labels.labels)], by_bin[axis.missing])
    if isinstance(axis, Edges) and isinstance(density, Grid):
        logs = _log_rows(without_nulls(axis.numbers(column)), density, unseen_rows)
        # After an update, the grid still has the rows that the history began with.
        present = counts[: axis.missing].sum() or unseen_rows
        growth = present / (sum(density.counts) + sum(density.atom_counts))
        np.subtract(log_total - math.log(growth), logs, out=logs)
        return spread(logs, column.is_present(), by_bin[axis.missing])
    return np.asarray(by_bin.take(axis.index(column)))  # a value is known only by its bin


def _log(rows: Any) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(rows))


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
    logs = _log_rows_of_atoms(numbers, grid)
    others = np.flatnonzero(logs == -np.inf)
    logs[others] = _log_density(numbers.take(others), grid, unseen_rows)
    return logs


def _log_rows_of_atoms(numbers: Numbers, grid: Grid) -> Array:
    """The log of the rows of the atom that each value matches, or -inf."""
    atoms = grid.finite_atoms()
    values = list(atoms)
    axis = Edges(numbers.kind, values, values, tolerances=float32_tolerances(values, numbers.kind))
    by_bin = np.zeros(len(axis))
    by_bin[axis.atom_bins()] = list(atoms.values())
    logs: Array = _log(by_bin).take(axis.index(numbers))
    for value, rows in zip(grid.atoms, grid.atom_counts, strict=True):
        if math.isinf(value):
            logs[numbers.array == value] = _log(rows)
    return logs


def _log_density(numbers: Numbers, grid: Grid, unseen_rows: float) -> Array:
    """The log of the rows per unit at each value."""
    if not grid.edges:
        return _log_density_without_cells(numbers, grid, unseen_rows)
    low, *upper_edges = grid.edges
    cells = locate(numbers, [(low, True), *((edge, False) for edge in upper_edges)])
    start = low - 1 if grid.whole else low  # the first cell holds its lower edge too
    inner_widths = [_log_width(*ends) for ends in pairwise([start, *upper_edges])]
    # A tail holds the unseen rows, over the width of the cell beside it, and falls from there.
    log_widths = np.array([inner_widths[0], *inner_widths, inner_widths[-1]])
    counts = np.array([unseen_rows, *(count or unseen_rows for count in grid.counts), unseen_rows])
    by_cell = _log(counts) - log_widths + math.log(scalars.unit(numbers.kind))

    logs: Array = by_cell.take(cells)
    in_tails = np.flatnonzero((cells == 0) | (cells == len(counts) - 1))
    high = upper_edges[-1]
    logs[in_tails] += _decay(numbers.take(in_tails), low, high, log_widths[cells[in_tails]])
    return logs


def _log_density_without_cells(numbers: Numbers, grid: Grid, unseen_rows: float) -> Array:
    """Where all rows are atoms, another value is like an unseen label, less likely further out."""
    low = min(grid.finite_atoms(), default=0)
    high = max(grid.finite_atoms(), default=0)
    log_width = _log_width(low, high) if high > low else 0.0
    return np.asarray(_log(unseen_rows) + _decay(numbers, low, high, log_width))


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
    with np.errstate(over="ignore"):
        distance = np.maximum(np.maximum(low - x, x - high), 0).astype(np.float64)
    distance = np.minimum(distance, sys.float_info.max)
    return np.asarray(-2 * np.logaddexp(0, _log(distance) - log_width))
