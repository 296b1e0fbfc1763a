import datetime as dt
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import COLUMNS, zoo

import pdsurprise

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
import pdsurprise.dask  # noqa: E402
from pdsurprise.dask import _survey  # noqa: E402

DAILY = pd.Grouper(key="date", freq="D")


@pytest.fixture(autouse=True)
def objects_stay_objects():
    with dask.config.set({"dataframe.convert-string": False}):
        yield


def partitioned(frame, cuts):
    """A repeated cut makes an empty partition."""
    bounds = [0, *sorted(cuts), len(frame)]
    parts = [frame.iloc[a:b] for a, b in zip(bounds, bounds[1:], strict=False)]  # noqa: RUF007
    return dd.from_map(
        lambda at: parts[at], range(len(parts)), meta=frame.iloc[:0], enforce_metadata=False
    )


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.table, expected.table, check_exact=True)


@pytest.mark.parametrize("cuts", [[], [0, 700, 700, 701, 1500], range(100, 1500, 75)])
@pytest.mark.parametrize("by", [None, ["flag", "text"]])
def test_every_kind_equals_pandas(rng, cuts, by):
    reference, observed = zoo(rng, 1500), zoo(rng, 1500)
    assert partitioned(reference, cuts).surprise.profile(by=by) == reference.surprise.profile(by=by)
    found = partitioned(observed, cuts).surprise.compare(reference, by=by)
    assert_same(found, observed.surprise.compare(reference, by=by))


@settings(max_examples=settings().max_examples // 2)
@given(COLUMNS, st.lists(st.integers(0, 150), max_size=4), st.sampled_from([None, 3, "values"]))
def test_any_partitioning_gives_the_same_profile(column, cuts, bins):
    cuts = [min(cut, len(column)) for cut in cuts]
    assert partitioned(column, cuts).surprise.profile(bins=bins) == column.surprise.profile(
        bins=bins
    )


def test_quantiles_are_exact_when_buckets_must_narrow_many_times(rng, monkeypatch):
    monkeypatch.setattr(_survey, "_MOST_CUTS", 64)
    size = 30_000
    frame = zoo(rng, size)[["float", "zeros", "big", "unsigned", "stamp", "zipf"]].assign(
        ordered=np.sort(rng.standard_cauchy(size)), ties=rng.normal(size=size).round(1)
    )
    assert (
        partitioned(frame, range(1000, size, 2500)).surprise.profile() == frame.surprise.profile()
    )


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: 2**62 + rng.permutation(n),  # of which a thousand are one float
        lambda rng, n: np.array([10**30 + int(x) for x in rng.permutation(n)], dtype=object),
        lambda rng, n: rng.integers(0, 2 * 10**11, n).astype("M8[s]"),  # too late for nanoseconds
        lambda rng, n: rng.normal(size=n) * rng.choice([0, 1, 1, 1e300, np.inf], n),
        lambda rng, n: np.where(rng.random(n) < 0.6, -999, rng.lognormal(size=n)),
    ],
)
def test_so_are_those_of_values_that_floats_hardly_hold(rng, monkeypatch, draw):
    monkeypatch.setattr(_survey, "_MOST_CUTS", 64)
    column = pd.Series(draw(rng, 20_000))
    assert partitioned(column, [7, 9000]).surprise.profile() == column.surprise.profile()


def test_workers_send_back_few_of_their_values(rng, monkeypatch):
    sizes, merge = [], _survey.merge_closer

    def watched(results, **options):
        sizes.extend(len(each.values) for result in results for each in result.values())
        return merge(results, **options)

    monkeypatch.setattr(_survey, "_MOST_CUTS", 64)
    monkeypatch.setattr(_survey, "merge_closer", watched)
    column = pd.Series(np.append(1e9 + rng.random(200_000), -1e300))
    assert column.surprise.psi(partitioned(column, [100_000])) == 0
    assert 0 < max(sizes) < 1000


def test_partitions_of_different_dtypes():
    parts = [
        pd.Series([2**60 + 1, 3] * 40),
        pd.Series([0.5, np.nan] * 40),
        pd.Series([None], dtype=object),
    ]
    whole = pd.concat([part.astype(object) for part in parts])
    pieces = dd.from_map(
        lambda at: parts[at], range(3), meta=parts[0].head(0), enforce_metadata=False
    )
    assert pieces.surprise.profile() == whole.surprise.profile()
    assert pieces.surprise.psi(whole) == 0


def test_measures_series_and_models(rng):
    frame = pd.DataFrame({"n": rng.poisson(4, 500), "x": rng.normal(size=500)})
    pieces, other = partitioned(frame, [99]), {"n": stats.poisson(4), "x": frame.tail(200)}
    for name in ("psi", "kl", "js"):
        assert getattr(pieces.surprise, name)(other).equals(getattr(frame.surprise, name)(other))
    assert pieces["x"].surprise.kl(stats.norm(), base=2) == frame["x"].surprise.kl(
        stats.norm(), base=2
    )
    assert frame.surprise.psi(pieces, "x", bins=[0]) == 0
    assert pieces.surprise.check(pieces) is pieces
    with pytest.raises(pdsurprise.DriftError, match="no rows"):
        pieces[pieces["n"] < 0].surprise.check(frame)
    with pytest.raises(ValueError, match="reference has no rows"):
        pieces[pieces["n"] < 0].surprise.profile()


def test_observed_data_is_read_once(rng):
    frame, reads = zoo(rng, 300), []

    def read(at):
        reads.append(at)
        return frame.iloc[at::3]

    dd.from_map(read, range(3), meta=frame.head(0)).surprise.compare(frame, by="flag")
    assert sorted(reads) == [0, 1, 2]


def test_a_reference_that_changes_between_passes_is_refused(rng):
    def read(_):
        return pd.DataFrame({"x": rng.normal(size=rng.integers(100, 9999))})

    with pytest.raises(ValueError, match="changed between the passes"):
        dd.from_map(read, range(3), meta=read(0).head(0)).surprise.profile()


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0}
    local = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(**options, **local) as cluster,
        distributed.Client(cluster) as made,
    ):
        yield made


def parquet(frame, folder, files):
    folder.mkdir()
    for at, rows in enumerate(np.array_split(np.arange(len(frame)), files)):
        frame.iloc[rows].to_parquet(folder / f"{at}.parquet")
    return dd.read_parquet(folder)


@pytest.mark.usefixtures("client")
class TestOnACluster:
    def test_parquet_on_both_sides(self, flights, january, tmp_path):
        february = flights[flights["month"] == 2]
        observed, reference = (
            parquet(february, tmp_path / "feb", 5),
            parquet(january, tmp_path / "jan", 3),
        )
        options = {"cols": ["dep_delay", "tailnum", "dest"], "by": "origin", "over": DAILY}
        assert_same(
            observed.surprise.compare(reference, **options),
            february.surprise.compare(january, **options),
        )
        assert reference.surprise.profile() == january.surprise.profile()

    def test_unique_ids_stay_on_the_workers(self, tmp_path):
        frame = pd.DataFrame({"id": [f"customer-{k:09d}" for k in range(600_000)]})
        ids = parquet(frame, tmp_path / "ids", 6)
        ids.head(100, compute=False).surprise.profile()  # so that imports aren't measured
        tracemalloc.start()
        try:
            profile = ids.surprise.profile()
            assert ids.surprise.compare(profile).passed
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert profile == frame.surprise.profile()
        assert peak < len("customer-000000000") * len(frame) / 2

    def test_a_failed_read_raises(self, january, tmp_path):
        observed = parquet(january, tmp_path / "jan", 4)
        assert observed.surprise.compare(january).passed
        (tmp_path / "jan" / "2.parquet").write_bytes(b"damaged")
        with pytest.raises((OSError, ValueError), match=r"(?i)parquet"):
            observed.surprise.check(january)
        with pytest.raises((OSError, ValueError), match=r"(?i)parquet"):
            observed.surprise.profile()


@pytest.mark.parametrize("by", [None, "key"])
@pytest.mark.parametrize("cells", [[True, False, 1, 0], [1, 0, True, False], [True, False, 2, 0]])
def test_booleans_beside_integers_are_numbers_in_any_order(cells, by):
    frame = pd.DataFrame({"x": np.array(cells, object).repeat(50), "key": np.arange(200) // 100})
    expected = frame.astype(int).surprise.profile(by=by)
    assert frame.surprise.profile(by=by) == expected
    assert partitioned(frame, [50, 100]).surprise.profile(by=by) == expected


@pytest.mark.parametrize("cells", [[1, 2.5], [dt.date(2024, 1, 1)] * 2, [1, "a"], [True, None]])
def test_objects_that_dask_turned_into_text_are_refused(cells):
    frame = pd.DataFrame({"x": cells * 50, "zip": ["01234", "98765"] * 50}, dtype=object)
    with dask.config.set({"dataframe.convert-string": True}):
        for pieces in (dd.from_pandas(frame, 2), partitioned(frame, [50])):
            for call in (
                pieces.surprise.profile,
                pieces["x"].surprise.profile,
                partial(pieces.surprise.psi, frame),
            ):
                with pytest.raises(TypeError, match=r"'x'.*dataframe\.convert-string"):
                    call()
            assert pieces.surprise.psi(frame, "zip") == 0


def test_an_index_is_a_column():
    frame = pd.DataFrame({"x": 1}, index=pd.Index(range(100), name="id"))
    assert dd.from_pandas(frame, 2).index.surprise.psi(pd.Series(range(100))) == 0


@pytest.mark.parametrize("by", [None, "origin"])
def test_a_history_is_learned_checked_and_updated_as_in_pandas(january, blizzard, by):
    usual = january.surprise.profile(over=DAILY, by=by)
    assert partitioned(january, [5000, 5000, 20_001]).surprise.profile(over=DAILY, by=by) == usual
    batch = pd.concat([blizzard, blizzard[:200]])
    pieces = partitioned(batch, [300, 950])
    pd.testing.assert_frame_equal(
        pieces.surprise.compare(usual).signals, batch.surprise.compare(usual).signals
    )
    assert usual.update(pieces) == usual.update(batch)
