"""Bins for a history's labels, from those that its batches list."""

from collections.abc import Sequence

import numpy as np

from .._bins.auxiliary import Formats, Shapes
from .._bins.density import Pools
from .._bins.digests import Digested
from .._constants import FEW, HIDDEN_ROWS, KEPT_ROWS, MANY_SINGLES, MOST_KEPT
from .._summaries.labels import CLASSES, Cells
from .._values import scalars
from .._values.kernels import Array, bincount
from .stack import Stack


class LabelFitter:
    """Fits the bins of one column, over all its segments or in one."""

    def __init__(self, stack: Stack, *, takes_numbers: bool) -> None:
        self._stack = stack
        self._takes_numbers = takes_numbers
        self._labels, self._digests, listed = stack.listing
        self._is_counted = self._fully_counted(listed)
        orders = (each.order for each in reversed(stack.labels.values()) if each.order)
        self._order: Sequence[int] = next(orders, ())

    def _fully_counted(self, listed: Cells) -> Array:
        """The labels that can have few rows in the pools of the batches that don't list them."""
        stack = self._stack
        hidden = np.zeros(len(stack.groups.batch_keys), np.int64)
        hidden[list(stack.labels)] = [each.commonest_hidden for each in stack.labels.values()]
        batches, labels, _ = listed.in_segments(stack.groups.batches)
        unlisted = hidden.sum() - np.bincount(labels, hidden[batches], len(self._labels))
        return np.asarray(unlisted <= HIDDEN_ROWS * listed.totals(len(self._labels)))

    def fit(self, listed: Cells, pooled_rows: int) -> tuple[Digested, Pools]:
        """As for rows: a bin for each of few labels, and among many only for the common ones."""
        labels, places = np.unique(listed.items, return_inverse=True)
        rows = bincount(places, listed.counts, len(labels))
        is_counted = self._is_counted[labels]
        many = bool(
            pooled_rows
            or not is_counted.all()
            or len(labels) > FEW
            or np.count_nonzero(rows == 1) >= MANY_SINGLES
        )
        kept = (is_counted & (rows >= (KEPT_ROWS if many else 0))).nonzero()[0]
        kept = kept[(-rows[kept]).argsort(kind="stable")][:MOST_KEPT]
        if self._order and len(kept) <= FEW:
            ranks = {digest: rank for rank, digest in enumerate(self._order)}
            digests = self._digests[labels[kept]].tolist()
            kept = kept[np.argsort([ranks.get(x, len(ranks)) for x in digests], kind="stable")]

        names = [self._labels[at] for at in labels[kept].tolist()]
        axis = Digested(str(self._stack.kind), names, many=many, takes_numbers=self._takes_numbers)
        # How many labels the pools hold isn't known. Most of them are seen once.
        rare_labels = len(labels) - len(kept) + pooled_rows
        return axis, Pools(rows[kept][axis.named :].tolist(), rare_labels)

    def shapes(self, *, by_length: bool) -> Shapes:
        _, shapes, rows = self._stack.shapes
        lengths, characters = np.divmod(shapes, CLASSES)
        upto = np.bincount(lengths, rows).cumsum()
        median = int(upto.searchsorted(upto[-1] / 2))
        return Shapes(None, np.unique(characters).tolist(), median if by_length else None)

    def formats(self) -> Formats:
        names = {name for each in self._stack.labels.values() for name in each.formats()}
        return Formats(scalars.TEXT, sorted(names)[:FEW], many=False)
