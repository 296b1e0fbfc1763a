"""The bins of a history that was saved in format 2, whose slices are only counts on those.

Later batches are counted on them too, so that the scores stay until the last old slice is gone.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np

from .._bins.axes import Axis, Role
from .._bins.histogram import BySegment
from .._constants import LEAST_SLICES, OUTGROWN
from .._history.history import History
from .._sources.plan import POOLED, VALUES
from .._summaries.batch import BatchSummary
from .._values import scalars
from .._values.kernels import Array
from .expected import COMMONEST, GIVEN, ExpectedColumn


def while_they_serve(
    history: History, name: Hashable, old: ExpectedColumn, derived: ExpectedColumn
) -> ExpectedColumn:
    """The column on its old bins or, once those are blind to it, as `derived` from summaries."""
    latest = history.batches[-1]
    summaries = sum(batch.values(name) is not None for batch in history.batches)
    is_retyped = _counts(latest, name) is None and latest.values(name) is not None
    if is_retyped or not any(_counts(batch, name) for batch in history.batches):
        return derived
    if summaries >= LEAST_SLICES and (old.moves or _has_outgrown(old, _counts(latest, name))):
        return derived

    axes = old.axes(for_verdict=True)
    slices = {binning: _slices(history, name, binning, len(axis)) for binning, axis in axes.items()}
    if isinstance(axes[VALUES], BySegment):
        axes[VALUES], slices[VALUES] = _with_new_segments(history, old, slices)
    return replace(
        ExpectedColumn.of_slices(history.segments, axes, slices),
        spec=old.spec,
        densities=old.densities,
        nulls_only=old.nulls_only,
        moves=old.moves or derived.moves,
        fixed=list(axes),
        stack=derived.stack,
    )


def _has_outgrown(old: ExpectedColumn, latest: Mapping[str, Array] | None) -> bool:
    """Whether many of the latest batch's values lie where the bins tell nothing of them."""
    axis = old.whole.axis
    assert isinstance(axis, Axis)
    if latest is None or scalars.is_date(old.kind):
        return False
    counts = latest[VALUES if old.shared else POOLED].sum(axis=0)[: axis.missing]
    is_beyond = np.isin(axis.roles()[: axis.missing], (Role.FAR, Role.UNSEEN)) | (old.kind is None)
    return bool(counts[is_beyond].sum() > OUTGROWN * counts.sum())


def _slices(history: History, name: Hashable, binning: str, width: int) -> Array:
    """By batch, segment and bin. A batch that lacks the column counts for nothing."""
    parts = []
    for batch in history.batches:
        rows = 1 if binning == COMMONEST else len(batch.segments)
        nothing = np.zeros((rows, width), np.int64)
        counts = _counts(batch, name)
        parts.append(counts[binning] if counts else nothing)
    if binning == COMMONEST:
        return np.stack(parts)
    return history.by_batch_and_segment(np.concatenate(parts))


def _with_new_segments(
    history: History, old: ExpectedColumn, slices: Mapping[str, Array]
) -> tuple[BySegment, Array]:
    """A segment that came later has the bins of the whole column."""
    own, whole = old.histogram.axis, old.whole.axis
    assert isinstance(own, BySegment)
    assert isinstance(whole, Axis)
    axis = BySegment({key: own.axes.get(key, whole) for key in history.segments})
    counts = np.zeros((len(history.batches), len(history.segments), len(axis)), np.int64)
    for at, (key, each) in enumerate(axis.axes.items()):
        counts[:, at, : len(each)] = slices[VALUES if key in own.axes else POOLED][
            :, at, : len(each)
        ]
    return axis, counts


def forgotten(history: History) -> History:
    """With only the counts on the user's own bins, as if it had never had old ones."""
    slices = [
        replace(
            batch,
            binned={name: {GIVEN: x[GIVEN]} for name, x in batch.binned.items() if GIVEN in x},
        )
        for batch in history.slices
    ]
    return replace(history, slices=slices)


def _counts(batch: BatchSummary, name: Hashable) -> Mapping[str, Array] | None:
    """By view, if the batch was counted on the column's old bins."""
    binnings = batch.binned.get(name, {})
    return binnings if VALUES in binnings else None
