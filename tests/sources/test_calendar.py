"""Slices of time in zones whose clocks change at midnight."""

import numpy as np
import pandas as pd
import pytest

import pdsurprise

SANTIAGO_FORWARD = "America/Santiago", "2023-09-03"  # a Sunday that starts at 01:00
SANTIAGO_BACK = "America/Santiago", "2023-04-01"  # a Saturday with 23:00 twice
CAIRO_FORWARD = "Africa/Cairo", "2023-04-28"  # a Friday that starts at 01:00
CAIRO_BACK = "Africa/Cairo", "2023-10-26"  # a Thursday with 23:00 twice
HAVANA_BACK = "America/Havana", "2023-11-05"  # a Sunday with 00:00 twice
CHANGES = [SANTIAGO_FORWARD, SANTIAGO_BACK, CAIRO_FORWARD, CAIRO_BACK, HAVANA_BACK]
# The first and the last day of the rows, counted from the day of the change.
DAYS = [(-15, 15), (-7, 9), (0, 15), (1, 15), (-15, 0), (-15, -1), (0, 0), (-1, -1)]
REFERENCE = pd.DataFrame({"x": np.arange(100.0) % 5})


def hourly(change, first, last):
    zone, day = change
    start = pd.Timestamp(day) - pd.Timedelta(days=20)
    hours = pd.date_range(start, periods=40 * 24, freq="h", tz="UTC").tz_convert(zone)
    days = (hours.tz_localize(None) - pd.Timestamp(day)).days
    hours = hours[(days >= first) & (days <= last)]
    return pd.DataFrame({"t": hours, "x": np.arange(len(hours)) % 5.0})


def as_text(sizes):
    return {label.isoformat(): rows for label, rows in sizes.items()}


def slices(frame, chunk=None, **options):
    data = frame
    if chunk:
        data = (frame[at : at + chunk] for at in range(0, len(frame), chunk))
    report = pdsurprise.compare(data, REFERENCE, "x", over=pd.Grouper(key="t", **options))
    return as_text(report.table["rows"].droplevel("column").sort_index())


def slices_of_pandas(frame, **options):
    """Where pandas gives up, its slices of the local times, each from the start of its day."""
    try:
        return as_text(frame.groupby(pd.Grouper(key="t", **options)).size())
    except Exception as error:  # pandas 2 raises the errors of pytz
        assert isinstance(error, ValueError) or "TimeError" in type(error).__name__  # noqa: PT017
    local = frame.assign(t=frame["t"].dt.tz_localize(None))
    sizes = local.groupby(pd.Grouper(key="t", **options)).size()
    summer = np.ones(len(sizes), bool)
    return as_text(
        sizes.tz_localize(frame["t"].dt.tz, ambiguous=summer, nonexistent="shift_forward")
    )


@pytest.mark.parametrize("freq", ["D", "7D", "W", "2W", "MS"])
@pytest.mark.parametrize("change", CHANGES, ids=" ".join)
def test_slices_around_a_change_of_clocks_are_those_of_pandas(change, freq):
    for days in DAYS:
        frame = hourly(change, *days)
        expected = slices_of_pandas(frame, freq=freq)
        assert slices(frame, freq=freq) == expected, days
        assert slices(frame, chunk=120, freq=freq) == expected, days


@pytest.mark.parametrize("chunk", [None, 1])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (SANTIAGO_FORWARD, {"2023-09-03T01:00:00-03:00": 23}),
        (SANTIAGO_BACK, {"2023-04-01T00:00:00-03:00": 25}),
        (CAIRO_FORWARD, {"2023-04-28T01:00:00+03:00": 23}),
        (CAIRO_BACK, {"2023-10-26T00:00:00+03:00": 25}),
        (HAVANA_BACK, {"2023-11-05T00:00:00-04:00": 25}),
    ],
)
def test_the_day_of_the_change_alone_is_one_slice(change, expected, chunk):
    assert slices(hourly(change, 0, 0), chunk, freq="D") == expected


def test_psi_lists_an_empty_day_without_a_midnight():
    frame = pd.concat([hourly(CAIRO_FORWARD, -1, -1), hourly(CAIRO_FORWARD, 1, 1)])
    found = frame.surprise.psi(REFERENCE, "x", over=pd.Grouper(key="t", freq="D"))
    assert as_text(found.isna()) == {
        "2023-04-27T00:00:00+02:00": False,
        "2023-04-28T01:00:00+03:00": True,
        "2023-04-29T00:00:00+03:00": False,
    }


@pytest.mark.parametrize("label", ["left", "right"])
@pytest.mark.parametrize("days", [(-1, 1), (0, 1), (1, 1)])
def test_chunks_agree_on_the_end_of_a_week_whose_sunday_has_no_midnight(days, label):
    frame = hourly(SANTIAGO_FORWARD, *days)
    expected = slices_of_pandas(frame, freq="W", label=label)
    assert slices(frame, chunk=1, freq="W", label=label) == expected


@pytest.mark.parametrize("change", [SANTIAGO_FORWARD, HAVANA_BACK], ids=" ".join)
def test_days_closed_on_the_right_end_with_the_first_moment_of_the_next(change):
    frame = hourly(change, -3, 3)
    expected = as_text(frame.groupby(pd.Grouper(key="t", freq="D", closed="right")).size())
    assert slices(frame, chunk=1, freq="D", closed="right") == expected


def test_hours_count_from_the_start_of_a_day_without_a_midnight():
    frame = hourly(CAIRO_FORWARD, 0, 0)
    assert slices(frame[2:], freq="12h") == {
        "2023-04-28T01:00:00+03:00": 10,
        "2023-04-28T13:00:00+03:00": 11,
    }
    assert list(slices(frame, chunk=5, freq="h").values()) == [1] * 23


def test_hours_count_back_from_the_end_of_the_day_before():
    assert slices(hourly(CAIRO_FORWARD, -1, -1), freq="12h", origin="end_day") == {
        "2023-04-27T00:00:00+02:00": 1,
        "2023-04-27T12:00:00+02:00": 12,
        "2023-04-28T01:00:00+03:00": 11,
    }


def test_a_slice_that_the_clocks_skip_is_refused():
    friday_to_monday = hourly(CAIRO_FORWARD, 0, 3)[:-23]
    nights = pd.offsets.BusinessHour(start="00:00", end="08:00")
    with pytest.raises(ValueError, match=r"'t'.*Africa/Cairo skip a whole slice.*over="):
        slices(friday_to_monday, freq=nights)


def test_what_pandas_cannot_slice_is_refused_with_a_way_out():
    frame = pd.DataFrame({"t": pd.to_datetime(["2024-01-01 10:00", "2024-01-02 20:00"]), "x": 1.0})
    with pytest.raises(ValueError, match=r"'t': pandas can't cut .* 'bh' .* its name as over="):
        slices(frame, freq="bh")
