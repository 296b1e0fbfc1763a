"""How time and memory grow at ten times the rows, columns, segments or slices.

    python benchmarks/growth.py

Each cell is the larger input's figure as a multiple of the smaller's: time, and then memory.
"""

import tempfile
from functools import partial
from itertools import count

import numpy as np
import pandas as pd
from speed import best_times, mixed, peak_megabytes, rng

import pdsurprise

SMALL = {"rows": 10_000, "columns": 10, "segments": 1, "slices": 14}
STEPS = {
    "rows": (10_000, 100_000),
    "columns": (20, 200),
    "segments": (10, 100),
    "slices": (14, 140),
}


def calls(folder, rows, columns, segments, slices):
    """`rows` are those of one batch."""

    def batch(number):
        keys = pd.DataFrame({"batch": number, "store": rng.integers(0, segments, rows)})
        return pd.concat([mixed(rows, columns), keys], axis=1)

    by = "store" if segments > 1 else None
    old = pd.concat(map(batch, range(slices)), ignore_index=True)
    last, new = (batch(slices).drop(columns="batch") for _ in "ab")
    guard = pdsurprise.Guard(folder, over="batch", by=by, keep=slices)
    guard.learn(old)

    def check():
        guard.check(new, key=slices)
        guard.forget(slices)

    return {
        "compare": partial(pdsurprise.compare, new, last, by=by),
        "profile(over=...)": partial(pdsurprise.profile, old, over="batch", by=by),
        "Guard.check": check,
        "outliers": partial(new.surprise.outliers, last),
        "information": partial(new.surprise.information, np.arange(rows) % 2),
        "rank_models": partial(new.surprise.rank_models, {"last": last}, by=by),
    }


def main(scratch):
    folders = (f"{scratch}/{number}" for number in count())
    table = {}
    for what, sizes in STEPS.items():
        small, large = (calls(next(folders), **SMALL | {what: size}) for size in sizes)
        for name in small:
            times = best_times({"small": small[name], "large": large[name]}, seconds=1)
            memory = peak_megabytes(large[name]) / peak_megabytes(small[name])
            cell = f"{times['large'] / times['small']:.1f}, {memory:.1f}"
            table.setdefault(name, []).append(cell)
    print("| Call |", " | ".join(STEPS).title(), "|\n|---|--:|--:|--:|--:|")
    for name, cells in table.items():
        print(f"| `{name}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
