"""The signals of a column that its own bins can't show, each read from another way to count it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._bins.axes import Role
from .._bins.views import Shapes
from .._constants import REPEATED_ROWS
from .._reference.expected import CLOCK, COMMONEST, FORMATS, SHAPES
from .._values import scalars
from . import readers, words
from .readings import Reading, Readings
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
        # A week's number holds most rows, and how many depends on when the week turns.
        table["excused"] = (table["expected"] > 0.5) & (column.reference.moves is not None)
        if column.overlap is not None:
            # The segments that the batch has may hold all the rows of the reference's commonest.
            overlap = np.maximum(column.overlap[table["row"]], 1e-9)
            table["expected"] = np.minimum(table["expected"] / overlap, 1)
        yield readings


def _named_commonest(reading: Reading) -> list[tuple[Any, float]]:
    top = words.top_labels(reading.comparison, reading.row)[:1]
    return [(value, rows) for value, rows in top if words.may_quote(reading.comparison, rows)]


def _commonest_value(reading: Reading) -> str:
    top = _named_commonest(reading)
    return scalars.quote(top[0][0]) if top else "one value"


def _say_commonest(reading: Reading) -> str:
    whose = "the reference's commonest has" if reading.expected else words.THE_REFERENCE_HAS
    return words.share_of_values(reading, _commonest_value(reading), whose, "a batch's commonest")


def _name_commonest(reading: Reading, passed: bool) -> str:
    top = _named_commonest(reading)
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


def _psi_of(
    view_name: str, *, needs_history: bool = False
) -> Callable[[Column], Iterator[Readings]]:
    """A reader of a view's PSI, among the rows that aren't null."""

    def read(column: Column) -> Iterator[Readings]:
        view = column.view(view_name)
        if view and (view.past is not None or not needs_history):
            roles = roles_of(view)
            yield readers.psi_among(view, roles, roles != Role.MISSING)

    return read


def _say_shapes(reading: Reading) -> list[str]:
    axis = reading.comparison.axis
    which = "rare labels" if isinstance(axis, Shapes) and axis.labels else "labels"
    return words.psi_of(f"the shapes of {which} have")(reading)


LABEL_SHAPES = Signal(
    "shapes", of=Column, read=_psi_of(SHAPES), scale=Divergence(least_rows=2), says=_say_shapes
)

LABEL_FORMATS = Signal(
    "shapes",
    of=Column,
    read=_psi_of(FORMATS),
    scale=Divergence(least_rows=2),
    says=words.psi_of("the formats of labels have"),
    value=lambda *_: "format",
)

TIME_OF_DAY = Signal(
    "time_of_day",
    of=Column,
    read=_psi_of(CLOCK, needs_history=True),
    scale=Divergence(least_rows=2),
    says=words.psi_of("the time of day has"),
)
