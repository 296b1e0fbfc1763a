"""One face for the two interfaces of `scipy.stats` distributions."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._values import errors, scalars
from .._values.column import Column, Numbers, floats_or_nan
from .._values.kernels import Array
from .._values.scalars import BOOLEAN, NUMBER
from .axes import Edges
from .listed import Listed

TINY = sys.float_info.min  # a possible value whose probability underflows is not impossible
_LEAST_MASS = 1e-9  # below which a difference of two CDFs has lost its digits

# scipy's newer classes: the classic family of each, and its parameters from theirs.
_CLASSIC: dict[str, tuple[str, Any]] = {
    "StandardNormal": ("norm", lambda d: {}),
    "Normal": ("norm", lambda d: {"loc": d.mu, "scale": d.sigma}),
    "Uniform": ("uniform", lambda d: {"loc": d.a, "scale": d.b - d.a}),
    "Logistic": ("logistic", lambda d: {}),
    "Binomial": ("binom", lambda d: {"n": d.n, "p": d.p}),
}


def is_family(other: object) -> bool:
    stats = sys.modules.get("scipy.stats")  # whoever holds a distribution has imported it
    return stats is not None and isinstance(other, stats.rv_continuous | stats.rv_discrete)


def is_distribution(other: object) -> bool:
    kind = type(other)
    new_style = hasattr(kind, "icdf") and hasattr(kind, "ccdf")
    frozen = kind.__module__.startswith("scipy.stats") and is_family(getattr(other, "dist", None))
    return new_style or frozen or is_family(other)


def classic_family(name: str) -> Any:
    """The classic family behind one of scipy's newer classes, or None."""
    from scipy import stats

    return getattr(stats, _CLASSIC[name][0]) if name in _CLASSIC else None


def shape_names(family: Any) -> list[str]:
    return family.shapes.replace(",", " ").split() if family.shapes else []


def real_numbers(column: Column) -> Numbers:
    """The values as plain numbers, which are all that a distribution describes."""
    if column.kind not in (NUMBER, BOOLEAN) and column.example() is not None:
        way = "Use a sample or a table as the model"
        if column.kind == scalars.DURATION:
            way = "Turn them into numbers with .dt.total_seconds()"
        elif column.kind in (scalars.TEXT, scalars.MIXED):
            way += ", or convert the text with pd.to_numeric"
        held = errors.contents(column)
        raise TypeError(f"a distribution describes numbers, but the data holds {held}. {way}.")
    return column.as_numbers()


class Distribution:
    """One distribution of one variable."""

    def __init__(self, model: Any) -> None:
        if is_family(model):
            if model.numargs:
                raise TypeError(
                    f"stats.{model.name} is a family. Give it its parameters ({model.shapes}), "
                    "or find them with .surprise.fit."
                )
            model = model()
        self.model = model
        self._new_style = hasattr(model, "icdf")
        origin = type(model if self._new_style else model.dist)
        self.discrete = any(
            parent.__name__ in ("rv_discrete", "DiscreteDistribution") for parent in origin.__mro__
        )
        low, high = model.support()
        if np.ndim(low) or np.isnan(low) or np.isnan(high):
            raise ValueError(
                "The distribution's parameters must be single numbers that its family allows; "
                f"with these its support is {low} to {high}."
            )

    def parameters(self) -> tuple[Any, dict[str, float]] | None:
        """The classic family and its parameters by name, if there is such a family."""
        model = self.model
        if not self._new_style:
            names = [*shape_names(model.dist), "loc", "scale"]
            family, given = model.dist, {**dict(zip(names, model.args, strict=False)), **model.kwds}
        elif family := classic_family(type(model).__name__):
            given = _CLASSIC[type(model).__name__][1](model)
        else:
            return None
        return family, {name: scalars.canonical(float(value)) for name, value in given.items()}

    def surprise(self, values: ArrayLike) -> Array:
        """Minus the log of the probability, or of the density."""
        x = np.asarray(values, np.float64)
        possible = np.isfinite(x)
        if self.discrete and self._new_style:
            possible &= np.floor(x) == x
        result = np.full(len(x), np.inf)
        with np.errstate(all="ignore"):
            log = self.model.logpmf if self.discrete else self.model.logpdf
            result[possible] = -log(x[possible])
        return result

    def rounded_surprise(self, x: Array, gap: float) -> Array:
        """Minus the log of the probability of all that would round to x, in steps of `gap`."""
        x = x.astype(np.float64)
        at_points = self.surprise(x)
        if self.discrete:
            return at_points
        with np.errstate(all="ignore"):  # a gap or a mass may be 0
            mass = self.mass(x - gap / 2, x + gap / 2)
            has_digits = (mass > _LEAST_MASS) | np.isinf(at_points)
            return np.where(has_digits, -np.log(mass), at_points - np.log(gap))

    def mass(self, low: Array, high: Array) -> Array:
        """The probability of each (low, high], taken from the nearer tail to keep its digits."""
        model = self.model
        if self.discrete and self._new_style:
            low, high = np.floor(low), np.floor(high)
        above = model.ccdf if self._new_style else model.sf
        with np.errstate(all="ignore"):
            # Clipped, because the CDF of an angle runs on past 1.
            ends = np.array([low, high])
            before, after = model.cdf(ends).clip(0, 1), above(ends).clip(0, 1)
        mass = np.where(before[0] > 0.5, after[0] - after[1], before[1] - before[0])
        least, most = model.support()
        if not self.discrete:
            mass = np.where((low < high) & (low < most) & (high > least), mass + TINY, 0)
        return np.asarray(np.maximum(mass, 0.0))

    def shares(self, axis: Edges | Listed, step: float | None = None) -> Array:
        """The probability of each bin, for values rounded to any `step`. Nulls have none."""
        if isinstance(axis, Listed):
            assert isinstance(axis.fine, Edges)
            return np.bincount(axis.bin_of, self.shares(axis.fine), len(axis))
        ends = np.array([-np.inf, *axis.bounds(), np.inf]) / scalars.unit(axis.kind)
        if step:  # an edge that is itself a multiple must not fall short of it by an ulp
            ends = (np.floor(ends / step + 1e-9 * np.isin(ends, axis.edges)) + 0.5) * step
        return np.append(self.mass(ends[:-1], ends[1:]), 0.0)

    def on_line(self, numbers: Numbers) -> Numbers:
        """The values as the CDF takes them: angles within half a turn of their mean."""
        family, given = self.parameters() or (None, {})
        if getattr(family, "name", None) != "vonmises":
            return numbers
        turn, mean = 2 * math.pi * given.get("scale", 1), given.get("loc", 0)
        x = floats_or_nan(numbers)
        turns = np.nan_to_num(np.rint((x - mean) / turn), posinf=0, neginf=0)
        return Numbers(NUMBER, x - turns * turn, weights=numbers.weights)

    def quantiles(self, shares: ArrayLike) -> Array:
        return np.asarray((self.model.icdf if self._new_style else self.model.ppf)(shares))
