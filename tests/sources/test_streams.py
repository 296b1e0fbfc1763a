"""Nothing hands back a stream that it has drained."""

import io

import pandas as pd
import pytest

import pdsurprise

ROWS = pd.DataFrame({"size": ["S", "L"] * 50})


class Cursor:
    """It is no iterator, yet gives its rows only once."""

    def __init__(self):
        self._chunks = iter([ROWS])

    def __iter__(self):
        yield from self._chunks


class ProgressBar(Cursor):
    def __len__(self):
        return 1


def table():
    return pytest.importorskip("pyarrow").table(ROWS)


class BareStream:
    def __init__(self):
        self._reader = table().to_reader()

    def __arrow_c_stream__(self, requested_schema=None):
        return self._reader.__arrow_c_stream__(requested_schema)


class ForeignTable:
    columns = ("size",)

    def __init__(self):
        self._table = table()

    def __arrow_c_stream__(self, requested_schema=None):
        return self._table.__arrow_c_stream__(requested_schema)


ONCE = {
    "generator": lambda: (chunk for chunk in [ROWS]),
    "read_csv": lambda: pd.read_csv(io.StringIO(ROWS.to_csv(index=False)), chunksize=30),
    "cursor": Cursor,
    "progress bar": ProgressBar,
    "reader": lambda: table().to_reader(),
    "bare stream": BareStream,
}
AGAIN = {
    "frame": lambda: ROWS,
    "list": lambda: [ROWS],
    "table": table,
    "foreign table": ForeignTable,
    "lazy frame": lambda: pytest.importorskip("polars").from_arrow(table()).lazy(),
    "relation": lambda: pytest.importorskip("duckdb").from_arrow(table()),
}


@pytest.fixture(params=["rows", "guard", "method"])
def check(request, tmp_path):
    guard = pdsurprise.Guard(tmp_path)
    return {
        "rows": lambda data: pdsurprise.check(data, ROWS),
        "guard": lambda data: pdsurprise.check(data, guard, key=1),
        "method": lambda data: guard.check(data, key=1),
    }[request.param]


@pytest.mark.parametrize("make", ONCE.values(), ids=ONCE)
def test_what_can_be_read_only_once_gives_none(check, make):
    assert check(make()) is None


@pytest.mark.parametrize("make", AGAIN.values(), ids=AGAIN)
def test_what_can_be_read_again_is_handed_back(check, make):
    data = make()
    assert check(data) is data
