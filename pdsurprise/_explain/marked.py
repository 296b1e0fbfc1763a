"""The values of a key that hold the marked rows: far more of them than chance would put there."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from .._constants import ALPHA, GUILTY_PART, GUILTY_ROWS, MOST_GUILTY, NEARLY_ALL, PURITY
from .._values.kernels import Array
from .._verdict.marks import Marks
from .keys import Candidate
from .suspects import WITHIN, Suspects, causes_of, sets_of


def find_suspects(
    column: Hashable,
    marks: Marks,
    weights: Array | None,
    keys: Sequence[Candidate],
    *,
    of_nulls: bool,
) -> list[Suspects]:
    """The likeliest values of each key, best first."""
    purity = PURITY if marks.follows_size else 0
    marked = marks.rows if weights is None else marks.rows * weights
    found = []
    for key in keys:
        rows, hits = (np.bincount(key.codes, x, len(key.values)) for x in (weights, marked))
        excess = hits - marks.usual * rows
        is_possible = (excess > 0) & (rows >= GUILTY_ROWS) & (hits >= purity * rows)
        # Columns that go missing together are one fault, and neither is the place of the other.
        is_possible[0] &= not of_nulls
        if key.name == column or excess.sum() <= 0 or not is_possible.any():
            continue
        places = _best_set(key, rows, hits, excess, is_possible)
        named = 2 if key.timed else len(places)
        evidence = _evidence(rows[places].sum(), hits[places].sum(), rows.sum(), hits.sum())
        evidence -= _cost(named, len(rows)) + math.log(len(keys) / ALPHA)
        is_pure = hits[places].sum() >= purity * rows[places].sum()
        if evidence > 0 and is_pure and excess[places].sum() >= GUILTY_PART * excess.sum():
            parts = excess / max(excess.sum(), excess[places].sum())
            causes = causes_of(column, key, places, WITHIN, rows / rows.sum(), parts)
            found.append(Suspects(float(evidence), key, places, causes))
    return sorted(found, key=lambda suspects: -suspects.evidence)


def _best_set(key: Candidate, rows: Array, hits: Array, excess: Array, is_possible: Array) -> Array:
    """A span of times, or the values with the highest rates."""
    order = np.argsort(-hits / (rows + 2), kind="stable")
    order, starts, stops, named = sets_of(key, order[is_possible[order]][:MOST_GUILTY])
    sums = np.vstack([[0, 0], np.column_stack([rows, hits])[order].cumsum(axis=0)])
    some_rows, some_hits = (sums[stops] - sums[starts]).T
    scores = _evidence(some_rows, some_hits, rows.sum(), hits.sum()) - _cost(named, len(rows))
    best = int(np.where(some_rows >= GUILTY_ROWS, scores, -np.inf).argmax())
    places = order[starts[best] : stops[best]]
    if key.timed:
        return np.asarray(places)
    # A small value whose rows are marked by nature would else ride along.
    places = places[np.argsort(-excess[places], kind="stable")]
    is_needed = excess[places] >= (1 - NEARLY_ALL) * excess[places[0]]
    return np.asarray(places[is_needed])


def _evidence(rows: Array, hits: Array, all_rows: float, all_hits: float) -> Array:
    """Half the G statistic of the 2 x 2 table, if these rows have the higher rate; else 0."""
    from scipy.special import entr

    def nats(hits: Array | float, rows: Array | float) -> Array:
        """What it takes to say which of some rows are marked."""
        misses = np.maximum(np.subtract(rows, hits), 0)
        return np.asarray(entr(np.maximum(hits, 0)) + entr(misses) - entr(np.maximum(rows, 0)))

    saved = nats(all_hits, all_rows) - nats(hits, rows) - nats(all_hits - hits, all_rows - rows)
    return np.where(hits * all_rows > all_hits * rows, saved, 0)


def _cost(named: Array | int, values: int) -> Array:
    """The nats that it takes to name so many of a key's values."""
    return np.asarray(named * math.log(values * math.e))
