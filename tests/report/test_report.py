import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import AWKWARD, ROOT, awkward_report, rows, zoo

import pdsurprise


def test_under_a_threshold_a_failure_leads_with_the_psi_and_says_what_moved(january, blizzard):
    with pytest.raises(pdsurprise.DriftError) as caught:
        blizzard.surprise.check(january, ["origin", "dep_delay"], threshold=0.25)
    head, line = str(caught.value).splitlines()
    assert head == "Drift in 1 of 2 columns:"
    assert line.startswith(
        "dep_delay: PSI 2.09 > 0.25 (930 rows against 27,004); missing 1.9% -> 50.8%; "
    )
    before, after = ((side["dep_delay"] <= -7).mean() for side in (january, blizzard))
    assert f"<= -7: {before:.1%} -> {after:.1%}" in line


def test_a_psi_is_printed_in_enough_digits_to_differ_from_its_threshold():
    report = pdsurprise.compare({"a": 40, "b": 40, "c": 20}, {"a": 50, "b": 50}, threshold=0.764)
    assert report.passed
    report = pdsurprise.compare({0: 400, 1: 600}, {0: 920, 1: 80}, threshold=1.48)
    assert "PSI 1.481 > 1.48 " in str(report)


def test_a_report_prints_in_100_columns(rng, flights, january, blizzard):
    reports = [
        blizzard.surprise.compare(january),
        flights.surprise.compare(january, "air_time", by=["origin", "carrier"], over="month"),
        zoo(rng, 30).surprise.compare(zoo(rng, 30), list(zoo(rng, 1)), threshold=0),
        awkward_report(),
        awkward_report(by="key"),
    ]
    for report in reports:
        lines = str(report).split("\n")
        assert max(map(len, lines)) <= 100
        assert len(lines) < 150
        assert all(line.isprintable() for line in lines)


def test_awkward_text_keeps_each_failure_on_one_line_of_a_log():
    report = awkward_report(threshold=0.1)
    assert len(str(pdsurprise.DriftError(report)).encode().splitlines()) == 2
    lines = [result["message"] for result in report.to_dict()["results"]]
    assert len("\n".join(lines).encode().splitlines()) == len(AWKWARD) + 1
    assert any(line.startswith("<script>alert(1)</script>: PSI") for line in lines)


def test_to_dict_is_strict_json(rng):
    reports = [
        zoo(rng, 200).surprise.compare(zoo(rng, 200), by="interval", over="period"),
        pd.Series([], dtype=float).surprise.compare(pd.Series([1.0])),
        pdsurprise.compare({"ok": 5, "bad": 5}, {"ok": 1.0}),
        awkward_report(),
    ]
    for report in reports:
        data = report.to_dict()
        assert json.loads(json.dumps(data, allow_nan=False)) == data
        assert data["passed"] is report.passed
        assert [result["passed"] for result in data["results"]] == report.table["passed"].tolist()


def test_a_score_can_be_rebuilt_from_the_bins(january, blizzard):
    report = blizzard.surprise.compare(january)
    for name, score in report.table["psi"].items():
        bins = report.bins(name)
        p, q = bins["observed_share"], bins["reference_share"]
        assert np.sum((p - q) * np.log(p / q)) == pytest.approx(score)
        assert bins[["observed_count", "reference_count"]].sum().tolist() == [930, 27_004]
    with pytest.raises(KeyError, match="Did you mean 'dep_delay'"):
        report.bins("dep delay")


def test_a_report_is_neither_true_nor_false():
    with pytest.raises(TypeError, match=r"report\.passed"):
        bool(pdsurprise.compare({"a": 2}, {"a": 2}))


def test_changing_its_table_does_not_change_a_report():
    report = pdsurprise.compare({"a": 200}, {"b": 200})
    table = report.table
    table["passed"] = True
    assert not report.passed
    assert not report.table["passed"].item()


def test_a_drift_error_pickles_with_its_report():
    with pytest.raises(AssertionError) as caught:
        rows({"a": 40, "b": 40, "c": 20}).surprise.check({"a": 50, "b": 50})
    copy = pickle.loads(pickle.dumps(caught.value))
    assert type(copy) is pdsurprise.DriftError
    assert str(copy) == str(caught.value)
    assert copy.report.bins()["psi"].sum() == pytest.approx(0.763960, abs=1e-6)


def test_pytest_shows_the_message_and_not_our_frames(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import pandas as pd, pdsurprise\n"
        "def test_mine():\n"
        "    pd.Series(['b'] * 50, name='size').surprise.check({'a': 50})\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", tmp_path]
    output = subprocess.run(command, capture_output=True, text=True, cwd=ROOT).stdout
    assert "size: all values are new labels ('b')" in output
    assert "_accessor" not in output


def test_an_unnamed_series_answers_to_the_name_that_is_printed():
    report = rows({"a": 3, "b": 1}).surprise.compare({"a": 50, "b": 50})
    assert "values" in str(report)
    assert report.bins("values")["observed_count"].tolist() == [3, 1]
    assert report.bins(report.table.index[0]).equals(report.bins())


def test_a_page_that_fails_half_way_leaves_the_earlier_one(tmp_path, monkeypatch):
    (tmp_path / "page.html").write_text("earlier")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        pdsurprise.compare({"a": 2}, {"a": 2}).to_html(tmp_path / "page.html")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_the_signals_hold_any_name_of_a_column():
    rows = pd.DataFrame({"x": ["a", "b"]}).set_axis(pd.Index(["\ud800"], dtype=object), axis=1)
    assert set(rows.surprise.compare(rows).signals["column"]) == {"\ud800"}


def test_no_bin_is_named_like_a_formula():
    frame = pd.DataFrame({"flag": [0, 1] * 50, "own": [-9, 5] * 50, "label": ["=1+1", "a"] * 50})
    reports = [
        frame.surprise.compare(frame, bins={"own": [-9, pd.Interval(0, 9)]}),
        frame.surprise.compare(frame, "label", bins=[{"=1+1"}, {"a"}]),
        frame["flag"].surprise.compare(stats.bernoulli(0.5)),
    ]
    names = [name for x in reports for name in x.bins().index.get_level_values("bin")]
    assert {"0", "1", "-9", "'=1+1'"} <= set(names)
    assert not [name for name in names if name.startswith("=")]
