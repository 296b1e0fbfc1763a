"""What batches have in common, by their fingerprints: rows, and labels too rare to be kept."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .._bins.digests import DIGESTS
from .._constants import FINGERPRINT_LABELS, FINGERPRINT_ROWS, LABEL_BITS, LEAST_SLICES
from .._summaries.batch import BatchSummary
from .._summaries.hashes import Fingerprint
from .._summaries.labels import LabelSummary
from .._values.kernels import Array, are_among


class Overlap(NamedTuple):
    shared: int = 0
    sampled: int = 0
    """Of a batch's distinct rows, those that the other has too, and all that were looked up."""
    other: BatchSummary | None = None


def greatest_overlap(batch: BatchSummary, others: Sequence[BatchSummary]) -> Overlap:
    """Among equals, that with the latest."""
    if (ours := batch.fingerprint) is None:
        return Overlap()

    greatest, distinct_at = Overlap(), {}
    for other in others:
        if theirs := other.fingerprint:
            shift = max(ours.shift, theirs.shift)
            if shift not in distinct_at:
                distinct_at[shift] = np.unique(ours.at(shift))
            first, second = distinct_at[shift], theirs.at(shift)
            if len(second) == FINGERPRINT_ROWS:  # it has more rows, whose hashes are greater
                first = first[: first.searchsorted(second[-1], "right")]
            shared = int(np.count_nonzero(are_among(first, second)))
            if shared >= greatest.shared:
                greatest = Overlap(shared, len(first), other)
    return greatest


def new_labels(labels: Mapping[int, LabelSummary], slices: int, size: int) -> tuple[Array, Array]:
    """By batch, how many of a sample of its labels the slices before it lack; and of how many.

    The first of the `size` batches are the `slices`. Those of the first week meet all the others.
    """
    prints = {
        at: each.stored_fingerprint or Fingerprint(0, np.unique(each.digests))
        for at, each in labels.items()
    }
    # The sample is the least digests, as far as every fingerprint reaches. Beyond that, a label may
    # be old though none has it.
    stored = [each.stored_fingerprint for each in labels.values() if each.stored_fingerprint]
    ends = [int(x.hashes[-1]) << x.shift for x in stored if len(x.hashes) == FINGERPRINT_LABELS]
    end = min(ends, default=DIGESTS)
    shift = max(end.bit_length() - LABEL_BITS - 2, 0)

    # A fingerprint drops the last bits, so each of its labels is a run of cells on one line.
    batches = np.repeat(list(prints), [len(x.hashes) for x in prints.values()])
    lows = np.concatenate([x.hashes << x.shift for x in prints.values()])
    highs = np.concatenate([(x.hashes + 1 << x.shift) - 1 for x in prints.values()])
    batches, lows, highs = (x[lows <= end] for x in (batches, lows, highs.clip(max=end)))
    starts, stops = lows >> shift, (highs >> shift) + 1
    edges = np.zeros((size, (end >> shift) + 2), np.int32)
    np.add.at(edges, (batches, starts), 1)
    np.add.at(edges, (batches, stops), -1)
    has = edges.cumsum(axis=1) > 0
    has[slices:] = False

    others = has.cumsum(axis=0) - has
    others[:LEAST_SLICES] = (has.sum(axis=0) - has)[:LEAST_SLICES]
    upto = np.pad(others.cumsum(axis=1), [(0, 0), (1, 0)])
    is_new = upto[batches, stops] == upto[batches, starts]
    return np.bincount(batches, is_new, size), np.bincount(batches, minlength=size)
