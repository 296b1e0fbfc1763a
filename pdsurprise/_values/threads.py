"""Spread the work on long columns over a few threads."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = "PDSURPRISE_THREADS"
_MOST_THREADS = 8  # each holds a column's temporaries, and they share the memory's bandwidth
_LONG = 30_000  # on shorter arrays, threads spend their time waiting for the GIL


def thread_limit() -> int:
    """How many threads a call made from here may use."""
    setting = os.environ.get(_THREADS)
    if setting:
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"{_THREADS} must be a whole number from 1 up; got {setting!r}.")
        return int(setting)
    # Any other thread or process is somebody's worker, Dask's say, and its pool has the cores.
    if threading.current_thread() is not threading.main_thread():
        return 1
    if multiprocessing.parent_process() is not None:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], length: float | Sequence[float]
) -> list[Result]:
    """`work` on each item, in threads if its arrays are long: numpy and Arrow release the GIL."""
    lengths = length if isinstance(length, Sequence) else [length] * len(items)
    long = [at for at, each in enumerate(lengths) if each >= _LONG]
    if len(long) < 2 or (threads := min(thread_limit(), len(long))) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        # The longest go first, so that the threads end together.
        longest_first = sorted(long, key=lambda at: -lengths[at])
        done = {at: pool.submit(work, items[at]) for at in longest_first}
    return [done[at].result() if at in done else work(item) for at, item in enumerate(items)]
