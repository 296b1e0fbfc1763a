"""A Dask collection as observed data or as a reference. Workers count, and Dask schedules."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from dask.delayed import delayed

from .._bins.labels import Census
from .._bins.numbers import given_edges
from .._bins.tally import PresenceBins
from .._compare.counting import Over, Tallies, count, join, limit
from .._compare.sources import Fitted, Rows
from .._reference.expected import Column, Expected
from .._reference.sample import Sample, Spec, label_model, number_model, ranks_for, wants_numbers
from .._values import mistakes
from .._values.frames import Frame, tidy_name
from .._values.values import Labels
from . import _survey
from ._sketch import Search, changed
from ._survey import Survey, Unit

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


def _count(data: Any, expected: Expected, over: Over | None, piece: bool) -> Tallies:
    return count(Frame(data, "data"), expected, over, piece=piece)


def _add(parts: Sequence[Tallies], expected: Expected, over: Over | None) -> Tallies:
    total = Tallies()
    for part in parts:
        total.add(part)
    limit(total, expected, over)
    return total


class Partitions(Rows):
    def __init__(self, data: Any, side: str) -> None:
        self._data = data
        self._meta = Frame(data._meta, side)  # an empty pandas object with the same columns
        self.names, self.is_series = self._meta.names, self._meta.is_series

    def _only(self, names: Sequence[Hashable], keys: Sequence[Hashable]) -> Any:
        """Just these columns, so that Parquet reads no others."""
        for name in names:
            self._meta.column(name)
        for key in keys:
            self._meta.key(key)
        if self.is_series:
            return self._data
        wanted = {*names, *keys}
        return self._data[[label for label in self._data.columns if tidy_name(label) in wanted]]

    def count(self, expected: Expected, over: Over | None) -> Tallies:
        sliced = [over.name] if over and over.name in self._meta else []
        data = self._only(list(expected.columns), [*expected.by, *sliced])
        each = _Task(_count, expected=expected, over=over, piece=True)
        return join(_reduce(data, each, _Task(_add, expected=expected, over=over)), over)

    def fit(
        self, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...], *, detail: bool
    ) -> Fitted:
        data = self._only(list(specs), by)
        surveys: dict[Unit, Survey] = _reduce(
            data, _Task(_survey.survey, specs=specs, by=by), _Task(_survey.merge_surveys, by=by)
        )
        samples: dict[Hashable, dict[Any, Sample]] = {name: {} for name in specs}
        if not surveys:
            return samples, {}

        searches, labelled = {}, []
        for unit, survey in surveys.items():
            name, key = unit
            spec = specs[name]
            with mistakes.naming(name):
                if not survey.present:
                    samples[name][key] = Sample(PresenceBins(), [])
                elif not wants_numbers(survey.kind, spec, numeric=survey.numeric):
                    labelled.append(unit)
                elif isinstance(spec, tuple):
                    samples[name][key] = Sample(given_edges(spec, _kind(survey), survey.zone), [])
                else:
                    assert survey.window is not None
                    assert spec != "values"
                    searches[unit] = Search(ranks_for(spec, detail=detail), survey.window)

        self._narrow(searches, by)
        for (name, key), search in searches.items():
            survey, parts = surveys[name, key], specs[name]
            assert isinstance(parts, int | None)
            ladder, whole = search.ladder(survey.present), survey.whole if detail else None
            bins, grid = number_model(ladder, parts, _kind(survey), survey.zone, whole)
            samples[name][key] = Sample(bins, [], detail=grid)
        for (name, key), census in self._censuses({u: surveys[u] for u in labelled}, by).items():
            with mistakes.naming(name):
                labels, pools = label_model(census, str(surveys[name, key].kind), specs[name])
            samples[name][key] = Sample(labels, [], detail=pools)

        # The reference is counted into its own bins just as observed data is.
        binned = Expected({name: Column(found) for name, found in samples.items()}, by)
        each = _Task(_count, expected=binned, over=None, piece=False)
        tallies = _reduce(data, each, _Task(_add, expected=binned, over=None))
        if dict(tallies.rows) != {key: survey.rows for (_, key), survey in surveys.items()}:
            raise changed()
        fitted = {
            name: {
                key: replace(x, counts=tallies.columns[name][key].counts)
                for key, x in found.items()
            }
            for name, found in samples.items()
        }
        return fitted, dict(tallies.rows)

    def _narrow(self, searches: Mapping[Unit, Search], by: tuple[Hashable, ...]) -> None:
        while ranges := {unit: list(each.open) for unit, each in searches.items() if each.open}:
            data = self._only([name for name, _ in ranges], by)
            look = _Task(_survey.windows, ranges=ranges, by=by)
            found = _reduce(data, look, _Task(_survey.merge_windows))
            if found.keys() != ranges.keys():
                raise changed()
            for unit, windows in found.items():
                searches[unit].advance(windows)

    def _censuses(
        self, surveys: Mapping[Unit, Survey], by: tuple[Hashable, ...]
    ) -> dict[Unit, Census]:
        found = {
            unit: Census.of(
                Labels(None, list(survey.labels), np.array(list(survey.labels.values())))
            )
            for unit, survey in surveys.items()
            if survey.labels
        }
        if many := [unit for unit in surveys if unit not in found]:
            # Each label's counts meet on one worker, which sends back only the commonest.
            counts = self._only([name for name, _ in many], by).map_partitions(
                _Task(_survey.label_counts, units=many, by=by),
                meta=_survey.label_frame(0, [], [], False),
            )
            shuffled = counts.shuffle("label", ignore_index=True)
            found |= _reduce(
                shuffled, _Task(_survey.take_census, units=many), _Task(_survey.merge_censuses)
            )
        return found


def _kind(survey: Survey) -> str:
    return "number" if survey.kind == "boolean" else str(survey.kind)
