"""`ignore=` and `warn=`, through each door."""

import pickle

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from scipy import stats
from shop import failed, learned, message, orders
from support import psi_by_hand, reloaded, rows

import pdsurprise
from pdsurprise import DriftWarning


def half_null(batch, name="kilos"):
    return batch.assign(**{name: batch[name].mask(batch.index % 2 == 0)})


def test_an_ignored_column_may_be_wrong_lost_or_unreadable(usual, today):
    wrong = [today.assign(pay="x"), today.drop(columns="pay"), today.assign(pay=[[1]] * 1000)]
    for batch in wrong:
        assert not batch.surprise.compare(usual).passed
        for ignore in (["pay"], "pay", {"pay": "*"}):
            report = batch.surprise.compare(usual, ignore=ignore)
            assert report.passed
            assert set(report.table.index) == {"kilos", "price"}
    assert "tip" not in today.assign(tip=1).surprise.compare(usual, ignore=["tip"]).table.index


def test_muting_one_signal_leaves_the_others_on(usual, today):
    batch = today.assign(price=today["price"].mask(today.index == 0, 1e9))
    assert failed(batch, usual) == {("price", "extreme")}
    assert not failed(batch, usual, ignore={"price": "extreme"})
    assert failed(batch, usual, ignore={"kilos": "extreme"}) == {("price", "extreme")}
    both = half_null(batch, "price")
    assert ("price", "nulls") in failed(both, usual, ignore={"price": ["extreme", "cap"]})


def test_a_star_covers_the_batch_itself(usual, today):
    short = today.head(400)
    assert failed(short, usual) == {("", "rows")}
    assert not failed(short, usual, ignore={"*": ["rows"]})
    assert today.head(0).surprise.compare(usual, ignore={"*": "rows"}).passed
    assert today.drop(columns="pay").surprise.compare(usual, ignore={"pay": "schema"}).passed


def test_a_copy_is_stale_whatever_an_ignored_column_holds(rng):
    days = [orders(rng, day).assign(note=rng.random(1000)) for day in range(29)]
    usual = learned(days.__getitem__)
    copy = days[27].assign(date=days[28]["date"], note=days[28]["note"])
    assert "batch 2024-01-28 again" in message(copy, usual, ignore=["note"])
    schema = pa.DataFrameSchema(checks=pdsurprise.checks.psi(usual, ignore=["note"]))
    with pytest.raises(pa.errors.SchemaError, match="again"):
        schema.validate(copy)


def test_ignored_nulls_are_left_out_of_the_psi():
    before, after = rows({"a": 500, "b": 300, None: 200}), rows({"a": 240, "b": 160, None: 600})
    report = after.surprise.compare(before, ignore={"*": "nulls"})
    assert report.passed
    assert report.table["psi"].item() == pytest.approx(psi_by_hand([0.6, 0.4], [0.625, 0.375]))
    assert list(report.bins().index) == ["a", "b"]
    assert not rows({"b": 400, None: 600}).surprise.compare(before, ignore={"*": "nulls"}).passed


@pytest.mark.parametrize("by", [None, "pay"])
def test_ignored_nulls_pass_against_a_history(rng, today, by):
    usual = learned(lambda day: orders(rng, day), by=by)
    assert not half_null(today).surprise.compare(usual).passed
    for batch in (half_null(today), today.assign(kilos=np.nan)):
        assert not failed(batch, usual, ignore={"kilos": "nulls"})
    assert failed(half_null(today).eval("kilos = kilos * 9"), usual, ignore={"kilos": "nulls"})


def test_ignored_nulls_pass_against_a_distribution(rng):
    values = pd.Series(rng.normal(size=1000)).mask(np.arange(1000) < 300)
    report = values.surprise.compare(stats.norm(), ignore={"*": "nulls"})
    assert report.table["psi"].item() == pytest.approx(values.dropna().surprise.psi(stats.norm()))
    assert report.table["p_value"].item() > 0.001


@pytest.mark.parametrize("threshold", [None, 0.25])
def test_what_warn_names_is_amber_and_warns_at_the_callers_line(usual, today, threshold):
    for batch in (half_null(today), today.assign(kilos=np.nan)):
        with pytest.warns(DriftWarning, match="kilos: .*missing") as caught:
            assert (
                batch.surprise.check(usual, warn={"kilos": "nulls"}, threshold=threshold) is batch
            )
        (warning,) = caught
        assert warning.filename == __file__
        report = pickle.loads(pickle.dumps(warning.message)).report
        assert report.passed
        assert report.table["band"].iloc[0] == report.table.loc["kilos", "band"] == "amber"
        assert "Warning: kilos" in str(report)


def test_a_failure_tells_its_warnings_too(usual, today):
    said = message(today.head(400).assign(pay="x"), usual, warn={"*": "rows"})
    assert "\npay: " in said
    assert "\nWarning: rows: 400" in said


def test_with_everything_a_warning_nothing_fails(usual, today):
    for batch in (today.head(0), today.drop(columns="pay"), pd.concat([today, today])):
        with pytest.warns(DriftWarning):
            batch.surprise.check(usual, warn="*")
    today.surprise.check(usual, warn="*")


@pytest.mark.parametrize("option", ["ignore", "warn"])
@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"price": "nuls"}, "Did you mean 'nulls'.* cap, codes, commonest, .* zero"),
        (["prices"], "Did you mean 'price'"),
        (["colour"], "The columns are 'kilos', 'price', 'pay'"),
        (["rows"], r'={"\*": "rows"}'),
        ({"price": "stale"}, "a signal of the whole batch"),
        ([["price"]], "a list of columns, or a dict"),
    ],
)
def test_a_misspelt_name_is_an_error_that_lists_the_right_ones(usual, today, option, given, said):
    with pytest.raises(ValueError, match=said):
        today.surprise.compare(usual, **{option: given})
    with pytest.raises(ValueError, match=said):
        pdsurprise.checks.psi(usual, **{option: given})


def test_they_survive_yaml(usual, today):
    check = pdsurprise.checks.psi(usual, ignore=["pay"], warn={"kilos": "nulls", "*": ["rows"]})
    schema = pa.DataFrameSchema.from_yaml(pa.DataFrameSchema(checks=check).to_yaml())
    assert schema.checks == [check]
    with pytest.warns(DriftWarning, match="rows: 500(.|\n)*kilos") as caught:
        schema.validate(half_null(today).head(500).assign(pay="x"))
    assert caught[0].filename == __file__
    with pytest.raises(pa.errors.SchemaError):
        schema.validate(half_null(today, "price"))


def test_a_series_is_muted_under_any_name(today):
    check = pdsurprise.checks.psi(today["kilos"], ignore={"kilos": "nulls"})
    schema = pa.DataFrameSchema({"kg": pa.Column(checks=check, nullable=True)})
    assert len(schema.validate(half_null(today).rename(columns={"kilos": "kg"}))) == 1000


def test_a_profile_never_learns_a_column_that_it_ignores(rng, today):
    usual = reloaded(learned(lambda day: orders(rng, day), ignore=["pay"]))
    assert usual.columns == usual.update(today).columns == ["kilos", "price"]
    assert "pay" not in today.surprise.compare(usual).table.index
    assert today.surprise.profile(ignore=["pay", "date"]).columns == ["kilos", "price"]
    with pytest.raises(ValueError, match="Did you mean 'pay'"):
        today.surprise.profile(ignore=["pays"])
    with pytest.raises(TypeError, match="a list of columns"):
        today.surprise.profile(ignore={"pay": "nulls"})
