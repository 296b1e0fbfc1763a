"""The sample of distinct rows is the first of `np.unique`, however the rows repeat or are split."""

import numpy as np
import pytest

from pdsurprise._bins.distinct import LeastHashes


@pytest.mark.parametrize("distinct", [1, 49, 50, 51, 400, 100_000])
def test_the_least_hashes_are_kept_with_their_rows(rng, distinct):
    hashes = rng.choice(rng.integers(0, 2**64, distinct, dtype=np.uint64), 20_000)
    values, counts = np.unique(hashes, return_counts=True)

    whole = LeastHashes.of(hashes, None, 50)
    np.testing.assert_array_equal(hashes[whole.places], values[:50])
    first, second, empty = (LeastHashes.of(x, None, 50) for x in np.split(hashes, [7, 20_000]))
    for least in (whole, empty + first + second):
        np.testing.assert_array_equal(least.hashes, values[:50])
        np.testing.assert_array_equal(least.counts, counts[:50])
