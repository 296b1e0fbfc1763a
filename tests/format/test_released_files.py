"""Files that released versions saved open whole, and give the scores worked out here by hand."""

import math

import pandas as pd
import pandera.pandas as pa
import pytest
from support import ROOT, fixture_days, fixture_rows, psi_by_hand, reloaded

from pdsurprise import Profile

DATA = ROOT / "tests" / "data"
SIZES = psi_by_hand([0.75, 0.25], [0.5, 0.5])
# Six of the 120 waits move from the first decile to the last.
WAITS = psi_by_hand([0.05, 0.15], [0.1, 0.1])


def moved():
    rows = fixture_rows()
    wait = rows["wait"].mask(rows.index < 6, pd.Timedelta(seconds=115))
    return rows.assign(size=["S"] * 90 + ["L"] * 35, wait=wait)


def test_a_version_1_profile_gives_its_scores():
    profile = Profile.load(DATA / "profile-v1.json")
    psi = moved().surprise.psi(profile)
    assert list(psi) == list(fixture_rows().drop(columns="shop"))
    assert psi.loc["Zürich", ["size", "wait"]].tolist() == pytest.approx([SIZES, WAITS])
    assert (psi.drop(columns=["size", "wait"]) == 0).all(axis=None)
    later = fixture_rows().assign(at=lambda rows: rows["at"] + pd.Timedelta(days=900))
    assert later.surprise.psi(profile, "at").min() > 1


def test_a_version_1_profile_gives_each_rows_surprise():
    first = fixture_rows().surprise.rows(Profile.load(DATA / "profile-v1.json")).iloc[0]
    shares = {"size": 60 / 120, "price": 20 / 120, "id": 1 / 120, "none": 1}
    assert first[list(shares)].tolist() == pytest.approx([-math.log(q) for q in shares.values()])


def test_a_version_1_profile_can_be_saved_again(tmp_path):
    profile = Profile.load(DATA / "profile-v1.json")
    profile.save(tmp_path / "again.json")
    again = Profile.load(tmp_path / "again.json")
    assert again == profile
    assert moved().surprise.psi(again).equals(moved().surprise.psi(profile))


@pytest.mark.parametrize("form", ["yaml", "json"])
def test_a_version_1_schema_gives_its_verdicts(form):
    """Its checks hold rows by segment, slices, a table of probabilities and a distribution."""
    schema = getattr(pa.DataFrameSchema, f"from_{form}")(DATA / f"schema-v1.{form}")
    schema.validate(fixture_rows().assign(coin=[0, 1] * 62 + [0]))
    with pytest.raises(pa.errors.SchemaErrors) as caught:
        schema.validate(moved().assign(coin=[0] * 25 + [1] * 100), lazy=True)
    messages = " | ".join(caught.value.failure_cases["failure_case"])
    assert len(caught.value.failure_cases) == 4
    assert f"size [shop=Zürich]: PSI {SIZES:.3f} > 0.2 " in messages
    assert f"wait [shop=Zürich, at=2024-01-07]: PSI {WAITS:.4f} > 0.05 " in messages
    assert f"size: PSI {psi_by_hand([0.72, 0.28], [0.5, 0.5]):.3f} > 0.1 " in messages
    assert "coin: 20% of values are 0, where the reference has 50%" in messages


def test_a_report_says_that_version_1_lacks_some_signals():
    report = fixture_rows().surprise.compare(Profile.load(DATA / "profile-v1.json"))
    assert report.passed
    assert "saved by 0.1, so some signals are skipped" in " ".join(str(report).split())
    assert {"psi", "nulls"} <= set(report.signals["signal"])


def failed(report):
    return set(report.signals.query("not passed")["signal"])


def test_a_version_2_history_judges_and_rolls_forward():
    usual, today = Profile.load(DATA / "history-v2.json"), fixture_days(8, 1)
    assert today.surprise.compare(usual).passed
    assert failed(pd.concat([today, today]).surprise.compare(usual)) == {"rows", "repeats"}
    unrelated = today.assign(cost=(today["order"] // 3 * 7 % 40) * 2.5)
    assert "relations" in failed(unrelated.surprise.compare(usual))
    assert "shapes" in failed(today.assign(id=today["id"].str.upper()).surprise.compare(usual))
    small = today.assign(size=["S", "S", "S", "L"] * 30)
    assert small.surprise.psi(usual, "size").tolist() == pytest.approx([SIZES, SIZES])
    assert "9 slices of at, 2024-01-01 to 2024-01-09" in repr(usual.update(today))


def test_a_version_2_profile_keeps_its_weights_and_bins():
    """Costs of 1 to 19 kilos sum to 190 parts, and those of 20 to 39 kilos to 590."""
    today = pd.DataFrame({"kilos": [5, 25], "cost": [3, 1]})
    psi = today.surprise.psi(Profile.load(DATA / "weighted-v2.json"), "kilos")
    assert psi == pytest.approx(psi_by_hand([0.75, 0.25], [190 / 780, 590 / 780]))


def test_a_version_2_schema_gives_its_verdicts():
    schema, today = pa.DataFrameSchema.from_yaml(DATA / "schema-v2.yaml"), fixture_days(8, 1)
    schema.validate(today)
    with pytest.raises(pa.errors.SchemaErrors) as caught:
        schema.validate(today[today["kilos"] < 10], lazy=True)
    messages = " | ".join(caught.value.failure_cases["failure_case"])
    assert "rows: 30, usually 120" in messages
    assert "[20, 40) 75.6% -> 0%" in messages


def test_a_version_2_history_ends_as_the_one_made_at_once():
    usual = Profile.load(DATA / "history-v2.json")
    for day in range(8, 16):
        assert fixture_days(day, 1).surprise.compare(usual).passed
        usual = reloaded(usual.update(fixture_days(day, 1), keep=8))
    at_once = fixture_days(8, 8).surprise.profile(over=pd.Grouper(key="at", freq="D"), by="shop")
    assert "old_bins" not in usual.to_dict()
    assert usual.to_dict()["history"]["slices"] == at_once.to_dict()["history"]["slices"]


def test_a_version_2_history_has_the_signals_that_its_slices_can_tell():
    usual, today = Profile.load(DATA / "history-v2.json"), fixture_days(8, 1)
    assert failed(today[:96].surprise.compare(usual)) == {"rows"}
    assert failed(today.drop(columns="size").surprise.compare(usual)) == {"schema"}
    assert "date" in failed(today.surprise.compare(usual, key="2024-01-20"))


def test_a_version_3_history_judges_and_rolls_forward():
    """It was made from ten days by shop, of which the fourth has no rows."""
    usual, today = Profile.load(DATA / "history-v3.json"), fixture_days(10, 1)
    assert usual.keys == list(pd.date_range("2024-01-01", periods=10))
    assert today.surprise.compare(usual).passed
    small = today.assign(size=["S", "S", "S", "L"] * 30)
    assert small.surprise.psi(usual, "size").tolist() == pytest.approx([SIZES, SIZES])
    assert failed(fixture_days(9, 1).surprise.compare(usual)) >= {"stale"}
    assert "level" in failed(today.eval("cost = cost * 1.5").surprise.compare(usual))
    assert reloaded(usual.update(today)).keys[-1] == pd.Timestamp("2024-01-11")


def test_a_version_3_schema_gives_its_verdicts():
    """Its check has the same history, and the key of the last slice."""
    schema = pa.DataFrameSchema.from_yaml(DATA / "schema-v3.yaml")
    schema.validate(fixture_days(9, 1))
    with pytest.raises(pa.errors.SchemaError, match="but the key is 2024-01-10"):
        schema.validate(fixture_days(10, 1))
