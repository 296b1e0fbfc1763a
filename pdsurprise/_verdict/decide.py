"""The one loop over the signals. One fails when it is large, beyond chance and unusual."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from .._align import Layout
from .._constants import ALPHA, AMBER, AMBER_REACH, LEAST_SLICES
from .._history.forecast import Usual, forecast
from .._history.timeline import Timeline
from .._history.usual import Past
from .._signals.batch import NO_ROWS
from .._signals.catalogue import SIGNALS
from .._signals.columns import NULLS, PSI
from .._signals.readings import FIELDS, Readings, join_tables
from .._signals.scales import Scale, Share
from .._signals.signal import Signal
from .._signals.subjects import Subject
from .._values.kernels import Array
from .findings import Evidence
from .rule import Rule

PSI_RANK = SIGNALS.index(PSI)
NO_ROWS_RANK = SIGNALS.index(NO_ROWS)

Scales = Sequence[tuple[Scale, slice]]
"""That of each signal that has readings, and where those lie in the table."""


def read(layout: Layout, subjects: Sequence[Subject]) -> Evidence:
    """Every signal of every subject. `alarm` marks those that are large and beyond the usual."""
    parts: list[Readings] = []
    pasts: list[Past] = []
    # A group with nothing to tell has NaN, which is never large.
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        tables = [_read_signal(signal, subjects, parts, pasts) for signal in SIGNALS]
        table = join_tables(tables)
        bounds = pairwise(np.cumsum([0, *map(len, tables)]).tolist())
        scales = [(x.scale, slice(*ends)) for x, ends in zip(SIGNALS, bounds, strict=True)]
        scales = [(scale, own) for scale, own in scales if own.stop > own.start]
        past = Past.side_by_side(pasts) if pasts else None
        pasts.clear()
        seen = np.full((2, len(table)), np.nan)
        if past:
            seen = _learn_limits(table, scales, _forecast(layout, table, parts, past))
        _judge(table, scales, seen)
    return Evidence(table, [part.comparison for part in parts], past, _keys_of_slices(layout))


def _read_signal(
    signal: Signal, subjects: Sequence[Subject], all_parts: list[Readings], pasts: list[Past]
) -> Array:
    """One signal's readings as one table. Its parts and its past join those of the others."""
    found = [
        (number, readings)
        for number, subject in enumerate(subjects)
        if isinstance(subject, signal.of)
        for readings in signal.read(subject)
    ]
    if not found:
        return np.zeros(0, FIELDS)
    numbers, parts = zip(*found, strict=True)
    table = join_tables([part.table for part in parts])
    sizes = np.array([len(part.table) for part in parts])
    table["signal"] = SIGNALS.index(signal)
    table["subject"] = np.array(numbers).repeat(sizes)
    table["source"] = (len(all_parts) + np.arange(len(parts))).repeat(sizes)
    all_parts += [Readings(part.comparison, part.table) for part in parts]  # without their bulk
    if not signal.outranks_threshold:
        waived = [subjects[number].is_waived(part.comparison) for number, part in found]
        table["waived"] = np.array(waived).repeat(sizes)
    signal.scale.measure(table, parts)

    if (in_history := table["past"] >= 0).any():
        # All the series stand side by side, so each part's are numbered after those before it.
        widths = np.array([x.earlier.values.shape[1] if x.earlier else 0 for x in parts])
        table["past"] += (widths.cumsum() - widths).repeat(sizes) * in_history
        past = signal.scale.past(table, [part.earlier for part in parts if part.earlier])
        table["past"] += sum(len(each.segments) for each in pasts) * in_history
        pasts.append(past)
    return table


def _forecast(layout: Layout, table: Array, parts: Sequence[Readings], past: Past) -> Usual:
    """What is usual for each reading that has a history. It means nothing for the others."""
    history, in_history = layout.expected.history, table["past"] >= 0
    assert history
    series = table["past"] * in_history
    deviations = np.array([signal.scale.deviations.sampling for signal in SIGNALS])[table["signal"]]
    by_series = np.ones(len(past.segments))
    by_series[series[in_history]] = deviations[in_history]

    batches = np.concatenate([layout.arrivals_of(x.comparison.keys)[x.table["row"]] for x in parts])
    new = [arrival.summary for arrival in layout.observed.arrivals.values()]
    timeline = Timeline.of(history.usable_batches, [*new, None])
    usual = forecast(past, timeline, by_series, series, batches)
    if history.is_young:
        return usual._replace(slices=np.minimum(usual.slices, LEAST_SLICES - 1))
    return usual


def _keys_of_slices(layout: Layout) -> list[Any]:
    history = layout.expected.history
    return [batch.key for batch in history.usable_batches] if history else []


def _learn_limits(table: Array, scales: Scales, usual: Usual) -> Array:
    """Fill in what is usual. Gives the least and the greatest of each one's ordinary slices."""
    in_history = table["past"] >= 0
    learned = table.copy()
    learned["slices"], learned["since"] = usual.slices, usual.since
    learned["before"], learned["monthly"] = usual.mean, usual.is_monthly
    for scale, own in scales:
        scale.set_limits(learned[own], usual.at(own))
    table[in_history] = learned[in_history]
    return np.where(in_history, [usual.lowest, usual.highest], np.nan)


def _judge(table: Array, scales: Scales, seen: Array) -> None:
    is_large, is_halfway, is_gross, is_share = np.zeros((4, len(table)), dtype=bool)
    for scale, own in scales:
        is_large[own] = scale.is_large(table[own])
        is_halfway[own] = scale.is_large(table[own], AMBER)
        is_gross[own] = scale.is_gross(table[own])
        is_share[own] = isinstance(scale, Share)

    observed = table["observed"]
    was_seen = (seen[0] <= observed) & (observed <= seen[1])
    can_tell = (table["slices"] >= LEAST_SLICES) & ~table["excused"]
    is_usual = (table["low"] <= observed) & (observed <= table["high"])
    alarm = is_large & ~is_usual & can_tell
    alarm |= is_gross & (table["past"] >= 0) & ~table["excused"]
    amber = is_halfway & ~_is_well_within_limits(table) & ~was_seen & can_tell
    table["alarm"], table["amber"] = alarm, amber
    has_moved = alarm | amber
    for scale, places in _chosen(scales, has_moved):
        table["p_value"][places] = scale.p_values(table[places])

    # After three odd days a forecast may reach where no slice has been, or leave out most of them.
    # What they had is plainer.
    is_outside = (observed < table["least"]) | (observed > table["most"])
    is_new = np.where(has_moved, ~was_seen, is_outside & was_seen) & ~np.isnan(seen[0]) & is_share
    limits = table["low"][is_new], table["high"][is_new]
    table["least"][is_new], table["most"][is_new] = seen[:, is_new].clip(*limits)

    for scale, places in _chosen(scales, (table["since"] >= 0) & ~alarm):
        as_before = table[places]
        as_before["expected"] = as_before["before"]
        table["accepted"][places] = scale.is_large(as_before)


def _chosen(scales: Scales, is_chosen: Array) -> Iterator[tuple[Scale, Array]]:
    """Each scale that has any of these readings, with their places."""
    for scale, own in scales:
        if len(places := is_chosen[own].nonzero()[0]):
            yield scale, own.start + places


def _is_well_within_limits(table: Array) -> Array:
    """Never, without a history."""
    low, high = (
        np.where(np.isfinite(table[end]), table[end], table[limit]) * (1 - AMBER_REACH)
        + table[limit] * AMBER_REACH
        for end, limit in (("least", "low"), ("most", "high"))
    )
    low, high = np.maximum(low, table["low"]), np.minimum(high, table["high"])
    return np.asarray((low <= table["observed"]) & (table["observed"] <= high))


def mute(evidence: Evidence, rule: Rule) -> None:
    """Clear the alarms that the user ignores, and turn those that `warn` names into warnings."""
    if not rule.ignore and not rule.warn:
        return
    table = evidence.table
    ranks = np.zeros(len(evidence.sources), np.intp)
    ranks[table["source"]] = table["signal"]
    flags = np.zeros((len(ranks), 3), dtype=bool)
    for at, (comparison, rank) in enumerate(zip(evidence.sources, ranks.tolist(), strict=True)):
        signal = SIGNALS[rank]
        names = [comparison.column, *[comparison.partner] * signal.names_its_columns]
        flags[at] = (
            any(rule.ignore.covers(name, signal.name) for name in names),
            any(rule.warn.covers(name, signal.name) for name in names),
            # A threshold doesn't speak for nulls that its PSI leaves out.
            signal is NULLS and rule.leaves_out_nulls(comparison.column),
        )
    ignored, warned, outranks_threshold = flags[table["source"]].T
    table["ignored"] = ignored
    table["accepted"] &= ~ignored
    table["amber"] &= ~ignored
    table["warned"] = table["alarm"] & warned & ~ignored & (~table["waived"] | outranks_threshold)
    table["alarm"] &= ~ignored & ~table["warned"]


def excuse_chance(evidence: Evidence, subjects: Sequence[Subject], alpha: float | None) -> float:
    """Clear the alarms that could be chance. Gives the p-value below which a column's PSI isn't.

    The columns' PSIs share one `alpha`, and all the other signals another.
    """
    table = evidence.table
    is_psi = table["signal"] == PSI_RANK
    is_read = ~np.isnan(table["observed"])
    psi_level = (alpha or ALPHA) / max(int((is_psi & is_read).sum()), 1)
    other_level = (alpha or ALPHA) / max(int((~is_psi & is_read).sum()), 1)

    # A signal with a history has had to pass the limits of the usual too.
    level = np.where(is_psi | (table["past"] >= 0), psi_level, other_level)
    is_chance = table["p_value"] >= level
    table["amber"] &= ~is_chance & ~table["waived"]
    if alpha is None:  # a threshold without an alpha is taken literally
        has_threshold = np.array([x.threshold is not None for x in subjects], dtype=bool)
        is_chance &= ~(is_psi & has_threshold[table["subject"]])
    table["alarm"] &= ~is_chance
    table["amber"] &= ~table["alarm"]
    return psi_level
