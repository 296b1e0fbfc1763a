"""What a row of the table says: its plainest signal's sentence, and the likely accident."""

import math
import unicodedata
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._bins.axes import Categories, Digest
from .._constants import MANY_SINGLES, WILD
from .._signals import words
from .._signals.signal import Reading
from .._values import errors, scalars, spelling
from .._verdict.findings import BATCH, Cause, Clues, Finding, Shift, plainest
from . import summary

VALUES, RELATIONS = "values", "relations"
ONE_VALUE = ("zero", "commonest")
"""The signals that fail when one value takes the place of the others."""
_TOLD_WITH = {"unique": "date", "unseen": "text"}
"""For a signal, one that says more of the same fault."""
_USUAL_ROWS_MARGIN = 1.5  # times its usual rows, up to which a share may grow by others' loss alone
_SMALL_FACTOR = 1.5
_UNITS = {1.6: 1.06, 2.2: 1.06, 60: 1.15, 3600: 1.15} | {10**k: 1.4 for k in range(1, 13)}
"""Miles, pounds, minutes, hours and powers of ten, each with how near a factor must be."""


class Statement(NamedTuple):
    finding: Finding
    topic: str
    """The same in each slice of one event: VALUES, RELATIONS or the name of a signal."""
    text: str
    alarm: Reading | None = None
    is_vague: bool = False
    """Whether lost rows or values could be its whole cause."""
    is_of_absence: bool = False
    """Whether it tells of values or hours that have no rows at all."""
    factor: float = 0
    """By which all the values differ, if they do."""
    causes: Sequence[Cause] = ()
    """The segment that is to blame."""

    @property
    def column(self) -> Hashable:
        return self.finding.column

    @property
    def signal(self) -> str:
        return self.alarm.signal.name if self.alarm else ""

    @property
    def change(self) -> float:
        return self.alarm.change if self.alarm else 0

    @property
    def name(self) -> str:
        """What its line starts with."""
        return self.topic if self.column is BATCH else scalars.show_name(self.column)


def statements_of(finding: Finding, clues: Clues) -> list[Statement]:
    """One of its nulls, one of its values, and one for each signal of the whole batch."""
    by_topic: dict[str, list[Reading]] = {}
    for alarm in finding.failures:
        by_topic.setdefault(_topic(alarm, finding), []).append(alarm)
    found = []
    if not by_topic or (finding.comparison is None and finding.fault):
        found.append(Statement(finding, finding.fault or VALUES, finding.note))

    for topic, alarms in by_topic.items():
        lead = plainest(alarms)
        said = Statement(finding, topic, lead.sentence, lead, lead.signal.is_vague)
        if topic == VALUES and finding.comparison:
            said = _of_values(said, clues)
        if (gap := clues.gaps.get(finding.key[-1:])) and said.signal in ("rows", "time_of_day"):
            nothing = "none" if topic == "rows" else "no rows"
            said = said._replace(text=f"{said.text}; {nothing} {gap}", is_of_absence=True)
        if lead is finding.lead or (finding.lead is None and not found):
            said = said._replace(causes=clues.causes.get(finding.column, ()))
        if not (said.is_vague and topic == VALUES and "nulls" in by_topic):
            found.append(said)
    return found


def _topic(alarm: Reading, finding: Finding) -> str:
    if alarm.is_of_pair:
        return RELATIONS
    is_apart = alarm.signal.name == "nulls" and not _is_above_threshold(finding)
    return alarm.signal.name if alarm.signal.is_of_batch or is_apart else VALUES


def _is_above_threshold(finding: Finding) -> bool:
    return finding.has_threshold and any(x.signal.name == "psi" for x in finding.failures)


def _of_values(said: Statement, clues: Clues) -> Statement:
    """Another unit, or values that are gone, or else the signal's sentence with one detail."""
    finding, lead, comparison = said.finding, said.alarm, said.finding.comparison
    assert lead
    assert comparison
    if _is_above_threshold(finding):  # the user asked about the PSI, so that leads
        return said._replace(text=psi_in_full(finding), is_vague=False)
    shift = clues.shifts.get((finding.key, finding.column))
    if shift and _is_another_unit(shift, lead, finding):
        return said._replace(
            text=_beside_usual(finding, shift), factor=shift.factor, is_vague=False
        )

    # A share that has no more rows than usual grew only because other rows were lost.
    kept = clues.kept.get(finding.key[-1:], 1)
    if lead.is_share and lead.change > 0 and kept < 1:
        usual = _USUAL_ROWS_MARGIN * np.fmax(lead.most, lead.expected)
        said = said._replace(is_vague=said.signal == "cap" or lead.observed * kept <= usual)
    gone = finding.what_is_gone()
    if gone and said.is_vague and said.signal != "time_of_day":
        return said._replace(text=gone, is_vague=False, is_of_absence=True)

    detail = hint(finding)
    # If one value has all the rows, it goes without saying that the others are gone.
    if said.signal == "unseen" or (said.signal in ("commonest", "cap") and lead.observed < 1):
        detail = detail or gone
    elif shift and said.signal == "far" and shift.far:
        detail = _beside_usual(finding, shift.far)
    elif said.signal in ("shapes", "text"):
        shape = words.common_shape(comparison, finding.row)
        detail = detail or (shape and f"most are{shape}")
    plainer = (x for x in finding.failures if x.signal.name == _TOLD_WITH.get(said.signal))
    detail = detail or next((alarm.sentence for alarm in plainer), "")
    return said._replace(text=summary.clauses(said.text, detail))


def _is_another_unit(shift: Shift, lead: Reading, finding: Finding) -> bool:
    """A modest factor may be the day's own, or the mere trace of some wrong rows."""
    name, size = lead.signal.name, max(abs(shift.factor), 1 / abs(shift.factor or 1))
    if not shift.factor or (name in ONE_VALUE and lead.observed >= 0.5):
        return False
    if name in ("level", "psi") or (name == "far" and lead.change >= 0.5) or shift.factor < 0:
        return True
    has_moved = any(alarm.signal.name in ("level", "psi") for alarm in finding.failures)
    return size >= (_SMALL_FACTOR if has_moved else WILD)


def _beside_usual(finding: Finding, shift: Shift) -> str:
    """Such as "the median is 310, about 100 times the usual 3.1"."""
    assert finding.comparison
    observed, usual = (
        words.in_units_of(finding.comparison, finding.row, x) for x in (shift.observed, shift.usual)
    )
    if shift.is_common and finding.comparison.axis_at(finding.row).kind == scalars.NUMBER:
        observed = f"{shift.observed:,.15g}"
    beside = f", {times_the_usual(finding, shift.factor)} {usual}" if shift.factor else ""
    return f"{shift.what} is {observed}{beside}"


def times_the_usual(finding: Finding, factor: float) -> str:
    """Such as "about 100 times the usual", by the change of unit that it most likely is."""
    whose = "the usual" if summary.has_history(finding) else "the reference's"
    size = max(abs(factor), 1 / abs(factor))
    near = (unit for unit, reach in _UNITS.items() if 1 / reach <= size / unit <= reach)
    size = next(near, size)
    rounded = f"{float(f'{size:.2g}'):,.13g}"
    if abs(factor) > 1:
        times = f"about {rounded} times"
    elif size >= 10:
        times = f"about 1/{rounded} of"
    else:
        times = f"about {1 / size:.0%} of"
    if factor > 0:
        return f"{times} {whose}"
    return f"with the opposite sign {'of' if size < 1.3 else f'and {times}'} {whose}"


def psi_in_full(finding: Finding) -> str:
    """Such as "PSI 2.09 > 0.25 (930 rows against 27,004); missing 1.9% -> 50.8%"."""
    assert finding.comparison
    psi, threshold = finding.psi, finding.threshold
    said = f"PSI {words.psi_beside(psi, threshold)}"
    if threshold < math.inf:
        # The threshold as it was given, or in a few digits if a history taught it.
        said += (
            f" {'>' if psi > threshold else '<='} {threshold:.{6 if finding.has_threshold else 3}g}"
        )
    if not math.isnan(finding.rows):
        against = (
            "the model" if math.isnan(finding.reference_rows) else f"{finding.reference_rows:,}"
        )
        said += f" ({scalars.counted(finding.rows, 'row')} against {against})"
    moves = words.bins_that_moved(finding.comparison, finding.row)
    note = finding.note if finding.has_threshold else ""
    return summary.clauses(said, *moves, hint(finding), note)


def hint(finding: Finding) -> str:
    """The likely accident behind new labels: another spelling, or dates that were left as text."""
    comparison, group = finding.comparison, finding.row
    assert comparison
    axis = comparison.axis_at(group)
    shown = dict(words.top_labels(comparison, group))  # the batch shows what a digest hides
    if not isinstance(axis, Categories):
        return ""
    new = [label for label, place in zip(shown, axis.places([*shown]), strict=True) if place < 0]
    if not new:
        return ""
    known = [x for x in [*axis.labels, *shown] if x not in new and not isinstance(x, Digest)]
    # Reversed, so that the first of several spellings is the one that stays.
    spellings = {errors.folded(label): label for label in reversed(known)}

    def may_quote(label: Any) -> bool:
        (place,) = axis.places([label])
        if 0 <= place < axis.named and not words.is_private(comparison, group, place):
            return True
        is_table = comparison.pair.n[group] == math.inf  # of the user's own probabilities
        return is_table or words.may_quote(comparison, shown.get(label, 0))

    for label in new:
        if (original := spellings.get(errors.folded(label))) is None:
            continue
        if not (may_quote(label) and may_quote(original)):
            return "a new label differs from a known one only in case or spaces"
        names = [scalars.quote(label), scalars.quote(original)]
        if unicodedata.normalize("NFC", names[0]) == unicodedata.normalize("NFC", names[1]):
            names = [ascii(name)[1:-1] for name in names]  # only their escapes differ in print
        return f"the new label {names[0]} resembles {names[1]}"
    if all(map(spelling.looks_like_date, new)):
        return "these look like dates left as text: use pd.to_datetime, or leave them out of cols="
    has_failed = any(alarm.signal.name in ("unseen", "psi") for alarm in finding.failures)
    if has_failed and axis.many and len(new) >= MANY_SINGLES and not summary.has_history(finding):
        return "if these are IDs, leave them out of cols="
    return ""
