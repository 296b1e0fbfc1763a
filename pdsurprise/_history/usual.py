"""What is usual for a signal, from its values in a history's slices.

Each signal is put on a scale where its noise is even. Slices then differ by sampling and by
something more, and a batch may differ from them by that and by its own sampling.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._constants import (
    BATCH_DEVIATIONS,
    DEVIATIONS,
    INCIDENT,
    INCIDENT_SHARE,
    KEPT_SLICES,
    LEAST_NOISE,
    NEW_LEVEL,
    ROWS_CHANGE,
)
from .._values.kernels import Array


class Past(NamedTuple):
    """Some signals by slice, with NaN where a slice has no rows to tell."""

    values: Array
    scaled: Array
    noise: Array
    """The variance that sampling gives each scaled value."""
    rows: Array
    rivals: Array
    """For each signal, how many segments are judged beside it."""

    @classmethod
    def side_by_side(cls, parts: Sequence["Past"]) -> "Past":
        return cls._make(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True))


class Usual(NamedTuple):
    """For each signal. All but the last three are on its even scale."""

    low: Array
    high: Array
    """The mean or, after a change that the last two slices share, from there to those."""
    variance: Array
    """Between slices, less their sampling noise."""
    sampling: Array
    """How much of that noise they show: less than all, for a timetable or a greatest count."""
    stretch: Array
    """What few slices, or many segments, multiply the deviations by."""
    mean: Array
    least: Array
    most: Array

    def at(self, places: Array) -> "Usual":
        return Usual._make(field[places] for field in self)

    def with_full_noise(self) -> "Usual":
        """For a signal whose slices may seem steadier than sampling only by luck."""
        return self._replace(sampling=np.ones_like(self.sampling))

    def margin(self, noise: Array, deviations: Array | float) -> Array:
        """How far beyond `low` and `high` a batch with this sampling noise is still usual."""
        deviation = np.sqrt(self.variance + self.sampling * noise)
        return np.asarray(self.stretch * deviations * (deviation + 1e-12))


def _moments(x: Array, noise: Array, kept: Array) -> tuple[Array, Array, Array]:
    slices = kept.sum(axis=0)
    mean = np.where(kept, x, 0).sum(axis=0) / np.maximum(slices, 1)
    spread = (np.where(kept, x - mean, 0) ** 2).sum(axis=0) / np.maximum(slices - 1, 1)
    sampling = np.where(kept, noise, 0).sum(axis=0) / np.maximum(slices, 1)
    shown = (spread / np.maximum(sampling, 1e-300)).clip(LEAST_NOISE, 1)
    return mean, np.maximum(spread - sampling, 0) + spread / np.maximum(slices, 1), shown


def _ordinary(x: Array, noise: Array, deviations: Array | float = DEVIATIONS) -> Array:
    """The slices that tell, less those few that are far from all the others."""
    known = ~np.isnan(x)
    slices = known.sum(axis=0)
    median = np.take_along_axis(np.sort(x, axis=0), slices[np.newaxis] // 2, axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        ranks = (-abs(x - median)).argsort(axis=0, kind="stable").argsort(axis=0)
        suspects = ranks < (slices * INCIDENT_SHARE).astype(int)
        mean, variance, _ = _moments(x, noise, known & ~suspects)
        far = abs(x - mean) > INCIDENT * deviations * np.sqrt(variance + noise)
    return np.asarray(known & ~(suspects & far))


def learn(past: Past, deviations: Array | float = DEVIATIONS) -> Usual:
    """`deviations` are those at which each signal raises an alarm."""
    from scipy.special import stdtr, stdtrit

    x, kept = past.scaled, _ordinary(past.scaled, past.noise, deviations)
    centre, variance, sampling = _moments(x, past.noise, kept)
    freedom = kept.sum(axis=0) - 1
    cases, places = np.unique(
        np.stack([np.maximum(freedom, 2), past.rivals]), axis=1, return_inverse=True
    )
    reach = -stdtrit(cases[0], stdtr(KEPT_SLICES - 1, -DEVIATIONS) / cases[1])[places.ravel()]

    last_two = (~np.isnan(x)).argsort(axis=0, kind="stable")[-2:]
    latest, is_ordinary = (np.take_along_axis(each, last_two, axis=0) for each in (x, kept))
    latest = np.where(is_ordinary.any(axis=0), latest, centre + NEW_LEVEL * (latest - centre))
    rows = np.where(kept, past.rows, 0)
    return Usual(
        np.fmin(centre, latest.max(axis=0)),
        np.fmax(centre, latest.min(axis=0)),
        variance,
        sampling,
        np.where(freedom < 2, np.inf, reach / DEVIATIONS),
        np.where(kept, past.values * rows, 0).sum(axis=0) / np.maximum(rows.sum(axis=0), 1e-300),
        np.where(kept, past.values, np.inf).min(axis=0),
        np.where(kept, past.values, -np.inf).max(axis=0),
    )


def share_noise(share: Array, rows: Array) -> Array:
    """The variance of arcsin sqrt(share): a quarter for each row, or less if hardly any is due."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.minimum(0.25 / rows, np.minimum(share, 1 - share)))


def ordinary_range(k: Array, n: Array | None = None) -> tuple[float, float]:
    """The least and the greatest of the slices' rows, or of their shares k / n, incidents aside."""
    values = k if n is None else k / n
    x = np.log(k) if n is None else np.arcsin(np.sqrt(values))
    noise = 1 / k if n is None else share_noise(k.sum() / n.sum(), n)
    kept = values[_ordinary(x[:, np.newaxis], noise[:, np.newaxis])[:, 0]]
    return kept.min(), kept.max()


class Volume(NamedTuple):
    """The rows that batches like this one have."""

    expected: float
    low: float
    high: float
    least: float
    most: float


class Volumes:
    """The usual number of rows. Weekends, or nights, may be another kind of batch."""

    def __init__(self, rows: Array, dates: Sequence[pd.Timestamp | None]) -> None:
        self._rows, self._logs = rows, np.log(rows)
        self._by_size = self._learn(self._clusters())
        self._by_date = {}
        for part in ("day_of_week", "hour"):
            # The batches without a date are one more kind.
            kinds = np.array([-1 if date is None else getattr(date, part) for date in dates])
            sizes = np.unique(kinds[kinds >= 0], return_counts=True)[1]
            if len(sizes) > 1 and np.median(sizes) >= 2:
                self._by_date[part] = self._learn(kinds)

    def _clusters(self) -> Array:
        """Kinds of batch, parted wherever no slice has a size in between."""
        ordered = np.sort(self._logs)
        least = max(2, len(ordered) * INCIDENT_SHARE)
        cuts: list[int] = [0]
        for at in (np.diff(ordered) > np.log(ROWS_CHANGE)).nonzero()[0] + 1:
            if min(at - cuts[-1], len(ordered) - at) >= least:
                cuts.append(at)
        return np.asarray(ordered[cuts[1:]].searchsorted(self._logs, "right"))

    def _learn(self, kinds: Array) -> tuple[Array, dict[int, float], Usual]:
        centres = {kind: np.median(self._logs[kinds == kind]) for kind in np.unique(kinds).tolist()}
        residuals = (self._logs - [centres[kind] for kind in kinds.tolist()])[:, np.newaxis]
        rows = self._rows[:, np.newaxis]
        usual = learn(Past(residuals, residuals, 1 / rows, rows, np.ones(1)))
        spare = (len(kinds) + len(centres) - 1) / max(len(kinds) - len(centres), 1)
        return kinds, centres, usual._replace(variance=usual.variance * spare)

    def of(self, rows: float, date: Any) -> Volume:
        kinds, centres, usual = self._by_size
        kind = min(centres, key=lambda x: abs(centres[x] - np.log(max(rows, 1))))
        # Sizes alone fit closely, being chosen for that. So the date wins unless it fits far worse.
        best = 2 * (usual.variance + np.mean(1 / self._rows))
        for part, (by_part, means, found) in (
            self._by_date.items() if isinstance(date, pd.Timestamp) else ()
        ):
            if (by_part == getattr(date, part)).sum() >= 2 and found.variance < best:
                kinds, centres, usual, kind, best = (
                    by_part,
                    means,
                    found,
                    getattr(date, part),
                    found.variance,
                )
        centre, residuals = centres[kind], self._logs[kinds == kind] - centres[kind]
        margin = max(usual.margin(np.exp(-centre), BATCH_DEVIATIONS).item(), np.log(ROWS_CHANGE))
        seen = np.exp(centre + residuals.clip(usual.least, usual.most))
        low, high = np.exp([centre + usual.low - margin, centre + usual.high + margin]).ravel()
        return Volume(np.exp(centre), low, high, seen.min(), seen.max())
