"""What a check holds and does, apart from pandera: a fitted reference, a rule and their verdict."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .._align import Layout
from .._compare import expect
from .._core.errors import BAD_INPUT
from .._expected import Expected
from .._format import reader, writer
from .._format.codec import decode, encode
from .._frames.read import refuse_tables
from .._frames.sources import Frame
from .._options import read_over
from .._report import text
from .._resolve import resolve
from .._verdict import Finding, Findings, Rule, judge, unmeasured

_FORMAT = "pdsurprise.check"
_GROUPER_FIELDS = ("key", "level", "closed", "label", "origin", "offset")
_LINES_A_COLUMN = 5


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
        refuse_tables(reference)
        expected = resolve(
            reference, None, cols, private=True, over=[slices.name] if slices else [], **options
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
        source = Frame(data, "data")  # pandera's Series are rows, whatever they look like
        try:
            findings = self._judge(source, None if column is None or source.is_series else [column])
        except BAD_INPUT as error:
            return {source.names[0] if source.is_series else column: unmeasured(error)}
        by_column: dict[Hashable, list[Finding]] = {}
        for finding in findings.failures:
            by_column.setdefault(finding.column, []).append(finding)
        return {
            name: " | ".join(text.lines(findings, failed, _LINES_A_COLUMN))
            for name, failed in by_column.items()
        }

    def _judge(self, source: Frame, cols: list[Hashable] | None) -> Findings:
        rule = self.rule
        if self.expected.series and isinstance(rule.threshold, Mapping) and not self.expected.by:
            # Its one column, under any name.
            rule = replace(rule, threshold=next(iter(rule.threshold.values()), None))
        _, expected, over = expect(source, self.expected, cols, self.over)
        return judge(Layout(expected, over, source.count(expected.plan(over))), rule)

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
    def from_dict(cls, data: Any) -> "Guard":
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
        except (*BAD_INPUT, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise ValueError(f"Can't read the schema's psi check: {cause}.") from None
        return guard
