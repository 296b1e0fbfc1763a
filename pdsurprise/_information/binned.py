"""The target and each column as the bin of each row. The bins are fitted on all the rows."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._bins.axes import MISSING, Axis, Categories, Edges, Role
from .._bins.binning import Spec
from .._constants import BINS, CODES, KEPT_ROWS, MOST_KEPT, REPEATED_ROWS
from .._options import is_one_name
from .._reference.fit import fit_column
from .._sources.columns import Columns, tidy_name
from .._sources.groups import sorted_labels
from .._sources.read import read
from .._sources.recognise import as_rows
from .._values import errors, scalars
from .._values.column import Column, Labels, is_numeric, without_nulls
from .._values.kernels import Array, compact, rows_at_rank


class BinnedRows(NamedTuple):
    bins: Array
    """Each row's. The last bin holds the nulls."""
    roles: Array
    name: Callable[[int], str]
    """Of a bin. Only one or two are ever named, of what may be many thousands."""
    are_ranges: bool = False


class Target(NamedTuple):
    known: Array | slice
    """The rows whose target isn't null. The others are left out."""
    classes: Array
    """Of each of those."""
    names: list[str]
    """Of the classes, to follow the word "where"."""
    shares: Array


def bin_rows(column: Column, spec: Spec, most_labels: int) -> BinnedRows:
    axis = fit_column(column, spec).segments()[()][0]
    if isinstance(axis, Categories):
        return _by_label(column.as_labels(), REPEATED_ROWS if axis.many else 0, most_labels)
    return _on_axis(column, axis)


def _on_axis(column: Column, axis: Axis) -> BinnedRows:
    names = [name.removesuffix(" (far)") for name in axis.names()]
    return BinnedRows(axis.index(column), axis.roles(), names.__getitem__, isinstance(axis, Edges))


def _by_label(column: Labels, least_rows: int, most_labels: int) -> BinnedRows:
    """A bin for each label with enough rows, in the labels' order, and one for all the others.

    A profile pools all but its 50 commonest labels, which would lose most of what a postcode tells.
    """
    # A count stands for so many rows, but a heavy row is still one.
    if column.weights is not None and column.weights.dtype.kind == "f":
        column = replace(column, weights=None)
    rows = column.counts()[1:]
    # Labels that tie at the limit all go, whatever the rows' order.
    kept = np.flatnonzero((rows >= least_rows) & (rows > rows_at_rank(rows, most_labels)))
    code_of = {column.labels[code]: code for code in kept.tolist()}
    labels = sorted_labels(set(code_of))

    rare = len(labels)
    bin_of = np.full(len(rows), rare, dtype=np.int32)
    bin_of[[code_of[label] for label in labels]] = np.arange(rare)
    roles = np.array([*[Role.VALUE] * rare, Role.RARE, Role.MISSING])

    def name(place: int) -> str:
        if place >= rare:
            return "rare labels" if place == rare else MISSING
        label = labels[place]
        may_quote = rows[code_of[label]] >= KEPT_ROWS or scalars.is_public(label)
        return scalars.quote(label) if may_quote else "a rare label"

    return BinnedRows(column.spread(bin_of, rare + 1), roles, name)


def find_target(frame: Columns, target: Any) -> "pd.Series[Any]":
    """The target's value in each row of the frame."""
    if is_one_name(target) and pd.api.types.is_hashable(target):
        name = tidy_name(target)
        if name in frame or name in frame.index.names:
            return frame.key(name)
        raise KeyError(
            f"The data has no column {scalars.quote(name)} for the target. "
            f"{errors.suggest(name, frame.names)} Or give the target's values, as a Series or a "
            "mask."
        )

    rows = as_rows(pd.Series(target) if isinstance(target, list) else target, "target")
    in_memory = rows.in_memory() if rows and rows.is_series else None
    if in_memory is None:
        raise TypeError(
            "target must be a column's name, or a Series or a mask with a value for each row; "
            f"got {type(target).__name__}."
        )
    series = in_memory.series(None)
    if isinstance(target, pd.Series) and not series.index.equals(frame.index):
        if not (series.index.is_unique and frame.index.isin(series.index).all()):
            raise ValueError(
                "target is a Series, so its index must hold the label of each row, once. Reindex "
                "it or, if it is in the rows' order, pass target.to_numpy()."
            )
        series = series.reindex(frame.index)
    if len(series) != len(frame.index):
        raise ValueError(
            f"target has {scalars.counted(len(series), 'value')}, and the data "
            f"{scalars.counted(len(frame.index), 'row')}. Give one column's name, or a value for "
            "each row, such as whether a step kept it."
        )
    return series if frame.kept is None else series[frame.kept]


def read_target(series: "pd.Series[Any]", spec: Spec, weights: Array | None) -> Target:
    with errors.naming(series.name, "The target"):
        column = replace(read(series, per_row=True), weights=weights)
        known = column.is_present()
        if not known.any():
            raise ValueError("it has no values. Give the target of at least two rows.")
        column = without_nulls(column)
        binned = _bin_target(column, spec)
    used, classes = compact(binned.bins, len(binned.roles))
    names = [_class_name(binned, place, series.name) for place in used]
    if len(names) > 1:
        sizes = np.bincount(classes, column.weights)
        return Target(slice(None) if known.all() else known, classes, names, sizes / sizes.sum())
    if binned.roles[used[0]] == Role.RARE:
        raise ValueError(
            f"No value of the target has {REPEATED_ROWS} rows, as with IDs, so no column can tell "
            "anything about it. Give a target that puts the rows into groups."
        )
    raise ValueError(
        "The target must split the rows into two classes or more, and they are all in one: "
        f"{names[0]}. If it marks the rows that a step kept, that step dropped none, and there is "
        "no bias."
    )


def _bin_target(column: Column, spec: Spec) -> BinnedRows:
    if spec is not None or not is_numeric(column):
        return bin_rows(column, spec, MOST_KEPT)
    numbers = column.as_numbers()
    if len(pd.unique(numbers.array)) <= CODES:  # these are classes, however few rows one has
        return _by_label(column.as_labels(), 0, CODES)

    # Its own bins, with those in one decile merged. Where nearly all values are 0, the rest would
    # else make ten classes of a few rows.
    axis, counts = fit_column(numbers, None).segments()[()]
    assert isinstance(axis, Edges)
    held = np.flatnonzero(counts)
    middles = (counts.cumsum() - counts / 2)[held] / counts.sum()
    ends_a_class = np.diff((middles * BINS).astype(int)) > 0
    cuts = [axis.cuts[place] for place in held[:-1][ends_a_class]]
    upper_ends = [point for point, starts_a_bin in cuts if not starts_a_bin]
    lower_ends = [point for point, starts_a_bin in cuts if starts_a_bin]
    deciles = Edges(axis.kind, upper_ends, lower_ends, zone=axis.zone, whole=axis.whole)
    return _on_axis(numbers, deciles)


def _class_name(binned: BinnedRows, place: int, target: Hashable) -> str:
    """A bare number after "where" would run into the figures around it."""
    name = binned.name(place)
    is_plain = name in ("True", "False") or name.startswith(("'", '"'))
    if is_plain or binned.roles[place] == Role.RARE:
        return name
    return f"{'the target' if target is None else scalars.show(target)} is {name}"
