"""Split a frame's rows into segments and slices."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._arrays.kernels import Array
from . import mistakes, scalars
from .frames import Frame
from .read import read
from .values import Labels, Values, compact

Key = tuple[Any, ...]
"""A group's canonical value for each key, with None for a null. The whole frame's is ()."""

MOST_SEGMENTS = 10_000
MOST_GROUPS = 100_000


def limit_segments(count: int, names: Sequence[Hashable], argument: str = "by") -> None:
    if count > MOST_SEGMENTS:
        raise ValueError(
            f"{argument}={', '.join(map(scalars.quote, names))} makes at least {count:,} "
            f"{'segments' if argument == 'by' else 'slices'}, and the limit is "
            f"{MOST_SEGMENTS:,}. Use a coarser key."
        )


def limit_groups(count: int) -> None:
    if count > MOST_GROUPS:
        raise ValueError(
            f"by= and over= make at least {count:,} segments times slices, and the limit is "
            f"{MOST_GROUPS:,}. Use a coarser key or frequency."
        )


def read_key(frame: Frame, name: Hashable, argument: str = "by") -> Labels:
    column = frame.key(name)
    # Counting the distinct values of a stretch first keeps the refusal of an ID column quick.
    for stretch in (column.iloc[: 3 * MOST_SEGMENTS], column)[len(column) < 3 * MOST_SEGMENTS :]:
        with mistakes.naming(name):
            labels = read(stretch, per_row=True).as_labels()
        limit_segments(len(labels.labels) + bool(labels.nulls), [name], argument)
    return labels


def category_orders(frame: Frame, names: Iterable[Hashable]) -> dict[Hashable, list[Any]]:
    """For keys that are categories, the order in which their groups are listed."""
    dtypes = {name: frame.key(name).dtype for name in names}
    return {
        name: [scalars.canonical(category) for category in dtype.categories]
        for name, dtype in dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
    }


def in_order(keys: Iterable[Key], orders: Sequence[Sequence[Any]] = ()) -> list[Key]:
    """Keys as `groupby` lists them: by category or by value, with nulls last."""
    places = [{label: place for place, label in enumerate(order)} for order in orders]

    def rank(level: int, label: Any) -> tuple[Any, ...]:
        if level < len(places) and label in places[level]:
            return (0, places[level][label])
        if label is None:
            return (2,)
        kind = scalars.kind_of(label)
        if isinstance(label, pd.Interval):
            return (1, "interval", scalars.to_number(label.left), scalars.to_number(label.right))
        ordered = scalars.has_order(kind)
        return (1, str(ordered), scalars.to_number(label) if ordered else scalars.text(label))

    return sorted(keys, key=lambda key: [rank(*item) for item in enumerate(key)])


class Groups:
    """The rows of each combination of keys that occurs. Without keys, one group of all rows."""

    def __init__(self, rows: int, keys: Sequence[Labels] = ()) -> None:
        self.keys: list[Key] = [()]
        self.sizes: list[int] = [rows]
        self.order: Array | None = None
        """The rows, group after group; None if they aren't split."""
        codes = np.zeros(rows if keys else 0, dtype=np.intp)
        for key in keys:
            assert key.codes is not None
            labels = [None, *key.labels]
            used, codes = compact(codes * len(labels) + key.codes + 1, len(self.keys) * len(labels))
            limit_groups(len(used))
            places = (divmod(code, len(labels)) for code in used.tolist())
            self.keys = [(*self.keys[group], labels[label]) for group, label in places]
        if keys:
            self.sizes = np.bincount(codes, minlength=len(self.keys)).tolist()
            # numpy's stable sort of 16-bit integers is a radix sort.
            self.order = codes.astype(np.min_scalar_type(len(self.keys))).argsort(kind="stable")

    @property
    def typical_size(self) -> float:
        return sum(self.sizes) / max(len(self.sizes), 1)

    def read(self, column: "pd.Series[Any]", *, per_row: bool = False) -> Values:
        return read(column, per_row=per_row or self.order is not None)

    def split(self, values: Values) -> Iterator[tuple[Key, Values]]:
        if self.order is None:
            return iter([((), values)])
        bounds = [0, *np.cumsum(self.sizes).tolist()]
        return zip(self.keys, values.split(self.order, bounds), strict=True)


def segments(frame: Frame, by: Sequence[Hashable]) -> Groups:
    groups = Groups(len(frame), [read_key(frame, name) for name in by])
    limit_segments(len(groups.keys), by)
    return groups
