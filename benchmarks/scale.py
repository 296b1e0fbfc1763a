"""Time Dask, polars and DuckDB on 100 million rows of Parquet, and on a tenth.

    python benchmarks/scale.py [millions of rows]

It writes about 2.5 GB to a temporary folder. Dask has two workers of 1 GB each. Each call gets
new processes, so that their peak resident memory is that call's own. Linux only.
"""

import multiprocessing
import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client

import pdsurprise.dask

FILE_ROWS = 1_000_000


def part(seed, rows=FILE_ROWS):
    rng = np.random.default_rng(seed)
    shops = pd.Series([f"shop_{k}" for k in range(50)])
    return pd.DataFrame(
        {
            "normal": rng.normal(size=rows),
            "skewed": rng.lognormal(size=rows),
            "whole": rng.integers(0, 100_000, rows),
            "shop": shops.take(rng.integers(0, 50, rows)).array,
        }
    )


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def measure(work, files, profile):
    calls = {
        "psi against a Profile": lambda rows: rows.surprise.psi(profile),
        "profile": lambda rows: rows.surprise.profile(),
        "Guard.check": check_with_a_guard,
        "only reading": lambda rows: rows.map_partitions(touch, meta=(None, int)).sum().compute(),
    }
    cluster = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB"}
    with Client(**cluster, host="127.0.0.1", dashboard_address=None) as client:
        calls[work](dd.read_parquet(files[:2]))  # the workers' imports are not the call's work
        start = time.perf_counter()
        calls[work](dd.read_parquet(files))
        seconds = time.perf_counter() - start
        return seconds, max(client.run(peak_megabytes).values()), peak_megabytes()


def check_with_a_guard(rows):
    """Against a week of small batches, so its number of rows is no fault."""
    with tempfile.TemporaryDirectory() as folder:
        guard = pdsurprise.Guard(folder, ignore={"*": ["rows", "unique"]})
        for day in range(7):
            guard.check(part(1000 + day, rows=100_000), key=day)
        guard.check(rows, key=7)


def stream(work, files, profile):
    import duckdb
    import polars as pl

    scan = pl.scan_parquet if "polars" in work else duckdb.read_parquet
    start = time.perf_counter()
    pdsurprise.compare(scan(files), profile)
    return time.perf_counter() - start, None, peak_megabytes()


def touch(frame):
    return pd.Series([frame.size])


def main(millions):
    print("| Call | Rows | Time | Peak of a worker | Peak of the client |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{seed}.parquet" for seed in range(millions)]
        for seed, path in enumerate(files):
            part(seed).to_parquet(path)
        profile = part(millions).surprise.profile()
        works = dict.fromkeys(
            ["only reading", "psi against a Profile", "profile", "Guard.check"], measure
        )
        works |= dict.fromkeys(["compare, polars' scan_parquet", "compare, DuckDB"], stream)
        for work, run in works.items():
            for some in (files[: millions // 10], files):
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                    seconds, worker, client = fresh.submit(run, work, some, profile).result()
                cells = (
                    work,
                    f"{len(some)}M",
                    f"{seconds:.1f} s",
                    f"{worker:.0f} MB" if worker else "",
                )
                print("|", " | ".join([*cells, f"{client:.0f} MB"]), "|", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
