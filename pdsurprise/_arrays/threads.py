"""Work on several columns at once, where that pays. numpy and Arrow release the GIL."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_VARIABLE = "PDSURPRISE_THREADS"
_MOST = 8  # each thread holds a column's temporaries, and they share the memory's bandwidth
_LONG = 30_000  # on shorter arrays, threads spend their time waiting for the GIL


def thread_limit() -> int:
    """How many threads a call made from here may use."""
    setting = os.environ.get(_VARIABLE)
    if setting:
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"{_VARIABLE} must be a whole number from 1 up; got {setting!r}.")
        return int(setting)
    # Any other thread or process is somebody's worker, Dask's say, and its pool has the cores.
    if threading.current_thread() is not threading.main_thread():
        return 1
    if multiprocessing.parent_process() is not None:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST)


def across(work: Callable[[Item], Result], items: Sequence[Item], length: float) -> list[Result]:
    """`work` on each item, in order, given the typical length of the arrays it handles."""
    threads = min(thread_limit(), len(items))
    if threads < 2 or length < _LONG:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
