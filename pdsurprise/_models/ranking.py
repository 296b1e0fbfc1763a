"""Rank models over several columns and segments.

A model's KL is a sum of parts, by the chain rule: each column's values and its nulls in each
segment, the mix of the segments, and the relations. No model's score reads another's.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._align import ALL, make_index, segment_labels
from .._bins.axes import Key
from .._bins.binning import Spec
from .._bins.histogram import Grouping
from .._bins.relations import Relation, count_pair, pointwise_information
from .._compare import weigh
from .._constants import ALPHA, HALF_ROW
from .._options import read_base, read_by, read_specs, read_watch
from .._reference import predictions
from .._reference.fit import FitOptions, fit
from .._resolve import Data, Other, choose
from .._sources import counting
from .._sources.columns import Columns
from .._sources.frames import Frame, Table
from .._sources.groups import in_order
from .._sources.read import refuse_tables
from .._sources.renamed import refuse_renamed
from .._sources.source import Rows
from .._sources.weights import Weighing, effective_rows, in_effective_rows
from .._values import errors, scalars
from .._values.column import Column, Labels, total, without_nulls
from .._values.kernels import Array
from .._values.threads import thread_limit
from .candidates import Candidate, has_nulls
from .scoring import EVERY_BASELINE, SHARES, ColumnScorer, Result
from .surprise import EVERY_ENTRY, Entries, each_column, presence, read_rows

_MEASURES = ["kl", "psi", "cross_entropy"]
_LEAST_P_VALUE = 1e-300  # Fisher's method takes its log


class _Part(NamedTuple):
    """One term of the sum."""

    key: Key
    column: Hashable
    results: list[Result]
    """One for each model."""
    entropy: float = 0.0
    weight: float = 1.0
    rows: Entries = EVERY_ENTRY
    """The data's rows that it is measured on."""
    leverage: float = 1.0
    """Its weight over its share of the rows. Among nulls, each value counts for more."""


def rank_models(
    data: Data,
    models: Any,
    cols: Any,
    *,
    bins: Any,
    by: Any,
    base: Any,
    watch: Any,
    counts: Any,
    weights: Any,
    detail: bool,
) -> pd.DataFrame:
    if not isinstance(models, Mapping) or not models:
        raise errors.refusal("models", "a dict {name: model} of at least one model", models)
    unit = read_base(base)
    watches_relations = read_watch(watch, history=False)
    frame, weighing = weigh(Frame(data, "data"), counts, weights)
    assert isinstance(frame, Frame)
    ranking = _Ranking(frame, read_by(by), models, weighing)
    ranked = ranking.add_columns(cols, bins)
    if ranking.by:
        ranking.add_mix()
    if watches_relations:
        fitted = fit(frame, ranked, (), FitOptions(for_verdict=True, relations=True))
        for relation in fitted.relations:
            ranking.add_relation(relation)

    totals = sorted(ranking.totals, key=lambda each: each.measures()[0])
    units = [unit, 1, unit]  # PSI is known by its usual limits, whatever the base
    if detail:
        terms = {(each.label, *key): x for each in totals for key, x in each.terms.items()}
        parts = make_index(list(terms), ["model", *ranking.by, "column"])
        return pd.DataFrame(list(terms.values()), parts, _MEASURES) / units
    index = pd.Index([each.label for each in totals], name="model", tupleize_cols=False)
    table = pd.DataFrame([each.measures() for each in totals], index, _MEASURES) / units
    table.insert(1, "kl_se", [each.standard_error() / unit for each in totals])
    table["impossible"] = [each.impossible() for each in totals]
    table["worse_than"] = pd.Series([each.worse_than() for each in totals], index)
    return table


class _Ranking:
    """Scores the models on each part of the data, and adds that to their totals."""

    def __init__(
        self,
        frame: Frame,
        by: tuple[Hashable, ...],
        models: Mapping[Hashable, Any],
        weighing: Weighing | None,
    ) -> None:
        self.by = by
        self.totals = [_Total(label, frame) for label in models]
        self._frame = frame
        self._models = models
        self._segments = counting.segments(frame, by)
        self._everything = (ALL,) * len(by)
        self._keys = [*by, weighing.name] if weighing else by
        """The columns that aren't ranked by default."""

        self._candidates = []
        for label, model in models.items():
            refuse_tables(frame.data, model)
            with errors.naming(label, "Model"):
                other = Other.of(model, f"model {label!r}")
                if weighing:
                    other = other.weighed(weighing)
            self._candidates.append(Candidate(label, other, frame, by, self._segments.keys))
        if weighing:
            _require_weighing(weighing, frame, self._candidates)

    def _add(self, part: _Part) -> None:
        for each, result in zip(self.totals, part.results, strict=True):
            each.add(part, result)

    def add_columns(self, cols: Any, bins: Any) -> dict[Hashable, Spec]:
        """By default those of any model, but not dates. It returns them with their bins."""
        frame = self._frame
        models = [candidate.by_column() for candidate in self._candidates]
        # A model without names, such as a distribution, stands for the columns of the others.
        with_names = [model for model in models if model.names != [None]]
        choices = [choose(model, frame, cols, self._keys) for model in with_names or models[:1]]
        names = list(dict.fromkeys(name for chosen, _ in choices for name in chosen))
        _, are_named = choices[0]
        specs = read_specs(bins, names, frame.names)

        def score(name: Hashable, column: Column) -> list[_Part]:
            if scalars.is_date(column.kind) and not are_named:
                return []
            _require_rankable(name, column, self._models)
            return self._parts_of_column(name, column, specs[name])

        ranked = {}
        # A part holds a number for each row and model, so no more are made than there are threads.
        threads = thread_limit()
        for start in range(0, len(names), threads):
            some = names[start : start + threads]
            for part in chain(*each_column(score, frame, some, self._segments)):
                self._add(part)
                ranked[part.column] = specs[part.column]
        if not ranked:
            raise ValueError("There are only dates to rank models on. Name them in cols=.")
        return ranked

    def _parts_of_column(self, name: Hashable, column: Column, spec: Spec) -> list[_Part]:
        """In each segment, its values and its nulls."""
        models = {each.label: each.of_column(name, column) for each in self._candidates}
        segments = {key: (rows, part) for key, rows, part in self._segments.split(column)}
        all_rows = total(column)
        all_values = total(without_nulls(column))

        parts = []
        for key in in_order(segments):
            rows, segment = segments[key]
            values = without_nulls(segment)
            share = total(values) / all_values
            present = _present_rows(rows, segment)
            with errors.naming(name):
                scorer = ColumnScorer(values, spec, has_baselines=True) if values else None

            results = []
            samples = []
            for label, in_segment in models.items():
                with errors.naming(label, "Model"):
                    model, with_nulls = in_segment(key, present, share)
                    samples.append(with_nulls)
                    if scorer:
                        with errors.naming(name):
                            results.append(scorer.score(model))
            if scorer:
                leverage = all_rows / all_values
                parts.append(_Part(key, name, results, scorer.entropy, share, present, leverage))
            results = _score_nulls(segment, samples)
            parts.append(_Part(key, name, results, weight=total(segment) / all_rows, rows=rows))
        return parts

    def add_mix(self) -> None:
        """A model without rows says nothing of the mix of segments, so it is given the data's."""
        scorer = ColumnScorer(_mix(self._frame, self._segments), "values")
        results = []
        for candidate in self._candidates:
            with errors.naming(candidate.label, "Model"):
                rows = candidate.rows()
                results.append(scorer.score(Table(_mix(*rows))) if rows else Result())
        name = self.by[0] if len(self.by) == 1 else self.by
        self._add(_Part(self._everything, name, results, scorer.entropy))

    def add_relation(self, relation: Relation) -> None:
        """What knowing one column saves on the other, within segments: their mutual information."""

        def tables(rows: Columns, grouping: Grouping) -> Array:
            """One for each of the data's segments, without the nulls."""
            first, second = (
                axis.index(read_rows(rows, name))
                for name, axis in zip(relation.names, relation.axes, strict=True)
            )
            shape = relation.table.shape
            counts = count_pair(first, second, shape, in_effective_rows(rows.weights), grouping)
            return counts.at(self._segments.keys).reshape(-1, *shape)[:, :-1, :-1]

        observed = tables(self._frame, self._segments)
        size = max(observed.sum(), HALF_ROW)
        shares = observed / size
        information = pointwise_information(observed)
        results = []
        for candidate in self._candidates:
            modelled = np.zeros_like(observed)  # without both columns, it saves nothing
            with errors.naming(candidate.label, "Model"):
                rows = candidate.rows()
                if rows and set(relation.names) <= set(candidate.other.names):
                    modelled = tables(*rows)
            excess = information - pointwise_information(modelled)
            kl = np.sum(shares * excess)
            variance = np.sum(shares * (excess - kl) ** 2) / size
            floor = np.count_nonzero(observed) / (2 * modelled.sum() or math.inf)
            results.append(Result(kl, variance=variance, floor=floor))
        name = " with ".join(map(scalars.show_name, relation.names))
        self._add(_Part(self._everything, name, results, -np.sum(shares * information)))


def _require_weighing(weighing: Weighing, frame: Frame, candidates: Collection[Candidate]) -> None:
    """Some side must have its column, and none under another name."""
    if not frame.weighing:
        weighed = [each.other for each in candidates if weighing.name in each.other.names]
        if not weighed:
            raise errors.missing_column(weighing.name, frame.names, "data")
        refuse_renamed(frame, weighing, weighed[0].names)
    for candidate in candidates:
        if isinstance(rows := candidate.other.content, Rows):
            refuse_renamed(rows, weighing, frame.names, side=f"model {candidate.label!r}")


def _require_rankable(name: Hashable, column: Column, models: Mapping[Hashable, Any]) -> None:
    if column.example() is None:
        error = ValueError("it has no values to rank models on, only nulls or no rows.")
        raise errors.named(error, name)
    for label, model in models.items():
        with errors.naming(label, "Model"), errors.naming(name):
            predictions.refuse_bare(column, model)


def _present_rows(rows: Entries, segment: Column) -> Entries:
    """Those of a segment's rows that have a value. A slice is the whole frame."""
    is_present = segment.is_present()
    if is_present.all():
        return rows
    return np.flatnonzero(is_present) if isinstance(rows, slice) else rows[is_present]


def _score_nulls(segment: Column, samples: Sequence[Table | None]) -> list[Result]:
    """A model that can't hold a null is given the data's share of them."""
    is_holed = has_nulls(segment)
    scorer = None
    results = []
    for sample in samples:
        if sample and (is_holed or has_nulls(sample.column)):
            scorer = scorer or ColumnScorer(presence(segment), "values")
            results.append(scorer.score(Table(presence(sample.column), sample.exact)))
        else:
            results.append(Result())
    return results


def _mix(rows: Columns, grouping: Grouping) -> Labels:
    """Each row's segment."""
    labels = segment_labels([(key,) for key in grouping.keys], np.ones(len(grouping.keys)))
    return replace(labels, codes=labels.codes[grouping.codes], weights=rows.weights)


class _Total:
    """The sum of one model's results."""

    def __init__(self, label: Hashable, frame: Frame) -> None:
        self.label = label
        self.terms: dict[Key, Array] = {}
        """By segment and column, its part of each of the measures."""
        self._frame = frame
        self._influence = np.zeros(len(frame.data))
        """Each row's on the KL, over all the columns, since those may go together."""
        self._is_impossible = np.zeros(len(frame.data), dtype=bool)
        self._floor = 0.0
        self._variance = 0.0
        self._margins: dict[str, list[tuple[float, float, float]]] = defaultdict(list)
        """For each baseline and part: the margin, its variance, and the model's p-value."""

    def add(self, part: _Part, result: Result) -> None:
        weight = part.weight
        key = (*(str(level) if level is ALL else level for level in part.key), part.column)
        terms = np.array([result.kl, result.psi, part.entropy + result.kl])
        self.terms[key] = self.terms.get(key, 0) + weight * terms
        self._floor += weight * result.floor
        self._variance += weight**2 * result.variance

        if result.excess is not None:
            self._is_impossible[part.rows] |= result.excess == np.inf
            if math.isfinite(result.kl):
                self._influence[part.rows] += (result.excess - result.kl) * part.leverage

        margins = result.margins
        if EVERY_BASELINE in margins:
            margins = dict.fromkeys(self._margins.keys() - {SHARES}, margins[EVERY_BASELINE])
        for name, (margin, variance) in margins.items():
            self._margins[name].append((weight * margin, weight**2 * variance, result.p_value))

    def measures(self) -> list[float]:
        return [math.fsum(terms) for terms in zip(*self.terms.values(), strict=True)]

    def standard_error(self) -> float:
        """Of the KL. A sample's draws add to its KL on average, and that is error too."""
        if self._is_impossible.any():
            return math.nan
        weights = self._frame.weights
        spread = np.average(self._influence**2, weights=weights)
        of_data = spread / effective_rows(weights, len(self._influence))
        return math.sqrt(of_data + self._variance + self._floor**2)

    def impossible(self) -> int:
        """Counts stand for rows, but weights don't."""
        counts = self._frame.counts
        return int(np.sum(self._is_impossible * (1 if counts is None else counts)))

    def worse_than(self) -> list[str]:
        """The baselines that it trails by more than two standard errors.

        A sample must also differ from the data beyond chance.
        """
        from scipy.stats import combine_pvalues

        lost = []
        for name, parts in self._margins.items():
            margins, variances, p_values = zip(*parts, strict=True)
            trails = sum(margins) > 2 * math.sqrt(sum(variances))
            if trails and combine_pvalues(np.clip(p_values, _LEAST_P_VALUE, 1)).pvalue < ALPHA:
                lost.append(name)
        return lost
