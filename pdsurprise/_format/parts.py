"""Read the parts that a batch and its columns have in common."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, TypeVar

import pandas as pd

from .._summaries.hashes import Fingerprint, Repeats
from .._values import scalars
from .codec import decode
from .fields import MOST_COUNTED, checked_counts, field_of_each, require, within
from .packing import unpack_counts
from .ragged import Ragged

Item = TypeVar("Item")
Part = TypeVar("Part")


def read_together(
    read: Callable[[Sequence[Item]], list[Part]], items: Sequence[Item], places: Iterable[str]
) -> list[Part]:
    """All at once, for speed. If that fails, one by one, so that the error can name the place."""
    try:
        return read(items)
    except (ArithmeticError, TypeError, ValueError):
        for item, place in zip(items, places, strict=True):
            with within(place):
                read([item])
        raise


def read_optional(
    read: Callable[[Sequence[Any]], list[Part]], records: Sequence[Any], name: str
) -> list[Part | None]:
    """This field of each record, or None where a record lacks it."""
    held = [record[name] for record in records if name in record]
    parts = iter(read(held) if held else ())
    return [next(parts) if name in record else None for record in records]


def read_value(data: object) -> Any:
    return scalars.canonical(decode(data))


def read_key(data: object) -> Any:
    """That of a batch."""
    key = decode(data, in_own_zone=True)
    return key if isinstance(key, pd.Timestamp) else scalars.canonical(key)


def read_count_of_each(records: Sequence[object], name: str, most: int = MOST_COUNTED) -> list[int]:
    counts = field_of_each(records, name, int)
    is_in_range = min(counts, default=0) >= 0 and max(counts, default=0) <= most
    require(is_in_range, f'"{name}" is negative, or too large')
    return counts


def read_counts_of_each(records: Sequence[object], name: str, size: int) -> list[list[int]]:
    """A field that is a list of so many counts."""
    lists = field_of_each(records, name, list)
    checked_counts(chain.from_iterable(lists))
    require(set(map(len, lists)) <= {size}, f'"{name}" has not {size} counts')
    return lists


def read_repeats(records: Sequence[object]) -> list[Repeats]:
    return [*map(Repeats._make, read_counts_of_each(records, "repeats", len(Repeats._fields)))]


def read_fingerprints(records: Sequence[object]) -> list[Fingerprint]:
    steps = unpack_counts(records, "hashes")
    require(steps.sizes.all(), '"hashes" is empty')
    shifts = read_count_of_each(records, "shift", 63)
    return [*map(Fingerprint, shifts, Ragged(steps.running_sums(), steps.sizes).split())]
