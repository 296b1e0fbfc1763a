"""Take fields out of plain data, trusting none of it. Each error says what is wrong, and where."""

import math
import re
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from .._constants import MOST_CELLS
from .._values import scalars
from .._values.kernels import Array

_JSON_NAMES = {bool: "true or false", int: "a whole number", str: "text", list: "a list"}
_PACKED = re.compile(r"(0x)?\d{1,15}( (0x)?\d{1,15})*", re.ASCII)


def require(condition: object, cause: str) -> None:
    if not condition:
        raise ValueError(cause)


@contextmanager
def within(place: str) -> Iterator[None]:
    try:
        yield
    except (ArithmeticError, TypeError, ValueError) as error:
        raise ValueError(f"in {place}, {str(error).rstrip('.')}") from None


def within_column(name: Hashable) -> AbstractContextManager[None]:
    return within("the Series" if name is None else f"column {scalars.quote(name)}")


def field(data: object, name: str, kind: type | None = None) -> Any:
    if not isinstance(data, dict) or name not in data:
        raise ValueError(f'"{name}" is missing')
    if kind is not None and type(data[name]) is not kind:
        raise ValueError(f'"{name}" is not {_JSON_NAMES[kind]}')
    return data[name]


def read_counts(data: object, name: str, exact: bool = False) -> list[Any]:
    counts: list[Any] = field(data, name, list)
    for count in counts:
        require(type(count) is int or (exact and type(count) is float), "a count is not whole")
        require(0 <= count <= 2**53, "a count is negative, or too large")
    return list(counts)


def read_table(data: object, name: str, width: int, *, fractions: bool) -> Array:
    rows = [read_counts({name: row}, name, fractions) for row in field(data, name, list)]
    require(all(len(row) == width for row in rows), "there is not one count for each bin")
    require(sum(map(sum, rows)) <= 2**53, "the counts hold too many rows")
    return np.array(rows, dtype=float if fractions else np.int64).reshape(-1, width)


def read_lines(data: object, name: str, slices: int, *shape: int) -> Array:
    """Counts of this shape for each slice, from lines in which 0x12 is twelve zeros."""
    lines, size = field(data, name, list), math.prod(shape)
    require(
        len(lines) == slices and slices * size <= 2 * MOST_CELLS,
        f'"{name}" has not one line for each slice',
    )
    rows = []
    for line in lines:
        require(
            isinstance(line, str) and _PACKED.fullmatch(line), f'"{name}" holds more than counts'
        )
        words = [word.partition("x") for word in line.split()]
        lengths = [int(run) if x else 1 for _, x, run in words]
        require(sum(lengths) == size, f'"{name}" has not one count for each bin')
        rows.append(np.repeat([int(count) for count, _, _ in words], lengths))
    counts = np.array(rows, dtype=np.int64).reshape(slices, *shape)
    require(counts.sum(dtype=float) <= 2**53, "the counts hold too many rows")
    return counts
