import io
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from support import awkward_report, rows, zoo

import pdsurprise

matplotlib = pytest.importorskip("matplotlib")
from matplotlib import pyplot  # noqa: E402
from matplotlib.collections import LineCollection  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

COLUMNS = ["origin", "dep_delay", "arr_delay"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def drawn(ax):
    """Drawing is what parses maths and looks up glyphs, and any warning there is an error."""
    ax.figure.savefig(io.BytesIO(), format="png", dpi=50)
    return ax


def names(labels):
    return [label.get_text() for label in labels]


def widths(ax):
    return [bar.get_width() for bar in ax.patches]


def test_columns_are_drawn_worst_first_against_the_threshold(january, blizzard):
    ax = drawn(blizzard.surprise.compare(january, COLUMNS).plot())
    assert names(ax.get_yticklabels()) == ["arr_delay", "dep_delay", "origin"]
    assert ax.yaxis_inverted()
    assert widths(ax)[:2] == pytest.approx([2.356, 2.087], abs=1e-3)
    assert [x for x, _, _ in whiskers(ax)] == [0.25] * 3
    first, second, third = (bar.get_facecolor() for bar in ax.patches)
    assert first == second != third


def test_a_column_shows_both_sides_and_marks_what_moved():
    observed = rows({"a": 30, "b": 30, "c": 10, "new": 20, None: 10})
    ax = drawn(observed.surprise.compare({"a": 50, "b": 40, "c": 10}).plot(None))
    ticks = ax.get_yticklabels()
    assert names(ticks) == ["a", "b", "c", "unseen labels ('new')", "missing"]
    assert widths(ax)[::2] == pytest.approx([0.5, 0.4, 0.1, 0, 0])
    assert widths(ax)[1::2] == pytest.approx([0.3, 0.3, 0.1, 0.2, 0.1])
    assert [tick.get_fontweight() == "bold" for tick in ticks] == [True, False, False, True, True]


def test_far_and_null_bins_show_among_a_thousand(rng):
    observed = pd.Series([*rng.normal(1, size=5000), 1e9, None], name="x")
    report = observed.surprise.compare(pd.Series(rng.normal(size=5000)), bins=1000)
    *_, far, missing = names(drawn(report.plot("x")).get_yticklabels())
    assert far.endswith("(far)")
    assert missing == "missing"


def test_slices_are_drawn_through_time(flights, january):
    february = flights[flights["month"] == 2]
    report = february.surprise.compare(january, COLUMNS, over=pd.Grouper(key="date", freq="D"))
    ax = drawn(report.plot())
    lines = [line for line in ax.lines if len(line.get_xdata()) == 28]
    days, scores = lines[names(ax.get_legend().get_texts()).index("dep_delay")].get_data()
    assert (days[7], scores[7]) == (np.datetime64("2013-02-08"), pytest.approx(2.087, abs=1e-3))
    assert "2013-02-09" in report.plot("dep_delay").get_title("left")
    assert "PSI 2.087" in report.plot("dep_delay", key="2013-02-08").get_title("left")
    with pytest.raises(KeyError, match="no segment or slice '2014-01-01'"):
        report.plot("dep_delay", key="2014-01-01")


def test_segments_are_a_heat_map(january, blizzard):
    ax = drawn(blizzard.surprise.compare(january, COLUMNS, by="carrier").plot())
    row = names(ax.get_yticklabels()).index("UA")
    column = names(ax.get_xticklabels()).index("dep_delay")
    split = (side.loc[side["carrier"] == "UA", "dep_delay"] for side in (blizzard, january))
    assert ax.images[0].get_array()[row, column] == pdsurprise.compare(*split).table["psi"].item()


@pytest.mark.parametrize("options", [{}, {"by": "key"}, {"over": "key"}])
def test_awkward_text_is_drawn_as_text_on_the_given_axes(options):
    report, settings = awkward_report(**options), dict(matplotlib.rcParams)
    for column in ((), ("$x^$",)):
        ax = Figure().subplots()
        assert drawn(report.plot(*column, ax=ax)) is ax
    assert r"\$x^\$" in ax.get_title("left")
    assert not pyplot.get_fignums()
    assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize("key", ["flag", "text", "period", "zoned", "wild", "nothing", "interval"])
def test_keys_of_every_kind_can_be_drawn(rng, key):
    observed, reference = zoo(rng, 60), zoo(rng, 60)
    for options in ({"by": key}, {"over": key}):
        ax = drawn(observed.surprise.compare(reference, "float", **options).plot())
        assert "comparison" in ax.get_title("left")


def test_200_long_names_stay_legible(rng):
    reference = pd.DataFrame(rng.normal(size=(100, 200))).add_prefix("long_name_" * 9)
    ax = drawn((reference + 9).surprise.compare(reference).plot())
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert not any(upper.overlaps(lower) for upper, lower in pairwise(boxes))
    assert len(set(names(ax.get_yticklabels()))) == 30
    assert ax.get_title("left") == "Drift in 200 of 200 columns (worst 30 of 200 bars)"
    assert ax.get_position().width > 0.3


def test_scores_that_are_infinite_or_absent_are_written_out():
    ax = drawn(pdsurprise.compare({"ok": 5, "bad": 5}, {"ok": 1.0}).plot())
    assert names(ax.texts) == ["inf, fails"]
    assert 0.25 < widths(ax)[0] < ax.get_xlim()[1]
    empty = pd.Series([], dtype=float, name="x").surprise.compare(pd.Series([1.0]))
    assert names(drawn(empty.plot()).texts) == ["no rows, fails"]
    assert drawn(empty.plot("x")).get_title("left") == "x: no rows"


def test_a_threshold_of_zero_on_a_history_is_drawn_at_the_top(january):
    usual = january.surprise.profile("dep_delay", over="date")
    report = january.query("day < 4").surprise.compare(usual, over="date", threshold=0)
    ax = drawn(report.plot())
    (height,) = set(ax.lines[0].get_ydata())
    assert 1 < height < ax.get_ylim()[1]
    assert report._repr_html_().count("<circle") == 3


def test_through_time_tells_infinite_and_absent_from_finite():
    observed = pd.DataFrame({"x": ["ok", "bad"] * 40, "g": "a", "day": np.arange(80) // 40})
    ax = drawn(observed.surprise.compare({"ok": 1.0}, "x", over="day").plot())
    assert names(ax.get_yticklabels())[-1] == "inf"
    assert set(ax.lines[0].get_ydata()) == {ax.get_yticks()[-1]}
    reference = observed.assign(g=["a", "a", "b", "b"] * 20)
    ax = drawn(observed.surprise.compare(reference, "x", by="g", over="day").plot())
    legend = names(ax.get_legend().get_texts())
    assert {"mix of g", "fails in a way that\nno PSI shows"} <= set(legend)
    assert (ax.lines[-1].get_marker(), list(ax.lines[-1].get_xdata())) == ("v", [0, 1])


def test_names_reach_the_legend_and_the_title(january, blizzard):
    report = blizzard.surprise.compare(january, COLUMNS)
    legend = drawn(report.plot("origin", names=("January", "$torm"))).get_legend()
    assert names(legend.get_texts())[:2] == ["January", r"\$torm"]
    assert (
        report.plot(names=("January", "Storm"))
        .get_title("left")
        .startswith("Storm against January")
    )
    with pytest.raises(TypeError, match="names="):
        report.plot(names="January")


@pytest.mark.parametrize("count", [45, 200])
def test_no_bin_of_an_ordered_axis_is_skipped(rng, count):
    before, after = (pd.Series(rng.normal(mean, size=20_000), name="x") for mean in (0, 0.6))
    ax = drawn(after.surprise.compare(before, bins=count).plot("x"))
    bars = widths(ax)
    assert sum(bars) == pytest.approx(2)  # all of both sides
    ends = [re.findall(r"-?[\d.]+(?:e-\d+)?", name) for name in names(ax.get_yticklabels())]
    assert all(upper[-1] == lower[0] for upper, lower in pairwise(ends[1:-1]))


def test_nor_is_one_of_ordered_categories():
    grades = pd.Series(pd.Categorical(np.arange(4000) % 40, ordered=True)).cat.rename_categories(
        lambda n: f"g{n}"
    )
    ax = drawn(grades[:1010].surprise.compare(grades).plot(None))
    assert names(ax.get_yticklabels()) == [f"g{n}" for n in range(40)]


def test_a_heat_map_says_what_fails_over_all_its_segments(january):
    observed = january[(january["origin"] == "JFK") | (january["day"] == 1)]
    ax = observed.surprise.compare(january, "distance", by="origin").plot()
    assert "mix of origin" in ax.get_xlabel()


def test_a_slice_without_a_key_is_drawn_too(january):
    days = january.query("day < 10")
    days = days.assign(date=days["date"].where(days["day"] < 9))
    ax = drawn(days.surprise.compare(january, "distance", over="date").plot())
    assert names(ax.get_xticklabels())[-2:] == ["2013-01-08", "missing"]


def test_every_plot_keeps_a_constrained_layout(january, blizzard):
    for options in ({}, {"by": "origin"}, {"over": "hour"}):
        report = blizzard.surprise.compare(january, COLUMNS, **options)
        for ax in (report.plot(), report.plot("dep_delay")):
            figure = drawn(ax).figure
            assert figure.get_constrained_layout()
            box = figure.get_tightbbox()
            assert -0.05 <= box.x0 < box.x1 <= figure.get_figwidth() + 0.1


def test_every_plot_keeps_to_its_cell_of_a_grid(flights, january, blizzard):
    usual = january.surprise.profile(COLUMNS, over="date")
    plain = blizzard.surprise.compare(january, COLUMNS)
    long_note = blizzard.assign(dep_delay="late").surprise.compare(usual)
    sliced = flights.query("month == 2").surprise.compare(usual, over="date")
    segmented = blizzard.surprise.compare(january, COLUMNS, by="carrier")
    plots = [
        (plain, ()),
        (sliced, ()),
        (long_note, ()),
        (long_note, ("dep_delay",)),
        (sliced, ("dep_delay",)),
        (segmented, ()),
    ]
    figure = Figure(figsize=(15, 9), layout="constrained")
    grid = figure.subplots(2, 3)
    for ax, (report, column) in zip(grid.flat, plots, strict=True):
        report.plot(*column, ax=ax)
    drawn(ax)
    for ax in grid.flat:
        assert ax.get_position().width > 0.12
        for label in ax.texts:
            assert label.get_window_extent().x1 <= ax.bbox.x1
    for row in grid:
        for left, right in pairwise(row):
            assert left.get_tightbbox().x1 <= right.get_tightbbox().x0


def test_the_row_of_the_batch_is_told_in_words(flights, january):
    usual = january.surprise.profile(COLUMNS, over="date")
    days = flights.query("month == 2 and day <= 5 and (day < 5 or hour < 12)")
    report = days.query("day == 5").surprise.compare(usual)
    assert drawn(report.plot("(batch)")).get_title("left").startswith("(batch): rows: ")
    assert report.bins("(batch)").empty
    sliced = days.surprise.compare(usual, over="date")
    for day, column in sliced.table.index:
        assert sliced.plot(column, key=day, ax=Figure().subplots()).get_title("left")
    assert "2013-02-05" in sliced.plot("(batch)").get_title("left")
    with pytest.raises(KeyError, match="no column"):
        days.surprise.compare(january, COLUMNS).plot("(batch)")


def test_a_column_that_is_named_like_the_batch_keeps_its_name(january):
    january = january.rename(columns={"dep_delay": "(batch)"})
    usual = january.surprise.profile("(batch)", over="date")
    report = january.query("day == 30").head(300).surprise.compare(usual)
    assert report.plot("(batch)").patches
    assert "rows: 300" in report.plot("((batch))").get_title("left")


@pytest.mark.parametrize("inches", [5, 8, 14])
def test_the_threshold_strikes_through_no_label(inches):
    moved = {f"x{ones}": np.arange(10_000) < ones for ones in range(5000, 8600, 150)}
    reference = pd.DataFrame(dict.fromkeys(moved, moved["x5000"]))
    report = pd.DataFrame(moved).surprise.compare(reference)
    ax = drawn(report.plot(ax=Figure((inches, 7), dpi=50, layout="constrained").subplots()))
    line, _ = ax.transData.transform((0.25, 0))
    assert len(ax.texts) == len(moved)
    for label, bar in zip(ax.texts, ax.patches, strict=True):
        box = label.get_window_extent()
        assert not box.x0 <= line <= box.x1
        assert box.x0 > bar.get_window_extent().x1 or box.x1 > 0.97 * ax.bbox.x1


def whiskers(ax):
    """The x, the low end and the high end of each."""
    strokes = [each for each in ax.collections if isinstance(each, LineCollection)]
    segments = [segment for each in strokes for segment in each.get_segments() if len(segment)]
    return [(x, low, high) for (x, low), (_, high) in segments]


@pytest.mark.parametrize("days", [1, 2, 3])
def test_few_slices_have_whiskers_side_by_side(flights, january, days):
    observed = flights.query("month == 2 and day <= @days")
    report = observed.surprise.compare(january, COLUMNS, over="day")
    ax = drawn(report.plot())
    places, _, highs = zip(*whiskers(ax), strict=True)
    assert len(set(places)) == days * len(COLUMNS)
    assert sorted(highs) == pytest.approx(sorted(report.table["psi_high"]))
    assert names(ax.get_xticklabels()) == ["1", "2", "3"][:days]


def test_each_of_many_slices_has_a_whole_whisker(rng):
    days = np.repeat([*range(300), 302], 30)
    observed = pd.DataFrame({"x": rng.normal(size=len(days)), "day": days.astype("datetime64[D]")})
    reference = pd.DataFrame({"x": rng.normal(size=5000)})
    report = observed.surprise.compare(reference, over=pd.Grouper(key="day", freq="D"))
    ax = drawn(report.plot())
    assert ax.get_ylim()[1] > report.table["psi_high"].max()
    *earlier, (_, _, high) = whiskers(ax)
    assert len(earlier) == 300
    assert high == pytest.approx(report.table.loc[("1970-10-30", "x"), "psi_high"])


def test_the_legend_names_no_interval_where_there_is_none():
    observed = pd.DataFrame({"x": ["ok", "bad"] * 40, "day": np.arange(80) // 8})
    ax = drawn(observed.surprise.compare({"ok": 1.0}, "x", over="day").plot())
    assert "95% interval" not in names(ax.get_legend().get_texts())


def test_a_title_names_the_interval():
    report = pdsurprise.compare({"a": 3 * 10**6, "b": 7 * 10**6}, {"a": 0.5, "b": 0.5})
    assert report.plot(None).get_title("left").endswith("\n95% interval (0.169 to 0.170)")
