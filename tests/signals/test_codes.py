"""Dozens of whole numbers get deciles, and are still watched one by one."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pdsurprise

STATUSES = [200, 201, 204, 301, 302, 304, 400, 401, 403, 404, 409, 410, 422, 429, 500, 502, 503]
STATUSES += [504, 505, 507, 508, 510, 511, 520, 521]


def failed(report):
    return set(report.signals.query("not passed")["signal"])


@pytest.mark.parametrize("oldest", [35, 69, 70])
def test_ages_have_the_textbook_decile_psi(rng, oldest):
    reference, batch = (pd.Series(rng.integers(20, oldest + 1, n)) for n in (5000, 400))
    edges = np.quantile(reference, np.arange(1, 10) / 10, method="inverted_cdf")
    p, q = (np.bincount(edges.searchsorted(x), minlength=10) / len(x) for x in (batch, reference))
    expected = np.sum((p - q) * np.log(p / q))
    assert batch.surprise.psi(reference) == pytest.approx(expected)
    assert batch.surprise.psi(reference.value_counts().to_dict()) == pytest.approx(expected)


def test_clean_ages_pass_a_threshold_of_a_tenth(rng):
    usual = pd.Series(rng.integers(20, 70, 5000)).surprise.profile()
    batches = [pd.Series(rng.integers(20, 70, 400)) for _ in range(50)]
    assert all(batch.surprise.compare(usual, threshold=0.1).passed for batch in batches)


def test_a_few_hundred_ages_meet_a_distribution_in_deciles_too(rng):
    ages = pd.Series(rng.integers(20, 70, 400))
    p = np.bincount((ages - 20) // 5) / len(ages)
    expected = np.sum((p - 0.1) * np.log(p / 0.1))
    assert ages.surprise.psi(stats.randint(20, 70)) == pytest.approx(expected)
    assert ages.surprise.psi(stats.randint(20, 70), bins="values") > 3 * expected


def test_everybody_may_be_a_year_older(rng):
    ages = pd.Series(rng.integers(20, 70, 5000))
    assert (ages + 1).surprise.compare(ages).passed


@pytest.fixture(params=["rows", "a saved profile", "segments", "a history"])
def usual(request, rng):
    rows = pd.DataFrame({"status": rng.choice(STATUSES, 28_000), "day": np.arange(28).repeat(1000)})
    rows["host"] = rng.choice(["a", "b"], len(rows))
    if request.param == "rows":
        return rows[["status"]]
    options = {"segments": {"by": "host"}, "a history": {"over": "day"}}.get(request.param, {})
    return pdsurprise.Profile.from_dict(rows.surprise.profile(["status"], **options).to_dict())


@pytest.fixture
def today(rng):
    return pd.DataFrame(
        {"status": rng.choice(STATUSES, 1000), "host": rng.choice(["a", "b"], 1000)}
    )


def test_a_new_code_between_two_others_fails(usual, today):
    assert today.surprise.compare(usual).passed
    today.loc[:39, "status"] = 402
    report = today.surprise.compare(usual)
    assert "value" in failed(report)
    assert "% of values are 402" in str(report)


def test_a_code_that_becomes_its_neighbour_fails(usual, today):
    report = today.replace({"status": {409: 410}}).surprise.compare(usual)
    assert "value" in failed(report)
    assert "no values are 409" in str(report)


def test_the_first_codes_are_watched_by_the_psi_over_them_all(rng):
    usual = pd.Series(rng.integers(1, 41, 20_000))
    batch = pd.Series(rng.integers(1, 41, 20_000)).replace({1: 2, 40: 39})
    report = batch.surprise.compare(usual)
    assert report.table["psi"].item() < 0.01
    assert failed(report) == {"codes"}


def test_the_long_tail_of_a_count_may_fill_its_gaps(rng):
    nights = pd.Series([*rng.integers(1, 15, 5000), 16, 21, 28, 56])
    with_a_tour = pd.Series([*rng.integers(1, 15, 290), *[18] * 8])
    assert with_a_tour.surprise.compare(nights).passed


@pytest.mark.parametrize("over", [None, "day"])
def test_codes_are_watched_in_each_segment(rng, over):
    def rows(size):
        return pd.DataFrame({"x": rng.integers(1, 41, size), "g": rng.choice(list("abc"), size)})

    usual = rows(28_000).assign(day=np.arange(28).repeat(1000))
    usual = usual.surprise.profile(["x"], by="g", over=over)
    today = rows(1000)
    assert today.surprise.compare(usual).passed
    even_in_a = (today["g"] == "a") & (today["x"] % 2 == 0)
    report = today.assign(x=today["x"] - even_in_a).surprise.compare(usual)
    assert list(report.table.query("not passed").index) == [("a", "x")]


def test_batches_that_each_hold_a_few_of_the_codes_may_bring_any(rng):
    """Each month's survey takes two days, and the rows say which."""
    firsts = rng.integers(1, 60, 70) // 2 + 1
    months = [pd.DataFrame({"day": [day, day + 1] * 60, "n": at}) for at, day in enumerate(firsts)]
    for at in range(28, 70):
        usual = pd.concat(months[at - 28 : at]).surprise.profile(over="n")
        assert "value" not in failed(months[at].surprise.compare(usual))


def test_one_batch_with_codes_of_its_own_does_not_excuse_the_next_new_one(rng, today):
    rows = pd.DataFrame({"status": rng.choice(STATUSES, 28_000), "day": np.arange(28).repeat(1000)})
    rows.loc[:24, "status"] = [413, 414, 415, 417, 418] * 5
    today.loc[:39, "status"] = 402
    assert "value" in failed(today[["status"]].surprise.compare(rows.surprise.profile(over="day")))


def test_a_code_that_becomes_the_next_number_fails(usual, today):
    report = today.replace({"status": {404: 405}}).surprise.compare(usual)
    assert "value" in failed(report)


def test_a_code_that_came_only_lately_is_missed_too(rng):
    def statuses(day):
        return pd.DataFrame({"status": rng.choice(STATUSES, 4000), "day": day})

    days = [statuses(day) if day >= 18 else statuses(day).replace(401, 400) for day in range(28)]
    usual = pd.concat(days).surprise.profile(over="day")
    assert "no values are 401" in str(statuses(28).replace(401, 400).surprise.compare(usual))
