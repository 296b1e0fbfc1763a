"""The signals of a batch as a whole: its columns, rows, date, freshness and relations."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._align import Comparison
from .._bins import relations
from .._bins.auxiliary import Clock
from .._bins.axes import Role
from .._bins.histogram import Keys
from .._bins.measures import Pair
from .._constants import (
    CODES,
    COLUMN_SIGNALS,
    FEW_ROWS,
    GROSS_FACTOR,
    GROSS_SHARE,
    KEPT_SLICES,
    POINT,
    POINTS,
    RECENT_SLICES,
    RELATION_LEFT,
    ROWS_CHANGE,
)
from .._history.history import History
from .._history.keys import is_same_key
from .._history.moving import DatePart, NewLabels
from .._history.overlap import Overlap, greatest_overlap
from .._history.pairs import MeasuredPairs
from .._history.series import lately, ordinary_range
from .._history.timeline import is_usual
from .._reference.expected import COMMONEST, RELATIONS, REPEATS, ROWS
from .._reference.observe import Arrival
from .._summaries.batch import BatchSummary, as_stamp
from .._values import errors, scalars
from .._values.kernels import Array
from . import of_bins, words
from .batch import Batch
from .signal import AMOUNT, BOTH, FACT, FALL, Reading, Readings, Signal, Subject


def _facts(column: Hashable, keys: Keys, faults: Mapping[int, str]) -> Readings:
    """From what is wrong in each of some groups, which is "" where nothing is."""
    subject = Subject(column, keys, notes=faults)
    return Readings.of([subject], list(faults), observed=[*map(bool, faults.values())], limit=0)


def _note(reading: Reading) -> str:
    return reading.subject.notes[reading.row]


def _one_series(
    batch: Batch, values: Sequence[float] | Array, column: Hashable = None, **fields: Any
) -> Readings:
    """From a value for each of the batch's `summaries`."""
    by_batch = {name: np.reshape(x, (-1, 1)) for name, x in fields.items()}
    series = batch.series([Subject(column, batch.keys)])._replace(chances=1 / COLUMN_SIGNALS)
    return series.read(np.reshape(values, (-1, 1)), **by_batch)


def unmeasured(error: Exception) -> str:
    return f"Drift could not be measured. {errors.text_of(error)}"


def _misfit(batch: Batch, name: Hashable, error: Exception) -> str:
    """To a history, a lost or retyped column is a fault of the batch, and not of the call."""
    if batch.history is None:
        return unmeasured(error)
    if not isinstance(error, KeyError):
        return errors.text_of(error).removeprefix(f"Column {scalars.quote(name)}: ").rstrip(".")
    if not (new := batch.expected.new_columns):
        return "not in the batch"
    if errors.is_part_of_a_name(name, new):
        return "not in the batch; was the file read with the wrong sep=?"
    return f"not in the batch, which newly has {scalars.some([*map(scalars.quote, new)])}"


def _read_schema(batch: Batch) -> Iterator[Readings]:
    everything = Keys([batch.layout.everything])
    for name, error in batch.layout.counts.errors.items():
        yield _facts(name, everything, {0: _misfit(batch, name, error)})


def _empty_batches(batch: Batch) -> dict[tuple[object, ...], bool]:
    """By key, whether each is usual. Those of a history may be slices that are missing."""
    if batch.history is None or ROWS not in batch.expected.watch:
        return {}
    slices, zone = batch.history.slices, batch.history.keyring.zone
    were_empty = [not len(x.rows) for x in slices]
    accepted = [x.key for x in slices if x.is_accepted and not len(x.rows)]  # which may run again
    return {
        batch.margin(key): is_usual(slices, were_empty, summary)
        or any(is_same_key(summary.key, other, zone) for other in accepted)
        for key, (summary, *_) in batch.layout.observed.arrivals.items()
        if not len(summary.rows)
    }


def _read_empty_columns(batch: Batch) -> Iterator[Readings]:
    """Without any rows, no column can be measured."""
    if batch.layout.counts.rows.total():
        return
    everything = Keys([batch.layout.everything])
    may_be = any(_empty_batches(batch).values())
    notes = {0: "no rows, as is usual" if may_be else "no rows"}
    for name in batch.names:
        subject = Subject(name, everything, notes=notes)
        yield Readings.of([subject], [0], observed=0, limit=not may_be)


def _read_no_rows(batch: Batch) -> Iterator[Readings]:
    if empty := _empty_batches(batch):
        least, most = ordinary_range(np.array([x.rows.sum() for x in batch.window]))
        limits = [0 if may_be else least for may_be in empty.values()]
        subject = Subject(None, Keys(empty))
        yield Readings.of(
            [subject], range(len(empty)), observed=0, limit=limits, least=least, most=most
        )


def _read_rows(batch: Batch) -> Iterator[Readings]:
    if batch.watches(ROWS):
        yield _one_series(batch, [float(x.rows.sum()) for x in batch.summaries], unit=FEW_ROWS)


def _say_rows(reading: Reading) -> str:
    least = max(reading.least, 1)  # the forecast is for a batch that has rows
    usual = words.between(f"{least:,.0f}", f"{max(reading.most, least):,.0f}")
    return f"{reading.observed:,.0f}, usually {usual}"


SCHEMA = Signal("schema", _read_schema, _note, scale=FACT)
EMPTY_COLUMN = Signal("rows", _read_empty_columns, _note, scale=FACT, way=FALL)
NO_ROWS = Signal("rows", _read_no_rows, _say_rows, scale=FACT, way=FALL, is_of_batch=True)
ROW_COUNT = Signal(
    "rows",
    _read_rows,
    _say_rows,
    scale=AMOUNT,
    way=BOTH,
    change=ROWS_CHANGE,
    gross=GROSS_FACTOR,
    is_of_batch=True,
    has_precedents=False,
)


def _read_repeats(batch: Batch) -> Iterator[Readings]:
    if history := batch.watches(REPEATS):
        # Without the times that tell them apart, different rows would seem to be repeats.
        counts = [x.repeats if x.times or not history.is_timed else None for x in batch.summaries]
        again, once, repeats = np.array([x or [np.nan] * 3 for x in counts]).T
        # Where some rows repeat by nature, it shows more in how many of the distinct ones do.
        distinct = again + once
        yield _one_series(batch, repeats / (distinct + repeats), rows=distinct + repeats, bin=1)
        yield _one_series(batch, again / distinct, rows=distinct)


def _say_repeats(reading: Reading) -> str:
    what = "rows repeat an earlier row" if reading.bin else "distinct rows are repeated"
    return words.beside_usual(reading, f"of {what}")


REPEATED_ROWS = Signal(
    "repeats",
    _read_repeats,
    _say_repeats,
    lambda x: "rows" if x.bin else "distinct rows",
    points=POINTS,
    gross=GROSS_SHARE,
    is_of_batch=True,
    has_precedents=False,
)


def _read_time_of_day(batch: Batch) -> Iterator[Readings]:
    """That of the key, unless it is a column too or each batch has its own."""
    history = batch.history
    if not history or history.over.name in batch.expected.columns or history.keyring.is_within_days:
        return
    axis = Clock(history.keyring.zone)
    ours = np.zeros((len(batch.keys), len(axis)))
    for row, arrival in batch.arrivals.items():
        ours[row] = axis.of_hours(arrival.summary.times.hours) if arrival.summary.times else 0
    past = np.zeros((len(batch.earlier), 1, len(axis)))
    for counts, summary in zip(past, batch.earlier, strict=True):
        if summary.times:
            counts[0] = axis.of_hours(summary.times.hours)
        elif summary.date is not None and not history.is_timed:  # its times were all its date
            counts[0] = axis.of_hours(summary.rows.sum() * (np.arange(24) == summary.date.hour))
    theirs = past[-len(batch.window) :].sum(axis=0).repeat(len(ours), axis=0)
    if ours.any() and theirs.any():
        bins = Comparison(history.over.name, batch.keys, axis, Pair.of(ours, theirs), past=past)
        yield from of_bins.scores(batch, [Subject(bins.column, bins.keys, bins)])


TIME_OF_DAY = replace(of_bins.TIME_OF_DAY, read=_read_time_of_day, is_of_batch=True)


def _read_undated(batch: Batch) -> Iterator[Readings]:
    keyed = [x.summary for x in batch.arrivals.values() if x.has_key]
    if batch.history is None or not keyed:
        return
    undated, rows = np.array([(x.undated, x.rows.sum()) for x in batch.summaries], float).T
    # In the rows that a history was made from, those without a date were set apart.
    apart = sum(x.rows.sum() for x in batch.history.batches if x.key is None)
    shares = undated / rows + (1 - undated / rows) * apart / batch.history.rows.sum()
    if np.median(shares[: len(batch.earlier)][-len(batch.window) :]) < 1:
        # A call's slices are taken together, since its undated rows are a slice of their own.
        worst = batch.summaries.index(max(keyed, key=lambda x: x.undated))
        shares[len(batch.earlier) :] = np.nan
        rows[worst] = sum(x.rows.sum() for x in keyed)
        shares[worst] = sum(x.undated for x in keyed) / rows[worst]
        yield _one_series(batch, shares, batch.history.over.name, rows=rows)


def _lag(batch: BatchSummary) -> pd.Timedelta:
    if batch.times is None or batch.date is None:
        return pd.Timedelta(0)
    first, last, date = (x.tz_localize(None) for x in (*batch.times[:2], batch.date))
    return date - (first + (last - first) / 2)


def _wrong_date(history: History, arrival: Arrival, *, is_a_slice: bool) -> str:
    """The slices of a call may be weeks, or shops, which don't tell the rows' date."""
    dates, named, keyring = arrival.dates, arrival.summary.date, history.keyring
    if arrival.misplaced or dates is None:
        return arrival.misplaced
    early, late = (as_stamp(x, dates) for x in dates.sketch.quantiles([POINT, 1 - POINT]))
    for date in (early, late):
        if date.year not in history.years:
            return f"rows are dated {scalars.show(date)}, far from the history's dates"
    if is_a_slice or not arrival.is_named or named is None:
        return ""

    if arrival.own_date is not None and keyring.stands_for(named, arrival.own_date):
        return ""
    if arrival.own_date is None or keyring.step > pd.Timedelta(days=1):
        # Its rows may span several days, as the history's do if each was added under a key.
        spans = [x.times.last - x.times.first for x in history.batches if x.times]
        is_as_short = late - early <= 2 * max(spans, default=pd.Timedelta(0))
        if is_as_short and early.date() <= named.date() <= late.date():
            return ""
    # A job may well be keyed by the day on which it runs, and load the rows of the day before.
    alike = [abs(_lag(x) - _lag(arrival.summary)) < keyring.step / 2 for x in history.batches]
    if is_usual(history.batches, alike, lasts_from=2):
        return ""
    own = words.between(scalars.show(early), scalars.show(late))
    return f"rows are dated {own}, but the key is {scalars.show(arrival.summary.key)}"


def _read_wrong_date(batch: Batch) -> Iterator[Readings]:
    if history := batch.history:
        is_sliced = batch.layout.over is not None
        faults = {
            row: _wrong_date(history, x, is_a_slice=is_sliced) for row, x in batch.arrivals.items()
        }
        yield _facts(history.over.name, batch.keys, faults)


UNDATED = Signal(
    "date",
    _read_undated,
    lambda x: words.beside_usual(x, "of rows have no date, or none that can be read"),
    "unreadable",
    gross=GROSS_SHARE,
    is_of_batch=True,
    has_precedents=False,
)
WRONG_DATE = Signal("date", _read_wrong_date, _note, "wrong", scale=FACT, is_of_batch=True)


def _before_each(batch: Batch) -> Iterator[tuple[int, BatchSummary, list[BatchSummary]]]:
    """Each observed batch, with those that it must not repeat: the history's and the call's."""
    before = [x for x in batch.window if x.fingerprint]
    for row, arrival in batch.arrivals.items():
        assert batch.history
        key, date, keyring = arrival.summary.key, arrival.summary.date, batch.history.keyring
        retried = [
            x
            for x in (before if arrival.is_named else ())
            if is_same_key(key, x.key, keyring.zone)
            or (
                date
                and x.date
                and abs(date - x.date) <= 2 * keyring.step
                and keyring.stands_for(key, x.date)
            )
        ]
        yield row, arrival.summary, [x for x in before if x not in retried]
        before = [*before[-max(len(batch.window), KEPT_SLICES) :], arrival.summary]


def _read_overlap(batch: Batch) -> Iterator[Readings]:
    """Without one of their columns, different rows would seem to be the same."""
    if not batch.arrivals or batch.layout.counts.errors:
        return
    found, notes = {}, {}
    for row, summary, others in _before_each(batch):
        found[summary] = overlap = greatest_overlap(summary, others[-KEPT_SLICES:])
        notes[row] = scalars.show(overlap.other and overlap.other.key)
    if any(x.shared >= POINTS * x.sampled for x in found.values()):  # or what is usual can't matter
        latest = batch.window[-KEPT_SLICES:]
        found |= {x: greatest_overlap(x, latest[:place]) for place, x in enumerate(latest)}
    shared, sampled = np.array([found.get(x, Overlap())[:2] for x in batch.summaries]).T
    readings = _one_series(batch, shared / sampled, rows=sampled)
    yield readings._replace(subjects=[Subject(None, batch.keys, notes=notes)])


def _read_copy(batch: Batch) -> Iterator[Readings]:
    """Whether every column but the stamps has the checksum of one earlier batch."""
    history, expected = batch.history, batch.expected
    past = [x for x in batch.window if x.fingerprint]
    if history is None or not batch.arrivals or len(past) < RECENT_SLICES:
        return
    # A few columns, or a few values, may come again by chance.
    left_out = [x for x in history.columns if x not in expected.columns and not history.may_lack(x)]
    if not {*left_out, *history.unlisted} <= set(expected.ignored):
        return
    names = []
    for name in batch.names:
        column = expected.columns[name]
        if stack := column.stack:
            is_stamp = scalars.is_date(stack.kind) or isinstance(column.moves, DatePart | NewLabels)
            has_one_value = (
                np.fmax.reduce(stack.figures["distinct"]) == 1 < history.rows.sum(axis=1).max()
            )
            names += [] if is_stamp or has_one_value else [name]

    checksums = {
        x: (x.rows.sum(), *[column and column.checksum for column in map(x.columns.get, names)])
        for x in [*past, *batch.summaries[len(batch.earlier) :]]
    }
    hint = "" if batch.layout.over else "; if this is a retry of it, say so with key="
    faults = dict.fromkeys(batch.arrivals, "")
    for row, summary, others in _before_each(batch):
        twins = [other for other in others if checksums[other] == checksums[summary]]
        if twins and sum(sum(x.repeats[:2]) for x in map(summary.columns.get, names) if x) > CODES:
            were_copies = pd.Series([checksums[x] for x in past]).duplicated().tolist()
            if not is_usual(past, were_copies, summary, min(RECENT_SLICES, len(past) - 1)):
                faults[row] = (
                    f"the rows are those of batch {scalars.show(twins[-1].key)} again{hint}"
                )
    yield _facts(None, batch.keys, faults)


COPY = Signal("stale", _read_copy, _note, "copy", scale=FACT, is_of_batch=True)
OVERLAP = Signal(
    "stale",
    _read_overlap,
    lambda x: words.beside_usual(x, f"of rows were in batch {_note(x)} too"),
    "rows",
    change=POINTS,
    gross=2 * GROSS_SHARE,
    is_of_batch=True,
    has_precedents=False,
)


def _of_pairs(batch: Batch, pairs: Sequence[Sequence[Hashable]]) -> list[Subject]:
    """A threshold for either column by name is the whole verdict of their pair."""
    return [
        Subject(
            first,
            batch.keys,
            None,
            0 if {first, second} & batch.rule.by_column.keys() else None,
            second,
        )
        for first, second in pairs
    ]


def _nearly_constant(batch: Batch) -> defaultdict[Hashable, list[int]]:
    """By column, the `summaries` in which one value has all but a few rows, and so follows none."""
    found: defaultdict[Hashable, list[int]] = defaultdict(list)
    for column, bins in [*((x, x.bins) for x in batch.binned), *batch.binnings(COMMONEST)]:
        if column.margin == batch.margin:
            counts = bins.pair.observed * (bins.roles != Role.MISSING)
            is_value = (bins.roles == Role.VALUE) | (bins.roles == Role.SENTINEL)
            others = counts.sum(axis=1) - (counts * is_value).max(axis=1)
            rows = [row for row in batch.arrivals if others[row] < FEW_ROWS]
            found[bins.column] += (len(batch.earlier) + batch.places[rows]).tolist()
    return found


def _read_relations(batch: Batch) -> Iterator[Readings]:
    if (history := batch.watches(RELATIONS)) and (pairs := history.pairs.related):
        measured = MeasuredPairs(history.pairs.names, batch.summaries)
        strengths = measured.strengths(measured.ends(pairs))
        limits = RELATION_LEFT * lately(strengths[: len(batch.earlier)])
        flat = _nearly_constant(batch)
        applies = np.ones(strengths.shape, bool)
        for place, (column, partner) in enumerate(pairs):
            applies[flat[column] + flat[partner], place] = False
        # Cramér's V is as noisy as a share of a quarter as many rows.
        yield batch.series(_of_pairs(batch, pairs)).read(
            strengths, applies, rows=measured.rows / 4, limit=limits
        )

    # A plain reference has a table of each pair, which the data is counted into too.
    joint = batch.layout.counts.joint
    if counted := [x for x in batch.expected.relations if x.names in joint]:
        from scipy.special import ndtr

        tables = [
            joint[x.names].project(batch.margin).at(batch.keys).reshape(-1, *x.table.shape)
            for x in counted
        ]
        ours = relations.pad(tables)
        (theirs,) = relations.pad([relation.table[np.newaxis] for relation in counted])
        left, variance = relations.strength(ours, theirs, relations.expected_counts(theirs))
        n, m = ours.sum(axis=(2, 3)), theirs.sum(axis=(1, 2))
        p_values = ndtr(
            (left - 1) / np.sqrt(variance * (1 + n / m))
        )  # the reference is a sample too
        rows, pairs_read = n.nonzero()
        yield Readings.of(
            _of_pairs(batch, [x.names for x in counted]),
            rows,
            subject=pairs_read,
            observed=left[n > 0],
            p_value=p_values[n > 0],
            reference=1,
            limit=RELATION_LEFT,
        )


def _read_lone_nulls(batch: Batch) -> Iterator[Readings]:
    """Where two columns go missing together, one that does so alone shows before its share does."""
    if (history := batch.watches(RELATIONS)) and (pairs := history.pairs.missing_together):
        measured = MeasuredPairs(history.pairs.names, batch.summaries)
        are_compared = [set(pair) <= batch.expected.columns.keys() for pair in pairs]
        _, alone, rows = measured.missing(measured.ends(pairs))
        yield batch.series(_of_pairs(batch, pairs)).read(alone / rows, are_compared, rows=rows)


def _partner(reading: Reading) -> str:
    return scalars.show_name(reading.subject.partner)


RELATION = Signal(
    "relations",
    _read_relations,
    lambda x: (
        f"{scalars.show_name(x.column)} no longer follows {_partner(x)}, as after a shuffle or a "
        f"wrong join: {max(x.observed / (x.expected or 1), 0):.0%} of their relation is left"
    ),
    _partner,
    way=FALL,
    is_of_batch=True,
)
LONE_NULLS = Signal(
    "lone_nulls",
    _read_lone_nulls,
    lambda x: (
        f"{scalars.show_name(x.column)} is missing without {_partner(x)} in "
        f"{words.beside_usual(x, 'of rows')}"
    ),
    _partner,
    is_of_batch=True,
)
