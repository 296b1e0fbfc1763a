import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import jensenshannon
from support import COLUMNS, HISTORY, LOGISTIC, PAIRS, SVM, rows, shares

import pdsurprise


@pytest.mark.parametrize("observed_form", [shares, dict, rows])
@pytest.mark.parametrize("form", [shares, dict, rows])
@pytest.mark.parametrize(
    ("model", "kl", "reverse", "psi", "js"),
    [
        (LOGISTIC, 0.0775591790, 0.0529183450, 0.1304775239, 0.0153086148),
        (SVM, 1.0283908334, 1.2217934688, 2.2501843023, 0.2489211623),
    ],
)
def test_tables_and_samples_give_the_same_values(observed_form, form, model, kl, reverse, psi, js):
    table = pdsurprise.compare(observed_form(HISTORY), form(model)).table
    assert table[["kl", "psi", "js"]].iloc[0].tolist() == pytest.approx([kl, psi, js], abs=1e-9)
    history = rows(HISTORY).surprise
    assert history.kl(form(model)) == pytest.approx(kl, abs=1e-9)
    assert history.kl(form(model), base=2) == pytest.approx(kl / math.log(2), abs=1e-9)
    assert history.js(form(model), base=10) == pytest.approx(js / math.log(10), abs=1e-9)
    assert rows(model).surprise.kl(form(HISTORY)) == pytest.approx(reverse, abs=1e-9)


@pytest.mark.parametrize(
    ("reference", "observed", "psi"),
    [
        *(
            ({cast(0): 920, cast(1): 80}, {cast(0): 400, cast(1): 600}, 1.480862)
            for cast in (int, float, bool, str)
        ),
        (dict.fromkeys(range(1, 1001), 1), dict.fromkeys(range(51, 1051), 1), 0.054931),
        ({"a": 50, "b": 50}, {"a": 40, "b": 40, "c": 20}, 0.763960),
        ({"a": 40, "b": 40, "c": 20}, {"a": 50, "b": 50}, 0.763960),
        ({"a": 50, "b": 50}, {"a": 35, "b": 35, None: 30}, 1.314834),
        ({"a": 999_990, "b": 10}, {"a": 50}, 0),
        ({1: 100}, {2: 3}, 6.764959),
    ],
)
def test_psi_worked_by_hand(reference, observed, psi):
    assert rows(observed).surprise.psi(rows(reference)) == pytest.approx(psi, abs=1e-6)
    assert pdsurprise.compare(observed, reference).table["psi"].item() == pytest.approx(
        psi, abs=1e-6
    )


def test_kl_fills_only_the_reference_and_rescales_it():
    kl = rows({"a": 80, "c": 20}).surprise.kl({"a": 50, "b": 50})
    assert kl == pytest.approx(stats.entropy([80, 0, 20], [50, 50, 0.5]))


def test_a_reference_with_labels_seen_once_has_its_rare_ones_tested_with_the_unseen():
    reference, observed = {"a": 93, "b": 4, "c": 2, "d": 1}, {"a": 80, "b": 1, "z": 19}
    report = pdsurprise.compare(observed, reference)
    assert report.bins().loc["unseen labels", "reference_share"] == 0.005
    expected = stats.chi2_contingency([[80, 20], [93, 7]], False, "log-likelihood").pvalue
    assert report.table["p_value"].item() == pytest.approx(expected)


def test_a_lone_row_is_left_out_of_the_test():
    report = pdsurprise.compare({"a": 30, "b": 10, "c": 1}, {"a": 50, "b": 50})
    expected = stats.chi2_contingency([[30, 10], [50, 50]], False, "log-likelihood").pvalue
    assert report.table["p_value"].item() == pytest.approx(expected)


def test_exact_probabilities_get_the_one_sample_test_and_no_filling():
    expected = stats.power_divergence([5, 85, 10], [1, 95, 4], lambda_="log-likelihood").pvalue
    for sides in [(HISTORY, shares(LOGISTIC)), (shares(LOGISTIC), HISTORY)]:
        assert pdsurprise.compare(*sides).table["p_value"].item() == pytest.approx(expected)
    assert pd.Series([1, 1.5, 2]).surprise.kl({1: 0.5, 2: 0.5}) == math.inf


@given(st.lists(st.tuples(st.integers(2, 60), st.integers(2, 60)), min_size=2, max_size=9))
def test_scores_agree_with_scipy_when_nothing_is_filled(counts):
    p, q = zip(*counts, strict=True)
    forward, backward = stats.entropy(p, q), stats.entropy(q, p)
    chance = stats.chi2_contingency([p, q], False, "log-likelihood").pvalue
    for cast, bins in [(str, None), (float, [k + 0.5 for k in range(len(p))]), (int, "values")]:
        observed, reference = (rows({cast(k): n for k, n in enumerate(side)}) for side in (p, q))
        row = observed.surprise.compare(reference, bins=bins).table.iloc[0]
        assert row["kl"] == pytest.approx(forward, abs=1e-12)
        assert row["psi"] == pytest.approx(forward + backward, abs=1e-12)
        assert row["psi"] == pytest.approx(row["kl"] + reference.surprise.kl(observed, bins=bins))
        assert row["js"] == pytest.approx(jensenshannon(p, q) ** 2, abs=1e-12)
        assert row["p_value"] == pytest.approx(chance, abs=1e-6)


@given(PAIRS, st.sampled_from([None, 1, 3, 200, "values"]))
def test_every_row_is_counted_once_and_the_terms_sum_to_the_score(pair, bins):
    observed, reference = (side.to_frame() for side in pair)
    report = observed.surprise.compare(reference, "x", bins=bins)
    table, row = report.bins("x"), report.table.iloc[0]
    assert table["observed_count"].sum() == len(observed)
    assert table["reference_count"].sum() == len(reference)
    assert (table >= 0).all(axis=None)
    assert table.index.is_unique
    p, q = table["observed_share"], table["reference_share"]
    assert table["psi"].tolist() == pytest.approx(((p - q) * np.log(p / q)).tolist())
    assert table["psi"].sum() == pytest.approx(row["psi"])
    assert min(row["psi"], row["kl"], row["js"]) >= 0
    assert 0 <= row["p_value"] <= 1
    assert max(map(len, str(report).splitlines())) <= 100


@given(COLUMNS, st.sampled_from([None, 4, "values"]))
def test_shuffled_data_scores_exactly_zero(column, bins):
    shuffled = column.sample(frac=1, random_state=0).set_axis([7] * len(column))
    row = shuffled.surprise.compare(column, bins=bins, threshold=0).table.iloc[0]
    assert row[["psi", "kl", "js", "passed"]].tolist() == [0, 0, 0, True]


def test_the_least_share_has_a_finite_js():
    table = pdsurprise.compare({"a": 1.0, "b": 5e-324}, {"a": 1.0}).table
    assert table["js"].item() == pytest.approx(0)
