"""Write the file of a batch that was checked, and say what to do if it failed."""

from dataclasses import replace
from itertools import groupby

from .._report import messages
from .._values import scalars
from .._values.errors import LOGGER
from .._verdict.findings import Findings
from .checking import Checked
from .entries import EMPTY, UNPLACED, Entry, arrival_text, key_text
from .folder import END
from .placing import replaced_by
from .records import FAILED, GROSSLY, LEARNING, PASSED, Verdict
from .series import series_of

_ONE_OFF = "A one-off needs nothing from you."
_UNWORDED = "The job ended before this failure was put into words. Check the batch again."


def record(checked: Checked) -> Findings:
    """The batch's findings, with their clues and what to do."""
    batch, folder, settings = checked.batch, checked.folder, checked.feed.settings
    batch.identity.require_told(settings.over)
    if folder.is_new:
        LOGGER.warning(
            "The Guard is starting a new history at %s, so only gross faults fail at first. If the "
            "feed has a history already, check that location.",
            folder.location,
        )
    entry, written = _entry(checked)
    replaced = replaced_by(entry, batch.same_key)

    # What was accepted stays so, or the batches after it would fail again.
    accepted = [x for at, x in batch.learned.items() if at in replaced and x.summary.is_accepted]
    is_excused = (
        checked.findings.passed and not accepted and checked.findings.table.precedent.max() >= 0
    )
    summary = replace(batch.stored, is_accepted=bool(accepted), is_excused=bool(is_excused))
    reruns = [earlier.verdict for earlier in accepted if batch.is_rerun_of(earlier)]

    def write(verdict: Verdict) -> None:
        stored = settings.record(replace(verdict, written=written), summary)
        folder.write(entry, replace(stored, came_with_key=batch.has_key_column), replaced)

    if entry.has_failed:  # first without its words, in case the job dies on those
        write(Verdict(summary.key, int(summary.rows.sum()), FAILED, written, _UNWORDED))
    findings = checked.explained()
    write(replace(reruns[0], awaits_rerun=False) if reruns else _verdict(checked, findings))
    return findings if findings.passed else replace(findings, advice=_advice(checked))


def _entry(checked: Checked) -> tuple[Entry, int]:
    """Its file, and a time of writing that is later than that of the files which it follows."""
    batch = checked.batch
    entry, written = batch.entry, checked.folder.time_after(batch.same_key)
    if checked.findings.passed:
        return entry, written
    # The date of an empty batch is a guess.
    if entry.shelf == UNPLACED or batch.identity.doubt or entry.digest == EMPTY:
        written = max([written, *(x.verdict.written + 1 for x in batch.latest)])
        entry = entry.as_unplaced(written)
    return entry._replace(has_failed=True), written


def _verdict(checked: Checked, findings: Findings) -> Verdict:
    summary, table = checked.batch.summary, findings.table
    outcome = LEARNING if checked.history.is_young else PASSED
    verdict = Verdict(
        summary.key, int(summary.rows.sum()), outcome if findings.passed else FAILED, 0
    )
    if findings.passed and not findings.warnings:
        return verdict
    against, series = series_of(findings, checked.history)
    faults = frozenset(
        (scalars.text(x.column), x.signal.name, ("rose" if x.change > 0 else "fell") + how)
        for chosen, how in ((table.failed, ""), (table.failed & table.is_gross, GROSSLY))
        for x in table.readings(chosen.nonzero()[0])
    )
    message = "\n".join(messages.all_lines(findings))
    return replace(verdict, message=message, against=against, series=series, faults=faults)


def _advice(checked: Checked) -> str:
    batch, key = checked.batch, checked.batch.identity.key
    has_nothing_to_watch = len(batch.summary.rows) and not batch.summary.columns
    if key is None or batch.is_further_batch or has_nothing_to_watch:
        return ""
    shown = key if isinstance(key, str | int) else scalars.show(key, short=False)
    if not len(batch.summary.rows):
        return (
            f"{_ONE_OFF} If the feed may be empty at such times, call the Guard's "
            f"accept({shown!r}). It takes two of one weekday or hour to make that a habit."
        )
    if not (earlier := _failed_before(checked)):
        return f"{_ONE_OFF} If it is meant to stay, call the Guard's accept({shown!r})."
    first = checked.folder.verdicts(earlier[-1:]).values()
    since = "".join(f", since {scalars.show(verdict.key)}" for verdict in first)
    is_last = all(later.has_failed for later in checked.folder.after(batch.entry))
    advice = f"accept({shown!r}) for this one"
    if is_last:
        advice = f"accept() for the latest that failed in this way, or {advice}"
    return (
        f"This makes {len(earlier) + 1:,} batches in a row that failed{since}. {_ONE_OFF} If the "
        f"change is meant to stay, call the Guard's {advice}."
    )


def _failed_before(checked: Checked) -> list[Entry]:
    """One for each key in the run of failures that this one continues, latest first."""
    batch, folder = checked.batch, checked.folder
    last_learned = arrival_text(max((x.verdict.written for x in batch.latest), default=0))
    run = [entry for entry in reversed(folder.unplaced()) if entry.place > last_learned]
    place = END if batch.identity.doubt else batch.entry
    for key, entries in groupby(folder.before(place), lambda entry: entry.key):
        same_key = list(entries)
        if key != batch.entry.key and not all(entry.has_failed for entry in same_key):
            break
        run += same_key
    own_or_none = batch.entry.key, key_text(None, None)
    return list({x.key: x for x in run if x.has_failed and x.key not in own_or_none}.values())
