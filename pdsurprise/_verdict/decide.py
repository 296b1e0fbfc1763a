"""The one loop over the signals. One fails when it is large, beyond chance and unusual."""

from collections.abc import Sequence

import numpy as np

from .._align import Comparison
from .._constants import ALPHA
from .._history.usual import Past
from .._signals.catalogue import SIGNALS
from .._signals.columns import PSI
from .._signals.readings import FIELDS
from .._signals.signal import Signal
from .._signals.subjects import Subject
from .._values.kernels import Array
from .findings import Evidence

PSI_RANK = SIGNALS.index(PSI)


def read(subjects: Sequence[Subject]) -> Evidence:
    """Every signal of every subject. `alarm` marks those that are large and beyond the usual."""
    tables = [np.zeros(0, FIELDS)]
    sources: list[Comparison] = []
    for signal in SIGNALS:
        table = _read_signal(signal, subjects, sources)
        if table is None:
            continue
        # A group with nothing to tell has NaN, which is never large.
        with np.errstate(divide="ignore", invalid="ignore"):
            is_usual = (table["low"] <= table["observed"]) & (table["observed"] <= table["high"])
            table["alarm"] = alarm = signal.scale.is_large(table) & ~is_usual
            if alarm.any():
                table["p_value"][alarm] = signal.scale.p_values(table[alarm])
        tables.append(table)
    return Evidence(np.concatenate(tables, dtype=FIELDS, casting="no"), sources)


def _read_signal(
    signal: Signal, subjects: Sequence[Subject], sources: list[Comparison]
) -> Array | None:
    """One signal's readings, with what is usual for them. Their comparisons join `sources`."""
    found = [
        (number, readings)
        for number, subject in enumerate(subjects)
        if isinstance(subject, signal.of)
        for readings in signal.read(subject)
    ]
    if not found:
        return None
    numbers, parts = zip(*found, strict=True)
    table = np.concatenate([part.table for part in parts], dtype=FIELDS, casting="no")
    sizes = [len(part.table) for part in parts]
    table["signal"] = SIGNALS.index(signal)
    table["subject"] = np.repeat(numbers, sizes)
    table["source"] = np.repeat(len(sources) + np.arange(len(parts)), sizes)
    sources += [part.comparison for part in parts]
    if not signal.outranks_threshold:
        waived = [subjects[number].is_waived(part.comparison) for number, part in found]
        table["waived"] = np.repeat(waived, sizes)
    signal.scale.measure(table, parts)

    pasts = [part.past for part in parts if part.past is not None]
    if pasts:
        # All the series stand side by side, so each part's are numbered after those before it.
        series = np.array([0 if part.past is None else len(part.past.rivals) for part in parts])
        in_history = table["past"] >= 0
        table["past"] += in_history * np.repeat(series.cumsum() - series, sizes)
        learned = table[in_history]
        with np.errstate(invalid="ignore"):
            signal.scale.learn(learned, Past.side_by_side(pasts))
        table[in_history] = learned
    return table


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
    if alpha is None:  # a threshold without an alpha is taken literally
        has_threshold = np.array([x.threshold is not None for x in subjects], dtype=bool)
        is_chance &= ~(is_psi & has_threshold[table["subject"]])
    table["alarm"] &= ~is_chance
    return psi_level
