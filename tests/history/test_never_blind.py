"""However long a history has rolled, and whatever it has taken, each column is still watched."""

import io
import json
import re

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from shop import START, failed, learned, message, orders
from support import reloaded

import pdsurprise
from examples.flights import load


def rolled(usual, make, days):
    for day in days:
        usual = usual.update(make(day))
    return usual


def passes(batch, usual, *cols):
    return batch.surprise.compare(usual, *cols).passed


def test_a_unit_error_in_the_weather_fails_all_year():
    weather = load("weather.csv")[["date", "temp", "dewp"]]
    days = [day for _, day in weather.groupby("date")]
    usual = pd.concat(days[:28]).surprise.profile(over="date")
    for number, day in enumerate(days[28:]):
        if number % 6 == 0:
            report = day.assign(temp=day["temp"] * 1000, dewp=day["dewp"] * 1000).surprise.compare(
                usual
            )
            assert not report.table.loc[["temp", "dewp"], "passed"].any(), day["date"].iloc[0]
        usual = usual.update(day)


@pytest.mark.parametrize("is_dated", [True, False])
@pytest.mark.parametrize("factor", [1000, 0, -1, np.inf])
def test_a_rising_price_is_still_watched(rng, factor, is_dated):
    def make(day):
        return orders(rng, day).assign(price=100 * 1.005**day * rng.normal(1, 0.02, 1000))

    usual = reloaded(rolled(learned(make, over="date"), make, range(28, 33)))
    batch = make(33) if is_dated else make(33).drop(columns="date")
    assert "price: moves on with a trend" in str(batch.surprise.compare(usual))
    assert passes(batch, usual)
    spoiled = batch.assign(price=batch["price"] * factor)
    assert ("price", "level" if factor else "zero") in failed(spoiled, usual)
    assert "price" in message(spoiled, usual, threshold=0.2)
    assert spoiled.surprise.psi(usual, "price") > 1


def test_a_trend_may_go_as_far_as_the_time_since_the_history_allows(rng):
    def make(day, level=None):
        return orders(rng, day).assign(
            row=1000 * (day if level is None else level) + np.arange(1000)
        )

    usual = learned(make)
    assert passes(make(200), usual)
    assert passes(make(2), learned(lambda day: make(100 + day)))
    assert not passes(make(28, level=200), usual)
    assert not passes(make(28, level=-100), usual)


def test_an_undated_week_number_may_start_over_but_not_become_zero(rng):
    def make(day, week=None):
        return orders(rng, day).assign(run=day, week=49 + day // 7 if week is None else week)

    usual = learned(make, over="run", cols=["price", "week"])
    assert [passes(make(28, week), usual) for week in (53, 1, 0)] == [True, True, False]


def test_a_change_of_unit_is_accepted_and_the_next_fault_is_not(rng):
    def in_thousands(day):
        return orders(rng, day).eval("price = price / 1000")

    usual = rolled(learned(lambda day: orders(rng, day)), in_thousands, range(28, 53))
    assert passes(in_thousands(53), usual)
    assert not passes(in_thousands(53).assign(price=0.0), usual)
    assert not passes(in_thousands(53).eval("price = price / 100"), usual)


def test_a_weekly_version_label_must_not_become_empty(rng):
    def make(day):
        return orders(rng, day).assign(version=f"v1.{7 + day // 7}")

    usual = learned(make)
    assert passes(make(28), usual)
    assert "version: the format has changed: 0% are written like 'x.x'" in message(
        make(28).assign(version=""), usual
    )


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M:%S", "%d-%m-%Y %H:%M:%S", "%Y-%m-%d %H:%M"])
def test_a_text_time_stamp_must_keep_its_format(rng, form):
    def make(day, form="%Y-%m-%d %H:%M:%S"):
        loaded = START + pd.Timedelta(days=day, seconds=int(rng.integers(86_400)))
        return orders(rng, day).assign(loaded=loaded.strftime(form))

    usual = reloaded(learned(make))
    assert passes(make(28), usual)
    assert "the format has changed: 0% are written like 'yyyy-nn-nn nn:nn:nn'" in message(
        make(28, form), usual
    )


def test_a_column_that_was_empty_at_first_is_watched_once_it_is_filled(rng):
    def make(day):
        return orders(rng, day).assign(tip=rng.lognormal(size=1000) if day else np.nan)

    usual = rolled(learned(make, days=1), make, range(1, 60))
    assert passes(make(60), usual)
    assert ("tip", "far") in failed(make(60).eval("tip = tip * 1000"), usual)


@pytest.mark.parametrize("by", [None, "pay"])
def test_a_new_column_is_learned(rng, by):
    def make(day):
        return orders(rng, day).assign(
            tip=rng.lognormal(size=1000), row=1000 * day + np.arange(1000)
        )

    usual = learned(lambda day: orders(rng, day), by=by)
    for day in range(28, 38):
        assert passes(make(day), usual)
        usual = usual.update(make(day))
    assert usual.columns[-2:] == ["tip", "row"]
    assert ("tip", "nulls") in failed(make(38).assign(tip=np.nan), reloaded(usual))


def test_a_history_of_chosen_columns_learns_no_other(rng):
    usual = learned(lambda day: orders(rng, day), cols=["kilos", "pay"])
    assert usual.update(orders(rng, 28)).columns == ["kilos", "pay"]


def test_a_new_column_that_cannot_be_read_is_left_out(rng):
    usual = learned(lambda day: orders(rng, day), 7)
    assert usual.update(orders(rng, 7).assign(tags=[["a"]] * 1000)).columns == usual.columns


def test_a_lost_column_is_excused_by_two_updates_and_then_forgotten(rng):
    def without_pay(day):
        return orders(rng, day).drop(columns="pay")

    usual = learned(lambda day: orders(rng, day), 7).update(without_pay(7), keep=7)
    assert failed(without_pay(8), usual) == {("pay", "schema")}
    usual = usual.update(without_pay(8))
    assert passes(without_pay(9), usual)
    assert passes(orders(rng, 9), usual)
    assert rolled(usual, without_pay, range(9, 14)).columns == ["kilos", "price"]


def test_a_column_of_another_kind_is_learned_anew(rng):
    def in_words(day, words=("light", "heavy")):
        return orders(rng, day).assign(kilos=lambda rows: np.where(rows["kilos"] < 1, *words))

    usual = reloaded(learned(lambda day: orders(rng, day)).update(in_words(28)))
    assert passes(in_words(29), usual)
    assert passes(orders(rng, 29), usual)
    assert ("kilos", "far") in failed(orders(rng, 29).eval("kilos = kilos * 1000"), usual)
    usual = rolled(usual, in_words, range(29, 37))
    assert passes(in_words(37), usual)
    assert ("kilos", "unseen") in failed(in_words(37, ("light", "?")), usual)


def test_numbers_that_became_text_never_pass_as_labels(rng):
    def as_text(day):
        return orders(rng, day).astype({"kilos": str})

    usual = reloaded(learned(lambda day: orders(rng, day)).update(as_text(28)))
    assert re.search(r"kilos: .*looks like numbers.*pd.to_numeric", message(as_text(29), usual))
    with pytest.raises(TypeError, match=r"'kilos'.*looks like numbers"):
        learned(as_text, 7)


def test_the_surprise_of_rows_follows_the_history(rng):
    """Against N(100, 1), the cross-entropy of the same is its entropy, 1.419."""
    days = [
        orders(rng, day).assign(price=rng.normal(100 * (day >= 7), 1, 1000)) for day in range(15)
    ]
    usual = pd.concat(days[:7]).surprise.profile(["price"], over="date")
    for day in days[7:14]:
        usual = usual.update(day, keep=7)
    assert days[14].surprise.cross_entropy(usual, "price") == pytest.approx(1.419, abs=0.07)
    strange = days[14].assign(price=np.append(0, days[14]["price"][1:]))
    assert strange.surprise.outliers(usual, n=1).index.tolist() == [0]


def test_a_moving_column_passes_when_it_is_named(rng):
    def make(day):
        return orders(rng, day).assign(week=(START + pd.Timedelta(days=day)).week)

    usual = learned(make)

    class Orders(pa.DataFrameModel):
        week: int = pa.Field(psi=usual)

    assert passes(make(28), usual, ["price", "week"])
    Orders.validate(make(28))
    with pytest.raises(pa.errors.SchemaError, match="neither the history's nor that part"):
        Orders.validate(make(28).assign(week=30))


@pytest.mark.parametrize("chunks", [False, True])
def test_invoice_numbers_are_one_column_of_codes_however_they_are_read(rng, chunks):
    def text(day):
        """Every fifth day has no cancellation, so its invoices are read as integers."""
        numbers = (500_000 + 100 * day + np.sort(rng.integers(0, 100, 1000))).astype(str)
        cancelled = np.where((np.arange(1000) >= 990) & (day % 5 > 0), "C", "")
        return orders(rng, day).assign(invoice=np.char.add(cancelled, numbers)).to_csv(index=False)

    def make(day):
        return pd.read_csv(io.StringIO(text(day)), chunksize=400 if chunks else None)

    usual = learned(lambda day: pd.read_csv(io.StringIO(text(day))), over="date")
    for day in range(28, 37):
        assert pdsurprise.compare(make(day), usual).passed
        usual = usual.update(make(day))
    whole = pd.read_csv(io.StringIO(text(40)))
    assert whole.surprise.psi(usual, "invoice") > 0
    assert ("invoice", "commonest") in failed(whole.assign(invoice=0), usual)


def test_a_categorical_date_column_is_not_taken_for_an_old_file(rng):
    rows = pd.concat(orders(rng, day, 50) for day in range(5)).astype({"date": "category"})
    for profile in (rows.surprise.profile(), rows.assign(n=1).surprise.profile(over="n")):
        assert "0.1" not in " ".join(rows.surprise.compare(profile).table["note"])


def test_addresses_of_five_rows_each_stay_out_of_the_file(rng):
    addresses = [f"user{n}@example.com" for n in range(200)] * 5
    usual = learned(lambda day: orders(rng, day)).update(orders(rng, 28).assign(pay=addresses))
    assert "example" not in json.dumps(usual.to_dict())
    assert passes(orders(rng, 29), usual)


def test_a_column_that_came_once_may_be_absent(rng):
    usual = learned(lambda day: orders(rng, day)).update(orders(rng, 28).assign(debug=1))
    assert passes(orders(rng, 29), usual)


def test_a_column_that_often_stays_away_may_do_so_again(rng):
    def make(day):
        return orders(rng, day).assign(**({} if day % 3 == 1 else {"tip": rng.random(1000)}))

    assert passes(make(28), learned(make))


def test_a_new_column_of_numbers_left_as_text_is_not_learned(rng):
    batch = orders(rng, 28).assign(tip=rng.random(1000).astype(str))
    assert "tip" not in learned(lambda day: orders(rng, day)).update(batch).columns


def test_a_new_column_fails_for_a_gross_fault_from_its_first_update(rng):
    def make(day):
        return orders(rng, day).assign(tip=rng.normal(50, 5, 1000))

    usual = learned(lambda day: orders(rng, day)).update(make(28))
    assert failed(make(29).assign(tip=np.nan), usual) == {("tip", "nulls")}
    assert ("tip", "level") in failed(make(29).eval("tip = tip * 1000"), usual)


@pytest.mark.parametrize("bad_day", [2, 14, 27])
def test_one_bad_slice_does_not_blind_a_rising_price(rng, bad_day):
    def make(day, factor=1):
        return orders(rng, day).assign(price=factor * 100 * 1.005**day * rng.normal(1, 0.02, 1000))

    usual = learned(lambda day: make(day, 1000 if day == bad_day else 1))
    assert [passes(make(28, factor), usual) for factor in (1, 2, 1000)] == [True, False, False]


def test_an_accepted_unit_is_watched_within_days(rng):
    def make(day, factor=1.0):
        return orders(rng, day).eval(f"kilos = kilos * {factor}")

    usual = rolled(learned(make), lambda day: make(day, 0.001), range(28, 33))
    for day in range(33, 58, 4):
        verdicts = [passes(make(day, factor), usual) for factor in (0.001, 0.01, 0.0001)]
        assert verdicts == [True, False, False]
        usual = rolled(usual, lambda day: make(day, 0.001), range(day, day + 4))


@pytest.mark.parametrize(("labels", "rows"), [(50, 50), (1000, 1000), (300, 3000)])
def test_labels_with_few_rows_each_must_not_all_be_renamed(rng, labels, rows):
    def make(day, prefix="st"):
        numbers = range(rows) if rows == labels else rng.integers(0, labels, rows)
        return orders(rng, day, rows).assign(store=[f"{prefix}{n:03}" for n in numbers])

    usual = reloaded(learned(make))
    assert passes(make(28), usual)
    assert ("store", "unseen") in failed(make(28, "xy"), usual)


def test_a_file_holds_no_sum_or_format_that_gives_a_rare_value_away(rng):
    rows = orders(rng, 0, 100).assign(
        phone=[612_345_679] * 6 + [np.nan] * 94, name=["राहुल शर्मा"] * 3 + ["Ann"] * 97
    )
    columns = rows.surprise.profile(over="date").to_dict()["history"]["slices"][0]["columns"]
    assert columns[-2]["sums"][0] / 6 != 612_345_679
    assert columns[-1]["formats"] == [["x", 97], ["x x", 3]]
