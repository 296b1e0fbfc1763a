import os
import uuid

import fsspec
import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from shop import guarded, learned, orders

import pdsurprise  # noqa: F401 - registers the accessor

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 100)),
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(20130208)


@pytest.fixture
def usual(rng):
    """The made-up shop's history of 28 days."""
    return learned(lambda day: orders(rng, day))


@pytest.fixture
def today(rng):
    return orders(rng, 28)


@pytest.fixture
def day(rng):
    return lambda at, rows=1000: orders(rng, at, rows)


@pytest.fixture
def guard(tmp_path, day):
    return guarded(tmp_path / "orders", day)


@pytest.fixture
def memory():
    """The URL of a new folder in fsspec's memory."""
    yield f"memory://{uuid.uuid4().hex}"
    fsspec.filesystem("memory").store.clear()


@pytest.fixture(scope="session")
def flights():
    from examples.flights import load

    return load()


@pytest.fixture(scope="session")
def january(flights):
    return flights[flights["month"] == 1]


@pytest.fixture(scope="session")
def blizzard(flights):
    return flights[flights["date"] == "2013-02-08"]


@pytest.fixture(params=["local", "memory"])
def folder(request, tmp_path, memory):
    """A place for a Guard, on each kind of store."""
    return f"{tmp_path if request.param == 'local' else memory}/state [1]/orders"
