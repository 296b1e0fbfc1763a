import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import COLUMNS, psi_by_hand, zoo

import pdsurprise  # noqa: F401 - registers the accessor


def from_table(table):
    """Rows with a label and a class, as often as the table says."""
    cells = [
        (f"x{i}", j) for i, row in enumerate(table) for j, n in enumerate(row) for _ in range(n)
    ]
    return pd.DataFrame(cells, columns=["x", "y"])


def mutual_information(table):
    table = np.asarray(table)
    margins = stats.entropy(table.sum(axis=0)) + stats.entropy(table.sum(axis=1))
    return margins - stats.entropy(table.ravel())


def users(size=2000, seed=0):
    rng = np.random.default_rng(seed)
    churned = rng.random(size) < 0.3
    return pd.DataFrame(
        {
            "noise": rng.normal(size=size),
            "id": [f"user-{k}" for k in rng.permutation(size)],
            "plan": np.where(rng.random(size) < 0.2 + 0.2 * churned, "basic", "full"),
            "calls": rng.poisson(2 + 3 * churned),
            "churned": churned,
        }
    )


def test_a_large_table_by_hand():
    table = [[3000, 1000], [2000, 2000], [500, 1500]]
    row = from_table(table).surprise.information("y").loc["x"]
    by_chance = (3 - 1) * (2 - 1) / (2 * 10_000)
    assert row["information"] == pytest.approx(mutual_information(table) - by_chance)
    assert row["share"] == pytest.approx(row["information"] / stats.entropy([5500, 4500]))
    assert row["iv"] == pytest.approx(psi_by_hand(*(np.array(table) / [5500, 4500]).T))


def test_the_p_value_is_the_g_tests():
    table = [[300, 330], [200, 170], [100, 110]]
    expected = stats.chi2_contingency(table, lambda_="log-likelihood").pvalue
    assert from_table(table).surprise.information("y")["p_value"].item() == pytest.approx(expected)


def test_chance_in_a_small_table_is_the_mean_over_every_shuffle():
    table = [[5, 0], [1, 3], [0, 2]]
    labels = from_table(table)["x"]
    shuffles = [
        mutual_information(pd.crosstab(labels, labels.index.isin(chosen)))
        for chosen in combinations(range(11), 5)
    ]
    found = from_table(table).surprise.information("y", base=2)["information"].item()
    assert found == pytest.approx((mutual_information(table) - np.mean(shuffles)) / math.log(2))


def test_the_most_telling_comes_first_and_noise_and_ids_tell_nothing():
    found = users().surprise.information("churned")
    assert list(found.columns) == ["information", "share", "iv", "p_value", "message"]
    assert list(found.index[:2]) == ["calls", "plan"]
    assert (found.loc[["noise", "id"], "information"] < 0.003).all()
    assert found.loc["calls", "message"] == "median 2 where False, 5 where True"
    assert found.loc["id", "message"] == "no label has 5 rows, as with IDs"
    assert found.loc["noise", "message"].endswith("(could be chance)")


def test_iv_is_the_psi_between_the_classes():
    rows = users()
    bins = {"calls": [1, 3, 5]}
    psi = rows[rows["churned"]].surprise.psi(rows[~rows["churned"]], ["calls", "plan"], bins=bins)
    found = rows.surprise.information("churned", ["calls", "plan"], bins=bins)
    assert found["iv"].tolist() == pytest.approx(psi.tolist())


def test_hundreds_of_labels_each_count():
    codes = np.arange(30_000) % 300
    rows = pd.DataFrame({"postcode": codes.astype(str), "north": codes % 2 == 0})
    assert rows.surprise.information("north")["share"].item() > 0.99


@pytest.mark.parametrize("rate", [0.03, 0.5])
@pytest.mark.parametrize("weighted", [False, True])
def test_noise_with_hundreds_of_labels_is_seldom_significant(rate, weighted):
    """The weights are those of a sample that kept more of one class."""
    rng = np.random.default_rng(0)
    target = rng.random(3000) < rate
    rows = pd.DataFrame(rng.integers(0, 300, (3000, 100)).astype(str))
    weights = np.where(target, 10.0, 1.0) if weighted else None
    found = rows.surprise.information(target, weights=weights)
    assert (found["p_value"] < 0.05).mean() <= 0.12
    assert found["share"].mean() < 0.05


@pytest.mark.parametrize("dropped", [1, 3, 10, 100])
def test_a_few_rows_dropped_at_random_show_no_bias(dropped):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.zipf(1.2, (5000, 200)) % 2000)
    found = rows.surprise.information(rows.index >= dropped, bins="values")
    assert (found["p_value"] < 0.001).sum() <= 1


def test_thirty_rows_dropped_from_one_of_many_labels_do():
    stores = pd.Series(np.arange(9000) % 300).astype(str)
    assert stores.surprise.information(stores != "7")["p_value"].item() < 1e-6


def test_a_link_among_many_labels_survives_uneven_weights():
    rows = pd.DataFrame({"town": (np.arange(1500) % 100).astype(str), "y": np.arange(1500) % 2})
    weights = np.random.default_rng(0).lognormal(0, 0.5, 1500)
    found = rows.surprise.information("y", weights=weights).loc["town"]
    assert found["share"] > 0.9
    assert found["p_value"] < 1e-6


@pytest.mark.parametrize(("sign", "message"), [(1, "where y is > 0"), (-1, "where y is < 0")])
def test_a_target_that_is_nearly_always_zero_has_two_classes(sign, message):
    x = np.arange(2000)
    found = pd.DataFrame({"x": x, "y": sign * x * (x >= 1980)}).surprise.information("y").loc["x"]
    assert found["iv"] > 1
    assert f"100% {message}" in found["message"]


def test_of_several_groups_it_names_the_extremes_and_not_the_largest():
    means = np.repeat([10, 20, 30, 40], [200, 5000, 5000, 200])
    rows = pd.DataFrame({"x": means + np.tile([-1, 0, 0, 1], 2600), "y": means.astype(str)})
    message = rows.surprise.information("y")["message"].item()
    assert message == "median 10 where '10', 40 where '40'"


def test_weights_that_follow_the_target_keep_the_test_calibrated():
    rng = np.random.default_rng(0)
    target = rng.random(4000) < 0.2
    rows = pd.DataFrame(rng.normal(size=(4000, 200))).assign(w=np.where(target, 10.0, 1.0))
    p_values = rows.surprise.information(target, weights="w")["p_value"]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_a_step_that_drops_rows_shows_its_bias():
    before = from_table([[45, 750], [55, 250]]).replace({"x": {"x0": "good", "x1": "bad"}})
    after = before[before["y"] == 1]
    found = before.surprise.information(before.index.isin(after.index), "x")
    assert found["message"].item() == "'bad': 55% where False, 25% where True"


def test_a_target_in_any_form_gives_the_same():
    rows = users().set_axis(np.arange(2000) * 3)
    expected = rows.surprise.information("churned")
    target = rows["churned"]
    others = rows.drop(columns="churned")
    for data, given_as in [
        (rows, target),
        (rows, target[::-1]),
        (others, target.to_numpy()),
        (others, target.tolist()),
        (others, target.astype("boolean").array),
        (rows.set_index("churned"), "churned"),
    ]:
        pd.testing.assert_frame_equal(data.surprise.information(given_as), expected)
    pd.testing.assert_frame_equal(rows["calls"].surprise.information(target), expected[:1])


def test_a_mask_made_from_a_column_does_not_hide_that_column():
    rows = users()
    assert rows.surprise.information(rows["calls"] > 3).index[0] == "calls"


def test_rows_without_a_target_are_left_out():
    rows = users()
    rows["churned"] = rows["churned"].astype("boolean").mask(rows["calls"] == 2)
    pd.testing.assert_frame_equal(
        rows.surprise.information("churned"), rows.dropna().surprise.information("churned")
    )


def test_counts_give_what_their_rows_would_and_equal_weights_change_nothing():
    rows = users()[["plan", "calls", "churned"]]
    expected = rows.surprise.information("churned")
    table = rows.value_counts().reset_index(name="n")
    unseen = table[:1].assign(plan="never sold", n=0)
    for found in (
        pd.concat([unseen, table]).surprise.information("churned", counts="n"),
        rows.assign(w=0.25).surprise.information("churned", weights="w"),
    ):
        pd.testing.assert_frame_equal(found, expected)


def test_a_target_of_numbers_is_binned_and_has_no_iv():
    rows = pd.DataFrame({"price": np.arange(1, 1001), "size": np.arange(1, 1001) // 2})
    found = rows.surprise.information("price").loc["size"]
    assert found["information"] == pytest.approx(math.log(10), abs=0.1)
    assert math.isnan(found["iv"])
    assert found["message"] == "median 25 where price is <= 100, 475 where price is > 900"
    halves = rows.surprise.information("price", bins={"price": [500]}).loc["size"]
    assert halves["message"] == "median 125 where price is <= 500, 375 where price is > 500"


def test_a_class_of_two_rows_is_still_a_class():
    rows = pd.DataFrame({"x": [True] * 2 + [False] * 6, "y": [1, 1, 0, 0, 0, 0, 0, 0]})
    message = rows.surprise.information("y")["message"].item()
    assert message.startswith("True: 0% where y is 0, 100% where y is 1")


LATE = np.arange(1000) >= 500
SPREAD = np.tile(np.linspace(-1, 1, 500), 2) * np.where(LATE, 5, 1)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (
            np.where(np.arange(1000) >= 700, np.nan, SPREAD),
            "missing: 0% where False, 60% where True",
        ),
        (np.arange(1000) // 700, "exactly 1: 0% where False, 60% where True"),
        (1e6 + np.arange(1000) / 2500, "median 1000000.1 where False, 1000000.3 where True"),
        (
            pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(1000) // 100, "D"),
            "median 2024-01-03 where False, 2024-01-08 where True",
        ),
        (SPREAD, "> 2.996: 0% where False, 20% where True"),
        (["a"] * 1000, "'a' in every row"),
        ([None] * 1000, "missing in every row"),
    ],
)
def test_the_message_tells_what_differs_most(values, message):
    assert pd.Series(values).surprise.information(LATE)["message"].item() == message


@pytest.mark.parametrize(
    ("target", "error", "words"),
    [
        ("churnd", KeyError, "Did you mean 'churned'"),
        (np.ones(3, bool), ValueError, "target has 3 values, and the data 2,000 rows"),
        (pd.Series([True, False]), ValueError, "its index must hold the label of each row"),
        (np.ones(2000, bool), ValueError, "they are all in one: True"),
        ("id", ValueError, "No value of the target has 5 rows"),
        (np.full(2000, np.nan), ValueError, "no values"),
        (np.ones((2000, 2)), ValueError, "one value for each row"),
        (users(), TypeError, "target must be a column's name"),
        (None, TypeError, "target must be a column's name"),
    ],
)
def test_a_bad_target_is_refused(target, error, words):
    with pytest.raises(error, match=words):
        users().surprise.information(target)


def test_every_kind_of_column_can_tell_and_be_told():
    rows = zoo(np.random.default_rng(0), 400)
    before = rows.copy()
    for name in rows.columns[rows.astype(str).nunique() > 1]:
        if name not in ("uuid", "id"):
            assert rows.surprise.information(name)["share"].between(0, 1).all()
    pd.testing.assert_frame_equal(rows, before)


@given(COLUMNS, st.randoms())
def test_the_order_of_the_rows_does_not_matter(column, random):
    column = pd.concat([column, column], ignore_index=True)
    target = pd.Series([False, True, *(random.random() < 0.5 for _ in column[2:])])
    found = column.surprise.information(target)
    assert 0 <= found["share"].item() <= 1
    assert 0 <= found["p_value"].item() <= 1
    pd.testing.assert_frame_equal(column[::-1].surprise.information(target), found)


def test_polars_gives_what_pandas_does():
    pl = pytest.importorskip("polars")
    pytest.importorskip("pdsurprise.polars")
    rows = pl.from_pandas(users())
    expected = users().surprise.information("churned")
    pd.testing.assert_frame_equal(rows.lazy().surprise.information("churned"), expected)
    pd.testing.assert_frame_equal(rows.surprise.information(rows["churned"]), expected)
