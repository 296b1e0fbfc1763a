"""A column or a target as the bin of each row. The bins are fitted on all the rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._bins.axes import MISSING, Axis, Categories, Edges, Role
from .._bins.binning import Spec
from .._constants import KEPT_ROWS, REPEATED_ROWS
from .._reference.fit import fit_column
from .._sources.groups import sorted_labels
from .._values import scalars
from .._values.column import Column, Labels
from .._values.kernels import Array, rows_at_rank


class BinnedRows(NamedTuple):
    bins: Array
    """Each row's. The last bin holds the nulls."""
    roles: Array
    name: Callable[[int], str]
    """Of a bin. Only one or two are ever named, of what may be many thousands."""
    are_ranges: bool = False


def bin_rows(column: Column, spec: Spec, most_labels: int) -> BinnedRows:
    axis = fit_column(column, spec).segments()[()][0]
    if isinstance(axis, Categories):
        return by_label(column.as_labels(), REPEATED_ROWS if axis.many else 0, most_labels)
    return on_axis(column, axis)


def on_axis(column: Column, axis: Axis) -> BinnedRows:
    names = axis.names()
    return BinnedRows(axis.index(column), axis.roles(), names.__getitem__, isinstance(axis, Edges))


def by_label(column: Labels, least_rows: int, most_labels: int) -> BinnedRows:
    """A bin for each label with enough rows, in the labels' order, and one for all the others.

    A profile pools all but its 50 commonest labels, which would lose most of what a postcode tells.
    """
    rows = _rows_of_labels(column)
    if len(rows) > most_labels:  # labels that tie at the limit all go, whatever the rows' order
        least_rows = max(least_rows, rows_at_rank(rows, most_labels) + 1)
    code_of = {column.labels[code]: code for code in (rows >= least_rows).nonzero()[0].tolist()}
    labels = sorted_labels(set(code_of))

    rare = len(labels)
    bin_of = np.full(len(rows), rare, dtype=np.int32)
    bin_of[[code_of[label] for label in labels]] = np.arange(rare)
    roles = np.array([*[Role.VALUE] * rare, Role.RARE, Role.MISSING])

    def name(place: int) -> str:
        if place >= rare:
            return "rare labels" if place == rare else MISSING
        label = labels[place]
        may_quote = rows[code_of[label]] >= KEPT_ROWS or scalars.is_public(label)
        return scalars.quote(label) if may_quote else "a rare label"

    return BinnedRows(column.spread(bin_of, rare + 1), roles, name)


def _rows_of_labels(column: Labels) -> Array:
    """A count stands for so many rows, but a heavy row is still one."""
    if column.weights is not None and column.weights.dtype.kind == "f":
        column = Labels(column.kind, column.labels, column.codes)
    return column.counts()[1:]
