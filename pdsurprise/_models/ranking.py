"""Rank models over several columns and segments."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from .._bins.binning import Spec
from .._bins.histogram import Grouping
from .._compare import weigh
from .._options import read_base, read_by, read_specs, read_watch
from .._reference import predictions
from .._reference.fit import FitOptions, fit
from .._resolve import Data, Other, choose
from .._sources import counting
from .._sources.frames import Frame
from .._sources.read import refuse_tables
from .._sources.renamed import refuse_renamed
from .._sources.source import Rows
from .._sources.weights import Weighing
from .._values import errors, scalars
from .._values.column import Column
from .._values.threads import in_threads, thread_limit
from .candidates import Candidate
from .parts import Parts
from .results import Part
from .totals import Totals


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
    keys = read_by(by)
    watches_relations = bool(read_watch(watch, history=False))
    frame, weighing = weigh(Frame(data, "data"), counts, weights)
    assert isinstance(frame, Frame)
    segments = counting.segments(frame, keys)
    candidates = _read_models(models, frame, weighing, keys, segments)
    names, are_named = _choose_columns(candidates, frame, cols, keys, weighing)
    specs = read_specs(bins, names, frame.names)

    parts = Parts(frame, segments, candidates)
    totals = Totals(list(models), frame)
    ranked: dict[Hashable, Spec] = {}

    def score(name: Hashable) -> list[Part]:
        values = frame.values(name)
        with errors.naming(name):
            column = frame.read(name, values, per_row=True)
        if scalars.is_date(column.kind) and not are_named:
            return []
        _require_rankable(name, column, models)
        return parts.of_column(name, column, specs[name])

    segment_rows = len(frame.data) / max(len(segments.keys), 1)
    for part in _a_few_at_a_time(score, names, segment_rows):
        totals.add(part)
        ranked[part.column] = specs[part.column]
    if not ranked:
        raise ValueError("There are only dates to rank models on. Name them in cols=.")
    if keys:
        totals.add(parts.of_mix(keys))
    if watches_relations:
        fitted = fit(frame, ranked, (), FitOptions(for_verdict=True, relations=True))
        for relation in fitted.relations:
            totals.add(parts.of_relation(relation))
    return totals.in_detail(keys, unit) if detail else totals.table(unit)


def _a_few_at_a_time(
    score: Callable[[Hashable], list[Part]], names: Sequence[Hashable], rows: float
) -> Iterator[Part]:
    """A part holds a number for each row and model, so no more are made than there are threads."""
    threads = thread_limit()
    for start in range(0, len(names), threads):
        for parts in in_threads(score, names[start : start + threads], rows):
            yield from parts


def _read_models(
    models: Mapping[Hashable, Any],
    frame: Frame,
    weighing: Weighing | None,
    by: tuple[Hashable, ...],
    segments: Grouping,
) -> list[Candidate]:
    candidates = []
    for label, model in models.items():
        refuse_tables(frame.data, model)
        with errors.naming(label, "Model"):
            other = Other.of(model, f"model {label!r}")
            if weighing:
                other = other.weighed(weighing)
        candidates.append(Candidate(label, other, frame, by, segments.keys))
    if weighing:
        _require_weighing(weighing, frame, candidates)
    return candidates


def _require_weighing(weighing: Weighing, frame: Frame, candidates: Sequence[Candidate]) -> None:
    """Some side must have its column, and none under another name."""
    if not frame.weighing:
        weighed = [each.other for each in candidates if weighing.name in each.other.names]
        if not weighed:
            raise errors.missing_column(weighing.name, frame.names, "data")
        refuse_renamed(frame, weighing, weighed[0].names)
    for candidate in candidates:
        if isinstance(rows := candidate.other.content, Rows):
            refuse_renamed(rows, weighing, frame.names, side=f"model {candidate.label!r}")


def _choose_columns(
    candidates: Sequence[Candidate],
    frame: Frame,
    cols: Any,
    by: tuple[Hashable, ...],
    weighing: Weighing | None,
) -> tuple[list[Hashable], bool]:
    """Those of any model, and whether the user named them."""
    keys = [*by, weighing.name] if weighing else by
    models = [candidate.by_column for candidate in candidates]
    # A model without names, such as a distribution, stands for whichever columns the others have.
    with_names = [model for model in models if model.names != [None]]
    choices = [choose(model, frame, cols, keys) for model in with_names or models[:1]]
    names = dict.fromkeys(name for chosen, _ in choices for name in chosen)
    _, are_named = choices[0]
    return list(names), are_named


def _require_rankable(name: Hashable, column: Column, models: Mapping[Hashable, Any]) -> None:
    if column.example() is None:
        error = ValueError("it has no values to rank models on, only nulls or no rows.")
        raise errors.named(error, name)
    for label, model in models.items():
        with errors.naming(label, "Model"), errors.naming(name):
            predictions.refuse_bare(column, model)
