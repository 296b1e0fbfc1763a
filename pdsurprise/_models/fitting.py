"""The member of a family that fits best, and how much of a model's KL that would save."""

import math
from typing import Any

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
    from . import search

    family = classic_family(family.__name__) if isinstance(family, type) else family
    if not is_family(family):
        raise TypeError(
            "family must be a scipy.stats family without its parameters, such as stats.gamma."
        )
    discrete = hasattr(family, "pmf")
    names = [*shape_names(family), "loc", *([] if discrete else ["scale"])]
    if unknown := [name for name in fixed if name not in names]:
        raise TypeError(f"{family.name} has the parameters {', '.join(names)}; got {unknown[0]}=.")
    if discrete and (x % 1).any():
        raise ValueError(
            f"{family.name} describes whole numbers, but the data holds {x[x % 1 > 0][0]:g}. "
            "Round the data, or fit a continuous family."
        )

    with np.errstate(all="ignore"):
        found = _closed_form(x, family.name, fixed)
        if found is None and not set(names) <= set(fixed):
            found = (
                search.discrete(x, family, fixed)
                if discrete
                else search.continuous(x, family, fixed, hint or {})
            )
        found = {**(found or {}), **fixed}
        shapes = [found.pop(name) for name in shape_names(family)]
        place = [] if discrete else [found.pop("loc", 0.0), found.pop("scale", 1.0)]
        frozen = family(*shapes, *place, **found)
        likelihoods = frozen.logpmf(x) if discrete else frozen.logpdf(x)
    if not np.isfinite(likelihoods).all():
        raise search.failure(
            family, f"its likelihood is not finite at {x[~np.isfinite(likelihoods)][0]:g}"
        )
    fitted: ScipyDistribution = frozen
    return fitted


def _closed_form(x: Array, name: str, fixed: dict[str, Any]) -> dict[str, Any] | None:
    if name == "norm":
        mean = fixed.get("loc", float(x.mean()))
        if "scale" not in fixed and x.min() == x.max() == fixed.get("loc", x[0]):
            raise ValueError("every value is the same, so a Gaussian has no width to fit.")
        return {"loc": mean, "scale": math.sqrt(np.mean((x - mean) ** 2))}
    if name not in ("expon", "poisson", "bernoulli", "binom"):
        return None
    if name == "binom" and "n" not in fixed:
        raise TypeError("a binomial's number of trials can't be fitted. Give it, as in n=12.")
    start = fixed.get("loc", 0)
    trials = {"bernoulli": 1, "binom": fixed.get("n")}.get(name) or math.inf
    if x.min() < start or x.max() > start + trials:
        span = f"from {start:g} " + ("up" if trials == math.inf else f"to {start + trials:g}")
        outlier = float(x.min() if x.min() < start else x.max())
        raise ValueError(
            f"{name} describes values {span}, but the data holds "
            f"{'the negative number ' if outlier < 0 else ''}{outlier:g}. Leave such rows out, or "
            "try another family."
        )
    mean = float(x.mean()) - start
    if name == "expon":
        return {"scale": mean}
    return {"mu": mean} if name == "poisson" else {"p": mean / trials}


def diagnose(column: Column, model: Any) -> "pd.Series[float]":
    found = Distribution(model).parameters() if is_distribution(model) else None
    if found is None:
        raise TypeError(
            "model must be a scipy.stats distribution of a named family, such as "
            f"stats.poisson(4); got {type(model).__name__}."
        )
    family, given = found
    x, distribution = sample_of(column), Distribution(model)
    # The trials of a binomial, and where a count or a wait starts, define the family.
    kept = {"n"} if family.name == "binom" else set()
    kept |= {"loc"} if distribution.discrete or family.name == "expon" else set()
    best = fit(x, family, {name: value for name, value in given.items() if name in kept}, given)

    models = {"given": distribution, "best": Distribution(best)}
    expected = Expected(
        {name: ExpectedColumn.of_distribution(each, None) for name, each in models.items()}
    )
    layout = line_up_all(Frame(pd.Series(x), "data"), expected, None, for_verdict=False)
    total, least = Scores([layout.compare(name).pair for name in models]).kl()
    # The fit is best on the rows. On bins, a model that is as good can come out a hair better.
    least = min(least, total)
    return pd.Series({"total": total, "family": least, "parameters": total - least}, name="kl")
