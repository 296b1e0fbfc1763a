"""Take fields out of plain data, trusting none of it. Each error says what is wrong, and where."""

import math
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from .._constants import MOST_CELLS
from .._values import scalars
from .._values.kernels import Array
from .codec import decode

MOST_COUNTED = 2**53
"""Beyond this, a float can't tell one count from the next."""

_JSON_NAMES = {bool: "true or false", int: "a whole number", str: "text", list: "a list"}
_LINE = re.compile(r"(0x)?\d{1,15}( (0x)?\d{1,15})*", re.ASCII)
_RUN_OF_ZEROS = re.compile(r"\b0( 0){2,}\b")


def require(condition: object, cause: str) -> None:
    if not condition:
        raise ValueError(cause)


@contextmanager
def within(place: str) -> Iterator[None]:
    """Put the place at the head of any error. Places nest, from the outermost in."""
    try:
        yield
    except (ArithmeticError, TypeError, ValueError) as error:
        raise ValueError(f"in {place}, {str(error).rstrip('.')}") from None


def within_column(name: Hashable) -> AbstractContextManager[None]:
    return within(place_of_column(name))


def place_of_column(name: Hashable) -> str:
    return "the Series" if name is None else f"column {scalars.quote(name)}"


def field(data: object, name: str, kind: type | None = None) -> Any:
    if not isinstance(data, dict) or name not in data:
        raise ValueError(f'"{name}" is missing')
    if kind is not None and type(data[name]) is not kind:
        raise ValueError(f'"{name}" is not {_JSON_NAMES[kind]}')
    return data[name]


def field_of_each(records: Sequence[Any], name: str, kind: type) -> list[Any]:
    """`field` for many records, in a fraction of the time."""
    try:
        values = [record[name] for record in records]
    except (KeyError, TypeError):
        raise ValueError(f'"{name}" is missing') from None
    require(set(map(type, values)) <= {kind}, f'"{name}" is not {_JSON_NAMES[kind]}')
    return values


def read_names(data: object, name: str) -> list[Hashable]:
    return [decode(item) for item in field(data, name, list)]


def read_kind(data: object) -> str:
    return checked_kind(field(data, "kind", str))


def checked_kind(kind: str) -> str:
    require(scalars.is_kind(kind), f"the kind {kind!r} is unknown")
    return kind


def write_counts(counts: Iterable[float]) -> list[float]:
    """Those that are whole are written without a decimal point."""
    return [int(count) if count == int(count) else count for count in counts]


def read_counts(data: object, name: str, fractions: bool = False) -> list[Any]:
    return checked_counts(field(data, name, list), fractions)


def checked_counts(counts: Iterable[Any], fractions: bool = False) -> list[Any]:
    counts = list(counts)
    allowed = {int, float} if fractions else {int}
    require(set(map(type, counts)) <= allowed, "a count is not whole")
    are_in_range = all(0 <= count <= MOST_COUNTED for count in counts)
    require(are_in_range, "a count is negative, or too large")
    return counts


def read_table(data: object, name: str, width: int, *, fractions: bool) -> Array:
    rows = [read_counts({name: row}, name, fractions) for row in field(data, name, list)]
    require(all(len(row) == width for row in rows), "there is not one count for each bin")
    require(sum(map(sum, rows)) <= MOST_COUNTED, "the counts hold too many rows")
    return np.array(rows, dtype=float if fractions else np.int64).reshape(-1, width)


def write_line(counts: Array) -> str:
    """Counts of any shape as one line of text, in which 0x12 stands for twelve zeros."""
    line = " ".join(map(str, counts.ravel().tolist()))
    return _RUN_OF_ZEROS.sub(lambda run: f"0x{run[0].count('0')}", line)


def read_lines(data: object, name: str, slices: int, *shape: int) -> Array:
    """Counts of this shape for each slice, from a list of what `write_line` gives."""
    lines = field(data, name, list)
    size = math.prod(shape)
    fits = len(lines) == slices and slices * size <= 2 * MOST_CELLS
    require(fits, f'"{name}" has not one line for each slice')
    rows = [_read_line(line, name, size) for line in lines]
    counts = np.array(rows, dtype=np.int64).reshape(slices, *shape)
    require(counts.sum(dtype=float) <= MOST_COUNTED, "the counts hold too many rows")
    return counts


def _read_line(line: Any, name: str, size: int) -> Array:
    require(isinstance(line, str) and _LINE.fullmatch(line), f'"{name}" holds more than counts')
    counts = []
    repeats = []
    for word in line.split():
        count, _, run = word.partition("x")
        counts.append(int(count))
        repeats.append(int(run or 1))
    # Checked before the runs are unpacked, since a damaged one could fill the memory.
    require(sum(repeats) == size, f'"{name}" has not one count for each bin')
    return np.repeat(counts, repeats)
