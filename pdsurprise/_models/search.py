"""Maximum likelihood without a closed form. From a poor start, scipy stops anywhere in silence."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, stats

from .._bins.distribution import shape_names
from .._constants import REPEATED_ROWS
from .._values import scalars
from .._values.kernels import Array

Parameters = dict[str, Any]

_TRIAL_ROWS = 2000  # evenly spaced quantiles, on which the starts are compared
_SPIKE = 5.0  # nats of density beyond what the gap to the next value can show
_MOST_SPIKES = 0.1  # nats a row that a fit may owe to such density
_SHAPES = (-3, -1, -0.3, 0.3, 0.8, 1.5, 3, 8)
_GUESSES = 64  # combinations of those that are tried
_RESTARTS = 3
_GAIN = 1e-7  # nats a row, below which one fit is no better than another
_IMPOSSIBLE = 1e6  # the cost of an impossible value: finite, so that a search can mend one by one


def failure(family: Any, cause: str) -> ValueError:
    return ValueError(
        f"the fit of {family.name} failed: {cause}. Fix a parameter, as in loc=0, or try another "
        "family."
    )


class _Units(NamedTuple):
    """The origin and the unit in which scipy is shown the data."""

    origin: float = 0.0
    unit: float = 1.0

    def fit(self, x: Array, family: Any, fixed: Parameters, start: Parameters) -> Parameters:
        guesses = self._convert(start)
        shapes = [guesses.pop(name) for name in shape_names(family) if name in guesses]
        held = {f"f{name}": value for name, value in self._convert(fixed).items()}
        with warnings.catch_warnings(action="ignore"):  # the result is judged by its likelihood
            *shapes, loc, scale = family.fit(
                (x - self.origin) / self.unit, *shapes, **guesses, **held
            )
        found = dict(zip(shape_names(family), map(float, shapes), strict=True))
        found["loc"] = float(loc * self.unit + self.origin)
        found["scale"] = float(scale * self.unit)
        return found | fixed

    def _convert(self, parameters: Parameters) -> Parameters:
        converted = dict(parameters)
        if "loc" in converted:
            converted["loc"] = (converted["loc"] - self.origin) / self.unit
        if "scale" in converted:
            converted["scale"] = converted["scale"] / self.unit
        return converted


def continuous(x: Array, family: Any, fixed: Parameters, hint: Parameters) -> Parameters:
    """The best of several starts on evenly spaced quantiles, refined on all the rows."""
    ordered = np.sort(x)
    if ordered[0] == ordered[-1]:
        raise failure(family, "every value is the same")
    search = _ContinuousSearch(ordered, family, fixed)
    units, found = search.best_start(hint)
    return search.refine(units, search.restart(units, found))


class _ContinuousSearch:
    """On sorted values. An attempt that fails gives no parameters."""

    def __init__(self, x: Array, family: Any, fixed: Parameters) -> None:
        self._x = x
        self._family = family
        self._fixed = fixed
        ranks = np.linspace(0, len(x) - 1, min(len(x), _TRIAL_ROWS))
        self._trial = x[ranks.round().astype(np.intp)]
        self._last_failure = "its likelihood is not finite, or grows without limit at one value"

        self._distinct, counts = np.unique(x, return_counts=True)
        gaps = np.diff(self._distinct, prepend=-np.inf, append=np.inf)
        nearest = np.minimum(gaps[:-1], gaps[1:])
        self._ceilings = _SPIKE - np.log(nearest)
        """The greatest log density at each distinct value that is no spike."""
        if "loc" in fixed:  # then the fit can't chase a single row
            self._ceilings[counts == 1] = np.inf
        is_tied = counts >= max(REPEATED_ROWS, len(x) / 100)
        self._tied = self._distinct[is_tied]
        self._near_tied = nearest[is_tied] / 100

    def best_start(self, hint: Parameters) -> tuple[_Units, Parameters]:
        guess = _guess(self._trial, self._family, self._fixed)
        best = _Units(), guess
        least_cost = self._cost(self._trial, guess)
        for units, start in self._starts(hint, guess):
            found = self._attempt(self._trial, units, start)
            cost = self._cost(self._trial, found)
            if cost < least_cost - _GAIN:
                best = units, found
                least_cost = cost
        if least_cost == math.inf:
            raise failure(self._family, self._last_failure)
        return best

    def restart(self, units: _Units, found: Parameters) -> Parameters:
        """A simplex collapses against the edge of a support, and a new one may get further."""
        for _ in range(_RESTARTS):
            again = self._attempt(self._trial, units, found)
            if self._cost(self._trial, again) > self._cost(self._trial, found) - _GAIN:
                break
            found = again
        return found

    def refine(self, units: _Units, found: Parameters) -> Parameters:
        if len(self._trial) == len(self._x):
            return found
        refined = self._attempt(self._x, units, found)
        if self._cost(self._x, refined) < self._cost(self._x, found):
            return refined
        return found

    def _starts(self, hint: Parameters, guess: Parameters) -> Iterator[tuple[_Units, Parameters]]:
        x = self._x
        low, median, high = np.quantile(self._trial, [0.25, 0.5, 0.75]).tolist()
        standard = _Units(median, high - low or float(x[-1] - x[0]))
        yield _Units(), {}  # scipy's own start
        yield standard, {}
        if hint:
            yield standard, hint
        family = self._family
        if "loc" not in self._fixed and shape_names(family) and math.isfinite(family.a):
            # The best shapes for a support that starts a little below the data.
            yield standard, self._attempt(self._trial, standard, {}, loc=x[0] - standard.unit / 4)
        if guess:
            yield standard, guess

    def _attempt(self, x: Array, units: _Units, start: Parameters, **held: float) -> Parameters:
        try:
            return units.fit(x, self._family, self._fixed | held, start)
        except (ValueError, RuntimeError) as error:
            self._last_failure = str(error).rstrip(".")
            return {}

    def _cost(self, x: Array, found: Parameters) -> float:
        """The mean surprise; infinite for a fit that failed, or that rests on a spike."""
        if not found or self._has_pole_at_tied_rows(found):
            return math.inf
        logs = self._family.logpdf(x, **found)
        spikes = np.maximum(logs - self._ceilings[self._distinct.searchsorted(x)], 0).mean()
        if np.isfinite(logs).all() and spikes < _MOST_SPIKES:
            return float(-logs.mean())
        return math.inf

    def _has_pole_at_tied_rows(self, found: Parameters) -> bool:
        """The search pushes an infinite density against them, for a likelihood without limit."""
        for end in self._family.support(**found):
            is_near = abs(self._tied - end) < self._near_tied
            if is_near.any() and self._family.pdf(end, **found) == np.inf:
                return True
        return False


def _guess(x: Array, family: Any, fixed: Parameters) -> Parameters:
    """The likeliest shapes, if the support ends at the sorted data's ends, or else quartiles meet.

    That leaves out the wall at the end of a support, against which a search of everything sticks.
    """
    free_names = [name for name in shape_names(family) if name not in fixed]
    fixed_shapes = {name: fixed[name] for name in shape_names(family) if name in fixed}
    if not free_names:
        return {}
    margin = np.ptp(x) / len(x) ** 3
    quartiles = np.quantile(x, [0.25, 0.75])

    def with_location_and_scale(free_shapes: Any) -> Parameters:
        shapes = fixed_shapes | dict(zip(free_names, map(float, free_shapes), strict=True))
        # Two points of the standard distribution, and the two of the data that they must meet.
        anchors = np.array(family.support(**shapes))
        is_bounded = np.isfinite(anchors)
        if not is_bounded.all():
            anchors = np.where(is_bounded, anchors, family.ppf([0.25, 0.75], **shapes))
        targets = np.where(is_bounded, [x[0] - margin, x[-1] + margin], quartiles)
        scale = np.ptp(targets) / np.ptp(anchors)
        return {**shapes, "loc": targets[0] - scale * anchors[0], "scale": scale, **fixed}

    def cost(free_shapes: Any) -> float:
        surprise = -family.logpdf(x, **with_location_and_scale(free_shapes)).mean()
        return float(surprise) if np.isfinite(surprise) else math.inf

    grid = list(itertools.product(_SHAPES, repeat=len(free_names)))
    with warnings.catch_warnings(action="ignore"):  # a guess is judged by its likelihood
        best = min(grid[:: len(grid) // _GUESSES + 1], key=cost)
        if cost(best) == math.inf:
            return {}
        return with_location_and_scale(optimize.minimize(cost, best, method="Nelder-Mead").x)


_Cost = Callable[[Any], float]


def discrete(x: Array, family: Any, fixed: Parameters) -> Parameters:
    """Discrete families have no `fit` of their own, and `stats.fit` needs bounds."""
    values, counts = np.unique(x, return_counts=True)
    fixed = {"loc": 0} | fixed
    limit = 10.0 * max(100, np.abs(values).max())

    def cost(parameters: Any) -> float:  # each value once, however many rows hold it
        logs = family.logpmf(values, *parameters)
        possible = np.isfinite(logs)
        return float(_IMPOSSIBLE * np.sum(~possible) - counts[possible] @ logs[possible] / len(x))

    mean = float(x.mean())
    if family.name == "nbinom" and list(fixed) == ["loc"] and mean > fixed["loc"]:
        best = _negative_binomial(cost, mean, fixed["loc"], limit)
    else:
        best = _within_bounds(cost, values, family, fixed, limit)
    found = dict(zip([*shape_names(family), "loc"], map(scalars.canonical, best), strict=True))
    if any(abs(value) >= 0.999 * limit for name, value in found.items() if name not in fixed):
        raise failure(family, "a parameter grows without limit")
    return found


def _negative_binomial(cost: _Cost, mean: float, loc: float, limit: float) -> list[float]:
    """`stats.fit` would try only whole n. At the best fit, p follows from n and the mean."""

    def parameters(log_n: float) -> list[float]:
        n = math.exp(log_n)
        return [n, n / (n + mean - loc), loc]

    bounds = -20, math.log(limit)
    best = optimize.minimize_scalar(lambda log_n: cost(parameters(log_n)), bounds=bounds)
    return parameters(best.x)


def _within_bounds(
    cost: _Cost, values: Array, family: Any, fixed: Parameters, limit: float
) -> list[float]:
    """`stats.fit` narrows the bounds to what the family allows, and knows which must be whole."""

    def minimize_our_cost(_: object, **constraints: Any) -> Any:
        return optimize.differential_evolution(cost, **constraints, tol=1e-10, polish=False, rng=0)

    fits = []
    for reach in (10, limit):  # an exponent is lost in bounds that are wide enough for a count
        bounds = dict.fromkeys(shape_names(family), (-reach, reach))
        bounds |= {name: (value, value) for name, value in fixed.items()}
        try:
            fitted = stats.fit(family, values, bounds, optimizer=minimize_our_cost)
        except ValueError as error:
            raise failure(family, str(error).rstrip(".")) from None
        fits.append([float(parameter) for parameter in fitted.params])
    return min(fits, key=cost)
