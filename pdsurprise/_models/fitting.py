"""The member of a family that fits best, and how much of a model's KL that would save.

scipy.stats and scipy.optimize are slow to load, so only the functions that need them import them.
"""

import itertools
import math
import warnings
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import pandas as pd

from .._bins.distribution import (
    Distribution,
    classic_family,
    is_distribution,
    is_family,
    real_numbers,
    shape_names,
)
from .._compare import measure
from .._constants import REPEATED_ROWS
from .._resolve import ScipyDistribution
from .._values import scalars
from .._values.column import Column, without_nulls
from .._values.kernels import Array

_Parameters = dict[str, Any]
_Units = tuple[float, float]
"""The origin and the unit in which scipy is shown the data."""

_FROM_MEAN = {"expon": "scale", "poisson": "mu", "bernoulli": "p", "binom": "p"}
"""Families of waits and counts, and their one free parameter, which follows from the mean."""

_TRIAL_ROWS = 2000  # evenly spaced quantiles, on which the starts are compared
_SPIKE = 5.0  # nats of density beyond what the gap to the next value can show
_MOST_SPIKES = 0.1  # nats a row that a fit may owe to such density
_SHAPES = (-3, -1, -0.3, 0.3, 0.8, 1.5, 3, 8)
_GUESSES = 64  # combinations of those that are tried
_RESTARTS = 3
_GAIN = 1e-7  # nats a row, below which one fit is no better than another
_IMPOSSIBLE = 1e6  # the cost of an impossible value: finite, so that a search can mend one by one
_OWN_UNITS = (0.0, 1.0)


def sample_of(column: Column) -> Array:
    """The rows that are not null, as floats."""
    numbers = without_nulls(real_numbers(column))
    x: Array = numbers.array.astype(np.float64)
    if numbers.weights is not None:
        x = x.repeat(numbers.weights)
    if not len(x):
        raise ValueError("it has no values to fit, only nulls or no rows at all.")
    if not np.isfinite(x).all():
        raise ValueError("it holds infinite values, which no model describes. Drop them first.")
    return x


def diagnose(column: Column, model: Any) -> "pd.Series[float]":
    found = Distribution(model).parameters() if is_distribution(model) else None
    if found is None:
        raise TypeError(
            "model must be a scipy.stats distribution of a named family, such as "
            f"stats.poisson(4); got {type(model).__name__}."
        )
    family, given = found
    x = sample_of(column)
    # The trials of a binomial, and where a count or a wait starts, define the family.
    defines = {"n": family.name == "binom", "loc": _is_discrete(family) or family.name == "expon"}
    fixed = {name: value for name, value in given.items() if defines.get(name)}
    best = fit(x, family, fixed, hint=given)
    total, least = (
        cast(float, measure("kl", pd.Series(x), each, None, over=None)) for each in (model, best)
    )
    # The fit is best on the rows. On bins, a model that is as good can come out a hair better.
    least = min(least, total)
    return pd.Series({"total": total, "family": least, "parameters": total - least}, name="kl")


def fit(
    x: Array, family: Any, fixed: _Parameters, hint: _Parameters | None = None
) -> ScipyDistribution:
    """The frozen distribution of the greatest likelihood. `hint` is one more place to start."""
    if isinstance(family, type):
        family = classic_family(family.__name__)
    _require_fittable(x, family, fixed)

    # The result is judged by its likelihood, whatever went wrong on the way.
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        if family.name == "norm":
            found = _fit_gaussian(x, fixed)
        elif family.name in _FROM_MEAN:
            found = _fit_by_mean(x, family.name, fixed)
        elif set(_parameter_names(family)) <= set(fixed):
            found = {}
        elif _is_discrete(family):
            found = _fit_discrete(x, family, {"loc": 0} | fixed)
        else:
            found = _ContinuousSearch(np.sort(x), family, fixed).run(hint)

        # Its `args` stand in the order in which scipy's own `fit` returns them.
        keywords = found | fixed
        shapes = [keywords.pop(name) for name in shape_names(family)]
        if _is_discrete(family):
            frozen = family(*shapes, **keywords)
        else:
            frozen = family(*shapes, keywords.get("loc", 0.0), keywords["scale"])
        likelihoods = frozen.logpmf(x) if _is_discrete(family) else frozen.logpdf(x)

    unexplained = x[~np.isfinite(likelihoods)]
    if len(unexplained):
        raise _failure(family, f"its likelihood is not finite at {unexplained[0]:g}")
    return cast(ScipyDistribution, frozen)


def _failure(family: Any, cause: object) -> ValueError:
    return ValueError(
        f"the fit of {family.name} failed: {str(cause).rstrip('.')}. Fix a parameter, as in loc=0, "
        "or try another family."
    )


def _is_discrete(family: Any) -> bool:
    return hasattr(family, "pmf")


def _parameter_names(family: Any) -> list[str]:
    names = [*shape_names(family), "loc"]
    return names if _is_discrete(family) else [*names, "scale"]


def _require_fittable(x: Array, family: Any, fixed: _Parameters) -> None:
    if not is_family(family):
        raise TypeError(
            "family must be a scipy.stats family without its parameters, such as stats.gamma."
        )
    names = _parameter_names(family)
    for name in fixed:
        if name not in names:
            raise TypeError(f"{family.name} has the parameters {', '.join(names)}; got {name}=.")
    if _is_discrete(family) and len(fractions := x[x % 1 > 0]):
        raise ValueError(
            f"{family.name} describes whole numbers, but the data holds {fractions[0]:g}. "
            "Round the data, or fit a continuous family."
        )


def _fit_gaussian(x: Array, fixed: _Parameters) -> _Parameters:
    if "scale" not in fixed and (x == fixed.get("loc", x[0])).all():
        raise ValueError("every value is the same, so a Gaussian has no width to fit.")
    mean = fixed.get("loc", float(x.mean()))
    return {"loc": mean, "scale": math.sqrt(np.mean((x - mean) ** 2))}


def _fit_by_mean(x: Array, name: str, fixed: _Parameters) -> _Parameters:
    if name == "binom" and "n" not in fixed:
        raise TypeError("a binomial's number of trials can't be fitted. Give it, as in n=12.")
    trials = 1 if name == "bernoulli" else fixed.get("n")
    low = fixed.get("loc", 0)
    high = low + (trials or math.inf)
    outlier = x.min() if x.min() < low else x.max()
    if not low <= outlier <= high:
        span = f"from {low:g} to {high:g}" if trials else f"from {low:g} up"
        held = "the negative number " if outlier < 0 else ""
        raise ValueError(
            f"{name} describes values {span}, but the data holds {held}{outlier:g}. Leave such "
            "rows out, or try another family."
        )
    return {_FROM_MEAN[name]: (float(x.mean()) - low) / (trials or 1)}


def _fit_discrete(x: Array, family: Any, fixed: _Parameters) -> _Parameters:
    """Discrete families have no `fit` of their own, and `stats.fit` needs bounds."""
    from scipy import optimize, stats

    values, counts = np.unique(x, return_counts=True)
    limit = 10.0 * max(100, np.abs(values).max())
    mean = float(x.mean()) - fixed["loc"]

    def cost(parameters: Any) -> float:  # each value once, however many rows hold it
        logs = family.logpmf(values, *parameters)
        possible = np.isfinite(logs)
        return float(_IMPOSSIBLE * np.sum(~possible) - counts[possible] @ logs[possible] / len(x))

    def negative_binomial(log_n: float) -> list[float]:
        """`stats.fit` would try only whole n. At the best fit, p follows from n and the mean."""
        n = math.exp(log_n)
        return [n, n / (n + mean), fixed["loc"]]

    def minimize_our_cost(_: object, **constraints: Any) -> Any:
        return optimize.differential_evolution(cost, **constraints, tol=1e-10, polish=False, rng=0)

    def within(reach: float) -> Any:
        """`stats.fit` narrows the bounds to what the family allows, and knows what is whole."""
        bounds = dict.fromkeys(shape_names(family), (-reach, reach))
        bounds |= {name: (value, value) for name, value in fixed.items()}
        try:
            return stats.fit(family, values, bounds, optimizer=minimize_our_cost).params
        except ValueError as error:
            raise _failure(family, error) from None

    if family.name == "nbinom" and len(fixed) == 1 and mean > 0:
        logs = -20, math.log(limit)
        least = optimize.minimize_scalar(lambda log_n: cost(negative_binomial(log_n)), bounds=logs)
        best = negative_binomial(least.x)
    else:  # an exponent is lost in bounds that are wide enough for a count
        best = min(within(10), within(limit), key=cost)
    found = dict(zip(_parameter_names(family), map(scalars.canonical, best), strict=True))
    if any(abs(value) >= 0.999 * limit for name, value in found.items() if name not in fixed):
        raise _failure(family, "a parameter grows without limit")
    return found


class _ContinuousSearch:
    """Maximum likelihood on sorted values. From a poor start, scipy stops anywhere in silence.

    An attempt that fails gives no parameters.
    """

    def __init__(self, x: Array, family: Any, fixed: _Parameters) -> None:
        self._x = x
        self._family = family
        self._fixed = fixed
        self._shapes = shape_names(family)
        ranks = np.linspace(0, len(x) - 1, min(len(x), _TRIAL_ROWS))
        self._trial = x[ranks.round().astype(np.intp)]
        self._cause: object = "its likelihood is not finite, or grows without limit at one value"
        """Of the last failure."""

        self._distinct, counts = np.unique(x, return_counts=True)
        if len(counts) == 1:
            raise _failure(family, "every value is the same")
        gaps = np.diff(self._distinct, prepend=-np.inf, append=np.inf)
        nearest = np.minimum(gaps[:-1], gaps[1:])
        self._ceilings = _SPIKE - np.log(nearest)
        """The greatest log density at each distinct value that is no spike."""
        if "loc" in fixed:  # then the fit can't chase a single row
            self._ceilings[counts == 1] = np.inf
        is_tied = counts >= max(REPEATED_ROWS, len(x) / 100)
        self._tied = self._distinct[is_tied]
        self._near_tied = nearest[is_tied] / 100

    def run(self, hint: _Parameters | None) -> _Parameters:
        """The best of several starts on evenly spaced quantiles, refined on all the rows."""
        trial = self._trial
        best = self._guess()
        best_units = _OWN_UNITS
        least_cost = self._cost(trial, best)

        def improves(units: _Units, start: _Parameters) -> bool:
            nonlocal best, best_units, least_cost
            found = self._attempt(trial, units, start)
            cost = self._cost(trial, found)
            if is_better := cost < least_cost - _GAIN:
                best, best_units, least_cost = found, units, cost
            return is_better

        for units, start in self._starts(hint, guess=best):
            improves(units, start)
        if least_cost == math.inf:
            raise _failure(self._family, self._cause)
        # A simplex collapses against the edge of a support, and a new one may get further.
        for _ in range(_RESTARTS):
            if not improves(best_units, best):
                break
        if len(trial) == len(self._x):
            return best
        refined = self._attempt(self._x, best_units, best)
        return min(best, refined, key=lambda found: self._cost(self._x, found))

    def _starts(
        self, hint: _Parameters | None, guess: _Parameters
    ) -> Iterator[tuple[_Units, _Parameters]]:
        low, median, high = np.quantile(self._trial, [0.25, 0.5, 0.75])
        unit = high - low or np.ptp(self._x)
        standard = median, unit
        yield _OWN_UNITS, {}  # scipy's own start
        yield standard, {}
        if hint:
            yield standard, hint
        if "loc" not in self._fixed and self._shapes and math.isfinite(self._family.a):
            # The best shapes for a support that starts a little below the data.
            yield standard, self._attempt(self._trial, standard, {}, loc=self._x[0] - unit / 4)
        if guess:
            yield standard, guess

    def _attempt(self, x: Array, units: _Units, start: _Parameters, **held: float) -> _Parameters:
        origin, unit = units

        def in_units(name: str, value: float) -> float:
            return {"loc": (value - origin) / unit, "scale": value / unit}.get(name, value)

        fixed = self._fixed | held
        keywords = {name: in_units(name, value) for name, value in start.items()}
        shapes = [keywords.pop(name) for name in self._shapes if name in start]
        keywords |= {f"f{name}": in_units(name, value) for name, value in fixed.items()}
        try:
            *shapes, loc, scale = self._family.fit((x - origin) / unit, *shapes, **keywords)
        except (ValueError, RuntimeError) as error:
            self._cause = error
            return {}
        found = map(float, [*shapes, loc * unit + origin, scale * unit])
        return dict(zip(_parameter_names(self._family), found, strict=True)) | fixed

    def _cost(self, x: Array, found: _Parameters) -> float:
        """The mean surprise; infinite for a fit that failed, or that rests on a spike."""
        if not found:
            return math.inf
        # The search pushes an infinite density against tied rows, for a likelihood without limit.
        for end in self._family.support(**found):
            is_near = abs(self._tied - end) < self._near_tied
            if is_near.any() and self._family.pdf(end, **found) == np.inf:
                return math.inf
        logs = self._family.logpdf(x, **found)
        spikes = np.maximum(logs - self._ceilings[self._distinct.searchsorted(x)], 0).mean()
        if np.isfinite(logs).all() and spikes < _MOST_SPIKES:
            return float(-logs.mean())
        return math.inf

    def _guess(self) -> _Parameters:
        """The likeliest shapes, if the support ends at the data's ends, or else quartiles meet.

        That leaves out the wall at the end of a support, against which a search of all sticks.
        """
        from scipy import optimize

        x = self._trial
        family = self._family
        fixed = self._fixed
        free_names = [name for name in self._shapes if name not in fixed]
        if not free_names:
            return {}
        margin = np.ptp(x) / len(x) ** 3
        quartiles = np.quantile(x, [0.25, 0.75])

        def with_location_and_scale(free_shapes: Any) -> _Parameters:
            found = dict(zip(free_names, map(float, free_shapes), strict=True)) | fixed
            shapes = [found[name] for name in self._shapes]
            # Two points of the standard distribution, and the two of the data that they must meet.
            anchors = np.array(family.support(*shapes))
            is_bounded = np.isfinite(anchors)
            if not is_bounded.all():
                anchors = np.where(is_bounded, anchors, family.ppf([0.25, 0.75], *shapes))
            targets = np.where(is_bounded, [x[0] - margin, x[-1] + margin], quartiles)
            scale = np.ptp(targets) / np.ptp(anchors)
            return {"loc": targets[0] - scale * anchors[0], "scale": scale} | found

        def cost(free_shapes: Any) -> float:
            surprise = -family.logpdf(x, **with_location_and_scale(free_shapes)).mean()
            return float(surprise) if np.isfinite(surprise) else math.inf

        grid = list(itertools.product(_SHAPES, repeat=len(free_names)))
        best = min(grid[:: len(grid) // _GUESSES + 1], key=cost)
        if cost(best) == math.inf:
            return {}
        return with_location_and_scale(optimize.minimize(cost, best, method="Nelder-Mead").x)
