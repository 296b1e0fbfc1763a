"""What a check holds and does, apart from pandera: a fitted reference, a rule and their verdict."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .._compare import conclude, expect, line_up
from .._format import plain, reader, writer
from .._format.codec import decode, encode
from .._options import read_batch_key, read_over, read_weighing
from .._reference.expected import Expected
from .._reference.fit import Needs
from .._report import text
from .._report.report import Report
from .._resolve import resolve
from .._sources.plan import Over
from .._sources.read import refuse_tables
from .._sources.recognise import as_rows
from .._sources.source import Rows
from .._values import errors, scalars
from .._values.errors import BAD_INPUT
from .._verdict.findings import Finding, Findings
from .._verdict.rule import Rule
from .._verdict.unmeasured import unmeasured

_FORMAT = "pdsurprise.check"
_LINES_A_COLUMN = 5
_OPTIONAL = (
    "If it may be absent, leave it out of this check, and give its Column(required=False) a check "
    "of its own."
)


@dataclass(frozen=True, slots=True)
class Guard:
    expected: Expected
    rule: Rule
    over: Over | None
    key: Any
    """The batch's, or a function that gives it."""

    @classmethod
    def fit(
        cls,
        reference: Any,
        cols: Any,
        *,
        threshold: Any,
        alpha: Any,
        over: Any,
        key: Any,
        counts: Any,
        weights: Any,
        **options: Any,
    ) -> "Guard":
        if isinstance(counts, pd.Series) or isinstance(weights, pd.Series):
            raise TypeError(
                "In a check, counts= and weights= name a column of the validated frame."
            )
        options["weighing"] = read_weighing(counts, weights)
        rule, slices = Rule.of(threshold, alpha), read_over(over)
        refuse_tables(reference)
        expected = resolve(
            reference,
            None,
            cols,
            needs=Needs(views=True, private=True),
            over=slices,
            **options,
        )
        rule.require_known(expected)
        if isinstance(rule.threshold, Mapping):
            used = {*expected.columns, *expected.by, expected.by}
            rule = replace(rule, threshold={k: v for k, v in rule.threshold.items() if k in used})
        expected = replace(
            expected, known=list(expected.columns), series=expected.series and cols is None
        )
        # A function's key comes later, but whether a key is allowed here is known now.
        checked = read_batch_key("a key" if callable(key) else key, expected, slices)
        return cls(expected.only_its_columns(), rule, slices, key if callable(key) else checked)

    def failures(self, data: Any, column: Hashable) -> tuple[dict[Hashable, str], Report | None]:
        """A message for each column that drifted or could not be measured, and any Report.

        `column` names the one column of a frame that a column's check is for.
        """
        rows = as_rows(data, "data")  # pandera's Series are rows, whatever they look like
        if rows is None:
            raise TypeError(f"A psi check can't read a {type(data).__name__}.")
        source = rows.at_hand()
        own = source.names[0] if source.is_series else column
        try:
            if own is not None and not self.expected.series and own not in self.expected.columns:
                raise KeyError(
                    f"The check's reference has no column {scalars.quote(own)}. "
                    f"{errors.suggest(own, self.expected.columns)} If the column was renamed, make "
                    "the check from its Series, which serves any name: psi(frame[old_name])."
                )
            findings = self._judge(source, None if column is None or source.is_series else [column])
        except BAD_INPUT as error:
            return {own: unmeasured(error)}, None
        by_column: dict[Hashable, list[Finding]] = {}
        for finding in text.in_order(findings):
            name = own if finding.of_batch and finding.column is None else finding.column
            by_column.setdefault(name, []).append(finding)
        messages = {
            name: " | ".join(text.lines(findings, found, _LINES_A_COLUMN))
            for name, found in by_column.items()
        }
        return messages, Report(findings)

    def _judge(self, source: Rows, cols: list[Hashable] | None) -> Findings:
        rule = self.rule
        if self.expected.series and isinstance(rule.threshold, Mapping) and not self.expected.by:
            # Its one column, under any name.
            rule = replace(rule, threshold=next(iter(rule.threshold.values()), None))
        weighed, expected, over = expect(source, self.expected, cols, self.over)
        key = read_batch_key(self.key() if callable(self.key) else self.key, expected, over)
        layout = line_up(weighed, expected, over, views=True, key=key)
        for name, error in layout.counts.errors.items():
            if isinstance(error, KeyError):
                layout.counts.errors[name] = KeyError(f"{error.args[0]} {_OPTIONAL}")
        return conclude(layout, weighed, rule)

    def is_same(self, other: "Guard") -> bool:
        if self is other or self.key != other.key:
            return self is other
        return replace(self, key=None).to_dict() == replace(other, key=None).to_dict()

    @staticmethod
    def is_saved(reference: object) -> bool:
        form = reference.get("format") if isinstance(reference, dict) else None
        return isinstance(form, str) and form == _FORMAT

    def to_dict(self) -> dict[str, Any]:
        threshold = self.rule.threshold
        if callable(self.key):
            raise TypeError(
                "A check whose key= is a function can't be saved as YAML or JSON. Give the key "
                "itself, or leave it out."
            )
        return {
            "format": _FORMAT,
            "threshold": [[encode(name), encode(limit)] for name, limit in threshold.items()]
            if isinstance(threshold, Mapping)
            else encode(threshold),
            "alpha": self.rule.alpha,
            "over": writer.write_over(self.over),
            "key": encode(self.key),
            "profile": writer.write(self.expected, grids=False),
        }

    @classmethod
    def from_dict(cls, data: Any) -> "Guard":
        try:
            threshold, over = data["threshold"], plain.read_over(data["over"])
            if isinstance(threshold, list):
                threshold = {decode(name): decode(limit) for name, limit in threshold}
            else:
                threshold = decode(threshold)
            expected = reader.read(data["profile"], for_check=True)
            key = read_batch_key(decode(data.get("key")), expected, over)
            guard = cls(expected, Rule.of(threshold, data["alpha"]), over, key)
            guard.rule.require_known(guard.expected)
        except (*BAD_INPUT, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise ValueError(f"Can't read the schema's psi check: {cause}.") from None
        return guard
