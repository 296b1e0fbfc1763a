"""Faults that PSI alone lets through, and the clean data that must stay quiet beside them."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import COLUMNS_OF_FLIGHTS, rows

import pdsurprise
from examples.flights import load
from pdsurprise._bins.measures import share_p_value

N = 20_000


def some(rng, values, share, value):
    values = pd.Series(values)
    return values.mask(rng.random(len(values)) < share, value)


def sparse(rng, share, rest=None):
    return some(rng, rng.lognormal(3, 1, N) if rest is None else rest, share, 0)


def scores(rng, code):
    return some(rng, rng.normal(650, 50, N).round(), 0.05, code)


def codes(rng):
    return pd.Series(
        [
            f"{a}{k}"
            for a, k in zip(
                rng.choice(["AB", "XY"], N), rng.permutation(90_000) + 10_000, strict=False
            )
        ]
    )


def labels(rng):
    return pd.Series(rng.choice([f"k{k}" for k in range(20)], N, p=[0.015, *[0.985 / 19] * 19]))


def stamps(rng):
    return pd.Series(
        pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 365, N), "D")
    ).dt.as_unit("s")


def cents(rng, reference):
    prices = pd.Series(rng.lognormal(1, 0.6, 3000))
    return reference, prices.mask(rng.random(3000) < 0.02, prices * 100)


def nulls(rng, before, after):
    return (some(rng, rng.normal(size=N), share, np.nan) for share in (before, after))


# Each gives the reference and the batch; then the signal that must fail, and its message.
FAULTS = {
    "cents": (
        lambda r: cents(r, r.lognormal(1, 0.6, N)),
        "far",
        r"x: [12](\.\d)?% of values are above \d+.*, where the reference has none",
    ),
    "cents, after an outlier": (
        lambda r: cents(r, [*r.lognormal(1, 0.6, N), 1e12]),
        "far",
        r"x: [12](\.\d)?% of values are above",
    ),
    "cents, beside a sentinel": (
        lambda r: [some(r, x, 0.05, 99_999) for x in cents(r, r.lognormal(1, 0.6, N))],
        "far",
        r"x: [12](\.\d)?% of values are above",
    ),
    "more nulls": (
        lambda r: nulls(r, 0.002, 0.05),
        "nulls",
        r"x: [45](\.\d)?% missing, where the reference has 0.2%",
    ),
    "a sparse column empties": (
        lambda r: nulls(r, 0.98, 1),
        "nulls",
        "x: 100% missing",
    ),
    "a flag rises": (
        lambda r: (rows({0: 19_800, 1: 200}), rows({0: 18_000, 1: 2000})),
        "value",
        "x: 10% of values are 1, where the reference has 1%",
    ),
    "a flag is never set": (
        lambda r: (r.random(N) < 0.03, [False] * N),
        "value",
        "x: no values are True, where the reference has 3",
    ),
    "fewer zeros": (
        lambda r: (sparse(r, 0.95), sparse(r, 0.8)),
        "value",
        r"x: [78]\d% of values are 0",
    ),
    "a default": (
        lambda r: (r.normal(size=N), some(r, r.normal(size=N), 0.2, 0.1)),
        "commonest",
        r"x: [12]\d% of values are 0.1, where",
    ),
    "a default among zeros": (
        lambda r: (sparse(r, 0.7), sparse(r, 0.7, some(r, r.lognormal(3, 1, N), 0.1, 25))),
        "commonest",
        "of values are 25, where",
    ),
    "a new code": (
        lambda r: (r.choice([200, 404, 500], N), some(r, r.choice([200, 404, 500], N), 0.015, 403)),
        "commonest",
        "of values are 403, where the reference has none",
    ),
    "a flood among single labels": (
        lambda r: (["ok"] * 185 + [f"z{k}" for k in range(15)], ["ok"] * 850 + ["ERROR"] * 150),
        "commonest",
        "'ERROR'",
    ),
    "the rest in other units": (
        lambda r: (sparse(r, 0.92), sparse(r, 0.92) / 100),
        "others",
        r"x: .*(about 1/100 of|no values are above)",
    ),
    "a thin rest in other units": (
        lambda r: (sparse(r, 0.985), sparse(r, 0.985) / 100),
        "others",
        "x: besides the commonest, all values are in \\(0, ",
    ),
    "the rest is 1": (lambda r: (sparse(r, 0.97), sparse(r, 0.97, np.ones(N))), "others", "x: "),
    "a sentinel is imputed": (
        lambda r: (scores(r, -9), scores(r, 500)),
        "value",
        r"x: .*(-9 is gone|of values are 500|no values are -9)",
    ),
    "a sentinel thins": (
        lambda r: (scores(r, 9999), some(r, r.normal(650, 50, N).round(), 0.01, 9999)),
        "value",
        "of values are 9999",
    ),
    "a label is renamed": (
        lambda r: (labels(r), labels(r).replace("k0", "K0")),
        "unseen",
        r"new labels \('K0'\).*resembles 'k0'",
    ),
    "IDs in lower case": (
        lambda r: (codes(r), codes(r).str.lower()),
        "shapes",
        "x: the rare labels look different: .*no values are capitals and digits",
    ),
    "IDs padded": (lambda r: (codes(r), codes(r).str.ljust(8)), "shapes", "shaped like 'x '"),
    "IDs cut": (
        lambda r: (codes(r), codes(r).str[2:].str[::-1].str[:3].radd("A")[:5000]),
        "shapes",
        "much shorter than 7",
    ),
    "whole numbers as text grow": (
        lambda r: (
            [*r.integers(0, 10**6, N).astype(str), "unknown"],
            (r.integers(0, 10**6, N) * 1000).astype(str),
        ),
        "shapes",
        "much longer than 6",
    ),
    "dates of 1970": (
        lambda r: (stamps(r), stamps(r) - pd.Timedelta(days=54 * 365)),
        "far",
        "x: all values are below 2014-01-",
    ),
    "dates of 9999": (
        lambda r: (stamps(r), some(r, stamps(r), 0.1, np.datetime64("9999-12-31", "s"))),
        "far",
        "of values are above 2034-12-",
    ),
}


def frames(case, rng):
    return [pd.DataFrame({"x": side}) for side in case(rng)]


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_its_signal_and_the_message_says_how(name, rng):
    case, signal, message = FAULTS[name]
    reference, observed = frames(case, rng)
    report = observed.surprise.compare(reference)
    assert signal in set(report.signals.query("not passed")["signal"])
    assert not report.table["passed"].item()
    assert re.search(message, str(pdsurprise.DriftError(report)))

    saved = pdsurprise.Profile.from_dict(reference.surprise.profile().to_dict())
    chunks = (observed[at : at + 1700] for at in range(0, len(observed), 1700))
    pd.testing.assert_frame_equal(pdsurprise.compare(chunks, saved).signals, report.signals)


@pytest.mark.parametrize("options", [{"by": "key"}, {"over": "key"}, {"by": "key", "over": "day"}])
@pytest.mark.parametrize("name", FAULTS)
def test_segments_and_slices_catch_what_the_whole_does(name, options, rng):
    reference, observed = (
        side.assign(key=rng.integers(0, 150, len(side)), day=rng.integers(0, 3, len(side)))
        for side in frames(FAULTS[name][0], rng)
    )
    table = observed.surprise.compare(
        reference, ["x"] if "dates" not in name else None, **options
    ).table
    assert not table.xs("x", level="column")["passed"].all()


QUIET = {
    "fewer nulls": lambda r: nulls(r, 0.05, 0.002),
    "one far row": lambda r: (r.normal(size=N), [*r.normal(size=9), 1e12]),
    "one null": lambda r: (r.normal(size=10 * N), [*r.normal(size=9), np.nan]),
    "under a point of nulls": lambda r: nulls(r, 0.0005, 0.008),
    "nulls double": lambda r: nulls(r, 0.03, 0.06),
    "a counter gains a digit": lambda r: (
        [f"O-{k}" for k in range(start, start + N)] for start in (80_000, 100_000)
    ),
    "dates a month earlier": lambda r: (stamps(r), stamps(r) - pd.Timedelta(days=30)),
    "dates five years later": lambda r: (stamps(r), stamps(r) + pd.Timedelta(days=5 * 365)),
    "0.1 + 0.2": lambda r: ([0.3] * 90 + [0.1 + 0.2] * 10, [0.3] * 100),
    "float16": lambda r: (
        r.choice([9.99, 0.3, 24.5], N),
        r.choice([9.99, 0.3, 24.5], N).astype("float16"),
    ),
    "a constant as float16": lambda r: ([9.99] * N, np.full(N, 9.99, "float16")),
    "rounded anew": lambda r: (
        r.integers(0, 8, N) * 1.15078,
        (r.integers(0, 8, N) * 1.15078).round(2),
    ),
}


@pytest.mark.parametrize("name", QUIET)
def test_a_harmless_change_passes(name, rng):
    reference, observed = frames(QUIET[name], rng)
    assert observed.surprise.compare(reference).passed


@pytest.mark.parametrize("in_cents", [False, True])
@pytest.mark.parametrize("count", [4, 32, 200])
@pytest.mark.parametrize("move", [-1, 1])
def test_a_price_list_that_moves_by_a_cent_scores_little(rng, in_cents, count, move):
    prices = np.sort(rng.choice(np.arange(500, 30_000, 50), count, replace=False))
    shares = np.append(0.2, np.full(count - 1, 0.8 / (count - 1)))
    before, after = (pd.Series(rng.choice(prices + k, N, p=shares)) for k in (0, move))
    if in_cents and count == 4:  # a few whole numbers are codes, and 404 is not 403
        assert not after.surprise.compare(before).passed
    else:
        report = (after / (1 if in_cents else 100)).surprise.compare(
            before / (1 if in_cents else 100)
        )
        assert report.passed
        assert report.table["psi"].item() < 0.06


def test_numbers_beside_one_word_are_refused(rng):
    with pytest.raises(TypeError, match=r"looks like numbers.*beside other text"):
        pd.Series([*rng.integers(0, 10**6, 500).tolist(), "unknown"]).surprise.profile()


def test_a_threshold_is_the_whole_verdict_and_the_note_says_what_it_let_through(rng):
    reference, observed = frames(FAULTS["more nulls"][0], rng)
    for options in ({"threshold": 0.25}, {"threshold": 0.25, "alpha": 0.001}):
        report = observed.surprise.compare(reference, **options)
        assert report.passed
        assert report.signals["passed"].all()
        assert re.match("passes by your threshold, though .*% missing", report.table["note"].item())


def test_shares_are_judged_against_probabilities_too():
    flags = rows({0: 900, 1: 100})
    for model in ({0: 0.99, 1: 0.01}, stats.bernoulli(0.01)):
        assert not flags.surprise.compare(model).passed
    report = pdsurprise.compare({0: 0.9, 1: 0.1}, {0: 0.99, 1: 0.01})
    assert not report.passed
    assert math.isnan(report.table["p_value"].item())


@pytest.mark.parametrize(
    "table", [(9, 100, 20, 5000), (20, 20, 40, 80), (3, 3, 0, 100), (995, 1000, 40, 50)]
)
def test_the_chance_of_a_share_is_near_fishers_and_never_below(table):
    k, n, r, m = table
    exact = stats.fisher_exact([[k, n - k], [r, m - r]], "greater").pvalue
    assert exact <= share_p_value(*np.array(table, float)[:, np.newaxis]).item() <= exact**0.75


@pytest.mark.parametrize("size", [20, 50, 100])
def test_a_small_reference_of_many_labels_raises_few_false_alarms(rng, size):
    def draw(rows):
        return pd.Series(rng.zipf(1.5, rows).astype(str))

    assert sum(not draw(1000).surprise.compare(draw(size)).passed for _ in range(300)) <= 3


@pytest.mark.parametrize("size", [10, 50, 500])
def test_random_splits_of_real_tables_pass(january, rng, size):
    failures = 0
    for table in (january.drop(columns="date"), load("weather.csv").drop(columns="date")):
        shuffled = table.sample(frac=1, random_state=rng)
        profile, rest = shuffled[:10_000].surprise.profile(), shuffled[10_000:]
        failures += sum(
            not rest.sample(size, random_state=rng).surprise.compare(profile).passed
            for _ in range(100)
        )
    assert failures <= 1


def test_an_ordinary_day_passes(flights, january):
    assert (
        flights[flights["date"] == "2013-02-07"]
        .surprise.compare(january, COLUMNS_OF_FLIGHTS)
        .passed
    )


@pytest.mark.parametrize("step", [1, 0.1])
@pytest.mark.parametrize("sigma", [0.3, 0.5, 1, 1.55, 1.57, 4, 50])
def test_rounded_draws_meet_their_distribution(rng, sigma, step):
    model, draws = stats.norm(10 * step, sigma * step), rng.normal(10, sigma, N)
    assert pd.Series(draws.round() * step).surprise.psi(model) < 0.01
    assert not pd.Series((draws + 2 * sigma).round() * step).surprise.compare(model).passed


def test_rounding_has_no_cliff_and_hides_no_flood(rng):
    draws, model = rng.normal(10, 1, N), stats.norm(10, 1)
    psi = [
        pd.Series(np.where(np.arange(N) < share * N, draws.round(), draws)).surprise.psi(model)
        for share in np.linspace(0, 1, 101)
    ]
    assert abs(np.diff(psi)).max() < 0.03
    assert not some(rng, draws, 0.3, 10).surprise.compare(model).passed
    assert not pd.Series(np.zeros(500)).surprise.compare(stats.norm(0, 0.1)).passed


def test_angles_wrap(rng):
    model = stats.vonmises(2, loc=3)
    assert pd.Series(model.rvs(N, random_state=rng)).surprise.psi(model) < 0.01
