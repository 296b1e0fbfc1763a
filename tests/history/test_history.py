"""A reference with a history: what is usual for a feed, and rolling that forward."""

import io
import json
import pickle
import re

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from shop import DAILY, START, failed, learned, message, orders
from support import reloaded, zoo

import pdsurprise
from examples.flights import load


@pytest.fixture(scope="module")
def usual(january):
    return january.surprise.profile(over=DAILY)


@pytest.fixture(scope="module")
def calm(flights):
    return flights[flights["date"] == "2013-02-05"]


def test_january_passes_ordinary_days_and_fails_the_blizzard(flights, usual):
    spring = flights[flights["month"].between(2, 4)]
    passed = pd.Series({x: day.surprise.compare(usual).passed for x, day in spring.groupby("date")})
    assert passed[["2013-02-05", "2013-02-08", "2013-02-09"]].tolist() == [True, False, False]
    assert (~passed).mean() <= 0.08

    signals = spring.surprise.compare(usual, over=DAILY).signals.query("not passed")
    assert set(signals.index) - {"(all)"} == set(passed.index[~passed])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            lambda day: pd.concat([day, day]),
            r"rows: 1,792, usually .*; 50% of rows repeat",
        ),
        (lambda day: pd.concat([day, day[::5]]), r"17% of rows repeat .* usually none"),
        (lambda day: day[:269], r":\nrows: 269, usually \d{3} to \d{3}"),
        (lambda day: day[:5], "rows: 5, usually"),
        (lambda day: day[:0], "rows: 0, usually"),
        (
            lambda day: day.assign(air_time=day["air_time"].sample(frac=1, random_state=0).array),
            "air_time no longer follows (distance|dest)",
        ),
        (
            lambda day: day.assign(dep_delay=day["dep_delay"].mask(day.index % 25 == 0)),
            "dep_delay is missing without .* in 4",
        ),
    ],
)
def test_a_fault_of_the_whole_batch_is_told(calm, usual, change, words):
    assert re.search(words, message(change(calm), usual))
    with pytest.raises(pa.errors.SchemaErrors) as caught:
        pa.DataFrameSchema(checks=pdsurprise.checks.psi(usual)).validate(change(calm), lazy=True)
    assert re.search(words.split(r"\n")[-1], " ".join(caught.value.failure_cases["failure_case"]))


def test_a_month_is_not_one_batch(flights, usual):
    assert "all with over=" in message(flights[flights["month"] == 3], usual)


def test_the_table_has_the_limit_that_was_used(usual, blizzard):
    table = blizzard.surprise.compare(usual, threshold={"hour": 0.1}).table
    assert table.loc["hour", "threshold"] == 0.1
    assert table.loc["origin", "threshold"] == 0.25 < table.loc["dep_delay", "threshold"]
    limit = f"{table.loc['dep_time', 'threshold']:.3g}"
    assert re.search(rf"dep_time: PSI [\d.]+ > {limit} ", str(blizzard.surprise.compare(usual)))


def test_an_incident_in_the_history_does_not_hide_the_next(flights):
    stormy = flights[flights["date"].between("2013-01-14", "2013-02-10")].surprise.profile(
        over=DAILY
    )
    day = flights[flights["date"] == "2013-02-13"]
    assert day.surprise.compare(stormy).passed
    for share in (0.7, 0.4):
        holed = day.assign(dep_delay=day["dep_delay"].mask(np.arange(len(day)) < share * len(day)))
        assert ("dep_delay", "nulls") in failed(holed, stormy)


def test_a_weekly_pattern_is_no_incident(rng):
    def make(day):
        rows = orders(rng, day)
        return rows.assign(price=rows["price"].mask((rng.random(1000) < 0.6) & (day % 7 == 6)))

    assert make(34).surprise.compare(learned(make)).passed


@pytest.mark.parametrize("over", [DAILY, "date", "batch"])
def test_columns_that_move_on_are_recognised_and_their_nulls_count(rng, over):
    def make(day):
        rows, date = orders(rng, day), START + pd.Timedelta(days=day - 10)
        number = 1000 * day + np.arange(1000)
        return rows.assign(
            **({"batch": day} if over == "batch" else {}),
            row=number,
            week=date.week,
            order=np.where(rng.random(1000) < 0.05, rng.integers(0, number + 1), number),
            text=str(date.date()),
            label=f"week {date.week}",
        )

    usual, moving = learned(make, over=over), ["row", "week", "order", "text", "label"]
    report = make(60).surprise.compare(usual)
    assert report.passed
    assert set(report.table.index[report.table["note"].str.startswith("moves on")]) == set(moving)
    assert failed(make(60).assign(**dict.fromkeys(moving, np.nan)), usual) >= {
        (x, "nulls") for x in moving
    }
    assert make(60).surprise.compare(usual, ["row", "week", "price"]).passed


def test_a_column_that_follows_the_season_or_changed_once_is_still_compared(rng):
    weather = load("weather.csv").query("date.between('2013-03-15', '2013-04-11')", engine="python")
    assert "moves on" not in str(weather[["date", "temp", "dewp"]].surprise.profile(over=DAILY))
    assert "moves on" not in str(learned(lambda day: orders(rng, day).assign(fee=1.5 + (day > 13))))


def test_a_column_that_only_looked_like_the_month_is_still_watched(rng):
    usual = learned(lambda day: orders(rng, day).assign(x=1))
    assert [orders(rng, 35).assign(x=x).surprise.compare(usual).passed for x in (0, 1, 2, 5)] == [
        False,
        True,
        True,
        False,
    ]


@pytest.mark.parametrize("key", ["date", "at"])
def test_time_stamps_that_slip_by_five_hours_fail(rng, key):
    def make(day, slip=0):
        rows = orders(rng, day)
        hours = pd.to_timedelta(rng.normal(13 + slip, 2, 1000).clip(0, 23.9), "h")
        return rows.assign(at=rows["date"] + hours).drop(columns=["date"] if key == "at" else [])

    usual = reloaded(learned(make, over=pd.Grouper(key=key, freq="D")))
    assert make(30).surprise.compare(usual).passed
    assert re.search(
        r"at: .*(hours later than usual|\d\d:00 to \d\d:00)", message(make(30, 5), usual)
    )


def test_weekends_are_another_kind_of_batch(rng):
    usual = learned(lambda day: orders(rng, day, rng.poisson(1000 if day % 7 > 4 else 3000)))

    def passes(day, rows):
        batch = orders(rng, day, rows)
        return [x.surprise.compare(usual).passed for x in (batch, batch.drop(columns="date"))]

    assert passes(30, 3000) == passes(33, 1000) == [True, True]
    assert passes(30, 300) == passes(33, 300) == [False, False]
    assert passes(30, 900) == [False, True]


def test_a_batch_from_a_csv_file_keeps_its_date(rng):
    usual = learned(lambda day: orders(rng, day, rng.poisson(1000 if day % 7 > 4 else 3000)))
    batch = pd.read_csv(io.StringIO(orders(rng, 30, 900).to_csv(index=False)))
    assert "rows: 900" in message(batch, usual)
    assert "2024-01-02 to 2024-01-31" in str(usual.update(batch))


@pytest.mark.parametrize(("late", "is_one_day"), [(100, True), (500, False)])
def test_late_rows_go_with_their_batch_but_two_days_are_not_one(rng, late, is_one_day):
    usual = learned(lambda day: orders(rng, day))
    batch = pd.concat([orders(rng, 28, late), orders(rng, 29)])
    if is_one_day:
        assert "2024-01-02 to 2024-01-30" in str(usual.update(batch))
    else:
        with pytest.raises(ValueError, match=r"'date' spans several slices.*key="):
            usual.update(batch)


def test_unusual_but_small_is_no_fault(rng):
    usual = learned(
        lambda day: pd.DataFrame({"x": rng.normal(size=200_000), "day": day}), 14, "day"
    )
    assert pd.DataFrame({"x": rng.normal(0.02, size=200_000)}).surprise.compare(usual).passed


def test_five_more_points_of_nulls_fail_where_they_are_steady(rng):
    def make(day, share=0.4):
        return pd.DataFrame({"x": np.where(rng.random(20_000) < share, np.nan, 1.0), "day": day})

    usual = learned(make, over="day")
    assert make(30, 0.43).surprise.compare(usual).passed
    assert (
        failed(make(30, 0.47), usual)
        == failed(make(30, 0.1), usual) - {("x", "psi")}
        == {("x", "nulls")}
    )


@pytest.mark.parametrize("by", [None, "shop"])
@pytest.mark.parametrize("labels", [3, 16, 80])
def test_a_renamed_label_is_accepted_by_two_updates_and_the_next_still_shows(rng, by, labels):
    def make(day, renamed=0):
        names = [f"new{k}" if k < renamed else f"old{k}" for k in range(labels)]
        shares = np.append([0.2, 0.2], np.full(labels - 2, 0.6 / (labels - 2)))
        return orders(rng, day).assign(
            pay=rng.choice(names, 1000, p=shares), shop=np.arange(1000) % 2
        )

    usual = learned(make, by=by)
    assert not make(28, 1).surprise.compare(usual).passed
    for day in range(28, 34):
        usual = reloaded(usual.update(make(day, 1)))
        assert day < 29 or make(day + 1, 1).surprise.compare(usual).passed
        moved = make(day + 1, 2).surprise.compare(usual).signals.query("band != 'green'")
        assert day < 29 or moved["message"].str.contains("'new1'").any()
    assert "new0" in make(34, 1).surprise.compare(usual).bins("pay").index.get_level_values("bin")


def test_an_update_with_one_key_is_made_once(rng):
    usual, batch = learned(lambda day: orders(rng, day)), orders(rng, 28)
    once = usual.update(batch, key="2024-01-29")
    assert once == usual.update(batch[:10], key="2024-01-29").update(
        batch, key=START + pd.Timedelta(days=28)
    )
    assert once == usual.update(batch) == once.update(batch)
    assert "28 slices of date, 2024-01-02 to 2024-01-29" in str(once)
    assert "28 slices of date, 2024-01-01 to 2024-01-28" in str(usual)
    assert "10 slices" in str(usual.update(batch, keep=10).update(orders(rng, 29)))


def test_an_update_holds_the_counts_of_the_rows_that_are_left(rng):
    days = [
        orders(rng, day).assign(shop=rng.integers(day // 4, day // 4 + 2, 1000))
        for day in range(12)
    ]
    options = {"over": DAILY, "by": "shop", "bins": {"kilos": [1, 2]}, "cols": ["kilos", "pay"]}
    usual = pd.concat(days[:3]).surprise.profile(**options)
    for day in days[3:]:
        usual = reloaded(usual.update(day, keep=7))
    found, expected = (
        days[-1].surprise.psi(x) for x in (usual, pd.concat(days[5:]).surprise.profile(**options))
    )
    pd.testing.assert_frame_equal(found, expected)
    assert np.isfinite(days[-1].surprise.rows(usual)).all(axis=None)


def test_the_first_week_says_so_and_then_learns(rng):
    def make(day):
        return orders(rng, day).assign(row=1000 * day + np.arange(1000))

    usual = learned(make, 3)
    report = make(3)[:200].surprise.compare(usual, ["kilos", "pay"])
    assert report.passed
    assert "3 slices, too few to tell what is usual" in str(report)
    for day in range(3, 14):
        usual = usual.update(make(day))
    assert make(14).surprise.compare(usual).passed
    assert "rows: 200" in message(make(14)[:200], usual)


def test_a_batch_that_does_not_fit_is_refused(rng):
    usual, batch = learned(lambda day: orders(rng, day), 7), orders(rng, 7)
    for call, error, words in [
        (lambda: batch.surprise.profile().update(batch), ValueError, "no history.*over="),
        (lambda: usual.update(batch.add_prefix("x_")), KeyError, "no column 'kilos'"),
        (lambda: usual.update(batch[:0], keep=1), ValueError, "no slice .* would have rows"),
        (lambda: usual.update(batch["pay"]), TypeError, "must be a frame"),
        (
            lambda: usual.update(pd.concat(orders(rng, day) for day in range(7, 12))),
            ValueError,
            "spans several slices",
        ),
        (lambda: usual.update(batch, keep=0), ValueError, "keep must be"),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_stores_that_sell_on_some_days_pass_and_a_silent_one_fails(rng):
    def make(day):
        selling = np.flatnonzero((np.arange(60) < 40) | (rng.random(60) < 0.3))
        stores = selling.repeat(rng.poisson(25, len(selling)))
        return orders(rng, day, len(stores)).assign(store=stores)

    usual = reloaded(learned(make, by="store"))
    assert all(make(day).surprise.compare(usual).passed for day in range(28, 48))
    assert "[store=7]: no rows" in message(make(30).query("store != 7"), usual)


def test_watch_chooses_the_signals_of_the_batch(rng, calm, usual, january):
    twice = pd.concat([calm, calm])
    assert failed(twice, usual, watch=["rows"]) == {("", "rows")}
    assert twice.surprise.compare(usual, watch=[]).passed
    shuffled = calm.assign(air_time=rng.permutation(calm["air_time"]))
    columns = ["air_time", "distance", "carrier"]
    assert shuffled.surprise.compare(january, columns).passed
    assert calm.surprise.compare(january, columns, watch=["relations"]).passed
    assert "air_time no longer follows distance" in message(
        shuffled, january, columns, watch=["relations"]
    )
    assert not shuffled.surprise.compare(
        reloaded(january.surprise.profile(columns, watch=["relations"]))
    ).passed
    for other, watch, words in [
        (january, ["rows"], "needs a history"),
        (january.surprise.profile(), ["relations"], "a Profile made with it"),
        (usual, ["row"], "watch must be"),
    ]:
        with pytest.raises(ValueError, match=words):
            calm.surprise.compare(other, watch=watch)


def test_repeats_are_estimated_alike_in_any_order_and_dtype(rng):
    usual, batch = learned(lambda day: orders(rng, day, 30_000), 7), orders(rng, 7, 30_000)
    batch = pd.concat([batch, batch[:6000]])

    def repeats(data):
        return (
            pdsurprise.compare(data, usual).signals.query("signal == 'repeats'")["observed"].iloc[0]
        )

    assert repeats(batch) == pytest.approx(batch.duplicated().mean(), abs=0.03)
    pieces = [
        batch[20_000:].astype({"pay": "category"}),
        batch[:20_000].astype({"kilos": "Float64"}),
    ]
    assert repeats(pieces) == repeats(batch)


@pytest.mark.parametrize("by", [None, "flag"])
def test_every_kind_of_column_survives_a_history_its_file_and_an_update(rng, by):
    def make(day):
        return zoo(rng, 300).assign(day=day)

    rows, batch = pd.concat(map(make, range(8))), make(8)
    usual = rows.surprise.profile(over="day", by=by)
    assert (
        usual.to_dict()
        == rows.sample(frac=1, random_state=0).surprise.profile(over="day", by=by).to_dict()
    )
    usual = usual.update(make(9), key=9)
    assert usual == reloaded(usual) == pickle.loads(pickle.dumps(usual))
    report = batch.surprise.compare(usual)
    assert report.passed
    chunks = (batch[at : at + 70] for at in range(0, 300, 70))
    pd.testing.assert_frame_equal(
        pdsurprise.compare(chunks, reloaded(usual)).signals, report.signals
    )


def test_a_schema_with_a_history_survives_yaml(usual, calm):
    schema = pa.DataFrameSchema.from_yaml(
        pa.DataFrameSchema(checks=pdsurprise.checks.psi(usual)).to_yaml()
    )
    schema.validate(calm)
    with pytest.raises(pa.errors.SchemaError, match="50% of rows repeat"):
        schema.validate(pd.concat([calm, calm], ignore_index=True))


def test_the_file_is_small_and_holds_no_rare_label(flights, usual, tmp_path):
    usual.save(tmp_path / "usual.json")
    assert (tmp_path / "usual.json").stat().st_size < 400_000
    day = flights[flights["date"] == "2013-02-01"]
    day = day.assign(tailnum=["RARE"] * 19 + ["COMMON"] * 20 + day["tailnum"].tolist()[39:])
    text = json.dumps(usual.update(day).to_dict())
    assert "COMMON" in text
    assert "RARE" not in text


def test_a_series_has_a_history_too(rng):
    def make(day, rows=500):
        return orders(rng, day, rows).set_index("date")["price"]

    usual = learned(make, over=pd.Grouper(freq="D"))
    assert make(28).surprise.compare(usual.update(make(28))).passed
    assert "rows: 100" in message(make(28, 100).rename("other"), usual)


def prices(rng, day, *, refunds=0.0, ones=0.06):
    amounts = np.where(rng.random(4000) < ones, 1, rng.lognormal(1, 1, 4000))
    return pd.DataFrame({"day": day, "x": np.where(np.arange(4000) < 4000 * refunds, -9, amounts)})


def test_an_accepted_level_may_vary_a_little_but_not_much(rng):
    usual = pd.concat(prices(rng, day) for day in range(28)).surprise.profile(over="day")
    for day in (28, 29):
        usual = usual.update(prices(rng, day, refunds=0.3), key=day)
    assert prices(rng, 30, refunds=0.32).surprise.compare(usual).passed
    assert not prices(rng, 30, refunds=0.7).surprise.compare(usual).passed


def test_a_common_value_that_gains_five_points_is_named(rng):
    days = pd.concat(prices(rng, day, ones=0.08) for day in range(28))
    with pytest.raises(pdsurprise.DriftError, match=r"of values are 1, where"):
        prices(rng, 28, ones=0.145).surprise.check(days.surprise.profile(over="day"))
