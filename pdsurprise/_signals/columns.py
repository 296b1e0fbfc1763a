"""The signals of a column's bins. The mix of the segments has them too."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._align import Comparison
from .._bins.axes import Role
from .._bins.support import Support
from .._constants import FAR_POINT, GROSS_SHARE, LEAST_SLICES, LUMPY_DEVIATIONS, THRESHOLD
from .._history.usual import median
from .._reference.expected import ERA
from .._values.kernels import Array
from . import changes, readers, words
from .readings import Reading, Readings
from .scales import Divergence, Share
from .signal import Signal
from .subjects import BinnedSubject, ColumnSubject, roles_of


def _read_psi(subject: BinnedSubject) -> Iterator[Readings]:
    without_history = replace(subject.comparison, past=None)
    if not subject.bins_apply:
        yield readers.psi(without_history, subject.roles, math.inf)
    elif subject.threshold is not None:
        yield readers.psi(without_history, subject.roles, subject.threshold)
    else:
        yield readers.psi(subject.comparison, subject.roles, THRESHOLD)


PSI = Signal(
    "psi",
    BinnedSubject,
    _read_psi,
    Divergence(),
    changes.says,
    is_vague=True,
    outranks_threshold=True,
)


def _read_nulls(subject: BinnedSubject) -> Iterator[Readings]:
    missing = subject.roles == Role.MISSING
    comparison = subject.with_nulls or subject.comparison
    return readers.share_of_bins(comparison, missing, among=np.ones_like(missing))


NULLS = Signal(
    "nulls",
    of=BinnedSubject,
    read=_read_nulls,
    scale=Share(may_fall_in_history=True, by_points=True, gross=GROSS_SHARE),
    says=lambda x: f"{words.brief_percent(x.observed)} missing, {words.usually(x)}",
)


def _read_far(subject: BinnedSubject) -> Iterator[Readings]:
    if subject.bins_apply:
        roles = subject.roles
        yield from readers.share_of_bins(
            subject.comparison, roles == Role.FAR, among=roles != Role.MISSING
        )
    if isinstance(subject, ColumnSubject) and (era := subject.binning(ERA)):
        roles = roles_of(era)
        yield from readers.share_of_bins(era, roles == Role.FAR, among=roles != Role.MISSING)


def _say_far(reading: Reading) -> str:
    edges = changes.edges_of(reading.comparison.axis_at(reading.row))
    assert edges
    assert edges.far
    low, high = (edges.edge_names()[edge] for edge in edges.far)
    last_near_bin = edges.cuts.index((edges.far[1], False))
    grown = [
        row.place
        for row in words.bin_rows(reading.comparison, reading.row)
        if row.role == Role.FAR and row.after > row.before
    ]
    sides = []
    if not grown or min(grown) <= last_near_bin:
        sides.append(f"below {low}")
    if not grown or max(grown) > last_near_bin:
        sides.append(f"above {high}")
    return words.share_of_values(reading, " or ".join(sides))


FAR = Signal(
    "far",
    of=BinnedSubject,
    read=_read_far,
    scale=Share(least_change=FAR_POINT, may_fall_in_history=True),
    says=_say_far,
)


def _read_unseen(subject: BinnedSubject) -> Iterator[Readings]:
    comparison, roles = subject.comparison, subject.roles
    unseen = (roles == Role.UNSEEN) | (roles == Role.RARE)
    if not subject.bins_apply or not unseen.any():
        return
    unseen_to_slices = None
    if (past := comparison.past) is not None:
        groups = comparison.in_history[1]
        unseen_to_slices = unseen[groups] | readers.new_to_each_slice(past, roles[groups])

    present = roles != Role.MISSING
    for readings in readers.share_of_bins(comparison, unseen, present, unseen_to_slices):
        # About as many of the reference's rows were unseen as it has labels that it saw once.
        counts = comparison.pair.reference if comparison.whole is None else comparison.whole
        labelled = np.maximum((counts * present).sum(axis=1), 1)
        missed = readers.labels_seen_once(comparison, roles) / labelled
        table = readings.table
        table["expected"] = np.minimum(table["expected"] + missed[table["row"]], 1)
        if past is not None and len(past) < LEAST_SLICES:
            # So far one label may be this week's version as well as a constant.
            table["excused"] = (roles == Role.VALUE).sum(axis=1)[table["row"]] < 2
        yield readings


def _say_unseen(reading: Reading) -> str:
    comparison, group = reading.comparison, reading.row
    rows = [x for x in words.shown_rows(comparison, group) if x.role in (Role.UNSEEN, Role.RARE)]
    if isinstance(comparison.axis_at(group), Support):
        what = "impossible"
    else:
        what = changes.new_labels(comparison, group, rows[0]) if rows else "new labels"
    whose = "the reference would expect" if reading.expected else words.THE_REFERENCE_HAS
    return words.share_of_values(reading, what, whose)


UNSEEN = Signal(
    "unseen",
    of=BinnedSubject,
    read=_read_unseen,
    scale=Share(may_fall_in_history=True, gross=2 * GROSS_SHARE),
    says=_say_unseen,
)


def _read_values(subject: BinnedSubject) -> Iterator[Readings]:
    """The share of each of a few codes, of a sentinel, and of a value that holds most rows."""
    if subject.bins_apply:
        chosen = subject.watched[0]
        present = subject.roles != Role.MISSING
        yield from readers.share_of_each_bin(subject.comparison, chosen, among=present)
    if isinstance(subject, ColumnSubject) and subject.codes:
        yield from _read_codes_new_or_gone(subject.codes)


def _read_codes_new_or_gone(codes: Comparison) -> Iterator[Readings]:
    """Between the first and the last of dozens. A scale such as ages may move at its ends."""
    roles = roles_of(codes)
    own = np.isin(roles[0], (Role.VALUE, Role.SENTINEL)).nonzero()[0]
    if not len(own):
        return
    is_held = codes.pair.observed > 0
    was_held = codes.pair.reference > 0
    # A value that was seen once shows that more are to come.
    counts = codes.pair.reference if codes.whole is None else codes.whole[np.newaxis]
    is_complete = ~(counts == 1).any(axis=1, keepdims=True)
    chosen = (was_held & ~is_held) | (is_held & ~was_held & is_complete)
    chosen &= _holds_most_codes(codes)[:, np.newaxis]
    chosen[:, : own[0] + 1] = chosen[:, own[-1] :] = False
    for readings in readers.share_of_each_bin(codes, chosen, among=roles != Role.MISSING):
        readings.table["tries"] = len(own)
        yield readings


def _holds_most_codes(codes: Comparison) -> Array:
    """By group, whether a usual batch has the codes of most of the history's rows.

    A monthly survey has only two of the month's days, so there any code may come or go.
    """
    if codes.past is None:
        return np.ones(len(codes.keys), dtype=bool)
    rows = codes.past.sum(axis=0)
    covered = ((codes.past > 0) * rows).sum(axis=2) / rows.sum(axis=1)
    usual = median(np.where(covered > 0, covered, np.nan))
    return np.asarray(usual[codes.in_history[0]] > 0.5)


def _say_value(reading: Reading) -> str:
    comparison, group = reading.comparison, reading.row
    row = next(x for x in words.bin_rows(comparison, group) if x.place == reading.bin)
    return words.share_of_values(reading, changes.name_of(comparison, group, row))


VALUE = Signal(
    "value",
    of=BinnedSubject,
    read=_read_values,
    scale=Share(may_fall=True, deviations=LUMPY_DEVIATIONS),
    says=_say_value,
    value=lambda x, _: words.bin_name(x),
    is_vague=True,
)


def _read_others(subject: BinnedSubject) -> Iterator[Readings]:
    """Where one value holds most rows, the PSI of the other values."""
    comparison, roles = subject.comparison, subject.roles
    # A distribution's bins are its own quantiles, or were chosen by the data.
    if comparison.tested or not subject.bins_apply:
        return
    dominant = subject.watched[1]
    if not dominant.any():
        return
    others = ~dominant & (roles != Role.MISSING) & dominant.any(axis=1, keepdims=True)
    if (others & (comparison.pair.reference > 0)).any():
        yield readers.psi_among(comparison, roles, others)


OTHERS = Signal(
    "others",
    of=BinnedSubject,
    read=_read_others,
    scale=Divergence(least_rows=2),
    says=lambda x: f"besides the commonest, {changes.says(x)}",
    is_vague=True,
)
