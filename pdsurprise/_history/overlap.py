"""What batches have in common, by their fingerprints: rows, and labels too rare to be kept."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from .._constants import FINGERPRINT_LABELS, FINGERPRINT_ROWS
from .._summaries.batch import BatchSummary
from .._summaries.hashes import Fingerprint
from .._summaries.labels import Cells, LabelSummary
from .._values.kernels import Array, are_among, side_by_side


class Overlap(NamedTuple):
    shared: int = 0
    sampled: int = 0
    """Of a batch's distinct rows, those that the other has too, and all that were looked up."""
    other: BatchSummary | None = None


def greatest_overlap(batch: BatchSummary, others: Sequence[BatchSummary]) -> Overlap:
    """Among equals, that with the latest."""
    if (ours := batch.fingerprint) is None:
        return Overlap()

    @cache
    def distinct_at(shift: int) -> Array:
        return np.unique(ours.at(shift))

    def overlap(other: BatchSummary, theirs: Fingerprint) -> Overlap:
        shift = max(ours.shift, theirs.shift)
        first, second = distinct_at(shift), theirs.at(shift)
        if len(second) == FINGERPRINT_ROWS:  # it has more rows, whose hashes are greater
            first = first[: first.searchsorted(second[-1], "right")]
        return Overlap(int(np.count_nonzero(are_among(first, second))), len(first), other)

    found = (overlap(other, other.fingerprint) for other in reversed(others) if other.fingerprint)
    return max(found, key=lambda each: each.shared, default=Overlap())


class KnownLabels:
    """A sample of one column's labels in a history: those of the least digests."""

    def __init__(self, slices: Mapping[int, LabelSummary]) -> None:
        prints = {at: labels.fingerprint() for at, labels in slices.items()}
        # A slice of very few labels is too coarse to be set beside the others.
        self._shift = int(np.quantile([x.shift for x in prints.values()], 0.75, method="higher"))
        prints = {at: each for at, each in prints.items() if each.shift <= self._shift}
        ends = [
            each.at(self._shift)[-1] if len(each.hashes) == FINGERPRINT_LABELS else np.inf
            for each in prints.values()
        ]
        self._end = min(ends)  # beyond it, a label may be old though no sample has it
        self._sampled = self._distinct({at: each.at(self._shift) for at, each in prints.items()})
        self._known, self._slices = np.unique(self._sampled.items, return_counts=True)

    def _distinct(self, samples: Mapping[int, Array]) -> Cells:
        """Each batch's different digests, as far as the slices' samples reach."""
        batches = np.array(list(samples), np.intp).repeat([len(x) for x in samples.values()])
        digests = np.concatenate([np.zeros(0, np.int64), *samples.values()])
        chosen = digests <= self._end
        return Cells.of(batches[chosen], digests[chosen], None)

    def new_in_slices(self, size: int) -> Array:
        """By slice, its sampled labels that no other has, and all of them."""
        return _count_new(self._sampled, self._known[self._slices > 1], size)

    def new_in(self, batches: Mapping[int, LabelSummary], size: int) -> Array:
        samples = {at: labels.digests >> self._shift for at, labels in batches.items()}
        return _count_new(self._distinct(samples), self._known, size)


def _count_new(sampled: Cells, known: Array, size: int) -> Array:
    batches, digests, _ = sampled
    new = np.bincount(batches, ~np.isin(digests, known), size)
    return side_by_side(new, np.bincount(batches, minlength=size))
