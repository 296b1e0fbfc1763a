"""The strangest rows: a value far out in its column, or two values that don't go together.

A row has the greatest surprise of its columns and pairs. So each of the n strangest rows is among
the n strangest of some column or pair, and only those are kept.
"""

import numbers
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.histogram import Grouping
from .._bins.relations import Relation
from .._compare import expect
from .._reference.expected import RELATIONS, Expected, ExpectedColumn
from .._reference.fit import FitOptions
from .._resolve import Data
from .._sources.counting import split
from .._sources.frames import Frame
from .._values import errors
from .._values.column import Column, is_numeric
from .._values.kernels import Array
from .._values.threads import in_threads
from .pairs import ColumnSides, Conditional, Partner, score_cells
from .reasons import ColumnEvidence, PairNames, Reasons
from .scores import OutlierScores, Scored, score_column


def outliers(data: Data, other: Any, cols: Any, n: Any) -> pd.DataFrame:
    if isinstance(n, bool) or not isinstance(n, numbers.Integral) or int(n) < 1:
        raise errors.refusal("n", "a whole number from 1 up", n)
    n = int(n)
    frame, expected, reference_rows = _fit_reference(data, data if other is None else other, cols)

    columns = _search_columns(frame, expected, n)
    pairs = _search_cells(expected.relations, columns, n)
    if reference_rows:
        sides = _read_sides(expected.relations, columns, frame, reference_rows)
        pairs += _search_residuals(expected.relations, columns, sides, n)

    found = [each.strangest for each in pairs]
    found += [scored for column in columns.values() for scored in column.strangest]
    rows, surprise = _merge(found, min(n, len(frame.data)))

    evidence = {name: column.evidence(rows) for name, column in columns.items()}
    reasons = Reasons(evidence, _surprise_by_pair(pairs, rows))
    blamed = [reasons.blame(place) for place in range(len(rows))]
    table = pd.DataFrame(blamed, frame.data.index[rows], ["column", "reason"], dtype=object)
    table.insert(0, "surprise", surprise)
    return table


def _fit_reference(data: Data, other: Any, cols: Any) -> tuple[Frame, Expected, Frame | None]:
    """The data, what is expected of it, and the reference's rows if pairs can be fitted on them."""
    reference_rows = None
    watch = None
    fit_options = FitOptions(grids=True)
    if isinstance(other, pd.DataFrame) and not isinstance(data, pd.Series):
        reference_rows = Frame(other, "reference")
        watch = [RELATIONS]
        fit_options = FitOptions(grids=True, for_verdict=True)
    frame, expected, _ = expect(data, other, cols, None, watch=watch, fit_options=fit_options)
    assert isinstance(frame, Frame)
    return frame, expected, reference_rows


class _ColumnSearch:
    """One column's scores, and its strangest rows in each segment that the reference has."""

    def __init__(
        self, values: Column, reference: ExpectedColumn, grouping: Grouping, all_rows: Array, n: int
    ) -> None:
        self.values = values
        self._kind = reference.kind
        self._segments: list[tuple[Array, OutlierScores]] = []
        self.strangest: list[Scored] = []
        if not len(values):
            return
        for key, entries, part in grouping.split(values):
            segment = key[: len(reference.histogram.keys[0])]
            if binned := reference.histogram.of_group(segment):
                rows = all_rows[entries]
                scores = score_column(part, *binned, reference.densities.get(segment))
                best = scores.strangest(n)
                self._segments.append((rows, scores))
                self.strangest.append(Scored(rows[best.entries], best.surprise))

    def far_rows(self) -> Array:
        found = [rows[scores.far_entries()] for rows, scores in self._segments]
        return np.concatenate([np.zeros(0, np.intp), *found])

    def evidence(self, wanted: Array) -> ColumnEvidence:
        surprise = np.zeros(len(wanted))
        remoteness = np.zeros(len(wanted))
        usual_ranges = np.full((len(wanted), 2), np.nan)
        for rows, scores in self._segments:
            entries = np.minimum(rows.searchsorted(wanted), len(rows) - 1)
            is_here = rows[entries] == wanted
            if is_here.any():
                surprise[is_here] = scores.surprise(entries[is_here])
                remoteness[is_here] = scores.remoteness(entries[is_here])
                usual_ranges[is_here] = scores.usual_range
        values = self.values.take(wanted)
        return ColumnEvidence(values, self._kind, surprise, remoteness, usual_ranges)


def _search_columns(frame: Frame, expected: Expected, n: int) -> dict[Hashable, _ColumnSearch]:
    grouping = split(frame, expected.plan(None))[0]
    all_rows = np.arange(len(frame.data))
    arrays = {name: frame.values(name) for name in expected.columns}

    def search(name: Hashable) -> _ColumnSearch:
        with errors.naming(name):
            values = frame.read(name, arrays[name], per_row=True)
            return _ColumnSearch(values, expected.columns[name], grouping, all_rows, n)

    segment_rows = len(all_rows) / max(len(grouping.keys), 1)
    return dict(zip(arrays, in_threads(search, list(arrays), segment_rows), strict=True))


class _PairSearch(NamedTuple):
    """One way to score a pair of columns, and the rows that it finds strangest."""

    names: PairNames
    scores: OutlierScores | Conditional
    strangest: Scored


def _search_cells(
    relations: Sequence[Relation], columns: Mapping[Hashable, _ColumnSearch], n: int
) -> list[_PairSearch]:
    bins = {}
    for relation in relations:
        for name, axis in zip(relation.names, relation.axes, strict=True):
            if name not in bins:
                bins[name] = axis.index(columns[name].values)
    found = []
    for relation in relations:
        scores = score_cells(relation, bins)
        found.append(_PairSearch(relation.names, scores, scores.strangest(n)))
    return found


def _read_sides(
    relations: Sequence[Relation],
    columns: Mapping[Hashable, _ColumnSearch],
    frame: Frame,
    reference: Frame,
) -> dict[Hashable, ColumnSides]:
    sides = {}
    for name in {name for relation in relations for name in relation.names}:
        values = columns[name].values
        if reference.data is frame.data:
            sides[name] = ColumnSides(values, values)
        else:
            sides[name] = ColumnSides(
                values, reference.read(name, reference.values(name), per_row=True)
            )
    return sides


def _search_residuals(
    relations: Sequence[Relation],
    columns: Mapping[Hashable, _ColumnSearch],
    sides: Mapping[Hashable, ColumnSides],
    n: int,
) -> list[_PairSearch]:
    """Judge each column of numbers given each of its partners, whose groups are made only once."""
    judged_given: dict[Hashable, dict[Hashable, PairNames]] = defaultdict(dict)
    for relation in relations:
        for name, given in (relation.names, relation.names[::-1]):
            if all(map(is_numeric, sides[name])):
                judged_given[given][name] = relation.names

    def search(given: Hashable) -> list[_PairSearch]:
        partner = Partner(sides[given], columns[given].far_rows())
        found = []
        for name, pair in judged_given[given].items():
            if conditional := partner.condition(sides[name]):
                found.append(_PairSearch(pair, conditional, conditional.strangest(n)))
        return found

    lengths = [max(map(len, sides[given])) for given in judged_given]
    return [each for found in in_threads(search, list(judged_given), lengths) for each in found]


def _merge(found: Sequence[Scored], n: int) -> Scored:
    """The n strangest rows, each at its greatest surprise."""
    # A row that nothing scores, being in a segment that the reference lacks, has no surprise.
    unscored = Scored(np.arange(n), np.zeros(n))
    rows = np.concatenate([each.entries for each in (unscored, *found)])
    surprise = np.concatenate([each.surprise for each in (unscored, *found)])
    greatest = pd.Series(surprise).groupby(rows).max()
    return Scored(greatest.index.to_numpy(), greatest.to_numpy()).top(n)


def _surprise_by_pair(pairs: Sequence[_PairSearch], rows: Array) -> dict[PairNames, Array]:
    surprise: dict[PairNames, Array] = {}
    for pair in pairs:
        surprise[pair.names] = np.maximum(surprise.get(pair.names, 0), pair.scores.surprise(rows))
    return surprise
