"""List what one call judges: the segments, each column, and the batch."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from .._align import Layout, Pool
from .._bins.axes import Axis, Role
from .._bins.histogram import Keys
from .._constants import LEAST_SLICES
from .._reference.expected import COMMONEST, ERA, Reference
from .._signals.subjects import Batch, Column, Mix, Segments, Subject
from .._sources.across import CLOCK
from .._sources.plan import VALUES
from .._values import scalars
from .rule import Rule


def list_subjects(layout: Layout, rule: Rule, names: Sequence[Hashable]) -> list[Subject]:
    pools = layout.pools()
    subjects: list[Subject] = []
    mixes: dict[Pool, Mix] = {}
    if names and layout.expected.sizes:
        for pool, keys in pools.items():
            mix = layout.mix(pool, keys)
            threshold = rule.given(mix.column, *layout.expected.by)
            mixes[pool] = Mix(layout, threshold, mix, "the mix of the segments", not mixes, pool)
        finest = next(iter(mixes.values()))
        subjects += [*mixes.values(), Segments(layout, finest.threshold, finest)]
    for name in names:
        subjects += _of_column(layout, name, rule.given(name), pools, mixes)
    pool, keys = next(iter(pools.items()))
    if keys:  # a calendar has no slices if there are no rows
        by_column = rule.threshold if isinstance(rule.threshold, Mapping) else {}
        subjects.append(Batch(layout, None, pool, keys, by_column))
    return subjects


def _of_column(
    layout: Layout,
    name: Hashable,
    threshold: float | None,
    pools: Mapping[Pool, Keys],
    mixes: Mapping[Pool, Mix],
) -> Iterator[Column]:
    """The column in each group that is listed, and then over all its segments or slices."""
    reference = layout.expected.columns[name]
    note = _what_is_left_out(reference, layout)
    if not any(keys is layout.keys for keys in pools.values()):
        yield Column(layout, threshold, layout.compare(name), note, True, reference)
    for pool, keys in pools.items():
        is_listed = keys is layout.keys
        comparison = layout.compare(name) if is_listed else layout.pooled(name, VALUES, pool, keys)
        overlap = mixes[pool].overlap if mixes else None
        yield Column(layout, threshold, comparison, note, is_listed, reference, pool, overlap)


def _what_is_left_out(reference: Reference, layout: Layout) -> str:
    """What the comparison of a column leaves out."""
    history, notes = layout.expected.history, []
    if reference.nulls_only and reference.moves:
        what = {"rises": "like a counter", "labels": "to new labels"}
        how = what.get(reference.moves, "with the calendar")
        notes.append(f"moves on {how}, so its share of nulls is compared, but not its values")
    elif reference.nulls_only and CLOCK in reference.views:
        notes.append("dates move on, so only their nulls, far values and time of day are compared")
    elif reference.nulls_only:
        notes.append("dates move on, so only the share of nulls and of far values is compared")
    if (
        not reference.exact
        and not reference.slices
        and reference.kind
        and not {COMMONEST, ERA} & set(reference.views)
    ):
        notes.append("the reference was saved by 0.1, so some signals are skipped: make it again")
    if (weighing := layout.expected.weighing) and layout.weighed != layout.expected.weighed:
        notes.append(
            f"{weighing.argument} applies only to the {'data' if layout.weighed else 'reference'}"
        )
    if history and history.usable is None:
        slices = scalars.counted(len(history.labels), "slice")
        notes.append(
            f"the history has {slices}, too few to tell what is usual: it needs {LEAST_SLICES}"
        )
    elif history and not reference.nulls_only and _has_outgrown(reference):
        notes.append("the history has outgrown its bins: make the Profile again from recent rows")
    return "; ".join(notes)


def _has_outgrown(reference: Reference) -> bool:
    whole = reference.whole
    assert isinstance(whole.axis, Axis)
    roles, counts = whole.axis.roles(), whole.counts.sum(axis=0)
    lost = roles == Role.FAR if reference.kind else roles != Role.MISSING
    return bool(2 * counts[lost].sum() > counts[:-1].sum())
