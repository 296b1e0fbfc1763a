"""A distribution as probabilities on an axis."""

import math
from typing import Any

import numpy as np

from .._constants import (
    BINS,
    CODES,
    FAR_TAIL,
    FEW,
    FLOAT32,
    ROUNDED_ROWS,
    ROUNDED_STEPS,
    ROWS_A_VALUE,
)
from .._values import scalars
from .._values.column import Column
from .._values.kernels import Array
from .._values.scalars import NUMBER
from .axes import MISSING, Axis, Edges, Key, Role
from .binning import Spec
from .distribution import TINY, Distribution, real_numbers
from .histogram import BySegment, Histogram, Keys, stack
from .listed import Listed, Listing
from .measures import Pair
from .quantiles import given_edges

_FEW_UNSEEN_ROWS = 3
_STEPS = 4  # powers of ten to which data may be rounded: finer ones move no score


class Support(Axis):
    """A distribution's quantile and far bins, then one of impossible values."""

    kind = NUMBER

    def __init__(self, distribution: Distribution, spec: Spec = None) -> None:
        if spec == "values" and not distribution.discrete:
            raise ValueError(
                "bins='values' needs a discrete distribution: a continuous one gives each value "
                "a probability of 0. Pass a number of bins, or edges."
            )
        self.distribution = distribution
        self._each_value = spec == "values"
        self.edges: Edges | Listed
        if isinstance(spec, Listing):
            self.edges = Listed(spec)
            self.edges.require_kind(NUMBER)
        elif isinstance(spec, tuple):
            self.edges = given_edges(spec, NUMBER, None)
        else:
            self.edges = _quantile_bins(distribution, spec if isinstance(spec, int) else BINS)
        self.impossible = self.edges.missing
        self.far = isinstance(self.edges, Edges) and self.edges.far
        if distribution.discrete and spec in (None, "values"):
            self.unnamed = np.arange(len(self)) < self.missing
        self.shares = np.append(distribution.shares(self.edges), 0.0)
        self.rounding = None
        if self.far and not distribution.discrete:
            least, low, high, most = distribution.quantiles([FAR_TAIL, 0.1, 0.9, 1 - FAR_TAIL])
            if 1e-300 < high - low < 1e300:
                steps = 10.0 ** (math.floor(math.log10(high - low)) + 1 - np.arange(_STEPS))
                self.rounding = Rounding(steps)
                self._credible = np.interp((most - least) / steps, ROUNDED_STEPS, [0, 1])
                rounded = [np.append(distribution.shares(self.edges, step), 0.0) for step in steps]
                self._changes = np.array(rounded) - self.shares

    def _rounded_shares(self, rounding: Array) -> Array:
        """For each group, the shares of draws that are rounded as its values are."""
        present = rounding[:, :-1].sum(axis=1, keepdims=True)
        on_step = rounding[:, :_STEPS].cumsum(axis=1) / np.maximum(present, TINY)
        belief = np.interp(on_step, [ROUNDED_ROWS, 1], [0, 1]) * self._credible
        weights = np.diff(np.maximum.accumulate(belief, axis=1), prepend=0)
        return np.asarray(self.shares + (weights[..., np.newaxis] * self._changes).sum(axis=1))

    def __len__(self) -> int:
        return len(self.edges) + 1

    def names(self) -> list[str]:
        return [*self.edges.names()[:-1], "impossible values", MISSING]

    def roles(self) -> Array:
        return np.insert(self.edges.roles(), self.impossible, Role.UNSEEN)

    def index(self, column: Column) -> Array:
        numbers = self.distribution.on_line(real_numbers(column))
        if self.distribution.discrete:  # to ask for each value's probability only once
            labels = column.as_labels()
            distinct = labels.each_once().as_numbers()
            possible = self.distribution.surprise(distinct.array) < np.inf
            index = np.where(possible, self.edges.index(distinct), np.intp(self.impossible))
            return labels.spread(index, self.missing)
        # A density can be 0, or underflow, at a possible value.
        x = numbers.array
        low, high = self.distribution.model.support()
        possible = (x >= low) & (x <= high) & (abs(x) < np.inf)
        index = np.where(possible, self.edges.index(numbers), np.intp(self.impossible))
        return np.where(numbers.is_present(), index, self.missing)

    def compare(
        self, observed: Histogram, rounding: Histogram | None, keys: Keys, *, exact: bool
    ) -> tuple[Axis | BySegment, Pair, Pair]:
        """The bins in which these groups meet it, the pair to score, and the pair to test."""
        counts = observed.at(keys).copy()
        shares = np.tile(self.shares, (len(keys), 1))
        if rounding:
            shares = self._rounded_shares(rounding.at(keys))
        # A lone outlier proves nothing, and without far rows the score is the textbook one.
        top = self.impossible - 1
        if self.far:
            for far, near in (0, 1), (top, top - 1):
                lone = counts[:, far] <= (0 if exact else 1)
                for side in counts, shares:
                    side[lone, near] += side[lone, far]
                    side[lone, far] = 0
        binned = Pair.of(counts, shares, (exact, True))
        if self.unnamed is None:
            return self, binned, binned

        axes: dict[Key, Axis] = dict.fromkeys(keys, self)
        scored = list(zip(counts, shares, strict=True))
        tested = scored.copy()
        for group, (key, rows) in enumerate(zip(keys, binned.n, strict=True)):
            # As in a sample, dozens of values get a bin each only if each has rows enough.
            most = FEW if self._each_value else min(FEW, max(CODES, rows / ROWS_A_VALUE))
            seen = observed.top.get(key)
            if not seen or len(seen) > most:
                continue
            values = sorted(seen)
            axes[key] = _Values(values)
            found = np.array([*map(seen.get, values), 0, counts[group, -1]])
            likely = self._probabilities(values)
            scored[group] = found, likely
            # Bins that the data chose always look too full, unless they hold nearly all the mass.
            # And far values are more than just rare.
            chosen = not exact and likely[-2] * rows > _FEW_UNSEEN_ROWS
            if not chosen and not (self.far and counts[group, [0, top]].any()):
                is_rare = (likely > 0) & (likely < 1 / rows)
                tested[group] = _without_rare(found, is_rare), _without_rare(likely, is_rare)
        axis = BySegment(axes)

        def as_pair(groups: list[tuple[Array, Array]]) -> Pair:
            width = max(len(axis), len(self))
            counts, shares = (stack(side, width) for side in zip(*groups, strict=True))
            return Pair.of(counts, shares, (exact, True))

        return axis, as_pair(scored), as_pair(tested)

    def _probabilities(self, values: list[Any]) -> Array:
        """Of each of these, then of all the others together, and last of a null."""
        surprise = self.distribution.surprise(values)
        shares = np.where(surprise < np.inf, np.maximum(np.exp(-surprise), TINY), 0.0)
        rest = 1 - math.fsum(shares)
        return np.append(shares, [rest if rest > 1e-14 else 0.0, 0.0])


class _Values(Axis):
    """A bin for each value that was observed, and one for the remaining mass."""

    def __init__(self, values: list[Any]) -> None:
        self._places = {value: place for place, value in enumerate(values)}

    def __len__(self) -> int:
        return len(self._places) + 2

    def index(self, column: Column) -> Array:
        labels = column.as_labels()
        places = [self._places.get(label, len(self._places)) for label in labels.labels]
        return labels.spread(np.array(places, dtype=np.intp), self.missing)

    def names(self) -> list[str]:
        return [*map(scalars.show, self._places), "other values", MISSING]

    def roles(self) -> Array:
        return np.array([*[Role.VALUE] * len(self._places), Role.RANGE, Role.MISSING])


class Rounding(Axis):
    """The coarsest of some steps of which a number is a multiple."""

    def __init__(self, steps: Array) -> None:
        self.steps = steps

    def __len__(self) -> int:
        return len(self.steps) + 2

    def index(self, column: Column) -> Array:
        numbers = real_numbers(column)
        x = numbers.array.astype(np.float64, copy=False)
        index = np.where(numbers.is_present(), len(self.steps), self.missing)
        with np.errstate(invalid="ignore", over="ignore"):
            for at, step in reversed(list(enumerate(self.steps))):
                units = x / step
                index[abs(units - np.rint(units)) <= np.minimum(abs(units) * FLOAT32, 0.01)] = at
        return index


def _quantile_bins(distribution: Distribution, parts: int) -> Edges:
    # Some discrete families find a remote quantile only by summing all the way to it.
    tail, reach = (0.1, 6) if distribution.discrete else (FAR_TAIL, 2)
    low, median, high = distribution.quantiles([tail, 0.5, 1 - tail]).tolist()
    found = np.unique(distribution.quantiles(np.arange(1, parts) / parts))
    edges = [scalars.canonical(edge) for edge in found[np.isfinite(found)].tolist()]
    low, high = (scalars.canonical(median + reach * (end - median)) for end in (low, high))
    if low is None or high is None or not math.isfinite(high - low):
        return Edges(NUMBER, edges)
    return Edges(NUMBER, edges, far=(min([low, *edges]), max([high, *edges])))


def _without_rare(side: Array, is_rare: Array) -> Array:
    """Move possible values that expect under one row to "other values", whose mass they share."""
    kept = np.where(is_rare, 0, side)
    kept[-2] += side[is_rare].sum()
    return kept
