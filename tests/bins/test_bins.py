import zlib

import numpy as np
import pandas as pd
import pytest
from support import psi_by_hand, rows


def bins_of(observed, reference, **options):
    return pd.Series(observed).surprise.compare(pd.Series(reference), **options).bins()


@pytest.mark.parametrize("parts", [None, 4, 37])
@pytest.mark.parametrize("size", [1013, 100_003])
def test_ordinary_drift_scores_the_textbook_quantile_psi(rng, parts, size):
    reference, observed = rng.normal(size=size), rng.normal(0.2, size=3000)
    levels = np.arange(1, parts or 10) / (parts or 10)
    edges = np.quantile(reference, levels, method="inverted_cdf")
    p, q = (np.bincount(edges.searchsorted(x)) / len(x) for x in (observed, reference))
    psi = pd.Series(observed).surprise.psi(pd.Series(reference), bins=parts)
    assert psi == pytest.approx(psi_by_hand(p, q))


def test_far_bins_start_as_far_out_as_the_median_is_in():
    table = bins_of([-50, -50.5, 150, 150.5, np.inf], np.arange(101.0))
    counts = table["observed_count"]
    assert counts[counts > 0].to_dict() == {
        "< -50 (far)": 1,
        "<= 10": 1,
        "> 90": 1,
        "> 150 (far)": 2,
    }


def test_a_common_value_has_its_own_bin():
    assert bins_of([7], [*range(100), *[7] * 11])["reference_count"]["7"] == 12
    assert "7" not in bins_of([7], [*range(100), *[7] * 9]).index
    assert "7" not in bins_of([7], [1, 2, *[7] * 4]).index


def test_few_values_each_have_a_bin_unless_bins_is_given():
    codes = [200] * 400 + [404] * 99 + [500]
    assert list(bins_of(codes, codes).index) == ["200", "404", "500"]
    assert "500" not in bins_of(codes, codes, bins=10).index


def test_edges_are_used_as_given_with_open_ends():
    for edges in ([0, 2.5], np.array([-np.inf, 0, 2.5, np.inf]), (0, 2.5), pd.Index([0, 2.5])):
        table = bins_of([-9, 0, 1e300], [0, 0, 3], bins=edges)
        assert table["observed_count"].to_dict() == {"<= 0": 2, "(0, 2.5]": 0, "> 2.5": 1}


def test_edges_can_be_durations_or_time_stamps():
    waits = pd.to_timedelta([1, 5, 90], "s")
    counts = bins_of(waits, waits, bins=[pd.Timedelta("5s")])["observed_count"]
    assert counts.to_dict() == {"<= 00:00:05": 2, "> 00:00:05": 1}
    days = pd.date_range("2024-01-01", periods=5)
    assert bins_of(days, days, bins=days[1:2])["observed_count"].tolist() == [2, 3]
    with pytest.raises(TypeError, match="edges of the column's own kind, durations"):
        bins_of(waits, waits, bins=[5])


def test_bins_by_column():
    frame = pd.DataFrame({name: range(12) for name in "abcd"}).assign(text="x")
    report = frame.surprise.compare(frame, bins={"a": 3, "b": [5], "c": "values"})
    assert [len(report.bins(name)) for name in "abcd"] == [3, 2, 12, 10]
    assert frame.surprise.compare(frame, bins=3).passed
    with pytest.raises(TypeError, match=r"'text'.*bins=\{column: edges\}"):
        frame.surprise.psi(frame, bins=[5])


def test_a_probability_table_can_be_binned():
    table = dict.fromkeys(range(1, 5), 0.25)
    expected = psi_by_hand([0.75, 0.25], [0.5, 0.5])
    for bins in ([2], 2):
        assert pd.Series([1, 1.5, 2, 4]).surprise.psi(table, bins=bins) == pytest.approx(expected)


@pytest.mark.parametrize("bins", [None, 10, "values"])
@pytest.mark.parametrize("prices", [[9.99], [0.1, 0.3, 9.99, 1234.56]])
def test_float32_and_rounding_are_not_drift(prices, bins):
    clean = pd.Series(prices * 200)
    for twin in (
        clean.astype("float32"),
        clean.astype("float32").astype(float),
        clean / 3 * 0.1 * 30,
    ):
        assert twin.surprise.psi(clean, bins=bins) == 0
        assert clean.surprise.psi(twin, bins=bins) == 0


def test_the_tolerance_stops_halfway_to_the_next_edge():
    low, high = 1e9 + 0.25, 1e9 + 0.75
    counts = bins_of([low + 0.2, high - 0.2, high], [low, high] * 50)["observed_count"]
    assert counts.to_dict() == {"1000000000.2": 1, "1000000000.8": 2}


def test_many_labels_are_kept_and_pooled_by_crc():
    counts = {f"é{k:04d}": 20 + (k < 7) for k in range(1100)} | {f"rare{k}": 1 for k in range(30)}
    table = bins_of(["new"], rows(counts))["reference_count"]
    labels, expected = list(counts), {}
    for place, label in enumerate(labels):
        pool = (
            f"{'other' if place < 1000 else 'rare'} labels {zlib.crc32(label.encode()) % 10 + 1}/10"
        )
        name = label if place < 50 else pool
        expected[name] = expected.get(name, 0) + counts[label]
    assert table.to_dict() == expected
    assert list(table.index[:50]) == labels[:50]


def test_a_label_that_reads_like_another_bin_is_quoted():
    values = ["missing", None, 1, "1", " a", ""]
    assert set(bins_of(values, values).index) == {"'missing'", "missing", "1", "'1'", "' a'", "''"}


def test_mid_sized_labels_that_are_all_replaced_move_to_the_other_pool():
    common = {f"top{k}": 60 for k in range(50)}
    before, after = ({f"shop{k + start}": 25 for k in range(200)} for start in (100, 400))
    assert rows(common | after).surprise.psi(rows(common | before)) > 1


def test_a_short_sample_gives_no_value_a_bin_of_its_own(rng):
    """If it did, every other value would look new."""
    reference = [1.5, 1.5, 1.5, 1.5, *rng.normal(size=6)]
    assert not any(name.startswith("=") for name in bins_of(reference, reference).index)
