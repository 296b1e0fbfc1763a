"""Decide which comparisons pass."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._arrays.kernels import Array
from .._arrays.measures import Scores
from .._bins.labels import LabelBins
from .._reference.expected import Expected
from .._reference.options import is_real, refusal, require_known
from .._reference.sample import Pair
from .._values.groups import Key

DEFAULT_THRESHOLD = 0.25
DEFAULT_ALPHA = 0.001
ALL = "(all)"
"""In a key, every segment together."""


class Cell(NamedTuple):
    """One column in one group: a pair of counts or, without one, the verdict and its reason."""

    key: Key
    column: Hashable
    pair: Pair | None
    rows: float = math.nan
    reference_rows: float = math.nan
    passed: bool = False
    note: str = ""
    nulls_only: bool = False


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

    def of_column(self, name: Hashable) -> tuple[float, bool]:
        """The column's threshold, and whether a PSI above it must also be beyond chance."""
        given = self.threshold.get(name) if isinstance(self.threshold, Mapping) else self.threshold
        return (DEFAULT_THRESHOLD, True) if given is None else (given, self.alpha is not None)


def _read_threshold(threshold: Any) -> float | None:
    if threshold is not None and not (is_real(threshold) and float(threshold) >= 0):
        raise refusal(
            "threshold", "a number from 0 up, a dict of these by column, or None", threshold
        )
    return None if threshold is None else float(threshold)


class Finding(NamedTuple):
    """A cell, measured and judged."""

    key: Key
    column: Hashable
    psi: float
    threshold: float
    p_value: float
    passed: bool
    kl: float
    js: float
    rows: float
    reference_rows: float
    note: str
    pair: Pair | None = None
    place: int = -1
    """The pair's place in the scores."""


@dataclass(frozen=True, slots=True)
class Findings:
    """Everything a report shows."""

    worst_first: list[Finding]
    levels: Sequence[Hashable]
    """The names of the keys."""
    scores: Scores
    keys: Sequence[Key]
    """The groups, in their natural order."""
    sliced: bool = False
    """Whether the last key is that of `over`."""

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.worst_first if not finding.passed]

    def shares(self, finding: Finding) -> tuple[Array, Array, Array]:
        return self.scores.shares(finding.place)


def score(pairs: Sequence[Pair]) -> Scores:
    return Scores([pair.observed for pair in pairs], [pair.reference for pair in pairs])


def judge(
    cells: Sequence[Cell], levels: Sequence[Hashable], rule: Rule, *, sliced: bool
) -> Findings:
    pairs = [cell.pair for cell in cells if cell.pair]
    scores = score(pairs)
    tests = score([pair.test or pair for pair in pairs]) if any(p.test for p in pairs) else scores
    measures = (scores.psi(), tests.p_value(), scores.kl(), scores.js())
    measured = enumerate(zip(*(values.tolist() for values in measures), strict=True))
    level = (rule.alpha or DEFAULT_ALPHA) / max(len(pairs), 1)

    findings, nan = [], math.nan
    for key, column, pair, rows, theirs, passed, note, nulls_only in cells:
        threshold, guarded = rule.of_column(column)
        if pair is None:
            findings.append(
                Finding(key, column, nan, threshold, nan, passed, nan, nan, rows, theirs, note)
            )
            continue
        place, (psi, p_value, kl, js) = next(measured)
        notes = [note, "dates move on, so only the share of nulls is compared" * nulls_only]
        passed = psi <= threshold
        if not passed and p_value >= level:
            passed = guarded
            lead = "above the threshold, but let through as" if guarded else "this could be"
            notes.append(f"{lead} chance (p = {p_value:.2g})")
        elif passed and _is_blurred(pair):
            notes.append("mostly rare labels: only nulls and labels that become common are seen")
        sizes = pair.observed.rows, pair.reference.rows
        note = "; ".join(filter(None, notes))
        findings.append(
            Finding(key, column, psi, threshold, p_value, passed, kl, js, *sizes, note, pair, place)
        )

    keys = list(dict.fromkeys(cell.key for cell in cells))
    return Findings(sorted(findings, key=_badness), levels, scores, keys, sliced)


def _is_blurred(pair: Pair) -> bool:
    return isinstance(pair.bins, LabelBins) and pair.bins.rare_share(pair.reference.by_bin) > 0.9


def _badness(finding: Finding) -> tuple[bool, float]:
    """Failures first, led by those that could not even be measured; then by PSI."""
    unmeasured = math.inf if finding.passed else -math.inf
    return finding.passed, -finding.psi if finding.pair else unmeasured
