"""What a check of a fixed reference holds and does, apart from pandera."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .._compare import expect, explained, line_up
from .._format import plain, reader, writer
from .._format.codec import decode
from .._options import read_batch_key, read_over, read_weighing
from .._reference.expected import Expected
from .._reference.fit import FitOptions
from .._resolve import resolve
from .._sources.plan import Slicing
from .._sources.read import refuse_tables
from .._sources.source import Rows
from .._values import errors, scalars
from .._verdict.findings import Findings
from .._verdict.judge import judge
from .._verdict.rule import Rule, Selection
from . import _calls

_OPTIONAL = (
    "If it may be absent, leave it out of this check, and give its Column(required=False) a check "
    "of its own."
)


@dataclass(frozen=True, slots=True, eq=False)
class StoredReference:
    expected: Expected
    rule: Rule
    over: Slicing | None

    @classmethod
    def fit(
        cls,
        reference: Any,
        cols: Any,
        rule: Rule,
        *,
        over: Any,
        key: Any,
        counts: Any,
        weights: Any,
        **options: Any,
    ) -> "StoredReference":
        if isinstance(counts, pd.Series) or isinstance(weights, pd.Series):
            raise TypeError(
                "In a check, counts= and weights= name a column of the validated frame."
            )
        slices = read_over(over)
        refuse_tables(reference)
        expected = resolve(
            reference,
            None,
            cols,
            fit_options=FitOptions(for_verdict=True, private=True),
            over=slices,
            weighing=read_weighing(counts, weights),
            ignored=rule.ignore.whole_columns,
            **options,
        )
        rule.require_known(expected)
        used = {*expected.columns, *expected.by, expected.by}
        rule = replace(rule, by_column={k: v for k, v in rule.by_column.items() if k in used})
        expected = replace(
            expected, known=list(expected.columns), series=expected.series and cols is None
        )
        # A function's key comes later, but whether a key is allowed here is known now.
        read_batch_key("a key" if callable(key) else key, expected, slices)
        return cls(expected.only_its_columns(), rule, slices)

    def judge(self, source: Rows, column: Hashable, key: Any) -> Findings:
        """`column` names the one column that a column's check is for."""
        _refuse_parts()
        if column is not None and not self.expected.series and column not in self.expected.columns:
            raise KeyError(
                f"The check's reference has no column {scalars.quote(column)}. "
                f"{errors.suggest(column, self.expected.columns)} If the column was renamed, make "
                "the check from its Series, which serves any name: psi(frame[old_name])."
            )
        cols = None if column is None or source.is_series else [column]
        weighed, expected, over = expect(
            source, self.expected, cols, self.over, ignored=self.rule.ignore.whole_columns
        )
        layout = line_up(weighed, expected, over, for_verdict=True, key=key)
        for name, error in layout.counts.errors.items():
            if isinstance(error, KeyError):
                layout.counts.errors[name] = KeyError(f"{error.args[0]} {_OPTIONAL}")
        findings = judge(layout, self._rule_for(list(expected.columns)))
        return explained(findings, layout, weighed)

    def _rule_for(self, names: list[Hashable]) -> Rule:
        """What is said of a Series holds for it under any name."""
        rule = self.rule
        if not self.expected.series:
            return rule
        (own,) = self.expected.columns

        def renamed(selection: Selection) -> Selection:
            return selection | Selection(
                dict.fromkeys(names, selection.signals.get(own, frozenset()))
            )

        if rule.by_column and not self.expected.by:
            rule = replace(rule, threshold=next(iter(rule.by_column.values())), by_column={})
        return replace(rule, ignore=renamed(rule.ignore), warn=renamed(rule.warn))

    def identity(self) -> dict[str, Any]:
        return self.to_dict()

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.rule.to_dict(),
            "over": writer.write_over(self.over),
            "profile": writer.write(self.expected, grids=False),
        }

    @classmethod
    def from_dict(cls, data: Any) -> "StoredReference":
        rule, over = Rule.from_dict(data), plain.read_over(data["over"])
        expected = reader.read(data["profile"], for_check=True)
        Rule(by_column=rule.by_column).require_known(expected)
        read_batch_key(decode(data.get("key")), expected, over)
        return cls(expected, rule, over)


def _refuse_parts() -> None:
    """Those whose shares may say nothing of the whole frame's."""
    if _calls.is_dask_partition():
        raise TypeError(
            "pandera validates each partition of a Dask frame alone, which says little of the "
            "whole. Import pdsurprise.dask and call ddf.surprise.check(reference), which reads "
            "them all."
        )
    if _calls.is_subsample_skewed():
        raise TypeError(
            "Under head=, tail= or sample=, pandera drops rows that repeat (in pandas, rows whose "
            "index repeats), which changes the shares. Validate without them, or slice the frame "
            "yourself."
        )
