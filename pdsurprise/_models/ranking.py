"""Rank models over several columns and segments."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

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
from .entrants import Model
from .parts import Parts
from .standings import Standings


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
    unit, keys, watched = read_base(base), read_by(by), read_watch(watch, history=False)
    frame, weighing = weigh(Frame(data, "data"), counts, weights)
    assert isinstance(frame, Frame)
    segments = counting.segments(frame, keys)
    field = _read_models(models, frame, weighing, keys, segments)
    names, are_named = _choose_columns(field, frame, cols, [*keys, *(weighing or ())[:1]])

    parts = Parts(frame, segments, field)
    ones = np.ones(len(frame.data), np.int64)
    standings = Standings(list(models), ones if frame.weights is None else frame.weights)
    ranked = {}
    for name, spec in read_specs(bins, names, frame.names).items():
        series = frame.series(name)
        with errors.naming(name):
            column = frame.read(name, series, per_row=True)
        if are_named or not scalars.is_date(column.kind):
            _require_rankable(name, column, models)
            ranked[name] = spec
            for part in parts.of_column(name, column, spec):
                standings.add(part)
    if not ranked:
        raise ValueError("There are only dates to rank models on. Name them in cols=.")
    if keys:
        standings.add(parts.of_mix(keys))
    if watched:
        for relation in fit(
            frame, ranked, (), FitOptions(for_verdict=True, relations=True)
        ).relations:
            standings.add(parts.of_relation(relation))
    return standings.in_detail(keys, unit) if detail else standings.table(unit)


def _read_models(
    models: Mapping[Hashable, Any],
    frame: Frame,
    weighing: Weighing | None,
    by: tuple[Hashable, ...],
    segments: Grouping,
) -> list[Model]:
    field = []
    for label, model in models.items():
        refuse_tables(frame.data, model)
        with errors.naming(label, "Model"):
            other = Other.of(model, f"model {label!r}")
            other = other.weighed(weighing) if weighing else other
        field.append(Model(label, other, frame, by, segments.keys))
    if weighing:
        _require_weighing(weighing, frame, field)
    return field


def _require_weighing(weighing: Weighing, frame: Frame, field: Sequence[Model]) -> None:
    """Some side must have its column, and none under another name."""
    weighed = [model.other.names for model in field if weighing.name in model.other.names]
    if not (frame.weighing or weighed):
        raise errors.missing_column(weighing.name, frame.names, "data")
    if not frame.weighing:
        refuse_renamed(frame, weighing, weighed[0])
    for model in field:
        if isinstance(rows := model.other.content, Rows):
            refuse_renamed(rows, weighing, frame.names, side=f"model {model.label!r}")


def _choose_columns(
    field: Sequence[Model], frame: Frame, cols: Any, keys: Sequence[Hashable]
) -> tuple[dict[Hashable, None], bool]:
    """Those of any model, and whether the user named them."""
    offers = [model.offer for model in field if model.offer.names != [None]] or [field[0].offer]
    chosen = [choose(offer, frame, cols, keys) for offer in offers]
    return dict.fromkeys(name for names, _ in chosen for name in names), chosen[0][1]


def _require_rankable(name: Hashable, column: Column, models: Mapping[Hashable, Any]) -> None:
    if column.example() is None:
        error = ValueError("it has no values to rank models on, only nulls or no rows.")
        raise errors.named(error, name)
    for label, model in models.items():
        with errors.naming(label, "Model"), errors.naming(name):
            predictions.refuse_bare(column, model)
