"""The strangest rows: a value far out in its column, or two values that don't go together."""

import math
import numbers
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Categories
from .._bins.relations import Relation, pointwise_information
from .._compare import expect
from .._constants import KEPT_ROWS
from .._reference.expected import RELATIONS, ExpectedColumn
from .._reference.fit import FitOptions, fit_column
from .._resolve import Data
from .._sources.counting import split
from .._sources.frames import Frame
from .._values import errors, scalars
from .._values.column import Column, Numbers, floats_or_nan, is_numeric, without_nulls
from .._values.kernels import Array
from .tails import tails

_GROUPS = 200  # of one column of a pair. In each, the other has its own middle and spread.
_RARE = math.log(10)  # a value that a tenth of the rows have is no news
_PAIR_TAIL = 0.75
"""The least scale of a pair's tail, in usual ranges. Less, and merely rare pairs lead."""
_ORDINARY = 1.0  # nats of distance, within which a value can say what its partner should be


class _Scores(NamedTuple):
    """For one column, each row's surprise, and what to say of it."""

    surprise: Array
    beyond: Array
    low: Array
    high: Array


def outliers(data: Data, other: Any, cols: Any, n: Any) -> pd.DataFrame:
    if isinstance(n, bool) or not isinstance(n, numbers.Integral) or int(n) < 1:
        raise errors.refusal("n", "a whole number from 1 up", n)
    other = data if other is None else other
    rows = (
        Frame(other, "reference")
        if isinstance(other, pd.DataFrame) and not isinstance(data, pd.Series)
        else None
    )
    options = (
        {"watch": [RELATIONS], "fit_options": FitOptions(for_verdict=True, grids=True)}
        if rows
        else {"fit_options": FitOptions(grids=True)}
    )
    frame, expected, _ = expect(data, other, cols, None, **options)
    assert isinstance(frame, Frame)
    grouping = split(frame, expected.plan(None))[0]
    columns, alone = {}, {}
    for name, reference in expected.columns.items():
        series = frame.series(name)
        with errors.naming(name):
            columns[name] = column = frame.read(name, series, per_row=True)
            alone[name] = scores = _Scores(
                *np.zeros((2, len(column))), *np.full((2, len(column)), np.nan)
            )
            for key, entries, part in grouping.split(column) if len(column) else ():
                segment = key[: len(reference.histogram.keys[0])]
                if found := reference.histogram.of_group(segment):
                    tail = tails(part, *found, reference.densities.get(segment))
                    for field, values in zip(
                        scores, (*tail[:2], *(tail.usual or (np.nan, np.nan))), strict=True
                    ):
                        field[entries] = values

    together = {x.names: _together(x, columns, alone, rows) for x in expected.relations}
    surprise = np.max([x.surprise for x in alone.values()], axis=0, initial=0)
    for scores_ in together.values():
        np.maximum(surprise, scores_, out=surprise)
    top = np.argsort(-surprise, kind="stable")[: int(n)]
    found_ = [_blame(row, columns, expected.columns, alone, together) for row in top.tolist()]
    table = pd.DataFrame(found_, frame.data.index[top], ["column", "reason"], dtype=object)
    table.insert(0, "surprise", surprise[top])
    return table


def _together(
    relation: Relation,
    columns: Mapping[Hashable, Column],
    alone: Mapping[Hashable, _Scores],
    rows: Frame | None,
) -> Array:
    """Each row's surprise at its pair of values, where both are ordinary."""
    cells = tuple(
        axis.index(columns[x]) for x, axis in zip(relation.names, relation.axes, strict=True)
    )
    surprise = (-pointwise_information(relation.table))[cells].clip(0)
    for name, given in (relation.names, relation.names[::-1]):
        if rows is not None and is_numeric(columns[name]):
            theirs = [rows.read(x, rows.series(x), per_row=True) for x in (name, given)]
            if is_numeric(theirs[0]):
                found = _given(columns[name], columns[given], *theirs)
                surprise = np.maximum(surprise, found * (alone[given].beyond < _ORDINARY))
    return np.asarray(surprise)


def _given(column: Column, partner: Column, theirs: Column, their_partner: Column) -> Array:
    """How far out each number is among the reference's rows that have about the same partner."""
    groups = min(_GROUPS, max(len(theirs) // (5 * KEPT_ROWS), 2))
    axis = fit_column(their_partner, groups if is_numeric(their_partner) else "values").segments()[
        ()
    ][0]
    if isinstance(axis, Categories):
        axis = Categories(axis.kind, axis.labels, many=False, own=len(axis.labels))
    known, homes = (
        pd.Series(floats_or_nan(theirs)).replace([np.inf, -np.inf], np.nan),
        axis.index(their_partner),
    )
    grouped = known.groupby(homes)
    low, middle, high = (
        grouped.quantile(q).reindex(range(len(axis))).to_numpy() for q in (0.1, 0.5, 0.9)
    )
    enough = grouped.count().reindex(range(len(axis)), fill_value=0).to_numpy() >= KEPT_ROWS
    widths = np.where(enough, high - low, np.nan)
    if not enough.any() or not (usual := np.nanmean(widths) or known.std()) > 0:
        return np.zeros(len(column))
    # A group that hardly varies gets some of the usual spread, and one step of a count is no leap.
    widths += usual / 4 + np.diff(np.unique(known.dropna())).min()

    def residuals(values: Array, at: Array) -> Numbers:
        return Numbers(scalars.NUMBER, ((values - middle[at]) / widths[at]).round(9))

    reference = fit_column(without_nulls(residuals(known.to_numpy(), homes)), None, grids=True)
    ours = residuals(floats_or_nan(column), axis.index(partner))
    found = tails(ours, *reference.segments()[()], reference.densities[()], _PAIR_TAIL)
    return np.where(ours.is_present(), found.surprise, 0)


def _value(column: Column, row: int) -> str:
    value = column.take(np.array([row])).example()
    return (
        scalars.show_number(value, 6)
        if isinstance(value, float) and abs(value) < np.inf
        else scalars.quote(value)
    )


def _blame(
    row: int,
    columns: Mapping[Hashable, Column],
    references: Mapping[Hashable, ExpectedColumn],
    alone: Mapping[Hashable, _Scores],
    together: Mapping[tuple[Hashable, Hashable], Array],
) -> tuple[Hashable, str]:
    name = max(alone, key=lambda x: alone[x].surprise[row])
    pair = max(together, key=lambda x: together[x][row], default=None)
    scores = _Scores._make(field[row] for field in alone[name])
    far = (
        pair and max(alone[x].beyond[row] for x in pair) >= _ORDINARY and scores.beyond >= _ORDINARY
    )
    if pair and together[pair][row] > scores.surprise and not far:
        # A column that agrees with its other partners is the sound one.
        name, partner = sorted(
            pair,
            key=lambda x: (
                -np.mean([v[row] for k, v in together.items() if x in k]),
                not is_numeric(columns[x]),
            ),
        )
        said = [f"{scalars.show_name(x)} = {_value(columns[x], row)}" for x in (name, partner)]
        return name, f"{said[0]} doesn't go with {said[1]}"
    column, title = columns[name], scalars.show_name(name)
    if scores.surprise < _RARE:
        return name, "no value is unusual"
    if not column.take(np.array([row])).is_present().item():
        return name, f"{title} is missing, which is rare"
    if np.isnan(scores.low):
        return name, f"{title} = {_value(column, row)} is rare or new"
    kind, x = str(references[name].kind), floats_or_nan(column.take(np.array([row]))).item()
    zone, tick = column.as_numbers().zone, scalars.unit(kind)
    low, high = (
        scalars.show_number(float(end), 3)
        if kind == scalars.NUMBER
        else scalars.show_time(round(float(end) / tick) * tick, kind, zone)
        for end in (scores.low, scores.high)
    )
    side = "below" if x < scores.low else "above" if x > scores.high else "rare, within"
    return (
        name,
        f"{title} = {_value(column, row)} is {'far ' if scores.beyond >= _ORDINARY else ''}{side} "
        f"the usual {low} to {high}",
    )
