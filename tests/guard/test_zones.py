"""One instant is one batch, whatever the zones and offsets of a feed's keys."""

import datetime as dt
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shop import DAILY, refusal, stored
from support import ROOT, reloaded

from pdsurprise import Guard

NEW_YORK = pd.date_range("2024-11-03", periods=12, freq="h", tz="America/New_York")
BERLIN = pd.date_range("2024-10-27", periods=12, freq="h", tz="Europe/Berlin")
SPELLINGS = {
    "zone": lambda stamp: stamp,
    "text": pd.Timestamp.isoformat,
    "offset": lambda stamp: dt.datetime.fromisoformat(stamp.isoformat()),
    "utc": lambda stamp: stamp.tz_convert("UTC"),
}


def rows(at):
    """Each batch can be told by its size."""
    return pd.DataFrame({"size": ["S", "L"] * (20 + at)})


def sizes(count):
    return [2 * (20 + at) for at in range(count)]


@pytest.mark.parametrize("hours", [NEW_YORK, BERLIN], ids=["New York", "Berlin"])
@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize("over", [None, "at", pd.Grouper(key="at", freq="h")], ids=str)
def test_every_hour_across_a_change_of_clocks_is_a_batch(tmp_path, hours, spell, over):
    guard = Guard(tmp_path, over=over, keep=2)
    for _ in range(2):
        for at, hour in enumerate(hours):
            guard.check(rows(at).assign(at=spell(hour)) if over else rows(at), key=spell(hour))
        assert list(guard.log["rows"]) == sizes(12)
        assert len(stored(tmp_path)) == 12


@pytest.mark.parametrize("hours", [NEW_YORK, NEW_YORK[2:]], ids=["before", "in the second 01:00"])
def test_a_feed_keeps_its_zone(tmp_path, hours):
    guard = Guard(tmp_path, over="at", keep=1)
    for at, hour in enumerate(hours):
        guard.check(rows(at).assign(at=hour))
    assert [key.isoformat() for key in guard.log.index] == [x.isoformat() for x in hours]


def test_learning_keeps_the_zone_of_the_rows(tmp_path):
    old = pd.concat([rows(at).assign(at=hour) for at, hour in enumerate(NEW_YORK[2:])])
    guard = Guard(tmp_path, over="at")
    guard.learn(old)
    for keys in (guard.log.index, reloaded(old.surprise.profile(over="at")).keys):
        assert [key.isoformat() for key in keys] == [x.isoformat() for x in NEW_YORK[2:]]


@pytest.mark.parametrize("first", ["2024-10-27T01:00", pd.Timestamp("2024-10-27T01:00")])
def test_two_offsets_are_two_batches_in_a_feed_without_a_zone(tmp_path, first):
    guard = Guard(tmp_path)
    guard.check(rows(0), key=first)
    guard.check(rows(1), key="2024-10-27T02:00+02:00")
    guard.check(rows(2), key="2024-10-27T02:00+01:00")
    assert list(guard.log["rows"]) == sizes(3)
    guard.forget("2024-10-27T00:00Z")
    assert list(guard.log["rows"]) == [40, 44]


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 7),
            st.sampled_from(["America/New_York", "Asia/Kolkata", "Pacific/Kiritimati", "UTC"]),
            st.sampled_from(list(SPELLINGS)),
        ),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(["2024-10-31T21:00Z", "2024-11-03T04:00Z"]),
)
def test_each_instant_has_one_file_with_its_latest_rows(tmp_path_factory, keys, start):
    folder, latest = tmp_path_factory.mktemp("feed"), {}
    guard = Guard(folder, keep=2)
    for at, (step, zone, spelling) in enumerate(keys):
        instant = pd.Timestamp(start) + pd.Timedelta(minutes=30 * step)
        guard.check(rows(at), key=SPELLINGS[spelling](instant.tz_convert(zone)))
        latest[step] = len(rows(at))
    assert sorted(guard.log["rows"]) == sorted(latest.values())
    assert len(stored(folder)) == len(latest)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London"])
@pytest.mark.parametrize("start", ["2024-03-29", "2024-10-25"])
def test_a_midnight_with_a_new_offset_keeps_its_day(tmp_path, zone, start):
    """A file's time stamps are read with a bare offset, which changes twice a year."""
    days = [*map(SPELLINGS["offset"], pd.date_range(start, periods=5, tz=zone))]
    batches = [rows(at).assign(date=day) for at, day in enumerate(days)]
    guard, profile = Guard(tmp_path, over=DAILY), batches[0].surprise.profile(over=DAILY)
    for batch, day in zip(batches, days, strict=True):
        guard.check(batch, key=day)
        profile = profile.update(batch, key=day)
    guard.check(batches[3], key=days[3].date())
    for keys in (guard.log.index, profile.keys):
        assert [key.date() for key in keys] == [day.date() for day in days]


def test_a_profile_keeps_both_offsets_of_an_hour():
    keys = [hour.isoformat() for hour in BERLIN[:5]]
    profile = rows(0).assign(at=keys[0]).surprise.profile(over="at")
    for at, key in enumerate(keys[1:], 1):
        profile = profile.update(rows(at), key=key)
    assert profile.update(rows(3), key="2024-10-27T01:00Z").keys == keys


def test_a_failure_with_an_offset_is_accepted_by_its_day(tmp_path):
    guard = Guard(tmp_path)
    guard.check(rows(0), key="2024-03-01T00:00+01:00")
    refusal(guard, rows(1).assign(size=np.nan), key="2024-03-02T00:00+01:00")
    assert guard.accept("2024-03-02") == ["2024-03-02T00:00+01:00"]


def test_a_released_folder_across_a_change_of_clocks_opens_and_loses_nothing(tmp_path):
    """Its first files are named by New York's clocks, and its last by UTC."""
    shutil.copytree(ROOT / "tests/data/guard-v1-clocks/stamps", tmp_path / "feed")
    guard = Guard(tmp_path / "feed", keep=2)
    assert list(guard.log.index) == list(NEW_YORK[:8])
    for at, hour in enumerate(NEW_YORK):
        guard.check(rows(at), key=hour)
    assert list(guard.log["rows"]) == sizes(12)
    assert len(stored(tmp_path)) == 12
    guard.forget(NEW_YORK[1])
    assert list(guard.log.index) == list(NEW_YORK.delete(1))


def test_a_released_file_is_not_taken_for_the_same_hour_at_another_offset(tmp_path):
    shutil.copytree(ROOT / "tests/data/guard-v1-clocks/text", tmp_path / "feed")
    guard = Guard(tmp_path / "feed")
    for at in (2, 1):
        guard.check(rows(at), key=NEW_YORK[at].isoformat())
    assert sorted(guard.log["rows"]) == sizes(3)
    assert len(stored(tmp_path)) == 3


def through_the_day(day, at):
    """As a file's ISO text is parsed: with a bare offset."""
    stamps = day + pd.to_timedelta(np.linspace(6, 20, len(rows(at))), "h").round("s")
    return rows(at).assign(date=pd.to_datetime(stamps.astype(str)))


def test_a_day_is_one_batch_though_the_offset_of_its_rows_has_changed(tmp_path):
    days = pd.date_range("2024-10-30", periods=10, tz="America/New_York")
    guard = Guard(tmp_path, over=DAILY)
    for at, day in enumerate(days):
        guard.check(through_the_day(day, at))
    for at in (1, 5, 8):
        guard.check(through_the_day(days[at], at), key=days[at].date())
    guard.learn(pd.concat(through_the_day(days[at], at) for at in (6, 7)))
    assert list(guard.log["rows"]) == sizes(10)
    assert len(stored(tmp_path)) == 10


def test_rows_at_an_offset_meet_a_history_in_utc_on_its_clocks(tmp_path):
    days = pd.date_range("2024-01-01", periods=15, tz="Europe/Berlin")
    old = pd.concat(through_the_day(day, 300 + at) for at, day in enumerate(days[:-1]))
    guard = Guard(tmp_path, over=DAILY)
    guard.learn(old.assign(date=old["date"].dt.tz_convert("UTC")))
    guard.check(through_the_day(days[-1], 314))
    assert str(guard.log.index.tz) == "UTC"


@pytest.mark.parametrize("start", ["2024-03-25", "2024-10-20"])
@pytest.mark.parametrize("over", [None, DAILY], ids=str)
def test_a_midnight_at_a_new_offset_is_one_batch_in_any_spelling(tmp_path, start, over):
    days = pd.date_range(start, periods=12, tz="Europe/Berlin")
    guard = Guard(tmp_path, over=over)
    for spelling in ("offset", "text", "zone"):
        for at, day in enumerate(days):
            batch = rows(at).assign(date=SPELLINGS["offset"](day)) if over else rows(at)
            guard.check(batch, key=SPELLINGS[spelling](day))
        assert list(guard.log["rows"]) == sizes(12)
    guard.forget(days[10].isoformat())
    assert len(stored(tmp_path)) == 11


def test_two_released_files_of_one_wall_clock_are_two_batches(tmp_path):
    """0.3 went over to UTC in the middle of a feed, and so gave two instants one name."""
    shutil.copytree(ROOT / "tests/data/guard-v1-clocks/twins", tmp_path / "feed")
    guard, hours = (
        Guard(tmp_path / "feed", over="at"),
        [NEW_YORK[3], NEW_YORK[3] - pd.Timedelta("5h")],
    )
    assert sorted(guard.log.index) == sorted(hours)
    for at, hour in enumerate(hours):
        guard.check(rows(at).assign(at=hour), key=hour)
        assert len(stored(tmp_path)) == len(guard.log) == 2
