"""From `other`, `cols`, `bins` and `by` to the fitted reference of each column."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from .._reference.distribution import Distribution, is_distribution
from .._reference.expected import Column, Expected, Reference
from .._reference.model import Model
from .._reference.options import read_by, read_cols, read_specs
from .._reference.profile import Profile, contents
from .._reference.sample import Spec, fit_sample
from .._reference.writer import FORMAT
from .._values import mistakes, scalars
from .._values.groups import Key
from .._values.read import is_table, read_table
from .sources import Rows, Source, as_rows


@dataclass(frozen=True, slots=True)
class Other:
    """The `other` argument, recognised."""

    content: Any
    """Rows, an Expected, a table, a Distribution, or a dict of Others by column."""
    names: list[Hashable]
    series: bool
    """Whether it is one column, which stands for whichever column it is compared with."""

    @classmethod
    def of(cls, other: Any) -> "Other":
        if isinstance(other, Profile | Expected):
            stored = contents(other) if isinstance(other, Profile) else other
            return cls(stored, list(stored.columns), stored.series)
        if (rows := as_rows(other, "reference")) is not None:
            return cls(rows, rows.names, rows.is_series)
        if is_distribution(other):
            return cls(Distribution(other), [None], series=True)
        if is_table(other):
            return cls(other, [None], series=True)
        if isinstance(other, Mapping):
            if isinstance(form := other.get("format"), str) and form == FORMAT:
                raise TypeError("This dict describes a Profile. Open it with Profile.from_dict.")
            parts = {}
            for name, part in other.items():
                with mistakes.naming(name):
                    mistakes.refuse_tables(part)
                    parts[name] = cls.of(part)
            return cls(parts, list(parts), series=False)
        raise TypeError(
            "The reference must be a DataFrame, a Series, a Profile, a table {value: number}, a "
            f"scipy.stats distribution or a dict of these by column; got {type(other).__name__}. "
            "Wrap plain values in pd.Series, and open a saved profile with Profile.load."
        )

    def of_column(self, name: Hashable, side: str = "reference") -> "Other":
        """What stands for one column: its entry in a dict by column, or else the whole."""
        if not isinstance(self.content, dict) or self.series:
            return self
        if name not in self.content:
            raise mistakes.missing_column(name, self.names, side)
        part: Other = self.content[name]
        return part.of_column(name, side)

    @property
    def by(self) -> tuple[Hashable, ...]:
        """The keys of the segments that a profile was made with."""
        if isinstance(self.content, Expected):
            return self.content.by
        parts = self.content.values() if isinstance(self.content, dict) and not self.series else ()
        return next((part.by for part in parts if part.by), ())


def choose(
    other: Other, observed: Source | None, cols: Any, keys: Collection[Hashable]
) -> tuple[list[Hashable], bool]:
    """The columns to compare, and whether the user named them."""
    names, theirs = read_cols(cols), observed.names if observed else None
    if observed and theirs and observed.is_series:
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
    offered = (
        theirs if theirs is not None and other.series and other.names == [None] else other.names
    )
    names = [name for name in offered if name not in keys]
    if not names:
        raise ValueError("There are no columns to compare, besides any keys of by= and over=.")
    return names, other.series


def resolve(
    reference: Any,
    observed: Source | None,
    cols: Any = None,
    *,
    bins: Any = None,
    by: Any = None,
    over: Collection[Hashable] = (),
    detail: bool = False,
) -> Expected:
    """Fit the reference of each column to be compared with `observed`, or with later data."""
    other = Other.of(reference)
    keys = read_by(by) or other.by
    names, named = choose(other, observed, cols, [*keys, *over])
    if observed and observed.names is not None and not observed.is_series:
        _require_columns(names, observed.names, "data")
    known = [*names, *other.names]
    columns, sizes = _fit(other, read_specs(bins, names, known), keys, detail)

    for name, column in columns.items():
        if named or (isinstance(bins, Mapping) and name in bins):
            columns[name] = Column(column.segments, column.spec) if column.nulls_only else column
        elif isinstance(other.content, Rows) and scalars.is_date(column.kind):
            columns[name] = replace(column, nulls_only=True)
    return Expected(columns, keys, sizes, other.series and len(names) == 1, known)


def _require_columns(names: Collection[Hashable], columns: list[Hashable], side: str) -> None:
    present = set(columns)
    for name in names:
        if name not in present:
            raise mistakes.missing_column(name, columns, side)


def _fit(
    other: Other, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...], detail: bool
) -> tuple[dict[Hashable, Column], Mapping[Key, int]]:
    content = other.content
    if not other.series:
        _require_columns(specs, other.names, "reference")
    if isinstance(content, Rows):
        fitted, sizes = content.fit(specs, by, detail=detail)
        if not sum(sizes.values()):
            raise ValueError("The reference has no rows, so there is nothing to compare with.")
        return {name: Column(fitted[name], specs[name]) for name in specs}, sizes if by else {}
    if isinstance(content, Expected):
        return _stored(content, specs, by), content.sizes

    columns: dict[Hashable, Column] = {}
    segments: Mapping[Key, int] = {}
    for name, spec in specs.items():
        if not other.series:
            part, found = _fit(content[name], {name: spec}, by, detail)
            columns[name], segments = (
                Column(part[name].segments, part[name].spec),
                segments or found,
            )
            continue
        with mistakes.naming(name):
            model: Reference
            if isinstance(content, Distribution):
                model = Model(content, spec)
            else:
                values, exact = read_table(content)
                model = fit_sample(values, spec, exact=exact, detail=detail)
        columns[name] = Column({(): model}, spec)
    return columns, segments


def _stored(
    stored: Expected, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...]
) -> dict[Hashable, Column]:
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
