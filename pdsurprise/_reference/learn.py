"""Make a history from rows, and roll it forward: one batch in and the oldest out."""

import numbers
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from .._bins.auxiliary import Hashed
from .._bins.axes import Key
from .._bins.binning import Spec
from .._bins.histogram import Keys
from .._constants import FAR_YEARS, KEPT_SLICES, MOST_SEGMENTS, NEAR_DAYS, STRAY_ROWS
from .._history.history import History
from .._history.keys import as_batch_key, position, steps_between
from .._sources import groups
from .._sources.dates import as_date
from .._sources.plan import Axes, Counts, Plan, Slicing
from .._sources.renamed import refuse_renamed
from .._sources.source import Source
from .._summaries.batch import BatchSummary, BatchTally
from .._summaries.labels import LabelSummary, refuse_measurements
from .._values import errors, scalars
from .._values.kernels import Array
from .derive import derive, fixed_axis
from .expected import GIVEN, Expected, wanted_of


def learn(rows: Source, history: History) -> Expected:
    """The history of some rows. `history` has its settings, and no batches yet."""
    plan = Plan(fixed_axes(history, None), history.by, (), history.over, summary=wanted_of(history))
    counts = rows.count(plan)
    columns = {name: spec for name, spec in history.columns.items() if name not in counts.errors}
    if not (history.takes_odd_columns and columns):
        counts.require_all()
    if not counts.tallies:
        if rows.weighing and counts.dropped:
            raise rows.weighing.all_zero()
        raise errors.no_rows()

    zone = scalars.zone_of(label for (label,) in counts.tallies)
    batches = []
    for (label,) in counts.tallies:
        date = as_date(label, zone)
        key = date if isinstance(label, pd.Timestamp) else label
        batches.append(replace(summary_of(counts, (label,)), key=key, date=date))
    for error in counts.errors.values():
        errors.LOGGER.warning("%s Until then it is left out.", errors.text_of(error))
    for error in text_measurements(batches, columns).values():
        if not history.takes_odd_columns:
            raise error
        errors.LOGGER.warning("%s Until then it is watched as text.", error)

    batches = _without_strays(batches, history.over)
    dates = {batch.date for batch in batches}
    spans = {label: span for label, span in counts.spans.items() if label in dates}
    slices = [batch.for_storage() for batch in batches]
    if history.over.calendar and spans:
        slices += empty_slices(history.over.calendar.all_slices(spans), spans)
    slices = _in_order(slices, rows, history.over)
    history = replace(history, columns=columns, slices=slices, keep=max(len(slices), KEPT_SLICES))
    return derive(history.within_limits(), Expected({}, weighed=bool(rows.weighing)))


def _without_strays(batches: list[BatchSummary], over: Slicing) -> list[BatchSummary]:
    """A few rows before or after all the others, beyond a gap that is wider than any among those.

    They would pass for the feed's first or latest batches.
    """
    rows: Counter[pd.Timestamp] = Counter()
    for batch in batches:
        if batch.date is not None:
            rows[batch.date] += int(batch.rows.sum())
    if len(rows) < 2:
        return batches
    dates = sorted(rows)
    gaps = np.array([gap / np.timedelta64(1, "D") for gap in steps_between(dates)])  # in days
    sizes = np.array([rows[date] for date in dates])
    # A default such as 1970 is a stray however many rows have it.
    eras = np.append(0, gaps > max(365 * FAR_YEARS, KEPT_SLICES * np.median(gaps))).cumsum()
    sizes *= eras == np.bincount(eras, sizes).argmax()
    few = STRAY_ROWS * np.average(sizes, weights=sizes)  # of the batch that a row is in
    first, last = ((sizes.cumsum() > few) & (sizes[::-1].cumsum()[::-1] > few)).nonzero()[0][
        [0, -1]
    ]
    # A day is an hour longer when the clocks go back, and a month may be three days longer.
    widest = 1.5 * max(gaps[first:last], default=NEAR_DAYS)
    while first > 0 and gaps[first - 1] <= widest:
        first -= 1
    while last < len(gaps) and gaps[last] <= widest:
        last += 1
    if strays := [*dates[:first], *dates[last + 1 :]]:
        errors.LOGGER.warning(
            "Left out %s dated %s, far from the other dates of %s.",
            scalars.counted(sum(rows[date] for date in strays), "row"),
            scalars.some([*map(scalars.show, strays)]),
            "the index" if over.name is None else scalars.quote(over.name),
        )
    return [x for x in batches if x.date is None or dates[first] <= x.date <= dates[last]]


def empty_slices(labels: Sequence[Any], held: Collection[Any]) -> list[BatchSummary]:
    """The slices of a calendar that the rows span but leave empty.

    A gap that is longer than all the rest is a time that the user left out, and so is unknown.
    """
    runs = [list(run) for is_held, run in groupby(labels, held.__contains__) if not is_held]
    gaps = [run for run in runs if len(run) <= len(held)]
    return [BatchSummary.empty(label, label) for gap in gaps for label in gap]


def _in_order(batches: list[BatchSummary], rows: Source, over: Slicing) -> list[BatchSummary]:
    """Dates and numbers by value, ordered categories by that order, and other keys as they come.

    Rows without a key come first.
    """
    keyless = [batch for batch in batches if batch.key is None]
    keyed = [batch for batch in batches if batch.key is not None]
    places = [place for batch in keyed if (place := position(batch))]
    if len(places) == len(keyed) and len({kind for kind, _ in places}) == 1:
        keyed.sort(key=lambda batch: position(batch) or ())
    elif (
        over.name in (rows.names or ()) and not rows.is_series and (order := rows.order(over.name))
    ):
        ranks = {key: rank for rank, key in enumerate(order)}
        keyed.sort(key=lambda batch: ranks.get(batch.key, len(ranks)))
    return keyless + keyed


def text_measurements(
    batches: list[BatchSummary], specs: Mapping[Hashable, Spec]
) -> dict[Hashable, Exception]:
    """The error for each column of numbers that were left as text."""
    found = {}
    for name, spec in specs.items():
        held = [batch.values(name) for batch in batches]
        if spec is None or isinstance(spec, int):
            try:
                refuse_measurements([values for values in held if isinstance(values, LabelSummary)])
            except TypeError as error:
                found[name] = errors.named(error, name)
    return found


def update(expected: Expected, batch: Source, key: Any, keep: Any) -> Expected:
    history = expected.history
    if history is None:
        raise ValueError(
            "This Profile has no history to update. Make one with over=, as in "
            'df.surprise.profile(over="batch_id") or over=pd.Grouper(key="date", freq="D").'
        )
    keep = history.keep if keep is None else read_keep(keep)
    key = None if key is None else as_batch_key(key)
    if batch.is_series and len(history.columns) > 1:
        raise TypeError("This Profile has several columns, so a batch must be a frame of them.")

    if expected.weighing:
        batch = batch.weighed(expected.weighing)
        refuse_renamed(batch, expected.weighing, [*history.columns, *history.by, history.over.name])
    counts = batch.count(_plan_update(expected, history, batch))
    counts.require_all()
    tally = counts.tallies.get(())
    keyring = history.keyring
    label = _key(history, tally, key)
    if tally:
        date = keyring.date_of(label, tally)
        summary = replace(summary_of(counts, ()), key=label, date=date)
        # A new column of numbers that were left as text could never be checked.
        new = {name: None for name in summary.columns if name not in history.columns}
        unfit = text_measurements([summary], new)
        summary = summary.only([x for x in summary.columns if x not in unfit]).for_storage()
    else:
        summary = BatchSummary.empty(label, as_date(label, keyring.zone))
    return derive(history.with_batch(summary, keep, replaces=key is not None), expected)


def read_keep(keep: Any) -> int:
    is_whole = isinstance(keep, numbers.Integral) and not isinstance(keep, bool)
    if not is_whole or not 1 <= int(keep) <= MOST_SEGMENTS:
        raise errors.refusal("keep", f"a number of slices from 1 to {MOST_SEGMENTS:,}", keep)
    return int(keep)


def _plan_update(expected: Expected, history: History, batch: Source) -> Plan:
    """Those of the history's columns that the batch has, and any new ones."""
    names, new = list(history.columns), []
    if not batch.is_series and batch.names is not None:
        present, weighing = set(batch.names), expected.weighing
        names = [name for name in names if name in present]
        if present and not names:
            raise errors.missing_column(next(iter(history.columns)), batch.names, "batch")
        new = columns_to_learn(history, batch.names, [weighing.name] if weighing else [])
    axes = {name: x for name, x in fixed_axes(history, expected.old_bins).items() if name in names}
    wanted = wanted_of(history)._replace(columns=[*names, *new], optional=new, takes_misfits=True)
    return Plan(axes, history.by, list(expected.sizes), summary=wanted)


def columns_to_learn(
    history: History, names: Iterable[Hashable], left_out: Iterable[Hashable]
) -> list[Hashable]:
    """Those of a batch that would be new to the history."""
    known = {*history.columns, *history.by, history.over.name, *history.ignored, *left_out}
    return [x for x in dict.fromkeys(names) if history.takes_new_columns and x not in known]


def fixed_axes(history: History, old: Expected | None) -> dict[Hashable, Axes]:
    """The bins on which a batch's rows are counted, since its summary couldn't tell exactly."""
    found: dict[Hashable, Axes] = {}
    for name, spec in history.columns.items():
        axes = old.columns[name].axes(for_verdict=True) if old and name in old.columns else {}
        if given := fixed_axis(spec):
            axes[GIVEN] = given
        if axes:
            found[name] = axes
    return found


def _key(history: History, tally: BatchTally | None, given: Any) -> Any:
    """The given key, or the batch's own, as the history's are written; or else an unused name."""
    keyring, column = history.keyring, scalars.quote(history.over.name)
    if given is not None:
        return keyring.as_key(given)
    if tally is None:  # it has no rows
        return keyring.next_date() or keyring.unused_name()
    key = keyring.key_of(tally)
    if key is None and tally.times is not None:
        raise ValueError(
            f"The batch's {column} spans several slices. Update with one at a time, or give key= "
            "to keep it as one."
        )
    if (date := as_date(key, keyring.zone)) is not None and date.year not in history.years:
        raise ValueError(
            f"The batch's {column} is {scalars.show(date)}, far from the history's dates. Mend it, "
            "or give its date as key=."
        )
    return keyring.unused_name() if key is None else key


def summary_of(counts: Counts, key: Key) -> BatchSummary:
    """Of one slice's readable columns, with its segments in order and its counts on fixed bins."""
    tally = counts.tallies[key]
    summary = tally.in_segments(groups.in_order(tally.segments)).summary
    keys = Keys(segment + key for segment in summary.segments)

    binned: dict[Hashable, dict[str, Array]] = {}
    for name, binnings in counts.columns.items():
        for binning, x in binnings.items():
            # The counts on the user's bins add nothing to a column of nulls.
            if name not in counts.misfits and (binning != GIVEN or summary.values(name)):
                rows = x.histogram().at(Keys([key])) if isinstance(x, Hashed) else x.at(keys)
                binned.setdefault(name, {})[binning] = rows
    return replace(summary, binned=binned).only(summary.columns.keys() - counts.errors.keys())
