"""Maximum likelihood without a closed form. From a poor start, scipy stops anywhere in silence."""

import itertools
import math
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, stats

from .._bins.distribution import shape_names
from .._constants import REPEATED_ROWS
from .._values import scalars
from .._values.kernels import Array

Parameters = dict[str, Any]

_TRIAL_ROWS = 2000
_SPIKE = 5.0  # nats of density beyond what the gap to the next value can show
_SHAPES = (-3, -1, -0.3, 0.3, 0.8, 1.5, 3, 8)
_GUESSES, _RESTARTS = 64, 3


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
        def inward(given: Parameters) -> Parameters:
            shift = {"loc": self.origin, "scale": 0.0}
            return {k: (v - shift[k]) / self.unit if k in shift else v for k, v in given.items()}

        guesses = inward(start)
        shapes = [guesses.pop(name) for name in shape_names(family) if name in guesses]
        held = {f"f{name}": value for name, value in inward(fixed).items()}
        with warnings.catch_warnings(action="ignore"):  # the result is judged by its likelihood
            *shapes, loc, scale = family.fit(
                (x - self.origin) / self.unit, *shapes, **guesses, **held
            )
        place = {"loc": float(loc * self.unit + self.origin), "scale": float(scale * self.unit)}
        return {**dict(zip(shape_names(family), map(float, shapes), strict=True)), **place, **fixed}


def _guess(x: Array, family: Any, fixed: Parameters) -> Parameters:
    """The likeliest shapes, if the support ends at the sorted data's ends, or else quartiles meet.

    That leaves out the wall at the end of a support, against which a search of everything sticks.
    """
    names, margin = [k for k in shape_names(family) if k not in fixed], np.ptp(x) / len(x) ** 3
    quartiles = np.quantile(x, [0.25, 0.75])

    def placed(values: Any) -> Parameters:
        shapes = {k: fixed[k] for k in shape_names(family) if k in fixed}
        shapes |= dict(zip(names, map(float, values), strict=True))
        ends = np.array(family.support(**shapes))
        bounded = np.isfinite(ends)
        theirs = np.where(bounded, ends, 0 if bounded.all() else family.ppf([0.25, 0.75], **shapes))
        ours = np.where(bounded, [x[0] - margin, x[-1] + margin], quartiles)
        scale = np.ptp(ours) / np.ptp(theirs)
        return {**shapes, "loc": ours[0] - scale * theirs[0], "scale": scale, **fixed}

    def cost(values: Any) -> float:
        found = -family.logpdf(x, **placed(values)).mean()
        return float(found) if np.isfinite(found) else math.inf

    grid = list(itertools.product(_SHAPES, repeat=len(names)))
    with warnings.catch_warnings(action="ignore"):  # a guess is judged by its likelihood
        best = min(grid[:: len(grid) // _GUESSES + 1], key=cost)
        if not names or cost(best) == math.inf:
            return {}
        return placed(optimize.minimize(cost, best, method="Nelder-Mead").x)


def continuous(x: Array, family: Any, fixed: Parameters, hint: Parameters) -> Parameters:
    """The best of several starts on evenly spaced quantiles, refined on all the rows."""
    x = np.sort(x)
    if x[0] == x[-1]:
        raise failure(family, "every value is the same")
    trial = x[np.linspace(0, len(x) - 1, min(len(x), _TRIAL_ROWS)).round().astype(np.intp)]
    distinct, counts = np.unique(x, return_counts=True)
    gaps = np.diff(distinct, prepend=-np.inf, append=np.inf)
    ceilings = _SPIKE - np.log(np.minimum(gaps[:-1], gaps[1:]))
    if "loc" in fixed:  # then the fit can't chase a single row
        ceilings[counts == 1] = np.inf
    tied = counts >= max(REPEATED_ROWS, len(x) / 100)
    cells = np.minimum(gaps[:-1], gaps[1:])[tied]
    causes = ["its likelihood is not finite, or grows without limit at one value"]

    def cost(rows: Array, found: Parameters) -> float:
        logs = family.logpdf(rows, **found)
        spikes = np.maximum(logs - ceilings[distinct.searchsorted(rows)], 0).mean()
        for end in family.support(**found):  # a pole that the search has pushed against tied rows
            if (abs(distinct[tied] - end) < cells / 100).any() and family.pdf(
                end, **found
            ) == np.inf:
                return math.inf
        return float(-logs.mean()) if np.isfinite(logs).all() and spikes < 0.1 else math.inf

    def attempt(rows: Array, units: _Units, held: Parameters, start: Parameters) -> Parameters:
        try:
            return units.fit(rows, family, held, start)
        except (ValueError, RuntimeError) as error:
            causes.append(str(error).rstrip("."))
            return {}

    def starts() -> Iterator[tuple[_Units, Parameters]]:
        low, median, high = np.quantile(trial, [0.25, 0.5, 0.75]).tolist()
        standard = _Units(median, high - low or float(x[-1] - x[0]))
        yield from ((_Units(), {}), (standard, {}))
        if hint:
            yield standard, hint
        if "loc" not in fixed and shape_names(family) and math.isfinite(family.a):
            yield standard, attempt(trial, standard, {**fixed, "loc": x[0] - standard.unit / 4}, {})
        if guess:
            yield standard, guess

    guess = _guess(trial, family, fixed)
    best = cost(trial, guess) if guess else math.inf, _Units(), guess
    for units, start in starts():
        found = attempt(trial, units, fixed, start)
        if found and (value := cost(trial, found)) < best[0] - 1e-7:
            best = value, units, found
    value, units, found = best
    if value == math.inf:
        raise failure(family, causes[-1])
    for _ in range(_RESTARTS):  # a simplex collapses against the edge of a support
        again = attempt(trial, units, fixed, found)
        if not again or cost(trial, again) > cost(trial, found) - 1e-7:
            break
        found = again
    refined = attempt(x, units, fixed, found) if len(trial) < len(x) else {}
    return refined if refined and cost(x, refined) < cost(x, found) else found


def discrete(x: Array, family: Any, fixed: Parameters) -> Parameters:
    """Discrete families have no `fit` of their own, and `stats.fit` needs bounds."""
    values, counts = np.unique(x, return_counts=True)
    names, fixed = [*shape_names(family), "loc"], {"loc": 0} | fixed

    def cost(parameters: Any) -> float:  # each value once, however many rows hold it
        logs = family.logpmf(values, *parameters)
        possible = np.isfinite(logs)
        return float(1e6 * np.sum(~possible) - counts[possible] @ logs[possible] / len(x))

    def search(_: object, **limits: Any) -> Any:
        return optimize.differential_evolution(cost, **limits, tol=1e-10, polish=False, rng=0)

    reach = 10.0 * max(100, np.abs(values).max())
    if family.name == "nbinom" and list(fixed) == ["loc"] and x.mean() > fixed["loc"]:
        # stats.fit would try only whole n. At the best fit, p follows from n and the mean.
        def given(log_n: float) -> list[float]:
            n = math.exp(log_n)
            return [n, n / (n + float(x.mean()) - fixed["loc"]), fixed["loc"]]

        span = (-20, math.log(reach))
        best = given(optimize.minimize_scalar(lambda t: cost(given(t)), bounds=span).x)
    else:
        held = {name: (value, value) for name, value in fixed.items()}
        try:  # an exponent is lost in bounds that are wide enough for a count
            tries = [dict.fromkeys(names, (-limit, limit)) | held for limit in (10, reach)]
            fits = [stats.fit(family, values, bounds, optimizer=search) for bounds in tries]
        except ValueError as error:
            raise failure(family, str(error).rstrip(".")) from None
        best = min((list(map(float, each.params)) for each in fits), key=cost)
    found = dict(zip(names, map(scalars.canonical, best), strict=True))
    if any(abs(found[name]) >= 0.999 * reach for name in names if name not in fixed):
        raise failure(family, "a parameter grows without limit")
    return found
