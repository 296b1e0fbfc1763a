"""Split a frame's rows into segments and slices, and list their keys."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._bins.axes import Key
from .._bins.histogram import Grouping, Keys
from .._constants import MOST_GROUPS, MOST_SEGMENTS
from .._values import errors, scalars
from .._values.column import Labels
from .._values.kernels import compact
from .read import read


def limit_segments(count: int, names: Sequence[Hashable], argument: str = "by") -> None:
    if count > MOST_SEGMENTS:
        what = "segments" if argument == "by" else "slices"
        raise ValueError(
            f"{argument}={', '.join(map(scalars.quote, names))} makes at least {count:,} "
            f"{what}, and the limit is {MOST_SEGMENTS:,}. Use a coarser key."
        )


def limit_groups(count: int) -> None:
    if count > MOST_GROUPS:
        raise ValueError(
            f"by= and over= make at least {count:,} segments times slices, and the limit is "
            f"{MOST_GROUPS:,}. Use a coarser key or frequency."
        )


def read_key(column: "pd.Series[Any]", name: Hashable, argument: str = "by") -> Labels:
    # Counting the distinct values of a stretch first keeps the refusal of an ID column quick.
    if len(column) > 3 * MOST_SEGMENTS:
        read_key(column.iloc[: 3 * MOST_SEGMENTS], name, argument)
    with errors.naming(name):
        labels = read(column, per_row=True).as_labels()
    limit_segments(len(labels.labels), [name], argument)
    return labels


def group(columns: Sequence[Labels]) -> Grouping:
    """The groups of each combination of these keys that occurs."""
    keys: list[Key] = [()]
    codes = None
    for column in columns:
        nulls = int(column.codes.min(initial=0) < 0)
        labels = [None] * nulls + column.labels
        # Number each pair of a group so far and a label, and keep the pairs that occur.
        cells = np.add(column.codes, nulls, dtype=np.intp)
        if codes is not None:
            cells += codes * len(labels)
        used, codes = compact(cells, len(keys) * len(labels))
        limit_groups(len(used))
        key_places, label_places = np.divmod(used, len(labels))
        pairs = zip(key_places.tolist(), label_places.tolist(), strict=True)
        keys = [(*keys[key], labels[label]) for key, label in pairs]
    return Grouping(Keys(keys), codes)


def in_order(keys: Iterable[Key], orders: Sequence[Sequence[Any]] = ()) -> list[Key]:
    """Keys as `groupby` lists them: by category or by value, with nulls last."""
    keys = list(keys)
    places = []
    for level, labels in enumerate(zip(*keys, strict=True)):
        categories = orders[level] if level < len(orders) else ()
        ordered = [*categories, *sorted_labels(set(labels).difference(categories))]
        place = dict(zip(ordered, range(len(ordered)), strict=True))
        places.append([place[label] for label in labels])
    if not places:
        return keys
    return [keys[at] for at in np.lexsort(places[::-1]).tolist()]  # which sorts by its last first


def sorted_labels(labels: set[Any]) -> list[Any]:
    return sorted(labels, key=_sort_key)


def _sort_key(label: Any) -> tuple[Any, ...]:
    """An order for labels of any kinds. The second item keeps apart those that don't compare."""
    if label is None:
        return (1,)
    if isinstance(label, pd.Interval):
        return (0, 2, scalars.to_number(label.left), scalars.to_number(label.right))
    if scalars.has_order(scalars.kind_of(label)):
        return (0, 1, scalars.to_number(label))
    return (0, 0, scalars.text(label))
