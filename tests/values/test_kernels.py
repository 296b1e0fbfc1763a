"""The fast kernels equal the plain definition: sort, then search."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pdsurprise._constants import FEW
from pdsurprise._values import kernels
from pdsurprise._values.order import Ranks, select

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "float32": lambda rng, n: rng.normal(size=n).astype("float32"),
    "ties": lambda rng, n: rng.normal(size=n).round(1),
    "few": lambda rng, n: rng.integers(0, 40, n).astype("int8"),
    "few and a stray": lambda rng, n: np.append(rng.integers(0, 49, n - 1), 99),
    "just too many": lambda rng, n: np.append(rng.integers(0, 50, n - 1), 99),
    "mostly zeros": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.1),
    "nulls": lambda rng, n: np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)),
    "infinities": lambda rng, n: rng.normal(size=n) * rng.choice([1, 1, 1, np.inf], n),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n) ** 5,
    "sorted": lambda rng, n: np.sort(rng.lognormal(size=n)),
    "strided": lambda rng, n: rng.normal(size=(n, 3))[::-1, 1],
    "huge range": lambda rng, n: rng.uniform(-1, 1, n) * 1.7e308,
    "tiny range": lambda rng, n: rng.integers(0, 999, n) * 5e-324,
    "offset": lambda rng, n: 1e9 + rng.random(n),
    "large integers": lambda rng, n: 2**62 + rng.integers(0, 10**5, n),
    "every integer": lambda rng, n: rng.integers(-(2**63), 2**63 - 1, n),
    "unsigned": lambda rng, n: rng.integers(0, 2**64 - 1, n, dtype="uint64"),
}
CASES = st.tuples(
    st.integers(0, 2**32),
    st.sampled_from([1, 7, 900, 70_000, 300_001]),
    st.sampled_from([1, 10, 300]),
)


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=10)
@given(CASES)
def test_selection_and_counting_equal_sort_and_search(shape, case):
    seed, size, parts = case
    values = SHAPES[shape](np.random.default_rng(seed), size)
    before = values.copy()
    ordered = np.sort(values[np.isfinite(values)])

    def ranks(total, parts=parts):
        return np.unique([1, *(-(-k * total // parts) for k in range(1, parts + 1))])

    order = select(values, Ranks(ranks, lambda x: ranks(x.size, 2 * parts)))
    assert order.size == len(ordered)
    assert order.negative_infinities == np.sum(values == -np.inf)
    assert order.positive_infinities == np.sum(values == np.inf)
    assert order.complete == (len(np.unique(ordered)) <= FEW)
    if len(ordered):
        wanted = ranks(len(ordered), 2 * parts if order.has_ties() else parts)
        assert [order.at(rank) for rank in wanted] == ordered[wanted - 1].tolist()
    picks = np.array(order.values, dtype=values.dtype)
    assert list(order.below) == ordered.searchsorted(picks, "left").tolist()
    assert list(order.upto) == ordered.searchsorted(picks, "right").tolist()

    counted = kernels.count_upto(values, picks.astype(kernels.wide(values.dtype)))
    assert counted.tolist() == np.sort(values).searchsorted(picks, "right").tolist()
    limits = np.unique(picks).astype(kernels.wide(values.dtype))
    np.testing.assert_array_equal(kernels.digitize(values, limits), limits.searchsorted(values))
    np.testing.assert_array_equal(values, before)


@pytest.mark.parametrize("width", [1, 2, 11, 16, 17, 300])
def test_each_value_is_searched_in_its_own_row(rng, width):
    limits = np.sort(rng.integers(0, 99, (7, width)), axis=1)
    limits[:, -1] = 99
    values, rows = rng.integers(0, 100, 40_000), rng.integers(0, 7, 40_000)
    expected = (limits[rows] < values[:, np.newaxis]).sum(axis=1)
    np.testing.assert_array_equal(kernels.digitize_each(values, rows, limits), expected)


@pytest.mark.parametrize("size", [0, 9, 600_001])
@pytest.mark.parametrize(("dtype", "labels"), [("int8", 127), ("int32", 127), ("int16", 129)])
def test_codes_are_counted(rng, size, dtype, labels):
    codes = rng.integers(-1, labels, 2 * size).astype(dtype)[::2]
    expected = [np.sum(codes == code) for code in range(-1, labels)]
    assert kernels.count_codes(codes, labels).tolist() == expected


@pytest.mark.parametrize(("rows", "size"), [(0, 1), (1023, 2**22), (1024, 2**22), (70_000, 9)])
def test_codes_are_ordered_as_by_a_stable_argsort(rng, rows, size):
    codes = size - 1 - rng.integers(0, 3, rows) * (size // 3)
    assert np.array_equal(kernels.stable_order(codes, size), codes.argsort(kind="stable"))


def test_pairs_are_tabulated_as_by_crosstab(rng):
    bins = rng.integers(0, 4, (300, 5)).astype(np.uint8)
    weights = rng.integers(1, 9, 300)
    tables = kernels.tables_of_pairs(bins, 4, weights)
    for first, second in product(range(5), repeat=2):
        expected = pd.crosstab(bins[:, first], bins[:, second], weights, aggfunc="sum").fillna(0)
        np.testing.assert_array_equal(tables[first, :, second], expected)


@given(st.lists(st.integers(-9, 9)), st.lists(st.integers(-9, 9)))
def test_keys_are_found_as_by_isin(keys, others):
    keys, others = np.array(keys, np.int64), np.array(others, np.int64)
    np.testing.assert_array_equal(kernels.are_among(keys, others), np.isin(keys, others))
