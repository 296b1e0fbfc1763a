"""Read the signals off a comparison. Each is the PSI of a histogram, or the share of some bins."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from .._align import Comparison
from .._core.axes import Axis, Key, Role, watched
from .._core.constants import REPEATED_ROWS
from .._core.histogram import by_bin
from .._core.kernels import Array
from .._core.measures import Pair


class Signal(IntEnum):
    """In the order in which a message tells them."""

    PSI = 0
    UNCOMPARED = 1
    SEGMENT = 2
    NULLS = 3
    FAR = 4
    UNSEEN = 5
    COMMONEST = 6
    VALUE = 7
    OTHERS = 8
    SHAPES = 9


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
        ("finding", np.intp),  # the finding that it decides, or -1
        ("observed", float),
        ("expected", float),
        ("n", float),
        ("m", float),
        ("tries", float),  # how many values could have been the one that is tested
        ("p_value", float),
        ("tripped", bool),
        ("binding", bool),  # false where the user's threshold is the whole verdict
    ]
)


class Reading(NamedTuple):
    """One signal in one group."""

    signal: Signal
    comparison: Comparison
    row: int
    bin: int
    observed: float
    expected: float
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
        fields = rows[["signal", "source", "row", "bin", "observed", "expected"]].tolist()
        for (signal, source, *rest), ok in zip(fields, passed, strict=True):
            yield Reading._make((Signal(signal), self.sources[source], *rest, ok))


def block(signal: Signal | Array, rows: Array, **fields: Any) -> Array:
    """Signals for these groups of a comparison."""
    table = np.zeros(len(rows), dtype=FIELDS)
    table["signal"], table["row"], table["tries"] = signal, rows, 1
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
    return np.asarray(((counts == 1) & (roles == Role.VALUE)).sum(axis=1) * few)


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
    rows = np.concatenate([counts, sums], axis=-1)
    of = np.empty(rows.shape)
    of[...] = (counts.sum(axis=-1) - sums[..., 0])[..., np.newaxis]
    of[..., counts.shape[-1]] = counts.sum(axis=-1)
    return rows, of


def shares(comparison: Comparison, roles: Array) -> Array:
    """The shares of nulls, far values, unseen labels and watched values.

    All but the first are among the rows that aren't null.
    """
    observed, reference, n, m = comparison.pair
    width = observed.shape[1]
    (k, of_n), (r, of_m) = _tally(observed, roles), _tally(reference, roles)
    whole = of_m[:, 0] if comparison.whole is None else comparison.whole[:-1].sum()
    r = r.astype(float)
    r[:, -1] += _singles(comparison, roles) * of_m[:, 0] / np.maximum(whole, 1)
    chosen = np.concatenate([watched(roles, reference)[0], _TOTALS[roles].any(axis=1)], axis=1)
    rows, bins = (chosen & (of_n > 0) & (of_m > 0)).nonzero()
    of_n, of_m, all_n, all_m = (
        of_n[rows, bins],
        of_m[rows, bins],
        of_n[rows, width],
        of_m[rows, width],
    )
    return block(
        np.array([*[Signal.VALUE] * width, *_BY_ROLE], dtype=np.int8)[bins],
        rows,
        bin=bins,
        observed=k[rows, bins] / of_n,
        expected=np.minimum(r[rows, bins] / of_m, 1),
        n=n[rows] * of_n / all_n,
        m=m[rows] * of_m / all_m,
    )


def commonest(comparison: Comparison, overlap: Array | float) -> Array:
    """The share of the commonest value that isn't watched, against that of the reference's.

    Segments that make up only `overlap` of the reference may hold all the rows of its commonest.
    """
    observed, reference, n, _ = comparison.pair
    ours, theirs = observed[:, :-1].sum(axis=1), reference[:, :-1].sum(axis=1)
    rows = ((ours > 0) & (theirs > 0) & np.isfinite(n)).nonzero()[0]
    most = reference[rows, 0]
    return block(
        Signal.COMMONEST,
        rows,
        observed=observed[rows, 0] / ours[rows],
        expected=np.minimum((reference[:, 0] / np.maximum(theirs * overlap, 1))[rows], 1),
        n=ours[rows],
        m=theirs[rows],
        tries=1 + reference[rows, 1] / np.maximum(most, 1),
    )


def among(comparison: Comparison, kept: Array) -> Comparison:
    """The comparison of only some bins' rows, among themselves."""
    observed, reference, n, m = comparison.pair
    sides, sizes = (observed * kept, reference * kept), []
    for side, whole, size in zip(sides, (observed, reference), (n, m), strict=True):
        share = side.sum(axis=1) / np.maximum(whole.sum(axis=1), np.finfo(float).tiny)
        sizes.append(np.where(share > 0, size, 0) * share)
    return replace(comparison, pair=Pair(sides[0], sides[1], sizes[0], sizes[1]), tested=None)


def others(comparison: Comparison, roles: Array) -> Comparison | None:
    """Where one value holds most rows, the other values."""
    if comparison.tested:  # a distribution's bins are its own quantiles, or chosen by the data
        return None
    dominant = watched(roles, comparison.pair.reference)[1]
    kept = ~dominant & (roles != Role.MISSING) & dominant.any(axis=1, keepdims=True)
    return among(comparison, kept) if (kept & (comparison.pair.reference > 0)).any() else None
