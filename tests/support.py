"""Data and strategies that several test modules share."""

import datetime as dt
import importlib.util
import json
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from pdsurprise import Profile

ROOT = Path(__file__).parent.parent
HAS_ARROW = importlib.util.find_spec("pyarrow") is not None
needs_arrow = pytest.mark.skipif(not HAS_ARROW, reason="pyarrow is not installed")

COLUMNS_OF_FLIGHTS = ["dep_delay", "arr_delay", "air_time", "distance", "carrier", "origin", "dest"]
HISTORY = {"S": 5, "M": 85, "L": 10}
LOGISTIC = {"S": 1, "M": 95, "L": 4}
SVM = {"S": 5, "M": 20, "L": 75}
WELDON = dict(enumerate([185, 1149, 3265, 5475, 6114, 5194, 3067, 1331, 403, 105, 14, 4, 0]))


def rows(counts, **options):
    return pd.Series([value for value, count in counts.items() for _ in range(count)], **options)


def shares(counts):
    return {value: count / sum(counts.values()) for value, count in counts.items()}


def psi_by_hand(p, q):
    p, q = np.array(p), np.array(q)
    return float(np.sum((p - q) * np.log(p / q)))


def columns_of(elements, dtype, min_size=1):
    """Columns with ties, nulls and whatever else `elements` gives."""
    pools = st.lists(elements, min_size=1, max_size=70)
    values = pools.flatmap(
        lambda pool: st.lists(st.sampled_from([*pool, None]), min_size=min_size, max_size=150)
    )
    return values.map(lambda some: pd.Series(some, dtype=dtype, name="x"))


FLOATS = columns_of(st.floats(), float)
LABELS = columns_of(st.text(max_size=3), object)
KINDS = [
    FLOATS,
    LABELS,
    columns_of(st.integers(-(2**63), 2**63 - 1), "Int64"),
    columns_of(st.integers(0, 6), "Int8"),
    columns_of(st.integers(-(2**70), 2**70) | st.floats(-9, 9), object),
    columns_of(st.booleans(), "boolean"),
    columns_of(st.datetimes(), "datetime64[us]"),
]
COLUMNS = st.one_of(KINDS)
PAIRS = st.one_of([st.tuples(kind, kind) for kind in KINDS])


def zoo(rng, size):
    """A frame with a column of nearly every kind."""
    small = rng.integers(0, 5, size)
    stamps = pd.Series(
        pd.Timestamp("2024-03-01") + pd.to_timedelta(rng.integers(0, 10**7, size), "s")
    )
    return pd.DataFrame(
        {
            "float": np.where(small == 0, np.nan, rng.normal(size=size)),
            "wild": rng.choice([np.inf, -np.inf, 1.7e308, -1.7e308, 0.1, 5e-324], size),
            "zeros": rng.exponential(size=size) * (small == 1),
            "price": rng.choice([9.99, 19.99, 0.3], size),
            "big": pd.Series(2**62 + rng.integers(0, 900, size), dtype="Int64").mask(small == 2),
            "unsigned": rng.integers(0, 900, size).astype("uint64") + np.uint64(2**63),
            "flag": small > 1,
            "text": rng.choice(["café", "東京", "", "a\nb", "missing", None], size),
            "zipf": [f"w{k}" for k in rng.zipf(1.3, size)],
            "id": [f"user{k}@example.com" for k in rng.integers(0, 10**12, size)],
            "mixed": pd.Series([[1, "1", 2.5, b"x", (1, "a")][k] for k in small], dtype=object),
            "category": pd.Categorical(small * 10),
            "decimal": [Decimal(int(k)) / 4 for k in rng.integers(0, 400, size)],
            "stamp": stamps.mask(small == 3),
            "zoned": stamps.dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
            "date": stamps.dt.date,
            "time": [dt.time(int(k), 30) for k in small],
            "duration": pd.to_timedelta(rng.exponential(60, size), "s"),
            "period": stamps.dt.to_period("W"),
            "interval": pd.arrays.IntervalArray.from_arrays(small, small + 1.5),
            "nothing": np.nan,
        }
    )


AWKWARD = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "$x^$",
    r"\(a\) $\nope$",
    'it\'s "quoted"',
    "two\nlines",
    "שלום עולם",
    "\u202eoverride",
    "🙂 東京",
    "\ud800",
    "{0} %s",
    "x" * 500,
]


def awkward_report(**options):
    """A failure in each column, with those texts as column names, labels and segments."""

    def frame(labels):
        cells = pd.Series(labels * 40, dtype=object)
        table = pd.concat([cells] * (len(AWKWARD) + 1), axis=1)
        return table.set_axis(pd.Index([*AWKWARD, "key"], dtype=object), axis=1)

    observed, reference = frame(AWKWARD + AWKWARD[:3] * 9), frame(AWKWARD[1:])
    return observed.surprise.compare(reference, **options)


def fixture_rows():
    """The rows behind the files in tests/data."""
    k = pd.Series(range(125))
    stamps = pd.Timestamp("2024-01-01", tz="Europe/Paris") + pd.to_timedelta(k, "h")
    return pd.DataFrame(
        {
            "shop": ["Zürich"] * 120 + [None] * 5,
            "size": ["S"] * 60 + ["L"] * 65,
            "price": [9.99] * 20 + [np.inf, np.nan] + [*np.arange(103) / 4],
            7: 2**60 + k,
            "id": [f"c{n}" for n in k],
            "at": stamps,
            "wait": pd.to_timedelta(k, "s"),
            "none": None,
        }
    )


def fixture_days(first=0, days=8):
    """The rows behind the files of versions 2 and 3: 120 a day, in which `cost` follows `kilos`."""
    k = pd.Series(range(120 * first, 120 * (first + days)))
    stamps = pd.Timestamp("2024-01-01 08:00") + pd.to_timedelta(k // 120 * 1440 + k % 120, "min")
    return pd.DataFrame(
        {
            "at": stamps,
            "shop": np.where(k % 3, "north", "south"),
            "size": np.where(k % 2, "S", "L"),
            "kilos": k % 40,
            "cost": k % 40 * 2.5,
            "order": k,
            "id": [f"c{n:04}" for n in k],
            "paid": stamps + pd.Timedelta(hours=3),
        }
    )


def reloaded(profile):
    return Profile.from_dict(json.loads(json.dumps(profile.to_dict(), allow_nan=False)))
