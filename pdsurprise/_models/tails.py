"""How far out a value lies in its column: free of units, and growing with the distance."""

import math
from typing import NamedTuple

import numpy as np

from .._bins.axes import Axis, Categories, Edges
from .._bins.density import Density, Grid, Pools, label_rows
from .._bins.distribution import real_numbers
from .._bins.support import Support
from .._constants import CROWD, HALF_ROW, TAIL_POWER
from .._values.column import Column, spread, without_nulls
from .._values.kernels import Array


class Tails(NamedTuple):
    surprise: Array
    """For each entry, about -log of the share of the reference that is as strange."""
    beyond: Array
    """The part of that which its distance adds."""
    usual: tuple[float, float] | None = None
    """For numbers, the 1% and 99% points, or inner ones in a small reference."""


def tails(
    column: Column, axis: Axis, counts: Array, density: Density, least_scale: float = 0
) -> Tails:
    """`counts` are rows, and of a distribution or a table, probabilities.

    A tail of numbers is taken to fall by a nat over `least_scale`, at the steepest.
    """
    present, total = column.is_present(), counts.sum()
    spare = HALF_ROW if total > 1.5 or not isinstance(axis, Support | Categories) else 0.0
    beyond, usual = np.zeros(int(present.sum())), None
    with np.errstate(all="ignore"):  # shares may be 0, and distances beyond the largest float
        if isinstance(axis, Support):
            x, model = without_nulls(real_numbers(column)).array.astype(float), axis.distribution
            ends = np.full(len(x), np.inf)
            tail = np.minimum(model.mass(-ends, x), model.mass(np.nextafter(x, -np.inf), ends))
            # Far out the tail underflows, and the density's ratio to the median's goes on.
            middle = model.surprise(model.quantiles(np.array([0.5])))
            rows = np.maximum(-np.log(np.minimum(2 * tail, 1)), model.surprise(x) - middle)
        elif isinstance(axis, Edges) and isinstance(density, Grid):
            numbers = without_nulls(axis.numbers(column))
            x = numbers.array.astype(float) * numbers.scale
            rows, beyond, usual = _of_numbers(x, density, least_scale)
        else:
            rows = _of_labels(column, axis, counts, density, spare)[present]
        null = np.log(total / (counts[axis.missing] or spare))
    return Tails(spread(rows + beyond, present, null), spread(beyond, present, 0), usual)


def _rarity(sizes: Array, masses: Array, found: Array) -> Array:
    """-log of the share of the `masses` whose values are at most as common as those `found`."""
    order = sizes.argsort()
    rarer = np.append(0, masses[order].cumsum())[sizes[order].searchsorted(found, "right")]
    return np.asarray(np.log(masses.sum() / np.maximum(rarer, found)))


def _of_labels(column: Column, axis: Axis, counts: Array, density: Density, spare: float) -> Array:
    """In a column of IDs every label is rare, and so none is strange."""
    if not counts[: axis.missing].any():
        return np.full(len(column), math.log(counts.sum() / spare))
    if isinstance(axis, Categories) and isinstance(density, Pools):
        labels, sizes = axis.as_labels(column), label_rows(axis, counts, density, spare)
        masses = np.append(sizes[:-1], counts[axis.rest : axis.missing].sum())
        return labels.spread(_rarity(sizes, masses, sizes)[axis.places(labels.labels)], 0)
    held = counts[: axis.missing]
    return np.append(_rarity(held, held, np.maximum(held, spare)), 0)[axis.index(column)]


def _of_numbers(
    x: Array, grid: Grid, least_scale: float
) -> tuple[Array, Array, tuple[float, float] | None]:
    atoms = {
        a: count for a, count in zip(grid.atoms, grid.atom_counts, strict=True) if math.isfinite(a)
    }
    points = np.array(sorted({*grid.edges, *atoms}), dtype=float)
    if not len(points):
        return np.zeros(len(x)), np.zeros(len(x)), None
    held = np.zeros(len(points))
    held[points.searchsorted(np.array(list(atoms), dtype=float))] = list(atoms.values())
    smooth = np.zeros(len(points))
    if grid.edges:
        smooth = np.interp(points, np.array(grid.edges, dtype=float), np.cumsum([0, *grid.counts]))
    total = smooth[-1] + held.sum()

    def at_most(values: Array) -> Array:
        return np.asarray(
            np.interp(values, points, smooth)
            + np.append(0, held.cumsum())[points.searchsorted(values, "right")]
        )

    def at_least(values: Array) -> Array:
        return np.asarray(total - at_most(np.nextafter(values, -np.inf)))

    def point(share: float) -> float:
        rank = share * total
        if not atoms:
            return float(np.interp(rank, smooth, points))
        return float(points[min(at_most(points).searchsorted(rank - 1e-6), len(points) - 1)])

    rows = np.log(total / np.clip(2 * np.minimum(at_most(x), at_least(x)), 1, None)).clip(0)
    if not grid.edges:  # among a few codes, a rare one is strange wherever it lies
        found = np.where(
            np.isin(x.astype(np.float32), points.astype(np.float32)), 0, np.log(total / HALF_ROW)
        )
        rows = np.maximum(rows, found)
    beyond = np.zeros(len(x))
    # An outer cell may end at the outlier itself, so a tail starts inside of it.
    cells = (grid.counts[0], grid.counts[-1]) if grid.edges else (0, 0)
    shares = [min(max(0.01, max(cell, 3) / total), 0.5) for cell in cells]
    ends = point(shares[0]), point(1 - shares[1])
    for end, outer, sign, crowd in zip(ends, shares, (-1, 1), (at_most, at_least), strict=True):
        inner = min(10 * outer, (1 + outer) / 2)
        scale = (
            abs(end - point(inner if sign < 0 else 1 - inner)) / math.log(inner / outer)
            or ends[1] - ends[0]
            or points[-1] - points[0]
            or abs(end)
            or 1
        )
        far = sign * (x - end) > 0
        distance = np.fmin(abs(x[far] - end) / max(scale, least_scale), 1e300)
        company = crowd(end / 2 + x[far] / 2) / CROWD
        beyond[far] = TAIL_POWER * np.log1p(distance / TAIL_POWER) / (1 + company**2)
    return rows, beyond, ends
