"""Columns that are lost, retyped or new are findings, through every door."""

import numpy as np
import pytest
from shop import failed, learned, message, orders

import pdsurprise


def in_chunks(rows):
    return (rows[at : at + 300] for at in range(0, len(rows), 300))


def on_polars(rows):
    return pytest.importorskip("polars").from_pandas(rows).lazy()


def on_dask(rows):
    frame = pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=3)
    pytest.importorskip("pdsurprise.dask")
    return frame


@pytest.mark.parametrize("by", [None, "pay"])
@pytest.mark.parametrize("through", [lambda rows: rows, in_chunks, on_polars, on_dask])
@pytest.mark.parametrize(
    "change", [lambda rows: rows.drop(columns="kilos"), lambda rows: rows.assign(kilos="heavy")]
)
def test_a_lost_or_retyped_column_hides_no_other_fault(rng, by, through, change):
    usual, batch = learned(lambda day: orders(rng, day), by=by), change(orders(rng, 28))
    report = pdsurprise.compare(through(batch.eval("price = price * 100")), usual)
    found = report.signals.query("not passed")
    pairs = set(zip(found["column"].fillna(""), found["signal"], strict=True))
    assert pairs >= {("kilos", "schema"), ("price", "level")}
    assert ("", "rows") not in pairs


def test_a_renamed_column_is_lost_and_new(rng):
    usual = learned(lambda day: orders(rng, day))
    batch = orders(rng, 28).rename(columns={"kilos": "Kilos"})
    assert failed(batch, usual) == {("kilos", "schema")}
    assert "kilos: not in the batch, which newly has 'Kilos'" in message(batch, usual)


def test_a_column_must_not_be_lost_after_one_day_of_nulls(rng):
    usual = learned(lambda day: orders(rng, day)).update(orders(rng, 28).assign(kilos=np.nan))
    assert failed(orders(rng, 29).drop(columns="kilos"), usual) == {("kilos", "schema")}


def test_a_new_column_is_named_and_amber_unless_columns_were_chosen(rng):
    usual, batch = learned(lambda day: orders(rng, day)), orders(rng, 28).assign(tip=1.5)
    report = batch.surprise.compare(usual)
    assert report.passed
    assert report.table.loc["tip", "band"] == "amber"
    assert "tip: a new column" in str(report)
    assert "tip" not in batch.surprise.compare(usual, ["kilos"]).table.index


def test_a_plain_reference_still_refuses_a_lost_column(rng):
    with pytest.raises(KeyError, match="no column 'kilos'"):
        orders(rng, 1).drop(columns="kilos").surprise.compare(orders(rng, 0))
