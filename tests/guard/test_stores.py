"""Stores that fail, clocks that disagree, and S3."""

import logging
import threading
import time
import uuid
from urllib.parse import parse_qs

import fsspec
import numpy as np
import pandera.pandas as pa
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from shop import date, guarded, orders, refusal, stored

import pdsurprise
from pdsurprise import Guard
from pdsurprise._report import messages


def day(at, seed=0):
    return orders(np.random.default_rng([seed, at]), at, 300)


def wrong(at):
    return day(at).eval("price = 1000 * price")


def test_files_that_are_broken_links_are_an_error(tmp_path):
    guard = guarded(tmp_path, day, days=10)
    for path in tmp_path.glob("*/*"):
        path.unlink()
        path.symlink_to(tmp_path / "unmounted" / path.name)
    calls = [
        lambda: guard.check(wrong(10)),
        lambda: wrong(10).surprise.compare(guard),
        lambda: guard.log,
        lambda: guard.profile,
        lambda: guard.learn(day(10)),
        guard.accept,
    ]
    for call in calls:
        with pytest.raises(OSError, match=r"2024-01.*folder lists it"):
            call()
    assert len(list(tmp_path.glob("*/*"))) == 10

    for drops in (False, True):
        schema = pa.DataFrameSchema(checks=pdsurprise.checks.psi(guard), drop_invalid_rows=drops)
        with pytest.raises(pa.errors.SchemaErrors, match="folder lists it"):
            schema.validate(wrong(10), lazy=True)


class Vague(MemoryFileSystem):
    """A store that reports any error as "not found", as fsspec's FTP does."""

    protocol = "vague"
    fails = staticmethod(lambda call, path: False)

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("vague://"))

    def _ask(self, call, path, *args, **kwargs):
        if Vague.fails(call, path):
            raise FileNotFoundError(path)
        return getattr(super(), call)(path, *args, **kwargs)

    def ls(self, *args, **kwargs):
        return self._ask("ls", *args, **kwargs)

    def cat_file(self, *args, **kwargs):
        return self._ask("cat_file", *args, **kwargs)

    def rm_file(self, *args, **kwargs):
        return self._ask("rm_file", *args, **kwargs)


@pytest.fixture
def vague(memory):
    fsspec.register_implementation("vague", Vague, clobber=True)
    return guarded(f"{memory}/orders".replace("memory", "vague"), day, days=10)


@pytest.mark.parametrize(
    "fails",
    [
        lambda call, path: call == "cat_file",
        lambda call, path: path.endswith("2024-01-05.json"),
        lambda call, path: path.endswith("2024-01"),
        lambda call, path: call == "ls",
    ],
    ids=["every file", "one file", "a month", "every listing"],
)
def test_a_store_that_is_down_is_an_error(vague, memory, monkeypatch, fails):
    before = stored(memory)
    monkeypatch.setattr(Vague, "fails", fails)
    with pytest.raises(OSError, match="orders"):
        vague.check(wrong(10))
    assert stored(memory) == before


@pytest.mark.parametrize("ending", ["orders", "2024-01", ".json"])
def test_one_hiccup_hides_no_history(vague, monkeypatch, ending):
    once = iter([True])
    monkeypatch.setattr(Vague, "fails", lambda _, path: path.endswith(ending) and next(once, False))
    assert "price: " in refusal(vague, wrong(10))


def test_a_file_that_stays_is_not_said_to_be_forgotten(vague, monkeypatch):
    monkeypatch.setattr(Vague, "fails", lambda call, _: call == "rm_file")
    with pytest.raises(OSError, match=r"2024-01-05\.json"):
        vague.forget("2024-01-05")


def test_a_file_that_another_job_has_just_removed_is_no_error(vague, monkeypatch):
    def removes(call, path):
        if call == "cat_file" and path.endswith("2024-01-05.json"):
            Vague.store.pop(path, None)

    monkeypatch.setattr(Vague, "fails", removes)
    vague.check(day(10))


def test_a_new_folder_is_logged_once_with_its_whole_path(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    day(0).surprise.compare(Guard("state/orders", over="date"))
    for at in range(3):
        Guard("state/orders", over="date").check(day(at))
    ((name, level, said),) = caplog.record_tuples
    assert (name, level) == ("pdsurprise", logging.WARNING)
    assert f"new history at {tmp_path / 'state' / 'orders'}," in said


@pytest.fixture
def clock_ahead(monkeypatch):
    def call(function, *args, **options):
        ahead = time.time_ns() + 3600 * 10**9
        with monkeypatch.context() as patch:
            patch.setattr(time, "time_ns", lambda: ahead)
            return function(*args, **options)

    return call


def test_the_log_shows_the_last_run_whatever_the_clocks_say(tmp_path, clock_ahead):
    guard = guarded(tmp_path, day, days=10)
    clock_ahead(guard.check, day(10), key=date(10))
    refusal(guard, wrong(10), key=date(10))
    assert guard.log["verdict"].iloc[-1] == "failed"
    assert guard.accept() == [date(10)]
    assert guard.log["verdict"].iloc[-1] == "accepted"

    clock_ahead(refusal, guard, day(11).assign(kilos=np.nan))
    guard.check(day(11))
    assert guard.log["verdict"].iloc[-1] == "passed"

    refusal(guard, day(100))
    assert guard.accept() == [date(100)]


def test_names_stay_in_order_of_arrival_whatever_the_clocks_say(tmp_path, clock_ahead):
    guard = Guard(tmp_path)
    clock_ahead(guard.check, day(0)["price"], key="b")
    guard.check(day(1)["price"], key="a")
    assert list(guard.log.index) == ["b", "a"]


def test_a_failure_is_on_record_though_the_job_dies_on_its_words(tmp_path, monkeypatch):
    def dies(_):
        raise MemoryError

    guard = guarded(tmp_path, day, days=10)
    monkeypatch.setattr(messages, "all_lines", dies)
    with pytest.raises(MemoryError):
        guard.check(wrong(10))
    assert guard.log["verdict"].iloc[-1] == "failed"
    assert guard.accept() == [date(10)]


class S3:
    """A moto server on this machine. Given a `prefix`, it denies every request beyond that."""

    def __init__(self):
        from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
        from werkzeug.serving import make_server

        self.prefix = None
        self._moto = DomainDispatcherApplication(create_backend_app)
        self.server = make_server("127.0.0.1", 0, self._answer, threaded=True)
        endpoint = f"http://127.0.0.1:{self.server.server_port}"
        self.options = {"endpoint_url": endpoint, "key": "dummy", "secret": "dummy"}
        self.system = fsspec.filesystem("s3", use_listings_cache=False, **self.options)

    def _answer(self, environ, respond):
        listed = parse_qs(environ["QUERY_STRING"]).get("prefix")
        path = environ["PATH_INFO"].strip("/") + (f"/{listed[0]}" if listed else "")
        if self.prefix is None or path.startswith(self.prefix):
            return self._moto(environ, respond)
        respond("403 Forbidden", [("Content-Type", "application/xml")])
        return [b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"]


@pytest.fixture
def s3(monkeypatch):
    pytest.importorskip("moto")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    store = S3()
    threading.Thread(target=store.server.serve_forever, daemon=True).start()
    store.bucket = uuid.uuid4().hex
    store.system.mkdir(store.bucket)
    yield store
    store.server.shutdown()
    store.server.server_close()


def test_on_s3_a_guard_needs_rights_only_under_its_prefix(s3):
    s3.prefix = f"{s3.bucket}/state/orders/"
    guard = Guard(f"s3://{s3.prefix}", over="date", storage_options=s3.options)
    for at in range(29, 32):  # from a new folder into a new month
        guard.check(day(at))
    refusal(guard, wrong(32))
    assert guard.accept() == [date(32)]
    guard.forget(date(29))
    assert list(guard.log["verdict"]) == ["learning", "learning", "accepted"]


def test_on_s3_a_history_that_is_denied_is_an_error(s3):
    guard = guarded(f"s3://{s3.bucket}/orders", day, days=2, storage_options=s3.options)
    s3.prefix = f"{s3.bucket}/other/"
    with pytest.raises(PermissionError):
        wrong(2).surprise.compare(guard)


@pytest.mark.parametrize("folder", ["", "/state/orders"])
def test_a_misspelt_bucket_is_an_error_and_is_not_created(s3, folder):
    guard = Guard(f"s3://misspelt{folder}", over="date", storage_options=s3.options)
    for call in (guard.check, guard.learn, lambda batch: batch.surprise.compare(guard)):
        with pytest.raises(FileNotFoundError, match=r"bucket .*s3://misspelt.* doesn't exist"):
            call(day(0))
    assert not s3.system.exists("misspelt")


def test_a_cache_serves_no_replaced_file(s3):
    folder = f"s3://{s3.bucket}/orders"
    cached = Guard(f"blockcache::{folder}", over="date", storage_options={"s3": s3.options})
    other = guarded(folder, day, days=1, storage_options=s3.options)
    assert list(cached.log["rows"]) == [300]
    other.check(day(0).head(290), key=date(0))
    assert list(cached.log["rows"]) == [290]
