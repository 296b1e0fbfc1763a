"""How far out a value lies in its column: free of units, and growing with the distance.

Here a value's surprise is about -log of the share of the reference that is as strange.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Axis, Categories, Edges
from .._bins.density import Density, Grid, Pools, label_rows
from .._bins.distribution import Distribution, real_numbers
from .._bins.support import Support
from .._constants import CROWD, FEW, HALF_ROW, TAIL_POWER
from .._values.column import Column, floats_or_nan
from .._values.kernels import Array
from .surprise import EVERY_ENTRY, Entries

_TAIL_SHARE = 0.01  # of the rows lie beyond each end of the usual range...
_TAIL_ROWS = 3  # ...but no fewer than these, so that an outlier can't be that end itself
_FARTHEST = 1e300  # in scales. It gives an infinite value a finite surprise.
_FAR = 1.0  # nats of remoteness. A value within them can say what its partner should be.
_LEAST_SAMPLE = 1000  # entries, which cost no more to score than the calls into numpy do


class Tails:
    """The two tails of a reference of numbers, from its grid, which must have a finite value.

    A tail is taken to fall by a nat over `least_scale`, at the steepest.
    """

    def __init__(self, grid: Grid, least_scale: float) -> None:
        # The CDF, in rows: linear within each cell, with a step at each atom.
        atoms = grid.finite_atoms()
        points = sorted({*grid.edges, *atoms})
        self._points = np.array(points, dtype=float)
        self._in_atoms = np.cumsum([0, *(atoms.get(point, 0) for point in points)])
        self._in_cells = np.interp(self._points, grid.edges or [0], np.cumsum([0, *grid.counts]))
        self._total = self._in_cells[-1] + self._in_atoms[-1]
        self._are_codes = not grid.edges

        # An outer cell may end at the outlier itself, so a tail starts inside of it.
        outer_rows = np.maximum(np.take(grid.counts or [0], [0, -1]), _TAIL_ROWS)
        shares = np.clip(outer_rows / self._total, _TAIL_SHARE, 0.5)
        ends = self._ends(*shares)
        self.low, self.high = ends.tolist()
        """The usual range: the 1% and 99% points, or inner ones in a small reference."""

        # A scale is the distance over which a tail falls by a nat, measured against a wider tail.
        # Where ties make it 0, any width does.
        wider = np.minimum(10 * shares, (1 + shares) / 2)
        scales = abs(ends - self._ends(*wider)) / np.log(wider / shares)
        scales[scales == 0] = self.high - self.low or np.ptp(self._points) or abs(self.low) or 1
        self._low_scale, self._high_scale = np.maximum(scales, least_scale)

        # In a reference of a few rows, the low end of the usual range can lie past the median.
        self.rises_outward = not self._are_codes and self._at_least(self.low) >= self._total / 2
        """Whether a value between two others is never stranger than both."""

    def _at_most(self, x: Array) -> Array:
        in_cells = np.interp(x, self._points, self._in_cells)
        return np.asarray(in_cells + self._in_atoms[self._points.searchsorted(x, "right")])

    def _at_least(self, x: Array) -> Array:
        return np.asarray(self._total - self._at_most(np.nextafter(x, -np.inf)))

    def _ends(self, share_below: float, share_above: float) -> Array:
        ranks = self._total * np.array([share_below, 1 - share_above])
        if not self._in_atoms[-1]:
            return np.asarray(np.interp(ranks, self._in_cells, self._points))
        places = self._at_most(self._points).searchsorted(ranks - 1e-6)  # less rounding error
        return np.asarray(self._points.take(places, mode="clip"))

    def surprise(self, x: Array) -> Array:
        """-log of each value's two-sided tail probability, plus its remoteness."""
        rows_as_far_out = np.maximum(2 * np.minimum(self._at_most(x), self._at_least(x)), 1)
        if self._are_codes:  # then a new one is strange wherever it lies
            is_known = np.isin(x.astype(np.float32), self._points.astype(np.float32))
            rows_as_far_out[~is_known] = HALF_ROW
        return np.asarray(np.log(self._total / rows_as_far_out).clip(0) + self.remoteness(x))

    def remoteness(self, x: Array) -> Array:
        """The surprise that each value's distance beyond the usual range adds."""
        nats = np.zeros(len(x))
        for is_beyond, end, scale, rows_beyond in (
            (x < self.low, self.low, self._low_scale, self._at_most),
            (x > self.high, self.high, self._high_scale, self._at_least),
        ):
            values = x[is_beyond]
            distance = np.fmin(abs(values - end) / scale, _FARTHEST)
            # Many rows that lie at least half as far out make a value less of an outlier.
            company = rows_beyond(end / 2 + values / 2) / CROWD
            nats[is_beyond] = TAIL_POWER * np.log1p(distance / TAIL_POWER) / (1 + company**2)
        return nats


class Scores(NamedTuple):
    """The surprise of a column's entries, worked out only for those that are asked for."""

    values: Callable[[Entries], Array]
    """Of some entries: codes, or floats with NaN for a null."""
    score: Callable[[Array], Array]
    """From those to their surprise."""
    tails: Tails | None = None

    def surprise(self, entries: Array) -> Array:
        return self.score(self.values(entries))

    def is_far(self, entries: Entries) -> Array | bool:
        return self.tails is not None and self.tails.remoteness(self.values(entries)) >= _FAR

    def strangest(self, n: int) -> tuple[Array, Array]:
        """Exactly the top n entries, and of equals the earliest; and their surprise."""
        x = self.values(EVERY_ENTRY)
        suspects = self._suspects(x, n)
        surprise = self.score(x[suspects])
        best = np.argsort(-surprise, kind="stable")[:n]
        return suspects[best], surprise[best]

    def _suspects(self, x: Array, n: int) -> Array:
        """The entries that are as strange as the nth of a sample, and few others."""
        # About n x stride entries beat the sample's nth, so this stride balances the two.
        stride = len(x) // max(math.isqrt(n * len(x)), _LEAST_SAMPLE)
        if stride < 2:
            return np.arange(len(x))
        sample = x[::stride]
        in_sample = self.score(sample)
        cutoff = np.sort(in_sample)[-n]
        if not (self.tails and self.tails.rises_outward):
            return np.flatnonzero(self.score(x) >= cutoff)
        # Whatever lies between two tame values is tame too, and needn't be scored.
        tame = sample[(in_sample < cutoff) & ~np.isnan(sample)]
        is_tame = (x >= tame.min(initial=np.inf)) & (x <= tame.max(initial=-np.inf))
        return np.flatnonzero(~is_tame)


def score_column(column: Column, axis: Axis, counts: Array, density: Density) -> Scores:
    """Under a reference's `counts`: rows or, of a distribution or a table, probabilities."""
    total = counts.sum()
    is_exact = total <= 1.5 and isinstance(axis, Support | Categories)
    unseen_rows = 0.0 if is_exact else HALF_ROW
    null_surprise = np.log(total / (counts[axis.missing] or unseen_rows))

    def floats(entries: Entries) -> Array:
        return floats_or_nan(numbers.take(entries))

    if isinstance(axis, Edges) and isinstance(density, Grid):
        numbers = axis.numbers(column)
        return score_numbers(floats, density, null_surprise)
    if isinstance(axis, Support):
        numbers = real_numbers(column)
        rarity = partial(_distribution_rarity, axis.distribution)
        return Scores(floats, partial(_each_once, rarity, null_surprise))

    rows = counts[: axis.missing]
    if not rows.any():  # after only nulls, every value is new
        codes = np.where(column.is_present(), 0, -1)
        surprise = np.log([total / unseen_rows])
    elif isinstance(axis, Categories) and isinstance(density, Pools):
        # In a column of IDs every label is rare, and so none is strange.
        labels = axis.as_labels(column)
        codes = labels.codes
        by_label = label_rows(axis, counts, density, unseen_rows)
        masses = np.append(by_label[:-1], rows[axis.rest :].sum())
        surprise = _rarity(by_label, masses)[axis.places(labels.labels)]
    else:
        codes = axis.index(column)
        surprise = _rarity(rows, rows, unseen_rows)
    return Scores(codes.__getitem__, np.append(surprise, null_surprise).take)


def score_numbers(
    floats: Callable[[Entries], Array], grid: Grid, null_surprise: float, least_scale: float = 0
) -> Scores:
    if not (grid.edges or grid.finite_atoms()):  # infinities alone have no tails
        return Scores(floats, partial(_each_once, np.zeros_like, null_surprise))
    tails = Tails(grid, least_scale)
    return Scores(floats, partial(_each_once, tails.surprise, null_surprise), tails)


def _each_once(score: Callable[[Array], Array], null_surprise: float, x: Array) -> Array:
    """However often a value comes, it is scored only once."""
    codes, distinct = pd.factorize(x, size_hint=FEW)
    return np.append(score(distinct), null_surprise).take(codes)  # a null's -1 takes the last


def _distribution_rarity(model: Distribution, x: Array) -> Array:
    """-log of each value's two-sided tail probability."""
    infinity = np.full(len(x), np.inf)
    tail = np.minimum(model.mass(-infinity, x), model.mass(np.nextafter(x, -np.inf), infinity))
    # Far out the tail underflows, and the density's ratio to the median's goes on.
    at_median = model.surprise(model.quantiles([0.5]))
    return np.asarray(np.fmax(-np.log(np.minimum(2 * tail, 1)), model.surprise(x) - at_median))


def _rarity(rows: Array, masses: Array, least_rows: float = 0) -> Array:
    """For values with so many rows, -log of the share of the `masses` that is at most as common."""
    order = rows.argsort()
    mass_upto = np.append(0, masses[order].cumsum())
    filled = np.maximum(rows, least_rows)
    rarer = mass_upto[rows[order].searchsorted(filled, "right")]
    return np.asarray(np.log(masses.sum() / np.maximum(rarer, filled)))
