"""The columns and signals that `ignore=` or `warn=` names."""

import difflib
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .._options import is_one_name, require_known
from .._signals.catalogue import SIGNALS
from .._sources.columns import tidy_name
from .._values import scalars
from .._values.errors import refusal

EVERY = "*"
SIGNAL_NAMES = sorted({signal.name for signal in SIGNALS})
_OF_NO_COLUMN = ("repeats", "rows", "stale")
_ALLOWED = "a list of columns, or a dict from a column to one or more signals"


@dataclass(frozen=True, slots=True)
class Selection:
    signals: Mapping[Hashable, frozenset[str]] = field(default_factory=dict)
    """By column. Either may be EVERY."""

    @classmethod
    def of(cls, parameter: str, given: Any) -> "Selection":
        if given is None:
            return cls()
        if isinstance(given, Mapping):
            items = list(given.items())
        else:
            items = [(name, EVERY) for name in ([given] if is_one_name(given) else given)]
        if not all(isinstance(name, Hashable) and not callable(name) for name, _ in items):
            raise refusal(parameter, _ALLOWED, given)
        return cls({tidy_name(x): _read_signals(parameter, x, names) for x, names in items})

    def __bool__(self) -> bool:
        return bool(self.signals)

    def __or__(self, other: "Selection") -> "Selection":
        columns = {**self.signals, **other.signals}
        return Selection({name: self._of(name) | other._of(name) for name in columns})

    def _of(self, column: Hashable) -> frozenset[str]:
        return self.signals.get(column, frozenset())

    def covers(self, columns: Iterable[Hashable], signal: str) -> bool:
        """Whether it names this signal for any of these columns."""
        if not self.signals:
            return False
        named = self._of(EVERY).union(*map(self._of, columns))
        if signal == "lone_nulls" and "nulls" in named:  # those are the same nulls
            return True
        return signal in named or EVERY in named

    @property
    def columns(self) -> list[Hashable]:
        return [name for name in self.signals if name != EVERY]

    @property
    def whole_columns(self) -> list[Hashable]:
        return [name for name in self.columns if EVERY in self.signals[name]]

    def require_known(self, parameter: str, known: Collection[Hashable]) -> None:
        for name in self.columns:
            if name in SIGNAL_NAMES and name not in known:
                raise ValueError(
                    f"{parameter} names the column {name!r}, and there is none. For that signal, "
                    f'write {parameter}={{"*": "{name}"}}.'
                )
        require_known(parameter, self.columns, known)


def _read_signals(parameter: str, column: Hashable, given: Any) -> frozenset[str]:
    names = list(given) if pd.api.types.is_list_like(given) else [given]
    for name in names:
        if not isinstance(name, str) or name not in (EVERY, *SIGNAL_NAMES):
            near = difflib.get_close_matches(str(name).lower(), SIGNAL_NAMES, n=1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise ValueError(
                f"{parameter} names the signal {name!r}, and there is none.{hint} The signals are "
                f'{", ".join(SIGNAL_NAMES)}, and "*" for all.'
            )
        if name in _OF_NO_COLUMN and column != EVERY:
            raise ValueError(
                f"{name!r} is a signal of the whole batch, and not of {scalars.quote(column)}. "
                f'Write {parameter}={{"*": "{name}"}}.'
            )
    return frozenset(names)
