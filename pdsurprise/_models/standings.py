"""Add up the parts of each model's score, with its standard error, and make the table."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._align import ALL, make_index
from .._bins.axes import Key
from .._constants import ALPHA
from .._sources.weights import effective_rows
from .._values.kernels import Array
from .contest import Estimate, Result

_MEASURES = ["kl", "psi", "cross_entropy"]


class Part(NamedTuple):
    """One term of the sum: a column or its nulls in a segment, the mix, or a relation."""

    key: Key
    column: Hashable
    entries: Array
    """The data's rows that it is measured on."""
    weight: float
    entropy: float
    results: list[Result]
    """One for each model."""


class _Score:
    """One model's."""

    def __init__(self, weights: Array) -> None:
        self._weights = weights
        self.terms: dict[tuple[Key, Hashable], Array] = defaultdict(lambda: np.zeros(3))
        """By segment and column, its part of each of the measures."""
        self._influence = np.zeros(len(weights))
        """Each row's, over all the columns, since those may go together."""
        self._is_impossible = np.zeros(len(weights), dtype=bool)
        self._of_draws = Estimate()
        """The floor of its KL, and the variance that its own rows add."""
        self._margins: dict[str, list[tuple[Estimate, float]]] = defaultdict(list)

    def add(self, part: Part, result: Result) -> None:
        weights = self._weights[part.entries]
        kl = float(np.average(result.excess, weights=weights))
        terms = np.array([kl, result.psi, part.entropy + kl])
        self.terms[part.key, part.column] += part.weight * terms

        self._is_impossible[part.entries] |= result.excess == np.inf
        if math.isfinite(kl):
            reach = part.weight * self._weights.sum() / weights.sum()
            self._influence[part.entries] += reach * (result.excess - kl)
        of_draws = Estimate(result.floor, result.noise.variance)
        self._of_draws = _sum([self._of_draws, _weighted(of_draws, part.weight)])
        for name, margin in result.margins.items():
            self._margins[name].append((_weighted(margin, part.weight), result.p_value))

    def totals(self) -> Array:
        return np.array([math.fsum(terms) for terms in zip(*self.terms.values(), strict=True)])

    def standard_error(self) -> float:
        """Of the KL. A sample's draws add to its KL on average, and that is error too."""
        if self._is_impossible.any():
            return math.nan
        spread = float(np.average(self._influence**2, weights=self._weights))
        of_data = spread / effective_rows(self._weights, len(self._weights))
        return math.sqrt(of_data + self._of_draws.variance + self._of_draws.mean**2)

    def impossible(self) -> int:
        are_counts = self._weights.dtype.kind != "f"
        return int(np.sum((self._weights if are_counts else 1) * self._is_impossible))

    def worse_than(self) -> list[str]:
        """The baselines that it trails by more than two standard errors.

        A sample must also differ from the data beyond chance.
        """
        from scipy.stats import combine_pvalues

        lost = []
        for name, parts in self._margins.items():
            margins, p_values = zip(*parts, strict=True)
            mean, variance = _sum(margins)
            chance = combine_pvalues(np.clip(p_values, 1e-300, 1)).pvalue
            if chance < ALPHA and mean > 2 * math.sqrt(variance):
                lost.append(name)
        return lost


def _weighted(estimate: Estimate, weight: float) -> Estimate:
    return Estimate(weight * estimate.mean, weight**2 * estimate.variance)


def _sum(estimates: Sequence[Estimate]) -> Estimate:
    return Estimate(*map(sum, zip(*estimates, strict=True)))


class Standings:
    """No model's score reads another's."""

    def __init__(self, labels: Sequence[Hashable], weights: Array) -> None:
        self._scores = {label: _Score(weights) for label in labels}

    def add(self, part: Part) -> None:
        for score, result in zip(self._scores.values(), part.results, strict=True):
            score.add(part, result)

    def _best_first(self) -> dict[Hashable, _Score]:
        return dict(sorted(self._scores.items(), key=lambda item: item[1].totals()[0]))

    def table(self, unit: float) -> pd.DataFrame:
        scores = self._best_first()
        index = pd.Index(list(scores), name="model", tupleize_cols=False)
        totals = np.array([score.totals() for score in scores.values()]) / [unit, 1, unit]
        table = pd.DataFrame(totals, index, _MEASURES)
        table.insert(1, "kl_se", [score.standard_error() / unit for score in scores.values()])
        table["impossible"] = [score.impossible() for score in scores.values()]
        table["worse_than"] = pd.Series([score.worse_than() for score in scores.values()], index)
        return table

    def in_detail(self, by: tuple[Hashable, ...], unit: float) -> pd.DataFrame:
        rows = [
            ((label, *(str(x) if x is ALL else x for x in key), column), terms / [unit, 1, unit])
            for label, score in self._best_first().items()
            for (key, column), terms in score.terms.items()
        ]
        index = make_index([key for key, _ in rows], ["model", *by, "column"])
        return pd.DataFrame([terms for _, terms in rows], index, _MEASURES)
