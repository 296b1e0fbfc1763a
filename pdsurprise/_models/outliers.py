"""The strangest rows: a value far out in its column, or two values that don't go together.

A row has the greatest surprise of its columns and pairs. So each of the n strangest rows is among
the n strangest of some column or pair, and only those are kept.
"""

import math
import numbers
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Categories
from .._bins.binning import Spec, fit_axis, summarise
from .._bins.density import Grid, fit_density
from .._bins.relations import Relation, pointwise_information
from .._compare import expect
from .._constants import KEPT_ROWS
from .._reference.expected import RELATIONS
from .._reference.fit import FitOptions
from .._resolve import Data
from .._sources.counting import split
from .._sources.frames import Frame
from .._values import errors, scalars
from .._values.column import Column, Numbers, floats_or_nan, is_numeric
from .._values.kernels import Array, stable_order
from .._values.threads import in_threads
from .surprise import EVERY_ENTRY, Entries, each_column, read_rows, segment_of
from .tails import Scores, score_column, score_numbers

_GROUPS = 200  # of one column of a pair. In each, the other has its own median and spread.
_GROUP_ROWS = 5 * KEPT_ROWS
_LEAST_SCALE = 0.75
"""Of the residuals' tails, in usual ranges. Less, and merely rare pairs lead."""
_DIGITS = 9  # of a residual, so that rounding errors don't part equal ones
_RARE = math.log(10)  # a value that a tenth of the rows have is no news

_Pair = tuple[Hashable, Hashable]
_PairScores = list[tuple[_Pair, Scores]]
"""A pair may be scored in several ways."""


class _Scored(NamedTuple):
    """One column of the data."""

    values: Column
    kind: str | None
    """That of the reference."""
    segments: list[tuple[Array, Scores]]
    """The rows and the scores of each that the reference has."""


def outliers(data: Data, other: Any, cols: Any, n: Any) -> pd.DataFrame:
    if isinstance(n, bool) or not isinstance(n, numbers.Integral) or int(n) < 1:
        raise errors.refusal("n", "a whole number from 1 up", n)
    if other is None:
        other = data
    fits_pairs = isinstance(other, pd.DataFrame) and isinstance(data, pd.DataFrame)
    options = FitOptions(grids=True, for_verdict=fits_pairs)
    watch = [RELATIONS] if fits_pairs else None
    frame, expected, _ = expect(data, other, cols, None, watch=watch, fit_options=options)
    assert isinstance(frame, Frame)
    grouping, _ = split(frame, expected.plan(None))
    all_rows = np.arange(len(frame.data))
    count = min(int(n), len(all_rows))

    def score(name: Hashable, values: Column) -> tuple[Hashable, _Scored]:
        reference = expected.columns[name]
        segments = []
        with errors.naming(name), np.errstate(all="ignore"):  # shares may be 0
            for key, entries, part in grouping.split(values):
                if segment := segment_of(reference, key):
                    segments.append((all_rows[entries], score_column(part, *segment)))
        return name, _Scored(values, reference.kind, segments)

    columns = dict(each_column(score, frame, expected.columns, grouping))
    pairs = _score_cells(expected.relations, columns)
    if fits_pairs:
        pairs += _score_residuals(expected.relations, columns, frame, Frame(other, "reference"))

    searched = [(all_rows, scores) for _, scores in pairs]
    searched += [segment for column in columns.values() for segment in column.segments]
    strangest = _strangest(searched, count)
    rows = strangest.index.to_numpy()
    by_pair: dict[_Pair, Array] = {}
    with np.errstate(all="ignore"):
        evidence = {name: _Evidence(name, column, rows) for name, column in columns.items()}
        for pair, scores in pairs:
            by_pair[pair] = np.maximum(by_pair.get(pair, 0), scores.surprise(rows))
    blamed = [_blame(evidence, by_pair, place) for place in range(count)]
    table = pd.DataFrame(blamed, frame.data.index[rows], ["column", "reason"], dtype=object)
    table.insert(0, "surprise", strangest.to_numpy())
    return table


def _strangest(searched: Sequence[tuple[Array, Scores]], n: int) -> "pd.Series[float]":
    """By row, the greatest surprise of the n strangest, in order."""

    def search(item: tuple[Array, Scores]) -> tuple[Array, Array]:
        rows, scores = item
        with np.errstate(all="ignore"):  # distances may lie beyond the largest float
            entries, surprise = scores.strangest(n)
        return rows[entries], surprise

    found = in_threads(search, searched, [len(rows) for rows, _ in searched])
    # A row that nothing scores, being in a segment that the reference lacks, has no surprise.
    found.append((np.arange(n), np.zeros(n)))
    rows, surprise = map(np.concatenate, zip(*found, strict=True))
    greatest = pd.Series(surprise).groupby(rows).max()
    return greatest.sort_values(ascending=False, kind="stable").head(n)


def _score_cells(relations: Sequence[Relation], columns: Mapping[Hashable, _Scored]) -> _PairScores:
    """By how much rarer each row's cell is than if the two columns were independent."""
    axes = {name: axis for x in relations for name, axis in zip(x.names, x.axes, strict=True)}
    bins = {name: axis.index(columns[name].values) for name, axis in axes.items()}
    found = []
    for (first, second), _, table in relations:
        cells = bins[first] * np.uint8(table.shape[1]) + bins[second]
        surprise = np.maximum(-pointwise_information(table), 0)
        found.append(((first, second), Scores(cells.__getitem__, surprise.take)))
    return found


def _score_residuals(
    relations: Sequence[Relation], columns: Mapping[Hashable, _Scored], frame: Frame, other: Frame
) -> _PairScores:
    """Judge each column of numbers given each of its partners, whose groups are made only once."""
    known = {}
    for name in {name for relation in relations for name in relation.names}:
        known[name] = columns[name].values if other.data is frame.data else read_rows(other, name)

    judged_given: dict[Hashable, dict[Hashable, _Pair]] = defaultdict(dict)
    for pair, _, _ in relations:
        for name, given in (pair, pair[::-1]):
            if is_numeric(columns[name].values) and is_numeric(known[name]):
                judged_given[given][name] = pair

    def score(given: Hashable) -> _PairScores:
        with np.errstate(all="ignore"):  # differences may lie beyond the largest float
            partner = _Partner(columns[given], known[given])
            return [
                (pair, scores)
                for name, pair in judged_given[given].items()
                if (scores := partner.judge(columns[name].values.as_numbers(), known[name]))
            ]

    rows = max(len(frame.data), len(other.data))
    return [each for found in in_threads(score, list(judged_given), rows) for each in found]


class _Partner:
    """A column whose values put the rows into groups, in which other columns are judged."""

    def __init__(self, column: _Scored, reference: Column) -> None:
        # The groups are quantile bins of numbers, or else the labels that aren't rare.
        spec: Spec = "values"
        if is_numeric(reference):
            spec = min(_GROUPS, max(len(reference) // _GROUP_ROWS, 2))
        axis = fit_axis(summarise(reference, spec), spec).axis
        if isinstance(axis, Categories):
            axis = Categories(axis.kind, axis.labels, many=False, most_named=len(axis.labels))

        dtype = np.min_scalar_type(len(axis))
        groups = self._reference_groups = axis.index(reference).astype(dtype)
        self._order = stable_order(groups, len(axis))
        self._ends = np.bincount(groups, minlength=len(axis)).cumsum()

        if column.values is not reference:
            groups = axis.index(column.values)
        # A value that is far out itself can't say what should go with it. It gets an empty group.
        ((_, scores),) = column.segments
        self._groups = groups.astype(dtype)
        self._groups[scores.is_far(EVERY_ENTRY)] = len(axis)

    def judge(self, values: Numbers, reference: Column) -> Scores | None:
        """Each by its distance from its group's median, in that group's spreads.

        None if no group has rows enough, or the column doesn't vary.
        """
        known = floats_or_nan(reference)
        known[np.isinf(known)] = np.nan
        by_group = np.split(known.take(self._order), self._ends)  # the last is the empty one
        lows, medians, highs = np.transpose([_middle(group) for group in by_group])
        spreads = highs - lows
        if np.isnan(spreads).all():
            return None
        usual_spread = np.nanmean(spreads) or np.nanstd(known, ddof=1)
        if not usual_spread > 0:
            return None
        # A group that hardly varies gets some of the usual spread, and one step of a count is no
        # leap.
        gaps = np.diff(np.sort(known))
        spreads += usual_spread / 4 + gaps.min(where=gaps > 0, initial=np.inf)

        def residuals(x: Array, groups: Array) -> Array:
            x -= medians.take(groups)
            x /= spreads.take(groups)
            return x.round(_DIGITS, out=x)

        usual = Numbers(scalars.NUMBER, residuals(known, self._reference_groups))
        summary = summarise(usual, None, grid=True)
        grid = fit_density(summary, fit_axis(summary, None).axis, None, grid=True)
        if not isinstance(grid, Grid):
            return None
        groups = self._groups  # the scores keep only these alive

        def of_entries(entries: Entries) -> Array:
            return residuals(floats_or_nan(values.take(entries)), groups[entries])

        return score_numbers(of_entries, grid, 0, _LEAST_SCALE)


def _middle(values: Array) -> Array:
    """The 10%, 50% and 90% points, or NaN if there are too few values."""
    ordered = np.sort(values[~np.isnan(values)])
    size = len(ordered)
    if size < KEPT_ROWS:
        return np.full(3, np.nan)
    ranks = np.array([0.1, 0.5, 0.9]) * (size - 1)
    return np.asarray(np.interp(ranks, np.arange(size), ordered))


class _Evidence:
    """What one column shows in the strangest rows. The methods take a row's place among those."""

    def __init__(self, name: Hashable, column: _Scored, wanted: Array) -> None:
        self._name = scalars.show_name(name)
        self._kind = str(column.kind)
        self.values = column.values.take(wanted)
        self.surprise = np.zeros(len(wanted))
        self.is_far = np.zeros(len(wanted), dtype=bool)
        self._tails = np.full(len(wanted), None)
        for rows, scores in column.segments:
            entries = np.minimum(rows.searchsorted(wanted), len(rows) - 1)
            is_here = rows[entries] == wanted
            if is_here.any():
                self.surprise[is_here] = scores.surprise(entries[is_here])
                self.is_far[is_here] = scores.is_far(entries[is_here])
                self._tails[is_here] = scores.tails

    def equation(self, row: int) -> str:
        value = self.values.take(np.array([row])).example()
        if isinstance(value, float) and math.isfinite(value):
            return f"{self._name} = {scalars.show_number(value, 6)}"
        return f"{self._name} = {scalars.quote(value)}"

    def reason(self, row: int) -> str:
        if self.surprise[row] < _RARE:
            return "no value is unusual"
        value = self.values.take(np.array([row]))
        if not value.is_present().item():
            return f"{self._name} is missing, which is rare"
        tails = self._tails[row]
        if tails is None:
            return f"{self.equation(row)} is rare or new"

        x = floats_or_nan(value).item()
        place = "rare, within"
        if x < tails.low:
            place = "below"
        elif x > tails.high:
            place = "above"
        if self.is_far[row]:
            place = f"far {place}"
        usual = f"{self._show_end(tails.low)} to {self._show_end(tails.high)}"
        return f"{self.equation(row)} is {place} the usual {usual}"

    def _show_end(self, end: float) -> str:
        if self._kind == scalars.NUMBER:
            return scalars.show_number(end, 3)
        unit = scalars.unit(self._kind)
        zone = self.values.as_numbers().zone
        return scalars.show_time(round(end / unit) * unit, self._kind, zone)


def _blame(
    columns: Mapping[Hashable, _Evidence], pairs: Mapping[_Pair, Array], row: int
) -> tuple[Hashable, str]:
    """The column that is most to blame for a strange row, and the sentence that says why."""
    name = max(columns, key=lambda name: columns[name].surprise[row])
    alone = columns[name]
    pair = max(pairs, key=lambda pair: pairs[pair][row], default=None)
    if pair is None or pairs[pair][row] <= alone.surprise[row]:
        return name, alone.reason(row)
    if alone.is_far[row] and any(columns[each].is_far[row] for each in pair):
        return name, alone.reason(row)  # the far value is the plainer cause

    def soundness(name: Hashable) -> tuple[float, bool]:
        """A column that agrees with its other partners is the sound one, or else a label is."""
        surprises = [surprise[row] for pair, surprise in pairs.items() if name in pair]
        return -np.mean(surprises), not is_numeric(columns[name].values)

    suspect, partner = sorted(pair, key=soundness)
    equations = (columns[each].equation(row) for each in (suspect, partner))
    return suspect, " doesn't go with ".join(equations)
