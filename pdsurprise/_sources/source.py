"""What every engine must offer. A source can count, and most can summarise."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import Any, Self

from .._bins.axes import Key
from .._bins.binning import Spec, Summary
from .columns import Columns
from .plan import Counts, Plan
from .weights import UNSCALED, Weighing, WeightUnits

Summaries = dict[Hashable, dict[Key, Summary]]
"""By column and segment."""


class Source(ABC):
    """Observed data."""

    names: list[Hashable] | None
    """Its columns; None if it is empty and has none to tell."""
    is_series: bool
    exact = False
    """Whether it holds probabilities in place of rows."""
    weighing: Weighing | None = None
    """The counts or weights that its rows have."""
    is_read_once = False
    """Whether reading may use the data up, so that it must not be handed back."""

    @abstractmethod
    def count(self, plan: Plan) -> Counts: ...

    def in_memory(self) -> Columns | None:
        """All its rows, if they are at hand."""
        return None

    def already_read(self) -> Columns | None:
        """The same, but of a query or a file only the columns that were needed so far."""
        return self.in_memory()

    def order(self, name: Hashable) -> list[Any] | None:
        """The categories of a column whose dtype orders them."""
        return None

    def collected(self) -> Self:
        """The same source, allowed to hold its rows in memory."""
        return self

    def weighed(self, weighing: Weighing) -> Self:
        """The same source with these counts or weights, if it has their column."""
        if weighing.name not in (self.names or ()) or self.is_series:
            return self
        source = copy.copy(self)
        source.weighing = weighing
        return source


class Rows(Source):
    """Data that can be read more than once, and so can be a reference too."""

    names: list[Hashable]

    @abstractmethod
    def summarise(
        self,
        specs: Mapping[Hashable, Spec],
        by: tuple[Hashable, ...],
        *,
        grids: bool,
        scale: WeightUnits = UNSCALED,
    ) -> Summaries: ...
