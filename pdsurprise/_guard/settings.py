"""A Guard's options, and the history that they make of its records."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._bins.binning import Spec
from .._format import plain, writer
from .._format.codec import decode, encode
from .._history.history import History, columns_held
from .._options import (
    read_cols,
    read_watch,
    require_known,
)
from .._reference.derive import derive
from .._reference.expected import Expected
from .._reference.learn import read_keep
from .._sources.dates import as_date
from .._sources.frames import Table
from .._sources.plan import NO_KEY, Slicing
from .._sources.read import refuse_tables
from .._sources.recognise import as_source
from .._sources.source import Source
from .._sources.weights import Weighing
from .._summaries.batch import BatchSummary
from .._values import errors, scalars
from .._verdict.rule import Rule
from .entries import Entry
from .records import Record, Verdict


@dataclass(frozen=True, slots=True)
class Settings:
    over: Slicing
    cols: Sequence[Hashable] | None
    bins: Spec
    bins_by_column: Mapping[Hashable, Spec]
    by: tuple[Hashable, ...]
    watch: tuple[str, ...]
    weighing: Weighing | None
    keep: int
    rule: Rule

    def to_dict(self) -> dict[str, Any]:
        by_column = [[encode(x), writer.write_spec(y)] for x, y in self.bins_by_column.items()]
        return {
            **self.rule.to_dict(),
            "over": writer.write_over(self.over),
            "cols": self.cols and [*map(encode, self.cols)],
            "bins": writer.write_spec(self.bins),
            "bins_by_column": by_column,
            "by": [*map(encode, self.by)],
            "watch": list(self.watch),
            "counts": self.weighing and [encode(self.weighing.name)],
            "keep": self.keep,
        }

    @classmethod
    def from_dict(cls, data: Any) -> "Settings":
        return cls(
            plain.read_over(data["over"]) or NO_KEY,
            read_cols(data["cols"] and [*map(decode, data["cols"])]),
            plain.read_spec(data["bins"]),
            {decode(name): plain.read_spec(x) for name, x in data["bins_by_column"]},
            plain.read_by(data),
            read_watch(data["watch"], history=True) or (),
            data["counts"] and Weighing(decode(data["counts"][0]), counts=True),
            read_keep(data["keep"]),
            Rule.from_dict(data),
        )

    def spec(self, name: Hashable) -> Spec:
        return self.bins_by_column.get(name, self.bins)

    def choose(self, names: Collection[Hashable]) -> list[Hashable]:
        """Those of these columns that are watched."""
        left_out = set(self.rule.ignore.whole_columns)
        if self.cols is not None:
            return [name for name in self.cols if name in names and name not in left_out]
        left_out |= set(self.by)
        left_out |= {x.name for x in (self.over, self.weighing) if x and x.name is not None}
        return [name for name in names if name not in left_out]

    def source(self, data: Any, rule: Rule, latest: Mapping[Entry, Record]) -> Source:
        """The rows with their counts. An option may name their columns, or the latest batches'."""
        refuse_tables(data)
        if isinstance(source := as_source(data), Table):
            raise TypeError("A Guard takes rows, and not a table {value: number}. Use counts=.")
        if not source.names:
            return source

        earlier = (name for record in latest.values() for name in (*record.bins, *record.named))
        known = list(dict.fromkeys([*source.names, *earlier]))
        require_known("cols", self.cols or (), known)
        require_known("bins", self.bins_by_column, known)
        keys = [] if self.over.name is None else [self.over.name]
        rule.require_known(Expected({}, self.by, known=[*known, *keys]))

        if self.weighing and not (source := source.weighed(self.weighing)).weighing:
            hint = errors.suggest(self.weighing.name, source.names or ())
            raise KeyError(f"The batch has no column for {self.weighing.argument}. {hint}")
        return source

    def record(
        self, verdict: Verdict, summary: BatchSummary, *, came_with_key: bool = False
    ) -> Record:
        bins, rule = {name: self.spec(name) for name in summary.columns}, self.rule
        named = [*(self.cols or ()), *self.bins_by_column, *rule.by_column]
        named = list(dict.fromkeys([*named, *rule.ignore.columns, *rule.warn.columns]))
        return Record(verdict, summary, self.by, self.weighing, bins, named, came_with_key)

    def blank_history(self, names: Sequence[Hashable]) -> History:
        dates_by_value = names if self.cols else [x for x in names if x in self.bins_by_column]
        return History(
            over=self.over,
            by=self.by,
            keep=self.keep,
            columns={name: self.spec(name) for name in names},
            slices=[],
            takes_new_columns=self.cols is None,
            new_bins=self.bins if isinstance(self.bins, int) else None,
            named=dates_by_value,
            ignored=self.rule.ignore.whole_columns,
            takes_odd_columns=True,
        )

    def history(self, window: Mapping[Entry, Record]) -> History | None:
        """None if they have no rows, or no column that is watched."""
        records = window.values()
        batches = [record.summary for record in records if len(record.summary.rows)]
        held = columns_held(batches)
        names = self.choose(dict.fromkeys(x for each in batches for x in each.columns if x in held))
        if not names:
            return None
        zone = scalars.zone_of(record.summary.date for record in records)
        watched = set(names)

        # Each batch may have been summarised under other options.
        slices = []
        for record in records:
            batch = record.summary
            is_whole = len(self.choose(batch.columns)) == len(batch.columns)
            batch = replace(
                batch,
                repeats=batch.repeats if is_whole else None,  # with fewer columns, more rows repeat
                binned={x: y for x, y in batch.binned.items() if record.bins[x] == self.spec(x)},
                date=as_date(batch.date, zone),
            )
            slices.append(batch.only(watched))
        history = replace(
            self.blank_history(names), slices=slices, keep=max(self.keep, len(slices))
        )
        return history.within_limits()

    def expected(self, history: History, *, is_series: bool = False) -> Expected:
        settings = Expected(
            {},
            series=is_series and len(history.columns) == 1,
            watch=self.watch,
            weighing=self.weighing,
            weighed=self.weighing is not None,
        )
        return derive(history, settings)
