"""The one driver that fits a reference, on the rows of any engine."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from .._bins.auxiliary import Commonest, Era, Hashed, Shapes
from .._bins.axes import Axis, Categories, Digest, Key
from .._bins.binning import Fitted, LabelCounts, Spec, Summary, codes_of, fit_axis
from .._bins.density import fit_density
from .._bins.distinct import BinnedSample
from .._bins.histogram import BySegment, Histogram, Keys
from .._bins.relations import Coarse, Relation, choose_pairs
from .._constants import DIGEST_DIGITS, KEPT_ROWS, PRIVATE_SINGLES
from .._sources.frames import Table
from .._sources.joint import SAMPLE, JointPlan
from .._sources.plan import POOLED, VALUES, WEIGHED, WEIGHTS, Plan
from .._sources.source import Rows, Summaries
from .._sources.weights import UNSCALED, WeightUnits
from .._values import errors, scalars
from .._values.column import Column
from .._values.order import OrderStatistics
from .expected import COMMONEST, EACH_CODE, ERA, SHAPES, Expected, ExpectedColumn, gather

Axes = dict[str, Axis | BySegment]


class FitOptions(NamedTuple):
    """What a call needs of a reference, beyond the counts that are scored."""

    for_verdict: bool = False
    """The other signals of the verdict."""
    grids: bool = False
    """The surprise of rows."""
    private: bool = False
    """That it can be stored, and so holds nobody's ID."""
    relations: bool = False
    """The tables of the pairs of columns that go together."""


SCORES = FitOptions()
_WEIGHT_BITS = 46  # of their sum in whole units, which a float still adds exactly


def fit(
    rows: Rows,
    specs: Mapping[Hashable, Spec],
    by: tuple[Hashable, ...],
    fit_options: FitOptions = SCORES,
) -> Expected:
    """Summarise the rows, fit axes on the summaries, and count what those don't tell."""
    scale = _scale_of_weights(rows)
    summaries = rows.summarise(specs, by, grids=fit_options.grids and not rows.exact, scale=scale)
    sizes = _sizes(rows, summaries)
    wholes = summaries
    if by:  # the verdict's other binnings take all the segments together
        wholes = (
            rows.summarise(specs, (), grids=False, scale=scale) if fit_options.for_verdict else {}
        )

    keys = Keys(sizes)
    columns, uncounted = {}, {}
    for name, spec in specs.items():
        whole = wholes[name][()] if name in wholes else None
        try:
            columns[name], axes = _fit(summaries[name], whole, keys, spec, rows, name, fit_options)
        except (TypeError, ValueError) as error:
            raise errors.named(error, name) from None
        if axes:
            uncounted[name] = axes
    expected = Expected(columns, by, sizes if by else {}, weighed=bool(rows.weighing))
    if not uncounted:
        return expected
    return _with_counts(expected, rows, uncounted, sizes, relations=fit_options.relations)


def _with_counts(
    expected: Expected,
    rows: Rows,
    axes: Mapping[Hashable, Axes],
    sizes: Mapping[Key, float],
    *,
    relations: bool,
) -> Expected:
    """A second pass over the rows, for the counts on these axes and for a sample of pairs."""
    sampled = {
        name: axis.values
        for name, each in axes.items()
        if relations and isinstance(axis := each.get(COMMONEST), Commonest)
    }
    found = rows.count(
        Plan(axes, expected.by, list(expected.sizes), joint=JointPlan(sampled, None))
    )
    found.require_all()

    moments, columns = found.joint.get(WEIGHTS), dict(expected.columns)
    for name, counted in found.columns.items():
        column, binnings = columns[name], {}
        for binning, histogram in counted.items():
            if isinstance(histogram, Hashed):
                binnings[binning] = Commonest.as_reference(histogram.histogram())
                continue
            counts = histogram.at(column.histogram.keys)
            if moments and binning in WEIGHED:
                counts = _rounded(in_effective_rows(histogram, moments).at(column.histogram.keys))
            binnings[binning] = Histogram(column.histogram.keys, histogram.axis, counts)
        values = binnings.pop(VALUES, column.histogram)
        columns[name] = replace(column, histogram=values, binnings=binnings)

    expected = replace(expected, columns=columns)
    if moments:
        effective = effective_sizes(moments)
        sizes = {key: float(_rounded(effective[key])) for key in expected.sizes}
        expected = replace(expected, sizes=sizes)
    elif found.rows != Counter(sizes):
        raise errors.changed()
    if sample := found.joint.get(SAMPLE):
        expected = _with_relations(expected, rows, sample, list(sampled))
    return expected


def _has_weights(rows: Rows) -> bool:
    return rows.weighing is not None and not rows.weighing.counts


def _scale_of_weights(rows: Rows) -> WeightUnits:
    if not _has_weights(rows):
        return UNSCALED
    total, squares = rows.count(Plan({})).joint[WEIGHTS].counts[0]
    if not (total and squares):
        return UNSCALED
    units = 2.0 ** (_WEIGHT_BITS - math.ceil(math.log2(total)))
    return WeightUnits(units, _rounded(units * squares / total))


def _sizes(rows: Rows, summaries: Summaries) -> dict[Key, float]:
    """The rows of each segment, of which there must be some."""
    any_column = next(iter(summaries.values()))
    sizes: dict[Key, float] = {key: round(summary.rows) for key, summary in any_column.items()}
    if sum(sizes.values()):
        return sizes
    if rows.weighing and rows.count(Plan({})).dropped:
        raise rows.weighing.all_zero()
    raise errors.no_rows()


def _with_relations(
    expected: Expected, rows: Rows, sample: BinnedSample, names: list[Hashable]
) -> Expected:
    """Choose the pairs on the sample, whose columns are `names`, and count them on all the rows."""
    axes, bins = {}, []
    for name, column in zip(names, sample.bins.T, strict=True):
        reference = expected.columns[name]
        whole = reference.whole
        if isinstance(whole.axis, Axis) and not scalars.is_date(reference.kind):
            axes[name] = Coarse.fit(whole.axis, whole.counts.sum(axis=0))
            bins.append(axes[name].bin_of[column])
    names = list(axes)
    chosen = choose_pairs(np.column_stack(bins), sample.rows.counts) if bins else []
    if not chosen:
        return expected

    pairs = [(names[first], names[second]) for first, second in chosen]
    used = {name: axes[name] for pair in pairs for name in pair}
    tables = rows.count(Plan({}, joint=JointPlan(used, pairs))).joint
    relations = [
        Relation(
            (a, b), (axes[a], axes[b]), tables[a, b].counts.reshape(len(axes[a]), len(axes[b]))
        )
        for a, b in pairs
    ]
    return replace(expected, relations=relations)


def _rounded(values: Any) -> Any:
    """Sums of floats depend on their order, but not in their first 40 bits."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 2**40), exponent - 40)


def in_effective_rows(histogram: Histogram, moments: Histogram) -> Histogram:
    """Each group's weights scaled to sum to Kish's effective sample size.

    `moments` has each group's sum of the weights, and that of their squares.
    """
    sums, squares = moments.at(histogram.keys).T
    factors = sums / np.where(squares > 0, squares, 1)
    top = {}
    for key, labels in histogram.top.items():
        factor = factors[histogram.keys.places[key]]
        top[key] = Counter({label: rows * factor for label, rows in labels.items()})
    return replace(histogram, counts=histogram.counts * factors[:, np.newaxis], top=top)


def effective_sizes(moments: Histogram) -> dict[Key, Any]:
    """The effective rows of all the data, shared out among the groups by their weight."""
    total, squares = moments.counts.sum(axis=0)
    sizes = moments.counts[:, 0] * total / (squares or 1)
    return dict(zip(moments.keys, sizes.tolist(), strict=True))


def fit_column(
    column: Column, spec: Spec, *, exact: bool = False, grids: bool = False
) -> ExpectedColumn:
    return fit(Table(column, exact), {None: spec}, (), FitOptions(grids=grids)).columns[None]


def _fit(
    segments: Mapping[Key, Summary],
    whole: Summary | None,
    keys: Keys,
    spec: Spec,
    rows: Rows,
    name: Hashable,
    fit_options: FitOptions,
) -> tuple[ExpectedColumn, Axes]:
    """One column's reference, and the axes on which its rows are still to be counted."""
    exact = rows.exact
    has_labels = LabelCounts in [type(summary.values) for summary in segments.values()]
    order = rows.order(name) if has_labels else None
    pooled = fit_axis(whole, spec, exact, order) if whole else None
    public = _public_labels(whole, exact) if whole and fit_options.private else None

    parts, densities = {}, {}
    is_counted = not _has_weights(rows)
    for key, summary in segments.items():
        fitted = pooled if pooled and not key else fit_axis(summary, spec, exact, order)
        if fit_options.grids or fit_options.private:
            densities[key] = fit_density(
                summary, fitted.axis, spec, grid=fit_options.grids and not exact
            )
        parts[key] = _hide(fitted.axis, public), fitted.counts
        is_counted &= fitted.final
    reference = ExpectedColumn(gather(parts, keys), spec, exact, densities)

    axes: Axes = {} if is_counted else {VALUES: reference.histogram.axis}
    if whole and pooled and fit_options.for_verdict and not exact:
        pooled = pooled._replace(axis=_hide(pooled.axis, public))
        axes |= _other_binnings(whole, pooled, spec)
        if not reference.shared:
            axes[POOLED] = pooled.axis
    return reference, axes


def _other_binnings(whole: Summary, pooled: Fitted, spec: Spec) -> Axes:
    if whole.kind is None:
        return {}
    axis, values = pooled.axis, whole.values
    binnings: Axes = {COMMONEST: Commonest.beside_watched(axis, pooled.counts)}
    if codes := codes_of(whole, spec):
        binnings[EACH_CODE] = codes
    if isinstance(axis, Categories) and axis.many and isinstance(values, LabelCounts):
        if scalars.has_order(whole.kind):  # codes that count upward change their length
            return binnings
        binnings[SHAPES] = Shapes.fit(axis, values.examples)
    if scalars.is_date(whole.kind) and isinstance(values, OrderStatistics):
        binnings[ERA] = Era.fit(values, whole.kind, whole.zone)
    return binnings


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
    for digits in count(DIGEST_DIGITS):  # until no two are the same
        labels = [label if label in public else Digest.of(label, digits) for label in axis.labels]
        if len(set(labels)) == len(labels):
            break
    return Categories(axis.kind, labels, many=False)
