"""Find the worst days of a year of Parquet files on a Dask cluster. The data is that of flights.py.

Workers read and count, and only counts come back, so the files could be of any size.
"""

import tempfile

import dask.dataframe as dd
import pandas as pd
from distributed import Client
from flights import load

import pdsurprise.dask  # noqa: F401 - adds .surprise to Dask

COLUMNS = ["dep_delay", "arr_delay", "air_time"]


def main(folder):
    for month, rows in load().groupby("month"):
        rows.to_parquet(f"{folder}/{month:02}.parquet", index=False)

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        january = dd.read_parquet(f"{folder}/01.parquet").surprise.profile(COLUMNS)
        year = dd.read_parquet(folder)
        daily = year.surprise.psi(january, over=pd.Grouper(key="date", freq="D"))

    print(january)
    print(daily.nlargest(5, "dep_delay").round(3).to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
