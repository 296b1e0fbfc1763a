"""Write the file of a batch that was checked, and say what to do if it failed."""

import time
from dataclasses import replace
from itertools import groupby

from .._reference.learn import without_new_measurements
from .._report import messages
from .._report.storage import for_storage
from .._values import scalars
from .._verdict.findings import Findings
from .checking import Checked
from .entries import EMPTY, Entry, arrival_text
from .folder import END
from .placing import replaced_by
from .records import FAILED, LEARNING, PASSED, Verdict
from .series import series_of


def record(checked: Checked) -> Findings:
    batch, findings, settings = checked.batch, checked.findings, checked.feed.settings
    batch.identity.require_told(settings.over)
    entry = _entry(checked)
    replaced = replaced_by(entry, batch.same_key)

    # What was accepted stays so, or the batches after it would fail again.
    accepted = [x for at, x in batch.learned.items() if at in replaced and x.summary.is_accepted]
    summary = without_new_measurements(batch.stored, checked.history.columns)
    summary = replace(summary, is_accepted=bool(accepted))
    reruns = [earlier.verdict for earlier in accepted if batch.is_rerun_of(earlier)]
    verdict = replace(reruns[0], awaits_rerun=False) if reruns else _verdict(checked)

    written = settings.record(replace(verdict, written=time.time_ns()), summary)
    checked.folder.write(entry, replace(written, came_with_key=batch.has_key_column), replaced)
    return findings if findings.passed else replace(findings, advice=_advice(checked))


def _entry(checked: Checked) -> Entry:
    entry, identity = checked.batch.entry, checked.batch.identity
    if checked.findings.passed:
        return entry
    if identity.doubt or entry.digest == EMPTY:  # whose date is a guess
        entry = Entry.unplaced(identity.key, identity.zone)._replace(digest=entry.digest)
    return entry._replace(has_failed=True)


def _verdict(checked: Checked) -> Verdict:
    findings, summary = checked.findings, checked.batch.summary
    verdict = LEARNING if checked.history.is_young else PASSED
    rows = int(summary.rows.sum())
    message = "\n".join(messages.all_lines(for_storage(findings, rows)))
    against, series = series_of(findings, checked.history, summary)
    return Verdict(
        summary.key, rows, verdict if findings.passed else FAILED, 0, message, against, series
    )


def _advice(checked: Checked) -> str:
    batch, key = checked.batch, checked.batch.identity.key
    if key is None or batch.is_further_batch:
        return ""
    shown = key if isinstance(key, str | int) else scalars.show(key, short=False)
    if not (earlier := _failed_before(checked)):
        return f"If this is meant to stay, call the Guard's accept({shown!r})."
    first = checked.folder.verdicts(earlier[-1:]).values()
    since = "".join(f", since {scalars.show(verdict.key)}" for verdict in first)
    is_last = all(later.has_failed for later in checked.folder.after(batch.entry))
    # They may have failed for different reasons, and one of them for a true fault.
    return (
        f"This makes {len(earlier) + 1:,} batches in a row that failed{since}. If the change is "
        f"meant to stay, call the Guard's accept(){'' if is_last else ' with each key'} for all of "
        f"them, or accept({shown!r}) for this one."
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
    return list({x.key: x for x in run if x.has_failed and x.key != batch.entry.key}.values())
