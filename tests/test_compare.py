"""Arguments, shapes and errors of the shared call."""

import io
import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import zoo

import pdsurprise

FRAME = pd.DataFrame({"x": [1.0, 2.0, 3.0, 4.0], "y": [*"aabb"]})


def test_cols_shapes_the_result_as_indexing_would():
    assert type(FRAME.surprise.psi(FRAME, "x")) is float
    assert type(FRAME["x"].surprise.psi(FRAME)) is float
    assert FRAME.surprise.psi(FRAME, ["y"]).to_dict() == {"y": 0}
    assert list(FRAME.assign(extra=1).surprise.kl(FRAME[["y", "x"]]).index) == ["y", "x"]
    assert list(FRAME.surprise.js(FRAME["y"]).index) == ["y"]
    assert FRAME.surprise.psi(FRAME["x"].rename("old"), "x") == 0


def test_a_dict_gives_each_column_its_own_reference():
    frame = FRAME.assign(z=[0, 1, 1, 1], w=1)
    other = {
        "x": FRAME,
        "y": {"a": 0.25, "b": 0.75},
        "z": stats.bernoulli(0.5),
        "w": frame["w"].surprise.profile(),
    }
    expected = [0, stats.entropy([1, 1], [1, 3]), stats.entropy([1, 3], [1, 1]), 0]
    assert frame.surprise.kl(other).tolist() == pytest.approx(expected)


def test_dates_count_only_their_nulls_until_they_are_named():
    reference = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=200)})
    later = reference + pd.Timedelta(days=900)
    for other in (reference, reference.surprise.profile()):
        report = later.surprise.compare(other)
        assert report.passed
        assert "only the share of nulls" in report.table["note"].item()
        assert not later.surprise.compare(other, ["day"]).passed
        assert not later["day"].surprise.compare(other).passed
    assert not later.surprise.compare(reference.surprise.profile(["day"])).passed
    assert not later.surprise.compare(reference, bins={"day": 5}).passed
    with pytest.raises(TypeError, match=r"'day'.*pd\.to_datetime"):
        later.astype(str).surprise.check(reference)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("threshold", x) for x in (math.nan, -0.1, "0.2", True, {"x": -1}, 10**400)),
        *(
            ("bins", x)
            for x in (
                0,
                10_001,
                2.5,
                True,
                "auto",
                [2, 1],
                [1, 1],
                [],
                [np.nan],
                ["a"],
                range(10**12),
            )
        ),
        *(("alpha", x) for x in (0, 1, math.nan, "low", 10**400)),
        *(("cols", x) for x in ([], [["x"]])),
        ("by", FRAME["y"]),
        ("by", pd.Grouper(key="x", freq="D")),
        ("over", ["x", "y"]),
    ],
)
def test_a_bad_option_is_named_with_what_is_allowed(name, value):
    with pytest.raises(ValueError, match=rf"(?s)^{name} must be .+; got .+"):
        FRAME.surprise.check(FRAME, **{name: value})


@pytest.mark.parametrize("name", ["bins", "threshold"])
def test_a_dict_that_names_an_unknown_column(name):
    with pytest.raises(ValueError, match=f"{name} must name .* got 'X'. Did you mean 'x'"):
        FRAME.surprise.check(FRAME, **{name: {"X": 2}})


@pytest.mark.parametrize("base", [1, 0, -2, math.nan, "e", 10**400])
def test_a_bad_base(base):
    with pytest.raises(ValueError, match="base must be"):
        FRAME.surprise.kl(FRAME, base=base)


@pytest.mark.parametrize(
    "table", [{"a": 0.5, "b": 0.4}, {"a": -1, "b": 2}, {"a": math.nan}, {}, {"a": 0}, {"a": "1"}]
)
def test_a_bad_table(table):
    with pytest.raises(ValueError, match="A table holds"):
        FRAME["y"].surprise.kl(table)


@pytest.mark.parametrize("other", [None, [1, 2], "profile.json", {"x": [1, 2]}])
def test_a_reference_of_no_known_form(other):
    with pytest.raises(TypeError, match="The reference must be"):
        FRAME.surprise.psi(other)


def test_nothing_passes_unmeasured():
    with pytest.raises(ValueError, match="no columns to compare"):
        FRAME.surprise.check(FRAME[[]])
    with pytest.raises(KeyError, match="reference has no column 'y'"):
        FRAME.surprise.check(FRAME[["x"]], ["x", "y"])
    with pytest.raises(TypeError, match="A Series has no cols"):
        FRAME["x"].surprise.psi(FRAME["x"], 5)
    with pytest.raises(TypeError, match="iterable of int"):
        pdsurprise.compare([1, 2], FRAME)
    assert set(pdsurprise.compare(iter([]), FRAME).table["note"]) == {"no rows"}


def in_chunks(frame, size):
    return (frame.iloc[at : at + size] for at in range(0, len(frame), size))


@pytest.mark.parametrize("options", [{}, {"by": "flag"}, {"by": "category", "over": "text"}])
def test_chunks_give_the_in_memory_result(rng, options):
    reference, observed = zoo(rng, 900), zoo(rng, 700)
    expected = observed.surprise.compare(reference, **options)
    found = pdsurprise.compare(in_chunks(observed, 111), reference, **options)
    pd.testing.assert_frame_equal(found.table, expected.table, check_exact=True)


@pytest.mark.parametrize("freq", ["h", "D", "3D", "W", "2W", "MS", "ME", "2MS", "5h"])
@pytest.mark.parametrize("key", ["stamp", "zoned"])
def test_chunks_agree_on_the_calendar(rng, freq, key):
    frame = zoo(rng, 300)[["float", key]].sort_values(key)
    over = pd.Grouper(key=key, freq=freq, **({"origin": "epoch"} if freq == "5h" else {}))
    expected = frame.surprise.compare(frame, over=over).table
    pd.testing.assert_frame_equal(
        pdsurprise.compare(in_chunks(frame, 70), frame, over=over).table, expected
    )


def test_slices_that_chunks_cannot_agree_on_are_refused(rng):
    frame = zoo(rng, 300)[["float", "stamp"]].sort_values("stamp")
    with pytest.raises(ValueError, match="origin='epoch'"):
        pdsurprise.compare(in_chunks(frame, 30), frame, over=pd.Grouper(key="stamp", freq="7h"))


@pytest.mark.parametrize("by", [None, "code"])
def test_chunks_that_infer_other_dtypes(by):
    lines = [
        "1,007,True,",
        "2,12,False,",
        "2.5,A1,maybe,x",
        ",12,True,y",
        "3,,True,",
        "4,007,False,",
    ]
    text = "\n".join(["n,code,answer,rare", *lines * 5])
    whole = pd.read_csv(io.StringIO(text))
    table = pdsurprise.compare(pd.read_csv(io.StringIO(text), chunksize=2), whole, by=by).table
    pd.testing.assert_frame_equal(table, whole.surprise.compare(whole, by=by).table)
    assert (table["psi"] == 0).all()


def test_chunks_of_numbers_against_text_are_an_error_as_in_memory():
    chunks = [pd.DataFrame({"code": [7]}), pd.DataFrame({"code": [12]})]
    with pytest.raises(TypeError, match="'code': the data holds numbers"):
        pdsurprise.compare(chunks, pd.DataFrame({"code": ["7", "12"]}))
    with pytest.raises(TypeError, match="several labels spell one"):
        pdsurprise.compare(chunks, pd.DataFrame({"code": ["7", "007", "A"]}))


def test_chunks_take_constant_memory(rng):
    def chunk():
        return pd.DataFrame(
            {"x": rng.normal(size=2000), "id": [f"u{k}" for k in rng.integers(0, 2**60, 2000)]}
        )

    def peak(count):
        tracemalloc.start()
        try:
            pdsurprise.compare((chunk() for _ in range(count)), reference)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    reference = chunk().surprise.profile()
    pdsurprise.compare(chunk(), reference)
    assert peak(50) < 1.5 * peak(5)
