"""Judge one batch against a feed's records, and record it."""

import time
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from .._align import Layout
from .._compare import conclude, expect
from .._constants import LEAST_SLICES
from .._history.history import History
from .._history.keys import as_batch_key
from .._reference.expected import wanted_of
from .._reference.learn import (
    fixed_axes,
    refuse_text_measurements,
    summary_of,
    without_new_measurements,
)
from .._reference.observe import observe
from .._report import messages
from .._report.storage import for_storage
from .._sources.dates import as_date
from .._sources.plan import Counts, Plan
from .._sources.source import Source
from .._summaries.batch import BatchSummary
from .._values import errors, scalars
from .._verdict.findings import Findings
from .._verdict.rule import Rule
from .entries import EMPTY, UNPLACED, Entry, arrival_text, short
from .feed import Feed
from .folder import END
from .placing import identify, replaced_by
from .records import FAILED, LEARNING, PASSED, Record, Verdict
from .series import series_of


class Check:
    """One batch, which is read once and judged as this is made."""

    def __init__(self, feed: Feed, source: Source, key: Any, rule: Rule) -> None:
        self._feed, self._settings = feed, feed.settings
        self._rule = feed.settings.rule.with_options(rule)
        self._given = None if key is None else as_batch_key(key)
        self._folder = feed.open()

        # Which batch this is shows only in its rows, so they are read as the latest were.
        latest = self._latest()
        self._settings.require_known(self._rule, source, latest)
        self._source = self._settings.weighed(source)
        self._counts = self._count(self._settings.history(latest))
        tally = self._counts.tallies.get(())
        self._identity = identify(self._settings.over, self._given, tally, latest, self._folder)
        self._summary = self._summarise()
        self._entry, self._twins = self._find_place()
        self._accepted = self._accepted_twins()

        self._history = self._earlier() or self._itself()
        findings = self._judge(self._history)
        if not findings.passed:
            findings = self._with_earlier_months(findings)
        self.findings = self._titled(findings)

    def _latest(self) -> list[Record]:
        """Never the file that it replaces, which may be damaged."""
        if self._given is None:
            return self._feed.window(self._folder, END)
        near = Entry.of(self._given, as_date(self._given, None), None)

        def is_own(entry: Entry) -> bool:
            return entry.key == near.key

        window = self._feed.window(self._folder, near, is_own)
        return window or self._feed.window(self._folder, END, is_own)

    def _count(self, history: History | None) -> Counts:
        source, settings = self._source, self._settings
        names = settings.choose(dict.fromkeys(source.names or ()))
        if source.is_series and history and len(history.columns) == 1:
            names = list(history.columns)  # a Series answers to any name
        if source.names and not names and not history:
            raise ValueError("There are no columns to watch, besides the keys and those ignored.")
        blank = settings.blank_history(names)
        wanted = wanted_of(history or blank)._replace(
            columns=names,
            optional=[name for name in names if history and name not in history.columns],
            as_labels=wanted_of(blank).as_labels,
            takes_misfits=history is not None,
        )
        segments = list(history.segments) if history and history.by else []
        counts = source.count(Plan(fixed_axes(blank, None), settings.by, segments, summary=wanted))
        if history is None:
            counts.require_all()
        elif source.names and not counts.tallies and counts.rows.total():
            raise errors.missing_column(next(iter(history.columns)), source.names, "batch")
        return counts

    def _summarise(self) -> BatchSummary:
        key, date = self._identity.key, self._identity.date
        if not self._counts.tallies:
            return BatchSummary.empty(key, date)
        summary = replace(summary_of(self._counts, ()), key=key, date=date)
        return summary.only([name for name in summary.columns if name not in self._counts.errors])

    def _find_place(self) -> tuple[Entry, list[Entry]]:
        """Its file if it passes, and the others of its key."""
        identity, entry = self._identity, self._identity.entry()
        rows = short(self._summary.digest()) if len(self._summary.rows) else EMPTY
        twins = self._folder.twins(entry)
        if identity.unnamed is not None:  # an earlier run of it may have had no key=
            own = Entry.of(identity.unnamed, identity.unnamed, identity.zone)
            twins += [x for x in self._folder.twins(own) if x.rows == rows and x not in twins]
        return entry.in_place_of(twins)._replace(rows=rows if self._given is None else ""), twins

    def _accepted_twins(self) -> dict[Entry, Record]:
        found: dict[Entry, Record] = {}
        for twin in self._twins:
            with suppress(ValueError):  # a damaged file is mended by a rerun
                found |= {} if twin.has_failed else self._folder.records([twin])
        return {entry: record for entry, record in found.items() if record.summary.is_accepted}

    def _is_rerun_of(self, record: Record) -> bool:
        """Of an accepted batch. Its job failed, so it may well run once more without `key=`."""
        is_same = record.summary.digest() == self._stored(record.summary.columns).digest()
        return is_same and (self._given is not None or record.verdict.awaits_rerun)

    def _stored(self, known: Any) -> BatchSummary:
        return without_new_measurements(self._summary.for_storage(), known)

    def _earlier(self) -> History | None:
        """The batches before it. A backfill with too few of those meets the next ones too."""
        feed, entry = self._feed, self._entry
        left_out = set() if self._given is None else set(self._twins) - set(self._accepted)
        if entry.shelf == UNPLACED or self._identity.doubt:
            entry = END
        records = feed.window(self._folder, entry, left_out.__contains__)
        is_retry = any(not twin.has_failed for twin in left_out)
        if len(records) < LEAST_SLICES and not is_retry:
            records += feed.following(self._folder, entry, self._settings.keep - len(records))
        return self._settings.history(records)

    def _itself(self) -> History:
        """A first batch has only itself to meet, which still shows whether it can be watched."""
        if not len(self._summary.rows):
            raise ValueError("The Guard's first batch has no rows, so there is nothing to learn.")
        self._counts.require_all()
        blank = self._settings.blank_history(list(self._summary.columns))
        refuse_text_measurements([self._summary], blank.columns)
        return replace(blank, slices=[replace(self._summary.for_storage(), fingerprint=None)])

    def _judge(self, history: History) -> Findings:
        source, stored = (
            self._source,
            self._settings.expected(history, is_series=self._source.is_series),
        )
        ignored = self._rule.ignore.whole_columns
        _, expected, _ = expect(source, stored, None, None, ignored=ignored)
        new = [x for x in self._summary.columns if x not in history.columns and x not in ignored]
        counts = self._counts_for(list(expected.columns))
        is_rerun = any(map(self._is_rerun_of, self._accepted.values()))
        key = self._identity.key if is_rerun or not counts.tallies else self._given
        expected, observed = observe(replace(expected, new_columns=new), counts, None, key)
        arrival = observed.arrivals[()]._replace(misplaced=self._identity.doubt)
        observed = observed._replace(arrivals={(): arrival})
        layout = Layout(expected, None, counts, observed, weighed=bool(source.weighing))
        return conclude(layout, source, self._rule)

    def _counts_for(self, names: Sequence[Hashable]) -> Counts:
        """A copy, with an error for each of these columns that the batch lacks."""
        counts, source = self._counts, self._source
        failures = {name: counts.errors[name] for name in names if name in counts.errors}
        for name in names:
            if counts.tallies and name not in self._summary.columns and name not in failures:
                failures[name] = errors.missing_column(name, source.names, "data")
        columns = {x: dict(views) for x, views in counts.columns.items() if x not in counts.misfits}
        return replace(counts, columns=columns, errors=failures)

    def _with_earlier_months(self, findings: Findings) -> Findings:
        """Their verdict, if they show a habit on this day of the month in a signal that failed."""
        day = self._entry.day
        if day is None or self._identity.doubt or self._twins_are_learned_from():
            return findings
        history = self._settings.history(self._feed.earlier_months(self._folder, self._entry, day))
        if history is None:
            return findings
        longer = self._judge(history)
        monthly = longer.evidence.names(longer.evidence.table["monthly"])
        if monthly.isdisjoint(findings.evidence.names(findings.evidence.failed)):
            return findings
        self._history = history
        return longer

    def _twins_are_learned_from(self) -> bool:
        return self._given is None and any(not twin.has_failed for twin in self._twins)

    def _titled(self, findings: Findings) -> Findings:
        key = self._identity.key
        title = (
            f"{self._feed.name}, {'a batch without a key' if key is None else scalars.show(key)}"
        )
        warnings = findings.warnings and replace(findings.warnings, title=title)
        return replace(findings, title=title, warnings=warnings)

    def record(self) -> Findings:
        """Write its file. Gives the findings, with what to do about a failure."""
        self._identity.require_told(self._settings.over)
        findings, summary = self.findings, self._stored(self._history.columns)
        entry = self._entry._replace(has_failed=not findings.passed)
        is_in_doubt = self._identity.doubt or entry.rows == EMPTY  # whose date is a guess
        if entry.has_failed and is_in_doubt:
            place = Entry.unplaced(self._identity.key, self._identity.zone)
            entry = place._replace(rows=entry.rows, has_failed=True)
        replaced = replaced_by(entry, self._twins)
        # What was accepted stays so, or the batches after it would fail again.
        accepted = [self._accepted[x] for x in replaced if x in self._accepted]
        summary = replace(summary, is_accepted=bool(accepted))
        reruns = [x.verdict for x in accepted if self._is_rerun_of(x)]
        verdict = replace(reruns[0], awaits_rerun=False) if reruns else self._verdict()
        verdict = replace(verdict, written=time.time_ns())
        self._folder.write(entry, self._settings.record(verdict, summary), replaced)
        return findings if findings.passed else replace(findings, advice=self._advice())

    def _verdict(self) -> Verdict:
        findings, rows = self.findings, int(self._summary.rows.sum())
        if not findings.passed:
            verdict = FAILED
        else:
            verdict = LEARNING if len(self._history.usable) < LEAST_SLICES else PASSED
        message = "\n".join(messages.all_lines(for_storage(findings, rows)))
        against, series = series_of(findings, self._history, self._summary)
        return Verdict(self._identity.key, rows, verdict, 0, message, against, series)

    def _advice(self) -> str:
        key = self._identity.key
        if key is None or self._twins_are_learned_from():
            return ""
        if not (earlier := self._failed_before()):
            shown = (
                repr(key) if isinstance(key, str | int) else repr(scalars.show(key, short=False))
            )
            return f"If this is meant to stay, call the Guard's accept({shown})."
        first = self._folder.verdicts(earlier[-1:]).values()
        since = "".join(f", since {scalars.show(verdict.key)}" for verdict in first)
        is_last = not any(not x.has_failed for x in self._folder.after(self._entry))
        return (
            f"This makes {len(earlier) + 1:,} batches in a row that failed{since}. If the change "
            f"is meant to stay, call the Guard's accept(){'' if is_last else ' with each key'}."
        )

    def _failed_before(self) -> list[Entry]:
        """One for each key in the run of failures that this one continues, latest first."""
        last_learned = max((x.verdict.written for x in self._latest()), default=0)
        run = [x for x in reversed(self._folder.unplaced()) if x.place > arrival_text(last_learned)]
        place = END if self._identity.doubt else self._entry
        for key, twins in groupby(self._folder.before(place), lambda entry: entry.key):
            failures = [twin for twin in twins if twin.has_failed]
            if not failures and key != self._entry.key:
                break
            run += failures
        return list({x.key: x for x in run if x.has_failed and x.key != self._entry.key}.values())
