"""No odd column and no stray date stops a Guard from judging the rest."""

import re

import pandas as pd
import pytest
from shop import DAILY, date, guarded, refusal

from pdsurprise import Guard


def in_cents(batch):
    return batch.assign(price=1000 * batch["price"])


ODD = {
    "dashes": (lambda x: (40 * x).astype(int).astype(str).mask(x > 3, "-"), "text"),
    "percents": (lambda x: (10 * x).round(1).astype(str) + "%", "text|new labels"),
    "commas": (lambda x: x.map("{:.2f}".format).str.replace(".", ","), "text|new labels"),
    "lists": (lambda x: x.map(lambda value: [value]), "type list"),
    "dicts": (lambda x: x.map(lambda value: {"a": value}), "type dict"),
}


@pytest.mark.parametrize("accepts", [True, False])
@pytest.mark.parametrize(("spoil", "cause"), ODD.values(), ids=ODD)
def test_a_column_that_is_odd_from_the_start_fails_once(tmp_path, day, spoil, cause, accepts):
    def odd(at):
        return day(at).assign(odd=lambda x: spoil(x["kilos"]))

    guard = Guard(tmp_path, over="date")
    said = refusal(guard, odd(0))
    assert re.search(f"\nodd: .*({cause}).*Until then it is (left out|watched as text)\n", said)
    if accepts:
        guard.accept()
    for at in range(1, 12):
        guard.check(odd(at))
    assert refusal(guard, in_cents(odd(12))).splitlines()[1].startswith("price: ")


@pytest.mark.parametrize("column", ["kilos", "pay"])
@pytest.mark.parametrize(("spoil", "cause"), ODD.values(), ids=ODD)
def test_a_column_that_turns_odd_is_accepted_once(tmp_path, day, spoil, cause, column):
    def odd(at):
        return day(at).assign(**{column: lambda x: spoil(x["kilos"])})

    guard = guarded(tmp_path, day)
    said = refusal(guard, first := odd(28))
    assert re.search(f"\n{column}: .*({cause}|new labels)", said)
    guard.accept()
    guard.check(first)
    for at in range(29, 62):
        guard.check(odd(at))
    assert "\nprice: " in refusal(guard, in_cents(odd(62)))


@pytest.mark.parametrize(("spoil", "cause"), ODD.values(), ids=ODD)
def test_learning_names_an_odd_column_and_goes_on(tmp_path, day, caplog, spoil, cause):
    def odd(at):
        return day(at).assign(odd=lambda x: spoil(x["kilos"]))

    guard = guarded(tmp_path, odd)
    (said,) = caplog.messages
    assert re.match(f"Column 'odd': .*({cause})", said)
    guard.check(odd(28))
    assert "\nprice: " in refusal(guard, in_cents(odd(29)))


def test_numbers_that_are_watched_as_text_say_so_and_still_fail(tmp_path, day):
    def odd(at):
        return day(at).assign(kilos=lambda x: ODD["percents"][0](x["kilos"]))

    guard = guarded(tmp_path, odd)
    assert "numbers are text" in odd(28).surprise.compare(guard).table.loc["kilos", "note"]
    assert "\nkilos: " in refusal(guard, odd(28).assign(kilos="0.0%"))


def test_a_feed_of_nothing_but_lists_is_refused(tmp_path):
    with pytest.raises(TypeError, match="Column 'odd': cells of type list"):
        Guard(tmp_path).check(pd.DataFrame({"odd": [[1]]}), key=1)


def in_polars(batch):
    pl = pytest.importorskip("polars")
    return pl.from_pandas(batch).with_columns(odd=pl.Series([1] * len(batch), dtype=pl.Int128))


def in_dask(batch):
    dd = pytest.importorskip("dask.dataframe")
    import pdsurprise.dask  # noqa: F401

    return dd.from_pandas(batch.assign(odd=[[1]] * len(batch)), npartitions=2)


@pytest.mark.parametrize(
    "odd",
    [
        in_polars,
        lambda batch: in_polars(batch).lazy(),
        in_dask,
        lambda batch: pd.concat([batch, *[batch["pay"].rename("odd")] * 2], axis=1),
    ],
    ids=["polars", "lazy", "dask", "twice"],
)
def test_a_column_that_an_engine_cannot_give_fails_once(tmp_path, day, odd):
    guard = Guard(tmp_path, over="date")
    assert "\nodd: " in refusal(guard, odd(day(0)))
    guard.check(odd(day(1)))
    assert "\nprice: " in refusal(guard, odd(in_cents(day(2))))


@pytest.mark.parametrize("over", ["date", DAILY], ids=["key", "calendar"])
@pytest.mark.parametrize(
    "strays",
    [["2099-01-01"], ["2024-03-09"], ["2024-02-02"], ["1970-01-01", "2099-01-01", "2099-01-02"]],
    ids=str,
)
@pytest.mark.parametrize("in_chunks", [False, True])
def test_stray_dates_are_named_and_left_out(tmp_path, day, caplog, over, strays, in_chunks):
    old = pd.concat(map(day, range(28)), ignore_index=True)
    old.loc[: len(strays) - 1, "date"] = pd.to_datetime(strays)
    guard = Guard(tmp_path, over=over)
    guard.learn([old[:9000], old[9000:]] if in_chunks else old)
    (said,) = caplog.messages
    assert said.startswith(f"Left out {len(strays)} row")
    assert all(stray in said for stray in strays)
    assert list(guard.log.index) == old.surprise.profile(over=over).keys == [*map(date, range(28))]
    guard.check(day(28))


def test_a_short_day_or_one_after_a_long_break_is_no_stray(tmp_path, day, caplog):
    days = {0: 3, 1: 1000, 4: 1000, 5: 1000, 200: 1000, 203: 2}
    guard = Guard(tmp_path, over="date")
    guard.learn(pd.concat([day(at, rows) for at, rows in days.items()]))
    assert list(guard.log.query("rows > 0")["rows"]) == list(days.values())
    assert not caplog.messages


@pytest.mark.parametrize("over", ["date", DAILY], ids=["key", "calendar"])
@pytest.mark.parametrize("stray", ["1970-01-01", "2099-01-01"])
def test_one_stray_row_in_a_batch_locks_nothing(tmp_path, day, over, stray):
    guard = Guard(tmp_path, over=over)
    for at in range(12):
        batch = day(at)
        batch.loc[0, "date"] = pd.Timestamp(stray) if at % 9 == 0 else date(at)
        guard.check(batch)
    assert list(guard.log.index) == [*map(date, range(12))]


def test_a_default_date_is_left_out_however_many_rows_have_it(tmp_path, day, caplog):
    guard = guarded(tmp_path, lambda at: day(at if at else 27_000))
    assert caplog.messages[0].startswith("Left out 1,000 rows dated 2097-")
    assert refusal(guard, day(28, 0)).startswith(f"Drift in {tmp_path.name}, 2024-01-29:")


def test_a_whole_batch_that_was_learned_with_a_wrong_year_locks_nothing(tmp_path, day):
    guard = guarded(tmp_path, lambda at: day(at if at else 700))
    guard.check(day(28))
    guard.check(day(29))


FAULTS = {
    "a year ahead": lambda day: day(400),
    "a default date": lambda day: day(28).assign(date=pd.Timestamp(0)),
    "two days": lambda day: pd.concat([day(28, 500), day(29, 500)]),
    "no rows": lambda day: day(28, 0),
    "a lost column": lambda day: day(28).drop(columns="pay"),
    "a unit": lambda day: in_cents(day(28)),
}


@pytest.mark.parametrize("make", FAULTS.values(), ids=FAULTS)
def test_a_messages_advice_gets_the_batch_through(tmp_path, day, make):
    guard, batch, key = guarded(tmp_path, day), make(day), None
    said = refusal(guard, batch)
    if "key=" in said:
        key = batch["date"].iloc[0]
    if "accept that failure" in said:
        said = refusal(guard, batch, key=key)
        assert "in a row" not in said
    if "say so with key=" not in said:
        (accepted,) = guard.accept(re.search(r"accept\('(.*)'\)", said)[1])
        key = key if len(batch) else accepted  # or it would be the next day's, and empty again
    guard.check(batch, key=key)


def test_accept_is_not_advised_where_no_column_would_be_left(tmp_path, day):
    guard = guarded(tmp_path, day, cols=["price"])
    assert "accept(" not in refusal(guard, day(28).drop(columns="price"))


def test_repeats_still_fail_beside_an_odd_column_that_only_warns(tmp_path, day):
    guard = guarded(tmp_path, day, warn=["pay"])
    batch = day(28).assign(pay=lambda x: x["pay"].map(lambda value: [value]))
    assert "\nrepeats: 25% of rows" in refusal(guard, pd.concat([batch[:225], batch[:75]]))


@pytest.mark.parametrize(
    ("name", "error", "cause"),
    [(None, ValueError, "no name to choose one by"), ("prise", KeyError, "Did you mean 'price'")],
)
def test_a_series_that_names_none_of_the_columns_is_not_recorded(tmp_path, day, name, error, cause):
    guard = guarded(tmp_path, day, days=8)
    with pytest.raises(error, match=cause):
        guard.check(day(8)["price"].rename(name), key=date(8))
    assert len(guard.log) == 8
