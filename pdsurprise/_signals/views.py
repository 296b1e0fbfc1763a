"""The signals of a column that its own bins can't show, each read from another way to count it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .._bins.axes import Role
from .._constants import REPEATED_ROWS
from .._reference.expected import CALENDAR_PARTS, COMMONEST, PART, SHAPES
from .._sources.across import CLOCK
from .._values import scalars
from .._values.column import Numbers
from . import readers, words
from .readings import Reading, Readings, new_table
from .scales import Divergence, Share
from .signal import Signal
from .subjects import Column, roles_of


def _read_commonest(column: Column) -> Iterator[Readings]:
    """The share of the commonest value that isn't watched, against that of the reference's."""
    view = column.view(COMMONEST)
    if view is None or not np.isfinite(view.pair.n).all():
        return
    roles = roles_of(view)
    for readings in readers.share_of_bins(view, roles == Role.VALUE, roles != Role.MISSING):
        table = readings.table
        commonest, others = view.pair.reference[table["row"], :2].T
        table["tries"] += others / np.maximum(commonest, 1)
        if column.overlap is not None:
            # The segments that the batch has may hold all the rows of the reference's commonest.
            overlap = np.maximum(column.overlap[table["row"]], 1e-9)
            table["expected"] = np.minimum(table["expected"] / overlap, 1)
        yield readings


def _commonest_value(reading: Reading) -> str:
    top = words.top_labels(reading.comparison, reading.row)
    return scalars.quote(top[0][0]) if top else "one value"


def _say_commonest(reading: Reading) -> str:
    whose = "the reference's commonest has" if reading.expected else words.THE_REFERENCE_HAS
    return words.share_of_values(reading, _commonest_value(reading), whose, "a batch's commonest")


def _name_commonest(reading: Reading, passed: bool) -> str:
    top = words.top_labels(reading.comparison, reading.row)
    return scalars.show(top[0][0]) if top and not passed else ""


def _bins_name_commonest(reading: Reading, clauses: list[str]) -> bool:
    value = _commonest_value(reading)
    return any(
        f"({value}" in clause or clause.removeprefix("= ").startswith(value.strip("'"))
        for clause in clauses
    )


COMMONEST_VALUE = Signal(
    "commonest",
    of=Column,
    read=_read_commonest,
    scale=Share(by_points=True, least_rows=REPEATED_ROWS, history_tells_chance=True),
    says=_say_commonest,
    value=_name_commonest,
    is_told=_bins_name_commonest,
)


def _read_shapes(column: Column) -> Iterator[Readings]:
    if view := column.view(SHAPES):
        roles = roles_of(view)
        yield readers.psi_among(view, roles, roles != Role.MISSING)


LABEL_SHAPES = Signal(
    "shapes",
    of=Column,
    read=_read_shapes,
    scale=Divergence(least_rows=2),
    says=words.psi_of("the shapes of rare labels have"),
)


def _read_time_of_day(column: Column) -> Iterator[Readings]:
    view = column.view(CLOCK)
    if view and view.past is not None:
        roles = roles_of(view)
        yield readers.psi_among(view, roles, roles != Role.MISSING)


TIME_OF_DAY = Signal(
    "time_of_day",
    of=Column,
    read=_read_time_of_day,
    scale=Divergence(least_rows=2),
    says=words.psi_of("the time of day has"),
)


def _read_calendar(column: Column) -> Iterator[Readings]:
    if (comparison := column.view(PART)) is None:
        return
    parts = column.reference.calendar_parts
    observed, reference, _, m = comparison.pair
    axis = comparison.axis_at(0)
    values = np.concatenate([CALENDAR_PARTS[part] for part in parts])
    if hours := column.layout.counts.hours:
        days = np.unique(np.array(list(hours), "M8[h]").astype("M8[D]"))
        values = np.array([getattr(pd.Timestamp(day), part) for day in days for part in parts])
    allowed = reference[0] > 0
    allowed[axis.index(Numbers(scalars.NUMBER, values))] = True
    present = observed[:, : axis.missing].sum(axis=1)
    rows, off = present.nonzero()[0], (observed * ~allowed)[:, : axis.missing].sum(axis=1)
    table = new_table(rows, observed=off[rows] / present[rows], n=present[rows], m=m[rows])
    yield Readings(comparison, table)


CALENDAR = Signal(
    "calendar",
    of=Column,
    read=_read_calendar,
    scale=Share(),
    says=lambda x: (
        f"{words.percent(x.observed)} of values are neither the history's nor that part of the "
        "batch's date"
    ),
)
