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


def read_key(column: "pd.Series[Any]", name: Hashable, argument: str = "by") -> Labels:
    # Counting the distinct values of a stretch first keeps the refusal of an ID column quick.
    stretches = [column.iloc[: 3 * MOST_SEGMENTS]] if len(column) > 3 * MOST_SEGMENTS else []
    for stretch in (*stretches, column):
        with errors.naming(name):
            labels = read(stretch, per_row=True).as_labels()
        nulls = len(labels.labels) == MOST_SEGMENTS and not labels.is_present().all()
        limit_segments(len(labels.labels) + nulls, [name], argument)
    return labels


def group(columns: Sequence[Labels]) -> Grouping:
    """The groups of each combination of these keys that occurs."""
    keys: list[Key] = [()]
    codes = None
    for column in columns:
        nulls = int(column.codes.min(initial=0) < 0)
        labels = [None] * nulls + column.labels
        cells = np.add(column.codes, nulls, dtype=np.intp)
        if codes is not None:
            cells += codes * len(labels)
        used, codes = compact(cells, len(keys) * len(labels))
        limit_groups(len(used))
        places = (part.tolist() for part in np.divmod(used, len(labels)))
        keys = [(*keys[at], labels[label]) for at, label in zip(*places, strict=True)]
    return Grouping(Keys(keys), codes)


def in_order(keys: Iterable[Key], orders: Sequence[Sequence[Any]] = ()) -> list[Key]:
    """Keys as `groupby` lists them: by category or by value, with nulls last."""
    keys = list(keys)
    places = []
    for level, labels in enumerate(zip(*keys, strict=True)):
        first = orders[level] if level < len(orders) else ()
        rest = set(labels).difference(first)
        plain = len(types := set(map(type, rest))) == 1 and types <= {int, str, pd.Timestamp}
        ordered = [*first, *sorted(rest, key=None if plain else _rank)]
        place = dict(zip(ordered, range(len(ordered)), strict=True))
        places.append([place[label] for label in labels])
    return [keys[at] for at in np.lexsort(places[::-1]).tolist()] if places else keys


def _rank(label: Any) -> tuple[Any, ...]:
    if label is None:
        return (1,)
    if isinstance(label, pd.Interval):
        return (0, "interval", scalars.to_number(label.left), scalars.to_number(label.right))
    ordered = scalars.has_order(scalars.kind_of(label))
    return (0, str(ordered), scalars.to_number(label) if ordered else scalars.text(label))
