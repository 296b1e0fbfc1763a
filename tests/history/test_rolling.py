"""A profile that was rolled forward equals the one made at once from the same batches."""

import importlib.util

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import reloaded, zoo

import pdsurprise

START = pd.Timestamp("2024-01-01")
# A few rows of mixed kinds may hold only numbers, and are then a column of another kind.
KINDS = list(zoo(np.random.default_rng(0), 1).drop(columns="mixed"))
NOT_IN_ARROW = {"period", "interval", "decimal", "category", "time", "date"}


def whole(batch, rng):
    return batch.sample(frac=1, random_state=rng.integers(100))


def in_chunks(batch, rng):
    cuts = [0, *np.sort(rng.integers(0, len(batch), 3)), len(batch)]
    return (batch.iloc[cuts[at] : cuts[at + 1]] for at in range(4))


def on_polars(batch, rng):
    import polars as pl

    return pl.from_pandas(batch).lazy()


def on_dask(batch, rng):
    import dask
    import dask.dataframe as dd

    import pdsurprise.dask  # noqa: F401

    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(batch.reset_index(drop=True), npartitions=3)


def door(function, module=None, examples=1.0):
    is_absent = module is not None and importlib.util.find_spec(module) is None
    skip = pytest.mark.skipif(is_absent, reason=f"{module} is not installed")
    return pytest.param(function, examples, marks=skip, id=function.__name__)


def make_days(rng, names, sizes, options):
    """Some days lack a column, hold only nulls in it, or have it in another unit."""
    days = []
    for day, size in enumerate(sizes):
        batch = zoo(rng, size)[names].assign(
            level=rng.lognormal(day, 1, size) * rng.choice([1, 1000])
        )
        if "category" in names:  # or concat would turn them into plain numbers
            batch["category"] = batch["category"].cat.set_categories(range(0, 50, 10))
        date = START + pd.Timedelta(days=day)
        is_timed = isinstance(options["over"], pd.Grouper)
        batch["at"] = date + pd.to_timedelta(
            rng.integers(0, 86_400 * is_timed + 1, size) % 86_400, "s"
        )
        batch["extra"] = rng.normal(size=size) if rng.random() < 0.7 else np.nan
        if "by" in options:
            batch["shop"] = rng.integers(day // 2, day // 2 + 3, size)
        if "counts" in options:
            batch["n"] = np.append(1, rng.integers(0, 30, size - 1))
        days.append(batch)
    return days


OPTIONS = st.fixed_dictionaries(
    {"over": st.sampled_from(["at", pd.Grouper(key="at", freq="D")])},
    optional={
        "by": st.just("shop"),
        "counts": st.just("n"),
        "bins": st.sampled_from([4, {"level": [1, 10, 100]}, {"level": "values"}]),
    },
)


@pytest.mark.parametrize(
    ("through", "examples"),
    [
        door(whole, None, 0.4),
        door(in_chunks, None, 0.4),
        door(on_polars, "polars", 0.2),
        door(on_dask, "dask", 0.1),
    ],
)
def test_rolled_forward_equals_made_at_once(through, examples):
    kinds = [x for x in KINDS if through is not on_polars or x not in NOT_IN_ARROW]

    @settings(max_examples=max(int(settings().max_examples * examples), 5))
    @given(
        st.integers(0, 2**32),
        st.lists(st.sampled_from(kinds), max_size=4, unique=True),
        st.lists(st.sampled_from([1, 3, 30, 120, 700]), min_size=3, max_size=5),
        OPTIONS,
    )
    def holds(seed, names, sizes, options):
        rng = np.random.default_rng(seed)
        days = make_days(rng, names, sizes, options)
        usual = days[0].surprise.profile(**options)
        for day in days[1:]:
            usual = reloaded(usual.update(through(day, rng), keep=len(days) - 1))
        rows = pd.concat(days[1:], ignore_index=True)
        at_once = pdsurprise.profile(
            rows if through is in_chunks else through(rows, rng), **options
        )

        ours, theirs = usual.to_dict(), at_once.to_dict()
        assert (ours["history"].pop("keep"), theirs["history"].pop("keep")) == (len(days) - 1, 28)
        assert ours == theirs
        signals = pdsurprise.compare(through(days[0], rng), usual).signals
        pd.testing.assert_frame_equal(signals, days[0].surprise.compare(at_once).signals)

    holds()


def test_a_lost_or_a_new_column_is_a_column_of_nulls(rng):
    days = [
        pd.DataFrame({"day": day, "x": rng.normal(size=50), "y": "a", "z": 1.5}) for day in range(4)
    ]
    days = [days[0].drop(columns="z"), days[1], days[2].drop(columns="y"), days[3]]
    usual = days[0].surprise.profile(over="day")
    for day in days[1:]:
        usual = usual.update(day)
    assert usual == pd.concat(days).surprise.profile(over="day")


@pytest.mark.parametrize("by", [None, "shop"])
def test_long_batches_give_the_same_file_in_any_pieces(rng, by):
    """Here there are more distinct values than are kept exactly in memory."""
    size = 150_000
    batch = pd.DataFrame(
        {
            "day": 1,
            "shop": rng.integers(0, 3, size),
            "normal": np.where(rng.random(size) < 0.02, 0.123456, rng.normal(size=size)),
            "cents": rng.lognormal(5, 1, size).round(2),
            "id": rng.permutation(size) + 10**9,
            "text": [f"c{n}" for n in np.where(rng.random(size) < 0.1, 7, np.arange(size))],
        }
    )
    first = batch[:10].assign(day=0).surprise.profile(over="day", by=by)
    pieces = (batch[at : at + 40_000] for at in range(0, size, 40_000))
    assert first.update(pieces).to_dict() == first.update(batch).to_dict()


def test_counts_give_the_summary_of_the_rows_that_they_stand_for(rng):
    table = pd.DataFrame(
        {"day": 0, "x": rng.normal(size=300).round(1), "y": rng.choice(list("abc"), 300)}
    ).assign(n=rng.integers(1, 9, 300))
    rows = table.loc[table.index.repeat(table["n"])].drop(columns="n")
    counted = table.surprise.profile(over="day", counts="n").to_dict()["history"]["slices"]
    assert counted == rows.surprise.profile(over="day").to_dict()["history"]["slices"]
