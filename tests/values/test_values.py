"""Values count, not storage; and data as people really load it."""

import datetime as dt
import enum
import re
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import HAS_ARROW, needs_arrow, psi_by_hand, rows, zoo

import pdsurprise


def as_objects(cast):
    return lambda s: pd.Series([None if pd.isna(x) else cast(x) for x in s], dtype=object)


NUMBER_STORES = [
    *["float64", "float32", "float16", "Float64", "Float32", "Int8", "UInt64", "Int64"],
    *["int64[pyarrow]", "uint8[pyarrow]", "float[pyarrow]", "double[pyarrow]"] * HAS_ARROW,
    lambda s: s.astype(pd.SparseDtype(float, 0.0)),
    lambda s: s.astype("Sparse[float]"),
    *map(as_objects, [int, float, Decimal, np.float32, np.int16]),
]
TEXT_STORES = ["object", "string[python]", "category", *["string[pyarrow]"] * HAS_ARROW]


def store(series, how):
    return how(series) if callable(how) else series.astype(how)


def two_lists(elements):
    some = st.lists(elements | st.none(), min_size=1, max_size=80)
    return st.tuples(some, some)


@given(two_lists(st.integers(0, 99)), *[st.sampled_from(NUMBER_STORES)] * 2)
def test_the_storage_of_numbers_changes_nothing(lists, first, second):
    observed, reference = (pd.Series(some, dtype=float).to_frame("x") for some in lists)
    expected = observed.surprise.compare(reference).bins()
    stored = store(observed["x"], first).to_frame("x"), store(reference["x"], second).to_frame("x")
    pd.testing.assert_frame_equal(pdsurprise.compare(*stored).bins(), expected)
    assert stored[1].surprise.profile() == reference.surprise.profile()


@given(two_lists(st.text("abé \0", max_size=3)), *[st.sampled_from(TEXT_STORES)] * 2)
def test_the_storage_of_text_changes_nothing(lists, first, second):
    # pandas itself merges labels that differ only after a NUL when it makes categories.
    clean = [[x and x.replace("\0", "0") for x in some] for some in lists]
    lists = clean if "category" in (first, second) else lists
    observed, reference = (pd.Series(some, dtype=object) for some in lists)
    expected = observed.surprise.compare(reference).bins()
    found = store(observed, first).surprise.compare(store(reference, second)).bins()
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("dtype", ["int64", "float64", "bool", "boolean", "object", "category"])
@pytest.mark.parametrize("flags", [[True, False, False], [1, 0, 0]])
def test_flags_equal_zeros_and_ones(flags, dtype):
    stored, plain = pd.Series(flags * 30).astype(dtype), pd.Series([1, 0, 0] * 30)
    assert stored.surprise.psi(plain) == plain.surprise.psi(stored) == 0


def test_categories_align_by_label():
    values = ["a", "b", "b", None]
    one, other = (
        pd.Series(pd.Categorical(values, order)) for order in (["a", "b"], ["z", "b", "a"])
    )
    assert one.surprise.psi(other) == other.surprise.psi(one) == 0


def test_every_kind_is_measured_and_never_changed(rng):
    reference, observed = zoo(rng, 3000), zoo(rng, 3000)
    before = observed.copy(deep=True), reference.copy(deep=True)
    assert observed.surprise.check(reference, list(reference)) is observed
    assert np.isfinite(observed.surprise.rows(reference, list(reference))).all(axis=None)
    for name in reference.columns.drop(["nothing", "id", "zipf"]):
        stuck = observed.loc[[observed[name].first_valid_index()] * 500]
        assert not stuck.surprise.compare(reference, name).passed, name
    pd.testing.assert_frame_equal(observed, before[0])
    pd.testing.assert_frame_equal(reference, before[1])


@pytest.mark.parametrize("start", [2**53, 2**63 - 200])
@pytest.mark.parametrize("dtype", ["Int64", "UInt64", "object", *["int64[pyarrow]"] * HAS_ARROW])
def test_large_integers_are_not_rounded(start, dtype):
    def column(first):
        return pd.Series([*range(start + first, start + first + 100), None], dtype=object).astype(
            dtype
        )

    expected = psi_by_hand([5 / 101, 15 / 101], [10 / 101, 10 / 101])
    assert column(5).surprise.psi(column(0)) == pytest.approx(expected)


def test_the_same_instants_in_another_zone_or_unit_score_zero():
    stamps = pd.Series([*pd.date_range("2024-11-02", periods=500, freq="7min", tz="UTC"), pd.NaT])
    twins = [
        stamps.dt.tz_convert("America/New_York"),
        stamps.dt.as_unit("s"),
        stamps.astype(object),
    ]
    for twin in twins:
        for bins in (None, "values"):
            assert twin.surprise.psi(stamps, bins=bins) == stamps.surprise.psi(twin, bins=bins) == 0
    with pytest.raises(TypeError, match="tz_localize"):
        stamps.dt.tz_localize(None).surprise.psi(stamps)


def test_years_beyond_nanoseconds():
    future = pd.Series(np.datetime64("2500-01-01", "s") + np.arange(200) * 86_400)
    today = pd.Series(pd.date_range("2024-01-01", periods=200, unit="ns"))
    assert future.dt.date.surprise.psi(future) == future.surprise.psi(future.dt.date) == 0
    assert not future.surprise.compare(today).passed
    assert "< 2499-09-24 (far) 0% -> 100%" in str(today.surprise.compare(future))


@needs_arrow
def test_arrow_types_equal_their_numpy_twins(rng):
    import pyarrow as pa

    plain = zoo(rng, 400).drop(columns=["mixed", "period", "interval"])
    arrow = pa.Table.from_pandas(plain).to_pandas(types_mapper=pd.ArrowDtype)
    for one, other in [(arrow, plain), (plain, arrow)]:
        assert (one.surprise.psi(other, list(plain)) == 0).all()
    pd.testing.assert_frame_equal(arrow.surprise.rows(), plain.surprise.rows())


@needs_arrow
def test_hidden_nulls_are_nulls():
    import pyarrow as pa

    masked = pd.arrays.FloatingArray(np.array([1, np.nan, 0.0]), np.array([False, False, True]))
    floats = pd.arrays.ArrowExtensionArray(pa.array([1, np.nan, None]))
    hidden = pd.arrays.ArrowExtensionArray(
        pa.DictionaryArray.from_arrays([0, 1, None], ["a", None])
    )
    for array in (masked, floats, hidden):
        bins = pd.Series(array).surprise.compare(pd.Series(array)).bins()
        assert bins.loc["missing", "observed_count"] == 2


def test_nulls_of_every_kind_share_a_bin():
    nulls = [None, np.nan, pd.NA, pd.NaT, Decimal("NaN"), np.datetime64("NaT", "s"), float("nan")]
    assert pd.Series(["a", *nulls], dtype=object).surprise.psi(rows({"a": 1, None: 7})) == 0


def test_objects_that_stand_for_a_value_equal_it():
    colour = enum.Enum("Colour", {"RED": "red"})
    token = uuid.UUID(int=5)
    assert pd.Series([colour.RED, token]).surprise.psi(pd.Series(["red", str(token)])) == 0


@pytest.mark.parametrize("odd", [b"a", 1, "\ud800", pd.Timestamp("2024-01-01")])
def test_an_odd_cell_deep_in_a_column_of_text_stays_itself(odd):
    column = pd.Series(["a"] * 500 + [odd, None], dtype=object)
    assert column.surprise.compare(column).bins()["observed_count"].tolist() == [500, 1, 1]


def test_equal_cells_are_one_label_whether_or_not_they_are_one_object():
    cells = ["ab", "".join(["a", "b"]), "c", None, np.nan]
    column = pd.Series(cells * 1001, dtype=object)
    assert column.surprise.compare(column).bins()["observed_count"].tolist() == [2002, 1001, 2002]
    assert column.surprise.rows().tolist() == pytest.approx(
        -np.log([0.4, 0.4, 0.2, 0.4, 0.4] * 1001)
    )


@pytest.mark.parametrize("times", [1, 1001])
def test_equal_text_is_one_label_in_a_column_without_nulls(times):
    column = pd.Series(["ab", "".join(["a", "b"]), "c", "d"] * times, dtype=object)
    assert column.surprise.rows().tolist() == pytest.approx(-np.log([0.5, 0.5, 0.25, 0.25] * times))
    assert column.surprise.entropy() == pytest.approx(1.5 * np.log(2))
    table = {"ab": 0.4, "c": 0.3, "d": 0.3}
    assert column.surprise.psi(table) == pytest.approx(
        psi_by_hand([0.5, 0.25, 0.25], [0.4, 0.3, 0.3])
    )


def test_an_object_column_of_text_and_numbers_is_labels():
    mixed = pd.Series(["a", 1, 2.5, 1.0, Decimal(1)])
    counts = mixed.surprise.compare(mixed).bins()["observed_count"]
    assert counts.to_dict() == {"1": 3, "2.5": 1, "a": 1}


@pytest.mark.parametrize(
    "labels", [[0, 1], [(1, "a"), (1, "b")], [dt.date(2024, 1, 1), 2.5], [True, np.nan]]
)
def test_column_labels_need_not_be_text(labels):
    frame = pd.DataFrame([[1, "a"], [2, "b"]], columns=pd.Index(labels))
    assert frame.surprise.psi(frame).tolist() == [0, 0]
    assert frame.surprise.psi(frame, labels[1]) == 0
    assert len(frame.surprise.compare(frame).bins(labels[0])) == 2


@pytest.mark.parametrize("text", ["1,5", "1 200"])
def test_numbers_read_as_text_on_one_side(text):
    numbers, words = pd.DataFrame({"price": [1.5, 1200]}), pd.DataFrame({"price": [text, "7"]})
    for sides in [(numbers, words), (words, numbers)]:
        with pytest.raises(TypeError, match=r"'price'.*pd\.to_numeric") as error:
            pdsurprise.compare(*sides)
        assert all(part in str(error.value) for part in ("text", "numbers", f"'9{text[1]}9'"))


def test_numbers_read_as_text_on_both_sides_do_not_pass_as_ids(rng):
    reference, shifted = (
        pd.Series([f"{x:.3f}".replace(".", ",") for x in rng.normal(mean, 9, 500)])
        for mean in (50, 900)
    )
    with pytest.raises(TypeError, match=r"text that looks like numbers.*decimal="):
        shifted.surprise.check(reference)
    assert reference.surprise.psi(reference, bins="values") == 0


@pytest.mark.parametrize(
    "spell",
    [
        *(
            form.format
            for form in (
                "{:e}",
                "R$ {:.2f}",
                "{:.2f} kr.",
                "{:.1f} m2",
                "{:.2f} EUR",
                "USD {:.2f}",
                "{:.1f}kg",
                "({:.2f})",
            )
        ),
        lambda x: f"{x * 100:,.2f}".replace(",", "\u202f").replace(".", ","),
        lambda x: f"{x / 1e5:.6f}".removeprefix("0"),
        lambda x: str(pd.Timedelta(seconds=x)),
        lambda x: "-" if x < 20 else str(round(x)),
        lambda x: "ERR" if x < 20 else x,
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_measurements_left_as_labels_are_refused_in_any_spelling_and_order(rng, spell, order):
    reference = pd.Series([spell(x) for x in np.sort(rng.lognormal(5, 1, 3000))[::order]])
    with pytest.raises(TypeError, match=r"text that looks like .*bins='values'"):
        reference.surprise.profile()


@pytest.mark.parametrize(
    "form",
    [
        "{:06}",
        "9{:04}",
        "E{}.1",
        "10.0.{}.7",
        "v{}.2",
        "{}B",
        "415.555.1{:03}",
        "0{}.16",
        "+1555{}",
    ],
)
def test_codes_are_not_taken_for_measurements(form):
    codes = pd.Series([*(form.format(k) for k in range(300)), "-"])
    assert codes.surprise.psi(codes) == 0


def test_a_word_among_numbers_is_told(rng):
    with pytest.raises(TypeError, match="beside other text, shaped like 'x'"):
        pd.Series([*rng.random(3000), "pending"]).surprise.profile()


def test_the_order_of_rows_does_not_decide_whether_text_is_numbers(rng):
    borderline = pd.Series([f"{k}.5" if k % 10 else f"id{k}" for k in range(3000)])

    def is_refused(column):
        try:
            column.surprise.profile()
        except TypeError:
            return True
        return False

    assert len({is_refused(borderline.sample(frac=1, random_state=rng)) for _ in range(12)}) == 1


def test_fractions_are_numbers_even_as_categories(rng):
    reference = pd.Series(rng.lognormal(5, 1, 3000).round(2))
    shifted = reference * 50
    for stored in (reference, reference.astype(object), reference.map(Decimal)):
        assert (
            shifted.surprise.psi(stored.astype("category")) == shifted.surprise.psi(reference) > 1
        )


@pytest.mark.parametrize(
    ("observed", "reference", "words"),
    [
        (["39.02", "-", "41"], [39.5], r"such as '-'.*na_values="),
        (["Yes", "No"], [True], "true_values="),
        ([b"a"], ["a"], r"\.str\.decode"),
    ],
)
def test_the_way_out_suits_the_kinds(observed, reference, words):
    with pytest.raises(TypeError, match=words):
        pd.Series(observed).surprise.psi(pd.Series(reference))


def test_twins_that_print_alike_are_spelt_out():
    report = pdsurprise.compare({"Zu\u0308rich": 50}, {"Z\u00fcrich": 50})
    assert r"Zu\u0308rich" in str(report)


@pytest.mark.parametrize("dtype", [float, object, "datetime64[ns]"])
@pytest.mark.parametrize("value", ["a", 1.5, True, pd.Timestamp("2024-01-01")])
def test_an_all_null_side_is_drift_not_a_dtype_error(value, dtype):
    full, empty = pd.Series([value] * 50), pd.Series([None] * 50, dtype=dtype)
    assert "missing 0% -> 100%" in str(empty.surprise.compare(full))
    assert "missing 100% -> 0%" in str(full.surprise.compare(empty))


@pytest.mark.parametrize("label", [" delivery", "DELIVERY", "delivery\u00a0"])
def test_a_respelled_label_is_named_beside_its_twin(label):
    with pytest.raises(pdsurprise.DriftError) as error:
        rows({label: 60, "collect": 40}).surprise.check(rows({"delivery": 60, "collect": 40}))
    assert f"the new label {label!r} resembles 'delivery'" in str(error.value)


@pytest.mark.parametrize(
    ("name", "hint"),
    [(" Unit Price", "Did you mean ' Unit Price'"), ("unit price;qty", "sep="), ("z", "'z'")],
)
def test_a_missing_column_is_an_error_with_a_hint(name, hint):
    with pytest.raises(KeyError, match=f"no column 'unit price'.*{hint}"):
        pd.DataFrame({name: [1]}).surprise.psi(pd.DataFrame({"unit price": [1]}))


def test_a_repeated_name_is_refused_only_if_compared():
    frame = pd.DataFrame([[1, 2, 3]], columns=["a", "a", "b"])
    assert frame.surprise.psi(frame, "b") == 0
    with pytest.raises(ValueError, match="several columns named 'a'"):
        frame.surprise.psi(frame)


@pytest.mark.parametrize("cell", [[1], {"a": 1}, 1j, np.arange(2), object(), {1}])
@pytest.mark.parametrize("size", [2, 5000])
def test_cells_that_are_neither_numbers_nor_labels(cell, size):
    frame = pd.DataFrame({"tags": [cell] * size})
    for call in (lambda: frame.surprise.psi(frame), frame.surprise.rows):
        with pytest.raises(TypeError, match=r"'tags'.*cols="):
            call()


def test_a_series_that_is_really_a_table():
    sizes, numbers = rows({"S": 5, "M": 3}), rows({0: 3, 1: 5}, name="n")
    p, q = pd.Series({"S": 0.2, "M": 0.8}), pd.Series({"S": 0.8, "M": 0.2})
    for sides in [
        (p, q),
        (sizes, sizes.value_counts()),
        (sizes.value_counts(normalize=True), sizes),
        (numbers, numbers.value_counts().sort_index()),
    ]:
        with pytest.raises(ValueError, match=r"read as rows.*\.to_dict\(\)"):
            sides[0].surprise.kl(sides[1])
    real = pd.DataFrame({"count": [3, 9, 4, 7]}).iloc[[0, 1, 3]]["count"]
    assert real.surprise.kl(real) == 0


def test_counts_or_shares_by_label_are_not_rows():
    counts = pd.Series({"ok": 100, "err": 9900}, name="n")
    with pytest.raises(ValueError, match="read as rows"):
        counts.surprise.psi(pd.Series({"ok": 9900, "err": 100}, name="n"))
    with pytest.raises(ValueError, match="read as rows"):
        pd.Series({"S": 0.05, "M": 0.85, "L": 0.1}).surprise.entropy()


def test_a_sorted_column_called_count_is_rows(rng):
    for index in (None, pd.date_range("2024", periods=200, name="day")):
        column = pd.Series(rng.poisson(9, 200), index, name="count")
        assert column.sort_values(ascending=False).surprise.psi(column) == 0


@pytest.mark.parametrize(
    "spell",
    [
        "${:,.2f}".format,
        "{:.2f} m2".format,
        "{:,.0f}%".format,
        lambda x: f"{x:,.2f} €".translate(str.maketrans(",.", ".,")),
    ],
)
def test_the_advice_for_amounts_works_when_followed(rng, spell):
    amounts = rng.integers(1000, 9000, 500).astype(float)
    column = pd.Series(map(spell, amounts))
    with pytest.raises(TypeError) as error:
        column.surprise.profile()
    advice = re.search(r"Convert it with (.*)\. If these", str(error.value))[1]
    assert eval(advice, {"pd": pd, "column": column}).tolist() == amounts.tolist()


def test_a_signalling_nan_is_named():
    with pytest.raises(TypeError, match=r"'x'.*signaling NaN"):
        pd.Series([Decimal(1), Decimal("sNaN")], name="x").surprise.profile()
