"""Count labels that are too many for a worker to send back.

Dask shuffles the counts by label, so that all those of one label reach one worker. That then sends
back only the commonest.
"""

import json
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from .._bins.binning import LabelCounts
from .._format.codec import decode, encode
from .._values import scalars
from .._values.column import Labels
from ._parts import DaskPart, ReadOptions, columns_of, gather, read_parts


def label_counts(labels: list[Any], counts: Any) -> LabelCounts:
    return LabelCounts.of(Labels(None, labels, np.arange(len(labels))), counts)


def empty_table() -> pd.DataFrame:
    return _table(0, [], [], is_encoded=False)


def to_table(data: Any, parts: Sequence[DaskPart], reading: ReadOptions) -> pd.DataFrame:
    """The counts of one partition's labels as a frame, for Dask to shuffle by label."""
    places = {part: place for place, part in enumerate(parts)}
    tables = [empty_table()]
    for part, values in read_parts(data, columns_of(parts), reading):
        if part in places:
            tables.append(_table_of_labels(places[part], values.as_labels()))
    return pd.concat(tables, ignore_index=True)


def _table_of_labels(place: int, column: Labels) -> pd.DataFrame:
    counts = column.counts()[1:]
    if column.kind == scalars.TEXT:
        return _table(place, column.labels, counts, is_encoded=False)
    is_encoded = [not isinstance(label, str) for label in column.labels]
    return _table(place, [*map(_as_text, column.labels)], counts, is_encoded=is_encoded)


def _as_text(label: Any) -> str:
    """A shuffle needs one dtype, so labels of other kinds travel as JSON."""
    if isinstance(label, str):
        return label
    if isinstance(label, bool):  # True and 1 are one label, and must reach the same worker
        label = int(label)
    return json.dumps(encode(label))


def _table(
    place: int, texts: list[str], counts: Any, *, is_encoded: bool | list[bool]
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "label": pd.array(texts, dtype="string[pyarrow]"),
            "rows": np.array(counts, np.int64),
            "part": place,
            "encoded": np.array(is_encoded, bool),
        }
    )


def from_table(table: pd.DataFrame, parts: Sequence[DaskPart]) -> dict[DaskPart, LabelCounts]:
    """The summary of a shuffled partition, which holds all the counts of its labels."""
    totals = table.groupby(["part", "encoded", "label"], sort=False, as_index=False)["rows"].sum()
    found = {}
    for _, of_part in totals.groupby("part"):
        labels = of_part["label"].tolist()
        for at in of_part["encoded"].to_numpy().nonzero()[0]:
            labels[at] = decode(json.loads(labels[at]))
        found[parts[of_part["part"].iloc[0]]] = label_counts(labels, of_part["rows"].to_numpy())
    return found


def merge(results: Sequence[dict[DaskPart, LabelCounts]]) -> dict[DaskPart, LabelCounts]:
    return {part: reduce(LabelCounts.merge, found) for part, found in gather(results).items()}
