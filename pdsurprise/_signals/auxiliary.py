"""The signals of a column that its own bins can't show, each read from another way to count it."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._align import Comparison
from .._bins.auxiliary import Shapes
from .._bins.axes import Role
from .._constants import REPEATED_ROWS
from .._reference.expected import CLOCK, COMMONEST, FORMATS, SHAPES
from .._values import scalars
from . import changes, readers, words
from .readings import Reading, Readings
from .scales import Divergence, Share
from .signal import Signal
from .subjects import ColumnSubject, roles_of


def _read_commonest(column: ColumnSubject) -> Iterator[Readings]:
    """The share of the commonest value that isn't watched, against that of the reference's."""
    binning = column.binning(COMMONEST)
    if binning is None or not np.isfinite(binning.pair.n).all():
        return
    roles = roles_of(binning)
    for readings in readers.share_of_bins(binning, roles == Role.VALUE, roles != Role.MISSING):
        table = readings.table
        commonest, others = binning.pair.reference[table["row"], :2].T
        table["tries"] += others / np.maximum(commonest, 1)
        # A week's number holds most rows, and how many depends on when the week turns.
        table["excused"] = (table["expected"] > 0.5) & (column.reference.moves is not None)
        if column.overlap is not None:
            # The segments that the batch has may hold all the rows of the reference's commonest.
            overlap = np.maximum(column.overlap[table["row"]], 1e-9)
            table["expected"] = np.minimum(table["expected"] / overlap, 1)
        yield readings


def _named_commonest(reading: Reading) -> list[tuple[Any, float]]:
    top = words.top_labels(reading.comparison, reading.row)[:1]
    return [x for x in top if scalars.is_public(x[0]) or words.may_quote(reading.comparison, x[1])]


def _commonest_value(reading: Reading) -> str:
    top = _named_commonest(reading)
    return scalars.quote(top[0][0]) if top else "one value"


def _say_commonest(reading: Reading) -> str:
    observed = words.values_are(reading.observed, _commonest_value(reading))
    most = reading.expected if math.isnan(reading.most) else reading.most
    if not most:
        return f"{observed}, {words.usually(reading)}"
    whose = "in the reference" if math.isnan(reading.most) else "usually"
    return f"{observed}, where {whose} no one value has over {words.brief_percent(most)}"


def _name_commonest(reading: Reading, passed: bool) -> str:
    top = _named_commonest(reading)
    return scalars.show(top[0][0]) if top and not passed else ""


COMMONEST_VALUE = Signal(
    "commonest",
    of=ColumnSubject,
    read=_read_commonest,
    scale=Share(by_points=True, least_rows=REPEATED_ROWS, history_tells_chance=True),
    says=_say_commonest,
    value=_name_commonest,
)


def _read_psi(binning: Comparison | None) -> Iterator[Readings]:
    """The PSI of a binning, if the column has it, among the rows that aren't null."""
    if binning:
        roles = roles_of(binning)
        yield readers.psi_among(binning, roles, roles != Role.MISSING)


def _read_time_of_day(column: ColumnSubject) -> Iterator[Readings]:
    """Where there are several batches a day, each has its own, which the dates' lag watches."""
    if column.history and not column.history.keyring.is_within_days:
        yield from _read_psi(column.binning(CLOCK))


def _say_shapes(reading: Reading) -> str:
    axis = reading.comparison.axis
    which = "rare labels" if isinstance(axis, Shapes) and axis.labels else "labels"
    return f"the {which} look different: {changes.says(reading)}"


def _say_formats(reading: Reading) -> str:
    """By the usual format, of which only the punctuation is known."""
    comparison, group = reading.comparison, reading.row
    rows = [row for row in words.bin_rows(comparison, group) if row.role == Role.VALUE]
    usual = max(rows, key=lambda row: row.before - row.after)
    now, before = map(words.brief_percent, (usual.after, usual.before))
    return f"the format has changed: {now} are written like {usual.name!r}, usually {before}"


LABEL_SHAPES = Signal(
    "shapes",
    of=ColumnSubject,
    read=lambda column: _read_psi(column.binning(SHAPES)),
    scale=Divergence(least_rows=2),
    says=_say_shapes,
)

LABEL_FORMATS = Signal(
    "shapes",
    of=ColumnSubject,
    read=lambda column: _read_psi(column.binning(FORMATS)),
    scale=Divergence(least_rows=2),
    says=_say_formats,
    value=lambda *_: "format",
)

CODE_MIX = Signal(
    "codes",
    of=ColumnSubject,
    read=lambda column: _read_psi(column.codes),
    scale=Divergence(),
    says=changes.says,
    is_vague=True,
)

TIME_OF_DAY = Signal(
    "time_of_day",
    of=ColumnSubject,
    read=_read_time_of_day,
    scale=Divergence(least_rows=2),
    says=changes.says,
    is_vague=True,
)
