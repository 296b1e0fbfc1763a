"""From `other`, `cols`, `bins` and `by` to what is expected of each column."""

import numbers
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, TypeAlias

import pandas as pd

from ._bins.axes import Key
from ._bins.binning import Spec
from ._bins.distribution import Distribution, is_distribution
from ._format.writer import FORMAT
from ._history.history import History
from ._options import read_by, read_cols, read_specs, read_watch
from ._profile import KeepsProfile, Profile, contents
from ._reference import predictions
from ._reference.expected import RELATIONS, REPEATS, ROWS, WATCHES, Expected, ExpectedColumn
from ._reference.fit import SCORES, FitOptions, fit
from ._reference.learn import learn
from ._reference.predictions import Predictions
from ._sources.counting import split
from ._sources.frames import Table
from ._sources.plan import Plan, Slicing
from ._sources.read import Values, refuse_tables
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
Observed: TypeAlias = "Data | Values | OtherFrame | Iterable[pd.DataFrame] | Mapping[Any, float]"
OneReference: TypeAlias = (
    "Data | Values | OtherFrame | Profile | KeepsProfile | Predictions | Mapping[Any, float]"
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
        if isinstance(other, Profile | Expected):
            stored = contents(other) if isinstance(other, Profile) else other
            return cls(stored, list(stored.columns), stored.series)
        if (rows := other if isinstance(other, Rows) else as_rows(other, side)) is not None:
            return cls(rows, rows.names, rows.is_series)
        if isinstance(other, Predictions):
            return cls(other, [None], series=True)
        if is_distribution(other):
            return cls(Distribution(other), [None], series=True)
        if isinstance(other, Mapping):
            if isinstance(form := other.get("format"), str) and form == FORMAT:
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

    def of_column(self, name: Hashable, side: str = "reference") -> "Other":
        """What stands for one column: its entry in a dict by column, or else the whole."""
        if not isinstance(self.content, dict):
            return self
        if name not in self.content:
            raise errors.missing_column(name, self.names, side)
        return self.content[name].of_column(name, side)

    def weighed(self, weighing: Weighing) -> "Other":
        if isinstance(self.content, dict):
            return replace(
                self, content={x: part.weighed(weighing) for x, part in self.content.items()}
            )
        if isinstance(self.content, Rows):
            return replace(self, content=self.content.weighed(weighing))
        return self

    @property
    def by(self) -> tuple[Hashable, ...]:
        """The keys of the segments that a profile was made with."""
        if isinstance(self.content, Expected):
            return self.content.by
        parts = self.content.values() if isinstance(self.content, dict) else ()
        return next((part.by for part in parts if part.by), ())


def choose(
    other: Other, observed: Source | None, cols: Any, keys: Collection[Hashable]
) -> tuple[list[Hashable], bool]:
    """The columns to compare, and whether the user named them."""
    names, theirs = read_cols(cols), None if observed is None else observed.names
    if observed is not None and theirs and observed.is_series:
        if names is not None:
            raise TypeError("A Series has no cols. Options such as bins= are passed by keyword.")
        if theirs == [None] and len(other.names) > 1:
            raise ValueError(
                "The reference has several columns, and the data has no name to choose one by. "
                "Name it with .rename, or pass one column of the reference."
            )
        return other.names if theirs == [None] else theirs, True
    if names is not None:
        return names, True
    unnamed = other.series and other.names == [None]
    names = [
        x for x in (theirs if theirs is not None and unnamed else other.names) if x not in keys
    ]
    if not names:
        raise ValueError("There are no columns to compare, besides any keys of by= and over=.")
    return names, other.series


class _Caller(NamedTuple):
    source: Source | None
    over: Slicing | None

    def mean_predictions(
        self, name: Hashable, model: Predictions, by: tuple[Hashable, ...]
    ) -> ExpectedColumn:
        if self.source is None or (frame := self.source.in_memory()) is None:
            raise TypeError(
                "Predictions belong to the rows of one frame in memory, so they can't be kept in a "
                "check, or meet data in pieces. Pass the classes' shares as a table."
            )
        series = frame.series(name)
        with errors.naming(name):
            axis, proba = predictions.align(model, frame, frame.read(name, series, per_row=False))
        grouping = split(frame, Plan({}, by, (), self.over))[0]
        return predictions.means(axis, proba, frame.weights, grouping)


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
    keys = read_by(by) or other.by
    stored = other.content if isinstance(other.content, Expected) else Expected({})
    weighing = weighing or stored.weighing
    if weighing:
        other = other.weighed(weighing)
    slicers = [x.name for x in (over, history, weighing) if x and x.name is not None]
    names, are_named = choose(other, observed, cols, [*keys, *slicers])
    if stored.history and not are_named:
        names = _without_lost_columns(names, stored.history, observed)
    known = [*names, *other.names]
    if observed and observed.weighing and isinstance(other.content, Rows):
        refuse_renamed(other.content, observed.weighing, observed.names or (), ignored, "reference")
    if not (names := [name for name in names if name not in ignored]):
        raise ValueError("There are no columns to compare, besides those in ignore=.")
    specs = read_specs(bins, names, known)
    named = names if are_named else [x for x in names if isinstance(bins, Mapping) and x in bins]
    watched = _watched(watch, other, stored, weighing, learns=history is not None)
    _require_columns(other, names)

    if history:
        assert isinstance(other.content, Rows)
        new_bins = int(bins) if isinstance(bins, numbers.Integral) else None
        settings = History(
            over=history,
            by=keys,
            keep=0,
            columns=specs,
            slices=[],
            takes_new_columns=not are_named,
            new_bins=new_bins,
            named=named,
            ignored=ignored,
        )
        fitted = learn(other.content, settings)
    else:
        fit_options = fit_options._replace(relations=RELATIONS in watched)
        fitted = _fit(other, specs, keys, fit_options, _Caller(observed, over))
    if observed is not None and not _can_tell_repeats(observed, other, fitted.history):
        watched = tuple(name for name in watched if name != REPEATS)
    relations = [x for x in fitted.relations if RELATIONS in watched and set(x.names) <= set(names)]
    return replace(
        fitted,
        columns=_with_dates_as_named(fitted.columns, set(named), other),
        by=keys,
        series=other.series and len(names) == 1,
        known=known,
        relations=relations,
        watch=watched,
        weighing=weighing,
        new_columns=[]
        if are_named
        else _new_columns(stored.history, observed, [*slicers, *ignored]),
        ignored=ignored,
    )


def _new_columns(
    history: History | None, observed: Source | None, keys: Collection[Hashable]
) -> list[Hashable]:
    if history is None or observed is None or not history.takes_new_columns:
        return []
    known = {
        *history.columns,
        *history.unlisted,
        *history.by,
        history.over.name,
        *history.ignored,
        *keys,
    }
    return [name for name in dict.fromkeys(observed.names or ()) if name not in known]


def _without_lost_columns(
    names: list[Hashable], history: History, observed: Source | None
) -> list[Hashable]:
    """Where a history's batches come without a column, the next needn't have it either."""
    if observed is None or observed.names is None:
        return names
    present = set(observed.names)
    return [name for name in names if name in present or not history.may_lack(name)] or names


def _watched(
    watch: Any, other: Other, stored: Expected, weighing: Weighing | None, *, learns: bool
) -> tuple[str, ...]:
    """The signals of a batch as a whole that the user asked for, or that the reference allows."""
    has_history = learns or stored.history is not None
    watched = read_watch(watch, history=has_history)
    if watched is None:
        watched = WATCHES if learns else tuple(stored.watch)
    elif not isinstance(other.content, Rows) and (lacking := set(watched) - {ROWS, *stored.watch}):
        raise ValueError(
            f"watch={lacking.pop()!r} needs the reference's rows, or a Profile made with it."
        )
    if weighing is None:
        return watched
    if has_history and not weighing.counts:
        raise ValueError(
            "A history takes counts=, but not weights=: it learns from numbers of rows."
        )
    if watch is not None and REPEATS in watched:
        raise ValueError("watch='repeats' needs the rows themselves, and counts= has merged them.")
    return tuple(name for name in watched if name != REPEATS)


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
    for name, column in found.items():
        if name in named:
            if column.nulls_only:
                found[name] = replace(column, nulls_only=False)
        elif isinstance(other.content, Rows) and scalars.is_date(column.kind):
            found[name] = replace(column, nulls_only=True)
    return found


def _require_columns(other: Other, names: Collection[Hashable]) -> None:
    if other.series:
        return
    present = set(other.names)
    for name in names:
        if name not in present:
            raise errors.missing_column(name, other.names, "reference")


def _fit(
    other: Other,
    specs: Mapping[Hashable, Spec],
    by: tuple[Hashable, ...],
    fit_options: FitOptions,
    caller: _Caller,
) -> Expected:
    content = other.content
    if isinstance(content, Rows):
        return fit(content, specs, () if isinstance(content, Table) else by, fit_options)
    if isinstance(content, Expected):
        if content.history and content.series and list(specs) != list(content.columns):
            content = _serving(content, content.history, list(specs))
        return replace(content, columns=_stored(content, specs, by))

    columns: dict[Hashable, ExpectedColumn] = {}
    sizes: Mapping[Key, float] = {}
    weighed = False
    for name, spec in specs.items():
        if isinstance(content, Distribution):
            with errors.naming(name):
                columns[name] = ExpectedColumn.of_distribution(content, spec)
        elif isinstance(content, Predictions):
            columns[name] = caller.mean_predictions(name, content, by)
        else:
            _require_columns(content[name], [name])
            part = _fit(content[name], {name: spec}, by, fit_options, caller)
            if part.history:
                raise TypeError(
                    f"The Profile of {scalars.quote(name)} has a history, which is that of a whole "
                    "batch. Pass it as the reference itself, not in a dict by column."
                )
            columns[name], sizes = (
                replace(part.columns[name], nulls_only=False),
                sizes or part.sizes,
            )
            weighed |= part.weighed
    return Expected(columns, by, sizes, weighed=weighed)


def _serving(stored: Expected, history: History, names: list[Hashable]) -> Expected:
    """The history of a Series, as that of columns with other names."""
    if old := stored.old_bins:
        (column,) = old.columns.values()
        old = replace(old, columns=dict.fromkeys(names, column))
    return replace(stored, history=history.serving(names), old_bins=old)


def _stored(
    stored: Expected, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...]
) -> dict[Hashable, ExpectedColumn]:
    if by != stored.by:
        raise ValueError(
            f"A Profile's segments are fixed: this one was made with by={list(stored.by) or None}; "
            f"got by={list(by)}. Make it again from the rows, with the keys that you want."
        )
    columns = {}
    for name, spec in specs.items():
        columns[name] = stored.columns[next(iter(stored.columns)) if stored.series else name]
        if spec is not None and spec != columns[name].spec:
            raise ValueError(
                f"A Profile's bins are fixed: {scalars.quote(name)} was made with "
                f"bins={columns[name].spec!r}; got bins={spec!r}. Leave bins out, or make the "
                "Profile again from the rows."
            )
    return columns
