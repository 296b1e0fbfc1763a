"""Counts, weights, and bins that the user lists."""

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from scipy import stats
from support import psi_by_hand

import pdsurprise

SCORES = ["psi", "p_value", "kl", "js", "rows", "reference_rows"]


def orders(rng, size=4000, shift=0.0):
    return pd.DataFrame(
        {
            "shop": rng.choice(["a", "b", "c"], size),
            "day": rng.integers(0, 8, size),
            "size": rng.choice(["S", "M", "L", None], size),
            "price": (rng.normal(shift, size=size) * 20).round() / 4,
        }
    )


def grouped(frame):
    return frame.value_counts(dropna=False).rename("n").reset_index()


def same(first, second):
    ours, theirs = (report.table.sort_index() for report in (first, second))
    pd.testing.assert_frame_equal(ours[SCORES], theirs[SCORES], check_dtype=False)
    assert list(ours["passed"]) == list(theirs["passed"])


@pytest.mark.parametrize("options", [{}, {"by": "shop"}, {"over": "day"}, {"bins": {"price": 4}}])
@pytest.mark.parametrize("sides", ["observed", "reference", "both"])
def test_counts_equal_the_rows_that_they_stand_for(rng, options, sides):
    today, before = orders(rng, shift=0.6), orders(rng)
    ours, theirs = (
        grouped(x) if sides in (side, "both") else x
        for x, side in ((today, "observed"), (before, "reference"))
    )
    same(
        ours.surprise.compare(theirs, counts="n", **options),
        today.surprise.compare(before, **options),
    )


def test_counts_serve_every_method_without_being_expanded(rng):
    today, before = orders(rng), orders(rng)
    today["price"] *= np.where(today["shop"] == "b", 100, 1)
    ours, theirs = grouped(today), grouped(before)
    for call in (
        lambda a, b, **n: a.surprise.explain(b, "price", **n),
        lambda a, b, **n: a.surprise.rank_models({"m": b}, by="shop", **n),
        lambda a, b, **n: a.surprise.cross_entropy(b, **n).to_frame(),
        lambda a, _, **n: a.surprise.entropy(**n).to_frame(),
    ):
        pd.testing.assert_frame_equal(call(ours, theirs, counts="n"), call(today, before))
    huge = ours.assign(n=ours["n"] * 10**9).surprise.compare(theirs, "size", counts="n")
    assert huge.table["rows"].item() == 4e12


def test_whole_weights_score_as_repeats_and_chance_uses_the_effective_rows(rng):
    today, before = (x.assign(w=rng.integers(1, 6, len(x))) for x in (orders(rng), orders(rng)))
    report = today.surprise.compare(before, weights="w", bins={"price": 5})
    ours, theirs = (x.loc[x.index.repeat(x["w"])].drop(columns="w") for x in (today, before))
    repeated = ours.surprise.psi(theirs, bins={"price": 5})
    assert report.table["psi"].to_dict() == pytest.approx(repeated.to_dict())
    assert set(report.table["rows"]) == {round(today["w"].sum() ** 2 / (today["w"] ** 2).sum())}
    assert "Weighted by w" in repr(report)
    money = [x.assign(w=x["w"] * 1000) for x in (today, before)]
    same(pdsurprise.compare(*money, weights="w", bins={"price": 5}), report)


@pytest.mark.parametrize("argument", ["counts", "weights"])
@pytest.mark.parametrize("options", [{}, {"by": "shop"}, {"over": "day"}])
@pytest.mark.parametrize("door", ["chunks", "dask", "profile", "yaml"])
def test_every_door_weighs_alike(rng, argument, options, door):
    today, before = (grouped(orders(rng, shift=shift)) for shift in (0.9, 0))
    options = {argument: "n", **options}
    plain = today.surprise.compare(before, **options)
    if door == "chunks":
        other = pdsurprise.compare([today[:500], today[500:]], before, **options)
    elif door == "dask":
        pytest.importorskip("pdsurprise.dask")
        dd = pytest.importorskip("dask.dataframe")
        other = pdsurprise.compare(*(dd.from_pandas(x, 3) for x in (today, before)), **options)
    elif door == "profile":
        over = options.pop("over", None)
        saved = before.surprise.profile(
            [x for x in before if x not in (over, "n", options.get("by"))], **options
        )
        other = today.surprise.compare(pdsurprise.Profile.from_dict(saved.to_dict()), over=over)
    else:
        schema = pa.DataFrameSchema(checks=pdsurprise.checks.psi(before, **options))
        with pytest.raises(pa.errors.SchemaError) as raised:
            pa.DataFrameSchema.from_yaml(schema.to_yaml()).validate(today)
        other = raised.value.check_output.report
    same(other, plain)


@pytest.mark.parametrize(
    ("argument", "values"),
    [
        *(("weights", [1, x]) for x in (-1, np.nan, np.inf, "2")),
        ("weights", [0, 0]),
        ("counts", [1, 0.5]),
    ],
)
def test_a_bad_weight_names_its_column(argument, values):
    frame = pd.DataFrame({"size": ["S", "M"], "balance": values})
    with pytest.raises((ValueError, TypeError), match="balance"):
        frame.surprise.psi(frame[["size"]], **{argument: "balance"})


def test_one_side_is_told_and_neither_is_an_error(rng):
    rows = orders(rng)
    weighted = rows.assign(w=2.5)
    assert "only" in weighted.surprise.compare(rows, "size", weights="w").table["note"].item()
    with pytest.raises(KeyError, match="'w'"):
        rows.surprise.psi(rows, weights="w")
    with pytest.raises(KeyError, match="Profile was made with it"):
        rows.surprise.psi(weighted.surprise.profile(weights="w"))


def test_a_history_takes_counts_without_repeats_and_refuses_weights(rng):
    table = grouped(orders(rng))
    usual = table.surprise.profile(over="day", counts="n")
    day = table.query("day == 3")
    assert day.surprise.compare(usual, key=3).passed
    signals = day.assign(n=day["n"] * 3).surprise.compare(usual).signals
    assert "rows" in set(signals.query("not passed")["signal"])
    assert "repeats" not in set(signals["signal"])
    with pytest.raises((ValueError, TypeError), match="weights"):
        table.surprise.profile(over="day", weights="n")


def test_a_small_table_gets_every_method():
    table = pd.DataFrame({"size": ["S", "M", "L"], "share": [0.05, 0.85, 0.1]})
    expected = pytest.approx(stats.entropy(table["share"]))
    assert table.surprise.entropy("size", weights="share") == expected
    assert table["size"].surprise.entropy(weights=table["share"]) == expected
    with pytest.raises((ValueError, TypeError), match="counts="):
        table["size"].surprise.psi(table["size"].value_counts())


def test_a_scorecards_bins_match_a_hand_sum_and_survive_saving(rng):
    def scores(shift):
        values = np.append(rng.uniform(0, 3, 2000) ** shift % 3, [0, 1, 2, 3, 7] * 9)
        return pd.Series(np.append(values, rng.choice([-9, -8, -7], 300)), name="score")

    def by_hand(x):
        inside = pd.cut(x, [0, 1, 2, 3], right=False).value_counts(sort=False).tolist()
        return np.array([*inside, *((x == k).sum() for k in (-9, -8, -7)), (x >= 3).sum()]) / len(x)

    today, before = scores(0.4), scores(1)
    bins = [*pd.IntervalIndex.from_breaks([0, 1, 2, 3], closed="left"), -9, -8, -7]
    expected = pytest.approx(psi_by_hand(by_hand(today), by_hand(before)))
    assert today.surprise.psi(before, bins=bins) == expected
    assert {"[0, 1)", "-8"} <= set(today.surprise.compare(before, bins=bins).bins().index)
    saved = before.surprise.profile(bins=bins).to_dict()
    assert today.surprise.psi(pdsurprise.Profile.from_dict(saved)) == expected
    schema = pa.DataFrameSchema(
        {"score": pa.Column(checks=pdsurprise.checks.psi(before, 0, bins=bins))}
    )
    with pytest.raises(pa.errors.SchemaError) as raised:
        pa.DataFrameSchema.from_yaml(schema.to_yaml()).validate(today.to_frame())
    assert raised.value.check_output.report.table["psi"].item() == expected


def test_sets_of_labels_and_one_bin_for_the_rest():
    today, before = pd.Series(list("AABCCCDE")), pd.Series(list("ABBBCDDE"))
    expected = psi_by_hand([3 / 8, 3 / 8, 2 / 8], [4 / 8, 1 / 8, 3 / 8])
    bins = [{"A", "B"}, "C"]
    assert today.surprise.psi(before, bins=bins) == pytest.approx(expected)
    saved = pdsurprise.Profile.from_dict(before.surprise.profile(bins=bins).to_dict())
    assert today.surprise.compare(saved).table["psi"].item() == pytest.approx(expected)


@pytest.mark.parametrize(
    "bins",
    [[pd.Interval(0, 2), pd.Interval(2, 3, "left")], [pd.Interval(0, 2), 1], [{1, 2}, {2, 3}]],
)
def test_overlapping_bins_are_refused(bins):
    with pytest.raises(ValueError, match="overlap"):
        pd.Series([1, 2]).surprise.psi(pd.Series([1, 2]), bins=bins)


LOANS = pd.DataFrame({"grade": ["A", "B", "C"], "n": [9000, 900, 100]})


@pytest.mark.parametrize("name", ["N", "n ", "count", "loans"])
def test_a_table_whose_counts_were_renamed_is_refused(name):
    renamed = LOANS.rename(columns={"n": name})
    said = rf"no column for counts='n', but '{name}' looks like it"
    history = pd.concat([LOANS.assign(day=day) for day in range(8)]).surprise.profile(
        over="day", counts="n"
    )
    for call in (
        lambda: renamed.surprise.psi(LOANS.surprise.profile(counts="n")),
        lambda: renamed.surprise.check(LOANS, counts="n"),
        lambda: LOANS.surprise.psi(renamed, "grade", counts="n"),
        lambda: renamed.assign(month="May").surprise.check(history),
        lambda: LOANS.surprise.rank_models({"m": renamed}, "grade", counts="n"),
        lambda: renamed.surprise.rank_models({"m": LOANS}, "grade", counts="n"),
        lambda: history.update(renamed, key=8),
    ):
        with pytest.raises(KeyError, match=said):
            call()


def test_raw_rows_with_other_columns_still_meet_a_table():
    raw = pd.DataFrame({"grade": LOANS["grade"].repeat(LOANS["n"]), "count": range(10_000)})
    assert raw.surprise.psi(LOANS.surprise.profile(counts="n")).to_dict() == {"grade": 0}


def test_a_few_raw_rows_are_no_table_without_a_column_that_could_count_them():
    usual = LOANS.surprise.profile(counts="n")
    assert len(LOANS[["grade"]].assign(count="monthly", kilos=1.5).surprise.psi(usual)) == 1
    assert len(LOANS.rename(columns={"n": "id"}).surprise.compare(usual, ignore=["id"]).table) == 1
    prices = pd.DataFrame({"price": [1.5, 2.5, 3.5]})
    assert prices.assign(id=[7, 8, 9]).surprise.psi(prices.assign(n=5), "price", counts="n") == 0
