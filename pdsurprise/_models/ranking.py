"""Rank models over several columns and segments. By the chain rule, the parts of KL add up."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._align import ALL, make_index, segment_labels
from .._bins.axes import Key
from .._bins.binning import Spec
from .._bins.histogram import Grouping, Keys
from .._bins.relations import Relation, count_pair, shuffled
from .._compare import weigh
from .._constants import HALF_ROW
from .._options import read_base, read_by, read_specs, read_watch
from .._reference import predictions
from .._reference.fit import Needs, fit
from .._resolve import Data, Other, choose
from .._sources import counting
from .._sources.columns import Columns
from .._sources.frames import Frame, Table
from .._sources.groups import in_order
from .._sources.read import refuse_tables
from .._values import errors, scalars
from .._values.column import total
from .._values.kernels import Array
from .contest import SHARES, Contest, Predicted, Result, worse_than
from .entrants import Model


class Part(NamedTuple):
    """One term of the sum: a column in a segment, the mix of the segments, or a relation."""

    key: Key
    column: Hashable
    weight: float
    entropy: float
    results: list[Result]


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
    segments, field = counting.segments(frame, keys), []
    for label, model in models.items():
        refuse_tables(data, model)
        with errors.naming(label, "Model"):
            other = Other.of(model, f"model {label!r}")
            other = other.weighed(weighing) if weighing else other
        field.append(Model(label, other, frame, keys, segments.keys))
    if weighing and not (frame.weighing or any(weighing.name in x.other.names for x in field)):
        raise errors.missing_column(weighing.name, frame.names, "data")

    offers = [model.offer for model in field if model.offer.names != [None]] or [field[0].offer]
    chosen = [choose(x, frame, cols, [*keys, *(weighing or ())[:1]]) for x in offers]
    specs = read_specs(
        bins, dict.fromkeys(name for some, _ in chosen for name in some), frame.names
    )
    parts = [
        part
        for name, spec in specs.items()
        for part in _of_column(
            frame, segments, name, spec, field, [*models.values()], dates=chosen[0][1]
        )
    ]
    if not parts:
        raise ValueError("There are only dates to rank models on. Name them in cols=.")
    if keys:
        baselines = dict.fromkeys(
            x for part in parts for result in part.results for x in result.margins
        )
        parts.append(_of_mix(frame, segments, keys, field, list(baselines)))
    if watched:
        ranked = {part.column: specs[part.column] for part in parts if part.column in specs}
        relations = fit(frame, ranked, (), Needs(views=True, relations=True)).relations
        parts += [_of_relation(frame, segments, x, field) for x in relations]
    return _table(parts, [model.label for model in field], keys, unit, detail=detail)


def _of_column(
    frame: Frame,
    segments: Grouping,
    name: Hashable,
    spec: Spec,
    field: Sequence[Model],
    given: Sequence[object],
    *,
    dates: bool,
) -> Iterator[Part]:
    series = frame.series(name)
    with errors.naming(name):
        column = frame.read(name, series, per_row=True)
        if scalars.is_date(column.kind) and not dates:
            return
        if column.example() is None:
            raise ValueError("it has no values to rank models on, only nulls or no rows.")
    for model, other in zip(field, given, strict=True):
        with errors.naming(model.label, "Model"), errors.naming(name):
            predictions.refuse_bare(column, other)
    present, places = column.is_present(), np.arange(len(column))
    rows = total(column.take(present))
    found = {key: places[at][present[at]] for key, at, _ in segments.split(column)}
    for key in in_order(key for key in found if len(found[key])):
        part = column.take(found[key])
        with errors.naming(name):
            contest, share, results = Contest(part, spec), total(part) / rows, []
        for model in field:
            with errors.naming(model.label, "Model"):
                entrant = model.entrant(name, column, key, found[key], share)
                with errors.naming(name):
                    results.append(
                        contest.enter(entrant, [SHARES] if isinstance(entrant, Predicted) else [])
                    )
        yield Part(key, name, share, contest.entropy, results)


def _of_mix(
    frame: Frame,
    segments: Grouping,
    by: tuple[Hashable, ...],
    field: Sequence[Model],
    baselines: list[str],
) -> Part:
    """A model without rows says nothing of the mix, so it is given the data's, as baselines are."""

    def mix(rows: Columns, grouping: Grouping) -> Any:
        labels = segment_labels([(key,) for key in grouping.keys], np.ones(len(grouping.keys)))
        assert grouping.codes is not None
        return replace(labels, codes=labels.codes.take(grouping.codes), weights=rows.weights)

    contest, results = Contest(mix(frame, segments), "values", naive=False), []
    for model in field:
        with errors.naming(model.label, "Model"):
            silent = Result(contest.entropy, 0.0, 1.0, {})
            results.append(
                contest.enter(Table(mix(*model.rows)), baselines) if model.rows else silent
            )
    return Part((ALL,) * len(by), by[0] if len(by) == 1 else by, 1.0, contest.entropy, results)


def _of_relation(
    frame: Frame, segments: Grouping, relation: Relation, field: Sequence[Model]
) -> Part:
    """What knowing one column saves on the other, within segments: their mutual information."""

    def tables(rows: Columns, grouping: Grouping, keys: Keys) -> Array:
        columns = [rows.read(name, rows.series(name), per_row=True) for name in relation.names]
        first, second = (axis.index(x) for axis, x in zip(relation.axes, columns, strict=True))
        shape = len(relation.axes[0]), len(relation.axes[1])
        weights = rows.weights
        if weights is not None and weights.dtype.kind == "f":
            weights = weights * weights.sum() / (weights**2).sum()
        counts = count_pair(first, second, shape, weights, grouping).at(keys)
        return counts.reshape(-1, *shape)[:, :-1, :-1]

    ours = tables(frame, segments, segments.keys)

    def cost(theirs: Array) -> float:
        ratios = (theirs + HALF_ROW) / (shuffled(theirs) + HALF_ROW)
        return float(-(ours * np.log(ratios)).sum() / max(ours.sum(), HALF_ROW))

    results = []
    for model in field:
        with errors.naming(model.label, "Model"):
            has_both = model.rows and set(relation.names) <= set(model.other.names)
            theirs = tables(*model.rows, segments.keys) if model.rows and has_both else 0 * ours
            results.append(Result(cost(theirs), 0.0, 1.0, {}))
    name = " with ".join(map(scalars.show_name, relation.names))
    return Part((ALL,) * len(segments.keys[0]), name, 1.0, cost(ours), results)


def _table(
    parts: Sequence[Part],
    labels: list[Hashable],
    by: tuple[Hashable, ...],
    unit: float,
    *,
    detail: bool,
) -> pd.DataFrame:
    weights = np.array([part.weight for part in parts])[:, np.newaxis]
    cross_entropy, psi = (
        np.array([[result[at] for result in part.results] for part in parts]) for at in (0, 1)
    )
    # The entropy of continuous data is an estimate. A model that gets less shows it to be less.
    entropy = np.minimum([part.entropy for part in parts], cross_entropy.min(axis=1))
    terms = {
        "kl": weights * (cross_entropy - entropy[:, np.newaxis]) / unit,
        "psi": weights * psi,
        "cross_entropy": weights * cross_entropy / unit,
    }
    totals = {name: [math.fsum(column) for column in values.T] for name, values in terms.items()}
    order = np.argsort(totals["kl"], kind="stable")
    if detail:
        keys = [
            (labels[at], *(str(x) if x is ALL else x for x in part.key), part.column)
            for at in order
            for part in parts
        ]
        columns = {name: values[:, order].T.ravel() for name, values in terms.items()}
        return pd.DataFrame(columns, make_index(keys, ["model", *by, "column"]))
    lost = [
        worse_than([(part.weight, part.results[at]) for part in parts]) for at in range(len(labels))
    ]
    index = pd.Index(labels, name="model", tupleize_cols=False)
    return pd.DataFrame({**totals, "worse_than": lost}, index).iloc[order]
