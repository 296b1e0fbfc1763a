"""What is expected of some columns, from each kind of reference."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import NamedTuple

from .._bins.axes import Key
from .._bins.binning import Spec
from .._bins.distribution import Distribution
from .._history.history import History
from .._reference import predictions
from .._reference.expected import Expected, ExpectedColumn
from .._reference.fit import FitOptions, fit
from .._reference.predictions import Predictions
from .._sources.counting import split
from .._sources.frames import Table
from .._sources.plan import Plan, Slicing
from .._sources.source import Rows, Source
from .._values import errors, scalars
from .other import Other


class Caller(NamedTuple):
    """The observed data and its slices, which only predictions need."""

    source: Source | None
    over: Slicing | None


def fit_any(
    other: Other,
    specs: Mapping[Hashable, Spec],
    by: tuple[Hashable, ...],
    fit_options: FitOptions,
    caller: Caller,
) -> Expected:
    """`specs` has the columns to fit, each with its `bins`."""
    content = other.content
    if isinstance(content, Table):  # which has no keys, and serves every segment
        return fit(content, specs, (), fit_options)
    if isinstance(content, Rows):
        return fit(content, specs, by, fit_options)
    if isinstance(content, Expected):
        return _of_profile(content, specs, by)
    if isinstance(content, Distribution):
        return Expected(_of_distribution(content, specs), by)
    if isinstance(content, Predictions):
        return Expected({name: _of_predictions(content, name, by, caller) for name in specs}, by)
    return _of_dict(content, specs, by, fit_options, caller)


def _of_profile(
    stored: Expected, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...]
) -> Expected:
    if by != stored.by:
        raise ValueError(
            f"A Profile's segments are fixed: this one was made with by={list(stored.by) or None}; "
            f"got by={list(by)}. Make it again from the rows, with the keys that you want."
        )
    if stored.history and stored.series and list(specs) != list(stored.columns):
        stored = _with_history_renamed(stored, stored.history, list(specs))
    columns = {}
    for name, spec in specs.items():
        stored_name = next(iter(stored.columns)) if stored.series else name
        column = stored.columns[stored_name]
        if spec is not None and spec != column.spec:
            raise ValueError(
                f"A Profile's bins are fixed: {scalars.quote(name)} was made with "
                f"bins={column.spec!r}; got bins={spec!r}. Leave bins out, or make the "
                "Profile again from the rows."
            )
        columns[name] = column
    return replace(stored, columns=columns)


def _with_history_renamed(stored: Expected, history: History, names: list[Hashable]) -> Expected:
    """The history of a Series, as that of columns with other names."""
    old_bins = stored.old_bins
    if old_bins:
        (column,) = old_bins.columns.values()
        old_bins = replace(old_bins, columns=dict.fromkeys(names, column))
    return replace(stored, history=history.serving(names), old_bins=old_bins)


def _of_distribution(
    distribution: Distribution, specs: Mapping[Hashable, Spec]
) -> dict[Hashable, ExpectedColumn]:
    columns = {}
    for name, spec in specs.items():
        with errors.naming(name):
            columns[name] = ExpectedColumn.of_distribution(distribution, spec)
    return columns


def _of_predictions(
    model: Predictions, name: Hashable, by: tuple[Hashable, ...], caller: Caller
) -> ExpectedColumn:
    """The mean prediction in each of the caller's groups."""
    frame = None if caller.source is None else caller.source.in_memory()
    if frame is None:
        raise TypeError(
            "Predictions belong to the rows of one frame in memory, so they can't be kept in a "
            "check, or meet data in pieces. Pass the classes' shares as a table."
        )
    series = frame.series(name)
    with errors.naming(name):
        axis, proba = predictions.align(model, frame, frame.read(name, series, per_row=False))
    grouping, _ = split(frame, Plan({}, by, (), caller.over))
    return predictions.means(axis, proba, frame.weights, grouping)


def _of_dict(
    parts: Mapping[Hashable, Other],
    specs: Mapping[Hashable, Spec],
    by: tuple[Hashable, ...],
    fit_options: FitOptions,
    caller: Caller,
) -> Expected:
    """A reference for each column. The first that has segments tells their sizes."""
    columns = {}
    sizes: Mapping[Key, float] = {}
    weighed = False
    for name, spec in specs.items():
        parts[name].require_columns([name])
        part = fit_any(parts[name], {name: spec}, by, fit_options, caller)
        if part.history:
            raise TypeError(
                f"The Profile of {scalars.quote(name)} has a history, which is that of a whole "
                "batch. Pass it as the reference itself, not in a dict by column."
            )
        # The dict names the column, so dates too are compared by their values.
        columns[name] = replace(part.columns[name], nulls_only=False)
        sizes = sizes or part.sizes
        weighed |= part.weighed
    return Expected(columns, by, sizes, weighed=weighed)
