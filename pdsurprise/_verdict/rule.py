"""What the user asks of the verdict: `threshold`, `alpha`, `ignore` and `warn`."""

import difflib
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .._format.codec import decode, encode
from .._options import is_one_name, is_real, require_known
from .._reference.expected import Expected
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


@dataclass(frozen=True, slots=True)
class Rule:
    """The user's `threshold`, `alpha`, `ignore` and `warn`."""

    threshold: float | None = None
    by_column: Mapping[Hashable, float | None] = field(default_factory=dict)
    """The thresholds, if they were given so."""
    alpha: float | None = None
    ignore: Selection = field(default_factory=Selection)
    warn: Selection = field(default_factory=Selection)

    @classmethod
    def of(cls, threshold: Any, alpha: Any, ignore: Any, warn: Any) -> "Rule":
        if alpha is not None and not (is_real(alpha) and 0 < float(alpha) < 1):
            raise refusal("alpha", "a number between 0 and 1, or None", alpha)
        by_column = threshold if isinstance(threshold, Mapping) else {}
        return cls(
            None if threshold is by_column else _read_threshold(threshold),
            {name: _read_threshold(limit) for name, limit in by_column.items()},
            None if alpha is None else float(alpha),
            Selection.of("ignore", ignore),
            Selection.of("warn", warn),
        )

    def to_dict(self) -> dict[str, Any]:
        """As a saved schema holds it."""
        by_column = [[encode(name), encode(limit)] for name, limit in self.by_column.items()]
        data = {"threshold": by_column or encode(self.threshold), "alpha": self.alpha}
        for parameter, selection in (("ignore", self.ignore), ("warn", self.warn)):
            if signals := selection.signals:
                data[parameter] = [[encode(name), sorted(x)] for name, x in signals.items()]
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Rule":
        if isinstance(threshold := data["threshold"], list):
            threshold = {name: decode(limit) for name, limit in _by_column(threshold).items()}
        else:
            threshold = decode(threshold)
        ignore, warn = (_by_column(data.get(name, [])) for name in ("ignore", "warn"))
        return cls.of(threshold, data["alpha"], ignore, warn)

    def with_options(self, other: "Rule") -> "Rule":
        """Those of one call. Its threshold and its alpha take the place of these."""
        limits = other if other.threshold is not None or other.by_column else self
        return Rule(
            limits.threshold,
            limits.by_column,
            other.alpha or self.alpha,
            self.ignore | other.ignore,
            self.warn | other.warn,
        )

    def require_known(self, expected: Expected, in_data: Collection[Hashable] = ()) -> None:
        measured = [*expected.known, *expected.by]
        history = expected.history
        others = [history.over.name, *history.ignored] if history else []
        every = [*measured, *others, *in_data]
        for parameter, names, known in (
            ("threshold", list(self.by_column), measured + [expected.by] * bool(expected.by)),
            ("ignore", self.ignore.columns, every),
            ("warn", self.warn.columns, every),
        ):
            for name in names:
                if name in SIGNAL_NAMES and name not in known:
                    muting = "ignore" if parameter == "threshold" else parameter
                    raise ValueError(
                        f"{parameter} names columns, and {name!r} is a signal. To mute it, write "
                        f'{muting}={{"*": "{name}"}}.'
                    )
            require_known(parameter, names, known)

    def leaves_out_nulls(self, column: Hashable) -> bool:
        """Of the PSI, which they would else fail in their own signal's place."""
        is_warned = self.warn.covers([column], "nulls") and not self.warn.covers([column], "psi")
        return is_warned or self.ignore.covers([column], "nulls")

    def given(self, *names: Hashable) -> float | None:
        """The user's threshold for the first of these names that has one."""
        own = (x for x in map(self.by_column.get, names) if x is not None)
        return next(own, self.threshold)


def _read_threshold(threshold: Any) -> float | None:
    if threshold is not None and not (is_real(threshold) and float(threshold) >= 0):
        raise refusal(
            "threshold", "a number from 0 up, a dict of these by column, or None", threshold
        )
    return None if threshold is None else float(threshold)


def _by_column(pairs: Any) -> dict[Hashable, Any]:
    return {decode(name): value for name, value in pairs}
