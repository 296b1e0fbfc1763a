"""A Guard through pandera, and on every engine."""

import copy
import pickle

import pandas as pd
import pandera.pandas as pa
import pytest
from shop import DAILY, date, guarded, stored

import pdsurprise
from pdsurprise import DriftError, Guard


@pytest.fixture
def guard(tmp_path, day):
    return guarded(tmp_path / "orders", day, days=10)


def schema_of(guard, **options):
    return pa.DataFrameSchema(checks=pdsurprise.checks.psi(guard, **options))


def test_a_model_reads_the_state_at_each_validation(folder, day):
    guard, today = Guard(folder, over="date"), 0

    class Orders(pa.DataFrameModel):
        price: float

        class Config:
            psi = {"reference": guard, "key": lambda: date(today)}  # noqa: RUF012 - pandera's form

    for today in range(9):
        Orders.validate(batch := day(today))
        Orders.validate(batch)
    today = 9
    with pytest.raises(pa.errors.SchemaErrors) as caught:
        Orders.validate(day(9).eval("price = 100 * price"), lazy=True)
    assert list(caught.value.failure_cases["column"]) == ["price"]
    assert "accept('2024-01-10')" in caught.value.failure_cases["failure_case"].item()
    guard.accept()
    today = 10
    Orders.validate(day(10).eval("price = 100 * price"))
    assert list(guard.log["verdict"][7:]) == ["passed", "passed", "accepted", "passed"]


def test_its_yaml_holds_the_location_and_no_storage_options(memory, day):
    options = {
        "over": DAILY,
        "by": "pay",
        "bins": {"kilos": [1, 2]},
        "keep": 9,
        "ignore": ["price"],
    }
    guard = guarded(memory, day, days=10, storage_options={"token": "hush"}, **options)
    schema = schema_of(guard, warn={"*": "rows"})
    text = schema.to_yaml()
    assert memory in text
    assert "hush" not in text + schema.to_json() + repr(guard) + repr(schema)
    twins = [pa.DataFrameSchema.from_yaml(text), pa.DataFrameSchema.from_json(schema.to_json())]
    twins += [copy.deepcopy(schema), pickle.loads(pickle.dumps(schema))]
    for at, twin in enumerate(twins, 10):
        assert twin.checks == schema.checks != schema_of(guard).checks
        twin.validate(day(at).assign(price=0))
    with pytest.warns(pdsurprise.DriftWarning):
        twins[0].validate(day(14).head(400))
    assert guard.profile.keys == [*map(date, range(6, 15))]


def test_a_password_in_its_url_is_never_shown():
    guard = Guard("memory://me:hush@state/orders", over="date")
    assert repr(guard) == "Guard('memory://me@state/orders', over='date')"
    with pytest.raises(TypeError, match="holds a password"):
        schema_of(guard).to_yaml()


def test_a_part_is_never_recorded_as_the_whole(tmp_path, guard, day):
    before, check = stored(tmp_path), pdsurprise.checks.psi(guard, key=date(10))
    for column in ("price", "^price$"):
        with pytest.raises(pa.errors.SchemaError, match="one column"):
            pa.DataFrameSchema({column: pa.Column(checks=check, regex=True)}).validate(day(10))
    for option in ("head", "tail", "sample"):
        with pytest.raises(pa.errors.SchemaError, match="a subsample"):
            schema_of(guard).validate(day(10), **{option: 950})
    with pytest.raises(TypeError, match="no cols="):
        pdsurprise.checks.psi(guard, cols="price")
    assert stored(tmp_path) == before


def test_nor_is_a_partition_of_dask(guard, day):
    dask, dd = pytest.importorskip("dask"), pytest.importorskip("dask.dataframe")
    with pytest.raises(pa.errors.SchemaError, match=r"one partition.*guard\.check"):
        schema_of(guard).validate(dd.from_pandas(day(10), npartitions=2)).compute()
    assert len(guard.log) == 10
    dask.delayed(lambda: schema_of(guard).validate(day(10)))().compute()
    assert len(guard.log) == 11


def test_on_panderas_polars_backend(guard, day):
    pl, on_polars = pytest.importorskip("polars"), pytest.importorskip("pandera.polars")
    check, batch = pdsurprise.checks.psi(guard), pl.from_pandas(day(10))
    with pytest.raises(pa.errors.SchemaError, match="a subsample"):
        on_polars.DataFrameSchema(checks=check).validate(batch, head=990)
    with pytest.raises(pa.errors.SchemaError, match="one column"):
        on_polars.DataFrameSchema({"price": on_polars.Column(checks=check)}).validate(batch)
    on_polars.DataFrameSchema(checks=check).validate(batch)
    assert list(guard.log["verdict"][10:]) == ["passed"]


def on_engine(engine, rows, reads):
    """The rows as another engine holds them. `reads` grows by the rows that are fetched."""

    def fetched(part):
        reads.append(len(part))
        return part

    if engine == "chunks":
        return (fetched(rows[at : at + 300]) for at in range(0, len(rows), 300))
    if engine == "dask":
        pytest.importorskip("pdsurprise.dask")
        frame = pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=3)
        return frame.map_partitions(fetched, meta=frame._meta)
    table = pytest.importorskip("pyarrow").table(rows.reset_index(drop=True))
    if engine == "polars":
        return pytest.importorskip("polars").from_arrow(table).lazy().map_batches(fetched)
    stream = table.to_reader().from_batches(table.schema, map(fetched, table.to_batches(300)))
    return stream if engine == "arrow" else pytest.importorskip("duckdb").from_arrow(stream)


@pytest.mark.parametrize("engine", ["chunks", "dask", "polars", "arrow", "duckdb"])
def test_every_engine_is_read_once_and_gives_what_pandas_does(tmp_path, day, engine):
    days, reads = [day(at) for at in range(11)], []
    guard = Guard(tmp_path, over="date")
    guard.check(on_engine(engine, days[0], reads))
    guard.learn(on_engine(engine, pd.concat(days[1:9], ignore_index=True), reads))
    guard.check(on_engine(engine, days[9], reads))
    with pytest.raises(DriftError, match=r"(?s)pay: .*price: "):
        guard.check(on_engine(engine, days[10].drop(columns="pay").assign(price=0.0), reads))
    assert sum(reads) == 11_000
    assert guard.profile == pd.concat(days[:10]).surprise.profile(over="date")
