"""Importing this adds `.surprise` to Dask frames and series, and lets them be references.

They get `psi`, `kl`, `js`, `compare`, `check` and `profile`. Each computes at once, and gives
exactly what pandas would.

Examples
--------
>>> import dask.dataframe as dd
>>> import pdsurprise.dask
>>> rows = dd.from_pandas(pd.DataFrame({"x": range(51, 1051)}), npartitions=4)
>>> round(rows.surprise.psi(pd.DataFrame({"x": range(1, 1001)}), "x"), 4)
0.0549
"""

try:
    import dask.dataframe as dd
    from dask.dataframe.extensions import register_dataframe_accessor, register_series_accessor
except ImportError as error:
    raise ModuleNotFoundError(
        "pdsurprise.dask needs Dask: install pdsurprise's extra 'dask', as in "
        "pip install '.[dask]' in a clone."
    ) from error

from .._accessor import DriftMethods
from .._sources.recognise import as_rows
from ._source import Partitions

__all__: list[str] = []

register_dataframe_accessor("surprise")(DriftMethods)  # type: ignore[no-untyped-call]
register_series_accessor("surprise")(DriftMethods)  # type: ignore[no-untyped-call]
as_rows.register(dd.DataFrame, Partitions)
as_rows.register(dd.Series, Partitions)
