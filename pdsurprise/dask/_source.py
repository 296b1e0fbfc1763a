"""A Dask collection as observed data or as a reference. Workers count, and Dask schedules."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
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
from . import _survey
from ._objects import refuse_converted
from ._sketch import RankSearch
from ._survey import ReadOptions, Survey, Unit

_FAN_IN = 8


class _Task:
    """A function with its fixed arguments, which Dask neither searches nor hashes."""

    def __init__(self, function: Callable[..., Any], **arguments: Any) -> None:
        self._call = partial(function, **arguments)

    def __call__(self, data: Any) -> Any:
        return self._call(data)


def _run(task: _Task, data: Any) -> Any:
    return task(data)


def _reduce(collection: Any, each: _Task, merge: _Task) -> Any:
    """`each` on every partition, merged in a tree. Each task object is in the graph once."""
    step, merger = delayed(each, pure=False), delayed(merge, pure=False)
    results = [delayed(_run)(step, part) for part in collection.to_delayed()]
    while True:
        groups = (results[at : at + _FAN_IN] for at in range(0, len(results), _FAN_IN))
        results = [delayed(_run)(merger, group) for group in groups]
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
        self._data = data = data.to_series() if isinstance(data, dd.Index) else data
        self._meta = Frame(data._meta, side)  # an empty pandas object with the same columns
        self.names, self.is_series = self._meta.names, self._meta.is_series
        self._checked: set[Hashable] = set()

    def _only(self, names: Sequence[Hashable], keys: Sequence[Hashable]) -> Any:
        """Just these columns, so that Parquet reads no others."""
        for name in names:
            self._meta.series(name)
        for key in keys:
            self._meta.key(key)
        if unchecked := {*(self.names if self.is_series else names), *keys} - self._checked:
            refuse_converted(self._data, unchecked)
            self._checked |= unchecked
        if self.is_series:
            return self._data
        wanted = {*names, *keys, *(self.weighing[:1] if self.weighing else ())}
        return self._data[[label for label in self._data.columns if tidy_name(label) in wanted]]

    def order(self, name: Hashable) -> list[Any] | None:
        return self._meta.order(name)

    def count(self, plan: Plan) -> Counts:
        others = [*([plan.over.name] if plan.over else []), *plan.useful]
        # To a history, a lost column is a finding.
        lost = [
            x for x in plan.required if plan.summary and not self.is_series and x not in self.names
        ]
        names = [name for name in plan.required if name not in lost]
        data = self._only(names, [*plan.by, *(x for x in others if x in self._meta)])
        each = _Task(_count, plan=plan, weighing=self.weighing)
        counts = join(_reduce(data, each, _Task(_add, plan=plan)), plan)
        counts.errors |= {name: errors.missing_column(name, self.names, "data") for name in lost}
        return counts

    def summarise(
        self,
        specs: Mapping[Hashable, Spec],
        by: tuple[Hashable, ...],
        *,
        grids: bool,
        scale: WeightUnits = UNSCALED,
    ) -> Summaries:
        reading = ReadOptions(specs, by, self.weighing, scale)
        surveys: dict[Unit, Survey] = _reduce(
            self._only(list(specs), by),
            _Task(_survey.survey, reading=reading),
            _Task(_survey.merge_surveys, by=by),
        )
        searches, labelled = {}, {}
        for unit, survey in surveys.items():
            spec = specs[unit[0]]
            with errors.naming(unit[0]):
                if (
                    survey.present
                    and not isinstance(spec, Listing)
                    and not wants_numbers(survey.kind, spec, numeric=survey.numeric)
                ):
                    labelled[unit] = survey
                elif survey.window and isinstance(spec, int | None):
                    searches[unit] = RankSearch(
                        ranks_for(spec, grid=grids, row=scale.row), survey.window
                    )
        self._narrow(searches, surveys, reading)
        labels = self._label_counts(labelled, reading)

        summaries: Summaries = {name: {} for name in specs}
        for unit, survey in surveys.items():
            values = (
                searches[unit].result(survey.present)._replace(row=scale.row)
                if unit in searches
                else labels.get(unit)
            )
            flags = survey.kind == scalars.BOOLEAN and unit not in labelled
            kind = scalars.NUMBER if flags else survey.kind
            summaries[unit[0]][unit[1]] = Summary(
                kind, survey.rows, values, survey.zone, survey.whole
            )
        return summaries

    def _narrow(
        self,
        searches: Mapping[Unit, RankSearch],
        surveys: Mapping[Unit, Survey],
        reading: ReadOptions,
    ) -> None:
        while ranges := {unit: list(each.open) for unit, each in searches.items() if each.open}:
            data = self._only([name for name, _ in ranges], reading.by)
            look = _Task(_survey.windows, ranges=ranges, reading=reading)
            found = _reduce(data, look, _Task(_survey.merge_windows))
            for unit in ranges:
                rows, windows = found.get(unit, (0, []))
                if rows != surveys[unit].rows:
                    raise errors.changed()
                searches[unit].advance(windows)

    def _label_counts(
        self, surveys: Mapping[Unit, Survey], reading: ReadOptions
    ) -> dict[Unit, LabelCounts]:
        found = {
            unit: _survey.of_counts(list(survey.labels), np.array(list(survey.labels.values())))
            for unit, survey in surveys.items()
            if survey.labels
        }
        if many := [unit for unit in surveys if unit not in found]:
            # Each label's counts meet on one worker, which sends back only the commonest.
            counts = self._only([name for name, _ in many], reading.by).map_partitions(
                _Task(_survey.label_counts, units=many, reading=reading),
                meta=_survey.label_frame(0, [], [], False),
            )
            found |= _reduce(
                counts.shuffle("label", ignore_index=True),
                _Task(_survey.count_shuffled, units=many),
                _Task(_survey.merge_label_counts),
            )
        return found
