"""Suspects by bins: the values of a key whose rows fill the bins that rose."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._constants import (
    ALPHA,
    CLEAN_REST,
    FAR_APART,
    FEW_GUILTY,
    GUILTY_PART,
    GUILTY_ROWS,
    HALF_ROW,
    MOST_CELLS,
    MOST_GUILTY,
    NEARLY_ALL,
)
from .._values.kernels import Array
from .causes import ColumnDrift, Split
from .keys import NULL, CandidateKey
from .suspects import MIX, WITHIN, Suspects, ValueSets, best_first, cost_of_naming

_LARGE_IN_MIX = 1 / 4  # of the largest part that one value has in it
_COST_OF_DETAIL = 0.02  # of the PSI, for each nat that it takes to name one value of a key


def suspects_by_bins(drift: ColumnDrift, keys: Iterable[CandidateKey]) -> list[Suspects]:
    """The likeliest values of each key, best first."""
    if not drift.psi > 0:
        return []
    moved = []
    mixes = []
    for key in keys:
        if key.name == drift.column or len(key.values) * len(drift.observed) > MOST_CELLS:
            continue
        split = _without_shared_nulls(drift.split(key), drift.missing)
        if suspects := _whose_rows_moved(drift, split):
            moved.append(suspects)
        if suspects := _whose_share_changed(drift, split):
            mixes.append(suspects)

    # A change in the mix comes first, but only if it accounts for more of the PSI.
    moved = best_first(moved)
    part_to_beat = sum(cause.part for cause in moved[0].causes) if moved else 0
    return [*(mix for mix in best_first(mixes) if mix.evidence > part_to_beat), *moved]


def _without_shared_nulls(split: Split, missing: int) -> Split:
    """Columns that go missing together are one fault, and neither is the place of the other."""
    where_key_is_null = split.observed[NULL]
    if 2 * where_key_is_null[missing] <= where_key_is_null.sum():
        return split
    expected = split.expected.copy()
    expected[NULL] = where_key_is_null
    mix = split.mix.copy()
    mix[NULL] = 0
    return split._replace(expected=expected, mix=mix)


def _whose_share_changed(drift: ColumnDrift, split: Split) -> Suspects | None:
    """Their evidence is the share of the PSI that the key's mix accounts for."""
    ranked = np.argsort(-split.mix, kind="stable")[:MOST_GUILTY]
    n = split.observed.sum(axis=1)
    m = split.reference.sum(axis=1)
    is_large = split.mix >= _LARGE_IN_MIX * split.mix.max()
    has_rows = np.maximum(n, m) >= GUILTY_ROWS
    # If some values grew, the others only made room for them.
    has_grown = n / drift.n > m / drift.m
    is_suspect = is_large & has_rows & (has_grown == has_grown[ranked[0]])
    places = ranked[is_suspect[ranked]]

    # A mix that is spread over many values, as a related measurement's is, is no place.
    if min(split.mix.sum(), split.mix[places].sum()) <= GUILTY_PART:
        return None
    # Of two keys that tell as much, such as towns and stores, the coarser is the cause.
    evidence = min(split.mix.sum(), 1) - _COST_OF_DETAIL * math.log(len(split.key.values))
    return Suspects(evidence, split.key, places, drift.causes(split, places, MIX))


class _Counts(NamedTuple):
    """Some rows for each set of values that is tried: a row for each set, a column for each bin."""

    observed: Array
    expected: Array


def _whose_rows_moved(drift: ColumnDrift, split: Split) -> Suspects | None:
    """The values whose rows lie where neither the reference nor the other rows would put them."""
    n = split.observed.sum(axis=1)
    # Shrunk, so that a value of few rows doesn't lead.
    gain_by_row = (split.observed - split.expected) @ drift.gains / (n + 2)
    ranked = np.argsort(-gain_by_row, kind="stable")
    sets = ValueSets.of(split.key, ranked[n[ranked] >= GUILTY_ROWS][:MOST_GUILTY])
    with np.errstate(divide="ignore", invalid="ignore"):  # a set may have no rows, or all
        evidence = _evidence(drift, split, sets)
    if not evidence.any():
        return None

    best = int(evidence.argmax())
    places = sets.places(best)
    if not split.key.timed:  # a value with a small part would else ride along
        parts = split.within[places]
        places = places[parts >= min((1 - NEARLY_ALL) * parts.max(), parts.max())]
    return Suspects(evidence[best], split.key, places, drift.causes(split, places, WITHIN))


def _evidence(drift: ColumnDrift, split: Split, sets: ValueSets) -> Array:
    """For each set, half a G statistic less the nats that it takes to name it.

    It is 0 unless the set holds most of the drift and leaves the rest clean, or stands far apart.
    """
    all_expected = split.expected.sum(axis=0)
    inside = _Counts(sets.sums(split.observed), sets.sums(split.expected))
    outside = _Counts(drift.observed - inside.observed, all_expected - inside.expected)

    all_gained = GUILTY_PART * (drift.observed - all_expected) @ drift.gains
    holds_most = (inside.observed - inside.expected) @ drift.gains >= all_gained
    leaves_rest_clean = _moved(outside, drift.m) <= CLEAN_REST * _moved(inside, drift.m)
    stands_apart = (sets.named <= FEW_GUILTY) & _stands_apart(drift, split.key, inside, outside)

    half_g = _half_g_by_bin(drift, inside, outside, all_expected)
    nats = half_g @ drift.excess
    cost = cost_of_naming(sets.named, split.key) - math.log(ALPHA)
    is_guilty = ((holds_most & leaves_rest_clean) | stands_apart) & (nats > cost)
    # Among the guilty, bins that rose more count for more.
    return np.where(is_guilty, (half_g @ drift.gains) * (1 - cost / nats), 0)


def _half_g_by_bin(
    drift: ColumnDrift, inside: _Counts, outside: _Counts, all_expected: Array
) -> Array:
    """Against an even drift, in which a set would have its usual share of each bin.

    Only the bins in which it has more than that count.
    """
    from scipy.special import rel_entr

    rows = inside.observed.sum(axis=1, keepdims=True)
    usual_share = np.fmax(inside.expected / all_expected, rows / drift.n).clip(0, 1)
    even = drift.observed * usual_share
    half_g = rel_entr(inside.observed, even)
    half_g += rel_entr(outside.observed.clip(0), (drift.observed - even).clip(0))
    return np.where(inside.observed > even, half_g, 0)


def _stands_apart(
    drift: ColumnDrift, key: CandidateKey, inside: _Counts, outside: _Counts
) -> Array:
    """Whether each set is far from both the reference and the rest, though those drift too."""
    rows = inside.observed.sum(axis=1)
    by_set = rows[:, np.newaxis]
    share_of_rest = (outside.observed + HALF_ROW) / (drift.n - by_set)
    elsewhere = np.maximum(inside.expected / by_set, share_of_rest)
    log_ratios = np.log(np.maximum(inside.observed / by_set / elsewhere, 1))
    distance = (inside.observed * log_ratios) @ drift.excess
    # The reference's rows tell how a value differs by nature, so half the distance will do.
    least = FAR_APART if key.reference_codes is None else FAR_APART / 2

    # A value that merely differs from the others by nature isn't in the bins that rose most.
    could_hold_it = drift.observed >= by_set / 2
    highest_gain = np.where(could_hold_it, drift.gains, 0).max(axis=1)
    is_in_risen_bins = inside.observed @ drift.gains >= GUILTY_PART * rows * highest_gain
    return np.asarray((distance >= least * rows) & is_in_risen_bins)


def _moved(counts: _Counts, reference_rows: float) -> Array:
    """The share of some rows that would have to change bins, less what chance gives."""
    observed, expected = counts
    rows = expected.sum(axis=1)
    # A normal deviate's mean size is sqrt(2 / pi) deviations, and both sides are samples.
    by_chance = np.sqrt(2 / math.pi * expected.clip(0) * (1 + rows[:, np.newaxis] / reference_rows))
    beyond_chance = abs(observed - expected) - np.minimum(by_chance, 2 * expected)
    return np.asarray(beyond_chance.sum(axis=1) / 2 / rows)
