"""One forecast for every signal: a trend, the calendar, and a level that may wander.

Each part is taken out of a series only if that leaves it much smaller errors. All are medians, so
a few bad slices move nothing. Arrays are by slice and series, and many are fitted at once.
"""

from typing import NamedTuple

import numpy as np

from .._constants import (
    BETTER,
    DEVIATIONS,
    DRIFT_DEVIATIONS,
    KEPT_SLICES,
    LEAST_NOISE,
    LEAST_SLICES,
    NEW_LEVEL,
    RECENT_SLICES,
    STANDS_OUT,
    TREND_AGREEMENT,
    TREND_LAG,
    UNDATED_REACH,
    Deviations,
)
from .._values.kernels import Array
from .timeline import UNKNOWN, Season, Timeline
from .usual import Past, at, mean, median, weigh

_CELLS = 50_000  # slices times series at a time, which bounds the memory


class Usual(NamedTuple):
    """For each reading. All are on its even scale but `mean`, `lowest` and `highest`."""

    low: Array
    high: Array
    """The forecast, which is a range where the batch's date or the series' level is in doubt."""
    variance: Array
    """Of its errors, less their sampling noise."""
    drift: Array
    """The variance that the steps since the last slice add."""
    sampling: Array
    """How much of that noise they show: less than all, for a timetable or a greatest count."""
    noise: Array
    """That of a usual slice."""
    stretch: Array
    """What few slices, or many segments, multiply the deviations by."""
    least: Array
    most: Array
    """The forecast with the least and the greatest of its ordinary errors."""
    mean: Array
    """Of the values before any change that the latest slices share."""
    lowest: Array
    highest: Array
    """Of the values of the ordinary slices."""
    slices: Array
    """How many tell of it."""
    since: Array
    """The slice at which such a change began, or -1."""
    is_monthly: Array
    """Whether the batch's day of the month stands out."""

    def at(self, places: Array | slice) -> "Usual":
        return Usual._make(field[places] for field in self)

    def with_full_noise(self) -> "Usual":
        """For a signal whose slices may seem steadier than sampling only by luck."""
        return self._replace(sampling=np.ones_like(self.sampling))

    def limits(self, noise: Array, deviations: Deviations) -> tuple[Array, Array]:
        """Between these, a batch with this sampling noise is usual."""
        squares = deviations.swings**2 * self.variance + DRIFT_DEVIATIONS**2 * self.drift
        squares = squares + deviations.sampling**2 * self.sampling * noise
        margin = self.stretch * np.sqrt(squares) + 1e-11
        return self.low - margin, self.high + margin


class _Fit(NamedTuple):
    errors: Array
    """Each slice less what the fit makes of it."""
    is_ordinary: Array
    cost: Array
    variance: Array
    """Of its error on a new slice."""

    def unless_better(self, other: "_Fit") -> tuple["_Fit", Array]:
        """For each series the fit that is kept, and whether that is the other."""
        is_better = other.cost < BETTER * self.cost - 1e-18
        fields = (np.where(is_better, x, y) for x, y in zip(other, self, strict=True))
        return _Fit._make(fields), is_better


def forecast(
    past: Past, timeline: Timeline, deviations: Array, series: Array, batches: Array
) -> Usual:
    """For each reading, given its series and its place among the timeline's new batches.

    `deviations` are those at which each series raises an alarm.
    """
    parts, places = [], []
    size = max(_CELLS // len(past.values), 1)
    for start in range(0, len(deviations), size):
        block = slice(start, start + size)
        fitted = _Forecast(Past._make(x[..., block] for x in past), timeline, deviations[block])
        places.append((series // size == start // size).nonzero()[0])
        parts.append(fitted.of(series[places[-1]] - start, batches[places[-1]]))
    joined = Usual._make(map(np.concatenate, zip(*parts, strict=True)))
    return joined.at(np.concatenate(places).argsort())


class _Forecast:
    def __init__(self, past: Past, timeline: Timeline, deviations: Array) -> None:
        self._past, self._timeline, self._deviations = past, timeline, deviations
        is_unknown = np.isnan(past.scaled)
        self._slices = len(is_unknown) - is_unknown.sum(axis=0)
        # In this order, each series' known slices follow one another without gaps.
        self._order = is_unknown.argsort(axis=0, kind="stable")

        self._slope = self._fit_slope()
        rest = past.scaled - self._slope * timeline.past[:, np.newaxis]
        self._steady = self._fit(rest - median(rest), parameters=1)
        self._effects = []
        for season in timeline.seasons:
            effects, with_season = self._fit_season(rest, season)
            self._steady, follows = self._steady.unless_better(with_season)
            self._effects.append(effects * follows)
            rest = rest - self._effects[-1][season.past]

        self._centre = median(rest)
        self._rest = self._packed(rest)
        self._levels, errors = self._recent_levels()
        self._best, self._wanders = self._steady.unless_better(self._fit(errors, parameters=0))

    def _packed(self, table: Array) -> Array:
        return np.take_along_axis(table, self._order, axis=0)

    def _fit(self, errors: Array, parameters: Array | int) -> _Fit:
        slices = self._slices
        # A new slice has a larger error than those that the parameters were fitted on.
        inflation = np.sqrt((slices + parameters) / np.maximum(slices - parameters, 1))
        is_ordinary, variance, cost = weigh(errors * inflation, self._past.noise, self._deviations)
        can_tell = is_ordinary.sum(axis=0) >= np.maximum(2 * parameters, RECENT_SLICES)
        return _Fit(errors, is_ordinary, np.where(can_tell, cost, np.inf), variance)

    def _fit_slope(self) -> Array:
        """The usual step, where nearly all the steps go one way. Those of a week skip weekends."""
        values, times = self._packed(self._past.scaled), self._timeline.past[self._order]
        lags = np.where(self._slices >= 2 * TREND_LAG, TREND_LAG, 1)
        earlier = (np.arange(len(values))[:, np.newaxis] - lags).clip(0)
        rises, spans = (x - np.take_along_axis(x, earlier, axis=0) for x in (values, times))
        is_step = (np.arange(len(values))[:, np.newaxis] >= lags) & (spans > 0)
        steps = np.where(is_step, rises / spans, np.nan)
        known = np.count_nonzero(steps == steps, axis=0)
        agree = np.maximum((steps > 0).sum(axis=0), (steps < 0).sum(axis=0))
        has_trend = (known >= LEAST_SLICES - 1) & (agree >= TREND_AGREEMENT * known)
        return np.where(has_trend, median(steps), 0)

    def _fit_season(self, rest: Array, season: Season) -> tuple[Array, _Fit]:
        """What each kind of batch adds to each series, with UNKNOWN last; and the fit with that.

        Only the kinds that stand out count, so that the 1st needn't pay for thirty plain days.
        """
        rest = rest - median(rest)
        effects, sizes = np.zeros((2, max(season.past.max(), season.new.max()) + 2, rest.shape[1]))
        for kind in np.unique(season.past[season.past != UNKNOWN]):
            alike = rest[season.past == kind]
            sizes[kind] = np.count_nonzero(alike == alike, axis=0)
            effects[kind] = np.where(sizes[kind] > 1, median(alike), 0)
        with_all = self._fit(rest - effects[season.past], np.count_nonzero(sizes > 1, axis=0))
        stands_out = effects**2 * sizes > STANDS_OUT**2 * with_all.variance
        effects *= stands_out
        return effects, self._fit(rest - effects[season.past], 1 + stands_out.sum(axis=0))

    def _recent_levels(self) -> tuple[Array, Array]:
        """The median of the last three slices after each one, and how far that missed the next.

        It passes over one bad slice, and takes on what the last two share.
        """
        rest = self._rest
        first, second = (
            np.concatenate([np.full_like(rest[:n], np.nan), rest[:-n]]) for n in (2, 1)
        )
        levels = np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), rest))
        errors = np.full_like(rest, np.nan)
        np.put_along_axis(errors, self._order[1:], rest[1:] - levels[:-1], axis=0)
        return levels, errors

    def of(self, series: Array, batches: Array) -> Usual:
        best, past = self._best, self._past
        times = self._timeline.new[batches]
        steps = times - at(self._timeline.past[self._order], self._slices - 1)[series]
        parts = [self._level(series, steps), self._trend(series, times, steps)]
        parts += [
            self._season(effects, season, series, batches)
            for effects, season in zip(self._effects, self._timeline.seasons, strict=True)
        ]
        low, high = np.sum(parts, axis=0)
        precedent = self._precedent(series, batches)
        low, high = np.fmin(low, precedent), np.fmax(high, precedent)
        changes = np.array([*self._shared_change(), *self._accepted_change()])
        fall, rise = np.fmin.reduce(changes), np.fmax.reduce(changes)
        least, most = _range(best.errors, best.is_ordinary)

        variance, ordinary = best.variance, best.is_ordinary.sum(axis=0)
        noise = mean(past.noise, best.is_ordinary)
        beyond_noise = np.maximum(variance - noise, 0) + variance / np.maximum(ordinary, 1)
        drift = self._drift()[series] * np.nan_to_num(steps - 1, posinf=0).clip(0)
        rows = np.where(self._steady.is_ordinary, past.rows, 0)
        lowest, highest = _range(past.values, self._steady.is_ordinary)
        return Usual(
            low=low + fall[series],
            high=high + rise[series],
            variance=beyond_noise[series],
            drift=drift,
            sampling=(variance / np.maximum(noise, 1e-300)).clip(LEAST_NOISE, 1)[series],
            noise=noise[series],
            stretch=_stretch(ordinary - 1, past.segments)[series],
            least=low + np.minimum(least, fall)[series],
            most=high + np.maximum(most, rise)[series],
            mean=(np.nansum(past.values * rows, axis=0) / rows.sum(axis=0))[series],
            lowest=lowest[series],
            highest=highest[series],
            slices=self._slices[series],
            since=self._start_of_change()[series],
            is_monthly=self._is_monthly(series, batches),
        )

    def _is_monthly(self, series: Array, batches: Array) -> Array:
        for effects, season in zip(self._effects, self._timeline.seasons, strict=True):
            if season.is_monthly:
                return np.asarray(effects[season.new[batches], series] != 0)
        return np.zeros(len(series), dtype=bool)

    def _latest_level(self) -> Array:
        return np.where(self._wanders, at(self._levels, self._slices - 1), self._centre)

    def _level(self, series: Array, steps: Array) -> tuple[Array, Array]:
        """The latest level or, for a batch that may not come after it, any that the series had."""
        latest = self._latest_level()
        least, most = _range(self._levels, ~np.isnan(self._levels))
        anywhere = self._wanders[series] & ~(steps >= 0)
        return (
            np.where(anywhere, least[series], latest[series]),
            np.where(anywhere, most[series], latest[series]),
        )

    def _trend(self, series: Array, times: Array, steps: Array) -> tuple[Array, Array]:
        """A trend may end at any time, and before the history it may have been far steeper."""
        start = self._timeline.past[0]
        earliest = np.where(steps > 1, times - steps + 1, times)
        earliest = np.where(times < start, times + UNDATED_REACH * (times - start), earliest)
        latest = np.maximum(times, start)
        is_unknown = ~np.isfinite(times)
        earliest[is_unknown], latest[is_unknown] = start, 1 - UNDATED_REACH * start
        ends = self._slope[series] * np.array([earliest, latest])
        return ends.min(axis=0), ends.max(axis=0)

    @staticmethod
    def _season(
        effects: Array, season: Season, series: Array, batches: Array
    ) -> tuple[Array, Array]:
        """What the batch's kind adds, which may be any if no slice was of that kind."""
        kinds = season.new[batches]
        is_known = (kinds != UNKNOWN) & np.isin(kinds, season.past)
        return (
            np.where(is_known, effects[kinds, series], effects.min(axis=0)[series]),
            np.where(is_known, effects[kinds, series], effects.max(axis=0)[series]),
        )

    def _precedent(self, series: Array, batches: Array) -> Array:
        """One slice of an hour or a weekday is no season, but the next may be like it."""
        timeline = self._timeline
        slices = timeline.precedents[batches]
        rise = self._slope[series] * np.nan_to_num(timeline.new[batches] - timeline.past[slices])
        return np.where(slices == UNKNOWN, np.nan, self._past.scaled[slices, series] + rise)

    def _shared_change(self) -> tuple[Array, Array]:
        """How far the last two slices both lie below the steady level, and how far above it."""
        last_two = [self._slices - 2, self._slices - 1]
        changes = np.array([at(self._rest, place) for place in last_two]) - self._centre
        is_ordinary = self._packed(self._steady.is_ordinary)
        are_incidents = ~np.any([at(is_ordinary, place) for place in last_two], axis=0)
        changes *= np.where(self._wanders, 0, np.where(are_incidents, NEW_LEVEL, 1))
        return changes.max(axis=0).clip(max=0), changes.min(axis=0).clip(min=0)

    def _accepted_change(self) -> list[Array]:
        """From the latest level, how far down and up the user's word reaches; else NaN.

        That is to an accepted slice among the last two and, for a week, back to the level before.
        """
        if not self._timeline.accepted.any():
            return []
        places = np.arange(len(self._rest))[:, np.newaxis]
        is_accepted = self._timeline.accepted[self._order] & (places < self._slices)
        age, level = self._slices - places, self._latest_level()
        new = _range(NEW_LEVEL * (self._rest - level), is_accepted & (age <= 2))

        last_plain = np.maximum.accumulate(np.where(is_accepted, 0, places), axis=0)
        levels = np.where(np.isnan(self._levels), self._rest, self._levels)
        before = np.take_along_axis(levels, last_plain, axis=0)
        return [*new, *_range(before - level, is_accepted & (age <= LEAST_SLICES))]

    def _start_of_change(self) -> Array:
        """The first of the latest slices that are all incidents, if there are at least two."""
        is_ordinary = self._packed(self._steady.is_ordinary)
        start = len(is_ordinary) - is_ordinary[::-1].argmax(axis=0)
        has_changed = self._slices - start >= 2
        return np.where(has_changed, at(self._order, np.where(has_changed, start, 0)), -1)

    def _drift(self) -> Array:
        """The variance that each further step adds, as it would to a random walk.

        Over n slices, a walk strays from its centre by n / 6 times that, beyond its own steps.
        """
        rest = np.where(self._packed(self._steady.is_ordinary), self._rest, np.nan)
        steps = np.diff(rest, axis=0)
        strays = mean((rest - self._centre) ** 2, rest == rest) - mean(steps**2, steps == steps) / 2
        return np.asarray(strays.clip(0) * 6 / np.maximum(self._slices, 1))


def _range(table: Array, chosen: Array) -> tuple[Array, Array]:
    known = np.where(chosen, table, np.nan)
    return np.fmin.reduce(known, axis=0), np.fmax.reduce(known, axis=0)


def _stretch(freedom: Array, segments: Array) -> Array:
    """By Student's t, so that an alarm is as rare as at 28 slices and without segments."""
    from scipy.special import stdtr, stdtrit

    # Few of the series differ in these, and each quantile is slow.
    width = int(segments.max()) + 1
    cases, places = np.unique(np.maximum(freedom, 2) * width + segments, return_inverse=True)
    reach = -stdtrit(cases // width, stdtr(KEPT_SLICES - 1, -DEVIATIONS) / (cases % width))
    return np.asarray(reach[places] / DEVIATIONS)
