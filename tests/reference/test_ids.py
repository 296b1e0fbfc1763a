"""Long whole numbers may be phone numbers or accounts, and no file lists them."""

import hashlib
import itertools
import json
import re

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pdsurprise


def numbers_in(text):
    return set(map(int, re.findall(r"\d+", text)))


def leaked(phones, *saved):
    return set(phones.tolist()) & numbers_in(" ".join(map(json.dumps, saved)))


@pytest.mark.parametrize("dtype", ["int64", "float64", "Int64"])
@pytest.mark.parametrize("segment_rows", [None, 1, 7, 60, 700])
def test_neither_a_profile_nor_a_schema_holds_a_phone_number(rng, dtype, segment_rows):
    phones = rng.integers(2 * 10**9, 10**10, min(28_000, 60 * (segment_rows or 28_000)))
    frame = pd.DataFrame({"phone": phones.astype(float)}).astype(dtype)
    options = {}
    if segment_rows:
        frame["shop"], options = np.arange(len(frame)) // segment_rows, {"by": "shop"}
    profile = frame.surprise.profile(**options)
    schema = pa.DataFrameSchema(checks=pdsurprise.checks.psi(frame, **options))
    assert not leaked(phones, profile.to_dict(), schema.to_json())
    assert frame.surprise.psi(pdsurprise.Profile.from_dict(profile.to_dict())).max().max() == 0


def test_a_number_is_stored_only_if_twenty_rows_hold_it(rng):
    phones = rng.integers(2 * 10**9, 10**10, 12)
    calls = pd.Series(phones.repeat([200, 20, 19, 19, 5, 5, 5, 2, 1, 1, 1, 1]))
    assert leaked(phones, calls.surprise.profile().to_dict()) == set(phones[:2])


def test_far_edges_do_not_give_away_the_least_and_the_greatest(rng):
    phones = pd.Series([*rng.integers(2 * 10**9, 10**10, 400), *[5_000_000_000] * 600])
    low, high = phones.surprise.profile().to_dict()["columns"][0]["references"][0]["far"]
    assert not {(low + 5e9) / 2, (high + 5e9) / 2} & set(phones)


@pytest.mark.parametrize("least", [10**6, 1_700_000_000, 2**62])
def test_long_amounts_keep_nearly_their_textbook_psi(rng, least):
    reference = pd.Series(least + rng.lognormal(11, 1, 5000).astype(np.int64))
    batch = pd.Series(least + rng.lognormal(11.5, 1, 5000).astype(np.int64))
    edges = np.sort(reference)[499:-1:500]
    p, q = (np.bincount(edges.searchsorted(x)) / len(x) for x in (batch, reference))
    assert batch.surprise.psi(reference) == pytest.approx(np.sum((p - q) * np.log(p / q)), rel=0.03)


@given(
    st.lists(
        st.tuples(st.integers(-(10**12), 10**12), st.integers(1, 30)), min_size=1, max_size=40
    ),
    st.sampled_from([None, 3, 100]),
)
def test_any_long_numbers_are_their_own_saved_profile(runs, bins):
    values = pd.Series(np.repeat(*zip(*runs, strict=True)))
    profile = pdsurprise.Profile.from_dict(values.surprise.profile(bins=bins).to_dict())
    assert values.surprise.psi(profile) == 0
    assert values.surprise.compare(profile).passed
    assert np.isfinite(values.surprise.rows(profile)).all()


def test_the_digest_of_a_phone_number_in_text_is_too_short_to_be_looked_up():
    phones = pd.Series([f"+1 415 555 01{n:02}" for n in range(15)])
    saved = phones.surprise.profile().to_dict()
    digests = [label["sha256"] for label in saved["columns"][0]["references"][0]["labels"]]
    assert {len(digest) for digest in digests} == {6}
    assert phones.surprise.psi(pdsurprise.Profile.from_dict(saved)) == 0


def test_two_labels_with_one_digest_keep_their_own_bins():
    seen = {}
    for label in map(str, itertools.count()):
        if (
            twin := seen.setdefault(hashlib.sha256(f"1x{label}".encode()).digest()[:3], label)
        ) != label:
            break
    labels = pd.Series([f"x{twin}", *[f"x{label}"] * 9, *map("y{}".format, range(10))])
    assert (
        labels.surprise.psi(pdsurprise.Profile.from_dict(labels.surprise.profile().to_dict())) == 0
    )


def test_neither_a_stray_fraction_nor_regular_customers_bring_them_back(rng):
    phones = rng.integers(2 * 10**9, 10**10, 1000)
    for values in ([*phones, 0.5], phones.repeat(25)):
        assert not leaked(phones, pd.Series(values).surprise.profile().to_dict())


def test_a_few_long_numbers_that_lie_close_still_show_a_shift():
    seconds = pd.Series(1_704_067_200 + 3600 * np.arange(19))
    assert not (seconds + 30 * 86_400).repeat(30).surprise.compare(seconds).passed
