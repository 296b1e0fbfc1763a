"""A sketch holds each value in its bucket, and a stored summary gives no value away."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdsurprise._summaries import sketching
from pdsurprise._summaries.numbers import NumberSummary
from pdsurprise._summaries.sketching import in_order
from pdsurprise._values.column import Numbers

FLOATS = st.lists(st.floats(allow_nan=False), min_size=1, max_size=400).map(np.array)


def summary(values):
    return NumberSummary.of(*in_order(Numbers("number", np.asarray(values)), None))


def least(found):
    return found.sketch.highs[found.sketch.shifts == 0].min()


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
    assert (least(found), found.greatest) == (values.min(), values.max())
    assert found.sums[0] == pytest.approx(values[np.isfinite(values)].sum())
    require_rows_in_their_buckets(found.for_storage().sketch, values)
    assert 128 <= np.count_nonzero(found.for_storage().sketch.shifts) <= 256


def with_some(values, rng, share, value):
    return np.where(rng.random(len(values)) < share, value, values)


LONG_COLUMNS = {
    "around zero": lambda rng, n: rng.normal(size=n),
    "negative": lambda rng, n: -rng.lognormal(size=n),
    "latitudes": lambda rng, n: 44.9 + rng.random(n) / 10,
    "latitudes and a far code": lambda rng, n: with_some(44.9 + rng.random(n), rng, 0.01, -999),
    "both zeros": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.8),
    "a common value": lambda rng, n: with_some(rng.normal(size=n), rng, 0.02, 0.5),
    "a cap": lambda rng, n: rng.normal(size=n).clip(max=3.7),
    "whole": lambda rng, n: rng.integers(-(10**6), 10**6, n).astype(float),
    "nulls": lambda rng, n: with_some(rng.normal(size=n), rng, 0.2, np.nan),
    "infinities": lambda rng, n: with_some(rng.normal(size=n), rng, 1e-4, -np.inf),
    "every size": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-320, 307, n),
    "many prices": lambda rng, n: with_some(rng.random(n), rng, 0.3, rng.integers(0, 30, n) / 30),
}


@pytest.mark.parametrize("draw", LONG_COLUMNS.values(), ids=LONG_COLUMNS)
def test_a_column_that_is_too_long_to_sort_is_stored_as_its_pieces_are(rng, draw):
    values = draw(rng, 140_000)
    present = values[~np.isnan(values)]
    found = summary(values)
    assert (least(found), found.greatest) == (present.min(), present.max())
    assert found.at_greatest == np.count_nonzero(present == present.max())
    require_rows_in_their_buckets(found.sketch, present)

    first, *others = map(summary, np.array_split(values, 4))
    whole, in_pieces = found.for_storage(), sum(others, first).for_storage()
    assert whole.sketch.tops.tolist() == in_pieces.sketch.tops.tolist()
    assert whole.sketch.counts.tolist() == in_pieces.sketch.counts.tolist()
    assert whole.commonest_hidden == in_pieces.commonest_hidden
    np.testing.assert_array_equal(whole.sums, in_pieces.sums)


@pytest.mark.parametrize("name", ["around zero", "negative", "latitudes", "both zeros", "nulls"])
def test_such_a_column_is_not_sorted_and_has_the_same_buckets_in_any_order(rng, monkeypatch, name):
    monkeypatch.delattr(sketching, "_by_sorting")
    values = LONG_COLUMNS[name](rng, 200_000)
    first, second = summary(values).sketch, summary(rng.permutation(values)).sketch
    assert first.tops.tolist() == second.tops.tolist()
    assert np.count_nonzero(first.shifts) <= 4096


def test_a_sum_that_lies_halfway_is_rounded_alike_whatever_its_error():
    values = np.arange(1.0, 101)  # whose sum, 5,050, is stored in steps of 2**-19
    exact = summary(values)
    halfway = 5050 + 2.0**-20
    sums = [
        replace(exact, sums=np.array([halfway + error])).for_storage().sums
        for error in (-1e-12, 1e-12)
    ]
    assert [each.tolist() for each in sums] == [[5050], [5050]]


def test_a_null_is_no_repeated_value_among_many():
    ids = pd.Series([10**30 + at if at % 5 else None for at in range(12_000)], dtype=object)
    batch = pd.DataFrame({"id": ids, "day": 1}).surprise.profile(over="day").to_dict()
    assert '"repeats": [1, 0, 9599]' in json.dumps(batch)  # as floats, its 9,600 are one value


def test_a_common_value_is_found_though_it_is_only_in_odd_rows(rng):
    values = rng.normal(size=2**18)  # of which every 16th is sampled
    values[1::64] = 0.123456
    sketch = summary(values).for_storage().sketch
    assert sketch.counts[(sketch.highs == 0.123456) & (sketch.shifts == 0)].tolist() == [4096]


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
