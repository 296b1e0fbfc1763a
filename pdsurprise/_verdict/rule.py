"""What the user asks of the verdict."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from .._options import is_real, require_known
from .._reference.expected import Expected
from .._values.errors import refusal


@dataclass(frozen=True, slots=True)
class Rule:
    """The user's `threshold` and `alpha`."""

    threshold: float | Mapping[Hashable, float | None] | None
    alpha: float | None

    @classmethod
    def of(cls, threshold: Any, alpha: Any) -> "Rule":
        if alpha is not None and not (is_real(alpha) and 0 < float(alpha) < 1):
            raise refusal("alpha", "a number between 0 and 1, or None", alpha)
        level = None if alpha is None else float(alpha)
        if isinstance(threshold, Mapping):
            return cls({name: _read_threshold(limit) for name, limit in threshold.items()}, level)
        return cls(_read_threshold(threshold), level)

    def require_known(self, expected: Expected) -> None:
        if isinstance(self.threshold, Mapping):
            require_known("threshold", self.threshold, [*expected.known, *expected.by, expected.by])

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
