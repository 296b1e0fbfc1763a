"""A batch's own date, and its other dates."""

import numpy as np
import pandas as pd
import pytest
from shop import DAILY, START, failed, learned, message, orders
from support import reloaded

DATE = {("date", "date")}


@pytest.fixture(params=["date", DAILY])
def usual(rng, request):
    return reloaded(learned(lambda day: orders(rng, day), over=request.param))


@pytest.mark.parametrize(
    ("date", "words"),
    [
        (pd.NaT, "100% of rows have no date"),
        ("garbage", "100% of rows have no date"),
        (pd.Timestamp(0), "dated 1970-01-01, far from"),
        ("2199-12-31", "dated 2199-12-31, far from"),
    ],
)
def test_a_date_that_is_null_unreadable_or_far_off_fails(rng, usual, date, words):
    batch = orders(rng, 28).assign(date=date)
    assert failed(batch, usual) == DATE
    assert words in message(batch, usual)


def test_some_rows_without_a_date_fail_unless_that_is_usual(rng, usual):
    def make(day):
        return orders(rng, day).assign(date=lambda rows: rows["date"].mask(rows.index < 100))

    assert "10% of rows have no date" in message(make(28), usual)
    assert ("date", "date") not in failed(make(28), learned(make))


def test_a_batch_needs_no_date_and_may_be_late(rng, usual):
    assert failed(orders(rng, 28).drop(columns="date"), usual) == set()
    assert failed(orders(rng, 400), usual) == failed(orders(rng, -30), usual) == set()


def test_the_date_must_be_that_of_the_key(rng, usual):
    batch = orders(rng, 28)
    for key in ("2024-01-29", 20240129, pd.Timestamp("2024-01-29 06:00"), "run-7"):
        assert failed(batch, usual, key=key) == set()
    assert failed(batch, usual, key="2024-01-30") == DATE
    assert "dated 2024-01-29, but the key is 2024-01-28" in message(batch, usual, key="2024-01-28")


def test_update_refuses_a_far_date_unless_it_is_given_a_key(rng, usual):
    batch = orders(rng, 28).assign(date=pd.Timestamp(0))
    with pytest.raises(ValueError, match=r"'date' is 1970-01-01, far from.*key="):
        usual.update(batch)
    assert usual.update(batch, key="2024-01-29").keys[-1] == pd.Timestamp("2024-01-29")


def test_keys_that_never_were_dates_need_not_be(rng):
    def make(day):
        return orders(rng, day).assign(date=f"{START + pd.Timedelta(days=day):%d/%m/%Y}")

    usual = learned(make, over="date")
    for day in range(28, 58):
        usual = usual.update(make(day), key=START + pd.Timedelta(days=day))
    assert failed(make(58), usual) == set()


def with_dates(rng, day):
    rows = orders(rng, day)
    return rows.assign(
        shipped=rows["date"] + pd.to_timedelta(rng.gamma(4, 0.5, 1000), "D"),
        loaded=rows["date"] + pd.Timedelta(days=1, seconds=int(rng.integers(600))),
        born=pd.Timestamp("1950-01-01") + pd.to_timedelta(rng.integers(0, 18_000, 1000), "D"),
        month=rows["date"].dt.to_period("M").dt.start_time,
    )


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("shipped", lambda x: x + pd.Timedelta(days=3), "3 days later than usual for the batch"),
        ("loaded", lambda x: x - pd.Timedelta(days=1), "24 hours earlier"),
        ("born", lambda x: pd.Timestamp(0), "years earlier than usual"),
    ],
)
def test_other_dates_keep_their_lag_or_their_values(rng, column, change, words):
    usual, batch = reloaded(learned(lambda day: with_dates(rng, day))), with_dates(rng, 28)
    spoiled = batch.assign(**{column: change(batch[column])})
    assert (column, "date") in failed(spoiled, usual)
    assert words in message(spoiled, usual)


def test_other_dates_pass_for_months_with_or_without_updates(rng):
    frozen = usual = learned(lambda day: with_dates(rng, day))
    for day in range(28, 70):
        batch = with_dates(rng, day)
        assert failed(batch, usual) == set()
        assert day % 7 or failed(batch, frozen) == set()
        usual = usual.update(batch)
    assert failed(batch.drop(columns="date").assign(price=np.flip(batch["price"])), frozen) == set()


def test_a_slice_without_a_date_fails_in_a_check_of_several(rng, usual):
    week = pd.concat([orders(rng, 28), orders(rng, 29), orders(rng, 30).assign(date=pd.NaT)])
    assert ("date", "date") in failed(week, usual, over="date") & failed(week, usual, over=DAILY)


def test_rows_of_several_dates_are_not_those_of_a_key_between_them(rng, usual):
    mixed = pd.concat([orders(rng, 3, 500), orders(rng, 28, 500)])
    assert failed(mixed, usual, key="2024-01-29") == failed(mixed, usual, key="2024-01-11") == DATE


def test_files_that_each_span_days_keep_their_keys(rng):
    def make(week):
        return pd.concat(orders(rng, 7 * week + day, 100) for day in range(7))

    usual = learned(lambda day: orders(rng, day, 700), 7)
    for week in range(1, 9):
        usual = usual.update(make(week), key=START + pd.Timedelta(weeks=week), keep=8)
    assert failed(make(9), usual, key=START + pd.Timedelta(weeks=9)) == set()
