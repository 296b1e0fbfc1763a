"""One check by a Guard: read the batch, judge it against those before it, and write its file."""

from collections.abc import Hashable
from copy import copy
from dataclasses import replace
from itertools import groupby
from typing import Any

from .._align import Layout
from .._compare import explained
from .._constants import LEAST_SLICES
from .._history.history import History
from .._history.keys import as_batch_key
from .._reference.derive import with_older
from .._reference.expected import REPEATS, Expected, wanted_of
from .._reference.learn import fixed_axes, summary_of, text_measurements
from .._reference.observe import observe
from .._report import messages
from .._resolve import Other, choose, without_ignored
from .._sources.dates import as_date
from .._sources.plan import Counts, Plan
from .._summaries.batch import BatchSummary
from .._values import errors, scalars
from .._verdict.findings import Findings
from .._verdict.judge import judge
from .._verdict.rule import Rule
from .entries import DIGEST_LENGTH, EMPTY, UNPLACED, Entry, arrival_text, key_text
from .feed import Feed
from .folder import END, Folder, Records
from .placing import identify, replaced_by
from .records import FAILED, GROSSLY, LEARNING, PASSED, Verdict
from .series import series_of

_ONE_OFF = "A one-off needs nothing from you."
_UNWORDED = "The job ended before this failure was put into words. Check the batch again."


class Check:
    """A batch and its verdict. Nothing is written until `record` is called."""

    def __init__(self, feed: Feed, data: Any, key: Any, rule: Rule) -> None:
        """`rule` holds the options of this one call."""
        self.settings = settings = feed.settings
        self.folder = folder = Folder(feed)
        self.rule = settings.rule.with_options(rule)
        self.given_key = key = None if key is None else as_batch_key(key)

        # Which batch this is may show only in its rows, so they are read as the latest were.
        self.latest = latest = self._latest()
        self.source = settings.source(data, self.rule, latest)
        self.counts = counts = self._count(settings.history(latest))
        tally = counts.tallies.get(())
        self.has_key_column = bool(tally and tally.has_key)
        self.identity = identity = identify(settings.over, key, tally, latest, folder)

        summary = summary_of(counts, ()) if tally else BatchSummary.empty(None, None)
        self.summary = replace(summary, key=identity.key, date=identity.date)
        self.stored = self.summary.for_storage()

        # Its file, if it passes, and the files that its key has already.
        digest = self.summary.digest()[:DIGEST_LENGTH] if len(summary.rows) else EMPTY
        entry = folder.entry_of(identity.key, identity.date, identity.zone)
        self.entry = entry._replace(digest=digest if key is None else "")
        self.same_key = same_key = folder.of_same_key(entry)
        if identity.own_date is not None:  # an earlier run of these rows may have had no key=
            own = folder.entry_of(identity.own_date, identity.own_date, identity.zone)
            of_date = folder.of_same_key(own)
            same_key += [x for x in of_date if x.digest == digest and x not in same_key]
        self.learned = folder.sound_records(x for x in same_key if not x.has_failed)
        self.accepted = [at for at, x in self.learned.items() if x.summary.is_accepted]

        # An accepted batch's job failed, so that may well run once more without `key=`.
        self.earlier_runs = [
            at
            for at, record in self.learned.items()
            if (key is not None or record.verdict.awaits_rerun)
            and record.summary.digest() == self.stored.digest()
        ]

        window = self._window()
        self.history = settings.history(window) or self._itself()
        self.layout = self._line_up()
        self.findings = self._judge(window)

    def _latest(self) -> Records:
        """Never a file that it replaces, which may be damaged."""
        folder, key = self.folder, self.given_key
        if key is None:
            return folder.window(END)
        near = folder.entry_of(key, as_date(key, None), None)
        own = folder.of_same_key(near)
        return folder.window(near, own) or folder.window(END, own)

    def _count(self, history: History | None) -> Counts:
        source, settings = self.source, self.settings
        names = settings.choose(dict.fromkeys(source.names or ()))
        if source.is_series and history and len(history.columns) == 1:
            names = list(history.columns)  # a Series answers to any name
        if source.names and not names and not history:
            raise ValueError("There are no columns to watch, besides the keys and those ignored.")

        blank = settings.blank_history(names)
        wanted = wanted_of(history or blank)._replace(
            columns=names,
            optional=[name for name in names if history and name not in history.columns],
            hashed=() if names else source.names or (),  # one that lost them all still has rows
            as_labels=wanted_of(blank).as_labels,
            takes_misfits=history is not None,
        )
        segments = history.segments if history else ()
        counts = source.count(Plan(fixed_axes(blank, None), settings.by, segments, summary=wanted))
        if counts.rows.total() and not counts.tallies:
            counts.require_all()
        return counts

    def _window(self) -> Records:
        """The batches before it, without those that it replaces unless they were accepted."""
        replaced = set() if self.given_key is None else {*self.same_key} - {*self.accepted}
        is_in_doubt = self.entry.shelf == UNPLACED or self.identity.doubt
        place = END if is_in_doubt else self.entry
        window = self.folder.window(place, replaced)

        # With too few of those it meets the next ones too. A rerun is judged as it was before.
        if len(window) < LEAST_SLICES and not self.earlier_runs:
            room = self.settings.keep - len(window)
            window |= self.folder.first_learned(self.folder.after(place), room)
        return window

    def _itself(self) -> History:
        """A first batch has only itself to meet, which still shows whether it can be watched."""
        if not len(self.summary.rows):
            raise ValueError("The Guard's first batch has no rows, so there is nothing to learn.")
        if not self.summary.columns:
            self.counts.require_all()
        blank = self.settings.blank_history(list(self.summary.columns))
        return replace(blank, slices=[replace(self.stored, fingerprint=None)])

    def _line_up(self) -> Layout:
        expected = self._expected()
        counts = replace(
            self.counts,
            columns={k: x for k, x in self.counts.columns.items() if k not in self.counts.misfits},
            errors=self._errors(expected),
        )

        # A key says that the same rows under it are a retry, and gives an empty batch its date.
        key = self.identity.key if self.earlier_runs or not counts.tallies else self.given_key
        expected, observed = observe(expected, counts, None, key)

        # With `key=` a batch needs no column of keys, unless the one before had it.
        had_key = [record.came_with_key for record in self.latest.values() if record.verdict.rows]
        has_lost_key = self.given_key is not None and any(had_key[-1:]) and not self.has_key_column
        fault = "not in the batch" if has_lost_key and not self.accepted else ""
        arrival = observed.arrivals[()]._replace(misplaced=self.identity.doubt or fault)
        observed = observed._replace(arrivals={(): arrival})
        return Layout(expected, None, counts, observed, weighed=bool(self.source.weighing))

    def _expected(self) -> Expected:
        history, held, is_series = self.history, self.summary.columns, self.source.is_series
        expected = self.settings.expected(history, is_series=is_series)
        ignored = self.rule.ignore.whole_columns
        names = list(history.columns)
        if is_series and len(names) > 1:  # it must name one of them
            other = Other.of(expected)
            names, _ = choose(other, self.source, None, ())
            other.require_columns(names)
        names = without_ignored(names, ignored)

        # A column that can't be read is as good as lost, which may be usual by now.
        due = [name for name in history.columns if name not in held and not history.may_lack(name)]
        names = [name for name in names if name in held or name in due] or names
        has_lost_columns = not self.counts.errors.keys() >= set(due)

        columns = {}
        for name in names:
            column = expected.columns[name]
            if is_series:  # which names its column, so that dates too are compared by their values
                column = replace(column, nulls_only=False)
            columns[name] = column.as_compared()
        return replace(
            expected,
            columns=columns,
            # With fewer columns than the history's, more rows would seem to repeat.
            watch=[name for name in expected.watch if name != REPEATS or not has_lost_columns],
            new_columns=[x for x in held if x not in history.columns and x not in ignored],
            ignored=ignored,
        )

    def _errors(self, expected: Expected) -> dict[Hashable, Exception]:
        """Of the columns that it lacks and, in a feed's first batch, of those that are odd."""
        counts, found = self.counts, {}
        for name in expected.columns:
            if name in counts.errors:
                found[name] = counts.errors[name]
            elif counts.tallies and name not in self.summary.columns:
                found[name] = errors.missing_column(name, self.source.names, "data")

        if self.folder.is_new:
            outcomes = {
                "it is left out": counts.errors,
                "it is watched as text": text_measurements([self.summary], self.history.columns),
            }
            for outcome, odd in outcomes.items():
                for name, error in odd.items():
                    found[name] = TypeError(f"{errors.text_of(error)} Until then {outcome}.")
        return found

    def _judge(self, window: Records) -> Findings:
        """Older batches are read only if a signal is about to fail, as they may be precedents."""
        findings = judge(self.layout, self.rule, older=[])
        table = findings.table
        alarms = table.fails_or_warns
        if not alarms.any() or table.read.table["series"][alarms].min() < 0:
            return findings
        older = self.folder.older(window, len(self.history.segments))
        if not older:
            return findings

        longer = self.settings.history(older | window)
        assert longer
        columns = dict(self.layout.expected.columns)
        names = {x.column for x in findings.failures} | {x.column for x in table.readings(alarms)}
        for name in names & columns.keys():
            columns[name] = with_older(columns[name], name, longer)
        layout = copy(self.layout)
        layout.expected = replace(layout.expected, columns=columns)
        return judge(layout, self.rule, longer.batches[: -len(self.history.batches)])

    def explained(self) -> Findings:
        """With their clues, which may take far longer than the verdict."""
        findings = explained(self.findings, self.layout, self.source)
        key = self.identity.key
        batch = "a batch without a key" if key is None else scalars.show(key)
        title = f"{self.folder.feed.name}, {batch}"
        warnings = findings.warnings and replace(findings.warnings, title=title)
        return replace(findings, title=title, warnings=warnings)

    def record(self) -> Findings:
        """Write the batch's file. The findings have their clues, and what to do."""
        folder, entry, passed = self.folder, self.entry, self.findings.passed
        if self.identity.refusal:
            raise ValueError(self.identity.refusal)
        if folder.is_new:
            errors.LOGGER.warning(
                "The Guard is starting a new history at %s, so only gross faults fail at first. If "
                "the feed has a history already, check that location.",
                folder.location,
            )

        written = folder.time_after(self.same_key)
        # The date of an empty batch is a guess.
        if not passed and (entry.shelf == UNPLACED or self.identity.doubt or entry.digest == EMPTY):
            written = max([written, *(x.verdict.written + 1 for x in self.latest.values())])
            entry = entry._replace(shelf=UNPLACED, place=arrival_text(written), name=entry.key)
        entry = entry._replace(has_failed=not passed)
        replaced = replaced_by(entry, self.same_key)

        # What was accepted stays so, or the batches after it would fail again.
        accepted = [at for at in self.accepted if at in replaced]
        is_excused = passed and not accepted and bool(self.findings.table.precedent.max() >= 0)
        summary = replace(self.stored, is_accepted=bool(accepted), is_excused=is_excused)

        outcome = LEARNING if self.history.is_young else PASSED
        verdict = Verdict(
            summary.key, int(summary.rows.sum()), outcome if passed else FAILED, written
        )
        record = self.settings.record(verdict, summary, came_with_key=self.has_key_column)
        if not passed:  # first without its words, in case the job dies on those
            unworded = replace(verdict, message=_UNWORDED)
            folder.write(entry, replace(record, verdict=unworded), replaced)

        findings = self.explained()
        if reruns := [self.learned[at].verdict for at in accepted if at in self.earlier_runs]:
            verdict = replace(reruns[0], awaits_rerun=False, written=written)
        elif not passed or findings.warnings:
            verdict = self._in_words(verdict, findings)
        folder.write(entry, replace(record, verdict=verdict), replaced)
        return findings if passed else replace(findings, advice=self._advice())

    def _in_words(self, verdict: Verdict, findings: Findings) -> Verdict:
        table = findings.table
        against, series = series_of(findings, self.history)
        faults = frozenset(
            (scalars.text(x.column), x.signal.name, ("rose" if x.change > 0 else "fell") + how)
            for chosen, how in ((table.failed, ""), (table.failed & table.is_gross, GROSSLY))
            for x in table.readings(chosen)
        )
        message = "\n".join(messages.all_lines(findings))
        return replace(verdict, message=message, against=against, series=series, faults=faults)

    def _advice(self) -> str:
        key, has_rows = self.identity.key, len(self.summary.rows)
        is_further_batch = self.given_key is None and self.learned
        if key is None or is_further_batch or (has_rows and not self.summary.columns):
            return ""

        shown = key if isinstance(key, str | int) else scalars.show(key, short=False)
        advice = f"accept({shown!r})"
        if not has_rows:
            return (
                f"{_ONE_OFF} If the feed may be empty at such times, call the Guard's {advice}. It "
                "takes two of one weekday or hour to make that a habit."
            )
        if not (earlier := self._failed_before()):
            return f"{_ONE_OFF} If it is meant to stay, call the Guard's {advice}."

        first = self.folder.verdicts(earlier[-1:]).values()
        since = "".join(f", since {scalars.show(verdict.key)}" for verdict in first)
        if all(later.has_failed for later in self.folder.after(self.entry)):
            advice = f"accept() for the latest that failed in this way, or {advice}"
        return (
            f"This makes {len(earlier) + 1:,} batches in a row that failed{since}. {_ONE_OFF} If "
            f"the change is meant to stay, call the Guard's {advice} for this one."
        )

    def _failed_before(self) -> list[Entry]:
        """One for each key in the run of failures that this one continues, latest first."""
        last_learned = max((x.verdict.written for x in self.latest.values()), default=0)
        run = [x for x in reversed(self.folder.unplaced()) if x.place > arrival_text(last_learned)]
        place = END if self.identity.doubt else self.entry
        for key, entries in groupby(self.folder.before(place), lambda entry: entry.key):
            same_key = list(entries)
            if key != self.entry.key and not all(entry.has_failed for entry in same_key):
                break
            run += same_key
        own_or_none = self.entry.key, key_text(None, None)
        return list({x.key: x for x in run if x.has_failed and x.key not in own_or_none}.values())
