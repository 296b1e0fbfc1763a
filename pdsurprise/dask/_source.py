"""A Dask collection as observed data or as a reference. Workers count, and Dask schedules."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from operator import call
from typing import Any

import dask.dataframe as dd
import numpy as np
from dask.delayed import delayed

from .._bins.binning import LabelCounts, Spec, Summary, wants_numbers
from .._bins.listed import Listing
from .._bins.quantiles import ranks_for
from .._sources.columns import tidy_name
from .._sources.counting import join
from .._sources.frames import Frame, count_piece
from .._sources.plan import Counts, Plan
from .._sources.source import Rows, Summaries
from .._sources.weights import UNSCALED, Weighing, WeightUnits
from .._values import errors, scalars
from . import _labels, _survey
from ._objects import converted
from ._quantiles import Buckets, select
from ._survey import DaskPart, ReadOptions, Survey, columns_of

_FAN_IN = 8  # results that one task merges


class _Task:
    """A function with its fixed arguments, which Dask neither searches nor hashes."""

    def __init__(self, function: Callable[..., Any], **arguments: Any) -> None:
        self._call = partial(function, **arguments)

    def __call__(self, data: Any) -> Any:
        return self._call(data)


def _reduce(collection: Any, each: _Task, merge: _Task) -> Any:
    """`each` on every partition, merged in a tree. Each task object is in the graph once."""
    step = delayed(each, pure=False)
    merger = delayed(merge, pure=False)
    results = [delayed(call)(step, part) for part in collection.to_delayed()]
    while True:
        groups = (results[at : at + _FAN_IN] for at in range(0, len(results), _FAN_IN))
        results = [delayed(call)(merger, group) for group in groups]
        if len(results) == 1:
            return results[0].compute()


def _count(data: Any, plan: Plan, weighing: Weighing | None) -> Counts:
    return count_piece(Frame(data, "data"), plan, weighing)


def _add(parts: Sequence[Counts], plan: Plan) -> Counts:
    total = Counts()
    for part in parts:
        total.add(part, plan)
    return total


class Partitions(Rows):
    def __init__(self, data: Any, side: str) -> None:
        self._data = data.to_series() if isinstance(data, dd.Index) else data
        self._meta = Frame(self._data._meta, side)  # an empty pandas object with the same columns
        self.names = self._meta.names
        self.is_series = self._meta.is_series
        self._checked: set[Hashable] = set()

    def _only(self, names: Sequence[Hashable], keys: Sequence[Hashable]) -> Any:
        """Just these columns, so that Parquet reads no others."""
        # Refuse one that is missing, or that Dask has altered, before any worker starts.
        for name in names:
            self._meta.series(name)
        for key in keys:
            self._meta.key(key)
        columns = self.names if self.is_series else names  # a Series answers to any name
        if unchecked := {*columns, *keys} - self._checked:
            for error in converted(self._data, unchecked).values():
                raise error
            self._checked |= unchecked

        if self.is_series:
            return self._data
        wanted = {*names, *keys}
        if self.weighing:
            wanted.add(self.weighing.name)
        return self._data[[label for label in self._data.columns if tidy_name(label) in wanted]]

    def order(self, name: Hashable) -> list[Any] | None:
        return self._meta.order(name)

    def count(self, plan: Plan) -> Counts:
        optional = [x for x in plan.useful if x in self._meta]
        failures: dict[Hashable, Exception] = {}
        if plan.summary and not self.is_series:  # a history judges the other columns
            self._meta.find(plan.required, failures)
            wanted = {*plan.required, *optional}
            failures |= converted(self._data, wanted)
            self._checked |= wanted - failures.keys()
        keys = [*plan.by, *([plan.over.name] if plan.over and plan.over.name in self._meta else [])]
        data = self._only([x for x in [*plan.required, *optional] if x not in failures], keys)

        each = _Task(_count, plan=plan, weighing=self.weighing)
        counts = join(_reduce(data, each, _Task(_add, plan=plan)), plan)
        counts.errors |= {name: failures[name] for name in plan.required if name in failures}
        return counts

    def summarise(
        self,
        specs: Mapping[Hashable, Spec],
        by: tuple[Hashable, ...],
        *,
        grids: bool,
        scale: WeightUnits = UNSCALED,
    ) -> Summaries:
        """One pass surveys every part. More follow where quantiles or many labels need them."""
        reading = ReadOptions(specs, by, self.weighing, scale)
        surveys: dict[DaskPart, Survey] = _reduce(
            self._only(list(specs), by),
            _Task(_survey.survey, reading=reading),
            _Task(_survey.merge_surveys, by=by),
        )
        of_labels, buckets, ranks = {}, {}, {}
        for part, survey in surveys.items():
            spec = specs[part.column]
            if survey.kind is None or isinstance(spec, Listing):  # there is nothing to fit
                continue
            with errors.naming(part.column):
                as_numbers = wants_numbers(survey.kind, spec, numeric=survey.numeric)
            if not as_numbers:
                of_labels[part] = survey
            elif survey.buckets and isinstance(spec, int | None):  # else its edges are given
                buckets[part] = survey.buckets
                ranks[part] = ranks_for(spec, grid=grids, row=scale.row)

        values: dict[DaskPart, Any] = select(
            buckets, ranks, partial(self._look_into, reading), scale.row
        )
        values |= self._label_counts(of_labels, reading)

        summaries: Summaries = {name: {} for name in specs}
        for part, survey in surveys.items():
            kind = survey.kind
            if kind == scalars.BOOLEAN and part not in of_labels:  # its bins are given
                kind = scalars.NUMBER
            summary = Summary(kind, survey.rows, values.get(part), survey.zone, survey.whole)
            summaries[part.column][part.segment] = summary
        return summaries

    def _look_into(
        self, reading: ReadOptions, chosen: Mapping[DaskPart, Buckets]
    ) -> dict[DaskPart, Buckets]:
        cuts = _survey.cuts_of_each(sum(len(each.values) for each in chosen.values()))
        found: dict[DaskPart, Buckets] = _reduce(
            self._only(columns_of(chosen), reading.by),
            _Task(_survey.look_closer, chosen=chosen, cuts=cuts, reading=reading),
            _Task(_survey.merge_closer, chosen=chosen, cuts=cuts),
        )
        return found

    def _label_counts(
        self, surveys: Mapping[DaskPart, Survey], reading: ReadOptions
    ) -> dict[DaskPart, LabelCounts]:
        found = {
            part: _labels.label_counts(list(survey.labels), np.array(list(survey.labels.values())))
            for part, survey in surveys.items()
            if survey.labels
        }
        if with_many := [part for part in surveys if part not in found]:
            tables = self._only(columns_of(with_many), reading.by).map_partitions(
                _Task(_labels.to_table, parts=with_many, reading=reading),
                meta=_labels.as_table(0, [], []),
            )
            found |= _reduce(
                tables.shuffle("label", ignore_index=True),
                _Task(_labels.from_table, parts=with_many),
                _Task(_labels.merge),
            )
        return found
