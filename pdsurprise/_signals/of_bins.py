"""The signals that are read from bins, against any reference."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._align import Comparison
from .._bins.auxiliary import Shapes, Tiny
from .._bins.axes import Role, watched
from .._bins.measures import Pair, score
from .._constants import (
    FAR_POINT,
    GROSS_SHARE,
    LEAST_SLICES,
    ODDS,
    POINTS,
    REPEATED_ROWS,
    THRESHOLD,
)
from .._history.series import median
from .._reference.expected import CLOCK, COMMONEST, EACH_CODE, ERA, FORMATS, SHAPES, TINY
from .._values import scalars
from .._values.kernels import Array
from . import changes, words
from .batch import Batch, Binned
from .signal import BOTH, PSI, Reading, Readings, Signal, Subject

NEW = (Role.UNSEEN, Role.RARE)
"""The roles of the bins that take new labels."""


def _shares(
    column: Binned,
    bins: Comparison,
    part: Array,
    *,
    with_nulls: bool = False,
    each: bool = False,
    past_part: Array | None = None,
) -> Iterator[Readings]:
    """The share of the bins `part`, a mask by group and bin: together or, with `each`, one by one.

    `past_part` marks other bins for the history, by slice, segment and bin.
    """
    if not part.any():
        return

    def share_and_rows(counts: Array, part: Array, among: Array) -> tuple[Array, Array]:
        whole = (counts * among).sum(axis=2, keepdims=True)
        held = counts if each else (counts * part).sum(axis=2, keepdims=True)
        return held / whole, np.broadcast_to(whole, held.shape)

    among, sides = (bins.roles != Role.MISSING) | with_nulls, np.array(bins.pair[:2])
    shares, whole = share_and_rows(sides, part, among)
    rows, places = np.nonzero(
        (part if each else part.any(axis=1, keepdims=True)) & whole.all(axis=0)
    )
    n, m = whole[:, rows, places] / sides.sum(axis=2)[:, rows] * np.array(bins.pair[2:])[:, rows]
    ours, theirs = shares[:, rows, places].clip(max=1)
    fields = {"bin": places, "observed": ours, "rows": n, "reference": theirs, "reference_rows": m}
    past: list[Any] = []
    if bins.past is not None:
        segments, groups = bins.in_history
        marked = part[groups] if past_part is None else past_part
        past = [x.reshape(len(x), -1) for x in share_and_rows(bins.past, marked, among[groups])]
        past.append(0)  # a share has no error but that of its rows
        fields |= {"series": segments[rows] * shares.shape[2] + places, "chances": len(groups)}
    yield Readings.of([column.subject(bins)], rows, past, **fields)


def _new_to_each_slice(bins: Comparison) -> Array:
    """By slice, segment and bin, the labels that a slice has and the week before it hadn't.

    That is a shorter memory than a batch meets, so it also shows how lumpy rare labels are. In the
    first week, they are those that no other slice has.
    """
    assert bins.past is not None
    roles, upto = bins.roles[bins.in_history[1]], bins.past.cumsum(axis=0)
    is_first = bins.past == upto[-1]
    is_first[LEAST_SLICES + 1 :] = upto[LEAST_SLICES:-1] == upto[: -LEAST_SLICES - 1]
    is_open = np.isin(roles, NEW).any(axis=1, keepdims=True)
    return np.asarray(is_first & (bins.past > 0) & (roles == Role.VALUE) & is_open)


def _seen_once(bins: Comparison) -> Array:
    """Among few labels, the share of the reference's rows that are alone. As many were unseen."""
    counts = (bins.pair.reference if bins.whole is None else bins.whole) * (
        bins.roles != Role.MISSING
    )
    is_few = (bins.roles == Role.UNSEEN).any(axis=1) & np.isfinite(bins.pair.m)
    singles = (counts > 0) & (counts < 1.5) & (bins.roles == Role.VALUE)
    return np.asarray(singles.sum(axis=1) * is_few / np.maximum(counts.sum(axis=1), 1))


def _counts_to_test(bins: Comparison) -> Pair:
    """A sample that saw some label only once has missed others, and overrates the rare ones that it
    did see. So those are tested as one with the unseen.
    """
    if bins.tested or Role.UNSEEN not in bins.roles:
        return bins.tested or bins.pair
    observed, reference, n, m = bins.pair
    is_incomplete = _seen_once(bins)[:, np.newaxis] > 0
    rare = (bins.roles != Role.MISSING) & (reference < REPEATED_ROWS) & is_incomplete
    merged = (np.column_stack([x * ~rare, (x * rare).sum(axis=1)]) for x in (observed, reference))
    return Pair(next(merged), next(merged), n, m)


def scores(
    batch: Batch, subjects: Sequence[Subject], limits: Iterable[float] = ()
) -> Iterator[Readings]:
    """The PSI of each group. A slice's was against the others of its window."""
    every = [subject.bins for subject in subjects if subject.bins]
    if not every:
        return
    sizes = [len(bins.keys) for bins in every]
    found = np.array(
        [*score([x.pair for x in every], "psi"), *score([*map(_counts_to_test, every)], "p_value")]
    )
    parts = np.split(found, np.cumsum(sizes), axis=1)
    for subject, bins, (psi, p_value), limit in zip(
        subjects, every, parts, limits or [THRESHOLD] * len(every), strict=False
    ):
        fields = {"observed": psi, "p_value": p_value, "rows": bins.pair.n, "limit": limit}
        past: list[Any] = []
        if (counts := bins.past) is not None:
            upto = np.concatenate([0 * counts[:1], counts.cumsum(axis=0)])
            ends = np.maximum(np.arange(len(counts)) + 1, len(batch.window))
            others = (upto[ends] - upto[ends - len(batch.window)] - counts) * ~_new_to_each_slice(
                bins
            )
            pair = Pair.of(np.concatenate(counts), np.concatenate(others))
            past = [score([pair], "psi")[0].reshape(len(counts), -1), counts.sum(axis=2), 0]
            fields |= {"series": bins.in_history[0], "chances": counts.shape[1]}
        yield Readings.of([subject], np.arange(len(psi)), past, reference=0, **fields)


def _read_psi(batch: Batch) -> Iterator[Readings]:
    """Only its own limit takes account of a history."""
    given = [math.inf if x.moves else x.threshold for x in batch.binned]
    subjects = [
        x.subject(x.bins if limit is None else replace(x.bins, past=None))
        for x, limit in zip(batch.binned, given, strict=True)
    ]
    return scores(batch, subjects, [THRESHOLD if limit is None else limit for limit in given])


def _psi_of(binning: str) -> Callable[[Batch], Iterator[Readings]]:
    """That of another way to count a column, among the rows that aren't null."""

    def read(batch: Batch) -> Iterator[Readings]:
        # With several batches a day, each has its own time of day, which the dates' lag watches.
        if binning != CLOCK or (batch.history and not batch.history.keyring.is_within_days):
            found = batch.binnings(binning)
            yield from scores(
                batch, [x.subject(y.among(y.roles != Role.MISSING)) for x, y in found]
            )

    return read


def _read_others(batch: Batch) -> Iterator[Readings]:
    """Where one value holds most rows, the PSI of the other values."""
    subjects = []
    for column, bins in batch.still:
        dominant = watched(bins.roles, bins.pair.reference)[1]
        others = ~dominant & (bins.roles != Role.MISSING) & dominant.any(axis=1, keepdims=True)
        # A distribution's bins are its own quantiles, or were chosen by the data.
        if not bins.tested and bins.pair.reference[others].any():
            subjects.append(column.subject(bins.among(others)))
    return scores(batch, subjects)


def _say_shapes(reading: Reading) -> str:
    axis = reading.comparison.axis
    which = "rare labels" if isinstance(axis, Shapes) and axis.labels else "labels"
    return f"the {which} look different: {changes.says(reading)}"


def _say_formats(reading: Reading) -> str:
    """By the usual format, of which only the punctuation is known."""
    rows = [x for x in words.bin_rows(reading.comparison, reading.row) if x.role == Role.VALUE]
    usual = max(rows, key=lambda row: row.before - row.after)
    now, before = map(words.brief_percent, (usual.after, usual.before))
    return f"the format has changed: {now} are written like {usual.name!r}, usually {before}"


SCORE = Signal("psi", _read_psi, changes.says, scale=PSI, is_vague=True, outranks_threshold=True)
CODES = Signal("codes", _psi_of(EACH_CODE), changes.says, scale=PSI, is_vague=True)
TIME_OF_DAY = Signal("time_of_day", _psi_of(CLOCK), changes.says, scale=PSI, is_vague=True)
LABEL_SHAPES = Signal("shapes", _psi_of(SHAPES), _say_shapes, scale=PSI)
LABEL_FORMATS = Signal("shapes", _psi_of(FORMATS), _say_formats, "format", scale=PSI)
OTHERS = Signal(
    "others",
    _read_others,
    lambda x: f"besides the commonest, {changes.says(x)}",
    scale=PSI,
    is_vague=True,
)


def _read_nulls(batch: Batch) -> Iterator[Readings]:
    for column in batch.binned:
        bins = column.with_nulls
        for found in _shares(column, bins, bins.roles == Role.MISSING, with_nulls=True):
            # Only a history can tell that fewer nulls are strange.
            found.table["excused"] = (found.table["observed"] < found.table["reference"]) & (
                not batch.history
            )
            yield found


NULLS = Signal(
    "nulls",
    _read_nulls,
    lambda x: words.beside_usual(x, "missing"),
    way=BOTH,
    points=POINTS,
    gross=GROSS_SHARE,
)


def _far(counted: Iterable[tuple[Binned, Comparison]]) -> Iterator[Readings]:
    for column, bins in counted:
        yield from _shares(column, bins, bins.roles == Role.FAR)


def _say_far(reading: Reading) -> str:
    edges = changes.edges_of(reading.comparison.axis_at(reading.row))
    assert edges
    sides = [
        changes.bounds(edges, row.bins)
        for row in words.bin_rows(reading.comparison, reading.row)
        if row.role == Role.FAR and row.after > row.before
    ]
    return words.share_of_values(reading, " or ".join(sides) or "far out")


def _say_tiny(reading: Reading) -> str:
    axis = reading.comparison.axis
    assert isinstance(axis, Tiny)
    return words.share_of_values(reading, f"smaller than {words.in_units(reading, axis.edges[-1])}")


FAR = Signal(
    "far", lambda batch: _far(batch.still + batch.binnings(ERA)), _say_far, change=FAR_POINT
)
FAR_TOO_SMALL = Signal(
    "far", lambda batch: _far(batch.binnings(TINY)), _say_tiny, "small", change=FAR_POINT
)


def _read_unseen(batch: Batch) -> Iterator[Readings]:
    for column, bins in batch.still:
        unseen, to_slices = np.isin(bins.roles, NEW), None
        if not unseen.any():
            continue
        if bins.past is not None:
            to_slices = unseen[bins.in_history[1]] | _new_to_each_slice(bins)
        for found in _shares(column, bins, unseen, past_part=to_slices):
            table, rows = found.table, found.table["row"]
            table["reference"] = np.minimum(table["reference"] + _seen_once(bins)[rows], 1)
            if batch.history and batch.history.is_young:
                # So far one label may be this week's version as well as a constant.
                table["excused"] = (bins.roles == Role.VALUE).sum(axis=1)[rows] < 2
            yield found


def _say_unseen(reading: Reading) -> str:
    bins, group = reading.comparison, reading.row
    rows = [x for x in words.shown_rows(bins, group) if x.role in NEW]
    what = changes.name_of(bins, group, rows[0]) if rows else "new labels"
    whose = "the reference would expect" if reading.expected else words.THE_REFERENCE_HAS
    return words.share_of_values(reading, what, whose)


UNSEEN = Signal("unseen", _read_unseen, _say_unseen, gross=2 * GROSS_SHARE)


def _read_values(batch: Batch) -> Iterator[Readings]:
    """The share of each of a few codes, of a sentinel, and of a value that holds most rows."""
    for column, bins in batch.still:
        yield from _shares(column, bins, watched(bins.roles, bins.pair.reference)[0], each=True)

    # Of dozens of codes, those that are new or gone. A scale such as ages may move at its ends.
    for column, bins in batch.binnings(EACH_CODE):
        own = np.isin(bins.roles[0], (Role.VALUE, Role.SENTINEL)).nonzero()[0]
        is_held, was_held = bins.pair.observed > 0, bins.pair.reference > 0
        # A value that was seen once shows that more are to come.
        counts = bins.pair.reference if bins.whole is None else bins.whole[np.newaxis]
        chosen = (is_held != was_held) & (was_held | ~(counts == 1).any(axis=1, keepdims=True))
        chosen[:, : min(own, default=0) + 1] = chosen[:, max(own, default=0) :] = False
        if bins.past is not None:
            # A monthly survey has only two of the month's days, so there any code may come or go.
            rows = bins.past.sum(axis=0)
            covered = ((bins.past > 0) * rows).sum(axis=2) / rows.sum(axis=1)
            chosen[~(median(np.where(covered, covered, np.nan))[bins.in_history[0]] > 0.5)] = False
        for found in _shares(column, bins, chosen, each=True):
            found.table["tries"] = len(own)
            yield found


def _say_value(reading: Reading) -> str:
    bins, group = reading.comparison, reading.row
    row = next(x for x in words.bin_rows(bins, group) if x.place == reading.bin)
    return words.share_of_values(reading, changes.name_of(bins, group, row))


VALUE = Signal("value", _read_values, _say_value, words.bin_name, way=BOTH, is_vague=True)


def _read_commonest(batch: Batch) -> Iterator[Readings]:
    """The share of the commonest value that isn't watched, against that of the reference's."""
    mixes = {x.margin: x.with_nulls.pair for x in batch.binned if not x.reference}
    for column, bins in batch.binnings(COMMONEST):
        for found in _shares(
            column, bins, (bins.roles == Role.VALUE) & np.isfinite(bins.pair.n).all()
        ):
            table, rows = found.table, found.table["row"]
            commonest, others = bins.pair.reference[rows, :2].T
            # Slices show what chance gives it, so that it needs no test.
            table["tries"] = np.nan if batch.history else 1 + others / np.maximum(commonest, 1)
            # A week's number holds most rows, and how many depends on when the week turns.
            table["excused"] = (table["reference"] > 0.5) & column.moves
            if mix := mixes.get(column.margin):
                # The batch's segments may hold all the rows of the reference's commonest.
                ours, theirs = (x / x.sum(axis=1, keepdims=True) for x in mix[:2])
                overlap = np.minimum(ours, theirs).sum(axis=1)[rows]
                table["reference"] = np.minimum(table["reference"] / np.maximum(overlap, 1e-9), 1)
            yield found


def _commonest(reading: Reading) -> list[Any]:
    """The value, if it may be named."""
    bins = reading.comparison
    top = words.top_labels(bins, reading.row)[:1]
    return [x for x, rows in top if scalars.is_public(x) or words.may_quote(bins, rows)]


def _say_commonest(reading: Reading) -> str:
    value = next(map(scalars.quote, _commonest(reading)), "one value")
    observed = words.values_are(reading.observed, value)
    most = reading.expected if math.isnan(reading.most) else reading.most
    if not most:
        return f"{observed}, {words.usually(reading)}"
    whose = "in the reference" if math.isnan(reading.most) else "usually"
    return f"{observed}, where {whose} no one value has over {words.brief_percent(most)}"


COMMONEST_VALUE = Signal(
    "commonest",
    _read_commonest,
    _say_commonest,
    lambda x: "" if x.passed else next(map(scalars.show, _commonest(x)), ""),
    points=POINTS,
    least_rows=REPEATED_ROWS,
)


def _read_uncompared(batch: Batch) -> Iterator[Readings]:
    """The share of rows in segments that the reference lacks, and in which nothing is compared."""
    for mix in (x for x in batch.binned if not x.reference):
        assert mix.margin
        ours, theirs = batch.layout.sizes
        sizes, n = np.array(list(batch.expected.sizes.values())), mix.bins.pair.n
        places = batch.layout.places_in_margin(mix.margin, mix.bins.keys)
        alone = (sizes < 1.5).sum() / sizes.sum()  # as many of the reference's rows were new
        yield Readings.of(
            [mix.subject(mix.bins)],
            np.arange(len(n)),
            observed=np.bincount(places[theirs == 0], ours[theirs == 0], len(n)) / n,
            rows=n,
            reference=alone,
            reference_rows=sizes.sum(),
            limit=max(0.5, alone),
        )


def _read_segments(batch: Batch) -> Iterator[Readings]:
    """The share of each segment that only one side has."""
    if not batch.binned or (mix := batch.binned[0]).reference:
        return
    layout, total = batch.layout, batch.layout.reference_rows
    ours, theirs = layout.sizes
    places = layout.places_in_margin(batch.margin, batch.keys)
    rows = (((ours > 0) != (theirs > 0)) & (places >= 0)).nonzero()[0]
    n = mix.bins.pair.n[places[rows]]
    observed, excused = ours[rows] / n, np.zeros(len(rows), bool)
    if history := batch.history:
        # A segment may be absent if it has been before, and new if others came for one slice.
        past = layout.past(history.rows / history.rows.sum(axis=1, keepdims=True))
        segments = [
            history.segments.places.get(layout.keys[x][: len(history.by)], -1) for x in rows
        ]
        came_once = past[:, (past > 0).sum(axis=0) == 1].max(initial=0)
        excused = np.where(observed, observed <= ODDS * came_once, past.min(axis=0)[segments] == 0)
        excused |= len(past) < LEAST_SLICES
    subject = Subject(mix.bins.column, layout.keys, None, mix.threshold)
    fields = {"rows": n, "reference": theirs[rows] / total, "reference_rows": total}
    yield Readings.of([subject], rows, observed=observed, excused=excused, **fields)


UNCOMPARED = Signal(
    "uncompared",
    _read_uncompared,
    lambda x: f"{words.brief_percent(x.observed)} of rows are in segments that the reference lacks",
    outranks_threshold=True,
)
SEGMENT = Signal(
    "segment",
    _read_segments,
    lambda x: words.beside_usual(x, "of rows are in this segment"),
    way=BOTH,
    change=0,
)
