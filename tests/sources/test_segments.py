import math

import numpy as np
import pandas as pd
import pytest
from support import COLUMNS_OF_FLIGHTS, psi_by_hand, zoo

import pdsurprise

DAILY = pd.Grouper(key="date", freq="D")


def stores(rng, count, size, columns=1):
    frame = pd.DataFrame(rng.normal(size=(count * size, columns))).add_prefix("x")
    return frame.assign(store=np.arange(count).repeat(size))


@pytest.mark.parametrize("name", ["psi", "kl", "js", "cross_entropy", "entropy"])
@pytest.mark.parametrize("key", ["text", "flag", "category"])
def test_each_number_equals_a_manual_split(rng, name, key):
    reference, observed = zoo(rng, 700), zoo(rng, 500)

    def measure(data, other, **options):
        return getattr(data.surprise, name)(*[other] * (name != "entropy"), **options)

    found = measure(observed, reference, by=key)
    assert len(found) == observed[key].nunique(dropna=False)
    for value, scores in found.iterrows():
        parts = (
            f[f[key].isna() if pd.isna(value) else f[key] == value] for f in (observed, reference)
        )
        assert scores.to_dict() == measure(*(part.drop(columns=key) for part in parts)).to_dict()


def test_rows_by_segment_stay_on_the_callers_index(rng):
    reference, observed = zoo(rng, 700), zoo(rng, 500).set_axis(rng.permutation(500))
    found = observed.surprise.rows(reference, ["float", "zipf"], by="flag")
    parts = [
        part.surprise.rows(reference[reference["flag"] == flag], ["float", "zipf"])
        for flag, part in observed.groupby("flag")
    ]
    pd.testing.assert_frame_equal(found, pd.concat(parts).loc[observed.index])


def test_several_keys_and_index_levels(january):
    expected = january.groupby(["origin", "carrier"]).size().index
    found = january.surprise.psi(january, "distance", by=["origin", "carrier"])
    assert found.index.equals(expected)
    assert found.index.names == ["origin", "carrier"]
    series = january.set_index("origin")["distance"]
    assert series.surprise.psi(series, by="origin").to_dict() == {"EWR": 0, "JFK": 0, "LGA": 0}


def test_categories_keep_their_order():
    frame = pd.DataFrame(
        {"day": pd.Categorical(["Tue", "Mon", "Fri"], ["Mon", "Tue", "Fri"]), "x": 1}
    )
    assert list(frame.surprise.psi(frame, over="day").index) == ["Mon", "Tue", "Fri"]


def test_the_mix_of_the_segments_is_compared():
    reference = pd.DataFrame({"kind": ["a"] * 500 + ["b"] * 500, "x": 1})
    observed = pd.DataFrame({"kind": ["a"] * 900 + ["b"] * 100, "x": 1})
    failed = observed.surprise.compare(reference, by="kind").table.query("not passed")
    assert failed["psi"].to_dict() == {
        ("(all)", "kind"): pytest.approx(psi_by_hand([0.9, 0.1], [0.5, 0.5]))
    }


def test_one_silent_store_is_caught_and_a_rare_one_is_not(rng):
    reference = pd.concat([stores(rng, 200, 50), pd.DataFrame({"x0": [0.0], "store": [999]})])
    observed = stores(rng, 200, 50)
    assert observed.surprise.compare(reference, by="store").passed
    assert reference.surprise.compare(observed, by="store").passed
    silent = observed[observed["store"] != 17]
    with pytest.raises(pdsurprise.DriftError, match=r"x0 \[store=17\]: no rows.* about 50"):
        silent.surprise.check(reference, by="store")
    with pytest.raises(pdsurprise.DriftError, match=r"x0 \[store=17\]: not in the reference"):
        observed.surprise.check(silent, by="store")
    psi = silent.surprise.psi(reference, "x0", by="store")
    assert list(psi.index[psi.isna()]) == [17, 999]


@pytest.mark.parametrize(("rows", "passed"), [(50, True), (150, False)])
def test_an_absent_segment_fails_when_that_is_beyond_chance(rows, passed):
    """A tenth of the reference is absent from 50 rows 1 time in 200, from 150 in 7 million."""
    reference = pd.DataFrame({"kind": ["a"] * 9000 + ["b"] * 1000, "x": 1})
    table = reference.head(rows).surprise.compare(reference, by="kind").table
    assert table.loc[("b", "x"), "passed"] == passed


def test_a_key_of_another_kind_is_an_error(january):
    with pytest.raises(TypeError, match="'hour': the data holds text"):
        january.astype({"hour": str}).surprise.psi(january, "distance", by="hour")


@pytest.mark.parametrize("size", [10_001, 200_000])
def test_too_many_segments_or_slices_are_refused(size):
    frame = pd.DataFrame(
        {"id": range(size), "x": 1, "t": pd.date_range("2024", periods=size, freq="s")}
    )
    with pytest.raises(ValueError, match=r"by='id' makes .* limit is 10,000"):
        frame.surprise.psi(frame, by="id")
    with pytest.raises(ValueError, match=r"by='id' makes .* limit is 10,000"):
        frame.surprise.psi(frame.head(), by="id")
    with pytest.raises(ValueError, match=r"over='t' makes .* slices"):
        frame.surprise.psi(frame, over=pd.Grouper(key="t", freq="us"))


def test_the_blizzard_stands_out_among_the_days(flights, january):
    february = flights[flights["month"] == 2].sample(frac=1, random_state=0)
    table = february.surprise.psi(january, COLUMNS_OF_FLIGHTS, over=DAILY)
    assert table.shape == (28, 7)
    assert set(table["dep_delay"].nlargest(2).index.day) == {8, 9}
    for day, part in february.groupby("date"):
        assert table.loc[day].tolist() == part.surprise.psi(january, COLUMNS_OF_FLIGHTS).tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"freq": "W"},
        {"freq": "ME"},
        {"freq": "5h", "closed": "right"},
        {"freq": "10D", "label": "right"},
    ],
)
def test_slices_are_those_of_groupby(rng, options):
    frame = zoo(rng, 400)
    over = pd.Grouper(key="zoned", **options)
    found = frame.surprise.compare(frame, "float", over=over).table["rows"].droplevel("column")
    assert found.to_dict() == frame.groupby(over).size().to_dict()


def test_time_can_be_in_the_index_or_be_dates(blizzard, january):
    expected = blizzard.surprise.psi(january, "dep_delay")
    indexed = blizzard.set_index("date")["dep_delay"]
    assert indexed.surprise.psi(january, over=pd.Grouper(freq="D")).tolist() == [expected]
    dates = blizzard.assign(date=blizzard["date"].dt.date)
    assert dates.surprise.psi(january, "dep_delay", over=DAILY).tolist() == [expected]
    with pytest.raises(TypeError, match=r"'date'.*pd\.to_datetime"):
        blizzard.astype({"date": str}).surprise.psi(january, "dep_delay", over=DAILY)


def test_over_combines_with_by(flights, january, blizzard):
    week = flights[flights["date"].between("2013-02-05", "2013-02-10")]
    table = week.surprise.psi(january, COLUMNS_OF_FLIGHTS[:2], by="origin", over=DAILY)
    assert table.index.names == ["origin", "date"]
    expected = blizzard.surprise.psi(january, COLUMNS_OF_FLIGHTS[:2], by="origin")
    pd.testing.assert_frame_equal(table.xs("2013-02-08", level="date"), expected)


@pytest.mark.parametrize("by", [None, "origin"])
def test_a_gap_is_noted_but_does_not_fail(january, by):
    observed = january[january["day"].isin([8, 10])]
    report = observed.surprise.compare(january, "distance", over=DAILY, by=by)
    gap = report.table.xs("2013-01-09", level="date")
    assert report.passed
    assert gap["psi"].isna().all()
    assert set(gap["note"]) == {"no rows in this slice"}
    with pytest.raises(pdsurprise.DriftError, match="distance: no rows"):
        observed.head(0).surprise.check(january, "distance", over=DAILY, by=by)


def test_rows_without_a_time_are_a_slice_too(january):
    observed = january.assign(date=january["date"].mask(january["day"] == 1))
    table = observed.surprise.compare(january, "distance", over=DAILY).table
    assert table["rows"].sum() == len(january)


@pytest.mark.parametrize("how", ["by", "over"])
def test_many_small_clean_groups_pass(rng, how):
    draws = [
        stores(rng, 200, 50, 10).surprise.compare(stores(rng, 200, 50, 10), **{how: "store"}).passed
        for _ in range(40)
    ]
    assert np.mean(draws) >= 0.95


def test_random_halves_of_january_pass_by_destination(january, rng):
    halves = (rng.random(len(january)) < 0.5 for _ in range(60))
    some = january[["air_time", "dest"]]
    assert (
        np.mean([some[half].surprise.compare(some[~half], by="dest").passed for half in halves])
        >= 0.95
    )


def test_small_segments_and_slices_are_also_judged_together(rng):
    reference = stores(rng, 1000, 100)
    empty = stores(rng, 1000, 4).assign(x0=np.nan)
    shifted = stores(rng, 300, 20).assign(x0=lambda rows: rows["x0"] + 1)
    for observed in (empty, shifted):
        with pytest.raises(pdsurprise.DriftError, match=r":\nx0: [^\n]*$"):
            observed.surprise.check(reference, by="store")
    hours = pd.DataFrame({"x0": np.nan, "t": pd.date_range("2024", periods=720, freq="h")})
    report = hours.surprise.compare(reference[["x0"]][:500], over=pd.Grouper(key="t", freq="h"))
    assert list(report.table.query("not passed").index) == [("(all)", "x0")]


def test_a_report_fails_when_most_rows_met_no_segment(rng):
    reference = stores(rng, 500, 8).assign(store=lambda rows: "S" + rows["store"].astype(str))
    observed = reference.assign(store=reference["store"].str.lower())
    with pytest.raises(pdsurprise.DriftError, match="100% of rows are in segments that the ref"):
        observed.surprise.check(reference, by="store", threshold=math.inf)


def test_one_segment_meets_its_like_and_a_keys_threshold_lets_the_others_go(rng):
    week = stores(rng, 7, 2000).assign(x0=lambda rows: rows["x0"] + 3 * rows["store"])
    week.loc[(week["store"] == 1) & (week.index % 12 == 0), "x0"] = 2.5
    tuesday = week[week["store"] == 1].sample(1000, random_state=rng)
    assert tuesday.surprise.compare(week, by="store", threshold={"store": math.inf}).passed
    assert not tuesday.surprise.compare(week, by="store").passed


def test_a_long_tail_of_segments_comes_and_goes_by_chance(rng):
    def draw(size):
        return pd.DataFrame({"x": rng.normal(size=size), "key": rng.zipf(2, size)})

    for _ in range(4):
        profile = draw(100_000).surprise.profile(by="key")
        assert all(draw(5000).surprise.compare(profile).passed for _ in range(8))


def test_a_float32_copy_of_a_key_is_the_same_key(rng):
    reference = stores(rng, 3, 100).assign(store=lambda rows: rows["store"] + 9.99)
    observed = reference.astype({"store": "float32"})
    for sides in [(observed, reference), (reference, observed)]:
        assert pdsurprise.compare(*sides, by="store").table["psi"].tolist() == [0] * 4


def test_a_segment_named_all_is_told_from_the_total(rng):
    reference = stores(rng, 2, 500).assign(store=["(all)"] * 500 + ["b"] * 500)
    report = reference.assign(x0=reference["x0"] + 3 * (reference.index < 500)).surprise.compare(
        reference, by="store"
    )
    assert "x0 [store=(all)]: PSI" in str(report)
    assert report.table["passed"].to_dict() == {
        ("(all)", "x0"): False,
        ("b", "x0"): True,
        ("((all))", "store"): True,
    }


def test_slices_that_cannot_be_made_are_refused():
    frame = pd.DataFrame({"x": 1, "t": np.arange("1700", "2000", dtype="M8[Y]").astype("M8[s]")})
    with pytest.raises(ValueError, match="limit is 10,000"):
        frame.surprise.psi(frame, over=pd.Grouper(key="t", freq="W"))
    with pytest.raises(ValueError, match="above zero"):
        frame.surprise.psi(frame, over=pd.Grouper(key="t", freq="0h"))
    frame["t"] = [pd.Timestamp("2024", tz=zone) for zone in ("UTC", "Asia/Tokyo")] * 150
    with pytest.raises(TypeError, match=r"'t'.*several zones.*utc=True"):
        frame.surprise.psi(frame, over=pd.Grouper(key="t", freq="D"))
    wide = pd.DataFrame({"x": np.arange(20_000.0), "batch": np.arange(20_000) % 1000})
    with pytest.raises(ValueError, match="limit of 8,000,000 in all"):
        wide.surprise.psi(wide, bins=10_000, over="batch")


@pytest.mark.parametrize("dtype", ["float64", "float32", "Int64", "uint8", "m8[s]", "category"])
def test_segments_counted_together_score_as_each_alone(rng, dtype):
    """Segments differ in their number of bins: one is all null, and one is a constant."""

    def rows(shift):
        shop = rng.integers(0, 6, 3000)
        x = pd.Series(np.where(shop == 1, 7, rng.poisson(2 + shift + 9 * shop))).astype(dtype)
        nulls = (shop == 2) | (rng.random(3000) < 0.1)
        return pd.DataFrame({"shop": shop, "x": x if dtype == "uint8" else x.mask(nulls)})

    today, before = rows(1), rows(0)
    alone = {
        shop: part["x"].surprise.psi(before.loc[before["shop"] == shop, "x"])
        for shop, part in today.groupby("shop")
    }
    assert today.surprise.psi(before, "x", by="shop").to_dict() == pytest.approx(alone)
