"""Why a finding failed, in clauses that lead with the signal that did."""

import math
from collections.abc import Hashable, Sequence

import pandas as pd

from .._align import Comparison
from .._bins.axes import Edges, Role
from .._bins.support import Support
from .._values import scalars
from .._verdict.findings import Cause, Finding
from .._verdict.signals import Reading, Signal
from . import summary
from .summary import percent

_MOST_SIGNALS = 3
_SCORED = {
    Signal.OTHERS: "the values besides the commonest have",
    Signal.SHAPES: "the shapes of rare labels have",
    Signal.TIME_OF_DAY: "the time of day has",
}
_TOLD_BY_BINS = (Signal.NULLS, Signal.FAR, Signal.UNSEEN, Signal.VALUE, Signal.OTHERS)


def explain(finding: Finding, causes: Sequence[Cause] = ()) -> list[str]:
    """The clauses that tell how a finding came about."""
    if finding.comparison is None:
        return [finding.note]
    failed = [reading for reading in finding.alarms if not reading.passed]
    if failed and failed[0].signal != Signal.PSI:
        first, *clauses = _clauses(failed)
        clauses.insert(0, first + _sizes(finding))
    else:
        sign = ">" if finding.psi > finding.threshold else "<="
        score = f"{_psi(finding.psi, finding.threshold)} {sign} {limit(finding)}"
        clauses = [f"PSI {score}{_sizes(finding)}", *_moves(finding.comparison, finding.row)]
        more = [reading for reading in failed[1:] if reading.signal not in _TOLD_BY_BINS]
        clauses += _clauses(
            [x for x in more if x.signal != Signal.COMMONEST or not _is_named(x, clauses)]
        )
    if failed and failed[0].signal == Signal.PSI and not math.isnan(failed[0].most):
        clauses.insert(1, f"a batch usually has up to {failed[0].most:.2g}")
    last = summary.hint(finding.comparison, finding.row), _remarks(finding), where(causes)
    return [*clauses, *filter(None, last)]


def where(causes: Sequence[Cause]) -> str:
    """Such as "nearly all in store_id 364 and 401 (11% of rows)"."""
    if not causes:
        return ""
    part, share = sum(x.part for x in causes), sum(x.share for x in causes)
    *others, last = [scalars.quote(cause.value) for cause in causes]
    values = f"{', '.join(others)} and {last}" if others else last
    if isinstance(span := causes[0].value, pd.Interval) and isinstance(span.left, pd.Timestamp):
        values = f"from {scalars.show(span.left)} to {scalars.show(span.right)}"
    rows = f"{share:.0%}" if share >= 0.095 else percent(share)
    amount = "nearly all" if part >= 0.8 else "mostly"
    return f"{amount} in {scalars.show(causes[0].key)} {values} ({rows} of rows)"


def note(finding: Finding) -> str:
    """What a row of the table doesn't tell by its numbers."""
    failed = [reading for reading in finding.alarms if not reading.passed]
    lead = _clauses(failed)[0] if failed and failed[0].signal != Signal.PSI else ""
    return "; ".join(filter(None, (lead, _remarks(finding))))


def _remarks(finding: Finding) -> str:
    if not finding.passed or not finding.alarms:
        return finding.note
    waived = f"passes by your threshold, though {_clauses(list(finding.alarms))[0]}"
    return "; ".join(filter(None, (finding.note, waived)))


def limit(finding: Finding) -> str:
    """The threshold as it was given, or in a few digits if a history taught it."""
    learned = finding.comparison is not None and finding.comparison.past is not None
    return f"{finding.threshold:.3g}" if learned else f"{finding.threshold:g}"


def _psi(psi: float, threshold: float) -> str:
    """The PSI in enough digits to tell it from the threshold."""
    candidates = (f"{psi:#.{digits}g}" for digits in range(3, 18))
    return next(text for text in candidates if (float(text) > threshold) == (psi > threshold))


def _sizes(finding: Finding) -> str:
    if math.isnan(finding.rows):
        return ""
    theirs = "the model" if math.isnan(finding.reference_rows) else f"{finding.reference_rows:,.0f}"
    return f" ({scalars.counted(finding.rows, 'row')} against {theirs})"


def _moves(comparison: Comparison, group: int) -> list[str]:
    moves = []
    for row in summary.movers(summary.shown_rows(comparison, group)):
        name = summary.bin_label(comparison, group, row)
        gap = ": " if name[-1:].isdigit() else " "  # or two numbers would run together
        moves.append(f"{name}{gap}{percent(row.before)} -> {percent(row.after)}")
    return moves


def _clauses(readings: list[Reading]) -> list[str]:
    # What grew says more than what made room for it.
    ordered = sorted(readings, key=lambda x: (x.signal, x.observed < x.expected))
    clauses = []
    for reading in ordered[:_MOST_SIGNALS]:
        if reading.signal in _SCORED:
            score = f"{_psi(reading.observed, reading.expected)} > {reading.expected:.3g}"
            moves = _moves(reading.comparison, reading.row)[:2]
            clauses += [f"{_SCORED[reading.signal]} PSI {score}", *moves]
        else:
            clauses.append(_share(reading))
    return clauses


def of_batch(reading: Reading) -> str:
    """A signal of the batch as a whole, after its title."""
    signal = reading.signal
    if signal == Signal.ROWS:
        usual = between(*(f"{x:,.0f}" for x in (reading.least, reading.most)))
        several = (
            "; if these are several batches, check them with over="
            if reading.observed > 2.5 * reading.most
            else ""
        )
        return f"{reading.observed:,.0f}, where a batch usually has {usual}{several}"
    if signal == Signal.REPEATS:
        what = "rows repeat an earlier row" if reading.bin else "distinct rows are repeated"
        return f"{percent(reading.observed)} of {what}, {_where(reading)}"
    return "; ".join(_clauses([reading]))


def of_pair(reading: Reading, name: Hashable, partner: Hashable) -> str:
    first, second = scalars.show_name(name), scalars.show_name(partner)
    if reading.signal == Signal.LONE_NULLS:
        share = f"{percent(reading.observed)} of rows, {_where(reading)}"
        return f"{first} is missing without {second} in {share}"
    left = max(reading.observed / reading.expected, 0)
    return f"{first} no longer follows {second}: {left:.0%} of their relation is left"


def between(least: str, most: str) -> str:
    return most if least == most else f"{least} to {most}"


def _where(reading: Reading, whose: str = "the reference has") -> str:
    if math.isnan(reading.most):
        return f"where {whose} {percent(reading.expected) if reading.expected else 'none'}"
    usual = between(percent(reading.least), percent(reading.most)) if reading.most else "none"
    who = "a batch's commonest" if reading.signal == Signal.COMMONEST else "a batch"
    return f"where {who} usually has {usual}"


def _share(reading: Reading) -> str:
    signal, now = reading.signal, percent(reading.observed)
    if signal == Signal.UNCOMPARED:
        return f"{now} of rows are in segments that the reference lacks"
    if signal == Signal.CALENDAR:
        return f"{now} of values are neither the history's nor that part of the batch's date"
    if signal == Signal.NULLS:
        return f"{now} of rows are missing, {_where(reading)}"
    whose = {
        Signal.COMMONEST: "the reference's commonest has",
        Signal.UNSEEN: "the reference would expect",
    }
    where = (
        _where(reading, whose[signal]) if signal in whose and reading.expected else _where(reading)
    )
    return f"{now} of values are {subject(reading)}, {where}"


def subject(reading: Reading) -> str:
    """The values whose share a signal is."""
    comparison, group, signal = reading.comparison, reading.row, reading.signal
    if signal == Signal.COMMONEST:
        top = summary.top_labels(comparison, group)
        return scalars.quote(top[0][0]) if top else "one value"
    if signal == Signal.VALUE:
        row = next(x for x in summary.bin_rows(comparison, group) if x.place == reading.bin)
        return summary.bin_label(comparison, group, row).removeprefix("= ")
    if signal == Signal.FAR:
        return _far(comparison, group)
    axis = comparison.axis_at(group)
    if isinstance(axis, Support):
        return "impossible"
    rows = [x for x in summary.shown_rows(comparison, group) if x.role in (Role.UNSEEN, Role.RARE)]
    rows.sort(key=lambda row: row.before - row.after)
    labels = [label for row in rows[:1] for label in summary.occupants(comparison, group, row)]
    kind = "rare or new labels" if Role.RARE in axis.roles() else "new labels"
    return f"{kind} ({', '.join(map(scalars.quote, labels))})" if labels else kind


def value(reading: Reading) -> str:
    """The one value whose share a signal is, or the other column of a relation."""
    if reading.signal in (Signal.RELATIONS, Signal.LONE_NULLS):
        return scalars.show_name(reading.comparison.partner)
    if reading.signal == Signal.REPEATS:
        return "rows" if reading.bin else "distinct rows"
    if reading.signal == Signal.VALUE:
        return reading.comparison.names(reading.row)[reading.bin].removeprefix("= ")
    top = reading.signal == Signal.COMMONEST and summary.top_labels(reading.comparison, reading.row)
    return scalars.show(top[0][0]) if top and not reading.passed else ""


def _far(comparison: Comparison, group: int) -> str:
    axis = comparison.axis_at(group)
    edges = axis.edges if isinstance(axis, Support) else axis
    assert isinstance(edges, Edges)
    assert edges.far
    names, middle = edges.edge_names(), edges.cuts.index((edges.far[1], False))
    rows = summary.bin_rows(comparison, group)
    ends = {row.place > middle for row in rows if row.role == Role.FAR and row.after > row.before}
    sides = sorted(ends or {False, True})
    return " or ".join(f"{'above' if up else 'below'} {names[edges.far[up]]}" for up in sides)


def _is_named(reading: Reading, clauses: list[str]) -> bool:
    """Whether the bins that moved already name the commonest value."""
    value = subject(reading)
    return any(
        f"({value}" in x or x.removeprefix("= ").startswith(value.strip("'")) for x in clauses[1:]
    )
