"""From the `target` argument to the class of each row."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import Edges, Role
from .._bins.binning import Spec
from .._constants import BINS, CODES, MOST_KEPT, REPEATED_ROWS
from .._options import is_one_name
from .._reference.fit import fit_column
from .._sources.columns import Columns, tidy_name
from .._sources.read import read
from .._sources.recognise import as_rows
from .._values import errors, scalars
from .._values.column import Column, is_numeric, without_nulls
from .._values.kernels import Array, compact
from .binned import BinnedRows, bin_rows, by_label, on_axis


class Target(NamedTuple):
    known: Array | slice
    """The rows whose target isn't null. The others are left out."""
    classes: Array
    """Of each of those."""
    names: list[str]
    """Of the classes, to follow the word "where"."""


def find_target(frame: Columns, target: Any) -> "pd.Series[Any]":
    """The target's value in each row of the frame."""
    if is_one_name(target) and pd.api.types.is_hashable(target):
        return _named(frame, tidy_name(target))
    series = _as_series(target)
    if isinstance(target, pd.Series) and not series.index.equals(frame.index):
        series = _aligned(series, frame.index)
    if len(series) != len(frame.index):
        raise ValueError(
            f"target has {scalars.counted(len(series), 'value')}, and the data "
            f"{scalars.counted(len(frame.index), 'row')}. Give one column's name, or a value for "
            "each row, such as whether a step kept it."
        )
    return series if frame.kept is None else series[frame.kept]


def _named(frame: Columns, name: Hashable) -> "pd.Series[Any]":
    if name in frame or name in frame.data.index.names:
        return frame.key(name)
    raise KeyError(
        f"The data has no column {scalars.quote(name)} for the target. "
        f"{errors.suggest(name, frame.names)} Or give the target's values, as a Series or a mask."
    )


def _as_series(target: Any) -> "pd.Series[Any]":
    if isinstance(target, list):
        return pd.Series(target)
    rows = as_rows(target, "target")
    in_memory = rows.in_memory() if rows and rows.is_series else None
    if in_memory is None:
        allowed = "a column's name, or a Series or a mask with a value for each row"
        raise TypeError(f"target must be {allowed}; got {type(target).__name__}.")
    return in_memory.series(None)


def _aligned(series: "pd.Series[Any]", index: "pd.Index[Any]") -> "pd.Series[Any]":
    if not (series.index.is_unique and index.isin(series.index).all()):
        raise ValueError(
            "target is a Series, so its index must hold the label of each row, once. Reindex it "
            "or, if it is in the rows' order, pass target.to_numpy()."
        )
    return series.reindex(index)


def read_target(series: "pd.Series[Any]", spec: Spec, weights: Array | None) -> Target:
    with errors.naming(series.name, "The target"):
        column = replace(read(series, per_row=True), weights=weights)
        known = column.is_present()
        if not known.any():
            raise ValueError("it has no values. Give the target of at least two rows.")
        binned = _bin_target(without_nulls(column), spec)
    used, classes = compact(binned.bins, len(binned.roles))
    names = [_class_name(binned, place, series.name) for place in used.tolist()]
    if len(names) < 2:
        raise _one_class(names[0], are_rare=binned.roles[used[0]] == Role.RARE)
    return Target(slice(None) if known.all() else known, classes, names)


def _one_class(name: str, *, are_rare: bool) -> ValueError:
    if are_rare:
        return ValueError(
            f"No value of the target has {REPEATED_ROWS} rows, as with IDs, so no column can tell "
            "anything about it. Give a target that puts the rows into groups."
        )
    return ValueError(
        f"The target must split the rows into two classes or more, and they are all in one: {name}."
        " If it marks the rows that a step kept, that step dropped none, and there is no bias."
    )


def _bin_target(column: Column, spec: Spec) -> BinnedRows:
    if spec is not None or not is_numeric(column):
        return bin_rows(column, spec, MOST_KEPT)
    numbers = column.as_numbers()
    if len(pd.unique(numbers.array)) <= CODES:  # these are classes, however few rows one has
        return by_label(column.as_labels(), 0, CODES)
    return on_axis(numbers, _deciles(numbers))


def _deciles(numbers: Column) -> Edges:
    """A column's own bins, with those in one decile merged.

    Where nearly all values are 0, the rest would else make ten classes of a few rows.
    """
    axis, counts = fit_column(numbers, None).segments()[()]
    assert isinstance(axis, Edges)
    held = np.flatnonzero(counts)
    middles = (counts.cumsum() - counts / 2)[held] / counts.sum()
    ends_a_class = np.diff((middles * BINS).astype(int)) > 0
    cuts = [axis.cuts[place] for place in held[:-1][ends_a_class]]
    upper_ends = [point for point, starts_a_bin in cuts if not starts_a_bin]
    lower_ends = [point for point, starts_a_bin in cuts if starts_a_bin]
    return Edges(axis.kind, upper_ends, lower_ends, zone=axis.zone, whole=axis.whole)


def _class_name(binned: BinnedRows, place: int, target: Hashable) -> str:
    """A bare number after "where" would run into the figures around it."""
    name = binned.name(place).removesuffix(" (far)")
    is_plain = name in ("True", "False") or name.startswith(("'", '"'))
    if is_plain or binned.roles[place] == Role.RARE:
        return name
    return f"{'the target' if target is None else scalars.show(target)} is {name}"
