"""What it takes to declare a signal."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from .readings import Reading, Readings
from .scales import Scale
from .subjects import Subject


def _no_value(reading: Reading, passed: bool) -> str:
    return ""


def _never(reading: Reading, clauses: list[str]) -> bool:
    return False


def always(reading: Reading, clauses: list[str]) -> bool:
    return True


@dataclass(frozen=True, slots=True, eq=False)
class Signal:
    """How a number is read, on which scale it lies, and what to say when it fails."""

    name: str
    """As `report.signals` lists it."""
    of: type[Subject]
    """What it is read from."""
    read: Callable[[Any], Iterable[Readings]]
    scale: Scale
    says: Callable[[Reading], str | list[str]]
    """Its sentence, which more clauses may follow."""
    value: Callable[[Reading, bool], str] = _no_value
    """The `value` in `report.signals`, given whether it passed."""
    is_told: Callable[[Reading, list[str]], bool] = _never
    """Whether these clauses, on the bins that moved, have said it already."""
    is_told_once: bool = False
    """Whether the first of its readings that failed says enough."""
    outranks_threshold: bool = False
    """Whether it fails even where the user gave a threshold."""
    names_its_columns: bool = False
    """Whether its sentence is about a pair of columns, and so needs no title."""
