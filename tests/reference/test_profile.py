import datetime as dt
import json
import os
import pickle
import re

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PAIRS, reloaded, rows, zoo

import pdsurprise
from pdsurprise import Profile


@pytest.mark.parametrize("by", [None, "flag", ["text", "period"]])
def test_a_saved_profile_gives_exactly_the_numbers_of_its_rows(rng, tmp_path, by):
    reference, observed = zoo(rng, 1500), zoo(rng, 600)
    reference = pd.concat([reference, observed])
    profile = reference.surprise.profile(by=by)
    profile.save(tmp_path / "zoo.json")
    loaded = Profile.load(tmp_path / "zoo.json")
    assert loaded == profile == pickle.loads(pickle.dumps(profile))
    assert hash(loaded) == hash(profile)
    for cols in (None, ["stamp", "zoned", "date", "id"]):
        expected = observed.surprise.compare(reference, cols, by=by).table
        for options in ({}, {"by": by}):
            found = observed.surprise.compare(loaded, cols, **options).table
            pd.testing.assert_frame_equal(found, expected, check_exact=True)
        pd.testing.assert_frame_equal(
            observed.surprise.rows(loaded, cols),
            observed.surprise.rows(reference, cols, by=by),
            check_exact=True,
        )


@given(PAIRS, st.sampled_from([None, 3, "values"]))
def test_any_column_survives_json(pair, bins):
    observed, reference = (side.to_frame() for side in pair)
    profile = reloaded(reference.surprise.profile("x", bins=bins))
    assert observed.surprise.psi(profile, "x") == observed.surprise.psi(reference, "x", bins=bins)
    assert observed.surprise.rows(profile).equals(
        observed.surprise.rows(reference, ["x"], bins=bins)
    )


def test_names_come_back_exactly():
    names = [
        0,
        2.5,
        True,
        None,
        "0",
        "é\ud800",
        (1, ("a", 2**70)),
        b"x",
        -np.inf,
        dt.date(2024, 1, 2),
    ]
    names += [pd.Timestamp("2024-01-01 00:00:00.000000001", tz="Asia/Kolkata"), pd.Period("2024Q1")]
    frame = pd.DataFrame(
        [range(len(names))], columns=pd.Index(names, dtype=object, tupleize_cols=False)
    )
    from pdsurprise._profile import contents

    assert repr(list(contents(reloaded(frame.surprise.profile())).columns)) == repr(names)


def test_the_same_data_gives_the_same_readable_bytes(rng, tmp_path):
    frame = zoo(rng, 800)
    frame.surprise.profile(by="flag").save(tmp_path / "a")
    frame.sample(frac=1, random_state=1).surprise.profile(by="flag").save(tmp_path / "b")
    text = (tmp_path / "a").read_text("utf-8")
    assert text == (tmp_path / "b").read_text("utf-8")
    assert "東京" in text
    assert json.loads(text, parse_constant=pytest.fail)["version"] == 3


def test_a_profile_cannot_be_changed():
    profile = rows({"a": 2}).surprise.profile()
    with pytest.raises(AttributeError):
        profile.anything = 1
    data = profile.to_dict()
    twin = Profile.from_dict(data)
    data["columns"][0]["references"][0]["counts"][0] = 99
    assert profile == twin != rows({"a": 3}).surprise.profile()


def test_bins_and_segments_are_fixed(january):
    profile = january.surprise.profile(["distance"], bins=4)
    assert january.surprise.psi(profile, "distance", bins=4) == 0
    with pytest.raises(ValueError, match=r"bins are fixed: 'distance' was made with bins=4"):
        january.surprise.psi(profile, bins=5)
    with pytest.raises(ValueError, match="segments are fixed"):
        january.surprise.psi(profile, by="origin")


def test_the_flights_profile_is_small(flights, tmp_path):
    flights.drop(columns="date").surprise.profile().save(tmp_path / "flights.json")
    assert (tmp_path / "flights.json").stat().st_size < 100_000


@pytest.mark.parametrize("by", [None, "shop"])
def test_no_rare_label_is_stored_even_from_a_small_segment(by):
    emails = [f"user{k}@example.com" for k in range(300)]
    frame = pd.DataFrame({"email": [*emails, *["n/a"] * 25], "shop": np.arange(325) // 9})
    text = json.dumps(frame.surprise.profile(by=by).to_dict())
    assert "example.com" not in text
    assert "n/a" in text
    check = pdsurprise.checks.psi({"email": frame}, by=by)
    assert b"example.com" not in pickle.dumps(check)


def test_a_failed_save_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    path, first = tmp_path / "p.json", rows({"a": 2}).surprise.profile()
    first.save(path)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*p\.json"):
        rows({"b": 2}).surprise.profile().save(path)
    assert Profile.load(path) == first
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:400], "truncated"),
        (lambda text: "", "truncated"),
        (lambda text: '{"a": 1}', "not a profile"),
        (lambda text: "[" * 100_000, "nested too deeply"),
        (lambda text: text.replace('"version": 3', '"version": 4'), "version is 4, newer"),
        (
            lambda text: text.replace('"counts": [0, 10,', '"counts": [0, -10,'),
            "'x', a count is negative",
        ),
        (
            lambda text: text.replace('"edges": [9, 19,', '"edges": [19, 9,'),
            "'x', the edges are not sorted",
        ),
        (lambda text: text.replace('"counts": [0, 10,', '"counts": [0, 11,'), "disagree"),
        (lambda text: text.replace('"edges": [9,', '"edges": [NaN,'), "not a value"),
        (
            lambda text: text.replace('"zone": null', '"zone": "dateutil//etc/passwd"'),
            "not a time zone",
        ),
    ],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, damage, cause):
    path = tmp_path / "quarter.json"
    pd.Series(range(100), name="x").surprise.profile().save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(ValueError, match=rf"quarter\.json.*{cause}"):
        Profile.load(path)


def test_a_pickle_is_never_loaded(tmp_path):
    (tmp_path / "p").write_bytes(pickle.dumps(rows({"a": 2}).surprise.profile()))
    with pytest.raises(ValueError, match="not JSON"):
        Profile.load(tmp_path / "p")


@pytest.mark.parametrize("count", [10, 19, 49])
@pytest.mark.parametrize("blank", ["", None])
def test_a_few_addresses_in_a_mostly_blank_column_are_not_stored(count, blank):
    column = pd.Series([f"user{k}@example.com" for k in range(count)] + [blank] * 1000)
    profile = column.surprise.profile()
    assert "@" not in json.dumps(profile.to_dict())
    assert column[5:].surprise.psi(reloaded(profile)) == column[5:].surprise.psi(column) > 0


def test_a_hidden_label_is_named_when_the_batch_shows_it():
    reference = pd.Series(["van"] * 800 + [f"rare{k}" for k in range(12)] + ["post"] * 15)
    report = pdsurprise.compare({"van": 200, "post": 300, "Post": 99}, reference.surprise.profile())
    assert "('post') 1.8% -> 50.1%" in str(report)
    assert "'Post' resembles 'post'" in str(report)


def test_a_profiles_dict_is_not_taken_for_references_by_column():
    column = pd.Series([1.5, 2.5])
    with pytest.raises(TypeError, match=r"Profile\.from_dict"):
        column.surprise.psi(column.surprise.profile().to_dict())


@pytest.mark.parametrize("weight", [1, 1 / 15])
def test_a_table_of_addresses_is_stored_without_them(weight):
    table = {f"user{k}@example.com": weight for k in range(15)}
    schema = pa.DataFrameSchema(checks=pdsurprise.checks.psi({"e": table}, 0))
    assert "@" not in schema.to_yaml()
    pa.DataFrameSchema.from_yaml(schema.to_yaml()).validate(pd.DataFrame({"e": list(table)}))


def test_small_segments_do_not_list_long_whole_numbers(rng):
    shop = np.arange(5000) // 10
    frame = pd.DataFrame({"phone": 4_150_000_000 + rng.permutation(10**6)[:5000], "shop": shop})
    frame["kilos"] = rng.integers(0, 100, 5000) + 10 * shop
    profile = frame.surprise.profile(by="shop")
    stored = set(map(int, re.findall(r"\b415\d{7}\b", json.dumps(profile.to_dict()))))
    assert all(number % 1000 == 0 for number in stored)
    moved = frame.assign(kilos=frame["kilos"] + 20)
    alone = moved["kilos"][:10].surprise.psi(frame["kilos"][:10])
    assert moved.surprise.psi(reloaded(profile)).loc[0].tolist() == [0, alone]


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(10**11)
    with pytest.raises(ValueError, match=r"huge\.json.*limit of 500 MB"):
        Profile.load(tmp_path / "huge.json")
