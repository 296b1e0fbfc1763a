"""Arrays of whole numbers as short text: the base64 of their variable-length bytes (LEB128)."""

import base64

import numpy as np

from .._summaries.labels import Cells
from .._values.kernels import Array
from .fields import field, require

_SEVENS = np.uint64(1) << np.arange(7, 64, 7, dtype=np.uint64)
_MOST_ROWS = 2**53


def pack(*arrays: Array) -> str:
    """Seven bits to a byte, lowest first. The eighth says that more follow. -1 is 2**64 - 1."""
    numbers = np.concatenate(arrays, dtype=np.int64).view(np.uint64)
    sizes = 1 + _SEVENS.searchsorted(numbers, "right")
    ends = sizes.cumsum()
    places = np.arange(sizes.sum()) - (ends - sizes).repeat(sizes)
    data = (numbers.repeat(sizes) >> (7 * places).astype(np.uint64)).astype(np.uint8) | 128
    data[ends - 1] &= 127
    return base64.b64encode(data.tobytes()).decode()


def unpack(record: object, name: str) -> Array:
    data = np.frombuffer(base64.b64decode(field(record, name, str), validate=True), np.uint8)
    if not len(data):
        return np.zeros(0, np.int64)
    ends = (data < 128).nonzero()[0] + 1
    sizes = np.diff(ends, prepend=0)
    require(data[-1] < 128 and sizes.max() <= 10, f'"{name}" is cut short, or holds no numbers')
    places = np.arange(len(data)) - (ends - sizes).repeat(sizes)
    parts = (data & 127).astype(np.uint64) << (7 * places).astype(np.uint64)
    return np.add.reduceat(parts, ends - sizes).view(np.int64)


def require_counts(counts: Array, name: str, least: int = 0) -> Array:
    is_sound = (counts >= least).all() and counts.sum(dtype=float) <= _MOST_ROWS
    require(is_sound, f'"{name}" holds a count that is too small or too large')
    return counts


def unpack_counts(record: object, name: str, size: int) -> Array:
    counts = require_counts(unpack(record, name), name)
    require(len(counts) == size, f'"{name}" has not {size:,} counts')
    return counts


def gaps(numbers: Array) -> Array:
    return np.diff(numbers, prepend=0)


def pack_cells(cells: Cells, width: int) -> str:
    """The gaps between the cells in use, in a table of this width, and then their counts."""
    return pack(gaps(cells.segments * width + cells.items), cells.counts)


def unpack_cells(record: object, name: str, height: int, width: int, least: int = 1) -> Cells:
    numbers = unpack(record, name)
    require(len(numbers) % 2 == 0, f'"{name}" has not a count for each cell')
    steps, counts = numbers.reshape(2, -1)
    is_inside = (
        (steps[1:] > 0).all()
        and (steps >= 0).all()
        and steps.sum(dtype=float) < max(height * width, 1)
    )
    require(is_inside and (width or not len(steps)), f'"{name}" has cells outside its table')
    return Cells(*np.divmod(steps.cumsum(), max(width, 1)), require_counts(counts, name, least))
