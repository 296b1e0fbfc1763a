import numpy as np
import pandas as pd
import pytest
from support import COLUMNS_OF_FLIGHTS, rows

import pdsurprise

N = 20_000


def normal(rng, size=N):
    return rng.normal(size=size)


def replaced(rng, values, share, value):
    return pd.Series(values).mask(rng.random(len(values)) < share, value)


def ids(rng, size=N):
    return [f"id-{k:x}" for k in rng.integers(0, 2**60, size)]


def zipf(rng):
    weights = 1 / np.arange(1, 5001)
    return [f"p{k}" for k in rng.choice(5000, N, p=weights / weights.sum())]


def zeros(rng, share):
    return replaced(rng, rng.exponential(size=N), share, 0)


def statuses(rng, errors):
    codes = rng.choice([200, 201, 204, 301, 302, 304, 400, 401, 403, 404, 503], N)
    return replaced(rng, codes, errors, 500)


def stretched(rng):
    values = rng.lognormal(size=N)
    return np.where(values > np.quantile(values, 0.9), values * 1000, values)


def stamps(start):
    return pd.date_range(start, periods=N, freq="min")


# Each gives the reference, then the batch.
DRIFT = {
    "30% null": lambda r: (normal(r), replaced(r, normal(r), 0.3, np.nan)),
    "all null": lambda r: (normal(r), np.full(N, np.nan)),
    "unseen label": lambda r: (
        r.choice([*"abcde"], N),
        replaced(r, r.choice([*"abcde"], N), 0.2, "f"),
    ),
    "another constant": lambda r: ([1] * N, [2] * N),
    "fewer zeros": lambda r: (zeros(r, 0.95), zeros(r, 0.7)),
    "shift and outlier": lambda r: (normal(r), [*normal(r) + 1, 1e12]),
    "infinities": lambda r: (normal(r), replaced(r, normal(r), 0.05, np.inf)),
    "sentinel": lambda r: (normal(r), replaced(r, normal(r), 0.2, -999)),
    "unit error in the tail": lambda r: (r.lognormal(size=N), stretched(r)),
    "codes become UNKNOWN": lambda r: ([f"p{k}" for k in r.integers(0, 5000, N)], ["UNKNOWN"] * N),
    "IDs become empty": lambda r: (ids(r), [""] * N),
    "status 500": lambda r: (statuses(r, 0.001), statuses(r, 0.1)),
    "time stamps turn null": lambda r: (stamps("2024-01-01"), [pd.NaT] * N),
    "far from zero": lambda r: (1e9 + r.random(N), 1e9 + 0.5 + r.random(N)),
    "three rows": lambda r: ([1] * 100, [2] * 3),
    "ten rows": lambda r: (range(10), range(100, 110)),
}
CLEAN = {
    "outlier": lambda r: (normal(r), [*normal(r), 1e12]),
    **{
        f"outlier in {n}": lambda r, n=n: (normal(r), [*normal(r, n - 1), 1e12])
        for n in (10, 20, 50)
    },
    "fresh IDs": lambda r: (ids(r), ids(r)),
    "30 fresh IDs": lambda r: (ids(r, 30), ids(r, 30)),
    "zipf": lambda r: (zipf(r), zipf(r)),
    "all null on both sides": lambda r: ([None] * N, [np.nan] * N),
    "a month later": lambda r: (stamps("2024-01-01"), stamps("2024-02-01")),
}


def report_of(case, rng, **options):
    reference, observed = (pd.DataFrame({"x": side}) for side in case(rng))
    return observed.surprise.compare(reference, **options)


@pytest.mark.parametrize("name", DRIFT)
def test_drift_fails(name, rng):
    assert not report_of(DRIFT[name], rng).passed


@pytest.mark.parametrize("name", CLEAN)
def test_clean_data_passes(name, rng):
    assert report_of(CLEAN[name], rng).passed


def pass_rate(rng, size, shift=0, reference=N, draws=1500):
    fixed = pd.Series(normal(rng, reference)).surprise.profile() if reference == N else None
    return np.mean(
        [
            pdsurprise.compare(
                pd.Series(normal(rng, size) + shift), fixed or pd.Series(normal(rng, reference))
            ).passed
            for _ in range(draws)
        ]
    )


@pytest.mark.parametrize("size", [10, 20, 50, 100, 500])
def test_small_clean_batches_pass(rng, size):
    assert pass_rate(rng, size) >= 0.99


@pytest.mark.parametrize(("size", "shift"), [(50, 1), (10, 5)])
def test_small_drifted_batches_fail(rng, size, shift):
    assert pass_rate(rng, size, shift) <= 0.05


@pytest.mark.parametrize("reference", [5, 10])
def test_a_tiny_reference_raises_few_false_alarms(rng, reference):
    assert pass_rate(rng, N, reference=reference, draws=1000) >= 0.97


def test_an_impossible_value_fails():
    assert not rows({"ok": 10, "bad": 10}).surprise.compare({"ok": 1.0}).passed


def test_an_empty_batch_fails_saying_so():
    reference = pd.DataFrame({"x": [1.0], "y": ["a"]})
    assert reference.head(0).surprise.psi(reference).isna().all()
    with pytest.raises(pdsurprise.DriftError, match=r"columns:\nx and y: no rows$"):
        reference.head(0).surprise.check(reference, threshold=9)
    with pytest.raises(ValueError, match="reference has no rows"):
        reference.surprise.check(reference.head(0))


def test_a_threshold_is_literal_unless_alpha_is_given():
    observed, reference = {"a": 8, "b": 2}, {"a": 50, "b": 50}

    def verdict(**options):
        row = pdsurprise.compare(observed, reference, **options).table.iloc[0]
        return row["passed"], row["note"].partition(" (")[0]

    chance = "above the threshold, but let through as chance"
    assert verdict() == verdict(threshold=0.25, alpha=0.001) == (True, chance)
    assert verdict(threshold=0.25) == (False, "this could be chance")
    said = "20% of values are 'b', where the reference has 50%"
    assert verdict(alpha=0.1) == (False, said)  # p is 0.06
    assert verdict(threshold=0.42) == (True, "")  # PSI is 0.3 log 4 = 0.416


def test_alpha_is_shared_among_the_comparisons():
    observed, reference = (
        pd.DataFrame({"x": rows(side), "y": 1}) for side in ({"a": 8, "b": 2}, {"a": 50, "b": 50})
    )
    assert not observed.surprise.compare(reference, "x", alpha=0.1).passed
    assert observed.surprise.compare(reference, alpha=0.1).passed


def test_thresholds_by_column():
    reference = pd.DataFrame({name: range(1, 1001) for name in "abc"})
    table = (reference + 50).surprise.compare(reference, threshold={"a": 0.05, "b": 0.06}).table
    assert table["passed"].to_dict() == {"a": False, "b": True, "c": True}
    assert table["threshold"].to_dict() == {"a": 0.05, "b": 0.06, "c": 0.25}


def test_july_against_january(flights, january):
    psi = [0.099882, 0.087407, 0.155433, 0.017871, 0.005976, 0.000573, 0.069097, 0.134571]
    july = flights[flights["month"] == 7]
    assert july.surprise.psi(january, [*COLUMNS_OF_FLIGHTS, "tailnum"]).tolist() == pytest.approx(
        psi, abs=1e-6
    )
    assert not july.surprise.compare(january, "month").passed


def test_the_blizzard(flights, january, blizzard):
    assert (
        flights[flights["date"] == "2013-02-05"]
        .surprise.compare(january, COLUMNS_OF_FLIGHTS)
        .passed
    )
    report = blizzard.surprise.compare(january, COLUMNS_OF_FLIGHTS)
    failed = report.table.query("not passed")["psi"].round(3)
    assert list(failed.items()) == [("arr_delay", 2.356), ("dep_delay", 2.087), ("air_time", 1.976)]
    assert "dep_delay: PSI 2.09 > 0.25 (930 rows against 27,004); missing 1.9% -> 50.8%" in str(
        report
    )


def test_damaged_tail_numbers_fail_and_the_message_names_the_damage(january, rng):
    tails = january["tailnum"]
    with pytest.raises(pdsurprise.DriftError, match=r"label 'n\w+' resembles 'N\w+'"):
        tails.str.lower().surprise.check(tails)
    with pytest.raises(pdsurprise.DriftError, match=r"3\d% of values are 'UNKNOWN'"):
        replaced(rng, tails, 0.3, "UNKNOWN").surprise.check(tails)


def test_one_flooding_label_is_not_excused_by_a_tail_of_singletons():
    reference = pd.Series(["ok"] * 60 + [f"z{k}" for k in range(40)])
    report = pd.Series(["ok"] * 60 + ["ERROR"] * 40).surprise.compare(reference)
    assert not report.passed
    assert "'ERROR'" in str(report)


def test_fresh_ids_in_a_mostly_blank_column_pass():
    reference = pd.Series([f"old{k}" for k in range(30)] + [""] * 70)
    assert (
        pd.Series([f"new{k}" for k in range(300)] + [""] * 700).surprise.compare(reference).passed
    )


def test_a_report_says_when_to_leave_ids_out():
    old, new = (pd.Series([f"{age}{k}" for k in range(2000)]) for age in ("old", "new"))
    report = new.repeat(25).surprise.compare(old.repeat(25))
    assert "if these are IDs, leave them out of cols=" in str(report)


def test_rounding_noise_around_whole_values_is_not_drift():
    prices = pd.Series([299_999.99, 449_999.99] * 500)
    assert prices.surprise.psi(prices.astype("float32")) == 0
    angles = pd.Series(np.arange(0, 360, 10).repeat(30))
    assert np.degrees(np.radians(angles)).surprise.psi(angles) == 0
