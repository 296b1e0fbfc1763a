"""The surprise of a frame's rows, and its means: entropy and cross-entropy."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._arrays.kernels import Array
from .._arrays.threads import across
from .._bins.tally import PresenceBins
from .._reference.expected import Column, Expected
from .._reference.options import is_one_name, read_base, read_by, read_specs
from .._reference.sample import Sample
from .._reference.surprise import own_surprise, surprise
from .._values import mistakes, scalars
from .._values.frames import column_index
from .._values.groups import Groups
from .._values.values import Values
from .calls import Data, expect
from .counting import Over, Tallies, read_over, split
from .layout import Layout
from .resolve import Other, choose
from .sources import InMemory


class Surprise:
    """The surprise of each row of each column, under a reference or else the data's own."""

    def __init__(
        self, data: Data, reference: Any, cols: Any, *, base: Any, over: Any = None, **options: Any
    ) -> None:
        self._unit = read_base(base)
        self._source = source = InMemory(data, "data")
        self._one_column = source.is_series or is_one_name(cols)
        self._own = reference is None
        if self._own:
            mistakes.refuse_tables(data)
            self._over = read_over(over)
            self._expected = _unfitted(source, cols, self._over, **options)
        else:
            mistakes.refuse_tables(data, reference)
            _, self._expected, self._over = expect(
                source, reference, cols, over, detail=True, **options
            )
        self._tallies = Tallies()
        self._groups: Groups = split(source.frame, self._expected, self._over, self._tallies)

    def _of_column(self, item: tuple[Hashable, "pd.Series[Any]"]) -> list[Array]:
        name, series = item
        column, levels = self._expected.columns[name], len(self._expected.by)
        results = []
        with mistakes.naming(name):
            values = self._groups.read(series, per_row=True)
            for key, part in self._groups.split(values):
                if self._own:
                    results.append(_own(part, column, values.kind))
                elif reference := column.get(key[:levels]):
                    results.append(surprise(part, reference))
                else:
                    results.append(np.full(int(part.rows), np.nan))
        return results

    def _by_column(self) -> list[list[Array]]:
        items = [(name, self._source.frame.column(name)) for name in self._expected.columns]
        return across(self._of_column, items, self._groups.typical_size)

    def rows(self) -> Data:
        data, order = self._source.frame.data, self._groups.order
        names = list(self._expected.columns)
        table = np.empty((len(names), len(data)))
        for row, parts in zip(table, self._by_column(), strict=True):
            row[slice(None) if order is None else order] = np.concatenate([[], *parts]) / self._unit
        if self._one_column:
            name = data.name if isinstance(data, pd.Series) else names[0]
            return pd.Series(table[0], index=data.index, name=name)
        return pd.DataFrame(table.T, index=data.index, columns=column_index(names))

    def mean(self, name: str) -> Any:
        layout = Layout(self._expected, self._over, self._tallies)
        means = [
            {
                key: rows.mean()
                for key, rows in zip(self._groups.keys, parts, strict=True)
                if len(rows)
            }
            for parts in self._by_column()
        ]
        scores = np.array([column.get(key, np.nan) for key in layout.keys for column in means])
        return layout.shape(scores / self._unit, one_column=self._one_column, name=name)


def _unfitted(source: InMemory, cols: Any, over: Over | None, *, bins: Any, by: Any) -> Expected:
    """The columns of a call without a reference. Dates among those not named count only nulls."""
    keys = read_by(by)
    itself = Other(source, source.names, source.is_series)
    names, named = choose(itself, source, cols, [*keys, *([over.name] if over else [])])
    chosen = names if named else bins if isinstance(bins, Mapping) else ()
    specs = read_specs(bins, names, source.names)
    return Expected({x: Column({}, spec, x not in chosen) for x, spec in specs.items()}, keys)


def _own(values: Values, column: Column, kind: str | None) -> Array:
    if column.nulls_only and scalars.is_date(kind) and values.rows:
        return surprise(values, Sample(PresenceBins(), PresenceBins().count(values).counts))
    return own_surprise(values, column.spec)
