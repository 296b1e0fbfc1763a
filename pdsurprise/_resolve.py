"""From `other`, `cols`, `bins` and `by` to what is expected of each column."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, TypeAlias

import pandas as pd

from ._bins.axes import Key
from ._bins.binning import Spec
from ._bins.distribution import Distribution, is_distribution
from ._format.writer import FORMAT
from ._options import read_by, read_cols, read_specs, read_watch
from ._profile import Profile, contents
from ._reference import predictions
from ._reference.expected import RELATIONS, ROWS, WATCHES, Expected, Reference
from ._reference.fit import SCORES, Needs, fit
from ._reference.predictions import Predictions
from ._sources.across import REPEATS
from ._sources.counting import split
from ._sources.frames import Table
from ._sources.plan import Over, Plan
from ._sources.read import refuse_tables
from ._sources.recognise import as_rows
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
OneReference: TypeAlias = (
    "Data | OtherFrame | Profile | Predictions | Mapping[Any, float] | ScipyDistribution"
)
AnyReference: TypeAlias = "OneReference | Mapping[Any, OneReference]"


@dataclass(frozen=True, slots=True)
class Other:
    """The `other` argument, recognised."""

    content: "Rows | Expected | Distribution | Predictions | dict[Hashable, Other]"
    names: list[Hashable]
    series: bool
    """Whether it is one column, which stands for whichever column it is compared with."""

    @classmethod
    def of(cls, other: Any, side: str = "reference") -> "Other":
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
    over: Over | None

    def mean_predictions(
        self, name: Hashable, model: Predictions, by: tuple[Hashable, ...]
    ) -> Reference:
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
    over: Over | None = None,
    watch: Any = None,
    weighing: Weighing | None = None,
    needs: Needs = SCORES,
) -> Expected:
    """Fit the reference of each column to be compared with `observed`, or with later data."""
    other = Other.of(reference)
    keys = read_by(by) or other.by
    stored = other.content if isinstance(other.content, Expected) else Expected({})
    weighing = weighing or stored.weighing
    other = other.weighed(weighing) if weighing else other
    slicers = [x.name for x in (over, needs.history, weighing) if x and x.name is not None]
    names, named = choose(other, observed, cols, [*keys, *slicers])
    known = [*names, *other.names]
    history = bool(needs.history or stored.history)
    watched = read_watch(watch, history=history)
    if watched is None:
        watched = WATCHES if needs.history else tuple(stored.watch)
    elif not isinstance(other.content, Rows) and (lacking := set(watched) - {ROWS, *stored.watch}):
        raise ValueError(
            f"watch={lacking.pop()!r} needs the reference's rows, or a Profile made with it."
        )
    if weighing and history and not weighing.counts:
        raise ValueError(
            "A history takes counts=, but not weights=: it learns from numbers of rows."
        )
    if weighing and REPEATS in watched:
        if watch is not None:
            raise ValueError(
                "watch='repeats' needs the rows themselves, and counts= has merged them."
            )
        watched = tuple(name for name in watched if name != REPEATS)
    chosen = set(names) if named else set(bins) & set(names) if isinstance(bins, Mapping) else set()
    needs = needs._replace(watch=watched, named=chosen)
    fitted = _fit(other, read_specs(bins, names, known), keys, needs, _Caller(observed, over))

    columns = dict(fitted.columns)
    for name, column in columns.items():
        if name in chosen:
            columns[name] = replace(column, nulls_only=False) if column.nulls_only else column
        elif isinstance(other.content, Rows) and scalars.is_date(column.kind):
            columns[name] = replace(column, nulls_only=True)
    if observed is not None and observed.is_series and not other.series:
        watched = tuple(name for name in watched if name != REPEATS)
    relations = [x for x in fitted.relations if RELATIONS in watched and set(x.names) <= set(names)]
    series = other.series and len(names) == 1
    return Expected(
        columns,
        keys,
        fitted.sizes,
        series,
        known,
        fitted.history,
        relations,
        watched,
        weighing,
        fitted.weighed,
    )


def _fit(
    other: Other,
    specs: Mapping[Hashable, Spec],
    by: tuple[Hashable, ...],
    needs: Needs,
    caller: _Caller,
) -> Expected:
    content, present = other.content, set(other.names)
    for name in () if other.series else specs:
        if name not in present:
            raise errors.missing_column(name, other.names, "reference")
    if isinstance(content, Rows):
        return fit(content, specs, () if isinstance(content, Table) else by, needs)
    if isinstance(content, Expected):
        return replace(content, columns=_stored(content, specs, by))

    columns: dict[Hashable, Reference] = {}
    sizes: Mapping[Key, float] = {}
    weighed = False
    for name, spec in specs.items():
        if isinstance(content, Distribution):
            with errors.naming(name):
                columns[name] = Reference.of_distribution(content, spec)
        elif isinstance(content, Predictions):
            columns[name] = caller.mean_predictions(name, content, by)
        else:
            part = _fit(content[name], {name: spec}, by, needs, caller)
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


def _stored(
    stored: Expected, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...]
) -> dict[Hashable, Reference]:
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
