"""What it takes to declare a signal."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from .readings import Reading, Readings
from .scales import Scale
from .subjects import Subject


def _no_value(reading: Reading, passed: bool) -> str:
    return ""


@dataclass(frozen=True, slots=True, eq=False)
class Signal:
    """How a number is read, on which scale it lies, and what to say when it fails."""

    name: str
    """As `report.signals` lists it."""
    of: type[Subject]
    """What it is read from."""
    read: Callable[[Any], Iterable[Readings]]
    scale: Scale
    says: Callable[[Reading], str]
    """Its sentence: what was observed, in the column's units, and what is usual."""
    value: Callable[[Reading, bool], str] = _no_value
    """The `value` in `report.signals`, given whether it passed."""
    is_vague: bool = False
    """Whether it moves too when rows or values are lost, and is then no news of its own."""
    outranks_threshold: bool = False
    """Whether it fails even where the user gave a threshold."""
    names_its_columns: bool = False
    """Whether its sentence is about a pair of columns, and so needs no title."""
