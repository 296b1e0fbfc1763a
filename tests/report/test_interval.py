import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import optimize, stats
from support import PAIRS, psi_by_hand

import pdsurprise

DRAWS = 1000
DECILES = np.full(10, 0.1)
SHIFT = stats.norm.ppf((np.arange(10) + 0.5) / 10)
SHAPES = {
    "a shift": (DECILES, SHIFT),
    "a flag": (np.array([0.8, 0.2]), np.array([0, 1])),
    "more nulls": (np.array([0.33, 0.33, 0.32, 0.02]), np.array([0, 0, 0, 1])),
    "sparse labels": (np.full(30, 1 / 30), np.cos(np.arange(30))),
}


def tilted(shares, direction, psi):
    def by(amount):
        moved = shares * np.exp(amount * direction)
        return moved / moved.sum()

    return by(optimize.brentq(lambda amount: psi_by_hand(by(amount), shares) - psi, 0, 10))


def draws(rng, shares, rows):
    """Each draw is a segment of one table of counts."""
    counts = rng.multinomial(rows, shares, DRAWS)
    table = pd.DataFrame(counts).rename(columns=str).rename_axis(index="draw", columns="x")
    return table.stack().reset_index(name="n")


def coverage(report, truth):
    table = report.table.xs("x", level="column").drop(index="(all)", errors="ignore")
    return ((table["psi_low"] <= truth) & (truth <= table["psi_high"])).mean()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("rows", "psi"), [(200, 0.02), (200, 0.25), (5000, 0.5)])
def test_it_covers_the_true_psi(shape, rows, psi):
    rng = np.random.default_rng(0)
    shares, direction = SHAPES[shape]
    moved = tilted(shares, direction, psi)
    observed = draws(rng, moved, rows)
    report = pdsurprise.compare(
        observed,
        draws(rng, shares, 1000),
        "x",
        by="draw",
        counts="n",
        bins=[{str(label)} for label in range(len(shares))],
    )
    assert 0.92 <= coverage(report, psi) <= 0.98


def test_it_covers_the_true_psi_under_weights_and_against_exact_shares():
    rng = np.random.default_rng(0)
    moved = tilted(DECILES, SHIFT, 0.1)
    rows = pd.DataFrame(
        {
            "draw": np.arange(DRAWS).repeat(400),
            "x": rng.choice(10, 400 * DRAWS, p=moved),
            "w": rng.lognormal(0, 0.8, 400 * DRAWS),
        }
    )
    report = rows.surprise.compare(dict(enumerate(DECILES)), "x", over="draw", weights="w")
    assert 0.92 <= coverage(report, 0.1) <= 0.98


def test_in_large_samples_it_is_the_delta_methods():
    p, q, n = np.array([0.3, 0.7]), np.array([0.5, 0.5]), 10**6
    slope = np.diff(np.log(p / q) - q / p).item()
    margin = stats.norm.ppf(0.975) * abs(slope) * math.sqrt(0.3 * 0.7 / n)
    row = pdsurprise.compare({"a": 300_000, "b": 700_000}, {"a": 0.5, "b": 0.5}).table.iloc[0]
    assert row["psi"] - row["psi_low"] == pytest.approx(margin, rel=0.01)
    assert row["psi_high"] - row["psi"] == pytest.approx(margin, rel=0.01)


def test_without_a_sample_or_a_finite_psi_it_has_no_length():
    exact = pdsurprise.compare({"a": 0.3, "b": 0.7}, {"a": 0.5, "b": 0.5}).table.iloc[0]
    assert exact["psi_low"] == exact["psi"] == exact["psi_high"]
    (impossible,) = pdsurprise.compare({"a": 5, "b": 5}, {"a": 1.0}).to_dict()["results"]
    assert impossible["psi_low"] == impossible["psi_high"] == "inf"


def test_the_largest_tables_of_counts_have_one_too():
    row = pdsurprise.compare({"a": 4e15, "b": 5e15}, {"a": 4e15, "b": 4e15}).table.iloc[0]
    assert row["psi_low"] < row["psi"] < row["psi_high"]


@given(PAIRS)
def test_it_holds_the_measured_psi(sides):
    row = pdsurprise.compare(*sides).table.iloc[0]
    assert 0 <= row["psi_low"] <= row["psi"] <= row["psi_high"] < math.inf


def test_the_page_and_the_plots_show_it():
    report = pdsurprise.compare({"a": 600, "b": 400}, {"a": 500, "b": 500})
    low, high = report.table[["psi_low", "psi_high"]].iloc[0]
    assert f"<td>{low:.3f} to {high:.3f}" in report._repr_html_()
    figure = pytest.importorskip("matplotlib.figure")
    (whisker,) = report.plot(ax=figure.Figure().subplots()).lines
    assert whisker.get_xdata().tolist() == [low, high]
    bins = report.plot(None, ax=figure.Figure().subplots())
    assert f"({low:.3f} to {high:.3f})" in bins.get_title("left")
