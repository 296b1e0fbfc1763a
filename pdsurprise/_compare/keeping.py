"""Fit a reference that will be stored, in a Profile or a check, without anybody's ID in it."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from .._bins.labels import KEPT_ROWS, Digest, LabelBins
from .._reference.expected import Expected, Reference
from .._reference.sample import Sample
from .resolve import Other, resolve
from .sources import Rows

_TELLING_SINGLES = 10  # so many labels seen once are IDs, not a list of choices


def keep(reference: Any, cols: Any, *, detail: bool, **options: Any) -> Expected:
    expected = resolve(reference, None, cols, detail=detail, **options)
    other = Other.of(reference)
    columns = dict(expected.columns)
    for name, column in columns.items():
        part = other.of_column(name)
        exposed = {key: ref for key, ref in column.segments.items() if _has_rare_labels(ref)}
        if not exposed or not isinstance(part.content, Rows):
            continue
        whole = exposed.get(()) or part.content.fit({name: "values"}, (), detail=False)[0][name][()]
        assert isinstance(whole, Sample)
        bins = whole.bins
        if isinstance(bins, LabelBins) and (
            bins.many or whole.counts[: bins.own].count(1) >= _TELLING_SINGLES
        ):
            rows = zip(bins.labels, whole.counts, strict=False)
            common = set(bins.labels if bins.many else (x for x, n in rows if n >= KEPT_ROWS))
            hidden = {key: _hide(ref, common) for key, ref in exposed.items()}
            columns[name] = replace(column, segments={**column.segments, **hidden})
    return replace(expected, columns=columns)


def _has_rare_labels(reference: Reference) -> bool:
    bins = reference.bins
    if not isinstance(reference, Sample) or not isinstance(bins, LabelBins) or bins.many:
        return False
    return reference.counts[bins.own - 1] < KEPT_ROWS


def _hide(reference: Any, common: Collection[Any]) -> Any:
    """Among few labels, each ID has a bin. Keep the bins, but not the IDs."""
    labels = [label if label in common else Digest.of(label) for label in reference.bins.labels]
    return replace(reference, bins=LabelBins(reference.bins.kind, labels, many=False))
