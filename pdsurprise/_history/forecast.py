"""One forecast for every signal: a trend, the calendar, and a level that may wander.

Each part is taken out of a series only if that leaves it much smaller errors. All are medians, so
a few bad slices move nothing. The series are on a scale where their noise is even.
"""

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


class Forecast:
    def __init__(self, past: Array, noise: Array, timeline: Timeline) -> None:
        """`past` and its sampling `noise` are by slice and series."""
        self._timeline, self._noise = timeline, noise
        size = len(past)
        # What passed by a precedent must not become the level.
        past = np.where([[batch.is_excused] for batch in timeline.slices], np.nan, past)
        self.slices = known(past)
        """How many tell of each series."""

        times = timeline.times[:size, np.newaxis]
        self._slope = _slope(past, times)
        rest = past - self._slope * times
        steady = self._fit(rest - median(rest), 1)
        self._effects = []
        for season in timeline.seasons:
            effects, with_season = self._fit_season(rest - median(rest), season)
            follows = _is_better(with_season, steady)
            steady = Errors(*map(np.where, [follows] * 2, with_season, steady))
            effects *= follows
            rest = rest - effects[season[:size]]
            # A kind that no slice had may add the least or the most that any does.
            is_known = np.isin(np.c_[: len(effects)], season[:size])
            self._effects.append(np.where(is_known, effects, np.sort(effects, axis=0)[[[0], [-1]]]))
        self._rest, self._steady, self._centre = filled(rest), steady, median(rest)

        # The median of the last three passes over one bad slice.
        self._levels = np.median([self._rest, shifted(self._rest), shifted(self._rest, 2)], axis=0)
        wandering = self._fit(rest - shifted(self._levels), 0)
        self._wanders = _is_better(wandering, steady)
        self.errors = np.where(self._wanders, wandering.ordinary, steady.ordinary)
        """Of the ordinary slices."""
        self.fitted = past - rest + np.where(self._wanders, shifted(self._levels), self._centre)

        is_incident = np.isnan(steady.ordinary) & (abs(self._rest - self._centre) > 0)
        run = (~is_incident)[::-1].argmax(axis=0)
        self.since = np.where(run >= 2, size - run, -1)
        """The slice that began a change which the latest ones share, or -1."""

    def _fit(self, errors: Array, parameters: Array | int) -> Errors:
        # A new slice has a larger error than those that the parameters were fitted on.
        inflation = np.sqrt((self.slices + parameters) / np.maximum(self.slices - parameters, 1))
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
        """The least and the most that the calendar adds."""
        ends = np.zeros((2, *np.broadcast(series, batches).shape))
        for effects, season in zip(self._effects, self._timeline.seasons, strict=True):
            ends += effects[:, season[batches], series]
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
        rest, accepted = self._rest, [batch.is_accepted for batch in self._timeline.slices]

        # The median of a level and two slices is as far from it as both of them went.
        other = -1 if accepted[-1] or len(rest) == 1 else -2
        levels = [np.median([level, rest[other, series], rest[-1, series]], axis=0)]
        if any(accepted[-LEAST_SLICES:]):  # the level before that stays usual for a week
            starts = np.diff(accepted, prepend=True) & accepted
            before = np.where(np.isnan(self._levels), rest, self._levels)
            levels += [before[start - 1, series] for start in starts.nonzero()[0][-1:]]

        # The habit of an hour or a weekday, unless the slices between those were like them.
        distinct, places = np.unique(batches, return_inverse=True)
        alike = [self._timeline.last_in_slot(batch).tolist() or [UNKNOWN] for batch in distinct]
        first, second = np.array([(each[0], each[-1]) for each in alike])[places].T
        habit = np.median([level, rest[first, series], rest[second, series]], axis=0)
        between = rest[(first + second) // 2, series]
        is_habit = (first == second) | (abs(between - level) < abs(habit - level) / 2)
        return [*levels, np.where(is_habit & (first != UNKNOWN), habit, np.nan)]

    def usual(
        self,
        series: Array,
        batches: Array,
        observed: Array,
        noise: Array,
        chances: Array,
        way: Array,
    ) -> dict[str, Array]:
        """The amounts in `expect.EXPECTED`, for new readings that continue these series.

        Each has its batch's place in the timeline, the variance that sampling gives it, its
        `chances` for a false alarm, and a `way` of 1 or -1 if only a rise or a fall matters.
        """
        times = self._timeline.times[batches]
        calendar = self.seasonal(series, batches) + self._trend(series, times)
        level = np.where(self._wanders, self._levels[-1], self._centre)[series]

        # Each forecast is a range, if the batch's date is in doubt. The nearest one counts.
        anywhere = [np.fmin.reduce(self._levels)[series], np.fmax.reduce(self._levels)[series]]
        main = np.where(self._wanders[series] & ~(times >= 0), anywhere, level)
        others = self._other_levels(level, series, batches)
        ranges = np.array([main + calendar, *(other + calendar for other in others)])
        gaps = observed - observed.clip(ranges[:, 0], ranges[:, 1])
        gaps = np.where(way, (way * gaps).clip(0), abs(gaps))
        nearest = np.nan_to_num(gaps, nan=np.inf, posinf=np.inf).argmin(axis=0), range(len(series))
        low, high = ranges.swapaxes(1, 2)[nearest].T

        # A slice or two don't tell how much a new level varies.
        margin = self._margin(series, times, noise, chances)
        margin += NEW_LEVEL * abs(np.array([level, *others]) - level)[nearest]
        return {
            "expected": observed.clip(low, high),
            "least": low + np.fmin.reduce(self.errors)[series],
            "most": high + np.fmax.reduce(self.errors)[series],
            "low": low - margin,
            "high": high + margin,
            "steady": observed.clip(*(calendar + self._centre[series])),
        }

    def _margin(self, series: Array, times: Array, new_noise: Array, chances: Array) -> Array:
        """DEVIATIONS of a new error: that of the slices, and any noise beyond theirs."""
        from scipy.special import stdtr, stdtrit

        size, mean_square = known(self.errors), mean(self.errors**2)
        noise = mean(self._noise + 0 * self.errors)
        variance = np.fmax(mean_square * (1 + 1 / size), LEAST_NOISE * noise)[series]
        variance += (new_noise - noise[series]).clip(0)

        # Each step since the last slice adds some, as in a random walk. Over n slices, a walk
        # strays from its centre by n / 6 times that. Many steps add up to no heavy tail, so half
        # counts. One lasting change strays too, but its ordinary steps are small.
        errors = self._steady.ordinary
        strays = mean(errors**2) - mean(np.diff(errors, axis=0) ** 2) / 2
        step = np.minimum(strays.clip(0) * 6 / self.slices, mean_square)
        drift = np.nan_to_num(step)[series] / 2**2
        variance += drift * np.nan_to_num(times - 1, posinf=0).clip(0)

        # By Student's t, an alarm is as rare as at 28 slices and with one chance.
        # Few readings differ in these, and each quantile is slow.
        freedom = np.maximum(size[series] - 1, 2)
        cases, places = np.unique(freedom + 1j * chances, return_inverse=True)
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
