"""The table of signals: read them all, see what the reference expects, and judge.

A signal fails when its change is large, beyond chance and, in a history, without precedent.
"""

from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._bins.measures import share_p_value
from .._constants import ALPHA, AMBER, AMBER_REACH, ODDS
from .._signals.batch import Batch
from .._signals.catalogue import SETTINGS, SIGNALS
from .._signals.of_bins import NULLS, SCORE
from .._signals.signal import PSI, READINGS, SHARE, Reading, Subject
from .._values import scalars
from .._values.kernels import Array
from .expect import Read, expect, is_gross, precedents
from .rule import Rule


@dataclass(frozen=True, slots=True)
class Table:
    """Its arrays have a row for each slice, segment, column and signal."""

    subjects: Sequence[Subject]
    read: Read
    usual: Array
    shown: Array
    """What is expected, as a report shows it: for a PSI or a bound, the limit."""
    is_alarm: Array
    """Whether it fails, or would but for the user's threshold."""
    failed: Array
    is_amber: Array
    is_warning: Array
    is_ignored: Array
    is_chance: Array
    is_gross: Array
    precedent: Array
    """The earlier batch by which it passes, or -1."""
    remarks: Array

    @property
    def fails_or_warns(self) -> Array:
        return self.failed | self.is_warning

    def readings(self, chosen: Array) -> Iterator[Reading]:
        """By a mask, or by their places."""
        columns = [
            *(self.read.table[name] for name in ("signal", "subject", "row", "bin", "observed")),
            self.shown,
            *(self.usual[name] for name in ("least", "most", "low", "high")),
            ~self.failed,
            self.is_amber,
            self.remarks,
        ]
        for rank, subject, *fields in zip(*(x[chosen].tolist() for x in columns), strict=True):
            yield Reading(SIGNALS[rank], rank, self.subjects[subject], *fields)

    def of(self, signal: str, columns: Container[Hashable]) -> list[Reading]:
        """These columns' readings of one signal, whatever their verdict."""
        chosen = np.take([each.name == signal for each in SIGNALS], self.read.table["signal"])
        return [reading for reading in self.readings(chosen) if reading.column in columns]

    def worst_first(self, *, only_moved: bool) -> Iterator[Reading]:
        """Every reading that has a value: red, amber and green, each column by column."""
        order = np.lexsort((_columns(self.subjects, self.read.table), ~self.is_amber, ~self.failed))
        is_listed = ~np.isnan(self.read.table["observed"]) & ~self.is_ignored
        is_listed &= self.failed | self.is_amber | (not only_moved)
        return self.readings(order[is_listed[order]])

    def only_warnings(self) -> "Table":
        """With the warnings for its failures."""
        warnings = self.is_warning
        return replace(self, is_alarm=warnings, failed=warnings, is_amber=self.is_amber & ~warnings)


def _read(batch: Batch) -> tuple[list[Subject], Read]:
    """Each signal's readings below those before, and its series beside theirs."""
    subjects: list[Subject] = []
    tables, pasts, series = [], [np.zeros((3, len(batch.earlier), 0))], 0
    for rank, signal in enumerate(SIGNALS):
        for own_subjects, table, past in signal.read(batch):
            table["signal"] = rank
            table["subject"] += len(subjects)
            subjects += own_subjects
            if past is not None:
                table["series"][table["series"] >= 0] += series
                series += past.shape[2]
                unknown = np.full((3, len(batch.earlier) - past.shape[1], past.shape[2]), np.nan)
                pasts.append(np.concatenate([unknown, past], axis=1))
            tables.append(table.tobytes())  # `np.concatenate` would compare their fields one by one

    table = np.frombuffer(bytearray().join(tables), READINGS)
    places = [batch.layout.arrivals_of(subject.keys) for subject in subjects]
    starts = np.cumsum([0, *map(len, places)])
    arrivals = np.concatenate([starts[:0], *places])[starts[table["subject"]] + table["row"]]
    return subjects, Read(table, arrivals, np.concatenate(pasts, axis=2))


def _columns(subjects: Sequence[Subject], table: Array) -> Array:
    """A number for each reading's column, in the order of their first subjects."""
    numbers: dict[Hashable, int] = {}
    return np.take([numbers.setdefault(x.column, len(numbers)) for x in subjects], table["subject"])


def _is_large(table: Array, expected: Array, part: float = 1) -> Array:
    """Whether it has changed much or, given a `part`, that part as much."""
    settings, observed = SETTINGS[table["signal"]], table["observed"]
    change = abs(observed - expected)

    odds = observed * (1 - expected), expected * (1 - observed)
    of_share = np.maximum(*odds) >= ODDS**part * np.minimum(*odds)
    of_share |= (change >= part * settings["points"]) & (table["series"] >= 0)
    of_share &= change >= part * settings["change"]
    of_share &= change * table["rows"] > 1 + 1e-9  # one row never fails a share
    of_share &= ~(observed * table["rows"] < settings["least_rows"] - 0.5)
    smaller = np.maximum(np.minimum(abs(observed), abs(expected)), table["unit"])
    of_amount = change >= part * settings["change"] * smaller
    is_large = np.where(settings["scale"] == SHARE, of_share, of_amount)
    is_large &= settings["way"] * (observed - expected) >= 0

    limit = table["limit"] + (1 - part) * np.nan_to_num(expected - table["limit"])
    is_past_limit = settings["way"] * (observed - limit) > 0
    return np.asarray(np.where(np.isnan(limit), is_large, is_past_limit))


def _p_values(table: Array, usual: Array, has_moved: Array) -> Array:
    """The chance of changes this large. NaN where chance is no excuse."""
    p_values = np.array(table["p_value"])
    chosen = has_moved & np.isnan(p_values) & (SETTINGS["scale"][table["signal"]] == SHARE)
    table, usual = table[chosen], usual[chosen]
    shares, sizes = np.array(
        [[table["observed"], usual["expected"]], [table["rows"], usual["rows"]]]
    )
    # A fall is a rise of the other rows. A side of infinite size gives its share.
    rows = np.where(shares[0] < shares[1], 1 - shares, shares) * np.nan_to_num(sizes, posinf=1)
    p_values[chosen] = share_p_value(rows[0], sizes[0], rows[1], sizes[1]) * table["tries"]
    return p_values


def _options(subjects: Sequence[Subject], table: Array, rule: Rule) -> Array:
    """By reading, whether it has a threshold, is waived by that, is ignored or only warns."""
    ranks = np.zeros(len(subjects), np.intp)
    ranks[table["subject"]] = table["signal"]
    flags = []
    for subject, rank in zip(subjects, ranks.tolist(), strict=True):
        signal = SIGNALS[rank]
        names = [subject.column] if subject.partner is None else [subject.column, subject.partner]
        has_threshold = subject.threshold is not None
        is_waived = has_threshold and not signal.outranks_threshold
        warns = rule.warn.covers(names, signal.name)
        # A threshold doesn't speak for nulls that its PSI leaves out.
        warns &= not is_waived or (signal is NULLS and rule.leaves_out_nulls(subject.column))
        flags.append((has_threshold, is_waived, rule.ignore.covers(names, signal.name), warns))
    return np.array(flags, bool).reshape(-1, 4).take(table["subject"], axis=0).T


def table_of(batch: Batch, rule: Rule) -> Table:
    subjects, read = _read(batch)
    usual = expect(batch, read)
    table, settings = read.table, SETTINGS[read.table["signal"]]
    observed, expected, has_past = table["observed"], usual["expected"], table["series"] >= 0
    has_threshold, is_waived, is_ignored, warns = _options(subjects, table, rule)

    # Whether it is within the limits, and within part of the way from the usual range to them.
    # Without a history it is neither.
    reach, way = np.c_[[1, AMBER_REACH]], settings["way"]
    low = np.fmax(usual["least"] * (1 - reach) + usual["low"] * reach, usual["low"])
    high = np.fmin(usual["most"] * (1 - reach) + usual["high"] * reach, usual["high"])
    is_within, is_near = ((low <= observed) | (way > 0)) & ((observed <= high) | (way < 0))

    is_watched = ~table["excused"] & ~is_ignored
    can_tell = usual["can_tell"] & is_watched
    gross = is_gross(observed, table["rows"], usual["least"], usual["most"], table)
    gross = has_past & is_watched & (gross | (usual["is_gross"] & can_tell))
    is_alarm = gross | (can_tell & ~is_within & _is_large(table, expected))
    is_amber = can_tell & ~is_near & _is_large(table, expected, AMBER)

    # The columns' PSIs share one alpha, and the other signals another. One that has a history has
    # had to pass the limits of the usual too, which allow for their number.
    is_score, is_read = table["signal"] == SIGNALS.index(SCORE), ~np.isnan(observed)
    tests = np.where(is_score, is_read[is_score].sum(), is_read[~is_score].sum())
    tests[has_past] = 1
    alpha = (rule.alpha or ALPHA) / tests.clip(1)
    # What has crept is near its forecast, which is no sign of chance.
    is_chance = _p_values(table, usual, (is_alarm | is_amber) & ~usual["is_gross"]) >= alpha
    is_alarm &= ~is_chance | (is_score & has_threshold & (rule.alpha is None))  # which is literal
    is_amber &= ~is_chance & ~is_waived & ~is_alarm

    precedent = np.full(len(table), -1)
    if (chosen := is_alarm & has_past & ~is_waived).any():
        columns = _columns(subjects, table)
        is_related = np.isin(columns, columns[chosen]) & np.isfinite(settings["gross"])
        related = read.take(has_past & is_related)
        may_have_one = ((settings["has_precedents"] > 0) & ~gross)[chosen]
        precedent[chosen] = precedents(
            batch, read.take(chosen), expected[chosen], may_have_one, related
        )
        # Where a column fails anyway, its other signals tell of that fault.
        places = columns + 1j * read.arrivals
        precedent[np.isin(places, places[is_alarm & (precedent < 0)])] = -1
        is_alarm &= precedent < 0

    # What passes only by a precedent, or because the latest slices changed too, is amber.
    is_psi = settings["scale"] == PSI
    has_changed = (usual["since"] >= 0) & ~is_alarm & ~is_ignored & ~is_psi
    has_changed &= np.isnan(table["limit"]) & _is_large(table, usual["steady"])
    remarks = np.full(len(table), "", object)
    for place in np.flatnonzero(has_changed):
        key = batch.window[usual["since"][place]].key
        remarks[place] = f"; it has been so since {scalars.show(key)}"
    for place in np.flatnonzero(precedent >= 0):
        key = batch.earlier[precedent[place]].key
        remarks[place] = f"; it passes, as batch {scalars.show(key)} was like it"

    is_warning = is_alarm & warns
    is_alarm &= ~is_warning
    is_amber |= is_warning | has_changed | (precedent >= 0)
    psi_limit = np.where(usual["can_tell"], np.fmax(table["limit"], usual["high"]), np.inf)
    shows_expected = (settings["scale"] == SHARE) | np.isnan(table["limit"])
    shown = np.where(is_psi, psi_limit, np.where(shows_expected, expected, table["limit"]))
    failed = is_alarm & ~is_waived
    verdicts = is_alarm, failed, is_amber, is_warning, is_ignored, is_chance, gross
    return Table(subjects, read, usual, shown, *verdicts, precedent, remarks)
