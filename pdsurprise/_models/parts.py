"""The parts of a ranking, which add up by the chain rule: values, nulls, the mix and relations."""

from collections.abc import Hashable, Iterator, Sequence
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
from .._values.column import Column, Labels, total
from .._values.kernels import Array
from .contest import SHARES, Contest, Estimate, Predicted, Result
from .entrants import Model, has_nulls
from .standings import Part


class Parts:
    def __init__(self, frame: Frame, segments: Grouping, models: Sequence[Model]) -> None:
        self._frame, self._segments, self._models = frame, segments, models
        self._places = np.arange(len(frame.data))
        self._baselines: dict[str, None] = {}
        """Those met so far. They are given the data's own nulls and mix."""

    def of_column(self, name: Hashable, column: Column, spec: Spec) -> Iterator[Part]:
        is_present = column.is_present()
        values = total(column.take(is_present))
        entries = {key: self._places[at] for key, at, _ in self._segments.split(column)}
        for key in in_order(entries):
            if len(present := entries[key][is_present[entries[key]]]):
                share = total(column.take(present)) / values
                yield self._of_values(name, column, spec, key, present, share)
            yield self._of_nulls(name, column, key, entries[key])

    def _of_values(
        self, name: Hashable, column: Column, spec: Spec, key: Key, entries: Array, share: float
    ) -> Part:
        with errors.naming(name):
            contest = Contest(column.take(entries), spec)
        results = []
        for model in self._models:
            with errors.naming(model.label, "Model"):
                entrant = model.entrant(name, column, key, entries, share)
                with errors.naming(name):
                    rivals = [SHARES] if isinstance(entrant, Predicted) else []
                    results.append(contest.enter(entrant, rivals))
            self._baselines |= dict.fromkeys(x for x in results[-1].margins if x != SHARES)
        return Part(key, name, entries, share, contest.entropy, results)

    def _of_nulls(self, name: Hashable, column: Column, key: Key, entries: Array) -> Part:
        """A model that can't hold a null is given the data's share of them."""
        segment = column.take(entries)
        ours, is_complete = _presence(segment), not has_nulls(segment)
        contest, results = None, []
        for model in self._models:
            with errors.naming(model.label, "Model"):
                sample = model.with_nulls(name, key)
            if sample is None or (is_complete and not has_nulls(sample.column)):
                results.append(Result(np.zeros(len(entries))))
            else:
                contest = contest or Contest(ours, "values", naive=False)
                theirs = Table(_presence(sample.column), sample.exact)
                results.append(contest.enter(theirs, list(self._baselines)))
        return Part(key, name, entries, total(ours) / total(column), 0.0, results)

    def of_mix(self, by: tuple[Hashable, ...]) -> Part:
        """A model without rows says nothing of the mix, so it is given the data's."""
        contest = Contest(_mix(self._frame, self._segments), "values", naive=False)
        results = []
        for model in self._models:
            with errors.naming(model.label, "Model"):
                if model.rows:
                    results.append(contest.enter(Table(_mix(*model.rows)), list(self._baselines)))
                else:
                    results.append(Result(np.zeros(len(self._places))))
        name = by[0] if len(by) == 1 else by
        return Part((ALL,) * len(by), name, self._places, 1.0, contest.entropy, results)

    def of_relation(self, relation: Relation) -> Part:
        """What knowing one column saves on the other, within segments: their mutual information."""
        ours = self._tables(relation, self._frame, self._segments)
        rows = max(ours.sum(), HALF_ROW)
        shares, own_savings = ours / rows, pointwise_information(ours)
        results = []
        for model in self._models:
            theirs = 0 * ours
            with errors.naming(model.label, "Model"):
                if model.rows and set(relation.names) <= set(model.other.names):
                    theirs = self._tables(relation, *model.rows)
            excess = own_savings - pointwise_information(theirs)
            kl = float(np.sum(shares * excess))
            variance = float(np.sum(shares * (excess - kl) ** 2)) / rows
            floor = np.count_nonzero(ours) / (2 * theirs.sum()) if theirs.any() else 0.0
            every_row = np.full(len(self._places), kl)
            results.append(Result(every_row, noise=Estimate(floor, variance), floor=floor))
        key = (ALL,) * len(self._segments.keys[0])
        name = " with ".join(map(scalars.show_name, relation.names))
        return Part(key, name, self._places, 1.0, -float(np.sum(shares * own_savings)), results)

    def _tables(self, relation: Relation, rows: Columns, grouping: Grouping) -> Array:
        """One for each of the data's segments, without the nulls."""
        columns = [rows.read(name, rows.series(name), per_row=True) for name in relation.names]
        first, second = (axis.index(x) for axis, x in zip(relation.axes, columns, strict=True))
        shape = len(relation.axes[0]), len(relation.axes[1])
        weights = in_effective_rows(rows.weights)
        counts = count_pair(first, second, shape, weights, grouping).at(self._segments.keys)
        return counts.reshape(-1, *shape)[:, :-1, :-1]


def _presence(column: Column) -> Labels:
    """Whether each entry has a value."""
    is_present = column.is_present()
    if is_present.all() or not is_present.any():
        labels, codes = [bool(is_present[0])], np.zeros(len(column), np.intp)
    else:
        labels, codes = [False, True], is_present.astype(np.intp)
    return Labels(scalars.BOOLEAN, labels, codes, column.weights)


def _mix(rows: Columns, grouping: Grouping) -> Labels:
    labels = segment_labels([(key,) for key in grouping.keys], np.ones(len(grouping.keys)))
    assert grouping.codes is not None
    return replace(labels, codes=labels.codes.take(grouping.codes), weights=rows.weights)
