"""Importing this adds `.surprise` to polars' DataFrame, LazyFrame and Series.

They get `psi`, `kl`, `js`, `compare`, `check`, `profile`, `explain` and `information`, which give
exactly what pandas would. A LazyFrame is streamed at once.

Examples
--------
>>> import polars as pl
>>> import pdsurprise.polars
>>> rows = pl.LazyFrame({"x": range(51, 1051)})
>>> round(rows.surprise.psi(pl.DataFrame({"x": range(1, 1001)}), "x"), 4)
0.0549
"""

try:
    import polars as pl
    import pyarrow  # noqa: F401 - so that its absence is told now
except ImportError as error:
    raise ModuleNotFoundError(
        "pdsurprise.polars needs polars and pyarrow: install pdsurprise's extra 'polars', as in "
        "pip install '.[polars]' in a clone."
    ) from error

from ._accessor import Explaining

__all__: list[str] = []

pl.api.register_dataframe_namespace("surprise")(Explaining)
pl.api.register_lazyframe_namespace("surprise")(Explaining)
pl.api.register_series_namespace("surprise")(Explaining)
