"""What a user may pass as the reference, and which of those an argument is."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeAlias

import pandas as pd

from .._bins.distribution import Distribution, is_distribution
from .._format.writer import FORMAT
from .._profile import KeepsProfile, Profile, contents
from .._reference.expected import Expected
from .._reference.predictions import Predictions
from .._sources.read import BareValues, refuse_tables
from .._sources.recognise import as_rows
from .._sources.source import Rows
from .._sources.weights import Weighing
from .._values import errors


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
            return cls._of_dict(other, side)
        raise TypeError(
            "The reference must be a DataFrame, a Series, a Profile, a table {value: number}, a "
            f"scipy.stats distribution or a dict of these by column; got {type(other).__name__}. "
            "Wrap plain values in pd.Series and predicted probabilities in Predictions, and open a "
            "saved profile with Profile.load."
        )

    @classmethod
    def _of_dict(cls, by_column: Mapping[Any, Any], side: str) -> "Other":
        form = by_column.get("format")
        if isinstance(form, str) and form == FORMAT:  # a Series would compare cell by cell
            raise TypeError("This dict describes a Profile. Open it with Profile.from_dict.")
        parts = {}
        for name, part in by_column.items():
            with errors.naming(name):
                refuse_tables(part)
                parts[name] = cls.of(part, side)
        return cls(parts, list(parts), series=False)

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
