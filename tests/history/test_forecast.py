"""What is usual follows a trend and the calendar, and a few bad slices don't widen it."""

import numpy as np
import pandas as pd
import pytest
from shop import DAILY, START, failed, learned, message, orders
from support import reloaded

from examples.flights import load

ROWS = {("", "rows")}


def test_rows_that_never_vary_may_do_so_a_little(rng):
    usual = learned(lambda day: orders(rng, day, 3432))
    verdicts = [failed(orders(rng, 28, rows), usual) for rows in (3433, 3100, 2800, 2437)]
    assert verdicts == [set(), set(), ROWS, ROWS]


def test_a_short_table_may_gain_a_row_but_not_lose_a_fifth(rng):
    assert failed(orders(rng, 28, 4), learned(lambda day: orders(rng, day, 3))) == set()
    assert failed(orders(rng, 28, 46), learned(lambda day: orders(rng, day, 58))) == ROWS


def test_steady_rows_must_not_fall_by_a_third(rng):
    usual = learned(lambda day: orders(rng, day, int(rng.uniform(980, 1020))))
    assert failed(orders(rng, 28, 700), usual) == ROWS


@pytest.mark.parametrize("weekend", [1, 0.3])
def test_growing_rows_are_due_to_grow(rng, weekend):
    def make(day, share=1.0):
        due = 300 * 1.03**day * (weekend if day % 7 > 4 else 1)
        return orders(rng, day, rng.poisson(share * due))

    usual = learned(make)
    assert failed(make(28), usual) == failed(make(33), usual) == failed(make(60), usual) == set()
    assert failed(make(28, 0.6), usual) == ROWS


def test_weekends_have_their_own_level(rng):
    def make(day, factor=1.0):
        return orders(rng, day).eval(f"kilos = kilos * {factor * (2.5 if day % 7 > 4 else 1)}")

    usual = learned(make, cols=["kilos"])
    assert failed(make(29), usual) == failed(make(33), usual) == set()
    assert failed(make(33).drop(columns="date"), usual) == set()
    for factor in (5, 2.5, 0.01):
        assert ("kilos", "level") in failed(make(29, factor), usual)


@pytest.mark.parametrize("weekend", [1, 0.5])
@pytest.mark.parametrize("swing", [0, 0.03, 0.1])
def test_the_first_of_the_month_is_learned_from_six_months(rng, weekend, swing):
    def make(day, factor=None):
        date = START + pd.Timedelta(days=day)
        due = 200 * (factor or (4 if date.day == 1 else 1)) * (weekend if day % 7 > 4 else 1)
        return orders(rng, day, rng.poisson(due * rng.lognormal(0, swing)))[["date", "kilos"]]

    usual = learned(make, days=182)
    assert failed(make(182), usual) == failed(make(183), usual) == set()
    assert failed(make(182, 1), usual) == failed(make(183, 4), usual) == ROWS


def test_a_level_that_wanders_is_followed_and_may_wander_on(rng):
    levels = np.exp(np.sin(np.arange(200) / 12))

    def make(day, factor=1):
        return orders(rng, day).assign(kilos=rng.normal(factor * levels[day], 0.1, 1000))

    usual = learned(lambda day: make(day + 5), cols=["kilos"])
    assert ("kilos", "level") not in failed(make(33), usual) | failed(make(130), usual)
    assert ("kilos", "level") in failed(make(33, 100), usual)


FAULTS = {
    "nulls": lambda rows: rows.assign(price=np.nan),
    "level": lambda rows: rows.eval("price = price * 100"),
}


@pytest.mark.parametrize("signal", FAULTS)
@pytest.mark.parametrize(
    ("days", "bad"), [(9, {4}), (9, {8}), (28, {3, 11, 12, 23}), (28, {9, 10, 11, 12})]
)
def test_a_few_bad_days_hide_nothing(rng, signal, days, bad):
    def make(day):
        return FAULTS[signal](orders(rng, day)) if day in bad else orders(rng, day)

    usual = learned(make, days)
    assert failed(orders(rng, days), usual) == set()
    assert ("price", signal) in failed(FAULTS[signal](orders(rng, days)), usual)


@pytest.mark.parametrize("signal", FAULTS)
@pytest.mark.parametrize("since", [24, 26])
def test_a_change_that_the_last_slices_share_is_amber_and_says_since_when(rng, signal, since):
    def make(day):
        return FAULTS[signal](orders(rng, day)) if day >= since else orders(rng, day)

    report = make(28).surprise.compare(learned(make))
    assert report.passed
    assert report.table["band"].to_dict() == {"price": "amber", "kilos": "green", "pay": "green"}
    assert f"since 2024-01-{since + 1}" in report.table.loc["price", "note"]


def test_two_days_of_blizzard_in_two_weeks_hide_nothing():
    flights = load()
    usual = flights.query("'2013-01-29' <= date <= '2013-02-11'").surprise.profile(over="date")
    day = flights[flights["date"] == "2013-02-12"]
    lost = ["dep_time", "dep_delay", "arr_time", "arr_delay", "air_time"]
    assert failed(day, usual) == set()
    assert failed(day.assign(**dict.fromkeys(lost, np.nan)), usual) >= {(x, "nulls") for x in lost}


@pytest.mark.parametrize("retires", [False, True])
def test_a_new_product_every_third_day_is_usual(rng, retires):
    def make(day):
        products = range(day // 3 * retires, 20 + day // 3)
        return orders(rng, day).assign(product=rng.choice([f"p{n}" for n in products], 1000))

    usual = learned(make)
    for day in range(28, 43):
        assert failed(make(day), usual) == set()
        usual = usual.update(make(day))
    renamed = make(43).assign(product=lambda rows: rows["product"].str.replace("p2", "q2"))
    assert ("product", "unseen") in failed(renamed, usual)


@pytest.mark.parametrize("table", ["flights.csv.zip", "weather.csv"])
def test_the_first_week_of_a_real_feed_is_quiet(table):
    days = [day for _, day in load(table).query("month == 3 and day < 9").groupby("date")]
    usual = days[0].surprise.profile(over="date")
    for day in days[1:-1]:
        assert failed(day, usual) == set()
        usual = usual.update(day)


@pytest.mark.parametrize("days", [2, 6])
@pytest.mark.parametrize(
    ("signal", "change"),
    [
        *FAULTS.items(),
        ("spread", lambda rows: rows.eval("price = price / 100")),
        ("negative", lambda rows: rows.eval("price = -price")),
        ("repeats", lambda rows: pd.concat([rows, rows])),
        ("rows", lambda rows: rows[:20]),
        ("rows", lambda rows: rows[:0]),
        ("unseen", lambda rows: rows.assign(pay=rows["pay"].str.upper())),
        ("schema", lambda rows: rows.drop(columns="pay")),
    ],
)
def test_gross_faults_fail_in_the_first_week(rng, days, signal, change):
    usual = learned(lambda day: orders(rng, day), days)
    assert failed(orders(rng, days, 300).eval("price = price * 3"), usual) == set()
    assert signal in {name for _, name in failed(change(orders(rng, days)), usual)}


def test_a_weekly_version_may_change_in_the_first_week(rng):
    usual = learned(lambda day: orders(rng, day).assign(version="v1"), 3)
    assert failed(orders(rng, 3).assign(version="v2"), usual) == set()


HOURLY = pd.Grouper(key="date", freq="h")


def hour(rng, number):
    rows = 0 if number % 24 == 3 else rng.poisson(60)
    return orders(rng, 0, rows).assign(date=START + pd.Timedelta(hours=number))


@pytest.mark.parametrize("by", [None, "pay"])
def test_an_hour_that_is_always_empty_may_be_empty_and_no_other(rng, by):
    hours = [hour(rng, number) for number in range(14 * 24 + 5)]
    usual = reloaded(pd.concat(hours[:-2]).surprise.profile(over=HOURLY, by=by))
    night = START + pd.Timedelta(days=14, hours=3)
    assert failed(hours[-2], usual, key=night) == failed(hours[-2], usual) == set()
    assert "rows: 0, usually" in message(hours[-2], usual, key=night + pd.Timedelta(hours=1))
    assert failed(pd.concat(hours[-30:]), usual, over=HOURLY) == set()

    rolled = usual.update(hours[-2], keep=len(hours)).update(hours[-1])
    assert rolled == pd.concat(hours).surprise.profile(over=HOURLY, by=by)


def test_a_day_that_was_never_added_is_not_an_empty_one(rng):
    usual = learned(lambda day: orders(rng, day), 5)
    for day in (day for day in range(7, 42) if day % 7 < 5):
        usual = usual.update(orders(rng, day))
    assert not orders(rng, 0, 0).surprise.compare(usual, key="2024-02-17").passed


def test_a_long_gap_in_the_rows_is_no_run_of_empty_slices(rng):
    usual = pd.concat(orders(rng, day) for day in [*range(10), 300]).surprise.profile(over=DAILY)
    assert len(usual.keys) == 11


@pytest.mark.parametrize("history", ["date", DAILY])
@pytest.mark.parametrize("over", ["date", DAILY])
@pytest.mark.parametrize("weekdays", [7, 5])
def test_a_missing_day_fails_where_the_history_has_no_gaps(rng, history, over, weekdays):
    def rows(days):
        return pd.concat(orders(rng, day) for day in days if day % 7 < weekdays)

    usual = rows(range(28)).surprise.profile(over=history)
    assert failed(rows(range(28, 38)), usual, over=over) == set()
    assert "rows [date=2024-01-31]: 0, usually" in message(
        rows([28, 29, *range(31, 38)]), usual, over=over
    )


def test_a_week_that_was_left_out_neither_widens_the_rows_nor_excuses_none(rng):
    days = (orders(rng, day) for day in range(28) if not 8 <= day < 14)
    usual = pd.concat(days).surprise.profile(over=DAILY)
    verdicts = [orders(rng, 28, n).surprise.compare(usual).passed for n in (0, 700, 1000, 2000)]
    assert verdicts == [False, False, True, False]


@pytest.mark.parametrize(("days", "passes"), [(31, False), (33, True)])
def test_an_empty_batch_without_a_key_is_the_next_slice(rng, days, passes):
    """The histories end on a Wednesday and on a Friday."""
    rows = pd.concat(orders(rng, day) for day in range(days) if day % 7 < 5)
    assert rows[:0].surprise.compare(rows.surprise.profile(over=DAILY)).passed == passes


def test_a_feed_that_is_empty_now_and_then_may_be_so_on_any_day(rng):
    empty = {2, 7, 11, 12, 17, 20, 22, 26}
    usual = pd.concat(orders(rng, x) for x in range(28) if x not in empty).surprise.profile(
        over=DAILY
    )
    assert failed(orders(rng, 28, 0), usual) == set()
    assert failed(orders(rng, 28, 300), usual) == ROWS


def test_columns_of_one_value_a_batch_are_quiet_from_the_start_and_still_watched(rng):
    def make(day):
        date = START + pd.Timedelta(days=day)
        rate = round(rng.normal(1.1, 0.01), 2)
        return orders(rng, day, 300).assign(name=date.day_name(), weekday=day % 7, rate=rate)

    usual = make(0).surprise.profile(over="date")
    for day in range(1, 30):
        assert failed(make(day), usual) == set()
        usual = usual.update(make(day))
    spoiled = make(30).assign(name="?", weekday=99, rate=110)
    assert {column for column, _ in failed(spoiled, usual)} == {"name", "weekday", "rate"}


def test_series_get_the_same_forecast_in_blocks_of_any_size(rng, monkeypatch):
    usual, batch = learned(lambda day: orders(rng, day), by="pay"), orders(rng, 28)
    at_once = batch.surprise.compare(usual).signals
    monkeypatch.setattr("pdsurprise._verdict.expect._CELLS", 28 * 5)
    pd.testing.assert_frame_equal(batch.surprise.compare(usual).signals, at_once)


def test_a_day_of_hours_lets_an_hour_be_like_yesterdays(rng):
    def make(number, rows=None):
        rows = rows or (40 if number % 24 == 5 else 400)
        return orders(rng, 0, rows).assign(date=START + pd.Timedelta(hours=number))

    usual = learned(make, over=HOURLY)
    assert failed(make(29), usual) == set()
    assert failed(make(30, 40), usual) == ROWS


def test_januarys_profile_fails_each_column_that_the_blizzard_halves(january, blizzard):
    halved = ["dep_time", "dep_delay", "arr_time", "arr_delay", "air_time"]
    assert failed(blizzard, january.surprise.profile(over="date")) >= {(x, "nulls") for x in halved}


def test_a_monthly_feed_has_no_weekdays(rng):
    """February and March 1990 start on a Thursday, and so does August 1991."""
    starts = pd.date_range("1990-01-01", "1991-08-01", freq="MS")

    def make(month):
        is_odd = month in (1, 2)
        heights = rng.lognormal(6, 1, 8 if is_odd else 200)
        is_zero = rng.random(len(heights)) < (0 if is_odd else 0.4)
        return pd.DataFrame({"date": starts[month], "height": np.where(is_zero, 0, heights)})

    usual = pd.concat(make(month) for month in range(19) if month != 10)
    assert failed(make(19), usual.surprise.profile(over="date")) == set()


def test_a_daily_feed_with_an_extra_batch_on_fridays_has_hours(rng):
    def make(day, hour, rows):
        return orders(rng, day, rows).assign(date=START + pd.Timedelta(days=day, hours=hour))

    mornings = [make(day, 6, rng.poisson(1000)) for day in range(25)]
    evenings = [make(day, 18, rng.poisson(200)) for day in (4, 11, 18)]
    usual = pd.concat(mornings + evenings).surprise.profile(over="date")
    assert failed(make(25, 6, 1000), usual) == failed(make(25, 18, 200), usual) == set()
    assert failed(make(25, 18, 1000), usual) == ROWS
