"""The ways to read a share or a PSI, in the batch and in each slice of a history alike."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._align import Comparison
from .._bins.axes import Numbered, Role
from .._bins.histogram import Keys
from .._bins.measures import Pair
from .._constants import LEAST_SLICES, REPEATED_ROWS, THRESHOLD
from .._history.usual import amount_noise
from .._values.kernels import Array, side_by_side
from .readings import Earlier, Readings, new_table
from .subjects import Sides


def with_past_shares(
    readings: Readings, series: Array, part: Array, whole: Array, segments: int = 1
) -> Readings:
    """Shares with their history: `part` of `whole` rows, by slice and series."""
    readings.table["past"] = series
    readings.table["remixed"] = readings.comparison.is_remixed
    return Readings(readings.comparison, readings.table, Earlier(part / whole, whole, segments))


def shares(comparison: Comparison, sides: Sides, **fields: Any) -> Readings:
    """From sides that hold a share and the rows behind it, in their last axis."""
    observed, n = sides.ours[:, 0], sides.ours[:, 1]
    past, m = sides.theirs[..., 0], sides.theirs[..., 1]
    their_rows = m.sum(axis=0)[sides.series]
    table = new_table(sides.rows, observed=observed, n=n, m=their_rows, past=sides.series, **fields)
    return Readings(comparison, table, Earlier(past, m, m.shape[1] // sides.kinds))


def share_and_rows(part: Array, whole: Array, most_rows: Array | float = np.inf) -> Array:
    """What `shares` takes. Rows that come in clusters tell no more than `most_rows` would."""
    return side_by_side(part / whole, np.minimum(whole, most_rows))


def amounts(comparison: Comparison, sides: Sides, unit: Array, **fields: Any) -> Readings:
    """From sides that hold an amount and its standard error. Each segment has its `unit`."""
    observed, error = sides.ours[:, 0], sides.ours[:, 1]
    own_unit = unit[sides.series // sides.kinds]
    noise = amount_noise(observed, error, own_unit)
    table = new_table(
        sides.rows, observed=observed, noise=noise, unit=own_unit, past=sides.series, **fields
    )
    earlier = Earlier(sides.theirs[..., 0], sides.theirs[..., 1], segments=len(unit))
    return Readings(comparison, table, earlier)


def without_error(amounts: Array) -> Array:
    """What `amounts` takes, for a sum or an extreme. A mean needs its standard error."""
    return side_by_side(amounts, 0 * amounts)


def named_bins(keys: Keys, column: Hashable, names: Sequence[str]) -> Comparison:
    """For readings that have no counts, and whose `bin` only picks some words for a message."""
    nothing = np.zeros((len(keys), 1))
    return Comparison(column, keys, Numbered(names), Pair.of(nothing, nothing))


def facts(keys: Keys, column: Hashable, faults: Mapping[int, str]) -> Readings:
    """From what is wrong in each of some groups, which is "" where nothing is."""
    is_wrong = [bool(sentence) for sentence in faults.values()]
    table = new_table(np.array(list(faults), np.intp), observed=is_wrong, bin=range(len(faults)))
    return Readings(named_bins(keys, column, list(faults.values())), table)


def new_to_each_slice(past: Array, roles: Array) -> Array:
    """By slice, segment and bin, the labels that a slice has and the week before it hadn't.

    That is a shorter memory than a batch meets, so it also shows how lumpy rare labels are. In the
    first week, they are those that no other slice has.
    """
    upto = past.cumsum(axis=0)
    is_first = past == upto[-1]
    is_first[LEAST_SLICES + 1 :] = upto[LEAST_SLICES:-1] == upto[: -LEAST_SLICES - 1]
    is_open = ((roles == Role.UNSEEN) | (roles == Role.RARE)).any(axis=1, keepdims=True)
    return np.asarray(is_first & (past > 0) & (roles == Role.VALUE) & is_open)


def _rows_in(comparison: Comparison, bins: Array) -> Array:
    """By side and group."""
    return np.asarray(np.add.reduce(comparison.both_sides * bins, 2))


def _shares(comparison: Comparison, rows: Array, part: Array, whole: Array) -> Readings:
    """For these groups, each side's `part` as a share of its `whole`."""
    ours, theirs = part / whole
    sizes = np.array([comparison.pair.n, comparison.pair.m]).take(rows, axis=1)
    n, m = sizes * whole / np.add.reduce(comparison.both_sides, 2).take(rows, axis=1)
    table = new_table(rows, observed=ours, expected=np.minimum(theirs, 1), n=n, m=m)
    return Readings(comparison, table)


def share_of_bins(
    comparison: Comparison, part: Array, among: Array, past_part: Array | None = None
) -> Iterator[Readings]:
    """The rows of the bins `part` as a share of those of `among`. Both are masks by group and bin.

    `past_part` marks other bins for the history, by slice, segment and bin.
    """
    if not np.count_nonzero(part):
        return
    whole = _rows_in(comparison, among)
    rows = (part.any(axis=1) & (whole[0] > 0) & (whole[1] > 0)).nonzero()[0]
    in_part = _rows_in(comparison, part)
    readings = _shares(comparison, rows, in_part.take(rows, axis=1), whole.take(rows, axis=1))
    if (past := comparison.past) is not None:
        segments, groups = comparison.in_history
        held = np.add.reduce(past * (part[groups] if past_part is None else past_part), 2)
        past_whole = np.add.reduce(past * among[groups], 2)
        readings = with_past_shares(readings, segments[rows], held, past_whole, len(groups))
    yield readings


def share_of_each_bin(comparison: Comparison, chosen: Array, among: Array) -> Iterator[Readings]:
    """The same for each of the chosen bins by itself."""
    if not np.count_nonzero(chosen):
        return
    whole = _rows_in(comparison, among)
    has_both = (whole[0] > 0) & (whole[1] > 0)
    rows, bins = (chosen & has_both[:, np.newaxis]).nonzero()
    readings = _shares(comparison, rows, comparison.both_sides[:, rows, bins], whole[:, rows])
    readings.table["bin"] = bins
    if (past := comparison.past) is not None:
        segments, groups = comparison.in_history
        width = past.shape[2]
        cells, series = np.unique(segments[rows] * width + bins, return_inverse=True)
        held = past.reshape(len(past), -1)[:, cells]
        past_whole = (past * among[groups]).sum(axis=2)[:, cells // width]
        readings = with_past_shares(readings, series, held, past_whole, len(groups))
    yield readings


def labels_seen_once(comparison: Comparison, roles: Array) -> Array:
    """Among few labels, how many the reference saw once: about as many of its rows were unseen."""
    counts = comparison.pair.reference if comparison.whole is None else comparison.whole
    is_few = (roles == Role.UNSEEN).any(axis=1) & np.isfinite(comparison.pair.m)
    singles = (counts > 0) & (counts < 1.5) & (roles == Role.VALUE)
    return np.asarray(singles.sum(axis=1) * is_few)


def _counts_to_test(comparison: Comparison, roles: Array) -> Pair:
    """The counts for the test of chance.

    A sample that saw some label only once has missed others, and overrates the rare ones that it
    did see. So those are tested as one with the unseen.
    """
    if comparison.tested:
        return comparison.tested
    if not np.count_nonzero(roles == Role.UNSEEN):
        return comparison.pair
    incomplete = labels_seen_once(comparison, roles) > 0
    if not incomplete.any():
        return comparison.pair
    observed, reference, n, m = comparison.pair
    rare = (roles != Role.MISSING) & (reference < REPEATED_ROWS) & incomplete[:, np.newaxis]

    def merged(counts: Array) -> Array:
        return np.column_stack([counts * ~rare, (counts * rare).sum(axis=1)])

    return Pair(merged(observed), merged(reference), n, m)


def psi(comparison: Comparison, roles: Array, limit: float = THRESHOLD) -> Readings:
    """The PSI of each group, which its scale scores. A slice's was against the other slices."""
    _, _, n, m = comparison.pair
    table = new_table(np.arange(len(n)), expected=limit, n=n, m=m)
    readings = Readings(comparison, table, tested=_counts_to_test(comparison, roles))
    if (past := comparison.past) is None:
        return readings

    segments, groups = comparison.in_history
    total = past.sum(axis=0)
    others = total - past
    if np.count_nonzero(roles == Role.VALUE):
        others *= ~new_to_each_slice(past, roles[groups])
    rows = past.sum(axis=2)
    # Chance alone gives a PSI of about its degrees of freedom over its rows.
    freedom = (total > 0).sum(axis=1) - 1
    typical_rows = rows.sum(axis=0) / (rows > 0).sum(axis=0)
    table["shift"] = freedom[segments] * (1 / n - 1 / typical_rows[segments])
    table["past"] = segments
    return readings._replace(earlier=Earlier(past, others, len(groups)))


def psi_among(comparison: Comparison, roles: Array, kept: Array) -> Readings:
    """The PSI of only some bins' rows, among themselves."""
    pair = comparison.pair.among(kept)
    past = comparison.past
    if past is not None:
        past = past * kept[comparison.in_history[1]]
    return psi(replace(comparison, pair=pair, tested=None, past=past), roles)
