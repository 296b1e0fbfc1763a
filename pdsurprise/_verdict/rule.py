"""What the user asks of the verdict."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .._format.codec import decode, encode
from .._options import is_real, require_known
from .._reference.expected import Expected
from .._values.errors import refusal
from .selection import SIGNAL_NAMES, Selection


@dataclass(frozen=True, slots=True)
class Rule:
    """The user's `threshold`, `alpha`, `ignore` and `warn`."""

    threshold: float | Mapping[Hashable, float | None] | None = None
    alpha: float | None = None
    ignore: Selection = field(default_factory=Selection)
    warn: Selection = field(default_factory=Selection)

    @classmethod
    def of(cls, threshold: Any, alpha: Any, ignore: Any, warn: Any) -> "Rule":
        if alpha is not None and not (is_real(alpha) and 0 < float(alpha) < 1):
            raise refusal("alpha", "a number between 0 and 1, or None", alpha)
        if isinstance(threshold, Mapping):
            threshold = {name: _read_threshold(limit) for name, limit in threshold.items()}
        else:
            threshold = _read_threshold(threshold)
        level = None if alpha is None else float(alpha)
        return cls(threshold, level, Selection.of("ignore", ignore), Selection.of("warn", warn))

    def to_dict(self) -> dict[str, Any]:
        """As a saved schema holds it."""
        data: dict[str, Any] = {"threshold": None, "alpha": self.alpha}
        if isinstance(self.threshold, Mapping):
            data["threshold"] = [[encode(x), encode(limit)] for x, limit in self.threshold.items()]
        else:
            data["threshold"] = encode(self.threshold)
        selections = {"ignore": self.ignore, "warn": self.warn}
        return data | {name: _write_selection(x) for name, x in selections.items() if x}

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
        return Rule(
            self.threshold if other.threshold is None else other.threshold,
            other.alpha or self.alpha,
            self.ignore | other.ignore,
            self.warn | other.warn,
        )

    @property
    def by_column(self) -> Mapping[Hashable, float | None]:
        """The thresholds, if they were given so."""
        return self.threshold if isinstance(self.threshold, Mapping) else {}

    def require_known(self, expected: Expected, in_data: Collection[Hashable] = ()) -> None:
        known = [*expected.known, *expected.by]
        for name in self.by_column:
            if name in SIGNAL_NAMES and name not in known:
                raise ValueError(
                    f"threshold is a PSI for each column, and {name!r} is a signal, which takes "
                    f'none. To mute it, use ignore={{"*": "{name}"}} or warn={{"*": "{name}"}}.'
                )
        require_known("threshold", self.by_column, [*known, *[expected.by] * bool(expected.by)])
        if history := expected.history:
            known += [history.over.name, *history.ignored]
        self.ignore.require_known("ignore", [*known, *in_data])
        self.warn.require_known("warn", [*known, *in_data])

    def leaves_out_nulls(self, column: Hashable) -> bool:
        """Of the PSI, which they would else fail in their own signal's place."""
        is_warned = self.warn.covers([column], "nulls") and not self.warn.covers([column], "psi")
        return is_warned or self.ignore.covers([column], "nulls")

    def given(self, *names: Hashable) -> float | None:
        """The user's threshold for the first of these names that has one."""
        if not isinstance(self.threshold, Mapping):
            return self.threshold
        return next((x for name in names if (x := self.threshold.get(name)) is not None), None)


def _read_threshold(threshold: Any) -> float | None:
    if threshold is not None and not (is_real(threshold) and float(threshold) >= 0):
        raise refusal(
            "threshold", "a number from 0 up, a dict of these by column, or None", threshold
        )
    return None if threshold is None else float(threshold)


def _write_selection(selection: Selection) -> list[Any]:
    return [[encode(name), sorted(signals)] for name, signals in selection.signals.items()]


def _by_column(pairs: Any) -> dict[Hashable, Any]:
    return {decode(name): value for name, value in pairs}
