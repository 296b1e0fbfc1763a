"""One forecast for every signal: a trend, the calendar, and a level that may wander.

Each part is taken out of a series only if that leaves it much smaller errors. All are medians, so
a few bad slices move nothing. The series are on a scale where their noise is even.
"""

from typing import NamedTuple

import numpy as np

from .._constants import (
    BETTER,
    DEVIATIONS,
    KEPT_SLICES,
    LEAST_NOISE,
    LEAST_SLICES,
    NEW_LEVEL,
    RECENT_SLICES,
    STANDS_OUT,
    TREND_AGREEMENT,
    UNDATED_REACH,
)
from .._values.kernels import Array
from .series import Errors, filled, known, mean, median, shifted
from .timeline import UNKNOWN, Timeline


class New(NamedTuple):
    """Readings that continue the series."""

    series: Array
    batches: Array
    """Their places in the timeline."""
    observed: Array
    noise: Array
    """The variance that sampling gives each."""
    way: Array
    """1 or -1 where only a rise or a fall matters, and else 0."""
    chances: Array
    """How many it has for a false alarm, beside one signal of one column."""


class Usual(NamedTuple):
    expected: Array
    least: Array
    most: Array
    """With the least and the greatest of the ordinary errors."""
    low: Array
    high: Array
    """The limits."""
    steady: Array
    """What would be expected but for a change that the latest slices share."""
    since: Array
    """The slice at which that began, or -1."""
    slices: Array
    """How many tell of it."""


class Forecast:
    def __init__(self, past: Array, noise: Array, timeline: Timeline) -> None:
        """`past` and its sampling `noise` are by slice and series."""
        self._timeline, self._noise = timeline, noise
        size = len(past)
        # What passed by a precedent must not become the level.
        past = np.where([[batch.is_excused] for batch in timeline.slices], np.nan, past)
        self._slices = known(past)

        times = timeline.times[:size, np.newaxis]
        self._slope = _slope(past, times)
        rest = past - self._slope * times
        steady = self._fit(rest - median(rest), 1)
        self._effects = []
        for season in timeline.seasons:
            effects, with_season = self._fit_season(rest - median(rest), season)
            follows = _is_better(with_season, steady)
            steady = Errors(*map(np.where, [follows] * 2, with_season, steady))
            self._effects.append(effects * follows)
            rest = rest - self._effects[-1][season[:size]]
        self._rest, self._steady, self._centre = filled(rest), steady, median(rest)

        # The median of the last three passes over one bad slice.
        first, second = shifted(self._rest, 2), shifted(self._rest)
        self._levels = self._rest.clip(np.minimum(first, second), np.maximum(first, second))
        wandering = self._fit(rest - shifted(self._levels), 0)
        self._wanders = _is_better(wandering, steady)
        self.errors = np.where(self._wanders, wandering.ordinary, steady.ordinary)
        """Of the ordinary slices."""
        self.fitted = past - rest + np.where(self._wanders, shifted(self._levels), self._centre)

    def _fit(self, errors: Array, parameters: Array | int) -> Errors:
        # A new slice has a larger error than those that the parameters were fitted on.
        inflation = np.sqrt((self._slices + parameters) / np.maximum(self._slices - parameters, 1))
        ordinary, cost = Errors.of(errors * inflation, self._noise)
        can_tell = known(ordinary) >= np.maximum(2 * parameters, RECENT_SLICES)
        return Errors(ordinary, np.where(can_tell, cost, np.inf))

    def _fit_season(self, rest: Array, season: Array) -> tuple[Array, Errors]:
        """What each kind of batch adds to each series, with UNKNOWN last; and the fit with that.

        Only the kinds that stand out count, so that the 1st needn't pay for thirty plain days.
        """
        effects, sizes = np.zeros((2, season.max() + 2, rest.shape[1]))
        past = season[: len(rest)]
        for kind in np.unique(past[past != UNKNOWN]):
            sizes[kind] = known(rest[past == kind])
            effects[kind] = np.where(sizes[kind] > 1, median(rest[past == kind]), 0)
        with_all = self._fit(rest - effects[past], (sizes > 1).sum(axis=0))
        stands_out = effects**2 * sizes > STANDS_OUT**2 * mean(with_all.ordinary**2)
        effects *= stands_out
        return effects, self._fit(rest - effects[past], 1 + stands_out.sum(axis=0))

    def seasonal(self, series: Array, batches: Array) -> Array:
        """The least and the most that the calendar adds. That may be any for an unknown kind."""
        ends = np.zeros((2, *np.broadcast(series, batches).shape))
        for effects, season in zip(self._effects, self._timeline.seasons, strict=True):
            kinds = season[batches]
            is_known = (kinds != UNKNOWN) & np.isin(kinds, season[: len(self._rest)])
            for end, extreme in zip(ends, (effects.min(axis=0), effects.max(axis=0)), strict=True):
                end += np.where(is_known, effects[kinds, series], extreme[series])
        return ends

    def _trend(self, series: Array, times: Array) -> Array:
        """A trend may end at any time, and before the history it may have been far steeper."""
        start = self._timeline.times[0]
        earliest = np.where(
            times < start, times + UNDATED_REACH * (times - start), times.clip(max=1)
        )
        undated = [[start], [1 - UNDATED_REACH * start]]
        ends = np.where(np.isfinite(times), [earliest, times.clip(start)], undated)
        return np.sort(self._slope[series] * ends, axis=0)

    def _other_levels(self, level: Array, series: Array, batches: Array) -> list[Array]:
        """Those that a batch may have besides the usual `level`, with NaN for none."""
        rest, slices = self._rest, self._timeline.slices

        def shared(first: Array | int, second: Array | int) -> Array:
            """As far from the level as both of these slices went."""
            ends = np.sort([rest[first, series], rest[second, series]], axis=0)
            return np.asarray(level.clip(*ends))

        accepted = [batch.is_accepted for batch in slices]
        levels = [shared(-1 if accepted[-1] or len(slices) == 1 else -2, -1)]
        if any(accepted[-LEAST_SLICES:]):  # the level before that stays usual for a week
            starts = np.diff(accepted, prepend=True) & accepted
            before = np.where(np.isnan(self._levels), rest, self._levels)
            levels += [before[start - 1, series] for start in starts.nonzero()[0][-1:]]

        # The habit of an hour or a weekday, unless the slices between those were like them.
        distinct, places = np.unique(batches, return_inverse=True)
        alike = [self._timeline.last_in_slot(batch).tolist() or [UNKNOWN] for batch in distinct]
        first, second = np.array([(each[0], each[-1]) for each in alike])[places].T
        habit, between = shared(first, second), rest[(first + second) // 2, series]
        is_habit = (first == second) | (abs(between - level) < abs(habit - level) / 2)
        return [*levels, np.where(is_habit & (first != UNKNOWN), habit, np.nan)]

    def usual(self, new: New) -> Usual:
        series, times = new.series, self._timeline.times[new.batches]
        calendar = self.seasonal(series, new.batches) + self._trend(series, times)
        level = np.where(self._wanders, self._levels[-1], self._centre)[series]

        # Each forecast is a range, if the batch's date is in doubt. The nearest one counts.
        anywhere = [np.fmin.reduce(self._levels)[series], np.fmax.reduce(self._levels)[series]]
        main = np.where(self._wanders[series] & ~(times >= 0), anywhere, level)
        others = self._other_levels(level, series, new.batches)
        ranges = np.array([main + calendar, *(other + calendar for other in others)])
        gaps = new.observed - new.observed.clip(ranges[:, 0], ranges[:, 1])
        gaps = np.where(new.way, (new.way * gaps).clip(0), abs(gaps))
        nearest = np.nan_to_num(gaps, nan=np.inf, posinf=np.inf).argmin(axis=0), range(len(series))
        low, high = ranges.swapaxes(1, 2)[nearest].T

        # A slice or two don't tell how much a new level varies.
        margin = (
            self._margin(new, times) + NEW_LEVEL * abs(np.array([level, *others]) - level)[nearest]
        )
        is_incident = np.isnan(self._steady.ordinary) & (abs(self._rest - self._centre) > 0)
        run = (~is_incident)[::-1].argmax(axis=0)[series]
        return Usual(
            expected=new.observed.clip(low, high),
            least=low + np.fmin.reduce(self.errors)[series],
            most=high + np.fmax.reduce(self.errors)[series],
            low=low - margin,
            high=high + margin,
            steady=new.observed.clip(*(calendar + self._centre[series])),
            since=np.where(run >= 2, len(self._rest) - run, -1),
            slices=self._slices[series],
        )

    def _margin(self, new: New, times: Array) -> Array:
        """DEVIATIONS of a new error: that of the slices, and any noise beyond theirs."""
        from scipy.special import stdtr, stdtrit

        size, mean_square = known(self.errors), mean(self.errors**2)
        noise = mean(self._noise + 0 * self.errors)
        variance = np.fmax(mean_square * (1 + 1 / size), LEAST_NOISE * noise)[new.series]
        variance += (new.noise - noise[new.series]).clip(0)

        # Each step since the last slice adds some, as in a random walk. Over n slices, a walk
        # strays from its centre by n / 6 times that. Many steps add up to no heavy tail, so half
        # counts. One lasting change strays too, but its ordinary steps are small.
        errors = self._steady.ordinary
        strays = mean(errors**2) - mean(np.diff(errors, axis=0) ** 2) / 2
        step = np.minimum(strays.clip(0) * 6 / self._slices, mean_square)
        drift = np.nan_to_num(step)[new.series] / 2**2
        variance += drift * np.nan_to_num(times - 1, posinf=0).clip(0)

        # By Student's t, an alarm is as rare as at 28 slices and with one chance.
        # Few readings differ in these, and each quantile is slow.
        freedom = np.maximum(size[new.series] - 1, 2)
        cases, places = np.unique(freedom + 1j * new.chances, return_inverse=True)
        deviations = -stdtrit(cases.real, stdtr(KEPT_SLICES - 1, -DEVIATIONS) / cases.imag)
        return np.asarray(deviations[places] * np.sqrt(variance) + 1e-11)


def _is_better(fit: Errors, other: Errors) -> Array:
    return fit.cost < BETTER * other.cost - 1e-18


def _slope(past: Array, times: Array) -> Array:
    """The usual step, where nearly all the steps go one way. Those of a week skip weekends."""
    weekly, daily = (
        (past - shifted(past, x)) / (times - shifted(times, x)) for x in (LEAST_SLICES, 1)
    )
    steps = np.where(known(past) >= 2 * LEAST_SLICES, weekly, daily)
    steps[np.isinf(steps)] = np.nan  # from one batch to another of its date
    agree = np.maximum((steps > 0).sum(axis=0), (steps < 0).sum(axis=0))
    has_trend = (known(steps) >= LEAST_SLICES - 1) & (agree >= TREND_AGREEMENT * known(steps))
    return np.where(has_trend, median(steps), 0)
