"""Suspects by marked rows: the values of a key that hold far more than chance would put there."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from .._constants import ALPHA, GUILTY_PART, GUILTY_ROWS, MOST_GUILTY, NEARLY_ALL, PURITY
from .._values.kernels import Array
from .._verdict.marks import Marks
from .keys import NULL, CandidateKey
from .suspects import WITHIN, Suspects, ValueSets, best_first, causes_of, cost_of_naming


class _Tally(NamedTuple):
    """By the values of a key."""

    rows: Array
    marked: Array
    excess: Array
    """The marked rows beyond the usual share."""


def suspects_by_rows(
    column: Hashable,
    marks: Marks,
    weights: Array | None,
    keys: Sequence[CandidateKey],
    *,
    of_nulls: bool,
) -> list[Suspects]:
    """The likeliest values of each key, best first."""
    purity = PURITY if marks.follows_size else 0
    marked_rows = marks.rows.nonzero()[0]
    found = []
    for key in keys:
        if key.name == column:
            continue
        tally = _tally(key, marked_rows, weights, marks.usual)
        is_possible = _may_be_guilty(tally, purity)
        if of_nulls:  # columns that go missing together are one fault, and neither is its place
            is_possible[NULL] = False
        if tally.excess.sum() <= 0 or not is_possible.any():
            continue
        places = _best_set(key, tally, is_possible)
        evidence = _net_evidence(key, tally, places, keys_tried=len(keys))
        if evidence > 0 and _holds_the_fault(tally, places, purity):
            shares = tally.rows / tally.rows.sum()
            parts = tally.excess / max(tally.excess.sum(), tally.excess[places].sum())
            causes = causes_of(column, key, places, WITHIN, shares, parts)
            found.append(Suspects(evidence, key, places, causes))
    return best_first(found)


def _tally(key: CandidateKey, marked_rows: Array, weights: Array | None, usual: float) -> _Tally:
    size = len(key.values)
    if weights is None:
        rows = key.sizes
        marked = np.bincount(key.codes[marked_rows], minlength=size).astype(float)
    else:
        rows = np.bincount(key.codes, weights, size)
        marked = np.bincount(key.codes[marked_rows], weights[marked_rows], size)
    return _Tally(rows, marked, marked - usual * rows)


def _may_be_guilty(tally: _Tally, purity: float) -> Array:
    is_pure = tally.marked >= purity * tally.rows
    return np.asarray((tally.excess > 0) & (tally.rows >= GUILTY_ROWS) & is_pure)


def _holds_the_fault(tally: _Tally, places: Array, purity: float) -> bool:
    is_pure = tally.marked[places].sum() >= purity * tally.rows[places].sum()
    return bool(is_pure and tally.excess[places].sum() >= GUILTY_PART * tally.excess.sum())


def _best_set(key: CandidateKey, tally: _Tally, is_possible: Array) -> Array:
    """A span of times, or the values with the highest rates."""
    rates = tally.marked / (tally.rows + 2)  # shrunk, so that a value of few rows doesn't lead
    ranked = np.argsort(-rates, kind="stable")
    sets = ValueSets.of(key, ranked[is_possible[ranked]][:MOST_GUILTY])
    rows = sets.sums(tally.rows)
    scores = _evidence(rows, sets.sums(tally.marked), tally) - cost_of_naming(sets.named, key)
    places = sets.places(int(np.where(rows >= GUILTY_ROWS, scores, -np.inf).argmax()))
    if key.timed:
        return places
    # A small value whose rows are marked by nature would else ride along.
    places = places[np.argsort(-tally.excess[places], kind="stable")]
    is_needed = tally.excess[places] >= (1 - NEARLY_ALL) * tally.excess[places[0]]
    return np.asarray(places[is_needed])


def _net_evidence(key: CandidateKey, tally: _Tally, places: Array, *, keys_tried: int) -> float:
    """In nats, beyond what the best of so many sets and keys would have by chance."""
    evidence = _evidence(tally.rows[places].sum(), tally.marked[places].sum(), tally)
    named = 2 if key.timed else len(places)
    return float(evidence - (cost_of_naming(named, key) + math.log(keys_tried / ALPHA)))


def _evidence(rows: Array, marked: Array, tally: _Tally) -> Array:
    """Half the G statistic of the 2 x 2 table, if these rows have the higher rate; else 0."""
    all_rows = tally.rows.sum()
    all_marked = tally.marked.sum()
    saved = (
        _entropy(all_marked, all_rows)
        - _entropy(marked, rows)
        - _entropy(all_marked - marked, all_rows - rows)
    )
    return np.where(marked * all_rows > all_marked * rows, saved, 0)


def _entropy(marked: Array, rows: Array) -> Array:
    """The nats that it takes to say which of some rows are marked."""
    from scipy.special import entr

    # A difference of weights may fall just below 0, where entr is infinite.
    unmarked = np.maximum(rows - marked, 0)
    return np.asarray(entr(np.maximum(marked, 0)) + entr(unmarked) - entr(np.maximum(rows, 0)))
