"""A batch whose rows have come before."""

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from shop import DAILY, START, failed, message, orders

import pdsurprise

STALE = {("", "stale")}
TODAY = START + pd.Timedelta(days=28)


@pytest.fixture
def days(rng):
    return [orders(rng, day) for day in range(29)]


def profile_of(days, **options):
    return pd.concat(days[:28]).surprise.profile(over="date", **options)


@pytest.mark.parametrize("by", [None, "pay"])
@pytest.mark.parametrize("ago", [1, 3])
def test_an_earlier_batch_fails_under_its_own_date_or_todays(days, ago, by):
    usual, again = profile_of(days, by=by), days[28 - ago]
    assert failed(days[28], usual) == set()
    assert failed(again, usual) == failed(again.assign(date=TODAY)[::-1], usual) == STALE
    assert f"those of batch 2024-01-{29 - ago} again" in message(again, usual)


@pytest.mark.parametrize("key", [pd.Timestamp("2024-01-28"), "2024-01-28", "2024-01-28T06:00"])
def test_its_own_key_makes_it_a_retry(days, key):
    usual = profile_of(days)
    assert days[27].surprise.check(usual, key=key) is days[27]
    assert failed(days[26].assign(date=days[27]["date"]), usual, key=key) == STALE


def test_slices_of_the_call_are_retries_but_must_not_repeat_each_other(days):
    usual = profile_of(days)
    assert failed(pd.concat(days[20:]), usual, over=DAILY) == set()
    again = days[28].assign(date=TODAY + pd.Timedelta(days=1))
    assert "stale [date=2024-01-30]: the rows are those of batch 2024-01-29" in message(
        pd.concat([*days[20:], again]), usual, over=DAILY
    )


@pytest.mark.parametrize(
    "stamp",
    [
        lambda day: START + pd.Timedelta(days=day, hours=3),
        lambda day: f"run-{day * 7919:06}",
        lambda day: 1_700_000_000 + 86_400 * day,
    ],
)
def test_a_copy_with_a_new_stamp_is_stale(days, stamp):
    usual = profile_of([rows.assign(run=stamp(day)) for day, rows in enumerate(days)])
    assert failed(days[28].assign(run=stamp(28)), usual) == set()
    assert failed(days[27].assign(date=TODAY, run=stamp(28)), usual) == STALE


def test_a_share_of_yesterdays_rows_is_measured(days):
    mixed = pd.concat([days[28][:700], days[27][:300].assign(date=TODAY)])
    signals = mixed.surprise.compare(profile_of(days)).signals.query("not passed")
    assert signals["signal"].tolist() == ["stale"]
    assert signals["observed"].item() == pytest.approx(0.3, abs=0.09)


def test_some_columns_of_a_stale_frame_are_stale(days):
    assert failed(days[27], profile_of(days), cols=["price"]) == STALE


def test_a_table_that_often_stays_the_same_is_not_stale(rng):
    days = [orders(rng, 0)]
    for day in range(1, 40):
        fresh = orders(rng, day)
        days.append(fresh if rng.random() < 0.5 else days[-1].assign(date=fresh["date"]))
    usual = profile_of(days)
    for batch in days[28:]:
        assert failed(batch, usual) == set()
        usual = usual.update(batch)


def test_a_snapshot_that_always_changes_a_little_must_change(rng):
    days = [orders(rng, 0)]
    for day in range(1, 29):
        fresh = orders(rng, day)
        days.append(pd.concat([days[-1][10:], fresh[:10]]).assign(date=fresh["date"].iloc[0]))
    usual = profile_of(days)
    assert failed(days[28], usual) == set()
    assert failed(days[27].assign(date=TODAY), usual) == STALE


def test_a_few_flags_may_come_again_by_chance():
    def make(day, ones):
        return pd.DataFrame({"day": day, "flag": np.arange(1000) < ones})

    usual = pd.concat(make(day, 480 + day) for day in range(28)).surprise.profile(over="day")
    assert make(28, 490).surprise.compare(usual).passed


def test_a_checks_key_survives_yaml_and_may_be_a_function(days):
    usual, keys = profile_of(days), ["2024-01-28"]

    def schema(key):
        return pa.DataFrameSchema(checks=pdsurprise.checks.psi(usual, key=key))

    pa.DataFrameSchema.from_yaml(schema(pd.Timestamp(keys[0])).to_yaml()).validate(days[27])
    with pytest.raises(pa.errors.SchemaError, match="those of batch 2024-01-28 again"):
        pa.DataFrameSchema.from_yaml(schema(None).to_yaml()).validate(days[27])

    later = schema(lambda: keys[-1])
    later.validate(days[27])
    keys.append("2024-01-29")
    with pytest.raises(pa.errors.SchemaError, match="the key is 2024-01-29"):
        later.validate(days[27])
    with pytest.raises(TypeError, match="key= is a function"):
        later.to_yaml()


def test_a_key_that_means_nothing_is_refused(days):
    usual = profile_of(days)
    for reference, options, words in [
        (days[0], {"key": 1}, "this reference has none"),
        (usual, {"key": 1, "over": "date"}, "not both"),
        (usual, {"key": [1]}, "a date, a number or a name"),
        (usual, {"key": pd.NaT}, "a date, a number or a name"),
    ]:
        with pytest.raises((ValueError, TypeError), match=words):
            days[28].surprise.compare(reference, **options)


@pytest.mark.parametrize(("size", "copies"), [(9, [8]), (20, [5]), (28, [3, 12, 26, 27])])
def test_a_few_copies_in_the_history_do_not_excuse_the_next(days, size, copies):
    for day in copies:
        days[day] = days[day - 1].assign(date=days[day]["date"])
    days = [rows.assign(loaded=rows["date"]) for rows in days[: size + 1]]
    again = days[-2].assign(date=days[-1]["date"], loaded=days[-1]["date"])
    assert ("", "stale") in failed(again, profile_of(days[:-1]))


def test_a_file_that_stays_the_same_on_sundays_must_change_on_other_days(days):
    for day in range(6, 28, 7):
        days[day] = days[day - 1].assign(date=days[day]["date"])
    usual = profile_of(days)
    assert failed(days[27].assign(date=TODAY), usual) == STALE
    assert failed(days[27].assign(date=pd.Timestamp("2024-02-04")), usual) == set()


def test_slices_that_lost_the_column_which_told_their_rows_apart_are_not_stale(rng):
    def batch(at):
        return orders(rng, at).drop(columns="price").assign(size=rng.integers(300, size=1000))

    usual = profile_of([batch(at) for at in range(28)])
    lost = pd.concat([batch(28), batch(29)]).drop(columns="kilos")
    assert {signal for _, signal in failed(lost, usual, over="date")} == {"schema"}
