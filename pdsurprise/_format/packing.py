"""Arrays of whole numbers as short text: the base64 of their variable-length bytes (LEB128)."""

import base64
import binascii
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._summaries.labels import Cells
from .._values.kernels import Array
from .fields import MOST_COUNTED, field_of_each, require
from .ragged import Ragged

_MOST_BYTES = 10  # of a number of 64 bits
_SEVENS = np.uint64(1) << np.arange(7, 64, 7, dtype=np.uint64)


def pack(*arrays: Array) -> str:
    """Seven bits to a byte, lowest first. The eighth says that more follow. -1 is 2**64 - 1."""
    numbers = np.concatenate(arrays, dtype=np.int64).view(np.uint64)
    sizes = 1 + _SEVENS.searchsorted(numbers, "right")
    ends = sizes.cumsum()
    places = np.arange(sizes.sum()) - (ends - sizes).repeat(sizes)
    data = (numbers.repeat(sizes) >> (7 * places).astype(np.uint64)).astype(np.uint8) | 128
    data[ends - 1] &= 127
    return base64.b64encode(data.tobytes()).decode()


def gaps(numbers: Array) -> Array:
    """The first number, and then how much greater each is than the one before."""
    steps = numbers.copy()
    steps[1:] -= numbers[:-1]
    return steps


def pack_cells(cells: Cells, width: int) -> str:
    """The gaps between the cells in use, in a table of this width, and then their counts."""
    return pack(gaps(cells.segments * width + cells.items), cells.counts)


def unpack(records: Sequence[object], name: str) -> Ragged:
    """A row for this field of each record. Decoding them together is many times as fast."""
    damaged = f'"{name}" is cut short, or holds no numbers'
    texts = field_of_each(records, name, str)
    try:
        packed = [binascii.a2b_base64(text, strict_mode=True) for text in texts]
    except ValueError:
        raise ValueError(damaged) from None
    require(all(each[-1] < 128 for each in packed if each), damaged)
    data = np.frombuffer(b"".join(packed), np.uint8)
    is_highest = data < 128
    numbers = data[is_highest].astype(np.uint64)
    lower = (~is_highest).nonzero()[0]
    byte_bounds = np.cumsum([0, *map(len, packed)])
    sizes = np.diff(byte_bounds - lower.searchsorted(byte_bounds))

    # Few numbers have more than their highest byte. Each round gives those their next one.
    owners = lower - np.arange(len(lower))
    for _ in range(_MOST_BYTES - 1):
        if not len(lower):
            break
        is_next = np.append(owners[1:] != owners[:-1], True)
        longer = owners[is_next]
        numbers[longer] = numbers[longer] << np.uint64(7) | data[lower[is_next]] & 127
        lower, owners = lower[~is_next], owners[~is_next]
    require(not len(lower), damaged)
    return Ragged(numbers.view(np.int64), sizes)


def require_counts(counts: Ragged, name: str, least: int = 0) -> Ragged:
    is_sound = counts.values.min(initial=least) >= least and (counts.sums() <= MOST_COUNTED).all()
    require(is_sound, f'"{name}" holds a count that is too small or too large')
    return counts


def unpack_counts(records: Sequence[object], name: str) -> Ragged:
    return require_counts(unpack(records, name), name)


def unpack_hours(record: object) -> Array:
    hours = unpack_counts([record], "hours").values
    require(len(hours) == 24, '"hours" has not 24 counts')
    return hours


class Tables(NamedTuple):
    """The cells of several tables, one table after the other."""

    segments: Array
    items: Array
    counts: Ragged

    def split(self) -> list[Cells]:
        segments, items, counts = self
        return [Cells(segments[x], items[x], counts.values[x]) for x in counts.slices()]

    def by_segment(self, heights: Array) -> Array:
        """The sum of each segment of each table, which has so many."""
        starts = heights.cumsum() - heights
        segments = self.segments + starts[self.counts.rows]
        return np.bincount(segments, self.counts.values, heights.sum())


def unpack_cells(
    records: Sequence[object], name: str, heights: Array, widths: Array | int, least: int = 1
) -> Tables:
    """What `pack_cells` wrote in each record, whose table has that height and width."""
    numbers = unpack(records, name)
    require(not (numbers.sizes % 2).any(), f'"{name}" has not a count for each cell')
    steps, counts = numbers.cut(numbers.sizes // 2)
    are_rising = (steps.values >= (steps.places > 0)).all()  # only a table's first step may be 0
    are_inside = ((steps.sums() < heights * widths) | (steps.sizes == 0)).all()
    require(are_rising and are_inside, f'"{name}" has cells outside its table')
    width_of_each = np.broadcast_to(widths, heights.shape).repeat(steps.sizes)
    segments, items = np.divmod(steps.running_sums(), width_of_each)
    return Tables(segments, items, require_counts(counts, name, least))
