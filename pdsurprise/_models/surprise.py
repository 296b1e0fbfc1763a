"""The surprise of a frame's rows, and its means: entropy and cross-entropy."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._align import Layout, column_index
from .._compare import expect
from .._core import density, errors, scalars
from .._core.axes import Key, Presence
from .._core.binning import Spec, wants_numbers
from .._core.column import Column, is_numeric, spread, without_nulls
from .._core.distribution import real_numbers
from .._core.histogram import WHOLE, Histogram
from .._core.kernels import Array, in_threads
from .._core.support import Support
from .._expected import Expected, Reference
from .._fit import Needs, fit_column
from .._frames.counting import Over, split
from .._frames.read import refuse_tables
from .._frames.sources import Frame
from .._options import is_one_name, read_base, read_by, read_over, read_specs
from .._resolve import Data, Other, choose


def surprise(column: Column, reference: Reference, key: Key = ()) -> Array:
    """Each entry's surprise under a segment of the reference; NaN if it lacks that segment."""
    segment = () if reference.shared else key[: len(reference.histogram.keys[0])]
    if not (found := reference.histogram.of_group(segment)):
        return np.full(len(column), np.nan)
    if isinstance(axis := found[0], Support):
        present = without_nulls(real_numbers(column)).array
        return spread(axis.distribution.surprise(present), column.is_present(), np.inf)
    return density.surprise(column, *found, reference.densities.get(segment), exact=reference.exact)


def own_surprise(column: Column, spec: Spec) -> Array:
    """Each entry's surprise under the column's own distribution."""
    binned = column.example() is not None
    binned = binned and wants_numbers(column.kind, spec, numeric=is_numeric(column))
    if binned and (isinstance(spec, tuple) or not column.as_numbers().is_whole()):
        return surprise(column, fit_column(column, spec, grids=True))
    labels = column.as_labels()
    counts = labels.counts()
    logs = np.log(max(counts.sum(), 1) / np.maximum(counts, 1))
    return labels.spread(logs[1:], logs[0])


class Surprise:
    """The surprise of each row of each column, under a reference or else the data's own."""

    def __init__(
        self, data: Data, reference: Any, cols: Any, *, base: Any, over: Any = None, **options: Any
    ) -> None:
        self._unit = read_base(base)
        self._frame = frame = Frame(data, "data")
        self._one_column = frame.is_series or is_one_name(cols)
        self._own = reference is None
        refuse_tables(data, reference)
        if self._own:
            self._over = read_over(over)
            self._expected = _unfitted(frame, cols, self._over, **options)
        else:
            _, self._expected, self._over = expect(
                frame, reference, cols, over, needs=Needs(grids=True), **options
            )
        self._grouping, self._counts = split(frame, self._expected.plan(self._over))

    def _of_column(self, item: tuple[Hashable, "pd.Series[Any]"]) -> tuple[Array, dict[Key, float]]:
        """Each row's surprise, and each group's mean."""
        name, series = item
        reference, rows, means = self._expected.columns[name], np.empty(len(series)), {}
        with errors.naming(name):
            column = self._frame.read(name, series, per_row=True)
            dates = reference.nulls_only and scalars.is_date(column.kind)
            for key, entries, part in self._grouping.split(column) if len(series) else ():
                if not self._own:
                    found = surprise(part, reference, key)
                elif dates:
                    counts = Presence().count(part)
                    found = density.surprise(part, Presence(), counts, None, exact=False)
                else:
                    found = own_surprise(part, reference.spec)
                rows[entries], means[key] = found / self._unit, found.mean() / self._unit
        return rows, means

    def _by_column(self) -> list[tuple[Array, dict[Key, float]]]:
        items = [(name, self._frame.series(name)) for name in self._expected.columns]
        return in_threads(
            self._of_column, items, len(self._frame.data) / max(len(self._grouping.keys), 1)
        )

    def rows(self) -> Data:
        data, names = self._frame.data, list(self._expected.columns)
        table = np.array([rows for rows, _ in self._by_column()])
        if self._one_column:
            name = data.name if isinstance(data, pd.Series) else names[0]
            return pd.Series(table[0], index=data.index, name=name)
        return pd.DataFrame(table.T, index=data.index, columns=column_index(names))

    def mean(self, name: str) -> "float | pd.Series[float] | pd.DataFrame":
        layout = Layout(self._expected, self._over, self._counts)
        scores = [means.get(key, np.nan) for _, means in self._by_column() for key in layout.keys]
        return layout.shape(np.array(scores), one_column=self._one_column, name=name)


def _unfitted(frame: Frame, cols: Any, over: Over | None, *, bins: Any, by: Any) -> Expected:
    """The columns of a call without a reference. Dates among those not named count only nulls."""
    keys = read_by(by)
    names, named = choose(Other.of(frame), frame, cols, [*keys, *([over.name] if over else [])])
    chosen = names if named else bins if isinstance(bins, Mapping) else ()
    nothing = Histogram(WHOLE, Presence(), np.zeros((1, 2)))
    columns = {
        name: Reference(nothing, spec, nulls_only=name not in chosen)
        for name, spec in read_specs(bins, names, frame.names).items()
    }
    return Expected(columns, keys)
