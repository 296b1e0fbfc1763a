"""The signals of a column that a history reads from its summaries, for all columns at once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from .._bins.auxiliary import CHARACTERS
from .._constants import (
    BAND_ROWS,
    CODES,
    GROSS_FACTOR,
    GROSS_SHARE,
    INCIDENT_SHARE,
    KEPT_ROWS,
    LAG_CHANGE,
    LEVEL_CHANGE,
    ODDS,
    POINT,
    REPEATED_ROWS,
    ROUNDING_CHANGE,
    SPREAD_CHANGE,
    TEXT_CHANGE,
    TOTAL_FALLS,
    WILD,
)
from .._history.figures import HIGH, LARGEST, LOW, LOWER, MIDDLE, UPPER
from .._history.moving import DatePart
from .._history.overlap import new_labels
from .._history.series import at, filled, known, median
from .._summaries.numbers import sum_error
from .._values import scalars
from .._values.kernels import Array
from . import words
from .batch import Batch, Figures
from .signal import AMOUNT, BOTH, FALL, RISE, Reading, Readings, Signal
from .words import in_units, share_of_values, usual_amounts

Reader = Callable[[Batch], Iterable[Readings]]

BANDS = {MIDDLE: "middle", HIGH: "high", LOW: "low"}
TYPICAL = {MIDDLE: "a typical value", HIGH: "a high value", LOW: "a low value"}
_DATES = {MIDDLE: "the dates", HIGH: "the latest dates", LOW: "the earliest dates"}
_ROUND = ("whole numbers", "multiples of ten")
_DAY = scalars.NANOSECONDS["D"]


def _in_columns(read: Callable[[Figures], Readings]) -> Reader:
    return lambda batch: map(read, batch.columns)


def _share(of: Figures, field: str, applies: Array) -> Readings:
    return of.read(of.all[field] / of.all["rows"], applies, rows=of.all["rows"])


NEGATIVE = Signal(
    "negative",
    _in_columns(lambda of: _share(of, "negatives", of.is_measurement & ~of.may_cross_zero)),
    lambda x: share_of_values(x, "negative"),
    way=BOTH,
    gross=2 * GROSS_SHARE,
)


ZERO = replace(
    NEGATIVE,
    name="zero",
    # Also among the few values of a column that moves on, since nothing else watches those.
    read=_in_columns(
        lambda of: _share(
            of, "zeros", of.is_measurement | (of.is_number & of.moves & ~of.had_zeros)
        )
    ),
    says=lambda x: share_of_values(x, "0"),
)


def _infinities(of: Figures) -> Readings:
    share = of.all["infinities"].sum(axis=2) / of.all["rows"]
    return of.read(share, share > 0, rows=of.all["rows"])


INFINITE = Signal(
    "extreme",
    _in_columns(_infinities),
    lambda x: share_of_values(x, "infinite"),
    "infinite",
    gross=GROSS_SHARE,
)


def _at_greatest(of: Figures) -> Readings:
    """One row is always the greatest, and so is a batch's only value."""
    varies = (of.all["distinct"] > 1) & of.is_measurement
    share = np.where(varies, (of.all["at_greatest"] - 1) / of.all["rows"], np.nan)
    # A common price is the greatest on a day that sold nothing dearer, and that is no cap.
    is_common = np.zeros(share.shape, bool)
    for batch, series in zip(*(share[of.earlier :] >= POINT).nonzero(), strict=True):
        _, theirs, ours = of.columns[series]
        sketch = theirs.sketch
        is_it = (sketch.highs == ours.numbers[batch].greatest) & (sketch.shifts == 0)
        place = of.earlier + batch, series
        is_common[place] = share[place] <= 2 * np.average(is_it, weights=sketch.counts)
    return of.read(share, rows=of.all["rows"], excused=is_common)


CAP = Signal(
    "cap",
    _in_columns(_at_greatest),
    lambda x: share_of_values(x, "equal to the greatest, as under a cap"),
    least_rows=REPEATED_ROWS,
)


def _read_rounding(batch: Batch) -> Iterator[Readings]:
    """Among the values that aren't 0. A value tells no more for being repeated."""
    for of in batch.columns:
        zeros, rows = of.all["zeros"], of.all["rows"] - of.all["zeros"]
        for kind in range(len(_ROUND)):
            share = (of.all["round"][..., kind] - zeros) / rows
            applies = of.is_measurement & of.is_plain_number
            yield of.read(share, applies, rows=np.minimum(rows, of.all["distinct"]), bin=kind)


ROUNDING = Signal(
    "rounding",
    _read_rounding,
    lambda x: share_of_values(x, _ROUND[x.bin]),
    lambda x: _ROUND[x.bin],
    way=BOTH,
    change=ROUNDING_CHANGE,
)


def _repeats(of: Figures) -> Readings:
    counted = of.all["distinct"] + of.all["repeats"]
    share = of.all["repeats"] / counted
    # Among more rows, a greater share of values meet by chance.
    by_chance = median(share[of.window]) * of.all["rows"] / of.lately["rows"]
    return of.read(share, of.is_unique, rows=counted, excused=share < ODDS * by_chance)


UNIQUE = Signal(
    "unique",
    _in_columns(_repeats),
    lambda x: share_of_values(x, "repeats of another"),
    gross=GROSS_SHARE,
)


def _bands(of: Figures) -> Iterator[tuple[int, Array, Array]]:
    """Each band with its mean and the standard error of that."""
    for band in BANDS:
        is_known = (of.all["others"] >= BAND_ROWS) | (band == MIDDLE)
        yield (
            band,
            np.where(is_known, of.all["bands"][..., band], np.nan),
            np.nan_to_num(of.all["errors"][..., band]),
        )


def _read_level(batch: Batch) -> Iterator[Readings]:
    for of in (*batch.columns, *batch.segments):
        rows = of.all["rows"]
        for band, means, errors in _bands(of):
            if band == MIDDLE:  # of a group that has nothing but what the bands leave out
                means[(of.all["zeros"] == rows) & (rows > 0) & ~of.had_zeros] = 0
            else:
                is_reached = of.new_infinities[..., int(band == HIGH)] > POINT * rows
                means[is_reached] = np.sign(band - MIDDLE) * LARGEST

            if of not in batch.columns:  # a segment that is mostly tied may still move as others do
                steps = abs(np.diff(np.log(abs(means[of.window])), axis=0, prepend=np.nan))
                usual_step = median(np.where(steps > 0, steps, np.nan).reshape(-1, 1))
                errors = np.fmax(errors, (median(steps) == 0) * usual_step * abs(means))
            # Where one value holds most rows, its share is watched. Others reach a band at times.
            applies = of.is_measurement & ~of.is_mostly_one_value
            yield of.read(means, applies, error=errors, unit=of.unit, bin=band)


LEVEL = Signal(
    "level",
    _read_level,
    lambda x: f"{TYPICAL[x.bin]} is {in_units(x, x.observed)}, usually {usual_amounts(x)}",
    lambda x: BANDS[x.bin],
    scale=AMOUNT,
    way=BOTH,
    change=LEVEL_CHANGE,
    gross=GROSS_FACTOR,
    is_vague=True,
)


def _read_spread(batch: Batch) -> Iterator[Readings]:
    for of in (*batch.columns, *batch.segments):
        bands, errors, usual = of.all["bands"], of.all["errors"], of.lately["bands"]
        spread = np.where(
            of.all["others"] >= KEPT_ROWS, bands[..., UPPER] - bands[..., LOWER], np.nan
        )
        # Codes have gaps, which one band may jump. A real change moves the outer bands too.
        outer = (bands[..., HIGH] - bands[..., LOW]) / (usual[:, HIGH] - usual[:, LOW])
        agrees = np.where(spread > of.spread, outer, 1 / outer) >= 1 + SPREAD_CHANGE / 2
        # A spread that lies within a few of the stored buckets isn't known well enough.
        applies = of.is_measurement & ~of.is_id & (of.spread > 4 * of.lately["resolution"])
        error = np.hypot(errors[..., UPPER], errors[..., LOWER])
        yield of.read(spread, applies, error=error, unit=of.spread / 100, excused=~agrees)


SPREAD = replace(
    LEVEL,
    name="spread",
    read=_read_spread,
    says=lambda x: (
        f"values lie {'further apart' if x.change > 0 else 'closer together'}: the middle two "
        f"thirds span {in_units(x, x.observed)}, usually {usual_amounts(x)}"
    ),
    value="",
    change=SPREAD_CHANGE,
)


def _extreme(way: int, end: str) -> Signal:
    side = int(way == RISE)

    def read(of: Figures) -> Readings:
        # The range of all the values, but for the few slices that reach furthest.
        least, greatest = np.moveaxis(of.usual["ends"], 2, 0)
        wild = (known(least) * INCIDENT_SHARE).astype(int)
        low, high = at(np.sort(least, axis=0), wild), -at(np.sort(-greatest, axis=0), wild)
        zero = np.where(of.had_zeros, 0, np.nan)
        low, high = np.fmin(low, zero), np.fmax(high, zero)
        # Zeros alone give no scale, so that only an infinity is extreme beside them.
        reach = np.select([high > low, high != 0], [high - low, abs(high)], np.sqrt(LARGEST))
        limit = (low, high)[side] + way * WILD * reach
        if way == FALL:  # well below zero, where none ever was
            is_positive = ~(least < 0).any(axis=0) & ~of.may_cross_zero
            limit = np.fmax(
                limit, np.where(is_positive, -LEVEL_CHANGE, np.nan) * of.lately["bands"][:, MIDDLE]
            )

        values = of.all["ends"][..., side].copy()
        values[np.isnan(values) & (of.all["zeros"] > 0) & (low == high)] = 0
        is_infinite = of.new_infinities[..., side] > 0
        values[is_infinite] = way * LARGEST
        applies = (of.is_amount | (of.is_number & is_infinite)) & (low <= high)
        return of.read(values, applies, unit=reach, limit=limit, least=low, most=high)

    def says(x: Reading) -> str:
        usual = f"where values are usually {usual_amounts(x)}"
        return f"the {end} value is {in_units(x, x.observed)}, {usual}"

    return Signal("extreme", _in_columns(read), says, end, scale=AMOUNT, way=way)


LEAST, GREATEST = _extreme(FALL, "least"), _extreme(RISE, "greatest")


def _lost_sign(of: Figures) -> Readings:
    """Where every slice has many negative values, however their share swings, so must a batch."""
    negatives = np.where(of.usual["rows"] > 0, of.usual["negatives"], np.nan)
    due = of.all["rows"] * np.fmin.reduce(negatives / of.usual["rows"])
    excused = (due < KEPT_ROWS) | (of.all["negatives"] > 0)  # which may be infinite
    applies = of.is_measurement & (np.fmin.reduce(negatives) >= KEPT_ROWS)
    return of.read(of.all["ends"][..., 0], applies, unit=of.unit, limit=0, excused=excused)


LOST_SIGN = Signal(
    "negative",
    _in_columns(_lost_sign),
    lambda _: "no value is negative, where every batch had many that were",
    "least",
    scale=AMOUNT,
)


def _read_total(batch: Batch) -> Iterator[Readings]:
    """How much the sum has grown since the batch before, if it is one that keeps growing."""
    for of in batch.columns:
        assert batch.history
        # Slices of one call that follow the same slice of the history follow one another.
        before = np.arange(len(batch.summaries)) - 1
        places = np.array([*map(batch.history.place_before, batch.summaries[of.earlier :])])
        is_first = np.diff(places, prepend=np.nan) != 0
        before[of.earlier :][is_first] = np.where(places < 0, -1, places + of.window.start)[
            is_first
        ]

        sums = of.all["sum"]
        steps = sums - np.where(before[:, np.newaxis] < 0, np.nan, filled(sums)[before])
        steps[
            abs(steps)
            <= sum_error(of.all["rows"] * abs(of.all["ends"]).max(axis=2), of.all["distinct"])
        ] = 0
        past = steps[of.window]
        keeps_growing = ((past < 0).mean(axis=0) <= TOTAL_FALLS) & ((past > 0).mean(axis=0) >= 0.5)
        unit = WILD * median(np.where(past > 0, past, np.nan))  # so that its scale is straight
        yield of.read(steps, of.is_measurement & keeps_growing & ~of.is_id, unit=unit, limit=0)


TOTAL = Signal(
    "total",
    _read_total,
    lambda x: (
        f"the sum has fallen by {in_units(x, -x.observed)}, where it usually grows by "
        f"{usual_amounts(x)}"
    ),
    scale=AMOUNT,
    way=FALL,
    is_vague=True,
)


def _dates(than: str, *, follow_the_batch: bool) -> Signal:
    """The lag of a column's dates behind the batch's own or, if they stand still, their values."""

    def read(batch: Batch) -> Iterator[Readings]:
        for of in (x for x in batch.columns if x.is_stamp.any()):
            assert batch.history
            own = [
                [np.nan if x.date is None else scalars.to_number(x.date)] for x in batch.summaries
            ]
            start, middles = np.array(own, float), of.usual["bands"][..., MIDDLE]
            scatters = [median(abs(x - median(x))) for x in (middles - start[of.window], middles)]
            applies = scatters[0] < scatters[1] / 2
            if not follow_the_batch:  # they lie wider apart than they move, as birth dates do
                applies = ~applies & (of.spread > np.fmax.reduce(middles) - np.fmin.reduce(middles))
                start = np.zeros_like(start)

            step = batch.history.keyring.step / np.timedelta64(1, "D") * _DAY
            least_change = np.fmax(LAG_CHANGE * step, of.lately["resolution"])
            unit = np.fmax(of.spread / 2, least_change / LEVEL_CHANGE)
            start = start + median(middles - start[of.window])
            for band, means, errors in _bands(of):
                yield of.read(
                    means - start, applies & of.is_stamp, error=errors, unit=unit, bin=band
                )

    def says(x: Reading) -> str:
        days = abs(x.change) / _DAY
        size, unit = (
            (days * 24, "hour")
            if days < 2
            else (days, "day")
            if days < 730
            else (days / 365.25, "year")
        )
        way = "later" if x.change > 0 else "earlier"
        return f"{_DATES[x.bin]} are {scalars.counted(round(size), unit)} {way} than {than}"

    return replace(LEVEL, name="date", read=read, says=says)


LAG = _dates("usual for the batch's date", follow_the_batch=True)
STILL_DATES = _dates("usual", follow_the_batch=False)


def _read_calendar(batch: Batch) -> Iterator[Readings]:
    """The values that are neither the history's nor that part of the batch's dates.

    So a column that was 1 throughout January only by chance is still watched.
    """
    for of in batch.columns:
        shares = np.full(of.all.shape, np.nan)
        for series, (column, _, ours) in enumerate(of.columns):
            if column.reference and isinstance(part := column.reference.moves, DatePart):
                shares[of.window, series] = 0
                for place, numbers in ours.numbers.items():
                    is_outside = ~np.isin(
                        numbers.sketch.highs, part.allows(batch.summaries[of.earlier + place])
                    )
                    shares[of.earlier + place, series] = np.average(
                        is_outside, weights=numbers.sketch.counts
                    )
        yield of.read(shares, rows=of.all["rows"])


CALENDAR = Signal(
    "calendar",
    _read_calendar,
    lambda x: (
        f"{words.brief_percent(x.observed)} of values are neither the history's nor that part "
        "of the batch's date"
    ),
)


def _read_characters(batch: Batch) -> Iterator[Readings]:
    """A label tells no more for being repeated."""
    for of in batch.columns:
        for kind in range(len(CHARACTERS)):
            yield of.read(
                of.all["characters"][..., kind], of.is_text, rows=of.all["distinct"], bin=kind
            )


CHARACTERS_USED = Signal(
    "text",
    _read_characters,
    lambda x: words.beside_usual(x, f"of values have {CHARACTERS[x.bin]}"),
    lambda x: CHARACTERS[x.bin],
    way=BOTH,
    change=TEXT_CHANGE,
)


def _length(of: Figures) -> Readings:
    """A few notes say little of how long the next may be."""
    (mean, square), distinct = np.moveaxis(of.all["length"], 2, 0), of.all["distinct"]
    error = np.sqrt((square - mean**2).clip(0) / distinct)
    return of.read(np.where(distinct > CODES, mean, np.nan), of.is_text, error=error)


LENGTH = replace(
    LEVEL,
    name="text",
    read=_in_columns(_length),
    says=lambda x: (
        f"values are {x.observed:.1f} characters long on average, usually "
        f"{words.between(f'{x.least:.1f}', f'{x.most:.1f}')}"
    ),
    value="length",
    is_vague=False,
)


def _new_labels(of: Figures) -> Readings:
    """Among labels too rare to be kept, the share of a sample that no earlier slice has."""
    new, sampled = np.full((2, *of.all.shape), np.nan)
    for series, (column, theirs, ours) in enumerate(of.columns):
        if not (theirs.is_numbers or column.moves) and len(theirs.pooled.counts):
            slices = len(theirs.groups.batch_keys)
            labels = theirs.labels | {slices + place: x for place, x in ours.labels.items()}
            counts = new_labels(labels, slices, slices + len(new) - of.earlier)
            new[-len(counts[0]) :, series], sampled[-len(counts[0]) :, series] = (
                x[-len(new) :] for x in counts
            )
    return of.read(new / sampled, rows=sampled)


NEW_LABELS = Signal(
    "unseen",
    _in_columns(_new_labels),
    lambda x: f"about {words.beside_usual(x, 'of its different labels are new')}",
    "different labels",
)
