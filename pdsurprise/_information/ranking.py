"""The call: a row for each column, most telling first."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._align import column_index
from .._bins.binning import Spec
from .._compare import weigh_alone
from .._constants import ALPHA, FEW, MOST_CELLS
from .._options import is_one_name, read_base, read_cols, read_specs
from .._sources.columns import Columns
from .._sources.read import effort, refuse_tables
from .._sources.recognise import as_source
from .._values import errors
from .._values.kernels import Array, crosstab
from .._values.threads import in_threads
from . import scores
from .binned import Target, bin_rows, find_target, read_target
from .message import message


def information(
    data: Any, target: Any, cols: Any, *, bins: Any, base: Any, counts: Any, weights: Any
) -> pd.DataFrame:
    from scipy.special import entr

    unit = read_base(base)
    refuse_tables(data)
    source, weighing = weigh_alone(as_source(data).collected(), counts, weights)
    frame = source.in_memory()
    assert frame is not None
    if weighing and len(frame.index) and not len(frame.data):
        raise weighing.all_zero()

    values = find_target(frame, target)
    names = _columns(frame, cols, values, is_named=is_one_name(target))
    specs = read_specs(bins, names, [*frame.names, values.name])
    # One number or list of edges is meant for the columns. Only a dict can name the target.
    of_target = read_specs(bins if isinstance(bins, Mapping) else None, [values.name], frame.names)
    classes = read_target(values, of_target[values.name], frame.weights)

    def describe(name: Hashable) -> tuple[float, float, float, str]:
        with errors.naming(name):
            return _describe(frame, name, specs[name], classes)

    rows = in_threads(describe, names, [effort(frame.values(name)) for name in names])
    table = pd.DataFrame(rows, column_index(names), ["information", "iv", "p_value", "message"])
    table.insert(1, "share", table["information"] / entr(classes.shares).sum())
    table["information"] /= unit
    return table.sort_values(["information", "p_value"], ascending=[False, True], kind="stable")


def _columns(
    frame: Columns, cols: Any, target: "pd.Series[Any]", *, is_named: bool
) -> list[Hashable]:
    """By default, all but the target itself and the weights."""
    names = read_cols(cols)
    if frame.is_series:
        if names is not None:
            raise errors.cols_of_series()
        return frame.names
    if names is not None:
        return names
    left_out = [frame.weighing.name] if frame.weighing else []
    # A mask such as df["age"] > 40 has a column's name too, and is not that column.
    if target.name in frame and (is_named or target.array.equals(frame.series(target.name).array)):
        left_out.append(target.name)
    names = [name for name in frame.names if name not in left_out]
    if not names:
        raise ValueError("The data has no columns besides the target and any counts or weights.")
    return names


def _describe(
    frame: Columns, name: Hashable, spec: Spec, target: Target
) -> tuple[float, float, float, str]:
    column = frame.read(name, frame.values(name), per_row=True).take(target.known)
    binned = bin_rows(column, spec, most_labels=MOST_CELLS // len(target.names))

    def tabulate(weights: Array | None) -> Array:
        """A row for each bin and a column for each class."""
        shape = len(binned.roles), len(target.names)
        return crosstab(binned.bins, target.classes, weights, shape).astype(np.float64)

    table = tabulate(column.weights)
    weights = column.weights if frame.counts is None else None
    if weights is not None:
        table = scores.effective_table(table, tabulate(weights**2))
    held = table.any(axis=1)
    information, p_value = scores.dependence(table[held])
    if weights is not None and held.sum() > FEW:
        # Effective rows mislead in hundreds of sparse cells, so the rows must show the link too.
        _, of_rows = scores.dependence(tabulate(None)[held])
        p_value = max(p_value, of_rows)

    numbers = column.as_numbers() if binned.are_ranges else None
    sentence = message(table, binned, numbers, target)
    if p_value >= ALPHA and held.sum() > 1:
        sentence += " (could be chance)"
    return information, scores.information_value(table), p_value, sentence
