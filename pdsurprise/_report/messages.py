"""Why a finding failed, in clauses that lead with the signal that did."""

import math

from .._align import Comparison
from .._core import scalars
from .._core.axes import Edges, Role
from .._core.support import Support
from .._verdict.findings import Finding
from .._verdict.signals import Reading, Signal
from . import summary
from .summary import percent

_MOST_SIGNALS = 3
_TOLD_BY_BINS = (Signal.NULLS, Signal.FAR, Signal.UNSEEN, Signal.VALUE, Signal.OTHERS)


def explain(finding: Finding) -> list[str]:
    """The clauses that tell how a finding came about."""
    if finding.comparison is None:
        return [finding.note]
    failed = [reading for reading in finding.alarms if not reading.passed]
    if failed and failed[0].signal != Signal.PSI:
        first, *clauses = _clauses(failed)
        clauses.insert(0, first + _sizes(finding))
    else:
        sign = ">" if finding.psi > finding.threshold else "<="
        limit = f"{_psi(finding.psi, finding.threshold)} {sign} {finding.threshold:g}"
        clauses = [f"PSI {limit}{_sizes(finding)}", *_moves(finding.comparison, finding.row)]
        more = [reading for reading in failed[1:] if reading.signal not in _TOLD_BY_BINS]
        clauses += _clauses(
            [x for x in more if x.signal != Signal.COMMONEST or not _is_named(x, clauses)]
        )
    last = summary.hint(finding.comparison, finding.row), _remarks(finding)
    return [*clauses, *filter(None, last)]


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
    for row in summary.movers(summary.bin_rows(comparison, group)):
        name = summary.bin_label(comparison, group, row)
        gap = ": " if name[-1:].isdigit() else " "  # or two numbers would run together
        moves.append(f"{name}{gap}{percent(row.before)} -> {percent(row.after)}")
    return moves


def _clauses(readings: list[Reading]) -> list[str]:
    # What grew says more than what made room for it.
    ordered = sorted(readings, key=lambda x: (x.signal, x.observed < x.expected))
    clauses = []
    for reading in ordered[:_MOST_SIGNALS]:
        if reading.signal in (Signal.OTHERS, Signal.SHAPES):
            what = "the shapes of rare labels"
            if reading.signal == Signal.OTHERS:
                what = "the values besides the commonest"
            limit = f"{_psi(reading.observed, reading.expected)} > {reading.expected:.3g}"
            clauses += [f"{what} have PSI {limit}", *_moves(reading.comparison, reading.row)[:2]]
        else:
            clauses.append(_share(reading))
    return clauses


def _share(reading: Reading) -> str:
    signal, now = reading.signal, percent(reading.observed)
    before = percent(reading.expected) if reading.expected else "none"
    if signal == Signal.UNCOMPARED:
        return f"{now} of rows are in segments that the reference lacks"
    if signal == Signal.COMMONEST and reading.expected:
        return (
            f"{now} of values are {subject(reading)}, where the reference's commonest has {before}"
        )
    if signal == Signal.NULLS:
        return f"{now} of rows are missing, where the reference has {before}"
    verb = "would expect" if signal == Signal.UNSEEN and reading.expected else "has"
    return f"{now} of values are {subject(reading)}, where the reference {verb} {before}"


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
    rows = [x for x in summary.bin_rows(comparison, group) if x.role in (Role.UNSEEN, Role.RARE)]
    rows.sort(key=lambda row: row.before - row.after)
    labels = [label for row in rows[:1] for label in summary.occupants(comparison, group, row)]
    kind = "rare or new labels" if Role.RARE in axis.roles() else "new labels"
    return f"{kind} ({', '.join(map(scalars.quote, labels))})" if labels else kind


def value(reading: Reading) -> str:
    """The one value whose share a signal is, if it is of one."""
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
