"""What a reference expects of each reading."""

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from .._constants import (
    AMBER,
    DEVIATIONS,
    FEW_ROWS,
    GROSS_FALL,
    GROSS_SHARE,
    LEAST_SLICES,
    POINTS,
    PRECEDENT,
    PRECEDENT_AGE,
    PSI_NOISE,
)
from .._history.forecast import Forecast
from .._history.series import filled, mean, median, shifted
from .._history.timeline import DAY_OF_MONTH, UNKNOWN, Timeline, kinds
from .._signals.batch import Batch
from .._signals.catalogue import SETTINGS, SIGNALS
from .._signals.of_batch import ROW_COUNT
from .._signals.signal import AMOUNT, PSI, READINGS, SHARE
from .._values.kernels import Array

_CELLS = 50_000  # slices times series at a time, which bounds the memory
_ROWS = SIGNALS.index(ROW_COUNT)

EXPECTED = np.dtype(
    [
        ("expected", float),
        ("least", float),  # with the least and the greatest error of the ordinary slices
        ("most", float),
        ("low", float),  # the limits of the usual
        ("high", float),
        ("steady", float),  # what would be expected but for a change that the latest slices share
        ("since", np.intp),  # the slice at which that began, or -1
        ("rows", float),  # of the reference
        ("can_tell", bool),  # whether enough slices tell of it
        ("is_gross", bool),  # in a way that only a history of a week or more can tell
    ]
)


class Read(NamedTuple):
    """All the readings of a call."""

    table: Array
    arrivals: Array
    """The place of each one's batch among those observed; -1 if it is of several."""
    past: Array
    """`observed`, `rows` and `error` in the earlier batches: each by slice and series."""
    by_series: Array = np.zeros(0, READINGS)
    """Once some are taken, a reading of each series."""

    def take(self, chosen: Array) -> "Read":
        """Some that continue a series, with those series alone."""
        table = self.table[chosen]
        used, firsts, table["series"] = np.unique(
            table["series"], return_index=True, return_inverse=True
        )
        return Read(table, self.arrivals[chosen], self.past[..., used], table[firsts])


def on_even_scale(values: Array, of: Array) -> Array:
    """That on which the noise of these readings' signals is the same at any level.

    asinh is a logarithm far from zero, and straight near it.
    """
    scale, roots = SETTINGS["scale"][of["signal"]], np.sqrt(values)
    others = np.where(scale == SHARE, np.arcsin(roots.clip(max=1)), roots)
    return np.where(scale == AMOUNT, np.arcsinh(values / of["unit"]), others)


def in_own_units(scaled: Array, of: Array) -> Array:
    scale, positive = SETTINGS["scale"][of["signal"]], scaled.clip(0)
    others = np.where(scale == SHARE, np.sin(positive.clip(max=np.pi / 2)), positive) ** 2
    return np.where(scale == AMOUNT, np.sinh(scaled.clip(-400, 400)) * of["unit"], others.round(12))


def _noise(values: Array, rows: Array, errors: Array, usual: Array, of: Array) -> Array:
    """The variance that sampling gives them on the even scale. A rare share has less."""
    scale = SETTINGS["scale"][of["signal"]]
    of_share = np.fmin(0.25 / rows, np.minimum(usual, 1 - usual))
    of_amount = errors**2 / (values**2 + of["unit"] ** 2)
    choices = [of_share, PSI_NOISE / rows]
    return np.asarray(np.select([scale == SHARE, scale == PSI], choices, of_amount))


def fit(read: Read, timeline: Timeline) -> Forecast:
    values, rows, errors = read.past[:, -len(timeline.slices) :]
    noise = _noise(values, rows, errors, mean(values), of := read.by_series)
    return Forecast(on_even_scale(values, of), noise, timeline)


def expect(batch: Batch, read: Read) -> Array:
    """A plain reference expects its own values, and a history forecasts them."""
    table = read.table
    usual = np.zeros(len(table), EXPECTED)
    usual[["low", "high", "steady", "since", "can_tell"]] = (np.nan, np.nan, np.nan, -1, True)
    usual[["expected", "rows"]] = table[["reference", "reference_rows"]]
    usual[["least", "most"]] = table[["least", "most"]]
    if batch.history:
        # A batch that is unknown comes last, so that its place is -1.
        timeline = Timeline.of(batch.window, [*batch.observed, None])
        blocks = table["series"] // (_CELLS // len(batch.window) + 1)
        for block in np.unique(blocks[blocks >= 0]):
            usual[blocks == block] = _forecast(read.take(blocks == block), timeline)
        usual["can_tell"] &= (blocks < 0) | (not batch.history.is_young)
    return usual


def _forecast(read: Read, timeline: Timeline) -> Array:
    table, series, size = read.table, read.table["series"], len(timeline.slices)
    observed, settings = table["observed"], SETTINGS[table["signal"]]
    values, rows, _ = read.past[:, -size:]
    batches = np.where(read.arrivals < 0, -1, size + read.arrivals)
    noise = _noise(observed, table["rows"], table["error"], mean(values)[series], table)
    forecast, scaled = fit(read, timeline), on_even_scale(observed, table)
    found = forecast.usual(series, batches, scaled, noise, table["chances"], settings["way"])

    usual = np.zeros(len(table), EXPECTED)
    for name, amounts in found.items():
        usual[name] = in_own_units(amounts, table)
    # Of a share, what the slices really had is plainer, where that is within the limits.
    seen = np.fmin.reduce(values)[series], np.fmax.reduce(values)[series]
    was_seen = observed == observed.clip(*seen).clip(usual["low"], usual["high"])
    for name, widen in (("least", np.fmin), ("most", np.fmax)):
        plainer = widen(usual[name].clip(*seen), np.where(was_seen, observed, np.nan))
        ours = np.where(settings["scale"] == SHARE, plainer, usual[name])
        usual[name] = np.where(np.isnan(table[name]), ours, table[name])
    usual["since"] = forecast.since[series]
    usual["rows"] = np.where(values == values, rows, 0).sum(axis=0)[series]

    has_crept, has_healed = _slow_change(read, timeline, batches, usual["expected"])
    has_fallen = observed <= np.minimum(usual["least"] / GROSS_FALL, usual["least"] - FEW_ROWS)
    usual["is_gross"] = has_crept | (has_fallen & (table["signal"] == _ROWS))
    usual["can_tell"] = (forecast.slices[series] >= LEAST_SLICES) & ~has_healed
    return usual


def _slow_change(
    read: Read, timeline: Timeline, batches: Array, expected: Array
) -> tuple[Array, Array]:
    """Whether a share has crept up grossly, or the rows down; and whether it is back.

    It counts from the oldest week, or from the furthest lasting step. Any such step, or a change
    that was gross already, has been somebody's decision to learn.
    """

    def in_gross_changes(values: Array, of: Array) -> Array:
        settings = SETTINGS[of["signal"]]
        of_shares = np.where(settings["scale"] == SHARE, values / settings["gross"], 0)
        of_rows = -np.log(np.maximum(values, FEW_ROWS)) / np.log(GROSS_FALL)
        return np.where(of["signal"] == _ROWS, of_rows, of_shares)

    size, series = len(timeline.slices), read.table["series"]
    past = in_gross_changes(read.past[0, -size:], read.by_series)
    # Each batch meets the first of its hour or weekday.
    slots = np.where(timeline.slots == UNKNOWN, np.arange(len(timeline.slots)) % 7, timeline.slots)
    firsts = np.zeros(slots.max() + 1, np.intp)
    firsts[slots[size - 1 :: -1]] = np.arange(size)[::-1]
    oldest = np.fmax(past[firsts], median(past[:LEAST_SLICES]))

    risen = filled(past - oldest[slots[:size]])
    steps = risen - shifted(risen)
    lasting = np.where(risen[-1] >= PRECEDENT * risen, risen.clip(0), 0)
    start = (lasting * (steps >= 0.5)).max(axis=0)
    became_gross = np.floor(risen - start) > np.floor(risen - steps - start).clip(0)
    start = np.maximum(start, (lasting * became_gross).max(axis=0))
    wild = DEVIATIONS * median(abs(steps))[series]  # as far as a few of its usual steps go
    start, latest, table = start[series], risen[-1, series], read.table
    now, due = (
        in_gross_changes(values, table) - oldest[slots[batches], series]
        for values in (table["observed"], expected)
    )
    has_crept = (now - start >= np.fmax(1, wild)) & (latest - start >= AMBER)
    has_crept &= table["observed"] * table["rows"] >= FEW_ROWS
    is_near = abs(now) < np.fmax(POINTS / GROSS_SHARE, wild / 2)
    return has_crept, is_near & (abs(now) < due / 2)


def is_gross(observed: Array, rows: Array, least: Array, most: Array, of: Array) -> Array:
    """Whether it lies so far beyond what is usual that no swing is an excuse.

    Half of a share's gross rise is enough if that takes in every row.
    """
    settings, rise = SETTINGS[of["signal"]], observed - most
    of_share = (rise * (1 + (observed == 1)) >= settings["gross"]) & (rise * rows >= FEW_ROWS)
    ours, theirs = (np.maximum(abs(x), of["unit"]) for x in (observed, observed.clip(least, most)))
    of_amount = np.maximum(ours / theirs, theirs / ours) >= settings["gross"]
    return np.asarray(np.where(settings["scale"] == SHARE, of_share, of_amount))


def _weeks_before(values: Array) -> Array:
    """The median of the seven slices before each."""
    medians = np.full_like(values, np.nan)
    for place in range(LEAST_SLICES, len(values)):
        medians[place] = median(values[place - LEAST_SLICES : place])
    return medians


def _is_early_in_a_run(timeline: Timeline, batches: Array) -> Array:
    """A lasting change must still fail, so precedents excuse only two batches running.

    Those that came since the last slice, and weren't learned, may have been of the run.
    """
    slices, times = timeline.slices, timeline.times[batches]
    usual_gap = np.diff(timeline.times[: len(slices)]).max(initial=1)
    excused = len(list(takewhile(lambda x: x.is_excused, reversed(slices))))
    return np.asarray((times > 0) & (excused + (times - usual_gap).clip(0) < 2))


def precedents(
    batch: Batch, failed: Read, expected: Array, may_have_one: Array, related: Read
) -> Array:
    """For each reading that fails, the latest earlier batch that went nearly as far; or -1.

    It must have done so both from today's forecast and from its own week, so that the old level is
    no precedent after a lasting change. It must be sound, by the `related` signals too.
    """
    table, earlier, size = failed.table, batch.earlier, len(batch.window)
    others = [*earlier, *batch.observed, None]
    timeline = Timeline.of(batch.window, others)
    forecast, series = fit(failed, timeline), table["series"]
    places = size + np.c_[: len(earlier)]
    today = np.where(failed.arrivals < 0, -1, size + len(earlier) + failed.arrivals)

    past = on_even_scale(failed.past[0], failed.by_series)
    past -= forecast.seasonal(np.arange(past.shape[1]), places).mean(axis=0)
    level = on_even_scale(expected, table)
    change = on_even_scale(table["observed"], table) - level
    from_today = (past[:, series] - level + forecast.seasonal(series, today).mean(axis=0)) / change
    from_own = (past - _weeks_before(past))[:, series] / change
    beyond_limit = SETTINGS["way"][table["signal"]] * (failed.past[0][:, series] - table["limit"])
    went_as_far = (np.fmin(from_today, from_own) >= PRECEDENT) & ~(beyond_limit <= 0)

    values, rows, _ = related.past
    before = _weeks_before(values)
    gross_faults = is_gross(values, rows, before, before, related.by_series)
    latest = earlier[-1].date
    is_sound = [
        (x.is_accepted or not (faults.any() or x.is_excused or x.has_warned))
        and not (latest and x.date and (latest - x.date).days >= PRECEDENT_AGE)
        for x, faults in zip(earlier, gross_faults, strict=True)
    ]
    may_have_one = may_have_one & _is_early_in_a_run(timeline, today)
    if not batch.is_guarded:  # `update` can't mark what was excused, so two would make a level
        may_have_one &= ~went_as_far[-1]
    serves = went_as_far & ~np.isnan(from_own) & np.c_[is_sound] & may_have_one
    serves[:-PRECEDENT_AGE] = False

    # In a daily feed, what the last two months did on this day is its habit, whatever it is.
    days = kinds([*batch.window, *others], DAY_OF_MONTH)
    is_alike = (days[places] == days[today]) & (days[today] != UNKNOWN)
    is_alike &= is_alike[::-1].cumsum(axis=0)[::-1] <= 2
    if batch.history and batch.history.keyring.is_daily:
        serves |= is_alike & ((is_alike & went_as_far).sum(axis=0) == 2)
    return np.asarray(np.where(serves, places - size, -1).max(axis=0))
