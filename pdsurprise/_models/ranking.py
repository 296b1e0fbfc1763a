"""Rank models over several columns and segments."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from .._core import errors, scalars
from .._core.axes import Key
from .._core.column import total, without_nulls
from .._core.constants import MISSED_ROWS
from .._core.distribution import Distribution
from .._expected import Expected
from .._frames.read import refuse_tables
from .._frames.sources import Frame, Table
from .._options import read_base, read_by, read_specs
from .._resolve import Data, Other, choose
from .contest import Contest, Result, worse_than

Entrant = Table | Distribution


def _entrants(
    model: Other, side: str, name: Hashable, by: tuple[Hashable, ...]
) -> dict[Key, Entrant]:
    """A model of one column in each segment that it has; under (), in all together."""
    content = model.of_column(name, side).content
    if isinstance(content, Expected):
        raise TypeError(
            "a Profile's bins are fixed, and models are ranked on bins fitted on the data. "
            "Pass its rows, a table or a distribution."
        )
    if isinstance(content, Distribution):
        return {(): content}
    if isinstance(content, Table):
        parts = {(): content.column}
    elif isinstance(content, Frame):
        with errors.naming(name):
            column = content.read(name, content.series(name), per_row=bool(by))
        parts = {(): column} | {key: part for key, _, part in content.segments(by).split(column)}
    else:
        raise TypeError("its rows must be in memory. Compute a sample of them first.")
    if parts[()].example() is None:
        raise ValueError(f"it has no values for {scalars.show_name(name)}, nulls aside.")
    return {
        key: Table(without_nulls(part), content.exact)
        for key, part in parts.items()
        if part.example() is not None
    }


def rank_models(
    data: Data, models: Any, cols: Any, *, bins: Any, by: Any, base: Any
) -> pd.DataFrame:
    if not isinstance(models, Mapping) or not models:
        raise errors.refusal("models", "a dict {name: model} of at least one model", models)
    unit, keys, frame = read_base(base), read_by(by), Frame(data, "data")
    field = {}
    for label, model in models.items():
        refuse_tables(data, model)
        with errors.naming(label, "Model"):
            field[label] = Other.of(model, f"model {label!r}")
    offers = [other for other in field.values() if other.names != [None]] or [*field.values()][:1]
    chosen = [choose(other, frame, cols, keys) for other in offers]
    names = dict.fromkeys(name for some, _ in chosen for name in some)
    segments = frame.segments(keys)

    results: list[list[tuple[float, Result]]] = [[] for _ in field]
    for name, spec in read_specs(bins, names, frame.names).items():
        with errors.naming(name):
            column = frame.read(name, frame.series(name), per_row=True)
            if scalars.is_date(column.kind) and not chosen[0][1]:
                continue
            parts = {key: without_nulls(part) for key, _, part in segments.split(column)}
            if not (rows := sum(map(len, parts.values()))):
                raise ValueError("it has no values to rank models on, only nulls or no rows.")
            contests = {key: Contest(part, spec) for key, part in parts.items() if len(part)}
        for (label, other), found in zip(field.items(), results, strict=True):
            with errors.naming(label, "Model"):
                entrants = _entrants(other, f"model {label!r}", name, keys)
                for key, contest in contests.items():
                    share = len(parts[key]) / rows
                    with errors.naming(name):
                        found.append((share, contest.enter(_stand_in(entrants, key, share))))
    if not results[0]:
        raise ValueError("There are only dates to rank models on. Name them in cols=.")

    table = pd.DataFrame(
        [
            {
                "kl": math.fsum(weight * result.kl for weight, result in found) / unit,
                "psi": math.fsum(weight * result.psi for weight, result in found),
                "cross_entropy": sum(weight * result.cross_entropy for weight, result in found)
                / unit,
                "worse_than": worse_than(found),
            }
            for found in results
        ],
        index=pd.Index(list(models), name="model", tupleize_cols=False),
    )
    return table.sort_values("kl", kind="stable")


def _stand_in(entrants: dict[Key, Entrant], key: Key, share: float) -> Entrant | None:
    """A model in a segment. One that it is too small to have reached meets all of its rows."""
    whole = entrants[()]
    if key not in entrants and len(entrants) > 1 and isinstance(whole, Table):
        return whole if share * total(whole.column) < MISSED_ROWS else None
    return entrants.get(key, whole)
