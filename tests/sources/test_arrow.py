"""polars, Arrow and DuckDB data give what pandas gives."""

import datetime as dt
import importlib
import importlib.util
import os
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from support import ROOT

import pdsurprise

pl, pa, duckdb = map(pytest.importorskip, ["polars", "pyarrow", "duckdb"])
streams = importlib.import_module("pdsurprise._sources.streams")
importlib.import_module("pdsurprise.polars")


def rows(rng, size=3000, shift=0):
    small = rng.integers(0, 5, size)
    stamps = pd.Series(pd.to_datetime(1.7e9 + rng.integers(0, 9 * 86_400, size), unit="s"))
    stamps = stamps.astype("M8[us]")
    return pd.DataFrame(
        {
            "x": np.where(small == 0, np.nan, rng.normal(shift, size=size)),
            "big": pd.Series(2**62 + rng.integers(0, 900, size), dtype="Int64").mask(small == 2),
            "flag": pd.Series(small > 1, dtype="boolean").mask(small == 4),
            "shop": rng.choice(["café", "東京", "", None], size),
            "grade": pd.Categorical(rng.choice(list("CAB"), size), list("CAB"), ordered=True),
            "money": [Decimal(int(k)) / 100 for k in rng.integers(0, 40_000, size)],
            "at": stamps.dt.tz_localize("UTC"),
            "day": stamps.dt.date,
            "wait": pd.to_timedelta(rng.integers(0, 10**6, size), "s").astype("m8[us]"),
            '^odd "name"$': small,
        }
    )


def arrow(frame):
    return pa.Table.from_pandas(frame, preserve_index=False)


FORMS = {
    "polars": lambda x: pl.from_arrow(arrow(x)),
    "lazy": lambda x: pl.from_arrow(arrow(x)).lazy(),
    "table": arrow,
    "reader": lambda x: arrow(x).to_reader(100),
    "duckdb": lambda x: duckdb.from_arrow(arrow(x)),
}


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(streams, "_PIECE_CELLS", 1)
    monkeypatch.setattr(streams, "_LEAST_ROWS", 1000)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("options", [{}, {"by": "shop"}, {"over": pd.Grouper(key="at", freq="D")}])
def test_scores_and_verdicts_equal_pandas(rng, form, options):
    today, before = rows(rng, shift=1), rows(rng)
    expected = today.surprise.compare(before, **options).table
    found = pdsurprise.compare(form(today), form(before), **options).table
    pd.testing.assert_frame_equal(found, expected, check_index_type=False)


@pytest.mark.parametrize("form", ["table", "reader"])
def test_a_history_and_its_update_equal_pandas(rng, form):
    before, today = rows(rng), rows(rng, 300).assign(day=dt.date(2023, 12, 1))
    expected = before.surprise.profile(over="day").update(today)
    assert (
        pdsurprise.profile(FORMS[form](before), over="day").update(FORMS[form](today)) == expected
    )


def test_polars_own_types_give_pandas_profile():
    values = {"x": [1.5, float("nan"), None, 2.5], "size": ["S", "L", None, "L"]}
    ours = pl.DataFrame(values).with_columns(
        kind=pl.col("size").cast(pl.Categorical),
        rank=pl.col("size").cast(pl.Enum(["S", "M", "L"])),
        at=pl.lit(dt.datetime(2024, 7, 1, 12)).dt.replace_time_zone("America/New_York"),
    )
    theirs = pd.DataFrame(values).assign(
        kind=pd.Categorical(values["size"]),
        rank=pd.Categorical(values["size"], ["S", "M", "L"], ordered=True),
        at=pd.Timestamp("2024-07-01 12:00", tz="America/New_York"),
    )
    for form in (ours, ours.lazy()):
        assert pdsurprise.profile(form).to_dict() == theirs.surprise.profile().to_dict()
    stream = pa.RecordBatchReader.from_stream(ours.clone())
    ordered = stream.schema.field("rank").type.ordered  # older polars doesn't say
    streamed = theirs.assign(rank=pd.Categorical(values["size"], ["S", "M", "L"], ordered))
    assert pdsurprise.profile(stream).to_dict() == streamed.surprise.profile().to_dict()
    assert ours["rank"].surprise.profile() == theirs["rank"].surprise.profile()


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_no_rows_fail_and_a_missing_column_gets_a_hint(rng, form):
    before = rows(rng)[["x", "big"]]
    assert set(pdsurprise.compare(form(before[:0]), before).table["note"]) == {"no rows"}
    with pytest.raises(ValueError, match="no rows"):
        pdsurprise.profile(form(before[:0]))
    with pytest.raises(KeyError, match="Did you mean 'Big'"):
        pdsurprise.compare(form(before.rename(columns={"big": "Big"})), before)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_counts_and_weights(rng, form):
    today, before = (rows(rng)[["x"]].assign(n=rng.integers(0, 9, 3000)) for _ in "ab")
    for options in ({"counts": "n"}, {"weights": "n"}):
        found = pdsurprise.compare(form(today), form(before), **options).table
        pd.testing.assert_frame_equal(found, today.surprise.compare(before, **options).table)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_model_is_ranked_as_in_pandas(rng, form):
    data, model = (rows(rng, shift=shift)[["x", "grade"]] for shift in (0, 1))
    found, expected = (
        data.surprise.rank_models({"m": x}, by="grade") for x in (form(model), model)
    )
    pd.testing.assert_frame_equal(found, expected)


def test_an_unreadable_type_is_named_and_is_not_read_unless_needed():
    frame = pl.DataFrame(
        {"x": [1, 2], "huge": pl.Series([1, 2], dtype=pl.Int128), "list": [[1], []]}
    )
    query = duckdb.sql("select 1 as x, interval 1 month as term, error('read') as trap")
    assert pdsurprise.compare(frame, frame.lazy(), "x").passed
    assert pdsurprise.compare(query, query, "x").passed
    for data, name in ((frame, "huge"), (frame, "list"), (query, "term")):
        with pytest.raises(TypeError, match=f"Column '{name}'"):
            pdsurprise.profile(data, name)


def test_the_accessor_returns_the_frame_unchanged_and_says_where(rng):
    before = pl.DataFrame({"shop": rng.integers(0, 9, 2000), "x": rng.normal(size=2000)})
    today = pl.concat([before, before], rechunk=False)
    for data in (today, today.lazy(), column := today["x"]):
        assert data.surprise.check(before) is data
    assert today.n_chunks() == column.n_chunks() == 2
    faulty = today.with_columns(x=pl.when(pl.col("shop") != 4).then("x"))
    with pytest.raises(pdsurprise.DriftError, match="nearly all in shop 4"):
        faulty.surprise.check(before)
    assert faulty.lazy().surprise.explain(before.to_arrow().to_reader())["value"].tolist() == [4]


@pytest.mark.parametrize(
    ("engine", "narwhals"),
    [
        ("polars", "False"),
        ("polars", "True"),
        ("pandas", "True"),
        ("pyarrow", "False"),
        ("ibis", "False"),
    ],
)
def test_the_check_on_panderas_other_backends(engine, narwhals):
    """The backend is chosen when pandera is imported, so each needs a process."""
    pytest.importorskip("narwhals")
    if not importlib.util.find_spec(engine):
        pytest.skip(f"{engine} isn't installed")
    done = subprocess.run(
        [sys.executable, ROOT / "tests" / "on_backend.py", engine],
        env={**os.environ, "PYTHONPATH": str(ROOT), "PANDERA_USE_NARWHALS_BACKEND": narwhals},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
