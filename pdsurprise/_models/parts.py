"""The parts of a ranking, which add up by the chain rule: values, nulls, the mix and relations."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from .._align import ALL, segment_labels
from .._bins.axes import Key
from .._bins.binning import Spec
from .._bins.histogram import Grouping
from .._bins.relations import Relation, count_pair, pointwise_information
from .._constants import HALF_ROW
from .._sources.columns import Columns
from .._sources.frames import Frame, Table
from .._sources.groups import in_order
from .._sources.weights import in_effective_rows
from .._values import errors, scalars
from .._values.column import Column, Labels, total, without_nulls
from .._values.kernels import Array
from .candidates import Candidate, CandidateColumn, has_nulls
from .results import Estimate, Part, Result
from .scoring import ColumnScorer

_ALL_ROWS = slice(None)


class Parts:
    """Scores the candidates on each part of the data."""

    def __init__(self, frame: Frame, segments: Grouping, candidates: Sequence[Candidate]) -> None:
        self._frame = frame
        self._segments = segments
        self._candidates = candidates

    def of_column(self, name: Hashable, column: Column, spec: Spec) -> list[Part]:
        """In each segment, its values and its nulls."""
        models = [CandidateColumn(candidate, name, column) for candidate in self._candidates]
        segments = {key: (rows, part) for key, rows, part in self._segments.split(column)}
        values_in = {key: without_nulls(part) for key, (_, part) in segments.items()}
        all_values = sum(map(total, values_in.values()))
        all_rows = total(column)

        parts = []
        for key in in_order(segments):
            rows, segment = segments[key]
            values = values_in[key]
            if len(values):
                present = _present_rows(rows, segment)
                share = total(values) / all_values
                parts.append(_part_of_values(key, name, present, share, values, spec, models))
            results = _score_nulls(segment, key, models)
            parts.append(Part(key, name, rows, total(segment) / all_rows, 0.0, results))
        return parts

    def of_mix(self, by: tuple[Hashable, ...]) -> Part:
        """A model without rows says nothing of the mix, so it is given the data's."""
        scorer = ColumnScorer(_mix(self._frame, self._segments), "values")
        results = []
        for candidate in self._candidates:
            with errors.naming(candidate.label, "Model"):
                if rows := candidate.rows:
                    results.append(scorer.against_shares(Table(_mix(*rows))))
                else:
                    results.append(Result())
        name = by[0] if len(by) == 1 else by
        return Part((ALL,) * len(by), name, _ALL_ROWS, 1.0, scorer.entropy, results)

    def of_relation(self, relation: Relation) -> Part:
        """What knowing one column saves on the other, within segments: their mutual information."""
        observed = self._tables(relation, self._frame, self._segments)
        results = []
        for candidate in self._candidates:
            modelled = np.zeros_like(observed)  # without both columns, it saves nothing
            with errors.naming(candidate.label, "Model"):
                rows = candidate.rows
                if rows and set(relation.names) <= set(candidate.other.names):
                    modelled = self._tables(relation, *rows)
            results.append(_score_relation(observed, modelled))
        information = _mean_over_cells(pointwise_information(observed), observed)
        key = (ALL,) * len(self._segments.keys[0])
        name = " with ".join(map(scalars.show_name, relation.names))
        return Part(key, name, _ALL_ROWS, 1.0, -information, results)

    def _tables(self, relation: Relation, rows: Columns, grouping: Grouping) -> Array:
        """One for each of the data's segments, without the nulls."""
        first, second = (
            axis.index(rows.read(name, rows.values(name), per_row=True))
            for name, axis in zip(relation.names, relation.axes, strict=True)
        )
        shape = len(relation.axes[0]), len(relation.axes[1])
        weights = in_effective_rows(rows.weights)
        counts = count_pair(first, second, shape, weights, grouping).at(self._segments.keys)
        return counts.reshape(-1, *shape)[:, :-1, :-1]


def _present_rows(rows: Array | slice, segment: Column) -> Array | slice:
    """Those of a segment's rows that have a value. A slice is the whole frame."""
    is_present = segment.is_present()
    if is_present.all():
        return rows
    if isinstance(rows, slice):
        return np.flatnonzero(is_present)
    return np.asarray(rows[is_present])


def _part_of_values(
    key: Key,
    name: Hashable,
    rows: Array | slice,
    share: float,
    values: Column,
    spec: Spec,
    models: Sequence[CandidateColumn],
) -> Part:
    with errors.naming(name):
        scorer = ColumnScorer(values, spec)
        baselines = scorer.baselines()
    results = []
    for model in models:
        with errors.naming(model.label, "Model"):
            of_values = model.of_values(key, rows, share)
            with errors.naming(name):
                results.append(scorer.against(baselines, of_values))
    return Part(key, name, rows, share, scorer.entropy, results)


def _score_nulls(segment: Column, key: Key, models: Sequence[CandidateColumn]) -> list[Result]:
    """A model that can't hold a null is given the data's share of them."""
    is_complete = not has_nulls(segment)
    scorer = None
    results = []
    for model in models:
        with errors.naming(model.label, "Model"):
            sample = model.with_nulls(key)
        if sample is None or (is_complete and not has_nulls(sample.column)):
            results.append(Result())
        else:
            scorer = scorer or ColumnScorer(_presence(segment), "values")
            results.append(scorer.against_shares(Table(_presence(sample.column), sample.exact)))
    return results


def _presence(column: Column) -> Labels:
    """Whether each entry has a value."""
    is_present = column.is_present()
    if is_present.all() or not is_present.any():  # a label must be in use
        codes = np.zeros(len(column), np.int8)
        return Labels(scalars.BOOLEAN, [bool(is_present[0])], codes, column.weights)
    return Labels(scalars.BOOLEAN, [False, True], is_present.view(np.int8), column.weights)


def _mix(rows: Columns, grouping: Grouping) -> Labels:
    """Each row's segment."""
    labels = segment_labels([(key,) for key in grouping.keys], np.ones(len(grouping.keys)))
    assert grouping.codes is not None
    return replace(labels, codes=labels.codes.take(grouping.codes), weights=rows.weights)


def _score_relation(observed: Array, modelled: Array) -> Result:
    excess = pointwise_information(observed) - pointwise_information(modelled)
    kl = _mean_over_cells(excess, observed)
    variance = _mean_over_cells((excess - kl) ** 2, observed) / max(observed.sum(), HALF_ROW)
    floor = 0.0
    if modelled.any():
        floor = np.count_nonzero(observed) / (2 * modelled.sum())
    return Result(kl, noise=Estimate(floor, variance), floor=floor)


def _mean_over_cells(by_cell: Array, counts: Array) -> float:
    return float(np.sum(counts / max(counts.sum(), HALF_ROW) * by_cell))
