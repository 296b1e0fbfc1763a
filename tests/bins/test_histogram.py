"""Axes say which bin each row is in, and histograms add and project."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from support import PAIRS

from pdsurprise._bins.axes import Edges
from pdsurprise._bins.histogram import Histogram, Levels
from pdsurprise._reference.fit import fit_column
from pdsurprise._sources.groups import group
from pdsurprise._sources.read import read


@given(PAIRS, st.sampled_from([None, 3, "values"]))
def test_counting_equals_counting_each_rows_bin(pair, bins):
    observed, reference = (read(side, per_row=True) for side in pair)
    axis = fit_column(reference, bins).histogram.axis
    index = axis.index(observed)
    assert (index == axis.missing).tolist() == pair[0].isna().tolist()
    assert np.bincount(index, minlength=len(axis)).tolist() == axis.count(observed).tolist()


def test_parts_add_and_project_to_pandas_crosstab(rng):
    frame = pd.DataFrame({"shop": rng.choice([*"abc"], 90), "day": np.arange(90) // 20})
    frame["x"] = rng.integers(0, 3, 90)

    def histogram(part):
        keys = [read(part[name], per_row=True).as_labels() for name in ("shop", "day")]
        return Histogram.of(read(part["x"]), Edges("number", [0, 1]), group(keys))

    total = histogram(frame[:35]) + histogram(frame[35:])
    for levels, name in [(Levels(0, 1), "shop"), (Levels(1, 2), "day")]:
        projected = total.project(levels)
        found = {
            key: row[:3].tolist()
            for (key,), row in zip(projected.keys, projected.counts, strict=True)
        }
        assert found == pd.crosstab(frame[name], frame["x"]).T.to_dict("list")
