"""One column of a reference that has no history as plain data, and back.

In a file, "references" has the column's bins and counts in each segment, and "views" has its
auxiliary binnings.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._bins.auxiliary import Clock, Commonest, Era, Shapes
from .._bins.axes import Axis, Categories, Edges, Key
from .._bins.binning import Spec
from .._bins.density import Density, Grid, Pools
from .._bins.histogram import WHOLE, BySegment, Histogram, Keys
from .._bins.support import Support
from .._history.moving import CALENDAR_PARTS, DatePart, Movement, NewLabels, Trend
from .._reference.expected import CLOCK, COMMONEST, EACH_CODE, ERA, SHAPES, ExpectedColumn, gather
from .._sources.plan import POOLED
from .._values import scalars
from .._values.kernels import Array
from .axes import read_axis, read_density, write_axis, write_grid
from .codec import read_zone
from .distributions import read_distribution, write_distribution
from .fields import MOST_COUNTED, field, read_counts, read_table, require, write_counts

# POOLED comes first, since COMMONEST, SHAPES and CLOCK are read by way of its axis.
_BINNING_ORDER = (POOLED, COMMONEST, EACH_CODE, SHAPES, ERA, CLOCK)


def write_column(column: ExpectedColumn, segments: Keys, *, grids: bool) -> dict[str, Any]:
    keys = WHOLE if column.shared else segments
    return {
        "nulls_only": column.nulls_only,
        "shared": column.shared,
        "references": [_write_segment(column, key, grids) for key in keys],
        "views": [
            _write_binning(binning, column.binnings[binning], segments)
            for binning in sorted(column.binnings, key=_BINNING_ORDER.index)
        ],
    }


def _write_segment(column: ExpectedColumn, key: Key, grids: bool) -> dict[str, Any] | None:
    found = column.histogram.of_group(key)
    if found is None:
        return None
    axis, counts = found
    if isinstance(axis, Support):
        return write_distribution(axis.distribution)

    data = write_axis(axis)
    density = column.densities.get(key)
    if isinstance(density, Pools):
        data["pooled_counts"] = write_counts(density.counts)
        data["rare_labels"] = density.rare_labels
    data["exact"] = column.exact
    data["counts"] = write_counts(counts.tolist())
    if grids and isinstance(density, Grid):
        data["grid"] = write_grid(density, axis.kind)
    return data


def _write_binning(binning: str, histogram: Histogram, segments: Keys) -> dict[str, Any]:
    has_segments = list(histogram.keys) != [()]
    counts = histogram.at(segments) if has_segments else histogram.counts
    return {
        "view": binning,
        **_write_auxiliary_axis(histogram.axis),
        "counts": [write_counts(row) for row in counts.tolist()],
    }


def _write_auxiliary_axis(axis: Axis | BySegment) -> dict[str, Any]:
    if isinstance(axis, Commonest):
        return {"skipped": list(axis.skipped)}
    if isinstance(axis, Shapes):
        return {"characters": list(axis.characters), "length": axis.length}
    if isinstance(axis, Clock):
        return {"zone": axis.zone}
    assert isinstance(axis, Axis)
    return write_axis(axis)


def write_movement(moves: Movement | None) -> str:
    """How format 2 told that a column moves on: "rises", "labels", or parts of the date."""
    if moves is None:
        return ""
    if isinstance(moves, DatePart):
        return " ".join(moves.parts)
    return "rises" if isinstance(moves, Trend) else "labels"


class Context(NamedTuple):
    """What a column's fields must agree with."""

    sizes: Mapping[Key, float]
    """The rows of each segment."""
    for_check: bool
    """Whether a pandera check saved it, so that it may be a table or a distribution."""
    weighted: bool
    """Whether its counts are effective rows, and so fractions."""
    of_history: bool
    """Whether it holds the bins of a history that was saved in format 2."""


class _Segment(NamedTuple):
    axis: Axis
    counts: Array
    density: Density
    exact: bool


def read_column(data: object, spec: Spec, context: Context) -> ExpectedColumn:
    keys: list[Key] = [()] if field(data, "shared", bool) else list(context.sizes)
    items = field(data, "references", list)
    require(items and len(items) == len(keys), "there is not one reference for each segment")
    may_be_distribution = context.for_check and not context.of_history and keys == [()]
    if may_be_distribution and field(items[0], "type") == "distribution":
        return ExpectedColumn.of_distribution(read_distribution(items[0]), spec)

    segments = {
        key: _read_segment(item, key, spec, context)
        for key, item in zip(keys, items, strict=True)
        if item is not None or not context.for_check  # a check's column may lack a segment
    }
    require(segments, "it has no reference")
    column = ExpectedColumn(
        gather({key: (segment.axis, segment.counts) for key, segment in segments.items()}),
        spec,
        exact=list(segments.values())[-1].exact,
        densities={key: segment.density for key, segment in segments.items()},
        nulls_only=field(data, "nulls_only", bool),
    )
    column.binnings = _read_binnings(field(data, "views", list), column, Keys(keys), context)

    if context.of_history:
        has_all_counts = not column.exact and len(segments) == len(keys)
        require(has_all_counts, "a history holds counts of each segment")
        column.moves = _read_movement(field(data, "moves", str), column)
    if column.nulls_only:
        moves_on = column.moves or scalars.is_date(column.kind)
        require(moves_on, "only columns that move on are nulls_only")
    return column


def _read_segment(data: object, key: Key, spec: Spec, context: Context) -> _Segment:
    exact = field(data, "exact", bool)
    require(context.for_check or not exact, "a profile holds counts, not probabilities")
    fractions = exact or context.weighted
    counts = read_counts(data, "counts", fractions)
    axis = read_axis(data, spec)
    require(0 < sum(counts) <= MOST_COUNTED, "the counts hold no rows, or too many")
    require(len(counts) == len(axis), "there is not one count for each bin")

    # A history's counts have rolled on since its density was fitted, and weights are rounded.
    adds_up = not (context.of_history or context.weighted)
    density = read_density(data, axis, counts, fractions=fractions, adds_up=adds_up)
    if context.sizes and not context.for_check:
        agrees = key in context.sizes and (context.weighted or context.sizes[key] == sum(counts))
        require(agrees, "the counts don't add up to the segment's")
    return _Segment(axis, np.array(counts), density, exact)


def _read_binnings(
    items: list[Any], column: ExpectedColumn, keys: Keys, context: Context
) -> dict[str, Histogram]:
    binnings: dict[str, Histogram] = {}
    rows = column.histogram.at(keys).sum(axis=1)
    for item in items:
        binning = field(item, "view", str)
        whole = binnings.get(POOLED, column.histogram)
        axis = _read_auxiliary_axis(item, binning, whole.axis, column.spec)
        has_place = binning not in binnings and not column.exact
        require(has_place, f"the view {binning!r} has no place here")
        if binning == POOLED:
            require(not column.shared and not binnings, "the pooled view must come first")

        counts = _read_binning_counts(item, binning, len(axis), rows, context.weighted)
        if binning == COMMONEST:
            binnings[binning] = Commonest.as_reference(Histogram(WHOLE, axis, counts))
        else:  # the file lists every segment, and the column may lack some
            held = column.histogram.keys
            binnings[binning] = Histogram(held, axis, Histogram(keys, axis, counts).at(held))
    if not column.shared and POOLED not in binnings:  # format 1 had none
        binnings[POOLED] = column.presence()[1]
    return binnings


def _read_binning_counts(
    data: object, binning: str, width: int, rows: Array, weighted: bool
) -> Array:
    """Counts by segment and bin, which must hold each segment's `rows`."""
    counts = read_table(data, "counts", width, fractions=weighted and binning == POOLED)
    if binning == COMMONEST:  # which is counted over all the segments together
        rows = rows.sum(keepdims=True)
    totals = counts.sum(axis=1)
    if weighted:  # `rows` are then effective rows, so only the empty segments can be matched
        totals, rows = totals > 0, rows > 0
    require(np.array_equal(totals, rows), f"the counts of {binning!r} disagree")
    return counts


def _read_auxiliary_axis(data: object, binning: str, whole: Axis | BySegment, spec: Spec) -> Axis:
    """`whole` is the axis of the column's values over all its segments."""
    if binning == POOLED:
        return read_axis(data, spec)
    if binning == EACH_CODE:
        return _read_codes(data, spec)
    if binning == ERA:
        return _read_era(data, spec)
    if binning == COMMONEST and isinstance(whole, Axis):
        return _read_commonest(data, whole)
    if binning == SHAPES and isinstance(whole, Categories):
        return _read_shapes(data, whole)
    if binning == CLOCK and isinstance(whole, Edges) and scalars.is_date(whole.kind):
        return Clock(read_zone(field(data, "zone")))
    raise ValueError(f"the view {binning!r} is unknown, or has no place here")


def _read_codes(data: object, spec: Spec) -> Axis:
    axis = read_axis(data, spec)
    require(isinstance(axis, Edges) and axis.kind == scalars.NUMBER, "its codes are no numbers")
    return axis


def _read_era(data: object, spec: Spec) -> Era:
    axis = read_axis(data, spec)
    if not (isinstance(axis, Edges) and axis.far and scalars.is_date(axis.kind)):
        raise ValueError("it has no era")
    return Era(axis.kind, [], far=axis.far, zone=axis.zone)


def _read_commonest(data: object, whole: Axis) -> Commonest:
    skipped = read_counts(data, "skipped")
    require(all(at < whole.missing for at in skipped), '"skipped" names no bin')
    return Commonest(whole, skipped)


def _read_shapes(data: object, whole: Categories) -> Shapes:
    characters = read_counts(data, "characters")
    length = field(data, "length", int)
    require(max(characters, default=0) < 32 and 0 <= length < 2**53, "it has no such shapes")
    return Shapes(whole, characters, length)


def _read_movement(saved: str, column: ExpectedColumn) -> Movement | None:
    if not saved:
        return None
    if saved == "rises":
        return Trend()
    if saved == "labels":
        return NewLabels()
    parts = saved.split(" ")
    axis = column.whole.axis
    if isinstance(axis, Edges) and axis.kind == scalars.NUMBER and {*parts} <= {*CALENDAR_PARTS}:
        return DatePart(parts, axis.atoms)
    raise ValueError("it can't move on in that way")
