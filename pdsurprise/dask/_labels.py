"""Count labels that are too many for a worker to send back.

Dask shuffles the counts by label, so that all those of one label reach one worker. That then sends
back only the commonest.
"""

import json
from collections.abc import Sequence
from functools import reduce
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from .._bins.binning import LabelCounts
from .._format.codec import decode, encode
from .._values.column import Labels
from ._survey import DaskPart, ReadOptions, columns_of, gather, read_parts


def label_counts(labels: list[Any], counts: Any) -> LabelCounts:
    return LabelCounts.of(Labels(None, labels, np.arange(len(labels))), counts)


def to_table(data: Any, parts: Sequence[DaskPart], reading: ReadOptions) -> pd.DataFrame:
    """The counts of one partition's labels as a frame, for Dask to shuffle by label."""
    places = {part: place for place, part in enumerate(parts)}
    tables = [as_table(0, [], [])]
    for part, values in read_parts(data, columns_of(parts), reading):
        if part in places:
            column = values.as_labels()
            tables.append(as_table(places[part], column.labels, column.counts()[1:]))
    return pd.concat(tables, ignore_index=True)


def as_table(place: int, labels: list[Any], counts: Any) -> pd.DataFrame:
    """A shuffle needs one dtype, so labels that aren't text travel as JSON."""
    is_encoded = ~np.fromiter(map(isinstance, labels, repeat(str)), bool, len(labels))
    texts = labels.copy()
    for at in is_encoded.nonzero()[0]:
        label = labels[at]
        # True and 1 are one label, and must reach the same worker.
        texts[at] = json.dumps(encode(int(label) if isinstance(label, bool) else label))
    return pd.DataFrame(
        {
            "label": pd.array(texts, dtype="string[pyarrow]"),
            "rows": np.array(counts, np.int64),
            "part": place,
            "encoded": is_encoded,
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
