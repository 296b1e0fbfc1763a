"""Entropy, cross-entropy, the surprise of rows, and distributions as references."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import HISTORY, LOGISTIC, PAIRS, SVM, WELDON, columns_of, psi_by_hand, rows, shares

import pdsurprise

DISCRETE = [
    columns_of(st.text("abc", max_size=4), object),
    columns_of(st.integers(-200, 200), "Int64"),
]


@pytest.mark.parametrize("form", [shares, dict, rows])
def test_order_sizes(form):
    history = rows(HISTORY).surprise
    assert history.entropy() == pytest.approx(0.5181862131, abs=1e-9)
    assert history.cross_entropy(form(LOGISTIC)) == pytest.approx(0.5957453920, abs=1e-9)
    assert history.cross_entropy(form(SVM), base=2) == pytest.approx(
        1.5465770465 / math.log(2), abs=1e-9
    )


@given(st.one_of(DISCRETE))
def test_discrete_entropy_is_scipys(column):
    expected = stats.entropy(column.value_counts(dropna=False).astype(float), base=2)
    assert column.surprise.entropy(base=2) == pytest.approx(expected, abs=1e-12)
    assert column.surprise.rows(base=2).mean() == pytest.approx(expected, abs=1e-12)


@given(st.one_of([st.tuples(kind, kind) for kind in DISCRETE]))
def test_gibbs_inequality_under_a_reference_that_has_every_value(pair):
    observed, reference = pair[0], pd.concat(pair)
    if reference.notna().any():
        assert observed.surprise.cross_entropy(reference) >= observed.surprise.entropy() - 1e-12


@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(20, 60)), min_size=1, max_size=8),
    st.sampled_from([str, int, lambda k: k + 0.1]),
)
def test_cross_entropy_is_entropy_plus_kl(counts, cast):
    observed, reference = (
        rows({cast(k): pair[side] * 20 for k, pair in enumerate(counts)}) for side in (0, 1)
    )
    if observed.value_counts().sum():
        s = observed.surprise
        assert s.cross_entropy(reference) == pytest.approx(s.entropy() + s.kl(reference), abs=1e-12)


@given(PAIRS)
def test_rows_are_finite_and_their_mean_is_the_cross_entropy(pair):
    observed, reference = (side.to_frame() for side in pair)
    surprise = observed.surprise.rows(reference, "x")
    assert np.isfinite(surprise).all()
    assert np.isfinite(observed.surprise.rows()).all(axis=None)
    assert surprise.mean() == pytest.approx(observed.surprise.cross_entropy(reference, "x"))


def test_continuous_columns_are_on_the_density_scale(rng):
    normal = pd.Series(rng.normal(size=100_000))
    assert normal.surprise.entropy() == pytest.approx(1.419, abs=0.02)
    assert pd.Series(rng.exponential(size=100_000)).surprise.entropy() == pytest.approx(1, abs=0.02)
    shifted = pd.Series(rng.normal(1, size=100_000))
    assert shifted.surprise.cross_entropy(normal) == pytest.approx(1.919, abs=0.05)
    waits = pd.Series(pd.to_timedelta(rng.exponential(60, 100_000), "s"))
    assert waits.surprise.entropy() == pytest.approx(1 + math.log(60), abs=0.02)


def test_nulls_and_common_values_keep_their_probability(rng):
    column = pd.Series([np.nan] * 1000 + [0.0] * 5000 + [*rng.uniform(0, 2, 4000)])
    surprise = column.surprise.rows()
    assert surprise[[0, 1000]].tolist() == pytest.approx([-math.log(0.1), -math.log(0.5)])
    assert surprise[6000:].mean() == pytest.approx(-math.log(0.4 / 2), abs=0.02)


def test_whole_numbers_share_their_cell():
    surprise = pd.Series([1, 2, 5000, 10_000]).surprise.rows(pd.Series(range(1, 10_001)))
    assert surprise.tolist() == pytest.approx([math.log(10_000)] * 4)


def test_with_edges_a_value_is_known_by_its_bin():
    assert pd.Series([0.1, 0.2, 0.3, 7]).surprise.entropy(bins=[1]) == pytest.approx(
        stats.entropy([3, 1])
    )


@pytest.mark.parametrize(
    "reference", [np.linspace(0, 1, 500), np.arange(-500, 2), [0, 1] * 99, [0.5] * 99, [0.5]]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_further_outside_is_more_surprising(reference, sign):
    outside = pd.Series([600, 601, 1e4, 1e12, 1e300, np.inf]) * sign
    assert (np.diff(outside.surprise.rows(pd.Series(reference))) > 0).all()


@pytest.mark.parametrize(
    "counts",
    [
        {"a": 9, "b": 2},
        {"a": 9, **dict.fromkeys("bcd", 1)},
        {f"k{n}": 1 + n for n in range(90)},
        {f"k{n}": 20 + n % 3 for n in range(1200)},
    ],
)
def test_an_unseen_label_is_at_least_as_surprising_as_any_seen(counts):
    surprise = pd.Series([*counts, "new"]).surprise.rows(rows(counts))
    assert surprise.iloc[-1] == surprise.max() < np.inf


def test_rows_of_a_frame_keep_its_index_and_add_up():
    frame = pd.DataFrame({"a": [*"xxyy"], "b": [1, 2, 2, 2]}, index=[5, 5, 0, 9])
    surprise = frame.surprise.rows()
    assert surprise.index.equals(frame.index)
    assert np.exp(-surprise.sum(axis=1)).tolist() == pytest.approx([1 / 8, 3 / 8, 3 / 8, 3 / 8])
    assert frame.head(0).surprise.rows(frame).shape == (0, 2)
    assert frame.head(0).surprise.entropy().isna().all()


@pytest.mark.parametrize(
    "model", [stats.norm(1, 2), stats.Normal(mu=1, sigma=2), 2 * stats.Normal() + 1]
)
def test_a_continuous_distribution(rng, model):
    x = pd.Series(rng.normal(0, 2, 2000))
    assert x.surprise.rows(model).tolist() == pytest.approx(-stats.norm.logpdf(x, 1, 2))
    edges = stats.norm.ppf(np.arange(1, 10) / 10, 1, 2)
    p = np.bincount(edges.searchsorted(x)) / len(x)
    assert x.surprise.psi(model) == pytest.approx(psi_by_hand(p, [0.1] * 10))
    assert x.surprise.kl(model, bins=[1]) == pytest.approx(
        stats.entropy([(x <= 1).mean(), (x > 1).mean()], [1, 1])
    )
    assert (x + 1).surprise.compare(model).passed
    assert not (x + 3).surprise.compare(model).passed


@pytest.mark.parametrize(
    "model",
    [
        stats.binom(12, 1 / 3),
        *([stats.Binomial(n=12, p=1 / 3)] if hasattr(stats, "Binomial") else []),
    ],
)
def test_a_discrete_distribution(model):
    throws = rows(WELDON)
    assert throws.surprise.entropy() == pytest.approx(1.90967564, abs=1e-8)
    assert throws.surprise.kl(model) == pytest.approx(0.00073128, abs=1e-8)
    assert throws.surprise.cross_entropy(model) == pytest.approx(1.90967564 + 0.00073128, abs=2e-8)
    chunks = [throws[:9000], throws[9000:]]
    for observed in (WELDON, chunks):
        assert pdsurprise.compare(observed, model).table["kl"].item() == pytest.approx(
            0.00073128, abs=1e-8
        )
    assert pd.Series([3, 3.5]).surprise.kl(model) == math.inf


def test_coins():
    assert rows({True: 9, False: 1}).surprise.kl(stats.bernoulli(0.5)) == pytest.approx(0.36806421)
    assert rows({1: 5, 0: 5}).surprise.kl(stats.bernoulli(0.9)) == pytest.approx(0.51082562)


@pytest.mark.parametrize(
    "model",
    [
        stats.poisson(4),
        stats.poisson(1000),
        stats.randint(0, 10**6),
        stats.zipf(2),
        stats.vonmises(2),
        stats.expon(),
    ],
)
@pytest.mark.parametrize("size", [10, 40, 400])
def test_a_distributions_own_draws_pass(rng, model, size):
    passed = [
        pd.Series(model.rvs(size, random_state=rng)).surprise.compare(model).passed
        for _ in range(200)
    ]
    assert np.mean(passed) >= 0.98


@pytest.mark.parametrize(
    ("model", "value"),
    [
        (stats.expon(), -1),
        (stats.norm(), np.inf),
        (stats.norm(), np.nan),
        (stats.poisson(500), 500.5),
    ],
)
def test_an_impossible_value_gets_infinity(rng, model, value):
    column = pd.Series([*model.rvs(500, random_state=rng), value])
    assert column.surprise.kl(model) == column.surprise.psi(model) == math.inf
    assert np.isinf(column.surprise.rows(model)).tolist() == [False] * 500 + [True]
    assert not column.surprise.compare(model).passed


def test_what_a_distribution_cannot_describe():
    for call in ("kl", "rows", "check"):
        with pytest.raises(TypeError, match="'size': a distribution describes numbers"):
            getattr(rows(HISTORY, name="size").surprise, call)(stats.norm())
    with pytest.raises(TypeError, match=r"stats\.poisson is a family"):
        pd.Series([1]).surprise.kl(stats.poisson)
    for model in (stats.norm(0, -1), stats.norm([0, 1])):
        with pytest.raises(ValueError, match="parameters must be single numbers"):
            pd.Series([1]).surprise.kl(model)


@pytest.mark.parametrize("model", [stats.lognorm(1), stats.norm(5), stats.poisson(1000)])
def test_a_distribution_has_far_bins_that_a_lone_outlier_does_not_open(rng, model):
    draws = pd.Series(model.rvs(20_000, random_state=rng))
    report = draws.where(draws <= draws.quantile(0.9), draws * 1000).surprise.compare(model)
    assert not report.passed
    assert "(far) <0.1% -> " in str(report)
    assert pd.Series([*draws[:19], 10**6]).surprise.compare(model, bins=10).passed


def test_a_few_sentinels_are_not_chance_under_a_discrete_distribution(rng):
    assert (
        not pd.Series([*rng.poisson(4, 95), *[999] * 5]).surprise.compare(stats.poisson(4)).passed
    )


def test_rounding_to_whole_numbers_is_drift_only_from_a_narrow_distribution(rng):
    rounded = pd.Series(rng.normal(10, 2, 5000).round())
    rounded[:5] = 10.25
    assert rounded.surprise.psi(stats.norm(10, 2)) < 0.01
    assert rounded.surprise.diagnose(stats.norm(10, 2))["family"] < 0.01
    assert not (rounded + 2).surprise.compare(stats.norm(10, 2)).passed
    assert not pd.Series(rng.random(5000).round()).surprise.compare(stats.uniform()).passed
