"""A feed's life under a Guard: its first day, failures, accepted changes, reruns and backfills."""

import numpy as np
import pandas as pd
import pytest
from shop import DAILY, date, guarded, learned, refusal, stored
from support import reloaded

import pdsurprise
from pdsurprise import DriftWarning, Guard


def in_cents(batch):
    return batch.assign(price=100 * batch["price"])


def test_one_line_is_a_whole_job_from_its_first_day(folder, day):
    batches = [day(at) for at in range(30)]
    for batch in batches:
        assert Guard(folder, over="date").check(batch) is batch
    guard = Guard(folder, over="date")
    assert list(guard.log.columns) == ["rows", "verdict", "message"]
    assert list(guard.log.index) == [*map(date, range(30))]
    assert list(guard.log["verdict"]) == ["learning"] * 7 + ["passed"] * 23
    assert set(guard.log["rows"]) == {1000}
    assert len(stored(folder)) == 30
    assert guard.profile == pd.concat(batches[2:]).surprise.profile(over="date")


def test_learning_gives_the_profile_of_the_same_rows(folder, day):
    days = [day(at) for at in range(28)]
    options = {"over": DAILY, "by": "pay", "bins": {"kilos": [1, 2]}}
    guard = guarded(folder, days.__getitem__, **options)
    assert guard.profile == learned(days.__getitem__, **options)
    today = day(28)
    theirs = today.surprise.compare(guard.profile).table
    pd.testing.assert_frame_equal(today.surprise.compare(guard).table, theirs)


def test_a_failure_is_recorded_but_not_learned(guard, day):
    before = guard.profile
    said = refusal(guard, in_cents(day(28)))
    assert said.startswith("Drift in orders, 2024-01-29:\nprice: ")
    assert said.endswith("accept('2024-01-29').")
    assert guard.profile == before
    assert guard.log["verdict"].iloc[-1] == "failed"
    assert guard.log["message"].iloc[-1].startswith("price: ")
    guard.check(day(29))


def test_a_lasting_change_keeps_failing_until_one_accept(guard, day):
    for at in range(28, 68):
        said = refusal(guard, in_cents(day(at)))
    assert "40 batches in a row that failed, since 2024-01-29" in said
    assert "accept()" in said
    assert guard.accept() == [*map(date, range(28, 68))]
    assert list(guard.log["verdict"][28:]) == ["accepted"] * 40
    guard.check(in_cents(day(68)))


CHANGES = {
    "unit": in_cents,
    "nulls": lambda x: x.assign(kilos=x["kilos"].mask(x.index % 5 < 2)),
    "all null": lambda x: x.assign(kilos=np.nan),
    "rows": lambda x: x.head(500),
    "label": lambda x: x.replace({"pay": {"card": "Card"}}),
    "lost": lambda x: x.drop(columns="pay"),
    "renamed": lambda x: x.rename(columns={"price": "cost"}),
    "retyped": lambda x: x.assign(pay=x["pay"].str.len()),
    "rounded": lambda x: x.round({"price": 0}),
    "shuffled": lambda x: x.assign(price=x["price"].to_numpy()[::-1]),
    "repeats": lambda x: pd.concat([x.head(700), x.head(300)]),
    "sign": lambda x: x.assign(price=-x["price"]),
}


@pytest.mark.parametrize("failures", [1, 6])
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_after_accept_the_same_passes_and_so_does_the_old(guard, day, change, failures):
    for at in range(28, 28 + failures):
        refusal(guard, change(day(at)))
    guard.accept()
    for at in range(28 + failures, 32 + failures):
        assert day(at).surprise.compare(guard).passed
        guard.check(change(day(at)))


@pytest.mark.parametrize("by", [None, "pay"])
def test_one_accept_ends_a_failure_under_a_threshold_too(tmp_path, day, by):
    guard = guarded(tmp_path, day, threshold=0.25, by=by)
    refusal(guard, batch := in_cents(day(28)))
    guard.accept()
    guard.check(batch)
    for at in range(29, 60):
        if at < 35:
            assert day(at).surprise.compare(guard).passed
        guard.check(in_cents(day(at)))
    refusal(guard, day(60))


def test_small_weekends_pass_from_the_first_on(tmp_path, day):
    guard = Guard(tmp_path, over="date")
    for at in range(28):
        guard.check(day(at, 200 if at % 7 > 4 else 1000))


def test_an_hourly_feed_learns_its_first_day_and_then_knows_each_hour(tmp_path, day, rng):
    def hour(at):
        batch = day(0, 100 if at % 24 < 9 else 400)
        stamps = date(0) + pd.to_timedelta(3600 * at + rng.integers(0, 3600, len(batch)), "s")
        return batch.assign(date=stamps, paid=stamps + pd.Timedelta(minutes=5))

    guard = Guard(tmp_path, over=pd.Grouper(key="date", freq="h"))
    for at in range(50):
        guard.check(hour(at))
    assert list(guard.log["verdict"]) == ["learning"] * 24 + ["passed"] * 26
    assert "paid: " in refusal(
        guard, hour(50).assign(paid=lambda x: x["paid"] + pd.Timedelta(hours=5))
    )


def test_a_mended_feed_passes_however_long_it_failed(tmp_path, day):
    guard = guarded(tmp_path, lambda at: day(at, 100))
    for at in range(28, 63):
        refusal(guard, in_cents(day(at, 100)))
    guard.check(day(63, 100))


def test_other_rows_for_an_early_key_meet_the_later_batches(tmp_path, day):
    first = day(0)
    guard = guarded(tmp_path, lambda at: day(at) if at else first)
    refusal(guard, first.eval("price = 5 * price"), key=date(0))
    guard.check(first, key=date(0))
    assert guard.log["verdict"].iloc[0] == "learning"


def test_a_further_batch_deletes_no_failure(guard, day):
    refusal(guard, in_cents(day(28)))
    guard.check(day(28))
    assert guard.accept(date(28)) == [date(28)]
    assert guard.profile.keys.count(date(28)) == 2


def test_a_key_stands_in_for_the_column_unless_the_last_batch_had_that(guard, day):
    guard.check(day(28).drop(columns="date"), key=date(28))
    guard.check(day(29), key=date(29))
    assert "date: not in the batch" in refusal(guard, day(30).drop(columns="date"), key=date(30))
    guard.accept()
    guard.check(day(31).drop(columns="date"), key=date(31))


def test_losing_the_only_column_is_a_failure(tmp_path, day):
    guard = guarded(tmp_path, day, cols=["price"])
    assert "price: not in the batch" in refusal(guard, day(28).drop(columns="price"))


@pytest.mark.parametrize("keys", [pd.period_range("2024", periods=2, freq="Q"), [(1, 1), (1, 2)]])
def test_the_advice_names_a_key_that_accept_takes(tmp_path, day, keys):
    guard, batch = Guard(tmp_path), day(0).drop(columns="date")
    guard.check(batch, key=keys[0])
    advised = refusal(guard, batch.drop(columns="pay"), key=keys[1]).split("'")[-2]
    assert guard.accept(advised) == [keys[1]]


def test_learning_the_same_rows_again_changes_nothing(tmp_path, day):
    days = [day(at) for at in range(28)] + [in_cents(day(28))]
    guard = guarded(tmp_path, days.__getitem__)
    refusal(guard, days[28])
    guard.accept()
    before = stored(tmp_path)
    guard.learn(pd.concat(days))
    assert stored(tmp_path) == before


def test_learning_never_makes_a_batch_of_each_time_stamp(tmp_path, day, rng):
    rows = day(0).assign(date=date(0) + pd.to_timedelta(rng.integers(0, 10**6, 1000), "s"))
    with pytest.raises(ValueError, match=r"different time stamps.*pd\.Grouper"):
        Guard(tmp_path, over="date").learn(rows)


def test_a_default_date_is_not_learned_even_as_a_warning(tmp_path, day):
    guard = guarded(tmp_path, day, warn="*")
    with pytest.warns(DriftWarning, match="2099"):
        guard.check(day(28).assign(date=pd.Timestamp("2099")))
    assert guard.profile.keys[-1] == date(27)


def test_accepting_one_odd_day_hides_no_later_one(guard, day):
    refusal(guard, in_cents(day(28)))
    guard.accept()
    assert not day(29).assign(kilos=np.nan).surprise.compare(guard).passed
    assert not in_cents(in_cents(day(29))).surprise.compare(guard).passed
    guard.check(day(29))
    guard.check(day(30))
    refusal(guard, in_cents(day(31)))


def test_the_old_level_is_a_change_again_after_a_week(guard, day):
    refusal(guard, in_cents(day(28)))
    guard.accept()
    for at in range(29, 39):
        guard.check(in_cents(day(at)))
    refusal(guard, day(39))


def test_an_accepted_profile_is_saved_as_such(guard, day):
    refusal(guard, in_cents(day(28)))
    guard.accept()
    assert in_cents(day(29)).surprise.compare(reloaded(guard.profile)).passed


def test_a_table_that_stops_changing_is_accepted_once(guard, day):
    guard.check(last := day(28))
    assert "again" in refusal(guard, last.assign(date=date(29)))
    guard.accept()
    for at in range(30, 35):
        guard.check(last.assign(date=date(at)))
    guard.check(fresh := day(35))
    assert "again" in refusal(guard, fresh.assign(date=date(36)))


def test_a_key_that_lags_its_rows_is_accepted_once(guard, day):
    assert "but the key is 2024-01-30" in refusal(guard, day(28), key=date(29))
    guard.accept()
    for at in range(29, 33):
        guard.check(day(at), key=date(at + 1))
    refusal(guard, day(33), key=date(35))


def test_a_part_of_the_date_that_comes_loose_is_accepted_once(tmp_path, day):
    guard = guarded(tmp_path, lambda at: day(at).assign(day=date(at).day))
    refusal(guard, day(28).assign(day=77))
    guard.accept()
    guard.check(day(29).assign(day=77))


def test_accept_takes_only_the_latest_run(guard, day):
    with pytest.raises(ValueError, match="No batch is waiting"):
        guard.accept()
    refusal(guard, day(28).head(100))
    guard.check(day(29))
    for at in (30, 31):
        refusal(guard, in_cents(day(at)))
    assert guard.accept() == [date(30), date(31)]
    with pytest.raises(ValueError, match=r"give its key, such as 2024-01-29"):
        guard.accept()
    assert guard.accept("2024-01-29") == guard.accept(20240129) == [date(28)]
    with pytest.raises(ValueError, match="didn't fail"):
        guard.accept("2024-01-30")
    with pytest.raises(KeyError, match="no batch 2025-01-01"):
        guard.accept("2025-01-01")


@pytest.mark.parametrize("key", [None, "2024-01-29"])
def test_the_job_runs_again_once_its_batch_is_accepted(guard, day, key):
    refusal(guard, batch := in_cents(day(28)), key=key)
    guard.accept()
    guard.check(batch, key=key)
    assert guard.log["verdict"].iloc[-1] == "accepted"
    assert guard.profile.keys.count(date(28)) == 1
    assert in_cents(day(29)).surprise.compare(guard).passed
    assert "again" in refusal(guard, batch)


def test_an_accepted_key_stays_so_with_other_rows_of_its_kind(guard, day):
    refusal(guard, in_cents(day(28)), key=date(28))
    guard.accept()
    guard.check(in_cents(day(28)), key=date(28))
    guard.check(in_cents(day(29)))


def test_a_retry_replaces_its_own_file(folder, day):
    guard = guarded(folder, day)
    guard.check(batch := day(28))
    once = guard.profile
    assert "retry" in refusal(guard, batch)
    for key in ("2024-01-29", date(28), date(28).date(), 20240129):
        guard.check(batch, key=key)
        assert guard.profile == once
        assert len(stored(folder)) == len(guard.log) == 29
    assert guard.log["verdict"].iloc[-1] == "passed"


def test_a_failure_takes_no_passed_batchs_place(guard, day):
    guard.check(day(28), key=date(28))
    before = guard.profile
    refusal(guard, in_cents(day(28)), key=date(28))
    assert guard.profile == before
    assert guard.log["verdict"].iloc[-1] == "failed"
    guard.check(day(28, 990), key=date(28))
    assert guard.log.iloc[-1].tolist() == [990, "passed", ""]


def test_other_rows_under_a_known_date_are_a_further_batch(guard, day):
    guard.check(day(28))
    guard.check(day(28))
    assert guard.profile.keys.count(date(28)) == 2
    guard.check(day(28), key=date(28))
    assert guard.profile.keys.count(date(28)) == 1


def test_a_backfill_meets_the_batches_before_it(folder, day):
    guard = guarded(folder, lambda at: day(at) if at < 40 else in_cents(day(at)), days=90)
    guard.forget(date(30))
    latest = guard.profile
    assert "59 days before the last batch, 2024-03-30" in refusal(guard, day(30))
    refusal(guard, in_cents(day(30)), key=date(30))
    guard.check(day(30), key=date(30))
    assert guard.profile == latest
    assert list(guard.log.index) == [*map(date, range(90))]
    assert "failed" not in set(guard.log["verdict"])


def test_a_backfill_before_the_first_day_is_still_judged(guard, day):
    refusal(guard, day(-1).assign(price=lambda x: 3 * x["price"]), key=date(-1))
    guard.check(day(-1), key=date(-1))
    assert guard.log["verdict"].iloc[0] == "passed"


def test_a_date_far_from_the_last_fails_without_a_key(guard, day):
    guard.check(day(45))
    assert "366 days after the last batch" in refusal(guard, day(411))
    guard.check(day(46))
    refusal(guard, in_cents(day(47)))
    assert guard.accept() == [date(47)]
    assert guard.log.index[-1] == date(411)


def test_a_job_that_paused_goes_on_after_one_accept(guard, day):
    refusal(guard, day(100))
    assert "2 batches in a row" in refusal(guard, day(101))
    assert guard.accept() == [date(100), date(101)]
    guard.check(day(102))


def test_a_wrong_date_that_was_let_in_locks_nothing(guard, day):
    guard.check(day(400), key=date(400))
    guard.check(day(28))
    guard.check(day(29))


@pytest.mark.parametrize("dates", [pd.NaT, "garbage", pd.Timestamp(0), "two"])
def test_a_batch_without_a_usable_date_fails_and_stands_last(guard, day, dates):
    before = guard.profile
    batch = (
        pd.concat([day(28, 500), day(29, 500)]) if dates == "two" else day(28).assign(date=dates)
    )
    for _ in range(2):
        assert "\ndate: " in refusal(guard, batch)
    assert guard.profile == before
    guard.check(day(28))
    assert list(guard.log["verdict"][28:]) == ["passed", "failed"]
    guard.forget(guard.log.index[-1])
    assert len(guard.log) == 29


def test_the_key_comes_from_over_or_from_key(tmp_path, day):
    for guard in (Guard(tmp_path), Guard(tmp_path, over="when")):
        with pytest.raises(ValueError, match=r"which batch this is.*over=.*key="):
            guard.check(day(0))
    with pytest.raises(ValueError, match=r"several batches.*learn"):
        Guard(tmp_path, over="date").check(pd.concat([day(0), day(1)]))
    with pytest.raises(ValueError, match="first batch has no rows"):
        Guard(tmp_path, over="date").check(day(0).head(0), key=date(0))
    with pytest.raises(ValueError, match="learned nothing yet"):
        _ = Guard(tmp_path).profile
    assert not stored(tmp_path)
    assert Guard(tmp_path).log.empty


@pytest.mark.parametrize(
    "keys", [[f"load_{n}" for n in range(12, 0, -1)], [-2, -1.5, 0, *range(2, 20, 2)]]
)
def test_names_are_in_order_of_arrival_and_numbers_of_value(folder, day, keys):
    guard = Guard(folder, keep=10)
    for key in [*keys, keys[3]]:
        guard.check(day(0).drop(columns="date"), key=key)
    assert list(guard.log.index) == keys
    assert guard.profile.keys == keys[2:]


def test_a_name_takes_the_date_of_its_rows(guard, day):
    refusal(guard, day(29).assign(date=pd.NaT), key="run-29")
    guard.check(day(29), key="run-29")
    guard.check(day(28), key="run-28")
    assert list(guard.log.index[28:]) == guard.profile.keys[-2:] == ["run-28", "run-29"]


@pytest.mark.parametrize("over", ["date", DAILY])
@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_time_stamps_make_a_day_that_a_rerun_names(tmp_path, day, rng, over, zone):
    guard = Guard(tmp_path, over=over)
    for at in range(62, 72):  # over a change of clocks
        stamps = date(at) + pd.to_timedelta(rng.integers(4 * 3600, 86400, 1000), "s")
        guard.check(batch := day(at).assign(date=stamps.tz_localize(zone)))
    guard.check(batch, key="2024-03-12")
    assert len(guard.log) == len(guard.profile.keys) == 10
    guard.forget("2024-03-12")
    assert len(guard.log) == 9


def test_the_hour_that_comes_twice_is_two_batches(tmp_path, day):
    hours = pd.date_range("2024-11-03", periods=4, freq="h", tz="America/New_York")
    guard = Guard(tmp_path, over="date")
    for hour in hours:
        guard.check(day(0).assign(date=hour), key=hour)
    assert list(guard.log.index) == list(hours)
    guard.forget(hours[2])
    assert list(guard.log.index) == list(hours.delete(2))


def test_a_week_is_one_batch_from_the_first(tmp_path, day):
    guard = Guard(tmp_path, over=pd.Grouper(key="date", freq="W"))
    for week in range(3):
        guard.check(pd.concat([day(7 * week + at, 100) for at in range(7)]))
    assert list(guard.log.index) == [date(6), date(13), date(20)]


def test_empty_weekends_pass_without_a_key(tmp_path, day):
    guard = guarded(tmp_path, lambda at: day(at, 1000 * (at % 7 < 5)), days=32, over=DAILY)
    refusal(guard, in_cents(day(32)))
    guard.check(day(33, 0))
    guard.check(day(34, 0))
    for _ in range(2):
        refusal(guard, day(35, 0))
    guard.check(day(35))
    assert list(guard.log["verdict"][32:]) == ["failed", "passed", "passed", "passed"]


def test_a_monthly_pattern_is_known_from_earlier_months(tmp_path, day):
    def sized(at):
        return day(at, 1200 if date(at).day == 1 else 300)

    guard = guarded(tmp_path, sized, days=182)
    assert len(guard.profile.keys) == 28
    refusal(guard, in_cents(sized(182)))
    guard.check(sized(182))
    assert "rows: 1,200" in refusal(guard, day(183, 1200))


def test_an_earlier_month_excuses_nothing_else(tmp_path, day):
    guard = guarded(tmp_path, lambda at: day(at).replace("app", "app" if at > 60 else "web"), 100)
    refusal(guard, day(100).replace("app", "web"))


def test_a_batch_that_only_warns_is_learned(tmp_path, day):
    guard = guarded(tmp_path, day, warn={"*": "rows"})
    with pytest.warns(DriftWarning, match="2024-01-29:\nrows: 500"):
        guard.check(day(28, 500))
    assert guard.profile.keys[-1] == date(28)
    assert guard.log["verdict"].iloc[-1] == "passed"
    assert guard.log["message"].iloc[-1].startswith("Warning: rows: 500")


def test_an_ignored_column_is_not_stored_and_may_go(tmp_path, day):
    guard = Guard(tmp_path, over="date", ignore=["note"])
    guard.check(day(0).assign(note="secret"))
    guard.check(day(1))
    assert not any(b"secret" in content for content in stored(tmp_path).values())
    with pytest.raises(ValueError, match="Did you mean 'note'"):
        Guard(tmp_path, over="date", ignore=["notes"]).check(day(2))


def test_ignoring_an_id_later_makes_no_repeats(tmp_path, day):
    def coarse(at):
        return day(at)[["date", "pay"]].assign(id=range(1000 * at, 1000 * at + 1000))

    guarded(tmp_path, coarse)
    Guard(tmp_path, over="date", ignore=["id"]).check(coarse(28))


def test_a_new_column_is_amber_and_then_watched(guard, day, rng):
    def with_tip(at):
        return day(at).assign(tip=rng.lognormal(size=1000))

    assert with_tip(28).surprise.compare(guard).table.loc["tip", "band"] == "amber"
    guard.check(with_tip(28))
    guard.check(with_tip(29))
    assert "\ntip: " in refusal(guard, with_tip(30).assign(tip=np.nan))


def test_options_may_change_but_for_by_and_counts(tmp_path, day):
    guarded(tmp_path, day, bins={"kilos": [1, 2]})
    guard = Guard(tmp_path, ["kilos", "pay"], over="date", bins={"kilos": [0.5, 1, 3]}, keep=10)
    for at in range(28, 39):
        guard.check(in_cents(day(at)))
    assert len(day(39).surprise.compare(guard).bins("kilos")) == 4
    for options in ({"by": "pay"}, {"counts": "n"}):
        (name,) = options
        with pytest.raises(ValueError, match=f"was made with {name}=None; got {name}="):
            Guard(tmp_path, over="date", **options).check(day(39).assign(n=1))


def test_counts_stand_for_rows(tmp_path, day):
    def counted(at, rows=1000):
        return day(at, rows).value_counts(["date", "pay"]).reset_index(name="n")

    guard = guarded(tmp_path, counted, counts="n")
    guard.check(counted(28))
    assert "rows: 500" in refusal(guard, counted(29, 500))
    with pytest.raises(KeyError, match=r"no column for counts='n'.*'N'"):
        guard.check(counted(29).rename(columns={"n": "N"}))


def test_only_a_check_records(guard, day):
    batch = day(28)
    assert pdsurprise.compare(batch, guard).passed
    assert batch.drop(columns="date").surprise.compare(guard).passed
    assert batch.surprise.psi(guard, "kilos") == batch.surprise.psi(guard.profile, "kilos")
    assert list(batch.surprise.compare(guard, "pay").table.index) == ["pay"]
    assert len(guard.log) == 28
    with pytest.raises(TypeError, match=r"no cols=.*guard\.profile"):
        batch.surprise.check(guard, "pay")
    assert batch.surprise.check(guard) is batch
    in_cents(day(29)).surprise.check(guard, key=date(29), ignore=["price"])
    assert len(guard.log) == 30


def test_a_series_is_a_feed_of_one_column(tmp_path, day):
    guard = Guard(tmp_path)
    for at in range(9):
        guard.check(day(at)["price"].rename(None), key=at)
    refusal(guard, in_cents(day(9))["price"], key=9)
    assert day(9)["price"].surprise.compare(guard.profile).passed


def test_learning_keeps_the_usual_share_of_null_dates(tmp_path, day):
    def with_gaps(at):
        return day(at).assign(date=lambda x: x["date"].mask(x.index < 60))

    guarded(tmp_path, with_gaps).check(with_gaps(28))
