"""From `other`, `cols`, `bins` and `by` to what is expected of each column."""

import numbers
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeAlias

import pandas as pd

from ._bins.axes import Key
from ._bins.binning import Spec
from ._bins.distribution import Distribution, is_distribution
from ._format.writer import FORMAT
from ._history.history import History
from ._options import read_by, read_cols, read_specs, read_watch, watched_with
from ._profile import KeepsProfile, Profile, contents
from ._reference import predictions
from ._reference.expected import RELATIONS, REPEATS, ROWS, WATCHES, Expected, ExpectedColumn
from ._reference.fit import SCORES, FitOptions, fit
from ._reference.learn import columns_to_learn, learn
from ._reference.predictions import Predictions
from ._sources.counting import split
from ._sources.frames import Table
from ._sources.plan import Plan, Slicing
from ._sources.read import BareValues, refuse_tables
from ._sources.recognise import as_rows
from ._sources.renamed import refuse_renamed
from ._sources.source import Rows, Source
from ._sources.weights import Weighing
from ._values import errors, scalars


class ScipyDistribution(Protocol):
    def support(self) -> object: ...


class DaskCollection(Protocol):
    def __dask_graph__(self) -> object: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class LazyFrame(Protocol):
    def collect_batches(self) -> object: ...


OtherFrame: TypeAlias = DaskCollection | ArrowStream | LazyFrame
Data: TypeAlias = "pd.DataFrame | pd.Series[Any]"
Observed: TypeAlias = (
    "Data | BareValues | OtherFrame | Iterable[pd.DataFrame] | Mapping[Any, float]"
)
OneReference: TypeAlias = (
    "Data | BareValues | OtherFrame | Profile | KeepsProfile | Predictions | Mapping[Any, float]"
    " | ScipyDistribution"
)
AnyReference: TypeAlias = "OneReference | Mapping[Any, Any]"


@dataclass(frozen=True, slots=True)
class Other:
    """The `other` argument, recognised."""

    content: "Rows | Expected | Distribution | Predictions | dict[Hashable, Other]"
    names: list[Hashable]
    series: bool
    """Whether it is one column, which stands for whichever column it is compared with."""

    @classmethod
    def of(cls, other: Any, side: str = "reference") -> "Other":
        if isinstance(other, KeepsProfile):
            other = other.profile
        if isinstance(other, Profile):
            other = contents(other)
        if isinstance(other, Expected):
            return cls(other, list(other.columns), other.series)
        rows = other if isinstance(other, Rows) else as_rows(other, side)
        if rows is not None:
            return cls(rows, rows.names, rows.is_series)
        if isinstance(other, Predictions):
            return cls(other, [None], series=True)
        if is_distribution(other):
            return cls(Distribution(other), [None], series=True)
        if isinstance(other, Mapping):
            form = other.get("format")
            if isinstance(form, str) and form == FORMAT:  # a Series would compare cell by cell
                raise TypeError("This dict describes a Profile. Open it with Profile.from_dict.")
            parts = {}
            for name, part in other.items():
                with errors.naming(name):
                    refuse_tables(part)
                    parts[name] = cls.of(part, side)
            return cls(parts, list(parts), series=False)
        raise TypeError(
            "The reference must be a DataFrame, a Series, a Profile, a table {value: number}, a "
            f"scipy.stats distribution or a dict of these by column; got {type(other).__name__}. "
            "Wrap plain values in pd.Series and predicted probabilities in Predictions, and open a "
            "saved profile with Profile.load."
        )

    def require_columns(self, names: Collection[Hashable]) -> None:
        if self.series:
            return
        present = set(self.names)
        for name in names:
            if name not in present:
                raise errors.missing_column(name, self.names, "reference")

    def weighed(self, weighing: Weighing) -> "Other":
        if isinstance(self.content, dict):
            parts = {name: part.weighed(weighing) for name, part in self.content.items()}
            return replace(self, content=parts)
        if isinstance(self.content, Rows):
            return replace(self, content=self.content.weighed(weighing))
        return self

    @property
    def by(self) -> tuple[Hashable, ...]:
        """The keys of the segments that a profile was made with."""
        if isinstance(self.content, Expected):
            return self.content.by
        if isinstance(self.content, dict):
            return next((part.by for part in self.content.values() if part.by), ())
        return ()


def resolve(
    reference: Any,
    observed: Source | None,
    cols: Any = None,
    *,
    bins: Any = None,
    by: Any = None,
    over: Slicing | None = None,
    watch: Any = None,
    weighing: Weighing | None = None,
    fit_options: FitOptions = SCORES,
    history: Slicing | None = None,
    ignored: Sequence[Hashable] = (),
) -> Expected:
    """Fit the reference of each column to be compared with `observed`, or with later data.

    Given `history`, the reference's rows are summarised in its slices.
    """
    other = Other.of(reference)
    stored = other.content if isinstance(other.content, Expected) else Expected({})

    # A Profile's keys and weights hold, unless the call gives some.
    keys = read_by(by) or other.by
    weighing = weighing or stored.weighing
    if weighing:
        other = other.weighed(weighing)

    # Choose the columns. Those that slice or weigh the rows aren't compared by default.
    reserved = [x.name for x in (over, history, weighing) if x and x.name is not None]
    names, are_named = choose(other, observed, cols, [*keys, *reserved])
    new_columns = []
    if (past := stored.history) and observed and observed.names is not None and not are_named:
        # Where a history's batches come without a column, the next needn't have it either.
        present = set(observed.names)
        names = [name for name in names if name in present or not past.may_lack(name)] or names
        new_columns = columns_to_learn(past, observed.names, [*past.unlisted, *reserved, *ignored])
    known = [*names, *other.names]
    if observed and observed.weighing and isinstance(other.content, Rows):
        refuse_renamed(other.content, observed.weighing, observed.names or (), ignored, "reference")
    names = without_ignored(names, ignored)

    specs = read_specs(bins, names, known)
    # To give a column its bins in a dict is to name it.
    named = [x for x in names if are_named or (isinstance(bins, Mapping) and x in bins)]
    watched = _watched(watch, other, stored, weighing, learns=history is not None)
    other.require_columns(names)

    if history:
        assert isinstance(other.content, Rows)
        empty = History(
            over=history,
            by=keys,
            keep=0,
            columns=specs,
            slices=[],
            takes_new_columns=not are_named,
            new_bins=int(bins) if isinstance(bins, numbers.Integral) else None,
            named=named,
            ignored=ignored,
        )
        fitted = learn(other.content, empty)
    else:
        fit_options = fit_options._replace(relations=RELATIONS in watched)
        fitted = _fit_any(other, specs, keys, fit_options, observed, over)

    if observed is not None and not _can_tell_repeats(observed, other, fitted.history):
        watched = tuple(name for name in watched if name != REPEATS)
    relations = [x for x in fitted.relations if set(x.names) <= specs.keys()]
    return replace(
        fitted,
        columns=_with_dates_as_named(fitted.columns, set(named), other),
        by=keys,
        series=other.series and len(names) == 1,
        known=known,
        relations=relations if RELATIONS in watched else [],
        watch=watched,
        weighing=weighing,
        new_columns=new_columns,
        ignored=ignored,
    )


def choose(
    other: Other, observed: Source | None, cols: Any, keys: Collection[Hashable]
) -> tuple[list[Hashable], bool]:
    """The columns to compare, and whether the user named them. By default, `keys` are left out."""
    named = read_cols(cols)
    if observed is not None and observed.names and observed.is_series:
        if named is not None:
            raise errors.cols_of_series()
        if observed.names != [None]:
            return observed.names, True
        if len(other.names) > 1:
            raise ValueError(
                "The reference has several columns, and the data has no name to choose one by. "
                "Name it with .rename, or pass one column of the reference."
            )
        return other.names, True  # a Series without a name takes that of the reference's column
    if named is not None:
        return named, True

    offered = other.names
    serves_any_column = other.series and other.names == [None]
    if serves_any_column and observed is not None and observed.names is not None:
        offered = observed.names
    names = [name for name in offered if name not in keys]
    if not names:
        raise ValueError("There are no columns to compare, besides any keys of by= and over=.")
    return names, other.series


def without_ignored(names: Iterable[Hashable], ignored: Collection[Hashable]) -> list[Hashable]:
    kept = [name for name in names if name not in ignored]
    if not kept:
        raise ValueError("There are no columns to compare, besides those in ignore=.")
    return kept


def _watched(
    watch: Any, other: Other, stored: Expected, weighing: Weighing | None, *, learns: bool
) -> tuple[str, ...]:
    """The signals of a batch as a whole that the user asked for, or that the reference allows."""
    has_history = learns or stored.history is not None
    asked = read_watch(watch, history=has_history)
    lacking = set(asked or ()) - {ROWS, *stored.watch}
    if lacking and not isinstance(other.content, Rows):
        raise ValueError(
            f"watch={lacking.pop()!r} needs the reference's rows, or a Profile made with it."
        )
    if has_history and weighing and not weighing.counts:
        raise ValueError(
            "A history takes counts=, but not weights=: it learns from numbers of rows."
        )
    return watched_with(weighing, asked, WATCHES if learns else stored.watch)


def _can_tell_repeats(observed: Source, other: Other, history: History | None) -> bool:
    """With fewer columns than the history's, more rows would seem to repeat."""
    if observed.is_series or other.series:
        return other.series
    if history is None or observed.names is None:
        return True
    needed = [name for name in history.columns if not history.may_lack(name)]
    return {*needed, *history.unlisted} <= set(observed.names)


def _with_dates_as_named(
    columns: Mapping[Hashable, ExpectedColumn], named: Collection[Hashable], other: Other
) -> dict[Hashable, ExpectedColumn]:
    """Dates move on, so their values are compared only if they are named."""
    found = dict(columns)
    for name, column in columns.items():
        is_date = isinstance(other.content, Rows) and scalars.is_date(column.kind)
        nulls_only = name not in named and (column.nulls_only or is_date)
        if nulls_only != column.nulls_only:
            found[name] = replace(column, nulls_only=nulls_only)
    return found


def _fit_any(
    other: Other,
    specs: Mapping[Hashable, Spec],
    by: tuple[Hashable, ...],
    fit_options: FitOptions,
    observed: Source | None,
    over: Slicing | None,
) -> Expected:
    """`specs` has the columns to fit, each with its `bins`. Only predictions need `observed`."""
    content = other.content
    if isinstance(content, Rows):  # of which a table has no keys, and serves every segment
        return fit(content, specs, () if isinstance(content, Table) else by, fit_options)
    if isinstance(content, Expected):
        return _of_profile(content, specs, by)

    columns = {}
    sizes: Mapping[Key, float] = {}
    weighed = False
    for name, spec in specs.items():
        if isinstance(content, Distribution):
            with errors.naming(name):
                columns[name] = ExpectedColumn.of_distribution(content, spec)
        elif isinstance(content, Predictions):
            columns[name] = _of_predictions(content, name, observed, Plan({}, by, (), over))
        else:  # a reference for each column, of which the first with segments tells their sizes
            content[name].require_columns([name])
            part = _fit_any(content[name], {name: spec}, by, fit_options, observed, over)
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


def _of_profile(
    stored: Expected, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...]
) -> Expected:
    if by != stored.by:
        raise ValueError(
            f"A Profile's segments are fixed: this one was made with by={list(stored.by) or None}; "
            f"got by={list(by)}. Make it again from the rows, with the keys that you want."
        )
    if stored.history and stored.series and list(specs) != list(stored.columns):
        # The history of a Series serves columns with other names.
        if old_bins := stored.old_bins:
            (column,) = old_bins.columns.values()
            old_bins = replace(old_bins, columns=dict.fromkeys(specs, column))
        stored = replace(stored, history=stored.history.serving(list(specs)), old_bins=old_bins)
    columns = {}
    for name, spec in specs.items():
        column = stored.columns[next(iter(stored.columns)) if stored.series else name]
        if spec is not None and spec != column.spec:
            raise ValueError(
                f"A Profile's bins are fixed: {scalars.quote(name)} was made with "
                f"bins={column.spec!r}; got bins={spec!r}. Leave bins out, or make the "
                "Profile again from the rows."
            )
        columns[name] = column
    return replace(stored, columns=columns)


def _of_predictions(
    model: Predictions, name: Hashable, observed: Source | None, groups: Plan
) -> ExpectedColumn:
    """The mean prediction in each of the observed groups."""
    frame = None if observed is None else observed.in_memory()
    if frame is None:
        raise TypeError(
            "Predictions belong to the rows of one frame in memory, so they can't be kept in a "
            "check, or meet data in pieces. Pass the classes' shares as a table."
        )
    series = frame.series(name)
    with errors.naming(name):
        axis, proba = predictions.align(model, frame, frame.read(name, series, per_row=False))
    grouping, _ = split(frame, groups)
    return predictions.means(axis, proba, frame.weights, grouping)
