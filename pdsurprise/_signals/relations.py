"""The signals of two columns: how much of their relation is left, and nulls that come alone."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from .._align import Comparison
from .._bins import relations
from .._bins.axes import Numbered
from .._bins.measures import Pair
from .._constants import PAIR_NOISE
from .._history.history import History
from .._reference.expected import RELATIONS
from .._values import scalars
from .._values.kernels import Array
from . import readers, words
from .readings import Earlier, Reading, Readings, new_table
from .scales import Share, Strength
from .signal import Signal
from .subjects import Batch

_ROWS = Numbered(["rows"])


def _comparison(batch: Batch, pair: Sequence[Hashable], n: Array, m: float) -> Comparison:
    sides = Pair.of(n[:, np.newaxis], np.full((len(batch.keys), 1), m))
    return Comparison(pair[0], batch.keys, _ROWS, sides, partner=pair[1])


def _read_from_tables(batch: Batch) -> Iterator[Readings]:
    """A plain reference has a table of each pair, which the data is counted into too."""
    layout = batch.layout
    counted = [x for x in layout.expected.relations if x.names in layout.counts.joint]
    if not counted:
        return
    tables = []
    for relation in counted:
        histogram = layout.counts.joint[relation.names]
        if layout.levels:
            histogram = histogram.project(batch.margin)
        tables.append(histogram.at(batch.keys).reshape(-1, *relation.table.shape))
    ours = relations.pad(tables)
    (theirs,) = relations.pad([relation.table[np.newaxis] for relation in counted])
    left, variance = relations.strength(ours, theirs, relations.expected_counts(theirs))
    n, m = ours.sum(axis=(2, 3)), theirs.sum(axis=(1, 2))

    for at, relation in enumerate(counted):
        held = n[:, at].nonzero()[0]
        rows = n[held, at]
        noise = variance[held, at] * (1 + rows / m[at])  # the reference is a sample too
        table = new_table(held, observed=left[held, at], expected=1, noise=noise, n=rows)
        yield Readings(_comparison(batch, relation.names, n[:, at], m[at]), table)


def _watched_history(batch: Batch) -> History | None:
    expected = batch.layout.expected
    return expected.history if RELATIONS in expected.watch and batch.summaries else None


def _is_compared(batch: Batch, pair: Sequence[Hashable]) -> bool:
    return all(name in batch.layout.expected.columns for name in pair)


def _sample_rows(batch: Batch) -> Array:
    rows = np.zeros(len(batch.keys))
    rows[list(batch.summaries)] = [summary.pairs.rows for summary in batch.summaries.values()]
    return rows


def _read_from_summaries(batch: Batch) -> Iterator[Readings]:
    """Each batch of a history has measured its own pairs, and so has this one."""
    history = _watched_history(batch)
    if history is None or not history.pairs.related:
        return
    usual = history.pairs
    rows = np.array(list(batch.summaries))
    ours = batch.pairs.strength_of(usual.related)
    theirs = usual.strength_of(usual.related)
    n = _sample_rows(batch)
    m = np.maximum(usual.rows, 1)
    noise = PAIR_NOISE / np.maximum(n[rows], 1)
    for at, pair in enumerate(usual.related):
        if _is_compared(batch, pair):
            table = new_table(rows, observed=ours[:, at], noise=noise, n=n[rows], past=0)
            earlier = Earlier(theirs[:, at : at + 1], m)
            yield Readings(_comparison(batch, pair, n, m.sum()), table, earlier)


def _read_relations(batch: Batch) -> Iterator[Readings]:
    read = _read_from_summaries if batch.layout.expected.history else _read_from_tables
    return read(batch)


def _names(reading: Reading) -> tuple[str, str]:
    return scalars.show_name(reading.column), scalars.show_name(reading.comparison.partner)


def _say_relation(reading: Reading) -> str:
    column, partner = _names(reading)
    left = max(reading.observed / reading.expected, 0)
    return (
        f"{column} no longer follows {partner}, as after a shuffle or a wrong join: "
        f"{left:.0%} of their relation is left"
    )


RELATION = Signal(
    "relations",
    of=Batch,
    read=_read_relations,
    scale=Strength(),
    says=_say_relation,
    value=lambda x, _: _names(x)[1],
    names_its_columns=True,
)


def _read_lone_nulls(batch: Batch) -> Iterator[Readings]:
    """Where two columns go missing together, one that does so alone shows before its share does."""
    history = _watched_history(batch)
    if history is None or not history.pairs.missing_together:
        return
    usual = history.pairs
    rows = np.array(list(batch.summaries))
    ends = usual.ends(usual.missing_together)
    _, our_alone, our_rows = batch.pairs.missing(*ends)
    _, their_alone, their_rows = usual.missing(*ends)
    for at, pair in enumerate(usual.missing_together):
        if _is_compared(batch, pair):
            alone, n = our_alone[:, at], our_rows[:, at]
            were_alone, m = their_alone[:, [at]], their_rows[:, [at]]
            told = n > 0
            table = new_table(rows[told], observed=alone[told] / n[told], n=n[told], m=m.sum())
            readings = Readings(_comparison(batch, pair, _sample_rows(batch), m.sum()), table)
            yield readers.with_past_shares(readings, np.zeros(len(table), np.intp), were_alone, m)


def _say_lone_nulls(reading: Reading) -> str:
    column, partner = _names(reading)
    share = f"{words.brief_percent(reading.observed)} of rows, {words.usually(reading)}"
    return f"{column} is missing without {partner} in {share}"


LONE_NULLS = Signal(
    "lone_nulls",
    of=Batch,
    read=_read_lone_nulls,
    scale=Share(),
    says=_say_lone_nulls,
    value=lambda x, _: _names(x)[1],
    names_its_columns=True,
)
