"""Numbers and text in their own units, against a history."""

import re

import numpy as np
import pandas as pd
import pytest
from shop import START, date, failed, learned, message, orders
from support import reloaded

import pdsurprise
from examples.flights import load


def feed(make, rows=1000):
    """Days of one column, `x`."""
    return lambda day: pd.DataFrame({"date": START + pd.Timedelta(days=day), "x": make(day, rows)})


def signals(days, change, **options):
    """What fails when the 29th day is changed, which passes as it is."""
    usual, batch = reloaded(learned(days, over="date", **options)), days(28)
    assert failed(batch, usual) == set()
    return {signal for _, signal in failed(batch.assign(x=change(batch["x"])), usual)}


@pytest.fixture
def amounts(rng):
    return feed(lambda _, rows: rng.lognormal(3, 0.6, rows).round(2))


@pytest.mark.parametrize(
    ("signal", "change"),
    [
        ("level", lambda x: x * 1.25),
        ("level", lambda x: x.where(x < x.quantile(0.9), 3 * x)),
        ("zero", lambda x: x.mask(x.index < 30, 0)),
        ("negative", lambda x: x.mask(x.index < 30, -x / 100)),
        ("cap", lambda x: x.clip(upper=x.quantile(0.97))),
        ("rounding", lambda x: x.round()),
        ("rounding", lambda x: x.round(-1).clip(10)),
        ("extreme", lambda x: x.mask(x.index == 5, 1e9)),
        ("extreme", lambda x: x.mask(x.index == 5, np.inf)),
        ("extreme", lambda x: x.mask(x.index == 5, -20)),
    ],
)
def test_a_fault_in_steady_amounts_fails_its_signal(amounts, signal, change):
    assert signal in signals(amounts, change)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x * 1.1,
        lambda x: x.mask(x.index == 5, 600),
        lambda x: x.mask(x.index == 5, -0.01),
        lambda x: x.mask(x.index == 5, 0),
    ],
)
def test_a_small_change_passes(amounts, change):
    assert signals(amounts, change) == set()


def ratios(rng, share, infinity=np.inf):
    """A steady share of the rows divide by zero."""
    return feed(
        lambda _, rows: np.where(rng.random(rows) < share, infinity, rng.lognormal(3, 0.6, rows))
    )


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
@pytest.mark.parametrize("share", [0.002, 0.01, 0.3])
@pytest.mark.parametrize(
    ("signal", "change"),
    [
        ("extreme", lambda x: x.mask(x.index == 5, 1e9)),
        ("extreme", lambda x: x.mask(x.index == 5, -20)),
        ("level", lambda x: x * 1.3),
    ],
)
def test_usual_infinities_hide_no_fault(rng, share, infinity, signal, change):
    assert signal in signals(ratios(rng, share, infinity), change)


def test_usual_infinities_are_left_out_of_the_bands_and_the_ends():
    days = feed(lambda day, rows: np.r_[1 : rows + 1, [np.inf] * (day % 20), [-np.inf] * 50])
    table = days(39).surprise.compare(learned(days)).signals.set_index(["signal", "value"])
    observed = table["observed"].sort_index()
    assert observed["level"].to_dict() == pytest.approx(
        {"low": 55.5, "middle": 500.5, "high": 945.5}
    )
    assert observed["extreme"].to_dict() == {"least": 1, "greatest": 1000, "infinite": 69 / 1069}


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_the_other_infinity_is_still_extreme(rng, infinity):
    days = ratios(rng, 0.02, infinity)
    assert "extreme" in signals(days, lambda x: x.mask(x.index == 5, -infinity))


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_more_of_a_usual_infinity_fails(rng, infinity):
    assert signals(ratios(rng, 0.02, infinity), lambda x: x.mask(x.index < 200, infinity))


def test_a_steady_share_of_infinities_passes_from_the_first_day(rng, tmp_path):
    days = ratios(rng, 0.01)  # which is where the high band ends
    guard = pdsurprise.Guard(tmp_path, over="date")
    for day in range(12):
        guard.check(days(day))
    assert guard.log["verdict"].tolist()[-5:] == ["passed"] * 5


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_new_infinities_fail_in_the_first_week(amounts, infinity):
    usual = pd.concat(map(amounts, range(3))).surprise.profile(over="date")
    batch = amounts(3)
    spoiled = batch.assign(x=batch["x"].mask(batch.index < 50, infinity))
    assert ("x", "level") in failed(spoiled, usual)


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
@pytest.mark.parametrize("rows", [600, 1000])
def test_a_flood_of_a_usual_infinity_fails_in_the_first_week(rng, infinity, rows):
    days = ratios(rng, 0.01, infinity)
    batch = days(4)
    spoiled = batch.assign(x=batch["x"].mask(batch.index < rows, infinity))
    said = message(spoiled, learned(days, 4))
    assert re.search(r"x: (6[01]% of|all) values are infinite, usually", said)


def test_a_segment_that_turns_infinite_fails_though_another_always_is(rng):
    def day(number):
        ratio = np.r_[np.inf, rng.normal(20, 0.2, 199)]
        return pd.DataFrame({"date": date(number), "ticker": range(200), "ratio": ratio})

    usual, batch = learned(day, by="ticker"), day(28)
    assert failed(batch, usual) == set()
    spoiled = batch.assign(ratio=batch["ratio"].mask(batch["ticker"] == 1, np.inf))
    assert "ratio [ticker=1]: a typical value is inf, usually " in message(spoiled, usual)
    finite = batch.assign(ratio=batch["ratio"].replace(np.inf, 5))
    assert "ratio [ticker=0]: a typical value is 5, usually inf" in message(finite, usual)


def test_minus_infinity_is_negative(rng):
    days = feed(lambda _, rows: np.r_[[-np.inf] * 100, rng.normal(0, 1, rows - 100)])
    batch = days(28)
    positive = batch.assign(x=batch["x"].where(batch["x"] == -np.inf, abs(batch["x"])))
    signals = positive.surprise.compare(learned(days)).signals
    assert signals.query("signal == 'negative' and value == 'least'")["passed"].item()

    logs = feed(lambda _, rows: np.r_[[-np.inf] * 100, rng.normal(50, 1, rows - 100)])
    signals = logs(28).surprise.compare(learned(logs)).signals
    assert 0.1 in signals.query("signal == 'negative'")["observed"].tolist()


def test_the_bands_are_means_between_quantiles():
    """Of 1 to 1,000, the 11th to the 100th average 55.5, and the 901st to the 990th 945.5."""
    days = feed(lambda day, rows: np.arange(1, rows + 1))
    table = days(28).surprise.compare(learned(days)).signals.set_index(["signal", "value"])
    observed = table["observed"].sort_index()
    assert observed["level"].to_dict() == pytest.approx(
        {"low": 55.5, "middle": 500.5, "high": 945.5}
    )
    assert observed["spread"].item() == pytest.approx(825.5 - 175.5)
    assert observed["extreme"].to_dict() == {"least": 1, "greatest": 1000}
    assert observed["rounding"].to_dict() == {"whole numbers": 1, "multiples of ten": 0.1}


def test_the_spread_of_a_level_that_wanders_is_watched(rng):
    days = feed(lambda _, rows: rng.normal(rng.normal(1000, 20), 5, rows))
    assert signals(days, lambda x: x.mean() + 2 * (x - x.mean())) == {"spread"}


def test_codes_with_a_gap_have_no_spread_to_lose(rng):
    def stores(share):
        return np.where(rng.random(4000) < share, 30_000, 300) + rng.integers(0, 150, 4000)

    days = feed(lambda *_: stores(0.093))
    assert "spread" not in signals(days, lambda _: stores(0.15))


def test_delays_must_keep_their_sign():
    flights = load()[["date", "arr_delay"]]
    usual = flights.query("date < '2013-01-29'").surprise.profile(over="date")
    day = flights[flights["date"] == "2013-01-29"]
    assert failed(day, usual) == set()
    assert ("arr_delay", "negative") in failed(day.assign(arr_delay=day["arr_delay"].abs()), usual)


def test_one_count_far_below_zero_fails(rng):
    days = feed(lambda _, rows: rng.lognormal(6, 2.5, rows).astype(int), rows=200)
    batch = days(28).assign(x=lambda rows: rows["x"].mask(rows.index == 3, -70_000))
    assert "the least value is -70,000" in message(batch, learned(days))


def test_a_temperature_may_cross_zero(rng):
    days = feed(lambda day, rows: rng.normal(8 + 3 * np.sin(day), 1, rows).clip(0.1), rows=100)
    assert signals(days, lambda x: x - x.mean() + 0.5) <= {"psi", "far"}


def test_rain_may_fall_after_a_dry_month(rng):
    def rain(day, rows):
        return np.where(np.arange(rows) < 3 * (day % 3 == 0), rng.lognormal(-4, 1.5), 0)

    assert signals(feed(rain, rows=72), lambda x: x.mask(x.index < 3, 0.9)) == set()


def running_totals(rng, steps):
    sizes = rng.lognormal(8, 1, 50)
    return feed(lambda day, _: (sizes * (20 + np.sum(steps[: day + 1]))).round())


def test_a_running_total_must_not_fall(rng):
    days = running_totals(rng, rng.normal(0.2, 0.01, 29))
    fifth = days(28)["x"].rank() == 45
    assert signals(days, lambda x: x.mask(fifth, x / 10)) == {"total"}


def test_a_sum_that_grew_by_fits_and_starts_may_fall(rng):
    days = running_totals(rng, [*rng.exponential(0.2, 28), 0.2])
    assert signals(days, lambda _: days(27)["x"] - 50) == set()


def test_a_retry_or_a_backfill_of_a_running_total_is_no_fall(rng):
    days = running_totals(rng, rng.normal(0.2, 0.01, 29))
    assert failed(days(20), learned(days), key=days(20)["date"][0]) == set()


def test_the_sum_of_row_ids_may_fall_with_the_rows():
    def make(day, rows=1000):
        return feed(lambda *_: 1000 * day + np.arange(rows))(day)

    assert failed(make(28, 860), learned(make)) == set()


@pytest.mark.parametrize("change", [lambda x: x * 0, lambda x: x // 2, lambda x: x - x % 3 // 2])
def test_a_rising_id_must_stay_unique(change):
    assert "unique" in signals(feed(lambda day, rows: rows * day + np.arange(rows)), change)


def test_a_join_that_fans_out_repeats_the_ids(rng):
    def make(day):
        rows = orders(rng, day, int(rng.integers(600, 1400)))
        return rows.assign(id=[f"o{day}-{n}" for n in range(len(rows))])

    batch = make(28)[:800]
    fanned = pd.concat([batch, batch[:240].assign(pay="card", kilos=lambda x: x["kilos"] * 1.01)])
    assert ("id", "unique") in failed(fanned, learned(make))


def test_each_ticker_has_its_own_level(rng):
    prices = rng.lognormal(5, 1.5, 100) * rng.lognormal(0, 0.02, (29, 100)).cumprod(axis=0)

    def make(day):
        return feed(lambda *_: prices[day])(day).assign(ticker=[f"T{n}" for n in range(100)])

    usual, batch = reloaded(learned(make, by="ticker")), make(28)
    assert failed(batch, usual) == set()
    in_pounds = batch.assign(x=batch["x"].mask(batch.index < 10, batch["x"] / 100))
    levels = in_pounds.surprise.compare(usual).signals.query("not passed and signal == 'level'")
    assert set(levels.index) - {"(all)"} == {f"T{n}" for n in range(10)}
    assert "x [ticker=T3]: a typical value is 0," in message(
        batch.assign(x=batch["x"].mask(batch.index == 3, 0)), usual
    )


def test_durations_are_told_as_durations(rng):
    days = feed(lambda _, rows: pd.to_timedelta(rng.normal(600, 20, rows), "s"))
    batch = days(28).assign(x=lambda rows: rows["x"].mask(rows.index == 0, pd.Timedelta(days=2)))
    assert "the greatest value is 2 days" in message(batch, learned(days))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x.mask(x.index < 150, x + " "), "15% of values have spaces"),
        (lambda x: x.str[:16], "values are 16.0 characters long on average, usually 20.0"),
    ],
)
def test_text_keeps_its_characters_and_its_length(rng, change, words):
    days = feed(lambda _, rows: [f"a{n}" for n in rng.integers(10**18, 9 * 10**18, rows)])
    batch = days(28)
    assert words in message(batch.assign(x=change(batch["x"])), learned(days))


def test_a_few_notes_may_have_any_length(rng):
    def notes(day, rows):
        return ["ok" + "x" * (day % 2), "checked"] + [None] * (rows - 2)

    assert signals(feed(notes), lambda x: x.mask(x.index == 0, "a long story " * 30)) == set()


def test_a_slice_with_a_mistyped_year_does_not_blind_the_total(rng):
    days = running_totals(rng, rng.normal(0.2, 0.01, 31))
    usual = learned(days).update(days(28).assign(date=pd.Timestamp("2025-01-29"))).update(days(29))
    batch = days(30).assign(x=lambda rows: rows["x"].mask(rows["x"].rank() == 45, 1))
    assert ("x", "total") in failed(batch, usual)


def test_more_rows_may_share_more_of_their_values(rng):
    def make(day, rows=1000):
        return feed(lambda *_: rng.integers(0, 20_000, rows))(day)

    assert ("x", "unique") not in failed(make(28, 8000), learned(make))


def cities(rng, day):
    """The first is 6 on every day, and the others vary."""
    x = np.append(6, rng.integers(1, 16, 4))
    return feed(lambda *_: x)(day).assign(city=list("abcde"))


def test_a_tied_segment_may_move_as_the_others_do(rng):
    usual, batch = learned(lambda day: cities(rng, day), by="city"), cities(rng, 28)
    assert failed(batch.assign(x=[4, *batch["x"][1:]]), usual) == set()
    assert ("x", "level") in failed(batch.assign(x=[600, *batch["x"][1:]]), usual)


def test_a_day_without_the_dearest_item_has_no_cap(rng):
    prices = [*np.arange(9, 20.0), 20.75, 35.95]
    shares = np.array([*[0.07] * 11, 0.2, 0.03])

    def sales(day):
        return pd.DataFrame({"day": day, "price": rng.choice(prices, 400, p=shares)})

    usual = learned(sales, over="day")
    assert ("price", "cap") not in failed(sales(28).query("price < 30"), usual)
    assert ("price", "cap") in failed(sales(28).clip(upper=15).assign(day=28), usual)


@pytest.mark.parametrize("factor", [1000, 1 / 1000])
@pytest.mark.parametrize("share", [0.01, 0.04])
def test_values_far_too_small_fail_as_those_far_too_large_do(amounts, share, factor):
    assert "far" in signals(amounts, lambda x: x.mask(x.index < 1000 * share, x * factor))


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
@pytest.mark.parametrize("constant", [0, 5])
def test_one_infinity_in_a_constant_column_fails(constant, infinity):
    days = feed(lambda _, rows: np.full(rows, float(constant)))
    assert signals(days, lambda x: x.mask(x.index == 0, infinity)) == {"extreme"}


def test_a_running_total_may_stand_still_in_another_order(rng):
    sizes = rng.lognormal(8, 1, 50)

    def make(day):
        totals = rng.permutation(sizes * (20 + 0.2 * min(day, 27)))
        return pd.DataFrame({"date": date(day), "x": totals, "noise": rng.random(50)})

    usual = reloaded(learned(make))
    assert all(failed(make(28), usual) == set() for _ in range(10))
