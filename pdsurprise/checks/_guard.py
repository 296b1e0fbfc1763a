"""What a check holds and does, apart from pandera: a fitted reference, a rule and their verdict."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .._compare.calls import compare
from .._compare.counting import read_over
from .._compare.keeping import keep
from .._compare.resolve import Other, choose
from .._compare.sources import InMemory
from .._reference import reader, writer
from .._reference.codec import decode, encode
from .._reference.expected import Expected
from .._report import text
from .._report.report import findings_of
from .._report.verdict import Finding, Rule
from .._values import mistakes

_FORMAT = "pdsurprise.check"
_GROUPER_FIELDS = ("key", "level", "closed", "label", "origin", "offset")
_LINES_A_COLUMN = 5
_BAD_INPUT = (KeyError, TypeError, ValueError)


@dataclass(frozen=True, slots=True)
class Guard:
    expected: Expected
    rule: Rule
    over: Any

    @classmethod
    def fit(
        cls, reference: Any, cols: Any, *, threshold: Any, alpha: Any, over: Any, **options: Any
    ) -> "Guard":
        rule, slices = Rule.of(threshold, alpha), read_over(over)
        mistakes.refuse_tables(reference)
        expected = keep(
            reference, cols, detail=False, over=[slices.name] if slices else [], **options
        )
        rule.require_known(expected)
        if isinstance(rule.threshold, Mapping):
            used = {*expected.columns, *expected.by, expected.by}
            rule = replace(rule, threshold={k: v for k, v in rule.threshold.items() if k in used})
        expected = replace(
            expected, known=list(expected.columns), series=expected.series and cols is None
        )
        return cls(expected, rule, over if slices is None or slices.calendar else slices.name)

    def failures(
        self, data: "pd.DataFrame | pd.Series[Any]", column: Hashable
    ) -> dict[Hashable, str]:
        """A message for each column that drifted or could not be measured.

        `column` names the one column of a frame that a column's check is for.
        """
        source = InMemory(data, "data")  # pandera's Series are rows, whatever they look like
        cols = None if column is None or source.is_series else [column]
        own = data.name if isinstance(data, pd.Series) else column
        try:
            return self._drifted(source, cols)
        except _BAD_INPUT as error:
            if cols or source.is_series:
                return {own: _unmeasured(error)}
            first = error

        # Find the columns at fault, so that they don't hide drift in the others.
        try:
            slices = read_over(self.over)
            keys = [*self.expected.by, *([slices.name] if slices else [])]
            names = choose(Other.of(self.expected), source, None, keys)[0]
        except _BAD_INPUT:
            return {None: _unmeasured(first)}
        broken = {}
        for name in names:
            try:
                self._only([name])._drifted(source, self._cols([name]))
            except _BAD_INPUT as error:
                broken[name] = _unmeasured(error)
        sound = [name for name in names if name not in broken]
        if not broken:
            return {None: _unmeasured(first)}
        return broken | (self._only(sound)._drifted(source, self._cols(sound)) if sound else {})

    def _only(self, names: list[Hashable]) -> "Guard":
        """The guard of some of a frame's columns, which still aren't named: dates count nulls."""
        if self.expected.series:
            return self
        columns = {name: self.expected.columns[name] for name in names}
        return replace(self, expected=replace(self.expected, columns=columns))

    def _cols(self, names: list[Hashable]) -> list[Hashable] | None:
        return names if self.expected.series else None

    def _drifted(self, source: Any, cols: list[Hashable] | None) -> dict[Hashable, str]:
        threshold: Any = self.rule.threshold
        if self.expected.series and isinstance(threshold, Mapping) and not self.expected.by:
            threshold = next(iter(threshold.values()), None)  # its one column, under any name
        report = compare(
            source, self.expected, cols, threshold=threshold, alpha=self.rule.alpha, over=self.over
        )
        findings = findings_of(report)
        by_column: dict[Hashable, list[Finding]] = {}
        for finding in findings.failures:
            by_column.setdefault(finding.column, []).append(finding)
        return {
            name: " | ".join(text.lines(findings, failed, _LINES_A_COLUMN))
            for name, failed in by_column.items()
        }

    @staticmethod
    def is_saved(reference: object) -> bool:
        form = reference.get("format") if isinstance(reference, dict) else None
        return isinstance(form, str) and form == _FORMAT

    def to_dict(self) -> dict[str, Any]:
        threshold, over = self.rule.threshold, self.over
        if isinstance(over, pd.Grouper):
            grouper: Any = over
            fields = {name: encode(getattr(grouper, name)) for name in _GROUPER_FIELDS}
            slices = {"freq": grouper.freq.freqstr, **fields}
        else:
            slices = {"key": encode(over)}
        return {
            "format": _FORMAT,
            "threshold": [[encode(name), encode(limit)] for name, limit in threshold.items()]
            if isinstance(threshold, Mapping)
            else encode(threshold),
            "alpha": self.rule.alpha,
            "over": None if over is None else slices,
            "profile": writer.write(self.expected, grids=False),
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Guard":
        try:
            threshold, over = data["threshold"], data["over"]
            if isinstance(threshold, list):
                threshold = {decode(name): decode(limit) for name, limit in threshold}
            else:
                threshold = decode(threshold)
            if over is not None:
                fields = {name: decode(value) for name, value in over.items()}
                over = pd.Grouper(**fields) if "freq" in fields else fields["key"]
            guard = cls(
                reader.read(data["profile"], for_check=True),
                Rule.of(threshold, data["alpha"]),
                over,
            )
            guard.rule.require_known(guard.expected)
        except (*_BAD_INPUT, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise ValueError(f"Can't read the schema's psi check: {cause}.") from None
        return guard


def _unmeasured(error: Exception) -> str:
    return f"Drift could not be measured. {error.args[0] if error.args else repr(error)}"
