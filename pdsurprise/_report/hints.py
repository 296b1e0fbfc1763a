"""The likely accident behind a column's new labels: a respelling, dates as text, or IDs."""

import math
import unicodedata
from typing import Any

from .._align import Comparison
from .._bins.axes import Categories, Digest
from .._signals.words import is_private, may_quote, top_labels
from .._values import errors, scalars, spelling
from .._values.kernels import Array

# A column looks like IDs if it has so many new labels, and rare ones have gained such a share.
_NEW_LABELS_OF_IDS = 20
_GAIN_OF_IDS = 0.25


def for_new_labels(comparison: Comparison, group: int) -> str:
    """The likely accident in words, or ""."""
    axis = comparison.axis_at(group)
    if not isinstance(axis, Categories):
        return ""
    if respelled := respelling(comparison, group):
        return respelled
    new = _new_labels(comparison, group, axis)
    if new and all(map(spelling.looks_like_date, new)):
        return "these look like dates left as text: use pd.to_datetime, or leave them out of cols="
    if axis.many and len(new) >= _NEW_LABELS_OF_IDS:
        before = _share_of_rare_labels(comparison.pair.reference[group], axis)
        after = _share_of_rare_labels(comparison.pair.observed[group], axis)
        if after - before > _GAIN_OF_IDS:
            return "if these are IDs, leave them out of cols="
    return ""


def respelling(comparison: Comparison, group: int) -> str:
    """A new label that differs from a known one only in case, spaces or encoding, in words."""
    axis = comparison.axis_at(group)
    if not isinstance(axis, Categories):
        return ""
    new = _new_labels(comparison, group, axis)
    known = [label for label in axis.labels if not isinstance(label, Digest)]
    # The batch shows what a digest hides.
    known += [label for label, _ in top_labels(comparison, group) if label not in new]
    # Reversed, so that the first of several spellings is the one that stays.
    by_folded = {errors.folded(label): label for label in reversed(known)}
    for label, rows in new.items():
        original = by_folded.get(errors.folded(label))
        if original is None:
            continue
        if _may_quote_both(comparison, group, axis, rows, original):
            return _resembles(label, original)
        return "a new label differs from a known one only in case or spaces"
    return ""


def _new_labels(comparison: Comparison, group: int, axis: Categories) -> dict[Any, float]:
    """The commonest labels that the reference doesn't know, with their rows."""
    top = top_labels(comparison, group)
    places = axis.places([label for label, _ in top])
    return {label: rows for (label, rows), place in zip(top, places, strict=True) if place < 0}


def _share_of_rare_labels(counts: Array, axis: Categories) -> float:
    present = counts[: axis.missing]
    return float(present[axis.rest :].sum() / (present.sum() or 1))


def _may_quote_both(
    comparison: Comparison, group: int, axis: Categories, new_rows: float, known: Any
) -> bool:
    """Whether a message may name a new label that so many rows hold, and a known one."""
    is_sample = comparison.pair.n[group] < math.inf  # rather than the user's own probabilities
    if is_sample and not may_quote(comparison, new_rows):
        return False
    known_rows = dict(top_labels(comparison, group)).get(known, 0)
    (place,) = axis.places([known])
    is_named = 0 <= place < axis.named and not is_private(comparison, group, place)
    return is_named or may_quote(comparison, known_rows)


def _resembles(new: Any, known: Any) -> str:
    names = [scalars.quote(new), scalars.quote(known)]
    if unicodedata.normalize("NFC", names[0]) == unicodedata.normalize("NFC", names[1]):
        # They print alike, so only their escapes show the difference.
        names = [ascii(name)[1:-1] for name in names]
    return f"the new label {names[0]} resembles {names[1]}"
