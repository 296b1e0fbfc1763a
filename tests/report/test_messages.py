"""A failure says what happened, in the column's units, once."""

import re

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from scipy import stats
from shop import DAILY, guarded, learned, message, orders, refusal
from support import rows

import pdsurprise


@pytest.fixture(params=["history", "rows", "profile"])
def reference(request, rng, usual):
    if request.param == "history":
        return usual
    plain = pd.concat(orders(rng, day) for day in range(28)).drop(columns="date")
    return plain if request.param == "rows" else plain.surprise.profile()


def lines(batch, reference, *cols, **options):
    return message(batch, reference, *cols, **options).splitlines()[1:]


def test_the_blizzard_is_one_line_for_the_columns_that_went_missing(january, blizzard):
    head, *told = message(blizzard, january.surprise.profile(over="date")).splitlines()
    assert head == "Drift in batch 2013-02-08:"
    assert told[0].startswith(
        "dep_time, dep_delay, arr_time, arr_delay and air_time: 51% missing, "
    )
    assert [line.partition(",")[0] for line in told[1:]] == ["tailnum: 17% missing"]


@pytest.mark.parametrize(
    ("factor", "said"),
    [
        (100, "about 100 times"),
        (1000, "about 1,000 times"),
        (60, "about 60 times"),
        (0.01, "about 1/100 of"),
        (1 / 2.2, "about 4[3-8]% of"),
        (-100, "with the opposite sign and about 100 times"),
        (2.2, r"about 2\.[123] times"),
        (-1, "with the opposite sign of"),
    ],
)
def test_a_unit_error_says_its_factor(reference, today, factor, said):
    (line,) = lines(today.assign(kilos=today["kilos"] * factor), reference)
    assert re.fullmatch(
        rf"kilos: (a typical value|the median) is [-\d.,]+, {said} the \S+ [\d.]+", line
    )


def test_the_median_of_a_unit_error_is_the_true_one():
    before = pd.Series(np.arange(1.0, 1001), name="price")
    said = "price: the median is 50,000, about 100 times the reference's 500"
    assert lines(before * 100, before) == [said]


def test_columns_with_one_factor_share_a_line(usual, today):
    told = lines(today.eval("kilos = kilos * 100\nprice = price * 100"), usual)
    assert told == ["kilos and price: the values are about 100 times the usual"]


def test_some_rows_in_another_unit_say_their_factor_too(reference, today):
    batch = today.assign(kilos=today["kilos"].mask(today.index % 10 == 0, today["kilos"] * 10**4))
    (line,) = lines(batch, reference)
    assert re.match(r"kilos: 10% of values are above .*about 10,000 times the", line)


def test_a_shift_is_no_factor(reference, today):
    (line,) = lines(today.assign(kilos=today["kilos"] + 3), reference, "kilos")[-1:]
    assert "times" not in line


@pytest.mark.parametrize("pair", [["kilos", "price"], ["kilos", "pay"]])
def test_two_columns_that_swapped_are_named_as_a_pair(usual, today, pair):
    (line,) = lines(today.rename(columns=dict(zip(pair, pair[::-1], strict=True))), usual)
    assert line.startswith(f"{pair[0]} and {pair[1]} seem to be swapped")


def test_so_are_they_against_rows_and_never_two_separate_faults(rng, today):
    before = orders(rng, 0, 5000).drop(columns="date")
    swapped = today.rename(columns={"kilos": "price", "price": "kilos"})
    assert "kilos and price seem to be swapped" in message(swapped, before)
    assert "swapped" not in message(today.eval("kilos = kilos * 7.4\nprice = price * 9"), before)


@pytest.mark.parametrize(
    ("hours", "said"),
    [
        (range(16), "after 16:00"),
        (range(12, 24), "before 12:00"),
        ([*range(10), *range(15, 24)], "from 10:00 to 15:00"),
    ],
)
@pytest.mark.parametrize("clock", ["key", "column"])
def test_a_day_cut_short_says_where(rng, hours, said, clock):
    def make(day):
        batch = orders(rng, day)
        at = batch["date"] + pd.to_timedelta(batch.index % 16 + 6, "h")
        return batch.assign(date=at) if clock == "key" else batch.assign(at=at)

    batch = make(28)
    told = lines(batch[np.isin(batch.index % 16 + 6, hours)], learned(make))
    assert re.fullmatch(rf"rows: \d+, usually 1,000; none (with at )?{said}", told[0])
    assert all(line.startswith("Also failing") for line in told[1:])
    assert lines(batch.sample(500, random_state=0), learned(make)) == ["rows: 500, usually 1,000"]


def test_a_source_that_went_silent_is_named(usual, today):
    told = lines(today[today["pay"] != "cash"], usual)
    assert re.fullmatch(r"rows: \d+, usually 1,000", told[0])
    assert re.fullmatch(r"pay: 'cash' is gone, usually 2\d% to 3\d%", told[1])


def test_a_filter_says_where_the_values_end(usual, today):
    told = "\n".join(lines(today[today["kilos"] < 1.2], usual))
    assert re.search(r"kilos: no values are above 1\.\d+, usually \d\d% to \d\d%", told)


def test_a_batch_loaded_twice_is_one_line(usual, today):
    told = lines(pd.concat([today, today]), usual)
    assert told[0] == "rows: 2,000, usually 1,000; 50% of rows repeat an earlier row, usually none"
    assert told[1:] == ["Also failing, perhaps as a result: kilos and price"]


@pytest.mark.parametrize("over", [None, "date"])
def test_a_lasting_change_is_one_line_with_since(flights, january, over):
    spring = flights.query("2 <= month <= 4")[["date", "distance", "tailnum"]]
    spring = spring.assign(
        distance=spring["distance"] * np.where(spring["date"] < "2013-03-10", 1, 1.609)
    )
    reference = january.surprise.profile(["distance", "tailnum"], over=over, watch=[])
    (line,) = lines(spring, reference, "distance", over=DAILY)
    assert re.match(r"distance \[since 2013-03-10, 52 slices]: .* about 1.6 times", line)


def test_a_run_that_ended_and_single_slices_are_told_apart(rng, usual):
    def make(day):
        return (
            orders(rng, day).assign(pay=None) if day in (29, 33, 34, 35, 36) else orders(rng, day)
        )

    told = lines(pd.concat(map(make, range(28, 42))), usual, over="date")
    assert [line.partition(": 100% missing")[0] for line in told] == [
        "pay [from 2024-02-03 to 2024-02-06, 4 slices]",
        "pay [date=2024-01-30]",
    ]


def test_a_failure_fits_on_a_screen(rng):
    before = (
        pd.DataFrame(rng.normal(size=(4000, 60))).add_prefix("x").assign(shop=np.arange(4000) % 8)
    )
    after = before.assign(**{f"x{at}": before[f"x{at}"] + 2 + at for at in range(60)})
    for options in ({}, {"by": "shop"}):
        told = lines(after, before, **options)
        assert len(told) == 12
        assert re.fullmatch(r"and \d+ more, which the report lists", told[-1])


@pytest.mark.parametrize("threshold", [None, 0.1])
@pytest.mark.parametrize("column", ["pay", "kilos"])
def test_addresses_show_only_their_shape(usual, today, column, threshold):
    batch = today.assign(**{column: [f"user{n // 4}@example.com" for n in range(1000)]})
    said = message(batch, usual, threshold=threshold)
    assert "example" not in said
    assert "shaped like 'x@x.x'" in said


def test_no_label_of_fewer_than_twenty_rows_is_quoted():
    before = rows({"a": 500, "b": 500, "Ann Lee": 19})
    for options in ({}, {"threshold": 0.001}):
        after = rows({"a": 500, "b": 300, "ann lee": 19, "Bo Wu": 19, "score": 20, None: 90})
        said = message(after, before, **options) + message(
            rows({"a": 500, "b": 9}), before, **options
        )
        assert not re.search("Lee|lee|Wu", said)
    assert "('score')" in message(rows({"a": 50, "b": 50, "score": 20, "Bo Wu": 19}), before)


def test_values_are_said_to_be_in_a_given_interval():
    bins = [pd.Interval(0, 2), pd.Interval(2, 4), pd.Interval(4, 6)]
    before = pd.Series(np.linspace(0.01, 5.99, 900))
    after = pd.Series(np.append(before[::3], np.linspace(2.01, 3.99, 700)))
    assert "80% of values are in (2, 4]" in message(after, before, bins=bins)


def test_a_threshold_for_a_signal_says_what_to_use(usual, today):
    with pytest.raises(ValueError, match=r"""'rows' is a signal.*ignore=\{"\*": "rows"}"""):
        today.surprise.check(usual, threshold={"rows": 3})


FAULTS = {
    "twice": (lambda x: pd.concat([x, x], ignore_index=True), "(batch)", "repeats"),
    "short": (lambda x: x.head(500), "(batch)", "rows"),
    "empty": (lambda x: x.head(0), "(batch)", "rows"),
    "undated": (lambda x: x.assign(date=pd.NaT), "date", "date"),
    "lost": (lambda x: x.drop(columns="pay"), "pay", "schema"),
    "shuffled": (lambda x: x.assign(kilos=x["kilos"].to_numpy()[::-1]), "kilos", "relations"),
    "zeros": (lambda x: x.assign(price=0.0), "price", "zero"),
}


@pytest.mark.parametrize("by", [None, "pay"])
@pytest.mark.parametrize("fault", FAULTS)
def test_every_form_of_the_report_shows_every_failure(rng, today, fault, by):
    spoil, row, signal = FAULTS[fault]
    if by and fault == "lost":
        spoil, row = (lambda x: x.drop(columns="kilos")), "kilos"
    usual = learned(lambda day: orders(rng, day), by=by)
    report = spoil(today).surprise.compare(usual)
    assert row in report.table.query("not passed").index.get_level_values("column")
    failed = report.signals.query("not passed")
    assert signal in set(failed["signal"])
    assert set(failed["band"]) == {"red"}
    assert failed["message"].all()
    data = report.to_dict()
    assert signal in [x["signal"] for x in data["signals"] if not x["passed"]]
    assert row in [x["column"] for x in data["results"] if not x["passed"]]
    assert data["message"] == str(pdsurprise.DriftError(report)).splitlines()[1:]
    assert report._repr_html_().count("FAIL</span>") >= (~report.table["passed"]).sum()
    with pytest.raises(pa.errors.SchemaErrors) as caught:
        pa.DataFrameSchema(checks=pdsurprise.checks.psi(usual)).validate(spoil(today), lazy=True)
    columns = set(report.table.query("not passed").index.get_level_values("column"))
    assert len(caught.value.failure_cases) == len(columns)


def test_a_column_is_not_blamed_for_its_partners_fault(usual, today):
    for name, other in (("price", "kilos"), ("kilos", "price")):
        batch = today.assign(**{name: today[name].to_numpy()[::-1] * 100})
        assert batch.surprise.compare(usual).table.loc[other, "passed"]
        assert other not in message(batch, usual)


@pytest.mark.parametrize("over", [None, "day"])
def test_a_default_rate_from_2_to_5_and_a_half_percent_is_amber(rng, over):
    def loans(rate, size):
        return pd.DataFrame({"default": rng.random(size) < rate, "day": np.arange(size) % 28})

    usual = loans(0.02, 28 * 50_000).surprise.profile("default", over=over, watch=[])
    assert (
        loans(0.021, 50_000).drop(columns="day").surprise.compare(usual).table["band"].item()
        == "green"
    )
    report = loans(0.055, 50_000).drop(columns="day").surprise.compare(usual)
    assert report.table["band"].item() == "amber"
    assert re.match(r"5\.\d% of values are True", report.table["note"].item())
    assert set(report.signals.query("band == 'amber'")["signal"]) >= {"value"}
    assert "<1e-99" not in str(report)
    assert "1e-99" not in report._repr_html_()
    assert 'fill="#f2b632"' in report._repr_html_()


def test_a_signal_has_its_limits(usual, today):
    (signal,) = (
        today.head(500).surprise.compare(usual).signals.query("signal == 'rows'").itertuples()
    )
    assert signal.observed < signal.low <= signal.least == pytest.approx(1000)
    assert signal.most <= signal.high
    assert signal.message == "500, usually 1,000"


def test_a_batch_that_is_a_little_short_is_amber(usual, today):
    assert today.head(900).surprise.compare(usual).table.loc["(batch)", "band"] == "amber"


def test_with_a_history_the_printed_report_leads_with_what_failed(usual, today):
    _, said, table, *_ = str(today.assign(pay=None).surprise.compare(usual)).split("\n\n")
    assert said == "pay: 100% missing, usually none"
    head, first, *_ = (row.split() for row in table.splitlines())
    assert head[:4] == ["column", "signal", "observed", "usual"]
    assert first[:4] == ["pay", "nulls", "100%", "0%"]


def test_a_missing_day_has_its_place_on_the_page(rng, usual):
    report = pd.concat(orders(rng, day) for day in (28, 29, 31)).surprise.compare(
        usual, over="date"
    )
    days = re.findall(r"<th><bdi>2024-(.....)</bdi>", report._repr_html_())
    assert days == ["01-29", "01-30", "01-31", "02-01"]


def test_a_usual_share_is_one_that_slices_really_had(january, blizzard):
    most = january["dep_time"].isna().groupby(january["date"]).mean().max()
    (line,) = lines(blizzard, january.surprise.profile("dep_time", over="date"))[:1]
    assert re.fullmatch(rf"dep_time: 51% missing, usually .* to {most:.0%}", line)


def test_a_column_that_trends_is_still_known_to_have_swapped(rng):
    def make(day):
        return orders(rng, day).assign(basket=rng.integers(0, 500, 1000) + 10**6 + 500 * day)

    swapped = make(28).rename(columns={"basket": "price", "price": "basket"})
    assert lines(swapped, learned(make))[0].startswith("price and basket seem to be swapped")


def test_a_wrong_date_is_not_told_again_as_the_lag_of_another(rng):
    def make(day):
        return orders(rng, day).assign(paid=lambda x: x["date"] + pd.Timedelta(days=1))

    told = lines(make(28).assign(date=pd.Timestamp(0)), learned(make))
    assert told[1:] == ["Also failing, perhaps as a result: paid"]


def test_a_second_fault_is_told_beside_the_first(usual, today):
    def shuffled(batch):
        return batch.assign(kilos=batch["kilos"].to_numpy()[::-1])

    assert "kilos no longer follows" in message(shuffled(today.head(600)), usual).replace(
        "price no longer follows kilos", "kilos no longer follows"
    )
    assert "50% of rows repeat" in message(pd.concat([today, today]).assign(pay=None), usual)
    swapped = today.rename(columns={"kilos": "price", "price": "kilos"})
    told = lines(swapped.assign(kilos=swapped["kilos"].mask(today.index < 50)), usual)
    assert "swapped" in told[0]
    assert told[1] == "kilos: 5% missing, usually none"


def test_three_columns_that_moved_along_are_no_swap(flights, january):
    day = flights.query("month == 2 and day == 5")
    moved = day.assign(distance=day["flight"], flight=day["air_time"], air_time=day["distance"])
    assert "swapped" not in message(moved, january.surprise.profile(over="date"))


@pytest.mark.parametrize(
    ("later", "said"), [(lambda x: x / 1000, "1/1,000 of"), (lambda x: 0 * x - 999, "are -999")]
)
def test_since_never_joins_two_events(rng, usual, later, said):
    def make(day):
        batch = orders(rng, day)
        return batch.assign(kilos=100 * batch["kilos"] if day < 33 else later(batch["kilos"]))

    told = lines(pd.concat(map(make, range(28, 38))), usual, "kilos", over="date")
    assert re.match(r"kilos \[from 2024-01-29 to 2024-02-02, 5 slices]: .*100 times", told[0])
    assert re.match(rf"kilos \[since 2024-02-03, 5 slices]: .*{said}", told[1])


def test_slices_that_are_no_times_have_no_since(rng, today):
    (line,) = lines(today.assign(kilos=np.nan), orders(rng, 0), "kilos", over="pay")
    assert line.startswith("kilos [pay=app, card and cash]: 100% missing")


def test_weight_makes_no_label_common(rng):
    before = pd.DataFrame({"who": rng.choice(["a", "b"], 900), "w": 1.0})
    after = pd.concat([before, pd.DataFrame({"who": ["Ann Lee"] * 2, "w": 100.0})])
    assert "Ann" not in message(after, before, weights="w", threshold=0.1)


@pytest.mark.parametrize("private", ["1985-03-12 Jane Doe{}", "555-123-{:04}", "😀{}🙈-a"])
def test_a_retyped_column_quotes_no_rare_text(usual, today, private):
    said = message(today.assign(kilos=[*map(private.format, range(1000))]), usual)
    assert not re.search("Jane|1985|555|😀", said)


def test_a_label_that_ordinary_batches_lack_too_is_not_said_to_be_gone(rng):
    def week(day, surfaces=None):
        surfaces = surfaces or (["clay"] if day % 3 else ["clay", "hard"])
        return pd.DataFrame({"week": day, "surface": rng.choice(surfaces, 300)})

    told = message(week(28, ["clay", "grass"]), learned(week, over="week"))
    assert "'grass'" in told
    assert "gone" not in told


def test_after_a_few_bad_days_an_ordinary_share_still_lies_in_its_usual_range(flights):
    """January ends in storms."""
    usual = flights.query("month == 1").surprise.profile(["air_time"], over="date")
    signals = flights.query("month == 2 and day == 5").surprise.compare(usual).signals
    nulls = signals.set_index("signal").loc["nulls"]
    assert nulls["least"] <= nulls["observed"] <= nulls["most"]


def test_a_source_that_rests_on_weekends_is_gone_on_a_weekday(rng):
    def sales(day):
        sources = ["web", "app"] if day % 7 > 4 else ["web", "app", "branch"]
        return orders(rng, day)[["date"]].assign(source=rng.choice(sources, 1000))

    told = message(sales(30).query("source != 'branch'"), learned(sales))
    assert "source: 'branch' is gone" in told


def test_many_rows_may_be_several_batches_only_if_no_key_says_that_they_are_one(rng, usual):
    hint = "if these are several batches"
    week = pd.concat(orders(rng, day) for day in range(28, 35))
    assert hint in message(week, usual)
    assert hint in message(week.drop(columns="date"), usual)
    assert hint not in message(orders(rng, 28, 7000), usual)
    assert hint not in message(orders(rng, 28, 7000), usual, over=DAILY)


def test_the_usual_rows_never_start_at_0(rng):
    """Weekends are shorter, so their forecast less the weekdays' greatest error is under 1."""
    sizes = [8, 4, 12, 9, 7, 1, 2, 11, 8, 5, 9, 8, 1, 1]
    usual = learned(lambda day: orders(rng, day, sizes[day % 14]))
    assert lines(orders(rng, 33, 60), usual)[0].startswith("rows: 60, usually 1 to ")


def test_a_label_that_shrank_is_told_only_if_its_share_is_unusual_too(rng):
    def make(day, *rows):
        return orders(rng, day, sum(rows)).assign(pay=np.repeat(["card", "app", "cash"], rows))

    # The app has 70% on weekdays, and 20% on the short weekends.
    usual = learned(lambda day: make(day, *((156, 40, 4) if day % 7 > 4 else (560, 1400, 40))))
    signals = make(29, 560, 440, 1000).surprise.compare(usual, "pay").signals
    (said,) = signals.query("signal == 'psi'")["message"]
    assert said == "50% of values are 'cash', usually 2%"


def test_a_guard_says_that_a_one_off_needs_nothing_before_it_advises_accept(tmp_path, rng):
    guard = guarded(tmp_path, lambda day: orders(rng, day))
    for day in (28, 29):
        said = refusal(guard, orders(rng, day).assign(kilos=np.nan))
        assert re.search(r"A one-off needs nothing from you\. If .*accept\(", said)


def test_one_wild_value_is_told_on_a_day_whose_level_is_high_too(rng):
    def make(day, level=1):
        swing = level * rng.choice([0.6, 1, 1.6])
        return orders(rng, day, 40)[["date"]].assign(net=rng.normal(-3500, 300, 40) * swing)

    usual, batch = learned(make), make(28).assign(net=rng.normal(-6400, 500, 40))
    batch.loc[3, "net"] = -500_000
    assert lines(batch, usual)[0].startswith("net: the least value is -500,000, ")


@pytest.mark.parametrize("over", [None, "day"])
def test_a_rate_that_falls_is_told_by_the_rare_class(rng, over):
    def loans(rate, size):
        return pd.DataFrame({"bad": (rng.random(size) < rate) * 1, "day": np.arange(size) % 28})

    usual = loans(0.054, 28 * 20_000).surprise.profile("bad", over=over, watch=[])
    assert re.match(
        r"bad: 1\.\d% of values are 1, ", lines(loans(0.016, 20_000)[["bad"]], usual)[0]
    )


def test_a_long_float_is_rounded(reference, today):
    batch = today.assign(kilos=today["kilos"].mask(today.index < 300, 141.68769948440953))
    assert lines(batch, reference)[0].startswith("kilos: 30% of values are 141.688, ")


def test_a_share_never_prints_as_the_end_of_its_usual_range(rng):
    def make(day, nulls):
        batch = orders(rng, day, 20_000)[["date", "pay"]]
        return batch.assign(pay=batch["pay"].mask(batch.index < nulls))

    usual = learned(lambda day: make(day, 2120 if day % 5 == 0 else 2000), watch=[])
    report = make(28, 2280).surprise.compare(usual)
    (nulls,) = report._findings.table.of("nulls", ["pay"])
    assert nulls.sentence == "11% missing, usually 10% to 10.60%"


def test_a_median_among_ties_has_a_plain_name(rng):
    def nights():
        return pd.Series(rng.choice([1, 2, 3, 7, 14], 2000, p=[0.3, 0.1, 0.3, 0.2, 0.1]), name="n")

    assert re.match(
        r"n: a typical value is 300, about 100 times", lines(100 * nights(), nights())[0]
    )


def test_a_day_that_runs_past_midnight_is_not_said_to_end_at_00(rng):
    def make(day):
        batch = orders(rng, day)
        return batch.assign(at=batch["date"] + pd.to_timedelta(batch.index % 16 + 13, "h"))

    batch = make(28)
    told = lines(batch[batch["at"].dt.hour > 12], learned(make))
    assert told[0].endswith("none with at before 05:00")


def test_a_segment_is_not_told_under_anothers_factor(rng, today):
    usual = pd.concat(orders(rng, day) for day in range(28)).drop(columns="date")
    kilos = today["kilos"].mask(today["pay"] == "card", today["kilos"] / 60)
    kilos = kilos.mask((today["pay"] == "cash") & (today.index % 2 == 0), 10**4 * kilos)
    told = lines(today.assign(kilos=kilos), usual, "kilos", by="pay")
    assert sorted(line.partition(":")[0] for line in told) == [
        "kilos [pay=card]",
        "kilos [pay=cash]",
    ]


def test_two_factors_in_turn_are_two_events(rng, usual):
    days = (
        orders(rng, day).eval(f"kilos = kilos * {10 ** (2 + day // 33)}") for day in range(28, 38)
    )
    told = lines(pd.concat(days), usual, "kilos", over="date")
    assert [re.search(r"about (\S+) times", line)[1] for line in told] == ["100", "1,000"]


@pytest.mark.parametrize(("code", "count"), [(-9999, 12), (65535, 20)])
def test_a_code_among_the_values_is_not_rounded(reference, today, code, count):
    batch = today.assign(kilos=today["kilos"].mask(today.index < count, code))
    assert re.search(f"{code:,}|{code}", lines(batch, reference)[0])


def test_impossible_values_are_not_counted_among_the_high_ones():
    waits = pd.Series(np.repeat([-1, 0.75, 1, 1.4, 2, 3], [100, 180, 180, 180, 180, 180])) + 0.00123
    signals = waits.surprise.compare(stats.expon()).signals
    (said,) = signals.query("signal == 'psi'")["message"]
    assert said == "90% of values are above 0.6931, where the reference has 50%"
