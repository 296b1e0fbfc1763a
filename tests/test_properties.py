"""What must hold for any input, on generated cases."""

import json

import numpy as np
import pandas as pd
import pandera.pandas as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import pdsurprise

NEIGHBOURS = st.builds(
    lambda starts, cells: pd.Series(
        [
            starts[at % len(starts)] * (1 + ulps * 2.0**-52)
            for at, ulps, rows in cells
            for _ in range(rows)
        ]
    ),
    st.lists(
        st.sampled_from([0.3, 1.0, -9.99, 1e-320, 3e6, 2.0**52, 1e300]) | st.floats(-9, 9),
        min_size=1,
        max_size=3,
    ),
    st.lists(
        st.tuples(st.integers(0, 2), st.sampled_from([0, 1, 2, 3, 40, 2**29]), st.integers(1, 90)),
        min_size=1,
        max_size=14,
    ),
)


@settings(max_examples=settings().max_examples * 3)
@given(NEIGHBOURS, NEIGHBOURS, st.sampled_from([None, 3, 40]))
def test_floats_a_few_ulps_apart_are_counted_once_and_their_profile_loads(
    observed, reference, bins
):
    profile = reference.surprise.profile(bins=bins)
    loaded = pdsurprise.Profile.from_dict(json.loads(json.dumps(profile.to_dict())))
    table = observed.surprise.compare(loaded).bins()
    assert (table >= 0).all(axis=None)
    assert table[["observed_count", "reference_count"]].sum().tolist() == [
        len(observed),
        len(reference),
    ]
    assert observed.surprise.psi(reference, bins=bins) == observed.surprise.psi(loaded)
    assert reference.surprise.psi(reference, bins=bins) == 0


SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "prices": lambda rng, n: rng.choice(np.arange(1, 30) * 5 - 0.01, n),
    "few prices": lambda rng, n: rng.choice([4.99, 9.99, 20], n),
    "zeros": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.2),
    "counts": lambda rng, n: rng.poisson(6, n),
    "sentinel": lambda rng, n: np.where(rng.random(n) < 0.05, -9, rng.normal(650, 40, n).round()),
}


@given(st.sampled_from(list(SHAPES)), st.integers(0, 2**32), st.floats(-1e4, 1e4), st.booleans())
def test_one_changed_row_or_a_nudge_of_every_value_moves_psi_little(shape, seed, value, reference):
    rng = np.random.default_rng(seed)
    sides = [pd.Series(SHAPES[shape](rng, 4000), dtype=float) for _ in "ab"]
    before = sides[0].surprise.psi(sides[1])
    for change in (lambda x: x.mask(x.index == 0, value), lambda x: x * (1 + 1e-9)):
        changed = [change(x) if at == reference else x for at, x in enumerate(sides)]
        assert changed[0].surprise.psi(changed[1]) == pytest.approx(before, abs=0.02)


OFFSETS = [
    *(f"{n}{unit}" for n in (1, 2, 3) for unit in ("D", "W", "MS", "ME", "QS", "B", "SMS")),
    *("6h", "7h", "36h"),
    pd.offsets.CustomBusinessDay(weekmask="Mon Wed Sat"),
    pd.offsets.CustomBusinessDay(holidays=["2023-11-23"]),
]
CALENDARS = st.fixed_dictionaries(
    {"freq": st.sampled_from(OFFSETS)},
    optional={
        "closed": st.sampled_from(["left", "right"]),
        "label": st.sampled_from(["left", "right"]),
    },
)


def hourly(start, zone):
    hours = pd.date_range(
        pd.Timestamp("2023-10-20") + pd.Timedelta(hours=start), periods=2000, freq="h", tz=zone
    )
    return pd.DataFrame({"t": hours, "x": np.arange(2000.0) % 97})


def in_chunks(frame, size, over):
    return pdsurprise.compare(
        (frame[at : at + size] for at in range(0, 2000, size)), frame, over=over
    )


def on_dask(frame, size, over):
    dd = pytest.importorskip("dask.dataframe")
    pytest.importorskip("pdsurprise.dask")
    return dd.from_pandas(frame, chunksize=size).surprise.compare(frame, over=over)


@pytest.mark.parametrize("engine", [in_chunks, on_dask])
@given(
    CALENDARS,
    st.integers(0, 23),
    st.sampled_from([None, "America/New_York"]),
    st.integers(300, 1500),
)
def test_pieces_agree_with_the_plain_call_on_any_calendar_or_refuse(
    engine, options, start, zone, size
):
    frame, over = hourly(start, zone), pd.Grouper(key="t", **options)
    try:
        expected = frame.surprise.compare(frame, over=over).table
    except ValueError:  # pandas itself can't make some of these
        with pytest.raises(ValueError):  # noqa: PT011
            frame.groupby(over).size()
        return
    try:
        found = engine(frame, size, over).table
    except ValueError as error:
        assert "start from the first row" in str(error)  # noqa: PT017
    else:
        pd.testing.assert_frame_equal(found, expected)


def test_two_months_closed_right_in_chunks():
    table = in_chunks(hourly(0, None), 500, pd.Grouper(key="t", freq="2MS", closed="right")).table
    assert table["rows"].sort_index().tolist() == [289, 1464, 247]


def messages(schema, frame):
    with pytest.raises(pa.errors.SchemaErrors) as caught:
        schema.validate(frame, lazy=True)
    return caught.value.failure_cases["failure_case"].tolist()


@settings(max_examples=settings().max_examples // 2)
@given(CALENDARS)
def test_a_calendar_survives_yaml_or_is_refused(options):
    frame = hourly(5, None)
    schema = pa.DataFrameSchema(
        checks=pdsurprise.checks.psi(frame, 0, over=pd.Grouper(key="t", **options))
    )
    if isinstance(options["freq"], str):
        assert messages(pa.DataFrameSchema.from_yaml(schema.to_yaml()), frame[7:]) == messages(
            schema, frame[7:]
        )
    else:
        with pytest.raises(TypeError, match="settings that its name doesn't hold"):
            schema.to_yaml()


def test_a_distribution_with_settings_is_not_saved_without_them():
    model = stats.levy_stable(2, 0)
    assert (
        "levy_stable" in pa.DataFrameSchema(checks=pdsurprise.checks.psi(model, bins=[0])).to_yaml()
    )
    model.parameterization = "S0"
    with pytest.raises(TypeError, match="no settings but its parameters"):
        pa.DataFrameSchema(checks=pdsurprise.checks.psi(model, bins=[0])).to_yaml()
