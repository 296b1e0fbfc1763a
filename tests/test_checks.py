"""The pandera check. These tests also hold each assumption about pandera's internals."""

import copy
import gc
import os
import pickle
import re
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from pandera.errors import SchemaError, SchemaErrors, SchemaWarning
from pandera.typing import DataFrame
from scipy import stats
from support import COLUMNS_OF_FLIGHTS, zoo

import pdsurprise
from pdsurprise.checks import psi

REFERENCE = pd.DataFrame({"x": np.arange(1000.0), "y": ["a", "b"] * 500})
DRIFTED = REFERENCE.assign(x=REFERENCE["x"].mask(REFERENCE.index % 2 == 0))
MESSAGE = r"x: (50% missing, where the reference has none|PSI [\d.]+ > 0.25 .*missing 0% -> 50.0%)"


def cases(schema, data):
    try:
        schema.validate(data, lazy=True)
    except SchemaErrors as errors:
        return dict(errors.failure_cases[["column", "failure_case"]].to_numpy().tolist())
    return {}


def column(check, **options):
    return pa.Column(checks=check, nullable=True, **options)


def index(check, name="x", **options):
    return pa.Index(checks=check, nullable=True, name=name, **options)


# Each gives a schema and what to make of a frame before validating it.
PLACES = {
    "frame": lambda c, **o: (pa.DataFrameSchema(checks=c, **o), lambda f: f),
    "column": lambda c, **o: (pa.DataFrameSchema({"x": column(c)}, **o), lambda f: f),
    "option on the column": lambda c, **o: (pa.DataFrameSchema({"x": column(c, **o)}), lambda f: f),
    "option on both": lambda c, **o: (pa.DataFrameSchema({"x": column(c, **o)}, **o), lambda f: f),
    "lone column": lambda c, **o: (column(c, name="x", **o), lambda f: f),
    "regex": lambda c, **o: (pa.DataFrameSchema({"x|y": column(c, regex=True)}, **o), lambda f: f),
    "series": lambda c, **o: (pa.SeriesSchema(checks=c, nullable=True, **o), lambda f: f["x"]),
    "index": lambda c, **o: (pa.DataFrameSchema(index=index(c), **o), lambda f: f.set_index("x")),
    "option on the index": lambda c, **o: (
        pa.DataFrameSchema(index=index(c, **o)),
        lambda f: f.set_index("x"),
    ),
    "multiindex": lambda c, **o: (
        pa.DataFrameSchema(index=pa.MultiIndex([index(c, "y"), index(c)]), **o),
        lambda f: f.set_index(["y", "x"]),
    ),
}


@pytest.mark.parametrize(
    "reference", [REFERENCE, REFERENCE.surprise.profile()], ids=["rows", "profile"]
)
@pytest.mark.parametrize("place", PLACES)
def test_the_check_works_wherever_pandera_takes_one(place, reference):
    schema, shape = PLACES[place](psi(reference))
    assert len(schema.validate(shape(REFERENCE))) == 1000
    with pytest.raises((SchemaError, SchemaErrors), match=MESSAGE):
        schema.validate(shape(DRIFTED))
    assert list(cases(schema, shape(DRIFTED))) == ["x"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (DRIFTED, MESSAGE),
        (REFERENCE.assign(x="1,5"), "'x': the data holds text, shaped like '9,9'"),
        (REFERENCE.head(0), "no rows"),
    ],
    ids=["drift", "unmeasurable", "empty"],
)
@pytest.mark.parametrize("place", PLACES)
def test_dropping_invalid_rows_never_hides_a_failure(place, data, message):
    schema, shape = PLACES[place](psi(REFERENCE), drop_invalid_rows=True)
    assert len(schema.validate(shape(REFERENCE), lazy=True)) == 1000
    with pytest.raises(SchemaErrors, match=message):
        schema.validate(shape(data), lazy=True)


def test_other_checks_still_drop_their_rows():
    schema = pa.DataFrameSchema(
        {"x": column([pa.Check.ge(10), psi(REFERENCE)])}, drop_invalid_rows=True
    )
    assert len(schema.validate(REFERENCE, lazy=True)) == 990


def test_one_failure_case_a_drifted_column_though_check_tells_them_together(january, blizzard):
    found = cases(
        pa.DataFrameSchema(checks=psi(january, {"air_time": 3}, cols=COLUMNS_OF_FLIGHTS)), blizzard
    )
    with pytest.raises(pdsurprise.DriftError) as error:
        blizzard.surprise.check(january, COLUMNS_OF_FLIGHTS, threshold={"air_time": 3})
    assert list(found) == ["arr_delay", "dep_delay"]
    assert found["dep_delay"] == "dep_delay: 51% missing, where the reference has 1.9%"
    assert str(error.value).splitlines()[1].startswith("dep_delay and arr_delay: 51% missing")


def test_a_column_that_cannot_be_measured_does_not_hide_the_others():
    schema = pa.DataFrameSchema(checks=psi(REFERENCE.assign(z=1, w=1)))
    found = cases(schema, DRIFTED.assign(y=5, w=1))
    assert set(found) == {"x", "y", "z"}
    assert "holds numbers" in found["y"]
    assert "no column 'z'" in found["z"]
    assert found["x"].startswith("x: 50% missing")


def test_a_series_reference_serves_a_column_of_any_name():
    schema = pa.DataFrameSchema({"new_.": column(psi(REFERENCE["x"], 0.1), regex=True)})
    assert list(cases(schema, pd.DataFrame({"new_1": REFERENCE["x"], "new_2": DRIFTED["x"]}))) == [
        "new_2"
    ]


def test_tables_and_distributions(rng):
    schema = pa.DataFrameSchema(checks=psi({"n": stats.poisson(4), "y": {"a": 0.5, "b": 0.5}}))
    assert not cases(schema, REFERENCE.assign(n=rng.poisson(4, 1000)))
    assert set(cases(schema, REFERENCE.assign(n=rng.poisson(6, 1000), y="a"))) == {"n", "y"}


def test_segments_and_slices_on_a_column(january, flights):
    check = psi(january, cols="dep_delay", by="origin", over=pd.Grouper(key="date", freq="D"))
    days = flights[flights["date"].between("2013-02-07", "2013-02-08")]
    message = cases(pa.DataFrameSchema({"dep_delay": column(check)}), days)["dep_delay"]
    assert re.match(r"dep_delay \[(origin=...(; |, )){3}date=2013-02-08]: .* missing", message)
    assert "02-07" not in message


def test_models_and_decorators():
    class ByField(pa.DataFrameModel):
        x: float = pa.Field(nullable=True, psi={"reference": REFERENCE["x"], "threshold": 0.25})

    class ByProfile(pa.DataFrameModel):
        x: float = pa.Field(nullable=True, psi=REFERENCE.surprise.profile())

    class ByConfig(pa.DataFrameModel):
        class Config:
            psi = {"reference": REFERENCE, "cols": ["x"]}  # noqa: RUF012

    @pa.check_types
    def typed(frame) -> DataFrame[ByField]:
        return frame

    decorated = pa.check_output(pa.DataFrameSchema(checks=pa.Check.psi(REFERENCE)))(
        lambda frame: frame
    )
    for validate in (ByField.validate, ByProfile.validate, ByConfig.validate, typed, decorated):
        assert len(validate(REFERENCE)) == 1000
        with pytest.raises(SchemaError, match=MESSAGE):
            validate(DRIFTED)


def test_panderas_own_options():
    with pytest.warns(SchemaWarning, match=MESSAGE):
        assert (
            len(pa.DataFrameSchema(checks=psi(REFERENCE, raise_warning=True)).validate(DRIFTED))
            == 1000
        )
    for options in ({"name": "stable"}, {"error": "stable"}):
        with pytest.raises(SchemaErrors, match=MESSAGE) as errors:
            pa.DataFrameSchema(checks=psi(REFERENCE, **options)).validate(DRIFTED, lazy=True)
        assert errors.value.failure_cases["check"].tolist() == ["stable"]
    coerced = pa.DataFrameSchema({"x": pa.Column(float, psi(REFERENCE), coerce=True)})
    assert coerced.validate(REFERENCE.astype(str))["x"].dtype == float
    assert (
        len(
            cases(
                pa.DataFrameSchema(checks=psi(REFERENCE, n_failure_cases=1)), DRIFTED.assign(y="c")
            )
        )
        == 1
    )
    with pytest.raises(SchemaError, match="100 rows against 1,000"):
        pa.DataFrameSchema(checks=psi(REFERENCE, 0.25)).validate(REFERENCE, head=100)
    with pytest.raises(TypeError, match="Use by="):
        psi(REFERENCE, groupby="y")
    with pytest.raises(TypeError, match="got treshold="):
        psi(REFERENCE, treshold=0)
    with pytest.raises(ValueError, match="threshold must name"):
        psi(REFERENCE, {"z": 0.1})


def test_the_check_keeps_no_rows(rng):
    values = rng.normal(size=100_000)
    alive = weakref.ref(values)
    check = psi(pd.Series(values, copy=False))
    del values
    gc.collect()
    assert alive() is None
    assert len(pickle.dumps(check)) < 3000


def test_one_schema_serves_many_threads():
    schema = pa.DataFrameSchema({"x": column(psi(REFERENCE))}, checks=psi(REFERENCE, cols="y"))
    batches = [REFERENCE, DRIFTED, REFERENCE.assign(y="a")]
    expected = [cases(schema, batch) for batch in batches]
    assert [list(found) for found in expected] == [[], ["x"], ["y"]]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda batch: cases(schema, batch), batches * 30)) == expected * 30


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, check=False
    )


RELOAD = """
import pickle, sys
import pandas as pd, pandera.pandas as pa, pdsurprise
def verdict(schema, batch):
    try:
        schema.validate(batch, lazy=True)
    except pa.errors.SchemaErrors as errors:
        return sorted(errors.failure_cases[["check", "failure_case"]].to_numpy().tolist())
folder = sys.argv[1]
original, batch, expected = pd.read_pickle(f"{folder}/job.pickle")
for schema in (
    original,
    pa.DataFrameSchema.from_yaml(f"{folder}/schema.yaml"),
    pa.DataFrameSchema.from_json(f"{folder}/schema.json"),
):
    assert verdict(schema, batch) == expected, verdict(schema, batch)
"""


def test_a_schema_gives_the_same_verdicts_in_a_fresh_process(rng, tmp_path):
    reference, batch = zoo(rng, 500).assign(n=1), zoo(rng, 200).assign(n=rng.poisson(4, 200))
    weekly = pd.Grouper(key="zoned", freq="W")
    columns = {
        "duration": column(psi(reference["duration"], 0.001), dtype=batch["duration"].dtype),
        "stamp": column(psi(reference, 0.001, name="stable"), dtype=batch["stamp"].dtype),
        "n": column(
            [
                psi(stats.poisson(5), 1e-5),
                psi(stats.Normal(mu=1, sigma=2), bins=4, error="not normal"),
            ]
        ),
        "flag": column(psi({True: 0.1, False: 0.9})),
    }
    checks = [
        psi(reference, {"float": 0, "id": np.inf}, alpha=0.9),
        psi(reference, 0, cols="float", by="flag", over=weekly),
    ]
    schema = pa.DataFrameSchema(columns, checks=checks)
    with pytest.raises(SchemaErrors) as errors:
        schema.validate(batch, lazy=True)
    expected = sorted(errors.value.failure_cases[["check", "failure_case"]].to_numpy().tolist())
    assert {"stable", "not normal"} < {check for check, _ in expected}
    assert not any("could not be measured" in message for _, message in expected)

    schema.to_yaml(tmp_path / "schema.yaml")
    schema.to_json(tmp_path / "schema.json")
    pd.to_pickle((schema, batch, expected), tmp_path / "job.pickle")
    result = python(RELOAD, tmp_path)
    assert result.returncode == 0, result.stderr
    assert cases(copy.deepcopy(schema), batch) == cases(schema, batch)
    assert pa.DataFrameSchema.from_yaml(schema.to_yaml()).checks == schema.checks != checks[::-1]


@pytest.mark.parametrize("place", ["frame", "column", "index"])
def test_a_schema_loaded_without_pdsurprise_fails_loudly(place, tmp_path):
    PLACES[place](psi(REFERENCE))[0].to_yaml(tmp_path / "schema.yaml")
    result = python(
        "import sys, pandera.pandas as pa; pa.DataFrameSchema.from_yaml(sys.argv[1])",
        tmp_path / "schema.yaml",
    )
    assert "has no attribute 'psi'" in result.stderr


def test_a_distribution_without_a_name_is_not_dropped_from_yaml():
    schema = pa.DataFrameSchema(checks=psi(stats.rv_discrete(values=([1, 2], [0.5, 0.5]))))
    assert not cases(schema, pd.DataFrame({"x": [1, 2]}))
    with pytest.raises(TypeError, match=r"named scipy\.stats distribution"):
        schema.to_yaml()


def test_a_renamed_or_optional_column_is_told_the_way_out():
    renamed = REFERENCE.rename(columns={"x": "new"})
    for reference, expected in [(REFERENCE, ["new"]), (REFERENCE["x"], [])]:
        found = cases(
            pa.DataFrameSchema({"x": column(psi(reference))}).rename_columns({"x": "new"}), renamed
        )
        assert list(found) == expected
        assert all("psi(frame[old_name])" in message for message in found.values())
    optional = {"y": column(psi(REFERENCE), required=False)}
    found = cases(pa.DataFrameSchema(optional, checks=psi(REFERENCE)), REFERENCE[["x"]])
    assert "give its Column(required=False) a check of its own" in found["y"]
    assert not cases(
        pa.DataFrameSchema(optional, checks=psi(REFERENCE, cols="x")), REFERENCE[["x"]]
    )


def test_only_the_first_missing_columns_search_for_a_likely_name():
    wide = pd.DataFrame(np.zeros((5, 300))).add_prefix("column_")
    found = cases(pa.DataFrameSchema(checks=psi(wide)), wide.add_suffix("_"))
    assert len(found) == 300
    assert sum("Did you mean" in message for message in found.values()) == 5


@pytest.mark.parametrize("option", ["head", "tail", "sample"])
def test_a_subsample_is_refused_where_pandera_drops_the_rows_whose_index_repeats(option):
    check = psi(pd.Series(["a", "b"] * 500, name="x"))
    skewed = pd.DataFrame({"x": ["b"] + ["a"] * 999}, index=[0] + [1] * 999)
    for schema, data in [
        (pa.DataFrameSchema(checks=check), skewed),
        (pa.DataFrameSchema({"x": pa.Column(checks=check)}), skewed),
        (pa.SeriesSchema(checks=check), skewed["x"]),
    ]:
        with pytest.raises(SchemaError, match="rows whose index repeats"):
            schema.validate(data, **{option: 1000})
