"""The signals of a batch as a whole: its rows, its repeats and its key's time of day."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._align import Comparison
from .._bins import relations
from .._bins.axes import Numbered, Role
from .._bins.distinct import REPEATS as REPEATED
from .._bins.distinct import Distinct
from .._bins.measures import Pair
from .._constants import BATCH_DEVIATIONS
from .._history.usual import Past, Volumes
from .._reference.expected import ROWS
from .._sources.across import CLOCK, REPEATS
from .._values import scalars
from .._values.kernels import Array
from . import readers, words
from .readings import Reading, Readings, new_table
from .scales import Amount, Divergence, Share, Strength
from .signal import Signal
from .subjects import Batch, roles_of
from .words import percent

_ROWS = Numbered(["rows"])
_SEVERAL_BATCHES = 2.5


def _observed(batch: Batch, view: object) -> Array | None:
    layout = batch.layout
    if (counted := layout.counts.across.get(view)) is None:
        return None
    counted = counted.project(batch.pool) if layout.levels else counted
    counts: Array = (counted.histogram() if isinstance(counted, Distinct) else counted).at(
        batch.keys
    )
    return counts


def _read_rows(batch: Batch) -> Iterator[Readings]:
    layout, keys = batch.layout, batch.keys
    history = layout.expected.history
    if not history or ROWS not in layout.expected.watch or (usable := history.usable) is None:
        return
    volumes = Volumes(history.rows[usable].sum(axis=1), [history.labels[at] for at in usable])
    homes, sizes = layout.homes(batch.pool, keys), layout.sizes[0]
    found = np.bincount(homes[homes >= 0], sizes[homes >= 0], len(keys))
    held = found.nonzero()[0] if layout.over else np.arange(len(keys))
    dates = [key[-1] for key in keys] if layout.over else [history.date_of(layout.counts.hours)]
    usual = np.array([volumes.of(found[at], dates[at]) for at in held]).reshape(-1, 5).T
    table = new_table(
        held,
        observed=found[held],
        **dict(zip(("expected", "low", "high", "least", "most"), usual, strict=True)),
    )
    pair = Pair.of(found[:, np.newaxis], np.full((len(keys), 1), history.rows.sum()))
    yield Readings(Comparison(None, keys, _ROWS, pair), table)


def _say_rows(reading: Reading) -> str:
    usual = words.between(f"{reading.least:,.0f}", f"{reading.most:,.0f}")
    sentence = f"{reading.observed:,.0f}, where a batch usually has {usual}"
    if reading.observed > _SEVERAL_BATCHES * reading.most:
        sentence += "; if these are several batches, check them with over="
    return sentence


ROW_COUNT = Signal("rows", of=Batch, read=_read_rows, scale=Amount(), says=_say_rows)


def _against_history(batch: Batch, view: str) -> Comparison | None:
    layout, keys = batch.layout, batch.keys
    history, observed = layout.expected.history, _observed(batch, view)
    if not history or observed is None or (past := layout.past(history.across.get(view))) is None:
        return None
    pair = Pair.of(observed, np.tile(past.sum(axis=0), (len(keys), 1)))
    name, axis = (history.over.name, history.clock) if view == CLOCK else (None, REPEATED)
    assert axis
    return Comparison(name, keys, axis, pair, past=past[:, np.newaxis])


def _read_repeats(batch: Batch) -> Iterator[Readings]:
    if repeats := _against_history(batch, REPEATS):
        for of, among in ((2, 3), (0, 2)):
            part, whole = (readers.run_of_bins(repeats, *x) for x in ((of, of + 1), (0, among)))
            for readings in readers.share_of_bins(repeats, part, whole):
                readings.table["bin"] = of
                yield readings


def _say_repeats(reading: Reading) -> str:
    what = "rows repeat an earlier row" if reading.bin else "distinct rows are repeated"
    return f"{percent(reading.observed)} of {what}, {words.usually(reading)}"


REPEATED_ROWS = Signal(
    "repeats",
    of=Batch,
    read=_read_repeats,
    scale=Share(by_points=True, deviations=BATCH_DEVIATIONS),
    says=_say_repeats,
    value=lambda x, _: "rows" if x.bin else "distinct rows",
)


def _read_time_of_day(batch: Batch) -> Iterator[Readings]:
    clock = _against_history(batch, CLOCK)
    if clock and clock.column not in batch.layout.expected.columns:
        roles = roles_of(clock)
        yield readers.psi_among(clock, roles, roles != Role.MISSING)


KEY_TIME_OF_DAY = Signal(
    "time_of_day",
    of=Batch,
    read=_read_time_of_day,
    scale=Divergence(least_rows=2),
    says=words.psi_of("the time of day has"),
)


def _related(batch: Batch) -> Iterator[tuple[bool, Readings]]:
    layout, keys = batch.layout, batch.keys
    found = [(x, _observed(batch, x.names)) for x in layout.expected.relations]
    pairs = [(x, ours.reshape(-1, *x.tables.shape[1:])) for x, ours in found if ours is not None]
    if not pairs:
        return
    ours, slices = relations.pad([x for _, x in pairs]), relations.pad([x.tables for x, _ in pairs])
    unrelated = relations.shuffled(slices)
    joint, apart = slices.sum(axis=0), unrelated.sum(axis=0)
    n, m = ours.sum(axis=(2, 3)), joint.sum(axis=(1, 2))
    left, variance = relations.strength(ours, joint, apart)
    if (past := layout.past(slices)) is not None:
        others = np.maximum(apart - layout.past(unrelated), 0)
        before, sizes = relations.strength(past, joint - past, others), past.sum(axis=(2, 3))

    for at, (relation, _) in enumerate(pairs):
        pair = Pair.of(n[:, [at]], np.full((len(keys), 1), m[at]))
        comparison = Comparison(relation.names[0], keys, _ROWS, pair, partner=relation.names[1])
        held = n[:, at].nonzero()[0]
        rows, first = n[held, at], np.zeros(len(held), np.intp)
        noise = variance[held, at] * (1 + rows / m[at])
        table = new_table(held, observed=left[held, at], expected=1, noise=noise, n=rows)
        if past is None:
            yield False, Readings(comparison, table)
            continue
        table["past"], values = first, before.left[:, [at]]
        series = Past(values, values, before.variance[:, [at]], sizes[:, [at]], np.ones(1))
        yield False, Readings(comparison, table, series)
        for side, axes in enumerate([(0, 1, 2), (0, 2, 1)]):
            now, were = (
                x.transpose(axes)[:, -1, :-1].sum(axis=1) for x in (ours[held, at], past[:, at])
            )
            if joint[at, -1, -1] > were.sum():
                table = new_table(held, observed=now / rows, n=rows, m=m[at])
                lone = replace(
                    comparison, column=relation.names[side], partner=relation.names[1 - side]
                )
                yield (
                    True,
                    readers.with_past_shares(
                        Readings(lone, table), first, were[:, np.newaxis], sizes[:, [at]]
                    ),
                )


def _names(reading: Reading) -> tuple[str, str]:
    return scalars.show_name(reading.column), scalars.show_name(reading.comparison.partner)


def _say_relation(reading: Reading) -> str:
    column, partner = _names(reading)
    left = max(reading.observed / reading.expected, 0)
    return f"{column} no longer follows {partner}: {left:.0%} of their relation is left"


RELATION = Signal(
    "relations",
    of=Batch,
    read=lambda batch: (x for lone, x in _related(batch) if not lone),
    scale=Strength(),
    says=_say_relation,
    value=lambda x, _: _names(x)[1],
    names_its_columns=True,
)


def _say_lone_nulls(reading: Reading) -> str:
    column, partner = _names(reading)
    share = f"{percent(reading.observed)} of rows, {words.usually(reading)}"
    return f"{column} is missing without {partner} in {share}"


LONE_NULLS = Signal(
    "lone_nulls",
    of=Batch,
    read=lambda batch: (x for lone, x in _related(batch) if lone),
    scale=Share(),
    says=_say_lone_nulls,
    value=lambda x, _: _names(x)[1],
    names_its_columns=True,
)
