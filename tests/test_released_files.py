"""Files that released versions saved open whole, and give the scores worked out here by hand."""

import math

import pandas as pd
import pandera.pandas as pa
import pytest
from support import ROOT, fixture_rows, psi_by_hand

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
    assert f"coin: PSI {psi_by_hand([0.2, 0.8], [0.5, 0.5]):.3f} > 0.25 " in messages


def test_a_report_says_that_version_1_lacks_some_signals():
    report = fixture_rows().surprise.compare(Profile.load(DATA / "profile-v1.json"))
    assert report.passed
    assert "saved by 0.1, so some signals are skipped" in str(report)
    assert {"psi", "nulls"} <= set(report.signals["signal"])
