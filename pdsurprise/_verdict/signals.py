"""Read the signals off a comparison. Each is the PSI of a histogram, or the share of some bins."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from .._align import Comparison
from .._bins.axes import Axis, Key, Role, watched
from .._bins.histogram import by_bin
from .._bins.measures import Pair, score
from .._constants import PSI_NOISE, REPEATED_ROWS
from .._values.kernels import Array
from .usual import Past, share_noise


class Signal(IntEnum):
    """In the order in which a message tells them."""

    ROWS = 0
    REPEATS = 1
    PSI = 2
    UNCOMPARED = 3
    SEGMENT = 4
    NULLS = 5
    FAR = 6
    CALENDAR = 7
    UNSEEN = 8
    COMMONEST = 9
    VALUE = 10
    OTHERS = 11
    SHAPES = 12
    TIME_OF_DAY = 13
    RELATIONS = 14
    LONE_NULLS = 15


SCORED = (Signal.PSI, Signal.OTHERS, Signal.SHAPES, Signal.TIME_OF_DAY)
"""The signals that are a PSI."""

SEGMENTS, BATCH = -1, -2
"""In place of a finding's number, for the signals that decide none of a column."""

_BY_ROLE = {
    Signal.NULLS: [Role.MISSING],
    Signal.FAR: [Role.FAR],
    Signal.UNSEEN: [Role.UNSEEN, Role.RARE],
}
_TOTALS = np.array([[role in roles for roles in _BY_ROLE.values()] for role in Role])

FIELDS = np.dtype(
    [
        ("signal", np.int8),
        ("source", np.intp),  # its comparison
        ("row", np.intp),  # its group there
        ("bin", np.intp),  # for the share of one value
        ("finding", np.intp),  # the finding that it decides
        ("observed", float),
        ("expected", float),
        ("n", float),
        ("m", float),
        ("tries", float),  # how many values could have been the one that is tested
        ("p_value", float),
        ("past", np.intp),  # its place among those that have a past, or -1
        ("noise", float),  # its sampling variance, on the scale of its past
        ("shift", float),  # what its batch's size adds to a PSI, against the slices'
        ("low", float),  # the limits of the usual
        ("high", float),
        ("least", float),  # what the slices had
        ("most", float),
        ("tripped", bool),
        ("binding", bool),  # false where the user's threshold is the whole verdict
    ]
)


_BLANK = np.zeros(1, dtype=FIELDS)
_BLANK[["tries", "past", "p_value", "low", "high", "least", "most"]] = (1, -1, *[np.nan] * 5)

Block = tuple[Array, Past | None]
"""Some signals, and the past of those that have one."""


class Reading(NamedTuple):
    """One signal in one group."""

    signal: Signal
    comparison: Comparison
    row: int
    bin: int
    observed: float
    expected: float
    least: float
    most: float
    """The range of the history's ordinary slices; NaN without one."""
    passed: bool

    @property
    def column(self) -> Hashable:
        return self.comparison.column

    @property
    def key(self) -> Key:
        return self.comparison.keys[self.row]


@dataclass(frozen=True, slots=True)
class Signals:
    """Every signal of a call, as an array of FIELDS."""

    table: Array
    sources: Sequence[Comparison]

    def readings(self, chosen: Array) -> Iterator[Reading]:
        rows = self.table[chosen]
        passed = (~(rows["tripped"] & rows["binding"])).tolist()
        fields = rows[
            ["signal", "source", "row", "bin", "observed", "expected", "least", "most"]
        ].tolist()
        for (signal, source, *rest), ok in zip(fields, passed, strict=True):
            yield Reading._make((Signal(signal), self.sources[source], *rest, ok))


def block(signal: Signal | Array, rows: Array, **fields: Any) -> Array:
    """Signals for these groups of a comparison."""
    table = _BLANK.repeat(len(rows))
    table["signal"], table["row"] = signal, rows
    for name, values in fields.items():
        table[name] = values
    return table


def roles_of(comparison: Comparison) -> Array:
    """Each bin's role, in the shape of the counts."""
    shape = comparison.pair.observed.shape
    roles = np.zeros(shape, dtype=np.int8)
    found = by_bin(comparison.axis, comparison.keys, _roles)
    if found is not None:
        roles[:, : found.shape[-1]] = found
    return roles


def _roles(axis: Axis) -> Array:
    return axis.roles()


def _singles(comparison: Comparison, roles: Array) -> Array:
    """Among few labels, how many the reference saw once: about as many of its rows were unseen."""
    counts = comparison.pair.reference if comparison.whole is None else comparison.whole
    few = (roles == Role.UNSEEN).any(axis=1) & np.isfinite(comparison.pair.m)
    return np.asarray(((counts > 0) & (counts < 1.5) & (roles == Role.VALUE)).sum(axis=1) * few)


def tested(comparison: Comparison, roles: Array) -> Pair:
    """The counts for the test of chance.

    A sample that saw some label only once has missed others, and overrates the rare ones that it
    did see. So those are tested as one with the unseen.
    """
    if comparison.tested:
        return comparison.tested
    incomplete = _singles(comparison, roles) > 0
    if not incomplete.any():
        return comparison.pair
    observed, reference, n, m = comparison.pair
    rare = (roles != Role.MISSING) & (reference < REPEATED_ROWS) & incomplete[:, np.newaxis]
    observed, reference = (
        np.column_stack([x * ~rare, (x * rare).sum(axis=1)]) for x in (observed, reference)
    )
    return Pair(observed, reference, n, m)


def _tally(counts: Array, roles: Array) -> tuple[Array, Array]:
    """The rows of each bin and of each kind of bin, and the rows of which they are a share."""
    sums = np.einsum("...b,...bs->...s", counts, _TOTALS[roles])
    rows = np.concatenate([counts, sums], axis=-1, dtype=float)
    of = np.empty(rows.shape)
    of[...] = (counts.sum(axis=-1) - sums[..., 0])[..., np.newaxis]
    of[..., counts.shape[-1]] = counts.sum(axis=-1)
    return rows, of


def _segments(comparison: Comparison) -> tuple[Array, Array]:
    """Each group's segment in the history, and for each of those a group that has it."""
    assert comparison.past is not None
    segments = comparison.segments
    segments = np.zeros(len(comparison.keys), np.intp) if segments is None else segments
    groups = np.zeros(comparison.past.shape[1] + 1, np.intp)
    groups[segments] = range(len(segments))
    return segments, groups[:-1]


def with_past(table: Array, places: Array, k: Array, n: Array, rivals: int = 1) -> Block:
    """Shares, given the counts by slice of those at `places`, and the rows that they are among."""
    with np.errstate(invalid="ignore"):
        values, pooled = k / n, k.sum(axis=0) / n.sum(axis=0)
    table["past"], table["noise"] = places, share_noise(pooled[places], table["n"])
    scaled = np.arcsin(np.sqrt(values.clip(0, 1)))
    return table, Past(values, scaled, share_noise(pooled, n), n, np.full(k.shape[1], rivals))


def shares(comparison: Comparison, roles: Array, only: Signal | None = None) -> Block:
    """The shares of nulls, far values, unseen labels and watched values.

    All but the first are among the rows that aren't null.
    """
    observed, reference, n, m = comparison.pair
    width = observed.shape[1]
    (k, of_n), (r, of_m) = _tally(observed, roles), _tally(reference, roles)
    whole = of_m[:, 0] if comparison.whole is None else comparison.whole[:-1].sum()
    r[:, -1] += _singles(comparison, roles) * of_m[:, 0] / np.maximum(whole, 1)
    signals = np.array([*[Signal.VALUE] * width, *_BY_ROLE], dtype=np.int8)
    chosen = np.concatenate([watched(roles, reference)[0], _TOTALS[roles].any(axis=1)], axis=1)
    rows, bins = (chosen & (of_n > 0) & (of_m > 0) & (only is None or signals == only)).nonzero()
    table = block(
        signals[bins],
        rows,
        bin=bins,
        observed=k[rows, bins] / of_n[rows, bins],
        expected=np.minimum(r[rows, bins] / of_m[rows, bins], 1),
        n=n[rows] * of_n[rows, bins] / of_n[rows, width],
        m=m[rows] * of_m[rows, bins] / of_m[rows, width],
    )
    if (past := comparison.past) is None:
        return table, None
    segments, groups = _segments(comparison)
    k, of = _tally(past, roles[groups])
    # To a slice, a label that no other slice has was unseen.
    k[..., -1] += (past * (past == past.sum(axis=0)) * (roles[groups] == Role.VALUE)).sum(axis=-1)
    cells, places = np.unique(segments[rows] * len(signals) + bins, return_inverse=True)
    k, of = (x.reshape(len(past), -1)[:, cells] for x in (k, of))
    return with_past(table, places, k, of, len(groups))


def share(signal: Signal, comparison: Comparison, of: int, among: int) -> Block:
    """The share of one bin among the first few, for a comparison without segments."""
    observed, reference, n, _ = comparison.pair
    ours, theirs = observed[:, :among].sum(axis=1), reference[:, :among].sum(axis=1)
    rows = ((ours > 0) & (theirs > 0) & np.isfinite(n)).nonzero()[0]
    sizes = {"n": ours[rows], "m": theirs[rows]}
    table = block(
        signal,
        rows,
        observed=observed[rows, of] / ours[rows],
        expected=reference[rows, of] / theirs[rows],
        bin=of,
        **sizes,
    )
    if (past := comparison.past) is None:
        return table, None
    return with_past(
        table, np.zeros(len(rows), np.intp), past[..., of], past[..., :among].sum(axis=-1)
    )


def commonest(comparison: Comparison, overlap: Array | None) -> Block:
    """The share of the commonest value that isn't watched, against that of the reference's.

    Segments that make up only `overlap` of the reference may hold all the rows of its commonest.
    """
    table, past = share(Signal.COMMONEST, comparison, 0, among=3)
    most, others = comparison.pair.reference[table["row"], :2].T
    table["tries"] += others / np.maximum(most, 1)
    if overlap is not None:
        table["expected"] = np.minimum(
            table["expected"] / np.maximum(overlap[table["row"]], 1e-9), 1
        )
    return table, past


def psi(signal: Signal, comparison: Comparison, limit: float) -> Block:
    """A PSI in each group, still to be scored. A slice's was against the other slices."""
    _, _, n, m = comparison.pair
    table = block(signal, np.arange(len(n)), expected=limit, n=n, m=m)
    if (past := comparison.past) is None:
        return table, None
    segments, groups = _segments(comparison)
    ours, others = (x.reshape(-1, past.shape[2]) for x in (past, past.sum(axis=0) - past))
    values, rows = (
        score([Pair.of(ours, others)], "psi")[0].reshape(past.shape[:2]),
        past.sum(axis=2),
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        typical = (rows > 0).sum(axis=0) / rows.sum(axis=0)
        freedom = (past.sum(axis=0) > 0).sum(axis=1) - 1
        table["shift"] = freedom[segments] * (1 / n - typical[segments])
        table["past"], table["noise"] = segments, PSI_NOISE / n
        return table, Past(
            values, np.sqrt(values), PSI_NOISE / rows, rows, np.full(len(groups), len(groups))
        )


def among(comparison: Comparison, kept: Array) -> Comparison:
    """The comparison of only some bins' rows, among themselves."""
    observed, reference, n, m = comparison.pair
    sides, sizes = (observed * kept, reference * kept), []
    for side, whole, size in zip(sides, (observed, reference), (n, m), strict=True):
        share = side.sum(axis=1) / np.maximum(whole.sum(axis=1), np.finfo(float).tiny)
        sizes.append(np.where(share > 0, size, 0) * share)
    past = None if comparison.past is None else comparison.past * kept[_segments(comparison)[1]]
    pair = Pair(sides[0], sides[1], sizes[0], sizes[1])
    return replace(comparison, pair=pair, tested=None, past=past)


def others(comparison: Comparison, roles: Array) -> Comparison | None:
    """Where one value holds most rows, the other values."""
    if comparison.tested:  # a distribution's bins are its own quantiles, or chosen by the data
        return None
    dominant = watched(roles, comparison.pair.reference)[1]
    kept = ~dominant & (roles != Role.MISSING) & dominant.any(axis=1, keepdims=True)
    return among(comparison, kept) if (kept & (comparison.pair.reference > 0)).any() else None
