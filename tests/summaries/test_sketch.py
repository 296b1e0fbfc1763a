"""A sketch holds each value in its bucket, and a stored summary gives no value away."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdsurprise._summaries.numbers import NumberSummary
from pdsurprise._summaries.sketching import in_order
from pdsurprise._values.column import Numbers

FLOATS = st.lists(st.floats(allow_nan=False), min_size=1, max_size=400).map(np.array)


def summary(values):
    return NumberSummary.of(*in_order(Numbers("number", np.asarray(values)), None))


def require_rows_in_their_buckets(sketch, values):
    """Counted by plain comparisons."""
    exact = sketch.take(sketch.shifts == 0)
    assert exact.counts.tolist() == [np.count_nonzero(values == x) for x in exact.highs]
    rest, buckets = np.sort(values[~np.isin(values, exact.highs)]), sketch.take(sketch.shifts > 0)
    rows = rest.searchsorted(buckets.highs, "right") - rest.searchsorted(buckets.lows, "right")
    assert buckets.counts.tolist() == rows.tolist()
    assert sketch.counts.sum() == len(values)


@given(FLOATS)
def test_each_value_lies_in_its_bucket(values):
    stored = summary(values).for_storage().sketch
    assert np.count_nonzero(stored.shifts) <= 256
    require_rows_in_their_buckets(stored, values)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.normal(size=n),
        lambda rng, n: rng.standard_cauchy(n).round(3),
        lambda rng, n: (
            rng.choice([0, np.inf, -np.inf, 1], n, p=[0.3, 0.01, 1e-4, 0.6899]) * rng.random(n)
        ),
        lambda rng, n: 44.9 + rng.random(n) / 10,
    ],
)
def test_so_it_does_in_a_long_column(rng, draw):
    values = draw(rng, 60_000)
    found = summary(values)
    assert (found.least, found.greatest) == (values.min(), values.max())
    assert found.sums[0] == pytest.approx(values[np.isfinite(values)].sum())
    require_rows_in_their_buckets(found.for_storage().sketch, values)
    assert 128 <= np.count_nonzero(found.for_storage().sketch.shifts) <= 256


def test_what_is_counted_beside_the_sketch():
    found = summary([-20, 0, 1.5, 7, 30, 30, np.nan]).for_storage()
    assert (found.fractions, found.tens, found.at_greatest) == (1, 4, 2)
    assert found.sums.tolist() == [48.5]


@pytest.mark.parametrize(("rows", "segment_rows"), [(1, 1), (7, 7), (1000, 60), (1000, 1)])
def test_a_history_holds_no_phone_number(rng, rows, segment_rows):
    phones = rng.integers(2 * 10**9, 10**10, 8 * rows)
    days = pd.DataFrame({"phone": phones, "day": np.arange(8).repeat(rows)})
    days["shop"] = days.index % rows // segment_rows
    usual = days.surprise.profile(over="day", by="shop")
    text = json.dumps(usual.to_dict())
    assert not any(str(phone) in text for phone in phones)
    names = " ".join(days[:rows].surprise.compare(usual).bins().index.get_level_values("bin"))
    assert not any(str(phone) in names for phone in phones[rows:])


def test_a_label_is_in_clear_from_twenty_rows_in_one_batch():
    labels = ["common"] * 20 + ["rare"] * 19
    usual = pd.DataFrame({"day": np.arange(8).repeat(39), "x": labels * 8}).surprise.profile(
        over="day"
    )
    text = json.dumps(usual.to_dict())
    assert ("common" in text, "rare" in text) == (True, False)
    assert list(pd.DataFrame({"x": labels}).surprise.compare(usual).bins().index) == [
        "common",
        "rare",
    ]
