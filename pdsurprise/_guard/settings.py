"""A Guard's options, and the history that they make of its records."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .._bins.binning import Spec
from .._constants import KEPT_SLICES
from .._format import plain, writer
from .._format.codec import decode, encode
from .._history.history import History
from .._options import (
    read_by,
    read_cols,
    read_over,
    read_spec,
    read_watch,
    read_weighing,
    require_known,
)
from .._reference.derive import derive
from .._reference.expected import REPEATS, WATCHES, Expected
from .._reference.learn import read_keep
from .._sources.dates import as_date
from .._sources.plan import NO_KEY, Slicing
from .._sources.source import Source
from .._sources.weights import Weighing
from .._summaries.batch import BatchSummary
from .._values import errors, scalars
from .._verdict.rule import Rule
from .records import Record, Verdict


@dataclass(frozen=True, slots=True)
class Settings:
    over: Slicing
    cols: Sequence[Hashable] | None
    bins: Spec | Mapping[Hashable, Spec]
    by: tuple[Hashable, ...]
    watch: tuple[str, ...]
    weighing: Weighing | None
    keep: int
    rule: Rule

    @classmethod
    def of(
        cls,
        rule: Rule,
        *,
        over: Any,
        cols: Any,
        bins: Any,
        by: Any,
        watch: Any,
        counts: Any,
        keep: Any,
    ) -> "Settings":
        if isinstance(counts, pd.Series):
            raise TypeError("In a Guard, counts= names a column of each batch.")
        weighing = read_weighing(counts, None)
        watched = read_watch(watch, history=True)
        if watched is None:
            watched = tuple(name for name in WATCHES if name != REPEATS or not weighing)
        elif weighing and REPEATS in watched:
            raise ValueError(
                "watch='repeats' needs the rows themselves, and counts= has merged them."
            )
        if isinstance(bins, Mapping):
            bins = {name: read_spec(spec) for name, spec in bins.items()}
        else:
            bins = read_spec(bins)
        keep = KEPT_SLICES if keep is None else read_keep(keep)
        slices = read_over(over) or NO_KEY
        return cls(slices, read_cols(cols), bins, read_by(by), watched, weighing, keep, rule)

    def to_dict(self) -> dict[str, Any]:
        bins = self.bins
        return {
            **self.rule.to_dict(),
            "over": writer.write_over(self.over),
            "cols": self.cols and [encode(name) for name in self.cols],
            "bins": None if isinstance(bins, Mapping) else writer.write_spec(bins),
            "bins_by_column": [[encode(x), writer.write_spec(self.spec(x))] for x in self._binned],
            "by": [encode(name) for name in self.by],
            "watch": list(self.watch),
            "counts": self.weighing and [encode(self.weighing.name)],
            "keep": self.keep,
        }

    @classmethod
    def from_dict(cls, data: Any) -> "Settings":
        by_column = {decode(name): plain.read_spec(x) for name, x in data["bins_by_column"]}
        return cls(
            plain.read_over(data["over"]) or NO_KEY,
            read_cols(data["cols"] and [*map(decode, data["cols"])]),
            by_column or plain.read_spec(data["bins"]),
            plain.read_by(data),
            read_watch(data["watch"], history=True) or (),
            data["counts"] and Weighing(decode(data["counts"][0]), counts=True),
            read_keep(data["keep"]),
            Rule.from_dict(data),
        )

    def spec(self, name: Hashable) -> Spec:
        return self.bins.get(name) if isinstance(self.bins, Mapping) else self.bins

    @property
    def _binned(self) -> list[Hashable]:
        return list(self.bins) if isinstance(self.bins, Mapping) else []

    @property
    def named(self) -> list[Hashable]:
        """The columns that any option names."""
        rule = self.rule
        names = [*(self.cols or ()), *self._binned, *rule.by_column]
        return list(dict.fromkeys([*names, *rule.ignore.columns, *rule.warn.columns]))

    def choose(self, names: Collection[Hashable]) -> list[Hashable]:
        """Those of these columns that are watched."""
        left_out = set(self.rule.ignore.whole_columns)
        if self.cols is not None:
            return [name for name in self.cols if name in names and name not in left_out]
        left_out |= set(self.by)
        left_out |= {x.name for x in (self.over, self.weighing) if x and x.name is not None}
        return [name for name in names if name not in left_out]

    def require_known(self, rule: Rule, source: Source, records: Sequence[Record]) -> None:
        """Refuse the name of a column that neither this batch nor the latest ones knew."""
        if not source.names:
            return
        earlier = (name for record in records for name in (*record.bins, *record.named))
        known = list(dict.fromkeys([*source.names, *earlier]))
        require_known("cols", self.cols or (), known)
        require_known("bins", self._binned, known)
        keys = [] if self.over.name is None else [self.over.name]
        rule.require_known(Expected({}, self.by, known=[*known, *keys]))

    def weighed(self, source: Source) -> Source:
        if self.weighing is None or not source.names:
            return source
        if (weighed := source.weighed(self.weighing)).weighing is None:
            hint = errors.suggest(self.weighing.name, source.names)
            raise KeyError(f"The batch has no column for {self.weighing.argument}. {hint}")
        return weighed

    def record(self, verdict: Verdict, summary: BatchSummary) -> Record:
        bins = {name: self.spec(name) for name in summary.columns}
        return Record(verdict, summary, self.by, self.weighing, bins, self.named)

    def require_like(self, record: Record, folder: str) -> None:
        options = {
            "by": (list(record.by) or None, list(self.by) or None),
            "counts": tuple(x and x.name for x in (record.weighing, self.weighing)),
        }
        for option, (theirs, ours) in options.items():
            if theirs != ours:
                raise ValueError(
                    f"The Guard's folder {folder} was made with {option}={theirs!r}; got "
                    f"{option}={ours!r}. Its batches can't be counted anew without their rows. Use "
                    f"the same {option}=, or another folder, which learn() can fill from old rows."
                )

    def blank_history(self, names: Sequence[Hashable]) -> History:
        dates_by_value = names if self.cols else [x for x in names if x in self._binned]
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

    def history(self, records: Sequence[Record]) -> History | None:
        """None if they have no rows, or no column that is watched."""
        batches = [record.summary for record in records if len(record.summary.rows)]
        held = [name for batch in batches for name, column in batch.columns.items() if column]
        held += batches[-1].columns if batches else ()
        every = dict.fromkeys(name for batch in batches for name in batch.columns)
        is_held = set(held).__contains__
        if not (names := self.choose(dict.fromkeys(filter(is_held, every)))):
            return None
        zone = scalars.zone_of(record.summary.date for record in records)
        watched = set(names)
        slices = [self._as_now(record, watched, zone) for record in records]
        history = replace(
            self.blank_history(names), slices=slices, keep=max(self.keep, len(slices))
        )
        return history.within_limits()

    def _as_now(
        self, record: Record, names: Collection[Hashable], zone: str | None
    ) -> BatchSummary:
        """A batch that may have been summarised under other options."""
        summary = record.summary
        if len(self.choose(summary.columns)) < len(summary.columns):
            summary = replace(summary, repeats=None)  # with fewer columns, more rows repeat
        binned = {x: y for x, y in summary.binned.items() if record.bins[x] == self.spec(x)}
        if len(binned) < len(summary.binned):
            summary = replace(summary, binned=binned)
        if summary.date is not None and (summary.date.tz or zone):
            summary = replace(summary, date=as_date(summary.date, zone))
        return summary.only(names)

    def expected(self, history: History, *, is_series: bool = False) -> Expected:
        settings = Expected(
            {},
            series=is_series and len(history.columns) == 1,
            watch=self.watch,
            weighing=self.weighing,
            weighed=self.weighing is not None,
        )
        return derive(history, settings)
