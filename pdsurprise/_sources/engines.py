"""How each library gives some of its columns as Arrow, without reading the others.

A table may answer to any attribute that is a column's name, so only its class is asked.
"""

from collections.abc import Callable, Iterable, Iterator, Sized
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa


class Engine(NamedTuple):
    names: list[str]
    whole: Callable[[list[str]], Any]
    """The named columns, as a table of polars or Arrow."""
    pieces: Callable[[list[str], int], Iterable[Any]] | None = None
    """The same in about so many rows at a time, unless they are all in memory anyway."""
    is_series: bool = False
    is_read_once: bool = False


def engine_of(data: Any) -> Engine:
    kind = type(data)
    if isinstance(data, pa.Table | pa.RecordBatch):
        return Engine(data.schema.names, lambda _: data)
    if hasattr(kind, "to_pyarrow_batches"):
        return _of_ibis(data)
    if isinstance(data, pa.Array | pa.ChunkedArray) or hasattr(kind, "to_frame"):
        name = getattr(data, "name", "")
        return Engine([name], lambda _: {name: data}, is_series=True)
    if hasattr(kind, "iter_slices"):  # a polars DataFrame, which its own C stream would rechunk
        return Engine(data.columns, lambda _: data)
    if hasattr(kind, "collect_batches"):
        return _of_lazy_frame(data)
    if hasattr(kind, "scanner"):
        return _of_readers(data.schema.names, lambda x: data.scanner(columns=x).to_reader())
    if kind.__name__ == "DuckDBPyRelation":
        return _of_duckdb(data)
    return _of_stream(data)


def _of_readers(names: list[str], open_reader: Callable[[list[str]], Any]) -> Engine:
    """A query is opened only when it is read, since another on its connection would end it.

    Its columns come in the order that was asked for, but perhaps under other names.
    """
    return Engine(
        names,
        lambda some: open_reader(some).read_all().rename_columns(some),
        lambda some, rows: (x.rename_columns(some) for x in _gathered(open_reader(some), rows)),
    )


def _of_ibis(data: Any) -> Engine:
    table = data.as_table()
    backend = table.get_backend()

    def query(names: list[str]) -> Any:
        selected = table.select(names)
        if backend.name != "duckdb":
            return selected.to_pyarrow_batches()
        # ibis 12 asks DuckDB 2 for batches by a method that is gone.
        selected.limit(0).to_pyarrow()  # which registers any tables in memory
        return pa.RecordBatchReader.from_stream(backend.con.sql(backend.compile(selected)))

    engine = _of_readers(list(table.columns), query)
    return engine._replace(is_series=not hasattr(type(data), "columns"))


def _of_duckdb(relation: Any) -> Engine:
    known = relation.columns

    def query(names: list[str]) -> Any:
        places = (f"#{known.index(name) + 1}" for name in names)  # by name, "x" would find X
        return pa.RecordBatchReader.from_stream(relation.project(", ".join(places)))

    return _of_readers(known, query)


def _of_lazy_frame(frame: Any) -> Engine:
    import polars as pl

    known = frame.collect_schema().names()

    def select(names: list[str]) -> Any:
        return frame.select(pl.nth([known.index(name) for name in names]))  # "^a$" is a pattern

    return Engine(
        known,
        lambda names: select(names).collect(),
        lambda names, rows: select(names).collect_batches(chunk_size=rows),
    )


def _of_stream(data: Any) -> Engine:
    stream = cache(lambda: pa.RecordBatchReader.from_stream(data))
    table, columns = cache(lambda: stream().read_all()), getattr(data, "columns", None)
    named = isinstance(columns, list | tuple) and all(isinstance(x, str) for x in columns)
    return Engine(
        list(columns or ()) if named else stream().schema.names,
        lambda _: table(),
        lambda names, rows: _gathered(stream(), rows, names),
        is_read_once=not named and not isinstance(data, Sized),  # which a table would be
    )


def _gathered(reader: Any, rows: int, names: list[str] | None = None) -> Iterator[Any]:
    """A reader's batches, of which small ones are joined, since each piece has a fixed cost."""
    held, size = [], 0
    with reader:
        for batch in reader:
            held.append(batch if names is None else batch.select(names))
            if (size := size + len(batch)) >= rows:
                yield pa.Table.from_batches(held)
                held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)
