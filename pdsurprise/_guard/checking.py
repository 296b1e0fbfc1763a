"""Judge one batch against a feed's records."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from .._align import Layout
from .._compare import expect, explained
from .._constants import LEAST_SLICES
from .._history.history import History
from .._history.keys import as_batch_key
from .._reference.derive import with_older
from .._reference.learn import text_measurements
from .._reference.observe import observe
from .._sources.plan import Counts
from .._sources.source import Source
from .._values import errors, scalars
from .._verdict.findings import Findings
from .._verdict.judge import judge
from .._verdict.rule import Rule
from . import incoming
from .entries import UNPLACED
from .feed import Feed
from .folder import END, Folder
from .incoming import Incoming
from .records import Record


@dataclass(frozen=True, slots=True)
class Checked:
    feed: Feed
    folder: Folder
    batch: Incoming
    history: History
    """What it was judged against."""
    layout: Layout
    findings: Findings
    """As yet without clues, which may take far longer than the verdict."""

    def explained(self) -> Findings:
        findings = explained(self.findings, self.layout, self.batch.source)
        return _titled(findings, self.feed, self.batch)


def check(feed: Feed, source: Source, key: Any, rule: Rule) -> Checked:
    """`rule` holds the options of this one call. Nothing is written."""
    rule, folder = feed.settings.rule.with_options(rule), feed.open()
    batch = incoming.read(feed, folder, source, None if key is None else as_batch_key(key), rule)

    records = _earlier(feed, folder, batch)
    history = feed.settings.history(records) or _itself(feed, batch)
    layout = _line_up(feed, batch, history, rule)
    if folder.is_new:
        layout.counts.errors |= _odd_columns(batch, history)
    findings = judge(layout, rule, older=[])

    # Older batches matter only to a signal that is about to fail.
    table = findings.table
    alarms = table.fails_or_warns.nonzero()[0]
    may_have_precedents = len(alarms) and table.read.table["series"][alarms].min() >= 0
    if may_have_precedents and (older := feed.older(folder, records, len(history.segments))):
        longer = feed.settings.history([*older, *records])
        assert longer
        columns = dict(layout.expected.columns)
        names = {x.column for x in findings.failures} | {x.column for x in table.readings(alarms)}
        for name in names & columns.keys():
            columns[name] = with_older(columns[name], name, longer)
        remembering = copy(layout)
        remembering.expected = replace(layout.expected, columns=columns)
        findings = judge(remembering, rule, longer.batches[: -len(history.batches)])
    return Checked(feed, folder, batch, history, layout, findings)


def _earlier(feed: Feed, folder: Folder, batch: Incoming) -> list[Record]:
    """The batches before it, without those that it replaces unless they were accepted."""
    accepted = {entry for entry, record in batch.learned.items() if record.summary.is_accepted}
    replaced = set() if batch.given_key is None else set(batch.same_key) - accepted
    is_in_doubt = batch.entry.shelf == UNPLACED or batch.identity.doubt
    place = END if is_in_doubt else batch.entry
    records = feed.window(folder, place, replaced.__contains__)
    # With too few of those it meets the next ones too. A mere rerun is judged as it was before.
    if len(records) < LEAST_SLICES and not any(map(batch.is_rerun_of, batch.learned.values())):
        records += feed.following(folder, place, feed.settings.keep - len(records))
    return records


def _itself(feed: Feed, batch: Incoming) -> History:
    """A first batch has only itself to meet, which still shows whether it can be watched."""
    summary = batch.summary
    if not len(summary.rows):
        raise ValueError("The Guard's first batch has no rows, so there is nothing to learn.")
    if not summary.columns:
        batch.counts.require_all()
    blank = feed.settings.blank_history(list(summary.columns))
    return replace(blank, slices=[replace(batch.stored, fingerprint=None)])


def _odd_columns(batch: Incoming, history: History) -> dict[Hashable, Exception]:
    """Those that can't be watched as they are. They fail a feed's first batch, and no other."""
    outcomes = {
        "it is left out": batch.counts.errors,
        "it is watched as text": text_measurements([batch.summary], history.columns),
    }
    return {
        name: TypeError(f"{errors.text_of(error)} Until then {outcome}.")
        for outcome, found in outcomes.items()
        for name, error in found.items()
    }


def _line_up(feed: Feed, batch: Incoming, history: History, rule: Rule) -> Layout:
    source, ignored = batch.source, rule.ignore.whole_columns
    stored = feed.settings.expected(history, is_series=source.is_series)
    _, expected, _ = expect(source, stored, None, None, ignored=ignored)
    new = [x for x in batch.summary.columns if x not in history.columns and x not in ignored]
    # A column that can't be read is as good as lost, which may be usual by now.
    lost = [x for x in batch.counts.errors if x in expected.columns and history.may_lack(x)]
    if columns := {x: column for x, column in expected.columns.items() if x not in lost}:
        expected = replace(expected, columns=columns)
    counts = _counts_for(batch, list(expected.columns))

    # A key says that the same rows under it are a retry, and gives an empty batch its date.
    is_rerun = any(map(batch.is_rerun_of, batch.learned.values()))
    key = batch.identity.key if is_rerun or not counts.tallies else batch.given_key
    expected, observed = observe(replace(expected, new_columns=new), counts, None, key)
    arrival = observed.arrivals[()]._replace(misplaced=batch.identity.doubt or _lost_key(batch))
    observed = observed._replace(arrivals={(): arrival})
    return Layout(expected, None, counts, observed, weighed=bool(source.weighing))


def _lost_key(batch: Incoming) -> str:
    """With `key=` a batch needs no column of keys, unless the one before had it."""
    earlier = [record for record in batch.latest if record.verdict.rows]
    is_lost = batch.given_key is not None and not batch.has_key_column
    is_accepted = any(record.summary.is_accepted for record in batch.learned.values())
    if is_lost and not is_accepted and earlier and earlier[-1].came_with_key:
        return "not in the batch"
    return ""


def _counts_for(batch: Incoming, names: Sequence[Hashable]) -> Counts:
    """A copy, with an error for each of these columns that the batch lacks."""
    counts = batch.counts
    failures = {name: counts.errors[name] for name in names if name in counts.errors}
    for name in names:
        if counts.tallies and name not in batch.summary.columns and name not in failures:
            failures[name] = errors.missing_column(name, batch.source.names, "data")
    columns = {
        x: dict(binnings) for x, binnings in counts.columns.items() if x not in counts.misfits
    }
    return replace(counts, columns=columns, errors=failures)


def _titled(findings: Findings, feed: Feed, batch: Incoming) -> Findings:
    key = batch.identity.key
    title = f"{feed.name}, {'a batch without a key' if key is None else scalars.show(key)}"
    warnings = findings.warnings and replace(findings.warnings, title=title)
    return replace(findings, title=title, warnings=warnings)
