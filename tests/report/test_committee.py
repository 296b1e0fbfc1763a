"""What a reader of a report sees: bands, order, names, and the usual range."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import pdsurprise


@pytest.mark.parametrize(
    ("counts", "threshold", "band"),
    [
        ((520, 480), None, "green"),
        ((690, 310), None, "amber"),  # a PSI of 0.152
        ((14, 6), None, "green"),  # of 0.169, which is chance in 20 rows
        ((690, 310), 0.5, "green"),
        ((620, 380), 0.1, "amber"),  # of 0.059
        ((800, 200), None, "red"),
    ],
)
def test_bands(counts, threshold, band):
    observed = dict(zip("ab", counts, strict=True))
    report = pdsurprise.compare(observed, {"a": 500, "b": 500}, threshold=threshold)
    assert report.table["band"].item() == band
    assert (
        ("amber" in repr(report)) == ("pass (amber)" in report._repr_html_()) == (band == "amber")
    )


def test_all_the_bins_come_in_one_long_table(january, blizzard):
    report = blizzard.surprise.compare(january, ["dep_delay", "carrier"], by="origin")
    bins = report.bins()
    assert bins.index.names == ["origin", "column", "bin"]
    sums = bins["psi"].groupby(["origin", "column"]).sum()
    assert sums.to_dict() == pytest.approx(report.table["psi"].to_dict())


def test_the_page_has_every_month_in_order_under_the_users_names(rng, tmp_path):
    months = pd.period_range("2020-01", periods=50, freq="M")
    data = pd.DataFrame({"month": months.repeat(40), "x": rng.normal(size=2000)})
    report = data.sample(frac=1, random_state=0).surprise.compare(data[["x"]], over="month")
    report.to_html(tmp_path / "a.html", title="Risk & <b>", names=("Development", "<Q1>"))
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    named = re.findall(r'<th colspan="(\d)"><bdi>(\d{4}-\d\d)<', page)
    assert [name for _, name in named] == list(map(str, months[::3]))
    assert sum(int(width) for width, _ in named) == len(months)
    assert page.index("<svg class=") < page.index("<table")
    assert "<title>Risk &amp; &lt;b&gt;</title>" in page
    assert "<bdi>&lt;Q1&gt;</bdi> against <bdi>Development</bdi>" in page
    with pytest.raises(TypeError, match="names="):
        report.to_html(tmp_path / "a.html", names="Q1")


def test_ordered_categories_keep_their_order_and_whole_numbers_read_plainly(rng):
    grades = pd.Series(pd.Categorical(list("BBBBCCCAAD"), list("ABCD"), ordered=True))
    saved = pdsurprise.Profile.from_dict(grades.surprise.profile().to_dict())
    for reference in (grades, saved):
        assert list(grades.surprise.compare(reference).bins().index) == list("ABCD")
    whole = pd.Series(rng.integers(0, 15, 500))
    assert {"4", "5 to 9"} <= set(whole.surprise.compare(whole, bins=[3, 4, 9]).bins().index)


def test_a_hash_pool_is_one_row_that_names_a_flood(rng):
    before, today = (pd.Series([f"u{k}" for k in rng.integers(0, 10**9, 1000)]) for _ in "ab")
    report = today.mask(today.index < 400, "n/a").surprise.compare(before)
    for shown in (repr(report), html.unescape(report._repr_html_())):
        assert "rare labels ('n/a')" in shown
        assert "/10" not in shown


def test_shortened_names_stay_distinct(rng):
    frame = pd.DataFrame(
        {
            "market_segment": rng.choice(["online_travel_agent", "offline_travel_agent"], 400),
            "average_price_per_room_per_night": rng.normal(size=400),
        }
    )
    lines = repr(frame.surprise.compare(frame, by="market_segment")).splitlines()
    assert len({line.split("]")[0] for line in lines if "[" in line or "..." in line}) == 2


def test_a_batch_is_drawn_against_the_range_of_its_history(january, blizzard):
    profile = january.surprise.profile("origin", over="date")
    days = pd.crosstab(january["date"], january["origin"], normalize="index")["EWR"]
    report = blizzard.surprise.compare(profile)
    assert f"{days.min():.1%} to {days.max():.1%}" in report._repr_html_()
    pyplot = pytest.importorskip("matplotlib.pyplot")
    band = report.plot("origin").patches[0]
    assert (band.get_x(), band.get_x() + band.get_width()) == pytest.approx(
        (days.min(), days.max()), abs=0.002
    )
    pyplot.close("all")


def test_slices_against_a_history_are_a_control_chart(flights, january):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    profile = january.surprise.profile("dep_time", over="date")
    report = flights.query("month == 2").surprise.compare(profile, over="date")
    table = report.table.xs("dep_time", level="column").sort_index()
    drawn = report.plot().lines[0].get_ydata()
    assert drawn == pytest.approx(np.array(table["psi"] / table["threshold"]))
    pyplot.close("all")


def test_a_column_that_fails_for_months_is_charted_before_those_that_failed_once(rng):
    reference = pd.DataFrame(rng.normal(size=(2000, 8)), columns=list("abcdefgh"))
    data = pd.DataFrame(rng.normal(size=(2000, 8)), columns=list("abcdefgh"))
    data["month"] = np.repeat(range(5), 400)
    data.loc[data["month"] == 0, list("abcdefg")] += 3
    data.loc[data["month"] > 0, "h"] += 1
    page = data.surprise.compare(reference, over="month")._repr_html_()
    assert re.search(r'class="pds-legend">.*?<bdi>(\w)<', page)[1] == "h"
