"""Rank models over several columns and segments."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from .._compare.calls import Data
from .._compare.layout import MISSED_ROWS
from .._compare.resolve import Other, choose
from .._compare.sources import InMemory
from .._reference.distribution import Distribution
from .._reference.expected import Expected
from .._reference.options import read_base, read_by, read_specs, refusal
from .._values import groups, mistakes, scalars
from .._values.groups import Key
from .._values.read import read_table
from .contest import Contest, Draws, Result, worse_than

Entrant = Draws | Distribution


class _Model:
    """One of the user's models, read a column at a time."""

    def __init__(self, name: Hashable, model: Any, by: tuple[Hashable, ...]) -> None:
        self.name, self._by = name, by
        self._groups: dict[int, groups.Groups] = {}
        with self.naming():
            self.other = Other.of(model)

    def naming(self) -> Any:
        return mistakes.naming(self.name, "Model")

    def entrants(self, column: Hashable) -> dict[Key, Entrant]:
        """The model of a column in each segment that it has; under (), in all together."""
        side = f"model {self.name!r}"
        content = self.other.of_column(column, side).content
        if isinstance(content, Expected):
            raise TypeError(
                "a Profile's bins are fixed, and models are ranked on bins fitted on the data. "
                "Pass its rows, a table or a distribution."
            )
        if isinstance(content, Distribution):
            return {(): content}
        if isinstance(content, Mapping):
            found: dict[Key, Draws] = {(): Draws(*read_table(content))}
        elif isinstance(content, InMemory):
            frame = content.frame
            frame.side = side
            if id(frame) not in self._groups:
                self._groups[id(frame)] = groups.segments(frame, self._by)
            segments = self._groups[id(frame)]
            with mistakes.naming(column):
                values = segments.read(frame.column(column))
                found = {key: Draws(part) for key, part in [((), values), *segments.split(values)]}
        else:
            raise TypeError("its rows must be in memory. Compute a sample of them first.")
        usable: dict[Key, Entrant] = {
            key: draws._replace(values=draws.values.without_nulls())
            for key, draws in found.items()
            if draws.values.example() is not None
        }
        if not usable:
            raise ValueError(f"it has no values for {scalars.show_name(column)}, nulls aside.")
        return usable


def rank_models(
    data: Data, models: Any, cols: Any, *, bins: Any, by: Any, base: Any
) -> pd.DataFrame:
    if not isinstance(models, Mapping) or not models:
        raise refusal("models", "a dict {name: model} of at least one model", models)
    unit, keys, source = read_base(base), read_by(by), InMemory(data, "data")
    for model in models.values():
        mistakes.refuse_tables(data, model)
    field = [_Model(name, model, keys) for name, model in models.items()]
    offers = [model.other for model in field if model.other.names != [None]] or [field[0].other]
    chosen = [choose(other, source, cols, keys) for other in offers]
    names = dict.fromkeys(name for some, _ in chosen for name in some)
    segments = groups.segments(source.frame, keys)

    results: list[list[tuple[float, Result]]] = [[] for _ in field]
    for name, spec in read_specs(bins, names, source.names).items():
        with mistakes.naming(name):
            values = segments.read(source.frame.column(name), per_row=True)
            if scalars.is_date(values.kind) and not chosen[0][1]:
                continue
            parts = {key: part.without_nulls() for key, part in segments.split(values)}
            parts = {key: part for key, part in parts.items() if part.rows}
            if not (total := sum(part.rows for part in parts.values())):
                raise ValueError("it has no values to rank models on, only nulls or no rows.")
        entrants = []
        for model in field:
            with model.naming():
                entrants.append(model.entrants(name))
        for key, part in parts.items():
            share = part.rows / total
            with mistakes.naming(name):
                contest = Contest(part, spec)
            for model, by_segment, found in zip(field, entrants, results, strict=True):
                with model.naming(), mistakes.naming(name):
                    found.append((share, contest.enter(_stand_in(by_segment, key, share))))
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
    if key not in entrants and len(entrants) > 1 and isinstance(whole, Draws):
        return whole if share * whole.values.rows < MISSED_ROWS else None
    return entrants.get(key, whole)
