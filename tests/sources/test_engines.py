"""ibis, narwhals, datasets and drivers give what pandas gives, and only what is needed is read."""

import warnings

import numpy as np
import pandas as pd
import pandera.pandas
import pytest

import pdsurprise

pl, pa, duckdb, nw = map(pytest.importorskip, ["polars", "pyarrow", "duckdb", "narwhals"])


@pytest.fixture
def before(rng):
    return pd.DataFrame({"x": rng.normal(size=2000), "shop": rng.choice(list("abc"), 2000)})


@pytest.fixture
def after(before):
    return before.assign(x=before["x"] + 1, shop=before["shop"].replace("a", "b"))


@pytest.fixture
def ibis():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of its own dependencies
        yield pytest.importorskip("ibis")


def psi(data, reference, cols=None):
    return pdsurprise.compare(data, reference, cols).table["psi"].to_dict()


def assert_as_in_pandas(convert, after, before):
    expected = psi(after, before)
    assert min(expected.values()) > 0.5
    assert psi(convert(after), before) == psi(after, convert(before)) == expected


@pytest.mark.parametrize(
    "native", [lambda x: x, pl.from_pandas, lambda x: pl.from_pandas(x).lazy()]
)
def test_narwhals_frames(native, after, before):
    assert_as_in_pandas(lambda frame: nw.from_native(native(frame)), after, before)


def test_a_narwhals_series(after, before):
    def convert(series):
        return nw.from_native(pl.from_pandas(series), series_only=True)

    assert_as_in_pandas(convert, after["x"], before["x"])


def test_a_pyarrow_dataset(after, before):
    datasets = pytest.importorskip("pyarrow.dataset")
    assert_as_in_pandas(lambda frame: datasets.dataset(pa.table(frame)), after, before)


def test_duckdb_columns_may_have_any_name(after, before):
    def odd(frame):
        names = ["to_frame", "iter_slices", "scanner", "to_native", "X"]
        return frame.assign(**dict.fromkeys(names, 0))[[*names, "x"]]

    relation = duckdb.from_df(odd(after).rename(columns={"X": "y"}))
    relation = relation.project('to_frame, iter_slices, scanner, to_native, y AS "X", x')
    assert relation.columns[-2:] == ["X", "x"]
    assert psi(relation, odd(before)) == psi(odd(after), odd(before))
    assert psi(relation, before, "x") == psi(after, before, "x")


def test_a_dictionary_that_holds_nan():
    values = [1.5, np.nan, 2.5, None] * 50
    encoded = pa.table({"x": pa.array(values, from_pandas=False).dictionary_encode()})
    assert psi(encoded, pd.DataFrame({"x": values})) == {"x": 0}


def test_the_numeric_of_postgres_is_numbers(after, before):
    """As ADBC gives it."""

    def convert(frame):
        text = pa.array([None, "nan", *map(repr, frame["x"][2:])])
        kind = pa.opaque(pa.string(), "numeric", "PostgreSQL")
        return pa.table({"x": pa.ExtensionArray.from_storage(kind, text)})

    after, before = (frame[["x"]].mask(frame.index.to_series() < 2) for frame in (after, before))
    assert_as_in_pandas(convert, after, before)


def test_ibis_tables_and_columns(ibis, after, before):
    assert_as_in_pandas(ibis.memtable, after, before)
    assert_as_in_pandas(lambda series: ibis.memtable(series.to_frame()).x, after["x"], before["x"])


def test_only_the_columns_in_use_are_read_from_ibis(ibis, after, before):
    def with_a_trap(frame):
        table = ibis.memtable(frame)
        return table.mutate(trap=table.shop.cast("int64"))  # which fails if it is ever computed

    with pytest.raises(duckdb.ConversionException):
        with_a_trap(after).execute()
    expected = psi(after, before, "x")
    assert psi(with_a_trap(after), before, "x") == psi(after, with_a_trap(before), "x") == expected


def test_a_check_refuses_a_backend_that_it_does_not_know(before):
    check = pdsurprise.checks.psi(before)
    scope = {"__name__": "pandera.backends.abacus.base"}
    exec("def run_check(check, frame): return check(frame)", scope)
    with pytest.raises(RuntimeError, match="pandas data in pandera's abacus backend"):
        scope["run_check"](check, before)


@pytest.mark.parametrize("partitions", [1, 200])
def test_a_check_refuses_the_partitions_of_dask(before, partitions):
    frame = pytest.importorskip("dask.dataframe").from_pandas(before, npartitions=partitions)
    check = pdsurprise.checks.psi(before)
    validations = [
        pandera.pandas.DataFrameSchema(checks=check).validate(frame),
        pandera.pandas.DataFrameSchema({"x": pandera.pandas.Column(checks=check)}).validate(frame),
        pandera.pandas.SeriesSchema(checks=check).validate(frame["x"]),
    ]
    for validated in validations:
        with pytest.raises(pandera.errors.SchemaError, match=r"ddf\.surprise\.check"):
            validated.compute(scheduler="sync")
