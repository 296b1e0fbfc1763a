import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import HISTORY, LOGISTIC, SVM, WELDON, rows, shares

from examples.flights import load


def test_baselines_are_the_average_surprise_of_the_naive_models(rng):
    x = pd.Series(rng.gamma(2, size=500))
    expected = {
        "uniform": math.log(x.max() - x.min()),
        "exponential": -stats.expon.logpdf(x, scale=x.mean()).mean(),
        "gaussian": -stats.norm.logpdf(x, *stats.norm.fit(x)).mean(),
    }
    assert pd.concat([x, pd.Series([np.nan])]).surprise.baselines().to_dict() == pytest.approx(
        expected
    )
    assert pd.to_timedelta(x, "s").surprise.baselines().to_dict() == pytest.approx(expected)
    assert list((x - 1).surprise.baselines().index) == ["uniform", "gaussian"]
    counts = rows(WELDON).surprise.baselines()
    assert counts["uniform"] == pytest.approx(math.log(12))
    assert counts["poisson"] == pytest.approx(1.90967564 + 0.03771270, abs=2e-8)


@pytest.mark.parametrize(
    ("counts", "values"), [(HISTORY, 3), ({0: 5, 1: 9}, 2), ({True: 1, False: 3}, 2), ({2.5: 4}, 1)]
)
def test_labels_flags_and_constants_have_only_the_uniform_baseline(counts, values):
    assert rows(counts).surprise.baselines().to_dict() == {
        "uniform": pytest.approx(math.log(values))
    }


def test_closed_form_fits():
    throws = rows(WELDON).surprise
    assert throws.fit(stats.binom, n=12).args == (12, pytest.approx(0.33769862, abs=1e-8))
    assert throws.fit(stats.poisson).mean() == pytest.approx(4.05238349, abs=1e-8)
    x = pd.Series([1, 2, 6, None]).surprise
    assert x.fit(stats.expon).args == (0, 3)
    assert (
        x.fit(stats.Normal).args == x.fit(stats.norm).args == pytest.approx((3, math.sqrt(14 / 3)))
    )
    assert x.fit(stats.norm, loc=0).std() == pytest.approx(math.sqrt(41 / 3))
    assert rows({True: 3, False: 1}).surprise.fit(stats.bernoulli).mean() == 0.75


def test_other_fits_are_scipys(rng):
    x = rng.gamma(3, 2, 800)
    assert pd.Series(x).surprise.fit(stats.gamma, loc=0).args == pytest.approx(
        stats.gamma.fit(x, floc=0)
    )
    waits = rng.geometric(0.2, 5000)
    assert pd.Series(waits).surprise.fit(stats.geom).args == pytest.approx(
        [1 / waits.mean()], rel=1e-4
    )
    counts = rng.negative_binomial(4, 0.3, 20_000)
    assert pd.Series(counts).surprise.fit(stats.nbinom).args == pytest.approx((4, 0.3), rel=0.02)


@given(
    st.lists(st.integers(1, 11), min_size=2, max_size=40, unique=True),
    st.sampled_from(
        [
            (stats.norm, {}),
            (stats.expon, {}),
            (stats.poisson, {}),
            (stats.binom, {"n": 12}),
            (stats.gamma, {"loc": 0}),
        ]
    ),
    st.floats(-0.05, 0.05),
)
def test_no_nearby_parameters_beat_the_fit(values, choice, nudge):
    (family, fixed), s = choice, pd.Series(values).surprise
    best = s.fit(family, **fixed)
    for at in range(len(fixed) if family is stats.binom else 0, len(best.args)):
        near = [value * (1 + nudge) if k == at else value for k, value in enumerate(best.args)]
        assert s.cross_entropy(family(*near)) >= s.cross_entropy(best) - 1e-9


@pytest.mark.parametrize(
    ("values", "family", "fixed", "message"),
    [
        ([1, -2], stats.expon, {}, "negative number -2"),
        ([1, 2.5], stats.poisson, {}, "whole numbers.* 2.5"),
        ([1, 13], stats.binom, {"n": 12}, "from 0 to 12.* 13"),
        ([1, 2], stats.binom, {}, "n=12"),
        ([1, 1], stats.norm, {}, "every value is the same"),
        ([0, 0], stats.expon, {}, "fit of expon failed"),
        ([1, -2, 3], stats.gamma, {"loc": 0}, "fit of gamma failed"),
        ([0, 1, 2], stats.geom, {}, "fit of geom failed"),
        ([1, np.inf], stats.norm, {}, "infinite"),
        ([None], stats.norm, {}, "no values"),
        (["a"], stats.norm, {}, "holds text"),
        ([1, 2], stats.norm, {"mu": 0}, "parameters loc, scale"),
        ([1, 2], stats.norm(), {}, "without its parameters"),
    ],
)
def test_a_fit_that_cannot_be_made(values, family, fixed, message):
    with pytest.raises((TypeError, ValueError), match=f"'x'.*{message}"):
        pd.Series(values, name="x").surprise.fit(family, **fixed)


@pytest.mark.parametrize(
    ("model", "parts"),
    [
        (stats.binom(12, 1 / 3), [0.00073128, 0.00021789, 0.00051339]),
        (stats.poisson(mu=4), [0.03805421, 0.03771270, 0.00034152]),
    ],
)
def test_weldons_dice(model, parts):
    found = rows({**WELDON, None: 50}).surprise.diagnose(model)
    assert found.to_dict() == pytest.approx(
        dict(zip(["total", "family", "parameters"], parts, strict=True)), abs=1e-8
    )


def test_diagnosis_of_continuous_models(rng):
    shifted = pd.Series(rng.normal(1, size=20_000)).surprise
    found = shifted.diagnose(stats.Normal(mu=0, sigma=1))
    assert found["total"] == shifted.kl(stats.norm())
    assert found["parameters"] > 0.99 * found["total"]
    found = pd.Series(rng.exponential(size=20_000)).surprise.diagnose(stats.norm(1, 1))
    assert found["family"] > 0.95 * found["total"] > 0.1


@pytest.mark.parametrize("form", [shares, dict, rows])
def test_the_svm_is_worse_than_a_uniform_guess(form):
    table = rows(HISTORY).surprise.rank_models({"svm": form(SVM), "logistic": form(LOGISTIC)})
    assert table["worse_than"].to_dict() == {"logistic": [], "svm": ["uniform"]}
    assert list(table.index) == ["logistic", "svm"]
    expected = [
        [0.0775591790, 0.1304775239, 0.5957453920],
        [1.0283908334, 2.2501843023, 1.5465770465],
    ]
    assert table[["kl", "psi", "cross_entropy"]].to_numpy() == pytest.approx(
        np.array(expected), abs=1e-9
    )


@given(*[st.lists(st.text("abcd", max_size=3), min_size=1, max_size=120)] * 3)
def test_on_labels_kl_and_cross_entropy_differ_alike(data, first, second):
    table = pd.Series(data).surprise.rank_models({1: pd.Series(first), 2: pd.Series(second)})
    assert table["kl"].diff().iloc[1] == pytest.approx(
        table["cross_entropy"].diff().iloc[1], abs=1e-9
    )


def test_cross_entropy_is_that_of_the_plain_call(rng):
    x, counts = pd.Series(rng.normal(size=3000)), pd.Series(rng.poisson(200, 3000))
    for data, models in [
        (x, {"t": stats.t(4)}),
        (counts, {"poisson": stats.poisson(190)}),
        (rows(WELDON), {"fair": stats.binom(12, 1 / 3)}),
        (rows({True: 9, False: 1}), {"fair": stats.bernoulli(0.5)}),
    ]:
        expected = {name: data.surprise.cross_entropy(model) for name, model in models.items()}
        assert data.surprise.rank_models(models)["cross_entropy"].to_dict() == pytest.approx(
            expected
        )


@pytest.mark.parametrize(
    ("rows_", "draws"), [(100, 100), (5000, 100), (100, 5000), (20_000, 20_000)]
)
def test_sampling_noise_does_not_lose_to_a_baseline(rng, rows_, draws):
    for _ in range(15):
        models = {
            "same": pd.Series(rng.normal(size=draws)),
            "true": stats.norm(),
            "off": stats.norm(1),
        }
        lost = pd.Series(rng.normal(size=rows_)).surprise.rank_models(models)["worse_than"]
        assert lost["same"] == lost["true"] == []
        assert "gaussian" in lost["off"]


@pytest.mark.parametrize("step", [1, 0.01])
def test_a_density_meets_rounded_data_fairly(rng, step):
    data = pd.Series(rng.normal(5, 0.4, 20_000).round() * step)
    models = {
        "density": stats.norm(5 * step, 0.4 * step),
        "raw draws": pd.Series(rng.normal(5, 0.4, 20_000) * step),
        "rounded draws": pd.Series(rng.normal(5, 0.4, 20_000).round() * step),
    }
    table = data.surprise.rank_models(models)
    assert table["kl"].max() < 0.002
    assert table["cross_entropy"].tolist() == pytest.approx(
        [data.surprise.entropy()] * 3, abs=0.002
    )
    assert table["worse_than"].sum() == []


def test_a_model_that_calls_a_value_impossible_comes_last(rng):
    x = pd.Series([*rng.exponential(size=500), -0.001])
    table = x.surprise.rank_models({"exponential": stats.expon(), "wide": stats.norm(0, 9)})
    assert table["kl"].map(math.isinf).to_dict() == {"wide": False, "exponential": True}


def orders(rng, size):
    service = rng.choice(["Delivery", "Collect"], size, p=[0.7, 0.3])
    weight = rng.normal(np.where(service == "Delivery", 3, 1))
    return pd.DataFrame({"service": service, "weight": weight, "size": rng.choice([*"SML"], size)})


def test_columns_add_up_and_segments_are_weighted(rng):
    data, model, measures = orders(rng, 2000), orders(rng, 1500), ["kl", "psi", "cross_entropy"]

    def score(data, model, cols, **options):
        return (
            data.surprise.rank_models({"m": model}, cols, **options)
            .loc["m", measures]
            .to_numpy(float)
        )

    both = ["weight", "size"]
    assert score(data, model, both) == pytest.approx(sum(score(data, model, name) for name in both))
    parts = [
        len(part) / len(data) * score(part, model[model["service"] == key], both)
        for key, part in data.groupby("service")
    ]
    mix = score(data, model, "service")
    assert score(data, model, None, by="service") == pytest.approx(sum(parts) + mix)
    assert score(data, model.query("service == 'Collect'"), both, by="service")[0] == math.inf
    assert (
        score(data.assign(service=["Drone", *data["service"][1:]]), model, both, by="service")[0]
        < 0.1
    )


def test_bad_models_are_named(rng):
    data = orders(rng, 100)
    for model, error, message in [
        (data.surprise.profile(), TypeError, "Model 'm': a Profile's bins are fixed"),
        (stats.norm(), TypeError, "Model 'm': Column 'size': a distribution describes numbers"),
        (data[["weight"]], KeyError, "model 'm' has no column 'size'"),
        (data.head(0), ValueError, "Model 'm': it has no values"),
    ]:
        with pytest.raises(error, match=message):
            data.surprise.rank_models({"m": model}, "size")
    with pytest.raises(ValueError, match="models must be a dict"):
        data.surprise.rank_models([data])


@pytest.mark.parametrize(
    "truth",
    [
        stats.t(3, 1e6, 1e3),
        stats.chi2(30, 500, 120),
        stats.genextreme(0.1, 4000, 700),
        stats.lognorm(0.5, -3, 1e-4),
        stats.weibull_min(2, 1e4, 50),
        stats.zipf(1.5),
        stats.nbinom(0.4, 0.05),
    ],
    ids=lambda truth: truth.dist.name,
)
def test_a_fit_is_at_least_as_likely_as_the_truth(rng, truth):
    x = pd.Series(truth.rvs(3000, random_state=rng))
    log = "logpmf" if hasattr(truth.dist, "pmf") else "logpdf"
    assert getattr(x.surprise.fit(truth.dist), log)(x).sum() >= getattr(truth, log)(x).sum()


def test_a_spike_on_a_repeated_minimum_is_no_fit():
    x = load("weather.csv")["wind_speed"].dropna()
    for family in (stats.gamma, stats.lognorm):
        assert x.surprise.cross_entropy(x.surprise.fit(family)) == pytest.approx(3.1, abs=0.1)


def test_a_spike_among_continuous_values_is_refused(rng):
    x = pd.Series(rng.gamma(2, 3, 3000) * (rng.random(3000) > 0.3))
    with pytest.raises(ValueError, match="grows without limit at one value"):
        x.surprise.fit(stats.lognorm)


def test_a_density_that_is_rightly_huge_near_zero_is_no_spike():
    x = [1e-30, 1e-12, 1e-5, 0.01, 0.3, 2.0]
    found = pd.Series(x).surprise.fit(stats.gamma, loc=0)
    assert found.args == pytest.approx(stats.gamma.fit(x, floc=0))


def test_a_wrong_location_or_width_is_blamed_on_the_parameters(rng, january):
    x = pd.Series(stats.t(3, 1e6, 1e3).rvs(3000, random_state=rng))
    found = x.surprise.diagnose(stats.t(3, 1e6 + 3000, 1e3))
    assert found["family"] < 0.01 < 1 < found["parameters"]
    assert january["dep_delay"].surprise.diagnose(stats.norm(0, 10))["parameters"] > 0.5


def test_a_models_score_does_not_depend_on_its_rivals(rng):
    def draw(shift):
        x = np.append(rng.normal(size=900), rng.normal(shift, size=100))
        return pd.DataFrame({"g": ["a"] * 900 + ["b"] * 100, "x": x})

    data, models = draw(5), {"good": draw(5), "bad": draw(0)}
    alone = data.surprise.rank_models(models, by="g")
    beside = data.surprise.rank_models({**models, "small": models["good"][:90]}, by="g")
    pd.testing.assert_frame_equal(beside.drop("small"), alone)
    assert 0.1 < beside.loc["small", "kl"] < np.inf


def test_a_tiny_sample_gains_nothing_from_its_empty_bins(rng):
    models = {"constant": pd.Series([0.0]), "far": pd.Series([1e3] * 5), "near": stats.norm(1.5)}
    ranking = pd.Series(rng.normal(size=20_000)).surprise.rank_models(models)
    assert ranking.index[0] == "near"


def lost_to(data, model):
    return rows(data).surprise.rank_models({"m": model}).loc["m", "worse_than"]


def test_a_model_must_trail_by_two_standard_errors():
    # By hand: it trails a uniform guess by 0.0075 nats, with a standard error of 0.0139.
    data, model = {"a": 600, "b": 400}, {"a": 0.71, "b": 0.29}
    assert lost_to(data, model) == []
    assert lost_to({label: 100 * count for label, count in data.items()}, model) == ["uniform"]


def test_a_sample_is_forgiven_what_its_noise_adds_to_kl():
    # Its KL is log 1.25 = 0.223 with a standard error of 0.048, but 250 draws add 0.154 to it.
    data = {f"k{n}": 1000 for n in range(50)}
    model = {f"k{n}": 2 + 6 * (n % 2) for n in range(50)}
    assert lost_to(data, model) == []
    assert lost_to(data, {label: 100 * count for label, count in model.items()}) == ["uniform"]
