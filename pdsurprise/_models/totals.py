"""Add up the parts of each model's score, with its standard error, and make the table."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._align import ALL, make_index
from .._bins.axes import Key
from .._constants import ALPHA
from .._sources.frames import Frame
from .._sources.weights import effective_rows
from .._values.kernels import Array
from .results import SHARES, Estimate, Part, Result

_MEASURES = ["kl", "psi", "cross_entropy"]
_LEAST_P_VALUE = 1e-300  # Fisher's method takes its log


class _ModelTotal:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self.terms: dict[tuple[Key, Hashable], Array] = defaultdict(lambda: np.zeros(3))
        """By segment and column, its part of each of the measures."""
        self._influence = np.zeros(len(frame.data))
        """Each row's on the KL, over all the columns, since those may go together."""
        self._is_impossible = np.zeros(len(frame.data), dtype=bool)
        self._of_draws = Estimate()
        """The floor of its KL, and the variance that a sample's rows add."""
        self._margins: dict[str, Estimate] = defaultdict(Estimate)
        self._p_values: dict[str, list[float]] = defaultdict(list)
        """For each baseline, those of the parts in which the model met it."""

    def add(self, part: Part, result: Result, share_of_rows: float) -> None:
        terms = np.array([result.kl, result.psi, part.entropy + result.kl])
        self.terms[part.key, part.column] += part.weight * terms
        self._of_draws += Estimate(result.floor, result.noise.variance).times(part.weight)

        if result.excess is not None:
            self._is_impossible[part.rows] |= result.excess == np.inf
            if math.isfinite(result.kl):
                deviations = result.excess - result.kl
                deviations *= part.weight / share_of_rows
                self._influence[part.rows] += deviations

        margins = result.margins
        if result.common_margin is not None:
            margins = {name: result.common_margin for name in self._margins if name != SHARES}
        for name, margin in margins.items():
            self._margins[name] += margin.times(part.weight)
            self._p_values[name].append(result.p_value)

    def measures(self) -> Array:
        return np.array([math.fsum(terms) for terms in zip(*self.terms.values(), strict=True)])

    def standard_error(self) -> float:
        """Of the KL. A sample's draws add to its KL on average, and that is error too."""
        if self._is_impossible.any():
            return math.nan
        weights = self._frame.weights
        spread = float(np.average(self._influence**2, weights=weights))
        of_data = spread / effective_rows(weights, len(self._influence))
        return math.sqrt(of_data + self._of_draws.variance + self._of_draws.mean**2)

    def impossible(self) -> int:
        """Counts stand for rows, but weights don't."""
        frame = self._frame
        if frame.weighing and frame.weighing.counts and frame.weights is not None:
            return int(frame.weights[self._is_impossible].sum())
        return int(np.count_nonzero(self._is_impossible))

    def worse_than(self) -> list[str]:
        """The baselines that it trails by more than two standard errors.

        A sample must also differ from the data beyond chance.
        """
        from scipy.stats import combine_pvalues

        lost = []
        for name, margin in self._margins.items():
            if margin.mean > 2 * math.sqrt(margin.variance):
                p_values = np.clip(self._p_values[name], _LEAST_P_VALUE, 1)
                if combine_pvalues(p_values).pvalue < ALPHA:
                    lost.append(name)
        return lost


class Totals:
    """No model's score reads another's."""

    def __init__(self, labels: Sequence[Hashable], frame: Frame) -> None:
        self._totals = {label: _ModelTotal(frame) for label in labels}
        self._weights = np.ones(len(frame.data)) if frame.weights is None else frame.weights
        self._total_weight = self._weights.sum()

    def add(self, part: Part) -> None:
        share_of_rows = self._weights[part.rows].sum() / self._total_weight
        for total, result in zip(self._totals.values(), part.results, strict=True):
            total.add(part, result, share_of_rows)

    def _best_first(self) -> dict[Hashable, _ModelTotal]:
        return dict(sorted(self._totals.items(), key=lambda item: item[1].measures()[0]))

    def table(self, unit: float) -> pd.DataFrame:
        ranked = self._best_first()
        totals = ranked.values()
        index = pd.Index(list(ranked), name="model", tupleize_cols=False)
        table = _measures_table([total.measures() for total in totals], index, unit)
        table.insert(1, "kl_se", [total.standard_error() / unit for total in totals])
        table["impossible"] = [total.impossible() for total in totals]
        table["worse_than"] = pd.Series([total.worse_than() for total in totals], index)
        return table

    def in_detail(self, by: tuple[Hashable, ...], unit: float) -> pd.DataFrame:
        keys = []
        measures = []
        for label, total in self._best_first().items():
            for (segment, column), terms in total.terms.items():
                shown = [str(level) if level is ALL else level for level in segment]
                keys.append((label, *shown, column))
                measures.append(terms)
        return _measures_table(measures, make_index(keys, ["model", *by, "column"]), unit)


def _measures_table(measures: list[Array], index: "pd.Index[Any]", unit: float) -> pd.DataFrame:
    units = [unit, 1, unit]  # PSI is known by its usual limits, whatever the base
    return pd.DataFrame(np.array(measures) / units, index, _MEASURES)
