"""The keys of a history's slices: their type, their order and their dates."""

import numpy as np
import pandas as pd
import pytest
from shop import START, learned, message, orders
from support import reloaded

WRITTEN = {
    "time stamps": lambda date: date,
    "dates": lambda date: date.date(),
    "periods": lambda date: date.to_period("D"),
    "ISO text": lambda date: f"{date:%Y-%m-%d}",
    "two offsets": lambda date: f"{date:%Y-%m-%d}T00:00:00+0{1 + (date.day > 14)}:00",
    "integers": lambda date: int(f"{date:%Y%m%d}"),
}


@pytest.mark.parametrize("written", WRITTEN.values(), ids=WRITTEN)
def test_weekdays_are_known_however_the_date_is_written(rng, written):
    def make(day, rows=None):
        batch = orders(rng, day, rows or rng.poisson(200 if day % 7 > 4 else 1000))
        return batch.assign(date=written(START + pd.Timedelta(days=day)))

    usual = reloaded(learned(make, over="date").update(make(28), key="run-28"))
    assert usual.keys[-1] == "run-28"
    assert make(29).surprise.compare(usual).passed
    assert make(33).surprise.compare(usual).passed
    assert "rows: 200" in message(make(29, rows=200), usual)


def test_rows_with_two_offsets_are_one_day(rng):
    def make(day):
        return orders(rng, day).assign(date=(START + pd.Timedelta(days=day)).tz_localize("CET"))

    stamps = ["2024-03-31T01:30:00+01:00"] * 500 + ["2024-03-31T03:30:00+02:00"] * 500
    usual = learned(make, 7).update(make(7).assign(date=stamps))
    assert usual.keys[-1] == pd.Timestamp("2024-03-31", tz="CET")


@pytest.mark.parametrize(
    "keys",
    [
        [f"{date:%d/%m/%Y}" for date in pd.date_range("2024-01-16", periods=29)],
        [f"load_{n}" for n in range(1, 30)],
        list(range(1, 30)),
    ],
)
def test_update_drops_the_slice_that_came_first(rng, keys):
    def make(day):
        return orders(rng, day, 30).assign(date=keys[day])

    usual = learned(make, over="date")
    assert usual.keys == keys[:28]
    assert usual.update(make(28)).keys == keys[1:]


def test_ordered_categories_order_the_slices(rng):
    months = pd.Categorical(["Mar", "Jan", "Feb"], ["Jan", "Feb", "Mar"], ordered=True)
    rows = pd.DataFrame({"month": months, "x": [1, 2, 3]})
    assert rows.surprise.profile(over="month").keys == ["Jan", "Feb", "Mar"]


def test_a_late_batch_takes_its_place_in_time(rng):
    usual = pd.concat(orders(rng, day, 30) for day in (0, 1, 3)).surprise.profile(over="date")
    assert usual.update(orders(rng, 2, 30)).keys == list(pd.date_range(START, periods=4))


def test_the_same_rows_are_added_once_and_other_rows_of_that_date_again(rng):
    batch = orders(rng, 7)
    once = learned(lambda day: orders(rng, day), 7).update(batch)
    assert once.update(batch[::-1]) == once
    twice = once.update(orders(rng, 7))
    assert twice.keys == [*once.keys, once.keys[-1]]
    assert reloaded(twice).update(batch, key="2024-01-08") == once


def test_a_key_replaces_its_slice_however_its_date_is_written(rng):
    usual = learned(lambda day: orders(rng, day, 30).astype({"date": str}), 3, over="date")
    assert usual.update(orders(rng, 1, 30), key=pd.Timestamp("2024-01-02")).keys == usual.keys


def test_a_batch_without_a_key_gets_a_name(rng):
    batch = orders(rng, 3, 30).drop(columns="date")
    usual = learned(lambda day: orders(rng, day, 30), 3).update(batch).update(batch)
    assert usual.keys[3:] == [("batch", 1), ("batch", 2)]


@pytest.mark.parametrize(
    ("freq", "zone", "start"),
    [
        ("D", "America/Santiago", "2024-09-04"),
        ("D", "America/Santiago", "2024-04-02"),
        ("D", "Africa/Cairo", "2024-04-22"),
        ("7D", "Europe/Berlin", "2024-03-05"),
        ("7D", None, "2024-01-03"),
        ("2W", None, "2024-01-03"),
        ("2MS", None, "2024-02-03"),
        ("6h", None, "2024-01-03"),
    ],
)
def test_updates_get_the_slices_of_pandas(rng, freq, zone, start):
    step = {"D": "1h", "6h": "20min"}.get(freq, "12h" if freq == "2MS" else "7h")
    rows = pd.DataFrame({"at": pd.date_range(start, periods=800, freq=step, tz=zone), "x": 1.0})
    grouper = pd.Grouper(key="at", freq=freq)
    labels, batches = zip(*list(rows.groupby(grouper))[:7], strict=True)
    usual = pd.concat(batches[:2]).surprise.profile(over=grouper)
    for batch in (*batches[3:], batches[2]):
        batch.surprise.compare(usual)
        usual = usual.update(batch)
    assert usual.keys == list(labels)


def test_a_profile_tells_its_columns_and_keys():
    rows = pd.DataFrame({"day": np.arange(6) // 2, "shop": "a", "x": 1.5, 7: "S"})
    assert (rows.surprise.profile().columns, rows.surprise.profile().keys) == (list(rows), [])
    usual = rows.surprise.profile(over="day", by="shop")
    assert (usual.columns, usual.keys) == (["x", 7], [0, 1, 2])
