"""List what one call judges: the segments, each column, and the batch."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from .._align import Layout, Margin
from .._bins.histogram import Keys
from .._constants import LEAST_SLICES
from .._history.history import History
from .._history.moving import DatePart, NewLabels, OneValue, Trend
from .._reference.expected import CLOCK, COMMONEST, ERA, ExpectedColumn
from .._signals.subjects import Batch, BinnedSubject, ColumnSubject, Mix, Segments, Subject
from .._sources.plan import VALUES
from .._summaries.labels import LabelSummary
from .._values import scalars
from .rule import Rule


def list_subjects(layout: Layout, rule: Rule, names: Sequence[Hashable]) -> list[Subject]:
    margins = layout.margins()
    subjects: list[Subject] = []
    mixes: dict[Margin, Mix] = {}
    if names and layout.expected.sizes:
        for margin, keys in margins.items():
            mix = layout.mix(margin, keys)
            threshold = rule.given(mix.column, *layout.expected.by)
            mixes[margin] = Mix(
                layout, threshold, mix, "the mix of the segments", not mixes, margin
            )
        finest = next(iter(mixes.values()))
        subjects += [*mixes.values(), Segments(layout, finest.threshold, finest)]
    for name in names:
        for column in _of_column(layout, name, rule.given(name), margins, mixes):
            subjects.append(column.without_nulls() if rule.leaves_out_nulls(name) else column)
    subjects = [x.against_nearest_era() if isinstance(x, BinnedSubject) else x for x in subjects]
    margin, keys = next(iter(margins.items()))
    if keys:  # a calendar has no slices if there are no rows
        by_column = rule.threshold if isinstance(rule.threshold, Mapping) else {}
        subjects.append(Batch(layout, None, margin, keys, by_column))
    return subjects


def _of_column(
    layout: Layout,
    name: Hashable,
    threshold: float | None,
    margins: Mapping[Margin, Keys],
    mixes: Mapping[Margin, Mix],
) -> Iterator[ColumnSubject]:
    """The column in each group that is listed, and then over all its segments or slices."""
    reference = layout.expected.columns[name]
    note = _what_is_left_out(name, reference, layout)
    if reference.moves and not reference.nulls_only:
        threshold = None  # its PSI is no fault, so a threshold would leave it unwatched
    if not any(keys is layout.keys for keys in margins.values()):
        yield ColumnSubject(layout, threshold, layout.compare(name), note, True, reference)
    for margin, keys in margins.items():
        is_listed = keys is layout.keys
        comparison = (
            layout.compare(name) if is_listed else layout.pooled(name, VALUES, margin, keys)
        )
        overlap = mixes[margin].overlap if mixes else None
        yield ColumnSubject(
            layout, threshold, comparison, note, is_listed, reference, margin, overlap
        )


def _what_is_left_out(name: Hashable, reference: ExpectedColumn, layout: Layout) -> str:
    expected = layout.expected
    notes = [_on_moving(reference)]
    # Format 1 lacked these binnings. Labels that are dates have none once they lose their bins.
    has_binnings = reference.nulls_only or {COMMONEST, ERA} & set(reference.binnings)
    if reference.kind and not (has_binnings or reference.exact or expected.history):
        notes.append("the reference was saved by 0.1, so some signals are skipped: make it again")
    if expected.weighing and layout.weighed != expected.weighed:
        side = "data" if layout.weighed else "reference"
        notes.append(f"{expected.weighing.argument} applies only to the {side}")
    if expected.history:
        notes.append(_on_too_few_slices(reference, expected.history))
        latest = expected.history.values(name)[-1]
        if isinstance(latest, LabelSummary) and latest.is_measurement and reference.spec is None:
            notes.append("its numbers are text, in which a shift can't be seen")
    return "; ".join(filter(None, notes))


def _on_moving(reference: ExpectedColumn) -> str:
    if reference.nulls_only and scalars.is_date(reference.kind):
        if CLOCK in reference.binnings:
            return "dates move on, so only their nulls, far values and time of day are compared"
        return "dates move on, so only the share of nulls and of far values is compared"
    if reference.moves is None:
        return ""
    how = {
        Trend: "with a trend",
        NewLabels: "to new labels",
        DatePart: "with the calendar",
        OneValue: "with each batch",
    }
    return f"moves on {how[type(reference.moves)]}, so its PSI is no fault"


def _on_too_few_slices(reference: ExpectedColumn, history: History) -> str:
    too_few = "too few to tell what is usual, so only gross faults fail: it needs"
    if history.is_young:
        slices = scalars.counted(len(history.usable), "slice")
        return f"the history has {slices}, {too_few} {history.slices_needed}"
    held = int(reference.slices[VALUES].any(axis=(1, 2)).sum())
    return (
        f"it is in {scalars.counted(held, 'slice')}, {too_few} {LEAST_SLICES}"
        if held < LEAST_SLICES
        else ""
    )
