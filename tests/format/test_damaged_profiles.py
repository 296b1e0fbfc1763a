"""A profile with one field changed is refused clearly, or else can be used in every way."""

import copy
import json
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, fixture_days, fixture_rows, reloaded, zoo

from pdsurprise import Guard, Profile
from pdsurprise._format.packing import pack, unpack


def saved(name):
    return json.loads((ROOT / "tests" / "data" / name).read_bytes())


def places(data, path=()):
    yield path
    if isinstance(data, dict | list):
        for key in data if isinstance(data, dict) else range(min(len(data), 9)):
            yield from places(data[key], (*path, key))


@cache
def victims():
    frame, days, today = zoo(np.random.default_rng(1), 60), fixture_days(), fixture_days(8, 1)
    found = [(frame[[name]], frame.surprise.profile([name]).to_dict()) for name in frame]
    found += [
        (frame, frame.surprise.profile(n, bins="values").to_dict())
        for n in ("zoned", "period", "duration")
    ]
    found += [(fixture_rows(), saved("profile-v1.json"))] * 5
    found += [(today, saved("history-v2.json")), (today, saved("weighted-v2.json"))] * 8
    found += [(today, saved("history-v3.json"))] * 8
    daily = pd.Grouper(key="at", freq="D")
    found += [(today, days.surprise.profile(over=daily).to_dict())] * 8
    found += [(today, days.surprise.profile(["size", "cost"], watch=["relations"]).to_dict())] * 2
    return [(rows, data, list(places(data))[1:]) for rows, data in found]


def at(data, path):
    for key in path:
        data = data[key]
    return data


WORDS = [
    "text",
    "number",
    "instant",
    "period[D]",
    "period[x]",
    "labels",
    "missing",
    "values",
    "UTC",
]
TAGS = ["int", "float", "tuple", "timestamp", "period", "interval", "nanoseconds", "sha256", "date"]
JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-3, 70)
    | st.sampled_from([10**400, 2**64, *WORDS])
    | st.floats()
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(TAGS), inner, max_size=1)
    ),
    max_leaves=4,
)


def damage(draw, data, paths):
    """Junk, a gap, what a field of that name holds elsewhere, or a change within a line."""
    path = draw(st.sampled_from(paths))
    parent, last, how = at(data, path[:-1]), path[-1], draw(st.integers(0, 5))
    if how == 0:
        del parent[last]
    elif how < 3:
        twins = [x for x in paths if x[-1] == last and len(x) == len(path)]
        parent[last] = copy.deepcopy(at(data, draw(st.sampled_from(twins))))
    elif how == 3 and isinstance(parent[last], str) and " " in parent[last]:
        parent[last] = " ".join(draw(st.permutations(parent[last].split())))
    else:
        parent[last] = draw(JUNK)


@settings(max_examples=settings().max_examples * 10)
@given(st.data())
def test_a_mutated_profile_is_usable_or_clearly_refused(draw):
    frame, data, paths = victims()[draw.draw(st.integers(0, len(victims()) - 1))]
    damage(draw.draw, data := copy.deepcopy(data), paths)
    try:
        profile = Profile.from_dict(data)
    except ValueError as error:
        assert str(error).startswith("Can't read this profile: ")  # noqa: PT017
        return
    assert reloaded(profile) == profile
    assert repr(profile).startswith("Profile of")
    try:
        report = frame.surprise.compare(profile)
        later = profile.update(frame) if "history" in data else profile
    except (KeyError, TypeError) as error:  # the mutation renamed a column or changed its kind
        causes = ("has no column", "needs its column", "but the reference holds")
        assert any(cause in str(error) for cause in causes)  # noqa: PT017
        return
    assert reloaded(later) == later
    assert not (report.table["psi"] < 0).any()
    assert json.dumps(report.to_dict(), allow_nan=False)
    assert len(report.signals) and "rift" in str(report)  # noqa: PT018
    if "schema" in set(report.signals["signal"]):  # the same, as a history reports it
        return
    assert not np.isinf(frame.surprise.rows(profile)).any(axis=None)
    assert len(frame.surprise.outliers(profile, n=1)) == 1


@pytest.mark.parametrize(("name", "place"), [(None, "the Series"), ("price", "column 'price'")])
def test_the_damage_is_placed_in_a_series_with_or_without_a_name(name, place):
    data = pd.Series([1.5, 2.5, 4.0], name=name).surprise.profile().to_dict()
    data["columns"][0]["references"][0]["counts"].append(1)
    with pytest.raises(ValueError, match=f"in {place}, there is not one count for each bin"):
        Profile.from_dict(data)


@pytest.mark.parametrize(
    "damage",
    [{"counts": None}, {"values": None}, {"buckets": ""}, {"hidden": 1001}, {"binned": {}}],
)
def test_a_slice_whose_counts_disagree_is_refused(damage):
    rows = pd.DataFrame({"x": [0, 0.1] * 500, "day": [1] * 1000})
    data = rows.assign(x=rows["x"] * rows.index).surprise.profile(over="day").to_dict()
    columns = data["history"]["slices"][0]["columns"]
    columns[0] = {key: x for key, x in (columns[0] | damage).items() if x is not None}
    with pytest.raises(ValueError, match="in slice 1, in column 'x'"):
        Profile.from_dict(data)


@pytest.mark.parametrize("gap", [0, -1])
def test_buckets_that_repeat_or_go_back_are_refused(gap):
    rows = pd.DataFrame({"x": np.arange(1, 1001) / 7, "day": 1})
    data = rows.surprise.profile(over="day").to_dict()
    (column,) = data["history"]["slices"][0]["columns"]
    (numbers,) = unpack([column], "buckets")
    numbers[3] = gap  # after the shift, the number of buckets and the first bucket
    column["buckets"] = pack(numbers)
    with pytest.raises(ValueError, match=r"in column 'x'.*out of order"):
        Profile.from_dict(data)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda history: history.pop("keep"), "in the history, 'keep' is missing"),
        (lambda history: history["over"].pop("key"), "in the history, 'key' is missing"),
        (lambda history: history.update(unlisted="id"), '"unlisted" is not of type list'),
        (lambda history: history["slices"][1].update(rows=7), "in slice 2, a field has the wrong"),
        (lambda history: history["slices"][1]["segments"].pop(), "in slice 2, its rows and seg"),
    ],
)
def test_a_field_that_is_lost_or_of_another_type_is_placed(change, cause):
    data = saved("history-v3.json")
    change(data["history"])
    with pytest.raises(ValueError, match=cause):
        Profile.from_dict(data)


@given(st.data())
def test_a_mutated_file_of_a_guard_is_usable_or_refused_by_name(tmp_path_factory, draw):
    folder = shutil.copytree(ROOT / "tests/data/guard-v1", tmp_path_factory.mktemp("guard") / "g")
    path = draw.draw(st.sampled_from(sorted(folder.glob("2024-01/*.json"))))
    data = json.loads(path.read_bytes())
    damage(draw.draw, data, list(places(data))[1:])
    path.write_text(json.dumps(data))
    guard = Guard(folder, over="at", by="shop")
    try:
        assert len(guard.log) == 11
        assert repr(guard.profile).startswith("Profile of")
    except ValueError as error:
        causes = (f"{path.name}: ", "was made with")  # the mutation may change an option
        assert any(cause in str(error) for cause in causes)  # noqa: PT017
