"""Arrays of whole numbers as short text.

Format 3 packs them as the base64 of their variable-length bytes (LEB128). A relation's table, and
the slices of format 2, are lines of digits.
"""

import base64
import binascii
import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from typing import Any

import numpy as np

from .._constants import MOST_CELLS
from .._summaries.labels import Cells
from .._values.kernels import Array
from .codec import MOST_COUNTED, read_counts, require

_MOST_BYTES = 10  # of a number of 64 bits
_SEVENS = np.uint64(1) << np.arange(7, 64, 7, dtype=np.uint64)
_RUN_OF_ZEROS = re.compile(r"\b0( 0){2,}\b")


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


def unpack(records: Sequence[Any], name: str) -> list[Array]:
    """The numbers in this field of each record. Unpacking them together is many times as fast."""
    packed = [binascii.a2b_base64(record[name], strict_mode=True) for record in records]
    require(all(each[-1] < 128 for each in packed if each), f'"{name}" is cut short')
    data = np.frombuffer(b"".join(packed), np.uint8)
    ends = (data < 128).nonzero()[0]
    bounds = ends.searchsorted(np.cumsum([0, *map(len, packed)]))

    # Few numbers have more than their highest byte. Each round gives those their next one.
    numbers = data[ends].astype(np.int64)
    longer = (data[ends - 1] >= 128).nonzero()[0]
    for back in range(1, _MOST_BYTES + 1):
        if not len(longer):
            return [numbers[start:stop] for start, stop in pairwise(bounds.tolist())]
        places = ends[longer] - back
        numbers[longer] = numbers[longer] << 7 | data[places] & 127
        longer = longer[data[places - 1] >= 128]
    raise ValueError(f'"{name}" holds a number that is too long')


def checked(numbers: Array, least: int = 0, most: int = MOST_COUNTED) -> Array:
    is_in_range = numbers.min(initial=least) >= least and numbers.max(initial=most) <= most
    require(is_in_range, "a packed number is too small or too large")
    return numbers


def slices_from(starts: Array) -> Iterator[slice]:
    """Each goes up to the next, and the last to the end."""
    return starmap(slice, pairwise([*starts.tolist(), None]))


class Ragged:
    """Many short arrays end to end, so that one call into numpy serves them all."""

    def __init__(self, parts: Sequence[Array]) -> None:
        self.values = np.concatenate(parts, axis=-1)
        self.sizes = np.array([part.shape[-1] for part in parts])
        self.starts = self.sizes.cumsum() - self.sizes

    def running_sums(self, steps: Array) -> Array:
        """Starting afresh in each part."""
        upto = np.zeros(len(steps) + 1, np.int64)
        steps.cumsum(out=upto[1:])
        return np.asarray(upto[1:] - upto[self.starts].repeat(self.sizes))


def unpack_cells(
    records: Sequence[Any], name: str, heights: Array, widths: Array | int, least: int = 1
) -> tuple[Iterator[Cells], Cells]:
    """What `pack_cells` wrote in each record, and all of it as one table.

    In that table, each record's segments and items come after those of the one before.
    """
    tables = Ragged([numbers.reshape(2, -1) for numbers in unpack(records, name)])
    steps, counts = checked(tables.values)
    checked(counts, least)
    heights, widths = np.broadcast_arrays(heights, widths)
    cells = tables.running_sums(steps)
    is_inside = cells < (heights * widths).repeat(tables.sizes)
    require(is_inside.all(), f'"{name}" has cells outside its table')
    segments, items = np.divmod(cells, widths.repeat(tables.sizes))
    above, left = ((x.cumsum() - x).repeat(tables.sizes) for x in (heights, widths))
    each = (Cells(segments[x], items[x], counts[x]) for x in slices_from(tables.starts))
    return each, Cells(above + segments, left + items, counts)


def write_line(counts: Array) -> str:
    """Counts of any shape as one line of text, in which 0x12 stands for twelve zeros."""
    line = " ".join(map(str, counts.ravel().tolist()))
    return _RUN_OF_ZEROS.sub(lambda run: f"0x{run[0].count('0')}", line)


def read_lines(lines: list[str], *shape: int) -> Array:
    """Counts of this shape, from what `write_line` gave for each place on its first axis."""
    counts = []
    repeats = []
    for word in " ".join(lines).split():
        count, _, run = word.partition("x")
        counts.append(int(count))
        repeats.append(int(run or 1))
    # Checked before the runs are unpacked, since a damaged one could fill the memory.
    fits = sum(repeats) == math.prod(shape) <= 2 * MOST_CELLS and sum(counts) <= MOST_COUNTED
    require(fits, "a line has not one count for each bin")
    return np.repeat(read_counts(counts), read_counts(repeats)).reshape(shape)
