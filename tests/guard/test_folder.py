"""A Guard's files: what they hold, and that nothing is lost from them."""

import json
import multiprocessing
import os
import pickle
import shutil
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import fsspec
import numpy as np
import pandas as pd
import pytest
from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.memory import MemoryFileSystem
from shop import date, guarded, orders, refusal, stored
from support import ROOT, fixture_days

from pdsurprise import Guard
from pdsurprise._guard.guard import feed_of


def day(at, seed=0, rows=300):
    return orders(np.random.default_rng([seed, at]), at, rows)


def test_twenty_jobs_at_once_lose_nothing(folder):
    guard = Guard(folder, over="date")
    pool = ThreadPoolExecutor(20)
    if not folder.startswith("memory") and "forkserver" in multiprocessing.get_all_start_methods():
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["pdsurprise", "scipy.special", "scipy.sparse.csgraph"])
        pool = ProcessPoolExecutor(20, context)
    with pool:
        list(pool.map(guard.check, map(day, range(20))))
        # Retries of one key, and other rows of one date.
        list(pool.map(guard.check, [day(20)] * 20, [date(20)] * 20))
        list(pool.map(guard.check, [day(21, seed) for seed in range(5)]))
    assert guard.profile.keys == [*map(date, range(21)), *[date(21)] * 5]
    assert len(stored(folder)) == 26


@pytest.mark.parametrize("step", [(os, "fsync"), (os, "replace"), (LocalFileSystem, "rm_file")])
def test_a_job_that_is_killed_half_way_loses_nothing(tmp_path, monkeypatch, step):
    guard = guarded(tmp_path, day, days=10)
    refusal(guard, day(10).assign(price=0), key=date(10))

    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(*step, killed)
        patch.setattr("pathlib.Path.unlink", lambda *_, **__: None)  # no time to tidy up
        with pytest.raises(KeyboardInterrupt):
            guard.check(day(10), key=date(10))
    assert guard.log["verdict"].iloc[-1] == ("passed" if step[1] == "rm_file" else "failed")
    guard.check(day(10), key=date(10))
    guard.check(day(11))
    assert guard.profile.keys == list(guard.log.index) == [*map(date, range(12))]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:300], "truncated"),
        (lambda text: "", "truncated"),
        (lambda text: "[]", "no batch of a Guard"),
        (lambda text: text.replace('"rows":[300]', '"rows":[3]'), "in the batch"),
        (lambda text: text.replace('"bins":[', '"bins":[7,'), "in its settings"),
    ],
)
def test_a_damaged_file_is_named_with_the_way_out(tmp_path, damage, cause):
    guard = guarded(tmp_path, day, days=10)
    path = tmp_path / "2024-01" / "2024-01-05.json"
    damaged = damage(path.read_text())
    for mend in (lambda: guard.check(day(4), key=date(4)), lambda: guard.forget("2024-01-05")):
        path.write_text(damaged)
        with pytest.raises(ValueError, match=rf"2024-01-05\.json: .*{cause}.*Delete it"):
            guard.check(day(10), key=date(10))
        mend()
        guard.check(day(10), key=date(10))


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    guard = guarded(tmp_path, day, days=1)
    (path,) = tmp_path.glob("*/*")
    path.write_text(path.read_text().replace('"version":1', '"version":2'))
    with pytest.raises(ValueError, match=r"version is 2.*Upgrade"):
        _ = guard.log


def test_other_files_are_left_alone(tmp_path):
    guard = guarded(tmp_path, day, days=2)
    for name in ("notes.json", "2024-01/.DS_Store", "2024-01/2024-01-01.json.bak"):
        (tmp_path / name).write_text("?")
    guard.to_html(tmp_path / "page.html")
    guard.check(day(2))
    assert len(guard.log) == 3


def test_a_key_never_acts_as_a_path(tmp_path):
    keys = ["../../up", "/etc/x", "a/b", "a\\b", "A/B", "..", "", "*", "x" * 999, "東京", "\ud800"]
    keys += ["a\0b", "None", "s3://b/k", ("a", 1), "x.failed"]
    guard = Guard(tmp_path / "a" / "b" / "orders")
    for seed, key in enumerate(keys):
        guard.check(day(0, seed)[["price"]], key=key)
    assert list(guard.log.index) == keys
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {tmp_path / "a" / "b" / "orders" / "keys"}
    assert len({path.name.lower() for path in files}) == len(keys)
    guard.forget("*")
    assert len(guard.log) == len(keys) - 1


class Watched(MemoryFileSystem):
    """A store that tells which names are listed and which files are read."""

    protocol = "watched"
    seen = []  # noqa: RUF012 - one for all its instances

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("watched://"))

    def ls(self, *args, **kwargs):
        found = super().ls(*args, **kwargs)
        self.seen.append(len(found))
        return found

    def cat_file(self, path, *args, **kwargs):
        self.seen.append(path)
        return super().cat_file(path, *args, **kwargs)


def test_a_check_reads_only_the_files_that_it_needs(memory):
    fsspec.register_implementation("watched", Watched, clobber=True)
    guard = guarded(memory.replace("memory", "watched"), lambda at: day(at, rows=30), days=366)
    Watched.seen.clear()
    guard.check(day(366, rows=30))
    listed = [x for x in Watched.seen if isinstance(x, int)]
    assert (listed, len(Watched.seen) - len(listed)) == ([12, 31], 28)
    assert len(guard.log) == 367


def test_a_guard_that_is_kept_parses_only_new_files_and_sees_changed_ones(tmp_path, monkeypatch):
    guard = guarded(tmp_path, day)
    for at in range(28, 32):
        guard.check(day(at))
    parsed = []
    loads = json.loads
    monkeypatch.setattr(json, "loads", lambda content: parsed.append(content) or loads(content))
    guard.check(day(32))
    assert len(parsed) == 1
    assert len(pickle.dumps(guard)) == len(pickle.dumps(Guard(tmp_path, over="date")))

    # Another job replaces every batch under the same file names.
    other = Guard(tmp_path, over="date")
    other.learn(pd.concat([day(at, rows=3000) for at in range(33)]))
    assert guard.profile == other.profile
    assert "rows: 300, usually" in refusal(guard, day(33))


def test_it_holds_no_more_files_than_it_may_need(tmp_path, monkeypatch):
    monkeypatch.setattr("pdsurprise._guard.folder._REMEMBERED", 28)
    guard = guarded(tmp_path, day)
    for at in range(28, 33):
        guard.check(day(at))
    assert len(feed_of(guard).parsed.by_content) == 29


def test_a_relative_folder_stays_where_it_was(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    guard = pickle.loads(pickle.dumps(Guard("orders", over="date")))
    monkeypatch.chdir(tmp_path.parent)
    guard.check(day(0))
    assert len(stored(tmp_path / "orders")) == 1


def test_a_message_holds_no_more_than_a_summary_may(tmp_path):
    def clean(at):
        rare = [f"rare{n}@example.com" for n in range(100) if n % 10 == 0 for _ in range(10)]
        batch = day(at, rows=1000).assign(who=[*rare, *["shop"] * 900])
        return batch.assign(note=[f"n{at}-{n}" for n in range(1000)], code=np.arange(1000) % 90)

    guard, batch = guarded(tmp_path, clean), clean(28)
    few = batch.index % 55 == 0  # 19 rows
    faults = [
        batch.assign(pay=batch["pay"].mask(few, "new@example.com")),
        batch.assign(who=batch["who"].mask(few, "RARE0@example.com")),
        batch.assign(who=batch["who"].mask(batch.index > 500, "other")),
        batch.assign(note=batch["note"].mask(few, "flood@example.com")),
        batch.assign(code=batch["code"].mask(batch.index == 0, 5551234567)),
        batch.assign(code=batch["code"].mask(few, 5551234567)),
        batch.assign(code="at@example.com" + batch["note"]),
        batch.assign(kilos=batch["kilos"].mask(batch["who"] == "rare0@example.com", -999)),
    ]
    said = ""
    for at, fault in enumerate(faults, 28):
        said += refusal(guard, fault.assign(date=date(at)))
    written = said + json.dumps([json.loads(content) for content in stored(tmp_path).values()])
    assert not any(x in written for x in ("example.com", "5551234567", "5,551,234,567"))


def test_a_released_folder_opens_whole(tmp_path):
    shutil.copytree(ROOT / "tests/data/guard-v1", tmp_path / "orders")
    guard = Guard(tmp_path / "orders", over=pd.Grouper(key="at", freq="D"), by="shop")
    verdicts = ["learning"] * 7 + ["passed", "accepted", "failed", "failed"]
    assert list(guard.log["verdict"]) == verdicts
    assert list(guard.log["rows"]) == [120] * 11
    assert guard.profile.keys == [*map(date, range(9))]
    guard.to_html(tmp_path / "page.html")
    assert "cost: level" in (tmp_path / "page.html").read_text()
    guard.check(fixture_days(10, 1).eval("cost = 100 * cost"))
    assert guard.accept(date(9)) == [date(9)]


def test_a_failure_in_every_segment_takes_hardly_more_memory_than_a_pass(tmp_path):
    def stores(at):
        return day(at, rows=6000).assign(store=np.arange(6000) % 300)

    def peak(call):
        tracemalloc.start()
        try:
            call()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    guard = guarded(tmp_path, stores, days=8, by="store")
    passing = peak(lambda: guard.check(stores(8)))
    wrong = stores(9).eval("price = 100 * price").eval("kilos = 100 * kilos")
    assert peak(lambda: refusal(guard, wrong)) < 1.5 * passing
