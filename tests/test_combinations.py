"""Options that each work must work together, on every kind of reference and of bad batch."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import pdsurprise

DAILY = pd.Grouper(key="date", freq="D")
BINS = [
    None,
    3,
    {"x": [0]},
    {"x": [pd.Interval(0, 1), -1]},
    {"size": [{"S", "M"}]},
    {"x": "values"},
]
BATCHES = {
    "clean": lambda rows: rows,
    "empty": lambda rows: rows[:0],
    "one row": lambda rows: rows[:1],
    "nulls": lambda rows: rows.assign(x=np.nan, size=None),
    "infinite": lambda rows: rows.assign(x=np.inf),
    "a new shop": lambda rows: rows.assign(shop="east"),
    "no dates": lambda rows: rows.assign(date=pd.NaT),
}


def days(first, number):
    rng, rows = np.random.default_rng(first), 40 * number
    return pd.DataFrame(
        {
            "date": pd.Timestamp("2024") + pd.to_timedelta(first + np.arange(rows) // 40, "D"),
            "x": rng.normal(size=rows),
            "size": rng.choice(["S", "M", "L"], rows),
            "flag": rng.random(rows) < 0.3,
            "shop": rng.choice(["north", "south", None], rows),
        }
    )


@settings(max_examples=settings().max_examples // 2)
@given(
    st.sampled_from(list(BATCHES)),
    st.sampled_from([None, "date"]),
    st.sampled_from([None, "shop", ["shop", "flag"]]),
    st.sampled_from(BINS),
    st.sampled_from([None, "date", DAILY]),
    st.sampled_from([None, 0, math.inf]),
)
@example("empty", "date", None, None, DAILY, None)
@example("a new shop", None, ["shop", "flag"], None, None, None)
@example("clean", "date", "shop", BINS[4], "date", 0)
def test_every_report_can_be_shown_and_is_that_of_its_chunks(
    batch, history, by, bins, over, threshold
):
    profile = days(0, 8).surprise.profile(over=history, by=by, bins=bins)
    loaded = pdsurprise.Profile.from_dict(profile.to_dict())
    rows = BATCHES[batch](days(9, 2))
    report = rows.surprise.compare(profile, over=over, threshold=threshold)
    chunked = pdsurprise.compare([rows[:7], rows[7:]], loaded, over=over, threshold=threshold)

    pd.testing.assert_frame_equal(chunked.table, report.table)
    pd.testing.assert_frame_equal(chunked.bins(), report.bins())
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["passed"] == report.passed
    headline = str(report).splitlines()[0]
    assert headline.startswith("No drift" if report.passed else "Drift")
    assert headline in report._repr_html_()
    if batch == "empty" or (batch in ("nulls", "infinite") and threshold is None):
        with pytest.raises(pdsurprise.DriftError):
            rows.surprise.check(profile, over=over, threshold=threshold)
