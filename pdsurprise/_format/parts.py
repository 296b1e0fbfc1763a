"""Read the parts that a batch and its columns have in common."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from .._summaries.hashes import Fingerprint, Repeats
from .._values import scalars
from .codec import decode
from .fields import MOST_COUNTED, field, read_counts, require, within
from .packing import unpack_counts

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
    return data if type(data) is str else scalars.canonical(decode(data))


def read_count(data: object, name: str, most: float = MOST_COUNTED) -> int:
    count: int = field(data, name, int)
    if not 0 <= count <= most:
        raise ValueError(f'"{name}" is negative, or too large')
    return count


def read_repeats(data: object) -> Repeats:
    counts = read_counts(data, "repeats")
    require(len(counts) == len(Repeats._fields), '"repeats" has not three counts')
    return Repeats(*counts)


def read_fingerprints(records: Sequence[object]) -> list[Fingerprint]:
    steps = unpack_counts(records, "hashes")
    require(steps.sizes.all(), '"hashes" is empty')
    hashes = steps.running_sums()
    return [
        Fingerprint(read_count(record, "shift", 63), hashes[row])
        for record, row in zip(records, steps.slices(), strict=True)
    ]
