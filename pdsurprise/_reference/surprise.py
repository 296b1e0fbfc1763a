"""The surprise of each row, in nats: minus the log of its probability or density."""

import math
import sys
from itertools import pairwise

import numpy as np

from .._arrays.kernels import Array
from .._arrays.measures import HALF_ROW
from .._bins.grid import Grid
from .._bins.labels import LabelBins
from .._bins.numbers import NumberBins, is_loose, locate
from .._values import scalars
from .._values.scalars import Number
from .._values.values import Labels, Numbers, Values, is_numeric
from .distribution import real_numbers
from .model import Model
from .sample import Pools, Sample, Spec, fit_sample, wants_numbers


def own_surprise(values: Values, spec: Spec) -> Array:
    """Each row's surprise under the data's own distribution. The values must know their rows."""
    binned = values.example() is not None
    binned = binned and wants_numbers(values.kind, spec, numeric=is_numeric(values))
    if binned and (isinstance(spec, tuple) or not values.as_numbers().is_whole()):
        return surprise(values, fit_sample(values, spec, detail=True))
    labels = values.as_labels()
    logs = -np.log(np.append(labels.counts, labels.nulls or 1) / (labels.rows or 1))
    return labels.expand(logs[:-1], logs[-1]) + 0.0  # adding 0 turns -0.0 into 0.0


def surprise(values: Values, reference: Sample | Model) -> Array:
    """Each row's surprise under a reference. The values must know their rows."""
    if isinstance(reference, Model):
        present = real_numbers(values).present()
        return values.expand(reference.distribution.surprise(present), np.inf)

    bins, detail = reference.bins, reference.detail
    if isinstance(bins, LabelBins):
        assert isinstance(detail, Pools)
        values = bins.as_labels(values)
        logs, added = _of_labels(values, bins, reference, detail)
    elif isinstance(bins, NumberBins) and isinstance(detail, Grid):
        logs, added = _of_numbers(bins.numbers(values), bins, detail)
    elif isinstance(bins, NumberBins):  # edges as given: a value is known only by its bin
        numbers = bins.numbers(values)
        logs, added = _of_bins(locate(numbers.present(), bins.cuts, numbers.scale), reference)
    else:
        bins.count(values)  # for its check of the kind
        items = len(values.labels) if isinstance(values, Labels) else len(values.present())
        logs, added = _of_bins(np.zeros(items, dtype=np.intp), reference)

    nulls = reference.counts[-1]
    rows = values.expand(logs, np.nan)
    is_null = np.isnan(rows)
    if not nulls and not reference.exact and is_null.any():
        nulls = HALF_ROW
        added += HALF_ROW
    rows[is_null] = math.log(nulls) if nulls else -math.inf
    # What was lent to unseen values is added to the total, so that it all still sums to 1.
    return np.asarray(math.log(sum(reference.counts) + added) - rows)


def _log(weights: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(weights))


def _of_bins(places: Array, reference: Sample) -> tuple[Array, float]:
    """The log of the rows that each value's bin holds, and the rows lent to empty bins."""
    counts = np.array(reference.counts, dtype=np.float64)
    lent = (np.bincount(places, minlength=len(counts)) > 0) & (counts == 0) & (not reference.exact)
    counts[lent] = HALF_ROW
    return _log(counts)[places], HALF_ROW * int(lent.sum())


def _of_labels(
    values: Labels, bins: LabelBins, reference: Sample, pools: Pools
) -> tuple[Array, float]:
    """The log of the rows that each label holds, and the rows lent to unseen ones."""
    places = bins.places(values.labels)
    others = int(np.count_nonzero(places < 0))
    pooled = sum(reference.counts[bins.rest : -1])
    each = added = 0.0
    if pooled:
        each = pooled / max(pools.rare_labels, others)
    elif others and not reference.exact:
        unseen = reference.side().unseen
        added = min(unseen[1] if unseen else HALF_ROW, others)
        each = added / others
    return _log(np.array([*reference.counts[: bins.own], *pools.counts, each]))[places], added


def _of_numbers(numbers: Numbers, bins: NumberBins, grid: Grid) -> tuple[Array, float]:
    """The log of the rows at each value, or of the rows per unit there; and the rows lent."""
    present, scale = numbers.present(), numbers.scale
    atoms = dict(zip(grid.atoms, grid.atom_counts, strict=True))
    finite = [value for value in atoms if math.isfinite(value)]
    cells = NumberBins(
        bins.kind, finite, set(finite), {x for x in finite if is_loose(x, bins.kind)}
    )
    held = np.zeros(len(cells))
    held[cells.own_bins()] = [atoms[value] for value in finite]
    weights = held[locate(present, cells.cuts, scale)]
    for infinity in atoms.keys() - finite:
        weights[present == infinity] = atoms[infinity]

    logs, loose = _log(weights), weights == 0
    if not loose.any():
        return logs, 0.0
    if grid.edges:
        logs[loose], added = _density(present[loose], scale, grid, bins.kind)
        return logs, added
    # All of the reference is atoms: another value is an unseen label, less likely further out.
    low, high = (finite[0], finite[-1]) if finite else (0, 0)
    others = present[loose]
    decay = _decay(others, scale, low, high, _log_width(low, high) if high > low else 0.0)
    logs[loose] = math.log(HALF_ROW / len(np.unique(others))) + decay
    return logs, HALF_ROW


def _density(present: Array, scale: int, grid: Grid, kind: str) -> tuple[Array, float]:
    edges = list(grid.edges)
    cuts = [(edges[0], True), *((edge, False) for edge in edges[1:])]
    places = locate(present, cuts, scale)
    first = edges[0] - 1 if grid.whole else edges[0]  # the first cell holds its lower edge too
    widths = [_log_width(low, high) for low, high in pairwise([first, *edges[1:]])]
    # A tail holds half a row, over the width of the cell beside it, and falls from there.
    counts = np.array([0, *grid.counts, 0], dtype=np.float64)
    lent = (np.bincount(places, minlength=len(counts)) > 0) & (counts == 0)
    counts[lent] = HALF_ROW
    log_widths = np.array([widths[0], *widths, widths[-1]])[places]
    logs = _log(counts)[places] - log_widths
    outside = (places == 0) | (places == len(counts) - 1)
    logs[outside] += _decay(present[outside], scale, edges[0], edges[-1], log_widths[outside])
    return logs + math.log(scalars.unit(kind)), HALF_ROW * int(lent.sum())


def _log_width(low: Number, high: Number) -> float:
    width = high - low
    return math.log(width) if width < math.inf else math.log(high / 2 - low / 2) + math.log(2)


def _decay(
    present: Array, scale: int, low: Number, high: Number, log_width: Array | float
) -> Array:
    """The log of 1 / (1 + distance / width) ** 2, for the distance beyond low to high.

    A tail this heavy sums to one width, and stays finite out to the largest float.
    """
    exact = present.dtype.kind != "f" and max(-low, high) > 2**53
    x = present.astype(object if exact else np.float64) * scale
    with np.errstate(over="ignore"):
        distance = np.maximum(np.maximum(low - x, x - high), 0).astype(np.float64)
    distance = np.minimum(distance, sys.float_info.max)
    return np.asarray(-2 * np.logaddexp(0, _log(distance) - log_width))
