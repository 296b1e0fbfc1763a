"""Long columns get threads, unless the caller is somebody's worker."""

import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from pdsurprise._values.threads import in_threads, thread_limit


def thread_names():
    return set(in_threads(lambda _: threading.current_thread().name, range(20), 10**6))


def test_one_thread_can_be_asked_for(monkeypatch):
    monkeypatch.setenv("PDSURPRISE_THREADS", "1")
    assert thread_names() == {"MainThread"}
    monkeypatch.setenv("PDSURPRISE_THREADS", "2")
    assert "MainThread" not in thread_names()
    monkeypatch.setenv("PDSURPRISE_THREADS", "lots")
    with pytest.raises(ValueError, match=r"PDSURPRISE_THREADS.*'lots'"):
        thread_names()


def test_only_long_items_get_threads_and_all_keep_their_order(monkeypatch):
    monkeypatch.setenv("PDSURPRISE_THREADS", "2")
    found = in_threads(
        lambda x: (x, threading.current_thread().name == "MainThread"), "abc", [10**6, 9, 10**6]
    )
    assert found == [("a", False), ("b", True), ("c", False)]


def test_threads_follow_the_affinity_but_not_into_workers(monkeypatch):
    monkeypatch.delenv("PDSURPRISE_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 3, 5}, raising=False)
    assert thread_limit() == 3
    spawn = multiprocessing.get_context("spawn")
    for pool in (ThreadPoolExecutor(1), ProcessPoolExecutor(1, spawn)):
        with pool:
            assert pool.submit(thread_limit).result() == 1
