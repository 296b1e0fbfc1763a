"""The member of a family that fits best, and how much of a model's KL that would save."""

import math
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
from .._bins.measures import Scores
from .._compare import line_up_all
from .._reference.expected import Expected, ExpectedColumn
from .._resolve import ScipyDistribution
from .._sources.frames import Frame
from .._values.column import Column, without_nulls
from .._values.kernels import Array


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


def fit(
    x: Array, family: Any, fixed: dict[str, Any], hint: dict[str, Any] | None = None
) -> ScipyDistribution:
    """The frozen distribution of the greatest likelihood. `hint` is one more place to start."""
    from . import search  # it imports scipy.stats, which is slow to load

    if isinstance(family, type):
        family = classic_family(family.__name__)
    _require_fittable(x, family, fixed)

    with np.errstate(all="ignore"):  # the result is judged by its likelihood
        if family.name == "norm":
            found = _fit_gaussian(x, fixed)
        elif family.name in ("expon", "poisson", "bernoulli", "binom"):
            found = _fit_by_mean(x, family.name, fixed)
        elif set(_parameter_names(family)) <= set(fixed):
            found = {}
        elif _is_discrete(family):
            found = search.discrete(x, family, fixed)
        else:
            found = search.continuous(x, family, fixed, hint or {})
        frozen = _frozen(family, found | fixed)
        likelihoods = frozen.logpmf(x) if _is_discrete(family) else frozen.logpdf(x)

    unexplained = x[~np.isfinite(likelihoods)]
    if len(unexplained):
        raise search.failure(family, f"its likelihood is not finite at {unexplained[0]:g}")
    return cast(ScipyDistribution, frozen)


def _is_discrete(family: Any) -> bool:
    return hasattr(family, "pmf")


def _parameter_names(family: Any) -> list[str]:
    if _is_discrete(family):
        return [*shape_names(family), "loc"]
    return [*shape_names(family), "loc", "scale"]


def _require_fittable(x: Array, family: Any, fixed: dict[str, Any]) -> None:
    if not is_family(family):
        raise TypeError(
            "family must be a scipy.stats family without its parameters, such as stats.gamma."
        )
    names = _parameter_names(family)
    for name in fixed:
        if name not in names:
            raise TypeError(f"{family.name} has the parameters {', '.join(names)}; got {name}=.")
    if _is_discrete(family) and (x % 1).any():
        raise ValueError(
            f"{family.name} describes whole numbers, but the data holds {x[x % 1 > 0][0]:g}. "
            "Round the data, or fit a continuous family."
        )


def _frozen(family: Any, parameters: dict[str, Any]) -> Any:
    """With its `args` in the order in which scipy's own `fit` returns them."""
    keywords = dict(parameters)
    shapes = [keywords.pop(name) for name in shape_names(family)]
    if _is_discrete(family):
        return family(*shapes, **keywords)
    return family(*shapes, keywords.get("loc", 0.0), keywords.get("scale", 1.0))


def _fit_gaussian(x: Array, fixed: dict[str, Any]) -> dict[str, Any]:
    if "scale" not in fixed and x.min() == x.max() == fixed.get("loc", x[0]):
        raise ValueError("every value is the same, so a Gaussian has no width to fit.")
    mean = fixed.get("loc", float(x.mean()))
    return {"loc": mean, "scale": math.sqrt(np.mean((x - mean) ** 2))}


def _fit_by_mean(x: Array, name: str, fixed: dict[str, Any]) -> dict[str, Any]:
    """For a family of waits or counts, whose one free parameter follows from the mean."""
    if name == "binom" and "n" not in fixed:
        raise TypeError("a binomial's number of trials can't be fitted. Give it, as in n=12.")
    start = fixed.get("loc", 0)
    trials = {"bernoulli": 1, "binom": fixed.get("n")}.get(name) or math.inf
    _require_within(x, name, start, start + trials)
    mean = float(x.mean()) - start
    if name == "expon":
        return {"scale": mean}
    if name == "poisson":
        return {"mu": mean}
    return {"p": mean / trials}


def _require_within(x: Array, name: str, low: float, high: float) -> None:
    if x.min() < low:
        outlier = float(x.min())
    elif x.max() > high:
        outlier = float(x.max())
    else:
        return
    span = f"from {low:g} up" if high == math.inf else f"from {low:g} to {high:g}"
    held = f"the negative number {outlier:g}" if outlier < 0 else f"{outlier:g}"
    raise ValueError(
        f"{name} describes values {span}, but the data holds {held}. Leave such rows out, or try "
        "another family."
    )


def diagnose(column: Column, model: Any) -> "pd.Series[float]":
    found = Distribution(model).parameters() if is_distribution(model) else None
    if found is None:
        raise TypeError(
            "model must be a scipy.stats distribution of a named family, such as "
            f"stats.poisson(4); got {type(model).__name__}."
        )
    family, given = found
    distribution = Distribution(model)
    x = sample_of(column)
    # The trials of a binomial, and where a count or a wait starts, define the family.
    defining = set()
    if family.name == "binom":
        defining.add("n")
    if distribution.discrete or family.name == "expon":
        defining.add("loc")
    fixed = {name: value for name, value in given.items() if name in defining}
    best = fit(x, family, fixed, hint=given)

    models = {"given": distribution, "best": Distribution(best)}
    expected = Expected(
        {name: ExpectedColumn.of_distribution(each, None) for name, each in models.items()}
    )
    layout = line_up_all(Frame(pd.Series(x), "data"), expected, None, for_verdict=False)
    total, least = Scores([layout.compare(name).pair for name in models]).kl()
    # The fit is best on the rows. On bins, a model that is as good can come out a hair better.
    least = min(least, total)
    return pd.Series({"total": total, "family": least, "parameters": total - least}, name="kl")
