"""Run by test_arrow.py: the check on the pandera backend that the argument names."""

import importlib
import os
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow
import pytest
from pandera import config, errors

import pdsurprise

pa = importlib.import_module(f"pandera.{sys.argv[1]}")
makers = {"polars": pl.DataFrame, "pandas": pd.DataFrame, "pyarrow": pyarrow.table}
make = makers.get(sys.argv[1]) or importlib.import_module("ibis").memtable
rng = np.random.default_rng(0)
x, shop = rng.normal(size=600), rng.integers(0, 5, 600)
good, bad = (make({"x": values, "shop": shop}) for values in (x, np.where(shop == 3, 99, x)))
days = pd.DataFrame({"x": rng.normal(size=6000), "day": np.arange(6000) % 10})
usual = days.surprise.profile(over="day")
check = pdsurprise.checks.psi(usual)


class ByField(pa.DataFrameModel):
    x: float = pa.Field(psi={"reference": usual})


class ByConfig(pa.DataFrameModel):
    x: float

    class Config:
        psi = {"reference": usual}  # noqa: RUF012 - pandera's form


def rows(frame):
    return frame.count().execute() if sys.argv[1] == "ibis" else len(frame)


def schemas(**options):
    yield pa.DataFrameSchema(checks=check, **options)
    yield pa.DataFrameSchema({"x": pa.Column(float, check)}, **options)
    yield pa.DataFrameSchema({"x": pa.Column(float, check, **options)})
    yield pa.DataFrameSchema({"^x$": pa.Column(float, check, regex=True)}, **options)


loads = hasattr(pa.DataFrameSchema, "from_yaml")  # pandera's pyarrow schemas don't
saved = [pa.DataFrameSchema.from_yaml(x.to_yaml()) for x in list(schemas())[:2] if loads]
for schema in (*schemas(), *saved, ByField, ByConfig):
    assert rows(schema.validate(good)) == 600
    with pytest.raises(errors.SchemaError) as eager:
        schema.validate(bad)
    assert not eager.value.check_output.report.passed
    with pytest.raises(errors.SchemaErrors) as lazy:
        schema.validate(bad, lazy=True)
    (case,) = (str(x) for x in lazy.value.failure_cases["failure_case"] if "x: " in str(x))
    assert "% of values are 99" in case, case
    may_blame = getattr(schema, "checks", None) and sys.argv[1] != "ibis"
    assert "nearly all in shop 3" in case or not may_blame, case

for schema in schemas(drop_invalid_rows=True):
    assert rows(schema.validate(good, lazy=True)) == 600
    with pytest.raises(pdsurprise.DriftError, match=r"x: .* are 99"):
        schema.validate(bad, lazy=True)

warning = pa.DataFrameSchema(checks=pdsurprise.checks.psi(usual, raise_warning=True))
with pytest.warns(errors.SchemaWarning):
    assert rows(warning.validate(bad)) == 600

# pandera would hand the check one row of each label, whose shares are the reference's.
halves = pdsurprise.checks.psi(pd.DataFrame({"x": ["a", "b"] * 500}))
skewed = make({"x": ["b"] + ["a"] * 999})
for schema in (
    pa.DataFrameSchema(checks=halves),
    pa.DataFrameSchema({"x": pa.Column(checks=halves)}),
):
    with pytest.raises(errors.SchemaErrors) as lazy:
        schema.validate(skewed, head=1000, lazy=True)
    assert "Under head=, tail= or sample=" in str(lazy.value.failure_cases["failure_case"][0])

if sys.argv[1] == "polars":  # as the manual says, a LazyFrame's data is checked only on request
    schema = pa.DataFrameSchema(checks=check)
    schema.validate(bad.lazy())
    depth = config.config_context(validation_depth=config.ValidationDepth.SCHEMA_AND_DATA)
    with depth, pytest.raises(errors.SchemaError):
        schema.validate(bad.lazy())

# With pyarrow's tables, a process now and then aborts while Python shuts down. All has passed.
os._exit(0)
