"""The one driver that fits a reference, on the rows of any engine."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._bins.axes import Axis, Categories, Digest, Key, watched
from .._bins.binning import Fitted, LabelCounts, Spec, Summary, fit_axis
from .._bins.density import fit_density
from .._bins.histogram import BySegment, Histogram, Keys
from .._bins.views import Clock, Commonest, Era, Hashed, Shapes
from .._constants import KEPT_ROWS, PRIVATE_SINGLES
from .._sources.across import CLOCK, SAMPLE, Across
from .._sources.frames import Table
from .._sources.plan import POOLED, VALUES, WEIGHTS, Over, Plan
from .._sources.source import Rows
from .._sources.weights import UNSCALED, Scale
from .._values import errors, scalars
from .._values.column import Column
from .._values.kernels import OrderStatistics
from .expected import COMMONEST, ERA, RELATIONS, SHAPES, Expected, Reference, gather
from .learn import count_across, learn

Axes = dict[str, Axis | BySegment]


class Needs(NamedTuple):
    """What a call needs of a reference, beyond the counts that are scored."""

    views: bool = False
    """The other signals of the verdict."""
    grids: bool = False
    """The surprise of rows."""
    private: bool = False
    """That it can be stored, and so holds nobody's ID."""
    history: Over | None = None
    """Each slice's counts."""
    watch: Collection[str] = ()
    named: Collection[Hashable] = ()
    """That these columns be compared by their values, even if they move on."""


SCORES = Needs()
_WEIGHT_BITS = 46  # of their sum in whole units, which a float still adds exactly


def fit(
    rows: Rows, specs: Mapping[Hashable, Spec], by: tuple[Hashable, ...], needs: Needs = SCORES
) -> Expected:
    """Summarise the rows, fit axes on the summaries, and count what those don't tell."""
    weighted, scale = bool(rows.weighing and not rows.weighing.counts), UNSCALED
    if weighted and (moments := rows.count(Plan({})).across[WEIGHTS].counts[0]).all():
        units = 2.0 ** (_WEIGHT_BITS - math.ceil(math.log2(moments[0])))
        scale = Scale(units, _rounded(units * moments[1] / moments[0]))
    summaries = rows.summarise(specs, by, grids=needs.grids and not rows.exact, scale=scale)
    sizes = {key: round(summary.rows) for key, summary in next(iter(summaries.values())).items()}
    if not sum(sizes.values()):
        if rows.weighing and rows.count(Plan({})).dropped:
            raise rows.weighing.all_zero()
        raise ValueError("The reference has no rows, so there is nothing to compare with.")
    wholes = summaries
    if by:
        wanted = {
            name: spec
            for name, spec in specs.items()
            if needs.views or any(summary.lists_ids for summary in summaries[name].values())
        }
        wholes = rows.summarise(wanted, (), grids=False, scale=scale) if wanted else {}

    keys, columns, uncounted = Keys(sizes), {}, {}
    for name, spec in specs.items():
        whole = wholes[name][()] if name in wholes else None
        try:
            columns[name], axes = _fit(summaries[name], whole, keys, spec, rows, name, needs)
        except (TypeError, ValueError) as error:
            raise errors.named(error, name) from None
        if axes:
            uncounted[name] = axes
    expected = Expected(
        columns, by, sizes if by else {}, watch=needs.watch, weighed=bool(rows.weighing)
    )
    if not uncounted:
        return expected

    across = None
    if RELATIONS in needs.watch:
        sampled = {name: _whole_axis(axes) for name, axes in uncounted.items() if COMMONEST in axes}
        across = Across(list(sampled), sampled, None)
    found = rows.count(Plan(uncounted, by, keys if by else (), needs.history, across))
    found.require_all()
    totals: Counter[Key] = Counter()
    for key, count in found.rows.items():
        totals[key[: len(by)]] += count
    if totals != sizes and not weighted:
        raise errors.changed()
    if needs.history:
        expected = learn(expected, found, needs.history, needs.named)
    else:
        counted = {name: _counted(columns[name], views) for name, views in found.columns.items()}
        expected = replace(expected, columns=columns | counted)
    if weighted:
        expected = _in_effective_rows(expected, found.across[WEIGHTS])
    if across or needs.history:
        expected = count_across(expected, rows, found.across.get(SAMPLE), across)
    return expected


def _rounded(values: Any) -> Any:
    """Sums of floats depend on their order, but not in their first 40 bits."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 2**40), exponent - 40)


def _in_effective_rows(expected: Expected, moments: Histogram) -> Expected:
    """Each segment's weights scaled to sum to Kish's effective sample size."""

    def scaled(histogram: Histogram) -> Histogram:
        sums, squares = moments.at(histogram.keys).T
        return replace(
            histogram, counts=_rounded(histogram.counts * (sums / squares)[:, np.newaxis])
        )

    columns = {
        name: replace(
            x,
            histogram=scaled(x.histogram),
            views={
                view: scaled(each) if view == POOLED else each for view, each in x.views.items()
            },
        )
        for name, x in expected.columns.items()
    }
    total, squares = moments.counts.sum(axis=0)
    sizes = dict(
        zip(moments.keys, _rounded(moments.counts[:, 0] * total / squares).tolist(), strict=True)
    )
    return replace(expected, columns=columns, sizes={key: sizes[key] for key in expected.sizes})


def _whole_axis(axes: Axes) -> Axis:
    commonest = axes[COMMONEST]
    assert isinstance(commonest, Commonest)
    return commonest.values


def fit_column(
    column: Column, spec: Spec, *, exact: bool = False, grids: bool = False
) -> Reference:
    return fit(Table(column, exact), {None: spec}, (), Needs(grids=grids)).columns[None]


def _fit(
    segments: Mapping[Key, Summary],
    whole: Summary | None,
    keys: Keys,
    spec: Spec,
    rows: Rows,
    name: Hashable,
    needs: Needs,
) -> tuple[Reference, Axes]:
    """One column's reference, and the axes on which its rows are still to be counted."""
    exact, order = rows.exact, None
    if LabelCounts in [type(summary.values) for summary in segments.values()]:
        order = rows.order(name)
    pooled = fit_axis(whole, spec, exact, order) if whole else None
    public = _public_labels(whole, exact) if whole and needs.private else None
    parts, densities, final = {}, {}, not (rows.weighing and not rows.weighing.counts)
    for key, summary in segments.items():
        if pooled and key and summary.lists_ids:
            axis, counts, known = pooled._replace(final=False)
        else:
            own = pooled if pooled and not key else fit_axis(summary, spec, exact, order)
            axis, counts, known = own
            if needs.grids or needs.private:
                densities[key] = fit_density(summary, axis, spec, grid=needs.grids and not exact)
        parts[key], final = (_hide(axis, public), counts), final and known
    reference = Reference(gather(parts, keys), spec, exact, densities)

    axes: Axes = {} if final and not needs.history else {VALUES: reference.histogram.axis}
    if whole and pooled and needs.views and not exact:
        pooled = pooled._replace(axis=_hide(pooled.axis, public))
        axes |= _views(whole, pooled, needs) | ({} if reference.shared else {POOLED: pooled.axis})
    return reference, axes


def _views(whole: Summary, pooled: Fitted, needs: Needs) -> Axes:
    if whole.kind is None:
        return {}
    axis, values = pooled.axis, whole.values
    skipped = watched(axis.roles(), pooled.counts)[0].nonzero()[0].tolist()
    views: Axes = {COMMONEST: Commonest(axis, skipped)}
    if isinstance(axis, Categories) and axis.many and isinstance(values, LabelCounts):
        if scalars.has_order(whole.kind):  # codes that count upward change their length
            return views
        views[SHAPES] = Shapes.fit(axis, values.examples)
    if scalars.is_date(whole.kind) and isinstance(values, OrderStatistics):
        views[ERA] = Era.fit(values, whole.kind, whole.zone)
        if needs.history and whole.kind in (scalars.TIMESTAMP, scalars.INSTANT):
            views[CLOCK] = Clock(whole.zone)
    return views


def _counted(reference: Reference, found: Mapping[str, Histogram | Hashed]) -> Reference:
    keys, views = reference.histogram.keys, {}
    for view, counted in found.items():
        if isinstance(counted, Hashed):
            views[view] = Commonest.as_reference(counted.histogram())
        else:
            views[view] = Histogram(keys, counted.axis, counted.at(keys))
    return replace(reference, histogram=views.pop(VALUES, reference.histogram), views=views)


def _public_labels(whole: Summary, exact: bool) -> set[object] | None:
    """The labels that may be stored as they are, if some of the column's may be somebody's ID."""
    labels = whole.values
    if not isinstance(labels, LabelCounts):
        return None
    if exact:  # the least probability stands for one row
        row = min(labels.common.values())
        singles = np.isclose(list(labels.common.values()), row).sum()
    else:
        row, singles = 1, PRIVATE_SINGLES if labels.is_many else labels.singles
    if singles < PRIVATE_SINGLES:
        return None
    return {label for label, count in labels.common.items() if count >= KEPT_ROWS * row}


def _hide(axis: Axis, public: set[object] | None) -> Axis:
    """Among few labels, as in a small segment, each ID has a bin. Keep the bins, not the IDs."""
    if public is None or not isinstance(axis, Categories) or axis.many:
        return axis
    labels = [label if label in public else Digest.of(label) for label in axis.labels]
    return Categories(axis.kind, labels, many=False)
