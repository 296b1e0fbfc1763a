"""Find the causes of columns' drift, for `explain` and for the message of a failure."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from .._bins.axes import Axis, Edges, Role
from .._constants import REPEATED_ROWS
from .._reference.expected import COMMONEST, Expected, Reference
from .._sources.columns import Columns
from .._sources.source import Source
from .._values import errors, scalars
from .._values.column import Column, Numbers, exact_array, total, without_nulls
from .._values.kernels import in_threads
from .._values.scalars import Number
from .._verdict.findings import Cause, Findings
from .causes import Drift, Side
from .keys import candidates

_GLANCE = 10_000
_TOLD = 5  # columns of a failure
_NAMED = 4  # values in its message


def _side(frame: Columns, column: Column, axis: Axis, flood: Number | None) -> Side:
    """Rows that hold the `flood` get one more bin."""
    bins, weights = axis.index(column), frame.weights
    if flood is not None:
        numbers = column.as_numbers()
        bins = np.where(numbers.is_present() & (numbers.array == flood), np.intp(len(axis)), bins)
    if weights is not None and weights.dtype.kind == "f":
        weights = weights * weights.sum() / (weights**2).sum()
    return Side(bins, weights)


def _flood(column: Column, reference: Reference) -> Number | None:
    """A number far commoner than the reference's commonest, such as 0 for a missing price.

    Its bin holds other values too, among which a guilty segment would not stand out.
    """
    view, some = (
        reference.views.get(COMMONEST),
        column.take(slice(None, None, len(column) // _GLANCE + 1)),
    )
    if (
        view is None
        or not isinstance(axis := reference.whole.axis, Edges)
        or column.kind != scalars.NUMBER
    ):
        return None
    some = without_nulls(some.as_numbers())
    codes, values = pd.factorize(some.array)
    rows = np.bincount(codes, some.weights) * (
        axis.roles()[axis.index(Numbers(some.kind, values))] == Role.RANGE
    )
    theirs = view.counts[0, 0] / max(view.counts[0, :-1].sum(), 1)
    if not rows.any() or rows.max() < max(2 * theirs * total(some), REPEATED_ROWS):
        return None
    flood: Number = values.tolist()[rows.argmax()]
    return flood


def _drift(name: Hashable, frame: Columns, reference: Reference, rows: Columns | None) -> Drift:
    axis = reference.whole.axis
    assert isinstance(axis, Axis)
    sides = [(x, x.series(name)) for x in (frame, rows) if x]
    with errors.naming(name):
        columns = [side.read(name, series, per_row=True) for side, series in sides]
        flood = _flood(columns[0], reference)
        ours, *theirs = (
            _side(side, x, axis, flood) for (side, _), x in zip(sides, columns, strict=True)
        )
    homes = np.arange(len(axis))
    if flood is not None:
        homes = np.append(homes, axis.index(Numbers(scalars.NUMBER, exact_array([flood]))))
    counts = np.append(reference.whole.counts.sum(axis=0), 0)[: len(homes)]
    if theirs:
        counts = np.bincount(*theirs[0], len(homes))
    return Drift(name, ours, next(iter(theirs), None), counts, homes, exact=reference.exact)


def find_causes(
    frame: Columns,
    expected: Expected,
    reference: Columns | None,
    names: Iterable[Hashable],
    keys: Sequence[Hashable] | None = None,
) -> list[Cause]:
    """Those that matter or, given `keys`, every value of each. `reference` has any rows."""
    if not (names := list(names)) or not len(frame.data):
        return []
    found = list(candidates(frame, reference, keys))

    def of_column(name: Hashable) -> list[Cause]:
        drift = _drift(name, frame, expected.columns[name], reference)
        return (
            drift.blame(found)
            if keys is None
            else [x for key in found for x in drift.all_causes(key)]
        )

    return [cause for causes in in_threads(of_column, names, len(frame.data)) for cause in causes]


def with_causes(findings: Findings, source: Source, expected: Expected) -> Findings:
    """Where a failure's drift is, if a few values hold it. Segments and slices say so already."""
    failed = [finding.column for finding in findings.failures if finding.comparison]
    if findings.levels or not failed:
        return findings
    try:
        frame = source.in_memory()
        found = find_causes(frame, expected, None, failed[:_TOLD]) if frame else []
    except Exception:  # a failure must reach the user, whatever goes wrong in adding to its message
        return findings
    causes = {name: [cause for cause in found if cause.column == name] for name in failed[:_TOLD]}
    few = {name: some for name, some in causes.items() if 0 < len(some) <= _NAMED}
    return replace(findings, causes=few)
