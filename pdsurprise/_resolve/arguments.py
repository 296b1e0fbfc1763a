"""A call's arguments, checked against each other: the columns, their bins and what is watched."""

import numbers
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._history.history import History
from .._options import read_by, read_cols, read_specs, read_watch, watched_with
from .._reference.expected import RELATIONS, REPEATS, ROWS, WATCHES, Expected, ExpectedColumn
from .._reference.fit import SCORES, FitOptions
from .._reference.learn import learn
from .._sources.plan import Slicing
from .._sources.renamed import refuse_renamed
from .._sources.source import Rows, Source
from .._sources.weights import Weighing
from .._values import errors, scalars
from .fitting import Caller, fit_any
from .other import Other

_NOTHING_STORED = Expected({})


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
    stored = other.content if isinstance(other.content, Expected) else _NOTHING_STORED

    # A Profile's keys and weights hold, unless the call gives some.
    keys = read_by(by) or other.by
    weighing = weighing or stored.weighing
    if weighing:
        other = other.weighed(weighing)

    # Choose the columns. Those that slice or weigh the rows aren't compared by default.
    reserved = [x.name for x in (over, history, weighing) if x and x.name is not None]
    names, are_named = choose(other, observed, cols, [*keys, *reserved])
    new_columns = []
    if stored.history and observed is not None and not are_named:
        names = _without_lost_columns(names, stored.history, observed)
        new_columns = _new_columns(stored.history, observed, [*reserved, *ignored])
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
        fitted = fit_any(other, specs, keys, fit_options, Caller(observed, over))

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
        return _name_of_series(observed.names, other), True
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


def _name_of_series(names: list[Hashable], other: Other) -> list[Hashable]:
    """A Series without a name takes that of the reference's one column."""
    if names != [None]:
        return names
    if len(other.names) > 1:
        raise ValueError(
            "The reference has several columns, and the data has no name to choose one by. "
            "Name it with .rename, or pass one column of the reference."
        )
    return other.names


def _without_lost_columns(
    names: list[Hashable], history: History, observed: Source
) -> list[Hashable]:
    """Where a history's batches come without a column, the next needn't have it either."""
    if observed.names is None:
        return names
    present = set(observed.names)
    return [name for name in names if name in present or not history.may_lack(name)] or names


def _new_columns(
    history: History, observed: Source, left_out: Collection[Hashable]
) -> list[Hashable]:
    """Those of the data that the history would learn."""
    if not history.takes_new_columns:
        return []
    known = {*history.columns, *history.unlisted, *history.ignored, *left_out}
    known |= {*history.by, history.over.name}
    return [name for name in dict.fromkeys(observed.names or ()) if name not in known]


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
        if name in named:
            if column.nulls_only:
                found[name] = replace(column, nulls_only=False)
        elif isinstance(other.content, Rows) and scalars.is_date(column.kind):
            found[name] = replace(column, nulls_only=True)
    return found
